/* SPDX-License-Identifier: MIT */
#include "base/space.h"

#include <string.h>

#include "base/advice.h"
#include "base/error.h"
#include "base/range.h"
#include "base/space-parts.h"
#include "base/text.h"

typedef struct {
	char *name;
	gboolean is_fixed;
	gboolean is_range;
	GPtrArray *values;
} space_variable;

/* Longer symbols come first, since the first that matches is taken. */
static const cp_relation_sign relations[] = {
	{"<=", {TRUE, TRUE, FALSE}},  {">=", {FALSE, TRUE, TRUE}}, {"!=", {TRUE, FALSE, TRUE}},
	{"==", {FALSE, TRUE, FALSE}}, {"=", {FALSE, TRUE, FALSE}}, {"<", {TRUE, FALSE, FALSE}},
	{">", {FALSE, FALSE, TRUE}},
};

static void free_constraint(void *data)
{
	cp_constraint *constraint = data;

	for (size_t index = 0; index < constraint->comparisons->len; index++) {
		g_free(g_array_index(constraint->comparisons, cp_rule_term, index).value);
	}
	g_strfreev(constraint->words);
	g_array_unref(constraint->comparisons);
	g_free(constraint);
}

static int compare_amounts(const char *left, const char *right)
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

int cp_compare_values(const char *left, const char *right)
{
	const int order = compare_amounts(left, right);

	if (order != 0 || cp_same_value(left, right)) {
		return order;
	}
	return strcmp(left, right) < 0 ? -1 : 1;
}

static void free_variable(void *data)
{
	space_variable *variable = data;

	g_free(variable->name);
	g_ptr_array_unref(variable->values);
	g_free(variable);
}

cp_space *cp_space_new(void)
{
	cp_space *space = g_new0(cp_space, 1);

	space->variables = g_ptr_array_new_with_free_func(free_variable);
	space->constraints = g_ptr_array_new_with_free_func(free_constraint);
	return space;
}

