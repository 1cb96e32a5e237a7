/* SPDX-License-Identifier: MIT */
#include "analysis/regress/regress.h"

#include <math.h>

#include "analysis/causal/contrast/residuals.h"
#include "analysis/causal/mechanism/mechanism.h"
#include "analysis/stats/summary.h"
#include "base/error.h"
#include "base/text.h"
#include "sink/calls/columns.h"

#define LEAST_CHANGE_PCT 5.0
/* Call counts are used if they cut the model's error to this share. */
#define USEFUL_NOISE_SHARE 0.7
/* The part of alpha that goes to looking under each setting by itself. */
#define SETTINGS_ALPHA_SHARE 0.2
#define MAX_SETTINGS_PER_OPTION 16
#define MAX_WORK_COLUMNS 16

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
	return (prominence(left) < prominence(right)) - (prominence(left) > prominence(right));
}

/* Total times repeat what self times and calls say, as do the tracer's own events. */
static gboolean is_redundant(const cp_column *column)
{
	return cp_column_get_kind(column) == CP_KIND_TOTAL ||
	       cp_is_function_event(cp_column_name(column));
}

/* A time is never marked: even where it restates the objective, it says where the time went. */
static void mark_symptoms(const cp_sides *sides, GArray *movements)
{
	const cp_study *study = cp_sides_study(sides);
	g_autoptr(cp_mechanism) mechanism = NULL;

	for (size_t index = 0; index < movements->len; index++) {
		cp_movement *movement = &g_array_index(movements, cp_movement, index);

		if (!isnan(movement->extra_ns)) {
			continue;
		}
		if (!mechanism) {
			mechanism = cp_mechanism_of_sides(study, cp_study_objective(study, 0),
							  cp_sides_count(sides, CP_SIDE_GOOD));
		}
		movement->is_symptom = cp_mechanism_is_symptom(mechanism, movement->column);
	}
}

/* The event columns that moved (cp_movement), at a false-discovery rate of `alpha`. */
static GArray *movements_find(const cp_adjustment *adjustment, double alpha)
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
	mark_symptoms(adjustment->sides, moved);
	g_array_sort(moved, compare_movements);
	return moved;
}

/* The test of one objective. */
typedef struct {
	const cp_regression *result;
	const GPtrArray *work;
	double alpha;
	double threshold_pct;
	cp_regress_finding finding;
} objective_test;

static GPtrArray *find_work(const cp_study *study, const char *const *patterns, GError **error)
{
	g_autoptr(GPtrArray) work = g_ptr_array_new();

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_EVENT, index);

		/* Adjusting for a time would explain any slowdown away. */
		if (!cp_kind_is_time(cp_column_get_kind(column)) &&
		    cp_column_matches(column, patterns)) {
			g_ptr_array_add(work, (void *)column);
		}
	}
	if (patterns && *patterns && (work->len == 0 || work->len > MAX_WORK_COLUMNS)) {
		cp_fail_usage(error,
			      "--work matches %u counts or sums. Name 1 to %d of the columns that "
			      "`causalperf table --functions` shows.",
			      work->len, MAX_WORK_COLUMNS);
		return NULL;
	}
	return g_steal_pointer(&work);
}

/* The objective, less drift, and without the windows that lack one of `needed`. */
static double *values_with(const objective_test *test, const GPtrArray *needed)
{
	const size_t row_count = cp_study_row_count(test->result->study);
	double *values =
		g_memdup2(cp_column_numbers(test->finding.objective), row_count * sizeof(double));

	for (size_t index = 0; index < needed->len; index++) {
		for (size_t row = 0; row < row_count; row++) {
			if (isnan(cp_column_numbers(needed->pdata[index])[row])) {
				values[row] = NAN;
			}
		}
	}
	cp_remove_shared_drift(test->result->adjustment, values);
	return values;
}

/* Gives a shift its verdict, and says whether that is a regression. The ranks must agree. */
static gboolean is_worse(const objective_test *test, cp_shift *shift, double alpha)
{
	cp_pass_verdict(&shift->change,
			shift->change.p_value <= alpha && shift->ranks.p_value <= test->alpha &&
				fabs(shift->ranks.delta) >= CP_NEGLIGIBLE_DELTA,
			test->finding.goal, test->threshold_pct);
	/* Shifts are copied freely, so they own nothing. */
	cp_change_clear(&shift->change);
	return shift->change.verdict == CP_VERDICT_WORSE;
}

/*
 * A count that the change itself moved would hide the change, or invent one. Where the work is
 * described, such counts can be told from larger inputs; elsewhere only those that vanished can.
 */
static gboolean measures_the_input(const cp_regression *result, const cp_column *column)
{
	const GArray *movements = result->movements;

	for (size_t index = 0; index < movements->len; index++) {
		const cp_movement *movement = &g_array_index(movements, cp_movement, index);

		if (movement->column == column) {
			return !result->adjustment->describes_work &&
			       cp_shift_observed(&movement->shift) > 0;
		}
	}
	return TRUE;
}

