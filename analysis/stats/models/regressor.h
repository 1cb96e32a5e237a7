/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/stats/models/design.h"

typedef enum {
	/* Least squares with an intercept. */
	CP_REGRESSOR_LINEAR,
	CP_REGRESSOR_FOREST,
	CP_REGRESSOR_BOOSTED_TREES,
} cp_regressor_kind;

/*
 * One plain model of a target's mean, for prediction alone; effects take a cp_response. It is
 * constant once fitted, so threads can share it.
 */
typedef struct cp_regressor cp_regressor;

/* Needs at least one row. The target is modelled as it is: take logarithms first if they suit. */
cp_regressor *cp_regressor_fit(cp_regressor_kind kind, const cp_design *design,
			       const double *target, uint64_t seed);
void cp_regressor_free(cp_regressor *regressor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_regressor, cp_regressor_free)

/* A prediction per row of a design that has the fitted one's features. The caller frees it. */
double *cp_regressor_predict(const cp_regressor *regressor, const cp_design *design);

/* For each row, the prediction of a model fitted to the other folds. The caller frees it. */
double *cp_regressor_cross_predict(cp_regressor_kind kind, const cp_design *design,
				   const double *target, size_t fold_count, uint64_t seed);
