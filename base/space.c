/* SPDX-License-Identifier: MIT */
#include "base/space.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
	char *name;
	gboolean is_fixed;
	GPtrArray *values;
} space_variable;

struct cp_space {
	GPtrArray *variables;
	GArray *predicates;
};

int cp_compare_values(const char *left, const char *right)
{
	double left_number;
	double right_number;
	int order;

	if (cp_parse_number(left, &left_number) && cp_parse_number(right, &right_number)) {
		return (left_number > right_number) - (left_number < right_number);
	}
	order = strcmp(left, right);
	return (order > 0) - (order < 0);
}

static void free_variable(void *data)
{
	space_variable *variable = data;

	g_free(variable->name);
	g_ptr_array_unref(variable->values);
	g_free(variable);
}

static void clear_predicate(void *data)
{
	cp_space_predicate *predicate = data;

	predicate->free_data(predicate->data);
}

cp_space *cp_space_new(void)
{
	cp_space *space = g_new0(cp_space, 1);

	space->variables = g_ptr_array_new_with_free_func(free_variable);
	space->predicates = g_array_new(FALSE, FALSE, sizeof(cp_space_predicate));
	g_array_set_clear_func(space->predicates, clear_predicate);
	return space;
}

void cp_space_free(cp_space *space)
{
	if (!space) {
		return;
	}
	g_ptr_array_unref(space->variables);
	g_array_unref(space->predicates);
	g_free(space);
}

static const space_variable *variable_at(const cp_space *space, size_t variable)
{
	return g_ptr_array_index(space->variables, variable);
}

size_t cp_space_add_variable(cp_space *space, const char *name, gboolean is_fixed)
{
	space_variable *variable = g_new0(space_variable, 1);

	variable->name = g_strdup(name);
	variable->is_fixed = is_fixed;
	variable->values = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(space->variables, variable);
	return space->variables->len - 1;
}

int cp_space_add_value(cp_space *space, size_t variable, const char *value)
{
	GPtrArray *values = variable_at(space, variable)->values;
	const int level = cp_space_find_value(space, variable, value);

	if (level >= 0) {
		return level;
	}
	g_ptr_array_add(values, g_strdup(value));
	return (int)values->len - 1;
}

static gboolean check_new_name(const cp_space *space, const char *name, GError **error)
{
	if (*name == '\0' || strpbrk(name, " \t\r\n\"{}<>!,@")) {
		return cp_fail_usage(
			error, "\"%s\" cannot name an option. Use letters, digits, and _ . : -",
			name);
	}
	if (g_str_equal(name, "id") || g_str_equal(name, "status")) {
		return cp_fail_usage(error, "Markers reserve the name \"%s\". Choose another.",
				     name);
	}
	if (cp_space_find(space, name) >= 0) {
		return cp_fail_usage(error, "\"%s\" is varied twice. List all its values at once.",
				     name);
	}
	if (cp_space_count(space) == CP_SPACE_MAX_VARIABLES) {
		return cp_fail_usage(error, "At most %d options can be varied.",
				     CP_SPACE_MAX_VARIABLES);
	}
	return TRUE;
}

gboolean cp_space_vary(cp_space *space, const char *text, GError **error)
{
	const gboolean is_fixed = *text == '@';
	const char *equals = strchr(text, '=');
	g_autofree char *name = g_strndup(text + is_fixed, strcspn(text + is_fixed, "="));
	g_auto(GStrv) values = cp_split_list(equals ? equals + 1 : "");
	size_t variable;

	if (!values[0]) {
		return cp_fail_usage(error, "--vary takes name=value,value,..., not \"%s\".", text);
	}
	if (!check_new_name(space, g_strchomp(name), error)) {
		return FALSE;
	}
	if (g_strv_length(values) > CP_SPACE_MAX_VALUES) {
		return cp_fail_usage(error, "\"%s\" has more than %d values. Keep a few of them.",
				     name, CP_SPACE_MAX_VALUES);
	}
	variable = cp_space_add_variable(space, name, is_fixed);
	for (char **value = values; *value; value++) {
		const int same = cp_space_find_value(space, variable, g_strstrip(*value));

		if (same >= 0) {
			return cp_fail_usage(
				error, "The values \"%s\" and \"%s\" of %s count as one. Keep one.",
				cp_space_value(space, variable, same), *value, name);
		}
		cp_space_add_value(space, variable, *value);
	}
	return TRUE;
}