/* Where call counts tell much about the inputs, they make the test sharper. */
static void refine_by_calls(objective_test *test)
{
	const cp_regression *result = test->result;
	const cp_shift plain = test->finding.shift;
	g_autoptr(GPtrArray) counts = g_ptr_array_new();
	g_autoptr(GPtrArray) needed = g_ptr_array_copy((GPtrArray *)test->work, NULL, NULL);
	g_autofree double *values = NULL;
	cp_shift by_calls;
	gboolean is_more_work;

	for (size_t index = 0; index < cp_study_count(result->study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(result->study, CP_ROLE_EVENT, index);

		if (cp_column_get_kind(column) == CP_KIND_CALLS &&
		    measures_the_input(result, column)) {
			g_ptr_array_add(counts, (void *)column);
			g_ptr_array_add(needed, (void *)column);
		}
	}
	if (counts->len == 0) {
		return;
	}
	values = values_with(test, needed);
	by_calls = cp_shift_measure_by_counts(result->adjustment, counts, values);
	is_more_work =
		!is_worse(test, &by_calls, test->alpha) && plain.change.verdict == CP_VERDICT_WORSE;
	if (!(by_calls.noise <= USEFUL_NOISE_SHARE * plain.noise) ||
	    (result->adjustment->describes_work &&
	     (is_more_work || cp_changes_disagree(&plain.change, &by_calls.change)))) {
		return;
	}
	test->finding.plain_change_pct = cp_change_pct(&plain.change, plain.change.amount);
	test->finding.is_more_work = is_more_work;
	test->finding.shift = by_calls;
	test->finding.uses_calls = TRUE;
}

/* The groups of windows that are tested by themselves: one for each of this many levels. */
static size_t count_groups(const cp_column *column)
{
	return cp_column_role(column) == CP_ROLE_OPTION &&
			       cp_column_level_count(column) <= MAX_SETTINGS_PER_OPTION
		       ? cp_column_level_count(column)
		       : 0;
}

/* A regression under one setting in four is trimmed away from the whole. */
static void test_groups(objective_test *test, const double *values)
{
	const GPtrArray *columns = test->result->adjustment->columns;
	const size_t row_count = cp_study_row_count(test->result->study);
	g_autofree double *group = g_new(double, row_count);
	size_t group_count = 0;
	double alpha;

	for (size_t index = 0; index < columns->len; index++) {
		group_count += count_groups(columns->pdata[index]);
	}
	alpha = SETTINGS_ALPHA_SHARE * test->alpha / MAX(group_count, 1);
	for (size_t index = 0; index < columns->len; index++) {
		const cp_column *option = columns->pdata[index];

		for (size_t level = 0; level < count_groups(option); level++) {
			cp_shift shift;

			for (size_t row = 0; row < row_count; row++) {
				group[row] = cp_column_levels(option)[row] == (int)level
						     ? values[row]
						     : NAN;
			}
			shift = cp_shift_measure(test->result->adjustment, group);
			if (is_worse(test, &shift, alpha)) {
				alpha = shift.change.p_value;
				test->finding.shift = shift;
				test->finding.uses_calls = FALSE;
				test->finding.option = option;
				test->finding.value = cp_column_level(option, level);
			}
		}
	}
}

static void test_objective(objective_test *test, cp_warnings *warnings)
{
	const cp_adjustment *adjustment = test->result->adjustment;
	cp_shift *shift = &test->finding.shift;
	g_autofree double *values = values_with(test, test->work);
	size_t unlike_count;

	*shift = cp_shift_measure(adjustment, values);
	is_worse(test, shift, test->alpha);
	unlike_count = cp_sides_count(adjustment->sides, CP_SIDE_BAD) - shift->counts[CP_SIDE_BAD];
	if (unlike_count > 0) {
		cp_warn(warnings, "unlike-windows",
			"Left out %zu bad window%s whose settings or inputs the good windows say "
			"nothing about. Record both sides on a range of inputs, or --ignore a "
			"variable that does not matter.",
			unlike_count, cp_plural(unlike_count));
	}
	refine_by_calls(test);
	if (cp_shift_is_known(shift) && shift->change.verdict != CP_VERDICT_WORSE &&
	    (adjustment->describes_work || !test->finding.uses_calls)) {
		test_groups(test, values);
	}
}

static gboolean check_counts(const cp_sides *sides, GError **error)
{
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		const size_t count = cp_sides_count(sides, side);

		if (count < CP_SHIFT_MIN_WINDOWS) {
			return cp_fail_input(
				error,
				"The %s side has %zu window%s, too few to tell a change "
				"from noise. Record at least %d; 20 or more is better.",
				cp_side_name(side), count, cp_plural(count), CP_SHIFT_MIN_WINDOWS);
		}
	}
	return TRUE;
}

cp_regression *cp_regression_test(const cp_sides *sides, const cp_regress_settings *settings,
				  cp_warnings *warnings, GError **error)
{
	const cp_study *study = cp_sides_study(sides);
	g_autoptr(GPtrArray) work = find_work(study, settings->work, error);
	cp_regression *result;

	if (!work || !check_counts(sides, error)) {
		return NULL;
	}
	result = g_new0(cp_regression, 1);
	result->study = study;
	result->adjustment = cp_adjustment_new(sides, work, warnings);
	result->movements = movements_find(result->adjustment, settings->alpha);
	result->findings = g_array_new(FALSE, FALSE, sizeof(cp_regress_finding));
	for (size_t index = 0; index < cp_study_objective_count(study); index++) {
		objective_test test = {result,
				       work,
				       settings->alpha / cp_study_objective_count(study),
				       settings->threshold_pct,
				       {.objective = cp_study_objective(study, index),
					.goal = cp_study_goal(study, index)}};

		test_objective(&test, warnings);
		g_array_append_val(result->findings, test.finding);
	}
	return result;
}

void cp_regression_free(cp_regression *regression)
{
	if (regression) {
		cp_adjustment_free(regression->adjustment);
		g_array_unref(regression->findings);
		g_array_unref(regression->movements);
		g_free(regression);
	}
}

gboolean cp_regression_found(const cp_regression *regression)
{
	for (size_t index = 0; index < regression->findings->len; index++) {
		if (g_array_index(regression->findings, cp_regress_finding, index)
			    .shift.change.verdict == CP_VERDICT_WORSE) {
			return TRUE;
		}
	}
	return FALSE;
}
