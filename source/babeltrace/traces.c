/* SPDX-License-Identifier: MIT */
#include "source/babeltrace/traces.h"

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
	return !name || g_str_equal(name, "perf clock") ? "" : name;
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

cp_trace *cp_message_trace_add(const bt_stream *stream, cp_consumer *consumer)
{
	const bt_trace *handle = bt_stream_borrow_trace_const(stream);
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));
	const char *hostname = environment_text(handle, "hostname");
	const char *name =
		bt_stream_get_name(stream) ? bt_stream_get_name(stream) : bt_trace_get_name(handle);
	g_autofree char *location = location_of(name ? name : "the trace");
	g_autofree char *session =
		g_strconcat(environment_text(handle, "trace_name"),
			    environment_text(handle, "trace_creation_datetime"), NULL);
	cp_trace trace = {
		.tracer = tracer_of(handle),
		.hostname = *hostname ? hostname : environment_text(handle, "host"),
		.session = session,
		.location = location,
	};

	if (clock) {
		trace.clock_name = clock_name_of(handle, clock, trace.tracer);
		trace.counts_from_epoch = bt_clock_class_origin_is_unix_epoch(clock) ||
					  trace.tracer == CP_TRACER_LTTNG_UST ||
					  trace.tracer == CP_TRACER_LTTNG_KERNEL;
		trace.offset_ns = cp_clock_offset_ns(clock);
	}
	return consumer->add_trace(consumer, &trace);
}
