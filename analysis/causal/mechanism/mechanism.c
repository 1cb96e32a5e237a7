/* SPDX-License-Identifier: MIT */
#include "analysis/causal/mechanism/mechanism.h"

#include <fnmatch.h>
#include <math.h>

#include "analysis/causal/balance.h"
#include "analysis/causal/mechanism/costs.h"
#include "analysis/causal/mechanism/direction.h"
#include "analysis/causal/mechanism/samples.h"
#include "analysis/stats/summary.h"

/* An event this like the objective is a copy of it in other units. */
#define COPY_CORRELATION 0.99999
#define LEAST_SHARE 0.05
/* Events that carry less than this between them are no explanation. */
#define LEAST_TOTAL_SHARE 0.2
#define MAX_UPSTREAM 3
/* Samples account for a change if theirs is within this share of it. */
#define SAMPLED_SLACK 0.5

/* The tracers' own clocks measure time by definition, in nanoseconds, cycles or interrupts. */
static const char clocks[] = "?(*[:_/-])@(task-clock|cpu-clock|cycles|sched_stat_runtime|"
			     "hrtimer_expire|local_timer|timer_tick)?([:_/.]*)";

typedef enum {
	STANDING_UNDECIDED,
	/* If it is tied to the objective at all, it comes before it. */
	STANDING_EARLIER,
	STANDING_SHOWN,
	/* In proportion to the objective, so either its only cause or a measure of it. */
	STANDING_LOOKALIKE,
	STANDING_SYMPTOM,
} standing;

/* The sets of events that are tried in turn. Time in a call is more a part than a cause. */
enum {
	BY_COUNTS,
	BY_LOOKALIKES,
	BY_TIMES,
	EXPLANATION_COUNT
};

struct cp_mechanism {
	/* NULL where there is nothing to go by. */
	cp_event_set *events;
	cp_balance *balance;
	cp_goal goal;
	/* From an event's column to its standing. */
	GHashTable *standings;
	/* From a series to the one that drives it. */
	GHashTable *parents;
	/* Of cp_event_cost. */
	GArray *costs[EXPLANATION_COUNT];
	cp_frame *own_frame;
	cp_table *own_table;
};

const char *cp_evidence_name(cp_evidence evidence)
{
	return evidence == CP_EVIDENCE_SHOWN ? "shown" : "suggested";
}

static standing standing_of(const cp_mechanism *mechanism, const cp_column *event)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(mechanism->standings, event));
}

static void set_standing(cp_mechanism *mechanism, const cp_event_series *series, standing value)
{
	g_hash_table_insert(mechanism->standings, (void *)series->column, GINT_TO_POINTER(value));
	for (size_t twin = 0; twin < series->twins->len; twin++) {
		g_hash_table_insert(mechanism->standings, series->twins->pdata[twin],
				    GINT_TO_POINTER(value));
	}
}

gboolean cp_event_is_clock(const char *name)
{
	return fnmatch(clocks, name, FNM_EXTMATCH) == 0;
}

static gboolean restates_objective(const cp_event_set *events, const cp_event_series *series)
{
	return cp_event_is_clock(cp_column_name(series->column)) ||
	       fabs(cp_correlation(series->values, events->objective->values, events->row_count)) >
		       COPY_CORRELATION;
}

/* On a busy machine the longer run is preempted more often, so that is no cause without evidence.
 */
static gboolean is_mere_preemption(const cp_event_set *events, const cp_event_series *series,
				   double lead)
{
	return g_str_has_suffix(cp_column_name(series->column), "involuntary-switches") &&
	       (lead <= CP_DECISIVE_LEAD ||
		cp_sign_within(events, series, events->objective, 1) <= 0);
}

static standing test_direction(const cp_event_set *events, const cp_event_series *series,
			       const cp_event_series *instrument)
{
	const cp_column_kind kind = cp_column_get_kind(series->column);
	/* A function's own work is a part of the window, even if it is nearly all of it. */
	const gboolean is_part = kind == CP_KIND_SELF || kind == CP_KIND_CALLS;
	const double by_paths = cp_direction_lead(events, series, events->objective, instrument);
	const double lead =
		is_part ? by_paths : cp_lead_with_proportions(events, series, instrument);

	if ((!is_part && restates_objective(events, series)) ||
	    is_mere_preemption(events, series, lead) ||
	    (by_paths < CP_DECISIVE_LEAD && cp_would_cost_too_much(events, series))) {
		return STANDING_SYMPTOM;
	}
	if (lead > CP_DECISIVE_LEAD) {
		return STANDING_EARLIER;
	}
	if (lead > -CP_DECISIVE_LEAD || cp_sign_within(events, series, events->objective, 1) == 0) {
		return STANDING_UNDECIDED;
	}
	/* Several causes would hardly all act through one event, so that takes evidence. */
	return !instrument && cp_event_family_of(series->column) == CP_EVENTS_COUNTS &&
			       by_paths > (cp_has_several_causes(events) ? CP_DECISIVE_LEAD
									 : -CP_DECISIVE_LEAD)
		       ? STANDING_LOOKALIKE
		       : STANDING_SYMPTOM;
}

