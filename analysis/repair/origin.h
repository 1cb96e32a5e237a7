/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/frame.h"
#include "base/points.h"

#define CP_NO_ROW ((size_t)-1)

/* The fixed variable that is 0 in a study's windows, and 1 in trials that ran after them. */
#define CP_SERIES_HEADER "fixed.debug's runs"

/* A study's variables are its options, then its fixed variables. */
size_t cp_variable_count(const cp_study *study);
const cp_column *cp_variable_column(const cp_study *study, size_t variable);
const char *cp_variable_name(const cp_study *study, size_t variable);

gboolean cp_cells_are_equal(const cp_column *column, size_t row, size_t other);

/* The values of all variables in a row. */
cp_config *cp_row_config(const cp_study *study, size_t row);

/*
 * A space of the study's variables, in their order. Each one's first value is that of `origin`, so
 * the point of all zeros is the origin. Next come the values that `offered` has, then those seen in
 * the study: all of them, or a few quantiles of a great many.
 */
cp_space *cp_space_around(const cp_study *study, const cp_config *origin, const cp_space *offered,
			  GError **error);

/* The options of a point, or only those that differ from the origin. */
cp_config *cp_point_options(const cp_space *space, const int *point, gboolean changed_only);
size_t cp_point_change_count(const cp_space *space, const int *point);

/*
 * A point (NULL: the origin) as a choice that forces every factor, and points as rows of a design.
 * The frame is over the space (cp_frame_new_over()).
 */
double *cp_point_choice(const cp_frame *frame, const cp_space *space, const int *point);
cp_design *cp_points_design(const cp_frame *frame, const cp_space *space, const cp_points *points);
/* The same without a frame, for `count` points. With NULL, the caller is to fill the rows. */
cp_design *cp_space_design(const cp_space *space, const cp_points *points, size_t count);

/* A copy of `config` with the pairs of `changes`, which may be NULL, in place of its own. */
cp_config *cp_config_overlay(const cp_config *config, const cp_config *changes);
/* Whether `config` has every pair of `part`. */
gboolean cp_config_includes(const cp_config *config, const cp_config *part);

/* Among the windows in which the variable applies. */
const char *cp_commonest_value(const cp_study *study, size_t variable);
/*
 * Makes a configuration of every option one that can exist. An option that is switched off loses
 * its value, and one that is switched on without a value gets its commonest.
 */
void cp_config_settle(const cp_study *study, cp_config *config);
