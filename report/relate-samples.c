/* SPDX-License-Identifier: MIT */
#include "analysis/relate/limits.h"
#include "base/text.h"
#include "report/each.h"
#include "report/html/flame.h"
#include "report/relate-parts.h"
#include "report/relate.h"
#include "report/side-words.h"

/* A direct caller with this much of a frame's gain is as good as the only one. */
#define SOLE_CALLER_SHARE 0.8

static const cp_routine *routine_of(const cp_descent *descent, guint32 routine)
{
	return cp_call_tree_routine(descent->profile->tree, routine);
}

static char *describe_frame(const cp_descent *descent, const cp_grown_frame *frame)
{
	const cp_change *change = &frame->change;
	const cp_routine *routine = routine_of(descent, frame->routine);
	const char *own_words = routine->is_named ? "itself" : "(code without symbols)";
	GString *text = g_string_new(NULL);

	g_string_printf(text, "`%s` %s%s now takes %s, up from %s: %s, or %.0f%% of the extra time",
			routine->name, frame->is_own ? own_words : "with its callees",
			frame->is_remainder ? ", apart from the other findings," : "",
			cp_figure_duration(change->base + change->amount).text,
			change->base > 0 ? cp_figure_duration(change->base).text : "nothing",
			cp_figure_difference(CP_UNIT_DURATION, cp_change_amount(change)).text,
			100 * frame->share);
	return g_string_free(text, FALSE);
}

static size_t count_direct_callers(const cp_grown_frame *frame)
{
	size_t count = 0;

	while (count < CP_MOST_DIRECT_CALLERS && frame->direct_callers[count].routine != CP_ROOT) {
		count++;
	}
	return count;
}

static char *describe_other_callers(const cp_descent *descent, const cp_grown_frame *frame)
{
	const cp_caller_share *callers = frame->direct_callers;
	const size_t count = count_direct_callers(frame);
	GString *text;

	if (count == 0 || callers[0].share >= SOLE_CALLER_SHARE) {
		return NULL;
	}
	text = g_string_new(NULL);
	for (size_t index = 0; index < count; index++) {
		g_string_append_printf(text, "%s%.0f%% from %s", index > 0 ? ", " : "",
				       100 * callers[index].share,
				       routine_of(descent, callers[index].routine)->name);
	}
	return g_string_free(text, FALSE);
}

static json_t *caller_to_json(const cp_descent *descent, const cp_caller_share *caller)
{
	return json_pack("{so so}", "function",
			 cp_json_text(routine_of(descent, caller->routine)->name), "share",
			 cp_json_number(caller->share));
}

static GArray *list_findings(const cp_descent *descent, const GArray *frames)
{
	const cp_call_tree *tree = descent->profile->tree;
	GArray *findings = cp_relate_findings_new();

	CP_EACH (cp_grown_frame, frame, frames) {
		const cp_relate_finding finding = {
			.sentence = describe_frame(descent, frame),
			.location = routine_of(descent, frame->routine)->location,
			.callers = cp_relate_callers(
				tree, cp_call_tree_node(tree, frame->main_node)->parent),
			.other_callers = describe_other_callers(descent, frame),
		};

		g_array_append_val(findings, finding);
	}
	return findings;
}

