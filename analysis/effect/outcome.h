/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/cohort.h"
#include "analysis/stats/matrix.h"
#include "analysis/stats/models/regressor.h"

/*
 * The mean of `target` for each row's features, under each of the first `arm_count` arms: a row
 * per arm. The linear model is least squares within each arm. The others are fitted to all arms at
 * once and cross-fitted; they may fit logarithms, but they predict arithmetic means.
 */
cp_matrix *cp_predict_arms(const cp_cohort *cohort, const cp_design *features, const double *target,
			   size_t arm_count, const cp_query *query);

cp_regressor_kind cp_regressor_kind_for(cp_model_choice model);

/*
 * If the windows have times and the objective drifts, takes the drift out of the cohort's outcome
 * and returns the variance that this adds to the effect. Otherwise returns 0.
 */
double cp_remove_drift(cp_cohort *cohort, const cp_plan *plan, cp_warnings *warnings);
