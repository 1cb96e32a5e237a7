/* SPDX-License-Identifier: MIT */
#include "analysis/causal/mechanism/events.h"

#include <fnmatch.h>
#include <math.h>

#include "analysis/stats/matrix.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"

#define MAX_ROWS 4000
#define LEAST_SPARE_ROWS 5
#define MOST_MISSING_SHARE 0.3
/* Of a kind; those least correlated with the objective go first. */
#define MAX_EVENTS 500
#define TWIN_CORRELATION 0.998
/* The correlation with the objective from which an event may be a measure of it. */
#define ECHO_CORRELATION 0.8
#define EXACT_CORRELATION 0.99999
#define ECHO_SLACK 0.05
#define LEAST_REMAINDER 0.1

/* What counts time as it passes, under each tracer's names. */
static const char clocks[] =
	"*@(hrtimer|timer_|_timer|tick|sched_stat_runtime|task-clock|cpu-clock|"
	"cycles|rcu_utilization|softirq_raise)*";

typedef enum {
	ECHO_NO,
	ECHO_MAYBE,
	ECHO_YES,
} echo_verdict;

typedef struct {
	const cp_column *column;
	size_t position;
	double correlation;
} candidate;

static void free_series(void *data)
{
	cp_event_series *series = data;

	g_ptr_array_unref(series->also);
	g_free(series->values);
	g_free(series->residuals);
	g_free(series);
}

static void find_whole_rows(cp_event_set *events, const cp_frame *frame)
{
	const cp_study *study = cp_frame_study(frame);
	const size_t row_count = cp_frame_row_count(frame);
	g_autofree gboolean *has_events = g_new0(gboolean, row_count);
	g_autofree size_t *whole = g_new(size_t, row_count);
	size_t count = 0;

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		g_autofree double *values =
			cp_frame_values(frame, cp_study_column(study, CP_ROLE_EVENT, index));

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

/* NULL for an event that is constant, or too often missing. */
static double *read_event(const cp_event_set *events, const cp_frame *frame,
			  const cp_column *column)
{
	g_autofree double *all = cp_frame_values(frame, column);
	g_autofree double *values = cp_select_values(all, events->rows, events->row_count);
	double least = INFINITY;
	double most = -INFINITY;
	double sum = 0;
	size_t known = 0;

	for (size_t row = 0; row < events->row_count; row++) {
		least = fmin(least, values[row]);
		most = fmax(most, values[row]);
		sum += isnan(values[row]) ? 0 : values[row];
		known += !isnan(values[row]);
	}
	if (!(most > least) || known < (1 - MOST_MISSING_SHARE) * events->row_count) {
		return NULL;
	}
	for (size_t row = 0; row < events->row_count; row++) {
		values[row] = isnan(values[row]) ? sum / known : values[row];
	}
	return g_steal_pointer(&values);
}

static int compare_relevance(const void *left, const void *right)
{
	const double lead =
		((const candidate *)left)->correlation - ((const candidate *)right)->correlation;

	return (lead < 0) - (lead > 0);
}

static int compare_positions(const void *left, const void *right)
{
	return ((const candidate *)left)->position < ((const candidate *)right)->position ? -1 : 1;
}

static cp_column_kind kind_of(const cp_column *column)
{
	const cp_column_kind kind = cp_column_get_kind(column);

	return kind == CP_KIND_TIME || kind == CP_KIND_WAIT ? kind : CP_KIND_COUNT;
}

static GArray *screen(const cp_event_set *events, const cp_frame *frame, cp_column_kind kind)
{
	const cp_study *study = cp_frame_study(frame);
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(candidate));

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		candidate found = {cp_study_column(study, CP_ROLE_EVENT, index), index, 0};
		g_autofree double *values = kind_of(found.column) == kind
						    ? read_event(events, frame, found.column)
						    : NULL;

		if (values) {
			found.correlation =
				fabs(cp_correlation(values, events->target, events->row_count));
			g_array_append_val(candidates, found);
		}
	}
	g_array_sort(candidates, compare_relevance);
	g_array_set_size(candidates, MIN(candidates->len, MAX_EVENTS));
	g_array_sort(candidates, compare_positions);
	return candidates;
}

