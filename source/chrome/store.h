/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/chrome/parser.h"
#include "source/event-class.h"

/*
 * A file's events between parsing and reading. They may come in any order, and a thread's name or
 * a span's arguments may come last, so nothing can be given out before all has been seen.
 */

typedef enum {
	CP_CHROME_COMPLETE,
	CP_CHROME_BEGIN,
	CP_CHROME_END,
	CP_CHROME_ASYNC_BEGIN,
	CP_CHROME_ASYNC_END,
	CP_CHROME_INSTANT,
} cp_chrome_phase;

typedef struct {
	/* Interned. */
	const char *name;
	/* CP_SHAPE_OTHER stands for real numbers. */
	cp_shape shape;
} cp_chrome_field;

/* What the events of one name share. */
typedef struct {
	char *text;
	/* Of cp_chrome_field: every argument that any of them has. */
	GArray *fields;
	/* The reader's, by phase. */
	cp_event_class *classes[CP_CHROME_INSTANT + 1];
} cp_chrome_name;

typedef struct {
	int64_t pid;
	/* No two threads have the same, though they may in the file. */
	int64_t tid;
	const char *name;
	/* Whether it has begins and ends of its own, as against complete events. */
	gboolean has_edges;
} cp_chrome_thread;

typedef struct {
	int64_t time_ns;
	/* Of a complete event; negative if its end is not known. */
	int64_t duration_ns;
	cp_chrome_name *name;
	const cp_chrome_thread *thread;
	/* Interned. */
	const char *category;
	cp_chrome_phase phase;
	gboolean has_global_id;
	size_t argument_count;
	/* Its id, or ""; then for each argument, the address of its interned name and its text. */
	char texts[];
} cp_chrome_item;

typedef struct cp_chrome_store cp_chrome_store;

cp_chrome_store *cp_chrome_store_new(size_t memory_bytes);
void cp_chrome_store_free(cp_chrome_store *store);

/* A cp_chrome_visitor, whose `data` is the store. */
gboolean cp_chrome_store_add(const cp_chrome_event *event, void *data, GError **error);

/* After the last event. Fails if the store itself, and not the file, has lost some. */
gboolean cp_chrome_store_close(cp_chrome_store *store, GError **error);

/* The earliest time, or 0 if that is earlier. */
int64_t cp_chrome_store_floor_ns(const cp_chrome_store *store);

/*
 * The next item in time, with each span before those within it. The caller frees it. NULL at the
 * end, or with `error` set.
 */
cp_chrome_item *cp_chrome_store_next(cp_chrome_store *store, GError **error);

/* The text of the argument with this interned name, or NULL. */
const char *cp_chrome_item_argument(const cp_chrome_item *item, const char *name);
