/* SPDX-License-Identifier: MIT */
#include "analysis/relate/relate.h"

#include <math.h>

#include "analysis/causal/contrast/combine.h"
#include "analysis/relate/limits.h"
#include "analysis/stats/matrix.h"
#include "analysis/stats/summary.h"

/* For a single pair of runs: what counts as a gross change of a time. */
#define GROSS_TIME_RATIO 3.0
#define GROSS_TIME_SHARE 0.1
/* A cause accounts for at least this share of the good windows' symptom, and of the extra. */
#define LEAST_IMPACT 0.005
#define LEAST_SHARE 0.02
/* The least changes of a rate that count. Code placement alone moves the time of a short call. */
#define LEAST_COUNT_RATIO 1.1
#define LEAST_TIME_RATIO 1.5
#define LEAST_PATH_TIME_RATIO 2.0
/*
 * The tracer's own time in a function varies by less than the first share between processes. A
 * growth that is large for the whole program, by the third, need only pass the second.
 */
#define TRACER_DOUBT 0.3
#define LEAST_TRACER_DOUBT 0.05
#define LARGE_SHARE 0.1
/* What is left of a relation that has stopped, and how often it must have happened per window. */
#define STOPPED_SHARE 0.2
#define LEAST_STOPPED_CALLS 0.5

/* How sure it is that a relation changed. */
typedef struct {
	double p_value;
	/* The part of the change that other settings and inputs do not explain, from 0 to 1. */
	double unexplained;
} cp_relation_test;

/* Whether both sides have enough windows to show how much relations vary by themselves. */
static gboolean call_profile_is_calibrated(const cp_call_profile *profile)
{
	return MIN(profile->counts[CP_SIDE_GOOD], profile->counts[CP_SIDE_BAD]) >=
	       CP_SHIFT_MIN_WINDOWS;
}

/* The symptom in a window, without the tracer's time. */
static double untraced_whole(const cp_call_profile *profile, cp_side side)
{
	return profile->means[side][CP_ROOT].inclusive - profile->tracer[side];
}

/* Whether a function's own time grew so many times, once the tracer's part is taken out. */
static gboolean is_slower_by(const cp_relation *own, double ratio, double tracer_doubt)
{
	const double expected = own->expected - own->tracer[CP_SIDE_GOOD];
	const double excess = own->observed - own->tracer[CP_SIDE_BAD] - expected;

	return excess >= (ratio - 1) * fmax(expected, 0) &&
	       excess >= tracer_doubt * own->tracer[CP_SIDE_BAD];
}

/*
 * A relation's count in one window, over what the rates of both sides together predict from the
 * calls on each of its paths. A mere change in the mix of paths leaves this at 1.
 */
static double standardize(const cp_call_profile *profile, const cp_relation *relation,
			  const double *calls, const double *amounts)
{
	const cp_node_mean *good = profile->means[CP_SIDE_GOOD];
	const cp_node_mean *bad = profile->means[CP_SIDE_BAD];
	double observed = 0;
	double expected = 0;

	for (size_t index = 0; index < relation->nodes->len; index++) {
		const guint32 node = g_array_index(relation->nodes, guint32, index);
		const guint32 parent = cp_call_tree_node(profile->tree, node)->parent;

		if (relation->kind == CP_RELATION_OWN) {
			observed += amounts[node];
			expected += calls[node] * (good[node].own + bad[node].own) /
				    (good[node].calls + bad[node].calls);
		} else {
			observed += calls[node];
			expected += calls[parent] * (good[node].calls + bad[node].calls) /
				    (good[parent].calls + bad[parent].calls);
		}
	}
	return expected > 0 ? observed / expected : NAN;
}

/* A row per relation, and a column per window. */
static cp_matrix *tabulate(const cp_call_profile *profile, const GPtrArray *relations)
{
	const size_t node_count = cp_call_tree_node_count(profile->tree);
	cp_matrix *ratios = cp_matrix_new(relations->len, profile->samples->len);

	for (size_t row = 0; row < profile->samples->len; row++) {
		const GArray *sample = profile->samples->pdata[row];
		g_autofree double *calls = g_new0(double, node_count);
		g_autofree double *amounts = g_new0(double, node_count);

		for (size_t index = 0; sample && index < sample->len; index++) {
			const cp_call_tally *tally = &g_array_index(sample, cp_call_tally, index);

			calls[tally->index] += tally->calls;
			amounts[tally->index] += tally->amount;
		}
		for (size_t index = 0; index < relations->len; index++) {
			cp_matrix_row(ratios, index)[row] =
				standardize(profile, relations->pdata[index], calls, amounts);
		}
	}
	return ratios;
}

