/* SPDX-License-Identifier: MIT */
#include "analysis/causal/dependence/dependence.h"

#include <math.h>

#include "analysis/causal/dependence/cycle.h"
#include "analysis/causal/dependence/screen.h"
#include "analysis/causal/dependence/terms.h"
#include "analysis/stats/fit.h"
#include "analysis/stats/summary.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/units.h"

/* With fewer rows, not even a perfect dependence could pass these tests. */
#define LEAST_ROWS 16
/* The chance of each warning in a study whose options were all drawn at random. */
#define WARNING_LEVEL 0.005
#define MAX_NAMES 5
/* A slow option changes this many times less often than chance would have it. */
#define SLOW_RATIO 3
/*
 * Where the past all but decides an option, its effect rests on the shape of the fit. So a standard
 * error takes in this share of what the adjustment moved.
 */
#define SHAPE_DOUBT 0.1
/* A part of the model's means that is this small beside them is rounding error. */
#define ROUNDING_SHARE 1e-9

typedef struct {
	gboolean is_blocked;
	/* Whether it changes far less often than a random option would, while the objective drifts.
	 */
	gboolean is_slow;
	gboolean follows_cycle;
	gboolean follows_objective;
	gboolean seems_to_carry_over;
	/* How many windows its effect lasts beyond its own, or CP_ENDLESS. */
	size_t reach;
	cp_term_range terms;
} factor_dependence;

struct cp_dependence {
	const cp_frame *frame;
	factor_dependence *factors;
	gboolean is_logarithmic;
	/* The objective in each row, on that scale. */
	double *target;
	cp_cycle cycle;
	/* In the clock's units. */
	double duration;
	cp_sequence *sequence;
	/* Its first terms are the factors', and the next is their interactions. */
	cp_time_series *series;
	size_t factor_term_count;
	/* Plain least squares on the factors' terms, and on all terms. */
	cp_fit *alone;
	cp_fit *plain;
	cp_table *table;
	cp_column *adjusted;
};

static double *on_scale(const cp_dependence *dependence, const double *values)
{
	double *scaled = g_new(double, cp_frame_row_count(dependence->frame));

	for (size_t row = 0; row < cp_frame_row_count(dependence->frame); row++) {
		scaled[row] =
			dependence->is_logarithmic ? log(fmax(values[row], DBL_MIN)) : values[row];
	}
	return scaled;
}

static double level_per_option(const cp_dependence *dependence)
{
	return WARNING_LEVEL / cp_frame_option_count(dependence->frame);
}

static gboolean changes_seldom(const cp_dependence *dependence, const cp_factor *factor)
{
	const size_t count = cp_frame_row_count(dependence->frame);
	g_autofree double *switches = cp_sequence_switches(dependence->sequence, factor);
	double by_chance = 1;

	for (size_t level = 0; level < factor->level_count; level++) {
		by_chance -= pow((double)factor->row_counts[level] / count, 2);
	}
	return SLOW_RATIO * cp_mean(switches, count) <= by_chance;
}

/* Says whether any option needs a closer look. */
static gboolean screen_options(cp_dependence *dependence, const cp_outcome *outcome,
			       const cp_support *support)
{
	g_autofree double *means =
		on_scale(dependence, cp_response_held_out_means(cp_outcome_response(outcome)));
	g_autoptr(cp_screen) screen =
		cp_screen_new(dependence->sequence, dependence->target, means);
	const double level = level_per_option(dependence);
	gboolean has_found = FALSE;

	cp_progress_stage("Testing the order of the windows",
			  cp_frame_factor_count(dependence->frame));
	for (size_t index = 0; index < cp_frame_factor_count(dependence->frame); index++) {
		const cp_factor *factor = cp_frame_factor(dependence->frame, index);
		factor_dependence *own = &dependence->factors[index];
		gboolean is_mixed = FALSE;

		for (size_t value = 0; factor->is_option && value < factor->level_count; value++) {
			const gboolean is_blocked =
				cp_support_is_blocked(support, index, (int)value);

			own->is_blocked |= is_blocked;
			is_mixed |= !is_blocked && factor->row_counts[value] > 0;
		}
		if (is_mixed && cp_sequence_has_past(dependence->sequence)) {
			const cp_option_tests found = cp_screen_option(screen, factor);

			own->is_slow = cp_response_has_drift(cp_outcome_response(outcome)) &&
				       changes_seldom(dependence, factor);
			own->follows_objective = found.feedback <= level;
			own->seems_to_carry_over = found.carry_over <= level;
		}
		has_found |= own->is_blocked || own->is_slow || own->follows_objective ||
			     own->seems_to_carry_over;
		cp_progress_step();
	}
	return has_found;
}

