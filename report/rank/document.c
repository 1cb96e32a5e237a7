/* SPDX-License-Identifier: MIT */
#include "base/text.h"
#include "report/each.h"
#include "report/rank/formats.h"
#include "report/rank/phrases.h"

#define MAX_TABLE_ROWS 12
#define MAX_ROWS_PER_OPTION 3
#define MAX_REASONS 5
#define MAX_GROUPED 3
#define MAX_PARETO_ROWS 10

static cp_figure value_of(const cp_objective_ranking *objective, double value)
{
	return cp_figure_in(cp_objective_unit(objective), value);
}

static void describe_heading(cp_document *document, const cp_ranking *ranking,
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
	cp_document_heading(
		document, ranking->objectives->len > 1 ? CP_HEADING_PART : CP_HEADING_MINOR,
		"%s, %s: mean %s over %zu windows%s%s", objective->name,
		cp_phrase_goal(objective->goal), value_of(objective, objective->mean).text,
		cp_study_row_count(study), *names ? ", adjusted for " : "", names);
	if (ranking->baseline) {
		g_autofree char *baseline = cp_config_to_text(ranking->baseline);

		cp_document_sentence(document, CP_TONE_PLAIN,
				     "Changes are from {%s}, where it is about %s.", baseline,
				     value_of(objective, objective->baseline_mean).text);
	}
	if (cp_document_is_illustrated(document) && cp_study_excluded_count(study) > 0) {
		cp_document_note(document, "Windows left out: %zu.",
				 cp_study_excluded_count(study));
	}
	cp_document_gap(document);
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

static void add_change_cells(cp_document *document, const cp_objective_ranking *objective,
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
		add_change_cells(document, objective, &setting->change, setting->windows);
		cp_document_cell(document, CP_TONE_PLAIN, "%s", reasons);
		has_ties |= is_tied;
	}
	if (has_ties) {
		cp_document_note(document, "= marks a tie: the data cannot order these.");
	}
	if (rows->len < better_count) {
		cp_document_note(document, "%zu more are better too; {--format csv} lists all.",
				 better_count - rows->len);
	}
	cp_document_end_fold(document);
	cp_document_gap(document);
}

static void describe_combination(cp_document *document, const cp_objective_ranking *objective)
{
	const cp_scenario *combined = objective->combined;
	g_autofree char *settings = NULL;

	if (!combined || combined->change.verdict != CP_VERDICT_BETTER) {
		return;
	}
	settings = cp_config_to_text(combined->set);
	cp_document_sentence(document, CP_TONE_STRONG, "Together: %s, ",
			     cp_phrase_whole_change(objective, &combined->change).text);
	if (combined->windows > 0) {
		cp_document_append(document, "seen in %zu window%s", combined->windows,
				   cp_plural(combined->windows));
	} else {
		cp_document_append(document, "never run together, so verify it");
	}
	cp_document_append(document, ": {%s}", settings);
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

		if (from_worst->change.verdict == CP_VERDICT_WORSE) {
			g_ptr_array_add(worse, setting_with_change(objective, from_worst));
		}
		if (from_best->change.verdict == CP_VERDICT_BETTER && from_best->is_forbidden) {
			g_ptr_array_add(forbidden, setting_with_change(objective, from_best));
		}
	}
	cp_document_list(document, CP_TONE_PLAIN, "Worse", worse);
	cp_document_list(document, CP_TONE_PLAIN, "Better, but forbidden", forbidden);
}

