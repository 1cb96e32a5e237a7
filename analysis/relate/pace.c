/* SPDX-License-Identifier: MIT */
#include "analysis/relate/pace.h"

#include <math.h>

#include "analysis/relate/growth.h"
#include "analysis/stats/summary.h"

/* A function has left the common pace if it is off by this many errors, and by this ratio. */
#define DEPARTURE_SCORE 3.0
#define DEPARTURE_RATIO 1.1
/* With fewer samples on a side, a function has no say in the pace, and a pace is too rough. */
#define LEAST_VOTING_SAMPLES 10
#define LEAST_PACE_SAMPLES 100
/* A function with this much of the time cannot vouch for its own pace. */
#define DOMINANT_SHARE 0.8
/*
 * If this share of the votes kept its pace, the machine did too. A few functions prove nothing: a
 * busy sibling thread slows most code by half, and a loop that waits on its own results not at all.
 */
#define LEAST_DISSENT 0.3
/* A machine does not pick out one branch, so all the code outside one may be a smaller witness. */
#define LEAST_OUTSIDE_SHARE 0.05
/* Code has kept its pace if it moved by less than this share of what most did, in logarithms. */
#define KEPT_SHARE (1.0 / 3)

/* Some stacks' bad time over their good time. */
typedef struct {
	double log_ratio;
	/* From the numbers of samples alone. */
	double error;
	double shares[CP_SIDE_COUNT];
	/* On the side with fewer. */
	double samples;
} time_ratio;

/* The pace of most of the program, and a branch (or CP_ROOT) that as a whole does not keep it. */
typedef struct {
	double log_ratio;
	guint32 branch;
} common_pace;

static time_ratio ratio_of_shares(const cp_sampled_profile *profile, double good_share,
				  double bad_share)
{
	const double *wholes = profile->whole_ns;
	const double *samples = profile->sample_counts;
	/* Half a sample keeps the logarithm of none finite. */
	const double good_count = fmax(good_share * samples[CP_SIDE_GOOD], 0.5);
	const double bad_count = fmax(bad_share * samples[CP_SIDE_BAD], 0.5);

	return (time_ratio){
		.log_ratio = log(bad_count / samples[CP_SIDE_BAD] * wholes[CP_SIDE_BAD]) -
			     log(good_count / samples[CP_SIDE_GOOD] * wholes[CP_SIDE_GOOD]),
		/* That of no change, or a function without samples would hide in it. */
		.error = sqrt((samples[CP_SIDE_GOOD] + samples[CP_SIDE_BAD]) /
			      (good_count + bad_count) *
			      (1 / samples[CP_SIDE_GOOD] + 1 / samples[CP_SIDE_BAD])),
		.shares = {good_share, bad_share},
		.samples = fmin(good_count, bad_count),
	};
}

static time_ratio *list_ratios(const cp_sampled_profile *profile, gboolean is_total)
{
	const size_t count = cp_call_tree_routine_count(profile->tree);
	g_autofree double *good =
		cp_sampled_by_routine(profile, profile->self_ns[CP_SIDE_GOOD], is_total);
	g_autofree double *bad =
		cp_sampled_by_routine(profile, profile->self_ns[CP_SIDE_BAD], is_total);
	time_ratio *ratios = g_new(time_ratio, count);

	for (size_t routine = 0; routine < count; routine++) {
		ratios[routine] =
			ratio_of_shares(profile, good[routine] / profile->whole_ns[CP_SIDE_GOOD],
					bad[routine] / profile->whole_ns[CP_SIDE_BAD]);
	}
	return ratios;
}

static gboolean departs(const time_ratio *ratio, double log_pace)
{
	return fabs(ratio->log_ratio - log_pace) >
	       fmax(DEPARTURE_SCORE * ratio->error, log(DEPARTURE_RATIO));
}

static double weighted_median(const time_ratio *ratios, const double *votes, size_t count)
{
	g_autofree double *values = g_new(double, count);
	g_autofree size_t *order = NULL;
	double left = 0;

	for (size_t index = 0; index < count; index++) {
		values[index] = ratios[index].log_ratio;
		left += votes[index] / 2;
	}
	order = cp_sort_order(values, count);
	for (size_t index = 0; index < count; index++) {
		left -= votes[order[index]];
		if (left <= 0 && votes[order[index]] > 0) {
			return values[order[index]];
		}
	}
	return 0;
}

static gboolean kept_its_pace(const time_ratio *ratio, double log_pace)
{
	return departs(ratio, log_pace) && fabs(ratio->log_ratio) <= KEPT_SHARE * fabs(log_pace);
}

