/* SPDX-License-Identifier: MIT */
#include "report/relate.h"

#include "base/text.h"
#include "report/document.h"
#include "report/each.h"
#include "report/html/forest.h"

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
} relate_report;

static const cp_routine *routine_of(const relate_report *report, guint32 routine)
{
	return cp_call_tree_routine(report->profile->tree, routine);
}

static cp_unit symptom_unit(const relate_report *report)
{
	return report->symptom ? CP_UNIT_NUMBER : CP_UNIT_DURATION;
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

static void append_relation(GString *text, const relate_report *report, const cp_relation *relation,
			    const double rates[])
{
	const gboolean is_own = relation->kind == CP_RELATION_OWN;
	const cp_unit unit = is_own ? symptom_unit(report) : CP_UNIT_NUMBER;
	const cp_routine *to = routine_of(report, relation->to);
	const cp_routine *from = is_own ? to : routine_of(report, relation->from);
	const cp_figure bad =
		is_own ? cp_figure_in(unit, rates[CP_SIDE_BAD]) : figure_times(rates[CP_SIDE_BAD]);

	if (is_own && report->symptom) {
		g_string_append_printf(text, "each `%s` now has %s %s", to->name,
				       report->weight ? report->weight : "weight", bad.text);
	} else if (is_own && to->kind == CP_ROUTINE_EVENT) {
		g_string_append_printf(text, "the next event after `%s` now takes %s", to->name,
				       bad.text);
	} else if (is_own) {
		g_string_append_printf(text, "`%s` itself now takes %s per call", to->name,
				       bad.text);
	} else if (relation->kind == CP_RELATION_FOLLOWS) {
		g_string_append_printf(text, "each `%s`", from->name);
		if (relation->within != CP_ROOT) {
			g_string_append_printf(text, " in `%s`",
					       routine_of(report, relation->within)->name);
		}
		g_string_append_printf(text, " is now followed by `%s` %s", to->name, bad.text);
	} else if (relation->from == CP_ROOT) {
		g_string_append_printf(text, "each window now has `%s` %s", to->name, bad.text);
	} else if (from->kind == CP_ROUTINE_EVENT) {
		g_string_append_printf(text, "`%s` now leads to `%s` %s each", from->name, to->name,
				       bad.text);
	} else {
		g_string_append_printf(text, "`%s` now %s `%s` %s per call", from->name,
				       to->kind == CP_ROUTINE_EVENT ? "emits" : "calls", to->name,
				       bad.text);
	}
	g_string_append_printf(text, ", %s from %s",
			       rates[CP_SIDE_BAD] > rates[CP_SIDE_GOOD] ? "up" : "down",
			       cp_figure_in(unit, rates[CP_SIDE_GOOD]).text);
}

static char *describe_change(const relate_report *report, const cp_relation_change *change)
{
	GString *text = g_string_new(NULL);
	const char *unit = !report->symptom ? "time" : report->weight ? report->weight : "calls";

	append_relation(text, report, change->relation, change->rates);
	if (change->broken && change->broken != change->relation) {
		g_string_append(text, ", so ");
		append_relation(text, report, change->broken, change->broken_rates);
	}
	if (change->share > 0) {
		g_string_append_printf(text, "; that is %.0f%% of %s %s", 100 * change->share,
				       change->broken ? "all the" : "the extra", unit);
	}
	return g_string_free(text, FALSE);
}

/* The routines above a relation on the path where it changed most, the nearest first. */
static GPtrArray *list_callers(const relate_report *report, const cp_relation *relation)
{
	const cp_call_tree *tree = report->profile->tree;
	GPtrArray *names = g_ptr_array_new();
	guint32 node = cp_call_tree_node(tree, relation->main_node)->parent;

	if (relation->kind != CP_RELATION_OWN &&
	    cp_call_tree_node(tree, node)->routine == relation->from) {
		node = cp_call_tree_node(tree, node)->parent;
	}
	for (; node != CP_ROOT; node = cp_call_tree_node(tree, node)->parent) {
		g_ptr_array_add(
			names,
			(char *)routine_of(report, cp_call_tree_node(tree, node)->routine)->name);
	}
	return names;
}

static json_t *name_to_json(const relate_report *report, guint32 routine)
{
	return routine == CP_ROOT ? json_null() : cp_json_text(routine_of(report, routine)->name);
}

static json_t *relation_to_json(const relate_report *report, const cp_relation *relation,
				const double rates[])
{
	const guint32 function = relation->kind == CP_RELATION_OWN     ? relation->to
				 : relation->kind == CP_RELATION_CALLS ? relation->from
								       : relation->within;

	return json_pack(
		"{ss so so so so so}", "kind", kind_names[relation->kind], "function",
		name_to_json(report, function), "from", name_to_json(report, relation->from), "to",
		name_to_json(report, relation->to), "good", cp_json_number(rates[CP_SIDE_GOOD]),
		"bad", cp_json_number(rates[CP_SIDE_BAD]));
}

static json_t *change_to_json(const relate_report *report, const cp_relation_change *change)
{
	json_t *object = relation_to_json(report, change->relation, change->rates);
	g_autoptr(GPtrArray) callers = list_callers(report, change->relation);
	g_autofree char *sentence = describe_change(report, change);

	cp_json_set_text(object, "file", change->location.file);
	json_object_set_new(object, "line",
			    change->location.file ? json_integer(change->location.line)
						  : json_null());
	json_object_set_new(
		object, "callers",
		CP_JSON_ARRAY(index, callers->len, cp_json_text(callers->pdata[index])));
	cp_json_set_number(object, "p_value", change->p_value);
	cp_json_set_text(object, "text", sentence);
	return object;
}

static json_t *causes_to_json(const relate_report *report)
{
	json_t *list = json_array();

	CP_EACH (cp_relation_change, change, report->relating->causes) {
		json_t *object = change_to_json(report, change);

		cp_json_set_text(object, "direction", change->broken ? "backward" : "forward");
		cp_json_set_number(object, "impact", change->impact);
		cp_json_set_number(object, "share", change->share);
		json_object_set_new(object, "broken",
				    change->broken ? relation_to_json(report, change->broken,
								      change->broken_rates)
						   : json_null());
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *relating_to_json(const relate_report *report, const cp_warnings *warnings)
{
	const cp_relating *relating = report->relating;
	json_t *result = cp_json_result("relate", FORMAT_VERSION, warnings);
	json_t *differences = CP_JSON_EACH(cp_difference, difference, relating->differences,
					   json_pack("{so so}", "function",
						     name_to_json(report, difference->routine),
						     "change", cp_json_number(difference->change)));

	cp_json_set_text(result, "symptom", report->symptom);
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		json_object_set_new(
			result, cp_side_name(side),
			json_pack("{sI so}", "windows", (json_int_t)report->profile->counts[side],
				  "symptom",
				  cp_json_number(report->profile->means[side][CP_ROOT].inclusive)));
	}
	json_object_set_new(result, "causes", causes_to_json(report));
	json_object_set_new(result, "stopped",
			    CP_JSON_EACH(cp_relation_change, item, relating->stopped,
					 change_to_json(report, item)));
	json_object_set_new(result, "profile_difference", differences);
	return result;
}

static char *describe_place(const relate_report *report, const cp_relation_change *change)
{
	g_autoptr(GPtrArray) callers = list_callers(report, change->relation);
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

/* The same sentence goes into JSON, so its names stand between backticks in plain text. */
static void append_change(cp_document *document, const relate_report *report,
			  const cp_relation_change *change)
{
	g_autofree char *sentence = describe_change(report, change);
	g_auto(GStrv) parts = g_strsplit(sentence, "`", -1);

	for (size_t index = 0; parts[index]; index++) {
		cp_document_append(document, index % 2 ? "`%s`" : "%s", parts[index]);
	}
}

static void write_changes(cp_document *document, const relate_report *report, const GArray *changes,
			  size_t limit, const char *heading)
{
	cp_document_gap(document);
	cp_document_table(document, (const char *const[]){">#", heading, NULL});
	for (size_t index = 0; index < MIN(changes->len, limit); index++) {
		const cp_relation_change *change =
			&g_array_index(changes, cp_relation_change, index);
		g_autofree char *place = describe_place(report, change);

		cp_document_cell(document, CP_TONE_PLAIN, "%zu", index + 1);
		cp_document_cell(document, index == 0 ? CP_TONE_STRONG : CP_TONE_PLAIN, "%s", "");
		append_change(document, report, change);
		if (*place) {
			cp_document_cell(document, CP_TONE_PLAIN, "%s", "");
			cp_document_cell(document, CP_TONE_FAINT, "%s", place);
		}
	}
	if (changes->len > limit) {
		cp_document_note(document, "{--format json} lists %zu more.", changes->len - limit);
	}
}

static void plot_causes(cp_document *document, const relate_report *report)
{
	const GArray *causes = report->relating->causes;
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, symptom_unit(report));

	CP_EACH (cp_relation_change, change, causes) {
		g_autofree char *sentence = describe_change(report, change);
		g_auto(GStrv) parts = g_strsplit(sentence, "`", -1);
		g_autofree char *label = g_strjoinv("", parts);
		g_autofree char *place = describe_place(report, change);

		cp_forest_add(forest, &(cp_forest_row){.label = label,
						       .note = place,
						       .tone = "worse",
						       .span = cp_interval_exact(change->impact)});
	}
	cp_document_section(document, "What changed", "What each relation adds to a window.");
	cp_forest_draw(forest, cp_document_plot(document), SHOWN_CAUSES);
}

static void write_document(cp_document *document, const relate_report *report)
{
	const cp_call_profile *profile = report->profile;
	const GArray *causes = report->relating->causes;
	const cp_unit unit = symptom_unit(report);
	const size_t good_count = profile->counts[CP_SIDE_GOOD];

	if (causes->len > 0 && cp_document_is_illustrated(document)) {
		cp_document_answer(document, CP_TONE_BAD, "%s", "");
		append_change(document, report, &g_array_index(causes, cp_relation_change, 0));
		cp_document_append(document, ".");
	}
	cp_document_sentence(
		document, CP_TONE_STRONG,
		"%s%s%s per window: %s in %zu good window%s, %s in %zu bad.",
		report->symptom ? report->symptom : "Traced time", report->weight ? " " : "",
		report->weight ? report->weight : "",
		cp_figure_in(unit, profile->means[CP_SIDE_GOOD][CP_ROOT].inclusive).text,
		good_count, cp_plural(good_count),
		cp_figure_in(unit, profile->means[CP_SIDE_BAD][CP_ROOT].inclusive).text,
		profile->counts[CP_SIDE_BAD]);
	if (causes->len == 0) {
		cp_document_answer(
			document, CP_TONE_PLAIN,
			"No relation adds to it by more than windows differ by themselves.");
	} else if (cp_document_is_illustrated(document)) {
		plot_causes(document, report);
	}
	write_changes(document, report, causes, SHOWN_CAUSES, "what changed");
	write_changes(document, report, report->relating->stopped, SHOWN_STOPPED,
		      "what stopped, which may or may not matter");
}

void cp_report_relations(cp_output *output, const cp_relating *relating, const char *symptom,
			 const char *weight)
{
	const relate_report report = {relating, relating->profile, symptom, weight};

	if (cp_output_is(output, "json")) {
		cp_output_take_json(output, relating_to_json(&report, cp_output_warnings(output)));
	} else {
		write_document(cp_output_document(output, "which relation changed"), &report);
	}
}
