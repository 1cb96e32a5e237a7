/* SPDX-License-Identifier: MIT */
#include "analysis/requests/cycles.h"

#include <math.h>

/* A client that makes more calls than this between pauses has no rounds but its calls. */
#define MAX_CALLS_PER_ROUND 20

static gboolean is_message(const cp_traced_step *step)
{
	return step->kind == CP_STEP_CALL || step->kind == CP_STEP_SEND;
}

/* The steps at which rounds begin. No answer is outstanding there, and a call came before. */
static GArray *find_cuts(const cp_request *client, gboolean at_pauses)
{
	GArray *cuts = g_array_new(FALSE, FALSE, sizeof(size_t));
	gboolean has_called = TRUE;
	int outstanding = 0;

	for (size_t index = 0; index < client->steps->len; index++) {
		const cp_traced_step *step = cp_request_step(client, index);

		if (step->is_void) {
			continue;
		}
		if ((at_pauses ? step->kind == CP_STEP_SLEEP : is_message(step)) && has_called &&
		    outstanding == 0) {
			g_array_append_val(cuts, index);
			has_called = FALSE;
		}
		has_called |= is_message(step);
		outstanding += (step->kind == CP_STEP_CALL) - (step->kind == CP_STEP_AWAIT);
	}
	return cuts;
}

void cp_cut_rounds(cp_request *client, const GArray *periods, GArray *rounds)
{
	g_autoptr(GArray) pauses = find_cuts(client, TRUE);
	g_autoptr(GArray) calls = find_cuts(client, FALSE);
	const GArray *cuts =
		(size_t)pauses->len * MAX_CALLS_PER_ROUND >= calls->len ? pauses : calls;
	const cp_period *period = (const cp_period *)periods->data;
	const cp_period *last = period + periods->len - 1;

	for (size_t index = 1; index < cuts->len; index++) {
		cp_excerpt round = {
			.request = client,
			.first = g_array_index(cuts, size_t, index - 1),
			.end = g_array_index(cuts, size_t, index),
		};

		round.begin_ns = cp_request_step(client, round.first)->time_ns;
		round.end_ns = cp_request_step(client, round.end)->time_ns;
		while (period < last && period->end_ns < round.end_ns) {
			period++;
		}
		round.deadline_ns = period->end_ns;
		if (period->begin_ns <= round.begin_ns && round.begin_ns < round.end_ns &&
		    round.end_ns <= period->end_ns) {
			g_array_append_val(rounds, round);
		}
	}
}

static int compare_periods(const void *left, const void *right)
{
	int64_t left_ns = ((const cp_period *)left)->begin_ns;
	int64_t right_ns = ((const cp_period *)right)->begin_ns;

	return (left_ns > right_ns) - (left_ns < right_ns);
}

void cp_merge_periods(GArray *periods)
{
	cp_period *list = (cp_period *)periods->data;
	size_t count = 0;

	g_array_sort(periods, compare_periods);
	for (size_t index = 0; index < periods->len; index++) {
		if (count > 0 && list[index].begin_ns <= list[count - 1].end_ns) {
			list[count - 1].end_ns = MAX(list[count - 1].end_ns, list[index].end_ns);
		} else {
			list[count++] = list[index];
		}
	}
	g_array_set_size(periods, count);
}

static double response_of(const cp_excerpt *round)
{
	const cp_traced_step *call = NULL;
	const cp_traced_step *answer = NULL;

	for (size_t index = round->first; index < round->end; index++) {
		const cp_traced_step *step = cp_request_step(round->request, index);

		if (step->kind == CP_STEP_CALL && !call) {
			call = step;
		} else if (step->kind == CP_STEP_AWAIT && !step->is_void) {
			answer = step;
		}
	}
	return call && answer ? (double)(answer->time_ns - call->time_ns) : NAN;
}

static cp_traced_load measure(const cp_excerpt *rounds, size_t count)
{
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(cp_period));
	cp_traced_load load = {.requests = count};
	size_t answered = 0;

	for (size_t index = 0; index < count; index++) {
		const cp_excerpt *round = &rounds[index];
		cp_period span = {.begin_ns = round->begin_ns, .end_ns = round->end_ns};
		double response_ns = response_of(round);

		g_array_append_val(spans, span);
		load.clients += (double)(round->end_ns - round->begin_ns);
		if (!isnan(response_ns)) {
			load.response_ns += response_ns;
			answered++;
		}
	}
	cp_merge_periods(spans);
	for (size_t index = 0; index < spans->len; index++) {
		const cp_period *span = &g_array_index(spans, cp_period, index);

		load.span_ns += (double)(span->end_ns - span->begin_ns);
	}
	load.clients /= load.span_ns;
	load.throughput_per_s = 1e9 * (double)load.requests / load.span_ns;
	load.response_ns = answered > 0 ? load.response_ns / (double)answered : NAN;
	return load;
}

static int compare_deadlines(const void *left, const void *right)
{
	int64_t left_ns = ((const cp_excerpt *)left)->deadline_ns;
	int64_t right_ns = ((const cp_excerpt *)right)->deadline_ns;

	return (left_ns > right_ns) - (left_ns < right_ns);
}

cp_traced_load cp_measure_rounds(const GArray *rounds)
{
	g_autoptr(GArray) sorted = g_array_copy((GArray *)rounds);
	g_autoptr(GHashTable) by_clients =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	const cp_excerpt *list = (const cp_excerpt *)sorted->data;
	const GArray *commonest = NULL;
	cp_traced_load load;

	/* The rounds of one period have one deadline. */
	g_array_sort(sorted, compare_deadlines);
	for (size_t first = 0, end = 0; first < sorted->len; first = end) {
		void *clients;
		GArray *alike;

		while (end < sorted->len && list[end].deadline_ns == list[first].deadline_ns) {
			end++;
		}
		clients = GINT_TO_POINTER(lround(measure(&list[first], end - first).clients));
		alike = g_hash_table_lookup(by_clients, clients);
		if (!alike) {
			alike = g_array_new(FALSE, FALSE, sizeof(cp_excerpt));
			g_hash_table_insert(by_clients, clients, alike);
		}
		g_array_append_vals(alike, &list[first], end - first);
		commonest = !commonest || alike->len > commonest->len ? alike : commonest;
	}
	load = measure((const cp_excerpt *)commonest->data, commonest->len);
	load.requests = sorted->len;
	load.span_ns = measure(list, sorted->len).span_ns;
	return load;
}