static json_t *frames_to_json(const cp_descent *descent, const GArray *frames)
{
	g_autoptr(GArray) findings = list_findings(descent, frames);
	json_t *list = json_array();

	for (size_t index = 0; index < frames->len; index++) {
		const cp_grown_frame *frame = &g_array_index(frames, cp_grown_frame, index);
		const cp_change *change = &frame->change;
		const char *name = routine_of(descent, frame->routine)->name;
		json_t *object =
			json_pack("{ss so sn so ss sn}", "kind", frame->is_own ? "own" : "total",
				  "function", cp_json_text(name), "from", "to", cp_json_text(name),
				  "direction", "forward", "broken");

		cp_json_set_number(object, "good", change->base);
		cp_json_set_number(object, "bad", change->base + change->amount);
		cp_json_set_number(object, "impact", change->amount);
		cp_json_set_number(object, "low", change->low);
		cp_json_set_number(object, "high", change->high);
		cp_json_set_number(object, "share", frame->share);
		cp_json_set_number(object, "p_value", change->p_value);
		json_object_set_new(
			object, "direct_callers",
			CP_JSON_ARRAY(rank, count_direct_callers(frame),
				      caller_to_json(descent, &frame->direct_callers[rank])));
		cp_relate_finding_to_json(object,
					  &g_array_index(findings, cp_relate_finding, index));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *descent_to_json(const cp_descent *descent, const cp_warnings *warnings)
{
	const cp_sampled_profile *profile = descent->profile;
	json_t *result =
		cp_relate_json_new(&(cp_relate_summary){.source = "samples",
							.counts = profile->counts,
							.amounts = profile->whole_ns,
							.pace = profile->pace,
							.tree = profile->tree,
							.differences = descent->differences},
				   warnings);

	json_object_set_new(result, "causes", frames_to_json(descent, descent->causes));
	json_object_set_new(result, "candidates", frames_to_json(descent, descent->candidates));
	json_object_set_new(result, "stopped", json_array());
	return result;
}

static void draw_flame_graph(cp_document *document, const cp_descent *descent)
{
	g_autoptr(GArray) paths = cp_descent_paths(descent);
	cp_html *html;

	cp_document_section(
		document, "Where the time changed",
		"Callees hang under their callers, each as wide as on its slower side. Only a "
		"change beyond the noise has a colour, and a cause has a frame. Point at a box "
		"for its times.");
	html = cp_document_plot(document);
	cp_html_legend(html, (const char *const[]){"worse", "slower", "better", "faster", "unclear",
						   "no clear change", NULL});
	cp_flame_begin(html, g_array_index(paths, cp_path_change, paths->len - 1).depth + 1);
	CP_EACH (cp_path_change, path, paths) {
		const cp_change *change = &path->change;
		const guint32 routine =
			cp_call_tree_node(descent->profile->tree, path->node)->routine;
		const char *name = routine == CP_ROOT ? "all" : routine_of(descent, routine)->name;
		g_autofree char *hint = g_strdup_printf(
			"%s: %s to %s, %s", name, cp_figure_duration(change->base).text,
			cp_figure_duration(change->base + change->amount).text,
			cp_figure_difference(CP_UNIT_DURATION, cp_change_amount(change)).text);

		cp_flame_add(html, &(cp_flame_box){name, hint, cp_verdict_name(change->verdict),
						   path->depth, path->left, path->width,
						   change->verdict == CP_VERDICT_WORSE &&
							   cp_descent_blames(descent, routine)});
	}
	cp_flame_end(html);
}

static void write_no_cause(cp_document *document, const cp_descent *descent)
{
	const cp_side_words *words = cp_document_sides(document);
	const cp_change *extra = &descent->extra;

	if (descent->profile->pace > CP_NOTABLE_PACE && !descent->settings.is_interleaved) {
		cp_document_answer(document, CP_TONE_PLAIN,
				   "No function stands out: the %s side is slower all over.",
				   words->bad);
		cp_document_note(document, "If the sides ran in turns on one machine, that is the "
					   "code's doing, and {--interleaved} looks for it.");
	} else if (extra->amount < 0 && extra->p_value <= descent->settings.alpha) {
		cp_document_answer(document, CP_TONE_PLAIN,
				   "The %s side computes less. Swap the sides to see where.",
				   words->bad);
	} else {
		cp_document_answer(
			document, CP_TONE_PLAIN,
			"No function adds to it by more than runs differ by themselves.");
		cp_document_note(document,
				 "More or longer runs show smaller changes. Samples do not see "
				 "waiting; {causalperf waits} does.");
	}
}

static void write_document(cp_document *document, const cp_descent *descent)
{
	const cp_sampled_profile *profile = descent->profile;
	g_autoptr(GArray) causes = list_findings(descent, descent->causes);
	g_autoptr(GArray) candidates = list_findings(descent, descent->candidates);

	cp_relate_write_answer(document, causes);
	cp_relate_write_totals(document, "Sampled time", CP_UNIT_DURATION, profile->counts,
			       profile->whole_ns);
	if (causes->len == 0) {
		write_no_cause(document, descent);
	}
	cp_relate_write_findings(document, causes, causes->len, "what changed");
	cp_relate_write_findings(document, candidates, candidates->len, CP_CANDIDATES_HEADING);
	if (cp_document_is_illustrated(document)) {
		draw_flame_graph(document, descent);
	}
}

void cp_report_descent(cp_output *output, const cp_descent *descent)
{
	if (cp_output_is(output, "json")) {
		cp_output_take_json(output, descent_to_json(descent, cp_output_warnings(output)));
	} else {
		write_document(cp_output_document(output, "which function changed"), descent);
	}
}
