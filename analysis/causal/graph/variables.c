/* SPDX-License-Identifier: MIT */
#include "analysis/causal/graph/variables.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_randist.h>
#include <math.h>

#include "analysis/causal/graph/encode.h"
#include "analysis/stats/matrix.h"
#include "analysis/stats/summary.h"
#include "base/numerics.h"
#include "base/text.h"

#define COMPLETE_SHARE 0.8
#define IMPUTATION_ROUNDS 12
#define SAME_VALUE 1e-9
#define MAX_ANCHORS 64

/* Whether a column has a value in fewer than half of these rows. */
static gboolean is_mostly_missing(const cp_column *column, const size_t *rows, size_t row_count)
{
	const double *numbers = cp_column_numbers(column);
	size_t missing = 0;

	if (cp_column_is_setting(column)) {
		return FALSE;
	}
	for (size_t row = 0; row < row_count; row++) {
		missing += isnan(numbers[rows[row]]) != 0;
	}
	return 2 * missing > row_count;
}

/* Adds to each row's gaps, and returns the number of columns that were counted. */
static size_t count_gaps(const cp_study *study, cp_role role, size_t *gaps)
{
	const size_t row_count = cp_study_row_count(study);
	size_t counted = 0;

	for (size_t index = 0; index < cp_study_count(study, role); index++) {
		const double *numbers = cp_column_numbers(cp_study_column(study, role, index));
		size_t present = 0;

		for (size_t row = 0; row < row_count; row++) {
			present += !isnan(numbers[row]);
		}
		/* A column that is nearly empty must not cost the others their rows. */
		if (10 * present < row_count) {
			continue;
		}
		for (size_t row = 0; row < row_count; row++) {
			gaps[row] += isnan(numbers[row]) != 0;
		}
		counted++;
	}
	return counted;
}

/*
 * The rows to learn from: the complete ones if they are most of those that have events at all,
 * and otherwise all of the latter.
 */
static size_t *choose_rows(const cp_study *study, size_t *row_count)
{
	const size_t total = cp_study_row_count(study);
	g_autofree size_t *gaps = g_new0(size_t, total);
	const size_t event_count = count_gaps(study, CP_ROLE_EVENT, gaps);
	size_t *rows = g_new(size_t, total);
	size_t usable = 0;
	size_t complete = 0;

	for (size_t row = 0; row < total; row++) {
		if (event_count == 0 || gaps[row] < event_count) {
			rows[usable++] = row;
		}
	}
	count_gaps(study, CP_ROLE_METRIC, gaps);
	for (size_t index = 0; index < usable; index++) {
		complete += gaps[rows[index]] == 0;
	}
	*row_count = 0;
	for (size_t index = 0; index < usable; index++) {
		if (gaps[rows[index]] == 0 || complete < COMPLETE_SHARE * usable) {
			rows[(*row_count)++] = rows[index];
		}
	}
	return rows;
}

/* The inverse covariance, shrunk enough to exist when columns outnumber rows. */
static gboolean find_precision(const double *values, size_t row_count, cp_matrix *precision)
{
	const size_t side = precision->rows;
	const double shrinkage = 1e-4 + 0.1 * pow((double)side / row_count, 2);

	cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, side, row_count, 1.0 / row_count,
		    values, row_count, 0, precision->cells, side);
	cblas_dscal(side, 1 + shrinkage, precision->cells, side + 1);
	if (!cp_cholesky(precision)) {
		return FALSE;
	}
	cp_cholesky_invert(precision);
	return TRUE;
}

/*
 * Fills the NaN cells of centred columns with draws from their distribution given the rest of the
 * row (stochastic EM). Filling in means would leave dependence that passes for edges. Returns
 * the number of cells filled.
 */
