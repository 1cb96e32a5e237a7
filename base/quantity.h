/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Numbers that are written with a unit, such as "1.5 ms", "32B" and "12 ops/s". */

/*
 * The unit that ends a text which starts like a number, or NULL. A unit has no digit and no space.
 * `number_length` is then that of the text before it, without the space between them.
 */
const char *cp_find_unit(const char *text, size_t *number_length);

/*
 * How many of the unit `to` make one of `from`; NaN if they measure different things. It knows
 * times and bytes, also on either side of a slash. Any other unit is only equal to itself.
 */
double cp_unit_ratio(const char *from, const char *to);
