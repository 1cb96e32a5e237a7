/* SPDX-License-Identifier: MIT */
#include "report/compare.h"

#include <math.h>

#include "report/each.h"
#include "report/regress/formats.h"
#include "report/side-words.h"

#define FORMAT_VERSION 1
/* On a machine with two runnable threads a core, half of any slowdown is waiting for one. */
#define LEAST_SEEN_SHARE 0.25
#define TITLE "whether it got slower, and where"

static const char *const reason_names[] = {
	[CP_STOP_PRECISE] = "precise",         [CP_STOP_FAILURES] = "failures",
	[CP_STOP_TIME_LIMIT] = "max-time",     [CP_STOP_RUN_LIMIT] = "runs",
	[CP_STOP_INTERRUPTED] = "interrupted",
};

static json_t *extra_to_json(const cp_extra_time *extra)
{
	return json_pack("{so so so}", "wall", cp_json_number(extra->wall_ns), "cpu",
			 cp_json_number(extra->cpu_ns), "sampled",
			 cp_json_number(extra->sampled_ns));
}

static json_t *to_json(const cp_compare_result *result, const json_t *related,
		       const cp_warnings *warnings)
{
	static const char *const related_keys[] = {"causes", "candidates"};
	json_t *object = cp_json_result("compare", FORMAT_VERSION, warnings);
	g_autoptr(json_t) regression = cp_regression_to_json(result->regression, warnings);

	json_object_update_missing(object, regression);
	json_object_set_new(object, "commands",
			    json_pack("{so so}", "old",
				      cp_json_text(result->commands[CP_SIDE_GOOD]), "new",
				      cp_json_text(result->commands[CP_SIDE_BAD])));
	json_object_set_new(object, "rounds", json_integer((json_int_t)result->round_count));
	cp_json_set_text(object, "stopped", reason_names[result->reason]);
	json_object_set_new(object, "sampled_rounds",
			    json_integer((json_int_t)result->sampled_round_count));
	json_object_set_new(object, "extra_ns",
			    result->sampled_round_count > 0 ? extra_to_json(&result->extra)
							    : json_null());
	for (size_t index = 0; index < G_N_ELEMENTS(related_keys); index++) {
		json_t *list = json_object_get(related, related_keys[index]);

		json_object_set_new(object, related_keys[index],
				    list ? json_incref(list) : json_array());
	}
	return object;
}

/* An interval narrows with the root of the runs. */
static double growth_needed(const cp_compare_result *result)
{
	double growth = 1;

	CP_EACH (cp_regress_finding, finding, result->regression->findings) {
		const cp_change *change = &finding->shift.change;

		growth = fmax(growth, pow(cp_reach_pct(change) /
						  cp_stopping_allowance_pct(result->rule, change),
					  2));
	}
	return growth;
}

static void write_limit(cp_document *document, const cp_compare_result *result)
{
	const double growth = growth_needed(result);

	if (result->reason == CP_STOP_INTERRUPTED) {
		cp_document_append(document, " until the interrupt.");
	} else {
		cp_document_append(document, " until the limit of {--%s}.",
				   reason_names[result->reason]);
	}
	if (growth > 1 && isfinite(growth)) {
		cp_document_append(
			document,
			" The interval is wider than was asked for; that would take about "
			"%s runs of each, or %s.",
			cp_figure_number(ceil(growth * result->round_count)).text,
			cp_figure_duration(growth * result->elapsed_ns).text);
	}
}

static void write_stop(cp_document *document, const cp_compare_result *result)
{
	cp_document_gap(document);
	cp_document_sentence(document,
			     result->reason == CP_STOP_PRECISE ? CP_TONE_FAINT : CP_TONE_PLAIN,
			     "`%s` (old) and `%s` (new) ran %zu times each in %s,",
			     result->commands[CP_SIDE_GOOD], result->commands[CP_SIDE_BAD],
			     result->round_count, cp_figure_duration(result->elapsed_ns).text);
	if (result->reason == CP_STOP_PRECISE) {
		cp_document_append(document, " until the interval was narrow enough.");
	} else if (result->reason == CP_STOP_FAILURES) {
		cp_document_append(document, " and the new one never succeeded.");
	} else {
		write_limit(document, result);
	}
}

static void write_sampling(cp_document *document, const cp_compare_result *result)
{
	g_autofree char *settings = cp_config_to_text(result->sampled_config);

	cp_document_note(document, "Then each was sampled %zu times", result->sampled_round_count);
	if (*settings) {
		cp_document_append(document, ", with {%s}", settings);
	}
	if (result->samples_folder) {
		cp_document_append(document, ", into {%s}", result->samples_folder);
	}
	cp_document_append(document, ".");
}

/* A function with all of the extra sampled time may still have little of the slowdown. */
static void write_unseen_time(cp_document *document, const cp_extra_time *extra)
{
	if (!extra->is_objective || !(extra->wall_ns > 0) ||
	    extra->sampled_ns >= LEAST_SEEN_SHARE * extra->wall_ns) {
		return;
	}
	cp_document_gap(document);
	cp_document_sentence(
		document, CP_TONE_PLAIN,
		"Samples miss most of the slowdown: per run, wall time changed by %s, CPU "
		"time by %s and sampled time by %s. The rest is %s.",
		cp_figure_signed(CP_UNIT_DURATION, extra->wall_ns).text,
		cp_figure_signed(CP_UNIT_DURATION, extra->cpu_ns).text,
		cp_figure_signed(CP_UNIT_DURATION, extra->sampled_ns).text,
		extra->cpu_ns - extra->sampled_ns > extra->wall_ns - extra->cpu_ns
			? "in the kernel, or in processes that were not sampled"
			: "spent waiting: asleep, blocked, or for a free core");
}

void cp_report_compare_begin(cp_output *output, const cp_compare_result *result)
{
	static const cp_side_words words = {"old", "new", "run"};

	if (!cp_output_is(output, "json")) {
		cp_document *document = cp_output_document(output, TITLE);

		cp_document_set_sides(document, &words);
		cp_regression_write_verdicts(document, result->regression,
					     result->sampled_round_count == 0);
		cp_document_gap(document);
	}
}

void cp_report_compare_end(cp_output *output, const cp_compare_result *result)
{
	cp_document *document;

	if (cp_output_is(output, "json")) {
		cp_output_take_json(output, to_json(result, cp_output_json(output),
						    cp_output_warnings(output)));
		return;
	}
	document = cp_output_document(output, TITLE);
	write_unseen_time(document, &result->extra);
	cp_regression_write_details(document, result->regression);
	write_stop(document, result);
	if (result->sampled_round_count > 0) {
		write_sampling(document, result);
	}
}
