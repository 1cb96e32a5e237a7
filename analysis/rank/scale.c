/* SPDX-License-Identifier: MIT */
#include "analysis/rank/scale.h"

#include <math.h>

#include "analysis/stats/summary.h"

/* Beyond this, a double no longer tells whole numbers from others. */
#define LARGEST_WHOLE 1e15

static double common_divisor(double left, double right)
{
	while (right > 0) {
		const double rest = fmod(left, right);

		left = right;
		right = rest;
	}
	return left;
}

cp_value_scale cp_value_scale_of(const double *values, size_t count)
{
	g_autofree size_t *order = cp_sort_order(values, count);
	const double median = values[order[count / 2]];
	cp_value_scale scale = {.least = INFINITY, .most = -INFINITY};
	gboolean is_whole = TRUE;
	int exponent;

	for (size_t row = 0; row < count; row++) {
		scale.least = fmin(scale.least, values[row]);
		scale.most = fmax(scale.most, values[row]);
		is_whole &= values[row] == floor(values[row]) && fabs(values[row]) < LARGEST_WHOLE;
		scale.unit = is_whole ? common_divisor(fabs(values[row]), scale.unit) : 0;
	}
	/* The median then lies nearer to the geometric middle than to the plain one. */
	scale.is_logarithmic =
		scale.least > 0 && scale.most >= 10 * scale.least &&
		2 * median < sqrt(scale.least) * sqrt(scale.most) + (scale.least + scale.most) / 2;
	scale.is_binary = is_whole && scale.least >= 0 && frexp(scale.most, &exponent) == 0.5;
	return scale;
}

double cp_value_scale_at(const cp_value_scale *scale, double share)
{
	share = fmin(fmax(share, 0), 1);
	return scale->is_logarithmic ? scale->least * pow(scale->most / scale->least, share)
				     : scale->least + (scale->most - scale->least) * share;
}

/* Without the error of binary fractions, which would print 0.3 as 0.30000000000000004. */
static double tidy(double value)
{
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	return g_ascii_strtod(g_ascii_formatd(buffer, sizeof(buffer), "%.15g", value), NULL);
}

static double nearest_multiple(double step, double target, double low, double high)
{
	const double count = fmin(fmax(round(target / step), ceil(low / step)), floor(high / step));

	/* Adding 0 turns -0 into 0. */
	return tidy(count * step) + 0.0;
}

static gboolean fits(const cp_value_scale *scale, double value, double low, double high)
{
	return value >= low && value <= high && (scale->unit == 0 || fmod(value, scale->unit) == 0);
}

double cp_value_scale_round(const cp_value_scale *scale, double target, double low, double high)
{
	const double size = fmax(fabs(low), fabs(high));
	const double base = scale->is_binary ? 2 : 10;
	const double first = ceil(log(size) / log(base));

	for (int place = 0; size > 0 && pow(base, place) < LARGEST_WHOLE; place++) {
		const double step = pow(base, first - place);
		const double whole = nearest_multiple(step, target, low, high);
		const double half = nearest_multiple(step / 2, target, low, high);

		if (fits(scale, whole, low, high)) {
			return whole;
		}
		if (fits(scale, half, low, high)) {
			return half;
		}
	}
	return scale->unit > 0 ? nearest_multiple(scale->unit, target, scale->least, scale->most)
			       : target;
}
