/* SPDX-License-Identifier: MIT */
#include "analysis/causal/contrast/residuals.h"

#include <math.h>
#include <stdint.h>

#include "analysis/stats/fit.h"
#include "analysis/stats/samples.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"

#define REWEIGHTING_ROUNDS 4
/* In median absolute residuals: 1.345 standard deviations. */
#define HUBER_LIMIT 2.0
#define MAX_SELECTED_TERMS 40
#define WINDOWS_PER_SELECTED_TERM 5
/* Steps and interactions can outnumber the windows; those past this many values are not tried. */
#define MAX_OPTIONAL_CELLS 4000000
/* A sum of costs can predict nothing or less; such a miss counts as this large. */
#define WORST_RATIO 100.0
/* What rounding can leave of a term that the others span, as a share of its largest value. */
#define ROUNDING_SHARE 1e-4
#define NEIGHBOURS_EACH_WAY 4
#define MIN_WINDOWS 20
/* Random turns change sides at every other window. */
#define WINDOWS_PER_TURN 2.5
#define USEFUL_VARIANCE_SHARE 0.9

/* The windows that have a value, the good ones first. Each array has an item for each. */
typedef struct {
	gboolean is_additive;
	size_t count;
	size_t good_count;
	const size_t *rows;
	const double *values;
	double *target;
	double *weights;
	double *log_ratios;
	/* Arrays of the terms' values. */
	GPtrArray *required;
	GPtrArray *optional;
} problem;

static double *evaluate(const problem *task, cp_side_term term)
{
	double *values = cp_select_values(cp_column_numbers(term.column), task->rows, task->count);
	gboolean is_positive = TRUE;

	for (size_t index = 0; index < task->count; index++) {
		is_positive &= !(values[index] <= 0);
	}
	for (size_t index = 0; index < task->count; index++) {
		if (term.level != CP_NO_LEVEL) {
			values[index] =
				cp_column_levels(term.column)[task->rows[index]] == term.level;
		} else if (isnan(values[index])) {
			/* Only a screened event has a value where a measure of work is lost. */
			values[index] = 0;
		} else if (!task->is_additive) {
			values[index] = is_positive ? log(values[index]) : asinh(values[index]);
		}
	}
	return values;
}

static void add_product(const problem *task, GPtrArray *terms, size_t first, size_t second)
{
	const double *left = task->required->pdata[first];
	const double *right = task->required->pdata[second];
	g_autofree double *product = g_new(double, task->count);

	for (size_t index = 0; index < task->count; index++) {
		product[index] = left[index] * right[index];
	}
	if (cp_dot(product, product, task->count) > 0) {
		g_ptr_array_add(terms, g_steal_pointer(&product));
	}
}

static void list_optional_terms(const problem *task, const cp_side_model *model)
{
	const cp_side_term *terms = (const cp_side_term *)model->adjustment->terms->data;
	const GArray *steps = model->adjustment->steps;
	GPtrArray *optional = task->optional;
	size_t limit = MAX_OPTIONAL_CELLS / MAX(task->count, 1);

	for (size_t index = 0; model->counts && index < model->counts->len; index++, limit++) {
		g_ptr_array_add(optional, evaluate(task, (cp_side_term){model->counts->pdata[index],
									CP_NO_LEVEL}));
	}
	for (size_t index = 0; optional->len + steps->len - index <= limit && index < steps->len;
	     index++) {
		g_ptr_array_add(optional,
				evaluate(task, g_array_index(steps, cp_side_term, index)));
	}
	for (size_t first = 0; first < model->adjustment->terms->len; first++) {
		for (size_t second = 0; second <= first && optional->len < limit; second++) {
			if (terms[first].column != terms[second].column ||
			    terms[first].level == CP_NO_LEVEL) {
				add_product(task, optional, first, second);
			}
		}
	}
}

static void list_terms(const problem *task, const cp_side_model *model)
{
	const GArray *terms = model->adjustment->terms;

	for (size_t index = 0; index < terms->len; index++) {
		g_ptr_array_add(task->required,
				evaluate(task, g_array_index(terms, cp_side_term, index)));
	}
	for (size_t index = 0; model->form == CP_FORM_CURVED && index < terms->len; index++) {
		if (g_array_index(terms, cp_side_term, index).level == CP_NO_LEVEL) {
			add_product(task, task->required, index, index);
		}
	}
	if (model->selects_terms) {
		list_optional_terms(task, model);
	}
}

