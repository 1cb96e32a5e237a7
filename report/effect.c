/* SPDX-License-Identifier: MIT */
#include "report/effect.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

#define MAX_NAMES 8

typedef enum {
	BETTER,
	WORSE,
	UNCLEAR,
	UNSUPPORTED,
} verdict;

static verdict judge(const cp_effect *effect, cp_goal goal)
{
	if (effect->reason) {
		return UNSUPPORTED;
	}
	if (effect->change.low > 0 || effect->change.high < 0) {
		return (effect->change.value < 0) == (goal == CP_GOAL_MINIMIZE) ? BETTER : WORSE;
	}
	return UNCLEAR;
}

static void set_interval(json_t *object, const char *const keys[3], cp_interval interval)
{
	json_object_set_new(object, keys[0], cp_json_number(interval.value));
	json_object_set_new(object, keys[1], cp_json_number(interval.low));
	json_object_set_new(object, keys[2], cp_json_number(interval.high));
}

static const char *const plain_keys[] = {"effect", "low", "high"};
static const char *const percent_keys[] = {"change_pct", "low_pct", "high_pct"};

static json_t *part_to_json(cp_interval part)
{
	json_t *object;

	if (isnan(part.value)) {
		return json_null();
	}
	object = json_object();
	set_interval(object, plain_keys, part);
	return object;
}

static gboolean has_versus(const cp_query *query)
{
	return query->versus && cp_config_count(query->versus) > 0;
}

static void add_answer(json_t *document, const cp_effect *effect, cp_goal goal)
{
	static const char *const verdicts[] = {"better", "worse", "unclear", "unsupported"};

	json_object_set_new(document, "verdict", json_string(verdicts[judge(effect, goal)]));
	json_object_set_new(document, "reason", cp_json_text(effect->reason));
	json_object_set_new(document, "reason_code", cp_json_text(effect->reason_code));
	set_interval(document, plain_keys, effect->change);
	set_interval(document, percent_keys, effect->percent);
	json_object_set_new(document, "p_value", cp_json_number(effect->p_value));
	json_object_set_new(document, "set_mean", cp_json_number(effect->set_mean));
	json_object_set_new(document, "versus_mean", cp_json_number(effect->versus_mean));
	json_object_set_new(document, "direct", part_to_json(effect->direct));
	json_object_set_new(document, "indirect", part_to_json(effect->indirect));
	json_object_set_new(document, "split_reason", cp_json_text(effect->split_reason));
}

static json_t *windows_to_json(const cp_study *study, const cp_effect *effect)
{
	const size_t total = cp_study_row_count(study) + cp_study_excluded_count(study);
	const gboolean has_sides = effect->estimator != CP_ESTIMATOR_DOSE;

	return json_pack("{s:I, s:I, s:o?, s:o?}", "used", (json_int_t)effect->window_count,
			 "excluded", (json_int_t)(total - effect->window_count), "set",
			 has_sides ? json_integer(effect->set_window_count) : NULL, "versus",
			 has_sides ? json_integer(effect->versus_window_count) : NULL);
}

static void write_document(cp_output *output, const cp_study *study, const cp_query *query,
			   cp_goal goal, const cp_effect *effect)
{
	g_autoptr(json_t) document = cp_json_result("effect", 1, cp_output_warnings(output));

	json_object_set_new(document, "objective",
			    cp_json_text(cp_study_label(study, query->objective)));
	json_object_set_new(document, "goal",
			    json_string(goal == CP_GOAL_MINIMIZE ? "min" : "max"));
	json_object_set_new(document, "set", cp_json_config(query->set));
	json_object_set_new(document, "versus",
			    has_versus(query) ? cp_json_config(query->versus) : json_null());
	add_answer(document, effect, goal);
	json_object_set_new(document, "estimator",
			    json_string(cp_estimator_name(effect->estimator)));
	json_object_set_new(document, "model", json_string(cp_model_choice_name(query->model)));
	json_object_set_new(document, "windows", windows_to_json(study, effect));
	json_object_set_new(document, "adjusted_for",
			    cp_json_texts((const char *const *)effect->adjusted));
	json_object_set_new(document, "mediators",
			    cp_json_texts((const char *const *)effect->mediators));
	json_object_set_new(document, "assumptions",
			    cp_json_texts((const char *const *)effect->assumptions));
	cp_output_set_document(output, document);
}

static cp_figure signed_figure(const char *header, double value)
{
	cp_figure figure;

	g_snprintf(figure.text, sizeof(figure.text), "%s%s", value < 0 ? "-" : "+",
		   cp_figure_for_column(header, fabs(value)).text);
	return figure;
}

