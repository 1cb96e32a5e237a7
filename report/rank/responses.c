/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "analysis/stats/summary.h"
#include "base/text.h"
#include "report/each.h"
#include "report/html/plot.h"
#include "report/rank/formats.h"
#include "report/rank/phrases.h"

#define SHOWN_OPTIONS 9
#define MARGIN 0.06
/* The width of a plot when three stand side by side. */
#define CURVE_CHARACTERS 30

/* The unsupported settings come after these. */
static size_t count_supported(const cp_objective_ranking *objective)
{
	return objective->settings->len - cp_count_verdicts(objective, CP_VERDICT_UNSUPPORTED);
}

/* For each option, in the order of their best settings, an array of its supported settings. */
static GPtrArray *group_by_option(const cp_objective_ranking *objective)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_option = g_hash_table_new(g_str_hash, g_str_equal);
	const size_t count = count_supported(objective);

	for (size_t index = 0; index < count; index++) {
		cp_setting *setting = objective->settings->pdata[index];
		GPtrArray *group = g_hash_table_lookup(by_option, setting->option);

		if (!group) {
			group = g_ptr_array_new();
			g_hash_table_insert(by_option, setting->option, group);
			g_ptr_array_add(groups, group);
		}
		g_ptr_array_add(group, setting);
	}
	return groups;
}

/* A number with an optional unit of time or size, such as 0.5, 20ms, 16 MB or 2g; else NaN. */
static double magnitude_of(const char *text, gboolean is_time)
{
	static const char *const endings[] = {"", "b", "i", "ib", NULL};
	static const char prefixes[] = "kmgt";
	char *end;
	const double number = g_ascii_strtod(text, &end);
	const char *unit = end + strspn(end, " ");
	const char *prefix = *unit ? strchr(prefixes, g_ascii_tolower(*unit)) : NULL;
	int64_t duration_ns;

	if (end == text || !isfinite(number)) {
		return NAN;
	}
	if (is_time && g_str_equal(unit, "min")) {
		return number * 60e9;
	}
	if (is_time && cp_parse_duration(text, &duration_ns)) {
		return (double)duration_ns;
	}
	if (prefix && cp_is_among(unit + 1, endings)) {
		return number * pow(1024, (double)(prefix - prefixes + 1));
	}
	return cp_is_among(unit, endings) || g_str_equal(unit, "%") ? number : NAN;
}

/*
 * Of each setting, perhaps behind a flag that all share, as in -Xmx512m. A word, such as "off" or
 * "default", is -INFINITY. Beside 30s or 1h, 5m is minutes.
 */
static double *magnitudes_of(const GPtrArray *settings)
{
	const char *first = ((cp_setting *)settings->pdata[0])->value;
	size_t flag_length = isnan(magnitude_of(first, TRUE)) ? strcspn(first, G_CSET_DIGITS) : 0;
	double *magnitudes = g_new(double, settings->len);
	gboolean is_time = FALSE;

	CP_EACH_POINTER (cp_setting, setting, settings) {
		flag_length = strncmp(setting->value, first, flag_length) == 0 ? flag_length : 0;
	}
	CP_EACH_POINTER (cp_setting, setting, settings) {
		is_time |= isnan(magnitude_of(setting->value + flag_length, FALSE)) &&
			   !isnan(magnitude_of(setting->value + flag_length, TRUE));
	}
	for (size_t index = 0; index < settings->len; index++) {
		const char *value = ((cp_setting *)settings->pdata[index])->value;

		magnitudes[index] = fmax(magnitude_of(value + flag_length, is_time), -INFINITY);
	}
	return magnitudes;
}

/* Adds a mean to a line, and its interval to the outline of the band around that. */
static void extend_band(GArray *line, GArray *outline, double x, cp_interval mean)
{
	cp_plot_points_add(line, x, mean.value);
	cp_plot_points_add(outline, x, mean.high);
	g_array_prepend_vals(outline, &(cp_plot_point){x, mean.low}, 1);
}

static void shade(const cp_plot *plot, double low, double high)
{
	cp_plot_box(plot, "better band", (cp_plot_point){low, plot->y.low},
		    (cp_plot_point){high, plot->y.high});
}

/* A slot for each value: words from the best, then amounts from the least. `curve` may be NULL. */
static void draw_levels(cp_plot plot, double base, const GPtrArray *settings, const cp_curve *curve)
{
	g_autofree double *magnitudes = magnitudes_of(settings);
	g_autofree size_t *order = cp_sort_order(magnitudes, settings->len);
	g_autofree const char **values = g_new0(const char *, settings->len + 1);
	g_autoptr(GArray) line = cp_plot_points_new();
	g_autoptr(GArray) outline = cp_plot_points_new();
	cp_axis good = cp_axis_empty(CP_UNIT_NUMBER);

	for (size_t slot = 0; slot < settings->len; slot++) {
		const cp_setting *setting = settings->pdata[order[slot]];
		const double magnitude = magnitudes[order[slot]];

		values[slot] = setting->value;
		plot.y_title = setting->option;
		if (isfinite(magnitude)) {
			extend_band(line, outline, (double)slot, cp_mean_after(&setting->change));
		}
		if (curve && curve->advised && magnitude >= curve->low &&
		    magnitude <= curve->high) {
			cp_axis_cover(&good, (double)slot);
		}
	}
	cp_plot_set_slots(&plot, values);
	cp_plot_begin(&plot);
	if (good.low <= good.high) {
		shade(&plot, good.low - 0.5, good.high + 0.5);
		cp_plot_points(&plot, "accent band", outline, TRUE);
	}
	cp_plot_level(&plot, "goal", base);
	cp_plot_points(&plot, "reference", line, TRUE);
	for (size_t slot = 0; slot < settings->len; slot++) {
		const cp_setting *setting = settings->pdata[order[slot]];
		const cp_interval mean = cp_mean_after(&setting->change);
		g_autofree char *hint = g_strdup_printf("%s: %s", setting->value,
							cp_figure_in(plot.y.unit, mean.value).text);

		cp_plot_dot(&plot, cp_verdict_name(setting->change.verdict), (double)slot, mean,
			    hint);
	}
	cp_plot_end(&plot);
}

