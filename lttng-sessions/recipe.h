/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "base/space.h"
#include "base/warnings.h"
#include "lttng-sessions/scheduling.h"
#include "lttng-sessions/system.h"
#include "lttng-sessions/template-files.h"

/*
 * How to run a program under a configuration. It borrows its text, which may hold `{option}`.
 * Single texts may be NULL, and lists end with NULL.
 */
typedef struct {
	const char *const *program;
	const char *input;
	/* "NAME=VALUE", or "NAME" for the option of that name. */
	const char *const *environment;
	/* Command lines to run before and after each run. */
	const char *const *prepare;
	const char *const *clean_up;

	/* For each cp_value_as_text() that differs from its value, the value. May be NULL. */
	cp_config *escaped_values;

	/* What runs share (stage.h). The templates may be NULL. */
	cp_template_files *templates;
	const char *const *build;
	const char *server;
	const char *ready;
	/* How long the server may take to get ready, and to stop. */
	int64_t server_limit_ns;

	const char *affinity;
	const char *policy;
	const char *nice;

	const char *const *sysctl;
	const char *const *sysfs;
	const char *cpu_frequency;
	const char *cores_online;
	/* The folder that holds proc and sys. */
	const char *system_root;

	const char *const *metric_patterns;
	int64_t time_limit_ns;
	gboolean shows_output;
} cp_recipe;

/* Finds the mistakes that can be found before anything runs. */
gboolean cp_recipe_check(const cp_recipe *recipe, const cp_space *space, GError **error);

/* Whether the option's value gets to the program or the system in any way. */
gboolean cp_recipe_uses(const cp_recipe *recipe, const char *option);

/* A set of the commands that an option can reach. */
typedef enum {
	CP_STEP_BUILD = 1 << 0,
	CP_STEP_SERVER = 1 << 1,
	CP_STEP_PROGRAM = 1 << 2,
	CP_STEP_ANY = CP_STEP_BUILD | CP_STEP_SERVER | CP_STEP_PROGRAM,
} cp_steps;

/*
 * Whether it reaches one of these. A template reaches those that name its file, a build or server
 * that names its folder, and all if none names the file. A variable reaches a build that names it.
 */
gboolean cp_recipe_reaches(const cp_recipe *recipe, const char *option, cp_steps steps);

/* Whether the option's value is in an environment variable. */
gboolean cp_recipe_exports(const cp_recipe *recipe, const char *option);

/* The pieces of these commands that could be paths, with `{option}` left in. */
GStrv cp_recipe_paths(const cp_recipe *recipe, cp_steps steps);

/* The configuration with each value as the user typed it. */
cp_config *cp_recipe_unescape(const cp_recipe *recipe, const cp_config *config);

/* This process's environment with the recipe's variables, and `preload` first in LD_PRELOAD. */
GStrv cp_recipe_environment(const cp_recipe *recipe, const cp_config *config, const char *preload);

gboolean cp_recipe_scheduling(const cp_recipe *recipe, const cp_config *config,
			      cp_scheduling *scheduling, GError **error);

gboolean cp_recipe_changes_system(const cp_recipe *recipe);
gboolean cp_recipe_set_system(const cp_recipe *recipe, const cp_config *config, cp_system *system,
			      GError **error);