static cp_relation_test test_windows(const cp_adjustment *adjustment, const cp_relation *relation,
				     const double *ratios)
{
	const cp_shift shift = cp_shift_screen(adjustment, ratios);
	const double raw = relation->observed - relation->expected;
	const double adjusted = shift.change.amount;
	double unexplained = 1;

	if (!cp_shift_is_known(&shift) || raw * adjusted <= 0 || shift.ranks.p_value > 0.05) {
		return (cp_relation_test){.p_value = 1};
	}
	if (adjustment->columns->len > 0) {
		unexplained = (adjusted / fmax(cp_shift_observed(&shift), shift.change.base)) /
			      (raw / fmax(relation->observed, relation->expected));
	}
	return (cp_relation_test){shift.change.p_value, CLAMP(unexplained, 0, 1)};
}

static cp_relation_test test_totals(const cp_call_profile *profile, const cp_relation *relation)
{
	const double larger = fmax(relation->observed, relation->expected);
	const double smaller = fmin(relation->observed, relation->expected);
	const size_t window_count =
		MIN(profile->counts[CP_SIDE_GOOD], profile->counts[CP_SIDE_BAD]);
	const double variance = CP_ASSUMED_OVERDISPERSION * (larger + smaller) / window_count;
	cp_relation_test evidence = {.p_value = 1, .unexplained = 1};

	if (relation->kind == CP_RELATION_OWN && profile->symptom_is_time) {
		if (is_slower_by(relation, GROSS_TIME_RATIO, TRACER_DOUBT) &&
		    relation->impact >= GROSS_TIME_SHARE * untraced_whole(profile, CP_SIDE_BAD)) {
			evidence.p_value = 0;
		}
	} else if (larger >= CP_GROSS_RATIO * smaller) {
		evidence.p_value = erfc((larger - smaller) / sqrt(2 * variance));
	}
	return evidence;
}

/*
 * The time of a short function on its many other paths drowns a change on one. That path is tested
 * by itself too, at a price for having been picked from them all.
 */
static cp_relation_test allow_for_main_path(const cp_call_profile *profile,
					    const cp_adjustment *adjustment,
					    const cp_relation *relation, cp_relation_test whole)
{
	cp_relation path = *relation;
	g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(cp_matrix) ratios = NULL;
	cp_relation_test alone;

	path.nodes = g_array_append_val(nodes, relation->main_node);
	g_ptr_array_add(paths, &path);
	ratios = tabulate(profile, paths);
	alone = test_windows(adjustment, &path, cp_matrix_row(ratios, 0));
	alone.p_value = fmin(2 * alone.p_value * relation->nodes->len, 1);
	whole.p_value = fmin(2 * whole.p_value, 1);
	return alone.p_value < whole.p_value ? alone : whole;
}

/*
 * Tests some relations (pointers to cp_relation). The calls in one window depend on each other, so
 * the unit is the window. Without enough of those, only a gross change passes.
 */
static cp_relation_test *relations_test(const cp_call_profile *profile,
					const cp_adjustment *adjustment, const GPtrArray *relations)
{
	cp_relation_test *evidence = g_new(cp_relation_test, relations->len + 1);
	g_autoptr(cp_matrix) ratios =
		call_profile_is_calibrated(profile) ? tabulate(profile, relations) : NULL;

	for (size_t index = 0; index < relations->len; index++) {
		const cp_relation *relation = relations->pdata[index];

		evidence[index] =
			ratios ? test_windows(adjustment, relation, cp_matrix_row(ratios, index))
			       : test_totals(profile, relation);
		if (ratios && relation->kind == CP_RELATION_OWN && relation->nodes->len > 1) {
			evidence[index] =
				allow_for_main_path(profile, adjustment, relation, evidence[index]);
		}
	}
	return evidence;
}

typedef struct {
	cp_relating *result;
	const cp_call_profile *profile;
	const cp_adjustment *adjustment;
	double alpha;
	double least_impact;
} relation_search;

/* Picks relations for a family of tests. */
typedef gboolean (*relation_filter)(const relation_search *search, const cp_relation *relation);

/* The impact of a count has the tracer's time in it, and that of an own time has not. */
static double least_impact_of(const relation_search *search, const cp_relation *relation)
{
	return relation->kind == CP_RELATION_OWN
		       ? LEAST_IMPACT * untraced_whole(search->profile, CP_SIDE_GOOD)
		       : search->least_impact;
}

