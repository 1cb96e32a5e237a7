/* SPDX-License-Identifier: MIT */
#include "plugin/engine.h"

#include <errno.h>
#include <signal.h>

#include "base/error.h"
#include "base/text.h"
#include "config.h"
#include "jobs/destinations.h"
#include "jobs/inputs/standby.h"
#include "source/babeltrace/ports.h"

typedef struct {
	const cp_job *job;
	cp_settings *settings;
	cp_collection *collection;
	/* From the first call to consume until the input ends. */
	cp_merge *merge;
} job_sink;

typedef struct {
	cp_settings *settings;
	GError **error;
} parameter_reader;

static void free_sink(job_sink *sink)
{
	cp_collection_free(sink->collection);
	cp_settings_advise_as_sink(NULL);
	cp_settings_free(sink->settings);
	g_free(sink);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_sink, free_sink)

/* Babeltrace prints the cause last, wrapped and under its own, so it is also said plainly. */
static void report(bt_self_component_sink *self, const GError *error)
{
	cp_print_error(error);
	BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(
		bt_self_component_sink_as_self_component(self), "%s", error->message);
}

/* A value as it would be typed after a flag, or NULL for a map, an array or null. */
static char *value_to_text(const bt_value *value)
{
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	switch (bt_value_get_type(value)) {
	case BT_VALUE_TYPE_BOOL:
		return g_strdup(bt_value_bool_get(value) ? "yes" : "no");
	case BT_VALUE_TYPE_SIGNED_INTEGER:
		return g_strdup_printf("%" G_GINT64_FORMAT, bt_value_integer_signed_get(value));
	case BT_VALUE_TYPE_UNSIGNED_INTEGER:
		return g_strdup_printf("%" G_GUINT64_FORMAT, bt_value_integer_unsigned_get(value));
	case BT_VALUE_TYPE_REAL:
		return g_strdup(cp_format_number(bt_value_real_get(value), buffer));
	case BT_VALUE_TYPE_STRING:
		return g_strdup(bt_value_string_get(value));
	default:
		return NULL;
	}
}

static gboolean read_items(cp_settings *settings, const cp_parameter *parameter,
			   const bt_value *array, GError **error)
{
	for (uint64_t index = 0; index < bt_value_array_get_length(array); index++) {
		g_autofree char *text =
			value_to_text(bt_value_array_borrow_element_by_index_const(array, index));

		if (!text) {
			return cp_fail_usage(error, "\"%s\" takes a flat list: [%s].",
					     parameter->name, parameter->placeholder);
		}
		cp_settings_add_item(settings, parameter->name, text);
	}
	return TRUE;
}

static gboolean read_parameter(cp_settings *settings, const char *name, const bt_value *value,
			       GError **error)
{
	const cp_parameter *parameter = cp_settings_find(settings, name, error);
	g_autofree char *text = value_to_text(value);

	if (!parameter) {
		return FALSE;
	}
	if (parameter->command_only) {
		return cp_fail_usage(error,
				     "\"%s\" is a flag of the command causalperf, and not a "
				     "parameter of its sink.",
				     name);
	}
	if (bt_value_is_array(value) &&
	    (parameter->type == CP_PARAMETER_LIST || parameter->type == CP_PARAMETER_REPEATED)) {
		return read_items(settings, parameter, value, error);
	}
	if (!text || (bt_value_is_bool(value) && parameter->type != CP_PARAMETER_FLAG &&
		      parameter->type != CP_PARAMETER_CHOICE)) {
		return cp_fail_usage(error,
				     "\"%s\" takes one value: %s. Put text in double quotes.", name,
				     parameter->placeholder ? parameter->placeholder : "yes or no");
	}
	return cp_settings_set(settings, name, text, error);
}

static bt_value_map_foreach_entry_const_func_status read_entry(const char *name,
							       const bt_value *value, void *data)
{
	const parameter_reader *reader = data;

	return read_parameter(reader->settings, name, value, reader->error)
		       ? BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK
		       : BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
}

static job_sink *new_sink(const char *name, const bt_value *parameters, GError **error)
{
	g_autoptr(job_sink) sink = g_new0(job_sink, 1);
	parameter_reader reader = {.error = error};

	sink->job = cp_job_find(name);
	if (!sink->job) {
		cp_fail_usage(error, "The engine has no analysis \"%s\". Install causalperf again.",
			      name);
		return NULL;
	}
	reader.settings = sink->settings = cp_settings_new(sink->job->synopsis.parameters);
	cp_settings_advise_as_sink(sink->settings);
	if (bt_value_map_foreach_entry_const(parameters, read_entry, &reader) !=
		    BT_VALUE_MAP_FOREACH_ENTRY_CONST_STATUS_OK ||
	    !cp_check_destinations(sink->settings, sink->job->synopsis.parameters,
				   (const char *const[]){NULL}, error)) {
		return NULL;
	}
	sink->collection = cp_collection_new(sink->settings, sink->job, error);
	return sink->collection &&
			       cp_standby_start(sink->collection, sink->job, sink->settings, error)
		       ? g_steal_pointer(&sink)
		       : NULL;
}

