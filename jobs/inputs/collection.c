/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/collection.h"

#include "base/numerics.h"
#include "base/text.h"
#include "base/units.h"
#include "jobs/parameters/reading.h"
#include "sink/calls/observer.h"
#include "sink/diagnosis.h"
#include "sink/layout.h"
#include "sink/samples/columns.h"
#include "sink/samples/observer.h"
#include "sink/waits/follower.h"

/* The year 2001. A clock that reads less counts from a boot, and tells no date. */
#define EARLIEST_DATE_S 1e9
/* The job's, those of samples, `waits` and `functions`, and NULL. */
#define MAX_OBSERVERS 5
/* Results of a live session may take a quarter of the time at most, or reading would fall behind.
 */
#define UPDATE_COST_FACTOR 3

struct cp_collection {
	const cp_settings *settings;
	const cp_job *job;
	cp_reading *reading;
	cp_readout *readout;
	cp_sample_store *samples;
	cp_observer *observers[MAX_OBSERVERS];
	size_t observer_count;
	gboolean has_job_observer;
	cp_progress_line progress;

	gboolean is_live;
	int64_t next_update_us;
	size_t rows_shown;
};

static gboolean add_observers(cp_collection *collection, GError **error)
{
	const cp_job *job = collection->job;

	if (cp_settings_flag(collection->settings, "waits")) {
		collection->observers[collection->observer_count++] =
			cp_wait_columns_observer_new();
	}
	if (cp_settings_flag(collection->settings, "functions")) {
		const cp_call_options options = {
			.symbol_paths = cp_settings_list(collection->settings, "symbols"),
			.adds_columns = TRUE,
			.adds_span_columns = TRUE};

		collection->observers[collection->observer_count++] =
			cp_call_observer_new(&options);
	}
	if (job && job->observe) {
		g_autoptr(GError) cause = NULL;
		cp_observer *observer = job->observe(collection->settings, &cause);

		if (cause) {
			g_propagate_error(error, g_steal_pointer(&cause));
			return FALSE;
		}
		collection->has_job_observer = observer != NULL;
		collection->observers[collection->observer_count] = observer;
		collection->observer_count += observer != NULL;
	}
	return TRUE;
}

cp_collection *cp_collection_new(const cp_settings *settings, const cp_job *job, GError **error)
{
	g_autoptr(cp_collection) collection = g_new0(cp_collection, 1);

	collection->settings = settings;
	collection->job = job;
	collection->readout = cp_readout_new();
	collection->samples =
		cp_sample_store_new(cp_settings_is_given(settings, "sample-rate")
					    ? cp_settings_number(settings, "sample-rate")
					    : 0);
	collection->reading =
		cp_reading_from_settings(settings, collection->readout->warnings, error);
	if (!collection->reading || !add_observers(collection, error)) {
		return NULL;
	}
	return g_steal_pointer(&collection);
}

void cp_collection_free(cp_collection *collection)
{
	if (collection) {
		cp_progress_line_erase(&collection->progress);
		CP_NOTIFY(collection->observers, free)
		cp_reading_free(collection->reading);
		cp_readout_free(collection->readout);
		cp_sample_store_free(collection->samples);
		g_free(collection);
	}
}

cp_reading *cp_collection_reading(const cp_collection *collection)
{
	return collection->reading;
}

cp_readout *cp_collection_readout(const cp_collection *collection)
{
	return collection->readout;
}

cp_sample_store *cp_collection_samples(const cp_collection *collection)
{
	return collection->samples;
}

void cp_collection_observe_samples(cp_collection *collection)
{
	/* The job's stays last. */
	for (size_t index = collection->observer_count++; index > 0; index--) {
		collection->observers[index] = collection->observers[index - 1];
	}
	collection->observers[0] = cp_sample_observer_new(collection->samples, collection->reading);
}

cp_progress_line *cp_collection_progress(cp_collection *collection)
{
	return &collection->progress;
}

gboolean cp_collection_is_serial(const cp_collection *collection)
{
	for (size_t index = 0; index < collection->observer_count; index++) {
		if (collection->observers[index]->finish) {
			return TRUE;
		}
	}
	return collection->has_job_observer;
}

gboolean cp_collection_needs_windows(const cp_collection *collection)
{
	return !collection->has_job_observer ||
	       !collection->observers[collection->observer_count - 1]->needs_no_windows;
}

cp_timeline *cp_collection_new_timeline(const cp_collection *collection)
{
	return cp_timeline_new(collection->reading, collection->observers,
			       cp_table_row_count(collection->readout->table));
}

/* Several documents in a row would not be one that a program can read. */
static gboolean can_update(const cp_collection *collection)
{
	const cp_settings *settings = collection->settings;

	return collection->job && !collection->has_job_observer &&
	       cp_settings_duration_ns(settings, "update") > 0 &&
	       ((cp_settings_declares(settings, "output") &&
		 cp_settings_is_given(settings, "output")) ||
		(cp_settings_declares(settings, "format") &&
		 g_str_equal(cp_settings_text(settings, "format"), "text")));
}