static gboolean could_matter(const relation_search *search, const cp_relation *relation)
{
	return relation->reach > 0 && relation->reach >= least_impact_of(search, relation);
}

static gboolean is_a_count(G_GNUC_UNUSED const relation_search *search, const cp_relation *relation)
{
	return relation->kind != CP_RELATION_OWN;
}

/* A short function has many callers, and may be slow for only one of them. */
static gboolean is_slower_on_main_path(const relation_search *search, const cp_relation *relation)
{
	const cp_relation path = cp_own_relation(search->profile, relation->main_node);

	return is_slower_by(&path, LEAST_PATH_TIME_RATIO, LEAST_PATH_TIME_RATIO - 1) &&
	       path.impact >= search->least_impact;
}

static gboolean is_slower(const relation_search *search, const cp_relation *relation)
{
	const gboolean is_large =
		relation->impact >= LARGE_SHARE * untraced_whole(search->profile, CP_SIDE_GOOD);

	return is_slower_by(relation, LEAST_TIME_RATIO,
			    is_large ? LEAST_TRACER_DOUBT : TRACER_DOUBT) ||
	       is_slower_on_main_path(search, relation);
}

/* More turns through a cycle of calls all count at the node that it leads back to. */
static gboolean only_closes_a_cycle(const cp_call_profile *profile, const cp_relation *relation)
{
	return relation->kind != CP_RELATION_OWN && relation->from != relation->to &&
	       cp_call_tree_node(profile->tree, relation->main_node)->is_reentered &&
	       cp_relation_plain_rate(profile, relation, CP_SIDE_BAD) <
		       LEAST_COUNT_RATIO * cp_relation_plain_rate(profile, relation, CP_SIDE_GOOD);
}

static gboolean has_risen(const relation_search *search, const cp_relation *relation)
{
	if (relation->impact <= 0 || relation->impact < least_impact_of(search, relation)) {
		return FALSE;
	}
	if (relation->kind == CP_RELATION_OWN && search->profile->symptom_is_time) {
		return is_slower(search, relation);
	}
	return relation->observed >= LEAST_COUNT_RATIO * relation->expected &&
	       !only_closes_a_cycle(search->profile, relation);
}

static gboolean leaves_symptom_unanswered(const relation_search *search,
					  const cp_relation *relation)
{
	return relation->kind == CP_RELATION_FOLLOWS &&
	       search->profile->is_symptom[relation->from] &&
	       relation->observed * LEAST_COUNT_RATIO <= relation->expected;
}

/* A rate also falls when only its caller grows, so the calls per window must have fallen too. */
static gboolean has_stopped(const cp_call_profile *profile, const cp_relation *relation)
{
	double good_calls = 0;

	for (size_t index = 0; index < relation->nodes->len; index++) {
		good_calls +=
			profile->means[CP_SIDE_GOOD][g_array_index(relation->nodes, guint32, index)]
				.calls;
	}
	return good_calls >= LEAST_STOPPED_CALLS &&
	       relation->observed <= STOPPED_SHARE * fmin(relation->expected, good_calls);
}

static gboolean has_fallen(const relation_search *search, const cp_relation *relation)
{
	return leaves_symptom_unanswered(search, relation) ||
	       has_stopped(search->profile, relation);
}

/*
 * The changes (cp_relation_change) among a family of relations. Only the suspects are tested, but
 * the false-discovery rate is that of the whole family, since the same data made them suspects.
 */
static GArray *find_changes(const relation_search *search, relation_filter in_family,
			    relation_filter is_suspect)
{
	const GArray *all = search->result->relations->all;
	g_autoptr(GPtrArray) suspects = g_ptr_array_new();
	g_autofree double *p_values = g_new(double, all->len + 1);
	g_autofree cp_relation_test *evidence = NULL;
	g_autofree double *rates = NULL;
	GArray *changes = g_array_new(FALSE, FALSE, sizeof(cp_relation_change));
	size_t family_count = 0;

	for (size_t index = 0; index < all->len; index++) {
		const cp_relation *relation = &g_array_index(all, cp_relation, index);

		if (in_family(search, relation)) {
			p_values[family_count++] = 1;
			if (is_suspect(search, relation)) {
				g_ptr_array_add(suspects, (void *)relation);
			}
		}
	}
	evidence = relations_test(search->profile, search->adjustment, suspects);
	for (size_t index = 0; index < suspects->len; index++) {
		p_values[index] = evidence[index].p_value;
	}
	rates = cp_false_discovery_rates(p_values, family_count);
	for (size_t index = 0; index < suspects->len; index++) {
		const cp_relation *relation = suspects->pdata[index];
		const cp_relation_change change = {
			.relation = relation,
			.p_value = evidence[index].p_value,
			.impact = relation->impact * evidence[index].unexplained,
		};

		/* The rises and the falls each get half of the rate. */
		if (rates[index] <= search->alpha / 2 && evidence[index].unexplained >= 0.5) {
			g_array_append_val(changes, change);
		}
	}
	return changes;
}

