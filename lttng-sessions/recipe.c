/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/recipe.h"

#include <string.h>

#include "base/error.h"
#include "lttng-sessions/template.h"

gboolean cp_recipe_scheduling(const cp_recipe *recipe, const cp_config *config,
			      cp_scheduling *scheduling, GError **error)
{
	g_autofree char *affinity = cp_template_expand(recipe->affinity, config);
	g_autofree char *policy = cp_template_expand(recipe->policy, config);
	g_autofree char *nice = cp_template_expand(recipe->nice, config);

	return cp_scheduling_parse(scheduling, affinity, policy, nice, error);
}

static gboolean check_lines(const char *const *lines, GError **error)
{
	for (; *lines; lines++) {
		g_auto(GStrv) words = cp_template_split(*lines, error);

		if (!words) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean check_environment(const cp_recipe *recipe, const cp_space *space, GError **error)
{
	for (const char *const *entry = recipe->environment; *entry; entry++) {
		if (**entry == '=' || (!strchr(*entry, '=') && cp_space_find(space, *entry) < 0)) {
			return cp_fail_usage(
				error,
				"--env takes NAME=VALUE or the name of an option, not \"%s\".",
				*entry);
		}
	}
	return TRUE;
}

/* Tries each value once, so that a bad one is not found an hour into a study. */
static gboolean check_scheduling(const cp_recipe *recipe, const cp_space *space, GError **error)
{
	g_autofree int *point = g_new0(int, cp_space_count(space));
	cp_scheduling scheduling;

	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		for (size_t level = cp_space_value_count(space, variable); level-- > 0;) {
			g_autoptr(cp_config) config = NULL;

			point[variable] = (int)level;
			config = cp_space_config(space, point);
			if (!cp_recipe_scheduling(recipe, config, &scheduling, error)) {
				return FALSE;
			}
		}
	}
	return TRUE;
}

gboolean cp_recipe_check(const cp_recipe *recipe, const cp_space *space, GError **error)
{
	const char *name = recipe->program[0];
	g_autofree char *path = name ? g_find_program_in_path(name) : NULL;
	/* --prepare may build it, and an option may name it or its PATH. */
	const gboolean must_exist =
		name && !recipe->prepare[0] && !recipe->environment[0] && !strchr(name, '{');

	if (!name) {
		return cp_fail_usage(error, "Give the command to run after --.");
	}
	if (must_exist && !path) {
		return cp_fail_input(error, "There is no program \"%s\" to run. %s", name,
				     strchr(name, ' ') ? "Give its arguments as separate words."
						       : "Check its name, and PATH.");
	}
	return check_lines(recipe->prepare, error) && check_lines(recipe->clean_up, error) &&
	       check_environment(recipe, space, error) &&
	       (!(recipe->affinity || recipe->policy || recipe->nice) ||
		check_scheduling(recipe, space, error));
}

gboolean cp_recipe_uses(const cp_recipe *recipe, const char *option)
{
	const char *const texts[] = {recipe->input, recipe->affinity,      recipe->policy,
				     recipe->nice,  recipe->cpu_frequency, recipe->cores_online};
	const char *const *const lists[] = {recipe->program,  recipe->environment, recipe->prepare,
					    recipe->clean_up, recipe->sysctl,      recipe->sysfs};
	gboolean is_used = g_strv_contains(recipe->environment, option);

	for (size_t index = 0; index < G_N_ELEMENTS(texts); index++) {
		is_used |= texts[index] && cp_template_uses(texts[index], option);
	}
	for (size_t index = 0; index < G_N_ELEMENTS(lists); index++) {
		for (const char *const *text = lists[index]; *text; text++) {
			is_used |= cp_template_uses(*text, option);
		}
	}
	return is_used;
}

GStrv cp_recipe_environment(const cp_recipe *recipe, const cp_config *config, const char *preload)
{
	GStrv environment = g_get_environ();

	for (const char *const *entry = recipe->environment; *entry; entry++) {
		const char *equals = strchr(*entry, '=');
		g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
		g_autofree char *option = g_strconcat("{", name, "}", NULL);
		g_autofree char *value = cp_template_expand(equals ? equals + 1 : option, config);

		environment = g_environ_setenv(environment, name, value, TRUE);
	}
	if (preload && *preload) {
		g_autofree char *libraries =
			g_strjoin(":", preload, g_environ_getenv(environment, "LD_PRELOAD"), NULL);

		environment = g_environ_setenv(environment, "LD_PRELOAD", libraries, TRUE);
	}
	return environment;
}

gboolean cp_recipe_changes_system(const cp_recipe *recipe)
{
	return recipe->sysctl[0] || recipe->sysfs[0] || recipe->cpu_frequency ||
	       recipe->cores_online;
}

gboolean cp_recipe_set_system(const cp_recipe *recipe, const cp_config *config, cp_system *system,
			      GError **error)
{
	/* The files of an offline core cannot be written, and one that comes online needs its
	 * frequency. */
	const struct {
		const char *const *texts;
		gboolean (*set)(cp_system *system, const char *text, GError **error);
	} steps[] = {
		{recipe->sysctl, cp_system_set_sysctl},
		{recipe->sysfs, cp_system_set_sysfs},
		{(const char *const[]){recipe->cores_online, NULL}, cp_system_set_cores},
		{(const char *const[]){recipe->cpu_frequency, NULL}, cp_system_set_frequency},
	};

	for (size_t step = 0; step < G_N_ELEMENTS(steps); step++) {
		for (const char *const *text = steps[step].texts; *text; text++) {
			g_autofree char *expanded = cp_template_expand(*text, config);

			if (!steps[step].set(system, expanded, error)) {
				return FALSE;
			}
		}
	}
	return TRUE;
}