static bt_component_class_initialize_method_status
initialize(bt_self_component_sink *self,
	   G_GNUC_UNUSED bt_self_component_sink_configuration *configuration,
	   const bt_value *parameters, G_GNUC_UNUSED void *data)
{
	bt_self_component *component = bt_self_component_sink_as_self_component(self);
	const bt_component_class *class =
		bt_component_borrow_class_const(bt_self_component_as_component(component));
	g_autoptr(GError) error = NULL;
	g_autoptr(job_sink) sink = new_sink(bt_component_class_get_name(class), parameters, &error);

	if (!sink) {
		report(self, error);
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	if (bt_self_component_sink_add_input_port(self, "in", NULL, NULL) !=
	    BT_SELF_COMPONENT_ADD_PORT_STATUS_OK) {
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	bt_self_component_set_data(component, g_steal_pointer(&sink));
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

/* A graph may have several of our sinks, which take turns. */
static job_sink *turn_to(bt_self_component_sink *self)
{
	job_sink *sink = bt_self_component_get_data(bt_self_component_sink_as_self_component(self));

	cp_settings_advise_as_sink(sink->settings);
	return sink;
}

/* `timeout` signals a program and then its group, and the second is no new wish to stop. */
#define ECHO_US 500000

static _Atomic int64_t deaf_until_us;

static void stop_at_signal(int number)
{
	if (g_get_monotonic_time() >= deaf_until_us) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

/*
 * babeltrace2 only notes a Ctrl-C, and an analysis would go on. So meanwhile the signal ends that
 * program, as it does the command. Any other host keeps its handler.
 */
static gboolean analyse(const job_sink *sink, const cp_recording *recording, GError **error)
{
	const struct sigaction action = {.sa_handler = stop_at_signal, .sa_flags = SA_RESTART};
	struct sigaction earlier;
	const gboolean is_taken_over = g_str_equal(program_invocation_short_name, "babeltrace2") &&
				       sigaction(SIGINT, NULL, &earlier) == 0 &&
				       earlier.sa_handler != SIG_IGN;
	gboolean has_succeeded;

	if (is_taken_over) {
		sigaction(SIGINT, &action, NULL);
	}
	has_succeeded = cp_job_run(sink->job, sink->settings, recording, NULL, error);
	if (is_taken_over) {
		sigaction(SIGINT, &earlier, NULL);
	}
	return has_succeeded;
}

static gboolean conclude(job_sink *sink, GError **error)
{
	g_autoptr(cp_readout) readout = cp_merge_finish(g_steal_pointer(&sink->merge));
	g_autoptr(cp_recording) recording = NULL;

	cp_readout_add(cp_collection_readout(sink->collection), readout);
	recording = cp_standby_finish(sink->collection, sink->job, sink->settings, error);
	return recording && analyse(sink, recording, error);
}

static gboolean is_connected(bt_self_component_sink *self)
{
	return bt_port_is_connected(
		bt_port_input_as_port_const(bt_self_component_port_input_as_port_input(
			bt_self_component_sink_borrow_input_port_by_index(self, 0))));
}

static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *self)
{
	job_sink *sink = turn_to(self);
	g_autoptr(GError) error = NULL;
	cp_flow flow;

	if (!sink->merge && !is_connected(self)) {
		cp_fail_usage(&error, "Nothing is connected to the port \"in\". Name a trace.");
		report(self, error);
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
	}
	if (!sink->merge) {
		g_autoptr(GPtrArray) ports = NULL;

		sink->merge = cp_merge_new(cp_collection_new_timeline(sink->collection), NULL);
		ports = cp_port_readers_new(self, cp_merge_consumer(sink->merge));
		cp_merge_add(sink->merge, ports->pdata[0]);
	}
	flow = cp_collection_step(sink->collection, sink->merge);
	if (flow == CP_FLOW_GOES_ON) {
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
	}
	if (flow == CP_FLOW_WAITS) {
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_AGAIN;
	}
	/* Finalization cannot fail, so the analysis is done here. */
	if (!conclude(sink, &error)) {
		report(self, error);
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

static void finalize(bt_self_component_sink *self)
{
	g_autoptr(job_sink) sink = turn_to(self);
	g_autoptr(GError) error = NULL;

	if (sink->merge && bt_self_component_sink_is_interrupted(self)) {
		deaf_until_us = g_get_monotonic_time() + ECHO_US;
		cp_collection_interrupt(sink->collection);
		if (!conclude(sink, &error)) {
			cp_print_error(error);
		}
	} else if (sink->merge) {
		cp_readout_free(cp_merge_finish(sink->merge));
	}
}

const cp_engine_interface cp_engine = {
	.version = PACKAGE_VERSION,
	.sink_initialize = initialize,
	.sink_consume = consume,
	.sink_finalize = finalize,
	.source = &cp_source,
};
