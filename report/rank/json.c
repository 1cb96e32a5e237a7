/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "report/each.h"
#include "report/graph.h"
#include "report/phrases.h"
#include "report/rank/formats.h"
#include "report/rank/phrases.h"
#include "report/where.h"

#define FORMAT_VERSION 1
#define MAX_TIMELINE_POINTS 2000

static void set_count_or_null(json_t *object, const char *key, size_t count)
{
	json_object_set_new(object, key, count ? json_integer((json_int_t)count) : json_null());
}

static json_t *config_or_null(const cp_config *config)
{
	return config ? cp_json_config(config) : json_null();
}

static json_t *add_change(json_t *object, const cp_change *change)
{
	cp_json_set_percent(object, cp_change_percent(change));
	cp_json_set_number(object, "change", change->amount);
	cp_json_set_number(object, "low", cp_change_amount(change).low);
	cp_json_set_number(object, "high", cp_change_amount(change).high);
	cp_json_set_text(object, "verdict", cp_verdict_name(change->verdict));
	cp_json_set_text(object, "reason", change->reason);
	cp_json_set_text(object, "reason_code", change->reason_code);
	return object;
}

/* `key` names the parts; those of groups have no change of their own. */
static json_t *parts_to_json(const GPtrArray *parts, const char *key, gboolean have_changes)
{
	json_t *array = json_array();

	CP_EACH_POINTER (cp_part, part, parts) {
		json_t *object = json_object();

		cp_json_set_text(object, key, part->name);
		cp_json_set_number(object, "share", part->share);
		if (have_changes) {
			cp_json_set_number(object, "change", part->change);
			cp_json_set_number(object, "mean", part->mean);
		}
		if (g_str_equal(key, "event")) {
			cp_json_set_text(object, "evidence", cp_evidence_name(part->evidence));
		}
		if (part->also->len > 0) {
			json_object_set_new(object, "also",
					    CP_JSON_ARRAY(twin, part->also->len,
							  cp_json_text(part->also->pdata[twin])));
		}
		json_array_append_new(array, object);
	}
	return array;
}

static json_t *step_to_json(const cp_setting *setting)
{
	json_t *object = json_object();

	cp_json_set_text(object, "from", setting->from);
	cp_json_set_number(object, "before", setting->step.base);
	cp_json_set_number(object, "after", setting->step.base + setting->step.amount);
	return cp_json_set_percent(object, cp_change_percent(&setting->step));
}

static json_t *curve_point_to_json(const cp_curve_point *point)
{
	const cp_interval mean = cp_mean_after(&point->change);

	return json_pack("{s:o, s:o, s:o, s:o}", "value", cp_json_number(point->value), "mean",
			 cp_json_number(mean.value), "low", cp_json_number(mean.low), "high",
			 cp_json_number(mean.high));
}

static json_t *curve_to_json(const cp_curve *curve)
{
	json_t *object = json_object();

	cp_json_set_text(object, "option", curve->option);
	cp_json_set_text(object, "value", curve->advised ? curve->advised->value : NULL);
	cp_json_set_number(object, "low", curve->advised ? curve->low : NAN);
	cp_json_set_number(object, "high", curve->advised ? curve->high : NAN);
	json_object_set_new(object, "windows", json_integer(curve->windows));
	json_object_set_new(
		object, "response",
		CP_JSON_EACH(cp_curve_point, point, curve->points, curve_point_to_json(point)));
	return object;
}

static json_t *setting_to_json(const cp_setting *setting)
{
	json_t *object = json_object();

	cp_json_set_text(object, "option", setting->option);
	cp_json_set_text(object, "value", setting->value);
	add_change(object, &setting->change);
	json_object_set_new(object, "step", setting->from ? step_to_json(setting) : json_null());
	json_object_set_new(object, "windows", json_integer(setting->windows));
	json_object_set_new(object, "failed", json_integer(setting->failed));
	set_count_or_null(object, "rank", setting->place);
	set_count_or_null(object, "more_windows", setting->more_windows);
	json_object_set_new(object, "forbidden", json_boolean(setting->is_forbidden));
	json_object_set_new(object, "exceptions", cp_json_exceptions(setting->exceptions));
	json_object_set_new(object, "via", parts_to_json(setting->via, "event", TRUE));
	json_object_set_new(object, "groups", parts_to_json(setting->groups, "group", FALSE));
	json_object_set_new(object, "waits", parts_to_json(setting->waits, "cause", TRUE));
	return object;
}

