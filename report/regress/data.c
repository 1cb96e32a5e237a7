/* SPDX-License-Identifier: MIT */
/* The result of `regress` for programs: JSON and CSV. */
#include <math.h>

#include "analysis/rank/ranking.h"
#include "report/each.h"
#include "report/rank/phrases.h"
#include "report/regress/formats.h"
#include "report/where.h"
#include "table/csv.h"

#define FORMAT_VERSION 1

static const char *const verdict_names[] = {
	[CP_VERDICT_WORSE] = "regression",
	[CP_VERDICT_BETTER] = "improvement",
	[CP_VERDICT_UNCLEAR] = "unclear",
	[CP_VERDICT_UNSUPPORTED] = "unsupported",
};

static const char *const basis_names[] = {
	[CP_BASIS_TYPICAL] = "typical",         [CP_BASIS_GROUP] = "group",
	[CP_BASIS_MOST_GROUPS] = "most-groups", [CP_BASIS_TAIL] = "tail",
	[CP_BASIS_FAILURES] = "failures",
};

static const char *verdict_of(const cp_regress_finding *finding)
{
	return finding->is_more_work ? "more-work" : verdict_names[finding->verdict];
}

static json_t *per_side(size_t good, size_t bad)
{
	return json_pack("{sI sI}", "good", (json_int_t)good, "bad", (json_int_t)bad);
}

static json_t *with_shift(json_t *object, const cp_shift *shift)
{
	cp_json_set_number(object, "expected", shift->change.base);
	cp_json_set_number(object, "observed", cp_shift_observed(shift));
	cp_json_set_percent(object, cp_change_percent(&shift->change));
	cp_json_set_number(object, "p_value", shift->change.p_value);
	cp_json_set_number(object, "mann_whitney_p", shift->ranks.p_value);
	cp_json_set_number(object, "cliffs_delta", shift->ranks.delta);
	return object;
}

static json_t *group_to_json(const cp_regress_group *group)
{
	const size_t *counts = group->shift.counts;
	json_t *object = cp_json_where(group->where, &group->shift.change);

	cp_json_set_text(object, "basis", basis_names[group->basis]);
	json_object_set_new(object, "windows", per_side(counts[CP_SIDE_GOOD], counts[CP_SIDE_BAD]));
	json_object_set_new(
		object, "failed",
		per_side(group->failed_counts[CP_SIDE_GOOD], group->failed_counts[CP_SIDE_BAD]));
	return with_shift(object, &group->shift);
}

static json_t *finding_to_json(const cp_regression *regression, const cp_regress_finding *finding)
{
	const cp_shift *shift = &finding->shift;
	json_t *only_with = json_null();
	json_t *object;

	if (finding->option) {
		only_with =
			json_pack("{so so}", "option",
				  cp_json_text(cp_study_label(regression->study, finding->option)),
				  "value", cp_json_text(finding->value));
	}
	object = json_pack("{so ss ss ss so sb so}", "name",
			   cp_json_text(cp_study_label(regression->study, finding->objective)),
			   "goal", finding->goal == CP_GOAL_MINIMIZE ? "min" : "max", "verdict",
			   verdict_of(finding), "basis", basis_names[finding->basis], "windows",
			   per_side(shift->counts[CP_SIDE_GOOD], shift->counts[CP_SIDE_BAD]),
			   "uses_calls", finding->uses_calls, "only_with", only_with);
	with_shift(object, shift);
	cp_json_set_number(object, "mean_change_pct", finding->tail.mean_pct);
	json_object_set_new(object, "geometric_mean_of",
			    json_integer((json_int_t)finding->cell_count));
	json_object_set_new(
		object, "groups",
		CP_JSON_EACH(cp_regress_group, group, finding->groups, group_to_json(group)));
	json_object_set_new(object, "via", cp_json_via(finding->via));
	return object;
}

