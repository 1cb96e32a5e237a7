/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/record.h"

/* Which events of a class the consumer needs from before the time that it is interested in. */
typedef enum {
	CP_NEEDS_NONE,
	/* The last one of each stream. */
	CP_NEEDS_LATEST,
	CP_NEEDS_ALL,
} cp_history_need;

/*
 * What a reader tells of a trace before its records, always on the thread that calls `fill`. Make
 * it the first member of a larger structure. The consumer owns what it returns and what it is
 * given.
 */
typedef struct cp_consumer cp_consumer;
struct cp_consumer {
	/* Copies the description. */
	cp_trace *(*add_trace)(cp_consumer *consumer, const cp_trace *description);
	cp_stream *(*add_stream)(cp_consumer *consumer, cp_trace *trace, const char *name);
	/* Says that such events may occur in the trace. Readers of files never call it. */
	void (*add_event_name)(cp_consumer *consumer, cp_trace *trace, const char *name);
	/* Numbers the class and requests its fields. */
	void (*add_class)(cp_consumer *consumer, cp_event_class *class);
	/* Where to report a trace of which not even a part can be used, unless it is set already.
	 */
	GError **failure;
	/* Only a consumer that calls `skip` has it. */
	cp_history_need (*need_of)(cp_consumer *consumer, const cp_event_class *class);
	/* For a reader that works for long before its first record. May be NULL. */
	gboolean (*is_interrupted)(void);
};

typedef enum {
	CP_FLOW_GOES_ON,
	/* A live source has nothing yet. */
	CP_FLOW_WAITS,
	CP_FLOW_ENDED,
	CP_FLOW_FAILED,
} cp_flow;

/* What a file says of itself. Its reader owns the texts, and any may be NULL. */
typedef struct {
	char *hostname;
	char *kernel_release;
	char *machine;
	/* "monotonic", "boot", "local" and so on. */
	char *clock;
	/* If not, its events are the kernel's. */
	gboolean is_of_programs;
	/* If not, the times of the records only give their order. */
	gboolean counts_nanoseconds;
	/* What to add to a time to get the time since 1970; 0 if that is not known. */
	int64_t epoch_offset_ns;
} cp_file_facts;

/* Gives the records of one or more streams in time order. Make it the first member too. */
typedef struct cp_reader cp_reader;
struct cp_reader {
	/*
	 * Adds the next records to an empty batch, and says what follows them. With CP_FLOW_GOES_ON
	 * there is at least one, and CP_FLOW_FAILED sets `error`. After the end or a failure it is
	 * not called again.
	 */
	cp_flow (*fill)(cp_reader *reader, cp_batch *batch, GError **error);
	/* Another reader of the same records, from their start. Only for one that has several
	 * traces. */
	cp_reader *(*duplicate)(cp_reader *reader);
	/* Allows it to leave out the events before this time that are not needed. May be NULL. */
	void (*skip)(cp_reader *reader, int64_t until_ns);
	void (*free)(cp_reader *reader);

	/* The last stream that it came to, or NULL, and whether there was another. */
	const cp_stream *stream;
	gboolean has_several_streams;

	/* For source components: NULL unless it reads a file; and a request for its clock's raw
	 * values. */
	const cp_file_facts *facts;
	gboolean keeps_raw_times;
};

static inline void cp_reader_reach(cp_reader *reader, const cp_stream *stream)
{
	reader->has_several_streams |= reader->stream && reader->stream != stream;
	reader->stream = stream;
}

static inline void cp_reader_free(cp_reader *reader)
{
	if (reader) {
		reader->free(reader);
	}
}
