/* SPDX-License-Identifier: MIT */
#define CP_TYPED_UNITS
#include <math.h>

#include "report/html/chart.h"
#include "report/html/rank.h"

#define MAX_SETTINGS 8
#define MAX_EVENTS_EACH 3
/* Past this, a setting brings only its largest event, and no go-between. */
#define ROOMY_BOX_COUNT 16
/* A smaller rest of a change gets no arrow of its own. */
#define LEAST_REST 0.25

typedef struct {
	cp_chart *chart;
	const json_t *graph;
	const char *objective;
} tracing;

/* Whether the learned graph lets `cause` act on `effect`. */
static gboolean has_edge(const json_t *graph, const char *cause, const char *effect)
{
	CP_EACH_ITEM (edge, graph, "edges") {
		const gboolean is_forward =
			cp_text_at_is(edge, "from", cause) && cp_text_at_is(edge, "to", effect);
		const gboolean is_backward =
			cp_text_at_is(edge, "from", effect) && cp_text_at_is(edge, "to", cause);
		const char *ends = cp_text_at(edge, "edge");

		if (ends[0] != '<' &&
		    (is_forward || (is_backward && !g_str_has_suffix(ends, ">")))) {
			return TRUE;
		}
	}
	return FALSE;
}

/* The graph's node for an event, which is another's if the two are identical. */
static const char *node_of(const json_t *graph, const char *event)
{
	CP_EACH_ITEM (node, graph, "nodes") {
		CP_EACH_ITEM (twin, node, "also") {
			if (g_str_equal(json_string_value(twin), event)) {
				return cp_text_at(node, "name");
			}
		}
	}
	return event;
}

/* An event by which the graph leads from an option to `node`, by choice one in view; or NULL. */
static const char *find_go_between(const tracing *work, const char *option, const char *node)
{
	const gboolean has_room = cp_chart_box_count(work->chart) < ROOMY_BOX_COUNT;
	const char *found = NULL;

	CP_EACH_ITEM (edge, work->graph, "edges") {
		const char *between = cp_text_at(edge, "to");

		if (!cp_text_at_is(edge, "from", option) || g_str_equal(between, work->objective) ||
		    !has_edge(work->graph, between, node)) {
			continue;
		}
		if (cp_chart_has_box(work->chart, between)) {
			return between;
		}
		found = found || !has_room ? found : between;
	}
	return found;
}

static void join(const tracing *work, const char *from, const char *to, double share,
		 gboolean is_in_graph)
{
	cp_chart_add_arrow(work->chart, &(cp_chart_arrow){.from = from,
							  .to = to,
							  .tone = is_in_graph ? NULL : "dashed",
							  .strength = share});
}

static void add_path(const tracing *work, const char *option, const json_t *via)
{
	const char *event = cp_text_at(via, "event");
	const char *node = node_of(work->graph, event);
	const double share = cp_number_at(via, "share");
	const size_t twin_count = cp_count_at(via, "also");
	const gboolean is_direct = has_edge(work->graph, option, node);
	const char *between = is_direct ? NULL : find_go_between(work, option, node);
	g_autofree char *note = twin_count ? g_strdup_printf("and %zu like it", twin_count) : NULL;

	cp_chart_add_box(work->chart, event, "event", note);
	if (between) {
		cp_chart_add_box(work->chart, between, "event", NULL);
		join(work, option, between, share, TRUE);
		join(work, between, event, share, TRUE);
	} else {
		join(work, option, event, share, is_direct);
	}
	join(work, event, work->objective, share, has_edge(work->graph, node, work->objective));
}

static void add_setting(const tracing *work, const json_t *setting)
{
	const char *option = cp_text_at(setting, "option");
	g_autofree char *label = cp_setting_label(setting);
	g_autofree char *because = cp_setting_because(setting);
	g_autofree char *explanation = g_strdup_printf(
		"%s, %s%s.", cp_text_at(setting, "verdict"),
		*because ? "through " : "but no recorded event is shown to carry that", because);
	double rest = 1;

	cp_chart_add_choice(work->chart, label, explanation);
	cp_chart_add_box(work->chart, option, "option", NULL);
	cp_chart_add_box(work->chart, work->objective, "metric", NULL);
	CP_EACH_ITEM (via, setting, "via") {
		const gboolean has_room = cp_chart_box_count(work->chart) < ROOMY_BOX_COUNT ||
					  cp_chart_has_box(work->chart, cp_text_at(via, "event"));

		if (via_index == 0 || (via_index < MAX_EVENTS_EACH && has_room)) {
			add_path(work, option, via);
			rest -= cp_number_at(via, "share");
		}
	}
	if (rest >= LEAST_REST) {
		cp_chart_add_arrow(work->chart, &(cp_chart_arrow){.from = option,
								  .to = work->objective,
								  .tone = "dotted",
								  .strength = rest / 2});
	}
}

/* The better settings from the best, then the worse ones from the worst. */
static void add_settings(const tracing *work, const json_t *objective)
{
	const size_t count = cp_count_at(objective, "settings");
	size_t added = 0;

	for (size_t turn = 0; turn < 2 * count && added < MAX_SETTINGS; turn++) {
		const json_t *setting = cp_item_at(objective, "settings",
						   turn < count ? turn : 2 * count - 1 - turn);

		if (cp_text_at_is(setting, "verdict", turn < count ? "better" : "worse")) {
			add_setting(work, setting);
			added++;
		}
	}
}

static gboolean has_any_event(const json_t *objective)
{
	CP_EACH_ITEM (setting, objective, "settings") {
		if (cp_count_at(setting, "via") > 0) {
			return TRUE;
		}
	}
	return FALSE;
}

void cp_draw_paths(cp_html *html, const json_t *graph, const json_t *objective)
{
	g_autoptr(cp_chart) chart = cp_chart_new();

	if (!has_any_event(objective)) {
		return;
	}
	add_settings(&(tracing){chart, graph, cp_text_at(objective, "name")}, objective);
	cp_html_section(
		html, "Why",
		"The causal graph, cut down to the paths that carry these changes. Choose a "
		"setting to see its own. A thicker arrow carries more; a dashed one was "
		"measured but is not an edge of the learned graph; a dotted one is all other "
		"ways.");
	cp_chart_draw(chart, html, "Paths from options through events to the objective");
}