static cp_fit *fit_plainly(const cp_dependence *dependence)
{
	cp_fit *fit = cp_fit_new(dependence->target, NULL, cp_frame_row_count(dependence->frame));

	for (size_t term = 0; term < cp_time_series_term_count(dependence->series); term++) {
		cp_fit_offer(fit, cp_time_series_term(dependence->series, term));
	}
	cp_fit_take_all(fit, TRUE);
	return fit;
}

/* Without one term for what the outcome model knows beyond a sum, that would pass for noise. */
static void add_factors(cp_dependence *dependence, const cp_outcome *outcome)
{
	const size_t count = cp_frame_row_count(dependence->frame);
	g_autofree double *means = cp_outcome_means(outcome, cp_frame_design(dependence->frame));
	g_autofree double *scaled = on_scale(dependence, means);
	double *interactions;

	cp_add_factor_terms(dependence->series, dependence->frame);
	dependence->alone = fit_plainly(dependence);
	interactions = cp_fit_residuals(dependence->alone, scaled);
	if (cp_variance(interactions, count) <=
	    ROUNDING_SHARE * cp_variance(dependence->target, count)) {
		g_free(interactions);
		interactions = g_new0(double, count);
	}
	cp_time_series_add(dependence->series, interactions);
}

/* A cycle is only taken out for the sake of blocks: the outcome model copes with it elsewhere. */
static void find_cycle(cp_dependence *dependence, gboolean has_blocks)
{
	const size_t term_count = cp_time_series_term_count(dependence->series);
	const cp_frame *frame = dependence->frame;
	const size_t count = cp_frame_row_count(frame);
	g_autofree double *times = g_new(double, count);
	double start;

	for (size_t row = 0; row < count; row++) {
		times[row] = INFINITY;
	}
	for (size_t window = 0; window < cp_study_row_count(cp_frame_study(frame)); window++) {
		const size_t row = cp_frame_row_of_window(frame, window);

		if (row != CP_NOT_IN_FRAME) {
			times[row] = fmin(times[row], cp_frame_clock(frame)[window]);
		}
	}
	start = times[0];
	dependence->duration = times[count - 1] - start;
	if (!(dependence->duration > 0 && isfinite(dependence->duration))) {
		return;
	}
	for (size_t row = 0; row < count; row++) {
		times[row] = (times[row] - start) / dependence->duration;
	}
	dependence->cycle = cp_find_cycle(dependence->series, dependence->target, times, count);
	if (!has_blocks) {
		dependence->cycle.is_all_the_drift = FALSE;
		cp_time_series_truncate(dependence->series, term_count);
	}
	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		factor_dependence *own = &dependence->factors[index];

		own->follows_cycle = cp_dependence_has_cycle(dependence) &&
				     (own->is_slow || own->is_blocked) && !own->follows_objective &&
				     cp_cycle_sets(&dependence->cycle,
						   cp_frame_factor(frame, index), times, count);
		own->seems_to_carry_over &= !own->follows_cycle;
	}
}

