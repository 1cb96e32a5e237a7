/* SPDX-License-Identifier: MIT */
#include "base/constraint.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
	const char *symbol;
	/* Whether it holds when the left side is less, equal, and greater. */
	gboolean holds_when[3];
} relation;

/* Longer symbols come first, since the first that matches is taken. */
static const relation relations[] = {
	{"<=", {TRUE, TRUE, FALSE}},  {">=", {FALSE, TRUE, TRUE}}, {"!=", {TRUE, FALSE, TRUE}},
	{"==", {FALSE, TRUE, FALSE}}, {"=", {FALSE, TRUE, FALSE}}, {"<", {TRUE, FALSE, FALSE}},
	{">", {FALSE, FALSE, TRUE}},
};

typedef struct {
	int left;
	const relation *relation;
	/* The variable on the right, or -1 for `value`. */
	int right;
	const char *value;
	gboolean is_condition;
} comparison;

typedef struct {
	/* Else it is forbidden. */
	gboolean is_required;
	GStrv words;
	GArray *comparisons;
} cp_constraint;

static void free_constraint(void *data)
{
	cp_constraint *constraint = data;

	g_strfreev(constraint->words);
	g_array_unref(constraint->comparisons);
	g_free(constraint);
}

static gboolean is_numeric(const cp_space *space, int variable)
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
static gboolean check_sides(const cp_space *space, const comparison *test, GError **error)
{
	const gboolean is_order = test->relation->holds_when[0] != test->relation->holds_when[2];
	const char *name = cp_space_name(space, test->left);
	double number;

	if (is_order) {
		return (is_numeric(space, test->left) &&
			(test->right >= 0 ? is_numeric(space, test->right)
					  : cp_parse_number(test->value, &number))) ||
		       cp_fail_usage(error, "%s and %s are not both numbers. Use = or != for text.",
				     name, test->value);
	}
	return test->right >= 0 || cp_space_find_value(space, test->left, test->value) >= 0 ||
	       cp_fail_usage(error, "%s never has the value \"%s\". Check its spelling.", name,
			     test->value);
}

static gboolean read_comparison(const cp_space *space, const char *word, comparison *test,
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
	test->value = symbol + strlen(test->relation->symbol);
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
		comparison test = {.is_condition = is_condition};

		if (is_condition && g_str_equal(*word, "then")) {
			is_condition = FALSE;
		} else if (!g_str_equal(*word, "and")) {
			if (!read_comparison(space, *word, &test, error)) {
				return FALSE;
			}
			g_array_append_val(constraint->comparisons, test);
			has_conclusion = !is_condition;
		}
	}
	return has_conclusion || cp_fail_usage(error, "Write it as \"if a=1 then b!=2\".");
}

static gboolean comparison_holds(const comparison *test, const cp_space *space, const int *point)
{
	const char *left = cp_space_value(space, test->left, point[test->left]);
	const char *right = test->right < 0
				    ? test->value
				    : cp_space_value(space, test->right, point[test->right]);

	return test->relation->holds_when[1 + cp_compare_values(left, right)];
}

static gboolean constraint_holds(const void *data, const cp_space *space, const int *point)
{
	const cp_constraint *constraint = data;

	for (size_t index = 0; index < constraint->comparisons->len; index++) {
		const comparison *test = &g_array_index(constraint->comparisons, comparison, index);

		if (!comparison_holds(test, space, point)) {
			return test->is_condition || !constraint->is_required;
		}
	}
	return constraint->is_required;
}

static gboolean add_constraint(cp_space *space, const char *text, gboolean is_required,
			       GError **error)
{
	cp_constraint *constraint = g_new0(cp_constraint, 1);

	constraint->is_required = is_required;
	constraint->comparisons = g_array_new(FALSE, FALSE, sizeof(comparison));
	if (!g_shell_parse_argv(text, NULL, &constraint->words, NULL)) {
		cp_fail_usage(error, "The constraint \"%s\" is empty or lacks a closing quote.",
			      text);
	} else if (!read_words(constraint, space, error)) {
		g_prefix_error(error, "In the constraint \"%s\": ", text);
	} else {
		cp_space_add_predicate(
			space, (cp_space_predicate){constraint_holds, constraint, free_constraint});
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
