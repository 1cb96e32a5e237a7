/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/causal/mechanism/costs.h"
#include "analysis/rank/groups.h"
#include "analysis/rank/inquiry.h"
#include "analysis/rank/results.h"
#include "analysis/stats/matrix.h"

#define LEAST_SHARE 0.05
/* Events that carry less than this between them are no explanation. */
#define LEAST_TOTAL_SHARE 0.2
/* A setting moves an event if it does so by this many standard errors. */
#define MOVED_SCORE 3

typedef struct {
	const cp_inquiry *inquiry;
	const cp_event_set *events;
	const GPtrArray *candidates;
	const double *costs;
} explainer;

/* How much a setting changes an event; 0 unless that is beyond doubt. */
static double shift_of(const cp_event_series *series, const double *weights, size_t count)
{
	const double shift = cp_dot(weights, series->values, count);
	double variance = 0;

	for (size_t row = 0; row < count; row++) {
		variance += pow(weights[row] * series->residuals[row], 2);
	}
	return fabs(shift) > MOVED_SCORE * sqrt(variance) ? shift : 0;
}

/* A share is the event's change times its cost, over the whole. Shares never sum past 1. */
static void add_parts(GPtrArray *parts, const GPtrArray *candidates, const double *costs,
		      const double *weights, size_t count, double whole)
{
	double total = 0;

	for (size_t index = 0; index < candidates->len; index++) {
		const cp_event_series *series = candidates->pdata[index];
		const double cost = costs ? costs[index] : 1;
		const double shift = cost != 0 ? shift_of(series, weights, count) : 0;
		cp_part *part;

		if (!(cost * shift / whole >= LEAST_SHARE)) {
			continue;
		}
		part = cp_part_new(costs ? series->name : cp_column_name(series->column));
		part->share = cost * shift / whole;
		part->change = shift;
		part->mean = series->mean;
		for (size_t twin = 0; twin < series->also->len; twin++) {
			g_ptr_array_add(part->also, g_strdup(series->also->pdata[twin]));
		}
		g_ptr_array_add(parts, part);
		total += part->share;
	}
	for (size_t index = 0; total > 1 && index < parts->len; index++) {
		((cp_part *)parts->pdata[index])->share /= total;
	}
	if (total < LEAST_TOTAL_SHARE) {
		g_ptr_array_set_size(parts, 0);
	}
	cp_parts_sort(parts);
}

/* The kinds of waiting add up to the window's duration, so each nanosecond of them costs one. */
static void explain_waits(const cp_event_set *events, const double *weights, cp_setting *setting)
{
	double whole = 0;

	for (size_t index = 0; index < events->waits->len; index++) {
		const cp_event_series *series = events->waits->pdata[index];

		whole += cp_dot(weights, series->values, events->row_count);
	}
	if (whole != 0) {
		add_parts(setting->waits, events->waits, NULL, weights, events->row_count, whole);
	}
}

static void explain_setting(const explainer *work, size_t option, size_t level)
{
	const cp_event_set *events = work->events;
	cp_setting *setting = work->inquiry->settings[option][level];
	g_autofree double *choice = cp_inquiry_choice(work->inquiry, option, level);
	g_autofree double *weights = cp_balance_weights(
		events->balance, choice, cp_outcome_baseline(work->inquiry->outcome));
	const double whole = cp_dot(weights, events->target, events->row_count);

	/* If least squares cannot even give the sign, it cannot give shares. */
	if (!(whole * setting->change.amount > 0)) {
		return;
	}
	add_parts(setting->via, work->candidates, work->costs, weights, events->row_count, whole);
	cp_groups_attribute(work->inquiry->request->groups, setting->via, setting->groups);
	if (setting->waits->len == 0) {
		explain_waits(events, weights, setting);
	}
}

/* Tries these events on each effect that has no explanation yet. Returns how many got one. */
static size_t explain_by(const cp_inquiry *inquiry, const cp_event_set *events,
			 const GPtrArray *candidates)
{
	const cp_frame *frame = inquiry->frame;
	g_autofree double *costs = cp_fit_event_costs(frame, events, candidates,
						      inquiry->request->graph, inquiry->objective);
	const explainer work = {inquiry, events, candidates, costs};
	size_t explained = 0;

	for (size_t option = 0; option < cp_frame_option_count(frame); option++) {
		for (size_t level = 0; level < cp_frame_factor(frame, option)->level_count;
		     level++) {
			const cp_setting *setting = inquiry->settings[option][level];
			const cp_verdict verdict = setting->change.verdict;

			if ((verdict == CP_VERDICT_BETTER || verdict == CP_VERDICT_WORSE) &&
			    setting->via->len == 0) {
				explain_setting(&work, option, level);
				explained += setting->via->len > 0;
			}
		}
	}
	return explained;
}

void cp_explain_settings(const cp_inquiry *inquiry)
{
	g_autoptr(cp_event_set) events =
		inquiry->request->graph ? cp_event_set_new(inquiry->outcome) : NULL;

	if (!events) {
		return;
	}
	if (explain_by(inquiry, events, events->counts) == 0) {
		explain_by(inquiry, events, events->lookalikes);
	}
	/* Time in a call is a part of the objective more than a cause, so it is the last resort. */
	explain_by(inquiry, events, events->times);
}