static void make_adjusted(cp_dependence *dependence, const double *measured)
{
	const size_t count = cp_frame_row_count(dependence->frame);
	g_autofree double *values = g_new(double, count);
	double before;
	double after;

	for (size_t row = 0; row < count; row++) {
		double others = cp_time_series_foreseen(dependence->series)[row];

		for (size_t term = dependence->factor_term_count + 1;
		     term < cp_time_series_term_count(dependence->series); term++) {
			others += cp_time_series_slope(dependence->series, term) *
				  cp_time_series_term(dependence->series, term)[row];
		}
		values[row] = dependence->is_logarithmic ? measured[row] * exp(-others)
							 : measured[row] - others;
	}
	before = cp_mean(measured, count);
	after = cp_mean(values, count);
	dependence->table = cp_table_new();
	dependence->adjusted =
		cp_table_ensure_column(dependence->table, "metric.adjusted", CP_COLUMN_NUMBERS);
	for (size_t window = 0; window < cp_study_row_count(cp_frame_study(dependence->frame));
	     window++) {
		const size_t row = cp_frame_row_of_window(dependence->frame, window);

		cp_table_add_row(dependence->table);
		if (row != CP_NOT_IN_FRAME) {
			cp_column_set_number(dependence->adjusted, window,
					     dependence->is_logarithmic
						     ? values[row] * before / after
						     : values[row] + before - after);
		}
	}
}

static void adjust(cp_dependence *dependence, const cp_outcome *outcome)
{
	const size_t factor_count = cp_frame_factor_count(dependence->frame);
	gboolean has_blocks = FALSE;
	gboolean has_slow = FALSE;
	gboolean is_needed = FALSE;

	dependence->series = cp_time_series_new(dependence->sequence, dependence->target);
	if (!cp_time_series_has_room(dependence->series, dependence->factor_term_count + 1)) {
		for (size_t index = 0; index < factor_count; index++) {
			dependence->factors[index].reach =
				dependence->factors[index].seems_to_carry_over ? CP_ENDLESS : 0;
		}
		return;
	}
	add_factors(dependence, outcome);
	for (size_t index = 0; index < factor_count; index++) {
		has_blocks |= dependence->factors[index].is_blocked;
		has_slow |= dependence->factors[index].is_slow;
	}
	if (has_blocks || has_slow) {
		find_cycle(dependence, has_blocks);
	}
	for (size_t index = 0; index < factor_count; index++) {
		factor_dependence *own = &dependence->factors[index];

		if (own->seems_to_carry_over) {
			own->reach = cp_add_carry_over_terms(
				dependence->series, dependence->sequence, dependence->frame, index,
				level_per_option(dependence));
		}
		is_needed |= own->follows_objective || (own->reach > 0 && own->reach != CP_ENDLESS);
	}
	if ((is_needed || dependence->cycle.is_all_the_drift) &&
	    cp_time_series_fit(dependence->series)) {
		dependence->plain = fit_plainly(dependence);
		make_adjusted(dependence, cp_outcome_target(outcome));
	}
}

cp_dependence *cp_dependence_new(const cp_outcome *outcome, const cp_support *support)
{
	const cp_frame *frame = cp_outcome_frame(outcome);
	const size_t count = cp_frame_row_count(frame);
	cp_dependence *dependence = g_new0(cp_dependence, 1);

	dependence->frame = frame;
	dependence->factors = g_new0(factor_dependence, cp_frame_factor_count(frame));
	if (!cp_frame_clock(frame) || count < LEAST_ROWS || cp_frame_option_count(frame) == 0 ||
	    !(cp_variance(cp_outcome_target(outcome), count) > 0)) {
		return dependence;
	}
	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		cp_term_range *terms = &dependence->factors[index].terms;

		terms->first = dependence->factor_term_count;
		dependence->factor_term_count +=
			cp_factor_term_count(cp_frame_factor(frame, index));
		terms->end = dependence->factor_term_count;
	}
	dependence->is_logarithmic = cp_quantile(cp_outcome_target(outcome), count, 0) > 0;
	dependence->target = on_scale(dependence, cp_outcome_target(outcome));
	dependence->sequence = cp_sequence_new(frame);
	if (screen_options(dependence, outcome, support)) {
		cp_progress_stage("Allowing for the order of the windows", 0);
		adjust(dependence, outcome);
	}
	cp_progress_stage(NULL, 0);
	return dependence;
}

