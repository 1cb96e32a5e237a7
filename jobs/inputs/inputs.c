/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/inputs.h"

#include <math.h>

#include "base/advice.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "jobs/inputs/interrupt.h"
#include "jobs/inputs/pipeline.h"
#include "jobs/inputs/samples.h"
#include "jobs/inputs/standby.h"
#include "jobs/inputs/studies.h"
#include "jobs/inputs/timelines.h"
#include "jobs/inputs/workers.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "sink/label.h"
#include "table/read.h"

/* Each worker holds a pipe, and they must leave most of a low limit on open files free. */
#define MAX_WORKERS 64

static cp_flow step_with_progress(void *collection, cp_merge *merge)
{
	return cp_collection_step(collection, merge);
}

static cp_flow step_quietly(G_GNUC_UNUSED void *collection, cp_merge *merge)
{
	return cp_merge_step(merge);
}

/* Folded stacks, or the output of `perf stat`, are one run, whose configuration only its name can
 * tell. */
static void label_table(cp_readout *readout, const char *path)
{
	g_autoptr(cp_config) label = cp_label_read(path, &readout->error);

	for (size_t index = 0; label && index < cp_config_count(label); index++) {
		g_autofree char *header = cp_label_header(cp_config_name(label, index));
		cp_column *column;

		if (cp_table_lookup(readout->table, header)) {
			continue;
		}
		column = cp_table_ensure_column(readout->table, header, CP_COLUMN_TEXT);
		for (size_t row = 0; row < cp_table_row_count(readout->table); row++) {
			cp_column_set_text(column, row, cp_config_value(label, index));
		}
	}
}

static cp_table *read_table(const char *path, size_t index, gboolean is_quiet, cp_readout *readout)
{
	G_GNUC_UNUSED g_autoptr(cp_progress_ticker) ticker =
		is_quiet ? NULL : cp_progress_ticker_new("Reading");
	cp_table *table;

	/* It is read whole or not at all, so Ctrl-C waits only if other inputs are at stake. */
	cp_interrupt_defer(is_quiet || index > 0);
	table = cp_table_read(path, readout->warnings, &readout->error);
	cp_interrupt_defer(TRUE);
	return table;
}

static cp_readout *read_input(const cp_input_plan *plan, size_t index, cp_pipeline_step step)
{
	const cp_input *input = plan->inputs->pdata[index];
	cp_readout *readout;
	cp_table *table;

	if (input->feeds->len > 0) {
		return cp_pipeline_run(input, cp_collection_new_timeline(plan->collection), step,
				       plan->collection);
	}
	if (cp_is_folded_file(input->path)) {
		cp_interrupt_blame_faults_on(input->path);
		readout = cp_samples_read_folded(plan->collection, input->path);
		cp_interrupt_blame_faults_on(NULL);
		if (!readout->error) {
			label_table(readout, input->path);
		}
		return readout;
	}
	readout = cp_readout_new();
	table = read_table(input->path, index, step == step_quietly, readout);
	if (table) {
		cp_table_free(readout->table);
		readout->table = table;
	}
	if (table && cp_collection_reading(plan->collection)->per_trace) {
		label_table(readout, input->path);
	}
	return readout;
}

/* The inputs from `first` on. */
typedef struct {
	const cp_input_plan *plan;
	size_t first;
	unsigned threads_each;
} input_range;

static cp_readout *read_in_worker(void *data, size_t index)
{
	const input_range *range = data;

	/* The other workers have the other cores. */
	cp_collection_reading(range->plan->collection)->thread_count = range->threads_each;
	return read_input(range->plan, range->first + index, step_quietly);
}

static size_t count_timelines(const GPtrArray *inputs)
{
	size_t count = 0;

	for (size_t index = 0; index < inputs->len; index++) {
		count += ((const cp_input *)inputs->pdata[index])->feeds->len > 0;
	}
	return count;
}