static json_t *movement_to_json(const cp_movement *movement)
{
	const gboolean may_be_reason = isnan(movement->extra_ns) && !movement->is_symptom;

	return with_shift(
		json_pack("{so sb sb so so}", "column",
			  cp_json_text(cp_column_header(movement->column)), "per_call",
			  movement->is_per_call, "symptom", movement->is_symptom, "evidence",
			  cp_json_text(may_be_reason ? cp_evidence_name(movement->evidence) : NULL),
			  "extra_ns", cp_json_number(movement->extra_ns)),
		&movement->shift);
}

json_t *cp_regression_to_json(const cp_regression *regression, const cp_warnings *warnings)
{
	const GPtrArray *columns = regression->adjustment->columns;
	const cp_sides *sides = regression->adjustment->sides;
	json_t *result = cp_json_result("regress", FORMAT_VERSION, warnings);

	json_object_set_new(result, "regression", json_boolean(cp_regression_found(regression)));
	json_object_set_new(result, "failed",
			    per_side(cp_sides_failed_count(sides, CP_SIDE_GOOD),
				     cp_sides_failed_count(sides, CP_SIDE_BAD)));
	json_object_set_new(result, "adjusted_for",
			    CP_JSON_ARRAY(index, columns->len,
					  cp_json_text(cp_study_label(regression->study,
								      columns->pdata[index]))));
	json_object_set_new(result, "objectives",
			    CP_JSON_EACH(cp_regress_finding, item, regression->findings,
					 finding_to_json(regression, item)));
	json_object_set_new(
		result, "moved",
		CP_JSON_EACH(cp_movement, item, regression->movements, movement_to_json(item)));
	return result;
}

static void append_row(GString *csv, const char *objective, const char *where, const char *verdict,
		       const cp_regress_group *group)
{
	const cp_shift *shift = &group->shift;
	const cp_interval percent = cp_change_percent(&shift->change);
	const double figures[] = {percent.value,
				  percent.low,
				  percent.high,
				  shift->change.base,
				  cp_shift_observed(shift),
				  shift->change.p_value,
				  shift->counts[CP_SIDE_GOOD],
				  shift->counts[CP_SIDE_BAD],
				  group->failed_counts[CP_SIDE_GOOD],
				  group->failed_counts[CP_SIDE_BAD]};

	cp_csv_text(csv, objective);
	cp_csv_text(csv, where);
	cp_csv_text(csv, verdict);
	cp_csv_text(csv, basis_names[group->basis]);
	for (size_t index = 0; index < G_N_ELEMENTS(figures); index++) {
		cp_csv_number(csv, isfinite(figures[index]) ? figures[index] : NAN);
	}
	cp_csv_end_row(csv);
}

void cp_regression_append_csv(GString *csv, const cp_regression *regression)
{
	static const char *const headers[] = {
		"objective",    "where",       "verdict",     "basis",      "change_pct",
		"low_pct",      "high_pct",    "expected",    "observed",   "p_value",
		"good_windows", "bad_windows", "good_failed", "bad_failed", NULL,
	};
	const cp_sides *sides = regression->adjustment->sides;

	cp_csv_row(csv, headers);
	CP_EACH (cp_regress_finding, finding, regression->findings) {
		const char *name = cp_study_label(regression->study, finding->objective);
		g_autofree char *setting =
			finding->option ? cp_phrase_setting(cp_study_label(regression->study,
									   finding->option),
							    finding->value)
					: NULL;

		append_row(csv, name, setting, verdict_of(finding),
			   &(cp_regress_group){NULL,
					       finding->shift,
					       finding->basis,
					       {cp_sides_failed_count(sides, CP_SIDE_GOOD),
						cp_sides_failed_count(sides, CP_SIDE_BAD)}});
		CP_EACH (cp_regress_group, group, finding->groups) {
			g_autofree char *where = cp_config_to_text(group->where);

			append_row(csv, name, where, cp_verdict_name(group->shift.change.verdict),
				   group);
		}
	}
}
