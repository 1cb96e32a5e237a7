/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/repair/cost.h"
#include "analysis/repair/dataset.h"

/*
 * Chooses which points of a space to measure. It runs the starting point, then follows the expected
 * improvement (Jones, Schonlau and Welch) of a model that it learns again after each run. Once the
 * targets are met, or the budget is nearly spent, it tries leaving changes out, and repeats noisy
 * runs.
 */
typedef struct cp_search cp_search;

/* Borrows the dataset, and a target for each objective. */
cp_search *cp_search_new(const cp_dataset *dataset, const cp_target *targets, uint64_t seed);
void cp_search_free(cp_search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_search, cp_search_free)

/*
 * The point to run next, valid until the next call, or NULL if no run would help. Add its result to
 * the dataset before calling again.
 */
const int *cp_search_next(cp_search *search, size_t runs_left);

/*
 * The measured points worth showing: first the smallest that keeps the gain, then those that gain
 * more or change less. None if nothing beat the starting point.
 */
cp_points *cp_search_results(cp_search *search, cp_warnings *warnings);