/* A trace without markers that overlaps none with them would add zeros, or nothing, in silence. */
static void check_contribution(const cp_input_plan *plan, const cp_input *input,
			       cp_readout *readout)
{
	const cp_reading *reading = cp_collection_reading(plan->collection);
	const gboolean expects_windows =
		!cp_reading_is_open(reading) ||
		((const cp_window_rule *)reading->rules->pdata[0])->is_chosen ||
		g_hash_table_contains(readout->events, "causalperf:window_begin");

	if (cp_table_row_count(readout->table) > 0 || readout->error || cp_interrupt_happened() ||
	    !cp_collection_needs_windows(plan->collection)) {
		return;
	}
	if (expects_windows || readout->tallies[CP_TALLY_BEGUN] > 0) {
		cp_warn(readout->warnings, "no-windows", "%s gave no window.", input->path);
	} else {
		cp_config_set(readout->notes, "stray-input", input->path);
	}
}

static void gather(const cp_input_plan *plan, size_t index, cp_readout *readout)
{
	const cp_input *input = plan->inputs->pdata[index];

	if (plan->inputs->len > 1 && input->feeds->len == 0) {
		cp_table_name_input(readout->table, input->path);
	} else if (plan->inputs->len > 1) {
		check_contribution(plan, input, readout);
	}
	cp_samples_join_study(plan->collection, input, readout);
	cp_readout_add(cp_collection_readout(plan->collection), readout);
}

static unsigned choose_worker_count(const cp_input_plan *plan)
{
	const unsigned wanted = (unsigned)cp_settings_integer(plan->settings, "jobs");

	if (cp_collection_is_serial(plan->collection)) {
		return 1;
	}
	return MIN(MIN(wanted > 0 ? wanted : g_get_num_processors(), MAX_WORKERS),
		   count_timelines(plan->inputs));
}

/* Whether the next input may decide what the later ones need: an observer, or a rule. */
static gboolean is_undecided(const cp_reading *reading)
{
	const cp_window_rule *rule = reading->rules->pdata[0];

	return *reading->standby || (reading->config_event && cp_reading_is_open(reading) &&
				     !rule->is_chosen && !rule->is_confirmed);
}

/* The table of a study has no traced events, which is not to say that none happened. */
static void blank_traced_events(cp_table *table, const GArray *untraced_rows)
{
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		cp_column *column = cp_table_column(table, index);
		const cp_column_kind kind = cp_column_get_kind(column);

		if (kind != CP_KIND_COUNT && kind != CP_KIND_TIME && kind != CP_KIND_SUM) {
			continue;
		}
		for (size_t place = 0; place < untraced_rows->len; place++) {
			cp_column_set_number(column, g_array_index(untraced_rows, size_t, place),
					     NAN);
		}
	}
}

static void read_all(cp_input_plan *plan, GPtrArray *given)
{
	const unsigned worker_count = given ? 1 : choose_worker_count(plan);
	const cp_readout *total = cp_collection_readout(plan->collection);
	g_autoptr(GPtrArray) readouts = given ? g_ptr_array_ref(given) : NULL;
	input_range rest = {plan, 0,
			    cp_collection_reading(plan->collection)->thread_count /
				    MAX(worker_count, 1)};
	g_autoptr(GArray) untraced_rows = g_array_new(FALSE, FALSE, sizeof(size_t));

	for (size_t index = 0; index < plan->inputs->len && !total->error; index++) {
		size_t row = cp_table_row_count(total->table);
		g_autoptr(cp_readout) readout = NULL;

		if (!readouts && worker_count > 1 && !cp_interrupt_happened() &&
		    !is_undecided(cp_collection_reading(plan->collection))) {
			rest.first = index;
			readouts = cp_workers_run(plan->inputs->len - index, worker_count,
						  read_in_worker, &rest,
						  cp_collection_progress(plan->collection));
		}
		if (readouts) {
			readout = g_steal_pointer(&readouts->pdata[index - rest.first]);
		}
		if (!readout && !cp_interrupt_happened()) {
			readout = read_input(plan, index, step_with_progress);
		}
		if (readout) {
			gather(plan, index, readout);
		}
		if (cp_is_table_of_study(((const cp_input *)plan->inputs->pdata[index])->path)) {
			for (; row < cp_table_row_count(total->table); row++) {
				g_array_append_val(untraced_rows, row);
			}
		}
	}
	blank_traced_events(total->table, untraced_rows);
}

