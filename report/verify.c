/* SPDX-License-Identifier: MIT */
#include "report/verify.h"

#include <math.h>

#include "analysis/causal/contrast/shift.h"
#include "base/text.h"
#include "report/each.h"
#include "report/html/forest.h"
#include "report/phrases.h"

/* The rows of a plot that are not folded away. */
#define PLOTTED_SETTINGS 16

static const char *const kind_names[] = {
	[CP_CANDIDATE_SETTING] = "setting",
	[CP_CANDIDATE_TOGETHER] = "together",
	[CP_CANDIDATE_FEWEST] = "fewest",
};

static const char *objective_name(const cp_verification *verification, size_t objective)
{
	return cp_study_label(verification->study,
			      cp_study_objective(verification->study, objective));
}

static json_t *change_to_json(const cp_change *change)
{
	return cp_json_set_percent(json_object(), cp_change_percent(change));
}

static json_t *candidate_to_json(const cp_candidate *candidate, size_t objective)
{
	const cp_verified_change *change = &candidate->changes[objective];

	return json_pack("{so ss so so so so si si ss sb}", "set", cp_json_config(candidate->set),
			 "kind", kind_names[candidate->kind], "predicted",
			 change_to_json(&change->predicted), "measured",
			 change_to_json(&change->measured), "baseline_mean",
			 cp_json_number(change->measured.base), "mean",
			 cp_json_number(change->measured.base + change->measured.amount), "pairs",
			 (int)change->after->len, "failed", (int)candidate->failure_count,
			 "verdict", cp_candidate_verdict(candidate, objective), "disagrees",
			 cp_changes_disagree(&change->predicted, &change->measured));
}

static json_t *objective_to_json(const cp_verification *verification, size_t objective)
{
	const cp_agreement agreement = cp_verification_agreement(verification, objective);
	json_t *results =
		CP_JSON_ARRAY(index, verification->candidates->len,
			      candidate_to_json(verification->candidates->pdata[index], objective));

	return json_pack("{s:o, s:s, s:o, s:o, s:o, s:o}", "name",
			 cp_json_text(objective_name(verification, objective)), "goal",
			 cp_study_goal(verification->study, objective) == CP_GOAL_MINIMIZE ? "min"
											   : "max",
			 "spearman", cp_json_number(agreement.spearman), "estimation_error_pct",
			 cp_json_number(agreement.estimation_error_pct), "change_error_pct",
			 cp_json_number(agreement.change_error_pct), "settings", results);
}

static json_t *verification_to_json(const cp_verification *verification,
				    const cp_warnings *warnings)
{
	const cp_candidate *fewest = cp_verification_fewest(verification);
	json_t *result = cp_json_result("verify", 1, warnings);

	json_object_set_new(result, "rounds", json_integer((json_int_t)verification->round_count));
	json_object_set_new(result, "baseline",
			    verification->baseline ? cp_json_config(verification->baseline)
						   : json_null());
	json_object_set_new(result, "fewest", fewest ? cp_json_config(fewest->set) : json_null());
	json_object_set_new(result, "objectives",
			    CP_JSON_ARRAY(objective, cp_study_objective_count(verification->study),
					  objective_to_json(verification, objective)));
	return result;
}

/* Names the largest of the gains that the runs confirmed. */
static void write_answer(cp_document *document, const cp_verification *verification,
			 size_t objective)
{
	const char *name = objective_name(verification, objective);
	const cp_change *best = NULL;
	g_autofree char *settings = NULL;

	CP_EACH_POINTER (cp_candidate, candidate, verification->candidates) {
		const cp_change *change = &candidate->changes[objective].measured;

		if (candidate->failure_count == 0 && change->verdict == CP_VERDICT_BETTER &&
		    (!best ||
		     fabs(cp_change_percent(change).value) > fabs(cp_change_percent(best).value))) {
			best = change;
			g_free(settings);
			settings = cp_config_to_text(candidate->set);
		}
	}
	if (best) {
		cp_document_answer(
			document, CP_TONE_GOOD, "In real runs, {%s} changed {%s} by %s.", settings,
			name, cp_figure_difference(CP_UNIT_CHANGE, cp_change_percent(best)).text);
	} else {
		cp_document_answer(document, CP_TONE_PLAIN, "The runs confirm no gain in {%s}.",
				   name);
	}
}

