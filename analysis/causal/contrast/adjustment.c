/* SPDX-License-Identifier: MIT */
#include "analysis/causal/contrast/adjustment.h"

#include "analysis/causal/frame.h"
#include "analysis/stats/sampling.h"
#include "base/text.h"
#include "table/suite.h"

/* With fewer, no good window can be predicted from the others of its level. */
#define WINDOWS_PER_LEVEL 2
/* A model of one cell needs this many good windows for each term, and for its level. */
#define WINDOWS_PER_TERM 2
/* A variable with more levels than this is never a set of terms, whose cost grows as its square. */
#define MOST_TERM_LEVELS 16
/* Of the values in a planned list, at least this share have the same count of windows. */
#define PLANNED_SHARE 0.8
/* Sizes that were drawn from a list this short, each this often, are compared one by one. */
#define MOST_REPEATED_VALUES 64
#define WINDOWS_PER_REPEATED_VALUE 5
/* Names that match less often than this are those of requests, not of benchmarks. */
#define LEAST_NAME_SHARE 0.1
/* A further key must leave this share of the bad windows their partners; an option nearly all. */
#define KEPT_PAIRS_SHARE 0.9
#define KEPT_BY_OPTION_SHARE 0.99

/* How the levels of a variable fall on the two sides, among the windows where a number applies. */
typedef struct {
	gboolean varies;
	size_t good_count;
	size_t good_level_count;
	/* The share of the bad windows whose level a good one has too. */
	double share;
} overlap;

/* The level at which a number does not apply; CP_NO_LEVEL for any other column. */
static int find_idle_level(const cp_column *column)
{
	const int idle = cp_column_find_level(column, CP_NOT_APPLICABLE);
	double number;

	for (size_t level = 0; idle != CP_NO_LEVEL && level < cp_column_level_count(column);
	     level++) {
		if ((int)level != idle &&
		    !cp_parse_number(cp_column_level(column, level), &number)) {
			return CP_NO_LEVEL;
		}
	}
	/* One value and its absence are two names. */
	return cp_column_level_count(column) > 2 ? idle : CP_NO_LEVEL;
}

/* The column itself, or for such a number a copy with its middle value in place of that level. */
static const cp_column *amounts_of(const cp_adjustment *adjustment, const cp_column *column)
{
	const int idle = find_idle_level(column);
	const int middle = (int)(cp_column_level_count(column) - 1) / 2;
	cp_column *amounts;

	if (idle == CP_NO_LEVEL) {
		return column;
	}
	amounts = cp_table_ensure_column(adjustment->amounts, cp_column_header(column),
					 CP_COLUMN_TEXT);
	cp_column_set_role(amounts, cp_column_role(column));
	for (size_t row = 0; row < cp_table_row_count(adjustment->amounts); row++) {
		const int level = cp_column_levels(column)[row];

		cp_column_set_text(
			amounts, row,
			cp_column_level(column, level == idle ? middle + (middle == idle) : level));
	}
	return amounts;
}

static overlap find_overlap(const cp_sides *sides, const cp_column *column)
{
	const int idle = find_idle_level(column);
	size_t bad_count = 0;
	const int *levels = cp_column_levels(column);
	g_autofree size_t *in_good = g_new0(size_t, cp_column_level_count(column));
	overlap found = {0};

	for (size_t row = 0; row < cp_study_row_count(cp_sides_study(sides)); row++) {
		found.varies |= levels[row] != levels[0];
		if (levels[row] == idle) {
			continue;
		}
		if (cp_sides_side(sides, row) == CP_SIDE_BAD) {
			found.share += in_good[levels[row]] > 0;
			bad_count++;
		} else {
			found.good_level_count += in_good[levels[row]]++ == 0;
			found.good_count++;
		}
	}
	found.share /= MAX(bad_count, 1);
	return found;
}

static void add_levels(GArray *terms, const cp_column *column)
{
	for (size_t level = 0; level < cp_column_level_count(column); level++) {
		g_array_append_vals(terms, &(cp_side_term){column, (int)level}, 1);
	}
}

static void add_quantity(cp_adjustment *adjustment, const cp_column *column)
{
	g_array_append_vals(adjustment->terms, &(cp_side_term){column, CP_NO_LEVEL}, 1);
	adjustment->has_quantities = TRUE;
}

/*
 * The frame's rule says levels or quantity. Where the good windows lack levels that bad ones have,
 * numbers can still reach those by their trend. Returns whether the variable is adjusted for.
 */
