/* SPDX-License-Identifier: MIT */
/*
 * Fast Causal Inference (Spirtes, Meek and Richardson, 1995). Within a depth the neighbours are
 * held still, so that the order of the pairs does not matter (Colombo and Maathuis, 2014).
 */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_combination.h>
#include <math.h>
#include <string.h>

#include "analysis/causal/graph/encode.h"
#include "analysis/causal/graph/learner.h"

#define DEFAULT_ALPHA 0.01
#define MAX_DEPTH 10

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_combination, gsl_combination_free)

typedef struct {
	size_t tests;
	/* The largest separator that is sought beyond a node's neighbours. */
	size_t far_depth;
} allowance;

static const allowance allowances[] = {
	[CP_EFFORT_QUICK] = {3000000, 2},
	[CP_EFFORT_NORMAL] = {40000000, 3},
	[CP_EFFORT_THOROUGH] = {600000000, 5},
};

typedef struct {
	const cp_problem *problem;
	const cp_graph *nodes;
	cp_pag *pag;
	double alpha;
	size_t tests_left;
	double *scratch;
	/* A row for each node: which others may be in a set that separates it from a neighbour. */
	guint8 *candidates;
} inference;

typedef struct {
	double p_value;
	size_t nodes[MAX_DEPTH + 2];
} separation;

/* Tests the last two nodes given the others: by Fisher's z, or with levels by Bartlett's test. */
static double test_independence(inference *state, const size_t *nodes, size_t count)
{
	const cp_moments *moments = state->problem->moments;
	const size_t left_width = cp_moments_width(moments, nodes[count - 2]);
	const size_t right_width = cp_moments_width(moments, nodes[count - 1]);
	const size_t side = cp_moments_span(moments, nodes, count);
	const double freedom = (double)moments->row_count - side - 1;
	size_t without_left[MAX_DEPTH + 2];
	double log_ratio;

	state->tests_left -= state->tests_left > 0;
	if (freedom < 1) {
		return 0;
	}
	if (left_width + right_width == 2) {
		const double *last_row = state->scratch + side * (side - 1);

		cp_moments_gather(moments, nodes, count, state->scratch);
		cp_small_cholesky(state->scratch, side);
		return erfc(asinh(fabs(last_row[side - 2]) / last_row[side - 1]) *
			    sqrt(freedom / 2));
	}
	memcpy(without_left, nodes, count * sizeof(*nodes));
	without_left[count - 2] = nodes[count - 1];
	log_ratio = cp_moments_log_residual(moments, without_left, count - 1, state->scratch) -
		    cp_moments_log_residual(moments, nodes, count, state->scratch);
	return gsl_cdf_chisq_Q((freedom + (left_width + right_width - 1) / 2.0) * log_ratio,
			       left_width * right_width);
}

/* Keeps the set of `depth` candidates of `node` that best separates it from `other`. */
static void seek_separator(inference *state, size_t node, size_t other, size_t depth,
			   separation *best)
{
	const cp_knowledge *knowledge = state->problem->knowledge;
	const size_t count = state->pag->count;
	g_autofree size_t *pool = g_new(size_t, count);
	g_autoptr(gsl_combination) subset = NULL;
	separation trial;
	size_t pool_size = 0;

	for (size_t candidate = 0; depth > 0 && candidate < count; candidate++) {
		/* A least separator holds only causes of the pair. */
		if (state->candidates[node * count + candidate] && candidate != other &&
		    !(cp_knowledge_precedes(knowledge, node, candidate) &&
		      cp_knowledge_precedes(knowledge, other, candidate))) {
			pool[pool_size++] = candidate;
		}
	}
	if (pool_size < depth) {
		return;
	}
	subset = gsl_combination_calloc(MAX(pool_size, 1), depth);
	trial.nodes[depth] = node;
	trial.nodes[depth + 1] = other;
	do {
		for (size_t index = 0; index < depth; index++) {
			trial.nodes[index] = pool[gsl_combination_get(subset, index)];
		}
		trial.p_value = test_independence(state, trial.nodes, depth + 2);
		if (trial.p_value > best->p_value) {
			*best = trial;
		}
	} while (state->tests_left > 0 && gsl_combination_next(subset) == GSL_SUCCESS);
}

static void remove_separable_edges(inference *state, size_t depth)
{
	const cp_knowledge *knowledge = state->problem->knowledge;

	for (size_t right = 0; right < state->pag->count; right++) {
		for (size_t left = 0; left < right && state->tests_left > 0; left++) {
			separation best = {.p_value = state->alpha};

			if (!cp_pag_joins(state->pag, left, right) ||
			    cp_knowledge_requires(knowledge, left, right) ||
			    cp_knowledge_requires(knowledge, right, left)) {
				continue;
			}
			seek_separator(state, left, right, depth, &best);
			seek_separator(state, right, left, depth, &best);
			if (best.p_value > state->alpha) {
				cp_pag_separate(state->pag, left, right, best.nodes, depth);
			}
		}
	}
}

/* Possible-D-SEP: what is reached by paths whose inner nodes are colliders or in triangles. */
static void find_far_candidates(const cp_pag *pag, size_t start, guint8 *candidates)
{
	const size_t count = pag->count;
	g_autofree guint8 *is_seen = g_new0(guint8, count * count);
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(size_t));
	const size_t first_step = start * count + start;

	g_array_append_val(steps, first_step);
	for (size_t index = 0; index < steps->len; index++) {
		const size_t last = g_array_index(steps, size_t, index) / count;
		const size_t node = g_array_index(steps, size_t, index) % count;

		for (size_t next = 0; next < count; next++) {
			const size_t step = node * count + next;

			if (cp_pag_joins(pag, node, next) && !is_seen[step] && next != start &&
			    next != last &&
			    (cp_pag_joins(pag, last, next) ||
			     (cp_pag_mark(pag, last, node) == CP_MARK_ARROW &&
			      cp_pag_mark(pag, next, node) == CP_MARK_ARROW))) {
				is_seen[step] = candidates[next] = TRUE;
				g_array_append_val(steps, step);
			}
		}
	}
}

