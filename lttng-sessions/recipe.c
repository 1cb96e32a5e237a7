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

static gboolean check_program(const cp_recipe *recipe, const char *name, GError **error)
{
	g_autofree char *path = g_find_program_in_path(name);
	/* Another step may make it, and an option may name it or its PATH. */
	const gboolean must_exist = !recipe->prepare[0] && !recipe->build[0] &&
				    cp_template_files_count(recipe->templates) == 0 &&
				    !recipe->environment[0] && !strchr(name, '{');

	if (must_exist && !path) {
		return cp_fail_input(error, "There is no program \"%s\" to run. %s", name,
				     strchr(name, ' ') ? "Give its arguments as separate words."
						       : "Check its name, and PATH.");
	}
	return TRUE;
}

static gboolean check_server(const cp_recipe *recipe, GError **error)
{
	g_auto(GStrv) words = NULL;

	if (!recipe->server) {
		return !recipe->ready || cp_fail_usage(error, "--ready needs a --server to test.");
	}
	words = cp_template_split(recipe->server, error);
	return words && check_program(recipe, words[0], error) &&
	       check_lines((const char *const[]){recipe->ready, NULL}, error);
}

gboolean cp_recipe_check(const cp_recipe *recipe, const cp_space *space, GError **error)
{
	if (!recipe->program[0]) {
		return cp_fail_usage(error, "Give the command to run after --.");
	}
	return check_program(recipe, recipe->program[0], error) && check_server(recipe, error) &&
	       check_lines(recipe->build, error) && check_lines(recipe->prepare, error) &&
	       check_lines(recipe->clean_up, error) && check_environment(recipe, space, error) &&
	       (!(recipe->affinity || recipe->policy || recipe->nice) ||
		check_scheduling(recipe, space, error));
}

static void add_paths(GStrvBuilder *paths, const char *const *texts)
{
	for (; *texts; texts++) {
		/* A path may be part of a flag, or of a script for a shell. */
		g_auto(GStrv) pieces = g_strsplit_set(*texts, " \t\n=,:;&|<>()'\"", -1);

		g_strv_builder_add(paths, *texts);
		g_strv_builder_addv(paths, (const char **)pieces);
	}
}

GStrv cp_recipe_paths(const cp_recipe *recipe, cp_steps steps)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

	if (steps & CP_STEP_BUILD) {
		add_paths(paths, recipe->build);
	}
	if (steps & CP_STEP_SERVER) {
		add_paths(paths, (const char *const[]){recipe->server, NULL});
	}
	if (steps & CP_STEP_PROGRAM) {
		add_paths(paths, recipe->program);
		add_paths(paths, (const char *const[]){recipe->input, NULL});
	}
	return g_strv_builder_end(paths);
}

/* Whether a step names the file, or else if `by_folder`, a folder that holds it. */
static gboolean names_file(const cp_recipe *recipe, cp_steps step, const char *file,
			   gboolean by_folder)
{
	g_auto(GStrv) paths = cp_recipe_paths(recipe, step);
	g_autofree char *wanted = g_canonicalize_filename(file, NULL);
	gboolean is_named = FALSE;

	for (char **path = paths; *path && !is_named; path++) {
		g_autofree char *whole = g_canonicalize_filename(*path, NULL);

		is_named = g_str_equal(whole, wanted) ||
			   (by_folder && **path && g_str_has_prefix(wanted, whole) &&
			    wanted[strlen(whole)] == '/');
	}
	return is_named;
}

/* In doubt a step reads the file: a needless restart costs time, and a missed one the truth. */
static gboolean is_read_by(const cp_recipe *recipe, const char *file, cp_steps steps)
{
	return !names_file(recipe, CP_STEP_ANY, file, FALSE) ||
	       names_file(recipe, steps, file, FALSE) ||
	       names_file(recipe, steps & ~CP_STEP_PROGRAM, file, TRUE);
}

static gboolean any_uses(const char *const *texts, const char *option)
{
	while (*texts && !cp_template_uses(*texts, option)) {
		texts++;
	}
	return *texts != NULL;
}

static gboolean reaches_program(const cp_recipe *recipe, const char *option)
{
	const char *const texts[] = {recipe->input, recipe->affinity,      recipe->policy,
				     recipe->nice,  recipe->cpu_frequency, recipe->cores_online};
	const char *const *const lists[] = {recipe->program, recipe->prepare, recipe->clean_up,
					    recipe->sysctl, recipe->sysfs};
	gboolean is_used = FALSE;

	for (size_t index = 0; index < G_N_ELEMENTS(texts); index++) {
		is_used |= texts[index] && cp_template_uses(texts[index], option);
	}
	for (size_t index = 0; index < G_N_ELEMENTS(lists); index++) {
		is_used |= any_uses(lists[index], option);
	}
	return is_used;
}

static gboolean passes(const char *entry, const char *option)
{
	return g_str_equal(entry, option) || cp_template_uses(entry, option);
}

gboolean cp_recipe_exports(const cp_recipe *recipe, const char *option)
{
	const char *const *entry = recipe->environment;

	while (*entry && !passes(*entry, option)) {
		entry++;
	}
	return *entry != NULL;
}

/* A build that is a script for a shell may name an option by its variable. */
static gboolean reaches_build(const cp_recipe *recipe, const char *option)
{
	g_autofree char *lines = g_strjoinv("\n", (GStrv)recipe->build);
	gboolean is_named = any_uses(recipe->build, option);

	for (const char *const *entry = recipe->environment; *entry && !is_named; entry++) {
		g_autofree char *name = g_regex_escape_string(*entry, (int)strcspn(*entry, "="));
		g_autofree char *pattern = g_strdup_printf("\\$\\{*%s\\b", name);

		is_named = passes(*entry, option) &&
			   g_regex_match_simple(pattern, lines, G_REGEX_RAW, 0);
	}
	return is_named;
}

gboolean cp_recipe_reaches(const cp_recipe *recipe, const char *option, cp_steps steps)
{
	steps &= CP_STEP_PROGRAM | (recipe->build[0] ? CP_STEP_BUILD : 0) |
		 (recipe->server ? CP_STEP_SERVER : 0);
	for (size_t index = 0; steps && index < cp_template_files_count(recipe->templates);
	     index++) {
		if (cp_template_files_use(recipe->templates, index, option) &&
		    is_read_by(recipe, cp_template_files_output(recipe->templates, index), steps)) {
			return TRUE;
		}
	}
	return ((steps & CP_STEP_BUILD) && reaches_build(recipe, option)) ||
	       ((steps & CP_STEP_SERVER) && cp_template_uses(recipe->server, option)) ||
	       ((steps & CP_STEP_PROGRAM) && reaches_program(recipe, option)) ||
	       ((steps & ~CP_STEP_BUILD) && cp_recipe_exports(recipe, option));
}

gboolean cp_recipe_uses(const cp_recipe *recipe, const char *option)
{
	return cp_recipe_reaches(recipe, option, CP_STEP_ANY);
}

cp_config *cp_recipe_unescape(const cp_recipe *recipe, const cp_config *config)
{
	cp_config *typed = cp_config_copy(config);

	for (size_t index = 0; recipe->escaped_values && index < cp_config_count(config); index++) {
		const char *value =
			cp_config_lookup(recipe->escaped_values, cp_config_value(config, index));

		if (value) {
			cp_config_set(typed, cp_config_name(config, index), value);
		}
	}
	return typed;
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
