/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/accounts.h"
#include "sink/configs.h"
#include "sink/observer.h"
#include "sink/readout.h"

/* The open windows of a timeline. Cutters begin and end them here, and each becomes a row. */
typedef struct cp_window_set cp_window_set;

/* An input, from its first event on. */
typedef struct {
	size_t index;
	const char *path;
	/* What its name and its causalperf.config say, or NULL if windows do not inherit that. */
	cp_config *label;
	int64_t first_ns;
	int64_t last_ns;
	/* The part that `from`, `to` and `warm-up` leave. */
	int64_t from_ns;
	int64_t to_ns;
	uint64_t window_count;
	/* The window that is all of it, or its current slice; or NULL. */
	cp_window *slice;
} cp_input_extent;

/* `observers` ends with NULL. `first_row` is the number of rows that earlier inputs gave. */
cp_window_set *cp_window_set_new(const cp_reading *reading, cp_readout *readout,
				 cp_observer *const *observers, size_t first_row);
/* Every window must have ended or been dropped. */
void cp_window_set_free(cp_window_set *window_set);

/* Forgets all rows, to begin again under another rule. No window may be open. */
void cp_window_set_restart(cp_window_set *window_set);
/* Whether any row has been given an option. */
gboolean cp_window_set_has_options(const cp_window_set *window_set);
/* Of the open windows, or INT64_MAX. */
int64_t cp_window_set_oldest_begin_ns(const cp_window_set *window_set);
/* Tells an observer that it will not see the open windows end. */
void cp_window_set_abandon(const cp_window_set *window_set, cp_observer *observer);

cp_accounts *cp_window_set_accounts(const cp_window_set *window_set);
cp_configs *cp_window_set_configs(const cp_window_set *window_set);
/* The number of an event column, for the accounts. It joins the table once it is not 0. */
size_t cp_window_set_column(cp_window_set *window_set, const char *header);

typedef struct {
	cp_input_extent *extent;
	int64_t time_ns;
	/* What begins the window, or NULL if it holds the whole input. */
	const cp_event *event;
	/* Its thread, if that need not be the event's; else NULL. */
	const int64_t *tid;
	/* NULL for a serial number. */
	const uint64_t *id;
	/* Options, and the rest that cp_window_set_describe() takes. May be NULL. */
	const cp_config *description;
	/* Where slices or whole inputs are the rows, other windows only configure them. */
	gboolean is_slice;
	/* Whether it is no row, but gives its options and its status to the rows that begin in it.
	 */
	gboolean is_run;
	/* Whether its end will carry its id or key, and so cannot be that of another window. */
	gboolean is_keyed;
	/* The field that holds that key, and its value; or NULL. */
	const char *key_field;
	const cp_field *key;
} cp_opening;

cp_window *cp_window_set_begin(cp_window_set *window_set, const cp_opening *opening);
/* These free the window. */
void cp_window_set_end_at(cp_window_set *window_set, cp_window *window, const cp_event *event);
void cp_window_set_end(cp_window_set *window_set, cp_window *window, int64_t time_ns);
void cp_window_set_drop(cp_window_set *window_set, cp_window *window, cp_tally reason);

/*
 * Each pair gives an option (`NAME` or `option.NAME`), a fixed variable (`@NAME` or `fixed.NAME`),
 * a `metric.NAME`, a `counter.NAME`, its `status` or its `run`.
 */
void cp_window_set_describe(cp_window_set *window_set, cp_window *window,
			    const cp_config *description);
gboolean cp_window_set_takes_number(const char *name);
/* A metric replaces its earlier value, and a counter adds to it. */
void cp_window_set_measure(cp_window *window, cp_column_kind kind, const char *name, double value);

void cp_window_set_loss(cp_window_set *window_set, const cp_loss *loss);
