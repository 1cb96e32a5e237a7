/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/stock.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

/* The header of a packet of metadata: CTF 1.8, section 7.1. */
#define METADATA_HEADER_BYTES 37
#define CONTENT_SIZE_OFFSET 24
#define PACKET_SIZE_OFFSET 28
#define METADATA_PACKET_MAGIC 0x75D11D57
#define UUID_BYTES 16
#define CTF_2_SEPARATOR '\036'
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

static gboolean is_packetized(const char *metadata, size_t length)
{
	uint32_t magic = 0;

	memcpy(&magic, metadata, length >= sizeof(magic) + UUID_BYTES ? sizeof(magic) : 0);
	return magic == METADATA_PACKET_MAGIC || GUINT32_SWAP_LE_BE(magic) == METADATA_PACKET_MAGIC;
}

static char *uuid_in_text(const char *metadata, size_t length)
{
	g_autoptr(GRegex) pattern = g_regex_new(
		"\\btrace\\s*\\{[^{}]*?\\buuid\\s*=\\s*\"([-[:xdigit:]]+)\"", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match_full(pattern, metadata, (gssize)length, 0, 0, &match, NULL);
	return g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
}

static char *uuid_by_query(const char *folder)
{
	bt_value *parameters = bt_value_map_create();
	const bt_value *result;
	const bt_value *group;
	char *uuid;

	bt_value_map_insert_string_entry(parameters, "type", "directory");
	bt_value_map_insert_string_entry(parameters, "input", folder);
	result = query("babeltrace.support-info", parameters);
	group = entry_of(result, "group");
	uuid = group && bt_value_is_string(group) ? g_strdup(bt_value_string_get(group)) : NULL;
	bt_value_put_ref(result);
	return uuid;
}

/* Sizes are in bits, and in the byte order of the magic number. */
static size_t size_in_header(const char *header, size_t offset)
{
	uint32_t magic;
	uint32_t bits;

	memcpy(&magic, header, sizeof(magic));
	memcpy(&bits, header + offset, sizeof(bits));
	return (magic == METADATA_PACKET_MAGIC ? bits : GUINT32_SWAP_LE_BE(bits)) / CHAR_BIT;
}

gboolean cp_stock_metadata_is_cut(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, "metadata", NULL);
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
	const char *metadata = file ? g_mapped_file_get_contents(file) : NULL;
	const size_t length = metadata ? g_mapped_file_get_length(file) : 0;

	for (size_t start = 0; start + METADATA_HEADER_BYTES <= length &&
			       is_packetized(metadata + start, length - start);
	     start +=
	     MAX(size_in_header(metadata + start, PACKET_SIZE_OFFSET), METADATA_HEADER_BYTES)) {
		if (size_in_header(metadata + start, CONTENT_SIZE_OFFSET) > length - start) {
			return TRUE;
		}
	}
	return FALSE;
}

/*
 * Babeltrace can be asked, but that parses all the metadata, and 2.0 leaves the file open each
 * time. So it is asked only of CTF 2, which needs 2.1.
 */
char *cp_stock_trace_uuid(const char *folder)
{
	static const char no_uuid[UUID_BYTES];
	g_autofree char *path = g_build_filename(folder, "metadata", NULL);
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
	const char *metadata = file ? g_mapped_file_get_contents(file) : NULL;
	const size_t length = file ? g_mapped_file_get_length(file) : 0;

	if (!metadata) {
		return NULL;
	}
	if (is_packetized(metadata, length)) {
		const char *uuid = metadata + sizeof(uint32_t);

		return memcmp(uuid, no_uuid, UUID_BYTES) != 0
			       ? g_base64_encode((const guchar *)uuid, UUID_BYTES)
			       : NULL;
	}
	if (*metadata == CTF_2_SEPARATOR) {
		return bt_get_maximal_mip_version() > 0 ? uuid_by_query(folder) : NULL;
	}
	return uuid_in_text(metadata, length);
}

static gboolean opens_here(const char *folder)
{
	const bt_component_class_source *class = cp_stock_class("fs", NULL);
	g_autoptr(GPtrArray) folders = g_ptr_array_new();
	bt_graph *graph = cp_stock_graph_new();
	bt_value *parameters;
	gboolean opens;

	g_ptr_array_add(folders, (void *)folder);
	parameters = cp_stock_parameters(folders);
	opens = class && bt_graph_add_source_component(graph, class, "trial", parameters,
						       BT_LOGGING_LEVEL_NONE,
						       NULL) == BT_GRAPH_ADD_COMPONENT_STATUS_OK;
	bt_current_thread_clear_error();
	bt_value_put_ref(parameters);
	bt_graph_put_ref(graph);
	return opens;
}

/* The source aborts on some kinds of damage, so a child process tries it. */
gboolean cp_stock_opens(const char *folder)
{
	const pid_t child = cp_stock_class("fs", NULL) ? fork() : -1;
	int status = EXIT_FAILURE;

	if (child == 0) {
		signal(SIGABRT, _exit);
		close(STDERR_FILENO);
		_exit(opens_here(folder) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
	}
	return status == EXIT_SUCCESS;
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
