/* SPDX-License-Identifier: MIT */
#include "analysis/stats/stepwise.h"

#include <math.h>

#include "analysis/stats/matrix.h"

/* What is left of a candidate's squared length when it is only rounding error. */
#define SPANNED_SHARE 1e-14
#define FULL_LEVERAGE 0.999

typedef struct {
	double first_square;
	double largest_value;
	/* The part that is orthogonal to the terms. */
	double rest[];
} candidate_term;

struct cp_stepwise {
	size_t row_count;
	size_t fitted_count;
	double *weights;
	double *residuals;
	double *leverages;
	double sum_of_squares;
	double first_square;
	/* Orthonormal under the weights. */
	GPtrArray *basis;
	GPtrArray *candidates;
};

static double inner(const cp_stepwise *fit, const double *left, const double *right)
{
	double sum = 0;

	for (size_t row = 0; row < fit->row_count; row++) {
		sum += fit->weights[row] * left[row] * right[row];
	}
	return sum;
}

static void remove_direction(const cp_stepwise *fit, const double *direction, double *values)
{
	const double length = inner(fit, direction, values);

	for (size_t row = 0; row < fit->row_count; row++) {
		values[row] -= length * direction[row];
	}
}

static void extend_basis(cp_stepwise *fit, const double *orthogonal)
{
	const double length = sqrt(inner(fit, orthogonal, orthogonal));
	double *direction = g_new(double, fit->row_count);

	for (size_t row = 0; row < fit->row_count; row++) {
		direction[row] = length > 0 ? orthogonal[row] / length : 0;
		fit->leverages[row] += fit->weights[row] * direction[row] * direction[row];
	}
	g_ptr_array_add(fit->basis, direction);
	remove_direction(fit, direction, fit->residuals);
	fit->sum_of_squares = inner(fit, fit->residuals, fit->residuals);
	for (size_t index = 0; index < fit->candidates->len; index++) {
		candidate_term *term = fit->candidates->pdata[index];

		remove_direction(fit, direction, term->rest);
	}
}

cp_stepwise *cp_stepwise_new(const double *target, const double *weights, size_t row_count)
{
	cp_stepwise *fit = g_new0(cp_stepwise, 1);
	g_autofree double *ones = g_new(double, row_count);

	for (size_t row = 0; row < row_count; row++) {
		ones[row] = 1;
		fit->fitted_count += !weights || weights[row] > 0;
	}
	fit->row_count = row_count;
	fit->weights = g_memdup2(weights ? weights : ones, row_count * sizeof(double));
	fit->residuals = g_memdup2(target, row_count * sizeof(double));
	fit->leverages = g_new0(double, row_count);
	fit->basis = g_ptr_array_new_with_free_func(g_free);
	fit->candidates = g_ptr_array_new_with_free_func(g_free);
	fit->first_square = inner(fit, target, target);
	extend_basis(fit, ones);
	return fit;
}

void cp_stepwise_free(cp_stepwise *fit)
{
	if (!fit) {
		return;
	}
	g_free(fit->weights);
	g_free(fit->residuals);
	g_free(fit->leverages);
	g_ptr_array_unref(fit->basis);
	g_ptr_array_unref(fit->candidates);
	g_free(fit);
}

size_t cp_stepwise_offer(cp_stepwise *fit, const double *values)
{
	candidate_term *term = g_malloc0(sizeof(*term) + fit->row_count * sizeof(double));

	for (size_t row = 0; row < fit->row_count; row++) {
		term->rest[row] = values[row];
		term->largest_value = fmax(term->largest_value, fabs(values[row]));
	}
	term->first_square = inner(fit, values, values);
	for (size_t index = 0; index < fit->basis->len; index++) {
		remove_direction(fit, fit->basis->pdata[index], term->rest);
	}
	g_ptr_array_add(fit->candidates, term);
	return fit->candidates->len - 1;
}

static double new_square(const cp_stepwise *fit, const candidate_term *term)
{
	const double square = inner(fit, term->rest, term->rest);

	return square > SPANNED_SHARE * term->first_square ? square : 0;
}

double cp_stepwise_gain(const cp_stepwise *fit, size_t candidate)
{
	const candidate_term *term = fit->candidates->pdata[candidate];
	const double square = new_square(fit, term);

	return square > 0 ? pow(inner(fit, term->rest, fit->residuals), 2) / square : 0;
}

double cp_stepwise_f_statistic(const cp_stepwise *fit, size_t candidate)
{
	const double gain = cp_stepwise_gain(fit, candidate);
	const double rounding = SPANNED_SHARE * fit->first_square;
	const size_t freedom = cp_stepwise_freedom(fit);

	if (freedom < 2 || gain <= rounding) {
		return 0;
	}
	return gain * (freedom - 1) / fmax(fit->sum_of_squares - gain, rounding);
}

double cp_stepwise_f_to_enter(size_t candidate_count)
{
	return 2 * log(MAX(candidate_count, 1)) + 3;
}

gboolean cp_stepwise_take(cp_stepwise *fit, size_t candidate)
{
	const candidate_term *term = fit->candidates->pdata[candidate];

	if (new_square(fit, term) == 0) {
		return FALSE;
	}
	extend_basis(fit, term->rest);
	return TRUE;
}

gboolean cp_stepwise_departs(const cp_stepwise *fit, size_t candidate, size_t row)
{
	const candidate_term *term = fit->candidates->pdata[candidate];

	return fabs(term->rest[row]) > 1e-4 * term->largest_value;
}

size_t cp_stepwise_freedom(const cp_stepwise *fit)
{
	return fit->fitted_count > fit->basis->len ? fit->fitted_count - fit->basis->len : 0;
}

double cp_stepwise_sum_of_squares(const cp_stepwise *fit)
{
	return fit->sum_of_squares;
}

double cp_stepwise_held_out_residual(const cp_stepwise *fit, size_t row)
{
	const double leverage = fit->leverages[row];

	return leverage < FULL_LEVERAGE ? fit->residuals[row] / (1 - leverage) : NAN;
}

double cp_stepwise_prediction_variance(const cp_stepwise *fit, const double *shares)
{
	double variance = 0;

	for (size_t index = 0; index < fit->basis->len; index++) {
		variance += pow(cp_dot(fit->basis->pdata[index], shares, fit->row_count), 2);
	}
	return variance;
}