static gboolean is_setting(const inference *state, size_t node)
{
	return cp_column_is_setting(cp_graph_node(state->nodes, node)->column);
}

/* As everywhere else, nothing hidden is taken to cause both a setting and what is measured. */
static void orient_by_knowledge(inference *state)
{
	const cp_knowledge *knowledge = state->problem->knowledge;

	cp_pag_forget_marks(state->pag);
	for (size_t from = 0; from < state->pag->count; from++) {
		for (size_t to = 0; to < state->pag->count; to++) {
			if (cp_knowledge_allows(knowledge, to, from)) {
				continue;
			}
			if (!cp_knowledge_allows(knowledge, from, to)) {
				cp_pag_cut(state->pag, from, to);
			}
			cp_pag_decide(state->pag, from, to, CP_MARK_ARROW);
			if (cp_knowledge_requires(knowledge, from, to) ||
			    (is_setting(state, from) && !is_setting(state, to))) {
				cp_pag_decide(state->pag, to, from, CP_MARK_TAIL);
			}
		}
	}
	cp_pag_orient_colliders(state->pag);
}

static void find_skeleton(inference *state)
{
	const size_t count = state->pag->count;
	g_autofree guint8 *is_dependent = NULL;

	remove_separable_edges(state, 0);
	is_dependent = g_memdup2(state->pag->marks, count * count);
	for (size_t depth = 1; depth <= MAX_DEPTH; depth++) {
		memcpy(state->candidates, state->pag->marks, count * count);
		remove_separable_edges(state, depth);
	}
	orient_by_knowledge(state);
	for (size_t node = 0; node < count && state->tests_left > 0; node++) {
		guint8 *candidates = state->candidates + node * count;

		find_far_candidates(state->pag, node, candidates);
		/* A cause of the node or of a neighbour depends on one of them. */
		for (size_t far = 0; far < count; far++) {
			gboolean is_tied = is_dependent[node * count + far];

			for (size_t near = 0; candidates[far] && !is_tied && near < count; near++) {
				is_tied = cp_pag_joins(state->pag, node, near) &&
					  is_dependent[near * count + far];
			}
			candidates[far] = candidates[far] && is_tied;
		}
	}
	for (size_t depth = 1; depth <= allowances[state->problem->learning->effort].far_depth;
	     depth++) {
		remove_separable_edges(state, depth);
	}
}

static void add_edge(cp_graph *graph, const cp_pag *pag, const guint8 *plain_marks, size_t left,
		     size_t right)
{
	const gboolean is_reversed = cp_pag_mark(pag, left, right) != CP_MARK_ARROW &&
				     cp_pag_mark(pag, right, left) == CP_MARK_ARROW;
	const size_t from = is_reversed ? right : left;
	const size_t to = is_reversed ? left : right;
	const cp_mark start = cp_pag_mark(pag, to, from);
	const cp_mark end = cp_pag_mark(pag, from, to);
	static const cp_edge_kind with_arrowhead[] = {
		[CP_MARK_CIRCLE] = CP_EDGE_HALF_OPEN,
		[CP_MARK_ARROW] = CP_EDGE_BIDIRECTED,
		[CP_MARK_TAIL] = CP_EDGE_DIRECTED,
	};
	/* A tail facing a circle has no symbol of its own, and o-o says nothing false of it. */
	const cp_edge_kind without =
		start == CP_MARK_TAIL && end == CP_MARK_TAIL ? CP_EDGE_UNDIRECTED : CP_EDGE_OPEN;
	cp_edge *edge = cp_graph_add_edge(graph, from, to,
					  end == CP_MARK_ARROW ? with_arrowhead[start] : without);

	edge->is_entropic = plain_marks[to * pag->count + from] != start ||
			    plain_marks[from * pag->count + to] != end;
}

gboolean cp_learn_by_fci(const cp_problem *problem, cp_graph *graph)
{
	const size_t count = problem->moments->node_count;
	const size_t max_side = (size_t)(MAX_DEPTH + 2) * CP_MAX_NODE_WIDTH;
	g_autoptr(cp_pag) pag = cp_pag_new(count);
	g_autofree double *scratch = g_new(double, max_side *max_side);
	g_autofree guint8 *candidates = g_new0(guint8, count * count);
	g_autofree guint8 *plain_marks = NULL;
	inference state = {
		.problem = problem,
		.nodes = graph,
		.pag = pag,
		.alpha = problem->learning->alpha > 0 ? problem->learning->alpha : DEFAULT_ALPHA,
		.tests_left = allowances[problem->learning->effort].tests + count * count,
		.scratch = scratch,
		.candidates = candidates,
	};

	find_skeleton(&state);
	orient_by_knowledge(&state);
	cp_pag_apply_rules(pag);
	plain_marks = g_memdup2(pag->marks, count * count);
	if (!problem->learning->is_raw) {
		cp_resolve_circles(pag, problem);
	}
	for (size_t right = 0; right < count; right++) {
		for (size_t left = 0; left < right; left++) {
			if (cp_pag_joins(pag, left, right)) {
				add_edge(graph, pag, plain_marks, left, right);
			}
		}
	}
	return state.tests_left > 0;
}