/*
 * The share of what `effect` varies beside `cause` that the factors explain. It is small if they
 * reach the effect only through that cause.
 */
static double bypass_share(const double *effect, const double *effect_residuals,
			   const double *cause, const double *cause_residuals, size_t count)
{
	const double plain =
		cp_variance(effect, count) * (1 - pow(cp_correlation(effect, cause, count), 2));
	const double adjusted =
		cp_variance(effect_residuals, count) *
		(1 - pow(cp_correlation(effect_residuals, cause_residuals, count), 2));

	return plain > 0 ? 1 - adjusted / plain : 0;
}

/* Whether part of the objective would be left without the event. None is, of what it measures. */
static gboolean leaves_a_remainder(const cp_event_set *events, const cp_event_series *series)
{
	const size_t count = events->row_count;
	const double slope =
		cp_correlation(series->values, events->raw_target, count) *
		sqrt(cp_variance(events->raw_target, count) / cp_variance(series->values, count));

	return slope * series->mean / cp_mean(events->raw_target, count) < 1 - LEAST_REMAINDER;
}

/*
 * A mediator screens the options off from the objective; the objective screens them off from an
 * event that only measures it. Whichever holds better tells the two apart, unless both hold.
 */
static echo_verdict restates_objective(const cp_event_set *events, const cp_event_series *series,
				       size_t parameter_count)
{
	const size_t count = events->row_count;
	const double correlation = fabs(cp_correlation(series->values, events->raw_target, count));
	const double by_chance = 2.5 * parameter_count / count;
	const double around_objective =
		bypass_share(series->values, series->residuals, events->raw_target,
			     events->raw_residuals, count);
	const double around_event = bypass_share(events->raw_target, events->raw_residuals,
						 series->values, series->residuals, count);

	if (fnmatch(clocks, cp_column_name(series->column), FNM_EXTMATCH) == 0 ||
	    correlation > EXACT_CORRELATION) {
		return ECHO_YES;
	}
	if (correlation < ECHO_CORRELATION || around_objective > by_chance + ECHO_SLACK) {
		return ECHO_NO;
	}
	if (fmax(around_objective, around_event) > by_chance) {
		return around_objective < around_event ? ECHO_YES : ECHO_NO;
	}
	return leaves_a_remainder(events, series) ? ECHO_NO : ECHO_MAYBE;
}

static double *residuals_of(const cp_event_set *events, const double *values)
{
	double *residuals = g_memdup2(values, events->row_count * sizeof(double));

	cp_balance_subtract_fit(events->balance, residuals);
	return residuals;
}

static cp_event_series *read_series(const cp_event_set *events, const cp_frame *frame,
				    const cp_column *column)
{
	cp_event_series *series = g_new(cp_event_series, 1);

	series->column = column;
	series->name = cp_study_label(cp_frame_study(frame), column);
	series->also = g_ptr_array_new();
	series->values = read_event(events, frame, column);
	series->mean = cp_mean(series->values, events->row_count);
	series->residuals = residuals_of(events, series->values);
	return series;
}