void cp_space_free(cp_space *space)
{
	if (space) {
		g_ptr_array_unref(space->variables);
		g_ptr_array_unref(space->constraints);
		g_free(space);
	}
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

char *cp_value_as_text(const char *value)
{
	return g_utf8_validate(value, -1, NULL) ? g_strdup(value) : g_strescape(value, NULL);
}

int cp_space_add_value(cp_space *space, size_t variable, const char *value)
{
	GPtrArray *values = variable_at(space, variable)->values;
	g_autofree char *text = cp_value_as_text(value);
	const int level = cp_space_find_value(space, variable, text);

	if (level >= 0) {
		return level;
	}
	g_ptr_array_add(values, g_steal_pointer(&text));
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

gboolean cp_space_range(cp_space *space, const char *text, GError **error)
{
	const gboolean is_fixed = *text == '@';
	const char *equals = strchr(text, '=');
	g_autofree char *name = g_strndup(text + is_fixed, strcspn(text + is_fixed, "="));
	g_auto(GStrv) values = cp_range_values(equals ? equals + 1 : "", error);
	size_t variable;

	if (!values) {
		g_prefix_error(error, "In the range \"%s\": ", text);
		return FALSE;
	}
	if (!check_new_name(space, g_strchomp(name), error)) {
		return FALSE;
	}
	variable = cp_space_add_variable(space, name, is_fixed);
	((space_variable *)space->variables->pdata[variable])->is_range = TRUE;
	for (char **value = values; *value; value++) {
		cp_space_add_value(space, variable, *value);
	}
	return TRUE;
}

gboolean cp_space_is_range(const cp_space *space, size_t variable)
{
	return variable_at(space, variable)->is_range;
}

void cp_space_put_first(cp_space *space, size_t variable, const char *value)
{
	const int level = cp_space_add_value(space, variable, value);
	GPtrArray *values = variable_at(space, variable)->values;

	g_ptr_array_insert(values, 0, g_ptr_array_steal_index(values, level));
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
		if (cp_same_value(cp_space_value(space, variable, level), value)) {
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
		      names[0] ? cp_nearest_name(name, names) : cp_advice("--vary"));
	return -1;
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

gboolean cp_space_is_numeric(const cp_space *space, size_t variable)
{
	double number;

	for (int level = 0; level < (int)cp_space_value_count(space, variable); level++) {
		if (!cp_parse_number(cp_space_value(space, variable, level), &number)) {
			return FALSE;
		}
	}
	return TRUE;
}

/* A misspelt value would make a rule that never applies, without a word. */
static gboolean check_sides(const cp_space *space, const cp_rule_term *test, GError **error)
{
	const gboolean is_order = test->relation->holds_when[0] != test->relation->holds_when[2];
	const char *name = cp_space_name(space, test->left);
	double number;

	if (is_order) {
		return (cp_space_is_numeric(space, test->left) &&
			(test->right >= 0 ? cp_space_is_numeric(space, test->right)
					  : cp_parse_number(test->value, &number))) ||
		       cp_fail_usage(error, "%s and %s are not both numbers. Use = or != for text.",
				     name, test->value);
	}
	return test->right >= 0 || cp_space_find_value(space, test->left, test->value) >= 0 ||
	       cp_fail_usage(error, "%s never has the value \"%s\". Check its spelling.", name,
			     test->value);
}

/* A constraint may write 0.50 for the value 0.5, if the variable does not have both. */
static const char *own_spelling(const cp_space *space, size_t variable, const char *value)
{
	const int count = (int)cp_space_value_count(space, variable);

	for (int level = cp_space_find_value(space, variable, value) < 0 ? 0 : count; level < count;
	     level++) {
		if (compare_amounts(cp_space_value(space, variable, level), value) == 0) {
			return cp_space_value(space, variable, level);
		}
	}
	return value;
}

static gboolean read_comparison(const cp_space *space, const char *word, cp_rule_term *test,
				GError **error)
{
	const char *symbol = word + strcspn(word, "<>=!");
	g_autofree char *name = g_strndup(word, symbol - word);

	for (size_t index = 0; !test->relation && index < G_N_ELEMENTS(relations); index++) {
		if (g_str_has_prefix(symbol, relations[index].symbol)) {
			test->relation = &relations[index];
		}
	}
	if (!test->relation || symbol == word) {
		return cp_fail_usage(
			error,
			"Expected a comparison without spaces, such as threads<=4, at \"%s\".",
			word);
	}
	test->left = cp_space_expect(space, name, error);
	if (test->left < 0) {
		return FALSE;
	}
	test->value =
		g_strdup(own_spelling(space, test->left, symbol + strlen(test->relation->symbol)));
	test->right = cp_space_find_value(space, test->left, test->value) >= 0
			      ? -1
			      : cp_space_find(space, test->value);
	return check_sides(space, test, error);
}

static gboolean read_words(cp_constraint *constraint, const cp_space *space, GError **error)
{
	char **word = constraint->words;
	gboolean is_condition = constraint->is_required && g_str_equal(*word, "if");
	gboolean has_conclusion = FALSE;

	for (word += is_condition; *word; word++) {
		cp_rule_term test = {.is_condition = is_condition};

		if (is_condition && g_str_equal(*word, "then")) {
			is_condition = FALSE;
		} else if (!g_str_equal(*word, "and")) {
			if (!read_comparison(space, *word, &test, error)) {
				g_free(test.value);
				return FALSE;
			}
			g_array_append_val(constraint->comparisons, test);
			has_conclusion = !is_condition;
		}
	}
	return has_conclusion || cp_fail_usage(error, "Write it as \"if a=1 then b!=2\".");
}

gboolean cp_rule_term_holds(const cp_rule_term *test, const cp_space *space, const int *point)
{
	const char *left = cp_space_value(space, test->left, point[test->left]);
	const char *right = test->right < 0
				    ? test->value
				    : cp_space_value(space, test->right, point[test->right]);
	const gboolean *holds_when = test->relation->holds_when;
	const gboolean names_value = test->right < 0 && holds_when[0] == holds_when[2];

	return holds_when[1 + (names_value ? cp_compare_values : compare_amounts)(left, right)];
}

static gboolean constraint_holds(const cp_constraint *constraint, const cp_space *space,
				 const int *point)
{
	for (size_t index = 0; index < constraint->comparisons->len; index++) {
		const cp_rule_term *test =
			&g_array_index(constraint->comparisons, cp_rule_term, index);

		if (!cp_rule_term_holds(test, space, point)) {
			return test->is_condition || !constraint->is_required;
		}
	}
	return constraint->is_required;
}

void cp_space_set_test(cp_space *space, cp_space_test test, const void *data)
{
	space->test = test;
	space->test_data = data;
}

gboolean cp_space_allows(const cp_space *space, const int *point)
{
	g_autoptr(cp_config) config = NULL;

	for (size_t index = 0; index < space->constraints->len; index++) {
		if (!constraint_holds(space->constraints->pdata[index], space, point)) {
			return FALSE;
		}
	}
	config = space->test ? cp_space_config(space, point) : NULL;
	return !config || space->test(space->test_data, config);
}

static gboolean add_constraint(cp_space *space, const char *text, gboolean is_required,
			       GError **error)
{
	cp_constraint *constraint = g_new0(cp_constraint, 1);

	constraint->is_required = is_required;
	constraint->comparisons = g_array_new(FALSE, FALSE, sizeof(cp_rule_term));
	if (!g_shell_parse_argv(text, NULL, &constraint->words, NULL)) {
		cp_fail_usage(error, "The constraint \"%s\" is empty or lacks a closing quote.",
			      text);
	} else if (!read_words(constraint, space, error)) {
		g_prefix_error(error, "In the constraint \"%s\": ", text);
	} else {
		g_ptr_array_add(space->constraints, constraint);
		return TRUE;
	}
	free_constraint(constraint);
	return FALSE;
}

gboolean cp_space_require(cp_space *space, const char *text, GError **error)
{
	return add_constraint(space, text, TRUE, error);
}

gboolean cp_space_forbid(cp_space *space, const char *text, GError **error)
{
	return add_constraint(space, text, FALSE, error);
}
