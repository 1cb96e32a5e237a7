/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

typedef enum {
	/* A quantity, such as an input size or a count of events. */
	CP_FEATURE_NUMBER,
	/* Levels 0, 1, ... in a meaningful order, such as those of a numeric option. */
	CP_FEATURE_ORDERED,
	/* Levels 0, 1, ... in no order. */
	CP_FEATURE_NOMINAL,
} cp_feature_kind;

/* What a model predicts from: rows by features, with no missing value. */
typedef struct cp_design cp_design;

cp_design *cp_design_new(size_t row_count);
void cp_design_free(cp_design *design);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_design, cp_design_free)

/* Each of these adds a feature, copies its values, and returns its index. */
size_t cp_design_add_numbers(cp_design *design, const double *values);
size_t cp_design_add_levels(cp_design *design, const int *levels, size_t level_count,
			    gboolean is_ordered);

/*
 * What ties rows together without being a feature: a position in time from 0, and a group whose
 * rows share part of their noise. Each is NULL until it is set. Only cp_process models them.
 */
void cp_design_set_times(cp_design *design, const size_t *times);
void cp_design_set_groups(cp_design *design, const size_t *groups);
const size_t *cp_design_times(const cp_design *design);
const size_t *cp_design_groups(const cp_design *design);

/* A design with the same features, and these rows. A row may be taken many times. */
cp_design *cp_design_select_rows(const cp_design *design, const size_t *rows, size_t count);
cp_design *cp_design_copy(const cp_design *design);
/* A design with the same rows and groups, the features that are marked, and no times. */
cp_design *cp_design_select_features(const cp_design *design, const gboolean *is_kept);
/* The same for `count` features in a row. */
cp_design *cp_design_slice(const cp_design *design, size_t first, size_t count);
/* For each row, a number from 0 that rows share if all their features are equal. */
size_t *cp_design_strata(const cp_design *design);
/* The first row of each stratum, in the order of their numbers. Sets `strata` to those above. */
cp_design *cp_design_distinct(const cp_design *design, size_t **strata);

size_t cp_design_row_count(const cp_design *design);
size_t cp_design_feature_count(const cp_design *design);
cp_feature_kind cp_design_kind(const cp_design *design, size_t feature);
/* 0 for a number. */
size_t cp_design_level_count(const cp_design *design, size_t feature);

/* A value per row: the number, or the level. */
const double *cp_design_values(const cp_design *design, size_t feature);
void cp_design_set(cp_design *design, size_t row, size_t feature, double value);
/* Gives every row one value, as an intervention does. */
void cp_design_force(cp_design *design, size_t feature, double value);
