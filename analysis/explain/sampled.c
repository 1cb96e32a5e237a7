/* SPDX-License-Identifier: MIT */
#include "analysis/explain/sampled.h"

#include <math.h>

#include "sink/samples/columns.h"

/* No usual profiler samples less than 100 times a second. */
#define LONGEST_PERIOD_NS 1e7
/* In standard errors. It takes at least nine samples. */
#define LEAST_SCORE 3
#define LEAST_SHARE 0.02
/* Functions that have this much of a delay are taken to have all: the rest is within noise. */
#define WHOLE_SHARE 0.8
/* A caller says more than a longer list of its callees does. */
#define MOST_NAMED 4
/* To name a caller that has more of the usual sampled time than this says nothing. */
#define MOST_CALLER_SHARE 0.9

struct cp_window_samples {
	/* Of cp_column. */
	GPtrArray *columns;
	double unit_ns;
	/* The time that one sample stands for, or somewhat more; in the objective's unit. */
	double period;
};

/* How a function's time differs in the windows that a finding delays. */
typedef struct {
	const cp_column *column;
	/* Its mean and standard deviation in the other windows. */
	double usual;
	double spread;
	/* Of the delay. 0 if noise could do as much. */
	double share;
} function_excess;

/* Sums over the windows that are delayed, or over those that are not. */
typedef struct {
	double count;
	double delay;
	double time;
	double squares;
} window_sums;

cp_window_samples *cp_window_samples_new(const cp_window_evidence *evidence, const cp_table *table,
					 const cp_column *objective)
{
	g_autoptr(cp_window_samples) samples = g_new0(cp_window_samples, 1);
	double period_ns = LONGEST_PERIOD_NS;

	samples->columns = g_ptr_array_new();
	samples->unit_ns = cp_metric_unit_ns(objective);
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		const cp_column *column = cp_table_column(table, index);

		if (!cp_sampled_column_is_part(table, column, objective)) {
			continue;
		}
		g_ptr_array_add(samples->columns, (void *)column);
		for (size_t window = 0; window < evidence->count; window++) {
			const double time_ns = cp_column_numbers(column)[evidence->rows[window]];

			period_ns = time_ns > 0 ? fmin(period_ns, time_ns) : period_ns;
		}
	}
	if (samples->columns->len == 0 || samples->unit_ns == 0) {
		return NULL;
	}
	samples->period = period_ns / samples->unit_ns;
	return g_steal_pointer(&samples);
}

void cp_window_samples_free(cp_window_samples *samples)
{
	if (samples) {
		g_ptr_array_unref(samples->columns);
		g_free(samples);
	}
}

/* NaN in a window that was not sampled. */
static double time_in(const cp_window_evidence *evidence, const cp_column *column, size_t window)
{
	return cp_column_numbers(column)[evidence->rows[window]] / evidence->samples->unit_ns;
}

/* The noise is the other windows' spread, and that of counting samples. */
static function_excess measure(const cp_window_evidence *evidence, const cp_column *column,
			       const double *delays, double median_delay)
{
	window_sums sums[2] = {{0}};
	const window_sums *spared = &sums[0];
	const window_sums *hit = &sums[1];
	function_excess result = {.column = column};
	double excess;
	double variance;

	for (size_t window = 0; window < evidence->count; window++) {
		const double time = time_in(evidence, column, window);
		window_sums *own = &sums[delays[window] > median_delay];

		if (isfinite(time)) {
			own->count++;
			own->delay += delays[window];
			own->time += time;
			own->squares += time * time;
		}
	}
	if (spared->count == 0 || hit->count == 0) {
		return result;
	}
	result.usual = spared->time / spared->count;
	excess = hit->time / hit->count - result.usual;
	result.spread = sqrt(fmax(spared->squares / spared->count - pow(result.usual, 2), 0));
	variance = pow(result.spread, 2) * (1 / hit->count + 1 / spared->count) +
		   evidence->samples->period * fmax(excess, 0) / hit->count;
	if (excess > LEAST_SCORE * sqrt(variance)) {
		result.share = excess / (hit->delay / hit->count - spared->delay / spared->count);
	}
	return result;
}

/*
 * The functions (function_excess) whose own time holds a part of these delays. Where it is spread
 * too thinly for them to hold half, the smallest caller that does.
 */
