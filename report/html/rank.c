/* SPDX-License-Identifier: MIT */
#define CP_TYPED_UNITS
#include "report/html/rank.h"

#include <math.h>

#include "base/text.h"
#include "report/html/forest.h"
#include "report/rank-phrases.h"

#define SHOWN_BETTER 10
#define SHOWN_ROWS 14
#define SHOWN_QUERIES 20
#define MAX_NAMED 6

/* An objective whose mean is 0 has no percentages. */
static gboolean has_percentages(const json_t *objective)
{
	const gboolean has_baseline = cp_object_at(objective, "baseline") != NULL;

	return cp_number_at(objective, has_baseline ? "baseline_mean" : "mean") != 0;
}

static cp_unit unit_of_changes(const json_t *objective)
{
	return has_percentages(objective) ? CP_UNIT_CHANGE
					  : cp_header_unit(cp_text_at(objective, "name"));
}

static cp_interval span_of(const json_t *objective, const json_t *change)
{
	if (cp_text_at_is(change, "verdict", "unsupported")) {
		return cp_interval_exact(NAN);
	}
	return has_percentages(objective) ? cp_percent_span(change)
					  : cp_span_at(change, "change", "low", "high");
}

static char *phrase_change(const json_t *objective, const json_t *change)
{
	const cp_interval span = span_of(objective, change);

	if (has_percentages(objective)) {
		return cp_phrase_percent_span(span);
	}
	return g_strdup(cp_figure_for_column(cp_text_at(objective, "name"), span.value).text);
}

static size_t count_verdicts(const json_t *objective, const char *verdict)
{
	size_t count = 0;

	CP_EACH_ITEM (setting, objective, "settings") {
		count += cp_text_at_is(setting, "verdict", verdict);
	}
	return count;
}

static void write_costs(cp_html *html, const json_t *document, const json_t *best)
{
	CP_EACH_ITEM (objective, document, "objectives") {
		CP_EACH_ITEM (setting, objective, "settings") {
			if (cp_text_at_is(setting, "verdict", "worse") &&
			    cp_text_at_is(setting, "option", cp_text_at(best, "option")) &&
			    cp_text_at_is(setting, "value", cp_text_at(best, "value"))) {
				g_autofree char *change = phrase_change(objective, setting);

				cp_html_paragraph(html,
						  "<b>But</b> it is worse for <code>%s</code>: %s.",
						  cp_text_at(objective, "name"), change);
			}
		}
	}
}

static void write_rivals(cp_html *html, const json_t *objective, const json_t *best)
{
	g_autoptr(GPtrArray) rivals = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *list = NULL;

	CP_EACH_ITEM (setting, objective, "settings") {
		if (setting != best && cp_integer_at(setting, "rank") == 1) {
			g_ptr_array_add(rivals, cp_setting_label(setting));
		}
	}
	list = cp_phrase_list(rivals, MAX_NAMED);
	if (rivals->len > 0) {
		cp_html_paragraph(html, "As good, for all that the data can tell: %s.", list);
	}
}

static void write_combination(cp_html *html, const json_t *objective)
{
	const json_t *combined = cp_object_at(objective, "combined");
	const size_t seen = cp_integer_at(combined, "windows");
	g_autofree char *settings = cp_config_at(combined, "set");
	g_autofree char *change = phrase_change(objective, combined);

	if (!cp_text_at_is(combined, "verdict", "better")) {
		return;
	}
	cp_html_add(html, "<p>Together, <code>%s</code> give <b>%s</b>. ", settings, change);
	if (seen > 0) {
		cp_html_add(html, "They were seen in %zu window%s.</p>\n", seen, cp_plural(seen));
	} else {
		cp_html_add(html, "They never ran together, so verify it.</p>\n");
	}
}

