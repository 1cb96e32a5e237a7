/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/cutters/cutters.h"
#include "sink/survey/backlog.h"

/* The cutters that go by events, under the rule that was given, or that a survey chooses. */
typedef struct cp_cutter_set cp_cutter_set;

typedef enum {
	CP_CHOOSE_NEVER,
	CP_CHOOSE_WITHOUT_MARKERS,
	/* Also within markers that are too few to be compared. */
	CP_CHOOSE_TO_HAVE_MANY,
} cp_choosing;

/*
 * `reading` is that of `cutting`, and a choice is written into it. `extents` is the timeline's list
 * of cp_input_extent. `choosing` does not apply if the reading says what a window is.
 */
cp_cutter_set *cp_cutter_set_new(cp_cutting *cutting, cp_reading *reading, const GPtrArray *extents,
				 cp_choosing choosing);
/* Drops the open windows. */
void cp_cutter_set_free(cp_cutter_set *set);

/* Says that the marker library's events may occur. */
void cp_cutter_set_expect_markers(cp_cutter_set *set);
void cp_cutter_set_declare(cp_cutter_set *set, cp_event_class *class);
/*
 * Whether any event of this class may yet do something to a window. If not, one still may whose
 * field `text` is a marker.
 */
gboolean cp_cutter_set_heeds(const cp_cutter_set *set, const cp_event_class *class, cp_slot *text);
gboolean cp_cutter_set_is_chosen(const cp_cutter_set *set);

/*
 * While it is surveying, offer it the records of each instant first. It returns whether it holds
 * them. Either way, any records that it sets `due` to are to be read before all others.
 */
gboolean cp_cutter_set_is_surveying(const cp_cutter_set *set);
gboolean cp_cutter_set_hold(cp_cutter_set *set, const cp_record *const *records, size_t count,
			    int64_t time_ns, cp_backlog **due);
/* Makes it choose from what it holds. Returns the records that are due, or NULL. */
cp_backlog *cp_cutter_set_release(cp_cutter_set *set, gboolean is_last);

/* What an event would do, for putting simultaneous events in order. */
cp_cut cp_cutter_set_preview(cp_cutter_set *set, const cp_record *record);
/* Returns whether the event was an edge or a marker, and so is not to be counted. */
gboolean cp_cutter_set_take(cp_cutter_set *set, cp_input_extent *extent, const cp_event *event);

/* Gives an input the label that the reading calls for. */
void cp_cutter_set_label(const cp_cutter_set *set, cp_input_extent *extent);
