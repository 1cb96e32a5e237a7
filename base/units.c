/* SPDX-License-Identifier: MIT */
#include "base/units.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static cp_figure with_thousands(double number)
{
	char digits[32];
	const int length = g_snprintf(digits, sizeof(digits), "%.0f", fabs(number));
	cp_figure figure = {{0}};
	size_t used = 0;

	if (number < 0) {
		figure.text[used++] = '-';
	}
	for (int index = 0; index < length; index++) {
		if (index > 0 && (length - index) % 3 == 0) {
			figure.text[used++] = ',';
		}
		figure.text[used++] = digits[index];
	}
	return figure;
}

cp_figure cp_figure_number(double number)
{
	cp_figure figure = {"?"};

	if (fabs(number) >= 999.5 && fabs(number) < 1e15) {
		return with_thousands(number);
	}
	if (!isnan(number)) {
		g_ascii_formatd(figure.text, sizeof(figure.text), "%.3g", number);
	}
	return figure;
}

static cp_figure scaled(double value, double step, const char *const *units)
{
	cp_figure figure;

	for (; units[1] && fabs(value) >= 999.5; units++) {
		value /= step;
	}
	figure = cp_figure_number(value);
	g_strlcat(figure.text, *units, sizeof(figure.text));
	return figure;
}

cp_figure cp_figure_duration(double duration_ns)
{
	return scaled(duration_ns, 1000, (const char *const[]){" ns", " us", " ms", " s", NULL});
}

cp_figure cp_figure_bytes(double bytes)
{
	return scaled(bytes, 1024,
		      (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB", NULL});
}

cp_figure cp_figure_change(double percent)
{
	cp_figure figure = {"?"};

	if (!isnan(percent)) {
		g_ascii_formatd(figure.text, sizeof(figure.text),
				fabs(percent) < 9.95 ? "%+.1f" : "%+.0f", percent);
	}
	return figure;
}

cp_figure cp_figure_for_column(const char *header, double value)
{
	static const char *const timed_prefixes[] = {"time.", "wait.", "self.", "total."};

	for (size_t index = 0; index < G_N_ELEMENTS(timed_prefixes); index++) {
		if (g_str_has_prefix(header, timed_prefixes[index])) {
			return cp_figure_duration(value);
		}
	}
	if (g_str_has_suffix(header, "_ns")) {
		return cp_figure_duration(value);
	}
	if (g_str_has_suffix(header, "_bytes") || g_str_has_suffix(header, ".bytes")) {
		return cp_figure_bytes(value);
	}
	return cp_figure_number(value);
}