static size_t impute(double *values, size_t row_count, size_t column_count, uint64_t seed)
{
	g_autoptr(GArray) holes = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(cp_matrix) precision = cp_matrix_new(column_count, column_count);
	g_autoptr(gsl_rng) random = cp_random_new(seed, 0);

	for (size_t cell = 0; cell < row_count * column_count; cell++) {
		if (isnan(values[cell])) {
			values[cell] = 0;
			g_array_append_val(holes, cell);
		}
	}
	for (size_t round = 0; round < IMPUTATION_ROUNDS && holes->len > 0 &&
			       find_precision(values, row_count, precision);
	     round++) {
		for (size_t index = 0; index < holes->len; index++) {
			const size_t cell = g_array_index(holes, size_t, index);
			const size_t column = cell / row_count;
			const double *weights = cp_matrix_row(precision, column);
			const double pull = cblas_ddot(column_count, weights, 1,
						       values + cell % row_count, row_count);

			values[cell] += gsl_ran_gaussian(random, 1 / sqrt(weights[column])) -
					pull / weights[column];
		}
	}
	return holes->len;
}

typedef struct {
	const cp_column *column;
	size_t width;
	/* Equal for copies, so that only near neighbours in it need comparing. */
	double fingerprint;
	/* The candidate that this one is a copy of, or itself. */
	size_t original;
	/* Why it is no node, or NULL. */
	const char *omission;
} node_candidate;

/* Columns are encoded anew when needed, so that memory follows the nodes kept and not the table. */
typedef struct {
	const cp_study *study;
	size_t *rows;
	size_t row_count;
	node_candidate *candidates;
	size_t count;
	double *scratch;
	double *other_scratch;
} node_selection;

