/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/pipeline.h"

#include "base/error.h"
#include "jobs/inputs/interrupt.h"
#include "jobs/inputs/stock.h"
#include "sink/label.h"
#include "source/babeltrace/ports.h"
#include "source/ctf/ctf.h"
#include "source/open.h"

#define LIVE_RETRY_US 50000

typedef struct {
	const cp_input *input;
	cp_timeline *timeline;
	cp_readout *readout;
	cp_pipeline_step step;
	void *data;

	cp_ctf_pool *pool;
	/* Of cp_ctf_index: those of the traces that are read directly. */
	GPtrArray *indexes;
	/* NULL unless a feed needs Babeltrace. */
	bt_graph *graph;
	unsigned source_count;
	/* The output ports of all sources. */
	GPtrArray *ports;
	/* In the order of the feeds: our own readers, and NULL for each port. */
	GPtrArray *readers;
	cp_merge *merge;
} pipeline;

static bt_component_class_initialize_method_status
initialize_sink(bt_self_component_sink *self,
		G_GNUC_UNUSED bt_self_component_sink_configuration *configuration,
		G_GNUC_UNUSED const bt_value *parameters, void *data)
{
	const pipeline *run = data;

	for (size_t index = 0; index < run->ports->len; index++) {
		g_autofree char *name = g_strdup_printf("in%zu", index);

		if (bt_self_component_sink_add_input_port(self, name, NULL, NULL) !=
		    BT_SELF_COMPONENT_ADD_PORT_STATUS_OK) {
			return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
		}
	}
	bt_self_component_set_data(bt_self_component_sink_as_self_component(self), data);
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

/* Gives the merge all the readers. `ports` has those of the ports, if there are any. */
static void start_merge(pipeline *run, GPtrArray *ports)
{
	size_t port = 0;

	for (size_t index = 0; index < run->readers->len; index++) {
		cp_reader *file = g_steal_pointer(&run->readers->pdata[index]);

		cp_merge_add(run->merge, file || !ports ? file : ports->pdata[port++]);
	}
	g_ptr_array_set_size(run->readers, 0);
}

static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *self)
{
	pipeline *run = bt_self_component_get_data(bt_self_component_sink_as_self_component(self));

	if (run->readers->len > 0) {
		g_autoptr(GPtrArray) ports =
			cp_port_readers_new(self, cp_merge_consumer(run->merge));

		start_merge(run, ports);
	}
	switch (run->step(run->data, run->merge)) {
	case CP_FLOW_GOES_ON:
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
	case CP_FLOW_WAITS:
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_AGAIN;
	default:
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
	}
}

static gboolean add_file(pipeline *run, const char *path)
{
	const char *format = cp_format_of_file(path);
	g_autoptr(GError) cause = NULL;
	cp_reader *reader;

	if (!format) {
		return cp_fail_input(cp_readout_failure(run->readout),
				     "%s has changed since it was found. Try again.", path);
	}
	cp_merge_consumer(run->merge)->is_interrupted = cp_interrupt_happened;
	reader = cp_reader_open(format, path, cp_merge_consumer(run->merge), &cause);
	if (!reader) {
		return cp_fail_input(cp_readout_failure(run->readout), "Cannot read %s: %s", path,
				     cause->message);
	}
	g_ptr_array_add(run->readers, reader);
	return TRUE;
}

/* Sets `reason` if the source does not open. */
static gboolean add_source(pipeline *run, const cp_feed *feed, char **reason)
{
	const bt_component_class_source *class = cp_stock_class(
		feed->kind == CP_FEED_LIVE ? "lttng-live" : "fs", cp_readout_failure(run->readout));
	g_autofree char *name = g_strdup_printf("source%u", run->source_count++);
	const bt_component_source *source;
	bt_value *parameters;
	gboolean is_added;

	if (!class) {
		return FALSE;
	}
	if (feed->kind == CP_FEED_CTF && !cp_stock_survives(feed->paths)) {
		*reason = g_strdup("it crashes");
		return FALSE;
	}
	if (!run->graph) {
		run->graph = cp_stock_graph_new();
		bt_graph_add_interrupter(run->graph, cp_interrupt_interrupter());
	}
	parameters = cp_stock_parameters(feed->paths);
	if (feed->kind == CP_FEED_LIVE) {
		bt_value_map_insert_string_entry(parameters, "session-not-found-action", "end");
	}
	is_added = bt_graph_add_source_component(run->graph, class, name, parameters,
						 BT_LOGGING_LEVEL_NONE,
						 &source) == BT_GRAPH_ADD_COMPONENT_STATUS_OK;
	for (uint64_t port = 0;
	     is_added && port < bt_component_source_get_output_port_count(source); port++) {
		g_ptr_array_add(run->ports,
				(void *)bt_component_source_borrow_output_port_by_index_const(
					source, port));
		g_ptr_array_add(run->readers, NULL);
	}
	bt_value_put_ref(parameters);
	*reason = is_added ? NULL : cp_take_babeltrace_error();
	return is_added;
}

