/* SPDX-License-Identifier: MIT */
#include "cli/cluster/slurm.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/write.h"
#include "cli/cluster/sealed.h"
#include "lttng-sessions/files.h"
#include "lttng-sessions/interrupt.h"

/* Each question costs the controller, so they grow rarer: a pause is a tenth of the wait so far. */
#define PAUSE_DIVISOR 10
#define MIN_PAUSE_MS 250
#define MAX_PAUSE_MS 30000
/* A controller that restarts is silent for a while, and its jobs go on. */
#define MAX_UNANSWERED 20
/* The last line of the log of a task that succeeded. */
#define SUCCESS_LINE "Done."
#define QUOTED_LINES 4

typedef struct {
	char *number;
	/* Names the job's cluster if that is not the local one. Else NULL. */
	char *cluster_option;
} slurm_job;

/* Runs one of Slurm's commands, and returns what it printed. */
static char *ask_slurm(const char *const *words, GError **error)
{
	g_auto(GStrv) environment = g_get_environ();
	g_auto(GStrv) names = g_listenv();
	g_autofree char *answer = NULL;
	g_autofree char *complaint = NULL;
	g_autoptr(GError) cause = NULL;
	int status;

	/* The user's standing filters could hide the job. */
	for (char **name = names; *name; name++) {
		if (g_str_has_prefix(*name, "SQUEUE_") || g_str_has_prefix(*name, "SCANCEL_")) {
			environment = g_environ_unsetenv(environment, *name);
		}
	}
	if (!g_spawn_sync(NULL, (char **)words, environment, G_SPAWN_SEARCH_PATH, NULL, NULL,
			  &answer, &complaint, &status, &cause)) {
		cp_fail_input(error,
			      "%s. --slurm needs a machine with Slurm's commands, such as a login "
			      "node.",
			      cause->message);
		return NULL;
	}
	if (status != 0) {
		cp_fail_input(error, "%s failed: %s.", words[0],
			      g_strdelimit(g_strstrip(complaint), "\n", ' '));
		return NULL;
	}
	return g_strstrip(g_steal_pointer(&answer));
}

static char *write_script(const cp_slurm_array *array, GError **error)
{
	g_autoptr(GString) script = g_string_new("#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n");
	g_autofree char *path = NULL;

	for (size_t index = 0; array->commands[index]; index++) {
		g_string_append_printf(script, "%zu) (%s) ;;\n", index + 1, array->commands[index]);
	}
	g_string_append(script, "esac && echo " SUCCESS_LINE "\n");
	path = cp_sealed_name(array->folder, script->str, script->len, "sh");
	return cp_write_file(path, script->str, script->len, error) ? g_steal_pointer(&path) : NULL;
}

static gboolean add_user_options(GPtrArray *words, const cp_settings *settings, GError **error)
{
	for (const char *const *text = cp_settings_list(settings, "sbatch"); *text; text++) {
		g_auto(GStrv) options = NULL;

		if (**text != '-' || !g_shell_parse_argv(*text, NULL, &options, NULL)) {
			return cp_fail_usage(
				error,
				"--sbatch takes options, quoted as in a shell, such as "
				"\"--time=30\", not \"%s\".",
				*text);
		}
		for (char **option = options; *option; option++) {
			g_ptr_array_add(words, g_strdup(*option));
		}
	}
	return TRUE;
}

/* The user's options override those before them, but not those that the split depends on. */
static GPtrArray *sbatch_words(const cp_slurm_array *array, const cp_settings *settings,
			       GError **error)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = g_canonicalize_filename(array->folder, NULL);

	g_ptr_array_add(words, g_strdup("sbatch"));
	g_ptr_array_add(words, g_strconcat("--job-name=", array->name, NULL));
	if (array->option) {
		g_ptr_array_add(words, g_strdup(array->option));
	}
	if (!add_user_options(words, settings, error)) {
		return NULL;
	}
	g_ptr_array_add(words, g_strdup("--parsable"));
	g_ptr_array_add(words,
			g_strdup_printf("--array=1-%u", g_strv_length((GStrv)array->commands)));
	g_ptr_array_add(words, g_strconcat("--chdir=", folder, NULL));
	g_ptr_array_add(words, g_strdup("--output=slurm-%A_%a.log"));
	return g_steal_pointer(&words);
}

/* sbatch ends with "NUMBER" or "NUMBER;CLUSTER"; a site's wrapper may say more before it. */
static gboolean read_job(slurm_job *job, const char *answer, GError **error)
{
	const char *line = strrchr(answer, '\n') ? strrchr(answer, '\n') + 1 : answer;
	const size_t digit_count = strspn(line, "0123456789");

	if (digit_count == 0 || (line[digit_count] != '\0' && line[digit_count] != ';')) {
		return cp_fail_input(error,
				     "sbatch gave no job number, but \"%s\". Check the options of "
				     "--sbatch.",
				     line);
	}
	job->number = g_strndup(line, digit_count);
	if (line[digit_count] == ';') {
		job->cluster_option = g_strconcat("--clusters=", line + digit_count + 1, NULL);
	}
	return TRUE;
}

