/* SPDX-License-Identifier: MIT */
#include "report/identify.h"

#include "report/graph.h"

/* Of each set of nodes, these many are sure of a box. */
#define MAX_BOXES_EACH 12
/* A graph that the user wrote is worth more crowding than a learned one. */
#define MAX_ARROWS 80

static json_t *set_to_json(const cp_diagram *diagram, const cp_members *set)
{
	g_auto(GStrv) names = set ? cp_members_names(diagram, set) : NULL;

	return names ? cp_json_texts((const char *const *)names) : json_null();
}

static void add_answer(json_t *result, const cp_diagram *diagram, const cp_identification *answer,
		       const char *formula)
{
	json_object_set_new(result, "identifiable", json_boolean(answer->formula));
	cp_json_set_text(result, "formula", formula);
	json_object_set_new(result, "arbitrary", set_to_json(diagram, answer->arbitrary));
	cp_json_set_text(result, "reason", answer->reason);
	json_object_set_new(result, "hedge", set_to_json(diagram, answer->hedge));
	json_object_set_new(result, "adjustment", set_to_json(diagram, answer->adjustment));
	json_object_set_new(result, "optimal_adjustment",
			    set_to_json(diagram, answer->optimal_adjustment));
	json_object_set_new(result, "front_door", set_to_json(diagram, answer->front_door));
	json_object_set_new(result, "graph", cp_graph_to_json(cp_diagram_graph(diagram)));
}

static char *list_all(const cp_diagram *diagram, const cp_members *set)
{
	g_auto(GStrv) names = cp_members_names(diagram, set);

	return *names ? g_strjoinv(", ", names) : g_strdup("nothing");
}

static void describe_method(cp_document *document, const cp_diagram *diagram,
			    const cp_identification *answer)
{
	if (!answer->has_causal_path) {
		cp_document_sentence(
			document, CP_TONE_PLAIN,
			"No path of causes leads to the outcome, so the effect is zero.");
	} else if (answer->adjustment) {
		g_autofree char *nearest = list_all(diagram, answer->adjustment);
		g_autofree char *optimal = list_all(diagram, answer->optimal_adjustment);

		cp_document_sentence(document, CP_TONE_PLAIN, "Adjust for %s.", optimal);
		if (!g_str_equal(nearest, optimal)) {
			cp_document_note(document,
					 "Adjusting for %s is also right, but no more precise.",
					 nearest);
		}
	} else if (answer->front_door) {
		g_autofree char *mediators = list_all(diagram, answer->front_door);

		cp_document_sentence(
			document, CP_TONE_PLAIN,
			"No adjustment works, but the whole effect passes through {%s} (the "
			"front door).",
			mediators);
	} else {
		cp_document_sentence(document, CP_TONE_PLAIN,
				     "No adjustment works; it takes the formula.");
	}
}

static void describe(cp_document *document, const cp_diagram *diagram, const char *treatments,
		     const char *outcomes, const cp_identification *answer, const char *formula)
{
	cp_document_answer(document, answer->formula ? CP_TONE_GOOD : CP_TONE_BAD,
			   "The effect of {%s} on {%s} %s be found from observations.", treatments,
			   outcomes, answer->formula ? "can" : "cannot");
	if (!answer->formula) {
		cp_document_sentence(document, CP_TONE_PLAIN, "%s", answer->reason);
		return;
	}
	describe_method(document, diagram, answer);
	if (formula) {
		g_autofree char *arbitrary = list_all(diagram, answer->arbitrary);

		cp_document_gap(document);
		cp_document_sentence(document, CP_TONE_PLAIN, "{P(%s | do(%s)) = %s}", outcomes,
				     treatments, formula);
		if (cp_members_count(diagram, answer->arbitrary) > 0) {
			cp_document_sentence(document, CP_TONE_PLAIN, "for any value of {%s}.",
					     arbitrary);
		}
	}
}

static void add_boxes(cp_chart *chart, const cp_diagram *diagram, const cp_members *set,
		      const char *role)
{
	g_auto(GStrv) names = set ? cp_members_names(diagram, set) : NULL;

	for (size_t index = 0; names && names[index] && index < MAX_BOXES_EACH; index++) {
		cp_chart_add_box(chart, names[index], role, NULL);
	}
}

static void draw(cp_document *document, const cp_diagram *diagram, const cp_members *treatments,
		 const cp_members *outcomes, const cp_identification *answer)
{
	const cp_members *marked = answer->hedge ? answer->hedge : answer->optimal_adjustment;
	const char *role = answer->hedge ? "worse" : "better";
	const gboolean has_marked = marked && cp_members_count(diagram, marked) > 0;
	g_autoptr(cp_chart) chart = cp_chart_new();

	add_boxes(chart, diagram, treatments, "option");
	add_boxes(chart, diagram, outcomes, "metric");
	add_boxes(chart, diagram, marked, role);
	cp_document_section(document, "The graph",
			    "Two heads mean a common cause that is not recorded.");
	cp_html_legend(cp_document_plot(document),
		       (const char *const[]){"option", "set", "metric", "outcome",
					     has_marked ? role : NULL,
					     answer->hedge ? "in the way" : "to adjust for", NULL});
	cp_graph_draw(document, chart, cp_diagram_graph(diagram), MAX_ARROWS / 2, MAX_ARROWS);
}

void cp_report_identification(cp_output *output, const cp_diagram *diagram,
			      const cp_members *treatments, const cp_members *outcomes,
			      const cp_identification *identification)
{
	g_autofree char *formula =
		identification->formula
			? cp_formula_text(identification->algebra, identification->formula)
			: NULL;

	if (identification->formula && !formula) {
		cp_warn(cp_output_warnings(output), "formula-too-long",
			"The formula is too long to write out. Give a smaller graph to see one.");
	}
	if (cp_output_is(output, "json")) {
		json_t *result = cp_json_result("identify", 1, cp_output_warnings(output));

		json_object_set_new(result, "do", set_to_json(diagram, treatments));
		json_object_set_new(result, "outcome", set_to_json(diagram, outcomes));
		add_answer(result, diagram, identification, formula);
		cp_output_take_json(output, result);
	} else {
		cp_document *document =
			cp_output_document(output, "whether an effect can be found");
		g_autofree char *causes = list_all(diagram, treatments);
		g_autofree char *effects = list_all(diagram, outcomes);

		describe(document, diagram, causes, effects, identification, formula);
		if (cp_document_is_illustrated(document)) {
			draw(document, diagram, treatments, outcomes, identification);
		}
	}
}
