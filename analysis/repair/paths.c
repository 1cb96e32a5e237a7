/* SPDX-License-Identifier: MIT */
#include "analysis/repair/paths.h"

#include <math.h>

#include "analysis/causal/graph/learn.h"
#include "analysis/causal/graph/parse.h"
#include "analysis/repair/origin.h"
#include "analysis/stats/summary.h"

#define MAX_EVENTS_ON_PATH 4
#define MAX_PATHS_FOUND 10000
#define MAX_PATHS_SHOWN 8
#define NEARLY_ALL 0.9
#define LEAST_STRENGTH 0.01
#define LEAST_SHARE 0.03
/* An event that is this near its usual count in the fault's window cannot be carrying the fault. */
#define SAME_RATIO 1.1

typedef struct {
	const cp_study *study;
	const cp_fault *fault;
	cp_graph *graph;
	/* For each node; `event` is NULL unless paths may go through it. */
	cp_path_step *steps;
	GArray *paths;
	/* The path so far, and where it should end. */
	cp_path current;
	size_t goal;
} path_finder;

static cp_path_step describe_event(const path_finder *finder, const cp_column *event,
				   const size_t *worst_first)
{
	const size_t row_count = cp_study_row_count(finder->study);
	const double *counts = cp_column_numbers(event);
	g_autofree double *good_counts = g_new(double, row_count);
	cp_path_step step = {
		event, finder->fault->row == CP_NO_ROW ? NAN : counts[finder->fault->row], NAN};
	size_t good_count = 0;

	for (size_t place = row_count * 3 / 4; place < row_count; place++) {
		if (!isnan(counts[worst_first[place]])) {
			good_counts[good_count++] = counts[worst_first[place]];
		}
	}
	step.usually = cp_quantile(good_counts, good_count, 0.5);
	if (fabs(step.at_fault) <= SAME_RATIO * fabs(step.usually) &&
	    fabs(step.usually) <= SAME_RATIO * fabs(step.at_fault)) {
		step.event = NULL;
	}
	return step;
}

static cp_path_step *describe_events(const path_finder *finder)
{
	g_autofree size_t *worst_first = cp_rows_by_badness(finder->study);
	cp_path_step *steps = g_new0(cp_path_step, cp_graph_node_count(finder->graph));

	for (size_t node = 0; node < cp_graph_node_count(finder->graph); node++) {
		const cp_column *column = cp_graph_node(finder->graph, node)->column;

		if (column && cp_column_role(column) == CP_ROLE_EVENT) {
			steps[node] = describe_event(finder, column, worst_first);
		}
	}
	return steps;
}

static void keep_current(path_finder *finder, double strength)
{
	cp_path path = finder->current;

	path.share = strength;
	path.steps = g_array_copy(finder->current.steps);
	g_array_append_val(finder->paths, path);
}

static void follow_edges(path_finder *finder, size_t node, double strength)
{
	GArray *steps = finder->current.steps;

	for (size_t index = 0; index < cp_graph_edge_count(finder->graph); index++) {
		const cp_edge *edge = cp_graph_edge(finder->graph, index);
		const double reach = strength * fmin(fabs(edge->weight), 1);

		if (edge->from != node || reach < LEAST_STRENGTH ||
		    finder->paths->len >= MAX_PATHS_FOUND) {
			continue;
		}
		if (edge->to == finder->goal) {
			keep_current(finder, reach);
		} else if (finder->steps[edge->to].event && steps->len < MAX_EVENTS_ON_PATH) {
			g_array_append_val(steps, finder->steps[edge->to]);
			follow_edges(finder, edge->to, reach);
			g_array_set_size(steps, steps->len - 1);
		}
	}
}

static size_t node_of(const path_finder *finder, const cp_column *column)
{
	return cp_graph_find(finder->graph, cp_study_label(finder->study, column));
}

