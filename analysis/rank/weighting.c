/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/causal/propensity.h"
#include "analysis/rank/inquiry.h"
#include "analysis/rank/results.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"

#define MOST_OUT_OF_REACH 0.2

static cp_design *other_factors(const cp_frame *frame, size_t option)
{
	const cp_design *whole = cp_frame_design(frame);
	cp_design *design = cp_design_new(cp_frame_row_count(frame));

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);

		if (index != option && factor->is_continuous) {
			cp_design_add_numbers(design, cp_design_values(whole, index));
		} else if (index != option) {
			cp_design_add_levels(design, factor->levels, factor->level_count,
					     cp_design_kind(whole, index) == CP_FEATURE_ORDERED);
		}
	}
	cp_design_set_groups(design, cp_design_groups(whole));
	return design;
}

/* What is weighted: the objective without drift, and for AIPW without the model's part too. */
static double *residuals_of(const cp_inquiry *inquiry)
{
	const cp_response *response = cp_outcome_response(inquiry->outcome);
	const gboolean is_augmented = inquiry->request->estimator != CP_RANK_IPW;
	double *residuals = g_new(double, cp_frame_row_count(inquiry->frame));

	for (size_t row = 0; row < cp_frame_row_count(inquiry->frame); row++) {
		residuals[row] = cp_outcome_target(inquiry->outcome)[row] -
				 cp_response_drift(response)[row] -
				 (is_augmented ? cp_response_held_out_means(response)[row] : 0);
	}
	return residuals;
}

static void weigh_setting(const cp_inquiry *inquiry, const double *residuals, const double *weights,
			  cp_change *change)
{
	const size_t count = cp_frame_row_count(inquiry->frame);
	const size_t *groups = cp_design_groups(cp_frame_design(inquiry->frame));
	const size_t group_count = groups ? cp_largest_index(groups, count) + 1 : count;
	const double plain_mean = cp_mean(residuals, count);
	const double weighted_mean = cp_dot(weights, residuals, count) / count;
	g_autofree double *influences = g_new0(double, group_count);
	double error;

	for (size_t row = 0; row < count; row++) {
		influences[groups ? groups[row] : row] +=
			weights[row] * (residuals[row] - weighted_mean) -
			(residuals[row] - plain_mean);
	}
	error = sqrt(cp_dot(influences, influences, group_count)) / count;
	if (inquiry->request->estimator == CP_RANK_IPW) {
		change->amount = 0;
	}
	change->amount += weighted_mean - plain_mean;
	/* Weighting adds noise to what the model knows, so it never gives the narrower interval. */
	change->standard_error = fmax(change->standard_error, error);
	cp_outcome_fill_interval(inquiry->outcome, change);
}

void cp_weigh_option(const cp_inquiry *inquiry, size_t option)
{
	const cp_factor *factor = cp_frame_factor(inquiry->frame, option);
	g_autoptr(cp_design) others = other_factors(inquiry->frame, option);
	g_autofree double *residuals = residuals_of(inquiry);
	g_autoptr(cp_matrix) propensities = NULL;

	if (factor->is_continuous || factor->level_count < 2) {
		return;
	}
	propensities = cp_propensities(others, factor->levels, factor->level_count,
				       inquiry->request->seed);
	for (size_t level = 0; level < factor->level_count; level++) {
		cp_change *change = &inquiry->settings[option][level]->change;
		g_autofree double *weights =
			cp_inverse_weights(propensities, factor->levels, level);
		const double out_of_reach = cp_share_out_of_reach(propensities, level);

		if (!isnan(change->amount)) {
			weigh_setting(inquiry, residuals, weights, change);
		}
		if (out_of_reach > MOST_OUT_OF_REACH) {
			cp_change_refuse(
				change, "no-overlap",
				"%.0f%% of the windows had next to no chance of %s=%s, so weighting "
				"cannot stand in for them. Vary it independently of the rest.",
				100 * out_of_reach, factor->name, factor->labels[level]);
		}
	}
}
