/* SPDX-License-Identifier: MIT */
#include "analysis/stats/sweep.h"

#include <gsl/gsl_cblas.h>
#include <math.h>

/* The share of a variable's sum of squares below which the terms span it. */
#define SPANNED 1e-7

struct cp_sweep {
	cp_matrix *products;
	double *own_squares;
	gboolean *is_term;
	/* The rows, less the intercept and the terms. */
	double freedom;
};

cp_sweep *cp_sweep_new(const cp_matrix *variables)
{
	cp_sweep *sweep = g_new(cp_sweep, 1);

	sweep->products = cp_matrix_times_transposed(variables, variables);
	sweep->own_squares = g_new(double, variables->rows);
	sweep->is_term = g_new0(gboolean, variables->rows);
	sweep->freedom = (double)variables->columns - 1;
	for (size_t index = 0; index < variables->rows; index++) {
		sweep->own_squares[index] = cp_matrix_row(sweep->products, index)[index];
	}
	return sweep;
}

void cp_sweep_free(cp_sweep *sweep)
{
	if (sweep) {
		cp_matrix_free(sweep->products);
		g_free(sweep->own_squares);
		g_free(sweep->is_term);
		g_free(sweep);
	}
}

gboolean cp_sweep_has(const cp_sweep *sweep, size_t variable)
{
	return sweep->is_term[variable];
}

static double cell(const cp_sweep *sweep, size_t row, size_t column)
{
	return cp_matrix_row(sweep->products, row)[column];
}

static gboolean is_spanned(const cp_sweep *sweep, size_t variable)
{
	return !sweep->is_term[variable] &&
	       cell(sweep, variable, variable) <= SPANNED * sweep->own_squares[variable];
}

void cp_sweep_toggle(cp_sweep *sweep, size_t variable)
{
	const size_t size = sweep->products->rows;
	const double pivot = cell(sweep, variable, variable);
	double *pivot_row = cp_matrix_row(sweep->products, variable);

	if (is_spanned(sweep, variable)) {
		return;
	}
	cblas_dscal(size, 1 / pivot, pivot_row, 1);
	for (size_t row = 0; row < size; row++) {
		double *cells = cp_matrix_row(sweep->products, row);
		const double multiple = cells[variable];

		if (row != variable) {
			cblas_daxpy(size, -multiple, pivot_row, 1, cells, 1);
			cells[variable] = -multiple / pivot;
		}
	}
	pivot_row[variable] = 1 / pivot;
	sweep->is_term[variable] = !sweep->is_term[variable];
	sweep->freedom += sweep->is_term[variable] ? -1 : 1;
}

double cp_sweep_slope(const cp_sweep *sweep, size_t variable)
{
	const double with_target = cell(sweep, variable, sweep->products->rows - 1);

	return sweep->is_term[variable] ? with_target
					: with_target / cell(sweep, variable, variable);
}

double cp_sweep_evidence(const cp_sweep *sweep, size_t variable)
{
	const size_t target = sweep->products->rows - 1;
	const gboolean is_term = sweep->is_term[variable];
	const double gain = pow(cell(sweep, variable, target), 2) / cell(sweep, variable, variable);
	const double residual = cell(sweep, target, target) - (is_term ? 0 : gain);
	const double freedom = sweep->freedom - !is_term;

	if (is_spanned(sweep, variable) || freedom < 1) {
		return 0;
	}
	return gain * freedom / fmax(residual, 1e-10 * sweep->own_squares[target]);
}