/* A saved table is what it is; it can only gain rates and a label. */
static void warn_of_unused_flags(const cp_settings *settings, cp_warnings *warnings)
{
	for (const cp_parameter *parameter = cp_reading_parameters; parameter->name; parameter++) {
		if (cp_settings_is_given(settings, parameter->name) &&
		    !g_str_equal(parameter->name, "rate") &&
		    !g_str_equal(parameter->name, "sample-rate") &&
		    !g_str_equal(parameter->name, "per-trace")) {
			cp_warn(warnings, "flag-unused",
				"--%s applies to traces, so it did nothing to these tables.",
				parameter->name);
		}
	}
}

gboolean cp_input_plan_plan(cp_input_plan *plan, const char *const *paths,
			    const cp_settings *settings, const cp_job *job, GError **error)
{
	cp_reading *reading;
	gboolean has_markers;

	if (!*paths) {
		return cp_fail_usage(error, "Name at least one trace or table.");
	}
	plan->settings = settings;
	plan->job = job;
	plan->paths = paths;
	plan->collection = cp_collection_new(settings, job, error);
	if (!plan->collection) {
		return FALSE;
	}
	plan->inputs = g_ptr_array_new_with_free_func((GDestroyNotify)cp_input_free);
	for (; *paths; paths++) {
		if (!cp_discover(plan->inputs, *paths, error)) {
			return FALSE;
		}
	}
	if (plan->uses_study_tables) {
		g_autoptr(GPtrArray) studies = cp_studies_find(plan->paths);

		cp_studies_use_tables(studies, plan->inputs);
	}
	cp_samples_plan(plan->collection, plan->inputs);
	reading = cp_collection_reading(plan->collection);
	if (count_timelines(plan->inputs) == 0) {
		warn_of_unused_flags(settings, cp_collection_readout(plan->collection)->warnings);
	}
	cp_interrupt_catch();
	has_markers = cp_join_timelines(plan->inputs, reading);
	reading->names_traces |= count_timelines(plan->inputs) > 1;
	plan->is_interrupted = cp_interrupt_happened();
	cp_interrupt_release();
	/* Tables and several runs have options, and an observer would cost them their workers. */
	if (count_timelines(plan->inputs) < plan->inputs->len ||
	    (plan->inputs->len > 1 && (has_markers || reading->per_trace))) {
		return TRUE;
	}
	return cp_standby_start(plan->collection, job, settings, error);
}

static void read_until_interrupted(cp_input_plan *plan, GPtrArray *readouts)
{
	cp_interrupt_catch();
	if (!plan->is_interrupted) {
		read_all(plan, readouts);
	}
	plan->is_interrupted |= cp_interrupt_happened();
	if (plan->is_interrupted) {
		cp_collection_interrupt(plan->collection);
	}
	cp_interrupt_release();
}

static size_t count_marked_runs(const cp_readout *readout)
{
	const size_t ends =
		GPOINTER_TO_SIZE(g_hash_table_lookup(readout->events, "causalperf:window_end"));

	return ends - MIN(ends, readout->tallies[CP_TALLY_UNMATCHED]);
}

