/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "base/text.h"
#include "report/rank-phrases.h"
#include "report/rank.h"

#define MAX_TABLE_ROWS 12
#define MAX_ROWS_PER_OPTION 3
#define MAX_NAMED 6
#define MAX_REASONS 5
#define MAX_GROUPED 3
#define MAX_PARETO_ROWS 10

static GPtrArray *new_phrases(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

static void describe_list(cp_page *page, const char *title, GPtrArray *phrases)
{
	g_autofree char *list = cp_phrase_list(phrases, MAX_NAMED);

	if (phrases->len > 0) {
		cp_page_paragraph(page, CP_TONE_PLAIN, "%s: %s.", title, list);
	}
}

static cp_figure value_of(const cp_objective_ranking *objective, double value)
{
	return cp_figure_for_column(cp_column_header(objective->column), value);
}

static void describe_heading(cp_page *page, const cp_ranking *ranking,
			     const cp_objective_ranking *objective)
{
	const cp_study *study = ranking->study;
	g_autoptr(GPtrArray) fixed = g_ptr_array_new();
	g_autofree char *names = NULL;

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_FIXED); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_FIXED, index);

		g_ptr_array_add(fixed, (char *)cp_study_label(study, column));
	}
	names = cp_phrase_list(fixed, 4);
	cp_page_paragraph(page, CP_TONE_STRONG, "%s, %s is better: mean %s over %zu windows%s%s",
			  objective->name, objective->goal == CP_GOAL_MINIMIZE ? "lower" : "higher",
			  value_of(objective, objective->mean).text, cp_study_row_count(study),
			  *names ? ", adjusted for " : "", names);
	if (ranking->baseline) {
		g_autofree char *baseline = cp_config_to_text(ranking->baseline);

		cp_page_paragraph(page, CP_TONE_PLAIN, "Changes are from %s, where it is about %s.",
				  baseline, value_of(objective, objective->baseline_mean).text);
	}
	cp_page_blank_line(page);
}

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

static void add_change_cells(cp_page *page, const cp_change *change, size_t windows)
{
	static const cp_tone tones[] = {CP_TONE_GOOD, CP_TONE_BAD, CP_TONE_PLAIN, CP_TONE_PLAIN};
	const gboolean is_known = change->verdict != CP_VERDICT_UNSUPPORTED;

	cp_page_cell(page, tones[change->verdict], "%s",
		     is_known ? cp_phrase_change(change).text : "?");
	cp_page_cell(page, CP_TONE_PLAIN, "%s", is_known ? cp_phrase_interval(change).text : "");
	cp_page_cell(page, CP_TONE_PLAIN, "%zu", windows);
}

static void describe_better(cp_page *page, const GPtrArray *settings)
{
	static const char *const headings[] = {
		">#", "set", ">change", ">95% interval", ">windows", "because", NULL,
	};
	const size_t better_count = settings->len - count_in_place(settings, 0);
	gboolean has_ties = FALSE;
	size_t shown = 0;

	if (better_count == 0) {
		cp_page_paragraph(page, CP_TONE_PLAIN, "No setting is shown to be better.");
		return;
	}
	cp_page_begin_table(page, headings);
	for (size_t index = 0; index < settings->len && shown < MAX_TABLE_ROWS; index++) {
		const cp_setting *setting = settings->pdata[index];
		const gboolean is_tied =
			setting->place && count_in_place(settings, setting->place) > 1;
		g_autofree char *name = cp_phrase_setting(setting->option, setting->value);
		g_autofree char *because = cp_phrase_because(setting);

		if (!deserves_row(settings, index)) {
			continue;
		}
		cp_page_cell(page, CP_TONE_PLAIN, "%s%zu", is_tied ? "=" : "", setting->place);
		cp_page_cell(page, CP_TONE_STRONG, "%s", name);
		add_change_cells(page, &setting->change, setting->windows);
		cp_page_cell(page, CP_TONE_PLAIN, "%s", because);
		has_ties |= is_tied;
		shown++;
	}
	cp_page_end_table(page);
	if (has_ties) {
		cp_page_paragraph(page, CP_TONE_FAINT,
				  "= marks a tie: the data cannot order these.");
	}
	if (shown < better_count) {
		cp_page_paragraph(page, CP_TONE_FAINT,
				  "%zu more are better too; --format csv lists all.",
				  better_count - shown);
	}
	cp_page_blank_line(page);
}

static void describe_combination(cp_page *page, const cp_scenario *combined)
{
	g_autofree char *settings = NULL;
	g_autofree char *seen = NULL;

	if (!combined || combined->change.verdict != CP_VERDICT_BETTER) {
		return;
	}
	settings = cp_config_to_text(combined->set);
	seen = combined->windows ? g_strdup_printf("seen in %zu window%s", combined->windows,
						   cp_plural(combined->windows))
				 : g_strdup("never run together, so verify it");
	cp_page_paragraph(page, CP_TONE_STRONG, "Together: %s (%s), %s: %s",
			  cp_phrase_change(&combined->change).text,
			  cp_phrase_interval(&combined->change).text, seen, settings);
}

