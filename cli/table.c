/* SPDX-License-Identifier: MIT */

/* `causalperf table` is the job of that name, unless its inputs are to be read in parts. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/cluster/slurm.h"
#include "cli/cluster/tasks.h"
#include "cli/command.h"
#include "jobs/inputs/interrupt.h"
#include "jobs/inputs/workers.h"

extern const cp_job cp_table_job;

typedef struct {
	cp_input_plan plan;
	const char *folder;
	/* Of cp_stored_part, and pointers to those that have yet to be made. */
	GArray *parts;
	GPtrArray *left;
} split;

static void clear_split(split *self)
{
	g_clear_pointer(&self->left, g_ptr_array_unref);
	g_clear_pointer(&self->parts, g_array_unref);
	cp_input_plan_clear(&self->plan);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(split, clear_split)

static gboolean plan(split *self, const cp_invocation *invocation, GError **error)
{
	self->folder = cp_settings_text(invocation->settings, "parts");
	if (!cp_input_plan_plan(&self->plan, (const char *const *)invocation->operands,
				invocation->settings, &cp_table_job, error)) {
		return FALSE;
	}
	if (self->plan.is_interrupted) {
		return cp_fail_input(error, "Interrupted before anything was read.");
	}
	self->parts = cp_parts_plan(&self->plan, self->folder, error);
	if (!self->parts || !cp_task_make_folder(self->folder, error)) {
		return FALSE;
	}
	self->left = cp_parts_left(self->parts);
	if (self->left->len < self->parts->len) {
		fprintf(stderr, "%s has %u of the %u parts already.\n", self->folder,
			self->parts->len - self->left->len, self->parts->len);
	}
	return TRUE;
}

static GStrv write_tasks(const split *self, GError **error)
{
	const cp_input *input =
		self->parts->len == 1 ? g_array_index(self->parts, cp_stored_part, 0).input : NULL;
	g_autoptr(cp_warnings) warnings = cp_warnings_new();

	/* Naming the folder that holds the traces is an easy slip, which leaves the cluster idle.
	 */
	if (input && input->feeds->len > 1) {
		cp_warn(warnings, "one-task",
			"The %u traces count as one recording, so one task reads them all. If they "
			"are separate, name each one, as in FOLDER/*.",
			input->feeds->len);
	}
	cp_print_warnings(warnings);
	return cp_tasks_write(&self->plan, self->left,
			      cp_settings_integer(self->plan.settings, "tasks"), self->folder,
			      error);
}

static gboolean print_tasks(const split *self, GError **error)
{
	g_auto(GStrv) commands = write_tasks(self, error);
	g_autoptr(cp_output) output = cp_output_new(NULL, NULL);

	for (char **command = commands; commands && *command; command++) {
		g_string_append_printf(cp_output_text(output), "%s\n", *command);
	}
	return commands && cp_output_deliver(output, error);
}

static gboolean make_parts_on_slurm(const split *self, GError **error)
{
	g_auto(GStrv) commands = write_tasks(self, error);
	const cp_slurm_array array = {
		.name = "causalperf-table",
		.commands = (const char *const *)commands,
		.folder = self->folder,
	};
	g_autofree char *job = commands ? cp_slurm_run(&array, self->plan.settings, error) : NULL;
	g_autoptr(GPtrArray) left = job ? cp_parts_left(self->parts) : NULL;
	g_autofree char *reason = NULL;

	if (!left || left->len == 0) {
		return left != NULL;
	}
	reason = cp_slurm_explain_failure(&array, job);
	return cp_fail_input(error,
			     "Slurm job %s left %u of %u inputs unread; the same command reads "
			     "only those. %s",
			     job, left->len, self->parts->len, reason);
}

static cp_readout *make_part(void *data, size_t index)
{
	const split *self = data;
	const cp_stored_part *part = self->left->pdata[index];
	g_autoptr(cp_readout) readout =
		cp_part_make(part->path, part->input, self->plan.settings,
			     cp_collection_reading(self->plan.collection)->names_traces);
	cp_readout *outcome = cp_readout_new();

	outcome->error = g_steal_pointer(&readout->error);
	return outcome;
}

static gboolean make_parts_here(split *self, GError **error)
{
	const unsigned wanted = (unsigned)cp_settings_integer(self->plan.settings, "jobs");
	cp_progress_line *progress = cp_collection_progress(self->plan.collection);
	g_autoptr(GPtrArray) outcomes = NULL;
	gboolean is_interrupted;

	cp_interrupt_catch();
	outcomes = cp_workers_run(self->left->len, wanted > 0 ? wanted : g_get_num_processors(),
				  make_part, self, progress);
	is_interrupted = cp_interrupt_happened();
	cp_interrupt_release();
	cp_progress_line_erase(progress);
	if (is_interrupted) {
		return cp_fail_input(error, "Interrupted. The same command reads what is left.");
	}
	for (size_t index = 0; index < outcomes->len; index++) {
		cp_readout *outcome = outcomes->pdata[index];

		if (outcome && outcome->error) {
			g_propagate_error(error, g_steal_pointer(&outcome->error));
			return FALSE;
		}
	}
	return TRUE;
}

static int merge(split *self, GError **error)
{
	g_autoptr(GPtrArray) readouts =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_readout_free);
	g_autoptr(cp_recording) recording = NULL;

	g_ptr_array_set_size(readouts, (int)self->plan.inputs->len);
	for (size_t index = 0; index < self->parts->len; index++) {
		const cp_stored_part *part = &g_array_index(self->parts, cp_stored_part, index);

		readouts->pdata[part->index] = cp_part_load(part->path);
	}
	recording = cp_input_plan_read(&self->plan, readouts, error);
	if (!recording || !cp_job_run(&cp_table_job, self->plan.settings, recording, NULL, error)) {
		return EXIT_FAILURE;
	}
	return cp_recording_is_cut_short(recording) ? CP_EXIT_INTERRUPTED : EXIT_SUCCESS;
}