static void write_advice(cp_html *html, const json_t *document, const json_t *objective)
{
	const char *name = cp_text_at(objective, "name");
	const json_t *best = cp_item_at(objective, "settings", 0);
	g_autofree char *label = cp_setting_label(best);
	g_autofree char *change = phrase_change(objective, best);
	g_autofree char *because = cp_setting_because(best);

	if (count_verdicts(objective, "unsupported") == cp_count_at(objective, "settings")) {
		cp_html_answer(html, "", "The data cannot say what would improve <code>%s</code>.",
			       name);
	} else if (cp_integer_at(best, "rank") == 0) {
		cp_html_answer(html, "", "No %ssetting is shown to improve <code>%s</code>.",
			       count_verdicts(objective, "better") > 0 ? "allowed " : "", name);
	} else {
		cp_html_answer(html, "better",
			       "Set <b><code>%s</code></b>: <code>%s</code> changes by %s%s%s.",
			       label, name, change, *because ? ", through " : "", because);
		write_costs(html, document, best);
		write_rivals(html, objective, best);
		write_combination(html, objective);
	}
}

static void write_grounds(cp_html *html, const json_t *document, const json_t *objective)
{
	const char *name = cp_text_at(objective, "name");
	const json_t *windows = cp_object_at(document, "windows");
	const size_t excluded = cp_integer_at(windows, "excluded");
	g_autofree char *fixed = cp_names_at(document, "fixed", MAX_NAMED);
	g_autofree char *baseline = cp_config_at(objective, "baseline");

	cp_html_add(html, "<p class='note'>%s, %s is better: mean %s over %zu windows", name,
		    cp_text_at_is(objective, "goal", "min") ? "lower" : "higher",
		    cp_figure_for_column(name, cp_number_at(objective, "mean")).text,
		    (size_t)cp_integer_at(windows, "used"));
	if (excluded > 0) {
		cp_html_add(html, " (%zu more were left out)", excluded);
	}
	cp_html_add(html, "%s%s.", *fixed ? ", adjusted for " : "", fixed);
	if (*baseline) {
		cp_html_add(
			html, " Changes are from <code>%s</code>, where it is about %s.", baseline,
			cp_figure_for_column(name, cp_number_at(objective, "baseline_mean")).text);
	}
	cp_html_add(html, "</p>\n");
}

static void write_answer(cp_html *html, const json_t *document)
{
	CP_EACH_ITEM (objective, document, "objectives") {
		write_advice(html, document, objective);
		write_grounds(html, document, objective);
	}
}

static void add_setting(cp_forest *forest, const json_t *objective, const json_t *setting)
{
	const char *verdict = cp_text_at(setting, "verdict");
	const size_t windows = cp_integer_at(setting, "windows");
	g_autofree char *label = cp_setting_label(setting);
	g_autofree char *because = cp_setting_because(setting);
	g_autofree char *note =
		g_strdup_printf("%s%s, %zu window%s%s%s",
				g_str_equal(verdict, "unclear") ? "no detectable effect" : verdict,
				cp_flag_at(setting, "forbidden") ? ", forbidden" : "", windows,
				cp_plural(windows), *because ? "; " : "", because);

	cp_forest_add(forest, &(cp_forest_row){
				      .label = label,
				      .note = note,
				      .tone = verdict,
				      .span = span_of(objective, setting),
				      .is_minor = !g_str_equal(verdict, "better"),
			      });
}

/* The best and the worst are in view. What lies between them is in view only if there is room. */
static gboolean is_in_view(const json_t *objective, size_t index, size_t count)
{
	const size_t best_count = MIN(count_verdicts(objective, "better"), SHOWN_BETTER);

	return count <= SHOWN_ROWS || index < best_count ||
	       count - index <= SHOWN_ROWS - MAX(best_count, SHOWN_BETTER);
}

static void draw_settings(cp_html *html, const json_t *objective)
{
	const size_t count =
		cp_count_at(objective, "settings") - count_verdicts(objective, "unsupported");
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, unit_of_changes(objective));
	size_t shown = 0;

	if (count == 0) {
		return;
	}
	for (int is_folded = FALSE; is_folded <= TRUE; is_folded++) {
		for (size_t index = 0; index < count; index++) {
			if (is_in_view(objective, index, count) != is_folded) {
				add_setting(forest, objective,
					    cp_item_at(objective, "settings", index));
				shown += !is_folded;
			}
		}
	}
	cp_html_section(
		html, "What each setting changes",
		"The change in mean <code>%s</code> had %s run with it, and its 95%% interval.",
		cp_text_at(objective, "name"),
		cp_object_at(objective, "baseline") ? "the baseline" : "every window");
	cp_forest_draw(forest, html, shown);
}

