/* SPDX-License-Identifier: MIT */
#include "table/summaries.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "table/numerals.h"

/* A label stands in one of the first columns, and the figures of so many are checked. */
#define LABEL_COLUMNS 4
#define CHECKED_COLUMNS 16
/* Summaries whose label is in no list are looked for among the last rows. */
#define LAST_ROWS 8
/* Fewer rows than this could add up to the next by chance. */
#define LEAST_SUMMED_ROWS 4
#define MAX_LABEL_LENGTH 64

typedef enum {
	LABEL_NONE,
	/* It is often a value too, so only the figures can tell. */
	LABEL_DOUBTFUL,
	/* It is a value only among other words. */
	LABEL_LIKELY,
	/* It is a value only if it comes as often as the others do. */
	LABEL_PLAIN,
	/* "Total", or "BM_sort_mean" below "BM_sort". */
	LABEL_CERTAIN,
} label_kind;

typedef struct {
	label_kind kind;
	size_t column;
} row_label;

typedef struct {
	const cp_grid *grid;
	const size_t *rows;
	size_t count;
	row_label *labels;
} summary_search;

static const char *cell_at(const summary_search *search, size_t index, size_t column)
{
	return cp_grid_cell(search->grid, search->rows[index], column);
}

static label_kind kind_of_word(const char *word)
{
	static const char *const certain[] = {"total", "totals", "subtotal", NULL};
	static const char *const plain[] = {
		"average", "averages", "avg",   "geomean",    "summary", "overall",  "stddev",
		"stdev",   "gesamt",   "summe", "mittelwert", "moyenne", "promedio", NULL,
	};
	static const char *const likely[] = {"sum",       "mean",     "median",
					     "deviation", "variance", NULL};
	static const char *const doubtful[] = {"min", "max",   "minimum", "maximum", "std",
					       "sd",  "count", "all",     NULL};
	static const char *const *const lists[] = {NULL, doubtful, likely, plain, certain};
	label_kind kind = LABEL_CERTAIN;

	while (kind > LABEL_NONE && !cp_is_among(word, lists[kind])) {
		kind--;
	}
	return kind;
}

/* A word among others, as in "Grand total" and "Mean (ms)", proves less than by itself. */
static label_kind kind_of_label(const char *cell)
{
	g_auto(GStrv) words = NULL;
	label_kind kind = LABEL_NONE;
	size_t count = 0;

	if (!cell || !g_ascii_isalpha(*cell) ||
	    strnlen(cell, MAX_LABEL_LENGTH) == MAX_LABEL_LENGTH) {
		return LABEL_NONE;
	}
	if (!strpbrk(cell, " :.()")) {
		return kind_of_word(cell);
	}
	words = g_strsplit_set(cell, " :.()", -1);
	for (char **word = words; *word; word++) {
		count += **word && g_ascii_strcasecmp(*word, "grand") != 0;
		kind = MAX(kind, kind_of_word(*word));
	}
	return count > 1 ? MIN(kind, LABEL_LIKELY) : kind;
}

/* Google Benchmark writes NAME_mean, NAME_median, NAME_stddev and NAME_cv below NAME's runs. */
static gboolean is_aggregate(const summary_search *search, size_t index)
{
	static const char *const suffixes[] = {"_mean", "_median", "_stddev", "_cv", NULL};
	const char *name = cell_at(search, index, 0);
	const char *suffix = name ? strrchr(name, '_') : NULL;
	const char *above = index > 0 ? cell_at(search, index - 1, 0) : NULL;

	return above && cp_is_among(suffix, suffixes) && strncmp(name, above, suffix - name) == 0 &&
	       (above[suffix - name] == '\0' || search->labels[index - 1].kind == LABEL_CERTAIN);
}

static row_label find_label(const summary_search *search, size_t index)
{
	row_label label = {is_aggregate(search, index) ? LABEL_CERTAIN : LABEL_NONE, 0};

	for (size_t column = 0; !label.kind && column < LABEL_COLUMNS; column++) {
		label = (row_label){kind_of_label(cell_at(search, index, column)), column};
		/* A phase or a cost may be called "total", in any row but the last. */
		if (label.kind == LABEL_CERTAIN &&
		    (column > 0 || index + LAST_ROWS < search->count)) {
			label.kind = LABEL_PLAIN;
		}
	}
	return label;
}