/* Where one branch is most of a program, the rest may be too thinly spread to vote. */
static gboolean find_pace_outside(const cp_sampled_profile *profile, common_pace *pace)
{
	g_autofree time_ratio *totals = list_ratios(profile, TRUE);
	const double median = pace->log_ratio;
	double best_score = 0;

	for (guint32 routine = 1; routine < cp_call_tree_routine_count(profile->tree); routine++) {
		const time_ratio *inside = &totals[routine];
		const time_ratio outside = ratio_of_shares(
			profile, 1 - inside->shares[CP_SIDE_GOOD], 1 - inside->shares[CP_SIDE_BAD]);
		const double score = fabs(inside->log_ratio - outside.log_ratio) /
				     hypot(inside->error, outside.error);

		if (inside->shares[CP_SIDE_GOOD] >= 0.5 &&
		    outside.shares[CP_SIDE_GOOD] >= LEAST_OUTSIDE_SHARE &&
		    outside.samples >= LEAST_PACE_SAMPLES && kept_its_pace(&outside, median) &&
		    score > best_score) {
			best_score = score;
			*pace = (common_pace){outside.log_ratio, routine};
		}
	}
	return best_score > 0;
}

/* The functions vote by their own times. */
static common_pace find_common_pace(const cp_sampled_profile *profile)
{
	const size_t count = cp_call_tree_routine_count(profile->tree);
	g_autofree time_ratio *ratios = list_ratios(profile, FALSE);
	g_autofree double *votes = g_new(double, count);
	double all = 0;
	double dissent = 0;
	common_pace pace = {.branch = CP_ROOT};

	for (size_t index = 0; index < count; index++) {
		const gboolean has_say = ratios[index].samples >= LEAST_VOTING_SAMPLES &&
					 ratios[index].shares[CP_SIDE_GOOD] < DOMINANT_SHARE;

		votes[index] = has_say ? sqrt(ratios[index].samples) : 0;
		all += votes[index];
	}
	pace.log_ratio = weighted_median(ratios, votes, count);
	for (size_t index = 0; index < count; index++) {
		votes[index] = kept_its_pace(&ratios[index], pace.log_ratio) ? votes[index] : 0;
		dissent += votes[index];
	}
	if (!find_pace_outside(profile, &pace) && dissent > LEAST_DISSENT * all) {
		pace.log_ratio = weighted_median(ratios, votes, count);
	}
	return pace;
}

/* Many small callees can each hide in their noise, so a whole branch may depart too. */
static gboolean *find_steady(const cp_sampled_profile *profile, common_pace pace)
{
	const size_t count = cp_call_tree_node_count(profile->tree);
	g_autofree time_ratio *selves = list_ratios(profile, FALSE);
	g_autofree time_ratio *totals = list_ratios(profile, TRUE);
	g_autofree gboolean *has_departed = g_new0(gboolean, count);
	gboolean *is_steady = g_new0(gboolean, count);

	for (guint32 node = 1; node < count; node++) {
		const cp_call_node *step = cp_call_tree_node(profile->tree, node);
		const time_ratio *self = &selves[step->routine];
		const time_ratio *total = &totals[step->routine];

		has_departed[node] =
			has_departed[step->parent] || step->routine == pace.branch ||
			(total->shares[CP_SIDE_GOOD] < 0.5 && departs(total, pace.log_ratio));
		is_steady[node] = !has_departed[node] && !departs(self, pace.log_ratio) &&
				  self->shares[CP_SIDE_GOOD] < DOMINANT_SHARE;
	}
	return is_steady;
}

/* The steady nodes' bad time over their good time; NaN if they have too few samples. */
static double measure_pace(const cp_sampled_profile *profile)
{
	double steady_ns[CP_SIDE_COUNT] = {0};

	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		for (size_t node = 1; node < cp_call_tree_node_count(profile->tree); node++) {
			steady_ns[side] +=
				profile->is_steady[node] ? profile->self_ns[side][node] : 0;
		}
		if (profile->sample_counts[side] * steady_ns[side] <
		    LEAST_PACE_SAMPLES * profile->whole_ns[side]) {
			return NAN;
		}
	}
	return steady_ns[CP_SIDE_BAD] / steady_ns[CP_SIDE_GOOD];
}

/* Whether the common pace is most of a slowdown, and differs by more than runs do. */
static gboolean is_slower_all_over(const cp_sampled_profile *profile, double alpha)
{
	const cp_change steady = cp_growth_measure(profile, profile->is_steady);
	const double whole_ratio = profile->whole_ns[CP_SIDE_BAD] / profile->whole_ns[CP_SIDE_GOOD];

	return steady.amount > 0 && steady.p_value <= alpha &&
	       steady.amount / steady.base > (whole_ratio - 1) / 2;
}

double cp_pace_find(cp_sampled_profile *profile, gboolean is_interleaved, double alpha)
{
	double pace;

	profile->is_steady = find_steady(profile, find_common_pace(profile));
	pace = measure_pace(profile);
	if (isnan(pace)) {
		return 1;
	}
	if (is_interleaved && is_slower_all_over(profile, alpha)) {
		g_free(profile->is_steady);
		profile->is_steady = find_steady(profile, (common_pace){0, CP_ROOT});
	} else {
		profile->has_pace = TRUE;
		profile->pace = pace;
	}
	return pace;
}
