/* SPDX-License-Identifier: MIT */
#include "analysis/causal/estimate.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/advice.h"

/* Student's tail is 0 long before this many standard errors, and GSL refuses an infinity. */
#define MAX_SCORE 1e6
/* An interval within this many percent of no change needs no more windows. */
#define SETTLED_PCT 5.0
/* The standard errors that an effect must span to be found four times out of five. */
#define DETECTABLE_SCORE 2.8

const char *cp_verdict_name(cp_verdict verdict)
{
	static const char *const names[] = {"better", "worse", "unclear", "unsupported"};

	return names[verdict];
}

cp_interval cp_change_amount(const cp_change *change)
{
	return (cp_interval){change->amount, change->low - change->base_doubt,
			     change->high + change->base_doubt};
}

cp_change cp_change_unknown(void)
{
	cp_change change = {.base = NAN, .verdict = CP_VERDICT_UNCLEAR};

	cp_change_drop_figures(&change);
	return change;
}

cp_change cp_change_from_error(double base, double amount, double standard_error, double freedom)
{
	const double score = fabs(amount) / standard_error;
	cp_change change = cp_change_unknown();

	change.base = base;
	change.amount = amount;
	change.standard_error = standard_error;
	if (freedom > 0 && !isnan(standard_error)) {
		const double reach = gsl_cdf_tdist_Pinv(0.975, freedom) * standard_error;

		change.low = amount - reach;
		change.high = amount + reach;
		change.p_value =
			isnan(score) ? 1 : 2 * gsl_cdf_tdist_Q(fmin(score, MAX_SCORE), freedom);
	}
	return change;
}

cp_change cp_change_from_log_ratio(double base, double log_ratio, double standard_error,
				   double freedom)
{
	cp_change change = cp_change_from_error(base, log_ratio, standard_error, freedom);

	change.amount = base * expm1(log_ratio);
	change.low = base * expm1(change.low);
	change.high = base * expm1(change.high);
	change.standard_error *= base + change.amount;
	return change;
}

/* The error is that of the ratio of the means, to first order. */
cp_change cp_change_from_pairs(const double *before, const double *after, size_t count)
{
	const double base = cp_mean(before, count);
	const double mean = cp_mean(after, count);
	const double ratio = base != 0 ? mean / base : 1;
	g_autofree double *residuals = g_new(double, count);
	gboolean is_positive = base > 0 && mean > 0;
	double error;

	for (size_t pair = 0; pair < count; pair++) {
		residuals[pair] = after[pair] - ratio * before[pair];
		is_positive &= before[pair] >= 0 && after[pair] >= 0;
	}
	error = sqrt(cp_variance(residuals, count) / count);
	if (is_positive) {
		cp_change change =
			cp_change_from_log_ratio(base, log(ratio), error / mean, (double)count - 1);

		/* Without the rounding of the logarithm. */
		change.amount = mean - base;
		change.low = change.low > change.amount ? change.amount : change.low;
		change.high = change.high < change.amount ? change.amount : change.high;
		return change;
	}
	return cp_change_from_error(base, mean - base, error, (double)count - 1);
}

cp_change cp_change_from_terms(const double *before, const double *after, const size_t *groups,
			       size_t count, double most_freedom)
{
	const size_t group_count = groups ? cp_largest_index(groups, count) + 1 : count;
	const double base = cp_mean(before, count);
	const double amount = cp_mean(after, count) - base;
	g_autofree double *sums = g_new0(double, group_count);

	for (size_t row = 0; row < count; row++) {
		sums[groups ? groups[row] : row] += (after[row] - before[row] - amount) / count;
	}
	return cp_change_from_error(base, amount,
				    sqrt(cp_variance(sums, group_count) * group_count),
				    fmin(most_freedom, (double)group_count - 1));
}

void cp_change_clear(cp_change *change)
{
	g_clear_pointer(&change->reason, g_free);
}