static GPtrArray *list_candidates(const cp_mechanism *mechanism, size_t explanation)
{
	const cp_event_family family = explanation == BY_TIMES ? CP_EVENTS_TIMES : CP_EVENTS_COUNTS;
	GPtrArray *candidates = g_ptr_array_new();

	for (size_t index = 0; index < mechanism->events->all->len; index++) {
		cp_event_series *series = mechanism->events->all->pdata[index];
		const standing own = standing_of(mechanism, series->column);

		/* The sampled totals of all the callers of a function say the same. */
		if (explanation == BY_TIMES &&
		    cp_event_is_sampled(mechanism->events->frame, series->column)) {
			continue;
		}
		if (cp_event_family_of(series->column) == family && own != STANDING_SYMPTOM &&
		    (own == STANDING_LOOKALIKE) == (explanation == BY_LOOKALIKES)) {
			g_ptr_array_add(candidates, series);
		}
	}
	return candidates;
}

/* A symptom would follow every other event that moves the objective. */
static gboolean comes_earlier(const cp_mechanism *mechanism, const GArray *costs,
			      const cp_event_series *series)
{
	const standing own = standing_of(mechanism, series->column);

	for (size_t index = 0; own == STANDING_UNDECIDED && index < costs->len; index++) {
		const cp_event_cost *other = &g_array_index(costs, cp_event_cost, index);

		if (other->series != series && other->holds_within &&
		    test_direction(mechanism->events, series, other->series) == STANDING_EARLIER) {
			return TRUE;
		}
	}
	return own == STANDING_EARLIER;
}

static void fit_costs(cp_mechanism *mechanism, size_t explanation)
{
	g_autoptr(GPtrArray) candidates = list_candidates(mechanism, explanation);
	GArray *costs = cp_fit_event_costs(mechanism->events, candidates, mechanism->goal);

	mechanism->costs[explanation] = costs;
	for (size_t index = 0; index < costs->len; index++) {
		const cp_event_cost *term = &g_array_index(costs, cp_event_cost, index);

		if (term->holds_within && comes_earlier(mechanism, costs, term->series)) {
			set_standing(mechanism, term->series, STANDING_SHOWN);
		}
	}
}

/* A known cause tells more symptoms: it reaches them only through the objective. */
static void retest_beside(cp_mechanism *mechanism, const cp_event_series *cause)
{
	const cp_event_set *events = mechanism->events;

	for (size_t index = 0; index < events->all->len; index++) {
		const cp_event_series *series = events->all->pdata[index];
		const standing own = standing_of(mechanism, series->column);

		if (own == STANDING_LOOKALIKE ||
		    (own == STANDING_UNDECIDED &&
		     cp_event_family_of(series->column) != CP_EVENTS_WAITS &&
		     test_direction(events, series, cause) == STANDING_SYMPTOM)) {
			set_standing(mechanism, series, STANDING_SYMPTOM);
		}
	}
}

/* Of the counts that are shown to drive a series, the closest to it; or NULL. */
static const cp_event_series *find_parent(const cp_mechanism *mechanism, const GPtrArray *counts,
					  const cp_event_series *series)
{
	const cp_event_set *events = mechanism->events;
	const cp_event_series *parent = NULL;
	double closest = 0;

	for (size_t index = 0; index < counts->len; index++) {
		const cp_event_series *other = counts->pdata[index];
		const cp_split *split = &other->splits[CP_SPLIT_LOGARITHM];
		const double closeness =
			fabs(cp_dot(split->within, series->splits[CP_SPLIT_LOGARITHM].within,
				    events->row_count)) /
			sqrt(split->squares);

		if (closeness > closest && !g_hash_table_contains(mechanism->parents, other) &&
		    other != series && cp_sign_within(events, other, series, counts->len) != 0 &&
		    (series != events->objective ||
		     standing_of(mechanism, other->column) == STANDING_EARLIER) &&
		    cp_direction_lead(events, other, series, NULL) > CP_DECISIVE_LEAD) {
			closest = closeness;
			parent = other;
		}
	}
	return parent;
}

