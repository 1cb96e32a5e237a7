/* SPDX-License-Identifier: MIT */
#include "report/compare.h"

#include <math.h>

#include "report/each.h"
#include "report/regress/formats.h"

#define FORMAT_VERSION 1

static const char *const reason_names[] = {
	[CP_STOP_PRECISE] = "precise",         [CP_STOP_FAILURES] = "failures",
	[CP_STOP_TIME_LIMIT] = "max-time",     [CP_STOP_RUN_LIMIT] = "runs",
	[CP_STOP_INTERRUPTED] = "interrupted",
};

static json_t *to_json(const cp_compare_result *result, const cp_warnings *warnings)
{
	json_t *object = cp_json_result("compare", FORMAT_VERSION, warnings);
	g_autoptr(json_t) regression = cp_regression_to_json(result->regression, warnings);

	json_object_update_missing(object, regression);
	json_object_set_new(object, "commands",
			    json_pack("{so so}", "old",
				      cp_json_text(result->commands[CP_SIDE_GOOD]), "new",
				      cp_json_text(result->commands[CP_SIDE_BAD])));
	json_object_set_new(object, "rounds", json_integer((json_int_t)result->round_count));
	cp_json_set_text(object, "stopped", reason_names[result->reason]);
	json_object_set_new(object, "causes", json_array());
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

void cp_report_compare(cp_output *output, const cp_compare_result *result)
{
	static const cp_side_words words = {"old", "new", "run"};
	cp_document *document;

	if (cp_output_is(output, "json")) {
		cp_output_take_json(output, to_json(result, cp_output_warnings(output)));
		return;
	}
	document = cp_output_document(output, "whether it got slower, and where");
	cp_regression_describe(document, result->regression, &words);
	write_stop(document, result);
}
