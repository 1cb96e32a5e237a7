/* SPDX-License-Identifier: MIT */
#include "analysis/relate/profile.h"

#include <math.h>

#include "analysis/relate/limits.h"
#include "analysis/stats/summary.h"
#include "base/error.h"
#include "base/text.h"

/* With fewer routines than this, one that slowed down cannot be told from a slower machine. */
#define MIN_ROUTINES_FOR_PACE 7
/* LTTng-UST writes an event in well under this. A longer gap between two is the program's. */
#define MOST_EVENT_COST_NS 1000.0
/* A function with a smaller share of the events is too rare to measure their cost by. */
#define LEAST_EVENT_SHARE 0.001
/* If events seem dearer than this on one side, it is rather its cheapest function that grew. */
#define MOST_COST_RATIO 1.5

static void free_array(void *array)
{
	if (array) {
		g_array_unref(array);
	}
}

static GPtrArray *new_lists(size_t count)
{
	GPtrArray *lists = g_ptr_array_new_with_free_func(free_array);

	g_ptr_array_set_size(lists, (int)count);
	return lists;
}

static void append_to_list(GPtrArray *lists, size_t index, double value)
{
	if (!lists->pdata[index]) {
		lists->pdata[index] = g_array_new(FALSE, FALSE, sizeof(double));
	}
	g_array_append_val((GArray *)lists->pdata[index], value);
}

static double median_of(const GArray *values)
{
	return values ? cp_quantile((const double *)values->data, values->len, 0.5) : 0;
}

static gboolean match_symptom(cp_call_profile *profile, const char *symptom, GError **error)
{
	const size_t count = cp_call_tree_routine_count(profile->tree);
	g_autofree const char **names = g_new0(const char *, count);
	g_autofree char *with_provider = symptom ? g_strconcat("*:", symptom, NULL) : NULL;
	size_t match_count = 0;

	profile->symptom_is_time = !symptom;
	profile->is_symptom = g_new0(gboolean, count);
	for (guint32 index = 1; symptom && index < count; index++) {
		const char *name = cp_call_tree_routine(profile->tree, index)->name;

		names[index - 1] = name;
		profile->is_symptom[index] = g_pattern_match_simple(symptom, name) ||
					     g_pattern_match_simple(with_provider, name);
		match_count += profile->is_symptom[index];
	}
	if (cp_call_tree_node_count(profile->tree) == 1) {
		return cp_fail_input(
			error, "There are no calls or events to relate. Give traces, "
			       "not tables: sampled stacks (`record --profile samples`), or for "
			       "--symptom and --key, tracepoints or a build with "
			       "-finstrument-functions.");
	}
	if (symptom && match_count == 0) {
		return cp_fail_input(error,
				     "No event or function is named \"%s\". Did you mean \"%s\"?",
				     symptom, cp_nearest_name(symptom, names));
	}
	return TRUE;
}

static GArray *translate(const cp_call_profile *profile, const GArray *tallies,
			 const guint32 *nodes)
{
	GArray *sample = g_array_sized_new(FALSE, FALSE, sizeof(cp_call_tally), tallies->len + 1);
	const cp_call_tally root = {.index = CP_ROOT, .calls = 1};

	g_array_append_val(sample, root);
	for (size_t index = 0; index < tallies->len; index++) {
		cp_call_tally tally = g_array_index(tallies, cp_call_tally, index);

		tally.index = nodes[tally.index];
		tally.calls += tally.carried;
		if (profile->symptom_is_time) {
			tally.amount = tally.self_ns;
		} else if (!profile->is_symptom[cp_call_tree_node(profile->tree, tally.index)
							->routine]) {
			tally.amount = 0;
		}
		if (tally.calls > 0) {
			g_array_append_val(sample, tally);
		}
	}
	return sample;
}

static gboolean gather_samples(cp_call_profile *profile, guint32 *const nodes[], GError **error)
{
	const cp_study *study = cp_sides_study(profile->sides);
	const cp_column *losses = cp_table_lookup(cp_study_table(study), "lost_events");

	profile->samples = new_lists(cp_study_row_count(study));
	for (size_t row = 0; row < profile->samples->len; row++) {
		const cp_side side = cp_sides_side(profile->sides, row);
		const cp_call_sample *sample = cp_call_tree_sample(
			profile->sources[side], cp_sides_origin(profile->sides, row));

		if (sample && !(losses && cp_column_numbers(losses)[row] > 0)) {
			profile->samples->pdata[row] =
				translate(profile, sample->nodes, nodes[side]);
			profile->counts[side]++;
		}
	}
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		if (profile->counts[side] == 0) {
			return cp_fail_input(
				error,
				"No %s window has all its events. Give a trace, not a "
				"table, recorded with buffers large enough to lose none.",
				cp_side_name(side));
		}
	}
	return TRUE;
}

