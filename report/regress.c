/* SPDX-License-Identifier: MIT */
#include "report/regress.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "sink/calls/columns.h"

#define FORMAT_VERSION 1
#define SHOWN_MOVEMENTS 8

static const char *const verdict_names[] = {
	[CP_VERDICT_WORSE] = "regression",
	[CP_VERDICT_BETTER] = "improvement",
	[CP_VERDICT_UNCLEAR] = "unclear",
	[CP_VERDICT_UNSUPPORTED] = "unsupported",
};

static const char *label_of(const cp_regression *regression, const cp_column *column)
{
	return cp_study_label(regression->study, column);
}

static void set_figure(json_t *object, const char *key, const cp_shift *shift, double figure)
{
	json_object_set_new(object, key, cp_json_number(cp_shift_is_known(shift) ? figure : NAN));
}

static void set_shift(json_t *object, const cp_shift *shift)
{
	set_figure(object, "expected", shift, shift->change.base);
	set_figure(object, "observed", shift, cp_shift_observed(shift));
	set_figure(object, "change_pct", shift,
		   cp_change_pct(&shift->change, shift->change.amount));
	set_figure(object, "low_pct", shift, cp_change_pct(&shift->change, shift->change.low));
	set_figure(object, "high_pct", shift, cp_change_pct(&shift->change, shift->change.high));
	set_figure(object, "p_value", shift, shift->change.p_value);
	set_figure(object, "mann_whitney_p", shift, shift->ranks.p_value);
	set_figure(object, "cliffs_delta", shift, shift->ranks.delta);
}

static json_t *finding_to_json(const cp_regression *regression, const cp_regress_finding *finding)
{
	const cp_shift *shift = &finding->shift;
	json_t *only_with = json_null();
	json_t *object;

	if (finding->option) {
		only_with = json_pack("{so so}", "option",
				      cp_json_text(label_of(regression, finding->option)), "value",
				      cp_json_text(finding->value));
	}
	object = json_pack("{so ss ss s{sI sI} sb so}", "name",
			   cp_json_text(label_of(regression, finding->objective)), "goal",
			   finding->goal == CP_GOAL_MINIMIZE ? "min" : "max", "verdict",
			   finding->is_more_work ? "more-work"
						 : verdict_names[shift->change.verdict],
			   "windows", "good", (json_int_t)shift->counts[CP_SIDE_GOOD], "bad",
			   (json_int_t)shift->counts[CP_SIDE_BAD], "uses_calls",
			   finding->uses_calls, "only_with", only_with);
	set_shift(object, shift);
	return object;
}

static json_t *movement_to_json(const cp_movement *movement)
{
	json_t *object = json_pack("{so sb sb so}", "column",
				   cp_json_text(cp_column_header(movement->column)), "per_call",
				   movement->is_per_call, "symptom", movement->is_symptom,
				   "extra_ns", cp_json_number(movement->extra_ns));

	set_shift(object, &movement->shift);
	return object;
}

static void write_document(cp_output *output, const cp_regression *regression)
{
	g_autoptr(json_t) document =
		cp_json_result("regress", FORMAT_VERSION, cp_output_warnings(output));
	const GPtrArray *columns = regression->adjustment->columns;
	json_t *adjusted = json_array();
	json_t *objectives = json_array();
	json_t *moved = json_array();

	for (size_t index = 0; index < columns->len; index++) {
		json_array_append_new(adjusted,
				      cp_json_text(label_of(regression, columns->pdata[index])));
	}
	for (size_t index = 0; index < regression->findings->len; index++) {
		json_array_append_new(
			objectives,
			finding_to_json(regression, &g_array_index(regression->findings,
								   cp_regress_finding, index)));
	}
	for (size_t index = 0; index < regression->movements->len; index++) {
		json_array_append_new(moved, movement_to_json(&g_array_index(regression->movements,
									     cp_movement, index)));
	}
	json_object_set_new(document, "regression", json_boolean(cp_regression_found(regression)));
	json_object_set_new(document, "adjusted_for", adjusted);
	json_object_set_new(document, "objectives", objectives);
	json_object_set_new(document, "moved", moved);
	cp_output_set_document(output, document);
}

static char *describe_size(const cp_shift *shift)
{
	if (shift->change.base == 0) {
		return g_strdup("from 0");
	}
	return g_strdup_printf(
		"%s%% (95%% interval %s .. %s)",
		cp_figure_change(cp_change_pct(&shift->change, shift->change.amount)).text,
		cp_figure_change(cp_change_pct(&shift->change, shift->change.low)).text,
		cp_figure_change(cp_change_pct(&shift->change, shift->change.high)).text);
}

