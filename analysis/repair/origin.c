/* SPDX-License-Identifier: MIT */
#include "analysis/repair/origin.h"

#include <math.h>

#include "analysis/stats/summary.h"
#include "base/advice.h"
#include "base/error.h"
#include "base/places.h"
#include "base/text.h"

#define MAX_SEEN_VALUES 32
#define QUANTILE_COUNT 9
#define SCALE_STEPS 200

size_t cp_variable_count(const cp_study *study)
{
	return cp_study_count(study, CP_ROLE_OPTION) + cp_study_count(study, CP_ROLE_FIXED);
}

const cp_column *cp_variable_column(const cp_study *study, size_t variable)
{
	const size_t option_count = cp_study_count(study, CP_ROLE_OPTION);

	return variable < option_count
		       ? cp_study_column(study, CP_ROLE_OPTION, variable)
		       : cp_study_column(study, CP_ROLE_FIXED, variable - option_count);
}

/* A bare name is what a command's {name} and the user's flags say, even if a metric shares it. */
const char *cp_variable_name(const cp_study *study, size_t variable)
{
	return cp_column_name(cp_variable_column(study, variable));
}

gboolean cp_cells_are_equal(const cp_column *column, size_t row, size_t other)
{
	return cp_column_levels(column)[row] == cp_column_levels(column)[other];
}

cp_config *cp_row_config(const cp_study *study, size_t row)
{
	cp_config *config = cp_config_new();

	for (size_t variable = 0; variable < cp_variable_count(study); variable++) {
		cp_config_set(config, cp_variable_name(study, variable),
			      cp_column_text(cp_variable_column(study, variable), row));
	}
	return config;
}

const char *cp_commonest_value(const cp_study *study, size_t variable)
{
	const cp_column *column = cp_variable_column(study, variable);
	const gboolean is_conditional =
		cp_structure_is_conditional(cp_study_structure(study), cp_column_name(column));
	const int idle = is_conditional ? cp_column_find_level(column, CP_NOT_APPLICABLE) : -1;
	g_autofree size_t *counts = g_new0(size_t, cp_column_level_count(column));
	int usual = 0;

	for (size_t row = 0; row < cp_study_row_count(study); row++) {
		const int level = cp_column_levels(column)[row];

		usual = level != idle && ++counts[level] > counts[usual] ? level : usual;
	}
	return cp_column_level(column, usual);
}

void cp_config_settle(const cp_study *study, cp_config *config)
{
	const cp_structure *structure = cp_study_structure(study);
	const size_t count = cp_study_count(study, CP_ROLE_OPTION);

	/* Each pass settles one more level of nesting. */
	for (size_t pass = 0; pass < count && !cp_study_admits(study, config); pass++) {
		for (size_t option = 0; option < count; option++) {
			const char *name = cp_variable_name(study, option);

			if (cp_structure_switched_off_by(structure, config, name)) {
				cp_config_set(config, name, CP_NOT_APPLICABLE);
			} else if (g_str_equal(cp_config_lookup(config, name), CP_NOT_APPLICABLE) &&
				   cp_structure_is_conditional(structure, name)) {
				cp_config_set(config, name, cp_commonest_value(study, option));
			}
		}
	}
}

/* Of many numbers, a few quantiles are enough. */
static void add_seen_values(cp_space *space, size_t variable, const cp_study *study)
{
	const cp_column *column = cp_variable_column(study, variable);
	g_autofree double *numbers = g_new(double, cp_study_row_count(study));
	g_autofree size_t *rows = g_new(size_t, cp_study_row_count(study));
	const gboolean has_many = cp_column_level_count(column) > MAX_SEEN_VALUES;
	g_autofree size_t *order = NULL;
	size_t count = 0;

	for (size_t row = 0; row < cp_study_row_count(study); row++) {
		if (has_many && !isnan(cp_column_numbers(column)[row])) {
			numbers[count] = cp_column_numbers(column)[row];
			rows[count++] = row;
		}
	}
	for (size_t level = 0;
	     level < cp_column_level_count(column) &&
	     cp_space_value_count(space, variable) + QUANTILE_COUNT < CP_SPACE_MAX_VALUES;
	     level++) {
		double number;

		if (!has_many || !cp_parse_number(cp_column_level(column, level), &number)) {
			cp_space_add_value(space, variable, cp_column_level(column, level));
		}
	}
	order = cp_sort_order(numbers, count);
	for (size_t step = 0; count > 0 && step < QUANTILE_COUNT; step++) {
		const size_t row = rows[order[step * (count - 1) / (QUANTILE_COUNT - 1)]];

		cp_space_add_value(space, variable, cp_column_text(column, row));
	}
}

static gboolean add_offered_values(cp_space *space, const cp_space *offered, GError **error)
{
	for (size_t index = 0; index < cp_space_count(offered); index++) {
		const int variable = cp_space_expect(space, cp_space_name(offered, index), error);

		if (variable < 0) {
			g_prefix_error(
				error,
				cp_advice(
					"--vary and --range can only offer values for the input's options. "));
			return FALSE;
		}
		for (int level = 0; level < (int)cp_space_value_count(offered, index); level++) {
			cp_space_add_value(space, variable, cp_space_value(offered, index, level));
		}
	}
	return TRUE;
}

