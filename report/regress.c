/* SPDX-License-Identifier: MIT */
#include "report/regress.h"

#include <math.h>

#include "report/each.h"
#include "report/html/forest.h"
#include "report/phrases.h"

#define FORMAT_VERSION 1
#define SHOWN_MOVEMENTS 8
/* The rows of the plot that are not folded away. */
#define PLOTTED_MOVEMENTS 10
#define MAX_NAMED 6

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
	return with_shift(object, shift);
}

static json_t *movement_to_json(const cp_movement *movement)
{
	return with_shift(json_pack("{so sb sb so}", "column",
				    cp_json_text(cp_column_header(movement->column)), "per_call",
				    movement->is_per_call, "symptom", movement->is_symptom,
				    "extra_ns", cp_json_number(movement->extra_ns)),
			  &movement->shift);
}

static json_t *regression_to_json(const cp_regression *regression, const cp_warnings *warnings)
{
	const GPtrArray *columns = regression->adjustment->columns;
	json_t *result = cp_json_result("regress", FORMAT_VERSION, warnings);

	json_object_set_new(result, "regression", json_boolean(cp_regression_found(regression)));
	json_object_set_new(
		result, "adjusted_for",
		CP_JSON_ARRAY(index, columns->len,
			      cp_json_text(label_of(regression, columns->pdata[index]))));
	json_object_set_new(result, "objectives",
			    CP_JSON_EACH(cp_regress_finding, item, regression->findings,
					 finding_to_json(regression, item)));
	json_object_set_new(
		result, "moved",
		CP_JSON_EACH(cp_movement, item, regression->movements, movement_to_json(item)));
	return result;
}

static char *describe_size(const cp_change *change)
{
	const cp_interval percent = cp_change_percent(change);

	return change->base == 0
		       ? g_strdup("from 0")
		       : g_strdup_printf("%s (95%% interval %s)",
					 cp_figure_signed(CP_UNIT_CHANGE, percent.value).text,
					 cp_figure_signed_range(CP_UNIT_CHANGE, percent).text);
}

static void write_verdict(cp_document *document, const cp_regression *regression,
			  const cp_regress_finding *finding)
{
	static const char *const openings[] = {
		[CP_VERDICT_WORSE] = "Regression",
		[CP_VERDICT_BETTER] = "Improvement",
		[CP_VERDICT_UNCLEAR] = "No regression found",
	};
	const cp_verdict verdict = finding->shift.change.verdict;
	const char *name = label_of(regression, finding->objective);
	g_autofree char *size = describe_size(&finding->shift.change);

	if (verdict == CP_VERDICT_UNSUPPORTED) {
		cp_document_answer(
			document, CP_TONE_PLAIN,
			"The data cannot say whether {%s} changed: too few bad windows have "
			"settings and inputs like those of good ones.",
			name);
	} else if (finding->is_more_work) {
		cp_document_answer(
			document, CP_TONE_PLAIN,
			"More work: {%s} %s, but for the calls that were made only %s. Either "
			"the inputs are larger or the code makes needless calls; mark the "
			"input's size with {@NAME} or {--work} to tell which.",
			name, cp_figure_signed(CP_UNIT_CHANGE, finding->plain_change_pct).text,
			size);
	} else {
		cp_document_answer(document, cp_verdict_tone(verdict), "%s: {%s} %s",
				   openings[verdict], name, size);
		if (finding->option) {
			cp_document_append(document, ", with {%s=%s}",
					   label_of(regression, finding->option), finding->value);
		}
		cp_document_append(document, ".");
	}
}

static void write_evidence(cp_document *document, const cp_regression *regression,
			   const cp_regress_finding *finding)
{
	const GPtrArray *columns = regression->adjustment->columns;
	const cp_shift *shift = &finding->shift;
	const char *header = cp_column_header(finding->objective);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *list = NULL;

	if (finding->uses_calls) {
		g_ptr_array_add(names, (char *)"call counts");
	}
	for (size_t index = 0; index < columns->len; index++) {
		g_ptr_array_add(names, (char *)label_of(regression, columns->pdata[index]));
	}
	list = cp_phrase_list(names, MAX_NAMED);
	cp_document_sentence(document, CP_TONE_PLAIN,
			     "Typically %s in %zu bad windows, where %zu good ones predict %s%s%s.",
			     cp_figure_for_column(header, cp_shift_observed(shift)).text,
			     shift->counts[CP_SIDE_BAD], shift->counts[CP_SIDE_GOOD],
			     cp_figure_for_column(header, shift->change.base).text,
			     names->len > 0 ? " for the same " : "", list);
	cp_document_note(document, "Mann-Whitney p = %s; Cliff's delta %s (%s).",
			 cp_figure_number(shift->ranks.p_value).text,
			 cp_figure_number(shift->ranks.delta).text,
			 cp_delta_magnitude(shift->ranks.delta));
}

