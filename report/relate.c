/* SPDX-License-Identifier: MIT */
#include "report/relate.h"

#include "base/text.h"
#include "report/document.h"
#include "report/each.h"
#include "report/html/forest.h"
#include "report/phrases.h"
#include "report/relate-parts.h"
#include "sink/calls/callees.h"

#define SHOWN_CAUSES 8
#define SHOWN_STOPPED 4
#define SHOWN_CALLEES 8
/* A tracer that adds less than this share to a time is not worth mentioning. */
#define NEGLIGIBLE_SHARE 0.05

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
	/* The symptom per window. */
	double amounts[CP_SIDE_COUNT];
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

static gboolean is_own_time(const relate_report *report, const cp_relation *relation)
{
	return relation->kind == CP_RELATION_OWN && !report->symptom &&
	       routine_of(report, relation->to)->kind != CP_ROUTINE_EVENT;
}

static GPtrArray *untraced_callees(const relate_report *report, const cp_relation *relation)
{
	return cp_list_untraced_callees(report->profile->sources[CP_SIDE_BAD],
					routine_of(report, relation->to)->name);
}

/* The tracer's part of a side's own time per call. */
static double tracer_rate(const cp_relation *relation, const double rates[], cp_side side)
{
	const double whole = side == CP_SIDE_GOOD ? relation->expected : relation->observed;

	return whole > 0 ? rates[side] * relation->tracer[side] / whole : 0;
}