char *cp_inputs_find_damage(const char *folder, size_t run_count)
{
	static const cp_parameter *const groups[] = {cp_reading_parameters, cp_compute_parameters,
						     NULL};
	const char *const paths[] = {folder, NULL};
	g_autoptr(cp_settings) defaults = cp_settings_new(groups);
	g_auto(cp_input_plan) plan = {0};
	size_t count = 0;

	if (cp_input_plan_plan(&plan, paths, defaults, NULL, NULL) &&
	    count_timelines(plan.inputs) > 0) {
		const cp_readout *total = cp_collection_readout(plan.collection);

		read_until_interrupted(&plan, NULL);
		if (total->error && !plan.is_interrupted) {
			return g_strdup_printf("The trace in %s is damaged.", folder);
		}
		count = count_marked_runs(total) > 0 ? cp_table_row_count(total->table) : 0;
	}
	return count >= run_count || plan.is_interrupted
		       ? NULL
		       : g_strdup_printf("The trace in %s is damaged: it has %zu of the %zu run%s.",
					 folder, count, run_count, cp_plural(run_count));
}

/* The reading that was asked for can only raise a doubt, since its flags may be to blame. */
static char *find_damaged_study(const cp_input_plan *plan)
{
	const cp_readout *total = cp_collection_readout(plan->collection);
	g_autoptr(GPtrArray) studies = cp_studies_find(plan->paths);
	g_autofree size_t *counts = g_new0(size_t, studies->len);
	size_t run_count = 0;
	char *damage = NULL;

	for (size_t index = 0; index < studies->len; index++) {
		if (cp_study_was_traced(studies->pdata[index])) {
			counts[index] = cp_study_run_count(studies->pdata[index]);
			run_count += counts[index];
		}
	}
	if (!total->error && count_marked_runs(total) == run_count) {
		return NULL;
	}
	for (size_t index = 0; index < studies->len && !damage; index++) {
		damage = counts[index] > 0
				 ? cp_inputs_find_damage(studies->pdata[index], counts[index])
				 : NULL;
	}
	return damage;
}

/* All the studies then go without their traces, or the events would seem to stop in one. */
static gboolean replace_damaged_studies(cp_input_plan *plan, GError **error)
{
	const cp_reading *reading = cp_collection_reading(plan->collection);
	g_autofree char *damage =
		plan->is_interrupted || reading->partial ? NULL : find_damaged_study(plan);

	if (!damage) {
		return TRUE;
	}
	if (!cp_reading_is_open(reading) || !cp_collection_needs_windows(plan->collection)) {
		cp_warn(cp_collection_readout(plan->collection)->warnings, "trace-damaged", "%s",
			damage);
		return TRUE;
	}
	cp_input_plan_clear(plan);
	plan->uses_study_tables = TRUE;
	if (!cp_input_plan_plan(plan, plan->paths, plan->settings, plan->job, error)) {
		return FALSE;
	}
	cp_warn(cp_collection_readout(plan->collection)->warnings, "trace-damaged", "%s %s", damage,
		cp_advice(CP_RUNS_FILE
			  " was read instead, which has every run but no traced events. "
			  "--partial reads what is left of the trace."));
	read_until_interrupted(plan, NULL);
	return TRUE;
}

cp_recording *cp_input_plan_read(cp_input_plan *plan, GPtrArray *readouts, GError **error)
{
	read_until_interrupted(plan, readouts);
	if (!replace_damaged_studies(plan, error)) {
		return NULL;
	}
	return cp_standby_finish(plan->collection, plan->job, plan->settings, error);
}

void cp_input_plan_clear(cp_input_plan *plan)
{
	g_clear_pointer(&plan->collection, cp_collection_free);
	g_clear_pointer(&plan->inputs, g_ptr_array_unref);
}

cp_recording *cp_inputs_read(const char *const *paths, const cp_settings *settings,
			     const cp_job *job, GError **error)
{
	g_auto(cp_input_plan) plan = {0};

	return cp_input_plan_plan(&plan, paths, settings, job, error)
		       ? cp_input_plan_read(&plan, NULL, error)
		       : NULL;
}
