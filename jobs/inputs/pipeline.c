/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/pipeline.h"

#include "base/error.h"
#include "jobs/inputs/interrupt.h"
#include "jobs/inputs/salvage.h"
#include "jobs/inputs/stock.h"
#include "sink/label.h"
#include "source/babeltrace/ports.h"
#include "source/open.h"

#define LIVE_RETRY_US 50000

typedef struct {
	const cp_input *input;
	cp_timeline *timeline;
	cp_readout *readout;
	cp_pipeline_step step;
	void *data;

	bt_graph *graph;
	/* The output ports of all sources. */
	GPtrArray *ports;
	/* In the order of the feeds: the reader of each file, and NULL for each port. */
	GPtrArray *readers;
	/* By feed: what stands in for it, or NULL. */
	GPtrArray *salvages;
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
	for (size_t feed = 0; feed < run->salvages->len; feed++) {
		const cp_salvage *salvage = run->salvages->pdata[feed];
		const GPtrArray *paths = salvage ? salvage->shortened : NULL;

		for (size_t index = 0; paths && index < paths->len; index++) {
			cp_merge_expect_damage(run->merge, paths->pdata[index]);
		}
	}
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
	reader = cp_reader_open(format, path, cp_merge_consumer(run->merge), &cause);
	if (!reader) {
		return cp_fail_input(cp_readout_failure(run->readout), "Cannot read %s: %s", path,
				     cause->message);
	}
	g_ptr_array_add(run->readers, reader);
	return TRUE;
}

static gboolean add_source(pipeline *run, size_t index, const bt_component_class_source *class)
{
	const cp_feed *feed = run->input->feeds->pdata[index];
	const cp_salvage *salvage = run->salvages->pdata[index];
	bt_value *parameters = cp_stock_parameters(salvage ? salvage->folders : feed->paths);
	g_autofree char *name = g_strdup_printf("source%zu", index);
	const bt_component_source *source;
	gboolean is_added;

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
	return is_added;
}

/* Reports why a source did not open, or else finds it a stand-in. */
static void recover_source(pipeline *run, size_t index)
{
	const cp_feed *feed = run->input->feeds->pdata[index];
	g_autofree char *reason = cp_take_babeltrace_error();
	GError **error = cp_readout_failure(run->readout);
	const gboolean may_examine = feed->kind == CP_FEED_CTF && !run->salvages->pdata[index];
	cp_salvage *salvage = may_examine ? cp_salvage_examine(feed) : NULL;
	const char *culprit = salvage ? salvage->originals->pdata[0] : NULL;

	if (!salvage) {
		cp_fail_input(
			error, "Cannot read %s: %s.%s", (const char *)feed->paths->pdata[0], reason,
			feed->kind == CP_FEED_CTF
				? " Check that its metadata is whole; CTF 2 needs Babeltrace 2.1."
				: "");
		return;
	}
	run->salvages->pdata[index] = salvage;
	if (g_str_has_suffix(culprit, "/" CP_LABEL_FILE)) {
		cp_fail_input(error,
			      "Babeltrace takes %s for a stream, since it is beside the metadata. "
			      "Call it ." CP_LABEL_FILE ".",
			      culprit);
	} else if (!cp_timeline_reading(run->timeline)->partial) {
		cp_fail_input(
			error,
			"%s is cut short, or is not a stream of its trace. --partial uses the "
			"windows before the damage; a stray file must be moved.",
			culprit);
	} else if (cp_salvage_mend(salvage, error)) {
		cp_warn(run->readout->warnings, "partial-trace",
			"%s is cut short. Only the windows before the damage were read.", culprit);
	}
}

static gboolean add_feed(pipeline *run, size_t index)
{
	const cp_feed *feed = run->input->feeds->pdata[index];
	const bt_component_class_source *class;

	if (feed->kind == CP_FEED_FILE) {
		return add_file(run, feed->paths->pdata[0]);
	}
	for (size_t chunk = 0; feed->kind == CP_FEED_CTF && chunk < feed->paths->len; chunk++) {
		if (cp_stock_metadata_is_cut(feed->paths->pdata[chunk])) {
			return cp_fail_input(
				cp_readout_failure(run->readout),
				"Cannot read %s: its metadata is cut short. Copy or record it again.",
				(const char *)feed->paths->pdata[chunk]);
		}
	}
	class = cp_stock_class(feed->kind == CP_FEED_LIVE ? "lttng-live" : "fs",
			       cp_readout_failure(run->readout));
	if (class && !add_source(run, index, class)) {
		recover_source(run, index);
		return FALSE;
	}
	return class != NULL;
}

/* A graph is spoilt by a component that fails, so each attempt starts with a new one. */
static gboolean add_feeds(pipeline *run)
{
	bt_graph_put_ref(run->graph);
	run->graph = cp_stock_graph_new();
	bt_graph_add_interrupter(run->graph, cp_interrupt_interrupter());
	g_ptr_array_set_size(run->ports, 0);
	g_ptr_array_set_size(run->readers, 0);
	for (size_t index = 0; index < run->input->feeds->len; index++) {
		if (!add_feed(run, index)) {
			return FALSE;
		}
	}
	return TRUE;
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
	g_autoptr(GPtrArray) salvages =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_salvage_free);
	pipeline run = {
		.input = input,
		.timeline = timeline,
		.readout = cp_timeline_readout(timeline),
		.step = step,
		.data = data,
		.ports = ports,
		.readers = readers,
		.salvages = salvages,
		.merge = cp_merge_new(timeline, input->path),
	};
	cp_readout *readout;

	g_ptr_array_set_size(salvages, (int)input->feeds->len);
	cp_interrupt_blame_aborts_on(input->path);
	while (!run.readout->error && !add_feeds(&run)) {
	}
	if (!run.readout->error && ports->len > 0) {
		run_graph(&run);
	} else if (!run.readout->error) {
		start_merge(&run, NULL);
		while (!cp_interrupt_happened() && step(data, run.merge) == CP_FLOW_GOES_ON) {
		}
	}
	cp_interrupt_blame_aborts_on(NULL);
	readout = cp_merge_finish(run.merge);
	bt_graph_put_ref(run.graph);
	return readout;
}
