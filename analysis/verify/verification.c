/* SPDX-License-Identifier: MIT */
#include "analysis/verify/verification.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/repair/origin.h"
#include "analysis/stats/summary.h"

#define LEAST_SETTINGS_TO_CORRELATE 3

cp_verification *cp_verification_new(const cp_study *study, const cp_config *baseline,
				     const cp_target *targets)
{
	cp_verification *verification = g_new(cp_verification, 1);

	*verification = (cp_verification){study, baseline, targets, g_ptr_array_new(), 0};
	return verification;
}

void cp_verification_free(cp_verification *verification)
{
	if (!verification) {
		return;
	}
	for (size_t index = 0; index < verification->candidates->len; index++) {
		cp_candidate *candidate = verification->candidates->pdata[index];

		for (size_t objective = 0;
		     objective < cp_study_objective_count(verification->study); objective++) {
			g_array_unref(candidate->baseline_values[objective]);
			g_array_unref(candidate->values[objective]);
		}
		cp_config_free(candidate->set);
		g_free(candidate->comparisons);
		g_free(candidate->baseline_values);
		g_free(candidate->values);
		g_free(candidate);
	}
	g_ptr_array_unref(verification->candidates);
	g_free(verification);
}

static gboolean are_same_settings(const cp_config *left, const cp_config *right)
{
	return cp_config_count(left) == cp_config_count(right) && cp_config_includes(left, right);
}

void cp_verification_add(cp_verification *verification, cp_candidate_kind kind,
			 const cp_config *set)
{
	static const cp_comparison unknown = {{NAN, NAN, NAN}, {NAN, NAN, NAN}, NAN, NAN};
	const size_t count = cp_study_objective_count(verification->study);
	cp_candidate *candidate;

	for (size_t index = 0; index < verification->candidates->len; index++) {
		if (are_same_settings(((cp_candidate *)verification->candidates->pdata[index])->set,
				      set)) {
			return;
		}
	}
	candidate = g_new(cp_candidate, 1);
	*candidate = (cp_candidate){
		.kind = kind,
		.set = cp_config_overlay(set, NULL),
		.comparisons = g_new(cp_comparison, count),
		.baseline_values = g_new(GArray *, count),
		.values = g_new(GArray *, count),
	};
	for (size_t objective = 0; objective < count; objective++) {
		candidate->comparisons[objective] = unknown;
		candidate->baseline_values[objective] = g_array_new(FALSE, FALSE, sizeof(double));
		candidate->values[objective] = g_array_new(FALSE, FALSE, sizeof(double));
	}
	g_ptr_array_add(verification->candidates, candidate);
}

/* A ratio of means, with Student's interval on its linearised residuals. */
static void compare(cp_comparison *comparison, const double *baseline, const double *values,
		    size_t count)
{
	g_autofree double *residuals = g_new(double, count);
	double ratio;
	double margin;

	comparison->baseline_mean = cp_mean(baseline, count);
	comparison->mean = cp_mean(values, count);
	ratio = comparison->mean / comparison->baseline_mean;
	for (size_t pair = 0; pair < count; pair++) {
		residuals[pair] = values[pair] - ratio * baseline[pair];
	}
	margin = count < 2 ? NAN
			   : gsl_cdf_tdist_Pinv(0.975, count - 1) *
				     sqrt(cp_variance(residuals, count) / count);
	margin = 100 * margin / fabs(comparison->baseline_mean);
	comparison->measured.change = 100 * (comparison->mean - comparison->baseline_mean) /
				      fabs(comparison->baseline_mean);
	comparison->measured.low = comparison->measured.change - margin;
	comparison->measured.high = comparison->measured.change + margin;
}

void cp_verification_add_pair(const cp_verification *verification, cp_candidate *candidate,
			      const double *baseline_values, const double *values)
{
	for (size_t objective = 0; objective < cp_study_objective_count(verification->study);
	     objective++) {
		GArray *before = g_array_append_val(candidate->baseline_values[objective],
						    baseline_values[objective]);
		GArray *after = g_array_append_val(candidate->values[objective], values[objective]);

		compare(&candidate->comparisons[objective], &g_array_index(before, double, 0),
			&g_array_index(after, double, 0), after->len);
	}
}

cp_agreement cp_verification_agreement(const cp_verification *verification, size_t objective)
{
	const GPtrArray *candidates = verification->candidates;
	g_autofree double *predicted = g_new(double, candidates->len);
	g_autofree double *measured = g_new(double, candidates->len);
	double errors = 0;
	double changes = 0;
	double relative_errors = 0;
	double count = 0;
	size_t setting_count = 0;

	for (size_t index = 0; index < candidates->len; index++) {
		const cp_candidate *candidate = candidates->pdata[index];
		const cp_comparison *comparison = &candidate->comparisons[objective];
		const double error =
			fabs(comparison->predicted.change - comparison->measured.change);

		if (!isfinite(error)) {
			continue;
		}
		errors += error;
		changes += fabs(comparison->measured.change);
		relative_errors += error * fabs(comparison->baseline_mean / comparison->mean);
		count++;
		if (candidate->kind == CP_CANDIDATE_SETTING) {
			predicted[setting_count] = comparison->predicted.change;
			measured[setting_count++] = comparison->measured.change;
		}
	}
	return (cp_agreement){
		.change_error_pct = 100 * errors / changes,
		.estimation_error_pct = relative_errors / count,
		.spearman = setting_count < LEAST_SETTINGS_TO_CORRELATE
				    ? NAN
				    : cp_spearman(predicted, measured, setting_count),
	};
}

const char *cp_verification_verdict(const cp_verification *verification,
				    const cp_candidate *candidate, size_t objective)
{
	const cp_percentage *measured = &candidate->comparisons[objective].measured;
	const gboolean wants_less =
		cp_study_goal(verification->study, objective) == CP_GOAL_MINIMIZE;

	if (candidate->failure_count > 0) {
		return "failed";
	}
	if (measured->high < 0 || measured->low > 0) {
		return (measured->high < 0) == wants_less ? "better" : "worse";
	}
	return "unclear";
}

gboolean cp_comparison_disagrees(const cp_comparison *comparison)
{
	return comparison->measured.low > comparison->predicted.high ||
	       comparison->measured.high < comparison->predicted.low;
}

gboolean cp_verification_has_target(const cp_verification *verification)
{
	return cp_targets_ask_anything(verification->study, verification->targets);
}

static gboolean reaches_targets(const cp_verification *verification, const cp_candidate *candidate)
{
	for (size_t objective = 0; objective < cp_study_objective_count(verification->study);
	     objective++) {
		const cp_comparison *comparison = &candidate->comparisons[objective];

		if (!cp_target_is_met(verification->targets[objective],
				      cp_study_goal(verification->study, objective),
				      comparison->baseline_mean, comparison->mean)) {
			return FALSE;
		}
	}
	return candidate->failure_count == 0;
}

const cp_candidate *cp_verification_fewest(const cp_verification *verification)
{
	const cp_candidate *fewest = NULL;

	for (size_t index = 0;
	     cp_verification_has_target(verification) && index < verification->candidates->len;
	     index++) {
		const cp_candidate *candidate = verification->candidates->pdata[index];

		if (reaches_targets(verification, candidate) &&
		    (!fewest || cp_config_count(candidate->set) < cp_config_count(fewest->set))) {
			fewest = candidate;
		}
	}
	return fewest;
}
