/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "table/table.h"

/* Finds metrics in what a program prints: text markers, and numbers that match a pattern. */
typedef struct cp_printed cp_printed;

/* Each pattern is "NAME=REGEX", where the first group, or else the whole match, is the number. */
cp_printed *cp_printed_new(const char *const *patterns, cp_warnings *warnings, GError **error);
void cp_printed_free(cp_printed *printed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_printed, cp_printed_free)

/*
 * Takes any piece of `stream` (1 or 2). Only the last 4 KiB of a line are looked at. The first
 * 64 MiB of a run are only stored until its end, so that the program does not wait for the search.
 */
void cp_printed_feed(cp_printed *printed, int stream, const char *bytes, size_t length);

/*
 * Ends a run, and puts the last value of each metric and counter in its reading. Returns the end
 * of its standard error.
 */
char *cp_printed_finish(cp_printed *printed, cp_table *reading);
