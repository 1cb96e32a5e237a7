/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/interval.h"
#include "table/study.h"

/* Unless the user says otherwise, a smaller change is too small to matter. */
#define CP_LEAST_CHANGE_PCT 1

/* Of the changes that are called better or worse, about this share at most are neither. */
#define CP_FALSE_DISCOVERY_RATE 0.05

typedef enum {
	CP_VERDICT_BETTER,
	CP_VERDICT_WORSE,
	CP_VERDICT_UNCLEAR,
	CP_VERDICT_UNSUPPORTED,
} cp_verdict;

/*
 * An estimate: a change from `base`, with its 95% interval and its verdict. A figure that is not
 * known is NaN. An estimate of a plain value is a change from 0.
 */
typedef struct {
	double amount;
	double low;
	double high;
	double standard_error;
	/* Percentages are of this. */
	double base;
	/*
	 * Where the base is an estimate too, the interval above is the percentage's. The amount's
	 * own reaches this much further on each side.
	 */
	double base_doubt;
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
/* The amount with its interval, in the objective's units. */
cp_interval cp_change_amount(const cp_change *change);

/* A change without figures, whose verdict is still open. */
cp_change cp_change_unknown(void);
/* With Student's interval and p-value. Those are NaN without any degree of freedom. */
cp_change cp_change_from_error(double base, double amount, double standard_error, double freedom);
/* The same for the logarithm of the new value over the base, and its error. */
cp_change cp_change_from_log_ratio(double base, double log_ratio, double standard_error,
				   double freedom);
/*
 * From the mean of `before` to that of `after`, which were measured in pairs. If no value is
 * negative, the interval is that of the ratio's logarithm, and so stays above -100%.
 */
cp_change cp_change_from_pairs(const double *before, const double *after, size_t count);
/*
 * From the mean of one side's terms to that of the other's, where a row's term is the estimate plus
 * its influence. Rows of one group (NULL: none) share noise, so they are summed before they are
 * squared. The interval has no more than `most_freedom` degrees of freedom.
 */
cp_change cp_change_from_terms(const double *before, const double *after, const size_t *groups,
			       size_t count, double most_freedom);
/* Frees the reason. */
void cp_change_clear(cp_change *change);

/* Makes a change claim no more than a rival estimate, which the data cannot rule out, allows. */
void cp_change_allow_for(cp_change *change, const cp_change *rival);
/* Makes the verdict unsupported, unless it already is. Returns FALSE. */
gboolean cp_change_refuse(cp_change *change, const char *code, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
void cp_change_drop_figures(cp_change *change);
/* The amount, with the sign that makes an improvement positive. */
double cp_change_gain(const cp_change *change, cp_goal goal);

/* Gives a change its verdict unless it is unsupported, for a caller that has its own test. */
void cp_pass_verdict(cp_change *change, gboolean is_significant, cp_goal goal,
		     double least_change_pct);
/* The same for a family of changes, at CP_FALSE_DISCOVERY_RATE (Benjamini and Hochberg). */
void cp_pass_verdicts(cp_change *const *changes, size_t count, cp_goal goal,
		      double least_change_pct);

/* How many times its windows it would take to settle an unclear change; 1 if it is settled. */
double cp_growth_to_settle(const cp_change *change, double least_change_pct);

/* Best first, and the unsupported last. */
int cp_compare_changes(const cp_change *left, const cp_change *right, cp_goal goal);
