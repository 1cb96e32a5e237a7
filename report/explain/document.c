/* SPDX-License-Identifier: MIT */
#include <inttypes.h>

#include "base/text.h"
#include "report/each.h"
#include "report/explain/formats.h"
#include "report/explain/phrases.h"
#include "sink/rule.h"

#define MAX_NAMED_SYMPTOMS 3
/* Below this share of the slow windows' extra time, more tracing would not change the advice. */
#define LEAST_SHARE_TO_TRACE 0.25

static cp_figure count_of(size_t count)
{
	return cp_figure_number((double)count);
}

static void describe_durations(cp_document *document, const cp_explanation *explanation,
			       const cp_window_rule *rule)
{
	const gboolean is_duration = cp_explanation_is_of_duration(explanation);

	cp_document_sentence(document, CP_TONE_STRONG,
			     "%s %s%swindow%s%s%s: ", count_of(explanation->used_count).text,
			     rule ? rule->name : "", rule ? " " : "",
			     cp_plural(explanation->used_count), is_duration ? "" : ", by ",
			     is_duration ? "" : explanation->objective);
	cp_document_append(document, "median %s, mean %s, p99 %s",
			   cp_explanation_figure(explanation, explanation->median).text,
			   cp_explanation_figure(explanation, explanation->mean).text,
			   cp_explanation_figure(explanation, explanation->p99).text);
	if (explanation->slow_count > 0) {
		cp_document_append(
			document, "; %s %s slow, above %s", count_of(explanation->slow_count).text,
			explanation->slow_count == 1 ? "is" : "are",
			cp_explanation_figure(explanation, explanation->slow_threshold).text);
	}
}

static void describe_causes(cp_document *document, const cp_explanation *explanation)
{
	size_t number = 0;

	cp_document_section(
		document, "The causes",
		"How the mean and the 99th percentile would change if one cause were "
		"removed, with 95%% intervals. A time is the mean in the windows that the "
		"cause delays.");
	cp_document_gap(document);
	cp_document_table(document, (const char *[]){">#", ">without it: mean", ">p99", ">windows",
						     "cause", NULL});
	CP_EACH (cp_slowdown, cause, explanation->causes) {
		g_autofree char *text = cp_phrase_slowdown(explanation, cause);

		cp_document_cell(document, CP_TONE_PLAIN, "%zu", ++number);
		cp_document_cell(document, cp_verdict_tone(cause->mean.verdict), "%s",
				 cp_figure_removal(&cause->mean).text);
		cp_document_cell(document, cp_verdict_tone(cause->p99.verdict), "%s",
				 cp_figure_removal(&cause->p99).text);
		cp_document_cell(document, CP_TONE_PLAIN, "%s", count_of(cause->window_count).text);
		cp_document_cell(document, CP_TONE_PLAIN, "%s", text);
	}
	cp_document_gap(document);
	if (number > 1) {
		cp_document_sentence(document, CP_TONE_PLAIN, "Without %s: mean %s, p99 %s.",
				     number == 2 ? "both" : "all of them",
				     cp_figure_removal(&explanation->all_mean).text,
				     cp_figure_removal(&explanation->all_p99).text);
	}
}

static void describe_unexplained(cp_document *document, const cp_explanation *explanation,
				 gboolean is_of_trace)
{
	g_autofree char *text = cp_phrase_unexplained(explanation);

	if (!text) {
		return;
	}
	cp_document_sentence(document, CP_TONE_PLAIN, "Unexplained: %s.", text);
	if (is_of_trace && (explanation->unexplained_share >= LEAST_SHARE_TO_TRACE ||
			    cp_explanation_has_stage(explanation))) {
		cp_document_append(
			document, " %s",
			explanation->has_waits
				? "Tracepoints or function calls inside the window would "
				  "tell more."
				: "The kernel's scheduler events would show what the "
				  "windows waited for.");
	}
}

static void describe_symptoms(cp_document *document, const cp_explanation *explanation,
			      cp_symptom_kind kind)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *list = NULL;

	CP_EACH (cp_symptom, symptom, explanation->symptoms) {
		if (symptom->kind == kind) {
			g_ptr_array_add(names, (char *)symptom->subject);
		}
	}
	if (names->len > 0) {
		list = cp_phrase_list(names, MAX_NAMED_SYMPTOMS);
		cp_document_sentence(document,
				     kind == CP_SYMPTOM_FOLLOWS || kind == CP_SYMPTOM_UNDECIDED
					     ? CP_TONE_PLAIN
					     : CP_TONE_FAINT,
				     "%s %s.", list, cp_phrase_symptom(kind, names->len > 1));
	}
}

