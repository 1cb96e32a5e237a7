/* SPDX-License-Identifier: MIT */
#include "cli/study-plan.h"

#include "base/error.h"
#include "base/text.h"
#include "jobs/parameters/spaces.h"
#include "lttng-sessions/stage.h"

/* What the user runs today is measured, so its values join the space. */
static gboolean add_current(cp_space *space, const cp_config *current, GError **error)
{
	for (size_t index = 0; index < cp_config_count(current); index++) {
		const char *name = cp_config_name(current, index);
		const char *value = cp_config_value(current, index);
		const int variable = cp_space_expect(space, name, error);

		if (variable < 0) {
			return FALSE;
		}
		if (cp_space_is_range(space, variable) && !cp_parse_number(value, &(double){0})) {
			return cp_fail_usage(error, "%s is a range, and \"%s\" is no number.", name,
					     value);
		}
		cp_space_add_value(space, variable, value);
	}
	return TRUE;
}

static gboolean favour_current(cp_run_plan *plan, const cp_space *space, const cp_config *current,
			       GError **error)
{
	g_autofree int *levels = g_new(int, cp_space_count(space));

	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		levels[variable] = -1;
	}
	for (size_t index = 0; index < cp_config_count(current); index++) {
		const int variable = cp_space_find(space, cp_config_name(current, index));
		g_autofree char *text = cp_value_as_text(cp_config_value(current, index));

		levels[variable] = cp_space_find_value(space, variable, text);
	}
	return cp_run_plan_favour(plan, levels) ||
	       cp_fail_usage(error, "--require or --forbid rules out --current, so it could not be "
				    "measured. Change one of them.");
}

static void hold_slow_options(cp_run_plan *plan, const cp_space *space, const cp_recipe *recipe,
			      size_t run_count)
{
	const size_t count = cp_space_count(space);
	g_autofree int *point = g_new0(int, count);
	g_autofree gboolean *is_held = g_new(gboolean, count);
	g_autoptr(cp_config) any = cp_space_config(space, point);

	for (size_t variable = 0; variable < count; variable++) {
		is_held[variable] =
			cp_stage_is_slow_to_change(recipe, any, cp_space_name(space, variable));
	}
	cp_run_plan_hold(plan, is_held, run_count);
}

cp_run_plan *cp_study_plan_new(const cp_settings *settings, const cp_recipe *recipe,
			       cp_space *space, GError **error)
{
	const char *text = cp_settings_text(settings, "current");
	g_autoptr(cp_config) current = cp_config_parse(text ? text : "", error);
	g_autoptr(cp_run_plan) plan = NULL;

	if (!current || !add_current(space, current, error)) {
		g_prefix_error(error, "--current: ");
		return NULL;
	}
	if (!cp_settings_constrain(settings, space, error) ||
	    !cp_recipe_check(recipe, space, error)) {
		return NULL;
	}
	plan = cp_run_plan_new(space, cp_settings_integer(settings, "seed"), error);
	if (!plan) {
		return NULL;
	}
	hold_slow_options(plan, space, recipe, cp_settings_integer(settings, "runs"));
	return !text || favour_current(plan, space, current, error) ? g_steal_pointer(&plan) : NULL;
}
