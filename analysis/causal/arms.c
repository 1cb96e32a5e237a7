/* SPDX-License-Identifier: MIT */
#include "analysis/causal/arms.h"

#include <math.h>
#include <stdint.h>

/* The rows of one side that have the same covariates. */
typedef struct {
	/* With those of the other arms. */
	double stratum_rows;
	double rows;
	double total;
	size_t independent_count;
} stratum_cell;

cp_arms *cp_arms_new(const cp_frame *frame, const double *choice, const double *versus,
		     gboolean splits_the_rest)
{
	const size_t factor_count = cp_frame_factor_count(frame);
	const size_t row_count = cp_frame_row_count(frame);
	const gboolean has_versus = cp_choice_forced_count(frame, versus) > 0;
	g_autofree gboolean *is_forced = g_new(gboolean, factor_count);
	g_autofree gboolean *is_free = g_new(gboolean, factor_count);
	g_autofree int *arm_of_value = g_new0(int, row_count);
	g_autoptr(cp_design) treatments = NULL;
	g_autofree size_t *values = NULL;
	cp_arms *arms;

	for (size_t factor = 0; factor < factor_count; factor++) {
		is_free[factor] = isnan(choice[factor]) != 0;
		is_forced[factor] = !is_free[factor];
		if (has_versus && is_forced[factor] != !isnan(versus[factor])) {
			return NULL;
		}
	}
	treatments = cp_design_select_features(cp_frame_design(frame), is_forced);
	values = cp_design_strata(treatments);
	arms = g_new(cp_arms, 1);
	arms->row_count = row_count;
	arms->of_row = g_new(int, row_count);
	arms->side_count = has_versus ? CP_ARM_SIDES : 1;
	arms->count = arms->side_count;
	arms->covariates = cp_design_select_features(cp_frame_design(frame), is_free);
	for (size_t row = 0; row < row_count; row++) {
		int *rest = &arm_of_value[splits_the_rest ? values[row] : 0];

		if (cp_choice_has_row(frame, choice, row)) {
			arms->of_row[row] = CP_ARM_SET;
		} else if (has_versus && cp_choice_has_row(frame, versus, row)) {
			arms->of_row[row] = CP_ARM_VERSUS;
		} else {
			*rest = *rest ? *rest : (int)arms->count++;
			arms->of_row[row] = *rest;
		}
	}
	return arms;
}

void cp_arms_free(cp_arms *arms)
{
	if (arms) {
		g_free(arms->of_row);
		cp_design_free(arms->covariates);
		g_free(arms);
	}
}

size_t cp_arms_independent_count(const cp_arms *arms, int arm)
{
	const size_t *groups = cp_design_groups(arms->covariates);
	g_autofree gboolean *is_counted = g_new0(gboolean, arms->row_count);
	size_t count = 0;

	for (size_t row = 0; row < arms->row_count; row++) {
		if (arms->of_row[row] == arm) {
			count += !is_counted[groups ? groups[row] : row];
			is_counted[groups ? groups[row] : row] = TRUE;
		}
	}
	return count;
}

double cp_arms_freedom(const cp_arms *arms)
{
	return (double)MIN(cp_arms_independent_count(arms, CP_ARM_SET),
			   cp_arms_independent_count(arms, arms->side_count - 1)) -
	       1;
}

gboolean cp_arms_are_saturated(const cp_arms *arms)
{
	const unsigned all_sides = (1U << arms->side_count) - 1;
	g_autofree size_t *strata = cp_design_strata(arms->covariates);
	g_autofree unsigned *sides = g_new0(unsigned, arms->row_count);
	gboolean is_so = TRUE;

	for (size_t row = 0; row < arms->row_count; row++) {
		sides[strata[row]] |=
			arms->of_row[row] < arms->side_count ? 1U << arms->of_row[row] : 0;
	}
	for (size_t row = 0; row < arms->row_count; row++) {
		is_so &= sides[strata[row]] == all_sides;
	}
	return is_so;
}

/* Fills one side's terms, and returns the fewest independent rows in a cell. */
static size_t stratify(const cp_arms *arms, const size_t *strata, int side, const double *values,
		       double *terms)
{
	const size_t *groups = cp_design_groups(arms->covariates);
	g_autofree stratum_cell *cells = g_new0(stratum_cell, arms->row_count);
	g_autofree size_t *last_stratum = g_new0(size_t, arms->row_count);
	size_t fewest = SIZE_MAX;

	for (size_t row = 0; row < arms->row_count; row++) {
		stratum_cell *cell = &cells[strata[row]];
		size_t *last = &last_stratum[groups ? groups[row] : row];

		cell->stratum_rows++;
		if (arms->of_row[row] == side) {
			cell->rows++;
			cell->total += values[row];
			cell->independent_count += *last != strata[row] + 1;
			*last = strata[row] + 1;
		}
	}
	for (size_t row = 0; row < arms->row_count; row++) {
		const stratum_cell *cell = &cells[strata[row]];
		const size_t count = cell->independent_count;

		terms[row] = cell->total / cell->rows;
		/* Residuals about their own mean are too small by this root. */
		if (arms->of_row[row] == side && count > 1) {
			terms[row] += cell->stratum_rows / cell->rows * (values[row] - terms[row]) *
				      sqrt(count / (count - 1.0));
		}
		fewest = MIN(fewest, count);
	}
	return fewest;
}

cp_change cp_arms_compare_cells(const cp_arms *arms, const double *values)
{
	g_autofree size_t *strata = cp_design_strata(arms->covariates);
	g_autofree double *after = g_new(double, arms->row_count);
	g_autofree double *before = g_memdup2(values, arms->row_count * sizeof(double));
	size_t fewest = stratify(arms, strata, CP_ARM_SET, values, after);

	if (arms->side_count == CP_ARM_SIDES) {
		const size_t other = stratify(arms, strata, CP_ARM_VERSUS, values, before);

		fewest = MIN(fewest, other);
	}
	/* A cell of one shows no noise, but the differences between strata include it. */
	return cp_change_from_terms(before, after,
				    fewest > 1 ? cp_design_groups(arms->covariates) : strata,
				    arms->row_count, cp_arms_freedom(arms));
}
