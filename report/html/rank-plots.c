/* SPDX-License-Identifier: MIT */
#define CP_TYPED_UNITS
#include <math.h>

#include "analysis/stats/summary.h"
#include "base/text.h"
#include "report/html/plot.h"
#include "report/html/rank.h"
#include "report/rank-phrases.h"

#define SHOWN_OPTIONS 9
#define SHOWN_PARETO_ROWS 12
#define MAX_PARETO_PLOTS 3
#define DRIFT_REACH_DIVISOR 30
#define MARGIN 0.06

/* One option's settings, by value if all are numbers and else from the best. */
typedef struct {
	const char *option;
	GPtrArray *settings;
	gboolean is_ordered;
} response;

static void clear_response(void *data)
{
	g_ptr_array_unref(((response *)data)->settings);
}

static void sort_by_value(response *curve)
{
	const size_t count = curve->settings->len;
	g_autofree double *values = g_new(double, count);
	g_autofree void **unsorted = g_memdup2(curve->settings->pdata, count * sizeof(void *));
	g_autofree size_t *order = NULL;

	for (size_t index = 0; index < count; index++) {
		if (!cp_parse_number(cp_text_at(unsorted[index], "value"), &values[index])) {
			return;
		}
	}
	order = cp_sort_order(values, count);
	for (size_t index = 0; index < count; index++) {
		curve->settings->pdata[index] = unsorted[order[index]];
	}
	curve->is_ordered = TRUE;
}

/* The options in the order of their best settings, without what is unsupported. */
static GArray *gather_responses(const json_t *objective)
{
	GArray *curves = g_array_new(FALSE, FALSE, sizeof(response));
	g_autoptr(GHashTable) by_option = g_hash_table_new(g_str_hash, g_str_equal);

	g_array_set_clear_func(curves, clear_response);
	CP_EACH_ITEM (setting, objective, "settings") {
		response added = {.option = cp_text_at(setting, "option")};

		if (cp_text_at_is(setting, "verdict", "unsupported")) {
			continue;
		}
		added.settings = g_hash_table_lookup(by_option, added.option);
		if (!added.settings) {
			added.settings = g_ptr_array_new();
			g_hash_table_insert(by_option, (char *)added.option, added.settings);
			g_array_append_val(curves, added);
		}
		g_ptr_array_add(added.settings, (json_t *)setting);
	}
	for (size_t index = 0; index < curves->len; index++) {
		sort_by_value(&g_array_index(curves, response, index));
	}
	return curves;
}

static double base_of(const json_t *objective)
{
	return cp_number_at(objective,
			    cp_object_at(objective, "baseline") ? "baseline_mean" : "mean");
}

static cp_interval mean_with(const json_t *objective, const json_t *setting)
{
	const cp_interval change = cp_span_at(setting, "change", "low", "high");
	const double base = base_of(objective);

	return (cp_interval){base + change.value, base + change.low, base + change.high};
}

static void draw_response(cp_plot plot, const json_t *objective, const response *curve)
{
	const GPtrArray *settings = curve->settings;
	g_autofree const char **values = g_new0(const char *, settings->len + 1);
	g_autoptr(GArray) points = cp_plot_points_new();

	for (size_t index = 0; index < settings->len; index++) {
		values[index] = cp_text_at(settings->pdata[index], "value");
		cp_plot_points_add(points, (double)index,
				   mean_with(objective, settings->pdata[index]).value);
	}
	plot.y_title = curve->option;
	cp_plot_set_slots(&plot, values);
	cp_plot_begin(&plot);
	cp_plot_level(&plot, base_of(objective));
	if (curve->is_ordered) {
		cp_plot_line(&plot, "reference", points);
	}
	for (size_t index = 0; index < settings->len; index++) {
		const cp_interval mean = mean_with(objective, settings->pdata[index]);
		g_autofree char *hint = g_strdup_printf("%s: %s", values[index],
							cp_figure_in(plot.y.unit, mean.value).text);

		cp_plot_dot(&plot, cp_text_at(settings->pdata[index], "verdict"), (double)index,
			    mean, hint);
	}
	cp_plot_end(&plot);
}

