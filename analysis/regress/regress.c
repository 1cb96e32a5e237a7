/* SPDX-License-Identifier: MIT */
#include "analysis/regress/regress.h"

#include <math.h>

#include "analysis/regress/drift.h"
#include "analysis/regress/movements.h"
#include "base/error.h"
#include "base/text.h"
#include "sink/calls/columns.h"

/* Call counts are used if they cut the model's error to this share. */
#define USEFUL_NOISE_SHARE 0.7
/* The part of alpha that goes to looking under each setting by itself. */
#define SETTINGS_ALPHA_SHARE 0.2
#define MAX_SETTINGS_PER_OPTION 16
#define MAX_WORK_COLUMNS 16

typedef struct {
	const cp_regression *result;
	const cp_study *study;
	size_t row_count;
	double alpha;
	double threshold_pct;
	GPtrArray *work;
} gate;

static GPtrArray *find_work(const cp_study *study, const char *const *patterns, GError **error)
{
	g_autoptr(GPtrArray) work = g_ptr_array_new();

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_EVENT, index);
		const gboolean is_time = cp_column_get_kind(column) == CP_KIND_SELF ||
					 cp_column_get_kind(column) == CP_KIND_TOTAL ||
					 cp_column_get_kind(column) == CP_KIND_TIME ||
					 cp_column_get_kind(column) == CP_KIND_WAIT;

		/* Adjusting for a time would explain any slowdown away. */
		if (!is_time && cp_column_matches(column, patterns)) {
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
static double *values_with(const gate *test, const cp_column *objective, const GPtrArray *needed)
{
	double *values = g_memdup2(cp_column_numbers(objective), test->row_count * sizeof(double));

	for (size_t index = 0; index < needed->len; index++) {
		for (size_t row = 0; row < test->row_count; row++) {
			if (isnan(cp_column_numbers(needed->pdata[index])[row])) {
				values[row] = NAN;
			}
		}
	}
	cp_remove_shared_drift(test->result->sides, test->result->adjustment, values);
	return values;
}

static cp_regress_verdict judge(const gate *test, const cp_shift *shift, cp_goal goal, double alpha)
{
	const double change_pct = cp_shift_percent(shift, shift->observed);

	if (!shift->is_known) {
		return CP_REGRESS_UNSUPPORTED;
	}
	if (shift->p_value > alpha || shift->ranks.p_value > test->alpha ||
	    fabs(shift->ranks.delta) < CP_NEGLIGIBLE_DELTA ||
	    fabs(change_pct) < test->threshold_pct) {
		return CP_REGRESS_UNCLEAR;
	}
	return (change_pct > 0) == (goal == CP_GOAL_MINIMIZE) ? CP_REGRESS_REGRESSION
							      : CP_REGRESS_IMPROVEMENT;
}

/*
 * A count that the change itself moved would hide the change, or invent one. Where the work is
 * described, such counts can be told from larger inputs; elsewhere only those that vanished can.
 */
static gboolean measures_the_input(const gate *test, const cp_column *column)
{
	const GArray *movements = test->result->movements;

	for (size_t index = 0; index < movements->len; index++) {
		const cp_movement *movement = &g_array_index(movements, cp_movement, index);

		if (movement->column == column) {
			return !test->result->adjustment->describes_work &&
			       movement->shift.observed > 0;
		}
	}
	return TRUE;
}

static cp_shift measure_by_calls(const gate *test, const cp_column *objective)
{
	g_autoptr(GPtrArray) columns = g_ptr_array_copy(test->work, NULL, NULL);
	g_autoptr(GPtrArray) counts = g_ptr_array_new_with_free_func(g_free);
	g_autofree double *values = NULL;

	for (size_t index = 0; index < cp_study_count(test->study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(test->study, CP_ROLE_EVENT, index);
		double *known;

		if (cp_column_get_kind(column) != CP_KIND_CALLS ||
		    !measures_the_input(test, column)) {
			continue;
		}
		known = g_new(double, test->row_count);
		for (size_t row = 0; row < test->row_count; row++) {
			known[row] = fmax(cp_column_numbers(column)[row], 0);
		}
		g_ptr_array_add(counts, known);
		g_ptr_array_add(columns, (void *)column);
	}
	if (counts->len == 0) {
		return (cp_shift){0};
	}
	values = values_with(test, objective, columns);
	return cp_shift_measure_by_counts(test->result->sides, test->result->adjustment, counts,
					  values);
}

static gboolean overlap(const cp_shift *left, const cp_shift *right)
{
	return cp_shift_percent(left, left->low) <= cp_shift_percent(right, right->high) &&
	       cp_shift_percent(right, right->low) <= cp_shift_percent(left, left->high);
}

/* Where call counts tell much about the inputs, they make the test sharper. */
static void refine_by_calls(const gate *test, cp_regress_finding *finding)
{
	const cp_shift plain = finding->shift;
	const cp_shift by_calls = measure_by_calls(test, finding->objective);
	const cp_regress_verdict verdict = judge(test, &by_calls, finding->goal, test->alpha);
	const gboolean was_regression = finding->verdict == CP_REGRESS_REGRESSION;

	if (!plain.is_known || !by_calls.is_known ||
	    by_calls.noise > USEFUL_NOISE_SHARE * plain.noise) {
		return;
	}
	if (test->result->adjustment->describes_work &&
	    (!overlap(&plain, &by_calls) || (was_regression && verdict != finding->verdict))) {
		return;
	}
	finding->plain_change_pct = cp_shift_percent(&plain, plain.observed);
	finding->verdict =
		was_regression && verdict != CP_REGRESS_REGRESSION ? CP_REGRESS_MORE_WORK : verdict;
	finding->shift = by_calls;
	finding->uses_calls = TRUE;
}

static gboolean has_few_settings(const cp_column *column)
{
	return cp_column_role(column) == CP_ROLE_OPTION &&
	       cp_column_level_count(column) <= MAX_SETTINGS_PER_OPTION;
}

static cp_shift measure_setting(const gate *test, const double *values, const cp_column *option,
				size_t level)
{
	g_autofree double *subset = g_new(double, test->row_count);

	for (size_t row = 0; row < test->row_count; row++) {
		subset[row] = cp_column_levels(option)[row] == (int)level ? values[row] : NAN;
	}
	return cp_shift_measure(test->result->sides, test->result->adjustment, subset);
}

/* A regression under one setting in four is trimmed away from the whole. */
static void look_under_each_setting(const gate *test, const double *values,
				    cp_regress_finding *finding)
{
	const GPtrArray *columns = test->result->adjustment->columns;
	double alpha = SETTINGS_ALPHA_SHARE * test->alpha;
	size_t setting_count = 0;

	for (size_t index = 0; index < columns->len; index++) {
		if (has_few_settings(columns->pdata[index])) {
			setting_count += cp_column_level_count(columns->pdata[index]);
		}
	}
	alpha /= MAX(setting_count, 1);
	for (size_t index = 0; index < columns->len; index++) {
		const cp_column *option = columns->pdata[index];

		for (size_t level = 0;
		     has_few_settings(option) && level < cp_column_level_count(option); level++) {
			const cp_shift shift = measure_setting(test, values, option, level);

			if (judge(test, &shift, finding->goal, alpha) == CP_REGRESS_REGRESSION) {
				alpha = shift.p_value;
				finding->verdict = CP_REGRESS_REGRESSION;
				finding->shift = shift;
				finding->uses_calls = FALSE;
				finding->option = option;
				finding->value = cp_column_level(option, level);
			}
		}
	}
}

static void warn_of_unlike_windows(const gate *test, const cp_shift *shift, cp_warnings *warnings)
{
	const size_t count =
		cp_sides_count(test->result->sides, CP_SIDE_BAD) - shift->counts[CP_SIDE_BAD];

	if (count > 0) {
		cp_warn(warnings, "unlike-windows",
			"Left out %zu bad window%s whose settings or inputs the good windows say "
			"nothing about. Record both sides on a range of inputs, or --ignore a "
			"variable that does not matter.",
			count, cp_plural(count));
	}
}

static cp_regress_finding test_objective(const gate *test, size_t index, cp_warnings *warnings)
{
	const cp_adjustment *adjustment = test->result->adjustment;
	cp_regress_finding finding = {
		.objective = cp_study_objective(test->study, index),
		.goal = cp_study_goal(test->study, index),
	};
	g_autofree double *values = values_with(test, finding.objective, test->work);

	finding.shift = cp_shift_measure(test->result->sides, adjustment, values);
	finding.verdict = judge(test, &finding.shift, finding.goal, test->alpha);
	warn_of_unlike_windows(test, &finding.shift, warnings);
	refine_by_calls(test, &finding);
	if ((finding.verdict == CP_REGRESS_UNCLEAR || finding.verdict == CP_REGRESS_IMPROVEMENT) &&
	    (adjustment->describes_work || !finding.uses_calls)) {
		look_under_each_setting(test, values, &finding);
	}
	return finding;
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
	gate test;

	if (!work || !check_counts(sides, error)) {
		return NULL;
	}
	result = g_new0(cp_regression, 1);
	result->sides = sides;
	result->adjustment = cp_adjustment_new(sides, work, warnings);
	result->movements = cp_movements_find(sides, result->adjustment, settings->alpha);
	result->findings = g_array_new(FALSE, FALSE, sizeof(cp_regress_finding));
	test = (gate){
		.result = result,
		.study = study,
		.row_count = cp_study_row_count(study),
		.alpha = settings->alpha / cp_study_objective_count(study),
		.threshold_pct = settings->threshold_pct,
		.work = work,
	};
	for (size_t index = 0; index < cp_study_objective_count(study); index++) {
		const cp_regress_finding finding = test_objective(&test, index, warnings);

		g_array_append_val(result->findings, finding);
	}
	return result;
}

void cp_regression_free(cp_regression *regression)
{
	if (!regression) {
		return;
	}
	cp_adjustment_free(regression->adjustment);
	g_array_unref(regression->findings);
	g_array_unref(regression->movements);
	g_free(regression);
}

gboolean cp_regression_found(const cp_regression *regression)
{
	for (size_t index = 0; index < regression->findings->len; index++) {
		if (g_array_index(regression->findings, cp_regress_finding, index).verdict ==
		    CP_REGRESS_REGRESSION) {
			return TRUE;
		}
	}
	return FALSE;
}