static int read_in_parts(const cp_invocation *invocation, GError **error)
{
	g_auto(split) self = {0};

	if (!plan(&self, invocation, error)) {
		return EXIT_FAILURE;
	}
	if (cp_settings_flag(invocation->settings, "print-tasks")) {
		return print_tasks(&self, error) ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	if (self.left->len > 0 &&
	    !(cp_settings_flag(invocation->settings, "slurm") ? make_parts_on_slurm(&self, error)
							      : make_parts_here(&self, error))) {
		return EXIT_FAILURE;
	}
	return merge(&self, error);
}

static gboolean check_flags(const cp_invocation *invocation, GError **error)
{
	const cp_settings *settings = invocation->settings;
	const gboolean submits = cp_settings_flag(settings, "slurm");
	const gboolean prints = cp_settings_flag(settings, "print-tasks");

	if (submits && prints) {
		return cp_fail_usage(error, "Choose one of --slurm and --print-tasks.");
	}
	if (cp_settings_is_given(settings, "task") &&
	    (submits || prints || invocation->operands[0])) {
		return cp_fail_usage(error,
				     "A task knows its inputs and flags. Give --task alone.");
	}
	if (cp_settings_is_given(settings, "sbatch") && !submits) {
		return cp_fail_usage(error, "--sbatch needs --slurm.");
	}
	if (cp_settings_is_given(settings, "tasks") && !submits && !prints) {
		return cp_fail_usage(error, "--tasks needs --slurm or --print-tasks. On one "
					    "machine, use --jobs.");
	}
	return TRUE;
}

static int run(const cp_invocation *invocation, GError **error)
{
	const cp_settings *settings = invocation->settings;

	if (!check_flags(invocation, error)) {
		return EXIT_FAILURE;
	}
	if (cp_settings_is_given(settings, "task")) {
		return cp_task_run(cp_settings_text(settings, "task"), error) ? EXIT_SUCCESS
									      : EXIT_FAILURE;
	}
	if (cp_settings_flag(settings, "slurm") || cp_settings_flag(settings, "print-tasks") ||
	    cp_settings_is_given(settings, "parts")) {
		return read_in_parts(invocation, error);
	}
	return cp_command_run_job(&cp_table_job, invocation, error);
}

const cp_command cp_table_command = {.synopsis = &cp_table_job.synopsis, .main = run};
