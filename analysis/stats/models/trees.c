/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/trees.h"

#include <string.h>

#include "analysis/stats/models/bins.h"
#include "analysis/stats/summary.h"
#include "base/numerics.h"

#define MAX_ROWS_PER_TREE 4000
#define FOREST_SIZE 100
#define BOOSTING_ROUNDS 200
#define LEARNING_RATE 0.06
/* In a tree of no more nodes, many rows are quicker to move node by node than one by one. */
#define SMALL_TREE_NODES 31
#define ROWS_PER_BATCH 512
#define WORD_BITS 64

typedef struct {
	/* The first of two adjacent children, counted from the root; 0 for a leaf. */
	uint32_t children;
	uint32_t feature;
	/* Rows go to the first child if their bin is at most this, or for a nominal one is this. */
	int16_t bin;
	gboolean is_nominal;
	/* Of a leaf. */
	double value;
} tree_node;

struct cp_trees {
	cp_binning *binning;
	double intercept;
	GArray *nodes;
	/* Where the nodes of each tree begin, and those of the last end. */
	GArray *roots;
};

/* The sum of the target over some rows and their number, which one instruction adds to. */
typedef double bin_tally __attribute__((vector_size(2 * sizeof(double))));
typedef int16_t bin_lanes
	__attribute__((vector_size(CP_BIN_LANES * sizeof(int16_t)), aligned(2), may_alias));

/* A row, with its target and 1 times how often it was drawn. */
typedef struct {
	bin_tally tally;
	size_t row;
} drawn_row;

typedef struct {
	/* Where its bins begin among those of all features. */
	size_t first_bin;
	size_t bin_count;
	gboolean is_nominal;
} feature_place;

typedef struct {
	cp_trees *trees;
	cp_binned *binned;
	feature_place *features;
	size_t feature_count;
	const double *target;
	gsl_rng *random;
	size_t max_depth;
	size_t min_leaf_rows;
	/* The chance that a split considers each feature. */
	double feature_share;
	double leaf_scale;
	/* Rows by features: the bin among all. */
	uint32_t *bins;
	size_t bin_count;
	/* These are all zeros between uses: a cell per bin, a bit per bin, and a count per row. */
	bin_tally *tallies;
	uint64_t *is_tallied;
	uint32_t *draws;
	/* The first node of the tree that is growing. */
	size_t root;
} grower;

/* The search for a node's best split. */
typedef struct {
	double count;
	double mean;
	double min_leaf_rows;
	double gain;
	size_t feature;
	size_t bin;
} tree_split;

static void start_growing(grower *grow, const cp_design *design, uint64_t seed)
{
	const size_t row_count = cp_design_row_count(design);
	cp_binning *binning = cp_binning_new(design);

	grow->trees = g_new0(cp_trees, 1);
	grow->trees->binning = binning;
	grow->trees->nodes = g_array_new(FALSE, TRUE, sizeof(tree_node));
	grow->trees->roots = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint)), 1);
	grow->random = cp_random_new(seed, 0);
	grow->binned = cp_binning_apply(binning, design);
	grow->feature_count = cp_design_feature_count(design);
	grow->features = g_new(feature_place, grow->feature_count);
	grow->bins = g_new(uint32_t, row_count * grow->feature_count);
	for (size_t feature = 0; feature < grow->feature_count; feature++) {
		grow->features[feature] =
			(feature_place){grow->bin_count, cp_binning_bin_count(binning, feature),
					cp_binning_is_nominal(binning, feature)};
		for (size_t row = 0; row < row_count; row++) {
			grow->bins[row * grow->feature_count + feature] =
				grow->bin_count + cp_binned_feature(grow->binned, feature)[row];
		}
		grow->bin_count += grow->features[feature].bin_count;
	}
	grow->tallies = g_new0(bin_tally, grow->bin_count + 1);
	grow->is_tallied = g_new0(uint64_t, grow->bin_count / WORD_BITS + 1);
	grow->draws = g_new0(uint32_t, row_count);
}

static cp_trees *finish_growing(grower *grow)
{
	g_free(grow->binned);
	g_free(grow->features);
	g_free(grow->bins);
	g_free(grow->tallies);
	g_free(grow->is_tallied);
	g_free(grow->draws);
	gsl_rng_free(grow->random);
	return grow->trees;
}

/* Row by row, since feature by feature each addition would wait for the one before. */
static void tally_bins(const grower *grow, const drawn_row *rows, size_t count)
{
	const size_t width = grow->feature_count;
	const uint32_t *bins = grow->bins;
	bin_tally *tallies = grow->tallies;

	for (size_t index = 0; index < count; index++) {
		const bin_tally own = rows[index].tally;
		const size_t first = rows[index].row * width;

		for (size_t feature = 0; feature < width; feature++) {
			tallies[bins[first + feature]] += own;
		}
	}
}

