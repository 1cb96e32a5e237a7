/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/stock.h"

#include "base/error.h"
#include "source/dry-run.h"

#define HIGHEST_MIP_VERSION 1

const bt_component_class_source *cp_stock_class(const char *name, GError **error)
{
	static const bt_plugin *plugin;

	if (!plugin && bt_plugin_find("ctf", BT_TRUE, BT_TRUE, BT_TRUE, BT_TRUE, BT_FALSE,
				      &plugin) != BT_PLUGIN_FIND_STATUS_OK) {
		bt_current_thread_clear_error();
		cp_fail_input(error, "Babeltrace's ctf plugin is missing. Install babeltrace2.");
		return NULL;
	}
	return bt_plugin_borrow_source_component_class_by_name_const(plugin, name);
}

bt_graph *cp_stock_graph_new(void)
{
	return bt_graph_create(MIN(bt_get_maximal_mip_version(), HIGHEST_MIP_VERSION));
}

bt_value *cp_stock_parameters(const GPtrArray *paths)
{
	bt_value *parameters = bt_value_map_create();
	bt_value *inputs;

	bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);
	for (size_t index = 0; index < paths->len; index++) {
		bt_value_array_append_string_element(inputs, paths->pdata[index]);
	}
	return parameters;
}

static gboolean try_opening(void *folders)
{
	bt_graph_add_source_component(cp_stock_graph_new(), cp_stock_class("fs", NULL), "source",
				      cp_stock_parameters(folders), BT_LOGGING_LEVEL_NONE, NULL);
	return TRUE;
}

gboolean cp_stock_survives(const GPtrArray *folders)
{
	return cp_survives_dry_run(try_opening, (void *)folders);
}

/* Takes the parameters. NULL if the query fails. */
static const bt_value *query(const char *object, bt_value *parameters)
{
	const bt_component_class_source *class = cp_stock_class("fs", NULL);
	bt_query_executor *executor =
		class ? bt_query_executor_create(
				bt_component_class_source_as_component_class_const(class), object,
				parameters)
		      : NULL;
	const bt_value *result = NULL;

	if (executor &&
	    bt_query_executor_query(executor, &result) != BT_QUERY_EXECUTOR_QUERY_STATUS_OK) {
		bt_current_thread_clear_error();
		result = NULL;
	}
	bt_query_executor_put_ref(executor);
	bt_value_put_ref(parameters);
	return result;
}

static const bt_value *entry_of(const bt_value *map, const char *key)
{
	return map && bt_value_is_map(map) ? bt_value_map_borrow_entry_value_const(map, key) : NULL;
}

int64_t cp_stock_end_ns(const GPtrArray *folders)
{
	const bt_value *result = query("babeltrace.trace-infos", cp_stock_parameters(folders));
	const bt_value *trace = result && bt_value_array_get_length(result) > 0
					? bt_value_array_borrow_element_by_index_const(result, 0)
					: NULL;
	const bt_value *streams = entry_of(trace, "stream-infos");
	int64_t end_ns = INT64_MIN;

	for (uint64_t index = 0; streams && index < bt_value_array_get_length(streams); index++) {
		const bt_value *stream =
			bt_value_array_borrow_element_by_index_const(streams, index);
		const bt_value *end = entry_of(entry_of(stream, "range-ns"), "end");

		end_ns = MAX(end_ns, end ? bt_value_integer_signed_get(end) : INT64_MAX);
	}
	bt_value_put_ref(result);
	return end_ns;
}
