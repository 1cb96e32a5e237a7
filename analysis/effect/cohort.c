/* SPDX-License-Identifier: MIT */
#include "analysis/effect/cohort.h"

#include <math.h>

#include "analysis/causal/graph/encode.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/numerics.h"

/* If this share of the rows were run on both sides, little rests on configurations not seen. */
#define NEARLY_SATURATED 0.9

static GPtrArray *treated_columns(const cp_plan *plan)
{
	GPtrArray *columns = g_ptr_array_new();

	for (size_t index = 0; index < plan->treatments->len; index++) {
		g_ptr_array_add(columns, (void *)cp_plan_treatment(plan, index)->column);
	}
	return columns;
}

static gboolean has_all(const GPtrArray *columns, size_t window)
{
	for (size_t index = 0; index < columns->len; index++) {
		if (isnan(cp_cell_key(columns->pdata[index], window))) {
			return FALSE;
		}
	}
	return TRUE;
}

double *cp_cohort_keys(const cp_cohort *cohort, const cp_column *column)
{
	double *keys = g_new(double, cohort->row_count);

	for (size_t row = 0; row < cohort->row_count; row++) {
		keys[row] = cp_cell_key(column, cohort->windows[row]);
	}
	return keys;
}

/* Splits groups, numbered from 0, where a column differs or is missing. Returns their number. */
static size_t split_groups(const cp_cohort *cohort, const cp_column *column, size_t *groups)
{
	const size_t count = cohort->row_count;
	g_autofree double *keys = cp_cohort_keys(cohort, column);
	g_autofree double *ranks = NULL;
	g_autofree size_t *order = NULL;
	size_t group = 0;

	for (size_t row = 0; row < count; row++) {
		keys[row] = isnan(keys[row]) ? -1e15 - (double)row : keys[row];
	}
	ranks = cp_midranks(keys, count);
	for (size_t row = 0; row < count; row++) {
		keys[row] = (double)groups[row] * count + ranks[row];
	}
	order = cp_sort_order(keys, count);
	for (size_t rank = 0; rank < count; rank++) {
		group += rank > 0 && keys[order[rank]] != keys[order[rank - 1]];
		groups[order[rank]] = group;
	}
	return group + 1;
}

static size_t split_by_all(const cp_cohort *cohort, const GPtrArray *columns, size_t *groups)
{
	for (size_t index = 0; index < columns->len; index++) {
		split_groups(cohort, columns->pdata[index], groups);
	}
	return cp_largest_index(groups, cohort->row_count) + 1;
}

static gboolean is_on_side(const cp_plan *plan, size_t window, int side)
{
	for (size_t index = 0; index < plan->treatments->len; index++) {
		const cp_treatment *treatment = cp_plan_treatment(plan, index);

		if (treatment->actions[side].factor != 0 ||
		    cp_cell_key(treatment->column, window) != treatment->actions[side].value) {
			return FALSE;
		}
	}
	return TRUE;
}

/* Only the front door tells the other values apart. */
static void assign_arms(cp_cohort *cohort, const cp_plan *plan, const GPtrArray *treated)
{
	g_autofree size_t *values = g_new0(size_t, cohort->row_count);
	g_autofree int *arm_of_value = g_new0(int, cohort->row_count);

	if (plan->estimator == CP_ESTIMATOR_FRONT_DOOR) {
		split_by_all(cohort, treated, values);
	}
	cohort->arms = g_new(int, cohort->row_count);
	cohort->arm_count = cp_cohort_side_count(cohort);
	for (size_t row = 0; row < cohort->row_count; row++) {
		if (is_on_side(plan, cohort->windows[row], CP_SET)) {
			cohort->arms[row] = CP_SET;
		} else if (is_on_side(plan, cohort->windows[row], CP_VERSUS)) {
			cohort->arms[row] = CP_VERSUS;
		} else {
			if (arm_of_value[values[row]] == 0) {
				arm_of_value[values[row]] = cohort->arm_count++;
			}
			cohort->arms[row] = arm_of_value[values[row]];
		}
	}
}

