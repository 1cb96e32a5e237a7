/* SPDX-License-Identifier: MIT */
#include "analysis/causal/mechanism/events.h"

#include <gsl/gsl_cblas.h>
#include <math.h>
#include <string.h>

#include "analysis/causal/graph/encode.h"
#include "analysis/stats/fit.h"
#include "analysis/stats/models/encoding.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "sink/samples/columns.h"

/* These bound the time. Of each family, the events least like the objective go first. */
#define MAX_ROWS 4000
#define MAX_EVENTS 500
#define MAX_PARAMETERS 1000
#define LEAST_SPARE_ROWS 5
/* A change moves a series if it does so by this many standard errors. */
#define MOVED_SCORE 3
#define MOST_MISSING_SHARE 0.3
/* An entry and its exit differ only by the calls that a window's ends cut. */
#define TWIN_CORRELATION 0.998
/* Interactions and drift may use up these shares of the rows, and no more terms than this. */
#define ROWS_PER_CELL 4
#define MAX_CELLS 64
#define ROWS_PER_TREND 20
#define MAX_TRENDS 8
/* The share of a sum of squares that is only rounding error. */
#define ROUNDING_SHARE 1e-12

/* What splits a column. */
typedef struct {
	const cp_event_set *events;
	/* Its residuals compare windows that ran alike. */
	cp_fit *fit;
	/* Orthonormal within each factor, and orthogonal to the other factors' columns. */
	cp_matrix *contrasts;
} splitter;

cp_event_family cp_event_family_of(const cp_column *event)
{
	const cp_column_kind kind = cp_column_get_kind(event);

	if (kind == CP_KIND_TIME || kind == CP_KIND_TOTAL) {
		return CP_EVENTS_TIMES;
	}
	return kind == CP_KIND_WAIT ? CP_EVENTS_WAITS : CP_EVENTS_COUNTS;
}

gboolean cp_event_is_sampled(const cp_frame *frame, const cp_column *event)
{
	return cp_column_is_sampled(cp_study_table(cp_frame_study(frame)), event);
}

static void free_series(void *data)
{
	cp_event_series *series = data;

	if (!series) {
		return;
	}
	for (size_t scale = 0; scale < CP_SPLIT_COUNT; scale++) {
		g_free(series->splits[scale].within);
		g_free(series->splits[scale].between);
	}
	g_ptr_array_unref(series->twins);
	g_free(series->values);
	g_free(series);
}

static void find_rows_with_events(cp_event_set *events)
{
	const cp_study *study = cp_frame_study(events->frame);
	const size_t row_count = cp_frame_row_count(events->frame);
	g_autofree gboolean *has_events = g_new0(gboolean, row_count);
	g_autofree size_t *whole = g_new(size_t, row_count);
	size_t count = 0;

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		g_autofree double *values = cp_frame_values(
			events->frame, cp_study_column(study, CP_ROLE_EVENT, index));

		for (size_t row = 0; row < row_count; row++) {
			has_events[row] |= !isnan(values[row]);
		}
	}
	for (size_t row = 0; row < row_count; row++) {
		if (has_events[row]) {
			whole[count++] = row;
		}
	}
	events->row_count = MIN(count, MAX_ROWS);
	events->rows = cp_spread_rows(count, events->row_count);
	for (size_t index = 0; index < events->row_count; index++) {
		events->rows[index] = whole[events->rows[index]];
	}
}

/* NULL for a column that is constant, too often missing, or too large to square. */
static cp_event_series *read_series(const cp_event_set *events, const cp_column *column)
{
	g_autofree double *all = cp_frame_values(events->frame, column);
	g_autofree double *values = cp_select_values(all, events->rows, events->row_count);
	double least = INFINITY;
	double most = -INFINITY;
	double sum = 0;
	size_t known = 0;
	cp_event_series *series;

	for (size_t row = 0; row < events->row_count; row++) {
		least = fmin(least, values[row]);
		most = fmax(most, values[row]);
		sum += isnan(values[row]) ? 0 : values[row];
		known += !isnan(values[row]);
	}
	if (!(most > least) || !isnormal(pow(most - least, 2) * known) ||
	    known < (1 - MOST_MISSING_SHARE) * events->row_count) {
		return NULL;
	}
	for (size_t row = 0; row < events->row_count; row++) {
		values[row] = isnan(values[row]) ? sum / known : values[row];
	}
	series = g_new0(cp_event_series, 1);
	series->column = column;
	series->twins = g_ptr_array_new();
	series->values = g_steal_pointer(&values);
	series->mean = sum / known;
	series->has_logarithm = least >= 0;
	return series;
}