/* The setting that needs the most windows, if all of an option's are unclear; else NULL. */
static const cp_setting *least_settled(const GPtrArray *settings, const char *option)
{
	const cp_setting *found = NULL;

	CP_EACH_POINTER (cp_setting, setting, settings) {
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

static void describe_unclear(cp_document *document, const cp_objective_ranking *objective)
{
	const GPtrArray *settings = objective->settings;
	g_autoptr(GPtrArray) inert = cp_phrases_new();
	g_autoptr(GPtrArray) open = cp_phrases_new();

	CP_EACH_POINTER (cp_setting, setting, settings) {
		g_autofree char *name = cp_setting_name(setting);

		if (least_settled(settings, setting->option) != setting) {
			continue;
		}
		g_ptr_array_add(inert, g_strdup(setting->option));
		if (setting->more_windows > 0) {
			g_ptr_array_add(
				open, g_strdup_printf(
					      "%zu with %s (now %s)", setting->more_windows, name,
					      cp_figure_signed_range(
						      cp_shown_unit(objective),
						      cp_shown_change(objective, &setting->change))
						      .text));
		}
	}
	cp_document_list(document, CP_TONE_PLAIN, "No detectable effect", inert);
	cp_document_list(document, CP_TONE_PLAIN, "More windows would settle these, about", open);
}

static void describe_unsupported(cp_document *document, const GPtrArray *settings)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	size_t untold = 0;

	for (size_t index = 0; index < settings->len; index++) {
		const cp_change *change = &((const cp_setting *)settings->pdata[index])->change;
		const char *reason = change->reason;
		g_autoptr(GPtrArray) names = cp_phrases_new();
		g_autofree char *list = NULL;

		if (change->verdict != CP_VERDICT_UNSUPPORTED ||
		    !g_hash_table_add(told, (char *)reason)) {
			continue;
		}
		for (size_t other = index; other < settings->len; other++) {
			const cp_setting *setting = settings->pdata[other];

			if (g_strcmp0(setting->change.reason, reason) == 0) {
				g_ptr_array_add(names, cp_setting_name(setting));
			}
		}
		list = cp_phrase_list(names, 4);
		if (g_hash_table_size(told) <= MAX_REASONS) {
			cp_document_sentence(document, CP_TONE_PLAIN,
					     "The data cannot say for {%s}. %s", list, reason);
		} else {
			untold += names->len;
		}
	}
	if (untold > 0) {
		cp_document_note(document,
				 "Nor can they for %zu more; --format csv gives each reason.",
				 untold);
	}
}

static void list_unsupported(cp_document *document, const GPtrArray *settings)
{
	cp_document_begin_fold(document, "Where the data cannot say");
	cp_document_table(document, (const char *const[]){"setting", "reason", NULL});
	CP_EACH_POINTER (cp_setting, setting, settings) {
		g_autofree char *name = cp_setting_name(setting);

		if (setting->change.verdict == CP_VERDICT_UNSUPPORTED) {
			cp_document_cell(document, CP_TONE_PLAIN, "{%s}", name);
			cp_document_cell(document, CP_TONE_PLAIN, "%s", setting->change.reason);
		}
	}
	cp_document_end_fold(document);
}

static void describe_interaction(cp_document *document, const cp_objective_ranking *objective,
				 const cp_interaction *interaction)
{
	g_autofree char *strong = cp_phrase_setting(interaction->other, interaction->strong_value);
	g_autofree char *weak = cp_phrase_setting(interaction->other, interaction->weak_value);

	cp_document_sentence(
		document, CP_TONE_PLAIN,
		"{%s} matters mainly with {%s}: from {%s} to {%s} is %s there, and %s with {%s}.",
		interaction->option, strong, *interaction->from ? interaction->from : "\"\"",
		*interaction->to ? interaction->to : "\"\"",
		cp_phrase_change(objective, &interaction->strong).text,
		cp_phrase_change(objective, &interaction->weak).text, weak);
}

/* "cache_size=2000 (memory 61%, scheduler 22%)". */
static char *setting_with_groups(const cp_setting *setting)
{
	g_autofree char *name = cp_setting_name(setting);
	GString *text = g_string_new(name);

	for (size_t index = 0; index < setting->groups->len; index++) {
		const cp_part *group = setting->groups->pdata[index];

		g_string_append_printf(text, "%s%s %.0f%%", index ? ", " : " (", group->name,
				       100 * group->share);
	}
	return g_string_free(g_string_append_c(text, ')'), FALSE);
}

static void describe_details(cp_document *document, const cp_objective_ranking *objective)
{
	g_autoptr(GPtrArray) grouped = cp_phrases_new();

	for (size_t index = 0; index < objective->interactions->len; index++) {
		describe_interaction(document, objective, objective->interactions->pdata[index]);
	}
	CP_EACH_POINTER (cp_setting, setting, objective->settings) {
		if (setting->place && setting->groups->len > 0 && grouped->len < MAX_GROUPED) {
			g_ptr_array_add(grouped, setting_with_groups(setting));
		}
	}
	cp_document_list(document, CP_TONE_PLAIN, "By subsystem", grouped);
}

static void suggest_waits(cp_document *document, const cp_study *study)
{
	static const char *const switches[] = {"sched_switch", "sched:sched_switch", NULL};
	gboolean has_switches = FALSE;

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_EVENT, index);

		if (cp_column_get_kind(column) == CP_KIND_WAIT) {
			return;
		}
		has_switches |= cp_column_get_kind(column) == CP_KIND_COUNT &&
				g_strv_contains(switches, cp_header_name(cp_column_header(column)));
	}
	if (has_switches) {
		cp_document_note(
			document,
			"The trace has scheduler events: read it with --waits to see what each "
			"setting waits less for.");
	}
}

