/* SPDX-License-Identifier: MIT */
#include "report/html/axis.h"

#include <math.h>
#include <string.h>

#define MAX_INTERVALS 6
#define MAX_TICKS_ON_A_PHONE 4
/* At three ticks each, more decades would be more ticks than a linear scale has. */
#define MAX_DIVIDED_DECADES 2.4
/* Labels have three digits, so the ticks of a narrower range would all read the same. */
#define LEAST_RELATIVE_RANGE 0.04
/* The difference of two values within these is finite. */
#define LARGEST_VALUE 1e300
#define SMALLEST_RANGE 1e-300

cp_axis cp_axis_empty(cp_unit unit)
{
	return (cp_axis){.unit = unit, .low = INFINITY, .high = -INFINITY};
}

void cp_axis_cover(cp_axis *axis, double value)
{
	if (fabs(value) < LARGEST_VALUE) {
		axis->low = fmin(axis->low, value);
		axis->high = fmax(axis->high, value);
	}
}

void cp_axis_cover_interval(cp_axis *axis, cp_interval span)
{
	cp_axis_cover(axis, span.value);
	cp_axis_cover(axis, span.low);
	cp_axis_cover(axis, span.high);
}

/* The least of 1, 2, 5, 10, 20 and so on that is at least `step`. */
static double round_step(double step)
{
	const double power = pow(10, floor(log10(step)));
	const double digits = step / power;

	return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

static void widen(cp_axis *axis, double margin)
{
	double range;
	double padding;

	if (axis->low > axis->high || fmax(-axis->low, axis->high) < SMALLEST_RANGE) {
		axis->low = 0;
		axis->high = 1;
	}
	range = axis->high - axis->low;
	padding = fmax(margin * range,
		       (LEAST_RELATIVE_RANGE * fmax(-axis->low, axis->high) - range) / 2);
	axis->low -= axis->low != 0 ? padding : 0;
	axis->high += axis->high != 0 ? padding : 0;
}

/* 1, 2, 5, 10 while they have room; then powers of ten, and then only every few of those. */
static void choose_logarithmic_ticks(cp_axis *axis)
{
	static const double digits[] = {1, 2, 5};
	const double decades = log10(axis->high) - log10(axis->low);
	const size_t digit_count = decades <= MAX_DIVIDED_DECADES ? G_N_ELEMENTS(digits) : 1;
	const int stride = MAX((int)ceil(decades / MAX_INTERVALS), 1);

	axis->tick_count = 0;
	for (int power = (int)floor(log10(axis->low)); power <= log10(axis->high);
	     power += stride) {
		for (size_t index = 0; index < digit_count; index++) {
			const double tick = digits[index] * pow(10, power);

			if (tick >= axis->low && tick <= axis->high) {
				axis->ticks[axis->tick_count++] = tick;
			}
		}
	}
}

void cp_axis_choose_ticks(cp_axis *axis, double margin)
{
	double step;
	double first;

	if (axis->is_logarithmic) {
		choose_logarithmic_ticks(axis);
		return;
	}
	widen(axis, margin);
	step = (axis->high - axis->low) / MAX_INTERVALS;
	/* Sizes are shown in KiB, MiB and so on. */
	step = axis->unit == CP_UNIT_BYTES ? exp2(ceil(log2(step))) : round_step(step);
	step = fmax(step, axis->counts ? 1 : 0);
	first = ceil(axis->low / step);
	for (axis->tick_count = 0; axis->tick_count < CP_MAX_TICKS; axis->tick_count++) {
		const double tick = (first + (double)axis->tick_count) * step;

		if (tick > axis->high) {
			break;
		}
		axis->ticks[axis->tick_count] = tick;
	}
}

cp_figure cp_axis_tick_label(const cp_axis *axis, size_t index)
{
	const double tick = axis->ticks[index];
	cp_figure figure;

	if (tick == 0) {
		return (cp_figure){"0"};
	}
	if (axis->unit != CP_UNIT_CHANGE && axis->unit != CP_UNIT_SHARE) {
		return cp_figure_in(axis->unit, tick);
	}
	figure = axis->unit == CP_UNIT_CHANGE ? cp_figure_signed(CP_UNIT_NUMBER, tick)
					      : cp_figure_number(tick);
	g_strlcat(figure.text, "%", sizeof(figure.text));
	return figure;
}

void cp_axis_thin_ticks(cp_axis *axis, size_t width)
{
	size_t kept = 0;
	double taken = -INFINITY;

	for (size_t index = 0; index < axis->tick_count; index++) {
		const double middle = cp_axis_place(axis, axis->ticks[index]) / 100 * (double)width;
		const double half = (double)strlen(cp_axis_tick_label(axis, index).text) / 2;

		/* The margin beside a plot has room for two characters. */
		if (middle - half >= taken + 1 && middle + half <= (double)width + 2) {
			axis->ticks[kept++] = axis->ticks[index];
			taken = middle + half;
		}
	}
	axis->tick_count = kept;
}

const char *cp_axis_tick_class(const cp_axis *axis, size_t index)
{
	if (axis->tick_count <= MAX_TICKS_ON_A_PHONE) {
		return "tick";
	}
	if (axis->is_logarithmic) {
		return index % 2 ? "minor" : "tick";
	}
	return lround(axis->ticks[index] / (axis->ticks[1] - axis->ticks[0])) % 2 ? "minor"
										  : "tick";
}

double cp_axis_place(const cp_axis *axis, double value)
{
	const double share = axis->is_logarithmic ? (log(value) - log(axis->low)) /
							    (log(axis->high) - log(axis->low))
						  : (value - axis->low) / (axis->high - axis->low);

	return fmin(fmax(100 * share, 0), 100);
}

double cp_axis_value_at(const cp_axis *axis, double place)
{
	return axis->is_logarithmic
		       ? exp(log(axis->low) + (log(axis->high) - log(axis->low)) * place / 100)
		       : axis->low + (axis->high - axis->low) * place / 100;
}
