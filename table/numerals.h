/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

#define CP_NUMERAL_SIZE 128

/* The two ways to write a number: 1,234.5 and 1.234,5. As flags, the ways that fit some text. */
typedef enum {
	CP_DECIMAL_POINT = 1,
	CP_DECIMAL_COMMA = 2,
	CP_DECIMAL_EITHER = CP_DECIMAL_POINT | CP_DECIMAL_COMMA,
} cp_decimal_mark;

/*
 * Writes a number as cp_parse_number() reads it, with its digits unchanged. Thousands may be set
 * apart by the other mark, an apostrophe or a space. FALSE if `text` is no number under `mark`.
 */
gboolean cp_numeral_respell(const char *text, cp_decimal_mark mark, char plain[CP_NUMERAL_SIZE]);

/* Reads a number times ten to a power, exactly and without its fraction: seconds as ns. */
gboolean cp_parse_scaled(const char *text, int power, int64_t *scaled);

/* The marks under which `text` is a number; 0 for other text. */
unsigned cp_numeral_marks(const char *text);

gboolean cp_numeral_is_infinity(const char *text);
/* Whether this says why there is no number, like "timeout" or ">600", and is no misspelt one. */
gboolean cp_numeral_is_excuse(const char *text);

/* Whether this is what programs write in place of a number: NaN, NA, #DIV/0! and the like. */
gboolean cp_numeral_is_placeholder(const char *text);
