/* SPDX-License-Identifier: MIT */
#include "analysis/regress/movements.h"

#include <math.h>

#include "analysis/causal/contrast/combine.h"
#include "analysis/rank/results.h"
#include "analysis/stats/summary.h"
#include "sink/calls/columns.h"
#include "sink/samples/columns.h"

#define LEAST_CHANGE_PCT 5.0
/* The mechanism fits a term for each value of a key, in time that grows as their square. */
#define MAX_EXPLAINED_LEVELS 200

static double bad_mean(const cp_sides *sides, const cp_column *column)
{
	const double *values = cp_column_numbers(column) + cp_sides_count(sides, CP_SIDE_GOOD);
	double sum = 0;
	size_t count = 0;

	for (size_t row = 0; row < cp_sides_count(sides, CP_SIDE_BAD); row++) {
		if (!isnan(values[row])) {
			sum += values[row];
			count++;
		}
	}
	return count > 0 ? sum / count : NAN;
}

static cp_shift measure_per_call(const cp_adjustment *adjustment, const cp_column *self,
				 const cp_column *calls)
{
	const size_t row_count = cp_study_row_count(cp_sides_study(adjustment->sides));
	g_autofree double *per_call = g_new(double, row_count);

	for (size_t row = 0; row < row_count; row++) {
		const double count = cp_column_numbers(calls)[row];

		per_call[row] = count > 0 ? cp_column_numbers(self)[row] / count : NAN;
	}
	return cp_shift_screen(adjustment, per_call);
}

static cp_movement measure(const cp_adjustment *adjustment, const cp_column *column)
{
	const cp_sides *sides = adjustment->sides;
	const cp_table *table = cp_study_table(cp_sides_study(sides));
	const cp_column *calls = cp_column_sibling(table, column, CP_KIND_CALLS);
	const cp_column *self = cp_column_sibling(table, column, CP_KIND_SELF);
	cp_movement movement = {column, column == self && calls, .extra_ns = NAN};
	double extra;

	movement.shift = movement.is_per_call
				 ? measure_per_call(adjustment, self, calls)
				 : cp_shift_screen(adjustment, cp_column_numbers(column));
	extra = movement.shift.change.amount;
	if (movement.is_per_call) {
		movement.extra_ns =
			extra * bad_mean(sides, self) / cp_shift_observed(&movement.shift);
	} else if (column == calls && self) {
		movement.extra_ns = extra * bad_mean(sides, self) / bad_mean(sides, calls);
	} else if (cp_kind_is_time(cp_column_get_kind(column))) {
		movement.extra_ns = extra;
	}
	return movement;
}

static double prominence(const cp_movement *movement)
{
	const cp_shift *shift = &movement->shift;

	if (!isnan(movement->extra_ns)) {
		return fabs(movement->extra_ns);
	}
	/* As for Poisson counts, so that neither a rare event nor a flood always comes first. */
	return fabs(sqrt(fabs(cp_shift_observed(shift))) - sqrt(fabs(shift->change.base)));
}

static int compare_movements(const void *left_pointer, const void *right_pointer)
{
	const cp_movement *left = left_pointer;
	const cp_movement *right = right_pointer;

	if (!isnan(left->extra_ns) != !isnan(right->extra_ns)) {
		return isnan(left->extra_ns) ? 1 : -1;
	}
	if (left->is_symptom != right->is_symptom) {
		return left->is_symptom - right->is_symptom;
	}
	if (left->evidence != right->evidence) {
		return left->evidence == CP_EVIDENCE_SHOWN ? -1 : 1;
	}
	return (prominence(left) < prominence(right)) - (prominence(left) > prominence(right));
}

/* Total times repeat what self times and calls say, as do the tracer's own events. */
static gboolean is_redundant(const cp_column *column)
{
	return cp_column_get_kind(column) == CP_KIND_TOTAL ||
	       cp_is_function_event(cp_column_name(column));
}

