/* SPDX-License-Identifier: MIT */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "analysis/causal/graph/encode.h"
#include "analysis/causal/graph/learner.h"
#include "analysis/stats/summary.h"
#include "base/numerics.h"

#define MAX_STATES (CP_MAX_NODE_WIDTH + 1)
#define BIN_COUNT 8
#define LEAST_STATES 3
#define ROWS_PER_CELL 4
#define RESAMPLES 40
#define LEAST_GAP_BITS 0.15
#define MAX_HIDDEN_STATES 3
#define HIDDEN_STARTS 4
#define HIDDEN_ROUNDS 200
/* A hidden cause must be this much simpler than either of its effects. */
#define SIMPLICITY 0.8

/* The joint distribution of two nodes. */
typedef struct {
	size_t rows;
	size_t columns;
	double cells[MAX_STATES * MAX_STATES];
} joint;

typedef struct {
	guint8 *states;
	size_t state_count;
	gboolean is_binned;
} coding;

/* P(z), P(x | z) and P(y | z) for a hidden z that makes x and y independent. */
typedef struct {
	size_t count;
	double shares[MAX_HIDDEN_STATES];
	double left[MAX_HIDDEN_STATES][MAX_STATES];
	double right[MAX_HIDDEN_STATES][MAX_STATES];
} mixture;

static double surprise(double share)
{
	return share > 0 ? -share * log2(share) : 0;
}

static double entropy(const double *shares, size_t count)
{
	double bits = 0;

	for (size_t index = 0; index < count; index++) {
		bits += surprise(shares[index]);
	}
	return bits;
}

/* A state for each distinct value if those are few, and else for each of some equal shares. */
static coding code_node(const cp_problem *problem, size_t node)
{
	const size_t rows = problem->moments->row_count;
	const double *values = problem->values + problem->moments->first[node] * rows;
	g_autofree double *keys = g_new0(double, rows);
	g_autofree size_t *order = NULL;
	coding result = {.states = g_new(guint8, rows)};
	size_t distinct = 1;
	size_t bin = 0;

	for (size_t column = 0; column < cp_moments_width(problem->moments, node); column++) {
		for (size_t row = 0; row < rows; row++) {
			keys[row] += values[column * rows + row] * exp2(column);
		}
	}
	order = cp_sort_order(keys, rows);
	for (size_t rank = 1; rank < rows; rank++) {
		distinct += keys[order[rank]] != keys[order[rank - 1]];
	}
	result.is_binned = distinct > MAX_STATES;
	for (size_t rank = 0; rank < rows; rank++) {
		if (rank == 0 || (keys[order[rank]] != keys[order[rank - 1]] &&
				  (!result.is_binned || rank * BIN_COUNT / rows > bin))) {
			bin = rank * BIN_COUNT / rows;
			result.state_count++;
		}
		result.states[order[rank]] = result.state_count - 1;
	}
	return result;
}

static joint transposed(const joint *pair)
{
	joint result = {.rows = pair->columns, .columns = pair->rows};

	for (size_t cell = 0; cell < pair->rows * pair->columns; cell++) {
		result.cells[cell % pair->columns * pair->rows + cell / pair->columns] =
			pair->cells[cell];
	}
	return result;
}

static double row_total(const joint *pair, size_t row)
{
	return cp_mean(pair->cells + row * pair->columns, pair->columns) * pair->columns;
}

static double row_entropy(const joint *pair)
{
	double bits = 0;

	for (size_t row = 0; row < pair->rows; row++) {
		bits += surprise(row_total(pair, row));
	}
	return bits;
}

/* H(X) + H(E) for the simplest noise with Y = f(X, E), by greedy minimum-entropy coupling. */
static double bits_if_rows_cause(const joint *pair)
{
	joint rest = {.columns = pair->columns};
	double bits = row_entropy(pair);
	double mass = 1;

	for (size_t row = 0; row < pair->rows; row++) {
		const double total = row_total(pair, row);

		for (size_t column = 0; total > 0 && column < pair->columns; column++) {
			rest.cells[rest.rows * rest.columns + column] =
				pair->cells[row * pair->columns + column] / total;
		}
		rest.rows += total > 0;
	}
	while (mass > 1e-9) {
		double *largest[MAX_STATES];

		mass = 1;
		for (size_t row = 0; row < rest.rows; row++) {
			double *cells = rest.cells + row * rest.columns;

			largest[row] = cells + gsl_stats_max_index(cells, 1, rest.columns);
			mass = fmin(mass, *largest[row]);
		}
		for (size_t row = 0; row < rest.rows; row++) {
			*largest[row] -= mass;
		}
		bits += surprise(mass);
	}
	return bits;
}

static gboolean do_rows_cause(const joint *pair, size_t row_count, gsl_rng *random)
{
	const size_t cell_count = pair->rows * pair->columns;
	unsigned counts[MAX_STATES * MAX_STATES];
	joint resample = *pair;

	for (size_t round = 0; round <= RESAMPLES; round++) {
		const joint reverse = transposed(&resample);

		if (bits_if_rows_cause(&reverse) - bits_if_rows_cause(&resample) < LEAST_GAP_BITS) {
			return FALSE;
		}
		gsl_ran_multinomial(random, cell_count, row_count, pair->cells, counts);
		for (size_t cell = 0; cell < cell_count; cell++) {
			resample.cells[cell] = (double)counts[cell] / row_count;
		}
	}
	return TRUE;
}

static double share_of(const mixture *model, size_t state, size_t row, size_t column)
{
	return model->shares[state] * model->left[state][row] * model->right[state][column];
}

