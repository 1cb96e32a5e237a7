/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "base/text.h"
#include "report/html/forest.h"
#include "report/html/pages.h"

#define SHOWN_SETTINGS 16

static cp_span measured(const json_t *setting)
{
	return cp_percent_span(cp_object_at(setting, "measured"));
}

/* The largest of the gains that the runs confirmed, or NULL. */
static const json_t *find_best(const json_t *objective)
{
	const json_t *best = NULL;

	CP_EACH_ITEM (setting, objective, "settings") {
		if (cp_text_at_is(setting, "verdict", "better") &&
		    (!best || fabs(measured(setting).value) > fabs(measured(best).value))) {
			best = setting;
		}
	}
	return best;
}

static void write_best(cp_html *html, const json_t *objective)
{
	const json_t *best = find_best(objective);
	const char *name = cp_text_at(objective, "name");
	g_autofree char *settings = cp_config_at(best, "set");
	g_autofree char *change = cp_phrase_percent_span(measured(best));

	if (best) {
		cp_html_answer(
			html, "better",
			"In real runs, <b><code>%s</code></b> changed <code>%s</code> by %s.",
			settings, name, change);
	} else {
		cp_html_answer(html, "", "The runs confirm no gain in <code>%s</code>.", name);
	}
}

static void write_answer(cp_html *html, const json_t *document)
{
	const size_t rounds = cp_integer_at(document, "rounds");
	g_autofree char *baseline = cp_config_at(document, "baseline");
	g_autofree char *fewest = cp_config_at(document, "fewest");

	CP_EACH_ITEM (objective, document, "objectives") {
		write_best(html, objective);
	}
	if (cp_object_at(document, "fewest")) {
		cp_html_paragraph(html, "The target takes no more than <code>%s</code>.", fewest);
	}
	cp_html_note(html, "%zu round%s of runs, each paired with %s.", rounds, cp_plural(rounds),
		     *baseline ? baseline : "a configuration of the recording");
}

static void add_setting(cp_forest *forest, const json_t *setting)
{
	const char *verdict = cp_text_at(setting, "verdict");
	const size_t failed = cp_integer_at(setting, "failed");
	const cp_span predicted = cp_percent_span(cp_object_at(setting, "predicted"));
	g_autofree char *label = cp_config_at(setting, "set");
	g_autoptr(GString) note = g_string_new(verdict);

	g_string_append(note, cp_flag_at(setting, "disagrees") ? ", not as predicted" : "");
	if (failed > 0) {
		g_string_append_printf(note, "; %zu run%s failed", failed, cp_plural(failed));
	}
	cp_forest_add(forest, &(cp_forest_row){.label = label,
					       .note = note->str,
					       .tone = verdict,
					       .span = measured(setting),
					       .reference = &predicted});
}

static void draw_pictures(cp_html *html, const json_t *document)
{
	CP_EACH_ITEM (objective, document, "objectives") {
		g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);

		CP_EACH_ITEM (setting, objective, "settings") {
			add_setting(forest, setting);
		}
		cp_html_section(
			html, "Predicted and measured",
			"The change in <code>%s</code>, with 95%% intervals. In each row the "
			"prediction is above, in grey, and the measurement below.",
			cp_text_at(objective, "name"));
		cp_forest_draw(forest, html, SHOWN_SETTINGS);
	}
}

const cp_html_page cp_verify_page = {"causalperf.verify", "the advice, tried for real",
				     write_answer, draw_pictures};
