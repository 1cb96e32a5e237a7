/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/regressor.h"

#include "analysis/stats/models/encoding.h"
#include "analysis/stats/models/folds.h"
#include "analysis/stats/models/process.h"
#include "analysis/stats/models/trees.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"

#define STACKING_FOLDS 5
#define MAX_STACKING_ROWS 800

/* A weighted sum of the parts that are there. */
struct cp_regressor {
	cp_encoding *encoding;
	double *slopes;
	double intercept;
	cp_process *process;
	double process_weight;
	cp_trees *trees;
	double trees_weight;
};

typedef struct {
	cp_regressor_kind kind;
	uint64_t seed;
} recipe;

static void fit_line(cp_regressor *regressor, const cp_design *design, const double *target)
{
	g_autoptr(cp_matrix) points = NULL;
	g_autoptr(cp_matrix) gram = NULL;

	regressor->encoding = cp_encoding_new(design, CP_ENCODING_PLAIN);
	points = cp_encoding_apply(regressor->encoding, design);
	gram = cp_matrix_transposed_times(points, points);
	cp_matrix_add_to_diagonal(gram, 1e-9 * points->rows);
	cp_cholesky_with_jitter(gram);
	regressor->intercept = cp_mean(target, points->rows);
	regressor->slopes = g_new(double, points->columns);
	cp_matrix_apply_transposed(points, target, regressor->slopes);
	cp_cholesky_solve(gram, regressor->slopes);
}

static void learn_by_recipe(const cp_design *training, const double *target,
			    const cp_design *held_out, double *predictions, const void *data)
{
	const recipe *chosen = data;
	g_autoptr(cp_regressor) model =
		cp_regressor_fit(chosen->kind, training, target, chosen->seed);
	g_autofree double *values = cp_regressor_predict(model, held_out);

	for (size_t row = 0; row < cp_design_row_count(held_out); row++) {
		predictions[row] = values[row];
	}
}

static void weigh_stack(cp_regressor *regressor, const cp_design *design, const double *target,
			uint64_t seed)
{
	const size_t count = MIN(cp_design_row_count(design), MAX_STACKING_ROWS);
	g_autofree size_t *rows = cp_spread_rows(cp_design_row_count(design), count);
	g_autoptr(cp_design) sample = cp_design_select_rows(design, rows, count);
	g_autofree double *sample_target = cp_select_values(target, rows, count);
	g_autofree double *by_process = cp_process_cross_predict(
		regressor->process, sample, sample_target, STACKING_FOLDS, seed);
	g_autofree double *by_trees = cp_regressor_cross_predict(
		CP_REGRESSOR_BOOSTED_TREES, sample, sample_target, STACKING_FOLDS, seed);
	double *const predictions[] = {by_process, by_trees};
	double weights[G_N_ELEMENTS(predictions)];

	cp_stack_weights(predictions, G_N_ELEMENTS(predictions), sample_target, count, weights);
	regressor->process_weight = weights[0];
	regressor->trees_weight = weights[1];
}

cp_regressor *cp_regressor_fit(cp_regressor_kind kind, const cp_design *design,
			       const double *target, uint64_t seed)
{
	cp_regressor *regressor = g_new0(cp_regressor, 1);

	regressor->process_weight = 1;
	regressor->trees_weight = 1;
	switch (kind) {
	case CP_REGRESSOR_LINEAR:
		fit_line(regressor, design, target);
		break;
	case CP_REGRESSOR_FOREST:
		regressor->trees = cp_trees_grow_forest(design, target, seed);
		break;
	case CP_REGRESSOR_BOOSTED_TREES:
		regressor->trees = cp_trees_boost(design, target, seed);
		break;
	case CP_REGRESSOR_GAUSSIAN_PROCESS:
		regressor->process = cp_process_fit(design, target);
		break;
	case CP_REGRESSOR_STACK:
		regressor->process = cp_process_fit(design, target);
		regressor->trees = cp_trees_boost(design, target, seed);
		weigh_stack(regressor, design, target, seed);
		break;
	}
	return regressor;
}

void cp_regressor_free(cp_regressor *regressor)
{
	if (regressor) {
		cp_encoding_free(regressor->encoding);
		g_free(regressor->slopes);
		cp_process_free(regressor->process);
		cp_trees_free(regressor->trees);
		g_free(regressor);
	}
}

double *cp_regressor_predict(const cp_regressor *regressor, const cp_design *design)
{
	const size_t count = cp_design_row_count(design);
	double *predictions = g_new0(double, count);
	g_autofree double *by_process = g_new0(double, count);
	g_autofree double *by_trees = g_new0(double, count);

	if (regressor->encoding) {
		g_autoptr(cp_matrix) points = cp_encoding_apply(regressor->encoding, design);

		cp_matrix_apply(points, regressor->slopes, predictions);
	}
	if (regressor->process) {
		cp_process_predict(regressor->process, design, by_process, NULL);
	}
	if (regressor->trees) {
		cp_trees_predict(regressor->trees, design, by_trees);
	}
	for (size_t row = 0; row < count; row++) {
		predictions[row] += regressor->intercept +
				    regressor->process_weight * by_process[row] +
				    regressor->trees_weight * by_trees[row];
	}
	return predictions;
}

double *cp_regressor_cross_predict(cp_regressor_kind kind, const cp_design *design,
				   const double *target, size_t fold_count, uint64_t seed)
{
	const recipe chosen = {kind, seed};

	return cp_cross_predict(design, target, fold_count, seed, learn_by_recipe, &chosen);
}