static void merge_twins(GPtrArray *list, size_t row_count)
{
	g_autoptr(cp_matrix) units = cp_matrix_new(list->len, row_count);
	g_autoptr(cp_matrix) correlations = NULL;
	g_autofree size_t *origins = g_new(size_t, list->len);
	const size_t count = list->len;
	size_t kept = 0;

	for (size_t index = 0; index < count; index++) {
		const cp_event_series *series = list->pdata[index];
		const double length =
			sqrt(cp_variance(series->values, row_count) * (row_count - 1));

		for (size_t row = 0; row < row_count; row++) {
			cp_matrix_row(units, index)[row] =
				(series->values[row] - series->mean) / length;
		}
	}
	correlations = cp_matrix_times_transposed(units, units);
	for (size_t index = 0; index < count; index++) {
		const cp_event_series *series = list->pdata[kept];
		size_t twin = 0;

		while (twin < kept &&
		       !(cp_matrix_row(correlations, index)[origins[twin]] >= TWIN_CORRELATION)) {
			twin++;
		}
		if (twin == kept) {
			origins[kept++] = index;
		} else {
			g_ptr_array_add(((cp_event_series *)list->pdata[twin])->also,
					(char *)series->name);
			g_ptr_array_remove_index(list, kept);
		}
	}
}

static GPtrArray *gather(const cp_event_set *events, const cp_frame *frame, cp_column_kind kind)
{
	const gboolean are_waits = kind == CP_KIND_WAIT;
	g_autoptr(GArray) candidates = screen(events, frame, kind);
	GPtrArray *list = g_ptr_array_new_with_free_func(free_series);

	for (size_t index = 0; index < candidates->len; index++) {
		cp_event_series *series = read_series(
			events, frame, g_array_index(candidates, candidate, index).column);
		const echo_verdict echo =
			are_waits ? ECHO_NO
				  : restates_objective(events, series,
						       cp_frame_parameter_count(frame));

		if (echo == ECHO_NO) {
			g_ptr_array_add(list, series);
		} else if (echo == ECHO_MAYBE && kind == CP_KIND_COUNT) {
			g_ptr_array_add(events->lookalikes, series);
		} else {
			free_series(series);
		}
	}
	if (!are_waits) {
		merge_twins(list, events->row_count);
	}
	return list;
}

cp_event_set *cp_event_set_new(const cp_outcome *outcome)
{
	const cp_frame *frame = cp_outcome_frame(outcome);
	const double *target = cp_outcome_target(outcome);
	const double *drift = cp_response_drift(cp_outcome_response(outcome));
	const double *means = cp_response_held_out_means(cp_outcome_response(outcome));
	g_autoptr(cp_event_set) events = g_new0(cp_event_set, 1);

	find_whole_rows(events, frame);
	if (events->row_count < cp_frame_parameter_count(frame) + LEAST_SPARE_ROWS) {
		return NULL;
	}
	events->balance = cp_balance_new(frame, events->rows, events->row_count);
	events->raw_target = cp_select_values(target, events->rows, events->row_count);
	events->raw_residuals = residuals_of(events, events->raw_target);
	events->noise = g_new(double, events->row_count);
	events->target = g_new(double, events->row_count);
	for (size_t row = 0; row < events->row_count; row++) {
		events->target[row] = events->raw_target[row] - drift[events->rows[row]];
		events->noise[row] = events->target[row] - means[events->rows[row]];
	}
	events->target_residuals = residuals_of(events, events->target);
	events->lookalikes = g_ptr_array_new_with_free_func(free_series);
	events->counts = gather(events, frame, CP_KIND_COUNT);
	merge_twins(events->lookalikes, events->row_count);
	events->times = gather(events, frame, CP_KIND_TIME);
	events->waits = gather(events, frame, CP_KIND_WAIT);
	return g_steal_pointer(&events);
}

void cp_event_set_free(cp_event_set *events)
{
	if (!events) {
		return;
	}
	g_free(events->rows);
	cp_balance_free(events->balance);
	g_free(events->raw_target);
	g_free(events->raw_residuals);
	g_free(events->noise);
	g_free(events->target);
	g_free(events->target_residuals);
	g_clear_pointer(&events->counts, g_ptr_array_unref);
	g_clear_pointer(&events->lookalikes, g_ptr_array_unref);
	g_clear_pointer(&events->times, g_ptr_array_unref);
	g_clear_pointer(&events->waits, g_ptr_array_unref);
	g_free(events);
}