static void clear_selection(node_selection *choice)
{
	g_free(choice->rows);
	g_free(choice->candidates);
	g_free(choice->scratch);
	g_free(choice->other_scratch);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(node_selection, clear_selection)

/* Standardized, with zeros for missing cells. */
static size_t encode(const node_selection *choice, size_t index, double *values)
{
	const size_t width = cp_encode_column(choice->candidates[index].column, choice->rows,
					      choice->row_count, FALSE, values);

	for (size_t cell = 0; cell < width * choice->row_count; cell++) {
		values[cell] = isnan(values[cell]) ? 0 : values[cell];
	}
	return width;
}

static void list_candidates(node_selection *choice)
{
	static const cp_role roles[] = {CP_ROLE_FIXED, CP_ROLE_OPTION, CP_ROLE_EVENT,
					CP_ROLE_METRIC};
	g_autoptr(gsl_rng) random = cp_random_new(0, 0);
	g_autofree double *probe = g_new(double, choice->row_count);

	for (size_t row = 0; row < choice->row_count; row++) {
		probe[row] = gsl_rng_uniform(random) / choice->row_count;
	}
	for (size_t tier = 0; tier < G_N_ELEMENTS(roles); tier++) {
		for (size_t index = 0; index < cp_study_count(choice->study, roles[tier]);
		     index++) {
			node_candidate *next = &choice->candidates[choice->count];

			next->column = cp_study_column(choice->study, roles[tier], index);
			next->original = choice->count++;
			next->width = encode(choice, next->original, choice->scratch);
			if (is_mostly_missing(next->column, choice->rows, choice->row_count)) {
				next->omission = "missing";
			} else if (next->width == 0) {
				next->omission = "constant";
			} else {
				next->fingerprint = fabs(cblas_ddot(choice->row_count, probe, 1,
								    choice->scratch, 1));
			}
		}
	}
}

static gboolean is_node(const node_selection *choice, size_t index)
{
	return !choice->candidates[index].omission && choice->candidates[index].original == index;
}

/* Whether two columns are one up to unit and sign. A metric is never merged: it may be the goal. */
static gboolean are_copies(const node_selection *choice, size_t left, size_t right)
{
	const cp_role role = cp_column_role(choice->candidates[left].column);
	const size_t cell_count = choice->candidates[left].width * choice->row_count;
	double sign;

	if (!is_node(choice, left) || !is_node(choice, right) || role == CP_ROLE_METRIC ||
	    role != cp_column_role(choice->candidates[right].column) ||
	    choice->candidates[left].width != choice->candidates[right].width) {
		return FALSE;
	}
	encode(choice, left, choice->scratch);
	encode(choice, right, choice->other_scratch);
	sign = copysign(1, cblas_ddot(cell_count, choice->scratch, 1, choice->other_scratch, 1));
	for (size_t cell = 0; cell < cell_count; cell++) {
		if (fabs(choice->scratch[cell] - sign * choice->other_scratch[cell]) > SAME_VALUE) {
			return FALSE;
		}
	}
	return TRUE;
}

static void merge_copies(node_selection *choice)
{
	node_candidate *candidates = choice->candidates;

	for (size_t copy = 0; copy < choice->count; copy++) {
		for (size_t original = 0; original < copy; original++) {
			if (fabs(candidates[copy].fingerprint - candidates[original].fingerprint) <
				    SAME_VALUE &&
			    are_copies(choice, original, copy)) {
				candidates[copy].original = original;
				break;
			}
		}
	}
}

/* Adds to each node's relevance its strongest correlation with a spread of the nodes of a role. */
static gboolean add_relevance(const node_selection *choice, cp_role role, double *relevance)
{
	const size_t rows = choice->row_count;
	const size_t stride = cp_study_count(choice->study, role) / MAX_ANCHORS + 1;
	g_autofree double *anchors = g_new(double, (MAX_ANCHORS + CP_MAX_NODE_WIDTH) * rows);
	size_t owners[MAX_ANCHORS + CP_MAX_NODE_WIDTH];
	double products[MAX_ANCHORS + CP_MAX_NODE_WIDTH];
	size_t anchor_count = 0;
	size_t seen = 0;

	for (size_t index = 0; index < choice->count && anchor_count < MAX_ANCHORS; index++) {
		if (is_node(choice, index) &&
		    cp_column_role(choice->candidates[index].column) == role &&
		    seen++ % stride == 0) {
			for (size_t left = encode(choice, index, anchors + anchor_count * rows);
			     left > 0; left--) {
				owners[anchor_count++] = index;
			}
		}
	}
	for (size_t index = 0; index < choice->count && anchor_count > 0; index++) {
		double strongest = 0;

		if (!is_node(choice, index)) {
			continue;
		}
		encode(choice, index, choice->scratch);
		cblas_dgemv(CblasRowMajor, CblasNoTrans, anchor_count, rows, 1.0 / rows, anchors,
			    rows, choice->scratch, 1, 0, products, 1);
		for (size_t anchor = 0; anchor < anchor_count; anchor++) {
			strongest = fmax(strongest,
					 owners[anchor] == index ? 0 : fabs(products[anchor]));
		}
		relevance[index] += strongest;
	}
	return anchor_count > 0;
}

/* A mechanism moves with an option and with a metric, so those two correlations rank the events. */
static void screen(node_selection *choice, size_t limit, GHashTable *spared, cp_warnings *warnings)
{
	g_autofree double *relevance = g_new0(double, choice->count);
	g_autofree size_t *order = NULL;
	size_t node_count = 0;
	size_t dropped = 0;
	gboolean has_anchors;

	for (size_t index = 0; index < choice->count; index++) {
		node_count += is_node(choice, index);
	}
	if (node_count <= limit) {
		return;
	}
	has_anchors = add_relevance(choice, CP_ROLE_METRIC, relevance);
	has_anchors |= add_relevance(choice, CP_ROLE_OPTION, relevance);
	if (!has_anchors) {
		add_relevance(choice, CP_ROLE_EVENT, relevance);
	}
	for (size_t index = 0; index < choice->count; index++) {
		const node_candidate *next = &choice->candidates[index];

		/* Events go first, then options and metrics. */
		relevance[index] += cp_column_role(next->column) == CP_ROLE_EVENT ? 0 : 3;
		if (g_hash_table_contains(spared, next->column)) {
			relevance[next->original] = INFINITY;
		}
	}
	order = cp_sort_order(relevance, choice->count);
	for (size_t rank = 0; rank < choice->count && node_count - dropped > limit; rank++) {
		if (is_node(choice, order[rank]) && isfinite(relevance[order[rank]])) {
			choice->candidates[order[rank]].omission = "screened";
			dropped++;
		}
	}
	cp_warn(warnings, "screened-columns",
		"The graph leaves out the %zu of %zu columns that move least with the options and "
		"metrics. Raise --max-nodes to keep more.",
		dropped, node_count);
}

static void build_nodes(cp_variables *variables, const node_selection *choice, gboolean is_raw)
{
	const size_t rows = choice->row_count;
	g_autofree size_t *node_of = g_new(size_t, choice->count);
	size_t column_count = 0;

	for (size_t index = 0; index < choice->count; index++) {
		column_count += is_node(choice, index) ? choice->candidates[index].width : 0;
	}
	variables->first = g_new0(size_t, choice->count + 1);
	variables->values = g_new0(double, column_count *rows);
	for (size_t index = 0; index < choice->count; index++) {
		const node_candidate *next = &choice->candidates[index];
		const char *omission = choice->candidates[next->original].omission;
		const char *name = cp_study_label(choice->study, next->column);
		size_t *first;

		if (omission) {
			cp_graph_omit(variables->nodes, name, omission);
		} else if (next->original != index) {
			cp_graph_merge_name(variables->nodes, node_of[next->original], name);
		} else {
			node_of[index] = cp_graph_ensure_node(variables->nodes, name, next->column);
			first = variables->first + node_of[index];
			first[1] = first[0] + next->width;
			cp_encode_column(next->column, choice->rows, rows, is_raw,
					 variables->values + first[0] * rows);
		}
	}
}

static size_t node_limit(const cp_learning *learning)
{
	static const size_t limits[][3] = {
		[CP_METHOD_ORDER] = {350, 500, 1000},
		[CP_METHOD_NOTEARS] = {60, 100, 350},
		[CP_METHOD_FCI] = {100, 350, 500},
	};

	return learning->max_nodes ? learning->max_nodes
				   : limits[learning->method][learning->effort];
}

cp_variables *cp_variables_new(const cp_study *study, const cp_learning *learning,
			       GHashTable *spared, cp_warnings *warnings)
{
	cp_variables *variables = g_new0(cp_variables, 1);
	g_auto(node_selection) choice = {.study = study};
	size_t filled;

	choice.rows = choose_rows(study, &choice.row_count);
	choice.candidates = g_new0(node_candidate, cp_table_column_count(cp_study_table(study)));
	choice.scratch = g_new(double, CP_MAX_NODE_WIDTH *choice.row_count);
	choice.other_scratch = g_new(double, CP_MAX_NODE_WIDTH *choice.row_count);
	list_candidates(&choice);
	merge_copies(&choice);
	screen(&choice, node_limit(learning), spared, warnings);

	variables->nodes = cp_graph_new();
	variables->row_count = choice.row_count;
	build_nodes(variables, &choice, learning->is_raw);
	filled = impute(variables->values, choice.row_count,
			variables->first[cp_graph_node_count(variables->nodes)], learning->seed);
	if (filled > 0) {
		cp_warn(warnings, "imputed-cells",
			"For the graph, %zu missing cell%s got values that suit the rest of the row.",
			filled, cp_plural(filled));
	}
	return variables;
}

void cp_variables_free(cp_variables *variables)
{
	if (variables) {
		cp_graph_free(variables->nodes);
		g_free(variables->first);
		g_free(variables->values);
		g_free(variables);
	}
}