void cp_draw_responses(cp_html *html, const json_t *objective)
{
	g_autoptr(GArray) curves = gather_responses(objective);
	cp_plot plot = {.html = html,
			.y = cp_axis_empty(cp_header_unit(cp_text_at(objective, "name")))};

	if (curves->len == 0) {
		return;
	}
	cp_axis_cover(&plot.y, base_of(objective));
	CP_EACH_ITEM (setting, objective, "settings") {
		if (!cp_text_at_is(setting, "verdict", "unsupported")) {
			cp_axis_cover_interval(&plot.y, mean_with(objective, setting));
		}
	}
	cp_axis_choose_ticks(&plot.y, MARGIN);
	cp_html_section(html, "Each option's response",
			"Mean <code>%s</code> at each value, on one scale. The dashed line is %s.",
			cp_text_at(objective, "name"),
			cp_object_at(objective, "baseline") ? "the baseline"
							    : "the mean as it ran");
	cp_html_add(html, "<div class='plots'>\n");
	for (size_t index = 0; index < curves->len; index++) {
		if (index == SHOWN_OPTIONS) {
			cp_html_add(html, "</div>\n");
			cp_html_begin_fold(html, "%u more", curves->len - SHOWN_OPTIONS);
			cp_html_add(html, "<div class='plots'>\n");
		}
		draw_response(plot, objective, &g_array_index(curves, response, index));
	}
	cp_html_add(html, "</div>\n");
	if (curves->len > SHOWN_OPTIONS) {
		cp_html_end_fold(html);
	}
}

