/* SPDX-License-Identifier: MIT */
#include "analysis/stats/summary.h"
#include "report/each.h"
#include "report/rank/formats.h"
#include "report/rank/phrases.h"
#include "report/rank/sections.h"
#include "report/where.h"

#define MAX_GROUPED 3
/* With less CPU time a run has too few samples, or mostly waits, which they do not see. */
#define LEAST_SAMPLED_CPU_MS 5
#define LEAST_SAMPLED_CPU_SHARE 0.1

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

/* Whether `record` ran a program that computes, and did not sample it. */
static gboolean could_be_sampled(const cp_study *study)
{
	const cp_table *table = cp_study_table(study);
	double cpu_ms = 0;
	double wall_ms = NAN;

	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		const cp_column *column = cp_table_column(table, index);
		const char *header = cp_column_header(column);

		if (cp_column_get_kind(column) == CP_KIND_SELF) {
			return FALSE;
		}
		if (g_str_equal(header, "metric.wall_ms")) {
			wall_ms = cp_mean(cp_column_numbers(column), cp_table_row_count(table));
		} else if (g_str_has_suffix(header, ".cpu_ms")) {
			cpu_ms += cp_mean(cp_column_numbers(column), cp_table_row_count(table));
		}
	}
	return cpu_ms >= LEAST_SAMPLED_CPU_MS && cpu_ms >= LEAST_SAMPLED_CPU_SHARE * wall_ms;
}

static gboolean lacks_reason(const cp_objective_ranking *objective)
{
	const cp_setting *best = cp_best_setting(objective);
	g_autofree char *reasons = best ? cp_phrase_reasons(best, NULL) : NULL;

	return best && !g_str_has_prefix(reasons, "because") &&
	       cp_objective_unit(objective) != CP_UNIT_BYTES;
}

static void suggest_samples(cp_document *document, const cp_ranking *ranking)
{
	CP_EACH_POINTER (cp_objective_ranking, objective, ranking->objectives) {
		if (lacks_reason(objective) && could_be_sampled(ranking->study)) {
			cp_document_note(
				document,
				"Nothing that was recorded is shown to cause the gain. Record with "
				"{--profile samples} to see in which functions the time changes.");
			return;
		}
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
		cp_add_change_cells(document, objective, &query->change, query->windows);
		cp_document_cell(document, CP_TONE_PLAIN, "%s%s%s",
				 cp_verdict_name(query->change.verdict), reason ? ". " : "",
				 reason ? reason : "");
	}
	CP_EACH_POINTER (cp_scenario, query, queries) {
		g_autofree char *sentences =
			query->assumptions ? g_strjoinv(" ", query->assumptions) : NULL;

		cp_document_exceptions(document, query->name, query->change.verdict,
				       query->exceptions);
		if (sentences && *sentences) {
			cp_document_note(document, "\"%s\" assumes: %s", query->name, sentences);
		}
	}
	cp_document_gap(document);
}

static void describe_objective(cp_document *document, const cp_ranking *ranking,
			       const cp_objective_ranking *objective, const cp_origin *origin)
{
	describe_heading(document, ranking, objective);
	cp_describe_steps(document, objective);
	if (!cp_document_is_illustrated(document)) {
		cp_describe_adoption(document, ranking, objective, origin);
		if (objective->adoption) {
			cp_document_gap(document);
		}
	}
	describe_queries(document, objective);
	if (cp_document_is_illustrated(document)) {
		cp_draw_settings(document, objective);
	}
	cp_describe_verdicts(document, objective);
	cp_describe_unclear(document, objective);
	cp_describe_unsupported(document, objective->settings);
	describe_details(document, objective);
	if (cp_document_is_illustrated(document)) {
		if (cp_count_verdicts(objective, CP_VERDICT_UNSUPPORTED) > 0) {
			cp_list_unsupported(document, objective->settings);
		}
		cp_draw_paths(document, objective);
		cp_draw_responses(document, objective);
		cp_draw_history(document, ranking, objective);
	}
}

void cp_ranking_describe(cp_document *document, const cp_ranking *ranking, const cp_origin *origin)
{
	const GPtrArray *objectives = ranking->objectives;

	for (size_t index = 0; cp_document_is_illustrated(document) && index < objectives->len;
	     index++) {
		cp_advise(document, ranking, objectives->pdata[index]);
		cp_describe_adoption(document, ranking, objectives->pdata[index], origin);
	}
	for (size_t index = 0; index < objectives->len; index++) {
		cp_document_gap(document);
		describe_objective(document, ranking, objectives->pdata[index], origin);
	}
	suggest_waits(document, ranking->study);
	suggest_samples(document, ranking);
	if (ranking->pareto->len > 0) {
		cp_document_gap(document);
		cp_describe_pareto_set(document, ranking);
		cp_describe_tradeoffs(document, ranking);
	}
}