/* One round of EM. Returns the divergence, in nats, of the old model from the pair. */
static double refine_mixture(mixture *model, const joint *pair)
{
	mixture next = {.count = model->count};
	double divergence = 0;

	for (size_t cell = 0; cell < pair->rows * pair->columns; cell++) {
		const size_t row = cell / pair->columns;
		const size_t column = cell % pair->columns;
		double fitted = 0;

		for (size_t state = 0; state < model->count; state++) {
			fitted += share_of(model, state, row, column);
		}
		for (size_t state = 0; pair->cells[cell] > 0 && state < model->count; state++) {
			const double part =
				pair->cells[cell] * share_of(model, state, row, column) / fitted;

			next.shares[state] += part;
			next.left[state][row] += part;
			next.right[state][column] += part;
			divergence += part * log(pair->cells[cell] / fitted);
		}
	}
	for (size_t state = 0; state < next.count; state++) {
		for (size_t value = 0; value < MAX_STATES && next.shares[state] > 0; value++) {
			next.left[state][value] /= next.shares[state];
			next.right[state][value] /= next.shares[state];
		}
	}
	*model = next;
	return divergence;
}

/* The entropy of a hidden cause with `count` states that accounts for the pair, or infinity. */
static double hidden_bits(const joint *pair, size_t count, size_t row_count, gsl_rng *random)
{
	const double freedom = (double)(pair->rows - count) * (pair->columns - count);
	double least = INFINITY;

	for (size_t start = 0; start < HIDDEN_STARTS; start++) {
		mixture model = {.count = count};
		double divergence = 0;

		for (size_t state = 0; state < count; state++) {
			model.shares[state] = 1;
			for (size_t value = 0; value < MAX_STATES; value++) {
				model.left[state][value] = gsl_rng_uniform_pos(random);
				model.right[state][value] = gsl_rng_uniform_pos(random);
			}
		}
		for (size_t round = 0; round < HIDDEN_ROUNDS; round++) {
			divergence = refine_mixture(&model, pair);
		}
		if (gsl_cdf_chisq_Q(2 * row_count * divergence, freedom) > 0.01) {
			least = fmin(least, entropy(model.shares, count));
		}
	}
	return least;
}

/*
 * A few states can mimic any weak dependence, so they count as a cause only if the two nodes
 * share a good part of their entropy.
 */
static gboolean has_simple_hidden_cause(const joint *pair, size_t row_count, gsl_rng *random)
{
	const joint reverse = transposed(pair);
	const double shared = row_entropy(pair) + row_entropy(&reverse) -
			      entropy(pair->cells, pair->rows * pair->columns);
	const double limit =
		fmin(SIMPLICITY * fmin(row_entropy(pair), row_entropy(&reverse)), 3 * shared);

	for (size_t count = 2;
	     count <= MAX_HIDDEN_STATES && 2 * count <= MIN(pair->rows, pair->columns); count++) {
		if (hidden_bits(pair, count, row_count, random) < limit) {
			return TRUE;
		}
	}
	return FALSE;
}

static size_t next_child(size_t node, size_t *cursor, const void *data)
{
	const cp_pag *pag = data;

	while (*cursor < pag->count && !cp_pag_is_parent(pag, node, *cursor)) {
		++*cursor;
	}
	return *cursor < pag->count ? (*cursor)++ : CP_NO_NODE;
}

static gboolean is_ancestor(const cp_pag *pag, size_t from, size_t to)
{
	g_autofree guint8 *is_reached = g_new0(guint8, pag->count);

	is_reached[from] = TRUE;
	cp_mark_reachable(is_reached, pag->count, next_child, pag);
	return is_reached[to];
}

/* Looks at the circle at `from`. */
static void resolve(cp_pag *pag, const cp_problem *problem, const coding *codings, size_t from,
		    size_t to)
{
	const size_t row_count = problem->moments->row_count;
	g_autoptr(gsl_rng) random = cp_random_new(problem->learning->seed, from * pag->count + to);
	joint pair = {.rows = codings[from].state_count, .columns = codings[to].state_count};
	cp_mark mark;

	if (MIN(pair.rows, pair.columns) < LEAST_STATES ||
	    row_count < ROWS_PER_CELL * pair.rows * pair.columns || is_ancestor(pag, to, from)) {
		return;
	}
	for (size_t row = 0; row < row_count; row++) {
		pair.cells[codings[from].states[row] * pair.columns + codings[to].states[row]] +=
			1.0 / row_count;
	}
	if (!codings[from].is_binned && !codings[to].is_binned && !is_ancestor(pag, from, to) &&
	    has_simple_hidden_cause(&pair, row_count, random)) {
		mark = CP_MARK_ARROW;
	} else if (do_rows_cause(&pair, row_count, random)) {
		mark = CP_MARK_TAIL;
	} else {
		return;
	}
	cp_pag_decide(pag, to, from, mark);
	cp_pag_decide(pag, from, to, CP_MARK_ARROW);
	cp_pag_apply_rules(pag);
}

void cp_resolve_circles(cp_pag *pag, const cp_problem *problem)
{
	g_autofree coding *codings = g_new(coding, pag->count);

	for (size_t node = 0; node < pag->count; node++) {
		codings[node] = code_node(problem, node);
	}
	for (size_t from = 0; from < pag->count; from++) {
		for (size_t to = 0; to < pag->count; to++) {
			if (cp_pag_mark(pag, to, from) == CP_MARK_CIRCLE &&
			    cp_pag_mark(pag, from, to) != CP_MARK_TAIL) {
				resolve(pag, problem, codings, from, to);
			}
		}
	}
	for (size_t node = 0; node < pag->count; node++) {
		g_free(codings[node].states);
	}
}
