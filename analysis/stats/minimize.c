/* SPDX-License-Identifier: MIT */
#include "analysis/stats/minimize.h"

#include <float.h>
#include <math.h>

#define CORRECTION_COUNT 10
#define FORTRAN_TEXT_LENGTH 60

/* The library has no header. Fortran passes the length of each string after the arguments. */
extern void setulb_(const int *dimension, const int *correction_count, double *point,
		    const double *lower, const double *upper, const int *bound_kinds, double *value,
		    double *gradient, const double *value_tolerance,
		    const double *gradient_tolerance, double *work, int *integer_work, char *task,
		    const int *verbosity, char *saved_text, int *saved_flags, int *saved_integers,
		    double *saved_reals, size_t task_length, size_t saved_text_length);

static int *classify_bounds(const cp_minimization *problem, double *lower, double *upper)
{
	enum {
		UNBOUNDED,
		LOWER_ONLY,
		BOTH,
		UPPER_ONLY,
	};
	int *kinds = g_new(int, problem->dimension);

	for (size_t index = 0; index < problem->dimension; index++) {
		lower[index] = problem->lower ? problem->lower[index] : -INFINITY;
		upper[index] = problem->upper ? problem->upper[index] : INFINITY;
		if (isfinite(lower[index])) {
			kinds[index] = isfinite(upper[index]) ? BOTH : LOWER_ONLY;
		} else {
			kinds[index] = isfinite(upper[index]) ? UPPER_ONLY : UNBOUNDED;
		}
	}
	return kinds;
}

double cp_minimize(const cp_minimization *problem, double *point)
{
	const size_t size = problem->dimension;
	const int dimension = (int)size;
	const int corrections = CORRECTION_COUNT;
	const int silent = -1;
	const double value_tolerance = problem->tolerance / DBL_EPSILON;
	const double gradient_tolerance = 1e-5;
	g_autofree double *lower = g_new(double, size);
	g_autofree double *upper = g_new(double, size);
	g_autofree int *bound_kinds = classify_bounds(problem, lower, upper);
	g_autofree double *gradient = g_new0(double, size);
	g_autofree double *work =
		g_new0(double, (2 * corrections + 5) * size + (11 * corrections + 8) * corrections);
	g_autofree int *integer_work = g_new0(int, 3 * size);
	char task[FORTRAN_TEXT_LENGTH + 1];
	char saved_text[FORTRAN_TEXT_LENGTH] = "";
	int saved_flags[4] = {0};
	int saved_integers[44] = {0};
	double saved_reals[29] = {0};
	double value = 0;
	size_t evaluations = 0;

	if (size == 0) {
		return problem->objective(point, gradient, problem->data);
	}
	g_snprintf(task, sizeof(task), "%-*s", FORTRAN_TEXT_LENGTH, "START");
	for (;;) {
		setulb_(&dimension, &corrections, point, lower, upper, bound_kinds, &value,
			gradient, &value_tolerance, &gradient_tolerance, work, integer_work, task,
			&silent, saved_text, saved_flags, saved_integers, saved_reals,
			FORTRAN_TEXT_LENGTH, FORTRAN_TEXT_LENGTH);
		if (g_str_has_prefix(task, "FG")) {
			value = problem->objective(point, gradient, problem->data);
			evaluations++;
		} else if (!g_str_has_prefix(task, "NEW_X") ||
			   evaluations >= problem->max_evaluations) {
			return value;
		}
	}
}