static inline void try_split(tree_split *best, bin_tally left, size_t feature, size_t bin)
{
	const double excess = left[0] - best->mean * left[1];
	const double sizes = left[1] * (best->count - left[1]);

	/* The margin settles ties by position, whatever the rounding. */
	if (excess * excess > best->gain * (1 + 1e-9) * sizes &&
	    MIN(left[1], best->count - left[1]) >= best->min_leaf_rows) {
		best->gain = excess * excess / sizes;
		best->feature = feature;
		best->bin = bin;
	}
}

static void try_every_bin(const grower *grow, size_t feature, tree_split *best)
{
	const feature_place place = grow->features[feature];
	bin_tally left = {0};

	for (size_t bin = 0; bin < place.bin_count; bin++) {
		const bin_tally own = grow->tallies[place.first_bin + bin];

		left = place.is_nominal ? own : left + own;
		try_split(best, left, feature, bin);
	}
}

/* For a node that has fewer rows than the features have bins. */
static void try_bins_of_rows(const grower *grow, size_t feature, const drawn_row *rows,
			     size_t count, tree_split *best)
{
	const feature_place place = grow->features[feature];
	const int16_t *bins = cp_binned_feature(grow->binned, feature);
	bin_tally *tallies = grow->tallies;
	uint64_t *is_tallied = grow->is_tallied;
	bin_tally left = {0};

	for (size_t index = 0; index < count; index++) {
		const size_t bin = (uint16_t)bins[rows[index].row];

		tallies[bin] += rows[index].tally;
		is_tallied[bin / WORD_BITS] |= UINT64_C(1) << (bin % WORD_BITS);
	}
	for (size_t word = 0; word * WORD_BITS < place.bin_count; word++) {
		for (uint64_t bits = is_tallied[word]; bits; bits &= bits - 1) {
			const size_t bin = word * WORD_BITS + __builtin_ctzll(bits);

			left = place.is_nominal ? tallies[bin] : left + tallies[bin];
			tallies[bin] = (bin_tally){0};
			try_split(best, left, feature, bin);
		}
		is_tallied[word] = 0;
	}
}

static tree_split find_split(const grower *grow, const drawn_row *rows, size_t count,
			     bin_tally total)
{
	const gboolean is_sparse = count * grow->feature_count < grow->bin_count;
	tree_split best = {total[1], total[0] / total[1], .min_leaf_rows = grow->min_leaf_rows};

	if (!is_sparse) {
		tally_bins(grow, rows, count);
	}
	for (size_t feature = 0; feature < grow->feature_count; feature++) {
		if (grow->feature_share < 1 &&
		    gsl_rng_uniform(grow->random) >= grow->feature_share) {
			continue;
		}
		if (is_sparse) {
			try_bins_of_rows(grow, feature, rows, count, &best);
		} else {
			try_every_bin(grow, feature, &best);
		}
	}
	if (!is_sparse) {
		memset(grow->tallies, 0, grow->bin_count * sizeof(bin_tally));
	}
	return best;
}

static inline gboolean goes_right(const tree_node *node, int16_t bin)
{
	return (bin > node->bin) | (node->is_nominal & (bin < node->bin));
}

/* Moves the rows of the first child to the front, and returns their number. */
static size_t partition(const grower *grow, tree_node node, drawn_row *rows, size_t count)
{
	const int16_t *bins = cp_binned_feature(grow->binned, node.feature);
	size_t left_count = 0;

	for (size_t index = 0; index < count; index++) {
		const drawn_row own = rows[index];

		rows[index] = rows[left_count];
		rows[left_count] = own;
		left_count += !goes_right(&node, bins[own.row]);
	}
	return left_count;
}

static void grow_node(grower *grow, size_t index, size_t depth, drawn_row *rows, size_t count)
{
	GArray *nodes = grow->trees->nodes;
	const size_t children = nodes->len;
	tree_split best = {0};
	bin_tally total = {0};
	tree_node node;
	size_t left_count;

	for (size_t place = 0; place < count; place++) {
		total += rows[place].tally;
	}
	if (depth < grow->max_depth && total[1] >= 2.0 * grow->min_leaf_rows) {
		best = find_split(grow, rows, count, total);
	}
	if (best.gain == 0) {
		g_array_index(nodes, tree_node, index).value =
			grow->leaf_scale * total[0] / total[1];
		return;
	}
	node = (tree_node){children - grow->root, best.feature, (int16_t)best.bin,
			   .is_nominal = grow->features[best.feature].is_nominal};
	g_array_set_size(nodes, children + 2);
	g_array_index(nodes, tree_node, index) = node;
	left_count = partition(grow, node, rows, count);
	grow_node(grow, children, depth + 1, rows, left_count);
	grow_node(grow, children + 1, depth + 1, rows + left_count, count - left_count);
}

