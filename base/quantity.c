/* SPDX-License-Identifier: MIT */
#include "base/quantity.h"

#include <math.h>
#include <string.h>

/* Longer text is prose, not a unit. */
#define MAX_UNIT_LENGTH 16

typedef struct {
	/* With a space on either side of each. */
	const char *spellings;
	gboolean is_time;
	/* In nanoseconds or bytes. */
	double size;
} known_unit;

/* Benchmarks mean powers of two by KB, MB and GB. Mu has two code points. */
static const known_unit known_units[] = {
	{" ps ", TRUE, 1e-3},
	{" ns nsec ", TRUE, 1},
	{" us \u00b5s \u03bcs usec ", TRUE, 1e3},
	{" ms msec ", TRUE, 1e6},
	{" s sec secs seconds ", TRUE, 1e9},
	{" m min ", TRUE, 60e9},
	{" h hr ", TRUE, 3600e9},
	{" day ", TRUE, 86400e9},
	{" B bytes ", FALSE, 1},
	{" kB KB KiB ", FALSE, 0x1p10},
	{" MB MiB ", FALSE, 0x1p20},
	{" GB GiB ", FALSE, 0x1p30},
	{" TB TiB ", FALSE, 0x1p40},
};

static gboolean is_part_of_unit(gunichar character)
{
	return g_unichar_isalpha(character) || character == '/' || character == '%';
}

const char *cp_find_unit(const char *text, size_t *number_length)
{
	const char *const end = text + strlen(text);
	const char *unit = end;
	const char *before;

	if (!g_ascii_isdigit(text[strspn(text, "+-.")]) || !g_utf8_validate(text, -1, NULL)) {
		return NULL;
	}
	while (is_part_of_unit(g_utf8_get_char(g_utf8_prev_char(unit)))) {
		unit = g_utf8_prev_char(unit);
	}
	before = g_utf8_prev_char(unit);
	*number_length = (g_unichar_isspace(g_utf8_get_char(before)) ? before : unit) - text;
	return unit < end && end - unit <= MAX_UNIT_LENGTH ? unit : NULL;
}

static const known_unit *look_up(const char *unit, size_t length)
{
	g_autofree char *spaced = g_strdup_printf(" %.*s ", (int)length, unit);

	for (size_t index = 0; !memchr(unit, ' ', length) && index < G_N_ELEMENTS(known_units);
	     index++) {
		if (strstr(known_units[index].spellings, spaced)) {
			return &known_units[index];
		}
	}
	return NULL;
}

/* Of what the two have before any slash. */
static double ratio_of_parts(const char *from, const char *to)
{
	const size_t length = strcspn(from, "/");
	const known_unit *own;
	const known_unit *other;

	if (length == strcspn(to, "/") && strncmp(from, to, length) == 0) {
		return 1;
	}
	own = look_up(from, length);
	other = look_up(to, strcspn(to, "/"));
	return own && other && own->is_time == other->is_time ? own->size / other->size : NAN;
}

double cp_unit_ratio(const char *from, const char *to)
{
	const char *from_per = strchr(from, '/');
	const char *to_per = strchr(to, '/');

	if (g_str_equal(from, to)) {
		return 1;
	}
	if (!from_per || !to_per) {
		return from_per || to_per ? NAN : ratio_of_parts(from, to);
	}
	if (strchr(from_per + 1, '/') || strchr(to_per + 1, '/')) {
		return NAN;
	}
	return ratio_of_parts(from, to) * ratio_of_parts(to_per + 1, from_per + 1);
}
