/* SPDX-License-Identifier: MIT */
#include "sink/babeltrace/traces.h"

#include "sink/label.h"

struct cp_traces {
	GPtrArray *list;
	GHashTable *by_handle;
	/* Both of text; a position in them is a number. */
	GPtrArray *hostnames;
	GPtrArray *input_paths;
	/* Whether each recording is an input, and whether each labelled one is. */
	gboolean separates_all;
	gboolean separates_labelled;
	/* The input of the others, or SIZE_MAX while there is none. */
	size_t common_input;
};

static void free_trace(void *data)
{
	cp_clocked_trace *trace = data;

	g_free(trace->location);
	g_free(trace->clock_name);
	g_free(trace->session);
	g_free(trace);
}

static void release_handle(void *handle)
{
	bt_trace_put_ref(handle);
}

cp_traces *cp_traces_new(const char *input_path, const cp_reading *reading)
{
	cp_traces *traces = g_new0(cp_traces, 1);

	traces->list = g_ptr_array_new_with_free_func(free_trace);
	traces->by_handle = g_hash_table_new_full(NULL, NULL, release_handle, NULL);
	traces->hostnames = g_ptr_array_new_with_free_func(g_free);
	traces->input_paths = g_ptr_array_new_with_free_func(g_free);
	traces->separates_all = !input_path && reading->per_trace;
	traces->separates_labelled = !input_path && cp_reading_uses_labels(reading);
	traces->common_input = input_path ? 0 : SIZE_MAX;
	if (input_path) {
		g_ptr_array_add(traces->input_paths, g_strdup(input_path));
	}
	return traces;
}

void cp_traces_free(cp_traces *traces)
{
	g_ptr_array_unref(traces->list);
	g_hash_table_unref(traces->by_handle);
	g_ptr_array_unref(traces->hostnames);
	g_ptr_array_unref(traces->input_paths);
	g_free(traces);
}

const GPtrArray *cp_traces_list(const cp_traces *traces)
{
	return traces->list;
}

static const char *environment_text(const bt_trace *trace, const char *name)
{
	const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);

	return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

static cp_tracer tracer_of(const bt_trace *trace)
{
	const char *name = environment_text(trace, "tracer_name");
	const char *domain = environment_text(trace, "domain");

	if (g_str_equal(name, "perf")) {
		return CP_TRACER_PERF;
	}
	if (g_str_equal(name, "ftrace")) {
		return CP_TRACER_FTRACE;
	}
	if (g_str_equal(domain, "kernel")) {
		return CP_TRACER_LTTNG_KERNEL;
	}
	return g_str_equal(domain, "ust") ? CP_TRACER_LTTNG_UST : CP_TRACER_OTHER;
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

int64_t cp_clock_offset_ns(const bt_clock_class *clock)
{
	int64_t offset_ns = 0;

	if (bt_clock_class_cycles_to_ns_from_origin(clock, 0, &offset_ns) !=
	    BT_CLOCK_CLASS_CYCLES_TO_NS_FROM_ORIGIN_STATUS_OK) {
		bt_current_thread_clear_error();
	}
	return offset_ns;
}

/* perf's conversion to CTF names its clock only in the description, and only with --tod. */
static const char *clock_name_of(const bt_trace *handle, const bt_clock_class *clock,
				 cp_tracer tracer)
{
	const char *name = environment_text(handle, "trace_clock");

	if (!*name) {
		name = tracer == CP_TRACER_PERF ? bt_clock_class_get_description(clock)
						: bt_clock_class_get_name(clock);
	}
	if (!name || g_str_equal(name, "unknown") || g_str_equal(name, "perf clock")) {
		return "";
	}
	return g_str_equal(name, "mono") ? "monotonic" : name;
}

static void describe_clock(cp_clocked_trace *trace, const bt_trace *handle,
			   const bt_clock_class *clock)
{
	trace->first_ns = CP_NO_TIME;
	trace->last_ns = CP_NO_TIME;
	if (clock) {
		trace->clock_name = g_strdup(clock_name_of(handle, clock, trace->trace.tracer));
		trace->counts_from_epoch = bt_clock_class_origin_is_unix_epoch(clock) ||
					   trace->trace.tracer == CP_TRACER_LTTNG_UST ||
					   trace->trace.tracer == CP_TRACER_LTTNG_KERNEL;
		trace->offset_ns = cp_clock_offset_ns(clock);
	}
}

/* A CTF stream is a file in its trace's folder; the others are named after their one file. */
static char *location_of(const char *stream_name)
{
	g_autofree char *folder = g_path_get_dirname(stream_name);
	g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);

	if (g_file_test(metadata, G_FILE_TEST_EXISTS) ||
	    g_file_test(folder, G_FILE_TEST_IS_REGULAR)) {
		return g_steal_pointer(&folder);
	}
	return g_strdup(stream_name);
}