static void find_chains(cp_mechanism *mechanism)
{
	g_autoptr(GPtrArray) counts = list_candidates(mechanism, BY_COUNTS);
	const GArray *costs = mechanism->costs[BY_COUNTS];

	for (size_t index = 0; index < costs->len; index++) {
		const cp_event_series *series = g_array_index(costs, cp_event_cost, index).series;

		if (standing_of(mechanism, series->column) != STANDING_SHOWN) {
			continue;
		}
		for (size_t step = 0; series && step < MAX_UPSTREAM; step++) {
			const cp_event_series *parent = find_parent(mechanism, counts, series);

			if (parent) {
				g_hash_table_insert(mechanism->parents, (void *)series,
						    (void *)parent);
			}
			series = parent;
		}
	}
}

static void classify(cp_mechanism *mechanism)
{
	const cp_event_set *events = mechanism->events;
	g_autoptr(GPtrArray) counts = NULL;
	const cp_event_series *cause;

	for (size_t index = 0; index < events->all->len; index++) {
		const cp_event_series *series = events->all->pdata[index];

		if (cp_event_family_of(series->column) != CP_EVENTS_WAITS) {
			set_standing(mechanism, series, test_direction(events, series, NULL));
		}
	}
	counts = list_candidates(mechanism, BY_COUNTS);
	cause = find_parent(mechanism, counts, events->objective);
	if (cause) {
		retest_beside(mechanism, cause);
	}
	for (size_t explanation = 0; explanation < EXPLANATION_COUNT; explanation++) {
		fit_costs(mechanism, explanation);
	}
	find_chains(mechanism);
}

cp_mechanism *cp_mechanism_new(const cp_frame *frame, const cp_column *objective)
{
	const cp_study *study = cp_frame_study(frame);
	cp_mechanism *mechanism = g_new0(cp_mechanism, 1);

	for (size_t index = 0; index < cp_study_objective_count(study); index++) {
		if (cp_study_objective(study, index) == objective) {
			mechanism->goal = cp_study_goal(study, index);
		}
	}
	mechanism->standings = g_hash_table_new(NULL, NULL);
	mechanism->parents = g_hash_table_new(NULL, NULL);
	mechanism->events = cp_event_set_new(frame, objective);
	if (mechanism->events) {
		mechanism->balance = cp_balance_new(frame, mechanism->events->rows,
						    mechanism->events->row_count);
		classify(mechanism);
	}
	return mechanism;
}

static cp_mechanism *with_own_frame(cp_frame *frame, const cp_column *objective)
{
	cp_mechanism *mechanism = cp_mechanism_new(frame, objective);

	mechanism->own_frame = frame;
	return mechanism;
}

cp_mechanism *cp_mechanism_of_study(const cp_study *study, const cp_column *objective)
{
	return with_own_frame(cp_frame_of(study, NULL, NULL), objective);
}

cp_mechanism *cp_mechanism_of_sides(const cp_study *study, const cp_column *objective, size_t count)
{
	static const cp_role roles[] = {CP_ROLE_OPTION, CP_ROLE_FIXED};
	g_autoptr(GPtrArray) columns = g_ptr_array_new();
	cp_table *table = cp_table_new();
	cp_column *side = cp_table_ensure_column(table, "option.side", CP_COLUMN_TEXT);
	cp_mechanism *mechanism;

	for (size_t window = 0; window < cp_study_row_count(study); window++) {
		cp_column_set_text(side, cp_table_add_row(table), window < count ? "0" : "1");
	}
	g_ptr_array_add(columns, side);
	for (size_t role = 0; role < G_N_ELEMENTS(roles); role++) {
		for (size_t index = 0; index < cp_study_count(study, roles[role]); index++) {
			g_ptr_array_add(columns,
					(void *)cp_study_column(study, roles[role], index));
		}
	}
	mechanism = with_own_frame(cp_frame_of(study, columns, NULL), objective);
	mechanism->own_table = table;
	return mechanism;
}

void cp_mechanism_free(cp_mechanism *mechanism)
{
	if (mechanism) {
		for (size_t explanation = 0; explanation < EXPLANATION_COUNT; explanation++) {
			g_clear_pointer(&mechanism->costs[explanation], g_array_unref);
		}
		g_hash_table_unref(mechanism->standings);
		g_hash_table_unref(mechanism->parents);
		cp_balance_free(mechanism->balance);
		cp_event_set_free(mechanism->events);
		cp_frame_free(mechanism->own_frame);
		cp_table_free(mechanism->own_table);
		g_free(mechanism);
	}
}