/* Gram and Schmidt's step: makes a row orthogonal to those from `first` on, and of length 1. */
static void orthonormalize(cp_matrix *vectors, size_t first, size_t index)
{
	double *vector = cp_matrix_row(vectors, index);
	double length;

	for (size_t earlier = first; earlier < index; earlier++) {
		const double *other = cp_matrix_row(vectors, earlier);

		cblas_daxpy(vectors->columns, -cp_dot(vector, other, vectors->columns), other, 1,
			    vector, 1);
	}
	length = sqrt(cp_dot(vector, vector, vectors->columns));
	for (size_t row = 0; length > 0 && row < vectors->columns; row++) {
		vector[row] /= length;
	}
}

static void fit_factors(splitter *split, cp_event_set *events)
{
	const size_t count = events->row_count;
	g_autoptr(cp_design) design =
		cp_design_select_rows(cp_frame_design(events->frame), events->rows, count);
	g_autoptr(cp_encoding) encoding = cp_encoding_new(design, CP_ENCODING_PLAIN);
	g_autoptr(cp_matrix) points = cp_encoding_apply(encoding, design);
	g_autofree double *unit = g_new0(double, points->columns + 1);
	size_t *firsts = g_new0(size_t, cp_design_feature_count(design) + 1);
	size_t column = 0;

	split->fit = cp_fit_new(NULL, NULL, count);
	cp_fit_take_columns(split->fit, points);
	split->contrasts = cp_matrix_new(count - 1 - cp_fit_freedom(split->fit), count);
	for (size_t factor = 0; factor < cp_design_feature_count(design); factor++) {
		firsts[factor + 1] = firsts[factor];
		for (; column < points->columns && cp_encoding_feature(encoding, column) == factor;
		     column++) {
			g_autofree double *weights = NULL;

			if (!cp_fit_has(split->fit, column)) {
				continue;
			}
			unit[column] = 1;
			weights = cp_fit_contrast_weights(split->fit, unit);
			unit[column] = 0;
			memcpy(cp_matrix_row(split->contrasts, firsts[factor + 1]), weights,
			       count * sizeof(double));
			orthonormalize(split->contrasts, firsts[factor], firsts[factor + 1]++);
		}
	}
	events->first_contrasts = firsts;
}

double cp_factor_product(const cp_event_set *events, size_t factor, const cp_split *left,
			 const cp_split *right)
{
	const size_t first = events->first_contrasts[factor];

	return cp_dot(left->between + first, right->between + first,
		      events->first_contrasts[factor + 1] - first);
}

static void split_values(const splitter *split, const double *values, cp_split *result)
{
	const size_t count = split->events->row_count;
	const double rounding = ROUNDING_SHARE * cp_variance(values, count) * count;

	g_free(result->within);
	g_free(result->between);
	result->within = cp_fit_residuals(split->fit, values);
	result->squares = cp_dot(result->within, result->within, count);
	if (result->squares < rounding) {
		memset(result->within, 0, count * sizeof(double));
		result->squares = rounding;
	}
	result->between = g_new(double, split->contrasts->rows + 1);
	cp_matrix_apply(split->contrasts, values, result->between);
}

static void split_series(const splitter *split, cp_event_series *series)
{
	const size_t count = split->events->row_count;
	g_autofree double *logarithms = g_memdup2(series->values, count * sizeof(double));

	cp_take_logarithms(logarithms, count);
	split_values(split, series->values, &series->splits[CP_SPLIT_PLAIN]);
	split_values(split, logarithms, &series->splits[CP_SPLIT_LOGARITHM]);
}

/* Takes a term unless that would leave too little to compare. */
static void take_if_room(const splitter *split, const double *values)
{
	if (cp_fit_freedom(split->fit) > LEAST_SPARE_ROWS) {
		cp_fit_take(split->fit, cp_fit_offer(split->fit, values));
	}
}

static void take_product(const splitter *split, const double *left, const double *right)
{
	g_autofree double *product = g_new(double, split->events->row_count);

	for (size_t row = 0; row < split->events->row_count; row++) {
		product[row] = left[row] * right[row];
	}
	take_if_room(split, product);
}