static void add_example(cp_document *document, const cp_explanation *explanation,
			const cp_example *example, const char *label)
{
	const cp_unit unit = cp_explanation_unit(explanation);

	cp_document_cell(document, CP_TONE_PLAIN, "%s", label);
	cp_document_cell(document, CP_TONE_PLAIN, "%" PRIu64, example->window);
	cp_document_quantity(document, CP_TONE_PLAIN, unit, example->duration);
	cp_document_quantity(document, CP_TONE_PLAIN, unit,
			     example->delay > 0 ? example->delay : NAN);
	if (explanation->typical.tid != CP_UNKNOWN) {
		g_autofree char *tid = g_strdup_printf("%" PRId64, example->tid);

		cp_document_cell(document, CP_TONE_PLAIN, "%s",
				 example->tid == CP_UNKNOWN ? "-" : tid);
	}
	if (explanation->typical.begin_ns != CP_NO_TIME) {
		cp_document_cell(document, CP_TONE_PLAIN, "{%s}",
				 cp_figure_timestamp(example->begin_ns).text);
		cp_document_cell(document, CP_TONE_PLAIN, "{%s}",
				 cp_figure_timestamp(example->end_ns).text);
	}
}

static void add_examples(cp_document *document, const cp_explanation *explanation,
			 const GArray *examples, const char *label)
{
	CP_EACH (cp_example, example, examples) {
		add_example(document, explanation, example, label);
	}
}

static void begin_examples(cp_document *document, const cp_explanation *explanation)
{
	const char *headings[] = {">cause", ">window", ">takes", ">delay", NULL, NULL, NULL, NULL};
	size_t count = g_strv_length((char **)headings);

	cp_document_gap(document);
	cp_document_heading(document, CP_HEADING_SECTION, "Where to look");
	if (explanation->typical.tid != CP_UNKNOWN) {
		headings[count++] = ">tid";
	}
	if (explanation->typical.begin_ns != CP_NO_TIME) {
		headings[count++] = ">from";
		headings[count++] = ">to";
	}
	cp_document_table(document, headings);
}

static void describe_examples(cp_document *document, const cp_explanation *explanation)
{
	size_t number = 0;

	if (explanation->causes->len + explanation->unexplained_examples->len == 0) {
		return;
	}
	begin_examples(document, explanation);
	CP_EACH (cp_slowdown, cause, explanation->causes) {
		add_examples(document, explanation, cause->examples, count_of(++number).text);
	}
	add_examples(document, explanation, explanation->unexplained_examples, "unknown");
	add_example(document, explanation, &explanation->typical, "typical");
	if (explanation->typical.begin_ns != CP_NO_TIME) {
		cp_document_note(
			document,
			"Times are as `babeltrace2 --clock-seconds` prints them, and {--from} "
			"and {--to} take them.");
	}
}

static void describe_rules(cp_document *document, const GPtrArray *rules)
{
	const cp_window_rule *rule = rules->len > 0 ? rules->pdata[0] : NULL;

	if (!rule || (!rule->is_chosen && rules->len == 1)) {
		return;
	}
	cp_document_heading(document, CP_HEADING_SECTION, "The windows");
	cp_document_sentence(document, CP_TONE_PLAIN, "A window %s %s.",
			     rule->is_chosen ? "was chosen to be" : "is", rule->description);
	cp_document_table(document, (const char *[]){"choice", "to ask for it", NULL});
	for (size_t index = rule->is_chosen ? 0 : 1; index < rules->len; index++) {
		g_autofree char *flags = cp_window_rule_flags(rules->pdata[index]);

		cp_document_cell(document, CP_TONE_PLAIN, "%s",
				 index == 0   ? "this one"
				 : index == 1 ? "next best"
					      : "then");
		cp_document_cell(document, CP_TONE_PLAIN, "{%s}", flags);
	}
}

void cp_explanation_describe(cp_document *document, const cp_explanation *explanation,
			     const GPtrArray *rules)
{
	const gboolean is_illustrated = cp_document_is_illustrated(document);
	const gboolean has_causes = explanation->causes->len > 0;
	const cp_window_rule *rule = rules->len > 0 ? rules->pdata[0] : NULL;

	/* A page starts with the answer, and text with what it is about. */
	if (!is_illustrated) {
		describe_durations(document, explanation, rule);
		cp_document_gap(document);
	}
	if (is_illustrated || cp_explanation_is_partial(explanation)) {
		g_autofree char *answer = cp_phrase_finding(explanation);

		cp_document_answer(document, CP_TONE_PLAIN, "%s", answer);
	}
	if (is_illustrated) {
		describe_durations(document, explanation, rule);
	}
	if (has_causes) {
		describe_causes(document, explanation);
	}
	describe_unexplained(document, explanation, rule != NULL);
	describe_symptoms(document, explanation, CP_SYMPTOM_UNDECIDED);
	describe_symptoms(document, explanation, CP_SYMPTOM_FOLLOWS);
	describe_symptoms(document, explanation, CP_SYMPTOM_ACCUMULATES);
	describe_symptoms(document, explanation, CP_SYMPTOM_RESTATES);
	if (explanation->excluded_count > 0) {
		cp_document_note(
			document,
			"Left out: %s window%s that failed, lost events or had no %s of 0 or more.",
			count_of(explanation->excluded_count).text,
			cp_plural(explanation->excluded_count),
			cp_explanation_is_of_duration(explanation) ? "duration"
								   : explanation->objective);
	}
	if (is_illustrated) {
		cp_explanation_draw_durations(document, explanation);
		cp_explanation_draw_timelines(document, explanation);
	}
	describe_examples(document, explanation);
	cp_document_gap(document);
	describe_rules(document, rules);
}
