/* SPDX-License-Identifier: MIT */
/*
 * NOTEARS (Zheng, Aragam, Ravikumar and Xing, NeurIPS 2018): minimizes
 *
 *     |X - X W|^2 / 2n + lambda |W|_1    subject to    h = trace exp(W o W) - d = 0
 *
 * by an augmented Lagrangian. Each subproblem is solved by proximal Newton steps: with exp(W o W)
 * held still, the constraint is a ridge on each weight, and the columns of W are separate lassos
 * on the covariance matrix. That takes far fewer exponentials than L-BFGS-B does, because no
 * step suffers from the columns' scales.
 */
#include <gsl/gsl_cblas.h>
#include <math.h>
#include <string.h>

#include "analysis/causal/graph/learner.h"
#include "analysis/stats/matrix.h"
#include "analysis/stats/summary.h"

#define ACYCLIC_ENOUGH 1e-8
#define MAX_RHO 1e16
#define MAX_ROUNDS 100
#define MAX_NEWTON_STEPS 200
#define MAX_HALVINGS 30
#define MAX_SWEEPS 30
#define TOLERANCE 1e-6
#define TAYLOR_TERMS 6

/* The weights, with a row for each effect, and what follows from them. */
typedef struct {
	cp_matrix *weights;
	/* exp(S) - I, where S[effect][cause] sums the squared weights between two nodes. */
	cp_matrix *walks;
	double loss;
	double cyclicity;
} estimate;

typedef struct {
	const cp_problem *problem;
	size_t *node_of_column;
	/* For each weight its L1 penalty, which is infinite if the edge is forbidden. */
	cp_matrix *lambdas;
	double rho;
	double alpha;
} lagrangian;

