/* SPDX-License-Identifier: MIT */
#include "analysis/relate/growth.h"

#include <math.h>

#include "analysis/causal/contrast/combine.h"
#include "analysis/relate/limits.h"

/* A variance that is mostly that of sampling is known better than the runs alone would tell. */
#define MOST_FREEDOM_GAIN 4.0
/* Student's distribution is as good as normal here. */
#define MUCH_FREEDOM 1000.0
#define LEAST_RATIO 1.1

/* The sums over a run or a window. */
typedef struct {
	double selected_ns;
	/* The steady time, or else the number of windows. */
	double clock;
} run_time;

/* One side's selected time per unit of its clock. */
typedef struct {
	double ratio;
	double variance;
	double freedom;
	double clock_per_window;
} side_ratio;

gboolean cp_growth_is_calibrated(const cp_sampled_profile *profile)
{
	return MIN(profile->counts[CP_SIDE_GOOD], profile->counts[CP_SIDE_BAD]) >=
	       CP_SAMPLED_MIN_WINDOWS;
}

/* The windows of one run share its luck, so runs are the units if each side has enough. */
static const size_t *find_runs(const cp_sampled_profile *profile)
{
	const size_t *runs = cp_sides_recordings(profile->sides);
	g_autofree gboolean *is_seen = g_new0(gboolean, profile->windows->len);
	size_t counts[CP_SIDE_COUNT] = {0};

	for (size_t row = 0; runs && row < profile->windows->len; row++) {
		if (profile->windows->pdata[row] && !is_seen[runs[row]]) {
			is_seen[runs[row]] = TRUE;
			counts[cp_sides_side(profile->sides, row)]++;
		}
	}
	return MIN(counts[CP_SIDE_GOOD], counts[CP_SIDE_BAD]) >= CP_SAMPLED_MIN_WINDOWS ? runs
											: NULL;
}

static run_time sum_window(const cp_sampled_profile *profile, const GArray *times,
			   const gboolean *is_selected)
{
	run_time sum = {.clock = !profile->has_pace};

	for (size_t index = 0; index < times->len; index++) {
		const cp_stack_time *time = &g_array_index(times, cp_stack_time, index);

		sum.selected_ns += is_selected[time->node] ? time->ns : 0;
		sum.clock += profile->has_pace && profile->is_steady[time->node] ? time->ns : 0;
	}
	return sum;
}

/* The variance of a side's summed residuals, were its samples Poisson. One more stands for none. */
static double sampling_variance(const cp_sampled_profile *profile, cp_side side,
				const gboolean *is_selected, double ratio)
{
	const double count = profile->counts[side];
	const double period_ns = profile->whole_ns[side] * count / profile->sample_counts[side];
	double sum_ns = period_ns;

	for (size_t node = 0; node < cp_call_tree_node_count(profile->tree); node++) {
		const double weight = (is_selected[node] ? 1 : 0) -
				      (profile->has_pace && profile->is_steady[node] ? ratio : 0);

		sum_ns += weight * weight * profile->self_ns[side][node] * count;
	}
	return sum_ns * period_ns;
}

/* A ratio estimator with its linearised variance, which holds for windows of few samples too. */
static side_ratio measure_side(const cp_sampled_profile *profile, cp_side side,
			       const run_time *windows, const gboolean *is_selected)
{
	const size_t row_count = profile->windows->len;
	const size_t *runs = find_runs(profile);
	g_autofree double *residuals = g_new0(double, row_count);
	g_autofree gboolean *is_used = g_new0(gboolean, row_count);
	run_time all = {0};
	double squares = 0;
	double count = 0;
	double least;
	double variance;

	for (size_t row = 0; row < row_count; row++) {
		if (cp_sides_side(profile->sides, row) == side) {
			all.selected_ns += windows[row].selected_ns;
			all.clock += windows[row].clock;
		}
	}
	for (size_t row = 0; row < row_count; row++) {
		if (cp_sides_side(profile->sides, row) == side && profile->windows->pdata[row]) {
			residuals[runs ? runs[row] : row] +=
				windows[row].selected_ns -
				windows[row].clock * all.selected_ns / all.clock;
			is_used[runs ? runs[row] : row] = TRUE;
		}
	}
	for (size_t run = 0; run < row_count; run++) {
		squares += residuals[run] * residuals[run];
		count += is_used[run];
	}
	least = sampling_variance(profile, side, is_selected, all.selected_ns / all.clock) *
		(cp_growth_is_calibrated(profile) ? 1 : CP_ASSUMED_OVERDISPERSION);
	variance = fmax(count > 1 ? squares * count / (count - 1) : 0, least);
	return (side_ratio){
		.ratio = all.selected_ns / all.clock,
		.variance = variance / (all.clock * all.clock),
		.freedom = (count - 1) / fmax(pow(1 - least / variance, 2), 1 / MOST_FREEDOM_GAIN),
		.clock_per_window = all.clock / profile->counts[side],
	};
}

/* What other options or inputs on the bad side account for is no change of the code. */
static void allow_for_settings(const cp_sampled_profile *profile, const run_time *windows,
			       double clock_per_window, cp_change *change)
{
	g_autofree double *values = g_new(double, profile->windows->len);
	cp_shift shift;

	for (size_t row = 0; row < profile->windows->len; row++) {
		values[row] = windows[row].clock > 0 ? windows[row].selected_ns /
							       windows[row].clock * clock_per_window
						     : NAN;
	}
	shift = cp_shift_screen(profile->adjustment, values);
	if (cp_shift_is_known(&shift) && !(shift.change.amount / change->amount >= 0.5)) {
		cp_change_allow_for(change, &shift.change);
		change->p_value = 1;
	}
}

cp_change cp_growth_measure(const cp_sampled_profile *profile, const gboolean *is_selected)
{
	g_autofree run_time *windows = g_new0(run_time, profile->windows->len);
	const gboolean is_calibrated = cp_growth_is_calibrated(profile);
	side_ratio good;
	side_ratio bad;
	double freedom = MUCH_FREEDOM;
	cp_change change;

	for (size_t row = 0; row < profile->windows->len; row++) {
		if (profile->windows->pdata[row]) {
			windows[row] =
				sum_window(profile, profile->windows->pdata[row], is_selected);
		}
	}
	good = measure_side(profile, CP_SIDE_GOOD, windows, is_selected);
	bad = measure_side(profile, CP_SIDE_BAD, windows, is_selected);
	if (is_calibrated) {
		/* Welch and Satterthwaite. */
		freedom =
			pow(good.variance + bad.variance, 2) /
			(pow(good.variance, 2) / good.freedom + pow(bad.variance, 2) / bad.freedom);
	}
	change = cp_change_from_error(good.ratio * good.clock_per_window,
				      (bad.ratio - good.ratio) * good.clock_per_window,
				      sqrt(good.variance + bad.variance) * good.clock_per_window,
				      freedom);
	if (!is_calibrated) {
		change.low = change.high = NAN;
	} else if (profile->adjustment->columns->len > 0) {
		allow_for_settings(profile, windows, good.clock_per_window, &change);
	}
	return change;
}

gboolean cp_growth_is_material(const cp_sampled_profile *profile, const cp_change *change)
{
	const gboolean has_runs =
		cp_growth_is_calibrated(profile) && !cp_sides_are_two_files(profile->sides);
	/* A busy machine slows some code more than other, but hardly by its factor once more. */
	const double least = fmax(has_runs ? LEAST_RATIO : CP_GROSS_RATIO,
				  fmax(profile->pace, 1 / profile->pace));
	const double bad = change->base + change->amount;

	return bad >= least * change->base || change->base >= least * bad;
}