static void write_windows_heading(cp_html *html, gboolean has_drift, gboolean has_loss)
{
	const char *keys[7] = {"accent", "a window"};
	size_t count = 2;

	cp_html_section(html, "The windows over time", "%s %s",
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
	cp_html_legend(html, keys);
}

/* A window's drift also depends on its settings, so the line is a running mean. */
static double drifted_mean(const json_t *objective, size_t index)
{
	const size_t count = cp_count_at(objective, "timeline");
	const size_t reach = count / DRIFT_REACH_DIVISOR;
	const size_t first = index - MIN(index, reach);
	const size_t end = MIN(index + reach + 1, count);
	double sum = 0;

	for (size_t other = first; other < end; other++) {
		sum += cp_number_at(cp_item_at(objective, "timeline", other), "drift");
	}
	return cp_number_at(objective, "mean") + sum / (double)(end - first);
}

void cp_draw_windows(cp_html *html, const json_t *objective)
{
	const char *name = cp_text_at(objective, "name");
	const gboolean has_drift = cp_flag_at(objective, "drifted");
	g_autoptr(GArray) windows = cp_plot_points_new();
	g_autoptr(GArray) drift = cp_plot_points_new();
	gboolean has_loss = FALSE;
	cp_plot plot = {html,
			cp_axis_empty(CP_UNIT_NUMBER),
			cp_axis_empty(cp_header_unit(name)),
			"windows, in the order they ran",
			name,
			NULL};

	CP_EACH_ITEM (point, objective, "timeline") {
		const double position = cp_number_at(point, "position");
		const double level = drifted_mean(objective, point_index);

		cp_plot_points_add(windows, position, cp_number_at(point, "value"));
		cp_plot_points_add(drift, position, level);
		cp_axis_cover(&plot.x, position);
		cp_axis_cover(&plot.y, cp_number_at(point, "value"));
		cp_axis_cover(&plot.y, has_drift ? level : 0);
		has_loss |= cp_integer_at(point, "lost_events") > 0;
	}
	if (windows->len == 0) {
		return;
	}
	plot.x.counts = TRUE;
	cp_axis_choose_ticks(&plot.x, MARGIN / 4);
	cp_axis_choose_ticks(&plot.y, MARGIN);
	write_windows_heading(html, has_drift, has_loss);
	cp_plot_begin(&plot);
	CP_EACH_ITEM (point, objective, "timeline") {
		if (cp_integer_at(point, "lost_events") > 0) {
			cp_plot_moment(&plot, "loss", cp_number_at(point, "position"));
		}
	}
	cp_plot_cloud(&plot, "accent", windows);
	if (has_drift) {
		cp_plot_line(&plot, "drift", drift);
	}
	cp_plot_end(&plot);
}

static double mean_at(const json_t *point, size_t objective)
{
	const json_t *mean = cp_item_at(point, "means", objective);

	return json_is_number(mean) ? json_number_value(mean) : NAN;
}

static char *title_of(const json_t *objective)
{
	return g_strdup_printf("%s, %s is better", cp_text_at(objective, "name"),
			       cp_text_at_is(objective, "goal", "min") ? "lower" : "higher");
}

/* Only the points that the table lists have a number: evenly spread, with both ends. */
static gboolean is_listed(size_t index, size_t count)
{
	const size_t stride = (count + SHOWN_PARETO_ROWS - 1) / SHOWN_PARETO_ROWS;

	return index % stride == 0 || index + 1 == count;
}

/* The first objective against another. */
static void draw_front(cp_html *html, const json_t *document, size_t other)
{
	const json_t *across = cp_item_at(document, "objectives", 0);
	const json_t *upward = cp_item_at(document, "objectives", other);
	const cp_plot_point as_run = {cp_number_at(across, "mean"), cp_number_at(upward, "mean")};
	g_autofree char *x_title = title_of(across);
	g_autofree char *y_title = title_of(upward);
	cp_plot plot = {html,
			cp_axis_empty(cp_header_unit(cp_text_at(across, "name"))),
			cp_axis_empty(cp_header_unit(cp_text_at(upward, "name"))),
			x_title,
			y_title,
			NULL};

	cp_axis_cover(&plot.x, as_run.x);
	cp_axis_cover(&plot.y, as_run.y);
	CP_EACH_ITEM (point, document, "pareto") {
		cp_axis_cover(&plot.x, mean_at(point, 0));
		cp_axis_cover(&plot.y, mean_at(point, other));
	}
	cp_axis_choose_ticks(&plot.x, MARGIN);
	cp_axis_choose_ticks(&plot.y, MARGIN);
	cp_plot_begin(&plot);
	cp_plot_dot(&plot, "reference", as_run.x, cp_interval_exact(as_run.y), NULL);
	CP_EACH_ITEM (point, document, "pareto") {
		const cp_plot_point place = {mean_at(point, 0), mean_at(point, other)};
		g_autofree char *config = cp_config_at(point, "config");

		cp_plot_dot(&plot, "accent", place.x, cp_interval_exact(place.y), config);
		if (is_listed(point_index, cp_count_at(document, "pareto"))) {
			cp_plot_label(&plot, place, cp_figure_number((double)point_index + 1).text);
		}
	}
	cp_plot_end(&plot);
}

static void write_front(cp_html *html, const json_t *document)
{
	g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(headings, g_strdup(">#"));
	CP_EACH_ITEM (objective, document, "objectives") {
		g_ptr_array_add(headings, g_strconcat(">", cp_text_at(objective, "name"), NULL));
	}
	g_ptr_array_add(headings, g_strdup("configuration"));
	g_ptr_array_add(headings, NULL);
	cp_html_begin_table(html, (const char *const *)headings->pdata);
	CP_EACH_ITEM (point, document, "pareto") {
		g_autofree char *config = cp_config_at(point, "config");

		if (!is_listed(point_index, cp_count_at(document, "pareto"))) {
			continue;
		}
		cp_html_cell(html, "%zu", point_index + 1);
		CP_EACH_ITEM (objective, document, "objectives") {
			cp_html_cell(html, "%s",
				     cp_figure_for_column(cp_text_at(objective, "name"),
							  mean_at(point, objective_index))
					     .text);
		}
		cp_html_cell(html, "<code>%s</code>", config);
	}
	cp_html_end_table(html);
}

static void write_tradeoffs(cp_html *html, const json_t *document)
{
	g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *list = NULL;

	CP_EACH_ITEM (tradeoff, document, "tradeoffs") {
		g_ptr_array_add(labels, cp_setting_label(tradeoff));
	}
	list = cp_phrase_list(labels, SHOWN_PARETO_ROWS);
	if (labels->len > 0) {
		cp_html_paragraph(html, "Better for one objective, and worse for another: %s.",
				  list);
	}
}

void cp_draw_pareto_front(cp_html *html, const json_t *document)
{
	const size_t objective_count = cp_count_at(document, "objectives");

	if (cp_count_at(document, "pareto") == 0) {
		return;
	}
	cp_html_section(
		html, "The Pareto front",
		"No configuration that ran beats these on every objective. The hollow point "
		"is the mean of all windows.");
	cp_html_add(html, "<div class='plots pair'>\n");
	for (size_t other = 1; other < MIN(objective_count, 1 + MAX_PARETO_PLOTS); other++) {
		draw_front(html, document, other);
	}
	cp_html_add(html, "</div>\n");
	write_front(html, document);
	write_tradeoffs(html, document);
}
