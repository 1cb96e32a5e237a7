/* SPDX-License-Identifier: MIT */
/*
 * Search over causal orders. Each node takes its best parents among those before it, and each in
 * turn moves to its best place (BOSS: Andrews and others, NeurIPS 2023). Parents are updated from
 * the previous ones, the first order follows the correlations, and the best order is shaken and
 * searched again (FLOP: Wienöbst, Henckel and Weichwald, 2025).
 */
#include <math.h>
#include <string.h>

#include "analysis/causal/graph/families.h"
#include "base/numerics.h"

/* Equivalent orders differ by rounding, which must not choose between them. */
#define LEAST_IMPROVEMENT 1e-2
#define MAX_STEPS 200
#define WORK_PER_SWAP 100

typedef struct {
	size_t restarts;
	double work;
} order_limits;

static const order_limits limits[] = {
	[CP_EFFORT_QUICK] = {8, 8e9},
	[CP_EFFORT_NORMAL] = {40, 1e11},
	[CP_EFFORT_THOROUGH] = {400, 2e12},
};

typedef struct {
	const cp_problem *problem;
	cp_families *families;
	size_t count;
	size_t *order;
	size_t *place;
	/* A family per node, then the same for the best order so far, then for a move to undo. */
	const cp_family **current;
	const cp_family **best;
	const cp_family **saved;
	size_t *best_order;
	size_t swap_count;
} search;

static gboolean has_effort_left(const search *state)
{
	return cp_families_work(state->families) + (double)WORK_PER_SWAP * state->swap_count <
	       limits[state->problem->learning->effort].work;
}

static size_t best_addition(const search *state, const cp_family *family)
{
	const size_t place = state->place[family->node];
	size_t best = CP_NO_NODE;
	float best_gain = 0;

	for (size_t index = 0; index < family->addition_count; index++) {
		const cp_addition addition = family->additions[index];

		if (addition.gain > best_gain && state->place[addition.node] < place) {
			best_gain = addition.gain + LEAST_IMPROVEMENT;
			best = addition.node;
		}
	}
	return best;
}

/* Adds and removes parents until no single change helps. */
static const cp_family *settle(const search *state, const cp_family *family)
{
	for (size_t step = 0; step < MAX_STEPS; step++) {
		size_t change = best_addition(state, family);

		change = change != CP_NO_NODE ? change : family->removal;
		if (change == CP_NO_NODE) {
			break;
		}
		family = cp_families_toggle(state->families, family, change);
	}
	return family;
}

static void exchange(search *state, size_t left, size_t right)
{
	const size_t node = state->order[left];

	state->order[left] = state->order[right];
	state->order[right] = node;
	state->place[state->order[left]] = left;
	state->place[node] = right;
}

/* Swaps the node at `place` with the next one, and returns the change in the score. */
static double swap_with_next(search *state, size_t place)
{
	const size_t sinking = state->order[place];
	const size_t rising = state->order[place + 1];
	const cp_family **current = state->current;
	const double before = current[sinking]->score + current[rising]->score;

	exchange(state, place, place + 1);
	state->swap_count++;
	if (cp_family_wants(current[sinking], rising)) {
		current[sinking] = settle(
			state, cp_families_toggle(state->families, current[sinking], rising));
	}
	if (cp_family_has(current[rising], sinking)) {
		current[rising] = settle(
			state, cp_families_toggle(state->families, current[rising], sinking));
	}
	return current[sinking]->score + current[rising]->score - before;
}

/* Moves a node one place, unless knowledge or the end of the order is in the way. */
static gboolean step_node(search *state, size_t node, gboolean forwards, double *change)
{
	const size_t place = forwards ? state->place[node] : state->place[node] - 1;

	if (place >= state->count - 1 ||
	    cp_knowledge_precedes(state->problem->knowledge, state->order[place],
				  state->order[place + 1])) {
		return FALSE;
	}
	*change += swap_with_next(state, place);
	return TRUE;
}

static void put_back(search *state, size_t node, size_t home)
{
	while (state->place[node] != home) {
		const size_t place = state->place[node];

		exchange(state, place, place < home ? place + 1 : place - 1);
	}
	memcpy(state->current, state->saved, state->count * sizeof(*state->saved));
}

/* Tries a node in every place, leaves it in the best, and says whether that is a new one. */
static gboolean reinsert(search *state, size_t node)
{
	const size_t home = state->place[node];
	size_t best_place = home;
	double best_change = 0;

	memcpy(state->saved, state->current, state->count * sizeof(*state->saved));
	for (gboolean forwards = FALSE; forwards <= TRUE; forwards++) {
		double change = 0;

		while (step_node(state, node, forwards, &change)) {
			if (change < best_change - LEAST_IMPROVEMENT) {
				best_change = change;
				best_place = state->place[node];
			}
		}
		put_back(state, node, home);
	}
	while (state->place[node] != best_place) {
		step_node(state, node, best_place > home, &best_change);
	}
	return best_place != home;
}

