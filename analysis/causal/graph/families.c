/* SPDX-License-Identifier: MIT */
/*
 * The score is the Gaussian BIC, with a node that has levels taken as its block of indicators
 * (Andrews, Ramsey and Cooper, 2019). It gives equivalent DAGs the same value.
 */
#include "analysis/causal/graph/families.h"

#include <gsl/gsl_cblas.h>
#include <math.h>
#include <string.h>

#include "analysis/causal/graph/encode.h"
#include "base/numerics.h"

#define MAX_BYTES (48 << 20)
#define MAX_PARENT_COLUMNS 48
#define ROWS_PER_PARENT_COLUMN 4
/* Smaller gains are rounding, and taking them could undo each other for ever. */
#define LEAST_GAIN 1e-2

struct cp_families {
	const cp_moments *moments;
	const cp_knowledge *knowledge;
	GHashTable *known;
	size_t bytes;
	double work;
	/* A family's key is the exclusive or of its node's code as a child and its parents' codes.
	 */
	guint64 *child_codes;
	guint64 *parent_codes;

	double edge_penalty;
	double coefficient_penalty;
	size_t max_parent_columns;

	/* The family at hand: its parents and then its node, and the factor of their covariance. */
	size_t *members;
	double *factor;
	double *inverse;
	/* A row for each of their columns: every column's covariance with what is new in it. */
	double *loadings;
	double *unexplained;
	cp_addition *additions;
};

static guint64 *random_codes(gsl_rng *random, size_t count)
{
	guint64 *codes = g_new(guint64, count);

	for (size_t index = 0; index < count; index++) {
		codes[index] = (guint64)gsl_rng_get(random) << 32;
		codes[index] |= gsl_rng_get(random);
	}
	return codes;
}

static size_t most_required_columns(const cp_problem *problem)
{
	size_t most = 0;

	for (size_t node = 0; node < problem->moments->node_count; node++) {
		size_t span = 0;

		for (size_t parent = 0; parent < problem->moments->node_count; parent++) {
			if (cp_knowledge_requires(problem->knowledge, parent, node)) {
				span += cp_moments_width(problem->moments, parent);
			}
		}
		most = MAX(most, span);
	}
	return most;
}

cp_families *cp_families_new(const cp_problem *problem)
{
	const cp_moments *moments = problem->moments;
	const size_t side =
		MAX(MAX_PARENT_COLUMNS, most_required_columns(problem)) + CP_MAX_NODE_WIDTH;
	g_autoptr(gsl_rng) random = cp_random_new(0, 0);
	cp_families *families = g_new0(cp_families, 1);

	families->moments = moments;
	families->knowledge = problem->knowledge;
	families->known = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	families->child_codes = random_codes(random, moments->node_count);
	families->parent_codes = random_codes(random, moments->node_count);

	/* Twice the BIC's penalty, or what keeps chance edges rare among so many pairs of nodes. */
	families->edge_penalty = fmax(2 * log(moments->row_count), 4 * log(moments->node_count));
	families->coefficient_penalty = log(moments->row_count);
	families->max_parent_columns =
		MIN(MAX_PARENT_COLUMNS, moments->row_count / ROWS_PER_PARENT_COLUMN);

	families->members = g_new(size_t, side);
	families->factor = g_new(double, side *side);
	families->inverse = g_new(double, side *side);
	families->loadings = g_new(double, side * moments->column_count);
	families->unexplained = g_new(double, moments->column_count);
	families->additions = g_new(cp_addition, moments->node_count);
	return families;
}

void cp_families_free(cp_families *families)
{
	if (families) {
		g_hash_table_unref(families->known);
		g_free(families->child_codes);
		g_free(families->parent_codes);
		g_free(families->members);
		g_free(families->factor);
		g_free(families->inverse);
		g_free(families->loadings);
		g_free(families->unexplained);
		g_free(families->additions);
		g_free(families);
	}
}

static double penalty(const cp_families *families, size_t parent, size_t node)
{
	const size_t coefficients = cp_moments_width(families->moments, parent) *
				    cp_moments_width(families->moments, node);

	return families->edge_penalty + families->coefficient_penalty * (coefficients - 1);
}

/* Row j of the result is column j of the factor's inverse. */
static void invert_factor(const double *factor, size_t side, double *inverse)
{
	for (size_t column = 0; column < side; column++) {
		double *solution = inverse + column * side;

		memset(solution, 0, column * sizeof(double));
		for (size_t row = column; row < side; row++) {
			double rest = row == column;

			for (size_t earlier = column; earlier < row; earlier++) {
				rest -= factor[row * side + earlier] * solution[earlier];
			}
			solution[row] = rest / factor[row * side + row];
		}
	}
}