static void add_paths(path_finder *finder, const cp_cause *cause, size_t objective)
{
	const size_t first = finder->paths->len;
	double total_strength = 0;

	finder->current.variable = cause->variable;
	finder->current.objective = objective;
	finder->goal = node_of(finder, cp_study_objective(finder->study, objective));
	follow_edges(finder, node_of(finder, cp_variable_column(finder->study, cause->variable)),
		     1);
	if (finder->paths->len == first) {
		keep_current(finder, 1);
	}
	for (size_t index = first; index < finder->paths->len; index++) {
		total_strength += g_array_index(finder->paths, cp_path, index).share;
	}
	for (size_t index = first; index < finder->paths->len; index++) {
		g_array_index(finder->paths, cp_path, index).share *=
			cause->shares[objective] / total_strength;
	}
}

/* Such as the time in which the window's thread waits for those that do its work. */
static gboolean spans_windows(const cp_study *study, const cp_column *event)
{
	const cp_column *duration = cp_table_lookup(cp_study_table(study), CP_DURATION_HEADER);
	size_t count = 0;

	if (!duration || !cp_column_is_numeric(duration) || !cp_column_is_numeric(event) ||
	    cp_column_get_kind(event) != CP_KIND_TIME) {
		return FALSE;
	}
	for (size_t row = 0; row < cp_study_row_count(study); row++) {
		count += cp_column_numbers(event)[row] >=
			 NEARLY_ALL * cp_column_numbers(duration)[row];
	}
	return count >= NEARLY_ALL * cp_study_row_count(study);
}

static void forbid_effects(GString *edges, const cp_column *column)
{
	cp_graph_append_quoted(edges, cp_column_header(column));
	g_string_append(edges, "->\"*\" ");
}

/* Two measures of one thing, such as wall and CPU time, would stand between events and objective.
 */
static cp_graph *learn_graph(const cp_study *study, uint64_t seed)
{
	g_autoptr(GString) edges = g_string_new(NULL);
	const char *forbidden[] = {NULL, NULL};

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_METRIC); index++) {
		forbid_effects(edges, cp_study_column(study, CP_ROLE_METRIC, index));
	}
	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		const cp_column *event = cp_study_column(study, CP_ROLE_EVENT, index);

		if (spans_windows(study, event)) {
			forbid_effects(edges, event);
		}
	}
	forbidden[0] = edges->str;
	return cp_graph_learn(study, &(cp_learning){.forbidden = forbidden, .seed = seed}, NULL,
			      NULL);
}

static void clear_path(void *data)
{
	g_array_unref(((cp_path *)data)->steps);
}

static int compare_shares(const void *left, const void *right)
{
	const double difference = ((const cp_path *)right)->share - ((const cp_path *)left)->share;

	return (difference > 0) - (difference < 0);
}

GArray *cp_find_paths(const cp_study *study, const cp_fault *fault, const GArray *causes,
		      uint64_t seed)
{
	g_autoptr(cp_graph) graph = causes->len > 0 ? learn_graph(study, seed) : NULL;
	g_autoptr(GArray) steps_so_far = g_array_new(FALSE, FALSE, sizeof(cp_path_step));
	GArray *paths = g_array_new(FALSE, FALSE, sizeof(cp_path));
	path_finder finder = {study, fault, graph, .paths = paths, .current.steps = steps_so_far};
	g_autofree cp_path_step *steps = graph ? describe_events(&finder) : NULL;

	finder.steps = steps;
	g_array_set_clear_func(paths, clear_path);
	for (size_t index = 0; graph && index < causes->len; index++) {
		for (size_t objective = 0; objective < cp_study_objective_count(study);
		     objective++) {
			add_paths(&finder, &g_array_index(causes, cp_cause, index), objective);
		}
	}
	g_array_sort(paths, compare_shares);
	while (paths->len > MAX_PATHS_SHOWN ||
	       (paths->len > 0 &&
		g_array_index(paths, cp_path, paths->len - 1).share < LEAST_SHARE)) {
		g_array_remove_index(paths, paths->len - 1);
	}
	return paths;
}
