/* SPDX-License-Identifier: MIT */
#include "analysis/causal/survival.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/stats/samples.h"
#include "base/text.h"

/* Failures are more frequent if a test at this level says so, or by this much. */
#define FAILURE_LEVEL 0.05
#define PLAIN_FAILURE_EXCESS 0.25
/* Less is enough to withhold blame from a safer level: three failures against none. */
#define RIVAL_LEVEL 0.15
/* A change that is less sure than this is not going to be called worse. */
#define HARM_LEVEL 0.1

double cp_excess_p_value(size_t count, size_t tried, size_t all_count, size_t all_tried)
{
	return count ? gsl_cdf_hypergeometric_Q(count - 1, all_count, all_tried - all_count, tried)
		     : 1;
}

static gboolean exceeds(size_t failed, size_t tried, size_t all_failed, size_t all_tried,
			double level)
{
	if (failed == 0 || tried == all_tried) {
		return FALSE;
	}
	return cp_excess_p_value(failed, tried, all_failed, all_tried) < level ||
	       (double)failed / tried >=
		       (double)(all_failed - failed) / (all_tried - tried) + PLAIN_FAILURE_EXCESS;
}

gboolean cp_fails_more_often(size_t failed, size_t tried, size_t all_failed, size_t all_tried)
{
	return exceeds(failed, tried, all_failed, all_tried, FAILURE_LEVEL);
}

size_t cp_count_failures(const cp_frame *frame, size_t factor, const char *value)
{
	const cp_factor *option = cp_frame_factor(frame, factor);
	const cp_table *failures = cp_study_failures(cp_frame_study(frame));
	const cp_column *column = cp_table_lookup(failures, cp_column_header(option->column));
	double number = NAN;
	size_t count = 0;
	int level;

	if (!option->is_setting) {
		return 0;
	}
	level = cp_column_find_level(column, value);
	cp_parse_number(value, &number);
	for (size_t row = 0; row < cp_table_row_count(failures); row++) {
		const double own = cp_column_numbers(column)[row];

		if (option->is_continuous) {
			count += !isnan(own) && cp_factor_level_of(option, own) ==
							cp_factor_level_of(option, number);
		} else {
			count += level != CP_NO_LEVEL && cp_column_levels(column)[row] == level;
		}
	}
	return count;
}

typedef struct {
	size_t failed;
	size_t succeeded;
} failure_counts;

static failure_counts record_of(const cp_frame *frame, size_t index, size_t level)
{
	const cp_factor *factor = cp_frame_factor(frame, index);

	return (failure_counts){cp_count_failures(frame, index, factor->labels[level]),
				factor->window_counts[level]};
}

static double failure_rate(failure_counts record)
{
	return (double)record.failed / (double)MAX(record.failed + record.succeeded, 1);
}

/* Between a name and a level. That of a quantity stands for the values around it too. */
static const char *sign_of(const cp_factor *factor)
{
	return factor->is_continuous ? " around " : "=";
}

/* Compares a level with those that fail less, so that a worse one cannot hide it. */
void cp_check_failures(const cp_frame *frame, size_t index, int level, cp_change *change)
{
	const cp_factor *factor = cp_frame_factor(frame, index);
	const failure_counts own = record_of(frame, index, level);
	const size_t own_tried = own.failed + own.succeeded;
	failure_counts safer = {0};

	for (size_t other = 0; own.failed > 0 && other < factor->level_count; other++) {
		const failure_counts record = record_of(frame, index, other);

		if (failure_rate(record) < failure_rate(own)) {
			safer.failed += record.failed;
			safer.succeeded += record.succeeded;
		}
	}
	if (cp_fails_more_often(own.failed, own_tried, own.failed + safer.failed,
				own_tried + safer.failed + safer.succeeded)) {
		cp_change_refuse(
			change, "fails",
			"%s%s%s failed in %zu of %zu windows, against %.0f%% with other values, "
			"so those that are left flatter it. Find out why it fails.",
			factor->name, sign_of(factor), factor->labels[level], own.failed,
			own.failed + own.succeeded, 100 * failure_rate(safer));
	}
}

/* Whether a level's windows are plainly worse than those of the other levels that are not marked.
 */
static gboolean is_worse_than_rest(const cp_frame *frame, const cp_factor *factor, int level,
				   const gboolean *is_flattered, size_t objective)
{
	const cp_study *study = cp_frame_study(frame);
	g_autofree double *values = cp_frame_values(frame, cp_study_objective(study, objective));
	g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(double));
	g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(double));
	cp_rank_sum test;

	for (size_t row = 0; row < cp_frame_row_count(frame); row++) {
		if (!is_flattered[factor->levels[row]] &&
		    (!factor->applies || factor->applies[row])) {
			g_array_append_val(factor->levels[row] == level ? own : rest, values[row]);
		}
	}
	if (own->len == 0 || rest->len == 0) {
		return FALSE;
	}
	test = cp_rank_sum_test((double *)rest->data, rest->len, (double *)own->data, own->len);
	return test.p_value < FAILURE_LEVEL &&
	       (test.delta > 0) == (cp_study_goal(study, objective) == CP_GOAL_MINIMIZE);
}

void cp_check_rivals(const cp_frame *frame, size_t index, int level, size_t objective,
		     cp_change *change)
{
	const cp_study *study = cp_frame_study(frame);
	const cp_factor *factor = cp_frame_factor(frame, index);
	g_autofree gboolean *is_flattered = NULL;
	failure_counts own;
	failure_counts worst = {0};
	const char *rival = NULL;

	if (cp_table_row_count(cp_study_failures(study)) == 0 || change->p_value > HARM_LEVEL ||
	    !(cp_change_gain(change, cp_study_goal(study, objective)) < 0)) {
		return;
	}
	own = record_of(frame, index, level);
	is_flattered = g_new(gboolean, factor->level_count);
	for (size_t other = 0; other < factor->level_count; other++) {
		const failure_counts record = record_of(frame, index, other);
		const size_t tried = record.failed + record.succeeded;

		is_flattered[other] = (int)other != level &&
				      exceeds(record.failed, tried, record.failed + own.failed,
					      tried + own.failed + own.succeeded, RIVAL_LEVEL);
		if (is_flattered[other] && failure_rate(record) > failure_rate(worst)) {
			worst = record;
			rival = factor->labels[other];
		}
	}
	if (rival && !is_worse_than_rest(frame, factor, level, is_flattered, objective)) {
		cp_change_refuse(
			change, "rival-fails",
			"It only looks worse beside what is left of %s%s%s, which failed in %zu "
			"of %zu windows, against %zu of %zu with this one. Find out why that fails.",
			factor->name, sign_of(factor), rival, worst.failed,
			worst.failed + worst.succeeded, own.failed, own.failed + own.succeeded);
	}
}
