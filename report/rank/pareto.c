/* SPDX-License-Identifier: MIT */
#include "report/each.h"
#include "report/rank/formats.h"
#include "report/rank/phrases.h"
#include "report/rank/sections.h"

#define MAX_PARETO_ROWS 10

/* Of a quantity, only the values that some objective wants are worth a sentence. */
static gboolean is_told_otherwise(const cp_ranking *ranking, const cp_setting *setting)
{
	const cp_objective_ranking *first = ranking->objectives->pdata[0];

	CP_EACH_POINTER (cp_objective_ranking, objective, ranking->objectives) {
		const cp_curve *curve = cp_find_curve(objective, setting->option);

		if (curve && curve->is_continuous && curve->advised &&
		    g_str_equal(curve->advised->value, setting->value)) {
			return FALSE;
		}
	}
	return setting->superseded_by || cp_is_redundant(first, setting);
}

void cp_describe_tradeoffs(cp_document *document, const cp_ranking *ranking)
{
	const cp_objective_ranking *first = ranking->objectives->pdata[0];

	CP_EACH_POINTER (cp_setting, setting, first->settings) {
		g_autofree char *name = cp_setting_name(setting);
		g_autofree char *title = g_strdup_printf("%s is a trade-off", name);
		g_autoptr(GPtrArray) changes = cp_phrases_new();

		for (size_t other = 0;
		     cp_is_tradeoff(ranking, setting) && !is_told_otherwise(ranking, setting) &&
		     other < ranking->objectives->len;
		     other++) {
			const cp_objective_ranking *objective = ranking->objectives->pdata[other];
			const cp_setting *same =
				cp_find_setting(objective, setting->option, setting->value);

			if (!same) {
				continue;
			}
			g_ptr_array_add(
				changes,
				g_strdup_printf("%s %s", objective->name,
						cp_phrase_change(objective, &same->change).text));
		}
		cp_document_list(document, CP_TONE_PLAIN, title, changes);
	}
}

void cp_describe_pareto_set(cp_document *document, const cp_ranking *ranking)
{
	const size_t count = ranking->pareto->len;
	const size_t shown = MIN(count, MAX_PARETO_ROWS);
	g_autoptr(GPtrArray) headings = cp_phrases_new();
	g_autoptr(GPtrArray) listed = g_ptr_array_new();

	for (size_t row = 0; row < shown; row++) {
		g_ptr_array_add(listed,
				ranking->pareto->pdata[row * (count - 1) / MAX(shown - 1, 1)]);
	}
	cp_document_heading(document, CP_HEADING_PART,
			    "Pareto set: no configuration that ran beats these on every objective");
	if (cp_document_is_illustrated(document)) {
		cp_draw_pareto_front(document, ranking, listed);
	}
	CP_EACH_POINTER (cp_objective_ranking, objective, ranking->objectives) {
		g_ptr_array_add(headings, g_strconcat(">", objective->name, NULL));
	}
	g_ptr_array_add(headings, g_strdup("configuration"));
	g_ptr_array_add(headings, NULL);
	cp_document_table(document, (const char *const *)headings->pdata);
	for (size_t row = 0; row < shown; row++) {
		const cp_pareto_point *point = listed->pdata[row];
		g_autofree char *config = cp_config_to_text(point->config);

		for (size_t index = 0; index < ranking->objectives->len; index++) {
			cp_document_quantity(document, CP_TONE_PLAIN,
					     cp_objective_unit(ranking->objectives->pdata[index]),
					     point->means[index]);
		}
		cp_document_cell(document, CP_TONE_PLAIN, "{%s}", config);
	}
	if (shown < count) {
		cp_document_note(document, "%zu more lie between; {--format json} lists all.",
				 count - shown);
	}
}