static gboolean add_variable(cp_adjustment *adjustment, const cp_column *column,
			     cp_warnings *warnings)
{
	const cp_study *study = cp_sides_study(adjustment->sides);
	const cp_column *amounts = amounts_of(adjustment, column);
	const overlap found = find_overlap(adjustment->sides, column);
	const gboolean is_option = cp_column_role(column) == CP_ROLE_OPTION;
	const gboolean repeats = found.good_level_count * WINDOWS_PER_LEVEL <= found.good_count;
	const gboolean is_mostly_shared = repeats && found.share >= 0.5;
	/* A new size is only more work, but a new setting may do anything. */
	const gboolean lacks_levels = is_option ? !is_mostly_shared : !repeats || found.share < 1;

	if (!found.varies) {
		return FALSE;
	}
	if (cp_column_is_numeric(amounts) && (!is_option || found.good_level_count > 1) &&
	    (lacks_levels || cp_column_is_quantity(amounts, cp_study_row_count(study)))) {
		add_quantity(adjustment, amounts);
		if (amounts != column) {
			g_array_append_vals(adjustment->terms,
					    &(cp_side_term){column, find_idle_level(column)}, 1);
		}
		if (is_mostly_shared) {
			add_levels(adjustment->steps, column);
		}
		return TRUE;
	}
	if (is_mostly_shared || (repeats && !is_option)) {
		add_levels(adjustment->terms, column);
		return TRUE;
	}
	cp_warn(warnings, "unadjusted-variable", "Nothing is adjusted for %s: %s.",
		cp_study_label(study, column),
		repeats ? "the bad windows have other values, which count as part of the change"
			: "few good windows share a value");
	return FALSE;
}

/* The cells that a further key would give, and their number. */
static size_t *split_cells(const cp_adjustment *adjustment, const cp_column *column, size_t *count)
{
	const size_t row_count = cp_study_row_count(cp_sides_study(adjustment->sides));
	g_autofree gint64 *pairs = g_new(gint64, row_count);
	g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);
	size_t *cells = g_new(size_t, row_count);

	for (size_t row = 0; row < row_count; row++) {
		void *number = NULL;

		pairs[row] = adjustment->cells[row] * cp_column_level_count(column) +
			     cp_column_levels(column)[row];
		if (!g_hash_table_lookup_extended(numbers, &pairs[row], NULL, &number)) {
			number = GSIZE_TO_POINTER(g_hash_table_size(numbers));
			g_hash_table_insert(numbers, &pairs[row], number);
		}
		cells[row] = GPOINTER_TO_SIZE(number);
	}
	*count = g_hash_table_size(numbers);
	return cells;
}

/* Cells are numbered as they are met, so those with a good window come first. */
static size_t count_good_cells(const cp_sides *sides, const size_t *cells)
{
	return cp_largest_index(cells, cp_sides_count(sides, CP_SIDE_GOOD)) + 1;
}

static size_t count_paired(const cp_sides *sides, const size_t *cells)
{
	const size_t good_cell_count = count_good_cells(sides, cells);
	size_t count = 0;

	for (size_t index = 0; index < cp_sides_count(sides, CP_SIDE_BAD); index++) {
		count += cells[cp_sides_count(sides, CP_SIDE_GOOD) + index] < good_cell_count;
	}
	return count;
}

/*
 * Whether the cells are those of a list of sizes, and not of sizes drawn at random: most have the
 * same number of good windows, or as many bad ones as good.
 */
static gboolean are_cells_planned(const cp_sides *sides, const size_t *cells)
{
	const size_t cell_count = count_good_cells(sides, cells);
	const size_t good_count = cp_sides_count(sides, CP_SIDE_GOOD);
	const size_t row_count = cp_study_row_count(cp_sides_study(sides));
	g_autofree size_t *good = g_new0(size_t, row_count);
	g_autofree size_t *bad = g_new0(size_t, row_count);
	g_autofree size_t *tallies = g_new0(size_t, good_count + 1);
	size_t most = 0;
	size_t even_count = 0;

	for (size_t row = 0; row < row_count; row++) {
		(row < good_count ? good : bad)[cells[row]]++;
	}
	for (size_t cell = 0; cell < cell_count; cell++) {
		tallies[good[cell]]++;
		most = MAX(most, tallies[good[cell]]);
		even_count += good[cell] == bad[cell];
	}
	return MAX(most, even_count) >= PLANNED_SHARE * cell_count;
}

/* Whether a number's values are few, or at least each repeated enough to stand by itself. */
static gboolean has_few_values(const cp_sides *sides, const cp_column *column)
{
	const size_t count = cp_column_level_count(column);

	return !cp_column_is_quantity(column, cp_study_row_count(cp_sides_study(sides))) ||
	       (count <= MOST_REPEATED_VALUES &&
		count * WINDOWS_PER_REPEATED_VALUE <= cp_sides_count(sides, CP_SIDE_GOOD));
}

/*
 * Fixed variables pair the windows wherever their values name things that both sides ran. An option
 * does so only where a model of it would be too large: for the time, or for a cell's good windows.
 * `cells` are those that it would give.
 */