static void describe_queries(cp_document *document, const cp_objective_ranking *objective)
{
	const GPtrArray *queries = objective->queries;
	static const char *const headings[] = {
		"what if", ">change", ">95% interval", ">windows", "verdict", NULL,
	};

	if (queries->len == 0) {
		return;
	}
	cp_draw_queries(document, objective);
	cp_document_table(document, headings);
	CP_EACH_POINTER (cp_scenario, query, queries) {
		const char *reason = query->change.reason;

		cp_document_cell(document, CP_TONE_STRONG, "%s", query->name);
		add_change_cells(document, objective, &query->change, query->windows);
		cp_document_cell(document, CP_TONE_PLAIN, "%s%s%s",
				 cp_verdict_name(query->change.verdict), reason ? ". " : "",
				 reason ? reason : "");
	}
	CP_EACH_POINTER (cp_scenario, query, queries) {
		g_autofree char *sentences =
			query->assumptions ? g_strjoinv(" ", query->assumptions) : NULL;

		if (sentences && *sentences) {
			cp_document_note(document, "\"%s\" assumes: %s", query->name, sentences);
		}
	}
	cp_document_gap(document);
}

static void describe_tradeoffs(cp_document *document, const cp_ranking *ranking)
{
	const cp_objective_ranking *first = ranking->objectives->pdata[0];

	CP_EACH_POINTER (cp_setting, setting, first->settings) {
		g_autofree char *name = cp_setting_name(setting);
		g_autofree char *title = g_strdup_printf("%s is a trade-off", name);
		g_autoptr(GPtrArray) changes = cp_phrases_new();

		for (size_t other = 0;
		     cp_is_tradeoff(ranking, setting) && other < ranking->objectives->len;
		     other++) {
			const cp_objective_ranking *objective = ranking->objectives->pdata[other];
			const cp_setting *same =
				cp_find_setting(objective, setting->option, setting->value);

			g_ptr_array_add(
				changes,
				g_strdup_printf("%s %s", objective->name,
						cp_phrase_change(objective, &same->change).text));
		}
		cp_document_list(document, CP_TONE_PLAIN, title, changes);
	}
}

static void describe_pareto_set(cp_document *document, const cp_ranking *ranking)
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

