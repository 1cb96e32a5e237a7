/* SPDX-License-Identifier: MIT */
#include "analysis/relate/descent.h"

#include <math.h>

#include "analysis/relate/callers.h"
#include "analysis/relate/growth.h"
#include "analysis/relate/limits.h"
#include "analysis/relate/pace.h"

/* A cause holds at least this share of the extra time. */
#define LEAST_SHARE 0.1
#define MAX_STEPS 10
/* Where the extra time is split, a frame stands for a part if it holds this much of it. */
#define SHARE_OF_PART (2.0 / 3)

typedef struct {
	const cp_sampled_profile *profile;
	size_t node_count;
	size_t routine_count;
	/* Per node: the extra time in it, or 0 once a finding has taken its stack. */
	double *excess;
	gboolean *is_taken;
	double *replaced;
	/* Per routine. */
	gboolean *is_trunk;
} stack_search;

static const cp_call_node *node_of(const stack_search *search, guint32 node)
{
	return cp_call_tree_node(search->profile->tree, node);
}

/*
 * A frame that has most of the unchanged time under it, like `main`, says nothing of the rest. That
 * does not hold where hardly any of its time is unchanged.
 */
static gboolean *find_trunks(const stack_search *search)
{
	const cp_sampled_profile *profile = search->profile;
	const double *good_ns = profile->self_ns[CP_SIDE_GOOD];
	g_autofree double *steady_ns = g_new(double, search->node_count);
	g_autofree double *totals = cp_sampled_by_routine(profile, good_ns, TRUE);
	g_autofree double *unchanged = NULL;
	gboolean *is_trunk = g_new(gboolean, search->routine_count);

	for (size_t node = 0; node < search->node_count; node++) {
		steady_ns[node] = profile->is_steady[node] ? good_ns[node] : 0;
	}
	unchanged = cp_sampled_by_routine(profile, steady_ns, TRUE);
	for (size_t routine = 0; routine < search->routine_count; routine++) {
		is_trunk[routine] = (unchanged[routine] > unchanged[CP_ROOT] / 2 &&
				     unchanged[routine] > LEAST_SHARE * totals[routine]) ||
				    !cp_call_tree_routine(profile->tree, routine)->is_named;
	}
	return is_trunk;
}

/*
 * Per node, the share of a new function's time that only replaces what its caller lost, as when a
 * function is renamed or no longer inlined.
 */
static double *find_replaced(const stack_search *search)
{
	const cp_sampled_profile *profile = search->profile;
	g_autofree double *good =
		cp_sampled_by_routine(profile, profile->self_ns[CP_SIDE_GOOD], TRUE);
	g_autofree double *bad =
		cp_sampled_by_routine(profile, profile->self_ns[CP_SIDE_BAD], TRUE);
	g_autofree double *below = g_memdup2(search->excess, search->node_count * sizeof(double));
	g_autofree double *lost = g_new0(double, search->node_count);
	g_autofree double *gained = g_new0(double, search->node_count);
	g_autofree double *shares = g_new0(double, search->node_count);
	double *replaced = g_new0(double, search->node_count);

	cp_sampled_add_callees(profile, below);
	for (guint32 node = 1; node < search->node_count; node++) {
		const cp_call_node *step = node_of(search, node);

		lost[node] += fmax(-search->excess[node], 0);
		lost[step->parent] += bad[step->routine] == 0 ? -below[node] : 0;
		gained[step->parent] += good[step->routine] == 0 ? below[node] : 0;
	}
	for (guint32 node = 1; node < search->node_count; node++) {
		const cp_call_node *step = node_of(search, node);

		shares[node] = shares[step->parent];
		if (shares[node] == 0 && good[step->routine] == 0 && gained[step->parent] > 0) {
			shares[node] = fmin(lost[step->parent] / gained[step->parent], 1);
		}
		replaced[node] = good[step->routine] == 0 ? shares[node] : 0;
	}
	return replaced;
}

