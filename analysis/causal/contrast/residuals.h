/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/contrast/adjustment.h"

/* How a model's terms combine. */
typedef enum {
	/* The logarithm of the value, on logarithms of quantities: effects multiply. */
	CP_FORM_POWER,
	/* The same with a bend in each, so that going beyond the good windows costs certainty. */
	CP_FORM_CURVED,
	/* The value itself, on quantities: a fixed cost, and a cost per item. */
	CP_FORM_ADDITIVE,
	CP_FORM_COUNT,
} cp_form;

/* A model of the good windows. */
typedef struct {
	const cp_adjustment *adjustment;
	cp_form form;
	/* Whether interactions and steps enter, where the good windows call for them. */
	gboolean selects_terms;
	/* Event columns that may enter too; or NULL. */
	const GPtrArray *counts;
} cp_side_model;

/* What it leaves unexplained. */
typedef struct {
	/*
	 * Per window, the logarithm of its value over a prediction that was made without it. NaN
	 * where there is no value, or where the good windows say nothing of such a window.
	 */
	double *log_ratios;
	/* The variance of the mean prediction for the bad windows, over that of one window. */
	double model_variance;
	size_t term_count;
} cp_residuals;

/*
 * Fits a positive value (or NaN) per window, by least squares with Huber's weights. Time and
 * memory are linear in the windows that have a value.
 */
cp_residuals cp_residuals_fit(const cp_side_model *model, const double *values);

void cp_residuals_clear(cp_residuals *residuals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_residuals, cp_residuals_clear)

/*
 * Where good and bad windows took turns, the machine's changes of speed hit both alike. This
 * divides each value (or NaN) by how slow the windows around it were, if that makes the values
 * steadier.
 */
void cp_remove_shared_drift(const cp_adjustment *adjustment, double *values);

/* Whether the windows that have a value (not NaN) change sides about as often as by lot. */
gboolean cp_sides_take_turns(const cp_sides *sides, const double *values);