void cp_dependence_free(cp_dependence *dependence)
{
	if (dependence) {
		cp_table_free(dependence->table);
		cp_fit_free(dependence->plain);
		cp_fit_free(dependence->alone);
		cp_time_series_free(dependence->series);
		cp_sequence_free(dependence->sequence);
		g_free(dependence->target);
		g_free(dependence->factors);
		g_free(dependence);
	}
}

const cp_column *cp_dependence_adjusted(const cp_dependence *dependence)
{
	return dependence->adjusted;
}

gboolean cp_dependence_has_cycle(const cp_dependence *dependence)
{
	return dependence->cycle.frequency > 0;
}

gboolean cp_dependence_explains_drift(const cp_dependence *dependence)
{
	return dependence->adjusted && dependence->cycle.is_all_the_drift;
}

/* Whether the adjustment leaves something from which to estimate a factor's effect. */
static gboolean can_answer(const cp_dependence *dependence, size_t factor)
{
	const factor_dependence *own = &dependence->factors[factor];
	gboolean is_so = dependence->adjusted && own->reach != CP_ENDLESS && !own->follows_cycle;

	for (size_t term = own->terms.first; is_so && term < own->terms.end; term++) {
		is_so = cp_time_series_has(dependence->series, term) ||
			!cp_fit_has(dependence->alone, term);
	}
	return is_so;
}

static void warn_of_cycle(const cp_dependence *dependence, const char *objective,
			  cp_warnings *warnings)
{
	const double length = dependence->duration / dependence->cycle.frequency;
	const cp_column *begin =
		cp_table_lookup(cp_study_table(cp_frame_study(dependence->frame)), "begin_ns");
	const gboolean is_time =
		begin && cp_column_numbers(begin) == cp_frame_clock(dependence->frame);
	g_autofree const char **blocked =
		g_new0(const char *, cp_frame_factor_count(dependence->frame) + 1);
	g_autofree char *names = NULL;
	size_t count = 0;

	for (size_t index = 0; index < cp_frame_factor_count(dependence->frame); index++) {
		if (dependence->factors[index].is_blocked) {
			blocked[count++] = cp_frame_factor(dependence->frame, index)->name;
		}
	}
	names = cp_join_some(blocked, MAX_NAMES);
	cp_warn(warnings, "before-and-after",
		"%s changed only once or a few times, so the windows before are compared with those "
		"after. %s has a cycle of %s%s, which was taken out, and no other drift shows. This "
		"assumes that nothing else changed at the same time.",
		names, objective,
		cp_figure_in(is_time ? CP_UNIT_DURATION : CP_UNIT_NUMBER, length).text,
		is_time ? "" : " windows");
}

void cp_dependence_warn(const cp_dependence *dependence, const char *objective,
			cp_warnings *warnings)
{
	for (size_t index = 0; index < cp_frame_factor_count(dependence->frame); index++) {
		const factor_dependence *own = &dependence->factors[index];
		const char *name = cp_frame_factor(dependence->frame, index)->name;
		const gboolean is_answered = can_answer(dependence, index);

		if (own->follows_objective) {
			cp_warn(warnings, "feedback",
				"%s follows the %s of earlier windows, as an autoscaler's setting does, "
				"so a load that lasts would pass for its effect. %s",
				name, objective,
				is_answered ? "What earlier windows predict of each was taken out."
					    : "Its verdicts are withheld.");
		}
		if (own->reach > 0) {
			cp_warn(warnings, "carry-over",
				"%s also acts on the %s of later windows. %s", name, objective,
				is_answered ? "Its changes are those of leaving it set, with that "
					      "effect included."
					    : "Its verdicts are withheld.");
		}
	}
	if (cp_dependence_explains_drift(dependence)) {
		warn_of_cycle(dependence, objective, warnings);
	}
}

