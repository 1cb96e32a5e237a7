/* SPDX-License-Identifier: MIT */
#include "analysis/repair/targets.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

static gboolean read_target(const cp_study *study, const char *text, cp_target *targets,
			    GError **error)
{
	const char *equals = strrchr(text, '=');
	const char *amount = equals ? equals + 1 : text;
	g_autofree char *name = equals ? g_strndup(text, equals - text) : NULL;
	cp_target target = {.is_percentage = g_str_has_suffix(amount, "%")};
	g_autofree char *number = g_strndup(amount, strlen(amount) - target.is_percentage);
	gboolean has_objective = FALSE;

	if (!cp_parse_number(number, &target.amount)) {
		return cp_fail_usage(
			error,
			"--target takes an improvement such as 30%% or a value such as 12.5, "
			"in the objective's unit, not \"%s\".",
			text);
	}
	if (!name && !target.is_percentage && cp_study_objective_count(study) > 1) {
		return cp_fail_usage(error,
				     "Say which objective should reach %s: --target NAME=%s.", text,
				     text);
	}
	for (size_t objective = 0; objective < cp_study_objective_count(study); objective++) {
		if (!name || cp_table_match(cp_study_table(study), name) ==
				     cp_study_objective(study, objective)) {
			targets[objective] = target;
			has_objective = TRUE;
		}
	}
	return has_objective ||
	       cp_fail_usage(error,
			     "\"%s\" is no objective. Name it in --minimize or --maximize too.",
			     name);
}

cp_target *cp_targets_parse(const cp_study *study, const char *const *texts, GError **error)
{
	g_autofree cp_target *targets = g_new(cp_target, cp_study_objective_count(study));

	for (size_t objective = 0; objective < cp_study_objective_count(study); objective++) {
		targets[objective] = (cp_target){.amount = NAN};
	}
	for (; *texts; texts++) {
		if (!read_target(study, *texts, targets, error)) {
			return NULL;
		}
	}
	return g_steal_pointer(&targets);
}

double cp_target_value(cp_target target, cp_goal goal, double start)
{
	/* Results write a fall as -30%, so the sign that a user types tells nothing. */
	const double step = fabs(start * target.amount) / 100;

	if (!target.is_percentage) {
		return target.amount;
	}
	return goal == CP_GOAL_MINIMIZE ? start - step : start + step;
}

gboolean cp_target_is_met(cp_target target, cp_goal goal, double start, double value)
{
	const double wanted = cp_target_value(target, goal, start);

	return isnan(target.amount) ||
	       (goal == CP_GOAL_MINIMIZE ? value <= wanted : value >= wanted);
}

gboolean cp_targets_ask_anything(const cp_study *study, const cp_target *targets)
{
	for (size_t objective = 0; objective < cp_study_objective_count(study); objective++) {
		if (!isnan(targets[objective].amount)) {
			return TRUE;
		}
	}
	return FALSE;
}
