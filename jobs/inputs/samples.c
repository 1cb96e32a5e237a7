/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/samples.h"

#include "jobs/parameters/reading.h"
#include "source/perf/chains.h"
#include "table/server.h"

typedef struct {
	gboolean has_samples;
	gboolean has_events;
} feed_contents;

static void examine(const cp_input *input, feed_contents *contents)
{
	for (size_t index = 0; index < input->feeds->len; index++) {
		const cp_feed *feed = input->feeds->pdata[index];
		const cp_perf_content content = feed->kind == CP_FEED_FILE
							? cp_perf_content_of(feed->paths->pdata[0])
							: CP_PERF_SAMPLES_NO_TIME;

		contents->has_samples |= content != CP_PERF_SAMPLES_NO_TIME;
		contents->has_events |= content != CP_PERF_SAMPLES_ONLY_TIME;
	}
}

/* Whether each file is to be a window. */
static gboolean prepare(cp_collection *collection, const feed_contents *contents)
{
	cp_reading *reading = cp_collection_reading(collection);
	const gboolean is_whole = contents->has_samples && !contents->has_events &&
				  cp_reading_is_open(reading) && reading->scope == CP_SCOPE_ALL;

	if (contents->has_samples) {
		cp_collection_observe_samples(collection);
	}
	if (is_whole) {
		cp_reading_take_whole_inputs(reading);
	}
	return is_whole;
}

void cp_samples_plan(cp_collection *collection, GPtrArray *inputs)
{
	feed_contents contents = {0};

	for (size_t index = 0; index < inputs->len; index++) {
		examine(inputs->pdata[index], &contents);
	}
	if (prepare(collection, &contents)) {
		cp_inputs_split_feeds(inputs);
	}
}

void cp_samples_plan_part(cp_collection *collection, const cp_input *input)
{
	feed_contents contents = {0};

	examine(input, &contents);
	prepare(collection, &contents);
}

static size_t next_row(const cp_collection *collection)
{
	return cp_table_row_count(cp_collection_readout(collection)->table);
}

cp_readout *cp_samples_read_folded(cp_collection *collection, const char *path)
{
	cp_sample_store *store = cp_collection_samples(collection);
	cp_readout *readout = cp_readout_new();
	g_autoptr(cp_folded) folded = cp_folded_read(path, &readout->error);

	if (folded) {
		const size_t row = cp_table_add_row(readout->table);

		cp_sample_store_add(store, folded, "");
		cp_column_set_number(cp_table_ensure_column(readout->table, CP_DURATION_HEADER,
							    CP_COLUMN_NUMBERS),
				     row, cp_sample_store_end_row(store, next_row(collection)));
	}
	return readout;
}

/* An input is a study's folder, its table, or one of its traces. NULL if it has no samples. */
static char *find_samples(const cp_input *input)
{
	g_autofree char *name = g_path_get_basename(input->path);
	const gboolean is_part = g_str_equal(name, "runs.csv") || g_str_has_prefix(name, "trace-");
	g_autofree char *study = is_part ? g_path_get_dirname(input->path) : g_strdup(input->path);
	g_autofree char *samples = g_build_filename(study, "samples", NULL);

	return g_file_test(samples, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&samples) : NULL;
}

/* Whether there is such a file. */
static gboolean add_file(cp_sample_store *store, const char *folder, double window,
			 const char *prefix, cp_readout *readout)
{
	g_autofree char *path = g_strdup_printf("%s/%.0f.%sfolded", folder, window, prefix);
	g_autoptr(cp_folded) folded = g_file_test(path, G_FILE_TEST_EXISTS)
					      ? cp_folded_read(path, cp_readout_failure(readout))
					      : NULL;

	if (folded) {
		cp_sample_store_add(store, folded, prefix);
	}
	return folded != NULL;
}

void cp_samples_join_study(cp_collection *collection, const cp_input *input, cp_readout *readout)
{
	const cp_column *windows = cp_table_lookup(readout->table, "window");
	/* Windows that were cut otherwise are not the runs. */
	const gboolean has_runs =
		input->feeds->len == 0 || cp_reading_is_open(cp_collection_reading(collection));
	g_autofree char *folder = windows && has_runs ? find_samples(input) : NULL;

	for (size_t row = 0; folder && !readout->error && row < cp_table_row_count(readout->table);
	     row++) {
		cp_sample_store *store = cp_collection_samples(collection);
		const double window = cp_column_numbers(windows)[row];
		const gboolean has_own = add_file(store, folder, window, "", readout);

		if (add_file(store, folder, window, CP_SERVER_PREFIX, readout) || has_own) {
			cp_sample_store_end_row(store, next_row(collection) + row);
		}
	}
}