static double share_run_on_both_sides(const cp_cohort *cohort)
{
	const unsigned both = (1U << cp_cohort_side_count(cohort)) - 1;
	g_autofree unsigned *sides = g_new0(unsigned, cohort->stratum_count);
	size_t count = 0;

	for (size_t row = 0; row < cohort->row_count; row++) {
		sides[cohort->strata[row]] |=
			cohort->arms[row] < CP_SIDE_COUNT ? 1U << cohort->arms[row] : 0;
	}
	for (size_t row = 0; row < cohort->row_count; row++) {
		count += (sides[cohort->strata[row]] & both) == both;
	}
	return (double)count / cohort->row_count;
}

/*
 * Where a model must predict configurations that were not run, its errors are the same for all
 * repeats of one, so the evidence is the configurations and not the windows.
 */
static void assign_units(cp_cohort *cohort, const cp_plan *plan, const GPtrArray *treated)
{
	const cp_column *run = cp_table_lookup(cp_study_table(plan->study), "run");
	const double share = share_run_on_both_sides(cohort);
	g_autofree size_t *configurations =
		g_memdup2(cohort->strata, cohort->row_count * sizeof(size_t));
	const size_t configuration_count = split_by_all(cohort, treated, configurations);

	cohort->is_saturated = share == 1;
	cohort->units = g_new(size_t, cohort->row_count);
	for (size_t row = 0; row < cohort->row_count; row++) {
		cohort->units[row] = run ? 0 : row;
	}
	cohort->unit_count = run ? split_groups(cohort, run, cohort->units) : cohort->row_count;
	if ((!plan->is_dose || cp_column_is_setting(treated->pdata[0])) &&
	    share < NEARLY_SATURATED && configuration_count < cohort->unit_count) {
		g_free(cohort->units);
		cohort->units = g_steal_pointer(&configurations);
		cohort->unit_count = configuration_count;
	}
}

static void add_feature(const cp_cohort *cohort, const cp_plan *plan, const cp_column *column,
			cp_design *design)
{
	g_autofree double *numbers =
		cp_select_values(cp_column_numbers(column), cohort->windows, cohort->row_count);
	g_autofree int *levels = g_new(int, cohort->row_count);

	if (cp_column_has_few_levels(column)) {
		for (size_t row = 0; row < cohort->row_count; row++) {
			levels[row] = cp_column_levels(column)[cohort->windows[row]];
		}
		cp_design_add_levels(design, levels, cp_column_level_count(column),
				     cp_column_is_setting(column) && cp_column_is_numeric(column));
		return;
	}
	if (plan->query->model != CP_OUTCOME_LINEAR) {
		cp_take_logarithms(numbers, cohort->row_count);
	}
	cp_design_add_numbers(design, numbers);
}

static cp_design *make_design(const cp_cohort *cohort, const cp_plan *plan,
			      const GPtrArray *columns, const GPtrArray *more_columns)
{
	cp_design *design = cp_design_new(cohort->row_count);

	for (size_t index = 0; index < columns->len; index++) {
		add_feature(cohort, plan, columns->pdata[index], design);
	}
	for (size_t index = 0; more_columns && index < more_columns->len; index++) {
		add_feature(cohort, plan, more_columns->pdata[index], design);
	}
	if (cohort->unit_count < cohort->row_count) {
		cp_design_set_groups(design, cohort->units);
	}
	return design;
}

cp_cohort *cp_cohort_new(const cp_plan *plan)
{
	g_autoptr(GPtrArray) treated = treated_columns(plan);
	cp_cohort *cohort = g_new0(cp_cohort, 1);

	cohort->has_versus = plan->has_versus;
	cohort->windows = g_new(size_t, cp_study_row_count(plan->study));
	for (size_t window = 0; window < cp_study_row_count(plan->study); window++) {
		if (has_all(treated, window) && has_all(plan->covariates, window) &&
		    has_all(plan->mediators, window)) {
			cohort->windows[cohort->row_count++] = window;
		}
	}
	if (cohort->row_count == 0) {
		return cohort;
	}
	cohort->outcome = cp_select_values(cp_column_numbers(plan->query->objective),
					   cohort->windows, cohort->row_count);
	cohort->strata = g_new0(size_t, cohort->row_count);
	cohort->stratum_count = split_by_all(cohort, plan->covariates, cohort->strata);
	assign_arms(cohort, plan, treated);
	assign_units(cohort, plan, treated);
	cohort->treatments = make_design(cohort, plan, treated, NULL);
	cohort->covariates = make_design(cohort, plan, plan->covariates, NULL);
	if (plan->mediators->len > 0) {
		cohort->mediated = make_design(cohort, plan, plan->covariates, plan->mediators);
	}
	return cohort;
}