static json_t *scenario_to_json(const cp_scenario *scenario)
{
	json_t *object = json_object();

	if (scenario->name) {
		cp_json_set_text(object, "name", scenario->name);
	}
	json_object_set_new(object, "set", cp_json_config(scenario->set));
	json_object_set_new(object, "versus", config_or_null(scenario->versus));
	add_change(object, &scenario->change);
	json_object_set_new(object, "windows", json_integer(scenario->windows));
	json_object_set_new(object, "exceptions", cp_json_exceptions(scenario->exceptions));
	if (scenario->assumptions) {
		json_object_set_new(object, "assumptions",
				    cp_json_texts((const char *const *)scenario->assumptions));
	}
	return object;
}

static json_t *adoption_to_json(const cp_ranking *ranking, const cp_objective_ranking *objective,
				const cp_origin *origin)
{
	g_autoptr(GArray) lines = cp_adopted_commands(ranking, objective, origin);
	json_t *object = scenario_to_json(objective->adoption);

	json_object_set_new(object, "config", cp_json_config(objective->adopted));
	json_object_set_new(object, "commands",
			    CP_JSON_EACH(cp_command_line, line, lines, cp_json_text(line->text)));
	return object;
}

static json_t *effect_at_value(const char *value, const cp_change *change)
{
	return add_change(json_pack("{s:o}", "value", cp_json_text(value)), change);
}

static json_t *interaction_to_json(const cp_interaction *interaction)
{
	json_t *object = json_object();

	cp_json_set_text(object, "option", interaction->option);
	cp_json_set_text(object, "from", interaction->from);
	cp_json_set_text(object, "to", interaction->to);
	cp_json_set_text(object, "depends_on", interaction->other);
	json_object_set_new(object, "strong",
			    effect_at_value(interaction->strong_value, &interaction->strong));
	json_object_set_new(object, "weak",
			    effect_at_value(interaction->weak_value, &interaction->weak));
	return object;
}

static json_t *model_to_json(const cp_model_weight *model)
{
	return json_pack("{s:s, s:o}", "name", model->name, "weight",
			 cp_json_number(model->weight));
}

GArray *cp_objective_history(const cp_ranking *ranking, const cp_objective_ranking *objective)
{
	const size_t window_count = ranking->clock ? cp_study_row_count(ranking->study) : 0;
	const size_t count = MIN(window_count, MAX_TIMELINE_POINTS);
	g_autofree size_t *order = cp_sort_order(ranking->clock, window_count);
	g_autofree size_t *positions = cp_spread_rows(window_count, count);
	GArray *history = g_array_new(FALSE, FALSE, sizeof(cp_history_point));
	const cp_column *losses = cp_table_lookup(cp_study_table(ranking->study), "lost_events");
	size_t next = 0;

	for (size_t index = 0; index < count; index++) {
		const size_t window = order[positions[index]];
		cp_history_point point = {positions[index] + 1,
					  cp_column_numbers(objective->column)[window],
					  objective->drift[window], 0};

		for (; losses && next <= positions[index]; next++) {
			point.lost_events += fmax(cp_column_numbers(losses)[order[next]], 0);
		}
		g_array_append_val(history, point);
	}
	return history;
}

static json_t *timeline_to_json(const cp_ranking *ranking, const cp_objective_ranking *objective)
{
	g_autoptr(GArray) history = cp_objective_history(ranking, objective);

	return CP_JSON_EACH(
		cp_history_point, point, history,
		json_pack("{s:I, s:o, s:o, s:I}", "position", (json_int_t)point->position, "value",
			  cp_json_number(point->value), "drift", cp_json_number(point->drift),
			  "lost_events", (json_int_t)fmin(point->lost_events, 1e18)));
}