/* Gives each combination of the strongest factors' levels a mean of its own. */
static void fit_cells(const splitter *split)
{
	const cp_event_set *events = split->events;
	const cp_split *objective = &events->objective->splits[CP_SPLIT_LOGARITHM];
	const size_t factor_count = cp_frame_factor_count(events->frame);
	const size_t most_cells = MIN(cp_fit_freedom(split->fit) / ROWS_PER_CELL, MAX_CELLS);
	g_autofree double *weakness = g_new(double, factor_count);
	g_autofree size_t *cells = g_new0(size_t, events->row_count);
	g_autofree double *is_in_cell = g_new(double, events->row_count);
	g_autofree size_t *order = NULL;
	size_t cell_count = 1;

	for (size_t factor = 0; factor < factor_count; factor++) {
		weakness[factor] = -cp_factor_product(events, factor, objective, objective);
	}
	order = cp_sort_order(weakness, factor_count);
	for (size_t place = 0; place < factor_count; place++) {
		const cp_factor *factor = cp_frame_factor(events->frame, order[place]);

		if (cell_count * factor->level_count > most_cells) {
			continue;
		}
		for (size_t row = 0; row < events->row_count; row++) {
			cells[row] += cell_count * factor->levels[events->rows[row]];
		}
		cell_count *= factor->level_count;
	}
	for (size_t cell = 1; cell < cell_count; cell++) {
		for (size_t row = 0; row < events->row_count; row++) {
			is_in_cell[row] = cells[row] == cell;
		}
		take_if_room(split, is_in_cell);
	}
}

/* Costs and counts bend with a quantity such as a size, and the other factors scale with it. */
static void fit_curves(const splitter *split, const double *fitted)
{
	const cp_event_set *events = split->events;
	const cp_design *design = cp_frame_design(events->frame);
	const size_t count = events->row_count;
	const double least_freedom = cp_fit_freedom(split->fit) * (1 - 1.0 / ROWS_PER_CELL);

	for (size_t factor = 0;
	     factor < cp_design_feature_count(design) && cp_fit_freedom(split->fit) > least_freedom;
	     factor++) {
		g_autofree double *values = NULL;
		g_autofree double *curve = NULL;

		if (cp_design_kind(design, factor) != CP_FEATURE_NUMBER) {
			continue;
		}
		values = cp_select_values(cp_design_values(design, factor), events->rows, count);
		curve = g_memdup2(values, count * sizeof(double));
		cp_take_logarithms(curve, count);
		take_if_room(split, curve);
		take_product(split, values, values);
		take_product(split, values, fitted);
	}
}

/*
 * What the factors do together, and drift, would make any two columns seem to move as one. Beside
 * the cells, the objective's fit on logarithms stands for the other interactions, by its powers
 * (as in Ramsey's RESET) and its products with the trends.
 */
static void fit_shared_causes(const splitter *split)
{
	const cp_event_set *events = split->events;
	const size_t count = events->row_count;
	g_autofree double *fitted = g_memdup2(events->objective->values, count * sizeof(double));
	g_autofree double *curve = g_new(double, count);
	double mean;

	cp_take_logarithms(fitted, count);
	mean = cp_mean(fitted, count);
	for (size_t row = 0; row < count; row++) {
		fitted[row] -= mean + events->objective->splits[CP_SPLIT_LOGARITHM].within[row];
	}
	fit_cells(split);
	fit_curves(split, fitted);
	for (int power = 2; power <= 3 && cp_frame_factor_count(events->frame) > 0; power++) {
		for (size_t row = 0; row < count; row++) {
			curve[row] = pow(fitted[row], power);
		}
		take_if_room(split, curve);
	}
	for (size_t trend = 0; trend < events->trends->rows; trend++) {
		take_if_room(split, cp_matrix_row(events->trends, trend));
		take_product(split, cp_matrix_row(events->trends, trend), fitted);
	}
}

/* Chebyshev's polynomials of the position in time. */
static cp_matrix *make_trends(const cp_event_set *events)
{
	const size_t count = events->row_count;
	cp_matrix *trends = cp_matrix_new(
		cp_frame_clock(events->frame) ? MIN(count / ROWS_PER_TREND, MAX_TRENDS) : 0, count);

	for (size_t trend = 0; trend < trends->rows; trend++) {
		for (size_t row = 0; row < count; row++) {
			cp_matrix_row(trends, trend)[row] =
				cos((trend + 1) * acos((2.0 * row + 1) / count - 1));
		}
	}
	return trends;
}