static cp_change read_change(const json_t *objective, const json_t *change)
{
	return (cp_change){
		.amount = span_of(objective, change).value,
		.base = has_percentages(objective) ? 100 : 0,
	};
}

static void write_interactions(cp_html *html, const json_t *objective)
{
	CP_EACH_ITEM (item, objective, "interactions") {
		const json_t *strong = cp_object_at(item, "strong");
		const json_t *weak = cp_object_at(item, "weak");
		g_autofree char *sentence = cp_phrase_interaction(&(cp_interaction){
			.option = (char *)cp_text_at(item, "option"),
			.from = (char *)cp_text_at(item, "from"),
			.to = (char *)cp_text_at(item, "to"),
			.other = (char *)cp_text_at(item, "depends_on"),
			.strong_value = (char *)cp_text_at(strong, "value"),
			.weak_value = (char *)cp_text_at(weak, "value"),
			.strong = read_change(objective, strong),
			.weak = read_change(objective, weak),
		});

		cp_html_paragraph(html, "%s", sentence);
	}
}

static void write_unsupported(cp_html *html, const json_t *objective)
{
	const size_t count = count_verdicts(objective, "unsupported");

	if (count == 0) {
		return;
	}
	cp_html_section(html, "Where the data cannot say", "%zu setting%s could not be judged.",
			count, cp_plural(count));
	if (count > SHOWN_ROWS) {
		cp_html_begin_fold(html, "The reasons");
	}
	cp_html_begin_table(html, (const char *const[]){"setting", "reason", NULL});
	CP_EACH_ITEM (setting, objective, "settings") {
		g_autofree char *label = cp_setting_label(setting);

		if (cp_text_at_is(setting, "verdict", "unsupported")) {
			cp_html_cell(html, "<code>%s</code>", label);
			cp_html_cell(html, "%s", cp_text_at(setting, "reason"));
		}
	}
	cp_html_end_table(html);
	if (count > SHOWN_ROWS) {
		cp_html_end_fold(html);
	}
}

static void draw_queries(cp_html *html, const json_t *objective)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, unit_of_changes(objective));

	if (cp_count_at(objective, "queries") == 0) {
		return;
	}
	CP_EACH_ITEM (query, objective, "queries") {
		const char *verdict = cp_text_at(query, "verdict");
		g_autoptr(GString) note = g_string_new(NULL);

		g_string_printf(note, "%s. %s", verdict, cp_text_at(query, "reason"));
		CP_EACH_ITEM (assumption, query, "assumptions") {
			g_string_append_printf(note, " Assumed: %s", json_string_value(assumption));
		}
		cp_forest_add(forest, &(cp_forest_row){.label = cp_text_at(query, "name"),
						       .note = note->str,
						       .tone = verdict,
						       .span = span_of(objective, query)});
	}
	cp_html_section(html, "What if", "The change in mean <code>%s</code> for each query.",
			cp_text_at(objective, "name"));
	cp_forest_draw(forest, html, SHOWN_QUERIES);
}

static void draw_pictures(cp_html *html, const json_t *document)
{
	cp_draw_pareto_front(html, document);
	CP_EACH_ITEM (objective, document, "objectives") {
		if (cp_count_at(document, "objectives") > 1) {
			cp_html_end_section(html);
			cp_html_add(html, "<h2 class='objective'>%s</h2>\n",
				    cp_text_at(objective, "name"));
		}
		draw_queries(html, objective);
		draw_settings(html, objective);
		write_interactions(html, objective);
		write_unsupported(html, objective);
		cp_draw_paths(html, cp_object_at(document, "graph"), objective);
		cp_draw_responses(html, objective);
		cp_draw_windows(html, objective);
	}
}

const cp_html_page cp_rank_page = {"causalperf.rank", "which setting to change", write_answer,
				   draw_pictures};
