/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "report/html/forest.h"
#include "report/html/pages.h"

#define SHOWN_PROBES 16

static cp_figure figure_r_squared(const json_t *pruning)
{
	const double r_squared = cp_number_at(pruning, "r_squared");

	return r_squared < 0 ? (cp_figure){"below 0"} : cp_figure_number(r_squared);
}

static void write_answer(cp_html *html, const json_t *document)
{
	const json_t *before = cp_object_at(document, "before");
	const json_t *after = cp_object_at(document, "after");

	cp_html_answer(html, "better",
		       "Trace <b>%zu of %zu</b> functions and events, for %s%% fewer events. They "
		       "predict <code>%s</code> with R² %s, against %s for all.",
		       (size_t)cp_integer_at(after, "probes"), cp_count_at(document, "probes"),
		       cp_figure_number(cp_number_at(after, "events_saved_pct")).text,
		       cp_text_at(document, "objective"), figure_r_squared(after).text,
		       figure_r_squared(before).text);
	cp_html_note(html, "A window's trace goes from about %s to %s. From %zu windows.",
		     cp_figure_bytes(cp_number_at(before, "bytes")).text,
		     cp_figure_bytes(cp_number_at(after, "bytes")).text,
		     (size_t)cp_integer_at(cp_object_at(document, "windows"), "used"));
}

static void add_probe(cp_forest *forest, const json_t *probe)
{
	const gboolean is_kept = cp_flag_at(probe, "kept");
	const char *stand_in = cp_text_at(probe, "stand_in");
	g_autofree char *note =
		is_kept ? g_strconcat("keep: ", cp_text_at(probe, "reason"), NULL)
			: g_strconcat("drop", *stand_in ? ": moves with " : "", stand_in, NULL);

	cp_forest_add(forest,
		      &(cp_forest_row){.label = cp_text_at(probe, "name"),
				       .note = note,
				       .tone = is_kept ? "better" : "reference",
				       .span = cp_span_exact(cp_number_at(probe, "events"))});
}

static void draw_pictures(cp_html *html, const json_t *document)
{
	const size_t kept_count = cp_integer_at(cp_object_at(document, "after"), "probes");
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, CP_UNIT_NUMBER);
	g_autoptr(GPtrArray) folded = g_ptr_array_new();
	/* How many more of the dropped ones, and of the kept ones, are in view. */
	size_t room[] = {SHOWN_PROBES - MIN(kept_count, 2 * SHOWN_PROBES / 3),
			 2 * SHOWN_PROBES / 3};

	CP_EACH_ITEM (probe, document, "probes") {
		size_t *left = &room[cp_flag_at(probe, "kept")];

		if (*left > 0) {
			add_probe(forest, probe);
			(*left)--;
		} else {
			g_ptr_array_add(folded, (json_t *)probe);
		}
	}
	for (size_t index = 0; index < folded->len; index++) {
		add_probe(forest, folded->pdata[index]);
	}
	cp_html_section(html, "What each one costs",
			"Events in a window, of the busiest that are kept and that are dropped.");
	cp_html_legend(html, (const char *const[]){"better", "keep", "reference", "drop", NULL});
	cp_forest_draw(forest, html, cp_count_at(document, "probes") - folded->len);
}

const cp_html_page cp_prune_page = {"causalperf.prune", "what to trace", write_answer,
				    draw_pictures};