void cp_cohort_free(cp_cohort *cohort)
{
	if (!cohort) {
		return;
	}
	g_free(cohort->windows);
	g_free(cohort->outcome);
	g_free(cohort->arms);
	g_free(cohort->units);
	g_free(cohort->strata);
	cp_design_free(cohort->treatments);
	cp_design_free(cohort->covariates);
	cp_design_free(cohort->mediated);
	g_free(cohort);
}

cp_cohort *cp_cohort_resample(const cp_cohort *cohort, uint64_t seed, uint64_t stream)
{
	g_autoptr(gsl_rng) random = cp_random_new(seed, stream);
	g_autofree size_t *draws = g_new0(size_t, cohort->unit_count);
	g_autoptr(GArray) drawn = g_array_new(FALSE, FALSE, sizeof(size_t));
	cp_cohort *resample = g_new0(cp_cohort, 1);
	const size_t *rows;

	for (size_t draw = 0; draw < cohort->unit_count; draw++) {
		draws[gsl_rng_uniform_int(random, cohort->unit_count)]++;
	}
	for (size_t row = 0; row < cohort->row_count; row++) {
		for (size_t draw = 0; draw < draws[cohort->units[row]]; draw++) {
			g_array_append_val(drawn, row);
		}
	}
	rows = (const size_t *)drawn->data;
	resample->row_count = drawn->len;
	resample->arm_count = cohort->arm_count;
	resample->has_versus = cohort->has_versus;
	resample->outcome = cp_select_values(cohort->outcome, rows, drawn->len);
	resample->arms = g_new(int, drawn->len);
	for (size_t row = 0; row < drawn->len; row++) {
		resample->arms[row] = cohort->arms[rows[row]];
	}
	resample->covariates = cp_design_select_rows(cohort->covariates, rows, drawn->len);
	if (cohort->mediated) {
		resample->mediated = cp_design_select_rows(cohort->mediated, rows, drawn->len);
	}
	return resample;
}

size_t cp_cohort_arm_rows(const cp_cohort *cohort, int arm)
{
	size_t count = 0;

	for (size_t row = 0; row < cohort->row_count; row++) {
		count += cohort->arms[row] == arm;
	}
	return count;
}

size_t cp_cohort_arm_units(const cp_cohort *cohort, int arm)
{
	g_autofree gboolean *is_counted = g_new0(gboolean, cohort->unit_count);
	size_t count = 0;

	for (size_t row = 0; row < cohort->row_count; row++) {
		if (cohort->arms[row] == arm && !is_counted[cohort->units[row]]) {
			is_counted[cohort->units[row]] = TRUE;
			count++;
		}
	}
	return count;
}

int cp_cohort_side_count(const cp_cohort *cohort)
{
	return cohort->has_versus ? CP_SIDE_COUNT : 1;
}

cp_design *cp_cohort_pool(const cp_cohort *cohort, const cp_design *features)
{
	cp_design *pooled = cp_design_copy(cohort->treatments);
	g_autofree int *levels = g_new(int, cohort->row_count);

	for (size_t feature = 0; feature < cp_design_feature_count(features); feature++) {
		const double *values = cp_design_values(features, feature);

		if (cp_design_kind(features, feature) == CP_FEATURE_NUMBER) {
			cp_design_add_numbers(pooled, values);
			continue;
		}
		for (size_t row = 0; row < cohort->row_count; row++) {
			levels[row] = (int)values[row];
		}
		cp_design_add_levels(pooled, levels, cp_design_level_count(features, feature),
				     cp_design_kind(features, feature) == CP_FEATURE_ORDERED);
	}
	return pooled;
}

void cp_cohort_force(const cp_cohort *cohort, cp_design *pooled, int arm)
{
	size_t example = 0;

	while (cohort->arms[example] != arm) {
		example++;
	}
	for (size_t feature = 0; feature < cp_design_feature_count(cohort->treatments); feature++) {
		cp_design_force(pooled, feature,
				cp_design_values(cohort->treatments, feature)[example]);
	}
}
