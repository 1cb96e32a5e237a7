/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/stats/models/design.h"

/* A sum of regression trees. */
typedef struct cp_trees cp_trees;

typedef cp_trees *(*cp_tree_grower)(const cp_design *design, const double *target, uint64_t seed);

/* Breiman's random forest, and Friedman's stochastic gradient boosting. */
cp_trees *cp_trees_grow_forest(const cp_design *design, const double *target, uint64_t seed);
cp_trees *cp_trees_boost(const cp_design *design, const double *target, uint64_t seed);
void cp_trees_free(cp_trees *trees);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_trees, cp_trees_free)

/* Fills a prediction for each row. */
void cp_trees_predict(const cp_trees *trees, const cp_design *design, double *predictions);
