/* SPDX-License-Identifier: MIT */
#include "base/text.h"
#include "report/each.h"
#include "report/rank/phrases.h"
#include "report/rank/sections.h"
#include "report/where.h"

#define MAX_TABLE_ROWS 12
#define MAX_ROWS_PER_OPTION 3
#define MAX_EXCEPTIONS 6
#define MAX_BESTS 6
#define MAX_PLACES 4

static size_t count_in_place(const GPtrArray *settings, size_t place)
{
	size_t count = 0;

	for (size_t index = 0; index < settings->len; index++) {
		count += ((const cp_setting *)settings->pdata[index])->place == place;
	}
	return count;
}

/* Whether a setting is better, and among the first few such of its option. */
static gboolean deserves_row(const GPtrArray *settings, size_t index)
{
	const cp_setting *setting = settings->pdata[index];
	size_t ahead = 0;

	for (size_t earlier = 0; earlier < index; earlier++) {
		const cp_setting *other = settings->pdata[earlier];

		ahead += other->place && g_str_equal(other->option, setting->option);
	}
	return setting->place && ahead < MAX_ROWS_PER_OPTION;
}

void cp_add_change_cells(cp_document *document, const cp_objective_ranking *objective,
			 const cp_change *change, size_t windows)
{
	cp_document_difference(document, cp_verdict_tone(change->verdict), cp_shown_unit(objective),
			       cp_shown_change(objective, change));
	cp_document_cell(document, CP_TONE_PLAIN, "%zu", windows);
}

/* "with" if some of these settings have events, but none has a cause. */
static const char *heading_of_reasons(const GPtrArray *settings)
{
	const char *heading = "because";

	for (size_t index = 0; index < settings->len; index++) {
		g_autofree char *reasons = cp_phrase_reasons(settings->pdata[index], NULL);

		if (g_str_has_prefix(reasons, "because")) {
			return "because";
		}
		heading = *reasons ? "with" : heading;
	}
	return heading;
}

static void describe_better(cp_document *document, const cp_objective_ranking *objective)
{
	const GPtrArray *settings = objective->settings;
	const size_t better_count = settings->len - count_in_place(settings, 0);
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	gboolean has_ties = FALSE;
	const char *heading;

	for (size_t index = 0; index < settings->len && rows->len < MAX_TABLE_ROWS; index++) {
		if (deserves_row(settings, index)) {
			g_ptr_array_add(rows, settings->pdata[index]);
		}
	}
	heading = heading_of_reasons(rows);
	cp_document_begin_fold(document, "The better settings, in order");
	cp_document_table(document, (const char *const[]){">#", "set", ">change", ">95% interval",
							  ">windows", heading, NULL});
	CP_EACH_POINTER (cp_setting, setting, rows) {
		const gboolean is_tied = count_in_place(settings, setting->place) > 1;
		g_autofree char *name = cp_setting_name(setting);
		g_autofree char *reasons = cp_phrase_reasons(setting, heading);

		cp_document_cell(document, CP_TONE_PLAIN, "%s%zu", is_tied ? "=" : "",
				 setting->place);
		cp_document_cell(document, CP_TONE_STRONG, "{%s}", name);
		cp_add_change_cells(document, objective, &setting->change, setting->windows);
		cp_document_cell(document, CP_TONE_PLAIN, "%s", reasons);
		has_ties |= is_tied;
	}
	if (has_ties) {
		cp_document_note(document, "= marks a tie: the data cannot order these.");
	}
	if (rows->len < better_count) {
		cp_document_note(document, "%zu more %s better too; {--format csv} lists all.",
				 better_count - rows->len,
				 better_count - rows->len == 1 ? "is" : "are");
	}
	cp_document_end_fold(document);
	cp_document_gap(document);
}

static void describe_combination(cp_document *document, const cp_objective_ranking *objective)
{
	const cp_scenario *combined = objective->combined;
	g_autofree char *settings = NULL;
	g_autofree char *places = NULL;

	if (!combined || combined->change.verdict != CP_VERDICT_BETTER) {
		return;
	}
	settings = cp_config_to_text(combined->set);
	places = cp_phrase_exceptions(combined->exceptions);
	cp_document_sentence(document, CP_TONE_STRONG, "Together: %s, ",
			     cp_phrase_whole_change(objective, &combined->change).text);
	if (combined->windows > 0) {
		cp_document_append(document, "seen in %zu window%s", combined->windows,
				   cp_plural(combined->windows));
	} else {
		cp_document_append(document, "never run together, so verify it");
	}
	cp_document_append(document, ": {%s}", settings);
	if (places) {
		cp_document_append(document, "; except %s", places);
	}
}

static char *setting_with_change(const cp_objective_ranking *objective, const cp_setting *setting)
{
	g_autofree char *name = cp_setting_name(setting);

	return g_strdup_printf("%s (%s)", name, cp_phrase_change(objective, &setting->change).text);
}

static void describe_worse_and_forbidden(cp_document *document,
					 const cp_objective_ranking *objective)
{
	const GPtrArray *settings = objective->settings;
	g_autoptr(GPtrArray) worse = cp_phrases_new();
	g_autoptr(GPtrArray) forbidden = cp_phrases_new();

	for (size_t index = 0; index < settings->len; index++) {
		const cp_setting *from_best = settings->pdata[index];
		const cp_setting *from_worst = settings->pdata[settings->len - 1 - index];

		if (from_worst->change.verdict == CP_VERDICT_WORSE &&
		    !cp_is_redundant(objective, from_worst)) {
			g_ptr_array_add(worse, setting_with_change(objective, from_worst));
		}
		if (from_best->change.verdict == CP_VERDICT_BETTER && from_best->is_forbidden) {
			g_ptr_array_add(forbidden, setting_with_change(objective, from_best));
		}
	}
	cp_document_list(document, CP_TONE_PLAIN, "Worse", worse);
	cp_document_list(document, CP_TONE_PLAIN, "Better, but forbidden", forbidden);
}

