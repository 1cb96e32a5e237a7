/* SPDX-License-Identifier: MIT */
#include "report/relate-parts.h"

#include "base/text.h"
#include "report/each.h"
#include "report/side-words.h"

#define FORMAT_VERSION 1
#define SHOWN_CALLERS 4

void cp_relate_finding_clear(cp_relate_finding *finding)
{
	g_free(finding->sentence);
	g_free(finding->other_callers);
	g_ptr_array_unref(finding->callers);
}

GArray *cp_relate_findings_new(void)
{
	GArray *findings = g_array_new(FALSE, FALSE, sizeof(cp_relate_finding));

	g_array_set_clear_func(findings, (GDestroyNotify)cp_relate_finding_clear);
	return findings;
}

GPtrArray *cp_relate_callers(const cp_call_tree *tree, guint32 node)
{
	GPtrArray *names = g_ptr_array_new();

	for (; node != CP_ROOT; node = cp_call_tree_node(tree, node)->parent) {
		const guint32 routine = cp_call_tree_node(tree, node)->routine;

		g_ptr_array_add(names, (char *)cp_call_tree_routine(tree, routine)->name);
	}
	return names;
}

/* "load_file < main". Only the C library's start-up lies above `main`. */
static char *describe_callers(const GPtrArray *callers)
{
	GString *text = g_string_new(NULL);

	for (size_t index = 0; index < MIN(callers->len, SHOWN_CALLERS); index++) {
		g_string_append_printf(text, "%s%s", index > 0 ? " < " : "",
				       (const char *)callers->pdata[index]);
		if (g_str_equal(callers->pdata[index], "main")) {
			break;
		}
	}
	return g_string_free(text, FALSE);
}

char *cp_relate_describe_place(const cp_relate_finding *finding)
{
	return finding->location.file
		       ? g_strdup_printf("%s:%d", finding->location.file, finding->location.line)
		       : NULL;
}

void cp_relate_finding_to_json(json_t *object, const cp_relate_finding *finding)
{
	const GPtrArray *callers = finding->callers;

	cp_json_set_text(object, "file", finding->location.file);
	json_object_set_new(object, "line",
			    finding->location.file ? json_integer(finding->location.line)
						   : json_null());
	json_object_set_new(
		object, "callers",
		CP_JSON_ARRAY(index, callers->len, cp_json_text(callers->pdata[index])));
	cp_json_set_text(object, "text", finding->sentence);
}

static json_t *difference_to_json(const cp_call_tree *tree, const cp_difference *difference)
{
	return json_pack("{so so}", "function",
			 cp_json_text(cp_call_tree_routine(tree, difference->routine)->name),
			 "change", cp_json_number(difference->change));
}

json_t *cp_relate_json_new(const cp_relate_summary *summary, const cp_warnings *warnings)
{
	json_t *result = cp_json_result("relate", FORMAT_VERSION, warnings);

	cp_json_set_text(result, "source", summary->source);
	cp_json_set_text(result, "symptom", summary->symptom);
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		json_object_set_new(result, cp_side_name(side),
				    json_pack("{sI so}", "windows",
					      (json_int_t)summary->counts[side], "symptom",
					      cp_json_number(summary->amounts[side])));
	}
	cp_json_set_number(result, "pace", summary->pace);
	json_object_set_new(result, "profile_difference",
			    CP_JSON_EACH(cp_difference, difference, summary->differences,
					 difference_to_json(summary->tree, difference)));
	return result;
}

static void append_sentence(cp_document *document, const cp_relate_finding *finding)
{
	g_auto(GStrv) parts = g_strsplit(finding->sentence, "`", -1);

	for (size_t index = 0; parts[index]; index++) {
		cp_document_append(document, index % 2 ? "`%s`" : "%s", parts[index]);
	}
}

void cp_relate_write_answer(cp_document *document, const GArray *causes)
{
	if (causes->len > 0 && cp_document_is_illustrated(document)) {
		cp_document_answer(document, CP_TONE_BAD, "%s", "");
		append_sentence(document, &g_array_index(causes, cp_relate_finding, 0));
		cp_document_append(document, ".");
	}
}

void cp_relate_write_totals(cp_document *document, const char *what, cp_unit unit,
			    const size_t counts[CP_SIDE_COUNT], const double amounts[CP_SIDE_COUNT])
{
	const cp_side_words *words = cp_document_sides(document);

	cp_document_sentence(
		document, CP_TONE_STRONG, "%s per %s: %s in %zu %s %s%s, %s in %zu %s.", what,
		words->window, cp_figure_in(unit, amounts[CP_SIDE_GOOD]).text, counts[CP_SIDE_GOOD],
		words->good, words->window, cp_plural(counts[CP_SIDE_GOOD]),
		cp_figure_in(unit, amounts[CP_SIDE_BAD]).text, counts[CP_SIDE_BAD], words->bad);
}

static void write_place(cp_document *document, const cp_relate_finding *finding)
{
	g_autofree char *place = cp_relate_describe_place(finding);
	g_autofree char *callers = describe_callers(finding->callers);

	if (!place && !*callers) {
		return;
	}
	cp_document_cell(document, CP_TONE_PLAIN, "%s", "");
	cp_document_cell(document, CP_TONE_FAINT, "%s", "");
	if (place) {
		cp_document_append(document, "at {%s}%s", place, *callers ? ", " : "");
	}
	if (*callers) {
		cp_document_append(document, "under {%s}", callers);
	}
	if (finding->other_callers) {
		cp_document_append(document, " (%s)", finding->other_callers);
	}
}

void cp_relate_write_findings(cp_document *document, const GArray *findings, size_t limit,
			      const char *heading)
{
	cp_document_gap(document);
	cp_document_table(document, (const char *const[]){">#", heading, NULL});
	for (size_t index = 0; index < MIN(findings->len, limit); index++) {
		const cp_relate_finding *finding =
			&g_array_index(findings, cp_relate_finding, index);

		cp_document_cell(document, CP_TONE_PLAIN, "%zu", index + 1);
		cp_document_cell(document, index == 0 ? CP_TONE_STRONG : CP_TONE_PLAIN, "%s", "");
		append_sentence(document, finding);
		write_place(document, finding);
	}
	if (findings->len > limit) {
		cp_document_note(document, "{--format json} lists %zu more.",
				 findings->len - limit);
	}
}
