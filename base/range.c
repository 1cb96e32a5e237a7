/* SPDX-License-Identifier: MIT */
#include "base/range.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* No budget of runs tells finer steps apart. */
#define STEP_COUNT 50
/* But a count of threads or a percentage should miss no value. */
#define MAX_WHOLE_STEPS 128
/* Up to here a double holds every whole number. */
#define LARGEST_END 9e15
#define SMALLEST_STEP 1e-12

typedef struct {
	double low;
	double high;
	gboolean is_whole;
	gboolean is_logarithmic;
	int step_count;
} number_range;

static gboolean read_range(const char *text, number_range *range, GError **error)
{
	g_autofree char *bare = NULL;
	g_auto(GStrv) ends = NULL;

	range->is_logarithmic = g_str_has_suffix(text, ":log");
	bare = g_strndup(text, strlen(text) - (range->is_logarithmic ? strlen(":log") : 0));
	ends = g_strsplit(bare, "..", -1);
	if (g_strv_length(ends) != 2 || strstr(bare, "...") ||
	    !cp_parse_number(g_strstrip(ends[0]), &range->low) ||
	    !cp_parse_number(g_strstrip(ends[1]), &range->high)) {
		return cp_fail_usage(error,
				     "Write it as heap=64..4096 or heap=64..4096:log. A unit "
				     "goes in the command, as in {heap}MB.");
	}
	range->is_whole = !strchr(ends[0], '.') && !strchr(ends[1], '.') &&
			  range->low == floor(range->low) && range->high == floor(range->high);
	if (range->low >= range->high) {
		return cp_fail_usage(error, "The first end must be less than the second.");
	}
	if (range->is_logarithmic && range->low <= 0) {
		return cp_fail_usage(error, "With :log, both ends must be above 0.");
	}
	if (fmax(-range->low, range->high) > LARGEST_END ||
	    range->high - range->low < SMALLEST_STEP * fmax(1, fabs(range->high)) ||
	    (range->is_logarithmic && range->low < SMALLEST_STEP)) {
		return cp_fail_usage(error, "Its ends are too large, too small or too close. Give "
					    "them in another unit.");
	}
	range->step_count = range->is_whole && !range->is_logarithmic &&
					    range->high - range->low <= MAX_WHOLE_STEPS
				    ? (int)(range->high - range->low)
				    : STEP_COUNT;
	return TRUE;
}

static double at_step(const number_range *range, double step)
{
	const double share = step / range->step_count;

	return range->is_logarithmic ? range->low * pow(range->high / range->low, share)
				     : range->low + (range->high - range->low) * share;
}

static gboolean is_power_of_two(double number)
{
	return frexp(number, &(int){0}) == 0.5;
}

/* The number within half a step that has the fewest digits, or NaN if it cannot be whole. */
static double roundest(const number_range *range, int step)
{
	const double from = at_step(range, step - 0.5);
	const double to = at_step(range, step + 0.5);
	const double middle = at_step(range, step);

	/* Whoever writes 64..4096 wants 1024, and not 1000. */
	if (is_power_of_two(range->high) && range->is_whole && from > 1 &&
	    exp2(ceil(log2(from))) < to) {
		return exp2(ceil(log2(from)));
	}
	for (int digit = (int)ceil(log10(LARGEST_END)); digit >= 0 || !range->is_whole; digit--) {
		const double unit = pow(10, abs(digit));
		const double near =
			digit < 0 ? round(middle * unit) / unit : round(middle / unit) * unit;

		if (near >= from && near <= to) {
			return near == 0 ? 0 : near;
		}
	}
	return NAN;
}

/* Not every program reads 1e+06. */
static void add_number(GStrvBuilder *values, double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	for (int decimals = 0; decimals < (int)sizeof(text) - 4; decimals++) {
		g_autofree char *format = g_strdup_printf("%%.%df", decimals);

		if (g_ascii_strtod(g_ascii_formatd(text, sizeof(text), format, number), NULL) ==
		    number) {
			break;
		}
	}
	g_strv_builder_add(values, text);
}

GStrv cp_range_values(const char *text, GError **error)
{
	g_autoptr(GStrvBuilder) values = g_strv_builder_new();
	number_range range = {0};
	double last;

	if (!read_range(text, &range, error)) {
		return NULL;
	}
	add_number(values, range.low);
	last = range.low;
	for (int step = 1; step < range.step_count; step++) {
		const double number = roundest(&range, step);

		if (number > last && number < range.high) {
			add_number(values, number);
			last = number;
		}
	}
	add_number(values, range.high);
	return g_strv_builder_end(values);
}

char *cp_range_middle(const char *text)
{
	g_auto(GStrv) values = cp_range_values(text, NULL);
	number_range range = {0};
	double middle;
	size_t index = 0;

	if (!read_range(text, &range, NULL)) {
		return NULL;
	}
	middle = at_step(&range, range.step_count / 2.0);
	while (values[index + 1] && g_ascii_strtod(values[index + 1], NULL) - middle <
					    middle - g_ascii_strtod(values[index], NULL)) {
		index++;
	}
	return g_strdup(values[index]);
}
