/* SPDX-License-Identifier: MIT */
#include "report/each.h"
#include "report/phrases.h"
#include "report/rank/phrases.h"
#include "report/tune.h"

static const char *const outcome_names[] = {
	[CP_TUNED_BETTER] = "better",   [CP_TUNED_UNCLEAR] = "unclear",
	[CP_TUNED_ALLOWED] = "allowed", [CP_TUNED_NO_GAIN] = "no-gain",
	[CP_TUNED_FAILED] = "failed",   [CP_TUNED_OVER_LIMIT] = "over-limit",
	[CP_TUNED_NOTHING] = "nothing",
};

static json_t *objective_name(const cp_tuned *tuned, size_t objective)
{
	return cp_json_text(
		cp_study_label(tuned->study, cp_study_objective(tuned->study, objective)));
}

static json_t *set_change(json_t *object, const cp_change *change)
{
	cp_json_set_text(object, "verdict", cp_verdict_name(change->verdict));
	return cp_json_set_percent(object, cp_change_percent(change));
}

static json_t *objective_to_json(const cp_tuned *tuned, size_t objective)
{
	const cp_change change = tuned->candidate ? tuned->candidate->changes[objective].measured
						  : cp_change_unknown();

	return set_change(
		json_pack("{s:o, s:s, s:o, s:o}", "name", objective_name(tuned, objective), "goal",
			  tuned->request->goals[objective] == CP_GOAL_MINIMIZE ? "min" : "max",
			  "start", cp_json_number(change.base), "candidate",
			  cp_json_number(change.base + change.amount)),
		&change);
}

static json_t *effect_to_json(const cp_tuned *tuned, const cp_setting *effect, size_t objective)
{
	g_autofree char *why = cp_phrase_reasons(effect, NULL);
	json_t *via = cp_json_via(effect->via);

	return set_change(json_pack("{s:o, s:s?, s:o, s:o}", "objective",
				    objective_name(tuned, objective), "reason_code",
				    effect->change.reason_code, "why",
				    cp_json_text(*why ? why : NULL), "via", via),
			  &effect->change);
}

static json_t *kept_to_json(const cp_tuned *tuned, const cp_kept_change *kept)
{
	const cp_setting *first = kept->effects->pdata[0];
	json_t *effects =
		CP_JSON_ARRAY(objective, kept->effects->len,
			      effect_to_json(tuned, kept->effects->pdata[objective], objective));

	return json_pack("{s:o, s:o, s:o, s:o}", "option", cp_json_text(first->option), "from",
			 cp_json_text(cp_space_value(tuned->request->space, kept->variable, 0)),
			 "to", cp_json_text(first->value), "effects", effects);
}

static json_t *best_to_json(const cp_tuned *tuned, const cp_tune_runs *runs)
{
	json_t *changes =
		CP_JSON_EACH(cp_kept_change, kept, tuned->kept, kept_to_json(tuned, kept));
	json_t *commands =
		CP_JSON_EACH(cp_command_line, line, runs->commands, cp_json_text(line->text));

	return cp_json_set_percent(
		json_pack("{s:o, s:o, s:o}", "config", cp_json_config(tuned->best), "changes",
			  changes, "commands", commands),
		cp_tuned_keeps_start(tuned)
			? (cp_interval){0, 0, 0}
			: cp_change_percent(&tuned->candidate->changes[0].measured));
}

static json_t *limit_to_json(const cp_limit_check *check, const char *text)
{
	return json_pack("{s:o, s:o, s:o, s:I}", "limit", cp_json_text(text), "start",
			 cp_json_number(check->start), "candidate",
			 cp_json_number(check->candidate), "breaches",
			 (json_int_t)check->breach_count);
}

json_t *cp_tune_to_json(const cp_tuned *tuned, const cp_tune_runs *runs,
			const cp_warnings *warnings)
{
	json_t *result = cp_json_result("tune", 1, warnings);

	cp_json_set_text(result, "outcome", outcome_names[tuned->outcome]);
	json_object_set_new(result, "best", best_to_json(tuned, runs));
	json_object_set_new(result, "start",
			    json_pack("{s:o, s:b}", "config", cp_json_config(tuned->start),
				      "is_allowed", tuned->is_start_allowed));
	json_object_set_new(result, "candidate",
			    tuned->candidate ? cp_json_config(tuned->candidate->set) : json_null());
	json_object_set_new(result, "objectives",
			    CP_JSON_ARRAY(objective, tuned->request->goal_count,
					  objective_to_json(tuned, objective)));
	json_object_set_new(
		result, "limits",
		CP_JSON_ARRAY(limit, tuned->request->limit_count,
			      limit_to_json(&tuned->limits[limit], runs->limit_texts[limit])));
	json_object_set_new(result, "search",
			    json_pack("{s:I, s:I, s:I, s:o}", "runs", (json_int_t)runs->run_count,
				      "budget", (json_int_t)runs->budget, "pairs",
				      (json_int_t)tuned->verification->round_count, "saved",
				      cp_json_text(runs->folder)));
	return result;
}
