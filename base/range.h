/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * The values that stand for "64..4096", "0.1..0.9" or "64..4096:log", in rising order: both ends,
 * and round numbers at up to 49 about even steps between them. They are whole if both ends are
 * written so, and then ends at most 128 apart give every number, unless with ":log". A stored study
 * is resumed with these values, so they must never change.
 */
GStrv cp_range_values(const char *text, GError **error);

/* The one of those that is nearest to halfway, or NULL if the text is no range. */
char *cp_range_middle(const char *text);
