/* SPDX-License-Identifier: MIT */
#include "cli/rounds.h"

#include "base/error.h"
#include "base/numerics.h"
#include "base/text.h"
#include "cli/trials.h"
#include "lttng-sessions/plan.h"
#include "lttng-sessions/reading.h"
#include "lttng-sessions/template.h"

/* A larger space is sampled, and not run whole. */
#define MOST_REPEATED_CONFIGS 200

struct cp_rounds {
	cp_experiment *experiment;
	GStrv programs[CP_SIDE_COUNT];
	cp_space *space;
	cp_run_plan *plan;
	gsl_rng *random;
	const cp_roles *roles;
	gboolean has_old_success;
	char *old_failure;
};

void cp_rounds_free(cp_rounds *rounds)
{
	if (rounds) {
		cp_experiment_free(rounds->experiment);
		g_strfreev(rounds->programs[CP_SIDE_GOOD]);
		g_strfreev(rounds->programs[CP_SIDE_BAD]);
		cp_run_plan_free(rounds->plan);
		cp_space_free(rounds->space);
		gsl_rng_free(rounds->random);
		g_free(rounds->old_failure);
		g_free(rounds);
	}
}

/* A study file may also say how much to record and what to trace, which does not apply here. */
static cp_experiment *open_experiment(const cp_invocation *invocation, cp_warnings *warnings,
				      GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) ignored = NULL;

	g_strv_builder_addv(builder, (const char **)cp_record_only_flags);
	for (const cp_parameter *parameter = cp_tracing_parameters; parameter->name; parameter++) {
		g_strv_builder_add(builder, parameter->name);
	}
	ignored = g_strv_builder_end(builder);
	return cp_experiment_new(invocation, (const char *const *)ignored, warnings, error);
}

static gboolean make_plan(cp_rounds *rounds, const cp_settings *settings, GError **error)
{
	cp_space *space = rounds->space = cp_settings_space(settings, error);

	if (!space || !cp_settings_constrain(settings, space, error)) {
		return FALSE;
	}
	if (cp_space_find(space, CP_VERSION_OPTION) >= 0) {
		return cp_fail_usage(error,
				     "\"" CP_VERSION_OPTION "\" tells the two commands apart. "
				     "Give that option another name.");
	}
	rounds->plan = cp_run_plan_new(space, cp_settings_integer(settings, "seed"), error);
	return rounds->plan != NULL;
}

static gboolean read_commands(cp_rounds *rounds, const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_space) space = cp_settings_space(invocation->settings, NULL);
	const size_t version = cp_space_add_variable(space, CP_VERSION_OPTION, FALSE);

	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		cp_space_add_value(space, version, cp_version_name(side));
		rounds->programs[side] = cp_template_split(invocation->operands[side], error);
		if (!rounds->programs[side]) {
			return FALSE;
		}
		cp_experiment_set_program(rounds->experiment,
					  (const char *const *)rounds->programs[side]);
		if (!cp_recipe_check(cp_experiment_recipe(rounds->experiment), space, error)) {
			return FALSE;
		}
	}
	return TRUE;
}

cp_rounds *cp_rounds_new(const cp_invocation *invocation, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_rounds) rounds = g_new0(cp_rounds, 1);

	if (g_strv_length(invocation->operands) != CP_SIDE_COUNT) {
		cp_fail_usage(error, "Give the old command and the new one, each in quotes, as in: "
				     "causalperf compare 'gzip -c -1 FILE' 'gzip -c -9 FILE'");
		return NULL;
	}
	rounds->experiment = open_experiment(invocation, warnings, error);
	if (!rounds->experiment || !make_plan(rounds, invocation->settings, error) ||
	    !read_commands(rounds, invocation, error)) {
		return NULL;
	}
	rounds->random = cp_random_new(cp_settings_integer(invocation->settings, "seed"), 1);
	return g_steal_pointer(&rounds);
}

size_t cp_rounds_config_count(const cp_rounds *rounds)
{
	g_autoptr(GArray) points = cp_space_count(rounds->space) > 0
					   ? cp_space_list(rounds->space, MOST_REPEATED_CONFIGS)
					   : NULL;

	return points ? points->len : 1;
}

static cp_config *next_config(const cp_rounds *rounds)
{
	return cp_space_config(rounds->space, cp_run_plan_next(rounds->plan));
}

static void choose_side(const cp_rounds *rounds, cp_side side, cp_config *config)
{
	cp_experiment_set_program(rounds->experiment, (const char *const *)rounds->programs[side]);
	cp_config_set(config, CP_VERSION_OPTION, cp_version_name(side));
}

