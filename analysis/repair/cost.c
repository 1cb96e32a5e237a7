/* SPDX-License-Identifier: MIT */
#include "analysis/repair/cost.h"

#include <math.h>
#include <string.h>

#include "analysis/stats/summary.h"
#include "base/error.h"
#include "base/text.h"

/* A model may predict 0, which has no logarithm. No run comes near this share of the least. */
#define FLOOR_SHARE 1e-3
#define CLOSED_SHARE 0.75
/* A difference of less than this share of the value is not worth the name of a fault. */
#define NEGLIGIBLE_SHARE 0.02
/* What beating a target is worth, where missing one by as much costs 1. */
#define SURPLUS_WEIGHT 0.3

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

cp_cost_scale cp_cost_scale_for(cp_goal goal, const double *values, size_t count)
{
	return (cp_cost_scale){goal == CP_GOAL_MINIMIZE ? 1 : -1,
			       FLOOR_SHARE * cp_quantile(values, count, 0)};
}

double cp_cost_of(cp_cost_scale scale, double value)
{
	return scale.sign * (scale.floor > 0 ? log(MAX(scale.floor, value)) : value);
}

double cp_cost_value(cp_cost_scale scale, double cost)
{
	return scale.floor > 0 ? exp(scale.sign * cost) : scale.sign * cost;
}

static double negligible_cost(const cp_gap *gap)
{
	return NEGLIGIBLE_SHARE * (gap->scale.floor > 0 ? 1 : fabs(gap->observed));
}

gboolean cp_gap_is_clear(const cp_gap *gap)
{
	return gap->observed - gap->healthy > fmax(negligible_cost(gap), 2 * gap->noise);
}

void cp_gap_set_target(cp_gap *gap, cp_target wanted)
{
	const double value =
		cp_target_value(wanted, gap->scale.sign > 0 ? CP_GOAL_MINIMIZE : CP_GOAL_MAXIMIZE,
				cp_cost_value(gap->scale, gap->observed));

	if (!isnan(value)) {
		/* A target is no prediction, so the floor must not raise it. */
		gap->scale.floor = fmin(gap->scale.floor, fmax(value, G_MINDOUBLE));
		gap->target = cp_cost_of(gap->scale, value);
	} else if (cp_gap_is_clear(gap)) {
		gap->target = gap->observed - CLOSED_SHARE * (gap->observed - gap->healthy);
	} else {
		gap->target = gap->observed + negligible_cost(gap) + 2 * gap->noise;
	}
}

double cp_gap_shortfall(const cp_gap *gap, double cost, size_t objective_count)
{
	const double unit = fmax(fabs(gap->observed - gap->healthy),
				 fmax(5 * negligible_cost(gap), gap->noise));
	const double shortfall = (cost - gap->target) / (unit > 0 ? unit : 1);

	return shortfall < 0 && objective_count > 1 ? SURPLUS_WEIGHT * shortfall : shortfall;
}

void cp_add_standard_scores(double *sums, const double *costs, size_t count)
{
	const double spread = sqrt(cp_variance(costs, count));

	for (size_t row = 0; spread > 0 && row < count; row++) {
		sums[row] += costs[row] / spread;
	}
}