gboolean cp_mechanism_is_symptom(const cp_mechanism *mechanism, const cp_column *event)
{
	return standing_of(mechanism, event) == STANDING_SYMPTOM;
}

cp_evidence cp_mechanism_evidence(const cp_mechanism *mechanism, const cp_column *event)
{
	return standing_of(mechanism, event) == STANDING_SHOWN ? CP_EVIDENCE_SHOWN
							       : CP_EVIDENCE_SUGGESTED;
}

static void clear_mediator(void *data)
{
	cp_mediator *mediator = data;

	g_ptr_array_unref(mediator->twins);
	g_ptr_array_unref(mediator->upstream);
}

static int compare_mediators(const void *left_pointer, const void *right_pointer)
{
	const cp_mediator *left = left_pointer;
	const cp_mediator *right = right_pointer;

	if (left->evidence != right->evidence) {
		return left->evidence == CP_EVIDENCE_SHOWN ? -1 : 1;
	}
	return (left->share < right->share) - (left->share > right->share);
}

static GArray *mediators_new(void)
{
	GArray *mediators = g_array_new(FALSE, FALSE, sizeof(cp_mediator));

	g_array_set_clear_func(mediators, clear_mediator);
	return mediators;
}

static GPtrArray *list_upstream(const cp_mechanism *mechanism, const cp_event_series *series,
				const double *weights)
{
	GPtrArray *upstream = g_ptr_array_new();

	while ((series = g_hash_table_lookup(mechanism->parents, series)) &&
	       upstream->len < MAX_UPSTREAM &&
	       cp_event_shift(mechanism->events, series, weights) != 0) {
		g_ptr_array_insert(upstream, 0, (void *)series->column);
	}
	return upstream;
}

/* A share is the event's change times its cost, over the whole. */
static void divide(const cp_mechanism *mechanism, const GArray *costs, const double *weights,
		   double whole, GArray *mediators)
{
	double total = 0;

	for (size_t index = 0; index < costs->len; index++) {
		const cp_event_cost *term = &g_array_index(costs, cp_event_cost, index);
		cp_mediator mediator = {
			.event = term->series->column,
			.evidence = cp_mechanism_evidence(mechanism, term->series->column),
			.change = cp_event_shift(mechanism->events, term->series, weights),
			.mean = term->series->mean,
		};

		mediator.share = term->cost * mediator.change / whole;
		if (mediator.share >= LEAST_SHARE) {
			mediator.twins = g_ptr_array_ref(term->series->twins);
			mediator.upstream = list_upstream(mechanism, term->series, weights);
			g_array_append_val(mediators, mediator);
			total += mediator.share;
		}
	}
	for (size_t index = 0; total > 1 && index < mediators->len; index++) {
		g_array_index(mediators, cp_mediator, index).share /= total;
	}
	if (total < LEAST_TOTAL_SHARE) {
		g_array_set_size(mediators, 0);
	}
	g_array_sort(mediators, compare_mediators);
}

static gboolean starts_shown(const GArray *mediators)
{
	return mediators->len > 0 &&
	       g_array_index(mediators, cp_mediator, 0).evidence == CP_EVIDENCE_SHOWN;
}

/*
 * Where more time changes than the objective does, threads overlap, and some may not matter. Two
 * sides were not interleaved, so a change that every function shares may be the machine's.
 */
static GArray *divide_samples(const cp_mechanism *mechanism, const double *weights, double whole)
{
	g_autoptr(cp_sampled_costs) costs =
		cp_sampled_costs_new(mechanism->events, mechanism->goal);
	const double share = cp_sampled_change(costs, weights) / whole;
	const double larger = whole * fmax(share, 1);
	g_autoptr(GArray) caller = cp_sampled_caller_cost(costs, weights, larger);
	GArray *mediators = mediators_new();
	gboolean is_shown;

	if (!(share >= 1 - SAMPLED_SLACK)) {
		return mediators;
	}
	divide(mechanism, cp_sampled_own_costs(costs), weights, larger, mediators);
	if (mediators->len == 0) {
		divide(mechanism, caller, weights, larger, mediators);
	}
	is_shown = share <= 1 + SAMPLED_SLACK &&
		   (!mechanism->own_table || cp_sampled_stand_out(costs, mediators, weights));
	for (size_t index = 0; index < mediators->len; index++) {
		g_array_index(mediators, cp_mediator, index).evidence =
			is_shown ? CP_EVIDENCE_SHOWN : CP_EVIDENCE_SUGGESTED;
	}
	g_array_sort(mediators, compare_mediators);
	return mediators;
}

