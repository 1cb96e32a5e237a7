/* SPDX-License-Identifier: MIT */
#include "report/phrases.h"

#include "base/text.h"
#include "table/kind.h"

/* A longer list is not read. */
#define MAX_LISTED 6
/* Keeps a page small. */
#define MAX_FOLDED 1000

cp_unit cp_header_unit(const char *header)
{
	if (cp_kind_is_time(cp_header_kind(header)) || g_str_has_suffix(header, "_ns")) {
		return CP_UNIT_DURATION;
	}
	return g_str_has_suffix(header, "_bytes") || g_str_has_suffix(header, ".bytes")
		       ? CP_UNIT_BYTES
		       : CP_UNIT_NUMBER;
}

cp_figure cp_figure_for_column(const char *header, double value)
{
	return cp_figure_in(cp_header_unit(header), value);
}

const char *cp_phrase_goal(cp_goal goal)
{
	return goal == CP_GOAL_MINIMIZE ? "lower is better" : "higher is better";
}

cp_tone cp_verdict_tone(cp_verdict verdict)
{
	if (verdict == CP_VERDICT_BETTER) {
		return CP_TONE_GOOD;
	}
	return verdict == CP_VERDICT_WORSE ? CP_TONE_BAD : CP_TONE_PLAIN;
}

cp_interval cp_change_percent(const cp_change *change)
{
	return (cp_interval){cp_change_pct(change, change->amount),
			     cp_change_pct(change, change->low),
			     cp_change_pct(change, change->high)};
}

json_t *cp_json_set_percent(json_t *object, cp_interval percent)
{
	cp_json_set_number(object, "change_pct", percent.value);
	cp_json_set_number(object, "low_pct", percent.low);
	cp_json_set_number(object, "high_pct", percent.high);
	return object;
}

json_t *cp_json_windows(const cp_study *study, size_t used)
{
	const size_t total = cp_study_row_count(study) + cp_study_excluded_count(study);

	return json_pack("{sI sI}", "used", (json_int_t)used, "excluded",
			 (json_int_t)(total - used));
}

char *cp_phrase_setting(const char *option, const char *value)
{
	g_autoptr(cp_config) config = cp_config_new();

	cp_config_set(config, option, value);
	return cp_config_to_text(config);
}

GPtrArray *cp_phrases_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

char *cp_phrase_list(const GPtrArray *phrases, size_t limit)
{
	g_autofree const char **list = g_new0(const char *, phrases->len + 1);

	for (size_t index = 0; index < phrases->len; index++) {
		list[index] = phrases->pdata[index];
	}
	return cp_join_some(list, limit);
}

void cp_document_list(cp_document *document, cp_tone tone, const char *title,
		      const GPtrArray *phrases)
{
	g_autofree char *list = cp_phrase_list(phrases, MAX_LISTED);

	if (phrases->len > 0) {
		cp_document_sentence(document, tone, "%s: %s.", title, list);
	}
	if (phrases->len > MAX_LISTED && cp_document_is_illustrated(document)) {
		g_autofree char *all = cp_phrase_list(phrases, MAX_FOLDED);

		cp_document_begin_fold(document, "The whole list");
		cp_document_note(document, "%s.", all);
		cp_document_end_fold(document);
	}
}