/*
 * The log determinant of a block's precision among the first `depth` columns. The node's columns
 * raise it by just as much as the block lowers the log of the node's residual.
 */
static double log_precision(const double *inverse, size_t side, size_t width, size_t depth)
{
	double block[CP_MAX_NODE_WIDTH * CP_MAX_NODE_WIDTH];

	for (size_t row = 0; row < width; row++) {
		for (size_t column = 0; column <= row; column++) {
			block[row * width + column] = cblas_ddot(depth, inverse + row * side, 1,
								 inverse + column * side, 1);
		}
	}
	return cp_small_log_determinant(block, width, 0);
}

static size_t find_removal(cp_families *families, size_t parent_count, size_t span, size_t side)
{
	const size_t node = families->members[parent_count];
	const double *inverse = families->inverse;
	double best_gain = LEAST_GAIN;
	size_t best = CP_NO_NODE;

	invert_factor(families->factor, side, families->inverse);
	for (size_t index = 0; index < parent_count; index++) {
		const size_t parent = families->members[index];
		const size_t width = cp_moments_width(families->moments, parent);
		const double loss = log_precision(inverse, side, width, side) -
				    log_precision(inverse, side, width, span);
		const double gain =
			penalty(families, parent, node) - families->moments->row_count * loss;

		if (gain > best_gain && !cp_knowledge_requires(families->knowledge, parent, node)) {
			best_gain = gain + LEAST_GAIN;
			best = parent;
		}
		inverse += width * side;
	}
	return best;
}

static void find_loadings(cp_families *families, size_t member_count, size_t side)
{
	const cp_moments *moments = families->moments;
	const size_t columns = moments->column_count;
	double *row = families->loadings;

	for (size_t index = 0; index < member_count; index++) {
		const size_t member = families->members[index];
		const size_t cells = cp_moments_width(moments, member) * columns;

		memcpy(row, moments->covariance + moments->first[member] * columns,
		       cells * sizeof(double));
		row += cells;
	}
	for (size_t depth = 0; depth < side; depth++) {
		const double *factor = families->factor + depth * side;

		cblas_dgemv(CblasRowMajor, CblasTrans, depth, columns, -1, families->loadings,
			    columns, factor, 1, 1, families->loadings + depth * columns, 1);
		cblas_dscal(columns, 1 / factor[depth], families->loadings + depth * columns, 1);
	}
}

static void subtract_squares(double *restrict totals, const double *restrict values, size_t count)
{
	/* An even count lets the compiler use vector instructions at -O2. */
	for (size_t index = 0; index < (count & ~(size_t)1); index++) {
		totals[index] -= values[index] * values[index];
	}
	if (count % 2) {
		totals[count - 1] -= values[count - 1] * values[count - 1];
	}
}

/* The log determinant of what the first `depth` columns of the family leave of a node. */
static double log_unexplained(const cp_families *families, size_t node, size_t depth)
{
	const size_t columns = families->moments->column_count;
	const double *loadings = families->loadings + families->moments->first[node];
	double block[CP_MAX_NODE_WIDTH * CP_MAX_NODE_WIDTH];
	const size_t width = cp_moments_gather(families->moments, &node, 1, block);

	for (size_t row = 0; row < width; row++) {
		for (size_t column = 0; column <= row; column++) {
			block[row * width + column] -= cblas_ddot(depth, loadings + row, columns,
								  loadings + column, columns);
		}
	}
	return cp_small_log_determinant(block, width, 0);
}

/* How far a candidate would lower the log of the node's residual; 0 if clearly too little. */
static double association(const cp_families *families, size_t candidate, size_t span, size_t side)
{
	const cp_moments *moments = families->moments;
	const size_t column = moments->first[candidate];
	const double before = families->unexplained[column];
	double explained = 0;

	if (cp_moments_width(moments, candidate) > 1) {
		return log_unexplained(families, candidate, span) -
		       log_unexplained(families, candidate, side);
	}
	for (size_t depth = span; depth < side; depth++) {
		const double loading = families->loadings[depth * moments->column_count + column];

		explained += loading * loading;
	}
	/* -log(1 - x) is below x / (1 - x), which spares most candidates the logarithm. */
	if (before <= explained ||
	    explained * moments->row_count < families->edge_penalty * (before - explained)) {
		return 0;
	}
	return log(before / (before - explained));
}