/* What was not traced counts as its caller's own time, and no trace shows what that was. */
static void append_own_time(GString *text, const relate_report *report, const cp_relation *relation,
			    const double rates[])
{
	const double tracer = tracer_rate(relation, rates, CP_SIDE_BAD);
	const double good = rates[CP_SIDE_GOOD] - tracer_rate(relation, rates, CP_SIDE_GOOD);

	g_string_append_printf(
		text, "`%s` itself or its untraced callees now take %s per call, up from %s",
		routine_of(report, relation->to)->name,
		cp_figure_duration(rates[CP_SIDE_BAD] - tracer).text,
		good >= 1 ? cp_figure_duration(good).text : "next to nothing");
	if (tracer > NEGLIGIBLE_SHARE * good) {
		g_string_append_printf(text, " (without the tracer's %s)",
				       cp_figure_duration(tracer).text);
	}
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
	} else if (is_own) {
		g_string_append_printf(text, "the next event after `%s` now takes %s", to->name,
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

	if (is_own_time(report, change->relation)) {
		append_own_time(text, report, change->relation, change->rates);
	} else {
		append_relation(text, report, change->relation, change->rates);
	}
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

/* Its callers are those on the path where it changed most. */
static cp_relate_finding finding_of(const relate_report *report, const cp_relation_change *change)
{
	const cp_call_tree *tree = report->profile->tree;
	const cp_relation *relation = change->relation;
	guint32 node = cp_call_tree_node(tree, relation->main_node)->parent;

	if (relation->kind != CP_RELATION_OWN &&
	    cp_call_tree_node(tree, node)->routine == relation->from) {
		node = cp_call_tree_node(tree, node)->parent;
	}
	return (cp_relate_finding){describe_change(report, change), change->location,
				   .callers = cp_relate_callers(tree, node)};
}

static GArray *list_findings(const relate_report *report, const GArray *changes)
{
	GArray *findings = cp_relate_findings_new();

	CP_EACH (cp_relation_change, change, changes) {
		const cp_relate_finding finding = finding_of(report, change);

		g_array_append_val(findings, finding);
	}
	return findings;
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
	g_auto(cp_relate_finding) finding = finding_of(report, change);

	cp_relate_finding_to_json(object, &finding);
	if (is_own_time(report, change->relation)) {
		g_autoptr(GPtrArray) callees = untraced_callees(report, change->relation);
		const double good = tracer_rate(change->relation, change->rates, CP_SIDE_GOOD);
		const double bad = tracer_rate(change->relation, change->rates, CP_SIDE_BAD);

		json_object_set_new(object, "tracer",
				    json_pack("{so so}", "good", cp_json_number(good), "bad",
					      cp_json_number(bad)));
		json_object_set_new(
			object, "untraced_callees",
			CP_JSON_ARRAY(index, callees->len, cp_json_text(callees->pdata[index])));
	}
	cp_json_set_number(object, "p_value", change->p_value);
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
	const cp_call_profile *profile = report->profile;
	json_t *result =
		cp_relate_json_new(&(cp_relate_summary){.source = "trace",
							.symptom = report->symptom,
							.counts = profile->counts,
							.amounts = report->amounts,
							.pace = profile->pace,
							.tree = profile->tree,
							.differences = relating->differences},
				   warnings);

	json_object_set_new(result, "causes", causes_to_json(report));
	json_object_set_new(result, "stopped",
			    CP_JSON_EACH(cp_relation_change, item, relating->stopped,
					 change_to_json(report, item)));
	json_object_set_new(result, "candidates",
			    CP_JSON_EACH(cp_relation_change, item, relating->candidates,
					 change_to_json(report, item)));
	return result;
}

static void plot_causes(cp_document *document, const relate_report *report)
{
	const GArray *causes = report->relating->causes;
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, symptom_unit(report));

	CP_EACH (cp_relation_change, change, causes) {
		g_auto(cp_relate_finding) finding = finding_of(report, change);
		g_auto(GStrv) parts = g_strsplit(finding.sentence, "`", -1);
		g_autofree char *label = g_strjoinv("", parts);
		g_autofree char *place = cp_relate_describe_place(&finding);

		cp_forest_add(forest, &(cp_forest_row){.label = label,
						       .note = place,
						       .tone = "worse",
						       .span = cp_interval_exact(change->impact)});
	}
	cp_document_section(document, "What changed", "What each relation adds to a window.");
	cp_forest_draw(forest, cp_document_plot(document), SHOWN_CAUSES);
}

static const cp_relation *find_own_time(const relate_report *report)
{
	const cp_relating *relating = report->relating;
	const GArray *changes = relating->causes->len > 0 ? relating->causes : relating->candidates;

	for (size_t index = 0; index < MIN(changes->len, SHOWN_CAUSES); index++) {
		const cp_relation *relation =
			g_array_index(changes, cp_relation_change, index).relation;

		if (is_own_time(report, relation)) {
			return relation;
		}
	}
	return NULL;
}

static void advise_tracing(cp_document *document, const relate_report *report)
{
	const cp_relation *own = find_own_time(report);
	g_autoptr(GPtrArray) callees = own ? untraced_callees(report, own) : NULL;
	g_autofree char *list = own ? cp_phrase_list(callees, SHOWN_CALLEES) : NULL;

	if (!own) {
		return;
	}
	cp_document_gap(document);
	cp_document_note(document, "To see inside `%s`, ", routine_of(report, own->to)->name);
	if (callees->len > 0) {
		cp_document_append(document, "trace %s next, which it calls and the trace lacks",
				   list);
	} else {
		cp_document_append(document, "trace the functions that it calls next");
	}
	cp_document_append(document, " (after {prune}, add them with {--keep}), or record both "
				     "sides with {--profile samples}.");
}

static void write_document(cp_document *document, const relate_report *report)
{
	g_autoptr(GArray) causes = list_findings(report, report->relating->causes);
	g_autoptr(GArray) candidates = list_findings(report, report->relating->candidates);
	g_autoptr(GArray) stopped = list_findings(report, report->relating->stopped);
	g_autofree char *what = g_strjoin(" ", report->symptom ? report->symptom : "Traced time",
					  report->weight, NULL);

	cp_relate_write_answer(document, causes);
	cp_relate_write_totals(document, what, symptom_unit(report), report->profile->counts,
			       report->amounts);
	if (causes->len == 0) {
		cp_document_answer(
			document, CP_TONE_PLAIN,
			"No relation adds to it by more than windows differ by themselves.");
	} else if (cp_document_is_illustrated(document)) {
		plot_causes(document, report);
	}
	cp_relate_write_findings(document, causes, SHOWN_CAUSES, "what changed");
	cp_relate_write_findings(document, candidates, SHOWN_CAUSES, CP_CANDIDATES_HEADING);
	advise_tracing(document, report);
	cp_relate_write_findings(document, stopped, SHOWN_STOPPED,
				 "what stopped, which may or may not matter");
}

void cp_report_relations(cp_output *output, const cp_relating *relating, const char *symptom,
			 const char *weight)
{
	const relate_report report = {relating,
				      relating->profile,
				      symptom,
				      weight,
				      {relating->profile->means[CP_SIDE_GOOD][CP_ROOT].inclusive,
				       relating->profile->means[CP_SIDE_BAD][CP_ROOT].inclusive}};

	if (cp_output_is(output, "json")) {
		cp_output_take_json(output, relating_to_json(&report, cp_output_warnings(output)));
	} else {
		write_document(cp_output_document(output, "which relation changed"), &report);
	}
}
