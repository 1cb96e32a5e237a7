/* SPDX-License-Identifier: MIT */
/*
 * Writes one small recording as perf.data in any of its forms, including those of machines that
 * are not at hand. tests/commands/perf.bats checks that perf itself reads them.
 */
#include <linux/perf_event.h>
#include <zstd.h>

#include "tests/tools/kernel-data.h"

#define ATTRIBUTE_SIZE 112
#define FILE_HEADER_SIZE 104
#define SHARED_MEMBERS                                                                             \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

enum {
	REQUEST,
	CPU_CLOCK,
	TASK_CLOCK,
	PAGE_FAULTS,
	EVENT_COUNT
};

static const struct {
	const char *name;
	uint32_t type;
	uint64_t config;
	uint64_t members;
} events[EVENT_COUNT] = {
	{"demo:request", PERF_TYPE_TRACEPOINT, REQUEST_ID, PERF_SAMPLE_RAW},
	{"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, PERF_SAMPLE_CALLCHAIN},
	{"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, PERF_SAMPLE_READ},
	{"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, PERF_SAMPLE_READ},
};

enum {
	TRACING_DATA = 1,
	HOSTNAME = 3,
	OS_RELEASE = 4,
	PERF_VERSION = 5,
	ARCHITECTURE = 6,
	DESCRIPTIONS = 12,
	COMPRESSION = 27,
	CLOCK_DATA = 29,
};

static const unsigned features[] = {TRACING_DATA, HOSTNAME,     OS_RELEASE,  PERF_VERSION,
				    ARCHITECTURE, DESCRIPTIONS, COMPRESSION, CLOCK_DATA};

enum {
	RECORD_ATTRIBUTE = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

typedef struct {
	machine from;
	gboolean is_pipe;
	gboolean is_unnamed;
	/* 0, or which of the two compressed records to use. */
	int compression;
	/* For a large file: this many requests and nothing else. */
	int requests;
} form;

static uint64_t id_of(int event, int cpu)
{
	return 10 + 2 * event + cpu;
}

static void put_attribute(writer *out, int event)
{
	/* sample_id_all, exclude_guest and use_clockid. */
	static const int flag_bits[] = {18, 20, 25};
	uint64_t flags = 0;

	for (size_t index = 0; index < G_N_ELEMENTS(flag_bits); index++) {
		flags |= 1ULL << (out->from.is_big_endian ? 63 - flag_bits[index]
							  : flag_bits[index]);
	}
	put(out, 4, events[event].type);
	put(out, 4, ATTRIBUTE_SIZE);
	put(out, 8, events[event].config);
	put(out, 8, 1);
	put(out, 8, SHARED_MEMBERS | events[event].members);
	put(out, 8, PERF_FORMAT_ID | PERF_FORMAT_GROUP);
	put(out, 8, flags);
	for (size_t offset = 48; offset < ATTRIBUTE_SIZE; offset += 4) {
		put(out, 4,
		    offset == offsetof(struct perf_event_attr, clockid) ? CLOCK_MONOTONIC : 0);
	}
}

static void put_ids(writer *out, int event)
{
	put(out, 8, id_of(event, 0));
	put(out, 8, id_of(event, 1));
}

static size_t begin_record(writer *out, uint32_t type)
{
	put(out, 4, type);
	put(out, 4, 0);
	return out->bytes->len - 8;
}

static void end_record(writer *out, size_t start)
{
	patch(out, start + 6, 2, out->bytes->len - start);
}

static void put_place(writer *out, int cpu, uint64_t time_ns)
{
	put(out, 4, SERVER_TID - 1);
	put(out, 4, SERVER_TID);
	put(out, 8, time_ns);
	put(out, 4, cpu);
	put(out, 4, 0);
}

/* Ends a record of the kernel's that is not a sample. */
static void end_with_place(writer *out, size_t start, int cpu, uint64_t time_ns)
{
	put_place(out, cpu, time_ns);
	put(out, 8, id_of(REQUEST, cpu));
	end_record(out, start);
}

/* Sample `number` is taken that many microseconds after the start. */
static void put_sample(writer *out, int event, int cpu, int number)
{
	const size_t start = begin_record(out, PERF_RECORD_SAMPLE);

	put(out, 8, id_of(event, cpu));
	put(out, 8, 0x1000);
	put_place(out, cpu, START_NS + 1000ULL * number);
	put(out, 8, 1);
	if (event == REQUEST) {
		put(out, 4, 52);
		put_request(out, number);
	} else if (event == CPU_CLOCK) {
		put(out, 8, 2);
		put(out, 8, 0x1000);
		put(out, 8, 0x2000);
	} else {
		put(out, 8, 2);
		put(out, 8, 100 * number);
		put(out, 8, id_of(TASK_CLOCK, cpu));
		put(out, 8, 9);
		put(out, 8, id_of(PAGE_FAULTS, cpu));
	}
	end_record(out, start);
}

static void put_id_index(writer *out)
{
	const size_t start = begin_record(out, RECORD_ID_INDEX);

	put(out, 8, 2);
	for (int cpu = 0; cpu < 2; cpu++) {
		put(out, 8, id_of(REQUEST, cpu));
		put(out, 8, cpu);
		put(out, 8, cpu);
		put(out, 8, SERVER_TID);
	}
	end_record(out, start);
}

/* CPU 1 comes first, and loses 2 events after its last. CPU 0 loses 5 and reports them. */
static void put_kernel_records(writer *out)
{
	size_t start = begin_record(out, PERF_RECORD_COMM);

	put(out, 4, SERVER_TID - 1);
	put(out, 4, SERVER_TID);
	put_text(out, "server", 8);
	end_with_place(out, start, 1, START_NS);
	put_sample(out, REQUEST, 1, 1);
	put_sample(out, CPU_CLOCK, 1, 3);
	put_sample(out, TASK_CLOCK, 1, 4);
	put_sample(out, TASK_CLOCK, 1, 7);

	put_sample(out, REQUEST, 0, 2);
	start = begin_record(out, PERF_RECORD_LOST);
	put(out, 8, id_of(REQUEST, 0));
	put(out, 8, 5);
	end_with_place(out, start, 0, START_NS + 5000);
	put_sample(out, REQUEST, 0, 6);
	put_sample(out, REQUEST, 0, 8);

	for (int cpu = 0; cpu < 2; cpu++) {
		start = begin_record(out, PERF_RECORD_LOST_SAMPLES);
		put(out, 8, cpu == 0 ? 5 : 2);
		end_with_place(out, start, cpu, 0);
	}
}

/* As perf empties its buffers: 1,000 samples of one CPU, then of the other, then a round ends. */
static void put_requests(writer *out, int count)
{
	for (int index = 0; index < count; index++) {
		const int cpu = index / 1000 % 2;

		put_sample(out, REQUEST, cpu, 10 + index / 2000 * 2000 + index % 1000 * 2 + cpu);
		if (index % 2000 == 1999) {
			end_record(out, begin_record(out, RECORD_FINISHED_ROUND));
		}
	}
}

/* In two pieces of one zstd stream, cut in the middle of a record. */
static void put_compressed(writer *out, const GString *records, int compression)
{
	const size_t cuts[] = {0, 150, records->len};
	ZSTD_CStream *stream = ZSTD_createCStream();

	for (size_t piece = 0; piece < 2; piece++) {
		char block[4096];
		ZSTD_inBuffer input = {records->str + cuts[piece], cuts[piece + 1] - cuts[piece],
				       0};
		ZSTD_outBuffer output = {block, sizeof(block), 0};
		const size_t start = begin_record(out, compression == 1 ? RECORD_COMPRESSED
									: RECORD_COMPRESSED2);

		ZSTD_compressStream2(stream, &output, &input, ZSTD_e_flush);
		if (compression == 2) {
			put(out, 8, output.pos);
		}
		g_string_append_len(out->bytes, block, output.pos);
		pad(out, compression == 2 ? 8 : 1);
		end_record(out, start);
	}
	ZSTD_freeCStream(stream);
}

static void put_records(writer *out, const form *wanted)
{
	g_auto(writer) records = writer_new(out->from);

	put_id_index(out);
	put_kernel_records(&records);
	if (wanted->requests) {
		put_requests(out, wanted->requests);
	} else if (wanted->compression) {
		put_compressed(out, records.bytes, wanted->compression);
	} else {
		put_all(out, &records);
	}
}

static gboolean has_feature(const form *wanted, unsigned feature)
{
	return !(feature == DESCRIPTIONS && wanted->is_unnamed) &&
	       !(feature == COMPRESSION && !wanted->compression);
}

static void put_feature(writer *out, unsigned feature)
{
	if (feature == TRACING_DATA) {
		put_tracing_data(out, "0.6");
	} else if (feature <= ARCHITECTURE) {
		put(out, 4, 8);
		put_text(out,
			 feature == HOSTNAME       ? "bench"
			 : feature == ARCHITECTURE ? "any"
						   : "6.1",
			 8);
	} else if (feature == DESCRIPTIONS) {
		put(out, 4, EVENT_COUNT);
		put(out, 4, ATTRIBUTE_SIZE);
		for (int event = 0; event < EVENT_COUNT; event++) {
			put_attribute(out, event);
			put(out, 4, 2);
			put(out, 4, 16);
			put_text(out, events[event].name, 16);
			put_ids(out, event);
		}
	} else if (feature == COMPRESSION) {
		/* Version, zstd, level, ratio and the size of a buffer. */
		for (int word = 0; word < 5; word++) {
			put(out, 4, word == 4 ? 1 << 16 : 1);
		}
	} else {
		put(out, 4, 1);
		put(out, 4, CLOCK_MONOTONIC);
		put(out, 8, 1700000000000000000);
		put(out, 8, START_NS);
	}
	pad(out, 8);
}

static void put_pipe(writer *out, const form *wanted)
{
	put(out, 8, 16);
	for (int event = 0; event < EVENT_COUNT; event++) {
		const size_t start = begin_record(out, RECORD_ATTRIBUTE);

		put_attribute(out, event);
		put_ids(out, event);
		end_record(out, start);
	}
	for (size_t index = 0; index < G_N_ELEMENTS(features); index++) {
		const gboolean is_tracing_data = features[index] == TRACING_DATA;
		size_t start;

		if (!has_feature(wanted, features[index])) {
			continue;
		}
		start = begin_record(out, is_tracing_data ? RECORD_TRACING_DATA : RECORD_FEATURE);
		put(out, 8, is_tracing_data ? 0 : features[index]);
		end_record(out, start);
		put_feature(out, features[index]);
		if (is_tracing_data) {
			patch(out, start + 8, 4, out->bytes->len - start - 16);
		} else {
			end_record(out, start);
		}
	}
	put_records(out, wanted);
}

static void patch_section(writer *out, size_t place, size_t start)
{
	patch(out, place, 8, start);
	patch(out, place + 8, 8, out->bytes->len - start);
}

static void put_file(writer *out, const form *wanted)
{
	size_t start = FILE_HEADER_SIZE + 16 * EVENT_COUNT;
	uint64_t bitmap = 0;
	size_t place;

	put(out, 8, FILE_HEADER_SIZE);
	put(out, 8, ATTRIBUTE_SIZE + 16);
	pad(out, FILE_HEADER_SIZE);
	for (int event = 0; event < EVENT_COUNT; event++) {
		put_ids(out, event);
	}
	for (int event = 0; event < EVENT_COUNT; event++) {
		put_attribute(out, event);
		put(out, 8, FILE_HEADER_SIZE + 16 * event);
		put(out, 8, 16);
	}
	patch_section(out, 24, start);
	start = out->bytes->len;
	put_records(out, wanted);
	patch_section(out, 40, start);

	place = out->bytes->len;
	for (size_t word = 0; word < 2 * G_N_ELEMENTS(features); word++) {
		put(out, 8, 0);
	}
	for (size_t index = 0; index < G_N_ELEMENTS(features); index++) {
		if (has_feature(wanted, features[index])) {
			bitmap |= 1U << features[index];
			start = out->bytes->len;
			put_feature(out, features[index]);
			patch_section(out, place, start);
			place += 16;
		}
	}
	patch(out, 72, long_size(out), bitmap);
}

int main(int argc, char **argv)
{
	form wanted = {0};
	const GOptionEntry flags[] = {
		{.long_name = "pipe", .arg_data = &wanted.is_pipe},
		{.long_name = "unnamed", .arg_data = &wanted.is_unnamed},
		{.long_name = "compression",
		 .arg = G_OPTION_ARG_INT,
		 .arg_data = &wanted.compression},
		{.long_name = "requests", .arg = G_OPTION_ARG_INT, .arg_data = &wanted.requests},
		{0},
	};
	g_auto(writer) out = writer_new(wanted.from);

	parse_flags(argc, argv, flags, &wanted.from);
	out.from = wanted.from;
	g_string_append(out.bytes, out.from.is_big_endian ? "2ELIFREP" : "PERFILE2");
	if (wanted.is_pipe) {
		put_pipe(&out, &wanted);
	} else {
		put_file(&out, &wanted);
	}
	return finish(&out);
}