/* FALSE if the effort ran out first. */
static gboolean descend(search *state)
{
	g_autofree size_t *turns = g_new(size_t, state->count);
	gboolean has_moved = TRUE;

	while (has_moved) {
		has_moved = FALSE;
		memcpy(turns, state->order, state->count * sizeof(*turns));
		for (size_t turn = 0; turn < state->count; turn++) {
			if (!has_effort_left(state)) {
				return FALSE;
			}
			cp_families_trim(state->families, state->current, 2 * state->count);
			has_moved |= reinsert(state, turns[turn]);
		}
	}
	return TRUE;
}

static gboolean is_ready(const search *state, size_t node, size_t placed)
{
	for (size_t place = placed; place < state->count; place++) {
		if (cp_knowledge_precedes(state->problem->knowledge, state->order[place], node)) {
			return FALSE;
		}
	}
	return TRUE;
}

/*
 * Next comes the node that is most correlated with one already placed. Neighbours then stand close
 * together, so that weak and distant ancestors need not be found first.
 */
static void choose_first_order(search *state)
{
	const cp_moments *moments = state->problem->moments;
	const size_t side = moments->column_count;
	g_autofree double *closeness = g_new0(double, state->count);

	for (size_t node = 0; node < state->count; node++) {
		state->order[node] = state->place[node] = node;
	}
	for (size_t placed = 0; placed < state->count; placed++) {
		size_t next = CP_NO_NODE;

		for (size_t node = 0; node < state->count; node++) {
			if (state->place[node] >= placed &&
			    (next == CP_NO_NODE || closeness[node] > closeness[next] + 1e-9) &&
			    is_ready(state, node, placed)) {
				next = node;
			}
		}
		exchange(state, placed, state->place[next]);
		for (size_t node = 0; node < state->count; node++) {
			const size_t row = moments->first[next];
			const size_t column = moments->first[node];
			const double *covariance = moments->covariance;

			closeness[node] =
				fmax(closeness[node], pow(covariance[row * side + column], 2) /
							      covariance[row * side + row] /
							      covariance[column * side + column]);
		}
	}
	for (size_t node = 0; node < state->count; node++) {
		state->current[node] = settle(state, cp_families_least(state->families, node));
	}
}

static void shake(search *state, gsl_rng *random)
{
	const size_t move_count = 2 * (size_t)ceil(log(state->count));

	for (size_t move = 0; move < move_count; move++) {
		const size_t node = gsl_rng_uniform_int(random, state->count);
		const size_t goal = gsl_rng_uniform_int(random, state->count);
		double change = 0;

		while (state->place[node] != goal &&
		       step_node(state, node, goal > state->place[node], &change)) {
		}
	}
}

/* Makes the better of the current and the best order both. */
static void keep_better(search *state)
{
	const size_t count = state->count;
	double change = 0;

	for (size_t node = 0; node < count; node++) {
		change += state->best[node] ? state->current[node]->score - state->best[node]->score
					    : -INFINITY;
	}
	if (change < LEAST_IMPROVEMENT) {
		memcpy(state->best, state->current, count * sizeof(*state->best));
		memcpy(state->best_order, state->order, count * sizeof(*state->order));
		return;
	}
	memcpy(state->current, state->best, count * sizeof(*state->best));
	for (size_t place = 0; place < count; place++) {
		state->order[place] = state->best_order[place];
		state->place[state->order[place]] = place;
	}
}

gboolean cp_learn_by_order(const cp_problem *problem, cp_graph *graph)
{
	const size_t count = problem->moments->node_count;
	g_autoptr(cp_families) families = cp_families_new(problem);
	g_autoptr(gsl_rng) random = cp_random_new(problem->learning->seed, 1);
	g_autofree size_t *places = g_new(size_t, 3 * count);
	g_autofree const cp_family **chosen = g_new0(const cp_family *, 3 * count);
	search state = {
		.problem = problem,
		.families = families,
		.count = count,
		.order = places,
		.place = places + count,
		.best_order = places + 2 * count,
		.current = chosen,
		.best = chosen + count,
		.saved = chosen + 2 * count,
	};
	gboolean has_converged;

	choose_first_order(&state);
	has_converged = descend(&state);
	keep_better(&state);
	for (size_t restart = 0;
	     restart < limits[problem->learning->effort].restarts && has_effort_left(&state);
	     restart++) {
		shake(&state, random);
		descend(&state);
		keep_better(&state);
	}
	for (size_t node = 0; node < count; node++) {
		for (size_t index = 0; index < state.best[node]->parent_count; index++) {
			cp_graph_add_edge(graph, state.best[node]->parents[index], node,
					  CP_EDGE_DIRECTED);
		}
	}
	cp_loosen_reversible_edges(graph, problem->knowledge);
	return has_converged;
}
