/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/core/config.h"
#include "analysis/model/design.h"
#include "analysis/table/study.h"

/*
 * A study as the ranking sees it. A row is a window, or the mean of the slices of one run. Rows
 * are in time order, or if time is unknown in an order that does not depend on the table's.
 */
typedef struct cp_sample cp_sample;

/* An option or a fixed variable. Factor i is feature i of the design; the options come first. */
typedef struct {
	const cp_column *column;
	const char *name;
	gboolean is_option;
	/* A number with so many values that its levels are ranges, each named after its median. */
	gboolean is_continuous;
	size_t level_count;
	/* For each level: its name, its value in the design, its rows and its windows. */
	const char **labels;
	double *values;
	size_t *row_counts;
	size_t *window_counts;
	/* For each row. */
	int *levels;
} cp_factor;

/* Borrows the study. Fails if there is nothing to compare, or too much. */
cp_sample *cp_sample_new(const cp_study *study, cp_warnings *warnings, GError **error);
void cp_sample_free(cp_sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_sample, cp_sample_free)

const cp_study *cp_sample_study(const cp_sample *sample);
const cp_design *cp_sample_design(const cp_sample *sample);
size_t cp_sample_row_count(const cp_sample *sample);
size_t cp_sample_option_count(const cp_sample *sample);
size_t cp_sample_factor_count(const cp_sample *sample);
const cp_factor *cp_sample_factor(const cp_sample *sample, size_t factor);

/* When each window of the study ran, in any unit; NULL if that is unknown. */
const double *cp_sample_clock(const cp_sample *sample);
/* A numeric column of the study, row by row. The caller frees it. */
double *cp_sample_values(const cp_sample *sample, const cp_column *column);
/* The row that holds a window of the study. */
size_t cp_sample_row_of_window(const cp_sample *sample, size_t window);
/* For each row, a number from 0 that rows share if all their factors are equal. */
const size_t *cp_sample_configurations(const cp_sample *sample);

/* The parameters of a model without interactions, and the independent rows that are left over. */
size_t cp_sample_parameter_count(const cp_sample *sample);
double cp_sample_degrees_of_freedom(const cp_sample *sample);

/*
 * A choice says what to force: it is an array with a design value per factor, or NaN to leave the
 * factor as it was. The caller frees it.
 */
double *cp_choice_new(const cp_sample *sample);
double *cp_choice_copy(const cp_sample *sample, const double *choice);
/* Adds the user's `name=value` pairs. The error starts with `context`, such as "--baseline". */
gboolean cp_choice_add(const cp_sample *sample, double *choice, const cp_config *config,
		       const char *context, GError **error);
cp_config *cp_choice_to_config(const cp_sample *sample, const double *choice);
/* The level that a design value falls in. */
int cp_factor_level_of(const cp_factor *factor, double value);
/* How many windows ran with all of a choice. */
size_t cp_choice_window_count(const cp_sample *sample, const double *choice);
