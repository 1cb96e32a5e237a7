/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/space.h"

/*
 * A constraint is comparisons with spaces between them, all of which must hold; a required one
 * may start "if COMPARISONS then". A comparison is an option, one of
 * = != < <= > >=, and a value or another option.
 */

/* Admits only points where this holds: "threads<=cores", "if mode=wal then sync!=off cache>10". */
gboolean cp_space_require(cp_space *space, const char *text, GError **error);
/* Admits no point where all of these comparisons hold: "mode=wal sync=off". */
gboolean cp_space_forbid(cp_space *space, const char *text, GError **error);
