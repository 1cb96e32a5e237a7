/* SPDX-License-Identifier: MIT */
#pragma once

#include <math.h>

#include "base/units.h"

/* A value and the ends of its 95% interval. Any of them may be NaN. */
typedef struct {
	double value;
	double low;
	double high;
} cp_interval;

/* A value that has no interval. */
static inline cp_interval cp_interval_exact(double value)
{
	return (cp_interval){value, NAN, NAN};
}

/* The ends of their intervals: "12 ms .. 14 ms", "-21 .. -13". Without both it is "". */
cp_figure cp_figure_range(cp_unit unit, cp_interval quantity);
cp_figure cp_figure_signed_range(cp_unit unit, cp_interval difference);

/* A difference with its interval, for a sentence: "-17% (-21 .. -13)". */
cp_figure cp_figure_difference(cp_unit unit, cp_interval difference);
