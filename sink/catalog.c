/* SPDX-License-Identifier: MIT */
#include "sink/catalog.h"

#include "sink/clocks.h"
#include "sink/label.h"

struct cp_catalog {
	cp_consumer consumer;
	cp_timeline *timeline;
	GPtrArray *traces;
	GPtrArray *classes;
	GPtrArray *streams;
	/* By input, how many of its streams have not ended. */
	GArray *open_counts;
	GStringChunk *texts;
	/* Both of text; a position in them is a number. */
	GPtrArray *hostnames;
	GPtrArray *input_paths;
	/* Whether each recording is an input, and whether each labelled one is. */
	gboolean separates_all;
	gboolean separates_labelled;
	/* The input of the others, or SIZE_MAX while there is none. */
	size_t common_input;
	gboolean is_aligned;
};

static const char *keep(cp_catalog *catalog, const char *text)
{
	return text ? g_string_chunk_insert(catalog->texts, text) : NULL;
}

static size_t number_for(GPtrArray *texts, const char *text)
{
	guint index;

	if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, &index)) {
		index = texts->len;
		g_ptr_array_add(texts, g_strdup(text));
	}
	return index;
}

static size_t find_input(cp_catalog *catalog, const char *location)
{
	g_autofree char *labelled = catalog->separates_labelled ? cp_label_find(location) : NULL;
	const gboolean is_apart = labelled || catalog->separates_all;
	g_autofree char *top = NULL;

	if (!is_apart && catalog->common_input != SIZE_MAX) {
		return catalog->common_input;
	}
	top = cp_label_find_top(location);
	if (!is_apart) {
		catalog->common_input = number_for(catalog->input_paths, top);
	}
	return number_for(catalog->input_paths, top);
}

static const char *usual_clock_name(const char *name)
{
	if (g_strcmp0(name, "unknown") == 0) {
		return "";
	}
	return g_strcmp0(name, "mono") == 0 ? "monotonic" : name;
}

static cp_trace *add_trace(cp_consumer *consumer, const cp_trace *description)
{
	cp_catalog *catalog = (cp_catalog *)consumer;
	const gboolean is_file = g_file_test(description->location, G_FILE_TEST_IS_REGULAR);
	cp_trace *trace;

	/* The source component of a file makes a trace for each iterator, but it is the same one.
	 */
	for (size_t index = 0; is_file && index < catalog->traces->len; index++) {
		trace = catalog->traces->pdata[index];
		if (g_str_equal(trace->location, description->location)) {
			return trace;
		}
	}
	trace = g_memdup2(description, sizeof(*description));
	trace->hostname = keep(catalog, trace->hostname);
	trace->session = keep(catalog, trace->session);
	trace->location = keep(catalog, trace->location);
	trace->clock_name = keep(catalog, usual_clock_name(trace->clock_name));
	trace->host = *trace->hostname ? number_for(catalog->hostnames, trace->hostname) : 0;
	trace->input = find_input(catalog, trace->location);
	trace->input_path = catalog->input_paths->pdata[trace->input];
	trace->first_ns = CP_NO_TIME;
	trace->last_ns = CP_NO_TIME;
	g_ptr_array_add(catalog->traces, trace);
	g_array_set_size(catalog->open_counts, MAX(catalog->open_counts->len, trace->input + 1));
	if (catalog->is_aligned) {
		cp_clocks_align(trace, catalog->traces, cp_timeline_readout(catalog->timeline));
	}
	return trace;
}

static cp_stream *add_stream(cp_consumer *consumer, cp_trace *trace, const char *name)
{
	cp_catalog *catalog = (cp_catalog *)consumer;
	cp_stream *stream = g_new(cp_stream, 1);

	*stream = (cp_stream){trace, keep(catalog, name), FALSE};
	g_ptr_array_add(catalog->streams, stream);
	g_array_index(catalog->open_counts, size_t, trace->input)++;
	return stream;
}

static void add_event_name(cp_consumer *consumer, cp_trace *trace, const char *name)
{
	trace->has_markers |= g_str_equal(name, "causalperf:window_begin");
	cp_timeline_expect(((cp_catalog *)consumer)->timeline, trace, name);
}

static void add_class(cp_consumer *consumer, cp_event_class *class)
{
	cp_catalog *catalog = (cp_catalog *)consumer;

	g_ptr_array_add(catalog->classes, class);
	cp_timeline_declare(catalog->timeline, class);
}

static cp_history_need need_of(cp_consumer *consumer, const cp_event_class *class)
{
	return cp_timeline_need(((cp_catalog *)consumer)->timeline, class);
}

cp_catalog *cp_catalog_new(cp_timeline *timeline, const char *input_path)
{
	const cp_reading *reading = cp_timeline_reading(timeline);
	cp_catalog *catalog = g_new0(cp_catalog, 1);

	catalog->consumer = (cp_consumer){
		.add_trace = add_trace,
		.add_stream = add_stream,
		.add_event_name = add_event_name,
		.add_class = add_class,
		.failure = &cp_timeline_readout(timeline)->error,
		.need_of = need_of,
	};
	catalog->timeline = timeline;
	catalog->traces = g_ptr_array_new_with_free_func(g_free);
	catalog->classes = g_ptr_array_new_with_free_func((GDestroyNotify)cp_event_class_free);
	catalog->streams = g_ptr_array_new_with_free_func(g_free);
	catalog->open_counts = g_array_new(FALSE, TRUE, sizeof(size_t));
	catalog->texts = g_string_chunk_new(PATH_MAX);
	catalog->hostnames = g_ptr_array_new_with_free_func(g_free);
	catalog->input_paths = g_ptr_array_new_with_free_func(g_free);
	catalog->separates_all = !input_path && reading->per_trace;
	catalog->separates_labelled = !input_path && cp_reading_uses_labels(reading);
	catalog->common_input =
		input_path ? number_for(catalog->input_paths, input_path) : SIZE_MAX;
	return catalog;
}

void cp_catalog_free(cp_catalog *catalog)
{
	g_ptr_array_unref(catalog->traces);
	g_ptr_array_unref(catalog->classes);
	g_ptr_array_unref(catalog->streams);
	g_array_unref(catalog->open_counts);
	g_string_chunk_free(catalog->texts);
	g_ptr_array_unref(catalog->hostnames);
	g_ptr_array_unref(catalog->input_paths);
	g_free(catalog);
}

cp_consumer *cp_catalog_consumer(cp_catalog *catalog)
{
	return &catalog->consumer;
}

const GPtrArray *cp_catalog_traces(const cp_catalog *catalog)
{
	return catalog->traces;
}

void cp_catalog_align(cp_catalog *catalog)
{
	for (size_t index = 0; index < catalog->traces->len; index++) {
		cp_clocks_align(catalog->traces->pdata[index], catalog->traces,
				cp_timeline_readout(catalog->timeline));
	}
	catalog->is_aligned = TRUE;
}

void cp_catalog_end_stream(cp_catalog *catalog, cp_stream *stream)
{
	const size_t input = stream->trace->input;

	if (!stream->has_ended && --g_array_index(catalog->open_counts, size_t, input) == 0 &&
	    catalog->open_counts->len > 1) {
		cp_timeline_end_input(catalog->timeline, input, TRUE);
	}
	stream->has_ended = TRUE;
}
