/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

#include "base/interval.h"

#define CP_MAX_TICKS 12

/* A scale. Start from cp_axis_empty(), cover each value, then choose the ticks. */
typedef struct {
	cp_unit unit;
	double low;
	double high;
	/* Whether ticks have to be whole numbers. */
	gboolean counts;
	/* It then covers positive values only, and has no margin. */
	gboolean is_logarithmic;
	double ticks[CP_MAX_TICKS];
	size_t tick_count;
} cp_axis;

cp_axis cp_axis_empty(cp_unit unit);
/* Both pass over what is not finite. */
void cp_axis_cover(cp_axis *axis, double value);
void cp_axis_cover_interval(cp_axis *axis, cp_interval span);

/* Widens the range by `margin` of itself at each end that is not 0, and finds round ticks in it. */
void cp_axis_choose_ticks(cp_axis *axis, double margin);
/* Drops the ticks whose labels would collide along an axis of so many characters. */
void cp_axis_thin_ticks(cp_axis *axis, size_t width);

/* A tick is a round number, so it has no more digits than it needs. */
cp_figure cp_axis_tick_label(const cp_axis *axis, size_t index);
/* The class of a tick's label: of many ticks, every other one gives way where room is short. */
const char *cp_axis_tick_class(const cp_axis *axis, size_t index);

/* How far along the axis a value lies, from 0 to 100. Values beyond an end are at that end. */
double cp_axis_place(const cp_axis *axis, double value);
/* The value at such a place. */
double cp_axis_value_at(const cp_axis *axis, double place);
