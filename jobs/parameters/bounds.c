/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/bounds.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

static char *left_side(const char *text)
{
	return g_strstrip(g_strndup(text, strcspn(text, "<>=!")));
}

gboolean cp_rule_is_limit(const char *rule, const cp_space *space)
{
	g_autofree char *name = left_side(rule);
	const char symbol = rule[strcspn(rule, "<>=!")];

	return (symbol == '<' || symbol == '>') && !strchr(name, ' ') &&
	       cp_space_find(space, name) < 0;
}

char *cp_limit_parse(const char *text, cp_limit *limit, GError **error)
{
	g_autofree char *name = left_side(text);
	const char *symbol = text + strcspn(text, "<>=!");
	const gboolean is_order = *symbol == '<' || *symbol == '>';
	const gboolean is_strict = is_order && symbol[1] != '=';
	g_autofree char *number = g_strstrip(g_strdup(is_order ? symbol + 2 - is_strict : ""));

	*limit = (cp_limit){.sign = *symbol == '<' ? 1 : -1, .is_strict = is_strict};
	if (!*name || !cp_parse_number(number, &limit->bound)) {
		cp_fail_usage(
			error,
			"\"%s\" is neither a rule on the options nor a limit. Write each limit by "
			"itself, with a plain number: --require 'peak_memory_bytes<1e9'.",
			text);
		return NULL;
	}
	return g_steal_pointer(&name);
}
