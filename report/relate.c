/* SPDX-License-Identifier: MIT */
#include "report/relate.h"

#include "base/text.h"
#include "base/units.h"

#define FORMAT_VERSION 1
#define SHOWN_CAUSES 8
#define SHOWN_STOPPED 4
#define SHOWN_CALLERS 4

static const char *const kind_names[] = {
	[CP_RELATION_CALLS] = "calls",
	[CP_RELATION_FOLLOWS] = "follows",
	[CP_RELATION_OWN] = "own",
};

typedef struct {
	const cp_relating *relating;
	const cp_call_profile *profile;
	const char *symptom;
	const char *weight;
} telling;

static const cp_routine *routine_of(const telling *story, guint32 routine)
{
	return cp_call_tree_routine(story->profile->tree, routine);
}

static cp_figure symptom_figure(const telling *story, double amount)
{
	return story->symptom ? cp_figure_number(amount) : cp_figure_duration(amount);
}

static cp_figure figure_times(double rate)
{
	cp_figure figure = cp_figure_number(rate);

	if (g_str_equal(figure.text, "1")) {
		return (cp_figure){"once"};
	}
	g_strlcat(figure.text, " times", sizeof(figure.text));
	return figure;
}

static void append_calls(GString *text, const telling *story, const cp_relation *relation,
			 const double rates[])
{
	const gboolean is_event = routine_of(story, relation->to)->kind == CP_ROUTINE_EVENT;
	const gboolean is_call = routine_of(story, relation->from)->kind != CP_ROUTINE_EVENT;
	const char *verb = !is_call ? "leads to" : is_event ? "emits" : "calls";

	if (relation->from == CP_ROOT) {
		g_string_append_printf(text, "each window now has `%s` %s",
				       routine_of(story, relation->to)->name,
				       figure_times(rates[CP_SIDE_BAD]).text);
		return;
	}
	g_string_append_printf(
		text, "`%s` now %s `%s` %s %s", routine_of(story, relation->from)->name, verb,
		routine_of(story, relation->to)->name, figure_times(rates[CP_SIDE_BAD]).text,
		is_call ? "per call" : "each");
}

static void append_follows(GString *text, const telling *story, const cp_relation *relation,
			   const double rates[])
{
	g_string_append_printf(text, "each `%s`", routine_of(story, relation->from)->name);
	if (relation->within != CP_ROOT) {
		g_string_append_printf(text, " in `%s`", routine_of(story, relation->within)->name);
	}
	g_string_append_printf(text, " is now followed by `%s` %s",
			       routine_of(story, relation->to)->name,
			       figure_times(rates[CP_SIDE_BAD]).text);
}

static void append_own(GString *text, const telling *story, const cp_relation *relation,
		       const double rates[])
{
	const cp_routine *routine = routine_of(story, relation->to);
	const cp_figure figure = symptom_figure(story, rates[CP_SIDE_BAD]);

	if (story->symptom) {
		g_string_append_printf(text, "each `%s` now has %s %s", routine->name,
				       story->weight ? story->weight : "weight", figure.text);
	} else if (routine->kind == CP_ROUTINE_EVENT) {
		g_string_append_printf(text, "the next event after `%s` now takes %s",
				       routine->name, figure.text);
	} else {
		g_string_append_printf(text, "`%s` itself now takes %s per call", routine->name,
				       figure.text);
	}
}

static void append_relation(GString *text, const telling *story, const cp_relation *relation,
			    const double rates[])
{
	if (relation->kind == CP_RELATION_CALLS) {
		append_calls(text, story, relation, rates);
	} else if (relation->kind == CP_RELATION_FOLLOWS) {
		append_follows(text, story, relation, rates);
	} else {
		append_own(text, story, relation, rates);
	}
	g_string_append_printf(
		text, ", %s from %s", rates[CP_SIDE_BAD] > rates[CP_SIDE_GOOD] ? "up" : "down",
		relation->kind == CP_RELATION_OWN ? symptom_figure(story, rates[CP_SIDE_GOOD]).text
						  : cp_figure_number(rates[CP_SIDE_GOOD]).text);
}

