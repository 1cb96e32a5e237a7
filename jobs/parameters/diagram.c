/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/diagram.h"

#include <string.h>

#include "analysis/causal/graph/parse.h"
#include "base/error.h"
#include "base/json.h"
#include "table/decode.h"
#include "table/records.h"

const cp_parameter cp_diagram_parameters[] = {
	{
		.name = "graph",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "\"A->B A<->C ...\"",
		.help = "What causes what: A->B is a cause, and A<->C a hidden common cause.",
	},
	{
		.name = "graph-file",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "The same from a file, or the CSV or JSON that `graph` wrote.",
	},
	{0},
};

/* Edges from CSV and JSON are written as text, so that one parser checks them all. */
static gboolean append_edge(GString *text, const char *from, const char *symbol, const char *to)
{
	static const char *const symbols[] = {"-->", "->",  "<--", "<-",  "<->",
					      "---", "o->", "<-o", "o-o", NULL};

	if (!from || !to || !symbol || !g_strv_contains(symbols, symbol)) {
		return FALSE;
	}
	cp_graph_append_quoted(text, from);
	g_string_append_printf(text, " %s ", symbol);
	cp_graph_append_quoted(text, to);
	g_string_append_c(text, '\n');
	return TRUE;
}

static int find_header(const cp_records *records, const char *name)
{
	for (size_t column = 0; column < cp_records_column_count(records); column++) {
		if (g_ascii_strcasecmp(cp_records_header(records, column), name) == 0) {
			return (int)column;
		}
	}
	return -1;
}

static gboolean translate_csv(const cp_records *records, GString *text, GError **error)
{
	const int from = find_header(records, "from");
	const int symbol = find_header(records, "edge");
	const int to = find_header(records, "to");

	if (from < 0 || to < 0) {
		return cp_fail_input(error,
				     "A table of edges needs the columns from, edge and to.");
	}
	for (size_t row = 0; row < cp_records_row_count(records); row++) {
		if (!append_edge(text, cp_records_cell(records, row, from),
				 symbol < 0 ? "-->" : cp_records_cell(records, row, symbol),
				 cp_records_cell(records, row, to))) {
			return cp_fail_input(error,
					     "Line %zu is no edge. Give two names and one of -->, "
					     "<->, o->, --- and o-o.",
					     cp_records_line(records, row));
		}
	}
	return TRUE;
}

static const char *string_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static gboolean translate_json(const char *contents, GString *text, GError **error)
{
	json_error_t problem;
	g_autoptr(json_t) document = json_loads(contents, JSON_REJECT_DUPLICATES, &problem);
	const json_t *edges = json_object_get(document, "edges");
	const json_t *item;
	size_t index;

	if (!document) {
		return cp_fail_input(error, "Line %d is not JSON: %s.", problem.line, problem.text);
	}
	if (!json_is_array(edges) || json_number_value(json_object_get(document, "version")) > 1) {
		return cp_fail_input(error,
				     "This is not version 1 of the JSON of `causalperf graph`.");
	}
	json_array_foreach(json_object_get(document, "nodes"), index, item)
	{
		if (string_at(item, "name")) {
			cp_graph_append_quoted(text, string_at(item, "name"));
			g_string_append_c(text, '\n');
		}
	}
	json_array_foreach(edges, index, item)
	{
		if (!append_edge(text, string_at(item, "from"), string_at(item, "edge"),
				 string_at(item, "to"))) {
			return cp_fail_input(
				error, "Edge %zu needs `from`, `to`, and an `edge` such as -->.",
				index + 1);
		}
	}
	return TRUE;
}

/* A header names `from` and `to` on a line that holds no arrow and no comment. */
static gboolean looks_like_table(const char *contents)
{
	return g_regex_match_simple("^(?=[^#<>\\r\\n]*$)(?=.*\\bfrom\\b)(?=.*\\bto\\b)", contents,
				    G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF,
				    0);
}

static cp_graph *read_graph(const char *path, cp_warnings *warnings, GError **error)
{
	g_autofree char *contents = cp_read_text_file(path, warnings, error);
	g_autoptr(GString) text = g_string_new(NULL);
	gboolean is_translated = TRUE;
	cp_graph *graph;

	if (!contents) {
		return NULL;
	}
	if (contents[strspn(contents, " \t\r\n")] == '{') {
		is_translated = translate_json(contents, text, error);
	} else if (looks_like_table(contents)) {
		g_autoptr(cp_records) records =
			cp_records_parse(path, contents, CP_ROWS_NAMES, warnings, error);

		if (!records) {
			return NULL;
		}
		is_translated = translate_csv(records, text, error);
	} else {
		g_string_assign(text, contents);
	}
	graph = is_translated ? cp_graph_parse(text->str, error) : NULL;
	if (!graph && error) {
		g_prefix_error(error, "%s: ", path);
		(*error)->code = CP_ERROR_INPUT;
	}
	return graph;
}

/* A slip in one mention of a node makes two nodes, and may hide a confounder. */
static void warn_of_similar_names(const cp_graph *graph, cp_warnings *warnings)
{
	g_autoptr(GHashTable) name_of_key =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t node = 0; node < cp_graph_node_count(graph); node++) {
		const char *name = cp_graph_name(graph, node);
		g_autofree char *valid = g_utf8_make_valid(name, -1);
		g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
		char *key = g_strstrip(g_strdelimit(g_utf8_casefold(plain, -1), ".-_", ' '));
		const char *other = g_hash_table_lookup(name_of_key, key);

		if (other) {
			cp_warn(warnings, "similar-names",
				"The graph has both \"%s\" and \"%s\". If they are one, spell them alike.",
				other, name);
		}
		g_hash_table_insert(name_of_key, key, (void *)name);
	}
}

gboolean cp_settings_graph(const cp_settings *settings, cp_graph **graph, cp_warnings *warnings,
			   GError **error)
{
	const char *text = cp_settings_text(settings, "graph");
	const char *path = cp_settings_text(settings, "graph-file");

	*graph = NULL;
	if (text && path) {
		return cp_fail_usage(error, "Give --graph or --graph-file, not both.");
	}
	if (!text && !path) {
		return TRUE;
	}
	*graph = text ? cp_graph_parse(text, error) : read_graph(path, warnings, error);
	if (*graph) {
		warn_of_similar_names(*graph, warnings);
	}
	return *graph != NULL;
}