/* Grows a tree on rows drawn with replacement. */
static void grow_tree(grower *grow)
{
	const size_t row_count = grow->binned->row_count;
	const size_t draw_count = MIN(row_count, MAX_ROWS_PER_TREE);
	g_autofree drawn_row *rows = g_new0(drawn_row, draw_count);
	size_t count = 0;

	for (size_t draw = 0; draw < draw_count; draw++) {
		rows[count].row = gsl_rng_uniform_int(grow->random, row_count);
		count += grow->draws[rows[count].row]++ == 0;
	}
	for (size_t index = 0; index < count; index++) {
		const size_t row = rows[index].row;

		rows[index].tally = (bin_tally){grow->target[row], 1} * (double)grow->draws[row];
		grow->draws[row] = 0;
	}
	grow->root = grow->trees->nodes->len;
	g_array_set_size(grow->trees->nodes, grow->root + 1);
	grow_node(grow, grow->root, 0, rows, count);
	g_array_append_val(grow->trees->roots, grow->trees->nodes->len);
}

/* Children come after their parent, so one pass moves each row to its leaf. True lanes are -1. */
static void find_leaves(const tree_node *nodes, size_t node_count, const cp_binned *binned,
			size_t first, size_t count, int16_t *leaves)
{
	memset(leaves, 0, ROWS_PER_BATCH * sizeof(*leaves));
	for (size_t index = 0; index < node_count; index++) {
		const tree_node node = nodes[index];
		const int16_t *bins =
			node.children ? cp_binned_feature(binned, node.feature) + first : NULL;
		const int16_t step = (int16_t)(node.children - index);
		const int16_t least = (int16_t)(node.is_nominal ? node.bin : 0);

		for (size_t row = 0; bins && row < count; row += CP_BIN_LANES) {
			const bin_lanes own = *(const bin_lanes *)(bins + row);
			const bin_lanes is_right = (own > node.bin) | (own < least);
			bin_lanes *places = (bin_lanes *)(leaves + row);

			*places += (*places == (int16_t)index) & (step - is_right);
		}
	}
}

static void add_tree(const cp_trees *trees, size_t tree, const cp_binned *binned, double sign,
		     double *sums)
{
	const size_t root = g_array_index(trees->roots, guint, tree);
	const size_t node_count = g_array_index(trees->roots, guint, tree + 1) - root;
	const tree_node *nodes = &g_array_index(trees->nodes, tree_node, root);
	const gboolean is_by_node =
		node_count <= SMALL_TREE_NODES && binned->row_count > CP_BIN_LANES;
	int16_t leaves[ROWS_PER_BATCH];

	for (size_t first = 0; is_by_node && first < binned->row_count; first += ROWS_PER_BATCH) {
		const size_t count = MIN(ROWS_PER_BATCH, binned->row_count - first);

		find_leaves(nodes, node_count, binned, first, count, leaves);
		for (size_t row = 0; row < count; row++) {
			sums[first + row] += sign * nodes[leaves[row]].value;
		}
	}
	for (size_t row = 0; !is_by_node && row < binned->row_count; row++) {
		const tree_node *node = nodes;

		while (node->children) {
			node = &nodes[node->children +
				      goes_right(node,
						 cp_binned_feature(binned, node->feature)[row])];
		}
		sums[row] += sign * node->value;
	}
}

cp_trees *cp_trees_grow_forest(const cp_design *design, const double *target, uint64_t seed)
{
	grower grow = {
		.target = target,
		.max_depth = 16,
		.min_leaf_rows = 2,
		.feature_share = cp_design_feature_count(design) > 3 ? 0.7 : 1,
		.leaf_scale = 1.0 / FOREST_SIZE,
	};

	start_growing(&grow, design, seed);
	for (size_t tree = 0; tree < FOREST_SIZE; tree++) {
		grow_tree(&grow);
	}
	return finish_growing(&grow);
}

cp_trees *cp_trees_boost(const cp_design *design, const double *target, uint64_t seed)
{
	const size_t row_count = cp_design_row_count(design);
	g_autofree double *residuals = g_new(double, row_count);
	grower grow = {
		.target = residuals,
		.max_depth = 4,
		.min_leaf_rows = 3,
		.feature_share = 1,
		.leaf_scale = LEARNING_RATE,
	};

	start_growing(&grow, design, seed);
	grow.trees->intercept = cp_mean(target, row_count);
	for (size_t row = 0; row < row_count; row++) {
		residuals[row] = target[row] - grow.trees->intercept;
	}
	for (size_t round = 0; round < BOOSTING_ROUNDS; round++) {
		grow_tree(&grow);
		add_tree(grow.trees, round, grow.binned, -1, residuals);
	}
	return finish_growing(&grow);
}

void cp_trees_free(cp_trees *trees)
{
	if (trees) {
		cp_binning_free(trees->binning);
		g_array_unref(trees->nodes);
		g_array_unref(trees->roots);
		g_free(trees);
	}
}

void cp_trees_predict(const cp_trees *trees, const cp_design *design, double *predictions)
{
	g_autofree cp_binned *binned = cp_binning_apply(trees->binning, design);

	for (size_t row = 0; row < cp_design_row_count(design); row++) {
		predictions[row] = trees->intercept;
	}
	for (size_t tree = 0; tree + 1 < trees->roots->len; tree++) {
		add_tree(trees, tree, binned, 1, predictions);
	}
}
