/* SPDX-License-Identifier: MIT */
#include "report/rank/formats.h"

#include "base/text.h"
#include "report/each.h"
#include "report/html/forest.h"
#include "report/html/plot.h"
#include "report/rank/phrases.h"
#include "report/where.h"

#define SHOWN_BETTER 10
#define SHOWN_SETTINGS 14
#define SHOWN_QUERIES 20
#define MAX_PARETO_PLOTS 3
/* The running mean of the drift takes in this part of the windows on each side. */
#define DRIFT_REACH_DIVISOR 30
#define MARGIN 0.06

void cp_draw_queries(cp_document *document, const cp_objective_ranking *objective)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, cp_shown_unit(objective));

	CP_EACH_POINTER (cp_scenario, query, objective->queries) {
		cp_forest_add(forest,
			      &(cp_forest_row){.label = query->name,
					       .tone = cp_verdict_name(query->change.verdict),
					       .span = cp_shown_change(objective, &query->change)});
	}
	cp_document_section(document, "What if", "The change in mean {%s} for each query.",
			    objective->name);
	cp_forest_draw(forest, cp_document_plot(document), SHOWN_QUERIES);
}

static void add_setting(cp_forest *forest, const cp_objective_ranking *objective,
			const cp_setting *setting)
{
	const cp_verdict verdict = setting->change.verdict;
	g_autofree char *name = cp_setting_name(setting);
	g_autofree char *reasons = cp_phrase_reasons(setting, NULL);
	g_autofree char *places = cp_phrase_exceptions(setting->exceptions);
	g_autofree char *note = g_strdup_printf(
		"%s%s%s%s, %zu window%s%s%s",
		verdict == CP_VERDICT_UNCLEAR ? "no detectable effect" : cp_verdict_name(verdict),
		places ? ", except " : "", places ? places : "",
		setting->is_forbidden ? ", forbidden" : "", setting->windows,
		cp_plural(setting->windows), *reasons ? "; " : "", reasons);

	cp_forest_add(forest, &(cp_forest_row){
				      .label = name,
				      .note = note,
				      .tone = cp_verdict_name(verdict),
				      .span = cp_shown_change(objective, &setting->change),
				      .is_minor = verdict != CP_VERDICT_BETTER,
			      });
}

void cp_draw_settings(cp_document *document, const cp_objective_ranking *objective)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, cp_shown_unit(objective));
	g_autoptr(GPtrArray) listed = g_ptr_array_new();
	size_t best_count = 0;
	size_t shown = 0;

	CP_EACH_POINTER (cp_setting, setting, objective->settings) {
		if (setting->change.verdict != CP_VERDICT_UNSUPPORTED &&
		    !cp_is_redundant(objective, setting)) {
			g_ptr_array_add(listed, (void *)setting);
			best_count += setting->change.verdict == CP_VERDICT_BETTER &&
				      best_count < SHOWN_BETTER;
		}
	}
	if (listed->len == 0) {
		return;
	}
	/* The best and the worst are in view, and what lies between them only if there is room. */
	for (int is_folded = FALSE; is_folded <= TRUE; is_folded++) {
		for (size_t index = 0; index < listed->len; index++) {
			const gboolean is_in_view =
				listed->len <= SHOWN_SETTINGS || index < best_count ||
				listed->len - index <= SHOWN_SETTINGS - SHOWN_BETTER;

			if (is_in_view != is_folded) {
				add_setting(forest, objective, listed->pdata[index]);
				shown += is_in_view;
			}
		}
	}
	cp_document_section(document, "What each setting changes",
			    "The change in mean {%s} had %s run with it, and its 95%% interval.",
			    objective->name,
			    isnan(objective->baseline_mean) ? "every window" : "the baseline");
	cp_forest_draw(forest, cp_document_plot(document), shown);
}

static void explain_history(cp_document *document, gboolean has_drift, gboolean has_loss)
{
	const char *keys[7] = {"accent", "a window"};
	size_t count = 2;

	cp_document_section(document, "The windows over time", "%s %s",
			    has_drift ? "The objective drifted: it changed with time, whatever the "
					"settings. The changes above allow for that."
				      : "No drift was found.",
			    has_loss ? "The tracer lost events in the marked windows."
				     : "No loss of events was reported.");
	if (has_drift) {
		keys[count++] = "drift";
		keys[count++] = "the mean, with its drift";
	}
	if (has_loss) {
		keys[count++] = "loss";
		keys[count++] = "events lost";
	}
	cp_html_legend(cp_document_plot(document), keys);
}

/* A window's drift also depends on its settings, so the line is a running mean. */
static double running_drift(const GArray *history, size_t index)
{
	const size_t reach = history->len / DRIFT_REACH_DIVISOR;
	const size_t first = index - MIN(index, reach);
	const size_t end = MIN(index + reach + 1, history->len);
	double sum = 0;

	for (size_t other = first; other < end; other++) {
		sum += g_array_index(history, cp_history_point, other).drift;
	}
	return sum / (double)(end - first);
}

