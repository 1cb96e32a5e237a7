/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "base/space.h"

/*
 * An endless sequence of configurations in random order, balanced wherever it is cut off: each
 * value is used about as often as its option's others, and with each value of every other option.
 * A small space is run whole before any of its points comes again.
 */
typedef struct cp_run_plan cp_run_plan;

/* The space outlives the plan. Fails if it allows no point. */
cp_run_plan *cp_run_plan_new(const cp_space *space, uint64_t seed, GError **error);
void cp_run_plan_free(cp_run_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_run_plan, cp_run_plan_free)

/*
 * Keeps the variables that `is_held` marks the same for several runs in a row, as many as leave a
 * study of `run_count` runs enough changes to judge them by. Call it before the first point.
 */
void cp_run_plan_hold(cp_run_plan *plan, const gboolean *is_held, size_t run_count);

/*
 * Makes the plan start with these levels (-1 is any), and return to them in at least a tenth of the
 * runs, or of the stretches where variables are held. FALSE if the space allows no such point.
 */
gboolean cp_run_plan_favour(cp_run_plan *plan, const int *levels);

/* The next point, valid until the next call. */
const int *cp_run_plan_next(cp_run_plan *plan);
