/* SPDX-License-Identifier: MIT */
#include "base/text.h"

#include <math.h>
#include <string.h>

#include "base/quantity.h"

/* Names are compared this far, which keeps a suggestion quick whatever was typed. */
#define MAX_COMPARED_LENGTH 255

gboolean cp_parse_number(const char *text, double *number)
{
	char *end = NULL;
	double parsed;

	if (*text == '\0' || text[strspn(text, "0123456789+-.eE")] != '\0') {
		return FALSE;
	}
	parsed = g_ascii_strtod(text, &end);
	if (*end != '\0' || !isfinite(parsed)) {
		return FALSE;
	}
	*number = parsed;
	return TRUE;
}

gboolean cp_number_is_padded(const char *text)
{
	const char *digits = text + (*text == '-' || *text == '+');
	const char *point = strchr(digits, '.');

	if (digits[0] == '0' && g_ascii_isdigit(digits[1])) {
		return TRUE;
	}
	return point && !strpbrk(point, "eE") && strpbrk(point, "123456789") &&
	       g_str_has_suffix(point, "0");
}

gboolean cp_same_value(const char *left, const char *right)
{
	double left_number;
	double right_number;

	/* Past 2^53, different integers can round to one double. */
	return g_str_equal(left, right) ||
	       (cp_parse_number(left, &left_number) && cp_parse_number(right, &right_number) &&
		left_number == right_number && fabs(left_number) < 0x1p53 &&
		!cp_number_is_padded(left) && !cp_number_is_padded(right));
}

gboolean cp_is_among(const char *text, const char *const *words)
{
	/* Most differ in their first letter, in more than the bit of its case. */
	while (text && *words &&
	       (((*text ^ **words) & ~('a' ^ 'A')) || g_ascii_strcasecmp(text, *words) != 0)) {
		words++;
	}
	return text && *words;
}

gboolean cp_parse_duration(const char *text, int64_t *duration_ns)
{
	size_t length = 0;
	const char *unit = cp_find_unit(text, &length);
	g_autofree char *digits = g_strndup(text, length);
	double amount;

	if (!unit || *text == '-' || !cp_parse_number(digits, &amount)) {
		return FALSE;
	}
	amount *= cp_unit_ratio(unit, "ns");
	if (!(amount < 9e18)) {
		return FALSE;
	}
	*duration_ns = llround(amount);
	return TRUE;
}

/* Most cells of a table are counts, and printf would take longer over them than all else. */
static const char *format_whole(int64_t number, char *buffer)
{
	char digits[G_ASCII_DTOSTR_BUF_SIZE];
	char *first = digits + sizeof(digits);
	int64_t rest = ABS(number);

	*--first = '\0';
	do {
		*--first = (char)('0' + rest % 10);
		rest /= 10;
	} while (rest > 0);
	if (number < 0) {
		*--first = '-';
	}
	return memcpy(buffer, first, digits + sizeof(digits) - first);
}

const char *cp_format_number(double number, char buffer[G_ASCII_DTOSTR_BUF_SIZE])
{
	static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};

	buffer[0] = '\0';
	if (isnan(number)) {
		return buffer;
	}
	if (number == rint(number) && fabs(number) < 9e18) {
		return format_whole((int64_t)number, buffer);
	}
	for (size_t index = 0; index < G_N_ELEMENTS(formats); index++) {
		g_ascii_formatd(buffer, G_ASCII_DTOSTR_BUF_SIZE, formats[index], number);
		if (g_ascii_strtod(buffer, NULL) == number) {
			break;
		}
	}
	return buffer;
}

GStrv cp_split_list(const char *text)
{
	g_autoptr(GStrvBuilder) items = g_strv_builder_new();
	g_autoptr(GString) item = g_string_new(NULL);

	for (const char *cursor = text; *cursor; cursor++) {
		if (cursor[0] == '\\' && cursor[1] == ',') {
			g_string_append_c(item, *++cursor);
		} else if (*cursor == ',') {
			g_strv_builder_add(items, item->str);
			g_string_truncate(item, 0);
		} else {
			g_string_append_c(item, *cursor);
		}
	}
	if (*text) {
		g_strv_builder_add(items, item->str);
	}
	return g_strv_builder_end(items);
}

/* Levenshtein's distance, without regard to case. */
static size_t edit_distance(const char *left, const char *right)
{
	const size_t left_length = strnlen(left, MAX_COMPARED_LENGTH);
	const size_t right_length = strnlen(right, MAX_COMPARED_LENGTH);
	size_t costs[MAX_COMPARED_LENGTH + 1];

	for (size_t column = 0; column <= right_length; column++) {
		costs[column] = column;
	}
	for (size_t row = 0; row < left_length; row++) {
		size_t diagonal = costs[0]++;

		for (size_t column = 0; column < right_length; column++) {
			const gboolean differ =
				g_ascii_tolower(left[row]) != g_ascii_tolower(right[column]);
			const size_t by_gap = MIN(costs[column], costs[column + 1]) + 1;
			const size_t by_swap = diagonal + differ;

			diagonal = costs[column + 1];
			costs[column + 1] = MIN(by_gap, by_swap);
		}
	}
	return costs[right_length];
}

const char *cp_nearest_name(const char *word, const char *const *candidates)
{
	const char *nearest = NULL;
	size_t least = SIZE_MAX;

	for (; *candidates; candidates++) {
		size_t distance = edit_distance(word, *candidates);

		/* A part of a long name is a better hint than a short name that is all wrong. */
		if (strlen(word) > 2 && strstr(*candidates, word)) {
			distance = MIN(distance, 2);
		}
		if (distance < least) {
			least = distance;
			nearest = *candidates;
		}
	}
	return nearest;
}

const char *cp_similar_name(const char *word, const char *const *candidates)
{
	const char *nearest = cp_nearest_name(word, candidates);

	return nearest && (strstr(nearest, word) ||
			   2 * edit_distance(word, nearest) <= strlen(word))
		       ? nearest
		       : NULL;
}

gboolean cp_matches_any(const char *name, const char *const *patterns)
{
	while (*patterns && !g_pattern_match_simple(*patterns, name)) {
		patterns++;
	}
	return *patterns != NULL;
}

char *cp_join_some(const char *const *names, size_t limit)
{
	const size_t count = g_strv_length((GStrv)names);
	const size_t named = MIN(count, limit);
	GString *joined = g_string_new(NULL);

	for (size_t index = 0; index < named; index++) {
		if (index > 0) {
			g_string_append(joined, index + 1 == count ? " and " : ", ");
		}
		g_string_append(joined, names[index]);
	}
	if (named < count) {
		g_string_append_printf(joined, " and %zu more", count - named);
	}
	return g_string_free(joined, FALSE);
}

const char *cp_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

gboolean cp_looks_like_formula(const char *text)
{
	static const char flag_characters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.";
	double number;

	text += strspn(text, "'");
	if (*text == '+' || *text == '-') {
		return !cp_parse_number(text, &number) &&
		       text[1 + strspn(text + 1, flag_characters)] != '\0';
	}
	return *text != '\0' && strchr("=@\t\r", *text) != NULL;
}
