/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/chores.h"

#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "lttng-sessions/child.h"
#include "lttng-sessions/printed.h"
#include "lttng-sessions/processes.h"
#include "lttng-sessions/reading.h"
#include "lttng-sessions/template.h"

/*
 * Marks whatever the commands start. Adopting those processes, as is done for the program, would
 * let a daemon that forks during a run pass for one of the program's.
 */
#define MARK_VARIABLE "CAUSALPERF_STUDY"
#define MAX_NAMED_PROCESSES 4

struct cp_chores {
	const cp_recipe *recipe;
	cp_warnings *warnings;
	cp_printed *printed;
	/* NULL until a command has run. */
	char *mark;
	const char *running;
	cp_progress_line progress;
};

cp_chores *cp_chores_new(const cp_recipe *recipe, cp_warnings *warnings)
{
	cp_chores *chores = g_new0(cp_chores, 1);

	chores->recipe = recipe;
	chores->warnings = warnings;
	chores->printed = cp_printed_new((const char *const[]){NULL}, warnings, NULL);
	return chores;
}

static void warn_of_survivors(const cp_chores *chores)
{
	g_autofree char *entry = g_strconcat(MARK_VARIABLE "=", chores->mark, NULL);
	g_autoptr(GArray) survivors = cp_processes_with_variable(entry);
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);

	for (size_t index = 0; index < survivors->len; index++) {
		const cp_process_state *process =
			&g_array_index(survivors, cp_process_state, index);
		g_autofree char *name = g_utf8_make_valid(process->name, -1);

		g_ptr_array_add(names, g_strdup_printf("%s (process %d)", name, process->pid));
	}
	if (names->len > 0) {
		g_autofree char *list =
			cp_join_some((const char *const *)names->pdata, MAX_NAMED_PROCESSES);

		cp_warn(chores->warnings, "still-running",
			"The commands around the runs have left these running: %s. End them if they "
			"are not meant to stay. What --server starts is always stopped.",
			list);
	}
}

void cp_chores_free(cp_chores *chores)
{
	if (chores) {
		if (chores->mark) {
			warn_of_survivors(chores);
		}
		cp_printed_free(chores->printed);
		g_free(chores->mark);
		g_free(chores);
	}
}

/* Gives the status, or -1. */
static int run(cp_chores *chores, const char *line, const cp_config *config, cp_child child,
	       GError **error)
{
	g_auto(GStrv) words = cp_template_expand_line(line, config);
	g_auto(GStrv) environment = cp_recipe_environment(chores->recipe, config, NULL);
	g_autoptr(cp_table) reading = NULL;

	chores->mark = chores->mark ? chores->mark : g_uuid_string_random();
	environment = g_environ_setenv(environment, MARK_VARIABLE, chores->mark, TRUE);
	child.words = (const char *const *)words;
	child.environment = (const char *const *)environment;
	child.data = chores;
	chores->running = words[0];
	chores->progress = (cp_progress_line){0};
	reading = cp_child_run(&child, error);
	cp_progress_line_erase(&chores->progress);
	return reading ? (int)cp_reading_get(reading, "status") : -1;
}

static gboolean run_all(cp_chores *chores, const cp_config *config, gboolean is_clean_up,
			GError **error)
{
	const cp_recipe *recipe = chores->recipe;
	const cp_child child = {.time_limit_ns = recipe->time_limit_ns,
				.outlasts_interrupt = is_clean_up};

	for (const char *const *line = is_clean_up ? recipe->clean_up : recipe->prepare; *line;
	     line++) {
		const int status = run(chores, *line, config, child, error);
		g_autofree char *ending = cp_child_describe_ending(&child, status);
		g_autofree char *settings = cp_config_to_text(config);

		if (status != 0) {
			return status > 0 &&
			       cp_fail_input(error,
					     "The --%s command \"%s\" %s%s%s. Correct it, so that "
					     "every run starts from the same state.",
					     is_clean_up ? "clean-up" : "prepare", *line, ending,
					     *settings ? " for " : "", settings);
		}
	}
	return TRUE;
}

gboolean cp_chores_prepare(cp_chores *chores, const cp_config *config, GError **error)
{
	return run_all(chores, config, FALSE, error);
}

gboolean cp_chores_clean_up(cp_chores *chores, const cp_config *config, GError **error)
{
	return run_all(chores, config, TRUE, error);
}

static void take_output(G_GNUC_UNUSED int stream, const char *bytes, size_t length, void *data)
{
	const cp_chores *chores = data;

	cp_printed_feed(chores->printed, STDERR_FILENO, bytes, length);
	if (chores->recipe->shows_output) {
		fwrite(bytes, 1, length, stderr);
	}
}

static void show_progress(void *data)
{
	cp_chores *chores = data;

	if (!chores->recipe->shows_output && cp_progress_line_is_due(&chores->progress)) {
		cp_progress_line_show(&chores->progress, "Waiting for %s", chores->running);
	}
}

int cp_chores_run(cp_chores *chores, const char *line, const cp_config *config, int64_t limit_ns,
		  char **tail, GError **error)
{
	const cp_child child = {
		.time_limit_ns = limit_ns, .on_output = take_output, .on_tick = show_progress};
	const int status = run(chores, line, config, child, error);
	g_autoptr(cp_table) unwanted = cp_reading_new();
	g_autofree char *last_words = cp_printed_finish(chores->printed, unwanted);

	if (tail) {
		g_free(*tail);
		*tail = g_steal_pointer(&last_words);
	}
	return status;
}