static char *describe_change(const telling *story, const cp_relation_change *change)
{
	GString *text = g_string_new(NULL);
	const char *unit = !story->symptom ? "time" : story->weight ? story->weight : "calls";

	append_relation(text, story, change->relation, change->rates);
	if (change->broken && change->broken != change->relation) {
		g_string_append(text, ", so ");
		append_relation(text, story, change->broken, change->broken_rates);
	}
	if (change->share > 0) {
		g_string_append_printf(text, "; that is %.0f%% of %s %s", 100 * change->share,
				       change->broken ? "all the" : "the extra", unit);
	}
	return g_string_free(text, FALSE);
}

/* The routines above a relation on the path where it changed most, the nearest first. */
static GPtrArray *list_callers(const telling *story, const cp_relation *relation)
{
	const cp_call_tree *tree = story->profile->tree;
	GPtrArray *names = g_ptr_array_new();
	guint32 node = cp_call_tree_node(tree, relation->main_node)->parent;

	if (relation->kind != CP_RELATION_OWN &&
	    cp_call_tree_node(tree, node)->routine == relation->from) {
		node = cp_call_tree_node(tree, node)->parent;
	}
	for (; node != CP_ROOT; node = cp_call_tree_node(tree, node)->parent) {
		g_ptr_array_add(
			names,
			(char *)routine_of(story, cp_call_tree_node(tree, node)->routine)->name);
	}
	return names;
}

static json_t *name_to_json(const telling *story, guint32 routine)
{
	return routine == CP_ROOT ? json_null() : cp_json_text(routine_of(story, routine)->name);
}

static json_t *relation_to_json(const telling *story, const cp_relation *relation,
				const double rates[])
{
	const guint32 function = relation->kind == CP_RELATION_OWN     ? relation->to
				 : relation->kind == CP_RELATION_CALLS ? relation->from
								       : relation->within;

	return json_pack("{ss so so so so so}", "kind", kind_names[relation->kind], "function",
			 name_to_json(story, function), "from", name_to_json(story, relation->from),
			 "to", name_to_json(story, relation->to), "good",
			 cp_json_number(rates[CP_SIDE_GOOD]), "bad",
			 cp_json_number(rates[CP_SIDE_BAD]));
}

static json_t *change_to_json(const telling *story, const cp_relation_change *change)
{
	json_t *object = relation_to_json(story, change->relation, change->rates);
	g_autoptr(GPtrArray) callers = list_callers(story, change->relation);
	g_autofree char *sentence = describe_change(story, change);
	json_t *path = json_array();

	for (size_t index = 0; index < callers->len; index++) {
		json_array_append_new(path, cp_json_text(callers->pdata[index]));
	}
	json_object_set_new(object, "file", cp_json_text(change->location.file));
	json_object_set_new(object, "line",
			    change->location.file ? json_integer(change->location.line)
						  : json_null());
	json_object_set_new(object, "callers", path);
	json_object_set_new(object, "p_value", cp_json_number(change->p_value));
	json_object_set_new(object, "text", cp_json_text(sentence));
	return object;
}

static json_t *causes_to_json(const telling *story)
{
	json_t *list = json_array();

	for (size_t index = 0; index < story->relating->causes->len; index++) {
		const cp_relation_change *change =
			&g_array_index(story->relating->causes, cp_relation_change, index);
		json_t *object = change_to_json(story, change);

		json_object_set_new(object, "direction",
				    json_string(change->broken ? "backward" : "forward"));
		json_object_set_new(object, "impact", cp_json_number(change->impact));
		json_object_set_new(object, "share", cp_json_number(change->share));
		json_object_set_new(object, "broken",
				    change->broken ? relation_to_json(story, change->broken,
								      change->broken_rates)
						   : json_null());
		json_array_append_new(list, object);
	}
	return list;
}

