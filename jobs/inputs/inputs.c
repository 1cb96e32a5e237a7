/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/inputs.h"

#include "base/error.h"
#include "jobs/inputs/interrupt.h"
#include "jobs/inputs/pipeline.h"
#include "jobs/inputs/timelines.h"
#include "jobs/inputs/workers.h"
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

/* The output of `perf stat` is one run, whose configuration only its name can tell. */
static void label_table(cp_harvest *harvest, const char *path)
{
	g_autoptr(cp_config) label = cp_label_read(path, &harvest->error);

	for (size_t index = 0; label && index < cp_config_count(label); index++) {
		g_autofree char *header = cp_label_header(cp_config_name(label, index));
		cp_column *column;

		if (cp_table_lookup(harvest->table, header)) {
			continue;
		}
		column = cp_table_ensure_column(harvest->table, header, CP_COLUMN_TEXT);
		for (size_t row = 0; row < cp_table_row_count(harvest->table); row++) {
			cp_column_set_text(column, row, cp_config_value(label, index));
		}
	}
}

static cp_harvest *read_input(const cp_batch *work, size_t index, cp_pipeline_step step)
{
	const cp_input *input = work->inputs->pdata[index];
	cp_harvest *harvest;
	cp_table *table;

	if (input->feeds->len > 0) {
		return cp_pipeline_run(input, cp_collection_new_intake(work->collection), step,
				       work->collection);
	}
	harvest = cp_harvest_new();
	table = cp_table_read(input->path, harvest->warnings, &harvest->error);
	if (table) {
		cp_table_free(harvest->table);
		harvest->table = table;
	}
	if (table && cp_collection_reading(work->collection)->per_trace) {
		label_table(harvest, input->path);
	}
	return harvest;
}

static cp_harvest *read_in_worker(void *work, size_t index)
{
	return read_input(work, index, step_quietly);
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
static void check_contribution(const cp_batch *work, const cp_input *input, cp_harvest *harvest)
{
	const cp_reading *reading = cp_collection_reading(work->collection);
	const gboolean expects_windows =
		reading->begin_event || reading->ranges || cp_reading_is_sliced(reading) ||
		g_hash_table_contains(harvest->events, "causalperf:window_begin");

	if (input->feeds->len == 0 || cp_table_row_count(harvest->table) > 0 || harvest->error ||
	    cp_interrupt_happened() || !cp_collection_needs_windows(work->collection)) {
		return;
	}
	if (expects_windows || harvest->tallies[CP_TALLY_BEGUN] > 0) {
		cp_warn(harvest->warnings, "no-windows", "%s gave no window.", input->path);
	} else {
		cp_config_set(harvest->notes, "stray-input", input->path);
	}
}

static void gather(const cp_batch *work, size_t index, cp_harvest *harvest)
{
	if (work->inputs->len > 1) {
		check_contribution(work, work->inputs->pdata[index], harvest);
	}
	cp_harvest_add(cp_collection_harvest(work->collection), harvest);
}

static unsigned choose_worker_count(const cp_batch *work)
{
	const unsigned wanted = (unsigned)cp_settings_integer(work->settings, "jobs");

	if (cp_collection_is_serial(work->collection)) {
		return 1;
	}
	return MIN(MIN(wanted > 0 ? wanted : g_get_num_processors(), MAX_WORKERS),
		   count_timelines(work->inputs));
}

static void read_all(cp_batch *work, GPtrArray *given)
{
	const unsigned worker_count = given ? 1 : choose_worker_count(work);
	const cp_harvest *total = cp_collection_harvest(work->collection);
	g_autoptr(GPtrArray) harvests = given ? g_ptr_array_ref(given) : NULL;

	if (worker_count > 1) {
		harvests = cp_workers_run(work->inputs->len, worker_count, read_in_worker, work,
					  cp_collection_progress(work->collection));
	}
	for (size_t index = 0; index < work->inputs->len && !total->error; index++) {
		g_autoptr(cp_harvest) harvest = NULL;

		if (harvests) {
			harvest = g_steal_pointer(&harvests->pdata[index]);
		}
		if (!harvest && !cp_interrupt_happened()) {
			harvest = read_input(work, index, step_with_progress);
		}
		if (harvest) {
			gather(work, index, harvest);
		}
	}
}

/* A saved table is what it is; it can only gain rates and a label. */
static void warn_of_unused_flags(const cp_settings *settings, cp_warnings *warnings)
{
	for (const cp_parameter *parameter = cp_reading_parameters; parameter->name; parameter++) {
		if (cp_settings_is_given(settings, parameter->name) &&
		    !g_str_equal(parameter->name, "rate") &&
		    !g_str_equal(parameter->name, "per-trace")) {
			cp_warn(warnings, "flag-unused",
				"--%s applies to traces, so it did nothing to these tables.",
				parameter->name);
		}
	}
}

gboolean cp_batch_plan(cp_batch *work, const char *const *paths, const cp_settings *settings,
		       const cp_job *job, GError **error)
{
	cp_reading *reading;

	if (!*paths) {
		return cp_fail_usage(error, "Name at least one trace or table.");
	}
	work->settings = settings;
	work->collection = cp_collection_new(settings, job, error);
	if (!work->collection) {
		return FALSE;
	}
	work->inputs = g_ptr_array_new_with_free_func((GDestroyNotify)cp_input_free);
	for (; *paths; paths++) {
		if (!cp_discover(work->inputs, *paths, error)) {
			return FALSE;
		}
	}
	reading = cp_collection_reading(work->collection);
	if (count_timelines(work->inputs) == 0) {
		warn_of_unused_flags(settings, cp_collection_harvest(work->collection)->warnings);
	}
	cp_interrupt_catch();
	cp_join_timelines(work->inputs, reading);
	reading->names_traces |= count_timelines(work->inputs) > 1;
	work->is_interrupted = cp_interrupt_happened();
	cp_interrupt_release();
	return TRUE;
}

cp_recording *cp_batch_read(cp_batch *work, GPtrArray *harvests, GError **error)
{
	cp_interrupt_catch();
	if (!work->is_interrupted) {
		read_all(work, harvests);
	}
	if (work->is_interrupted || cp_interrupt_happened()) {
		cp_collection_interrupt(work->collection);
	}
	cp_interrupt_release();
	return cp_collection_finish(work->collection, error);
}

void cp_batch_clear(cp_batch *work)
{
	g_clear_pointer(&work->collection, cp_collection_free);
	g_clear_pointer(&work->inputs, g_ptr_array_unref);
}

cp_recording *cp_inputs_read(const char *const *paths, const cp_settings *settings,
			     const cp_job *job, GError **error)
{
	g_auto(cp_batch) work = {0};

	return cp_batch_plan(&work, paths, settings, job, error) ? cp_batch_read(&work, NULL, error)
								 : NULL;
}
