/* SPDX-License-Identifier: MIT */
#include "analysis/causal/dependence/screen.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#include "analysis/stats/matrix.h"
#include "analysis/stats/summary.h"
#include "analysis/stats/vectors.h"

/* A level in fewer rows can show nothing, and would only make the test of the others stricter. */
#define LEAST_ROWS_PER_LEVEL 5
/* The lags at which the expected objective is taken out of an option: a controller sees it too. */
#define EXPECTED_SPAN_COUNT 3
/* An option that only moves with time follows no window, so a cubic in time is taken out too. */
#define TREND_DEGREE 3
/* What rounding leaves, per row, of a variable of about 1 that is wholly predicted. */
#define ROUNDING 1e-16
/* What rounding leaves of a sum of squares that other variables span. */
#define SPANNED_SHARE 1e-11
#define ROWS_PER_BATCH 512

/*
 * The variables, each with a mean near 0. Every level of every option is fitted on these few, so
 * the fits come from their products, and take two passes over the rows.
 */
enum {
	/* A level of the option under test, and its past. */
	PRESENT,
	OWN_PAST,
	PAST_MEANS = OWN_PAST + CP_NEAR_SPAN_COUNT,
	TRENDS = PAST_MEANS + EXPECTED_SPAN_COUNT,
	/* The noise is taken by its ranks, so that a stall counts as one high value. */
	PAST_NOISE = TRENDS + TREND_DEGREE,
	/* What its own past does not predict of the noise. */
	INNOVATIONS = PAST_NOISE + CP_NEAR_SPAN_COUNT,
	/* All ones. */
	INTERCEPT,
	VARIABLE_COUNT,
};

struct cp_screen {
	const cp_sequence *sequence;
	size_t row_count;
	cp_matrix *variables;
	double products[VARIABLE_COUNT][VARIABLE_COUNT];
};

/* A weighted sum of the variables. */
typedef struct {
	double weights[VARIABLE_COUNT];
} blend;

/* The least of some p-values. */
typedef struct {
	double least;
	size_t count;
} test_family;

/* Sums over the rows, for two variables. */
typedef struct {
	double left_square;
	double right_square;
	double product;
	double squared_products;
} pair_sums;

static double *variable(const cp_screen *screen, size_t index)
{
	return cp_matrix_row(screen->variables, index);
}

static void subtract(double *values, size_t count, double amount)
{
	for (size_t row = 0; row < count; row++) {
		values[row] -= amount;
	}
}

static void centre(double *values, size_t count)
{
	subtract(values, count, cp_mean(values, count));
}

static void fill_pasts(cp_screen *screen, const double *centred, size_t first, size_t span_count)
{
	for (size_t span = 0; span < span_count; span++) {
		cp_sequence_fill_past(screen->sequence, centred, span,
				      variable(screen, first + span));
	}
}

/* Finds the products of the variables from `first` to before `end` with all. */
static void multiply_out(cp_screen *screen, size_t first, size_t end)
{
	const size_t count = screen->row_count;

	for (size_t row = 0; row < count; row += ROWS_PER_BATCH) {
		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, end - first, VARIABLE_COUNT,
			    MIN(ROWS_PER_BATCH, count - row), 1, variable(screen, first) + row,
			    count, variable(screen, 0) + row, count, row > 0,
			    screen->products[first], VARIABLE_COUNT);
	}
	for (size_t own = first; own < end; own++) {
		for (size_t other = 0; other < VARIABLE_COUNT; other++) {
			screen->products[other][own] = screen->products[own][other];
		}
	}
}

/* One step of Gauss's elimination: `left` has the products of the rests. */
static void eliminate(double left[][VARIABLE_COUNT], blend *rests, size_t pivot)
{
	for (size_t index = 0; index < VARIABLE_COUNT; index++) {
		const double slope = left[index][pivot] / left[pivot][pivot];

		if (index != pivot) {
			cblas_daxpy(VARIABLE_COUNT, -slope, left[pivot], 1, left[index], 1);
			cblas_daxpy(VARIABLE_COUNT, -slope, rests[pivot].weights, 1,
				    rests[index].weights, 1);
		}
	}
}

/* Fills what the intercept and the variables from `first` to before `end` leave of each other one.
 */
