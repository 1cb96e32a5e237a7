/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/cutter-set.h"
#include "source/reader.h"

/* Takes the events of one timeline, in order of time, and makes a row of each window. */
typedef struct cp_timeline cp_timeline;

/* `observers` ends with NULL. `first_row` is the number of rows that earlier inputs gave. */
cp_timeline *cp_timeline_new(const cp_reading *reading, cp_observer *const *observers,
			     size_t first_row);

/* What it has so far. Stop feeding it once that holds an error. */
cp_readout *cp_timeline_readout(const cp_timeline *timeline);
const cp_reading *cp_timeline_reading(const cp_timeline *timeline);
/* To offer records to, before they are fed. */
cp_cutter_set *cp_timeline_cutters(const cp_timeline *timeline);
uint64_t cp_timeline_event_count(const cp_timeline *timeline);

/* Says that a trace can hold such events, whether or not any occur. */
void cp_timeline_expect(cp_timeline *timeline, const cp_trace *trace, const char *event_name);
/* Numbers a class, and requests all the fields that anybody needs of it. */
void cp_timeline_declare(cp_timeline *timeline, cp_event_class *class);

/* `time_ns` is the record's time on the common clock. */
void cp_timeline_event(cp_timeline *timeline, const cp_record *record, int64_t time_ns);
void cp_timeline_loss(cp_timeline *timeline, const cp_loss *loss);
/* Says that time has passed without events. */
void cp_timeline_idle(cp_timeline *timeline, int64_t time_ns);

/*
 * Most events are plain: they cannot begin or end a window. Between the others, those that are only
 * counted need no order, and the rest only that among themselves.
 */

/* Plain events from this time on must go to cp_timeline_event(). INT64_MIN if all must. */
int64_t cp_timeline_plain_until_ns(const cp_timeline *timeline);
/*
 * Finds how far these records are plain events in order, and returns the last one that it looked
 * at: all those before its time are. It is `first` if that is not plain.
 */
const cp_record *cp_timeline_scan(const cp_timeline *timeline, const cp_record *first,
				  const cp_record *end);
/*
 * Counts the scanned events before `until_ns`, and returns the first after them. Those that need
 * more are listed from `*unfinished` on, which moves past them and has room for all and one more.
 */
const cp_record *cp_timeline_count_plain(cp_timeline *timeline, const cp_record *first,
					 int64_t until_ns, const cp_record ***unfinished);
/* Lists of such events need no order among each other if these bits of theirs are disjoint. */
uint64_t cp_timeline_ties(const cp_timeline *timeline, const cp_record *const *records,
			  size_t count);
void cp_timeline_finish_plain(cp_timeline *timeline, const cp_record *const *records, size_t count);

/* The time before which only some events are needed, once that is known; else CP_NO_TIME. */
int64_t cp_timeline_wanted_from_ns(const cp_timeline *timeline);
cp_history_need cp_timeline_need(const cp_timeline *timeline, const cp_event_class *class);
/* Allows it to ignore all that comes once no window can end by `to` any more. */
void cp_timeline_allow_early_end(cp_timeline *timeline);
gboolean cp_timeline_is_over(const cp_timeline *timeline);

/* Says that an input has no more events, and whether it was read to its end. */
void cp_timeline_end_input(cp_timeline *timeline, size_t input, gboolean is_complete);

/*
 * Ends the timeline and frees the timeline; its traces and event classes must last until then.
 * `is_complete` says whether it was read to its end.
 */
cp_readout *cp_timeline_finish(cp_timeline *timeline, gboolean is_complete);
