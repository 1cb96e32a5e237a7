/* SPDX-License-Identifier: MIT */
#include "analysis/verify/verification.h"

#include <math.h>

#include "analysis/repair/origin.h"
#include "analysis/stats/summary.h"

#define LEAST_SETTINGS_TO_CORRELATE 3
/* Each candidate was named before its runs, so each is tested by itself. */
#define ALPHA 0.05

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
			g_array_unref(candidate->changes[objective].before);
			g_array_unref(candidate->changes[objective].after);
		}
		cp_config_free(candidate->set);
		g_free(candidate->changes);
		g_free(candidate);
	}
	g_ptr_array_unref(verification->candidates);
	g_free(verification);
}

void cp_verification_add(cp_verification *verification, cp_candidate_kind kind,
			 const cp_config *set)
{
	const size_t count = cp_study_objective_count(verification->study);
	cp_candidate *candidate;

	for (size_t index = 0; index < verification->candidates->len; index++) {
		const cp_config *known =
			((cp_candidate *)verification->candidates->pdata[index])->set;

		if (cp_config_includes(known, set) && cp_config_includes(set, known)) {
			return;
		}
	}
	candidate = g_new(cp_candidate, 1);
	*candidate = (cp_candidate){kind, cp_config_copy(set), g_new(cp_verified_change, count), 0};
	for (size_t objective = 0; objective < count; objective++) {
		candidate->changes[objective] =
			(cp_verified_change){cp_change_unknown(), cp_change_unknown(),
					     g_array_new(FALSE, FALSE, sizeof(double)),
					     g_array_new(FALSE, FALSE, sizeof(double))};
	}
	g_ptr_array_add(verification->candidates, candidate);
}

void cp_verification_add_pair(const cp_verification *verification, cp_candidate *candidate,
			      const double *baseline_values, const double *values)
{
	for (size_t objective = 0; objective < cp_study_objective_count(verification->study);
	     objective++) {
		cp_verified_change *change = &candidate->changes[objective];

		g_array_append_val(change->before, baseline_values[objective]);
		g_array_append_val(change->after, values[objective]);
		change->measured =
			cp_change_from_pairs((double *)change->before->data,
					     (double *)change->after->data, change->after->len);
		cp_pass_verdict(&change->measured, change->measured.p_value < ALPHA,
				cp_study_goal(verification->study, objective), CP_LEAST_CHANGE_PCT);
		cp_change_clear(&change->measured);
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
		const cp_change *hoped = &candidate->changes[objective].predicted;
		const cp_change *found = &candidate->changes[objective].measured;
		double error;

		predicted[setting_count] = cp_change_pct(hoped, hoped->amount);
		measured[setting_count] = cp_change_pct(found, found->amount);
		error = fabs(predicted[setting_count] - measured[setting_count]);
		if (isfinite(error)) {
			errors += error;
			changes += fabs(measured[setting_count]);
			relative_errors +=
				error * fabs(found->base / (found->base + found->amount));
			count++;
			setting_count += candidate->kind == CP_CANDIDATE_SETTING;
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

const char *cp_candidate_verdict(const cp_candidate *candidate, size_t objective)
{
	return candidate->failure_count > 0
		       ? "failed"
		       : cp_verdict_name(candidate->changes[objective].measured.verdict);
}

gboolean cp_verification_has_target(const cp_verification *verification)
{
	return cp_targets_ask_anything(verification->study, verification->targets);
}

static gboolean reaches_targets(const cp_verification *verification, const cp_candidate *candidate)
{
	for (size_t objective = 0; objective < cp_study_objective_count(verification->study);
	     objective++) {
		const cp_change *change = &candidate->changes[objective].measured;

		if (!cp_target_is_met(verification->targets[objective],
				      cp_study_goal(verification->study, objective), change->base,
				      change->base + change->amount)) {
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