static gboolean has_advice(const cp_objective_ranking *objective)
{
	return count_in_place(objective->settings, 0) < objective->settings->len;
}

/* A worse setting's exceptions mirror those of its option's better ones, so they are told once. */
static void describe_exceptions(cp_document *document, const GPtrArray *settings)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	size_t count = 0;

	CP_EACH_POINTER (cp_setting, setting, settings) {
		g_autofree char *name = cp_setting_name(setting);

		if (setting->exceptions->len == 0 || setting->superseded_by ||
		    (!g_hash_table_add(told, setting->option) &&
		     setting->change.verdict == CP_VERDICT_WORSE)) {
			continue;
		}
		if (++count <= MAX_EXCEPTIONS) {
			cp_document_exceptions(document, name, setting->change.verdict,
					       setting->exceptions);
		}
	}
	if (count > MAX_EXCEPTIONS) {
		cp_document_note(document, "%zu more have exceptions; {--format json} lists all.",
				 count - MAX_EXCEPTIONS);
	}
}

/* A sentence for each configuration, with the workloads that want it. */
static void describe_best_per_workload(cp_document *document, const GArray *best_for)
{
	g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	CP_EACH (cp_local_best, best, best_for) {
		g_autofree char *config = cp_config_to_text(best->config);
		g_autoptr(GPtrArray) places = cp_phrases_new();
		g_autofree char *list = NULL;

		if (!g_hash_table_add(told, g_strdup(config)) ||
		    g_hash_table_size(told) > MAX_BESTS) {
			continue;
		}
		CP_EACH (cp_local_best, other, best_for) {
			g_autofree char *own = cp_config_to_text(other->config);

			if (g_str_equal(own, config)) {
				g_ptr_array_add(places, cp_config_to_text(other->where));
			}
		}
		list = cp_phrase_list(places, MAX_PLACES);
		cp_document_sentence(document, CP_TONE_PLAIN, "Best on %s: {%s}.", list, config);
	}
	if (g_hash_table_size(told) > MAX_BESTS) {
		cp_document_note(document,
				 "Other workloads want others; {--format json} lists all.");
	}
}

void cp_describe_verdicts(cp_document *document, const cp_objective_ranking *objective)
{
	if (has_advice(objective)) {
		describe_better(document, objective);
	} else {
		cp_document_sentence(document, CP_TONE_PLAIN,
				     "No setting is shown to be better%s%s.",
				     isnan(objective->baseline_mean) ? "" : " than those",
				     objective->best_for->len > 0 ? " on average" : "");
	}
	cp_describe_ranges(document, objective);
	describe_exceptions(document, objective->settings);
	describe_combination(document, objective);
	describe_best_per_workload(document, objective->best_for);
	describe_worse_and_forbidden(document, objective);
}

/* What the best setting costs in other objectives, and which others are as good. */
static void qualify_advice(cp_document *document, const cp_ranking *ranking,
			   const GPtrArray *settings, const cp_setting *best)
{
	g_autoptr(GPtrArray) rivals = cp_phrases_new();

	CP_EACH_POINTER (cp_objective_ranking, other, ranking->objectives) {
		const cp_setting *same = cp_find_setting(other, best->option, best->value);

		if (same && same->change.verdict == CP_VERDICT_WORSE) {
			cp_document_sentence(document, CP_TONE_PLAIN,
					     "But it is worse for {%s}: %s.", other->name,
					     cp_phrase_whole_change(other, &same->change).text);
		}
	}
	CP_EACH_POINTER (cp_setting, rival, settings) {
		if (rival != best && rival->place == best->place) {
			g_ptr_array_add(rivals, cp_setting_name(rival));
		}
	}
	cp_document_list(document, CP_TONE_PLAIN, "As good, for all that the data can tell",
			 rivals);
}

void cp_advise(cp_document *document, const cp_ranking *ranking,
	       const cp_objective_ranking *objective)
{
	if (has_advice(objective)) {
		const cp_setting *best = cp_best_setting(objective);
		g_autofree char *name = cp_setting_name(best);
		g_autofree char *reasons = cp_phrase_reasons(best, NULL);

		cp_document_answer(document, CP_TONE_GOOD, "Set {%s}", name);
		if (best->from) {
			g_autofree char *step = cp_phrase_step(objective, best);

			cp_document_append(document, ". From %s", step);
		} else {
			cp_document_append(document, ": {%s} changes by %s", objective->name,
					   cp_phrase_whole_change(objective, &best->change).text);
		}
		cp_document_append(document, "%s%s.", *reasons ? ", " : "", reasons);
		cp_document_exceptions(document, name, CP_VERDICT_BETTER, best->exceptions);
		qualify_advice(document, ranking, objective->settings, best);
	} else if (objective->best_for->len > 0) {
		cp_document_answer(document, CP_TONE_PLAIN,
				   "The best setting for {%s} depends on the workload.",
				   objective->name);
		describe_best_per_workload(document, objective->best_for);
	} else if (cp_count_verdicts(objective, CP_VERDICT_UNSUPPORTED) ==
		   objective->settings->len) {
		cp_document_answer(document, CP_TONE_PLAIN,
				   "The data cannot say what would improve {%s}.", objective->name);
	} else {
		cp_document_answer(document, CP_TONE_PLAIN,
				   "There is no setting to advise for {%s}.", objective->name);
	}
}