static void write_results(cp_document *document, const cp_verification *verification,
			  size_t objective)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);

	cp_document_table(document, (const char *const[]){">predicted", "95% interval", ">measured",
							  "95% interval", "verdict", "set", NULL});
	CP_EACH_POINTER (cp_candidate, candidate, verification->candidates) {
		const cp_verified_change *change = &candidate->changes[objective];
		const cp_interval predicted = cp_change_percent(&change->predicted);
		const cp_interval measured = cp_change_percent(&change->measured);
		const char *verdict = cp_candidate_verdict(candidate, objective);
		g_autofree char *settings = cp_config_to_text(candidate->set);

		cp_document_difference(document, CP_TONE_PLAIN, CP_UNIT_CHANGE, predicted);
		cp_document_difference(document, CP_TONE_PLAIN, CP_UNIT_CHANGE, measured);
		cp_document_cell(document,
				 candidate->failure_count > 0
					 ? CP_TONE_BAD
					 : cp_verdict_tone(change->measured.verdict),
				 "%s%s", verdict,
				 cp_changes_disagree(&change->predicted, &change->measured)
					 ? ", not as predicted"
					 : "");
		cp_document_cell(document, CP_TONE_PLAIN, "{%s}", settings);
		cp_forest_add(forest, &(cp_forest_row){.label = settings,
						       .tone = verdict,
						       .span = measured,
						       .has_reference = TRUE,
						       .reference = predicted});
	}
	cp_document_section(document, "Predicted and measured",
			    "The change in {%s}, with 95%% intervals. In each row the "
			    "prediction is above, in grey, and the measurement below.",
			    objective_name(verification, objective));
	cp_forest_draw(forest, cp_document_plot(document), PLOTTED_SETTINGS);
}

static void write_objective(cp_document *document, const cp_verification *verification,
			    size_t objective)
{
	const cp_agreement agreement = cp_verification_agreement(verification, objective);
	const char *name = objective_name(verification, objective);
	g_autofree char *baseline =
		verification->baseline ? cp_config_to_text(verification->baseline) : NULL;

	if (cp_document_is_illustrated(document)) {
		write_answer(document, verification, objective);
	}
	cp_document_sentence(document, CP_TONE_STRONG,
			     "{%s}, %s: %zu round%s of runs, paired with %s", name,
			     cp_phrase_goal(cp_study_goal(verification->study, objective)),
			     verification->round_count, cp_plural(verification->round_count),
			     baseline ? baseline : "configurations of the recording");
	cp_document_gap(document);
	write_results(document, verification, objective);
	if (isfinite(agreement.estimation_error_pct) && isfinite(agreement.change_error_pct)) {
		cp_document_gap(document);
		cp_document_sentence(document, CP_TONE_PLAIN,
				     "Estimation error: %.1f%% of {%s}, %.0f%% of the changes.",
				     agreement.estimation_error_pct, name,
				     agreement.change_error_pct);
		if (isfinite(agreement.spearman)) {
			cp_document_append(document, " Agreement on the order (Spearman): %.2f.",
					   agreement.spearman);
		}
	}
}

void cp_report_verify(const cp_verification *verification, cp_output *output)
{
	const cp_candidate *fewest = cp_verification_fewest(verification);
	g_autofree char *settings = fewest ? cp_config_to_text(fewest->set) : NULL;
	cp_document *document;

	if (cp_output_is(output, "json")) {
		cp_output_take_json(output,
				    verification_to_json(verification, cp_output_warnings(output)));
		return;
	}
	document = cp_output_document(output, "the advice, tried for real");
	for (size_t objective = 0; objective < cp_study_objective_count(verification->study);
	     objective++) {
		cp_document_gap(document);
		write_objective(document, verification, objective);
	}
	if (fewest) {
		cp_document_answer(document, CP_TONE_PLAIN,
				   "The fewest changes that reached the target: {%s}", settings);
	} else if (cp_verification_has_target(verification)) {
		cp_document_answer(
			document, CP_TONE_BAD,
			"Nothing reached the target. `causalperf debug` can search other values.");
	}
}