/* Whether the rest of the trace is to be read, with the timeline ending where this file does. */
static gboolean admit_cut(const pipeline *run, const cp_ctf_cut *cut)
{
	const cp_reading *reading = cp_timeline_reading(run->timeline);
	GError **error = cp_readout_failure(run->readout);

	if (g_str_has_suffix(cut->path, "/" CP_LABEL_FILE)) {
		return cp_fail_input(error,
				     "Babeltrace takes %s for a stream, since it is beside the "
				     "metadata. Call it ." CP_LABEL_FILE ".",
				     cut->path);
	}
	if (!reading->partial) {
		return cp_fail_input(
			error,
			"%s is cut short, or is not a stream of its trace. --partial uses "
			"the windows before the damage; a stray file must be moved.",
			cut->path);
	}
	if (!cut->stream) {
		return cp_fail_input(
			error,
			"Nothing of %s can be read, so no window is known to be whole. "
			"Move it out of the trace to read the other streams.",
			cut->path);
	}
	if (reading->reader == CP_READER_BABELTRACE) {
		return cp_fail_input(error,
				     "%s is cut short, so Babeltrace reads nothing of its trace. "
				     "Leave out --reader.",
				     cut->path);
	}
	if (!cp_warnings_have(run->readout->warnings, "partial-trace")) {
		cp_warn(run->readout->warnings, "partial-trace",
			"%s is cut short. Only the windows before the damage were read.",
			cut->path);
	}
	cp_merge_expect_damage(run->merge, cut->stream->name);
	return TRUE;
}

static gboolean admit_cuts(const pipeline *run, const cp_ctf_index *index)
{
	for (size_t place = 0; place < index->cuts->len; place++) {
		if (!admit_cut(run, &g_array_index(index->cuts, cp_ctf_cut, place))) {
			return FALSE;
		}
	}
	return TRUE;
}

/* Our own reader is asked first in any case: Babeltrace may never return from cut metadata. */
static gboolean add_ctf(pipeline *run, const cp_feed *feed)
{
	const cp_reader_choice choice = cp_timeline_reading(run->timeline)->reader;
	const char *folder = feed->paths->pdata[0];
	GError **error = cp_readout_failure(run->readout);
	g_autoptr(GError) cause = NULL;
	g_autoptr(cp_ctf_index) index = cp_ctf_index_new(feed->paths, &cause);
	g_autofree char *reason = NULL;

	if (g_error_matches(cause, CP_CTF_ERROR, CP_CTF_ERROR_CUT)) {
		return cp_fail_input(error, "Cannot read %s: %s", folder, cause->message);
	}
	if (index && choice != CP_READER_BABELTRACE) {
		g_ptr_array_extend_and_steal(
			run->readers,
			cp_ctf_readers_new(index, run->pool, cp_merge_consumer(run->merge)));
		g_ptr_array_add(run->indexes, index);
		return admit_cuts(run, g_steal_pointer(&index));
	}
	if (choice == CP_READER_DIRECT) {
		return cp_fail_input(error,
				     "The direct reader cannot read %s: %s. Without --reader, "
				     "Babeltrace is tried.",
				     folder, cause->message);
	}
	if (add_source(run, feed, &reason) || !reason) {
		return !run->readout->error;
	}
	if (!index) {
		return cp_fail_input(error,
				     "Cannot read %s: %s. Babeltrace fails too (%s). Check whether "
				     "%s/metadata is damaged.",
				     folder, cause->message, reason, folder);
	}
	return admit_cuts(run, index) &&
	       cp_fail_input(error,
			     "Cannot read %s: %s. Leave out --reader; CTF 2 needs Babeltrace 2.1.",
			     folder, reason);
}

