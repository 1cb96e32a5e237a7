/* SPDX-License-Identifier: MIT */
#include "analysis/regress/stopping.h"

#include <math.h>

/* Fewer rounds too often look steadier than the program is. */
#define FIRST_LOOK 10
/* Each look has this many times the rounds of the last, so few are made and few runs wasted. */
#define LOOK_GROWTH 1.4
/* A large change is known well enough to this share. That is 8 standard errors, beyond chance. */
#define RELATIVE_PRECISION 0.25

const char *cp_version_name(cp_side side)
{
	return side == CP_SIDE_GOOD ? "old" : "new";
}

cp_side cp_version_of_run(const cp_table *runs, size_t row)
{
	const char *name = cp_column_text(cp_table_lookup(runs, "option." CP_VERSION_OPTION), row);

	return g_str_equal(name, cp_version_name(CP_SIDE_GOOD)) ? CP_SIDE_GOOD : CP_SIDE_BAD;
}

gboolean cp_version_test_run(cp_version_test *test, const cp_stopping_rule *rule,
			     const cp_table *runs, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_config) old = cp_config_new();
	const cp_selection selections[CP_SIDE_COUNT] = {{runs, old}, {runs, NULL}};

	cp_config_set(old, CP_VERSION_OPTION, cp_version_name(CP_SIDE_GOOD));
	test->sides = cp_sides_new(selections, &rule->roles, NULL, warnings, error);
	test->regression =
		test->sides ? cp_regression_test(test->sides, &rule->test, warnings, error) : NULL;
	return test->regression != NULL;
}

void cp_version_test_clear(cp_version_test *test)
{
	g_clear_pointer(&test->regression, cp_regression_free);
	g_clear_pointer(&test->sides, cp_sides_free);
}

double cp_reach_pct(const cp_change *change)
{
	return change->high == change->low
		       ? 0
		       : fabs(cp_change_pct(change, change->high - change->low)) / 2;
}

double cp_stopping_allowance_pct(const cp_stopping_rule *rule, const cp_change *change)
{
	return fmax(rule->precision_pct,
		    RELATIVE_PRECISION * fabs(cp_change_pct(change, change->amount)));
}

static gboolean is_precise(const cp_stopping_rule *rule, const cp_table *runs)
{
	g_auto(cp_version_test) test = {0};
	gboolean is_narrow = cp_version_test_run(&test, rule, runs, NULL, NULL);

	for (size_t index = 0; is_narrow && index < test.regression->findings->len; index++) {
		const cp_change *change =
			&g_array_index(test.regression->findings, cp_regress_finding, index)
				 .shift.change;

		is_narrow = cp_reach_pct(change) <= cp_stopping_allowance_pct(rule, change);
	}
	return is_narrow;
}

static gboolean is_look(const cp_stopping_rule *rule, size_t rounds)
{
	size_t look = MAX(FIRST_LOOK, CP_LEAST_ROUNDS * rule->config_count);

	while (look < rounds) {
		look = (size_t)ceil(LOOK_GROWTH * look);
	}
	return look == rounds;
}

static gboolean has_success(const cp_table *runs, cp_side side)
{
	const double *statuses = cp_column_numbers(cp_table_lookup(runs, "status"));

	for (size_t row = 0; row < cp_table_row_count(runs); row++) {
		if (statuses[row] == 0 && cp_version_of_run(runs, row) == side) {
			return TRUE;
		}
	}
	return FALSE;
}

cp_stop_reason cp_stopping_check(const cp_stopping_rule *rule, const cp_table *runs,
				 int64_t elapsed_ns)
{
	const size_t rounds = cp_table_row_count(runs) / CP_SIDE_COUNT;
	const gboolean is_last = rounds >= rule->most_rounds;
	const gboolean is_late = elapsed_ns >= rule->time_limit_ns;

	if (rounds < CP_LEAST_ROUNDS) {
		return CP_STOP_NOT_YET;
	}
	if (!has_success(runs, CP_SIDE_GOOD) || !has_success(runs, CP_SIDE_BAD)) {
		return CP_STOP_FAILURES;
	}
	if ((is_last || is_late || is_look(rule, rounds)) && is_precise(rule, runs)) {
		return CP_STOP_PRECISE;
	}
	if (is_last) {
		return CP_STOP_RUN_LIMIT;
	}
	return is_late ? CP_STOP_TIME_LIMIT : CP_STOP_NOT_YET;
}
