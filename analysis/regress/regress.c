/* SPDX-License-Identifier: MIT */
#include "analysis/regress/regress.h"

#include <math.h>

#include "analysis/causal/contrast/combine.h"
#include "analysis/regress/caveats.h"
#include "analysis/regress/failures.h"
#include "base/error.h"
#include "base/text.h"
#include "sink/calls/columns.h"

/* Call counts are used if they cut the model's error to this share. */
#define USEFUL_NOISE_SHARE 0.7
/* The part of alpha for looking under each setting by itself, and at the typical benchmark. */
#define SECOND_LOOK_ALPHA_SHARE 0.2
#define MAX_SETTINGS_PER_OPTION 16
#define MAX_WORK_COLUMNS 16

/* The test of one objective. */
typedef struct {
	const cp_regression *result;
	const GPtrArray *work;
	cp_regress_limits limits;
	/* The comparison that the finding's shift comes from. */
	cp_suite *suite;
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

/* The objective, without the windows that lack one of `needed`. */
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
	return values;
}

static gboolean is_worse(const objective_test *test, cp_shift *shift, double level)
{
	return cp_judge_shift(&test->limits, shift, shift->change.p_value <= level);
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
	g_autoptr(cp_suite) suite = NULL;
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
	suite = cp_suite_compare_by_counts(result->adjustment, counts, values);
	by_calls = cp_suite_whole(suite);
	is_more_work = !is_worse(test, &by_calls, test->limits.alpha) &&
		       plain.change.verdict == CP_VERDICT_WORSE;
	if (!(by_calls.noise <= USEFUL_NOISE_SHARE * plain.noise) ||
	    (result->adjustment->describes_work &&
	     (is_more_work || cp_changes_disagree(&plain.change, &by_calls.change)))) {
		return;
	}
	test->finding.plain_change_pct = cp_change_pct(&plain.change, plain.change.amount);
	test->finding.is_more_work = is_more_work;
	test->finding.shift = by_calls;
	test->finding.uses_calls = TRUE;
	cp_suite_free(test->suite);
	test->suite = g_steal_pointer(&suite);
}

/* How many values of a column are tested by themselves as settings. A key's are groups. */
static size_t count_settings(const cp_adjustment *adjustment, const cp_column *column)
{
	return cp_column_role(column) == CP_ROLE_OPTION &&
			       cp_column_level_count(column) <= MAX_SETTINGS_PER_OPTION &&
			       !g_ptr_array_find(adjustment->keys, column, NULL)
		       ? cp_column_level_count(column)
		       : 0;
}

static cp_shift measure_setting(const cp_adjustment *adjustment, const cp_column *option, int level,
				const double *values)
{
	const size_t row_count = cp_study_row_count(cp_sides_study(adjustment->sides));
	g_autofree double *own = g_new(double, row_count);
	g_autoptr(cp_suite) suite = NULL;

	for (size_t row = 0; row < row_count; row++) {
		own[row] = cp_column_levels(option)[row] == level ? values[row] : NAN;
	}
	suite = cp_suite_compare(adjustment, own);
	return cp_suite_whole(suite);
}

/* A regression under one setting in four is trimmed away from the whole. */
static gboolean is_worse_under_a_setting(objective_test *test, const double *values)
{
	const cp_adjustment *adjustment = test->result->adjustment;
	const GPtrArray *columns = adjustment->columns;
	size_t count = 0;
	double alpha;

	for (size_t index = 0; index < columns->len; index++) {
		count += count_settings(adjustment, columns->pdata[index]);
	}
	alpha = SECOND_LOOK_ALPHA_SHARE * test->limits.alpha / MAX(count, 1);
	for (size_t index = 0; index < columns->len; index++) {
		const cp_column *option = columns->pdata[index];

		for (size_t level = 0; level < count_settings(adjustment, option); level++) {
			cp_shift shift = measure_setting(adjustment, option, (int)level, values);

			if (is_worse(test, &shift, alpha)) {
				alpha = shift.change.p_value;
				test->finding.shift = shift;
				test->finding.uses_calls = FALSE;
				test->finding.option = option;
				test->finding.value = cp_column_level(option, level);
			}
		}
	}
	return test->finding.option != NULL;
}

