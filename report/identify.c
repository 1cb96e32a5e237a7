/* SPDX-License-Identifier: MIT */
#include "report/identify.h"

#include "report/graph.h"

static json_t *set_to_json(const cp_diagram *diagram, const cp_members *set)
{
	g_auto(GStrv) names = set ? cp_members_names(diagram, set) : NULL;

	return names ? cp_json_texts((const char *const *)names) : json_null();
}

static void add_answer(json_t *document, const cp_diagram *diagram, const cp_identification *answer,
		       const char *formula)
{
	json_object_set_new(document, "identifiable", json_boolean(answer->formula));
	json_object_set_new(document, "formula", cp_json_text(formula));
	json_object_set_new(document, "arbitrary", set_to_json(diagram, answer->arbitrary));
	json_object_set_new(document, "reason", cp_json_text(answer->reason));
	json_object_set_new(document, "hedge", set_to_json(diagram, answer->hedge));
	json_object_set_new(document, "adjustment", set_to_json(diagram, answer->adjustment));
	json_object_set_new(document, "optimal_adjustment",
			    set_to_json(diagram, answer->optimal_adjustment));
	json_object_set_new(document, "front_door", set_to_json(diagram, answer->front_door));
	json_object_set_new(document, "graph", cp_graph_to_json(cp_diagram_graph(diagram)));
}

static char *list_all(const cp_diagram *diagram, const cp_members *set)
{
	g_auto(GStrv) names = cp_members_names(diagram, set);

	return *names ? g_strjoinv(", ", names) : g_strdup("nothing");
}

static void describe_method(cp_page *page, const cp_diagram *diagram,
			    const cp_identification *answer)
{
	if (!answer->has_causal_path) {
		cp_page_paragraph(page, CP_TONE_PLAIN,
				  "No path of causes leads to the outcome, so the effect is zero.");
	} else if (answer->adjustment) {
		g_autofree char *nearest = list_all(diagram, answer->adjustment);
		g_autofree char *optimal = list_all(diagram, answer->optimal_adjustment);

		cp_page_paragraph(page, CP_TONE_PLAIN, "Adjust for %s.", optimal);
		if (!g_str_equal(nearest, optimal)) {
			cp_page_paragraph(page, CP_TONE_FAINT,
					  "Adjusting for %s is also right, but no more precise.",
					  nearest);
		}
	} else if (answer->front_door) {
		g_autofree char *mediators = list_all(diagram, answer->front_door);

		cp_page_paragraph(
			page, CP_TONE_PLAIN,
			"No adjustment works, but the whole effect passes through %s (the "
			"front door).",
			mediators);
	} else {
		cp_page_paragraph(page, CP_TONE_PLAIN,
				  "No adjustment works; it takes the formula.");
	}
}

static void describe(cp_page *page, const cp_diagram *diagram, const char *treatments,
		     const char *outcomes, const cp_identification *answer, const char *formula)
{
	cp_page_paragraph(page, answer->formula ? CP_TONE_GOOD : CP_TONE_BAD,
			  "The effect of %s on %s %s be found from observations.", treatments,
			  outcomes, answer->formula ? "can" : "cannot");
	if (!answer->formula) {
		cp_page_paragraph(page, CP_TONE_PLAIN, "%s", answer->reason);
		return;
	}
	describe_method(page, diagram, answer);
	if (formula) {
		g_autofree char *arbitrary = list_all(diagram, answer->arbitrary);

		cp_page_blank_line(page);
		cp_page_paragraph(page, CP_TONE_PLAIN, "P(%s | do(%s)) = %s", outcomes, treatments,
				  formula);
		if (cp_members_count(diagram, answer->arbitrary) > 0) {
			cp_page_paragraph(page, CP_TONE_PLAIN, "for any value of %s.", arbitrary);
		}
	}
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
	if (cp_output_wants_document(output)) {
		g_autoptr(json_t) document =
			cp_json_result("identify", 1, cp_output_warnings(output));

		json_object_set_new(document, "do", set_to_json(diagram, treatments));
		json_object_set_new(document, "outcome", set_to_json(diagram, outcomes));
		add_answer(document, diagram, identification, formula);
		cp_output_set_document(output, document);
	} else {
		g_autofree char *causes = list_all(diagram, treatments);
		g_autofree char *effects = list_all(diagram, outcomes);

		describe(cp_output_page(output), diagram, causes, effects, identification, formula);
	}
}
