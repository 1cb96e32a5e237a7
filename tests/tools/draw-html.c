/* SPDX-License-Identifier: MIT */

/*
 * draw-html >PAGE.html: a page of what no small input gives. It has one mark at a known place, and
 * a critical path of 40,000 segments among 30 threads.
 */
#include <stdio.h>
#include <stdlib.h>

#include "report/drawing.h"
#include "report/html/forest.h"
#include "report/html/lanes.h"

#define SEGMENT_COUNT 40000
#define SEGMENT_NS 1000
#define THREAD_COUNT 30

int main(void)
{
	g_autoptr(cp_document) document = cp_document_new("extremes", TRUE);
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_NUMBER);
	g_autoptr(GArray) segments = g_array_new(FALSE, FALSE, sizeof(cp_segment));
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	g_autoptr(GString) page = g_string_new(NULL);

	cp_document_answer(document, CP_TONE_PLAIN, "Only {%s} is code, and not %s.", "this",
			   "{that}, `that` or \1that\2 \xff");
	cp_forest_add(forest, &(cp_forest_row){.label = "x", .span = {25, 10, 100}});
	cp_forest_draw(forest, cp_document_plot(document), 1);
	for (int index = 0; index < SEGMENT_COUNT; index++) {
		const cp_segment segment = {"thread", NULL, index % THREAD_COUNT + 1,
					    index % 2 ? CP_STATE_DISK : CP_STATE_RUNNING,
					    SEGMENT_NS};

		g_array_append_val(segments, segment);
	}
	cp_draw_lanes(cp_document_plot(document),
		      &(cp_critical_path){.tid = 1,
					  .duration_ns = (int64_t)SEGMENT_COUNT * SEGMENT_NS,
					  .segments = segments});
	cp_draw_html(page, document, warnings, NULL);
	return fputs(page->str, stdout) == EOF ? EXIT_FAILURE : EXIT_SUCCESS;
}