static gboolean has_worse_group(const GArray *groups)
{
	for (size_t index = 0; index < groups->len; index++) {
		if (g_array_index(groups, cp_regress_group, index).shift.change.verdict ==
		    CP_VERDICT_WORSE) {
			return TRUE;
		}
	}
	return FALSE;
}

static void set_verdict(cp_regress_finding *finding, cp_verdict verdict, cp_regress_basis basis)
{
	finding->verdict = verdict;
	finding->basis = basis;
	finding->is_more_work &= verdict != CP_VERDICT_WORSE;
}

/* Looks for the harm that the whole's typical window can hide. */
static void look_for_hidden_harm(objective_test *test, const double *values, gboolean has_groups)
{
	cp_regress_finding *finding = &test->finding;
	cp_verdict verdict = finding->verdict;

	if (has_worse_group(finding->groups)) {
		set_verdict(finding, CP_VERDICT_WORSE, CP_BASIS_GROUP);
	} else if (is_worse(test, &finding->typical_cell,
			    SECOND_LOOK_ALPHA_SHARE * test->limits.alpha)) {
		set_verdict(finding, CP_VERDICT_WORSE, CP_BASIS_MOST_GROUPS);
	} else if (!cp_shift_is_known(&finding->shift)) {
		return;
	} else if (has_groups && is_worse_under_a_setting(test, values)) {
		set_verdict(finding, CP_VERDICT_WORSE, CP_BASIS_TYPICAL);
	} else if (cp_judge_tail(&test->limits, &finding->tail, 1, &verdict)) {
		set_verdict(finding, verdict, CP_BASIS_TAIL);
	}
}

static void compare_windows(objective_test *test, cp_warnings *warnings)
{
	const cp_adjustment *adjustment = test->result->adjustment;
	cp_regress_finding *finding = &test->finding;
	g_autofree double *values = values_with(test, test->work);
	gboolean has_groups;

	test->suite = cp_suite_compare(adjustment, values);
	finding->shift = cp_suite_whole(test->suite);
	is_worse(test, &finding->shift, test->limits.alpha);
	cp_warn_of_unlike_windows(test->suite, warnings);
	cp_groups_compare(finding->groups, test->suite, values, &test->limits);
	refine_by_calls(test);
	/* Where only the calls tell of the inputs, a group may merely have had larger ones. */
	has_groups = adjustment->describes_work || !finding->uses_calls;
	if (!has_groups) {
		g_array_set_size(finding->groups, 0);
	}
	finding->verdict = finding->shift.change.verdict;
	for (size_t index = 0; index < test->suite->cells->len; index++) {
		finding->cell_count += !isnan(cp_suite_cell_at(test->suite, index)->log_ratio);
	}
	finding->typical_cell = cp_suite_typical(test->suite);
	finding->tail = cp_tail_compare(test->suite, 0, test->suite->cells->len, finding->goal);
	if (finding->verdict != CP_VERDICT_WORSE) {
		look_for_hidden_harm(test, values, has_groups);
	}
	if (finding->basis == CP_BASIS_GROUP) {
		cp_warn_of_single_windows(finding->groups, warnings);
	}
	cp_tail_warn(test->suite, cp_study_label(test->result->study, finding->objective),
		     warnings);
	cp_warn_of_recordings(test->suite, values, &finding->shift, &test->limits, warnings);
	g_clear_pointer(&test->suite, cp_suite_free);
}