static size_t find_input(cp_traces *traces, const char *location)
{
	g_autofree char *labelled = traces->separates_labelled ? cp_label_find(location) : NULL;
	const gboolean is_apart = labelled || traces->separates_all;
	g_autofree char *top = NULL;

	if (!is_apart && traces->common_input != SIZE_MAX) {
		return traces->common_input;
	}
	top = cp_label_find_top(location);
	if (!is_apart) {
		traces->common_input = number_for(traces->input_paths, top);
	}
	return number_for(traces->input_paths, top);
}

static void locate(cp_traces *traces, cp_clocked_trace *trace, const bt_stream *stream)
{
	const char *name = bt_stream_get_name(stream);

	trace->location = location_of(name ? name : trace->trace.name);
	trace->trace.input = find_input(traces, trace->location);
	trace->trace.input_path = traces->input_paths->pdata[trace->trace.input];
}

/* The sources of perf.data and trace.dat make a trace for each iterator, but it is the same one. */
static cp_clocked_trace *find_same_file(const cp_traces *traces, const bt_stream *stream)
{
	const char *name = bt_stream_get_name(stream);
	g_autofree char *location = name ? location_of(name) : NULL;

	if (!location || !g_file_test(location, G_FILE_TEST_IS_REGULAR)) {
		return NULL;
	}
	for (size_t index = 0; index < traces->list->len; index++) {
		cp_clocked_trace *trace = traces->list->pdata[index];

		if (g_str_equal(trace->location, location)) {
			return trace;
		}
	}
	return NULL;
}

static cp_clocked_trace *add_trace(cp_traces *traces, const bt_stream *stream)
{
	const bt_trace *handle = bt_stream_borrow_trace_const(stream);
	const char *hostname = environment_text(handle, "hostname");
	cp_clocked_trace *trace = g_new0(cp_clocked_trace, 1);

	hostname = *hostname ? hostname : environment_text(handle, "host");
	trace->trace = (cp_trace){
		.index = traces->list->len,
		.name = bt_trace_get_name(handle) ? bt_trace_get_name(handle) : "the trace",
		.hostname = hostname,
		.host = *hostname ? number_for(traces->hostnames, hostname) : 0,
		.tracer = tracer_of(handle),
	};
	trace->session = g_strconcat(environment_text(handle, "trace_name"),
				     environment_text(handle, "trace_creation_datetime"), NULL);
	describe_clock(trace, handle,
		       bt_stream_class_borrow_default_clock_class_const(
			       bt_stream_borrow_class_const(stream)));
	locate(traces, trace, stream);
	g_ptr_array_add(traces->list, trace);
	return trace;
}

cp_clocked_trace *cp_traces_ensure(cp_traces *traces, const bt_stream *stream)
{
	const bt_trace *handle = bt_stream_borrow_trace_const(stream);
	cp_clocked_trace *trace = g_hash_table_lookup(traces->by_handle, handle);

	if (!trace) {
		trace = find_same_file(traces, stream);
		trace = trace ? trace : add_trace(traces, stream);
		bt_trace_get_ref(handle);
		g_hash_table_insert(traces->by_handle, (void *)handle, trace);
	}
	return trace;
}