static void add_forward_causes(const relation_search *search)
{
	const cp_call_profile *profile = search->profile;
	g_autoptr(GArray) changes = find_changes(search, could_matter, has_risen);
	double extra = profile->means[CP_SIDE_BAD][CP_ROOT].inclusive -
		       profile->means[CP_SIDE_GOOD][CP_ROOT].inclusive;
	double accounted = 0;

	for (size_t index = 0; index < changes->len; index++) {
		accounted += g_array_index(changes, cp_relation_change, index).impact;
	}
	extra = fmax(extra, accounted);
	for (size_t index = 0; index < changes->len; index++) {
		cp_relation_change *change = &g_array_index(changes, cp_relation_change, index);

		change->share = change->impact / extra;
		if (change->impact >= LEAST_SHARE * accounted) {
			g_array_append_val(search->result->causes, *change);
		}
	}
}

/* The step on the way to a node whose rate fell most, or CP_ROOT if none fell. */
static guint32 find_steepest_fall(const cp_call_profile *profile, guint32 node)
{
	double least_ratio = 1 / LEAST_COUNT_RATIO;
	guint32 steepest = CP_ROOT;

	for (; node != CP_ROOT; node = cp_call_tree_node(profile->tree, node)->parent) {
		const double ratio = cp_node_rate(profile, CP_SIDE_BAD, node) /
				     cp_node_rate(profile, CP_SIDE_GOOD, node);

		if (ratio < least_ratio) {
			least_ratio = ratio;
			steepest = node;
		}
	}
	return steepest;
}

/* Of the calls that led to the events which no longer follow, the one that explains the most. */
static const cp_relation *find_stopped_call(const relation_search *search,
					    const cp_relation *broken)
{
	const cp_relations *relations = search->result->relations;
	g_autofree double *missing = g_new0(double, relations->all->len);
	const cp_relation *best = broken;
	double most = (broken->expected - broken->observed) / 4;

	for (size_t index = 0; index < broken->nodes->len; index++) {
		const guint32 link = g_array_index(broken->nodes, guint32, index);
		const guint32 step = find_steepest_fall(
			search->profile, cp_call_tree_node(search->profile->tree, link)->twin);

		if (step != CP_ROOT) {
			missing[relations->of_node[step]] -=
				cp_node_excess_calls(search->profile, link);
		}
	}
	for (size_t index = 0; index < relations->all->len; index++) {
		const cp_relation *relation = &g_array_index(relations->all, cp_relation, index);

		if (missing[index] > most && relation->observed < relation->expected) {
			most = missing[index];
			best = relation;
		}
	}
	return best;
}

/* The symptom that the origins of a keyed relation have, per occurrence. */
static gboolean is_a_cause(const cp_relating *result, const cp_relation *relation)
{
	for (size_t index = 0; index < result->causes->len; index++) {
		if (g_array_index(result->causes, cp_relation_change, index).relation == relation) {
			return TRUE;
		}
	}
	return FALSE;
}

static void add_backward_cause(const relation_search *search, cp_relation_change change)
{
	const cp_call_profile *profile = search->profile;
	const guint32 origin = cp_call_tree_node(profile->tree, change.relation->main_node)->parent;
	const cp_node_mean *mean = &profile->means[CP_SIDE_BAD][origin];

	change.broken = change.relation;
	change.relation = find_stopped_call(search, change.broken);
	/* Each origin that goes unanswered keeps its symptom. */
	change.impact =
		(change.broken->expected - change.broken->observed) * (mean->own / mean->calls);
	change.share = fmin(change.impact / profile->means[CP_SIDE_BAD][CP_ROOT].inclusive, 1);
	cp_relation_rates(profile, change.broken, change.broken_rates);
	if (change.impact > 0 && change.impact >= search->least_impact) {
		g_array_append_val(search->result->causes, change);
	}
}

