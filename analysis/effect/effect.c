/* SPDX-License-Identifier: MIT */
#include "analysis/effect/effect.h"

#include <math.h>

#include "analysis/effect/estimators.h"
#include "analysis/effect/outcome.h"
#include "analysis/effect/support.h"

static const cp_interval unknown = {NAN, NAN, NAN};

const char *cp_estimator_name(cp_estimator estimator)
{
	static const char *const names[] = {"auto",     "ipw",        "gformula", "aipw",
					    "eff-aipw", "front-door", "dose"};

	return names[estimator];
}

const char *cp_model_choice_name(cp_model_choice model)
{
	static const char *const names[] = {"auto", "linear", "process", "trees", "forest"};

	return names[model];
}

gboolean cp_effect_refuse(cp_effect *effect, const char *code, const char *format, ...)
{
	va_list arguments;

	if (!effect->reason) {
		va_start(arguments, format);
		effect->reason_code = code;
		effect->reason = g_strdup_vprintf(format, arguments);
		va_end(arguments);
	}
	return FALSE;
}

static gboolean estimate_means(const cp_plan *plan, cp_means *means, const char **assumption,
			       cp_effect *effect, cp_warnings *warnings)
{
	g_autoptr(cp_cohort) cohort = cp_cohort_new(plan);
	double drift_variance;

	effect->window_count = cohort->row_count;
	if (cohort->row_count == 0) {
		return cp_effect_refuse(
			effect, "too-few-windows",
			"No window has all the columns that this takes. `causalperf table` "
			"shows which are missing.");
	}
	if (plan->is_dose) {
		return cp_estimate_dose(cohort, plan, means, assumption, effect, warnings);
	}
	effect->set_window_count = cp_cohort_arm_rows(cohort, CP_SET);
	effect->versus_window_count =
		plan->has_versus ? cp_cohort_arm_rows(cohort, CP_VERSUS) : cohort->row_count;
	if (!cp_check_support(cohort, plan, effect)) {
		return FALSE;
	}
	drift_variance = cp_remove_drift(cohort, plan, warnings);
	if (!cp_estimate_levels(cohort, plan, means, effect, warnings)) {
		return FALSE;
	}
	means->covariance[CP_SET][CP_SET] += drift_variance;
	return TRUE;
}

/* Neighbours of unknown direction may be causes or effects, so the answer must hold either way. */
static gboolean allow_for_doubt(cp_plan *plan, cp_means *means, cp_effect *effect)
{
	const size_t certain_count = plan->covariates->len;
	const cp_interval without = cp_means_difference(means, CP_SET, CP_VERSUS, NULL);
	g_autofree char *names = cp_plan_join(plan, plan->doubtful);
	g_autoptr(cp_effect) other = g_new0(cp_effect, 1);
	const char *assumption = NULL;
	cp_interval with = unknown;
	cp_means other_means;

	g_ptr_array_extend(plan->covariates, plan->doubtful, NULL, NULL);
	if (estimate_means(plan, &other_means, &assumption, other, NULL)) {
		with = cp_means_difference(&other_means, CP_SET, CP_VERSUS, NULL);
	}
	g_ptr_array_set_size(plan->covariates, (int)certain_count);
	if (!(with.low <= without.high && without.low <= with.high)) {
		return cp_effect_refuse(
			effect, "unknown-direction",
			"The answer depends on whether %s is a cause or an effect of what is "
			"changed, and the data cannot say. If you know, use --require-edge.",
			names);
	}
	cp_means_widen_to(means, other_means.values);
	return TRUE;
}

static void fill_figures(cp_plan *plan, cp_effect *effect, cp_warnings *warnings)
{
	const char *assumption = NULL;
	cp_means means = {0};

	if (!estimate_means(plan, &means, &assumption, effect, warnings) ||
	    (plan->doubtful->len > 0 && !allow_for_doubt(plan, &means, effect))) {
		return;
	}
	if (!isfinite(means.values[CP_SET] - means.values[CP_VERSUS]) ||
	    !isfinite(means.covariance[CP_SET][CP_SET] + means.covariance[CP_VERSUS][CP_VERSUS])) {
		cp_effect_refuse(
			effect, "no-estimator",
			"The estimate overflowed. Look for wild values in `causalperf table`.");
		return;
	}
	if (assumption) {
		cp_plan_assume(plan, "%s", assumption);
	}
	effect->set_mean = means.values[CP_SET];
	effect->versus_mean = means.values[CP_VERSUS];
	effect->change = cp_means_difference(&means, CP_SET, CP_VERSUS, &effect->p_value);
	effect->percent = cp_means_percent(&means);
	if (plan->mediators->len > 0 && plan->estimator != CP_ESTIMATOR_FRONT_DOOR &&
	    !effect->split_reason) {
		effect->direct = cp_means_difference(&means, CP_CROSSED, CP_VERSUS, NULL);
		effect->indirect = cp_means_difference(&means, CP_SET, CP_CROSSED, NULL);
	}
}

cp_effect *cp_effect_estimate(const cp_study *study, const cp_query *query, cp_warnings *warnings,
			      GError **error)
{
	g_autoptr(cp_effect) effect = g_new0(cp_effect, 1);
	g_autoptr(cp_plan) plan = cp_plan_new(study, query, effect, warnings, error);

	if (!plan) {
		return NULL;
	}
	effect->change = effect->percent = effect->direct = effect->indirect = unknown;
	effect->p_value = effect->set_mean = effect->versus_mean = NAN;
	if (!effect->reason) {
		fill_figures(plan, effect, warnings);
	}
	effect->estimator = plan->estimator;
	effect->adjusted = cp_plan_labels(plan, plan->covariates);
	effect->mediators = cp_plan_labels(plan, plan->mediators);
	g_ptr_array_add(plan->assumptions, NULL);
	effect->assumptions = g_strdupv((char **)plan->assumptions->pdata);
	return g_steal_pointer(&effect);
}

void cp_effect_free(cp_effect *effect)
{
	if (!effect) {
		return;
	}
	g_free(effect->reason);
	g_free(effect->split_reason);
	g_strfreev(effect->adjusted);
	g_strfreev(effect->mediators);
	g_strfreev(effect->assumptions);
	g_free(effect);
}