static void partial_out(const cp_screen *screen, size_t first, size_t end, blend *rests)
{
	double left[VARIABLE_COUNT][VARIABLE_COUNT];

	memcpy(left, screen->products, sizeof(left));
	for (size_t index = 0; index < VARIABLE_COUNT; index++) {
		rests[index] = (blend){0};
		rests[index].weights[index] = 1;
	}
	eliminate(left, rests, INTERCEPT);
	for (size_t pivot = first; pivot < end; pivot++) {
		if (left[pivot][pivot] > SPANNED_SHARE * screen->products[pivot][pivot]) {
			eliminate(left, rests, pivot);
		}
	}
}

static void find_innovations(cp_screen *screen, const double *target, const double *means)
{
	const size_t count = screen->row_count;
	double *noise = variable(screen, INNOVATIONS);
	g_autofree double *ranks = NULL;
	blend rests[VARIABLE_COUNT];

	for (size_t row = 0; row < count; row++) {
		noise[row] = target[row] - means[row];
	}
	ranks = cp_midranks(noise, count);
	for (size_t row = 0; row < count; row++) {
		noise[row] = (ranks[row] + 0.5) / (double)count - 0.5;
	}
	fill_pasts(screen, noise, PAST_NOISE, CP_NEAR_SPAN_COUNT);
	multiply_out(screen, PAST_MEANS, VARIABLE_COUNT);
	partial_out(screen, PAST_NOISE, INNOVATIONS, rests);
	cp_matrix_apply_transposed(screen->variables, rests[INNOVATIONS].weights, ranks);
	memcpy(noise, ranks, count * sizeof(double));
}

cp_screen *cp_screen_new(const cp_sequence *sequence, const double *target, const double *means)
{
	const size_t count = cp_sequence_row_count(sequence);
	cp_screen *screen = g_new0(cp_screen, 1);
	double *centred;

	screen->sequence = sequence;
	screen->row_count = count;
	screen->variables = cp_matrix_new(VARIABLE_COUNT, count);
	centred = memcpy(variable(screen, PRESENT), means, count * sizeof(double));
	/* The first step leaves exact zeros of equal means. */
	subtract(centred, count, means[0]);
	centre(centred, count);
	fill_pasts(screen, centred, PAST_MEANS, EXPECTED_SPAN_COUNT);
	for (size_t degree = 0; degree < TREND_DEGREE; degree++) {
		double *trend = variable(screen, TRENDS + degree);

		for (size_t row = 0; row < count; row++) {
			trend[row] = pow(2.0 * row / count - 1, (double)degree + 1);
		}
		centre(trend, count);
	}
	subtract(variable(screen, INTERCEPT), count, -1);
	find_innovations(screen, target, means);
	return screen;
}

void cp_screen_free(cp_screen *screen)
{
	if (screen) {
		cp_matrix_free(screen->variables);
		g_free(screen);
	}
}

/* Overwrites `left`. */
static void add_rows(pair_sums *sums, double *left, const double *right, size_t count)
{
	sums->left_square += cp_dot(left, left, count);
	sums->right_square += cp_dot(right, right, count);
	sums->product += cp_dot(left, right, count);
	cp_multiply(left, right, count, left);
	sums->squared_products += cp_dot(left, left, count);
}

/* The variance is the larger of the robust and the plain one: the first fails for rare switches. */
static void test_products(test_family *family, const pair_sums *sums, size_t count)
{
	const double plain = sums->left_square * sums->right_square / count;

	if (fmin(sums->left_square, sums->right_square) > ROUNDING * count) {
		family->count++;
		family->least =
			fmin(family->least,
			     2 * gsl_cdf_ugaussian_Q(fabs(sums->product) /
						     sqrt(fmax(sums->squared_products, plain))));
	}
}

static double bonferroni(const test_family *family)
{
	return family->count ? fmin(family->least * family->count, 1) : 1;
}

/* Whether the levels repeat exactly, as those of a loop do (Knuth, Morris and Pratt's borders). */
static gboolean is_periodic(const int *levels, size_t count)
{
	g_autofree size_t *borders = g_new0(size_t, count);
	size_t border = 0;

	for (size_t row = 1; row < count; row++) {
		while (border > 0 && levels[row] != levels[border]) {
			border = borders[border - 1];
		}
		border += levels[row] == levels[border];
		borders[row] = border;
	}
	return 2 * border >= count;
}