static GArray *find_functions(const cp_window_evidence *evidence, const double *delays)
{
	const GPtrArray *columns = evidence->samples->columns;
	const double median_delay = cp_order_statistic(delays, evidence->count, 0.5);
	GArray *found = g_array_new(FALSE, FALSE, sizeof(function_excess));
	function_excess caller = {.usual = INFINITY};
	double usual = 0;
	double share = 0;

	for (size_t index = 0; index < columns->len; index++) {
		const function_excess own =
			measure(evidence, columns->pdata[index], delays, median_delay);

		if (cp_column_get_kind(own.column) == CP_KIND_TOTAL) {
			caller = own.share > 0.5 && (own.usual < caller.usual ||
						     (own.usual == caller.usual &&
						      own.share < caller.share))
					 ? own
					 : caller;
			continue;
		}
		usual += own.usual;
		if (own.share >= LEAST_SHARE &&
		    !g_str_has_suffix(cp_column_name(own.column), CP_OTHER_FUNCTIONS)) {
			g_array_append_val(found, own);
			share += own.share;
		}
	}
	if ((share <= 0.5 || found->len > MOST_NAMED) && caller.usual < MOST_CALLER_SHARE * usual) {
		g_array_append_val(g_array_set_size(found, 0), caller);
	}
	return found;
}

static const char *name_of(const cp_window_evidence *evidence, const function_excess *function)
{
	return cp_window_evidence_text(evidence, "%s", cp_column_name(function->column));
}

static double total_share(const GArray *functions)
{
	double share = 0;

	for (size_t index = 0; index < functions->len; index++) {
		share += g_array_index(functions, function_excess, index).share;
	}
	return share;
}

const char *cp_samples_locate(const cp_window_evidence *evidence, const cp_finding *finding)
{
	g_autofree double *delays = cp_finding_spread(finding, evidence->count);
	g_autoptr(GArray) functions = evidence->samples ? find_functions(evidence, delays) : NULL;

	for (size_t index = 0; functions && index < functions->len; index++) {
		const function_excess *function = &g_array_index(functions, function_excess, index);

		/* Threads that overlap have more time between them than the window lost. */
		if (function->share > 0.5 * fmax(total_share(functions), 1)) {
			return name_of(evidence, function);
		}
	}
	return NULL;
}

/*
 * Sets a weight for each function in one window, and returns their sum with that of none. What
 * holds over all the windows decides for a delay that is too short to be sure of a sample.
 */
static double weigh(const cp_window_evidence *evidence, const GArray *functions, size_t window,
		    double delay, double *weights)
{
	const double period = evidence->samples->period;
	const double share = total_share(functions);
	double seen = 0;
	gboolean is_blind;

	/* What is within a function's usual noise counts only if no function is beyond its own. */
	for (int score = LEAST_SCORE; seen == 0 && score >= 0; score -= LEAST_SCORE) {
		for (size_t index = 0; index < functions->len; index++) {
			const function_excess *function =
				&g_array_index(functions, function_excess, index);
			const double excess =
				time_in(evidence, function->column, window) - function->usual;

			weights[index] = excess > score * function->spread ? excess : 0;
			seen += weights[index];
		}
	}
	is_blind = seen == 0 && delay < 2 * period;
	for (size_t index = 0; is_blind && index < functions->len; index++) {
		weights[index] = g_array_index(functions, function_excess, index).share;
	}
	if (is_blind) {
		return share > WHOLE_SHARE ? share : 1;
	}
	/* Time that the samples clearly miss was spent elsewhere, or blocked. */
	return seen + period < WHOLE_SHARE * delay || seen == 0 ? delay : seen;
}

static void name_stage(const cp_window_evidence *evidence, cp_finding *stage,
		       cp_finding_list *findings)
{
	g_autofree double *delays = cp_finding_spread(stage, evidence->count);
	g_autoptr(GArray) functions = find_functions(evidence, delays);
	g_autofree double *weights = g_new(double, functions->len);
	g_autoptr(GPtrArray) named = g_ptr_array_new();

	for (size_t index = 0; index < functions->len; index++) {
		const cp_blame blame = {
			CP_SLOWDOWN_FUNCTION, CP_SUBJECT_SAMPLED,
			name_of(evidence, &g_array_index(functions, function_excess, index))};

		g_ptr_array_add(named, cp_finding_list_ensure(findings, blame, NULL, TRUE));
	}
	for (size_t place = 0; place < stage->claims->len; place++) {
		cp_claim *claim = cp_finding_claim(stage, place);
		const double amount = claim->amount;
		const double whole =
			weigh(evidence, functions, claim->window, delays[claim->window], weights);

		for (size_t index = 0; index < functions->len; index++) {
			cp_claim part = *claim;

			part.amount = amount * weights[index] / whole;
			claim->amount = fmax(claim->amount - part.amount, 0);
			if (part.amount > 0) {
				g_array_append_val(((cp_finding *)named->pdata[index])->claims,
						   part);
			}
		}
	}
}

void cp_samples_name_stages(const cp_window_evidence *evidence, cp_finding_list *findings)
{
	for (size_t index = 0; evidence->samples && index < findings->all->len; index++) {
		cp_finding *finding = findings->all->pdata[index];

		if (finding->blame.subject_kind == CP_SUBJECT_STAGE) {
			name_stage(evidence, finding, findings);
			g_array_set_size(finding->claims,
					 *finding->blame.subject ? finding->claims->len : 0);
		}
	}
}