/* Early on there are too few windows for a result, so a failure here is not reported. */
static void show_result_so_far(cp_collection *collection, const cp_readout *current)
{
	g_autoptr(cp_readout) all = cp_readout_new();
	g_autoptr(cp_output) output = cp_output_for_settings(collection->settings);
	g_autoptr(cp_recording) recording = NULL;
	cp_table *table;

	cp_readout_add(all, collection->readout);
	cp_readout_add(all, current);
	table = cp_layout_table(all, collection->reading, NULL);
	if (!table) {
		return;
	}
	recording = cp_recording_new(table, cp_warnings_new());
	cp_numerics_init();
	if (collection->job->run(collection->settings, recording, output, NULL)) {
		if (!cp_settings_is_given(collection->settings, "output")) {
			g_string_append_c(cp_output_text(output), '\n');
		}
		cp_progress_line_erase(&collection->progress);
		cp_output_deliver(output, NULL);
	}
}

static void update_if_due(cp_collection *collection, const cp_readout *current)
{
	const size_t row_count = cp_table_row_count(current->table);
	const int64_t start_us = g_get_monotonic_time();
	int64_t end_us;

	if (row_count == collection->rows_shown || start_us < collection->next_update_us ||
	    !can_update(collection)) {
		return;
	}
	show_result_so_far(collection, current);
	end_us = g_get_monotonic_time();
	collection->rows_shown = row_count;
	collection->next_update_us =
		end_us + MAX(cp_settings_duration_ns(collection->settings, "update") / 1000,
			     UPDATE_COST_FACTOR * (end_us - start_us));
}

cp_flow cp_collection_step(cp_collection *collection, cp_merge *merge)
{
	const cp_flow flow = cp_merge_step(merge);
	const cp_timeline *timeline = cp_merge_timeline(merge);
	const cp_readout *current = cp_timeline_readout(timeline);

	collection->is_live |= flow == CP_FLOW_WAITS;
	if (collection->is_live && (flow == CP_FLOW_WAITS || flow == CP_FLOW_GOES_ON)) {
		update_if_due(collection, current);
	}
	if (cp_progress_line_is_due(&collection->progress)) {
		const size_t row_count = cp_table_row_count(collection->readout->table) +
					 cp_table_row_count(current->table);

		cp_progress_line_show(
			&collection->progress, "Reading: %s events, %zu window%s",
			cp_figure_number((double)cp_timeline_event_count(timeline)).text, row_count,
			cp_plural(row_count));
	}
	return flow;
}

void cp_collection_interrupt(cp_collection *collection)
{
	if (!collection->is_live) {
		cp_warn(collection->readout->warnings, "interrupted",
			"Reading was interrupted. The result is of the windows read until then.");
	}
}

gboolean cp_collection_finish_observers(cp_collection *collection, cp_readout *readout,
					GError **error)
{
	for (cp_observer **observer = collection->observers; *observer; observer++) {
		if ((*observer)->finish &&
		    !(*observer)->finish(*observer, readout->table, readout->warnings, error)) {
			return FALSE;
		}
	}
	if (cp_sample_store_tree(collection->samples)) {
		cp_sampled_columns_add(readout->table, cp_sample_store_tree(collection->samples));
		cp_sample_store_warn(collection->samples, readout->warnings);
	}
	return TRUE;
}

static cp_table *finish_table(cp_collection *collection, GError **error)
{
	cp_readout *readout = collection->readout;

	if (readout->error) {
		g_propagate_error(error, g_steal_pointer(&readout->error));
		return NULL;
	}
	if (!cp_diagnose(readout, collection->reading, cp_collection_needs_windows(collection),
			 error)) {
		return NULL;
	}
	if (!cp_collection_finish_observers(collection, readout, error)) {
		return NULL;
	}
	return cp_layout_table(readout, collection->reading, error);
}

static void note_origin(cp_origin *origin, const cp_table *table, const cp_readout *readout)
{
	const char *host = cp_config_lookup(readout->notes, "recording-host");
	const cp_column *begins = cp_table_lookup(table, "begin_ns");
	const double seconds =
		begins && cp_column_is_numeric(begins) && cp_table_row_count(table) > 0
			? cp_column_numbers(begins)[0] / 1e9
			: 0;

	origin->host = host && *host ? g_strdup(host) : NULL;
	if (seconds > EARLIEST_DATE_S && seconds < G_MAXUINT32) {
		g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc((gint64)seconds);

		origin->date = g_date_time_format(time, "%F");
	}
}

cp_recording *cp_collection_finish(cp_collection *collection, GError **error)
{
	cp_table *table = finish_table(collection, error);
	cp_recording *recording;

	cp_progress_line_erase(&collection->progress);
	if (!table) {
		cp_print_warnings(collection->readout->warnings);
		return NULL;
	}
	recording = cp_recording_new(table, g_steal_pointer(&collection->readout->warnings));
	cp_recording_take_samples(recording, g_steal_pointer(&collection->samples));
	cp_recording_set_rules(recording, collection->reading->rules);
	note_origin(cp_recording_origin(recording), table, collection->readout);
	if (collection->has_job_observer) {
		cp_recording_take_observer(
			recording,
			g_steal_pointer(&collection->observers[--collection->observer_count]));
	}
	return recording;
}