static void allow_for_failures(objective_test *test, cp_failure_excess excess, double alpha)
{
	cp_regress_finding *finding = &test->finding;
	const cp_failure_excess in_groups =
		cp_failures_compare_groups(finding->groups, test->result->adjustment, alpha);

	if (excess == CP_FAILURES_MORE) {
		set_verdict(finding, CP_VERDICT_WORSE, CP_BASIS_FAILURES);
	} else if (in_groups == CP_FAILURES_MORE && finding->verdict != CP_VERDICT_WORSE) {
		set_verdict(finding, CP_VERDICT_WORSE, CP_BASIS_GROUP);
	} else if (MAX(excess, in_groups) == CP_FAILURES_PERHAPS_MORE &&
		   finding->verdict == CP_VERDICT_BETTER) {
		set_verdict(finding, CP_VERDICT_UNCLEAR, CP_BASIS_FAILURES);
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

static cp_regress_finding test_objective(const cp_regression *result, const GPtrArray *work,
					 size_t index, const cp_regress_settings *settings,
					 cp_warnings *warnings)
{
	const cp_sides *sides = result->adjustment->sides;
	const cp_goal goal = cp_study_goal(result->study, index);
	objective_test test = {
		.result = result,
		.work = work,
		.limits = {goal, settings->alpha / cp_study_objective_count(result->study),
			   settings->threshold_pct},
		.finding = {.objective = cp_study_objective(result->study, index),
			    .goal = goal,
			    .verdict = CP_VERDICT_UNSUPPORTED,
			    .shift = cp_shift_unknown(),
			    .typical_cell = cp_shift_unknown(),
			    .tail.mean_pct = NAN,
			    .groups = cp_groups_new()},
	};

	if (check_counts(sides, NULL)) {
		compare_windows(&test, warnings);
	}
	allow_for_failures(&test, cp_failures_compare(sides, settings->alpha), settings->alpha);
	cp_groups_sort(test.finding.groups, goal);
	test.finding.via = cp_movements_find_functions(result->adjustment, test.finding.objective,
						       &test.finding.shift.change);
	return test.finding;
}

cp_regression *cp_regression_test(const cp_sides *sides, const cp_regress_settings *settings,
				  cp_warnings *warnings, GError **error)
{
	const cp_study *study = cp_sides_study(sides);
	g_autoptr(GPtrArray) work = find_work(study, settings->work, error);
	cp_regression *result;

	/* A build that fails is a regression, however few of its windows are left. */
	if (!work || (cp_failures_compare(sides, settings->alpha) != CP_FAILURES_MORE &&
		      !(cp_sides_check_both(sides, error) && check_counts(sides, error)))) {
		return NULL;
	}
	result = g_new0(cp_regression, 1);
	result->study = study;
	result->adjustment = cp_adjustment_new(sides, work, warnings);
	result->movements = cp_movements_find(result->adjustment, settings->alpha);
	result->findings = g_array_new(FALSE, FALSE, sizeof(cp_regress_finding));
	for (size_t index = 0; index < cp_study_objective_count(study); index++) {
		const cp_regress_finding finding =
			test_objective(result, work, index, settings, warnings);

		g_array_append_val(result->findings, finding);
	}
	cp_movements_explain(
		result->movements, result->adjustment,
		g_array_index(result->findings, cp_regress_finding, 0).shift.change.verdict);
	return result;
}

void cp_regression_free(cp_regression *regression)
{
	if (regression) {
		cp_adjustment_free(regression->adjustment);
		for (size_t index = 0; index < regression->findings->len; index++) {
			const cp_regress_finding *finding =
				&g_array_index(regression->findings, cp_regress_finding, index);

			g_array_unref(finding->groups);
			g_ptr_array_unref(finding->via);
		}
		g_array_unref(regression->findings);
		g_array_unref(regression->movements);
		g_free(regression);
	}
}

gboolean cp_regression_found(const cp_regression *regression)
{
	for (size_t index = 0; index < regression->findings->len; index++) {
		if (g_array_index(regression->findings, cp_regress_finding, index).verdict ==
		    CP_VERDICT_WORSE) {
			return TRUE;
		}
	}
	return FALSE;
}