static void free_estimate(estimate *point)
{
	if (point) {
		cp_matrix_free(point->weights);
		cp_matrix_free(point->walks);
		g_free(point);
	}
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(estimate, free_estimate)

static cp_matrix *squared_strengths(const lagrangian *state, const cp_matrix *weights)
{
	const size_t count = state->problem->moments->node_count;
	cp_matrix *squares = cp_matrix_new(count, count);

	for (size_t effect = 0; effect < weights->rows; effect++) {
		const double *row = cp_matrix_row(weights, effect);
		double *sums = cp_matrix_row(squares, state->node_of_column[effect]);

		for (size_t cause = 0; cause < weights->columns; cause++) {
			sums[state->node_of_column[cause]] += row[cause] * row[cause];
		}
	}
	return squares;
}

/* By scaling and squaring. No term is negative, so even a tiny trace keeps all its digits. */
static cp_matrix *exponential_minus_identity(const cp_matrix *matrix)
{
	const size_t cells = matrix->rows * matrix->columns;
	cp_matrix *result = cp_matrix_new(matrix->rows, matrix->columns);
	double norm = 0;
	int squarings;

	for (size_t row = 0; row < matrix->rows; row++) {
		norm = fmax(norm, cblas_dasum(matrix->columns, cp_matrix_row(matrix, row), 1));
	}
	frexp(fmin(2 * norm + 1, 1e30), &squarings);
	for (int step = -TAYLOR_TERMS; step < squarings; step++) {
		const cp_matrix *factor = step < 0 ? matrix : result;
		cp_matrix *next = cp_matrix_times(factor, result);

		/* First Horner's rule, F = A (F + I) / k; then (F + I)^2 - I = F F + 2 F. */
		cblas_daxpy(cells, step < 0 ? 1 : 2, factor->cells, 1, next->cells, 1);
		if (step < 0) {
			cblas_dscal(cells, ldexp(-1.0 / step, -squarings), next->cells, 1);
		}
		cp_matrix_free(result);
		result = next;
	}
	return result;
}

/* Fills the covariance of each column with what the weights leave of an effect. */
static void find_slopes(const cp_moments *moments, const double *weights, size_t effect,
			double *slopes)
{
	const size_t side = moments->column_count;

	memcpy(slopes, moments->covariance + effect * side, side * sizeof(double));
	for (size_t cause = 0; cause < side; cause++) {
		if (weights[cause] != 0) {
			cblas_daxpy(side, -weights[cause], moments->covariance + cause * side, 1,
				    slopes, 1);
		}
	}
}

/* Takes the weights. */
static estimate *evaluate(const lagrangian *state, cp_matrix *weights)
{
	g_autoptr(cp_matrix) squares = squared_strengths(state, weights);
	g_autofree double *slopes = g_new(double, weights->columns);
	estimate *point = g_new0(estimate, 1);

	point->weights = weights;
	point->walks = exponential_minus_identity(squares);
	point->cyclicity = cblas_dasum(squares->rows, point->walks->cells, squares->rows + 1);
	for (size_t effect = 0; effect < weights->rows; effect++) {
		const double *row = cp_matrix_row(weights, effect);
		const double *lambdas = cp_matrix_row(state->lambdas, effect);

		find_slopes(state->problem->moments, row, effect, slopes);
		point->loss += (slopes[effect] - cp_dot(row, slopes, weights->columns)) / 2;
		for (size_t cause = 0; cause < weights->columns; cause++) {
			point->loss += row[cause] != 0 ? lambdas[cause] * fabs(row[cause]) : 0;
		}
	}
	return point;
}

static double value_of(const lagrangian *state, const estimate *point)
{
	return point->loss + (state->alpha + state->rho * point->cyclicity / 2) * point->cyclicity;
}

/* One sweep of coordinate descent. Says whether any weight changed its sign or left or met zero. */
static gboolean sweep(const lagrangian *state, size_t effect, const double *ridges, double *weights)
{
	const cp_moments *moments = state->problem->moments;
	const size_t side = moments->column_count;
	const double *lambdas = cp_matrix_row(state->lambdas, effect);
	g_autofree double *slopes = g_new(double, side);
	gboolean has_changed = FALSE;

	find_slopes(moments, weights, effect, slopes);
	for (size_t cause = 0; cause < side; cause++) {
		const double *covariances = moments->covariance + cause * side;
		const double pull = slopes[cause] + covariances[cause] * weights[cause];
		const double excess = fabs(pull) - lambdas[cause];
		const double next =
			excess > 0 ? copysign(excess, pull) / (covariances[cause] + ridges[cause])
				   : 0;

		if (next != weights[cause]) {
			has_changed |= next * weights[cause] <= 0;
			cblas_daxpy(side, weights[cause] - next, covariances, 1, slopes, 1);
			weights[cause] = next;
		}
	}
	return has_changed;
}

/*
 * Moves the weights that are not zero to their joint optimum, or until one of them reaches zero,
 * and says whether they got there. Coordinate descent alone crawls on correlated columns.
 */
static gboolean leap(const lagrangian *state, size_t effect, const double *ridges, double *weights)
{
	const size_t side = state->problem->moments->column_count;
	const double *covariance = state->problem->moments->covariance;
	g_autofree size_t *active = g_new(size_t, side);
	g_autofree double *goal = g_new(double, side);
	g_autoptr(cp_matrix) system = NULL;
	size_t blocker = CP_NO_NODE;
	size_t count = 0;
	double reach = 1;

	for (size_t cause = 0; cause < side; cause++) {
		if (weights[cause] != 0) {
			goal[count] = covariance[effect * side + cause] -
				      copysign(cp_matrix_row(state->lambdas, effect)[cause],
					       weights[cause]);
			active[count++] = cause;
		}
	}
	if (count == 0) {
		return TRUE;
	}
	system = cp_matrix_new(count, count);
	for (size_t row = 0; row < count; row++) {
		for (size_t column = 0; column <= row; column++) {
			cp_matrix_row(system, row)[column] =
				covariance[active[row] * side + active[column]];
		}
		cp_matrix_row(system, row)[row] += ridges[active[row]];
	}
	cp_small_cholesky(system->cells, count);
	cp_cholesky_solve(system, goal);
	for (size_t index = 0; index < count; index++) {
		const double weight = weights[active[index]];

		if (goal[index] * weight < 0 && weight / (weight - goal[index]) < reach) {
			reach = weight / (weight - goal[index]);
			blocker = index;
		}
	}
	for (size_t index = 0; index < count; index++) {
		double *weight = &weights[active[index]];

		*weight = index == blocker ? 0 : *weight + reach * (goal[index] - *weight);
	}
	return blocker == CP_NO_NODE;
}

/* Starts from the last target, whose zeros are mostly right. */
static void update_target(const lagrangian *state, const estimate *point, cp_matrix *target)
{
	const size_t side = point->weights->rows;
	const double price = 2 * (state->alpha + state->rho * point->cyclicity);
	g_autofree double *ridges = g_new(double, side);

	for (size_t effect = 0; effect < side; effect++) {
		double *weights = cp_matrix_row(target, effect);

		/* A weight costs as much as the walks that would close a cycle through it. */
		for (size_t cause = 0; cause < side; cause++) {
			ridges[cause] = price *
					cp_matrix_row(point->walks, state->node_of_column[cause])
						[state->node_of_column[effect]];
		}
		for (size_t round = 0; round < MAX_SWEEPS; round++) {
			while (!leap(state, effect, ridges, weights)) {
			}
			if (!sweep(state, effect, ridges, weights)) {
				break;
			}
		}
	}
}

/* Backtracks from the target until the value falls. NULL if it never does. */
static estimate *step_towards(const lagrangian *state, const estimate *point,
			      const cp_matrix *target, double *length)
{
	const size_t cells = target->rows * target->columns;

	for (size_t halving = 0; halving < MAX_HALVINGS; halving++, *length /= 2) {
		cp_matrix *weights = cp_matrix_copy(point->weights);
		g_autoptr(estimate) next = NULL;

		cblas_dscal(cells, 1 - *length, weights->cells, 1);
		cblas_daxpy(cells, *length, target->cells, 1, weights->cells, 1);
		next = evaluate(state, weights);
		if (value_of(state, next) < value_of(state, point)) {
			return g_steal_pointer(&next);
		}
	}
	return NULL;
}

/* Takes the point that it starts from. */
static estimate *solve_subproblem(const lagrangian *state, estimate *point)
{
	g_autoptr(cp_matrix) target = cp_matrix_copy(point->weights);

	for (size_t step = 0; step < MAX_NEWTON_STEPS; step++) {
		const double before = value_of(state, point);
		/* A full step would drop both of two opposite edges, and the next restore both. */
		double length = 0.5;
		estimate *next;

		update_target(state, point, target);
		next = step_towards(state, point, target, &length);
		if (!next) {
			break;
		}
		free_estimate(point);
		point = next;
		if (before - value_of(state, point) < TOLERANCE * length * before) {
			break;
		}
	}
	return point;
}

static estimate *solve(lagrangian *state)
{
	const size_t side = state->lambdas->rows;
	estimate *point = evaluate(state, cp_matrix_new(side, side));
	double cyclicity = INFINITY;

	for (size_t round = 0;
	     round < MAX_ROUNDS && cyclicity > ACYCLIC_ENOUGH && state->rho < MAX_RHO; round++) {
		point = solve_subproblem(state, point);
		if (point->cyclicity > cyclicity / 4) {
			state->rho *= 10;
		} else {
			cyclicity = point->cyclicity;
			state->alpha += state->rho * cyclicity;
		}
	}
	return point;
}

/* The constraint holds only nearly, so edges enter strongest first, unless they close a cycle. */
static void add_strong_edges(const cp_problem *problem, cp_matrix *squares, cp_graph *graph)
{
	const double threshold = problem->learning->is_raw ? 0.3 : 0.1;
	const size_t count = squares->rows;
	g_autofree size_t *order = NULL;
	g_autofree guint8 *leads_to = g_new0(guint8, count * count);

	for (size_t cell = 0; cell < count * count; cell++) {
		leads_to[cell] = cell % count == cell / count;
		if (cp_knowledge_requires(problem->knowledge, cell % count, cell / count)) {
			squares->cells[cell] = INFINITY;
		}
	}
	order = cp_sort_order(squares->cells, count * count);
	for (size_t rank = count * count;
	     rank-- > 0 && squares->cells[order[rank]] > threshold * threshold;) {
		const size_t from = order[rank] % count;
		const size_t to = order[rank] / count;

		if (leads_to[to * count + from]) {
			continue;
		}
		cp_graph_add_edge(graph, from, to, CP_EDGE_DIRECTED);
		for (size_t early = 0; early < count; early++) {
			for (size_t late = 0; leads_to[early * count + from] && late < count;
			     late++) {
				leads_to[early * count + late] |= leads_to[to * count + late];
			}
		}
	}
}

static cp_matrix *choose_lambdas(const cp_problem *problem, const size_t *node_of_column)
{
	const size_t side = problem->moments->column_count;
	/* The authors' value, or on a short table what chance correlations reach. */
	const double lambda =
		problem->learning->is_raw
			? 0.1
			: fmax(0.1, sqrt(2 * log(side) / problem->moments->row_count));
	cp_matrix *lambdas = cp_matrix_new(side, side);

	for (size_t cell = 0; cell < side * side; cell++) {
		const size_t from = node_of_column[cell % side];
		const size_t to = node_of_column[cell / side];

		if (!cp_knowledge_allows(problem->knowledge, from, to)) {
			lambdas->cells[cell] = INFINITY;
		} else if (!cp_knowledge_requires(problem->knowledge, from, to)) {
			lambdas->cells[cell] = lambda;
		}
	}
	return lambdas;
}

gboolean cp_learn_by_notears(const cp_problem *problem, cp_graph *graph)
{
	const cp_moments *moments = problem->moments;
	g_autofree size_t *node_of_column = g_new(size_t, moments->column_count);
	g_autoptr(cp_matrix) lambdas = NULL;
	g_autoptr(cp_matrix) squares = NULL;
	g_autoptr(estimate) solution = NULL;
	lagrangian state = {.problem = problem, .node_of_column = node_of_column, .rho = 1};

	for (size_t node = 0; node < moments->node_count; node++) {
		for (size_t column = moments->first[node]; column < moments->first[node + 1];
		     column++) {
			node_of_column[column] = node;
		}
	}
	state.lambdas = lambdas = choose_lambdas(problem, node_of_column);
	solution = solve(&state);
	squares = squared_strengths(&state, solution->weights);
	add_strong_edges(problem, squares, graph);
	/* On raw columns the directions rest on equal noise; scaling removes even that ground. */
	if (!problem->learning->is_raw) {
		cp_loosen_reversible_edges(graph, problem->knowledge);
	}
	return TRUE;
}