GArray *cp_mechanism_mediators(const cp_mechanism *mechanism, const double *choice,
			       const double *versus, double amount)
{
	const cp_event_set *events = mechanism->events;
	g_autofree double *weights = NULL;
	g_autoptr(GArray) fitted = mediators_new();
	g_autoptr(GArray) sampled = NULL;
	double whole;

	if (!events) {
		return g_steal_pointer(&fitted);
	}
	weights = cp_balance_curved_weights(mechanism->balance, choice, versus);
	whole = cp_dot(weights, events->objective->values, events->row_count);
	if (isnan(amount)) {
		amount = cp_event_shift(events, events->objective, weights);
	}
	if (!(whole * amount > 0)) {
		return g_steal_pointer(&fitted);
	}
	sampled = divide_samples(mechanism, weights, whole);
	for (size_t explanation = 0; fitted->len == 0 && explanation < EXPLANATION_COUNT;
	     explanation++) {
		divide(mechanism, mechanism->costs[explanation], weights, whole, fitted);
	}
	return g_array_ref(starts_shown(sampled) || (sampled->len > 0 && !starts_shown(fitted))
				   ? sampled
				   : fitted);
}

GArray *cp_mechanism_sampled_functions(const cp_mechanism *mechanism, double amount)
{
	const cp_event_set *events = mechanism->events;
	g_autofree double *first = events ? cp_choice_new(events->frame) : NULL;
	g_autofree double *second = events ? cp_choice_new(events->frame) : NULL;
	g_autofree double *weights = NULL;
	double whole = 0;

	for (size_t index = 0; events && index < cp_frame_option_count(events->frame); index++) {
		const cp_factor *factor = cp_frame_factor(events->frame, index);

		if (factor->column == cp_table_column(mechanism->own_table, 0)) {
			first[index] = cp_factor_value_of(factor, "0");
			second[index] = cp_factor_value_of(factor, "1");
			weights = cp_balance_weights(mechanism->balance, second, first);
			whole = cp_dot(weights, events->objective->values, events->row_count);
			break;
		}
	}
	return whole * amount > 0 ? divide_samples(mechanism, weights, whole) : mediators_new();
}

/* The kinds of waiting add up to the window's duration, so each nanosecond of them costs one. */
GArray *cp_mechanism_waits(const cp_mechanism *mechanism, const double *choice,
			   const double *versus)
{
	const cp_event_set *events = mechanism->events;
	g_autofree double *weights =
		events ? cp_balance_curved_weights(mechanism->balance, choice, versus) : NULL;
	g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(cp_event_cost));
	GArray *waits = mediators_new();
	double whole = 0;

	for (size_t index = 0; events && index < events->all->len; index++) {
		const cp_event_cost term = {.series = events->all->pdata[index], .cost = 1};

		if (cp_event_family_of(term.series->column) == CP_EVENTS_WAITS) {
			g_array_append_val(costs, term);
			whole += cp_dot(weights, term.series->values, events->row_count);
		}
	}
	if (whole != 0) {
		divide(mechanism, costs, weights, whole, waits);
	}
	return waits;
}

GArray *cp_mechanism_all_mediators(const cp_mechanism *mechanism)
{
	const cp_frame *frame = mechanism->events ? mechanism->events->frame : NULL;
	g_autofree double *versus = frame ? cp_choice_new(frame) : NULL;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *all = mediators_new();

	for (size_t option = 0; frame && option < cp_frame_option_count(frame); option++) {
		const cp_factor *factor = cp_frame_factor(frame, option);
		g_autofree double *choice = cp_choice_new(frame);

		for (size_t level = 0; level < factor->level_count; level++) {
			g_autoptr(GArray) own = NULL;

			choice[option] = factor->values[level];
			own = cp_mechanism_mediators(mechanism, choice, versus, NAN);
			for (size_t index = 0; index < own->len; index++) {
				const cp_mediator *mediator =
					&g_array_index(own, cp_mediator, index);

				if (g_hash_table_add(seen, (void *)mediator->event)) {
					g_ptr_array_ref(mediator->twins);
					g_ptr_array_ref(mediator->upstream);
					g_array_append_vals(all, mediator, 1);
				}
			}
		}
	}
	g_array_sort(all, compare_mediators);
	return all;
}