static char *name_movement(const cp_movement *movement)
{
	const char *name = cp_column_name(movement->column);
	const char *remark = movement->is_symptom ? " (a symptom)" : "";

	if (movement->is_per_call) {
		return g_strconcat("self time per call of ", name, NULL);
	}
	return cp_column_get_kind(movement->column) == CP_KIND_CALLS
		       ? g_strconcat("calls of ", name, remark, NULL)
		       : g_strconcat(cp_column_header(movement->column), remark, NULL);
}

static void write_movements(cp_document *document, const GArray *movements)
{
	cp_document_gap(document);
	cp_document_table(document, (const char *const[]){">expected", ">bad", ">per window",
							  "what moved", NULL});
	for (size_t index = 0; index < MIN(movements->len, SHOWN_MOVEMENTS); index++) {
		const cp_movement *movement = &g_array_index(movements, cp_movement, index);
		const cp_unit unit = cp_header_unit(cp_column_header(movement->column));
		g_autofree char *name = name_movement(movement);

		cp_document_quantity(document, CP_TONE_PLAIN, unit, movement->shift.change.base);
		cp_document_quantity(document, CP_TONE_PLAIN, unit,
				     cp_shift_observed(&movement->shift));
		cp_document_cell(
			document, CP_TONE_PLAIN, "%s",
			isnan(movement->extra_ns)
				? ""
				: cp_figure_signed(CP_UNIT_DURATION, movement->extra_ns).text);
		cp_document_cell(document, CP_TONE_STRONG, "%s", name);
	}
	if (movements->len > SHOWN_MOVEMENTS) {
		cp_document_note(
			document,
			"%u more moved; {--format json} lists them. `causalperf relate` looks "
			"for the cause.",
			movements->len - SHOWN_MOVEMENTS);
	}
}

static void plot(cp_document *document, const cp_regression *regression)
{
	g_autoptr(cp_forest) objectives = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);
	g_autoptr(cp_forest) moved = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);

	CP_EACH (cp_regress_finding, finding, regression->findings) {
		cp_forest_add(
			objectives,
			&(cp_forest_row){.label = label_of(regression, finding->objective),
					 .tone = cp_verdict_name(finding->shift.change.verdict),
					 .span = cp_change_percent(&finding->shift.change)});
	}
	cp_document_section(
		document, "Bad against good",
		"The change from what the good windows predict, and its 95%% interval.");
	cp_forest_draw(objectives, cp_document_plot(document), G_MAXSIZE);
	CP_EACH (cp_movement, movement, regression->movements) {
		g_autofree char *name = name_movement(movement);

		cp_forest_add(moved,
			      &(cp_forest_row){.label = name,
					       .span = cp_change_percent(&movement->shift.change)});
	}
	if (regression->movements->len > 0) {
		cp_document_section(document, "What moved",
				    "The functions and events that changed too.");
		cp_forest_draw(moved, cp_document_plot(document), PLOTTED_MOVEMENTS);
	}
}

void cp_report_regression(cp_output *output, const cp_regression *regression)
{
	cp_document *document;

	if (cp_output_is(output, "json")) {
		cp_output_take_json(output,
				    regression_to_json(regression, cp_output_warnings(output)));
		return;
	}
	document = cp_output_document(output, "whether it got slower");
	CP_EACH (cp_regress_finding, finding, regression->findings) {
		cp_document_gap(document);
		write_verdict(document, regression, finding);
		if (cp_shift_is_known(&finding->shift)) {
			write_evidence(document, regression, finding);
		}
	}
	plot(document, regression);
	write_movements(document, regression->movements);
}