/* Per node, the median over some rows of the symptom per call. */
static double *typical_amounts(const cp_call_profile *profile, size_t begin, size_t end)
{
	const size_t node_count = cp_call_tree_node_count(profile->tree);
	g_autoptr(GPtrArray) lists = new_lists(node_count);
	double *medians = g_new(double, node_count);

	for (size_t row = begin; row < end; row++) {
		const GArray *sample = profile->samples->pdata[row];

		for (size_t index = 0; sample && index < sample->len; index++) {
			const cp_call_tally *tally = &g_array_index(sample, cp_call_tally, index);

			append_to_list(lists, tally->index, tally->amount / tally->calls);
		}
	}
	for (size_t node = 0; node < node_count; node++) {
		medians[node] = median_of(lists->pdata[node]);
	}
	return medians;
}

/* The median over the routines of their time in this window, against their usual time. */
static double pace_of(const cp_call_profile *profile, const GArray *sample, const double *usual)
{
	const size_t count = cp_call_tree_routine_count(profile->tree);
	g_autofree double *taken = g_new0(double, count);
	g_autofree double *expected = g_new0(double, count);
	size_t known_count = 0;

	for (size_t index = 0; index < sample->len; index++) {
		const cp_call_tally *tally = &g_array_index(sample, cp_call_tally, index);
		const guint32 routine = cp_call_tree_node(profile->tree, tally->index)->routine;

		taken[routine] += tally->amount;
		expected[routine] += tally->calls * usual[tally->index];
	}
	for (size_t routine = 0; routine < count; routine++) {
		if (taken[routine] > 0 && expected[routine] > 0) {
			taken[known_count++] = taken[routine] / expected[routine];
		}
	}
	return known_count >= MIN_ROUTINES_FOR_PACE ? cp_quantile(taken, known_count, 0.5) : 1;
}

/* A slower clock or a busy neighbour slows every function alike, and is no function's fault. */
static void divide_out_pace(cp_call_profile *profile)
{
	g_autofree double *usual = typical_amounts(profile, 0, profile->samples->len);
	g_autoptr(GPtrArray) paces = new_lists(CP_SIDE_COUNT);

	for (size_t row = 0; row < profile->samples->len; row++) {
		GArray *sample = profile->samples->pdata[row];
		const double pace = sample ? pace_of(profile, sample, usual) : NAN;

		for (size_t index = 0; sample && index < sample->len; index++) {
			g_array_index(sample, cp_call_tally, index).amount /= pace;
		}
		if (sample) {
			append_to_list(paces, cp_sides_side(profile->sides, row), pace);
		}
	}
	profile->pace =
		median_of(paces->pdata[CP_SIDE_BAD]) / median_of(paces->pdata[CP_SIDE_GOOD]);
}

void cp_warn_of_pace(cp_warnings *warnings, double pace)
{
	if (pace > CP_NOTABLE_PACE || pace < 1 / CP_NOTABLE_PACE) {
		cp_warn(warnings, "other-pace",
			"Most functions now take %.2f times as long. That points to the "
			"machine, the compiler or the amount of work, and was divided out.",
			pace);
	}
}

static cp_node_mean *average(const cp_call_profile *profile, cp_side side)
{
	const size_t node_count = cp_call_tree_node_count(profile->tree);
	const size_t begin =
		side == CP_SIDE_GOOD ? 0 : cp_sides_count(profile->sides, CP_SIDE_GOOD);
	const size_t end = begin + cp_sides_count(profile->sides, side);
	/* A window that was preempted adds milliseconds to a call of nanoseconds. */
	g_autofree double *typical =
		profile->symptom_is_time ? typical_amounts(profile, begin, end) : NULL;
	cp_node_mean *means = g_new0(cp_node_mean, node_count);

	for (size_t row = begin; row < end; row++) {
		const GArray *sample = profile->samples->pdata[row];

		for (size_t index = 0; sample && index < sample->len; index++) {
			const cp_call_tally *tally = &g_array_index(sample, cp_call_tally, index);
			const double own =
				typical ? tally->calls * typical[tally->index] : tally->amount;

			means[tally->index].calls += tally->calls / profile->counts[side];
			means[tally->index].own += own / profile->counts[side];
		}
	}
	for (size_t node = node_count - 1; node > 0; node--) {
		means[node].inclusive += means[node].own;
		means[cp_call_tree_node(profile->tree, node)->parent].inclusive +=
			means[node].inclusive;
	}
	return means;
}