void cp_space_add_predicate(cp_space *space, cp_space_predicate predicate)
{
	g_array_append_val(space->predicates, predicate);
}

void cp_space_restrict(cp_space *space, size_t variable, const cp_space *offered)
{
	GPtrArray *values = variable_at(space, variable)->values;
	const int twin = offered ? cp_space_find(offered, cp_space_name(space, variable)) : -1;

	for (size_t level = values->len - 1; level > 0; level--) {
		if (twin < 0 || cp_space_find_value(offered, twin, values->pdata[level]) < 0) {
			g_ptr_array_remove_index(values, level);
		}
	}
}

size_t cp_space_count(const cp_space *space)
{
	return space->variables->len;
}

const char *cp_space_name(const cp_space *space, size_t variable)
{
	return variable_at(space, variable)->name;
}

gboolean cp_space_is_fixed(const cp_space *space, size_t variable)
{
	return variable_at(space, variable)->is_fixed;
}

size_t cp_space_value_count(const cp_space *space, size_t variable)
{
	return variable_at(space, variable)->values->len;
}

const char *cp_space_value(const cp_space *space, size_t variable, int level)
{
	return g_ptr_array_index(variable_at(space, variable)->values, level);
}

int cp_space_find(const cp_space *space, const char *name)
{
	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		if (g_str_equal(cp_space_name(space, variable), name + (*name == '@'))) {
			return (int)variable;
		}
	}
	return -1;
}

int cp_space_find_value(const cp_space *space, size_t variable, const char *value)
{
	for (int level = 0; level < (int)cp_space_value_count(space, variable); level++) {
		if (cp_compare_values(cp_space_value(space, variable, level), value) == 0) {
			return level;
		}
	}
	return -1;
}

int cp_space_expect(const cp_space *space, const char *name, GError **error)
{
	const int found = cp_space_find(space, name);
	g_autofree const char **names = g_new0(const char *, cp_space_count(space) + 1);

	if (found >= 0) {
		return found;
	}
	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		names[variable] = cp_space_name(space, variable);
	}
	cp_fail_usage(error, "There is no option \"%s\". Did you mean \"%s\"?", name,
		      names[0] ? cp_nearest_name(name, names) : "--vary");
	return -1;
}

gboolean cp_space_allows(const cp_space *space, const int *point)
{
	for (size_t index = 0; index < space->predicates->len; index++) {
		const cp_space_predicate *predicate =
			&g_array_index(space->predicates, cp_space_predicate, index);

		if (!predicate->holds(predicate->data, space, point)) {
			return FALSE;
		}
	}
	return TRUE;
}

GArray *cp_space_list(const cp_space *space, size_t limit)
{
	const size_t count = cp_space_count(space);
	g_autofree int *point = g_new0(int, count);
	size_t size = 1;
	GArray *points;

	for (size_t variable = 0; variable < count; variable++) {
		size *= cp_space_value_count(space, variable);
		if (size > limit) {
			return NULL;
		}
	}
	points = g_array_new(FALSE, FALSE, count * sizeof(int));
	for (size_t index = 0; index < size; index++) {
		size_t rest = index;

		for (size_t variable = 0; variable < count; variable++) {
			point[variable] = (int)(rest % cp_space_value_count(space, variable));
			rest /= cp_space_value_count(space, variable);
		}
		if (cp_space_allows(space, point)) {
			g_array_append_vals(points, point, 1);
		}
	}
	return points;
}

void cp_space_draw(const cp_space *space, gsl_rng *random, int *point)
{
	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		point[variable] =
			(int)gsl_rng_uniform_int(random, cp_space_value_count(space, variable));
	}
}

cp_config *cp_space_config(const cp_space *space, const int *point)
{
	cp_config *config = cp_config_new();

	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		g_autofree char *name = g_strconcat(cp_space_is_fixed(space, variable) ? "@" : "",
						    cp_space_name(space, variable), NULL);

		cp_config_set(config, name, cp_space_value(space, variable, point[variable]));
	}
	return config;
}