/* Each stretch of points that the data support has a line and a band of its own. */
static void draw_stretches(const cp_plot *plot, const GArray *points)
{
	for (size_t next = 0; next < points->len; next++) {
		g_autoptr(GArray) line = cp_plot_points_new();
		g_autoptr(GArray) outline = cp_plot_points_new();

		for (; next < points->len; next++) {
			const cp_curve_point *point = &g_array_index(points, cp_curve_point, next);
			const cp_interval mean = cp_mean_after(&point->change);

			if (isnan(mean.value)) {
				break;
			}
			extend_band(line, outline, point->value, mean);
		}
		if (line->len > 0) {
			cp_plot_points(plot, "accent band", outline, TRUE);
			cp_plot_points(plot, "accent", line, TRUE);
		}
	}
}

static void draw_curve(cp_plot plot, double base, const cp_curve *curve)
{
	plot.x = cp_axis_empty(CP_UNIT_NUMBER);
	plot.x.is_logarithmic = curve->is_logarithmic;
	plot.y_title = curve->option;
	plot.x_title = "";
	CP_EACH (cp_curve_point, point, curve->points) {
		cp_axis_cover(&plot.x, point->value);
	}
	cp_axis_choose_ticks(&plot.x, 0);
	cp_axis_thin_ticks(&plot.x, CURVE_CHARACTERS);
	cp_plot_begin(&plot);
	if (curve->advised) {
		shade(&plot, curve->low, curve->high);
	}
	cp_plot_level(&plot, "goal", base);
	draw_stretches(&plot, curve->points);
	if (curve->advised) {
		cp_plot_dot(&plot, cp_verdict_name(curve->advised->change.verdict),
			    curve->advised->design_value, cp_mean_after(&curve->advised->change),
			    curve->advised->value);
	}
	cp_plot_end(&plot);
}

static void draw_some_responses(cp_plot plot, const cp_objective_ranking *objective,
				const GPtrArray *groups, size_t first, size_t end)
{
	cp_html_add(plot.html, "<div class='plots'>\n");
	for (size_t index = first; index < end; index++) {
		const GPtrArray *group = groups->pdata[index];
		const cp_curve *curve =
			cp_find_curve(objective, ((cp_setting *)group->pdata[0])->option);

		if (curve && curve->is_continuous) {
			draw_curve(plot, cp_objective_base(objective), curve);
		} else {
			draw_levels(plot, cp_objective_base(objective), group, curve);
		}
	}
	cp_html_add(plot.html, "</div>\n");
}

void cp_draw_responses(cp_document *document, const cp_objective_ranking *objective)
{
	const double base = cp_objective_base(objective);
	const size_t count = count_supported(objective);
	g_autoptr(GPtrArray) groups = group_by_option(objective);
	cp_plot plot = {.y = cp_axis_empty(cp_objective_unit(objective))};

	if (count == 0) {
		return;
	}
	cp_axis_cover(&plot.y, base);
	for (size_t index = 0; index < count; index++) {
		cp_axis_cover_interval(
			&plot.y,
			cp_mean_after(&((cp_setting *)objective->settings->pdata[index])->change));
	}
	CP_EACH_POINTER (cp_curve, curve, objective->curves) {
		CP_EACH (cp_curve_point, point, curve->points) {
			cp_axis_cover_interval(&plot.y, cp_mean_after(&point->change));
		}
	}
	cp_axis_choose_ticks(&plot.y, MARGIN);
	cp_document_section(
		document, "Each option's response",
		"Mean {%s} at each value, on one scale. The dashed line is %s.%s", objective->name,
		isnan(objective->baseline_mean) ? "the mean as it ran" : "the baseline",
		objective->curves->len > 0
			? " A curve has its 95% band, and green marks the values that are as good as the best."
			: "");
	plot.html = cp_document_plot(document);
	draw_some_responses(plot, objective, groups, 0, MIN(groups->len, SHOWN_OPTIONS));
	if (groups->len > SHOWN_OPTIONS) {
		cp_html_begin_fold(plot.html, groups->len - SHOWN_OPTIONS);
		draw_some_responses(plot, objective, groups, SHOWN_OPTIONS, groups->len);
		cp_html_end_fold(plot.html);
	}
}