gboolean cp_rounds_start(cp_rounds *rounds, const cp_roles *roles, GError **error)
{
	const cp_series series = {.minimize = roles->minimize, .maximize = roles->maximize};
	const size_t count = cp_experiment_warm_up_count(rounds->experiment, 1);
	g_autoptr(cp_config) config = next_config(rounds);
	gboolean is_ready = cp_experiment_start(rounds->experiment, &series, error);

	rounds->roles = roles;
	for (cp_side side = 0; is_ready && side < CP_SIDE_COUNT; side++) {
		choose_side(rounds, side, config);
		is_ready = cp_experiment_warm_up(rounds->experiment, config, count, error);
	}
	return is_ready;
}

static gboolean check_objectives(const cp_table *reading, const char *const *names, GError **error)
{
	for (; *names; names++) {
		if (!cp_table_match(reading, *names)) {
			return cp_fail_input(
				error,
				"The old command gave no %s. Every run gives wall_ms, cpu_ms and "
				"peak_memory_bytes. The program can print `causalperf: metric "
				"%s=NUMBER`, or --metric can find it in what it prints.",
				*names, *names);
		}
	}
	return TRUE;
}

static gboolean note_old_run(cp_rounds *rounds, const cp_table *reading, GError **error)
{
	if (rounds->has_old_success) {
		return TRUE;
	}
	if (cp_reading_get(reading, "status") != 0) {
		g_free(rounds->old_failure);
		rounds->old_failure = g_strdup(cp_experiment_last_failure(rounds->experiment));
		return TRUE;
	}
	rounds->has_old_success = TRUE;
	return check_objectives(reading, rounds->roles->minimize, error) &&
	       check_objectives(reading, rounds->roles->maximize, error);
}

/* With the time of each run, the changes of speed that both sides share can be divided out. */
static gboolean run_side(cp_rounds *rounds, cp_side side, cp_config *config, cp_table *pair,
			 GError **error)
{
	const double begin_ns = 1e3 * (double)g_get_monotonic_time();
	g_autoptr(cp_table) reading = NULL;

	choose_side(rounds, side, config);
	reading = cp_experiment_run(rounds->experiment, config, 0, error);
	if (!reading || (side == CP_SIDE_GOOD && !note_old_run(rounds, reading, error))) {
		return FALSE;
	}
	cp_reading_set(reading, CP_KIND_PLAIN, "begin_ns", begin_ns);
	cp_table_append(pair, reading);
	return TRUE;
}

gboolean cp_rounds_measure(cp_rounds *rounds, const cp_config *chosen, cp_table *runs,
			   GError **error)
{
	g_autoptr(cp_config) config = chosen ? cp_config_copy(chosen) : next_config(rounds);
	g_autofree size_t *order = cp_random_permutation(rounds->random, CP_SIDE_COUNT);
	g_autoptr(GPtrArray) sides = g_ptr_array_new_with_free_func((GDestroyNotify)cp_config_free);
	g_autoptr(cp_table) pair = cp_table_new();

	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		choose_side(rounds, side, config);
		g_ptr_array_add(sides, cp_config_copy(config));
	}
	cp_experiment_begin_round(rounds->experiment, sides, order);
	for (size_t turn = 0; turn < CP_SIDE_COUNT; turn++) {
		if (!run_side(rounds, order[turn], config, pair, error)) {
			return FALSE;
		}
	}
	cp_table_append(runs, pair);
	return TRUE;
}

static gboolean has_values(const cp_space *space, const int *point, const cp_config *where)
{
	for (size_t index = 0; index < cp_config_count(where); index++) {
		const int variable = cp_space_find(space, cp_config_name(where, index));

		if (variable >= 0 &&
		    point[variable] !=
			    cp_space_find_value(space, variable, cp_config_value(where, index))) {
			return FALSE;
		}
	}
	return TRUE;
}

cp_config *cp_rounds_find_config(cp_rounds *rounds, const cp_config *where)
{
	const int *point = cp_run_plan_next(rounds->plan);

	for (size_t tries = 0;
	     tries < 2 * MOST_REPEATED_CONFIGS && !has_values(rounds->space, point, where);
	     tries++) {
		point = cp_run_plan_next(rounds->plan);
	}
	return cp_space_config(rounds->space, point);
}

gboolean cp_rounds_sample(cp_rounds *rounds, const char *folder, GError **error)
{
	return cp_experiment_sample(rounds->experiment, folder, error);
}

gboolean cp_rounds_check_old(const cp_rounds *rounds, GError **error)
{
	return rounds->has_old_success ||
	       cp_fail_input(error,
			     "Every run of the old command has failed. %s If a run leaves files in "
			     "the way of the next, remove them with --prepare.",
			     rounds->old_failure);
}

void cp_rounds_finish(cp_rounds *rounds)
{
	cp_experiment_finish(rounds->experiment);
}