/* The events (cp_column) of a family that vary, in the study's order. */
static GPtrArray *screen(const cp_event_set *events, cp_event_family family)
{
	const cp_study *study = cp_frame_study(events->frame);
	g_autofree double *strengths = g_new(double, cp_study_count(study, CP_ROLE_EVENT));
	g_autofree size_t *order = NULL;
	GPtrArray *columns = g_ptr_array_new();

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_EVENT, index);
		cp_event_series *series =
			cp_event_family_of(column) == family ? read_series(events, column) : NULL;

		if (series) {
			strengths[columns->len] = fabs(cp_correlation(
				series->values, events->objective->values, events->row_count));
			g_ptr_array_add(columns, (void *)column);
		}
		free_series(series);
	}
	order = cp_sort_order(strengths, columns->len);
	for (size_t place = 0; place + MAX_EVENTS < columns->len; place++) {
		columns->pdata[order[place]] = NULL;
	}
	while (g_ptr_array_remove(columns, NULL)) {
	}
	return columns;
}

static void gather(const splitter *split, cp_event_family family)
{
	const cp_event_set *events = split->events;
	const size_t count = events->row_count;
	const size_t first = events->all->len;
	g_autoptr(GPtrArray) columns = screen(events, family);
	g_autoptr(cp_matrix) units = cp_matrix_new(columns->len, count);

	for (size_t index = 0; index < columns->len; index++) {
		cp_event_series *series = read_series(events, columns->pdata[index]);
		const size_t kept = events->all->len - first;
		double *unit = cp_matrix_row(units, kept);
		/* Parts of a sum each count, however alike they are. */
		const gboolean is_part = family == CP_EVENTS_WAITS ||
					 cp_event_is_sampled(events->frame, series->column);
		size_t twin = is_part ? kept : 0;

		for (size_t row = 0; row < count; row++) {
			unit[row] = series->values[row] - series->mean;
		}
		orthonormalize(units, kept, kept);
		while (twin < kept &&
		       cp_dot(unit, cp_matrix_row(units, twin), count) < TWIN_CORRELATION) {
			twin++;
		}
		if (twin < kept) {
			g_ptr_array_add(
				((cp_event_series *)events->all->pdata[first + twin])->twins,
				columns->pdata[index]);
			free_series(series);
		} else {
			split_series(split, series);
			g_ptr_array_add(events->all, series);
		}
	}
}

cp_event_set *cp_event_set_new(const cp_frame *frame, const cp_column *objective)
{
	g_autoptr(cp_event_set) events = g_new0(cp_event_set, 1);
	splitter split = {.events = events};

	events->frame = frame;
	events->all = g_ptr_array_new_with_free_func(free_series);
	find_rows_with_events(events);
	if (events->row_count >= cp_frame_parameter_count(frame) + LEAST_SPARE_ROWS &&
	    cp_frame_parameter_count(frame) <= MAX_PARAMETERS) {
		events->objective = read_series(events, objective);
	}
	if (!events->objective) {
		return NULL;
	}
	events->trends = make_trends(events);
	fit_factors(&split, events);
	split_series(&split, events->objective);
	fit_shared_causes(&split);
	split_series(&split, events->objective);
	events->freedom = cp_fit_freedom(split.fit);
	for (cp_event_family family = 0; family < CP_EVENTS_FAMILY_COUNT; family++) {
		gather(&split, family);
	}
	cp_fit_free(split.fit);
	cp_matrix_free(split.contrasts);
	return g_steal_pointer(&events);
}

void cp_event_set_free(cp_event_set *events)
{
	if (events) {
		g_free(events->rows);
		g_free(events->first_contrasts);
		cp_matrix_free(events->trends);
		free_series(events->objective);
		g_ptr_array_unref(events->all);
		g_free(events);
	}
}

double cp_event_shift(const cp_event_set *events, const cp_event_series *series,
		      const double *weights)
{
	const double shift = cp_dot(weights, series->values, events->row_count);
	double variance = 0;

	for (size_t row = 0; row < events->row_count; row++) {
		variance += pow(weights[row] * series->splits[CP_SPLIT_PLAIN].within[row], 2);
	}
	return fabs(shift) > MOVED_SCORE * sqrt(variance) ? shift : 0;
}