/*
 * Per function node, the gaps between events that make up its own time in a window: one for each
 * call of it, and one for each that it makes. A recursion's calls are counted where they lead back
 * to, so they are left out. So are the program's own tracepoints, which are a part of its work.
 */
static double *count_gaps(const cp_call_profile *profile, cp_side side)
{
	const cp_call_tree *tree = profile->tree;
	double *gaps = g_new0(double, cp_call_tree_node_count(tree));

	for (guint32 node = cp_call_tree_node_count(tree) - 1; node > CP_ROOT; node--) {
		const cp_call_node *step = cp_call_tree_node(tree, node);
		const double calls = profile->means[side][node].calls;

		if (cp_call_tree_routine(tree, step->routine)->kind != CP_ROUTINE_FUNCTION) {
			gaps[node] = 0;
			continue;
		}
		gaps[node] += calls;
		gaps[step->parent] += step->is_link || step->is_reentered ? 0 : calls;
	}
	gaps[CP_ROOT] = 0;
	return gaps;
}

/* Every gap holds the writing of one event, and in the cheapest function little else. */
static double find_event_cost(const cp_call_profile *profile, cp_side side, const double *gaps)
{
	const size_t count = cp_call_tree_routine_count(profile->tree);
	g_autofree double *times = g_new0(double, count);
	g_autofree double *routine_gaps = g_new0(double, count);
	double all_gaps = 0;
	double cost = INFINITY;

	for (guint32 node = 1; node < cp_call_tree_node_count(profile->tree); node++) {
		const guint32 routine = cp_call_tree_node(profile->tree, node)->routine;

		times[routine] += profile->means[side][node].own;
		routine_gaps[routine] += gaps[node];
		all_gaps += gaps[node];
	}
	for (size_t routine = 1; routine < count; routine++) {
		if (times[routine] > 0 && routine_gaps[routine] > LEAST_EVENT_SHARE * all_gaps) {
			cost = fmin(cost, times[routine] / routine_gaps[routine]);
		}
	}
	return cost <= MOST_EVENT_COST_NS ? cost : 0;
}

static void find_tracer_time(cp_call_profile *profile)
{
	g_autofree double *good_gaps = count_gaps(profile, CP_SIDE_GOOD);
	g_autofree double *bad_gaps = count_gaps(profile, CP_SIDE_BAD);
	const double *const gaps[] = {good_gaps, bad_gaps};
	const double costs[] = {find_event_cost(profile, CP_SIDE_GOOD, good_gaps),
				find_event_cost(profile, CP_SIDE_BAD, bad_gaps)};
	const double most = MOST_COST_RATIO * fmin(costs[CP_SIDE_GOOD], costs[CP_SIDE_BAD]);

	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		for (size_t node = 1; node < cp_call_tree_node_count(profile->tree); node++) {
			cp_node_mean *mean = &profile->means[side][node];

			mean->tracer = fmin(fmin(costs[side], most) * gaps[side][node], mean->own);
			profile->tracer[side] += mean->tracer;
		}
	}
}

cp_call_profile *cp_call_profile_new(const cp_sides *sides,
				     const cp_call_tree *const trees[CP_SIDE_COUNT],
				     const char *symptom, GError **error)
{
	g_autoptr(cp_call_profile) profile = g_new0(cp_call_profile, 1);
	g_autofree guint32 *bad_nodes = NULL;
	g_autofree guint32 *good_nodes = NULL;

	*profile = (cp_call_profile){
		.sides = sides,
		.sources = {trees[CP_SIDE_GOOD], trees[CP_SIDE_BAD]},
		.tree = cp_call_tree_new(),
		.pace = 1,
	};
	/* The bad build goes first, so that source lines are those of the code to be fixed. */
	bad_nodes = cp_call_tree_import(profile->tree, trees[CP_SIDE_BAD]);
	good_nodes = cp_call_tree_import(profile->tree, trees[CP_SIDE_GOOD]);
	if (!match_symptom(profile, symptom, error) ||
	    !gather_samples(profile, (guint32 *const[]){good_nodes, bad_nodes}, error)) {
		return NULL;
	}
	if (profile->symptom_is_time) {
		divide_out_pace(profile);
	}
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		profile->means[side] = average(profile, side);
	}
	if (profile->symptom_is_time) {
		find_tracer_time(profile);
	}
	return g_steal_pointer(&profile);
}

void cp_call_profile_free(cp_call_profile *profile)
{
	if (profile) {
		cp_call_tree_free(profile->tree);
		g_clear_pointer(&profile->samples, g_ptr_array_unref);
		g_free(profile->is_symptom);
		g_free(profile->means[CP_SIDE_GOOD]);
		g_free(profile->means[CP_SIDE_BAD]);
		g_free(profile);
	}
}