static void add_falls(const relation_search *search)
{
	g_autoptr(GArray) changes = find_changes(search, is_a_count, has_fallen);

	for (size_t index = 0; index < changes->len; index++) {
		const cp_relation_change *change =
			&g_array_index(changes, cp_relation_change, index);

		if (leaves_symptom_unanswered(search, change->relation)) {
			add_backward_cause(search, *change);
		}
	}
	for (size_t index = 0; index < changes->len; index++) {
		cp_relation_change change = g_array_index(changes, cp_relation_change, index);

		if (!leaves_symptom_unanswered(search, change.relation) &&
		    !is_a_cause(search->result, change.relation)) {
			change.impact = change.relation->expected - change.relation->observed;
			g_array_append_val(search->result->stopped, change);
		}
	}
}

static int compare_impacts(const void *left_pointer, const void *right_pointer)
{
	const double left = ((const cp_relation_change *)left_pointer)->impact;
	const double right = ((const cp_relation_change *)right_pointer)->impact;

	return (left < right) - (left > right);
}

static void add_candidates(const relation_search *search)
{
	const GArray *all = search->result->relations->all;

	for (size_t index = 0; index < all->len; index++) {
		const cp_relation *relation = &g_array_index(all, cp_relation, index);
		const cp_relation_change change = {relation, .p_value = NAN,
						   .impact = relation->impact};

		if (relation->impact > least_impact_of(search, relation) &&
		    relation->observed > (1 + CP_LEAST_CHANGE_PCT / 100.0) * relation->expected) {
			g_array_append_val(search->result->candidates, change);
		}
	}
}

static void describe_changes(const cp_call_profile *profile, GArray *changes, size_t limit)
{
	g_array_sort(changes, compare_impacts);
	g_array_set_size(changes, MIN(changes->len, limit));
	for (size_t index = 0; index < changes->len; index++) {
		cp_relation_change *change = &g_array_index(changes, cp_relation_change, index);

		cp_relation_rates(profile, change->relation, change->rates);
		change->location = cp_relation_locate(profile, change->relation);
	}
}

static void warn_of_limits(const cp_call_profile *profile, cp_warnings *warnings)
{
	if (!call_profile_is_calibrated(profile)) {
		cp_warn(warnings, "uncalibrated",
			"With fewer than %d windows on a side, nothing shows how much runs differ by "
			"themselves or by their inputs. Only gross changes are listed. Mark each "
			"request or run as a window, or give several traces.",
			CP_SHIFT_MIN_WINDOWS);
	}
	cp_warn_of_pace(warnings, profile->pace);
}

cp_relating *cp_relate(const cp_sides *sides, const cp_call_tree *const trees[CP_SIDE_COUNT],
		       const char *symptom, double alpha, cp_warnings *warnings, GError **error)
{
	cp_call_profile *profile = cp_sides_check_both(sides, error)
					   ? cp_call_profile_new(sides, trees, symptom, error)
					   : NULL;
	g_autoptr(cp_adjustment) adjustment = NULL;
	cp_relating *result;
	relation_search search;

	if (!profile) {
		return NULL;
	}
	adjustment = cp_adjustment_new(sides, NULL,
				       call_profile_is_calibrated(profile) ? warnings : NULL);
	result = g_new(cp_relating, 1);
	*result = (cp_relating){
		.profile = profile,
		.relations = cp_relations_new(profile),
		.causes = g_array_new(FALSE, FALSE, sizeof(cp_relation_change)),
		.stopped = g_array_new(FALSE, FALSE, sizeof(cp_relation_change)),
		.candidates = g_array_new(FALSE, FALSE, sizeof(cp_relation_change)),
		.differences = cp_profile_differences(profile),
	};
	search = (relation_search){result, profile, adjustment, alpha,
				   LEAST_IMPACT * profile->means[CP_SIDE_GOOD][CP_ROOT].inclusive};
	add_forward_causes(&search);
	add_falls(&search);
	if (result->causes->len == 0) {
		add_candidates(&search);
	}
	describe_changes(profile, result->causes, CP_MAX_CHANGES);
	describe_changes(profile, result->stopped, CP_MAX_CHANGES);
	describe_changes(profile, result->candidates, CP_CANDIDATE_COUNT);
	warn_of_limits(profile, warnings);
	return result;
}

void cp_relating_free(cp_relating *relating)
{
	if (relating) {
		g_array_unref(relating->causes);
		g_array_unref(relating->stopped);
		g_array_unref(relating->candidates);
		g_array_unref(relating->differences);
		cp_relations_free(relating->relations);
		cp_call_profile_free(relating->profile);
		g_free(relating);
	}
}