/* The kinds of blend that a level's tests correlate. */
enum {
	/* What its past, the expected objective and time leave of the level and of the past noise.
	 */
	UNFORESEEN,
	OTHER_NOISE,
	/* What the level leaves of its own past. */
	EARLIER = OTHER_NOISE + CP_NEAR_SPAN_COUNT,
	BLEND_COUNT = EARLIER + CP_NEAR_SPAN_COUNT,
};

static void choose_blends(const cp_screen *screen, blend *blends)
{
	blend rests[VARIABLE_COUNT];

	partial_out(screen, OWN_PAST, PAST_NOISE, rests);
	blends[UNFORESEEN] = rests[PRESENT];
	memcpy(blends + OTHER_NOISE, rests + PAST_NOISE, CP_NEAR_SPAN_COUNT * sizeof(blend));
	partial_out(screen, PRESENT, OWN_PAST, rests);
	memcpy(blends + EARLIER, rests + OWN_PAST, CP_NEAR_SPAN_COUNT * sizeof(blend));
}

/* Tests the values that PRESENT holds. */
static void test_level(cp_screen *screen, test_family *feedback, test_family *carry_over)
{
	const size_t row_count = screen->row_count;
	g_autoptr(cp_matrix) batch = cp_matrix_new_unset(BLEND_COUNT, ROWS_PER_BATCH);
	pair_sums sums[BLEND_COUNT] = {0};
	blend blends[BLEND_COUNT];

	centre(variable(screen, PRESENT), row_count);
	fill_pasts(screen, variable(screen, PRESENT), OWN_PAST, CP_NEAR_SPAN_COUNT);
	multiply_out(screen, PRESENT, PAST_MEANS);
	choose_blends(screen, blends);
	for (size_t first = 0; first < row_count; first += ROWS_PER_BATCH) {
		const size_t count = MIN(ROWS_PER_BATCH, row_count - first);

		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, BLEND_COUNT, count,
			    VARIABLE_COUNT, 1, (double *)blends, VARIABLE_COUNT,
			    variable(screen, 0) + first, row_count, 0, batch->cells,
			    ROWS_PER_BATCH);
		for (size_t index = OTHER_NOISE; index < BLEND_COUNT; index++) {
			add_rows(&sums[index], cp_matrix_row(batch, index),
				 index < EARLIER ? cp_matrix_row(batch, UNFORESEEN)
						 : variable(screen, INNOVATIONS) + first,
				 count);
		}
	}
	for (size_t index = OTHER_NOISE; index < BLEND_COUNT; index++) {
		test_products(index < EARLIER ? feedback : carry_over, &sums[index], row_count);
	}
}

static void test_switches(const cp_screen *screen, const cp_factor *option, test_family *family)
{
	g_autofree double *switches = cp_sequence_switches(screen->sequence, option);
	pair_sums sums = {0};

	centre(switches, screen->row_count);
	add_rows(&sums, switches, variable(screen, INNOVATIONS), screen->row_count);
	test_products(family, &sums, screen->row_count);
}

/* It tests an indicator for each level that is worth one, and for a number also the level's place.
 */
cp_option_tests cp_screen_option(cp_screen *screen, const cp_factor *option)
{
	const gboolean is_scale = option->level_count > 2 && cp_column_is_numeric(option->cells);
	double *present = variable(screen, PRESENT);
	test_family feedback = {1, 0};
	test_family carry_over = {1, 0};

	test_switches(screen, option, &carry_over);
	for (size_t level = option->level_count == 2; level < option->level_count + is_scale;
	     level++) {
		const gboolean is_place = level == option->level_count;

		if (!is_place && option->row_counts[level] < LEAST_ROWS_PER_LEVEL) {
			continue;
		}
		for (size_t row = 0; row < screen->row_count; row++) {
			present[row] =
				is_place ? option->levels[row] : option->levels[row] == (int)level;
		}
		test_level(screen, &feedback, &carry_over);
	}
	return (cp_option_tests){
		is_periodic(option->levels, screen->row_count) ? 1 : bonferroni(&feedback),
		bonferroni(&carry_over),
	};
}
