/* SPDX-License-Identifier: MIT */
#include "analysis/causal/balance.h"

#include <math.h>

#include "analysis/stats/fit.h"
#include "analysis/stats/models/encoding.h"

/* The share of a contrast's squared length that may lie where the plan says nothing. */
#define UNSEEN_SHARE 0.01

struct cp_balance {
	const cp_frame *frame;
	cp_design *design;
	cp_encoding *encoding;
	cp_fit *fit;
	/* Its rows are the encoded columns, and its terms the sums of them that are always 0. */
	cp_fit *null_space;
};

static cp_fit *find_null_space(const cp_fit *fit, size_t width)
{
	cp_fit *null_space = cp_fit_new_without_intercept(NULL, width);
	g_autofree double *direction = g_new(double, width);

	for (size_t spanned = 0; spanned < width; spanned++) {
		if (cp_fit_has(fit, spanned)) {
			continue;
		}
		for (size_t term = 0; term < width; term++) {
			direction[term] =
				cp_fit_has(fit, term) ? cp_fit_slope_of(fit, spanned, term) : 0;
		}
		direction[spanned] = -1;
		cp_fit_take(null_space, cp_fit_offer(null_space, direction));
	}
	return null_space;
}

cp_balance *cp_balance_new(const cp_frame *frame, const size_t *rows, size_t count)
{
	const size_t first_row = 0;
	g_autoptr(cp_design) design = cp_design_select_rows(cp_frame_design(frame), rows, count);
	g_autoptr(cp_matrix) points = NULL;
	cp_balance *balance = g_new(cp_balance, 1);

	balance->frame = frame;
	balance->design = cp_design_select_rows(design, &first_row, 1);
	balance->encoding = cp_encoding_new(design, CP_ENCODING_PLAIN);
	points = cp_encoding_apply(balance->encoding, design);
	balance->fit = cp_fit_new(NULL, NULL, count);
	cp_fit_take_columns(balance->fit, points);
	balance->null_space = find_null_space(balance->fit, points->columns);
	return balance;
}

void cp_balance_free(cp_balance *balance)
{
	if (balance) {
		cp_design_free(balance->design);
		cp_encoding_free(balance->encoding);
		cp_fit_free(balance->fit);
		cp_fit_free(balance->null_space);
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

	return cp_fit_contrast_weights(balance->fit, contrast->cells);
}

const char **cp_balance_aliases(const cp_balance *balance, const double *choice,
				const double *versus)
{
	g_autoptr(cp_matrix) contrast = encode_contrast(balance, choice, versus);
	g_autofree double *seen = cp_fit_residuals(balance->null_space, contrast->cells);
	const size_t factor_count = cp_frame_factor_count(balance->frame);
	const double length = cp_dot(contrast->cells, contrast->cells, contrast->columns);
	g_autofree double *unseen_length = g_new0(double, factor_count);
	const char **names = g_new0(const char *, factor_count + 1);
	double total = 0;
	size_t count = 0;

	for (size_t column = 0; column < contrast->columns; column++) {
		const double square = pow(contrast->cells[column] - seen[column], 2);

		unseen_length[cp_encoding_feature(balance->encoding, column)] += square;
		total += square;
	}
	for (size_t factor = 0; total > UNSEEN_SHARE * length && factor < factor_count; factor++) {
		if (!cp_choice_differs(choice, versus, factor) &&
		    unseen_length[factor] > 0.1 * total / factor_count) {
			names[count++] = cp_frame_factor(balance->frame, factor)->name;
		}
	}
	return names;
}