static double mean_term(const cp_dependence *dependence, size_t factor, size_t term, double value)
{
	return isnan(value) ? cp_mean(cp_time_series_term(dependence->series, term),
				      cp_frame_row_count(dependence->frame))
			    : cp_factor_term(cp_frame_factor(dependence->frame, factor),
					     term - dependence->factors[factor].terms.first, value);
}

static double plain_variance(const cp_dependence *dependence, const cp_fit *fit,
			     const double *weights)
{
	g_autofree double *by_row = cp_fit_contrast_weights(fit, weights);

	return cp_dot(by_row, by_row, cp_frame_row_count(dependence->frame)) *
	       cp_time_series_noise_variance(dependence->series);
}

/* The outcome model has the variance that the slopes would have if all else were known. */
double cp_dependence_doubt(const cp_dependence *dependence, const double *choice,
			   const double *versus, const cp_change *change)
{
	g_autofree double *weights = NULL;
	gboolean has_block = FALSE;
	double moved = 0;
	double variance;

	if (!dependence->adjusted) {
		return 0;
	}
	weights = g_new0(double, cp_time_series_term_count(dependence->series));
	for (size_t index = 0; index < cp_frame_factor_count(dependence->frame); index++) {
		const factor_dependence *own = &dependence->factors[index];

		if (!cp_choice_differs(choice, versus, index)) {
			continue;
		}
		has_block |= own->is_blocked;
		for (size_t term = own->terms.first; term < own->terms.end; term++) {
			weights[term] = mean_term(dependence, index, term, choice[index]) -
					mean_term(dependence, index, term, versus[index]);
			moved += own->follows_objective * weights[term] *
				 (cp_time_series_slope(dependence->series, term) -
				  cp_fit_slope(dependence->alone, term));
		}
	}
	/* A few rows understate how long errors persist, so that is never taken for a gain. */
	variance = fmax(
		cp_time_series_variance(dependence->series, weights, dependence->factor_term_count),
		plain_variance(dependence, dependence->plain, weights));
	variance *= has_block ? dependence->cycle.slow_variance_ratio : 1;
	variance -= plain_variance(dependence, dependence->alone, weights);
	return hypot(sqrt(fmax(variance, 0)), SHAPE_DOUBT * moved) *
	       (dependence->is_logarithmic ? fabs(change->base + change->amount) : 1);
}

void cp_dependence_check(const cp_dependence *dependence, size_t factor, gboolean is_adjusted,
			 cp_change *change)
{
	const factor_dependence *own = &dependence->factors[factor];
	const char *name = cp_frame_factor(dependence->frame, factor)->name;

	if (is_adjusted && can_answer(dependence, factor)) {
		return;
	}
	if (own->reach > 0) {
		cp_change_refuse(
			change, "carry-over",
			"%s also acts on later windows, and that could not be allowed for. "
			"Record longer windows, or start each from the same state.",
			name);
	} else if (own->follows_objective) {
		cp_change_refuse(
			change, "feedback",
			"%s follows the objective of earlier windows, and that could not be "
			"allowed for. Record its values in random order.",
			name);
	} else if (own->follows_cycle ||
		   (is_adjusted && own->is_blocked && cp_dependence_explains_drift(dependence))) {
		cp_change_refuse(
			change, "blocked",
			"%s changed in step with a cycle, so the two cannot be told apart. "
			"Record its values in random order.",
			name);
	} else {
		return;
	}
	cp_change_drop_figures(change);
}

const char *cp_dependence_assumption(const cp_dependence *dependence, size_t factor)
{
	const factor_dependence *own = &dependence->factors[factor];

	if (own->follows_objective) {
		return "All that the setting followed shows in the objective of earlier windows.";
	}
	if (own->reach > 0) {
		return "The setting is left in place, so that its effect on later windows counts.";
	}
	return own->is_blocked && cp_dependence_explains_drift(dependence)
		       ? "Nothing else changed at the same time as the setting."
		       : NULL;
}