/* What the best setting costs in other objectives, and which others are as good. */
static void qualify_advice(cp_document *document, const cp_ranking *ranking,
			   const GPtrArray *settings)
{
	const cp_setting *best = settings->pdata[0];
	g_autoptr(GPtrArray) rivals = cp_phrases_new();

	CP_EACH_POINTER (cp_objective_ranking, other, ranking->objectives) {
		const cp_setting *same = cp_find_setting(other, best->option, best->value);

		if (same && same->change.verdict == CP_VERDICT_WORSE) {
			cp_document_sentence(document, CP_TONE_PLAIN,
					     "But it is worse for {%s}: %s.", other->name,
					     cp_phrase_whole_change(other, &same->change).text);
		}
	}
	for (size_t index = 1; index < settings->len; index++) {
		if (((const cp_setting *)settings->pdata[index])->place == best->place) {
			g_ptr_array_add(rivals, cp_setting_name(settings->pdata[index]));
		}
	}
	cp_document_list(document, CP_TONE_PLAIN, "As good, for all that the data can tell",
			 rivals);
}

static gboolean has_advice(const cp_objective_ranking *objective)
{
	return count_in_place(objective->settings, 0) < objective->settings->len;
}

/* A page opens with this, where text opens with the table's first row. */
static void advise(cp_document *document, const cp_ranking *ranking,
		   const cp_objective_ranking *objective)
{
	if (has_advice(objective)) {
		const cp_setting *best = objective->settings->pdata[0];
		g_autofree char *name = cp_setting_name(best);
		g_autofree char *reasons = cp_phrase_reasons(best, NULL);

		cp_document_answer(document, CP_TONE_GOOD, "Set {%s}: {%s} changes by %s%s%s.",
				   name, objective->name,
				   cp_phrase_whole_change(objective, &best->change).text,
				   *reasons ? ", " : "", reasons);
		qualify_advice(document, ranking, objective->settings);
	} else if (cp_count_verdicts(objective, CP_VERDICT_UNSUPPORTED) ==
		   objective->settings->len) {
		cp_document_answer(document, CP_TONE_PLAIN,
				   "The data cannot say what would improve {%s}.", objective->name);
	} else {
		cp_document_answer(document, CP_TONE_PLAIN,
				   "There is no setting to advise for {%s}.", objective->name);
	}
}

static void describe_objective(cp_document *document, const cp_ranking *ranking,
			       const cp_objective_ranking *objective)
{
	describe_heading(document, ranking, objective);
	describe_queries(document, objective);
	if (cp_document_is_illustrated(document)) {
		cp_draw_settings(document, objective);
	}
	if (has_advice(objective)) {
		describe_better(document, objective);
	} else {
		cp_document_sentence(document, CP_TONE_PLAIN, "No setting is shown to be better.");
	}
	describe_combination(document, objective);
	describe_worse_and_forbidden(document, objective);
	describe_unclear(document, objective);
	describe_unsupported(document, objective->settings);
	describe_details(document, objective);
	if (cp_document_is_illustrated(document)) {
		if (cp_count_verdicts(objective, CP_VERDICT_UNSUPPORTED) > 0) {
			list_unsupported(document, objective->settings);
		}
		cp_draw_paths(document, objective);
		cp_draw_responses(document, objective);
		cp_draw_history(document, ranking, objective);
	}
}

void cp_ranking_describe(cp_document *document, const cp_ranking *ranking)
{
	const GPtrArray *objectives = ranking->objectives;

	for (size_t index = 0; cp_document_is_illustrated(document) && index < objectives->len;
	     index++) {
		advise(document, ranking, objectives->pdata[index]);
	}
	for (size_t index = 0; index < objectives->len; index++) {
		cp_document_gap(document);
		describe_objective(document, ranking, objectives->pdata[index]);
	}
	suggest_waits(document, ranking->study);
	if (ranking->pareto->len > 0) {
		cp_document_gap(document);
		describe_pareto_set(document, ranking);
		describe_tradeoffs(document, ranking);
	}
}
