/* SPDX-License-Identifier: MIT */
#include "table/import/commands.h"

#include <string.h>

/* Past this many places where a value could stand in one command, the likelier reading holds. */
#define MAX_CHOICES 64
/* Comparisons for a whole file: a fraction of a second. After them, commands are read alone. */
#define MAX_STEPS 20000000

/* A command that fits the template so far, and what is left of it. */
typedef struct {
	size_t index;
	const char *rest;
} partial_match;

typedef struct {
	const cp_filled_command *commands;
	size_t step_count;
	/* The best template for the command at hand, and the partial_match of those that it fits.
	 */
	char *best;
	GArray *fitted;
} template_search;

/* Keeps the matches that go on with a parameter's value, or with NULL as the first one does. */
static void advance(template_search *search, GArray *matches, GString *template, const char *name)
{
	partial_match *all = (partial_match *)matches->data;
	const char literal[] = {*all[0].rest, '\0'};
	size_t kept = 0;

	g_string_append_printf(template, name ? "{%s}" : "%s", name ? name : literal);
	search->step_count += matches->len;
	for (size_t index = 0; index < matches->len; index++) {
		const cp_config *parameters = search->commands[all[index].index].parameters;
		const char *text = name ? cp_config_lookup(parameters, name) : literal;

		if (text && strncmp(all[index].rest, text, strlen(text)) == 0) {
			all[kept++] =
				(partial_match){all[index].index, all[index].rest + strlen(text)};
		}
	}
	g_array_set_size(matches, kept);
}

/* Whether a value is a word or a number by itself there, as in `-j4` but not in `sha256`. */
static gboolean stands_alone(const char *text, const char *at, size_t length)
{
	const gboolean follows_flag = at - text >= 2 && at[-2] == '-' && g_ascii_isalpha(at[-1]);

	return (at == text || !g_ascii_isalnum(at[-1]) || follows_flag) &&
	       !g_ascii_isalnum(at[length]);
}

/* The ways to go on from the first match, the likeliest first: names, and NULL for a character. */
static GPtrArray *list_ways(const template_search *search, const partial_match *first)
{
	const cp_filled_command *own = &search->commands[first->index];
	GPtrArray *ways = g_ptr_array_new();
	int likely_count = 0;

	g_ptr_array_add(ways, NULL);
	for (size_t index = 0; index < cp_config_count(own->parameters); index++) {
		const char *value = cp_config_value(own->parameters, index);

		if (*value && strncmp(first->rest, value, strlen(value)) == 0) {
			g_ptr_array_insert(ways,
					   stands_alone(own->text, first->rest, strlen(value))
						   ? likely_count++
						   : -1,
					   (char *)cp_config_name(own->parameters, index));
		}
	}
	return ways;
}

static void keep_if_best(template_search *search, GArray *matches, const GString *template)
{
	g_autoptr(GArray) whole = g_array_new(FALSE, FALSE, sizeof(partial_match));

	for (size_t index = 0; index < matches->len; index++) {
		if (*g_array_index(matches, partial_match, index).rest == '\0') {
			g_array_append_val(whole, g_array_index(matches, partial_match, index));
		}
	}
	if (whole->len > search->fitted->len) {
		g_array_unref(search->fitted);
		search->fitted = g_steal_pointer(&whole);
		g_free(search->best);
		search->best = g_strdup(template->str);
	}
}

/* Tries each way to finish a template. The first match is the command that it is read from. */
static void finish(template_search *search, GArray *matches, GString *template, size_t depth)
{
	while (matches->len > search->fitted->len) {
		const partial_match *first = &g_array_index(matches, partial_match, 0);
		g_autoptr(GPtrArray) ways = list_ways(search, first);
		guint way = 0;

		if (*first->rest == '\0') {
			keep_if_best(search, matches, template);
			return;
		}
		for (; way + 1 < ways->len && depth < MAX_CHOICES &&
		       search->step_count < MAX_STEPS && matches->len > search->fitted->len;
		     way++) {
			g_autoptr(GArray) copy = g_array_copy(matches);
			g_autoptr(GString) longer = g_string_new(template->str);

			advance(search, copy, longer, ways->pdata[way]);
			finish(search, copy, longer, depth + 1);
		}
		advance(search, matches, template, ways->pdata[way]);
		/* Listing the ways costs more than comparing. */
		search->step_count += 8 + cp_config_count(search->commands->parameters);
	}
}

static gboolean has_empty_value(const cp_config *parameters)
{
	for (size_t index = 0; index < cp_config_count(parameters); index++) {
		if (*cp_config_value(parameters, index) == '\0') {
			return TRUE;
		}
	}
	return FALSE;
}

/* Gives its template to one command, and to the others that it fits and that have none. */
static void settle(template_search *search, size_t own, GStrv templates, size_t count)
{
	const cp_filled_command *commands = search->commands;
	g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(partial_match));
	g_autoptr(GString) template = g_string_new(NULL);

	g_array_append_vals(matches, &(partial_match){own, commands[own].text}, 1);
	for (size_t other = 0; other < count && search->step_count++ < MAX_STEPS; other++) {
		if (other != own && !templates[other]) {
			g_array_append_vals(matches, &(partial_match){other, commands[other].text},
					    1);
		}
	}
	g_array_set_size(search->fitted, 0);
	finish(search, matches, template, 0);
	for (size_t index = 0; index < search->fitted->len; index++) {
		templates[g_array_index(search->fitted, partial_match, index).index] =
			g_strdup(search->best);
	}
}

GStrv cp_find_templates(const cp_filled_command *commands, size_t count)
{
	GStrv templates = g_new0(char *, count + 1);
	template_search search = {commands,
				  .fitted = g_array_new(FALSE, FALSE, sizeof(partial_match))};

	/* An empty value does not show where it stands, so those commands go last. */
	for (size_t turn = 0; turn < 2 * count; turn++) {
		const size_t own = turn % count;

		if (!templates[own] &&
		    (turn >= count || !has_empty_value(commands[own].parameters))) {
			settle(&search, own, templates, count);
		}
	}
	g_free(search.best);
	g_array_unref(search.fitted);
	return templates;
}
