/* SPDX-License-Identifier: MIT */
#include "plugin/inputs/stock.h"

#include <stdio.h>
#include <string.h>

#include "analysis/core/error.h"

#define METADATA_PACKET_MAGIC 0x75D11D57
#define UUID_BYTES 16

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

/* LTTng's metadata comes in packets that start with the UUID, which saves parsing all of it. */
static char *uuid_in_packet(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, "metadata", NULL);
	FILE *file = fopen(path, "rbe");
	struct {
		uint32_t magic;
		guchar uuid[UUID_BYTES];
	} header = {0};
	const gboolean is_read = file && fread(&header, sizeof(header), 1, file) == 1;
	static const guchar none[UUID_BYTES];

	if (file) {
		fclose(file);
	}
	if (!is_read || memcmp(header.uuid, none, UUID_BYTES) == 0 ||
	    (header.magic != METADATA_PACKET_MAGIC &&
	     GUINT32_SWAP_LE_BE(header.magic) != METADATA_PACKET_MAGIC)) {
		return NULL;
	}
	return g_base64_encode(header.uuid, UUID_BYTES);
}

static const bt_value *query_support(const char *folder)
{
	bt_value *parameters = bt_value_map_create();

	bt_value_map_insert_string_entry(parameters, "type", "directory");
	bt_value_map_insert_string_entry(parameters, "input", folder);
	return query("babeltrace.support-info", parameters);
}

gboolean cp_stock_has_sound_metadata(const char *folder)
{
	const bt_value *result = query_support(folder);
	const bt_value *weight = entry_of(result, "weight");
	const gboolean is_sound =
		weight && bt_value_is_real(weight) && bt_value_real_get(weight) > 0;

	bt_value_put_ref(result);
	return is_sound;
}

char *cp_stock_trace_uuid(const char *folder)
{
	char *uuid = uuid_in_packet(folder);
	const bt_value *result = uuid ? NULL : query_support(folder);

	if (entry_of(result, "group") && bt_value_is_string(entry_of(result, "group"))) {
		uuid = g_strdup(bt_value_string_get(entry_of(result, "group")));
	}
	bt_value_put_ref(result);
	return uuid;
}

gboolean cp_stock_probe(const GPtrArray *folders, int64_t *end_ns)
{
	const bt_value *result = query("babeltrace.trace-infos", cp_stock_parameters(folders));
	const bt_value *streams =
		result && bt_value_array_get_length(result) > 0
			? entry_of(bt_value_array_borrow_element_by_index_const(result, 0),
				   "stream-infos")
			: NULL;
	int64_t last_ns = INT64_MIN;

	for (uint64_t index = 0; streams && index < bt_value_array_get_length(streams); index++) {
		const bt_value *stream =
			bt_value_array_borrow_element_by_index_const(streams, index);
		const bt_value *end = entry_of(entry_of(stream, "range-ns"), "end");

		if (end) {
			last_ns = MAX(last_ns, bt_value_integer_signed_get(end));
		}
	}
	if (end_ns && last_ns != INT64_MIN) {
		*end_ns = last_ns;
	}
	bt_value_put_ref(result);
	return streams != NULL;
}