void cp_change_allow_for(cp_change *change, const cp_change *rival)
{
	const double scale = change->base * rival->base > 0 ? change->base / rival->base : 1;
	const gboolean agree = (change->amount > 0) == (rival->amount > 0);

	change->low = fmin(change->low, rival->low * scale);
	change->high = fmax(change->high, rival->high * scale);
	change->p_value = agree ? fmax(change->p_value, rival->p_value) : 1;
}

gboolean cp_change_refuse(cp_change *change, const char *code, const char *format, ...)
{
	va_list arguments;

	if (change->verdict == CP_VERDICT_UNSUPPORTED) {
		return FALSE;
	}
	change->verdict = CP_VERDICT_UNSUPPORTED;
	change->reason_code = code;
	g_free(change->reason);
	va_start(arguments, format);
	change->reason = g_strdup_vprintf(cp_advice(format), arguments);
	va_end(arguments);
	return FALSE;
}

void cp_change_drop_figures(cp_change *change)
{
	change->amount = NAN;
	change->low = NAN;
	change->high = NAN;
	change->standard_error = NAN;
	change->p_value = NAN;
}

double cp_change_pct(const cp_change *change, double figure)
{
	return change->base != 0 ? 100 * figure / fabs(change->base) : NAN;
}

double cp_change_gain(const cp_change *change, cp_goal goal)
{
	return goal == CP_GOAL_MAXIMIZE ? change->amount : -change->amount;
}

void cp_pass_verdict(cp_change *change, gboolean is_significant, cp_goal goal,
		     double least_change_pct)
{
	if (change->verdict == CP_VERDICT_UNSUPPORTED) {
		return;
	}
	if (!is_significant) {
		change->verdict = CP_VERDICT_UNCLEAR;
	} else if (fabs(cp_change_pct(change, change->amount)) < least_change_pct) {
		change->verdict = CP_VERDICT_UNCLEAR;
		change->reason_code = "small";
		change->reason = g_strdup("The effect is too small to matter.");
	} else {
		change->verdict =
			cp_change_gain(change, goal) > 0 ? CP_VERDICT_BETTER : CP_VERDICT_WORSE;
	}
}

void cp_pass_verdicts(cp_change *const *changes, size_t count, cp_goal goal,
		      double least_change_pct)
{
	g_autofree cp_change **open = g_new(cp_change *, count);
	g_autofree double *p_values = g_new0(double, count);
	g_autofree double *rates = NULL;
	size_t open_count = 0;

	for (size_t index = 0; index < count; index++) {
		if (changes[index]->verdict != CP_VERDICT_UNSUPPORTED) {
			p_values[open_count] =
				isnan(changes[index]->p_value) ? 1 : changes[index]->p_value;
			open[open_count++] = changes[index];
		}
	}
	rates = cp_false_discovery_rates(p_values, open_count);
	for (size_t index = 0; index < open_count; index++) {
		cp_pass_verdict(open[index], rates[index] <= CP_FALSE_DISCOVERY_RATE, goal,
				least_change_pct);
	}
}

double cp_growth_to_settle(const cp_change *change, double least_change_pct)
{
	const double settled = fmax(SETTLED_PCT, least_change_pct);
	const double reach = cp_change_pct(change, fmax(fabs(change->low), fabs(change->high)));
	const double sought = fmax(fabs(cp_change_pct(change, change->amount)), settled);

	if (change->verdict != CP_VERDICT_UNCLEAR || change->reason || !(reach > settled)) {
		return 1;
	}
	return fmax(
		pow(DETECTABLE_SCORE * cp_change_pct(change, change->standard_error) / sought, 2),
		1.5);
}

int cp_compare_changes(const cp_change *left, const cp_change *right, cp_goal goal)
{
	const gboolean left_is_out = left->verdict == CP_VERDICT_UNSUPPORTED;
	const gboolean right_is_out = right->verdict == CP_VERDICT_UNSUPPORTED;
	const double lead = cp_change_gain(left, goal) - cp_change_gain(right, goal);

	if (left_is_out || right_is_out) {
		return left_is_out - right_is_out;
	}
	return (lead < 0) - (lead > 0);
}