static char *setting_with_change(const cp_setting *setting)
{
	g_autofree char *name = cp_phrase_setting(setting->option, setting->value);

	return g_strdup_printf("%s (%s)", name, cp_phrase_change(&setting->change).text);
}

static void describe_worse_and_forbidden(cp_page *page, const GPtrArray *settings)
{
	g_autoptr(GPtrArray) worse = new_phrases();
	g_autoptr(GPtrArray) forbidden = new_phrases();

	for (size_t index = 0; index < settings->len; index++) {
		const cp_setting *from_best = settings->pdata[index];
		const cp_setting *from_worst = settings->pdata[settings->len - 1 - index];

		if (from_worst->change.verdict == CP_VERDICT_WORSE) {
			g_ptr_array_add(worse, setting_with_change(from_worst));
		}
		if (from_best->change.verdict == CP_VERDICT_BETTER && from_best->is_forbidden) {
			g_ptr_array_add(forbidden, setting_with_change(from_best));
		}
	}
	describe_list(page, "Worse", worse);
	describe_list(page, "Better, but forbidden", forbidden);
}

/* The setting that needs the most windows, if all of an option's are unclear; else NULL. */
static const cp_setting *least_settled(const GPtrArray *settings, const char *option)
{
	const cp_setting *found = NULL;

	for (size_t index = 0; index < settings->len; index++) {
		const cp_setting *setting = settings->pdata[index];

		if (!g_str_equal(setting->option, option)) {
			continue;
		}
		if (setting->change.verdict != CP_VERDICT_UNCLEAR) {
			return NULL;
		}
		found = !found || setting->more_windows > found->more_windows ? setting : found;
	}
	return found;
}

static void describe_unclear(cp_page *page, const GPtrArray *settings)
{
	g_autoptr(GPtrArray) inert = new_phrases();
	g_autoptr(GPtrArray) open = new_phrases();

	for (size_t index = 0; index < settings->len; index++) {
		const cp_setting *setting = settings->pdata[index];
		g_autofree char *name = cp_phrase_setting(setting->option, setting->value);

		if (least_settled(settings, setting->option) != setting) {
			continue;
		}
		g_ptr_array_add(inert, g_strdup(setting->option));
		if (setting->more_windows > 0) {
			g_ptr_array_add(open,
					g_strdup_printf("%zu with %s (now %s)",
							setting->more_windows, name,
							cp_phrase_interval(&setting->change).text));
		}
	}
	describe_list(page, "No detectable effect", inert);
	describe_list(page, "More windows would settle these, about", open);
}

static void describe_unsupported(cp_page *page, const GPtrArray *settings)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	size_t untold = 0;

	for (size_t index = 0; index < settings->len; index++) {
		const char *reason = ((const cp_setting *)settings->pdata[index])->change.reason;
		g_autoptr(GPtrArray) names = new_phrases();
		g_autofree char *list = NULL;

		if (((const cp_setting *)settings->pdata[index])->change.verdict !=
			    CP_VERDICT_UNSUPPORTED ||
		    !g_hash_table_add(told, (char *)reason)) {
			continue;
		}
		for (size_t other = index; other < settings->len; other++) {
			const cp_setting *setting = settings->pdata[other];

			if (g_strcmp0(setting->change.reason, reason) == 0) {
				g_ptr_array_add(names,
						cp_phrase_setting(setting->option, setting->value));
			}
		}
		list = cp_phrase_list(names, 4);
		if (g_hash_table_size(told) <= MAX_REASONS) {
			cp_page_paragraph(page, CP_TONE_PLAIN, "The data cannot say for %s. %s",
					  list, reason);
		} else {
			untold += names->len;
		}
	}
	if (untold > 0) {
		cp_page_paragraph(page, CP_TONE_FAINT,
				  "Nor can they for %zu more; --format csv gives each reason.",
				  untold);
	}
}

static void describe_details(cp_page *page, const cp_objective_ranking *objective)
{
	g_autoptr(GPtrArray) grouped = new_phrases();

	for (size_t index = 0; index < objective->interactions->len; index++) {
		g_autofree char *sentence =
			cp_phrase_interaction(objective->interactions->pdata[index]);

		cp_page_paragraph(page, CP_TONE_PLAIN, "%s", sentence);
	}
	for (size_t index = 0; index < objective->settings->len; index++) {
		const cp_setting *setting = objective->settings->pdata[index];
		g_autofree char *name = cp_phrase_setting(setting->option, setting->value);
		g_autofree char *groups = cp_phrase_groups(setting);

		if (setting->place && *groups && grouped->len < MAX_GROUPED) {
			g_ptr_array_add(grouped, g_strdup_printf("%s (%s)", name, groups));
		}
	}
	describe_list(page, "By subsystem", grouped);
}

