/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/stats/models/design.h"

/* Fits to `training` and `target`, and fills a prediction for each row of `held_out`. */
typedef void (*cp_fold_learner)(const cp_design *training, const double *target,
				const cp_design *held_out, double *predictions, const void *data);

/*
 * For each row, the prediction of a model fitted to the other folds. A design's groups stay whole.
 * The folds depend on the design and the seed alone. The caller frees the result.
 */
double *cp_cross_predict(const cp_design *design, const double *target, size_t fold_count,
			 uint64_t seed, cp_fold_learner learn, const void *data);

/*
 * Fills the weights, not negative and summing to 1, that bring a mix of such predictions nearest
 * to the target (Breiman's stacked regressions).
 */
void cp_stack_weights(double *const *predictions, size_t model_count, const double *target,
		      size_t row_count, double *weights);
