/* SPDX-License-Identifier: MIT */
#include "analysis/causal/graph/parse.h"

#include <string.h>

#include "base/error.h"

#define SPACES " \t\r\n"
#define SEPARATORS ",;" SPACES

typedef struct {
	const char *symbol;
	cp_edge_kind kind;
	gboolean points_back;
	/* Whether it could be part of a name, and so counts only between spaces. */
	gboolean needs_spaces;
} connector;

/* A symbol comes before those that it starts with. */
static const connector connectors[] = {
	{"<->", CP_EDGE_BIDIRECTED, FALSE, FALSE}, {"<-->", CP_EDGE_BIDIRECTED, FALSE, FALSE},
	{"-->", CP_EDGE_DIRECTED, FALSE, FALSE},   {"->", CP_EDGE_DIRECTED, FALSE, FALSE},
	{"<--", CP_EDGE_DIRECTED, TRUE, FALSE},    {"<-o", CP_EDGE_HALF_OPEN, TRUE, TRUE},
	{"<-", CP_EDGE_DIRECTED, TRUE, FALSE},     {"o->", CP_EDGE_HALF_OPEN, FALSE, TRUE},
	{"o-o", CP_EDGE_OPEN, FALSE, TRUE},        {"---", CP_EDGE_UNDIRECTED, FALSE, TRUE},
	{"--", CP_EDGE_UNDIRECTED, FALSE, TRUE},   {"→", CP_EDGE_DIRECTED, FALSE, FALSE},
	{"←", CP_EDGE_DIRECTED, TRUE, FALSE},      {"↔", CP_EDGE_BIDIRECTED, FALSE, FALSE},
};

typedef struct {
	const char *text;
	const char *next;
	cp_graph *graph;
} parser;

static gboolean fail_at(const parser *state, const char *expected, GError **error)
{
	g_autofree char *rest =
		g_utf8_make_valid(state->next, (gssize)MIN(strcspn(state->next, "\r\n"), 40));
	size_t line = 1;

	for (const char *letter = state->text; letter < state->next; letter++) {
		line += *letter == '\n';
	}
	return cp_fail_usage(error,
			     "Expected %s on line %zu of the graph, at \"%s\". Write edges as "
			     "a->b or a<->b, and put odd names in double quotes.",
			     expected, line, rest);
}

static void skip(parser *state, const char *letters)
{
	for (state->next += strspn(state->next, letters); *state->next == '#';
	     state->next += strspn(state->next, letters)) {
		state->next += strcspn(state->next, "\r\n");
	}
}

static const connector *connector_at(const parser *state)
{
	const gboolean follows_space =
		state->next > state->text && g_ascii_isspace(state->next[-1]);

	for (size_t index = 0; index < G_N_ELEMENTS(connectors); index++) {
		const connector *link = &connectors[index];
		const size_t length = strlen(link->symbol);

		if (strncmp(state->next, link->symbol, length) == 0 &&
		    (!link->needs_spaces ||
		     (follows_space && g_ascii_isspace(state->next[length])))) {
			return link;
		}
	}
	return NULL;
}

static gboolean read_quoted_name(parser *state, GString *name, GError **error)
{
	const char *next = state->next + 1;

	for (; *next && *next != '"'; next++) {
		if (next[0] == '\\' && (next[1] == '"' || next[1] == '\\')) {
			next++;
		}
		g_string_append_c(name, *next);
	}
	if (*next != '"') {
		return fail_at(state, "a closing quote", error);
	}
	state->next = next + 1;
	return TRUE;
}

static gboolean read_node(parser *state, size_t *node, GError **error)
{
	g_autoptr(GString) name = g_string_new(NULL);

	if (*state->next != '"') {
		while (!strchr("\"<>{}[]" SEPARATORS, *state->next) && !connector_at(state)) {
			g_string_append_c(name, *state->next++);
		}
	} else if (!read_quoted_name(state, name, error)) {
		return FALSE;
	}
	if (name->len == 0 || strspn(name->str, "-=") == name->len) {
		return fail_at(state, "a name", error);
	}
	*node = cp_graph_ensure_node(state->graph, name->str, NULL);
	if (cp_graph_node_count(state->graph) > CP_GRAPH_MAX_NODES) {
		return cp_fail_usage(error, "A graph has at most %d nodes. Leave some out.",
				     CP_GRAPH_MAX_NODES);
	}
	return TRUE;
}

static gboolean read_chain(parser *state, GError **error)
{
	size_t left = 0;
	size_t right = 0;

	if (!read_node(state, &left, error)) {
		return FALSE;
	}
	for (;; left = right) {
		const connector *link;

		skip(state, SPACES);
		link = connector_at(state);
		if (!link) {
			return TRUE;
		}
		state->next += strlen(link->symbol);
		skip(state, " \t");
		if (!read_node(state, &right, error)) {
			return FALSE;
		}
		if (cp_graph_edge_count(state->graph) == CP_GRAPH_MAX_EDGES) {
			return cp_fail_usage(error, "A graph has at most %d edges. Leave some out.",
					     CP_GRAPH_MAX_EDGES);
		}
		cp_graph_add_edge(state->graph, link->points_back ? right : left,
				  link->points_back ? left : right, link->kind);
	}
}

cp_graph *cp_graph_parse(const char *text, GError **error)
{
	g_autoptr(cp_graph) graph = cp_graph_new();
	parser state = {.text = text, .next = text, .graph = graph};

	for (skip(&state, SEPARATORS); *state.next; skip(&state, SEPARATORS)) {
		if (!read_chain(&state, error)) {
			return NULL;
		}
	}
	return g_steal_pointer(&graph);
}

void cp_graph_append_quoted(GString *text, const char *name)
{
	g_string_append_c(text, '"');
	for (; *name; name++) {
		g_string_append_printf(text, strchr("\"\\", *name) ? "\\%c" : "%c", *name);
	}
	g_string_append_c(text, '"');
}
