/* SPDX-License-Identifier: MIT */
#include "report/verify.h"

#include <math.h>

#include "analysis/causal/contrast/shift.h"
#include "base/units.h"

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

static json_t *percentage_to_json(const cp_change *change)
{
	return json_pack("{s:o, s:o, s:o}", "change_pct",
			 cp_json_number(cp_change_pct(change, change->amount)), "low_pct",
			 cp_json_number(cp_change_pct(change, change->low)), "high_pct",
			 cp_json_number(cp_change_pct(change, change->high)));
}

static json_t *objective_to_json(const cp_verification *verification, size_t objective)
{
	const cp_agreement agreement = cp_verification_agreement(verification, objective);
	json_t *results = json_array();

	for (size_t index = 0; index < verification->candidates->len; index++) {
		const cp_candidate *candidate = verification->candidates->pdata[index];
		const cp_verified_change *comparison = &candidate->changes[objective];

		json_array_append_new(
			results,
			json_pack("{s:o, s:s, s:o, s:o, s:o, s:o, s:i, s:i, s:s, s:b}", "set",
				  cp_json_config(candidate->set), "kind",
				  kind_names[candidate->kind], "predicted",
				  percentage_to_json(&comparison->predicted), "measured",
				  percentage_to_json(&comparison->measured), "baseline_mean",
				  cp_json_number(comparison->measured.base), "mean",
				  cp_json_number(comparison->measured.base +
						 comparison->measured.amount),
				  "pairs", (int)comparison->after->len, "failed",
				  (int)candidate->failure_count, "verdict",
				  cp_candidate_verdict(candidate, objective), "disagrees",
				  cp_changes_disagree(&comparison->predicted,
						      &comparison->measured)));
	}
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
	json_t *document = cp_json_result("verify", 1, warnings);
	json_t *objectives = json_array();

	for (size_t objective = 0; objective < cp_study_objective_count(verification->study);
	     objective++) {
		json_array_append_new(objectives, objective_to_json(verification, objective));
	}
	json_object_set_new(document, "rounds",
			    json_integer((json_int_t)verification->round_count));
	json_object_set_new(document, "baseline",
			    verification->baseline ? cp_json_config(verification->baseline)
						   : json_null());
	json_object_set_new(document, "fewest", fewest ? cp_json_config(fewest->set) : json_null());
	json_object_set_new(document, "objectives", objectives);
	return document;
}

static void write_percentage(cp_page *page, const cp_change *change)
{
	if (isfinite(cp_change_pct(change, change->amount))) {
		cp_page_cell(page, CP_TONE_PLAIN, "%s%%",
			     cp_figure_change(cp_change_pct(change, change->amount)).text);
	} else {
		cp_page_cell(page, CP_TONE_FAINT, "-");
	}
	if (isfinite(cp_change_pct(change, change->low))) {
		cp_page_cell(page, CP_TONE_FAINT, "%s .. %s",
			     cp_figure_change(cp_change_pct(change, change->low)).text,
			     cp_figure_change(cp_change_pct(change, change->high)).text);
	} else {
		cp_page_cell(page, CP_TONE_FAINT, "-");
	}
}

static void write_results(const cp_verification *verification, size_t objective, cp_page *page)
{
	cp_page_begin_table(page, (const char *const[]){">predicted", "95% interval", ">measured",
							"95% interval", "verdict", "set", NULL});
	for (size_t index = 0; index < verification->candidates->len; index++) {
		const cp_candidate *candidate = verification->candidates->pdata[index];
		const cp_verified_change *comparison = &candidate->changes[objective];
		const char *verdict = cp_candidate_verdict(candidate, objective);
		g_autofree char *settings = cp_config_to_text(candidate->set);

		write_percentage(page, &comparison->predicted);
		write_percentage(page, &comparison->measured);
		cp_page_cell(page, g_str_equal(verdict, "better") ? CP_TONE_GOOD : CP_TONE_PLAIN,
			     "%s%s", verdict,
			     cp_changes_disagree(&comparison->predicted, &comparison->measured)
				     ? ", not as predicted"
				     : "");
		cp_page_cell(page, CP_TONE_PLAIN, "%s", settings);
	}
	cp_page_end_table(page);
}

static void write_objective(const cp_verification *verification, size_t objective, cp_page *page)
{
	const cp_agreement agreement = cp_verification_agreement(verification, objective);
	g_autofree char *baseline =
		verification->baseline ? cp_config_to_text(verification->baseline) : NULL;
	g_autoptr(GString) summary = g_string_new(NULL);

	cp_page_paragraph(
		page, CP_TONE_STRONG, "%s, %s is better: %zu rounds of runs, paired with %s",
		objective_name(verification, objective),
		cp_study_goal(verification->study, objective) == CP_GOAL_MINIMIZE ? "lower"
										  : "higher",
		verification->round_count, baseline ? baseline : "configurations of the recording");
	cp_page_blank_line(page);
	write_results(verification, objective, page);
	if (isfinite(agreement.estimation_error_pct) && isfinite(agreement.change_error_pct)) {
		g_string_append_printf(
			summary, "Estimation error: %.1f%% of %s, %.0f%% of the changes. ",
			agreement.estimation_error_pct, objective_name(verification, objective),
			agreement.change_error_pct);
	}
	if (isfinite(agreement.spearman)) {
		g_string_append_printf(summary, "Agreement on the order (Spearman): %.2f.",
				       agreement.spearman);
	}
	cp_page_blank_line(page);
	cp_page_paragraph(page, CP_TONE_PLAIN, "%s", g_strchomp(summary->str));
}

void cp_report_verify(const cp_verification *verification, cp_output *output)
{
	const cp_candidate *fewest = cp_verification_fewest(verification);
	g_autofree char *settings = fewest ? cp_config_to_text(fewest->set) : NULL;
	cp_page *page = cp_output_page(output);

	if (cp_output_wants_document(output)) {
		g_autoptr(json_t) document =
			verification_to_json(verification, cp_output_warnings(output));

		cp_output_set_document(output, document);
		return;
	}
	for (size_t objective = 0; objective < cp_study_objective_count(verification->study);
	     objective++) {
		if (objective > 0) {
			cp_page_blank_line(page);
		}
		write_objective(verification, objective, page);
	}
	if (fewest) {
		cp_page_paragraph(page, CP_TONE_STRONG,
				  "The fewest changes that reached the target: %s", settings);
	} else if (cp_verification_has_target(verification)) {
		cp_page_paragraph(
			page, CP_TONE_BAD,
			"Nothing reached the target. `causalperf debug` can search other values.");
	}
}
