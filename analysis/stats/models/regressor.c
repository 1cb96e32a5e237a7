/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/regressor.h"

#include <string.h>

#include "analysis/stats/fit.h"
#include "analysis/stats/models/encoding.h"
#include "analysis/stats/models/folds.h"
#include "analysis/stats/models/trees.h"

/* It has trees, or else the other two. */
struct cp_regressor {
	cp_trees *trees;
	cp_encoding *encoding;
	cp_fit *line;
};

typedef struct {
	cp_regressor_kind kind;
	uint64_t seed;
} regressor_recipe;

cp_regressor *cp_regressor_fit(cp_regressor_kind kind, const cp_design *design,
			       const double *target, uint64_t seed)
{
	cp_regressor *regressor = g_new0(cp_regressor, 1);
	g_autoptr(cp_matrix) points = NULL;

	if (kind != CP_REGRESSOR_LINEAR) {
		regressor->trees = kind == CP_REGRESSOR_FOREST
					   ? cp_trees_grow_forest(design, target, seed)
					   : cp_trees_boost(design, target, seed);
		return regressor;
	}
	regressor->encoding = cp_encoding_new(design, CP_ENCODING_PLAIN);
	points = cp_encoding_apply(regressor->encoding, design);
	regressor->line = cp_fit_new(target, NULL, points->rows);
	cp_fit_take_columns(regressor->line, points);
	return regressor;
}

void cp_regressor_free(cp_regressor *regressor)
{
	if (regressor) {
		cp_trees_free(regressor->trees);
		cp_encoding_free(regressor->encoding);
		cp_fit_free(regressor->line);
		g_free(regressor);
	}
}

double *cp_regressor_predict(const cp_regressor *regressor, const cp_design *design)
{
	double *predictions = g_new0(double, cp_design_row_count(design));
	g_autoptr(cp_matrix) points = NULL;

	if (regressor->trees) {
		cp_trees_predict(regressor->trees, design, predictions);
		return predictions;
	}
	points = cp_encoding_apply(regressor->encoding, design);
	for (size_t row = 0; row < points->rows; row++) {
		predictions[row] = cp_fit_predict(regressor->line, cp_matrix_row(points, row));
	}
	return predictions;
}

static void learn_by_recipe(const cp_design *training, const double *target,
			    const cp_design *held_out, double *predictions, const void *data)
{
	const regressor_recipe *recipe = data;
	g_autoptr(cp_regressor) model =
		cp_regressor_fit(recipe->kind, training, target, recipe->seed);
	g_autofree double *values = cp_regressor_predict(model, held_out);

	memcpy(predictions, values, cp_design_row_count(held_out) * sizeof(double));
}

double *cp_regressor_cross_predict(cp_regressor_kind kind, const cp_design *design,
				   const double *target, size_t fold_count, uint64_t seed)
{
	return cp_cross_predict(design, target, fold_count, seed, learn_by_recipe,
				&(regressor_recipe){kind, seed});
}