/* Forward selection. */
static void select_terms(const problem *task, cp_fit *fit)
{
	const size_t first = task->required->len;
	const size_t limit =
		MIN(MAX_SELECTED_TERMS, cp_fit_freedom(fit) / WINDOWS_PER_SELECTED_TERM);

	for (size_t index = 0; limit > 0 && index < task->optional->len; index++) {
		cp_fit_offer(fit, task->optional->pdata[index]);
	}
	for (size_t taken = 0; taken < limit; taken++) {
		double best_statistic = cp_fit_f_to_enter(task->optional->len);
		size_t best = SIZE_MAX;

		for (size_t index = first; index < first + task->optional->len; index++) {
			const double statistic = cp_fit_f_statistic(fit, index);

			if (statistic > best_statistic && !cp_fit_has(fit, index)) {
				best_statistic = statistic;
				best = index;
			}
		}
		if (best == SIZE_MAX) {
			return;
		}
		cp_fit_take(fit, best);
	}
}

/* The good windows tie a term to the others. They say nothing of a bad one that breaks the tie. */
static void mark_departures(const problem *task, const cp_fit *fit, const double *term,
			    gboolean *departs)
{
	g_autofree double *rest = cp_fit_residuals(fit, term);
	double largest = 0;

	for (size_t index = 0; index < task->count; index++) {
		largest = fmax(largest, fabs(term[index]));
	}
	for (size_t index = task->good_count; index < task->count; index++) {
		departs[index] |= fabs(rest[index]) > ROUNDING_SHARE * largest;
	}
}

static cp_fit *fit_once(const problem *task)
{
	cp_fit *fit = cp_fit_new(task->target, task->weights, task->count);
	g_autofree gboolean *departs = g_new0(gboolean, task->count);
	g_autofree double *residuals = NULL;

	for (size_t term = 0; term < task->required->len; term++) {
		if (!cp_fit_take(fit, cp_fit_offer(fit, task->required->pdata[term]))) {
			mark_departures(task, fit, task->required->pdata[term], departs);
		}
	}
	select_terms(task, fit);
	residuals = cp_fit_held_out_residuals(fit);
	for (size_t index = 0; index < task->count; index++) {
		const double value = task->values[index];
		const double residual = departs[index] ? NAN : residuals[index];

		task->log_ratios[index] =
			task->is_additive && !isnan(residual)
				? log(value / fmax(value - residual, value / WORST_RATIO))
				: residual;
	}
	return fit;
}

static void set_weights(const problem *task)
{
	size_t known_count = 0;
	double limit;

	for (size_t index = 0; index < task->good_count; index++) {
		if (!isnan(task->log_ratios[index])) {
			task->weights[known_count++] = fabs(task->log_ratios[index]);
		}
	}
	limit = HUBER_LIMIT * fmax(cp_quantile(task->weights, known_count, 0.5), 1e-4);
	for (size_t index = 0; index < task->good_count; index++) {
		task->weights[index] = fmin(limit / fabs(task->log_ratios[index]), 1);
		if (task->is_additive) {
			task->weights[index] /= pow(task->values[index], 2);
		}
	}
}

static double model_variance(const problem *task, const cp_fit *fit)
{
	g_autofree double *shares = g_new0(double, task->count);
	size_t count = 0;

	for (size_t index = task->good_count; index < task->count; index++) {
		if (!isnan(task->log_ratios[index])) {
			shares[index] = task->is_additive
						? exp(task->log_ratios[index]) / task->values[index]
						: 1;
			count++;
		}
	}
	return count > 0 ? cp_fit_prediction_variance(fit, shares) / pow(count, 2) : 0;
}

cp_residuals cp_residuals_fit(const cp_side_model *model, const double *values)
{
	const cp_sides *sides = model->adjustment->sides;
	const size_t row_count = cp_study_row_count(cp_sides_study(sides));
	g_autofree size_t *rows = g_new(size_t, row_count);
	g_autofree double *known = g_new(double, row_count);
	g_autofree double *target = g_new(double, row_count);
	g_autofree double *weights = g_new0(double, row_count);
	g_autofree double *log_ratios = g_new0(double, row_count);
	g_autoptr(GPtrArray) required = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) optional = g_ptr_array_new_with_free_func(g_free);
	problem task = {model->form == CP_FORM_ADDITIVE,
			0,
			0,
			rows,
			known,
			target,
			weights,
			log_ratios,
			required,
			optional};
	g_autoptr(cp_fit) fit = NULL;
	cp_residuals residuals = {.log_ratios = g_memdup2(values, row_count * sizeof(double))};

	for (size_t row = 0; row < row_count; row++) {
		if (!isnan(values[row])) {
			known[task.count] = values[row];
			target[task.count] = task.is_additive ? values[row] : log(values[row]);
			rows[task.count++] = row;
			task.good_count += cp_sides_side(sides, row) == CP_SIDE_GOOD;
		}
	}
	list_terms(&task, model);
	for (size_t round = 0; round < REWEIGHTING_ROUNDS; round++) {
		set_weights(&task);
		cp_fit_free(fit);
		fit = fit_once(&task);
	}
	residuals.term_count = task.good_count - cp_fit_freedom(fit);
	residuals.model_variance = model_variance(&task, fit);
	for (size_t index = 0; index < task.count; index++) {
		residuals.log_ratios[rows[index]] = log_ratios[index];
	}
	return residuals;
}