/* The stacks not yet taken that have a frame's routine on top, or anywhere. */
static gboolean *select_stacks(const stack_search *search, cp_grown_frame *frame)
{
	gboolean *is_selected = g_new0(gboolean, search->node_count);

	for (guint32 node = 1; node < search->node_count; node++) {
		const cp_call_node *step = node_of(search, node);

		is_selected[node] = step->routine == frame->routine ||
				    (!frame->is_own && is_selected[step->parent]);
	}
	frame->is_remainder = FALSE;
	for (guint32 node = 1; node < search->node_count; node++) {
		frame->is_remainder |= is_selected[node] && search->is_taken[node];
		is_selected[node] = is_selected[node] && !search->is_taken[node];
	}
	return is_selected;
}

/* The extra time of some stacks, by routine and with callees by node. */
typedef struct {
	double *selves;
	double *totals;
	double *below;
} excess_sums;

static void clear_sums(excess_sums *sums)
{
	g_free(sums->selves);
	g_free(sums->totals);
	g_free(sums->below);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(excess_sums, clear_sums)

/* `is_selected` may be NULL for all. */
static excess_sums sum_excess(const stack_search *search, const gboolean *is_selected)
{
	excess_sums sums = {.below = g_new(double, search->node_count)};

	for (size_t node = 0; node < search->node_count; node++) {
		sums.below[node] = !is_selected || is_selected[node] ? search->excess[node] : 0;
	}
	sums.selves = cp_sampled_by_routine(search->profile, sums.below, FALSE);
	sums.totals = cp_sampled_by_routine(search->profile, sums.below, TRUE);
	cp_sampled_add_callees(search->profile, sums.below);
	for (guint32 node = 1; node < search->node_count; node++) {
		const guint32 routine = node_of(search, node)->routine;

		if (search->replaced[node] > 0) {
			sums.selves[routine] -=
				!is_selected || is_selected[node]
					? search->replaced[node] * search->excess[node]
					: 0;
			sums.totals[routine] -= search->profile->is_outermost[node]
							? search->replaced[node] * sums.below[node]
							: 0;
		}
	}
	return sums;
}

/* The largest part of the extra time that one function has. Its amount is all that is filled in. */
static cp_grown_frame find_largest_part(const stack_search *search)
{
	g_auto(excess_sums) sums = sum_excess(search, NULL);
	cp_grown_frame part = {0};

	for (guint32 routine = 1; routine < search->routine_count; routine++) {
		if (!search->is_trunk[routine] && sums.totals[routine] > part.change.amount) {
			part = (cp_grown_frame){routine, .change.amount = sums.totals[routine]};
		}
	}
	for (guint32 routine = 1; routine < search->routine_count; routine++) {
		if (sums.selves[routine] > part.change.amount) {
			part = (cp_grown_frame){routine, TRUE,
						.change.amount = sums.selves[routine]};
		}
	}
	return part;
}

/*
 * Of the routines that hold more than `least`, the one with most of the others above it. Only its
 * outermost call counts, so a dispatcher that a callback passes through again is not the deepest.
 */
static guint32 find_deepest(const stack_search *search, const excess_sums *sums, double least)
{
	g_autofree double *depths = g_new0(double, search->node_count);
	g_autofree double *moments = g_new0(double, search->routine_count);
	g_autofree double *weights = g_new0(double, search->routine_count);
	guint32 deepest = CP_ROOT;
	double most = 0;

	for (guint32 node = 1; node < search->node_count; node++) {
		const cp_call_node *step = node_of(search, node);
		const gboolean holds = search->profile->is_outermost[node] &&
				       !search->is_trunk[step->routine] &&
				       sums->totals[step->routine] > least;

		depths[node] = depths[step->parent] + holds;
		if (holds && sums->below[node] > 0) {
			moments[step->routine] += sums->below[node] * depths[node];
			weights[step->routine] += sums->below[node];
		}
	}
	for (guint32 routine = 1; routine < search->routine_count; routine++) {
		if (weights[routine] > 0 && moments[routine] / weights[routine] > most) {
			most = moments[routine] / weights[routine];
			deepest = routine;
		}
	}
	return deepest;
}

static cp_grown_frame descend_into(const stack_search *search, cp_grown_frame part, double extra_ns)
{
	g_autofree gboolean *is_selected = select_stacks(search, &part);
	g_auto(excess_sums) sums = sum_excess(search, is_selected);
	const double least = part.change.amount > extra_ns / 2 ? extra_ns / 2
							       : SHARE_OF_PART * part.change.amount;
	const guint32 deepest = part.is_own ? CP_ROOT : find_deepest(search, &sums, least);
	cp_grown_frame frame = part;
	double most = least;

	frame.routine = deepest == CP_ROOT ? part.routine : deepest;
	/* Nothing lies deeper than a function's own time. */
	for (guint32 routine = 1; !part.is_own && routine < search->routine_count; routine++) {
		if (sums.selves[routine] > most &&
		    cp_call_tree_routine(search->profile->tree, routine)->is_named) {
			most = sums.selves[routine];
			frame = (cp_grown_frame){routine, .is_own = TRUE};
		}
	}
	cp_find_callers(search->profile, frame.is_own ? search->excess : sums.below, &frame);
	return frame;
}

static double least_time(const cp_sampled_profile *profile)
{
	return profile->whole_ns[CP_SIDE_GOOD] * CP_LEAST_CHANGE_PCT / 100;
}

/* The functions that are large enough to have been picked. */
static size_t count_rivals(const stack_search *search)
{
	const cp_sampled_profile *profile = search->profile;
	g_autofree double *totals =
		cp_sampled_by_routine(profile, profile->self_ns[CP_SIDE_BAD], TRUE);
	size_t count = 0;

	for (size_t routine = 1; routine < search->routine_count; routine++) {
		count += totals[routine] / profile->pace >= least_time(profile);
	}
	return count;
}

static void take_stacks(stack_search *search, cp_grown_frame *frame)
{
	g_autofree gboolean *is_selected = select_stacks(search, frame);

	frame->change = cp_growth_measure(search->profile, is_selected);
	for (size_t node = 0; node < search->node_count; node++) {
		search->is_taken[node] |= is_selected[node];
		search->excess[node] = is_selected[node] ? 0 : search->excess[node];
	}
}

/* The largest first, but what is left of a frame comes after all whole ones. */
static int compare_frames(const void *left_pointer, const void *right_pointer)
{
	const cp_grown_frame *left = left_pointer;
	const cp_grown_frame *right = right_pointer;

	if (left->is_remainder != right->is_remainder) {
		return left->is_remainder - right->is_remainder;
	}
	return (left->change.amount < right->change.amount) -
	       (left->change.amount > right->change.amount);
}

static void find_frames(stack_search *search, cp_descent *descent)
{
	const double extra_ns = descent->extra.amount;
	const double least_ns = fmax(LEAST_SHARE * extra_ns, least_time(search->profile));
	const size_t rival_count = count_rivals(search);
	double accounted_ns = 0;

	for (size_t step = 0; step < MAX_STEPS && extra_ns - accounted_ns >= least_ns; step++) {
		const cp_grown_frame part = find_largest_part(search);
		cp_grown_frame frame;

		if (part.change.amount < least_ns) {
			break;
		}
		frame = descend_into(search, part, extra_ns);
		take_stacks(search, &frame);
		frame.share = fmin(frame.change.amount / extra_ns, 1);
		if (frame.change.amount < least_ns) {
			continue;
		}
		if (descent->extra.p_value <= descent->settings.alpha &&
		    frame.change.p_value * rival_count <= descent->settings.alpha &&
		    cp_growth_is_material(search->profile, &frame.change)) {
			g_array_append_val(descent->causes, frame);
			accounted_ns += frame.change.amount;
		} else {
			g_array_append_val(descent->candidates, frame);
		}
	}
	g_array_set_size(
		descent->candidates,
		descent->causes->len > 0 ? 0 : MIN(descent->candidates->len, CP_CANDIDATE_COUNT));
}

static void search_stacks(cp_descent *descent)
{
	const cp_sampled_profile *profile = descent->profile;
	const size_t count = cp_call_tree_node_count(profile->tree);
	g_autofree double *excess = g_new(double, count);
	g_autofree gboolean *is_any = g_new(gboolean, count);
	g_autofree gboolean *is_taken = g_new0(gboolean, count);
	stack_search search = {profile, count, cp_call_tree_routine_count(profile->tree), excess,
			       .is_taken = is_taken};

	for (size_t node = 0; node < count; node++) {
		excess[node] = profile->self_ns[CP_SIDE_BAD][node] / profile->pace -
			       profile->self_ns[CP_SIDE_GOOD][node];
		is_any[node] = TRUE;
	}
	descent->extra = cp_growth_measure(profile, is_any);
	search.is_trunk = find_trunks(&search);
	search.replaced = find_replaced(&search);
	find_frames(&search, descent);
	g_array_sort(descent->causes, compare_frames);
	g_array_sort(descent->candidates, compare_frames);
	g_free(search.is_trunk);
	g_free(search.replaced);
}

static GArray *list_differences(const cp_sampled_profile *profile)
{
	const size_t count = cp_call_tree_routine_count(profile->tree);
	g_autofree double *good =
		cp_sampled_by_routine(profile, profile->self_ns[CP_SIDE_GOOD], FALSE);
	g_autofree double *changes =
		cp_sampled_by_routine(profile, profile->self_ns[CP_SIDE_BAD], FALSE);

	for (size_t routine = 0; routine < count; routine++) {
		changes[routine] -= good[routine];
	}
	return cp_differences_new(changes, count);
}

static void warn_of_limits(const cp_descent *descent, double common_pace, cp_warnings *warnings)
{
	const cp_sampled_profile *profile = descent->profile;

	if (!cp_growth_is_calibrated(profile)) {
		cp_warn(warnings, "uncalibrated",
			"With fewer than %d runs on a side, nothing shows how much runs differ by "
			"themselves. Only gross changes are listed, without an interval. Sample each "
			"side several times, in turns.",
			CP_SAMPLED_MIN_WINDOWS);
	}
	if (!profile->has_pace && !descent->settings.is_interleaved && descent->causes->len > 0) {
		cp_warn(warnings, "unknown-pace",
			"Too few samples fell in other code to show that the machine kept its pace. If "
			"the sides ran in turns, say so with --interleaved.");
	}
	if (profile->has_pace) {
		cp_warn_of_pace(warnings, profile->pace);
	} else if (common_pace > 1) {
		cp_warn(warnings, "slower-all-over",
			"Most functions now take %.2f times as long. That points to more work, or to "
			"other compiler flags, rather than to one function.",
			common_pace);
	}
}

cp_descent *cp_descend(const cp_sides *sides, const cp_call_tree *const trees[CP_SIDE_COUNT],
		       cp_descent_settings settings, cp_warnings *warnings, GError **error)
{
	cp_sampled_profile *profile =
		cp_sides_check_both(sides, error)
			? cp_sampled_profile_new(sides, trees, warnings, error)
			: NULL;
	cp_descent *descent;
	double common_pace;

	if (!profile) {
		return NULL;
	}
	common_pace = cp_pace_find(profile, settings.is_interleaved, settings.alpha);
	descent = g_new(cp_descent, 1);
	*descent = (cp_descent){
		.profile = profile,
		.settings = settings,
		.causes = g_array_new(FALSE, FALSE, sizeof(cp_grown_frame)),
		.candidates = g_array_new(FALSE, FALSE, sizeof(cp_grown_frame)),
		.differences = list_differences(profile),
	};
	search_stacks(descent);
	warn_of_limits(descent, common_pace, warnings);
	return descent;
}

void cp_descent_free(cp_descent *descent)
{
	if (descent) {
		g_array_unref(descent->causes);
		g_array_unref(descent->candidates);
		g_array_unref(descent->differences);
		cp_sampled_profile_free(descent->profile);
		g_free(descent);
	}
}