static void suggest_waits(cp_page *page, const cp_study *study)
{
	gboolean has_switches = FALSE;

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_EVENT, index);

		if (cp_column_get_kind(column) == CP_KIND_WAIT) {
			return;
		}
		has_switches |= g_str_equal(cp_column_header(column), "count.sched_switch") ||
				g_str_equal(cp_column_header(column), "count.sched:sched_switch");
	}
	if (has_switches) {
		cp_page_paragraph(
			page, CP_TONE_FAINT,
			"The trace has scheduler events: read it with --waits to see what each "
			"setting waits less for.");
	}
}

static void describe_queries(cp_page *page, const GPtrArray *queries)
{
	static const char *const headings[] = {
		"what if", ">change", ">95% interval", ">windows", "verdict", NULL,
	};

	if (queries->len == 0) {
		return;
	}
	cp_page_begin_table(page, headings);
	for (size_t index = 0; index < queries->len; index++) {
		const cp_scenario *query = queries->pdata[index];
		const char *reason = query->change.reason;

		cp_page_cell(page, CP_TONE_STRONG, "%s", query->name);
		add_change_cells(page, &query->change, query->windows);
		cp_page_cell(page, CP_TONE_PLAIN, "%s%s%s", cp_verdict_name(query->change.verdict),
			     reason ? ". " : "", reason ? reason : "");
	}
	cp_page_end_table(page);
	for (size_t index = 0; index < queries->len; index++) {
		const cp_scenario *query = queries->pdata[index];
		g_autofree char *sentences =
			query->assumptions ? g_strjoinv(" ", query->assumptions) : NULL;

		if (sentences && *sentences) {
			cp_page_paragraph(page, CP_TONE_FAINT, "\"%s\" assumes: %s", query->name,
					  sentences);
		}
	}
	cp_page_blank_line(page);
}

static void describe_tradeoffs(cp_page *page, const cp_ranking *ranking)
{
	const cp_objective_ranking *first = ranking->objectives->pdata[0];

	for (size_t index = 0; index < first->settings->len; index++) {
		const cp_setting *setting = first->settings->pdata[index];
		g_autofree char *name = cp_phrase_setting(setting->option, setting->value);
		g_autofree char *title = g_strdup_printf("%s is a trade-off", name);
		g_autoptr(GPtrArray) changes = new_phrases();

		for (size_t other = 0;
		     cp_is_tradeoff(ranking, setting) && other < ranking->objectives->len;
		     other++) {
			const cp_objective_ranking *objective = ranking->objectives->pdata[other];
			const cp_setting *same =
				cp_find_setting(objective, setting->option, setting->value);

			g_ptr_array_add(changes,
					g_strdup_printf("%s %s", objective->name,
							cp_phrase_change(&same->change).text));
		}
		describe_list(page, title, changes);
	}
}

static void describe_pareto_set(cp_page *page, const cp_ranking *ranking)
{
	const size_t count = ranking->pareto->len;
	const size_t shown = MIN(count, MAX_PARETO_ROWS);
	g_autoptr(GPtrArray) headings = new_phrases();

	cp_page_paragraph(page, CP_TONE_STRONG,
			  "Pareto set: no configuration that ran beats these on every objective");
	for (size_t index = 0; index < ranking->objectives->len; index++) {
		const cp_objective_ranking *objective = ranking->objectives->pdata[index];

		g_ptr_array_add(headings, g_strconcat(">", objective->name, NULL));
	}
	g_ptr_array_add(headings, g_strdup("configuration"));
	g_ptr_array_add(headings, NULL);
	cp_page_begin_table(page, (const char *const *)headings->pdata);
	for (size_t row = 0; row < shown; row++) {
		const cp_pareto_point *point =
			ranking->pareto->pdata[row * (count - 1) / MAX(shown - 1, 1)];
		g_autofree char *config = cp_config_to_text(point->config);

		for (size_t index = 0; index < ranking->objectives->len; index++) {
			cp_page_cell(
				page, CP_TONE_PLAIN, "%s",
				value_of(ranking->objectives->pdata[index], point->means[index])
					.text);
		}
		cp_page_cell(page, CP_TONE_PLAIN, "%s", config);
	}
	cp_page_end_table(page);
	if (shown < count) {
		cp_page_paragraph(page, CP_TONE_FAINT,
				  "%zu more lie between; --format json lists all.", count - shown);
	}
}

void cp_ranking_describe(cp_page *page, const cp_ranking *ranking)
{
	for (size_t index = 0; index < ranking->objectives->len; index++) {
		const cp_objective_ranking *objective = ranking->objectives->pdata[index];

		if (index > 0) {
			cp_page_blank_line(page);
		}
		describe_heading(page, ranking, objective);
		describe_queries(page, objective->queries);
		describe_better(page, objective->settings);
		describe_combination(page, objective->combined);
		describe_worse_and_forbidden(page, objective->settings);
		describe_unclear(page, objective->settings);
		describe_unsupported(page, objective->settings);
		describe_details(page, objective);
	}
	suggest_waits(page, ranking->study);
	if (ranking->pareto->len > 0) {
		cp_page_blank_line(page);
		describe_pareto_set(page, ranking);
		describe_tradeoffs(page, ranking);
	}
}
