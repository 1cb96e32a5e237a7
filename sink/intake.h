/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/cutters/cutters.h"
#include "sink/threads.h"

/* Takes the events of one timeline, in order of time, and makes a row of each window. */
typedef struct cp_intake cp_intake;

/* `observers` ends with NULL. `first_row` is the number of rows that earlier inputs gave. */
cp_intake *cp_intake_new(const cp_reading *reading, cp_observer *const *observers,
			 size_t first_row);

/* What it has so far. Stop feeding it once that holds an error. */
cp_harvest *cp_intake_harvest(const cp_intake *intake);
const cp_reading *cp_intake_reading(const cp_intake *intake);
uint64_t cp_intake_event_count(const cp_intake *intake);
cp_curiosity cp_intake_curiosity(const cp_intake *intake);

/* Says that a trace can hold such events, whether or not any occur. */
void cp_intake_declare(cp_intake *intake, const cp_trace *trace, const char *event_name);

/* What an event would do, for putting simultaneous events in order. */
cp_cut cp_intake_preview(cp_intake *intake, const cp_event *event);

void cp_intake_event(cp_intake *intake, const cp_event *event);
void cp_intake_loss(cp_intake *intake, const cp_loss *loss);
/* Says that time has passed without events. */
void cp_intake_idle(cp_intake *intake, int64_t time_ns);
/* Says that an input has no more events. */
void cp_intake_end_input(cp_intake *intake, size_t input);

/*
 * Ends the timeline and frees the intake; its traces and event classes must last until then.
 * `is_complete` says whether it was read to its end.
 */
cp_harvest *cp_intake_finish(cp_intake *intake, gboolean is_complete);
