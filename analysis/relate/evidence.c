/* SPDX-License-Identifier: MIT */
#include "analysis/relate/evidence.h"

#include <math.h>

#include "analysis/causal/contrast/shift.h"
#include "analysis/stats/matrix.h"

/* For a single pair of runs: what counts as gross, and how much more than Poisson counts vary. */
#define GROSS_COUNT_RATIO 1.5
#define GROSS_TIME_RATIO 3.0
#define GROSS_TIME_SHARE 0.1
#define ASSUMED_OVERDISPERSION 4.0

gboolean cp_call_profile_is_calibrated(const cp_call_profile *profile)
{
	return MIN(profile->counts[CP_SIDE_GOOD], profile->counts[CP_SIDE_BAD]) >=
	       CP_SHIFT_MIN_WINDOWS;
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
	const double variance = ASSUMED_OVERDISPERSION * (larger + smaller) / window_count;
	cp_relation_test evidence = {.p_value = 1, .unexplained = 1};

	if (relation->kind == CP_RELATION_OWN && profile->symptom_is_time) {
		const double whole = profile->means[CP_SIDE_BAD][CP_ROOT].inclusive;

		if (larger >= GROSS_TIME_RATIO * smaller &&
		    relation->impact >= GROSS_TIME_SHARE * whole) {
			evidence.p_value = 0;
		}
	} else if (larger >= GROSS_COUNT_RATIO * smaller) {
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

cp_relation_test *cp_relations_test(const cp_call_profile *profile, const cp_adjustment *adjustment,
				    const GPtrArray *relations)
{
	cp_relation_test *evidence = g_new(cp_relation_test, relations->len + 1);
	g_autoptr(cp_matrix) ratios =
		cp_call_profile_is_calibrated(profile) ? tabulate(profile, relations) : NULL;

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