/* Also gives half of the last digit's worth, unless `slack` is NULL. NaN for other text. */
static double read_number(const summary_search *search, const char *cell, double *slack)
{
	const gboolean may_have_commas = cp_grid_separator(search->grid) != ',';
	char plain[CP_NUMERAL_SIZE];
	const char *point;
	double number;

	if (!cell ||
	    !((may_have_commas && strchr(cell, ',') &&
	       cp_numeral_respell(cell, CP_DECIMAL_COMMA, plain)) ||
	      cp_numeral_respell(cell, CP_DECIMAL_POINT, plain) ||
	      cp_numeral_respell(cell, CP_DECIMAL_COMMA, plain)) ||
	    !cp_parse_number(plain, &number)) {
		return NAN;
	}
	point = strchr(plain, '.');
	if (slack) {
		*slack = 0.51 * pow(10, point ? -(double)strspn(point + 1, G_CSET_DIGITS) : 0) +
			 1e-9 * fabs(number);
	}
	return number;
}

/* A bit each. */
enum {
	SUM,
	MEAN,
	MEDIAN,
	LEAST,
	MOST,
	COUNT,
	DEVIATION,
	GEOMETRIC_MEAN,
	STATISTIC_COUNT
};

static int compare_numbers(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

/* The statistics of some values, at least two, that a figure could be. */
static unsigned match_statistics(GArray *values, double figure, double slack)
{
	const double *numbers = (const double *)values->data;
	const size_t count = values->len;
	double statistics[STATISTIC_COUNT] = {[COUNT] = (double)count};
	unsigned matches = 0;

	g_array_sort(values, compare_numbers);
	for (size_t index = 0; index < count; index++) {
		statistics[SUM] += numbers[index];
		statistics[GEOMETRIC_MEAN] += log(numbers[index]) / (double)count;
	}
	statistics[MEAN] = statistics[SUM] / (double)count;
	for (size_t index = 0; index < count; index++) {
		statistics[DEVIATION] +=
			pow(numbers[index] - statistics[MEAN], 2) / (double)(count - 1);
	}
	statistics[DEVIATION] = sqrt(statistics[DEVIATION]);
	statistics[GEOMETRIC_MEAN] = exp(statistics[GEOMETRIC_MEAN]);
	statistics[MEDIAN] = (numbers[count / 2] + numbers[(count - 1) / 2]) / 2;
	statistics[LEAST] = numbers[0];
	statistics[MOST] = numbers[count - 1];
	for (size_t statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
		matches |= (unsigned)(fabs(statistics[statistic] - figure) <= slack) << statistic;
	}
	return matches;
}

/*
 * The statistics that every figure of a row is, of the rows without a label from `first` to `end`.
 * Columns that are constant there, such as a group's name, say nothing.
 */
static unsigned match_row(const summary_search *search, size_t index, size_t first, size_t end)
{
	g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
	unsigned matches = ~0U;

	for (size_t column = 0; matches && column < CHECKED_COLUMNS; column++) {
		double slack = 0;
		const double figure = read_number(search, cell_at(search, index, column), &slack);
		gboolean varies = FALSE;

		g_array_set_size(values, 0);
		for (size_t other = first; !isnan(figure) && other < end; other++) {
			const double value =
				read_number(search, cell_at(search, other, column), NULL);

			if (!search->labels[other].kind && !isnan(value)) {
				g_array_append_val(values, value);
				varies |= value != g_array_index(values, double, 0);
			}
		}
		if (varies) {
			matches &= match_statistics(values, figure, slack);
		}
	}
	return matches == ~0U ? 0 : matches;
}

/* Whether a row sums up the block of rows above it, or if it is among the last, the whole table. */
static gboolean figures_match(const summary_search *search, size_t index)
{
	size_t first = index;

	while (first > 0 && index - first < LAST_ROWS && search->labels[first - 1].kind) {
		first--;
	}
	while (first > 0 && !search->labels[first - 1].kind) {
		first--;
	}
	return match_row(search, index, first, index) ||
	       (first > 0 && index + LAST_ROWS >= search->count &&
		match_row(search, index, 0, index));
}

static size_t count_cells(const summary_search *search, size_t column, const char *text)
{
	size_t count = 0;

	for (size_t index = 0; index < search->count; index++) {
		count += g_strcmp0(cell_at(search, index, column), text) == 0;
	}
	return count;
}

/* Whether a cell is one of a kind, in a column whose first value is not. */
static gboolean stands_out(const summary_search *search, size_t index, size_t column)
{
	return count_cells(search, column, cell_at(search, index, column)) == 1 &&
	       count_cells(search, column, cell_at(search, 0, column)) > 1;
}

static gboolean is_summary(const summary_search *search, size_t index)
{
	const row_label label = search->labels[index];
	const char *top = cell_at(search, 0, label.column);
	const gboolean is_among_numbers = label.column == 0 && (!top || cp_numeral_marks(top));
	const gboolean is_last = index + LAST_ROWS >= search->count;
	label_kind kind = label.kind;

	if (index == 0) {
		return FALSE;
	}
	if (kind == LABEL_CERTAIN || (kind == LABEL_PLAIN && is_among_numbers)) {
		return TRUE;
	}
	/* "Max" is as good as its neighbour "Average". */
	for (size_t near = index - 1; near <= index + 1 && near < search->count; near++) {
		if (search->labels[near].kind >= LABEL_PLAIN) {
			kind = LABEL_PLAIN;
		}
	}
	return (kind >= LABEL_LIKELY && is_last &&
		(is_among_numbers || stands_out(search, index, label.column))) ||
	       figures_match(search, index);
}

/* A label that is a value in one row is a value in all. */
static void judge_labels(const summary_search *search, gboolean *verdicts)
{
	g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t index = 0; index < search->count; index++) {
		const char *label = cell_at(search, index, search->labels[index].column);

		if (search->labels[index].kind && !g_hash_table_contains(values, label) &&
		    !is_summary(search, index)) {
			g_hash_table_add(values, (char *)label);
		}
	}
	for (size_t index = 0; index < search->count; index++) {
		const char *label = cell_at(search, index, search->labels[index].column);

		verdicts[search->rows[index]] =
			search->labels[index].kind && !g_hash_table_contains(values, label);
	}
}

