/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/regress.h"

/*
 * When a comparison that makes its own runs has enough of them. It goes by the width of the
 * interval and never by the verdict (Chow and Robbins, 1965), so looking often gives chance no more
 * tries at an alarm, and the verdict is the one that `regress` gives for the same table.
 *
 * A round is one run of each side.
 */

/* The option that tells the sides apart, and its value for each. */
#define CP_VERSION_OPTION "version"
const char *cp_version_name(cp_side side);
cp_side cp_version_of_run(const cp_table *runs, size_t row);

/* With fewer, a trimmed mean trims nothing, and one disturbed run decides. */
#define CP_LEAST_ROUNDS CP_LEAST_TRIMMED

typedef enum {
	CP_STOP_NOT_YET,
	CP_STOP_PRECISE,
	/* A side has no run that succeeded. */
	CP_STOP_FAILURES,
	CP_STOP_TIME_LIMIT,
	CP_STOP_RUN_LIMIT,
	CP_STOP_INTERRUPTED,
} cp_stop_reason;

typedef struct {
	cp_roles roles;
	cp_regress_settings test;
	/* How far the interval may reach to each side, in percentage points. */
	double precision_pct;
	size_t most_rounds;
	int64_t time_limit_ns;
	/* How many configurations the rounds go through. */
	size_t config_count;
} cp_stopping_rule;

/* The test of a table of runs that has the option `version`. */
typedef struct {
	cp_sides *sides;
	cp_regression *regression;
} cp_version_test;

gboolean cp_version_test_run(cp_version_test *test, const cp_stopping_rule *rule,
			     const cp_table *runs, cp_warnings *warnings, GError **error);
void cp_version_test_clear(cp_version_test *test);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_version_test, cp_version_test_clear)

/* To be asked after each round. It tests the runs only at some rounds, which get rarer. */
cp_stop_reason cp_stopping_check(const cp_stopping_rule *rule, const cp_table *runs,
				 int64_t elapsed_ns);

/* How far a change's interval reaches to each side, and how far the rule lets it. */
double cp_reach_pct(const cp_change *change);
double cp_stopping_allowance_pct(const cp_stopping_rule *rule, const cp_change *change);