void cp_draw_history(cp_document *document, const cp_ranking *ranking,
		     const cp_objective_ranking *objective)
{
	g_autoptr(GArray) history = cp_objective_history(ranking, objective);
	const cp_history_point *points = (const cp_history_point *)history->data;
	g_autoptr(GArray) windows = cp_plot_points_new();
	g_autoptr(GArray) drift = cp_plot_points_new();
	gboolean has_loss = FALSE;
	cp_plot plot = {.x = cp_axis_empty(CP_UNIT_NUMBER),
			.y = cp_axis_empty(cp_objective_unit(objective)),
			.x_title = "windows, in the order they ran",
			.y_title = objective->name};

	if (history->len == 0) {
		return;
	}
	for (size_t index = 0; index < history->len; index++) {
		const double position = (double)points[index].position;
		const double level = objective->mean + running_drift(history, index);

		cp_plot_points_add(windows, position, points[index].value);
		cp_plot_points_add(drift, position, level);
		cp_axis_cover(&plot.x, position);
		cp_axis_cover(&plot.y, points[index].value);
		cp_axis_cover(&plot.y, objective->has_drift ? level : 0);
		has_loss |= points[index].lost_events > 0;
	}
	plot.x.counts = TRUE;
	cp_axis_choose_ticks(&plot.x, MARGIN / 4);
	cp_axis_choose_ticks(&plot.y, MARGIN);
	explain_history(document, objective->has_drift, has_loss);
	plot.html = cp_document_plot(document);
	cp_plot_begin(&plot);
	for (size_t index = 0; index < history->len; index++) {
		if (points[index].lost_events > 0) {
			cp_plot_moment(&plot, "loss", (double)points[index].position);
		}
	}
	cp_plot_points(&plot, "accent", windows, FALSE);
	if (objective->has_drift) {
		cp_plot_points(&plot, "drift", drift, TRUE);
	}
	cp_plot_end(&plot);
}

/* The first objective against another. */
static void draw_front(cp_html *html, const cp_ranking *ranking, const GPtrArray *listed,
		       size_t other)
{
	const cp_objective_ranking *across = ranking->objectives->pdata[0];
	const cp_objective_ranking *upward = ranking->objectives->pdata[other];
	g_autofree char *x_title =
		g_strconcat(across->name, ", ", cp_phrase_goal(across->goal), NULL);
	g_autofree char *y_title =
		g_strconcat(upward->name, ", ", cp_phrase_goal(upward->goal), NULL);
	g_autoptr(GArray) dominated = cp_plot_points_new();
	cp_plot plot = {.html = html,
			.x = cp_axis_empty(cp_objective_unit(across)),
			.y = cp_axis_empty(cp_objective_unit(upward)),
			.x_title = x_title,
			.y_title = y_title};

	cp_axis_cover(&plot.x, across->mean);
	cp_axis_cover(&plot.y, upward->mean);
	CP_EACH_POINTER (cp_pareto_point, point, ranking->pareto) {
		cp_axis_cover(&plot.x, point->means[0]);
		cp_axis_cover(&plot.y, point->means[other]);
	}
	for (size_t index = 0; index < ranking->dominated->len; index += ranking->objectives->len) {
		const double *means = &g_array_index(ranking->dominated, double, index);

		cp_axis_cover(&plot.x, means[0]);
		cp_axis_cover(&plot.y, means[other]);
		cp_plot_points_add(dominated, means[0], means[other]);
	}
	cp_axis_choose_ticks(&plot.x, MARGIN);
	cp_axis_choose_ticks(&plot.y, MARGIN);
	cp_plot_begin(&plot);
	cp_plot_points(&plot, "reference", dominated, FALSE);
	cp_plot_dot(&plot, "reference", across->mean, cp_interval_exact(upward->mean), NULL);
	CP_EACH_POINTER (cp_pareto_point, point, ranking->pareto) {
		g_autofree char *config = cp_config_to_text(point->config);

		cp_plot_dot(&plot, "accent", point->means[0],
			    cp_interval_exact(point->means[other]), config);
	}
	for (size_t row = 0; row < listed->len; row++) {
		const cp_pareto_point *point = listed->pdata[row];

		cp_plot_label(&plot, (cp_plot_point){point->means[0], point->means[other]},
			      cp_figure_number((double)row + 1).text);
	}
	cp_plot_end(&plot);
}

void cp_draw_pareto_front(cp_document *document, const cp_ranking *ranking, const GPtrArray *listed)
{
	cp_html *html;

	cp_document_note(
		document,
		"The numbers count the rows of the table. The hollow point is "
		"the mean of all windows, and the grey ones are the other configurations that ran.");
	html = cp_document_plot(document);
	cp_html_add(html, "<div class='plots pair'>\n");
	for (size_t other = 1; other < MIN(ranking->objectives->len, 1 + MAX_PARETO_PLOTS);
	     other++) {
		draw_front(html, ranking, listed, other);
	}
	cp_html_add(html, "</div>\n");
}
