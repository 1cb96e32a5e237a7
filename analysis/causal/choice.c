/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/causal/frame.h"
#include "base/error.h"
#include "base/text.h"

double *cp_choice_new(const cp_frame *frame)
{
	double *choice = g_new(double, cp_frame_factor_count(frame));

	for (size_t factor = 0; factor < cp_frame_factor_count(frame); factor++) {
		choice[factor] = NAN;
	}
	return choice;
}

double *cp_choice_copy(const cp_frame *frame, const double *choice)
{
	return g_memdup2(choice, cp_frame_factor_count(frame) * sizeof(double));
}

static gboolean find_factor(const cp_frame *frame, const char *name, size_t *found, GError **error)
{
	const cp_table *table = cp_study_table(cp_frame_study(frame));
	const cp_column *column = cp_table_find(table, name + (*name == '@'), error);

	if (!column) {
		return FALSE;
	}
	for (*found = 0; *found < cp_frame_factor_count(frame); ++*found) {
		if (cp_frame_factor(frame, *found)->column == column) {
			return TRUE;
		}
	}
	return cp_fail_usage(error, "\"%s\" is not an option. Name one that is.", name);
}

static gboolean read_value(const cp_factor *factor, const char *text, double *value, GError **error)
{
	const size_t count = cp_column_level_count(factor->cells);
	const int level = cp_column_find_level(factor->cells, text);
	g_autofree const char **seen = g_new0(const char *, count + 1);
	g_autofree char *list = NULL;
	double least = 0;
	double most = 0;

	for (size_t index = 0; index < count; index++) {
		seen[index] = cp_column_level(factor->cells, index);
	}
	if (factor->is_continuous) {
		cp_parse_number(seen[0], &least);
		cp_parse_number(seen[count - 1], &most);
		return (cp_parse_number(text, value) && *value >= least && *value <= most) ||
		       cp_fail_usage(error, "%s ran from %s to %s. Give a number in that range.",
				     factor->name, seen[0], seen[count - 1]);
	}
	if (level != CP_NO_LEVEL) {
		*value = level;
		return TRUE;
	}
	list = cp_join_some(seen, 8);
	return cp_fail_usage(error, "No usable window has %s=%s. Choose from %s.", factor->name,
			     text, list);
}

gboolean cp_choice_add(const cp_frame *frame, double *choice, const cp_config *config,
		       const char *context, GError **error)
{
	for (size_t index = 0; index < cp_config_count(config); index++) {
		size_t factor = 0;

		if (!find_factor(frame, cp_config_name(config, index), &factor, error) ||
		    !read_value(cp_frame_factor(frame, factor), cp_config_value(config, index),
				&choice[factor], error)) {
			g_prefix_error(error, "%s: ", context);
			return FALSE;
		}
	}
	return TRUE;
}

cp_config *cp_choice_to_config(const cp_frame *frame, const double *choice)
{
	cp_config *config = cp_config_new();

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);
		char buffer[G_ASCII_DTOSTR_BUF_SIZE];

		if (!isnan(choice[index])) {
			cp_config_set(config, factor->name,
				      factor->is_continuous
					      ? cp_format_number(choice[index], buffer)
					      : factor->labels[(size_t)choice[index]]);
		}
	}
	return config;
}

size_t cp_choice_forced_count(const cp_frame *frame, const double *choice)
{
	size_t count = 0;

	for (size_t factor = 0; factor < cp_frame_factor_count(frame); factor++) {
		count += !isnan(choice[factor]);
	}
	return count;
}

gboolean cp_choice_forces_quantity(const cp_frame *frame, const double *choice)
{
	for (size_t factor = 0; factor < cp_frame_factor_count(frame); factor++) {
		if (!isnan(choice[factor]) && cp_frame_factor(frame, factor)->is_continuous) {
			return TRUE;
		}
	}
	return FALSE;
}

gboolean cp_choice_differs(const double *choice, const double *other, size_t factor)
{
	return choice[factor] != other[factor] && !(isnan(choice[factor]) && isnan(other[factor]));
}

gboolean cp_choice_has_row(const cp_frame *frame, const double *choice, size_t row)
{
	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);

		if (!isnan(choice[index]) &&
		    factor->levels[row] != cp_factor_level_of(factor, choice[index])) {
			return FALSE;
		}
	}
	return TRUE;
}

size_t cp_choice_window_count(const cp_frame *frame, const double *choice)
{
	size_t count = 0;

	for (size_t window = 0; window < cp_study_row_count(cp_frame_study(frame)); window++) {
		const size_t row = cp_frame_row_of_window(frame, window);

		count += row != CP_NOT_IN_FRAME && cp_choice_has_row(frame, choice, row);
	}
	return count;
}
