/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"

/*
 * Reads a what-if query from each line of a file, into an array of cp_scenario:
 *
 *     [NAME: ]a=1 b=2[ versus a=0]
 *
 * Spaces and comments are as in table/typed.h.
 */
GPtrArray *cp_queries_read(const char *path, cp_warnings *warnings, GError **error);