static gboolean can_explain(const cp_adjustment *adjustment)
{
	size_t count = 0;

	for (size_t index = 0; index < adjustment->keys->len; index++) {
		const cp_column *key = adjustment->keys->pdata[index];

		count += cp_column_is_numeric(key) ? 1 : cp_column_level_count(key);
	}
	return count <= MAX_EXPLAINED_LEVELS;
}

/*
 * A time is never marked: even where it restates the objective, it says where the time went. An
 * event costs something, so one that fell is no reason for a regression.
 */
void cp_movements_explain(GArray *movements, const cp_adjustment *adjustment, cp_verdict verdict)
{
	const cp_study *study = cp_sides_study(adjustment->sides);
	g_autoptr(cp_mechanism) mechanism = NULL;

	for (size_t index = 0; index < movements->len; index++) {
		cp_movement *movement = &g_array_index(movements, cp_movement, index);
		const cp_verdict effect =
			movement->shift.change.amount > 0 ? CP_VERDICT_WORSE : CP_VERDICT_BETTER;

		if (!isnan(movement->extra_ns) || !can_explain(adjustment)) {
			continue;
		}
		if (!mechanism) {
			mechanism = cp_mechanism_of_sides(
				study, cp_study_objective(study, 0),
				cp_sides_count(adjustment->sides, CP_SIDE_GOOD));
		}
		movement->is_symptom = cp_mechanism_is_symptom(mechanism, movement->column);
		if (!movement->is_symptom && effect == verdict) {
			movement->evidence = cp_mechanism_evidence(mechanism, movement->column);
		}
	}
	g_array_sort(movements, compare_movements);
}

GArray *cp_movements_find(const cp_adjustment *adjustment, double alpha)
{
	const cp_study *study = cp_sides_study(adjustment->sides);
	g_autoptr(GArray) tested = g_array_new(FALSE, FALSE, sizeof(cp_movement));
	g_autofree double *p_values = g_new(double, cp_study_count(study, CP_ROLE_EVENT) + 1);
	g_autofree double *rates = NULL;
	GArray *moved = g_array_new(FALSE, FALSE, sizeof(cp_movement));

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_EVENT, index);
		cp_movement movement;

		if (is_redundant(column)) {
			continue;
		}
		movement = measure(adjustment, column);
		if (cp_shift_is_known(&movement.shift)) {
			p_values[tested->len] = movement.shift.change.p_value;
			g_array_append_val(tested, movement);
		}
	}
	rates = cp_false_discovery_rates(p_values, tested->len);
	for (size_t index = 0; index < tested->len; index++) {
		const cp_movement *movement = &g_array_index(tested, cp_movement, index);
		const cp_shift *shift = &movement->shift;

		if (rates[index] <= alpha && shift->ranks.p_value <= alpha &&
		    100 * fabs(shift->change.amount) >=
			    LEAST_CHANGE_PCT * fabs(shift->change.base)) {
			g_array_append_val(moved, *movement);
		}
	}
	return moved;
}

GPtrArray *cp_movements_find_functions(const cp_adjustment *adjustment, const cp_column *objective,
				       const cp_change *change)
{
	const cp_study *study = cp_sides_study(adjustment->sides);
	GPtrArray *parts = cp_parts_new();
	gboolean has_samples = FALSE;

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		has_samples |= cp_column_is_sampled(cp_study_table(study),
						    cp_study_column(study, CP_ROLE_EVENT, index));
	}
	if (has_samples && can_explain(adjustment) &&
	    (change->verdict == CP_VERDICT_WORSE || change->verdict == CP_VERDICT_BETTER)) {
		g_autoptr(cp_mechanism) mechanism = cp_mechanism_of_sides(
			study, objective, cp_sides_count(adjustment->sides, CP_SIDE_GOOD));

		cp_parts_add(parts, study,
			     cp_mechanism_sampled_functions(mechanism, change->amount));
	}
	return parts;
}
