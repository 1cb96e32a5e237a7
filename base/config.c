/* SPDX-License-Identifier: MIT */
#include "base/config.h"

#include <string.h>

#include "base/error.h"

#define SPACES " \t\r\n"
#define MAX_PAIRS 4096

struct cp_config {
	GPtrArray *names;
	GPtrArray *values;
};

cp_config *cp_config_new(void)
{
	cp_config *config = g_new0(cp_config, 1);

	config->names = g_ptr_array_new_with_free_func(g_free);
	config->values = g_ptr_array_new_with_free_func(g_free);
	return config;
}

cp_config *cp_config_copy(const cp_config *config)
{
	cp_config *copy = config ? cp_config_new() : NULL;

	for (size_t index = 0; config && index < cp_config_count(config); index++) {
		cp_config_set(copy, cp_config_name(config, index), cp_config_value(config, index));
	}
	return copy;
}

void cp_config_free(cp_config *config)
{
	if (config) {
		g_ptr_array_unref(config->names);
		g_ptr_array_unref(config->values);
		g_free(config);
	}
}

/* Reads the value at `*cursor` and moves past it. NULL if its quotes are not closed at its end. */
static char *read_value(const char **cursor)
{
	g_autoptr(GString) value = g_string_new(NULL);
	const char *next = *cursor;

	if (*next != '"') {
		*cursor += strcspn(next, SPACES);
		return g_strndup(next, *cursor - next);
	}
	for (next++; *next && *next != '"'; next++) {
		if (next[0] == '\\' && (next[1] == '"' || next[1] == '\\')) {
			next++;
		}
		g_string_append_c(value, *next);
	}
	if (*next != '"' || (next[1] && !strchr(SPACES, next[1]))) {
		return NULL;
	}
	*cursor = next + 1;
	return g_strdup(value->str);
}

static gboolean read_pair(cp_config *config, const char **cursor, GError **error)
{
	g_autofree char *name = g_strndup(*cursor, strcspn(*cursor, "=" SPACES));
	g_autofree char *value = NULL;

	*cursor += strlen(name);
	if (**cursor != '=' || *name == '\0' || g_str_equal(name, "@")) {
		return cp_fail_usage(error, "Expected name=value at \"%.60s\".",
				     *cursor - strlen(name));
	}
	(*cursor)++;
	value = read_value(cursor);
	if (!value) {
		return cp_fail_usage(error, "The quoted value of \"%s\" must end with a quote.",
				     name);
	}
	if (cp_config_lookup(config, name)) {
		return cp_fail_usage(error, "\"%s\" is given twice; keep one value.", name);
	}
	if (cp_config_count(config) == MAX_PAIRS) {
		return cp_fail_usage(error, "A configuration holds at most %d pairs.", MAX_PAIRS);
	}
	cp_config_set(config, name, value);
	return TRUE;
}

cp_config *cp_config_parse(const char *text, GError **error)
{
	g_autoptr(cp_config) config = cp_config_new();

	for (text += strspn(text, SPACES); *text; text += strspn(text, SPACES)) {
		if (!read_pair(config, &text, error)) {
			return NULL;
		}
	}
	return g_steal_pointer(&config);
}

static void append_value(GString *text, const char *value)
{
	if (*value && !strpbrk(value, "\"" SPACES)) {
		g_string_append(text, value);
		return;
	}
	g_string_append_c(text, '"');
	for (; *value; value++) {
		if (*value == '"' || *value == '\\') {
			g_string_append_c(text, '\\');
		}
		g_string_append_c(text, *value);
	}
	g_string_append_c(text, '"');
}

char *cp_config_to_text(const cp_config *config)
{
	GString *text = g_string_new(NULL);

	for (size_t index = 0; index < cp_config_count(config); index++) {
		g_string_append_printf(text, "%s%s=", index ? " " : "",
				       cp_config_name(config, index));
		append_value(text, cp_config_value(config, index));
	}
	return g_string_free(text, FALSE);
}

void cp_config_set(cp_config *config, const char *name, const char *value)
{
	char *copy = g_strdup(value);
	guint index;

	if (g_ptr_array_find_with_equal_func(config->names, name, g_str_equal, &index)) {
		g_free(config->values->pdata[index]);
		config->values->pdata[index] = copy;
	} else {
		g_ptr_array_add(config->names, g_strdup(name));
		g_ptr_array_add(config->values, copy);
	}
}

size_t cp_config_count(const cp_config *config)
{
	return config->names->len;
}

const char *cp_config_name(const cp_config *config, size_t index)
{
	return g_ptr_array_index(config->names, index);
}

const char *cp_config_value(const cp_config *config, size_t index)
{
	return g_ptr_array_index(config->values, index);
}

const char *cp_config_lookup(const cp_config *config, const char *name)
{
	guint index;

	if (!g_ptr_array_find_with_equal_func(config->names, name, g_str_equal, &index)) {
		return NULL;
	}
	return cp_config_value(config, index);
}
