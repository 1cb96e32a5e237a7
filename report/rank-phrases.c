/* SPDX-License-Identifier: MIT */
#include "report/rank-phrases.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

#define MAX_EVENTS_NAMED 2
#define LEAST_WAIT_SHARE 0.25

static cp_figure figure_of(const cp_change *change, double figure)
{
	const double percent = cp_change_pct(change, figure);

	return isfinite(percent) ? cp_figure_change(percent) : cp_figure_number(figure);
}

cp_figure cp_phrase_change(const cp_change *change)
{
	cp_figure figure = figure_of(change, change->amount);

	if (change->base != 0) {
		g_strlcat(figure.text, "%", sizeof(figure.text));
	}
	return figure;
}

cp_figure cp_phrase_interval(const cp_change *change)
{
	cp_figure figure = figure_of(change, change->low);

	if (change->base != 0 && change->low < change->high &&
	    g_str_equal(figure.text, figure_of(change, change->high).text)) {
		const double low_tenths = floor(10 * cp_change_pct(change, change->low));
		const double high_tenths = ceil(10 * cp_change_pct(change, change->high));
		char low[G_ASCII_DTOSTR_BUF_SIZE];
		char high[G_ASCII_DTOSTR_BUF_SIZE];

		/* Two equal ends would look exact. */
		g_snprintf(figure.text, sizeof(figure.text), "%s .. %s",
			   g_ascii_formatd(low, sizeof(low), "%+.1f", low_tenths / 10),
			   g_ascii_formatd(high, sizeof(high), "%+.1f", high_tenths / 10));
		return figure;
	}
	g_strlcat(figure.text, " .. ", sizeof(figure.text));
	g_strlcat(figure.text, figure_of(change, change->high).text, sizeof(figure.text));
	return figure;
}

static const char *direction_of(const cp_part *event)
{
	if (event->change > 0) {
		return "more";
	}
	return cp_header_kind(event->name) == CP_KIND_TIME ||
			       cp_header_kind(event->name) == CP_KIND_SUM
		       ? "less"
		       : "fewer";
}

static void append_wait(GString *text, const GPtrArray *waits)
{
	static const char *const objects[][2] = {
		{"preempted", "a CPU"},
		{"timer", "timers"},
		{"disk", "the disk"},
		{"network", "the network"},
	};

	for (size_t index = 0; index < waits->len; index++) {
		const cp_part *wait = waits->pdata[index];

		for (size_t kind = 0; kind < G_N_ELEMENTS(objects); kind++) {
			if (wait->share >= LEAST_WAIT_SHARE &&
			    g_str_equal(wait->name, objects[kind][0])) {
				g_string_append_printf(
					text, "%swaits %s %s for %s", text->len ? "; " : "",
					cp_figure_duration(fabs(wait->change)).text,
					wait->change < 0 ? "less" : "more", objects[kind][1]);
				return;
			}
		}
	}
}

char *cp_phrase_because(const cp_setting *setting)
{
	GString *text = g_string_new(NULL);
	const char *previous = "";

	for (size_t index = 0; index < MIN(setting->via->len, MAX_EVENTS_NAMED); index++) {
		const cp_part *event = setting->via->pdata[index];
		const char *direction = direction_of(event);

		g_string_append(text, index ? ", " : "");
		if (!g_str_equal(direction, previous)) {
			g_string_append_printf(text, "%s ", direction);
		}
		g_string_append_printf(text, "%s (%.0f%%)",
				       cp_header_kind(event->name) == CP_KIND_COUNT
					       ? cp_header_name(event->name)
					       : event->name,
				       100 * event->share);
		previous = direction;
	}
	append_wait(text, setting->waits);
	return g_string_free(text, FALSE);
}

char *cp_phrase_groups(const cp_setting *setting)
{
	GString *text = g_string_new(NULL);

	for (size_t index = 0; index < setting->groups->len; index++) {
		const cp_part *group = setting->groups->pdata[index];

		g_string_append_printf(text, "%s%s %.0f%%", index ? ", " : "", group->name,
				       100 * group->share);
	}
	return g_string_free(text, FALSE);
}

static const char *shown(const char *value)
{
	return *value ? value : "\"\"";
}

char *cp_phrase_interaction(const cp_interaction *interaction)
{
	g_autofree char *strong = cp_phrase_setting(interaction->other, interaction->strong_value);
	g_autofree char *weak = cp_phrase_setting(interaction->other, interaction->weak_value);

	return g_strdup_printf(
		"%s matters mainly with %s: from %s to %s is %s there, and %s with %s.",
		interaction->option, strong, shown(interaction->from), shown(interaction->to),
		cp_phrase_change(&interaction->strong).text,
		cp_phrase_change(&interaction->weak).text, weak);
}
