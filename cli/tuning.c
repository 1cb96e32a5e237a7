/* SPDX-License-Identifier: MIT */
#include "cli/tuning.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/range.h"
#include "base/text.h"
#include "jobs/parameters/bounds.h"
#include "jobs/parameters/spaces.h"

void cp_tuning_task_clear(cp_tuning_task *task)
{
	g_clear_pointer(&task->limits, g_array_unref);
	g_clear_pointer(&task->goals, g_array_unref);
	g_clear_pointer(&task->names, g_ptr_array_unref);
	cp_space_free(task->space);
	cp_settings_free(task->settings);
}

/* Other commands read the study's rules too, and can keep only to those on options. */
static void copy_flag(const cp_tuning_task *task, const cp_settings *given,
		      const cp_parameter *parameter)
{
	for (const char *const *item = cp_settings_list(given, parameter->name); *item; item++) {
		if (g_str_equal(parameter->name, "require") &&
		    cp_rule_is_limit(*item, task->space)) {
			if (!g_strv_contains(cp_settings_list(given, "limit"), *item)) {
				cp_settings_add_item(task->settings, "limit", *item);
			}
		} else if (parameter->type == CP_PARAMETER_LIST) {
			cp_settings_add_item(task->settings, parameter->name, *item);
		} else {
			cp_settings_set(task->settings, parameter->name, *item, NULL);
		}
	}
}

static void add_goals(const cp_tuning_task *task, const char *const *names, cp_goal goal)
{
	for (; *names; names++) {
		g_ptr_array_add(task->names, g_strdup(*names));
		g_array_append_val(task->goals, goal);
	}
}

static gboolean read_aims(cp_tuning_task *task, GError **error)
{
	static const char *const wall_time[] = {"wall_ms", NULL};

	task->minimize = cp_settings_list(task->settings, "minimize");
	task->maximize = cp_settings_list(task->settings, "maximize");
	if (!task->minimize[0] && !task->maximize[0]) {
		task->minimize = wall_time;
	}
	add_goals(task, task->minimize, CP_GOAL_MINIMIZE);
	add_goals(task, task->maximize, CP_GOAL_MAXIMIZE);
	for (const char *const *text = cp_settings_list(task->settings, "limit"); *text; text++) {
		cp_limit limit;
		char *name = cp_limit_parse(*text, &limit, error);

		if (!name) {
			return FALSE;
		}
		g_ptr_array_add(task->names, name);
		g_array_append_val(task->limits, limit);
	}
	return TRUE;
}

static gboolean choose_start(const cp_tuning_task *task, const cp_config *current, GError **error)
{
	const char *const *range = cp_settings_list(task->settings, "range");

	for (size_t variable = 0; variable < cp_space_count(task->space); variable++) {
		if (cp_space_is_range(task->space, variable)) {
			g_autofree char *middle = cp_range_middle(strchr(*range++, '=') + 1);

			cp_space_put_first(task->space, variable, middle);
		}
	}
	for (size_t index = 0; index < cp_config_count(current); index++) {
		const int variable =
			cp_space_expect(task->space, cp_config_name(current, index), error);
		const char *value = cp_config_value(current, index);

		if (variable < 0) {
			return FALSE;
		}
		if (cp_space_is_range(task->space, variable) &&
		    !cp_parse_number(value, &(double){0})) {
			return cp_fail_usage(error, "%s is a range, and \"%s\" is no number.",
					     cp_config_name(current, index), value);
		}
		cp_space_put_first(task->space, variable, value);
	}
	return TRUE;
}

static gboolean is_named_in(const cp_config *config, const cp_space *space, size_t variable)
{
	g_autofree char *fixed = g_strconcat("@", cp_space_name(space, variable), NULL);

	return cp_config_lookup(config, fixed) || cp_config_lookup(config, fixed + 1);
}

