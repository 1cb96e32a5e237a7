/* SPDX-License-Identifier: MIT */
#include "table/numerals.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

#define MINUS_SIGN "\u2212"

/* The length of the thousands separator at the start of `text`, or 0. */
static size_t separator_length(const char *text, cp_decimal_mark mark)
{
	static const char *const neutral[] = {" ", "'", "\u00a0", "\u2009", "\u202f", "\u2019"};

	if (*text == (mark == CP_DECIMAL_POINT ? ',' : '.')) {
		return 1;
	}
	for (size_t index = 0; *text && index < G_N_ELEMENTS(neutral); index++) {
		if (strncmp(text, neutral[index], strlen(neutral[index])) == 0) {
			return strlen(neutral[index]);
		}
	}
	return 0;
}

/* Copies the whole part without its separators, and returns what follows it. */
static const char *copy_whole_part(const char *text, cp_decimal_mark mark, char **plain)
{
	const size_t leading = strspn(text, G_CSET_DIGITS);
	const gboolean may_have_groups = leading >= 1 && leading <= 3 && *text != '0';

	*plain = mempcpy(*plain, text, leading);
	text += leading;
	while (may_have_groups) {
		const size_t gap = separator_length(text, mark);

		if (gap == 0 || strspn(text + gap, G_CSET_DIGITS) != 3) {
			break;
		}
		*plain = mempcpy(*plain, text + gap, 3);
		text += gap + 3;
	}
	return text;
}

gboolean cp_numeral_respell(const char *text, cp_decimal_mark mark, char plain[CP_NUMERAL_SIZE])
{
	char *end = plain;
	double number;

	if (strnlen(text, CP_NUMERAL_SIZE) == CP_NUMERAL_SIZE) {
		return FALSE;
	}
	if (g_str_has_prefix(text, MINUS_SIGN)) {
		*end++ = '-';
		text += strlen(MINUS_SIGN);
	} else if (*text == '-' || *text == '+') {
		*end++ = *text++;
	}
	text = copy_whole_part(text, mark, &end);
	if (*text == (mark == CP_DECIMAL_POINT ? '.' : ',')) {
		*end++ = '.';
		text++;
	}
	g_stpcpy(end, text);
	/* Converting is slow, and plain decimals need none to be known for numbers. */
	if (g_ascii_isdigit(*text) && text[strspn(text, G_CSET_DIGITS)] == '\0') {
		return TRUE;
	}
	return !strchr(text, '.') && cp_parse_number(plain, &number);
}

gboolean cp_parse_scaled(const char *text, int power, int64_t *scaled)
{
	const gboolean is_negative = *text == '-';
	const char *digit = text + (is_negative || *text == '+');
	const char *end = digit + strcspn(digit, "eE");
	double number;
	double places;
	int64_t sum = 0;

	if (!cp_parse_number(text, &number) || fabs(number) * pow(10, power) >= 9e18) {
		return FALSE;
	}
	places = (double)strcspn(digit, ".eE") + power + (*end ? g_ascii_strtod(end + 1, NULL) : 0);
	for (int64_t place = 0; number != 0 && (double)place < places; place++) {
		digit += *digit == '.';
		sum = 10 * sum + (digit < end ? *digit++ - '0' : 0);
	}
	*scaled = is_negative ? -sum : sum;
	return TRUE;
}

unsigned cp_numeral_marks(const char *text)
{
	const size_t digits = strspn(text, G_CSET_DIGITS);
	char plain[CP_NUMERAL_SIZE];

	/* Most cells are counts. */
	if (digits > 0 && digits < CP_NUMERAL_SIZE && text[digits] == '\0') {
		return CP_DECIMAL_EITHER;
	}
	return (cp_numeral_respell(text, CP_DECIMAL_POINT, plain) ? CP_DECIMAL_POINT : 0) |
	       (cp_numeral_respell(text, CP_DECIMAL_COMMA, plain) ? CP_DECIMAL_COMMA : 0);
}

gboolean cp_numeral_is_infinity(const char *text)
{
	static const char *const spellings[] = {"inf", "infinity", "\u221e", NULL};

	return cp_is_among(text + (*text == '-' || *text == '+'), spellings);
}

gboolean cp_numeral_is_excuse(const char *text)
{
	const gboolean is_plain =
		g_ascii_isalpha(*text) || *text == '>' || cp_numeral_is_placeholder(text);

	if (is_plain || !g_utf8_validate(text, -1, NULL)) {
		return is_plain;
	}
	while (*text && !g_unichar_isdigit(g_utf8_get_char(text))) {
		text = g_utf8_next_char(text);
	}
	return *text == '\0';
}

gboolean cp_numeral_is_placeholder(const char *text)
{
	static const char *const placeholders[] = {
		"nan",
		"-nan",
		"na",
		"n/a",
		"<na>",
		"null",
		"-",
		"#n/a",
		"#num!",
		"#div/0!",
		"#value!",
		"#ref!",
		"#name?",
		"#null!",
		"<not counted>",
		"<not supported>",
		NULL,
	};

	return cp_is_among(text, placeholders) || cp_numeral_is_infinity(text);
}