static json_t *objective_to_json(const cp_ranking *ranking, const cp_objective_ranking *objective,
				 const cp_origin *origin)
{
	json_t *object = json_object();

	cp_json_set_text(object, "name", objective->name);
	cp_json_set_text(object, "goal", objective->goal == CP_GOAL_MINIMIZE ? "min" : "max");
	cp_json_set_number(object, "mean", objective->mean);
	json_object_set_new(object, "baseline", config_or_null(ranking->baseline));
	cp_json_set_number(object, "baseline_mean", objective->baseline_mean);
	json_object_set_new(object, "settings",
			    CP_JSON_ARRAY(index, objective->settings->len,
					  setting_to_json(objective->settings->pdata[index])));
	json_object_set_new(object, "ranges",
			    CP_JSON_ARRAY(index, objective->curves->len,
					  curve_to_json(objective->curves->pdata[index])));
	json_object_set_new(object, "adopt",
			    objective->adoption ? adoption_to_json(ranking, objective, origin)
						: json_null());
	json_object_set_new(object, "combined",
			    objective->combined ? scenario_to_json(objective->combined)
						: json_null());
	json_object_set_new(
		object, "best_for",
		CP_JSON_EACH(cp_local_best, best, objective->best_for,
			     json_pack("{s:o, s:o}", "where", cp_json_config(best->where), "config",
				       cp_json_config(best->config))));
	json_object_set_new(
		object, "interactions",
		CP_JSON_ARRAY(index, objective->interactions->len,
			      interaction_to_json(objective->interactions->pdata[index])));
	json_object_set_new(object, "queries",
			    CP_JSON_ARRAY(index, objective->queries->len,
					  scenario_to_json(objective->queries->pdata[index])));
	json_object_set_new(object, "models",
			    CP_JSON_ARRAY(index, objective->models->len,
					  model_to_json(objective->models->pdata[index])));
	json_object_set_new(object, "drifted", json_boolean(objective->has_drift));
	json_object_set_new(object, "timeline", timeline_to_json(ranking, objective));
	return object;
}

static json_t *tradeoffs_to_json(const cp_ranking *ranking)
{
	const cp_objective_ranking *first = ranking->objectives->pdata[0];
	json_t *array = json_array();

	CP_EACH_POINTER (cp_setting, setting, first->settings) {
		if (cp_is_tradeoff(ranking, setting)) {
			json_array_append_new(array,
					      json_pack("{s:o, s:o}", "option",
							cp_json_text(setting->option), "value",
							cp_json_text(setting->value)));
		}
	}
	return array;
}

static json_t *pareto_point_to_json(const cp_ranking *ranking, const cp_pareto_point *point)
{
	json_t *means =
		CP_JSON_ARRAY(index, ranking->objectives->len, cp_json_number(point->means[index]));

	return json_pack("{s:o, s:o, s:I}", "config", cp_json_config(point->config), "means", means,
			 "windows", (json_int_t)point->windows);
}

json_t *cp_ranking_to_json(const cp_ranking *ranking, const cp_graph *graph,
			   const cp_origin *origin, const cp_warnings *warnings)
{
	const cp_study *study = ranking->study;
	json_t *result = cp_json_result("rank", FORMAT_VERSION, warnings);
	json_t *fixed = json_array();

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_FIXED); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_FIXED, index);

		json_array_append_new(fixed, cp_json_text(cp_study_label(study, column)));
	}
	json_object_set_new(result, "windows", cp_json_windows(study, cp_study_row_count(study)));
	json_object_set_new(result, "fixed", fixed);
	json_object_set_new(
		result, "objectives",
		CP_JSON_ARRAY(
			index, ranking->objectives->len,
			objective_to_json(ranking, ranking->objectives->pdata[index], origin)));
	json_object_set_new(result, "tradeoffs", tradeoffs_to_json(ranking));
	json_object_set_new(
		result, "pareto",
		CP_JSON_ARRAY(index, ranking->pareto->len,
			      pareto_point_to_json(ranking, ranking->pareto->pdata[index])));
	json_object_set_new(result, "graph", cp_graph_to_json(graph));
	return result;
}