static void write_document(cp_output *output, const telling *story)
{
	const cp_relating *relating = story->relating;
	g_autoptr(json_t) document =
		cp_json_result("relate", FORMAT_VERSION, cp_output_warnings(output));
	json_t *stopped = json_array();
	json_t *differences = json_array();

	for (size_t index = 0; index < relating->stopped->len; index++) {
		json_array_append_new(
			stopped, change_to_json(story, &g_array_index(relating->stopped,
								      cp_relation_change, index)));
	}
	for (size_t index = 0; index < relating->differences->len; index++) {
		const cp_difference *difference =
			&g_array_index(relating->differences, cp_difference, index);

		json_array_append_new(differences,
				      json_pack("{so so}", "function",
						name_to_json(story, difference->routine), "change",
						cp_json_number(difference->change)));
	}
	json_object_set_new(document, "symptom", cp_json_text(story->symptom));
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		json_object_set_new(
			document, cp_side_name(side),
			json_pack("{sI so}", "windows", (json_int_t)story->profile->counts[side],
				  "symptom",
				  cp_json_number(story->profile->means[side][CP_ROOT].inclusive)));
	}
	json_object_set_new(document, "causes", causes_to_json(story));
	json_object_set_new(document, "stopped", stopped);
	json_object_set_new(document, "profile_difference", differences);
	cp_output_set_document(output, document);
}

static char *describe_place(const telling *story, const cp_relation_change *change)
{
	g_autoptr(GPtrArray) callers = list_callers(story, change->relation);
	GString *text = g_string_new(NULL);

	if (change->location.file) {
		g_string_printf(text, "at %s:%d", change->location.file, change->location.line);
	}
	for (size_t index = 0; index < MIN(callers->len, SHOWN_CALLERS); index++) {
		g_string_append(text, index > 0 ? " < " : text->len > 0 ? ", under " : "under ");
		g_string_append(text, callers->pdata[index]);
	}
	return g_string_free(text, FALSE);
}

static void write_changes(cp_page *page, const telling *story, const GArray *changes, size_t limit,
			  const char *heading)
{
	cp_page_blank_line(page);
	cp_page_begin_table(page, (const char *const[]){">#", heading, NULL});
	for (size_t index = 0; index < MIN(changes->len, limit); index++) {
		const cp_relation_change *change =
			&g_array_index(changes, cp_relation_change, index);
		g_autofree char *sentence = describe_change(story, change);
		g_autofree char *place = describe_place(story, change);

		cp_page_cell(page, CP_TONE_PLAIN, "%zu", index + 1);
		cp_page_cell(page, index == 0 ? CP_TONE_STRONG : CP_TONE_PLAIN, "%s", sentence);
		if (*place) {
			cp_page_cell(page, CP_TONE_PLAIN, "%s", "");
			cp_page_cell(page, CP_TONE_FAINT, "%s", place);
		}
	}
	cp_page_end_table(page);
	if (changes->len > limit) {
		cp_page_paragraph(page, CP_TONE_FAINT, "--format json lists %zu more.",
				  changes->len - limit);
	}
}

static void write_text(cp_page *page, const telling *story)
{
	const cp_call_profile *profile = story->profile;
	const size_t good_count = profile->counts[CP_SIDE_GOOD];

	cp_page_paragraph(
		page, CP_TONE_STRONG, "%s%s%s per window: %s in %zu good window%s, %s in %zu bad.",
		story->symptom ? story->symptom : "Traced time", story->weight ? " " : "",
		story->weight ? story->weight : "",
		symptom_figure(story, profile->means[CP_SIDE_GOOD][CP_ROOT].inclusive).text,
		good_count, cp_plural(good_count),
		symptom_figure(story, profile->means[CP_SIDE_BAD][CP_ROOT].inclusive).text,
		profile->counts[CP_SIDE_BAD]);
	if (story->relating->causes->len > 0) {
		write_changes(page, story, story->relating->causes, SHOWN_CAUSES, "what changed");
	} else {
		cp_page_paragraph(
			page, CP_TONE_PLAIN,
			"No relation adds to it by more than windows differ by themselves.");
	}
	if (story->relating->stopped->len > 0) {
		write_changes(page, story, story->relating->stopped, SHOWN_STOPPED,
			      "what stopped, which may or may not matter");
	}
}

void cp_report_relations(cp_output *output, const cp_relating *relating, const char *symptom,
			 const char *weight)
{
	const telling story = {relating, relating->profile, symptom, weight};

	if (cp_output_wants_document(output)) {
		write_document(output, &story);
	} else {
		write_text(cp_output_page(output), &story);
	}
}