static gboolean submit(slurm_job *job, const cp_slurm_array *array, const cp_settings *settings,
		       GError **error)
{
	g_autoptr(GPtrArray) words = sbatch_words(array, settings, error);
	g_autofree char *script = words ? write_script(array, error) : NULL;
	g_autofree char *answer = NULL;

	if (!script) {
		return FALSE;
	}
	g_ptr_array_add(words, g_canonicalize_filename(script, NULL));
	g_ptr_array_add(words, NULL);
	answer = ask_slurm((const char *const *)words->pdata, error);
	unlink(script);
	return answer && read_job(job, answer, error);
}

/* Asks for all the user's jobs, since asking for one that Slurm has forgotten is an error. */
static gboolean count_tasks(const slurm_job *job, size_t *running, size_t *waiting, GError **error)
{
	g_autofree char *answer =
		ask_slurm((const char *const[]){"squeue", "--me", "--all", "--array", "--noheader",
						"--format=%F %t", job->cluster_option, NULL},
			  error);
	g_autofree char *prefix = g_strconcat(job->number, " ", NULL);
	g_auto(GStrv) lines = answer ? g_strsplit(answer, "\n", -1) : NULL;

	*running = *waiting = 0;
	for (char **line = lines; lines && *line; line++) {
		if (g_str_has_prefix(*line, prefix)) {
			*(g_str_has_suffix(*line, " PD") ? waiting : running) += 1;
		}
	}
	return answer != NULL;
}

static void pause_after(int64_t waited_us)
{
	struct pollfd signals = {.fd = cp_interrupt_descriptor(), .events = POLLIN};

	cp_interrupt_drain();
	if (!cp_interrupt_signal()) {
		poll(&signals, 1,
		     (int)CLAMP(waited_us / 1000 / PAUSE_DIVISOR, MIN_PAUSE_MS, MAX_PAUSE_MS));
	}
}

static gboolean cancel(const slurm_job *job, GError **error)
{
	g_autofree char *answer = ask_slurm(
		(const char *const[]){"scancel", job->number, job->cluster_option, NULL}, error);

	if (!answer) {
		g_prefix_error(error, "Slurm job %s may still be running. ", job->number);
		return FALSE;
	}
	return cp_fail_input(error, "Cancelled Slurm job %s. The same command does what is left.",
			     job->number);
}

static gboolean wait_for(const slurm_job *job, cp_progress_line *progress, GError **error)
{
	const int64_t start_us = g_get_monotonic_time();
	size_t unanswered_count = 0;

	while (!cp_interrupt_signal()) {
		g_autoptr(GError) cause = NULL;
		size_t running;
		size_t waiting;

		unanswered_count =
			count_tasks(job, &running, &waiting, &cause) ? 0 : unanswered_count + 1;
		if (unanswered_count == MAX_UNANSWERED) {
			return cp_fail_input(error,
					     "%s Slurm job %s may still be running. Once it has "
					     "ended, run the same command again.",
					     cause->message, job->number);
		}
		if (!cause && running + waiting == 0) {
			return TRUE;
		}
		if (!cause && cp_progress_line_is_due(progress)) {
			cp_progress_line_show(progress, "Tasks: %zu running, %zu waiting", running,
					      waiting);
		}
		pause_after(g_get_monotonic_time() - start_us);
	}
	return cancel(job, error);
}

char *cp_slurm_run(const cp_slurm_array *array, const cp_settings *settings, GError **error)
{
	const size_t task_count = g_strv_length((GStrv)array->commands);
	cp_progress_line progress = {0};
	slurm_job job = {0};

	cp_run_signals_catch();
	if (submit(&job, array, settings, error)) {
		fprintf(stderr, "Waiting for Slurm job %s, with %zu task%s.\n", job.number,
			task_count, cp_plural(task_count));
		if (!wait_for(&job, &progress, error)) {
			g_clear_pointer(&job.number, g_free);
		}
	}
	cp_progress_line_erase(&progress);
	cp_run_signals_release();
	g_free(job.cluster_option);
	/* Listing a folder makes NFS forget which files it last found missing there. */
	g_strfreev(cp_files_matching(array->folder, "*.log"));
	return job.number;
}

/* An error is wrapped over several lines, so it is quoted from its start. */
static char *last_words(const char *log)
{
	const char *start = g_strrstr(log, "causalperf: ");
	size_t line_count = 0;

	if (start) {
		start += strlen("causalperf: ");
	} else {
		for (start = log + strlen(log); start > log && line_count < QUOTED_LINES;) {
			line_count += *--start == '\n';
		}
	}
	return g_strstrip(g_strdelimit(g_utf8_make_valid(start, -1), "\n", ' '));
}

char *cp_slurm_explain_failure(const cp_slurm_array *array, const char *job)
{
	for (size_t index = 0; array->commands[index]; index++) {
		g_autofree char *path =
			g_strdup_printf("%s/slurm-%s_%zu.log", array->folder, job, index + 1);
		g_autofree char *log = cp_file_read_text(path);
		g_autofree char *ending = log ? last_words(log) : NULL;

		if (!log) {
			return g_strdup_printf("Task %zu left no log: it was cancelled before it "
					       "began, or its node cannot write in %s.",
					       index + 1, array->folder);
		}
		if (!g_str_has_suffix(log, SUCCESS_LINE)) {
			return g_strdup_printf("%s ends: \"%s\"", path, ending);
		}
	}
	return g_strdup_printf("Every task says that it succeeded, so %s may be slow to show what "
			       "other nodes write.",
			       array->folder);
}
