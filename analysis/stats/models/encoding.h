/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/matrix.h"
#include "analysis/stats/models/design.h"

/* Turns features into centred columns of numbers, at a scale that does not depend on units. */
typedef struct cp_encoding cp_encoding;

typedef enum {
	/* A column per number and per level: what least squares needs. */
	CP_ENCODING_PLAIN,
	/* Also a step between neighbouring levels or quartiles, so that a model can find cliffs. */
	CP_ENCODING_STEPS,
} cp_encoding_style;

cp_encoding *cp_encoding_new(const cp_design *design, cp_encoding_style style);
void cp_encoding_free(cp_encoding *encoding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_encoding, cp_encoding_free)

size_t cp_encoding_feature_count(const cp_encoding *encoding);
size_t cp_encoding_column_count(const cp_encoding *encoding);
/* The feature that a column comes from. A feature's columns are adjacent. */
size_t cp_encoding_feature(const cp_encoding *encoding, size_t column);

/* A row for each row of a design that has the features of the first one. */
cp_matrix *cp_encoding_apply(const cp_encoding *encoding, const cp_design *design);

/*
 * In the style with steps, the columns of names with many levels come last. Such a column is
 * CP_LEVEL_SCALE times (whether a row has the level, less the share of the rows that have it), so
 * encoded.h never writes it out.
 */
#define CP_LEVEL_SCALE M_SQRT1_2

typedef struct {
	/* The columns before those. */
	size_t dense_count;
	/* The features that have those, and the first column of each. */
	size_t sparse_count;
	size_t *first_columns;
	/* For each of all the columns, its mean before it was centred and scaled. */
	double *shares;
} cp_column_layout;

const cp_column_layout *cp_encoding_layout(const cp_encoding *encoding);
/* Fills one column for `count` values of its feature. */
void cp_encoding_fill(const cp_encoding *encoding, size_t column, const double *values,
		      size_t count, double *cells);
