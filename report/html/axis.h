/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

#include "base/units.h"

#define CP_MAX_TICKS 12

/* A unit is a column's header, as cp_figure_for_column() reads it, or one of these. */
#define CP_UNIT_NUMBER ""
#define CP_UNIT_DURATION "_ns"
#define CP_UNIT_CHANGE "+%"
#define CP_UNIT_SHARE "%"

cp_figure cp_figure_in_unit(const char *unit, double value);

/* An estimate and its 95% interval. Any of them may be NaN. */
typedef struct {
	double value;
	double low;
	double high;
} cp_span;

/* A value that has no interval. */
cp_span cp_span_exact(double value);

/* A linear scale. Start from cp_axis_empty(), cover each value, then choose the ticks. */
typedef struct {
	const char *unit;
	double low;
	double high;
	/* Whether ticks have to be whole numbers. */
	gboolean counts;
	double ticks[CP_MAX_TICKS];
	size_t tick_count;
} cp_axis;

cp_axis cp_axis_empty(const char *unit);
/* Both pass over what is not finite. */
void cp_axis_cover(cp_axis *axis, double value);
void cp_axis_cover_span(cp_axis *axis, cp_span span);

/* Widens the range by `margin` of itself at each end that is not 0, and finds round ticks in it. */
void cp_axis_choose_ticks(cp_axis *axis, double margin);

/* The class of a tick's label: of many ticks, every other one gives way where room is short. */
const char *cp_axis_tick_class(const cp_axis *axis, size_t index);

/* How far along the axis a value lies, from 0 to 100. Values beyond an end are at that end. */
double cp_axis_place(const cp_axis *axis, double value);
