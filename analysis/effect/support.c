/* SPDX-License-Identifier: MIT */
#include "analysis/effect/support.h"

#include <math.h>

#include "analysis/causal/failures.h"
#include "analysis/causal/graph/encode.h"
#include "analysis/causal/propensity.h"
#include "analysis/stats/sampling.h"
#include "base/text.h"

#define LEAST_UNITS 3
/* A gap matters if it holds this share of the windows, and chance would rarely leave it. */
#define LEAST_GAP_SHARE 0.1
#define GAP_CHANCE 0.01
#define MAX_CHECKED_LEVELS 100
#define MAX_OUT_OF_REACH 0.2
#define NOTABLE_OUT_OF_REACH 0.05
#define LEAST_MEDIATOR_OVERLAP 0.25

typedef struct {
	double least;
	double greatest;
} range;

static gboolean failed_on_side(const cp_plan *plan, size_t row, int side)
{
	const cp_table *failures = cp_study_failures(plan->study);

	for (size_t index = 0; index < plan->treatments->len; index++) {
		const cp_treatment *treatment = cp_plan_treatment(plan, index);
		const cp_column *column =
			cp_table_lookup(failures, cp_column_header(treatment->column));
		const char *text = cp_column_is_setting(treatment->column)
					   ? cp_column_text(column, row)
					   : NULL;

		if (!text || cp_column_find_level(treatment->column, text) !=
				     treatment->actions[side].value) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean check_failures(const cp_cohort *cohort, const cp_plan *plan, int side,
			       const char *name, cp_effect *effect)
{
	const size_t all_failed = cp_table_row_count(cp_study_failures(plan->study));
	const size_t passed = cp_cohort_arm_rows(cohort, side);
	size_t failed = 0;

	for (size_t row = 0; row < all_failed; row++) {
		failed += failed_on_side(plan, row, side);
	}
	if (!cp_fails_more_often(failed, failed + passed, all_failed,
				 all_failed + cohort->row_count)) {
		return TRUE;
	}
	return cp_effect_refuse(
		effect, "failures",
		"%s failed in %zu of its %zu windows, more than the rest did, so those that "
		"finished flatter it. Find out why it fails first.",
		name, failed, failed + passed);
}

static range range_in_arm(const cp_cohort *cohort, const double *values, int arm)
{
	range found = {INFINITY, -INFINITY};

	for (size_t row = 0; row < cohort->row_count; row++) {
		if (cohort->arms[row] == arm) {
			found.least = fmin(found.least, values[row]);
			found.greatest = fmax(found.greatest, values[row]);
		}
	}
	return found;
}

/* Whether chance alone, in this many tries, could have kept a side from so many windows. */
static gboolean is_chance_gap(const cp_cohort *cohort, int side, double share, double tries)
{
	return pow(1 - share, cp_cohort_arm_rows(cohort, side)) * tries > GAP_CHANCE;
}

/* The commonest pair of levels that a side never met. The two columns may be one. */
static gboolean check_levels(const cp_cohort *cohort, const cp_plan *plan, const cp_column *left,
			     const cp_column *right, int side, cp_effect *effect)
{
	const size_t width = cp_column_level_count(right);
	const size_t cell_count = cp_column_level_count(left) * width;
	const int *left_levels = cp_column_levels(left);
	const int *right_levels = cp_column_levels(right);
	g_autofree double *shares = g_new0(double, cell_count);
	g_autoptr(cp_config) gap = NULL;
	g_autofree char *gap_text = NULL;
	g_autofree char *name = NULL;
	size_t worst = 0;

	for (size_t row = 0; row < cohort->row_count; row++) {
		const size_t window = cohort->windows[row];

		shares[left_levels[window] * width + right_levels[window]] +=
			cohort->arms[row] == side ? -INFINITY : 1.0 / cohort->row_count;
	}
	for (size_t cell = 0; cell < cell_count; cell++) {
		worst = shares[cell] > shares[worst] ? cell : worst;
	}
	if (shares[worst] < LEAST_GAP_SHARE ||
	    is_chance_gap(cohort, side, shares[worst],
			  pow(plan->covariates->len, left == right ? 1 : 2))) {
		return TRUE;
	}
	gap = cp_config_new();
	cp_config_set(gap, cp_study_label(plan->study, left), cp_column_level(left, worst / width));
	cp_config_set(gap, cp_study_label(plan->study, right),
		      cp_column_level(right, worst % width));
	gap_text = cp_config_to_text(gap);
	name = cp_plan_side_text(plan, side);
	return cp_effect_refuse(
		effect, "no-overlap",
		"%s never ran with %s, which %.0f%% of the windows have. Record them "
		"together, or name in --versus a case in which both sides ran.",
		name, gap_text, 100 * shares[worst]);
}

static gboolean check_range(const cp_cohort *cohort, const cp_plan *plan, const cp_column *column,
			    int side, cp_effect *effect)
{
	g_autofree double *numbers =
		cp_select_values(cp_column_numbers(column), cohort->windows, cohort->row_count);
	g_autofree char *name = cp_plan_side_text(plan, side);
	const range seen = range_in_arm(cohort, numbers, side);
	size_t below = 0;
	size_t above = 0;
	double share;

	for (size_t row = 0; row < cohort->row_count; row++) {
		below += numbers[row] < seen.least;
		above += numbers[row] > seen.greatest;
	}
	share = (double)MAX(below, above) / cohort->row_count;
	/* A model can carry a trend some way past a range, though it knows nothing of a new level.
	 */
	return share < 2 * LEAST_GAP_SHARE ||
	       is_chance_gap(cohort, side, share, plan->covariates->len) ||
	       cp_effect_refuse(
		       effect, "no-overlap",
		       "%s never ran with such values of %s as %.0f%% of the windows have. Record "
		       "it over the whole range.",
		       name, cp_study_label(plan->study, column), 100 * share);
}

/* Single covariates come first, since they give the plainest reason. */
static gboolean check_gaps(const cp_cohort *cohort, const cp_plan *plan, int side,
			   cp_effect *effect)
{
	g_autoptr(GPtrArray) paired = g_ptr_array_new();
	gboolean is_fine = TRUE;

	for (size_t index = 0; is_fine && index < plan->covariates->len; index++) {
		cp_column *column = plan->covariates->pdata[index];

		if (!cp_column_has_few_levels(column)) {
			is_fine = check_range(cohort, plan, column, side, effect);
		} else if (cp_column_level_count(column) <= MAX_CHECKED_LEVELS) {
			is_fine = check_levels(cohort, plan, column, column, side, effect);
			g_ptr_array_add(paired, column);
		}
	}
	for (size_t right = 0; right < paired->len; right++) {
		for (size_t left = 0; is_fine && left < right; left++) {
			is_fine = check_levels(cohort, plan, paired->pdata[left],
					       paired->pdata[right], side, effect);
		}
	}
	return is_fine;
}

gboolean cp_check_support(const cp_cohort *cohort, const cp_plan *plan, cp_effect *effect)
{
	const gboolean needs_model = !cohort->is_saturated || plan->mediators->len > 0;

	for (int side = 0; side < cp_cohort_side_count(cohort); side++) {
		g_autofree char *name = cp_plan_side_text(plan, side);
		const size_t rows = cp_cohort_arm_rows(cohort, side);
		const size_t units = cp_cohort_arm_units(cohort, side);

		if (rows == 0) {
			return cp_effect_refuse(
				effect, "not-observed",
				"No usable window ran with %s. Record some with it.", name);
		}
		if (rows == cohort->row_count) {
			return cp_effect_refuse(
				effect, "not-observed",
				"Every usable window ran with %s. Record some without it.", name);
		}
		if (!check_failures(cohort, plan, side, name, effect) ||
		    !check_gaps(cohort, plan, side, effect)) {
			return FALSE;
		}
		if (needs_model && units < LEAST_UNITS) {
			return cp_effect_refuse(
				effect, "too-few-windows",
				"%s has only %zu independent run%s or configuration%s. Record "
				"more, with the other options varied.",
				name, units, cp_plural(units), cp_plural(units));
		}
	}
	return TRUE;
}

gboolean cp_check_overlap(const cp_matrix *propensities, const cp_plan *plan, cp_effect *effect,
			  cp_warnings *warnings)
{
	for (int side = 0; side < (plan->has_versus ? CP_SIDE_COUNT : 1); side++) {
		g_autofree char *name = cp_plan_side_text(plan, side);
		const double share = cp_share_out_of_reach(propensities, side);

		if (share > MAX_OUT_OF_REACH) {
			return cp_effect_refuse(
				effect, "no-overlap",
				"%.0f%% of the windows are unlike any that ran with %s. Record "
				"more, choosing it at random.",
				100 * share, name);
		}
		if (share > NOTABLE_OUT_OF_REACH) {
			cp_warn(warnings, "weak-overlap",
				"%.0f%% of the windows are unlike those that ran with %s, so for them the "
				"estimate rests on the model.",
				100 * share, name);
		}
	}
	return TRUE;
}

const cp_column *cp_find_separated_mediator(const cp_cohort *cohort, const cp_plan *plan)
{
	for (size_t index = 0; index < plan->mediators->len; index++) {
		g_autofree double *keys = cp_cohort_keys(cohort, plan->mediators->pdata[index]);
		const range seen = range_in_arm(cohort, keys, CP_SET);
		size_t others = 0;
		size_t inside = 0;

		for (size_t row = 0; row < cohort->row_count; row++) {
			if (cohort->has_versus ? cohort->arms[row] == CP_VERSUS
					       : cohort->arms[row] != CP_SET) {
				others++;
				inside += keys[row] >= seen.least && keys[row] <= seen.greatest;
			}
		}
		if (inside < LEAST_MEDIATOR_OVERLAP * others ||
		    (seen.least == seen.greatest && inside < others)) {
			return plan->mediators->pdata[index];
		}
	}
	return NULL;
}
