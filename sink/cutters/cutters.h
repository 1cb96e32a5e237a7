/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/measures.h"

/* The ways to find where windows begin and end. Each works on one timeline. */

/* What all cutters use. */
typedef struct {
	const cp_reading *reading;
	cp_readout *readout;
	cp_window_set *window_set;
	cp_measures *measures;
	/* Whether marked windows are no rows, but runs that configure the windows within them. */
	gboolean marks_runs;
} cp_cutting;

/* What an event does to a window. */
typedef enum {
	CP_CUT_NONE,
	CP_CUT_BEGINS,
	CP_CUT_ENDS,
} cp_cut;

/* Windows from markers, of the marker library or in text. Freeing drops the open ones. */
typedef struct cp_marker_cutter cp_marker_cutter;

cp_marker_cutter *cp_marker_cutter_new(const cp_cutting *cutting);
void cp_marker_cutter_free(cp_marker_cutter *cutter);
cp_cut cp_marker_cutter_preview(cp_marker_cutter *cutter, const cp_event *event);
/* Requests fields, and returns whether the class's events can be markers. */
gboolean cp_marker_cutter_declare(cp_marker_cutter *cutter, cp_event_class *class);
/* The field that makes an event of the class a marker if it reads like one; else CP_NO_SLOT. */
cp_slot cp_marker_cutter_text(const cp_marker_cutter *cutter, const cp_event_class *class);
/* Returns whether the event was a marker. */
gboolean cp_marker_cutter_take(cp_marker_cutter *cutter, cp_input_extent *extent,
			       const cp_event *event);

/* Windows from `begin-event` to `end-event`, or from the events of a `span`. Freeing drops the open
 * ones. */
typedef struct cp_event_cutter cp_event_cutter;

cp_event_cutter *cp_event_cutter_new(const cp_cutting *cutting);
void cp_event_cutter_free(cp_event_cutter *cutter);
/* A class that `is_in_use` already has records, so that no more of its fields can be requested. */
void cp_event_cutter_declare(cp_event_cutter *cutter, cp_event_class *class, gboolean is_in_use);
cp_cut cp_event_cutter_preview(cp_event_cutter *cutter, const cp_event *event);
/* Returns whether the event was the edge of a row, and so is not to be counted. */
gboolean cp_event_cutter_take(cp_event_cutter *cutter, cp_input_extent *extent,
			      const cp_event *event);

/* Windows from the calls of the function `span`, or from `activations`. Freeing drops the open
 * ones. */
typedef struct cp_episode_cutter cp_episode_cutter;

cp_episode_cutter *cp_episode_cutter_new(const cp_cutting *cutting);
void cp_episode_cutter_free(cp_episode_cutter *cutter);
void cp_episode_cutter_declare(cp_episode_cutter *cutter, cp_event_class *class);
/* Returns whether the event was the edge of a row, and so is not to be counted. */
gboolean cp_episode_cutter_take(cp_episode_cutter *cutter, cp_input_extent *extent,
				const cp_event *event);

/* Windows from a list of time ranges, each of which holds its begin but not its end. */
typedef struct cp_range_cutter cp_range_cutter;

cp_range_cutter *cp_range_cutter_new(const cp_cutting *cutting, cp_input_extent *extent);
/* The time of the next begin or end, or INT64_MAX. */
int64_t cp_range_cutter_next_ns(const cp_range_cutter *cutter);
void cp_range_cutter_step(cp_range_cutter *cutter);
/* Ends the open windows if the input was read whole, and else drops them. */
void cp_range_cutter_free(cp_range_cutter *cutter, gboolean is_complete);

/* Windows that are a whole input, or equal slices of it. Their state is in the extent. */
void cp_slices_advance(const cp_cutting *cutting, cp_input_extent *extent, int64_t time_ns);
/* When cp_slices_advance() will next do anything, or INT64_MAX. */
int64_t cp_slices_next_ns(const cp_cutting *cutting, const cp_input_extent *extent);
void cp_slices_finish(const cp_cutting *cutting, cp_input_extent *extent, gboolean is_complete);