void cp_residuals_clear(cp_residuals *residuals)
{
	g_clear_pointer(&residuals->log_ratios, g_free);
}

/* The rows that have a residual, in order of time; NULL unless the sides take turns. */
static GArray *list_turns(const cp_sides *sides, const double *log_ratios)
{
	const size_t *order = cp_sides_time_order(sides);
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
	size_t turn_count = 0;

	for (size_t rank = 0; order && rank < cp_study_row_count(cp_sides_study(sides)); rank++) {
		if (isnan(log_ratios[order[rank]])) {
			continue;
		}
		turn_count +=
			rows->len > 0 &&
			cp_sides_side(sides, order[rank]) !=
				cp_sides_side(sides, g_array_index(rows, size_t, rows->len - 1));
		g_array_append_val(rows, order[rank]);
	}
	return rows->len >= MIN_WINDOWS && turn_count * WINDOWS_PER_TURN >= rows->len
		       ? g_steal_pointer(&rows)
		       : NULL;
}

gboolean cp_sides_take_turns(const cp_sides *sides, const double *values)
{
	g_autoptr(GArray) rows = list_turns(sides, values);

	return rows != NULL;
}

/* The residuals in order of time, each less the median of its side: the change is not drift. */
static double *centre(const cp_sides *sides, const GArray *rows, const double *log_ratios)
{
	const size_t *order = (const size_t *)rows->data;
	g_autofree double *of_side = g_new(double, rows->len);
	double *centred = cp_select_values(log_ratios, order, rows->len);
	double medians[CP_SIDE_COUNT];

	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		size_t count = 0;

		for (size_t index = 0; index < rows->len; index++) {
			if (cp_sides_side(sides, order[index]) == side) {
				of_side[count++] = centred[index];
			}
		}
		medians[side] = cp_quantile(of_side, count, 0.5);
	}
	for (size_t index = 0; index < rows->len; index++) {
		centred[index] -= medians[cp_sides_side(sides, order[index])];
	}
	return centred;
}

static double level_around(const double *centred, size_t count, size_t at)
{
	double neighbours[2 * NEIGHBOURS_EACH_WAY];
	size_t found = 0;

	for (size_t index = at - MIN(at, NEIGHBOURS_EACH_WAY);
	     index <= MIN(at + NEIGHBOURS_EACH_WAY, count - 1); index++) {
		if (index != at) {
			neighbours[found++] = centred[index];
		}
	}
	return cp_trim(neighbours, found).mean;
}

static void divide_by_levels(const cp_sides *sides, const GArray *rows, const double *log_ratios,
			     double *values)
{
	g_autofree double *centred = centre(sides, rows, log_ratios);
	g_autofree double *steadied = g_new(double, rows->len);

	for (size_t index = 0; index < rows->len; index++) {
		steadied[index] = centred[index] - level_around(centred, rows->len, index);
	}
	if (cp_trim(steadied, rows->len).variance >
	    USEFUL_VARIANCE_SHARE * cp_trim(centred, rows->len).variance) {
		return;
	}
	for (size_t index = 0; index < rows->len; index++) {
		values[g_array_index(rows, size_t, index)] *= exp(steadied[index] - centred[index]);
	}
}

void cp_remove_shared_drift(const cp_adjustment *adjustment, double *values)
{
	const cp_sides *sides = adjustment->sides;
	g_auto(cp_residuals) residuals = {0};
	g_autoptr(GArray) rows = NULL;

	for (size_t row = 0; row < cp_study_row_count(cp_sides_study(sides)); row++) {
		if (values[row] <= 0) {
			return;
		}
	}
	residuals =
		cp_residuals_fit(&(cp_side_model){adjustment, CP_FORM_POWER, TRUE, NULL}, values);
	rows = list_turns(sides, residuals.log_ratios);
	if (rows) {
		divide_by_levels(sides, rows, residuals.log_ratios, values);
	}
}