cp_space *cp_space_around(const cp_study *study, const cp_config *origin, const cp_space *offered,
			  GError **error)
{
	const size_t option_count = cp_study_count(study, CP_ROLE_OPTION);
	g_autoptr(cp_space) space = cp_space_new();

	if (option_count == 0) {
		cp_fail_input(
			error,
			"The input has 0 options. --option names them in a table whose headers do not. "
			"If nothing was varied, `causalperf explain` says why some windows are slow.");
		return NULL;
	}
	if (cp_variable_count(study) > CP_SPACE_MAX_VARIABLES) {
		cp_fail_input(
			error,
			"The input has %zu options and fixed variables, and the limit is %d. Name fewer with --option.",
			cp_variable_count(study), CP_SPACE_MAX_VARIABLES);
		return NULL;
	}
	for (size_t variable = 0; variable < cp_variable_count(study); variable++) {
		const char *name = cp_variable_name(study, variable);

		cp_space_add_variable(space, name, variable >= option_count);
		cp_space_add_value(space, variable, cp_config_lookup(origin, name));
	}
	if (!add_offered_values(space, offered, error)) {
		return NULL;
	}
	for (size_t variable = 0; variable < cp_variable_count(study); variable++) {
		add_seen_values(space, variable, study);
	}
	cp_study_constrain(study, space);
	return g_steal_pointer(&space);
}

/* That an option stops applying is part of the change that switches it off. */
static gboolean is_changed(const cp_space *space, const int *point, size_t variable)
{
	return point[variable] != 0 &&
	       !g_str_equal(cp_space_value(space, variable, point[variable]), CP_NOT_APPLICABLE);
}

cp_config *cp_point_options(const cp_space *space, const int *point, gboolean changed_only)
{
	cp_config *config = cp_config_new();

	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		if (changed_only ? is_changed(space, point, variable)
				 : !cp_space_is_fixed(space, variable)) {
			cp_config_set(config, cp_space_name(space, variable),
				      cp_space_value(space, variable, point[variable]));
		}
	}
	return config;
}

size_t cp_point_change_count(const cp_space *space, const int *point)
{
	size_t count = 0;

	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		count += is_changed(space, point, variable);
	}
	return count;
}

/* Options keep their places in any frame. Fixed variables have one value, and may move. */
static double design_value(const cp_frame *frame, const cp_space *space, size_t index, int level)
{
	const cp_factor *factor = cp_frame_factor(frame, index);
	const int variable = factor->is_option
				     ? (int)index
				     : cp_space_find(space, cp_column_name(factor->column));

	return cp_factor_value_of(factor,
				  variable < 0 ? "1" : cp_space_value(space, variable, level));
}

double *cp_point_choice(const cp_frame *frame, const cp_space *space, const int *point)
{
	double *choice = cp_choice_new(frame);

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const gboolean can_change = point && index < cp_frame_option_count(frame);

		choice[index] = design_value(frame, space, index, can_change ? point[index] : 0);
	}
	return choice;
}

cp_design *cp_points_design(const cp_frame *frame, const cp_space *space, const cp_points *points)
{
	const size_t count = cp_points_count(points);
	g_autofree size_t *rows = g_new0(size_t, count);
	cp_design *design = cp_design_select_rows(cp_frame_design(frame), rows, count);

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const gboolean is_option = index < cp_frame_option_count(frame);
		const size_t level_count = is_option ? cp_space_value_count(space, index) : 1;
		g_autofree double *values = g_new0(double, level_count);

		for (size_t level = 0; level < level_count; level++) {
			values[level] = design_value(frame, space, index, (int)level);
		}
		for (size_t row = 0; row < count; row++) {
			cp_design_set(design, row, index,
				      values[is_option ? cp_points_at(points, row)[index] : 0]);
		}
	}
	return design;
}

/*
 * Each value's step on a fine scale. Sizes and counts mostly act by their ratios, so from 1 to 2 is
 * a longer way than from 63 to 64: a positive number is halfway between its place and its
 * logarithm.
 */
static int *scale_values(const cp_space *space, size_t variable)
{
	const int count = (int)cp_space_value_count(space, variable);
	int *steps = cp_space_places(space, variable);
	g_autofree double *numbers = g_new(double, count);
	double width;

	for (int level = 0; level < count; level++) {
		cp_parse_number(cp_space_value(space, variable, level), &numbers[steps[level]]);
	}
	width = numbers[0] > 0 ? log(numbers[count - 1] / numbers[0]) : 0;
	for (int level = 0; level < count; level++) {
		const double by_place = (double)steps[level] / MAX(count - 1, 1);
		const double by_ratio =
			width > 0 ? log(numbers[steps[level]] / numbers[0]) / width : by_place;

		steps[level] = (int)lround(SCALE_STEPS * (by_place + by_ratio) / 2);
	}
	return steps;
}

cp_design *cp_space_design(const cp_space *space, const cp_points *points, size_t count)
{
	cp_design *design = cp_design_new(count);
	g_autofree int *levels = g_new0(int, count);

	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		const size_t value_count = cp_space_value_count(space, variable);
		g_autofree int *steps = value_count > 2 && cp_space_is_numeric(space, variable)
						? scale_values(space, variable)
						: NULL;

		for (size_t row = 0; points && row < count; row++) {
			const int level = cp_points_at(points, row)[variable];

			levels[row] = steps ? steps[level] : level;
		}
		cp_design_add_levels(design, levels, steps ? SCALE_STEPS + 1 : value_count,
				     steps != NULL);
	}
	return design;
}

cp_config *cp_config_overlay(const cp_config *config, const cp_config *changes)
{
	cp_config *result = config ? cp_config_copy(config) : cp_config_new();

	for (size_t index = 0; changes && index < cp_config_count(changes); index++) {
		cp_config_set(result, cp_config_name(changes, index),
			      cp_config_value(changes, index));
	}
	return result;
}

gboolean cp_config_includes(const cp_config *config, const cp_config *part)
{
	for (size_t index = 0; index < cp_config_count(part); index++) {
		const char *value = cp_config_lookup(config, cp_config_name(part, index));

		if (!value || cp_compare_values(value, cp_config_value(part, index)) != 0) {
			return FALSE;
		}
	}
	return TRUE;
}
