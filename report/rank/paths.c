/* SPDX-License-Identifier: MIT */
#include "report/html/chart.h"
#include "report/rank/formats.h"
#include "report/rank/phrases.h"

#define MAX_SETTINGS 8
#define MAX_EVENTS_EACH 3
/* Past this, a setting brings only its largest event. */
#define ROOMY_BOX_COUNT 16
/* A smaller rest of a change gets no arrow of its own. */
#define LEAST_REST 0.25

static void join(cp_chart *chart, const char *from, const char *to, const char *tone, double share)
{
	cp_chart_add_arrow(
		chart, &(cp_chart_arrow){.from = from, .to = to, .tone = tone, .strength = share});
}

static void add_setting(cp_chart *chart, const cp_setting *setting, const char *objective)
{
	g_autofree char *name = cp_setting_name(setting);
	g_autofree char *reasons = cp_phrase_reasons(setting, NULL);
	g_autofree char *explanation = g_strdup_printf(
		"%s, %s.", cp_verdict_name(setting->change.verdict),
		*reasons ? reasons : "but no recorded event is shown to carry that");
	double rest = 1;

	cp_chart_add_choice(chart, name, explanation);
	cp_chart_add_box(chart, setting->option, "option", NULL);
	cp_chart_add_box(chart, objective, "metric", NULL);
	for (size_t index = 0; index < MIN(setting->via->len, MAX_EVENTS_EACH); index++) {
		const cp_part *event = setting->via->pdata[index];
		g_autofree char *note =
			event->also->len ? g_strdup_printf("and %u like it", event->also->len)
					 : NULL;

		if (index == 0 || cp_chart_box_count(chart) < ROOMY_BOX_COUNT ||
		    cp_chart_has_box(chart, event->name)) {
			cp_chart_add_box(chart, event->name, "event", note);
			join(chart, setting->option, event->name, NULL, event->share);
			join(chart, event->name, objective,
			     event->evidence == CP_EVIDENCE_SHOWN ? NULL : "dashed", event->share);
			rest -= event->share;
		}
	}
	if (rest >= LEAST_REST) {
		join(chart, setting->option, objective, "dotted", rest / 2);
	}
}

void cp_draw_paths(cp_document *document, const cp_objective_ranking *objective)
{
	const size_t count = objective->settings->len;
	g_autoptr(cp_chart) chart = cp_chart_new();
	gboolean has_events = FALSE;

	/* The better settings from the best, then the worse ones from the worst. */
	for (size_t turn = 0, added = 0; turn < 2 * count && added < MAX_SETTINGS; turn++) {
		const cp_setting *setting =
			objective->settings->pdata[turn < count ? turn : 2 * count - 1 - turn];

		if (setting->change.verdict ==
			    (turn < count ? CP_VERDICT_BETTER : CP_VERDICT_WORSE) &&
		    !cp_is_redundant(objective, setting)) {
			add_setting(chart, setting, objective->name);
			has_events |= setting->via->len > 0;
			added++;
		}
	}
	if (has_events) {
		cp_document_section(
			document, "Why",
			"The events that carry these changes. Choose a setting to see its "
			"own. A thicker arrow carries more. A dashed one leads from an event that "
			"only moves with the setting, and a dotted one is all other ways.");
		cp_chart_draw(chart, cp_document_plot(document),
			      "Paths from options through events to the objective");
	}
}
