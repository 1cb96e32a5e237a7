/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/study.h"

typedef enum {
	CP_VERDICT_BETTER,
	CP_VERDICT_WORSE,
	CP_VERDICT_UNCLEAR,
	CP_VERDICT_UNSUPPORTED,
} cp_verdict;

/* A change in an objective's arithmetic mean with its 95% interval. NaN where there is none. */
typedef struct {
	double amount;
	double low;
	double high;
	double standard_error;
	/* Percentages are of this. */
	double base;
	double p_value;
	cp_verdict verdict;
	/* Why the verdict is unsupported or unclear, for programs and for people; or NULL. */
	const char *reason_code;
	char *reason;
} cp_change;

/* "better", "worse", "unclear" or "unsupported". */
const char *cp_verdict_name(cp_verdict verdict);
/* One of a change's figures as a percentage of its base; NaN if that is 0. */
double cp_change_pct(const cp_change *change, double figure);

/* A change without figures, whose verdict is still open. */
cp_change cp_change_unknown(void);
/* Makes the verdict unsupported, unless it already is. */
void cp_change_refuse(cp_change *change, const char *code, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
void cp_change_drop_figures(cp_change *change);
/* The amount, with the sign that makes an improvement positive. */
double cp_change_gain(const cp_change *change, cp_goal goal);

/*
 * Gives each change that is not unsupported its verdict, so that about 5% at most of those called
 * better or worse are neither (Benjamini and Hochberg).
 */
void cp_pass_verdicts(cp_change *const *changes, size_t count, cp_goal goal,
		      double least_change_pct);

/* How many times its windows it would take to settle an unclear change; 1 if it is settled. */
double cp_growth_to_settle(const cp_change *change, double least_change_pct);

/* Best first, and the unsupported last. */
int cp_compare_changes(const cp_change *left, const cp_change *right, cp_goal goal);
