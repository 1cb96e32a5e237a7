/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/binary.h"

/* NULL unless the build's path still holds that build. */
cp_binary *cp_build_open(const cp_build *build);

/*
 * A trace does not hold its session's filter, but one that picks functions by address leaves a mark
 * on another build. Returns a function of `first` that lies elsewhere in the build of `second` and
 * is missing there, although `second` has only addresses that `first` has; or NULL.
 */
const cp_routine *cp_find_filtered_out(const cp_call_tree *first, const cp_call_tree *second);
