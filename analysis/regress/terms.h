/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/sides.h"

/* How a model's terms combine. */
typedef enum {
	/* The logarithm of the target, on logarithms of sizes: effects multiply. */
	CP_FORM_POWER,
	/* The same with a bend in each size, so that going beyond the good sizes costs certainty.
	 */
	CP_FORM_CURVED,
	/* The target itself, on sizes: a fixed cost, and a cost per item. */
	CP_FORM_ADDITIVE,
	CP_FORM_COUNT,
} cp_form;

/* What a model of the good windows may be made of: arrays with a finite value per window. */
typedef struct {
	/* A term per size and per level. */
	GPtrArray *required;
	/* Interactions and steps, to be used where the good windows call for them. */
	GPtrArray *optional;
} cp_terms;

/* The options and fixed variables that a comparison adjusts for. */
typedef struct {
	cp_terms forms[CP_FORM_COUNT];
	/* The columns of those that vary. */
	GPtrArray *columns;
	/* Whether a fixed variable or a measure of work is among them. */
	gboolean describes_work;
	gboolean has_sizes;
} cp_adjustment;

/*
 * `work` lists event columns to be taken as sizes, and may be NULL. An option whose bad values
 * the good windows never had is taken as part of the change, with a warning.
 */
cp_adjustment *cp_adjustment_new(const cp_sides *sides, const GPtrArray *work,
				 cp_warnings *warnings);
void cp_adjustment_free(cp_adjustment *adjustment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_adjustment, cp_adjustment_free)
