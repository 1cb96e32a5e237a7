/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/accounts.h"
#include "sink/harvest.h"
#include "sink/observer.h"

/* The open windows of a timeline. Cutters begin and end them here, and each becomes a row. */
typedef struct cp_roster cp_roster;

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
} cp_span;

/* `observers` ends with NULL. `first_row` is the number of rows that earlier inputs gave. */
cp_roster *cp_roster_new(const cp_reading *reading, cp_harvest *harvest,
			 cp_observer *const *observers, size_t first_row);
/* Every window must have ended or been dropped. */
void cp_roster_free(cp_roster *roster);

cp_accounts *cp_roster_accounts(const cp_roster *roster);
/* The number of an event column, for the accounts. */
size_t cp_roster_column(cp_roster *roster, const char *header);

typedef struct {
	cp_span *span;
	int64_t time_ns;
	/* What begins the window, or NULL if it holds the whole input. */
	const cp_event *event;
	/* NULL for a serial number. */
	const uint64_t *id;
	/* Options, and the rest that cp_roster_describe() takes. May be NULL. */
	const cp_config *description;
	/* Where slices or whole inputs are the rows, other windows only configure them. */
	gboolean is_slice;
	/* Whether its end will carry its id or key, and so cannot be that of another window. */
	gboolean is_keyed;
} cp_opening;

cp_window *cp_roster_begin(cp_roster *roster, const cp_opening *opening);
/* Both free the window. */
void cp_roster_end(cp_roster *roster, cp_window *window, int64_t time_ns);
void cp_roster_drop(cp_roster *roster, cp_window *window, cp_tally reason);

/*
 * Gives a window an option (`NAME` or `option.NAME`), a fixed variable (`@NAME` or `fixed.NAME`),
 * a `metric.NAME`, a `counter.NAME`, its `status` or its `run`.
 */
void cp_roster_describe(cp_roster *roster, cp_window *window, const char *name, const char *value);
gboolean cp_roster_takes_number(const char *name);
/* A metric replaces its earlier value, and a counter adds to it. */
void cp_roster_measure(cp_window *window, cp_column_kind kind, const char *name, double value);

void cp_roster_loss(cp_roster *roster, const cp_loss *loss);