static gboolean add_feed(pipeline *run, const cp_feed *feed)
{
	g_autofree char *reason = NULL;

	if (feed->kind != CP_FEED_LIVE) {
		return feed->kind == CP_FEED_CTF ? add_ctf(run, feed)
						 : add_file(run, feed->paths->pdata[0]);
	}
	return add_source(run, feed, &reason) ||
	       cp_fail_input(cp_readout_failure(run->readout), "Cannot read %s: %s.",
			     (const char *)feed->paths->pdata[0], reason ? reason : "");
}

static gboolean add_sink(pipeline *run)
{
	bt_component_class_sink *class = bt_component_class_sink_create("merge", consume);
	const bt_component_sink *sink;
	gboolean is_added;

	bt_component_class_sink_set_initialize_method(class, initialize_sink);
	is_added = bt_graph_add_sink_component_with_initialize_method_data(
			   run->graph, class, "sink", NULL, run, BT_LOGGING_LEVEL_NONE, &sink) ==
		   BT_GRAPH_ADD_COMPONENT_STATUS_OK;
	for (size_t index = 0; is_added && index < run->ports->len; index++) {
		is_added = bt_graph_connect_ports(
				   run->graph, run->ports->pdata[index],
				   bt_component_sink_borrow_input_port_by_index_const(sink, index),
				   NULL) == BT_GRAPH_CONNECT_PORTS_STATUS_OK;
	}
	bt_component_class_sink_put_ref(class);
	return is_added;
}

static void run_graph(pipeline *run)
{
	bt_graph_run_once_status status =
		add_sink(run) ? BT_GRAPH_RUN_ONCE_STATUS_OK : BT_GRAPH_RUN_ONCE_STATUS_ERROR;

	while ((status == BT_GRAPH_RUN_ONCE_STATUS_OK ||
		status == BT_GRAPH_RUN_ONCE_STATUS_AGAIN) &&
	       !cp_interrupt_happened()) {
		status = bt_graph_run_once(run->graph);
		if (status == BT_GRAPH_RUN_ONCE_STATUS_AGAIN) {
			g_usleep(LIVE_RETRY_US);
		}
	}
	if (status < 0) {
		g_autofree char *reason = cp_take_babeltrace_error();

		cp_fail_input(cp_readout_failure(run->readout), "Cannot read %s: %s.",
			      run->input->path, reason);
	}
}

cp_readout *cp_pipeline_run(const cp_input *input, cp_timeline *timeline, cp_pipeline_step step,
			    void *data)
{
	g_autoptr(GPtrArray) ports = g_ptr_array_new();
	g_autoptr(GPtrArray) readers =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_reader_free);
	g_autoptr(GPtrArray) indexes =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_ctf_index_free);
	pipeline run = {
		.input = input,
		.timeline = timeline,
		.readout = cp_timeline_readout(timeline),
		.step = step,
		.data = data,
		.ports = ports,
		.readers = readers,
		.indexes = indexes,
		.pool = cp_ctf_pool_new(cp_timeline_reading(timeline)->thread_count),
		.merge = cp_merge_new(timeline, input->path),
	};
	cp_readout *readout;

	cp_interrupt_blame_faults_on(input->path);
	for (size_t index = 0;
	     index < input->feeds->len && add_feed(&run, input->feeds->pdata[index]); index++) {
	}
	if (!run.readout->error && ports->len > 0) {
		run_graph(&run);
	} else if (!run.readout->error) {
		start_merge(&run, NULL);
		while (!cp_interrupt_happened() && step(data, run.merge) == CP_FLOW_GOES_ON) {
		}
	}
	g_ptr_array_set_size(readers, 0);
	readout = cp_merge_finish(run.merge);
	cp_interrupt_blame_faults_on(NULL);
	cp_ctf_pool_free(run.pool);
	bt_graph_put_ref(run.graph);
	return readout;
}
