/* SPDX-License-Identifier: MIT */
#include "analysis/causal/balance.h"

#include <math.h>

#include "analysis/stats/models/encoding.h"

#define RIDGE 1e-7
/* The share of a contrast's squared length that may lie where the plan says nothing. */
#define UNSEEN_SHARE 0.01

struct cp_balance {
	const cp_frame *frame;
	cp_design *design;
	cp_encoding *encoding;
	cp_matrix *points;
	/* Of X'X + RIDGE I. */
	cp_matrix *factor;
};

cp_balance *cp_balance_new(const cp_frame *frame, const size_t *rows, size_t count)
{
	const size_t first_row = 0;
	g_autoptr(cp_design) design = cp_design_select_rows(cp_frame_design(frame), rows, count);
	cp_balance *balance = g_new(cp_balance, 1);

	balance->frame = frame;
	balance->design = cp_design_select_rows(design, &first_row, 1);
	balance->encoding = cp_encoding_new(design, CP_ENCODING_PLAIN);
	balance->points = cp_encoding_apply(balance->encoding, design);
	balance->factor = cp_matrix_transposed_times(balance->points, balance->points);
	cp_matrix_add_to_diagonal(balance->factor, RIDGE);
	cp_cholesky_with_jitter(balance->factor);
	return balance;
}

void cp_balance_free(cp_balance *balance)
{
	if (balance) {
		cp_design_free(balance->design);
		cp_encoding_free(balance->encoding);
		cp_matrix_free(balance->points);
		cp_matrix_free(balance->factor);
		g_free(balance);
	}
}

/* The mean encoded row under a choice. The columns are centred, so a factor left alone gives 0. */
static cp_matrix *encode_choice(const cp_balance *balance, const double *choice)
{
	g_autoptr(cp_design) design = cp_design_copy(balance->design);
	cp_matrix *point;

	for (size_t factor = 0; factor < cp_design_feature_count(design); factor++) {
		if (!isnan(choice[factor])) {
			cp_design_force(design, factor, choice[factor]);
		}
	}
	point = cp_encoding_apply(balance->encoding, design);
	for (size_t column = 0; column < point->columns; column++) {
		if (isnan(choice[cp_encoding_feature(balance->encoding, column)])) {
			point->cells[column] = 0;
		}
	}
	return point;
}

static cp_matrix *encode_contrast(const cp_balance *balance, const double *choice,
				  const double *versus)
{
	g_autoptr(cp_matrix) origin = encode_choice(balance, versus);
	cp_matrix *contrast = encode_choice(balance, choice);

	for (size_t column = 0; column < contrast->columns; column++) {
		contrast->cells[column] -= origin->cells[column];
	}
	return contrast;
}

double *cp_balance_weights(const cp_balance *balance, const double *choice, const double *versus)
{
	g_autoptr(cp_matrix) contrast = encode_contrast(balance, choice, versus);
	double *weights = g_new(double, balance->points->rows);

	cp_cholesky_solve(balance->factor, contrast->cells);
	cp_matrix_apply(balance->points, contrast->cells, weights);
	return weights;
}

/* RIDGE (X'X + RIDGE I)^-1 c is the part of a contrast c that lies in the null space of X. */
const char **cp_balance_aliases(const cp_balance *balance, const double *choice,
				const double *versus)
{
	g_autoptr(cp_matrix) contrast = encode_contrast(balance, choice, versus);
	g_autoptr(cp_matrix) unseen = cp_matrix_copy(contrast);
	const size_t factor_count = cp_frame_factor_count(balance->frame);
	const double length = cp_dot(contrast->cells, contrast->cells, contrast->columns);
	g_autofree double *unseen_length = g_new0(double, factor_count);
	const char **names = g_new0(const char *, factor_count + 1);
	double total = 0;
	size_t count = 0;

	cp_cholesky_solve(balance->factor, unseen->cells);
	for (size_t column = 0; column < unseen->columns; column++) {
		const double square = pow(RIDGE * unseen->cells[column], 2);

		unseen_length[cp_encoding_feature(balance->encoding, column)] += square;
		total += square;
	}
	for (size_t factor = 0; total > UNSEEN_SHARE * length && factor < factor_count; factor++) {
		const gboolean is_changed = choice[factor] != versus[factor] &&
					    !(isnan(choice[factor]) && isnan(versus[factor]));

		if (!is_changed && unseen_length[factor] > 0.1 * total / factor_count) {
			names[count++] = cp_frame_factor(balance->frame, factor)->name;
		}
	}
	return names;
}

void cp_balance_subtract_fit(const cp_balance *balance, double *values)
{
	const cp_matrix *points = balance->points;
	g_autofree double *slopes = g_new(double, points->columns);
	g_autofree double *fitted = g_new(double, points->rows);
	double mean = 0;

	for (size_t row = 0; row < points->rows; row++) {
		mean += values[row] / points->rows;
	}
	for (size_t row = 0; row < points->rows; row++) {
		values[row] -= mean;
	}
	cp_matrix_apply_transposed(points, values, slopes);
	cp_cholesky_solve(balance->factor, slopes);
	cp_matrix_apply(points, slopes, fitted);
	for (size_t row = 0; row < points->rows; row++) {
		values[row] -= fitted[row];
	}
}