static void add_row(cp_page *page, const char *label, const char *header, cp_interval interval)
{
	cp_page_cell(page, CP_TONE_PLAIN, "%s", label);
	cp_page_cell(page, CP_TONE_STRONG, "%s", signed_figure(header, interval.value).text);
	if (isnan(interval.low)) {
		cp_page_cell(page, CP_TONE_FAINT, "none: too few repeats");
	} else {
		cp_page_cell(page, CP_TONE_PLAIN, "%s .. %s",
			     signed_figure(header, interval.low).text,
			     signed_figure(header, interval.high).text);
	}
}

static void write_figures(cp_page *page, const char *header, const cp_effect *effect)
{
	g_autofree char *mediators =
		cp_join_some((const char *const *)effect->mediators, MAX_NAMES);
	g_autofree char *through = g_strconcat("through ", mediators, NULL);

	cp_page_blank_line(page);
	cp_page_begin_table(page, (const char *const[]){"", ">change", "95% interval", NULL});
	add_row(page, "in all", header, effect->change);
	if (isfinite(effect->percent.low)) {
		cp_page_cell(page, CP_TONE_PLAIN, "in percent");
		cp_page_cell(page, CP_TONE_STRONG, "%s%%",
			     cp_figure_change(effect->percent.value).text);
		cp_page_cell(page, CP_TONE_PLAIN, "%s .. %s",
			     cp_figure_change(effect->percent.low).text,
			     cp_figure_change(effect->percent.high).text);
	}
	if (!isnan(effect->direct.value)) {
		add_row(page, through, header, effect->indirect);
		add_row(page, "by other ways", header, effect->direct);
	}
	cp_page_end_table(page);
	cp_page_blank_line(page);
	if (effect->split_reason) {
		cp_page_paragraph(page, CP_TONE_PLAIN, "It cannot be split. %s",
				  effect->split_reason);
	}
}

static void write_grounds(cp_page *page, const cp_query *query, const cp_effect *effect)
{
	g_autofree char *adjusted = cp_join_some((const char *const *)effect->adjusted, MAX_NAMES);
	g_autofree char *mediators =
		cp_join_some((const char *const *)effect->mediators, MAX_NAMES);
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_append_printf(line, "From %zu window%s", effect->window_count,
			       cp_plural(effect->window_count));
	if (effect->estimator != CP_ESTIMATOR_DOSE) {
		g_string_append_printf(line,
				       has_versus(query) ? " (%zu against %zu)" : " (%zu with it)",
				       effect->set_window_count, effect->versus_window_count);
	}
	g_string_append_printf(line, ", by the %s estimator", cp_estimator_name(effect->estimator));
	if (effect->estimator == CP_ESTIMATOR_FRONT_DOOR) {
		g_string_append_printf(line, " through %s", mediators);
	}
	cp_page_paragraph(page, CP_TONE_PLAIN, "%s, adjusted for %s.", line->str,
			  *adjusted ? adjusted : "nothing");
	for (char **assumption = effect->assumptions; *assumption; assumption++) {
		cp_page_paragraph(page, CP_TONE_FAINT, "Assumed: %s", *assumption);
	}
}

static void write_text(cp_page *page, const cp_study *study, const cp_query *query, cp_goal goal,
		       const cp_effect *effect)
{
	static const char *const phrases[] = {"is better than", "is worse than",
					      "cannot be told from", "cannot be compared with"};
	static const cp_tone tones[] = {CP_TONE_GOOD, CP_TONE_BAD, CP_TONE_STRONG, CP_TONE_STRONG};
	const verdict judgement = judge(effect, goal);
	const char *header = cp_column_header(query->objective);
	const char *objective = cp_study_label(study, query->objective);
	g_autofree char *set = cp_config_to_text(query->set);
	g_autofree char *versus = has_versus(query) ? cp_config_to_text(query->versus)
						    : g_strdup("what was recorded");

	if (judgement == UNSUPPORTED) {
		cp_page_paragraph(page, tones[judgement], "%s %s %s: the data cannot say.", set,
				  phrases[judgement], versus);
		cp_page_paragraph(page, CP_TONE_PLAIN, "%s", effect->reason);
		return;
	}
	cp_page_paragraph(page, tones[judgement], "%s %s %s: mean %s %s against %s.", set,
			  phrases[judgement], versus, objective,
			  cp_figure_for_column(header, effect->set_mean).text,
			  cp_figure_for_column(header, effect->versus_mean).text);
	write_figures(page, header, effect);
	write_grounds(page, query, effect);
}

void cp_report_effect(cp_output *output, const cp_study *study, const cp_query *query, cp_goal goal,
		      const cp_effect *effect)
{
	if (cp_output_wants_document(output)) {
		write_document(output, study, query, goal, effect);
	} else {
		write_text(cp_output_page(output), study, query, goal, effect);
	}
}
