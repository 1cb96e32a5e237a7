/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/folds.h"

#include "analysis/stats/matrix.h"
#include "base/numerics.h"

#define STACKING_SWEEPS 100
#define STACKING_RIDGE 30.0

static size_t *assign_folds(const cp_design *design, size_t fold_count, uint64_t seed)
{
	const size_t row_count = cp_design_row_count(design);
	const size_t *groups = cp_design_groups(design);
	g_autoptr(gsl_rng) random = cp_random_new(seed, 1);
	g_autofree size_t *order = cp_random_permutation(random, row_count);
	g_autoptr(GHashTable) first_row_of_group = g_hash_table_new(NULL, NULL);
	size_t *folds = g_new(size_t, row_count);

	for (size_t index = 0; index < row_count; index++) {
		const size_t row = order[index];
		void *group = GSIZE_TO_POINTER(groups ? groups[row] : row);
		void *first_row = NULL;

		if (g_hash_table_lookup_extended(first_row_of_group, group, NULL, &first_row)) {
			folds[row] = folds[GPOINTER_TO_SIZE(first_row)];
		} else {
			folds[row] = g_hash_table_size(first_row_of_group) % fold_count;
			g_hash_table_insert(first_row_of_group, group, GSIZE_TO_POINTER(row));
		}
	}
	return folds;
}

static void predict_fold(const cp_design *design, const double *target, const size_t *folds,
			 size_t fold, cp_fold_learner learn, const void *data, double *predictions)
{
	const size_t row_count = cp_design_row_count(design);
	g_autofree size_t *kept = g_new(size_t, row_count);
	g_autofree size_t *left_out = g_new(size_t, row_count);
	g_autofree double *kept_target = g_new(double, row_count);
	g_autofree double *fold_predictions = g_new0(double, row_count);
	g_autoptr(cp_design) training = NULL;
	g_autoptr(cp_design) held_out = NULL;
	size_t kept_count = 0;
	size_t left_out_count = 0;

	for (size_t row = 0; row < row_count; row++) {
		if (folds[row] == fold) {
			left_out[left_out_count++] = row;
		} else {
			kept_target[kept_count] = target[row];
			kept[kept_count++] = row;
		}
	}
	if (left_out_count == 0) {
		return;
	}
	training = cp_design_select_rows(design, kept, kept_count);
	held_out = cp_design_select_rows(design, left_out, left_out_count);
	/* With a single row or group, there is nothing else to learn from. */
	learn(kept_count ? training : design, kept_count ? kept_target : target, held_out,
	      fold_predictions, data);
	for (size_t index = 0; index < left_out_count; index++) {
		predictions[left_out[index]] = fold_predictions[index];
	}
}

double *cp_cross_predict(const cp_design *design, const double *target, size_t fold_count,
			 uint64_t seed, cp_fold_learner learn, const void *data)
{
	g_autofree size_t *folds = assign_folds(design, fold_count, seed);
	double *predictions = g_new(double, cp_design_row_count(design));

	for (size_t fold = 0; fold < fold_count; fold++) {
		predict_fold(design, target, folds, fold, learn, data, predictions);
	}
	return predictions;
}

/* Moves weight from one model to another, as far as that lowers w' G w. */
static void trade_weight(const cp_matrix *gram, size_t from, size_t to, double *weights)
{
	const double *from_row = cp_matrix_row(gram, from);
	const double *to_row = cp_matrix_row(gram, to);
	const double slope =
		cp_dot(from_row, weights, gram->rows) - cp_dot(to_row, weights, gram->rows);
	const double curvature = from_row[from] + to_row[to] - 2 * from_row[to];

	if (curvature > 0) {
		const double step = CLAMP(slope / curvature, -weights[to], weights[from]);

		weights[from] -= step;
		weights[to] += step;
	}
}

void cp_stack_weights(double *const *predictions, size_t model_count, const double *target,
		      size_t row_count, double *weights)
{
	g_autoptr(cp_matrix) errors = cp_matrix_new(model_count, row_count);
	g_autoptr(cp_matrix) gram = NULL;

	for (size_t model = 0; model < model_count; model++) {
		weights[model] = 1.0 / model_count;
		for (size_t row = 0; row < row_count; row++) {
			cp_matrix_row(errors, model)[row] = predictions[model][row] - target[row];
		}
	}
	gram = cp_matrix_times_transposed(errors, errors);
	/* A ridge shares the weight among models that the rows cannot tell apart. */
	for (size_t model = 0; model < model_count; model++) {
		cp_matrix_row(gram, model)[model] *= 1 + STACKING_RIDGE / row_count;
	}
	for (size_t sweep = 0; sweep < STACKING_SWEEPS; sweep++) {
		for (size_t from = 0; from < model_count; from++) {
			for (size_t to = 0; to < from; to++) {
				trade_weight(gram, from, to, weights);
			}
		}
	}
}