/* A fixed variable is not the user's to choose, so it keeps one value. */
static gboolean settle_variables(const cp_tuning_task *task, const cp_config *current,
				 cp_warnings *warnings, GError **error)
{
	gboolean can_change = FALSE;

	for (size_t variable = 0; variable < cp_space_count(task->space); variable++) {
		const char *name = cp_space_name(task->space, variable);
		const gboolean is_open = cp_space_value_count(task->space, variable) > 1 &&
					 !is_named_in(current, task->space, variable);

		if (cp_space_is_fixed(task->space, variable) && is_open) {
			return cp_fail_usage(
				error,
				"`tune` finds the best configuration for one workload. Give @%s one value, or compare several with `causalperf record`.",
				name);
		}
		if (cp_space_is_fixed(task->space, variable)) {
			cp_space_restrict(task->space, variable, NULL);
		} else if (task->has_current && is_open) {
			cp_warn(warnings, "current-incomplete",
				"--current does not give %s, so the start has %s=%s.", name, name,
				cp_space_value(task->space, variable, 0));
		}
		can_change |= cp_space_value_count(task->space, variable) > 1;
	}
	return can_change ||
	       cp_fail_usage(
		       error,
		       "Say what to vary, as in: --range level=1..9 -- gzip -c '-{level}' FILE");
}

gboolean cp_tuning_task_read(cp_tuning_task *task, const cp_settings *given,
			     const cp_parameter *const *groups, cp_warnings *warnings,
			     GError **error)
{
	const char *text = cp_settings_text(given, "current");
	g_autoptr(cp_config) current = NULL;

	task->settings = cp_settings_new(groups);
	task->names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	task->goals = g_array_new(FALSE, FALSE, sizeof(cp_goal));
	task->limits = g_array_new(FALSE, FALSE, sizeof(cp_limit));
	task->has_current = text != NULL;
	task->space = cp_settings_space(given, error);
	if (!task->space) {
		return FALSE;
	}
	for (; *groups; groups++) {
		for (const cp_parameter *parameter = *groups; parameter->name; parameter++) {
			if (cp_settings_is_given(given, parameter->name)) {
				copy_flag(task, given, parameter);
			}
		}
	}
	current = cp_config_parse(text ? text : "", error);
	if (!current || !choose_start(task, current, error)) {
		g_prefix_error(error, "--current: ");
		return FALSE;
	}
	return cp_settings_constrain(task->settings, task->space, error) &&
	       settle_variables(task, current, warnings, error) && read_aims(task, error);
}

gboolean cp_tuning_task_check_goals(const cp_tuning_task *task, const cp_table *runs,
				    GError **error)
{
	g_autoptr(GHashTable) columns = g_hash_table_new(NULL, NULL);

	for (size_t index = 0; index < task->goals->len; index++) {
		const char *name = task->names->pdata[index];

		if (!g_hash_table_add(columns, (void *)cp_table_match(runs, name))) {
			return cp_fail_usage(error, "%s is an objective twice. Name it once.",
					     name);
		}
	}
	return TRUE;
}

gboolean cp_tuning_task_point(const cp_tuning_task *task, const cp_table *runs, size_t row,
			      int *point)
{
	for (size_t variable = 0; variable < cp_space_count(task->space); variable++) {
		g_autofree char *header = cp_header_new(
			cp_space_is_fixed(task->space, variable) ? CP_KIND_FIXED : CP_KIND_OPTION,
			cp_space_name(task->space, variable));
		const cp_column *column = cp_table_lookup(runs, header);
		const char *text = column ? cp_column_text(column, row) : NULL;

		point[variable] = cp_space_find_value(task->space, variable, text ? text : "");
		if (point[variable] < 0) {
			return FALSE;
		}
	}
	return TRUE;
}

double *cp_tuning_task_values(const cp_tuning_task *task, const cp_table *runs, size_t row)
{
	g_autofree double *values = g_new(double, task->names->len);

	for (size_t index = 0; index < task->names->len; index++) {
		const cp_column *column = cp_table_match(runs, task->names->pdata[index]);

		values[index] = column ? cp_column_numbers(column)[row] : NAN;
		if (!isfinite(values[index])) {
			return NULL;
		}
	}
	return cp_column_numbers(cp_table_lookup(runs, "status"))[row] == 0
		       ? g_steal_pointer(&values)
		       : NULL;
}