static gboolean is_key(const cp_adjustment *adjustment, const cp_column *column,
		       const size_t *cells)
{
	const cp_sides *sides = adjustment->sides;
	const size_t good_count = cp_sides_count(sides, CP_SIDE_GOOD);
	const cp_column *amounts = amounts_of(adjustment, column);
	const overlap found = find_overlap(sides, column);
	const gboolean is_fixed = cp_column_role(column) == CP_ROLE_FIXED;
	const double kept =
		(double)count_paired(sides, cells) / MAX(count_paired(sides, adjustment->cells), 1);

	if (!found.varies) {
		return FALSE;
	}
	/* In a tool's suite, each set of arguments is a benchmark of its own. */
	if (cp_table_bookkeeping(cp_study_table(cp_sides_study(sides)), CP_BENCHMARK_HEADER) &&
	    found.share >= LEAST_NAME_SHARE && kept >= KEPT_PAIRS_SHARE * found.share) {
		return TRUE;
	}
	if (!cp_column_is_numeric(amounts) && cp_column_level_count(column) > MOST_TERM_LEVELS) {
		return is_fixed ? found.share >= LEAST_NAME_SHARE ||
					  found.good_level_count * WINDOWS_PER_LEVEL <= good_count
				: found.share >= 0.5;
	}
	if (cp_column_is_numeric(amounts) &&
	    !(found.share >= 0.5 && are_cells_planned(sides, cells)) &&
	    (found.share < 1 || !has_few_values(sides, amounts))) {
		return FALSE;
	}
	if (is_fixed) {
		return found.share >= LEAST_NAME_SHARE && kept >= KEPT_PAIRS_SHARE * found.share;
	}
	return kept >= KEPT_BY_OPTION_SHARE &&
	       good_count / count_good_cells(sides, adjustment->cells) <
		       WINDOWS_PER_TERM * found.good_level_count;
}

static void add_keys(cp_adjustment *adjustment, cp_role role, gboolean are_numbers)
{
	const cp_study *study = cp_sides_study(adjustment->sides);

	for (size_t index = 0; index < cp_study_count(study, role); index++) {
		const cp_column *column = cp_study_column(study, role, index);
		g_autofree size_t *cells = NULL;
		size_t count;

		if (cp_column_is_numeric(amounts_of(adjustment, column)) != are_numbers) {
			continue;
		}
		cells = split_cells(adjustment, column, &count);
		if (is_key(adjustment, column, cells)) {
			g_free(adjustment->cells);
			adjustment->cells = g_steal_pointer(&cells);
			adjustment->cell_count = count;
			g_ptr_array_add(adjustment->keys, (void *)column);
		}
	}
}

/* Names pair first, since each benchmark may have a list of sizes of its own. */
static void add_variables(cp_adjustment *adjustment, cp_role role, cp_warnings *warnings)
{
	const cp_study *study = cp_sides_study(adjustment->sides);

	add_keys(adjustment, role, FALSE);
	add_keys(adjustment, role, TRUE);
	for (size_t index = 0; index < cp_study_count(study, role); index++) {
		const cp_column *column = cp_study_column(study, role, index);

		if (g_ptr_array_find(adjustment->keys, column, NULL) ||
		    add_variable(adjustment, column, warnings)) {
			g_ptr_array_add(adjustment->columns, (void *)column);
			adjustment->describes_work |= role == CP_ROLE_FIXED;
		}
	}
}

/* A file that holds windows of both sides has a level of its own, like any other variable. */
static void add_blocks(cp_adjustment *adjustment)
{
	const cp_column *blocks = cp_sides_blocks(adjustment->sides);

	if (blocks && cp_column_level_count(blocks) <= MOST_TERM_LEVELS) {
		add_levels(adjustment->terms, blocks);
	}
}

cp_adjustment *cp_adjustment_new(const cp_sides *sides, const GPtrArray *work,
				 cp_warnings *warnings)
{
	cp_adjustment *adjustment = g_new0(cp_adjustment, 1);

	adjustment->sides = sides;
	adjustment->columns = g_ptr_array_new();
	adjustment->keys = g_ptr_array_new();
	adjustment->cells = g_new0(size_t, cp_study_row_count(cp_sides_study(sides)));
	adjustment->cell_count = 1;
	adjustment->amounts = cp_table_new();
	for (size_t row = 0; row < cp_study_row_count(cp_sides_study(sides)); row++) {
		cp_table_add_row(adjustment->amounts);
	}
	adjustment->terms = g_array_new(FALSE, FALSE, sizeof(cp_side_term));
	adjustment->steps = g_array_new(FALSE, FALSE, sizeof(cp_side_term));
	for (size_t index = 0; work && index < work->len; index++) {
		add_quantity(adjustment, work->pdata[index]);
		g_ptr_array_add(adjustment->columns, work->pdata[index]);
		adjustment->describes_work = TRUE;
	}
	if (cp_sides_count(sides, CP_SIDE_BAD) > 0) {
		add_variables(adjustment, CP_ROLE_FIXED, warnings);
		add_variables(adjustment, CP_ROLE_OPTION, warnings);
		add_blocks(adjustment);
	}
	return adjustment;
}

gboolean cp_adjustment_bears_model(const cp_adjustment *adjustment, size_t good_count)
{
	return good_count >= WINDOWS_PER_TERM * ((size_t)adjustment->terms->len + 2);
}

void cp_adjustment_free(cp_adjustment *adjustment)
{
	if (adjustment) {
		g_ptr_array_unref(adjustment->columns);
		g_ptr_array_unref(adjustment->keys);
		cp_table_free(adjustment->amounts);
		g_free(adjustment->cells);
		g_array_unref(adjustment->terms);
		g_array_unref(adjustment->steps);
		g_free(adjustment);
	}
}
