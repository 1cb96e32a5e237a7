/* SPDX-License-Identifier: MIT */
#include "analysis/rank/queries.h"

#include <string.h>

#include "analysis/rank/results.h"
#include "base/error.h"
#include "table/typed.h"

#define MAX_QUERIES 1000

static const char separator[] = "versus";

/* Cuts a line at the word `versus` outside quotes, and returns what follows it, or NULL. */
static char *cut_at_separator(char *line)
{
	const size_t length = strlen(separator);
	gboolean is_quoted = FALSE;

	for (char *cursor = line; *cursor; cursor++) {
		if (is_quoted && cursor[0] == '\\' && cursor[1]) {
			cursor++;
		} else if (*cursor == '"') {
			is_quoted = !is_quoted;
		} else if (!is_quoted && g_ascii_isspace(*cursor) &&
			   g_ascii_strncasecmp(cursor + 1, separator, length) == 0 &&
			   (!cursor[length + 1] || g_ascii_isspace(cursor[length + 1]))) {
			*cursor = '\0';
			return cursor + length + 1;
		}
	}
	return NULL;
}

static cp_config *parse_side(const char *text, GError **error)
{
	g_autoptr(cp_config) config = cp_typed_pairs(text, error);

	if (config && cp_config_count(config) == 0) {
		cp_fail_input(error, "A query needs settings. Write it like a=1 b=2 versus a=0.");
		return NULL;
	}
	return g_steal_pointer(&config);
}

static cp_scenario *parse_query(char *line, GError **error)
{
	/* An event's name may hold a colon, but no space follows that one. */
	char *colon = g_strstr_len(line, strcspn(line, "="), ": ");
	char *settings = colon ? g_strchug(colon + 1) : line;
	g_autofree char *name = colon ? g_strndup(line, colon - line) : g_strdup(line);
	const char *versus_text = cut_at_separator(settings);
	g_autoptr(cp_config) set = parse_side(settings, error);
	cp_config *versus = set && versus_text ? parse_side(versus_text, error) : NULL;

	if (!set || (versus_text && !versus)) {
		return NULL;
	}
	return cp_scenario_new(g_strstrip(name), g_steal_pointer(&set), versus);
}

GPtrArray *cp_queries_read(const char *path, cp_warnings *warnings, GError **error)
{
	g_auto(GStrv) lines = cp_typed_lines(path, warnings, error);
	g_autoptr(GPtrArray) queries = cp_scenarios_new();

	if (!lines) {
		return NULL;
	}
	for (size_t index = 0; lines[index]; index++) {
		char *line = cp_typed_uncomment(lines[index]);
		g_autoptr(GError) problem = NULL;
		cp_scenario *query;

		if (!*line) {
			continue;
		}
		query = parse_query(line, &problem);
		if (!query) {
			cp_fail_input(error, "%s, line %zu: %s", path, index + 1, problem->message);
			return NULL;
		}
		g_ptr_array_add(queries, query);
		if (queries->len > MAX_QUERIES) {
			cp_fail_input(error, "%s has more than %d queries. Split it.", path,
				      MAX_QUERIES);
			return NULL;
		}
	}
	if (queries->len == 0) {
		cp_fail_input(error, "%s has no query. Write one on each line, like a=1 b=2.",
			      path);
		return NULL;
	}
	return g_steal_pointer(&queries);
}