static size_t find_additions(cp_families *families, size_t parent_count, size_t span, size_t side)
{
	const cp_moments *moments = families->moments;
	const size_t columns = moments->column_count;
	const size_t node = families->members[parent_count];
	size_t next_parent = 0;
	size_t count = 0;

	find_loadings(families, parent_count + 1, side);
	cblas_dcopy(columns, moments->covariance, columns + 1, families->unexplained, 1);
	for (size_t depth = 0; depth < span; depth++) {
		subtract_squares(families->unexplained, families->loadings + depth * columns,
				 columns);
	}
	for (size_t candidate = 0; candidate < moments->node_count; candidate++) {
		double gain;

		if (next_parent < parent_count && families->members[next_parent] == candidate) {
			next_parent++;
			continue;
		}
		if (span + cp_moments_width(moments, candidate) > families->max_parent_columns) {
			continue;
		}
		gain = moments->row_count * association(families, candidate, span, side) -
		       penalty(families, candidate, node);
		if (gain > LEAST_GAIN &&
		    cp_knowledge_allows(families->knowledge, candidate, node)) {
			families->additions[count++] = (cp_addition){candidate, gain};
		}
	}
	return count;
}

static size_t word_count(const cp_families *families)
{
	return families->moments->node_count / 64 + 1;
}

/* Works out the family in `members`, whose parents are sorted. */
static const cp_family *add_family(cp_families *families, guint64 key, size_t parent_count)
{
	const cp_moments *moments = families->moments;
	const size_t *members = families->members;
	const size_t node = members[parent_count];
	const size_t span = cp_moments_span(moments, members, parent_count);
	const size_t side = span + cp_moments_width(moments, node);
	const double log_residual =
		cp_moments_log_residual(moments, members, parent_count + 1, families->factor);
	const size_t addition_count = find_additions(families, parent_count, span, side);
	const size_t bytes = sizeof(cp_family) + parent_count * sizeof(size_t) +
			     word_count(families) * sizeof(guint64) +
			     addition_count * sizeof(cp_addition);
	cp_family *family = g_malloc0(bytes);

	family->key = key;
	family->node = node;
	family->score = moments->row_count * log_residual;
	family->removal = find_removal(families, parent_count, span, side);
	family->parent_count = parent_count;
	family->addition_count = addition_count;
	family->wanted = (guint64 *)(family + 1);
	family->parents = (size_t *)(family->wanted + word_count(families));
	family->additions = (cp_addition *)(family->parents + parent_count);
	for (size_t index = 0; index < parent_count; index++) {
		family->parents[index] = members[index];
		family->score += penalty(families, members[index], node);
	}
	for (size_t index = 0; index < addition_count; index++) {
		const cp_addition addition = families->additions[index];

		family->additions[index] = addition;
		family->wanted[addition.node / 64] |= (guint64)1 << (addition.node % 64);
	}
	families->bytes += bytes;
	families->work += (moments->column_count + 8.0 * side) * (side * side + 100);
	g_hash_table_insert(families->known, &family->key, family);
	return family;
}

const cp_family *cp_families_least(cp_families *families, size_t node)
{
	guint64 key = families->child_codes[node];
	const cp_family *known;
	size_t count = 0;

	for (size_t parent = 0; parent < families->moments->node_count; parent++) {
		if (cp_knowledge_requires(families->knowledge, parent, node)) {
			families->members[count++] = parent;
			key ^= families->parent_codes[parent];
		}
	}
	families->members[count] = node;
	known = g_hash_table_lookup(families->known, &key);
	return known ? known : add_family(families, key, count);
}

const cp_family *cp_families_toggle(cp_families *families, const cp_family *family, size_t parent)
{
	const guint64 key = family->key ^ families->parent_codes[parent];
	const cp_family *known = g_hash_table_lookup(families->known, &key);
	size_t count = 0;
	size_t index = 0;

	families->work += 1000;
	if (known) {
		return known;
	}
	while (index < family->parent_count && family->parents[index] < parent) {
		families->members[count++] = family->parents[index++];
	}
	if (cp_family_has(family, parent)) {
		index++;
	} else {
		families->members[count++] = parent;
	}
	while (index < family->parent_count) {
		families->members[count++] = family->parents[index++];
	}
	families->members[count] = family->node;
	return add_family(families, key, count);
}

static gboolean is_absent_from(G_GNUC_UNUSED void *key, void *family, void *set)
{
	return !g_hash_table_contains(set, family);
}

void cp_families_trim(cp_families *families, const cp_family *const *kept, size_t count)
{
	g_autoptr(GHashTable) set = NULL;

	if (families->bytes < MAX_BYTES) {
		return;
	}
	set = g_hash_table_new(NULL, NULL);
	for (size_t index = 0; index < count; index++) {
		g_hash_table_add(set, (void *)kept[index]);
	}
	g_hash_table_foreach_remove(families->known, is_absent_from, set);
	families->bytes = 0;
}

double cp_families_work(const cp_families *families)
{
	return families->work;
}