static void write_verdict(cp_page *page, const cp_regression *regression,
			  const cp_regress_finding *finding)
{
	const char *name = label_of(regression, finding->objective);
	g_autofree char *size = describe_size(&finding->shift);
	g_autofree char *where =
		finding->option
			? g_strdup_printf(", with %s=%s", label_of(regression, finding->option),
					  finding->value)
			: g_strdup("");

	if (finding->is_more_work) {
		cp_page_paragraph(
			page, CP_TONE_STRONG,
			"More work: %s %s%%, but for the calls that were made only %s. Either "
			"the inputs are larger or the code makes needless calls; mark the "
			"input's size with @NAME or --work to tell which.",
			name, cp_figure_change(finding->plain_change_pct).text, size);
		return;
	}
	switch (finding->shift.change.verdict) {
	case CP_VERDICT_WORSE:
		cp_page_paragraph(page, CP_TONE_BAD, "Regression: %s %s%s.", name, size, where);
		break;
	case CP_VERDICT_BETTER:
		cp_page_paragraph(page, CP_TONE_GOOD, "Improvement: %s %s.", name, size);
		break;
	case CP_VERDICT_UNCLEAR:
		cp_page_paragraph(page, CP_TONE_STRONG, "No regression found: %s %s.", name, size);
		break;
	case CP_VERDICT_UNSUPPORTED:
		cp_page_paragraph(
			page, CP_TONE_STRONG,
			"The data cannot say whether %s changed: too few bad windows have "
			"settings and inputs like those of good ones.",
			name);
		break;
	}
}

static char *describe_adjustment(const cp_regression *regression, const cp_regress_finding *finding)
{
	const GPtrArray *columns = regression->adjustment->columns;
	g_autofree const char **names = g_new0(const char *, columns->len + 2);
	g_autofree char *list = NULL;
	size_t count = 0;

	if (finding->uses_calls) {
		names[count++] = "call counts";
	}
	for (size_t index = 0; index < columns->len; index++) {
		names[count++] = label_of(regression, columns->pdata[index]);
	}
	list = cp_join_some(names, 6);
	return g_strconcat(count > 0 ? " for the same " : "", list, NULL);
}

static void write_evidence(cp_page *page, const cp_regression *regression,
			   const cp_regress_finding *finding)
{
	const cp_shift *shift = &finding->shift;
	const char *header = cp_column_header(finding->objective);
	g_autofree char *adjustment = describe_adjustment(regression, finding);

	cp_page_paragraph(page, CP_TONE_PLAIN,
			  "Typically %s in %zu bad windows, where %zu good ones predict %s%s.",
			  cp_figure_for_column(header, cp_shift_observed(shift)).text,
			  shift->counts[CP_SIDE_BAD], shift->counts[CP_SIDE_GOOD],
			  cp_figure_for_column(header, shift->change.base).text, adjustment);
	cp_page_paragraph(page, CP_TONE_FAINT, "Mann-Whitney p = %s; Cliff's delta %s (%s).",
			  cp_figure_number(shift->ranks.p_value).text,
			  cp_figure_number(shift->ranks.delta).text,
			  cp_delta_magnitude(shift->ranks.delta));
}

static void write_movement(cp_page *page, const cp_movement *movement)
{
	const char *header = cp_column_header(movement->column);
	const cp_shift *shift = &movement->shift;

	cp_page_cell(page, CP_TONE_PLAIN, "%s",
		     cp_figure_for_column(header, shift->change.base).text);
	cp_page_cell(page, CP_TONE_PLAIN, "%s",
		     cp_figure_for_column(header, cp_shift_observed(shift)).text);
	if (isnan(movement->extra_ns)) {
		cp_page_cell(page, CP_TONE_PLAIN, "%s", "");
	} else {
		cp_page_cell(page, CP_TONE_PLAIN, "%s%s", movement->extra_ns > 0 ? "+" : "",
			     cp_figure_duration(movement->extra_ns).text);
	}
	if (movement->is_per_call) {
		cp_page_cell(page, CP_TONE_STRONG, "self time per call of %s",
			     cp_column_name(movement->column));
	} else if (cp_column_get_kind(movement->column) == CP_KIND_CALLS) {
		cp_page_cell(page, CP_TONE_STRONG, "calls of %s", cp_column_name(movement->column));
	} else {
		cp_page_cell(page, CP_TONE_STRONG, "%s", header);
	}
}

static void write_movements(cp_page *page, const GArray *movements)
{
	cp_page_begin_table(page, (const char *const[]){">expected", ">bad", ">per window",
							"what moved", NULL});
	for (size_t index = 0; index < MIN(movements->len, SHOWN_MOVEMENTS); index++) {
		write_movement(page, &g_array_index(movements, cp_movement, index));
	}
	cp_page_end_table(page);
	if (movements->len > SHOWN_MOVEMENTS) {
		cp_page_paragraph(
			page, CP_TONE_FAINT,
			"%u more moved; --format json lists them. `causalperf relate` looks "
			"for the cause.",
			movements->len - SHOWN_MOVEMENTS);
	}
}

void cp_report_regression(cp_output *output, const cp_regression *regression)
{
	cp_page *page = cp_output_page(output);

	if (cp_output_wants_document(output)) {
		write_document(output, regression);
		return;
	}
	for (size_t index = 0; index < regression->findings->len; index++) {
		const cp_regress_finding *finding =
			&g_array_index(regression->findings, cp_regress_finding, index);

		if (index > 0) {
			cp_page_blank_line(page);
		}
		write_verdict(page, regression, finding);
		if (cp_shift_is_known(&finding->shift)) {
			write_evidence(page, regression, finding);
		}
	}
	if (regression->movements->len > 0) {
		cp_page_blank_line(page);
		write_movements(page, regression->movements);
	}
}
