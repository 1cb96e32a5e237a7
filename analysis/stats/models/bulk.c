/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/bulk.h"

#include <math.h>

#include "analysis/stats/matrix.h"
#include "analysis/stats/models/posterior.h"
#include "analysis/stats/models/screening.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"

#define FOLD_COUNT 8
/* In robust standard deviations. A stall that is put here counts for no less than a usual row. */
#define EDGE_SCORE 1.5
/* Stalls matter if they hold this share of the squared errors. */
#define LEAST_SHARE 0.5
/* A fit that has seen them leaves this share of their squared errors, unless it can explain them.
 */
#define LEAST_UNEXPLAINED_SHARE 0.25
/* Fewer stalls than this too often share a setting by chance. */
#define LEAST_TELLING_COUNT 8

static double *predict(const cp_process *process, const cp_design *design)
{
	g_autofree size_t *strata = NULL;
	g_autoptr(cp_design) distinct = cp_design_distinct(design, &strata);
	g_autofree double *means = g_new(double, cp_design_row_count(distinct));

	cp_process_predict(process, distinct, means, NULL);
	return cp_select_values(means, strata, cp_design_row_count(design));
}

/* The errors in `target` of a process that was fitted to `fitted_target`, less their median. */
static double *errors_of(const cp_process *process, const cp_design *design,
			 const double *fitted_target, const double *target, gboolean is_held_out,
			 uint64_t seed)
{
	const size_t count = cp_design_row_count(design);
	double *errors = is_held_out ? cp_process_cross_predict(process, design, fitted_target,
								FOLD_COUNT, seed)
				     : predict(process, design);
	double median;

	for (size_t row = 0; row < count; row++) {
		errors[row] = target[row] - errors[row] - cp_process_drift(process)[row];
	}
	median = cp_quantile(errors, count, 0.5);
	for (size_t row = 0; row < count; row++) {
		errors[row] -= median;
	}
	return errors;
}

static double *pull_in(const double *target, const double *errors, size_t count)
{
	const double spread = cp_robust_deviation(errors, count);
	double *bulk = g_memdup2(target, count * sizeof(double));

	for (size_t row = 0; row < count; row++) {
		if (fabs(errors[row]) > CP_OUTLIER_SCORE * spread) {
			bulk[row] -= errors[row] - copysign(EDGE_SCORE * spread, errors[row]);
		}
	}
	return bulk;
}

static gboolean is_predictable(const cp_design *design, const double *values)
{
	g_autofree gboolean *is_kept = cp_screen_features(design, values);
	gboolean is_so = FALSE;

	for (size_t feature = 0; feature < cp_design_feature_count(design); feature++) {
		is_so |= is_kept[feature];
	}
	return is_so;
}

static gboolean are_stalls(const cp_design *design, const double *target, const double *bulk,
			   const double *unseen, const double *seen)
{
	const size_t count = cp_design_row_count(design);
	g_autofree double *is_far = g_new0(double, count);
	size_t far_count = 0;
	double far_squares = 0;
	double unexplained_squares = 0;

	for (size_t row = 0; row < count; row++) {
		is_far[row] = bulk[row] != target[row];
		far_count += bulk[row] != target[row];
		far_squares += is_far[row] * unseen[row] * unseen[row];
		unexplained_squares += is_far[row] * seen[row] * seen[row];
	}
	return far_squares > LEAST_SHARE * cp_dot(unseen, unseen, count) &&
	       unexplained_squares > LEAST_UNEXPLAINED_SHARE * far_squares &&
	       (far_count < LEAST_TELLING_COUNT || !is_predictable(design, is_far));
}

/* The stalls swayed the first fit, and so the places that they were pulled in to. */
static double *pull_in_again(const cp_design *design, const double *target, const double *bulk,
			     uint64_t seed)
{
	g_autoptr(cp_process) process = cp_process_fit(design, bulk);
	g_autofree double *errors = errors_of(process, design, bulk, target, TRUE, seed);

	return pull_in(target, errors, cp_design_row_count(design));
}

double *cp_bulk_of(const cp_process *process, const cp_design *fitted, const cp_design *unscreened,
		   const double *target, uint64_t seed)
{
	const size_t count = cp_design_row_count(fitted);
	/* In a long design one row hardly sways the fit. */
	const gboolean is_short = count <= CP_MAX_EXACT_ROWS;
	g_autofree double *seen = errors_of(process, fitted, target, target, FALSE, seed);
	g_autofree double *unseen =
		is_short ? errors_of(process, fitted, target, target, TRUE, seed) : NULL;
	g_autofree double *bulk = pull_in(target, is_short ? unseen : seen, count);

	if (!are_stalls(unscreened, target, bulk, is_short ? unseen : seen, seen)) {
		return NULL;
	}
	return is_short ? pull_in_again(fitted, target, bulk, seed) : g_steal_pointer(&bulk);
}