/* In any language, or without a label, the last rows may be the sum or the mean of all above. */
static void judge_last_rows(const summary_search *search, gboolean *verdicts)
{
	for (size_t index = MAX(search->count, LAST_ROWS + LEAST_SUMMED_ROWS) - LAST_ROWS;
	     index < search->count; index++) {
		const char *label = cell_at(search, index, 0);

		if (!verdicts[search->rows[index]] && (!label || !cp_numeral_marks(label)) &&
		    stands_out(search, index, 0) &&
		    match_row(search, index, 0, index) & (1 << SUM | 1 << MEAN)) {
			search->labels[index].kind = LABEL_CERTAIN;
			verdicts[search->rows[index]] = TRUE;
		}
	}
}

gboolean *cp_find_summaries(const cp_grid *grid, const GArray *rows)
{
	g_autofree row_label *labels = g_new0(row_label, rows->len);
	const summary_search search = {grid, (const size_t *)rows->data, rows->len, labels};
	gboolean *verdicts = g_new0(gboolean, cp_grid_row_count(grid));

	for (size_t index = 0; index < rows->len; index++) {
		labels[index] = find_label(&search, index);
	}
	judge_labels(&search, verdicts);
	/* Rows whose label proved a value count among those that are summed up. */
	for (size_t index = 0; index < rows->len; index++) {
		labels[index].kind = verdicts[search.rows[index]] ? LABEL_CERTAIN : LABEL_NONE;
	}
	judge_last_rows(&search, verdicts);
	return verdicts;
}
