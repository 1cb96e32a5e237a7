/* SPDX-License-Identifier: MIT */
#include "analysis/regress/groups.h"

#include <math.h>

#include "analysis/causal/contrast/combine.h"
#include "analysis/causal/workloads.h"
#include "analysis/stats/summary.h"
#include "table/suite.h"

/*
 * The parts of alpha for the groups and for tails. A two-sided test raises a false alarm at half
 * its level, so the whole uses up a half of alpha, and the groups a quarter.
 */
#define GROUPS_ALPHA_SHARE 0.5
#define TAIL_ALPHA_SHARE 0.2
/* With more keys, each is taken alone and all together, but not in pairs. */
#define MAX_PAIRED_KEYS 5

gboolean cp_judge_shift(const cp_regress_limits *limits, cp_shift *shift, gboolean is_significant)
{
	cp_pass_verdict(&shift->change,
			is_significant && cp_shift_ranks_agree(shift, limits->alpha), limits->goal,
			limits->threshold_pct);
	/* Shifts are copied freely, so they own nothing. */
	cp_change_clear(&shift->change);
	return shift->change.verdict == CP_VERDICT_WORSE;
}

gboolean cp_judge_tail(const cp_regress_limits *limits, const cp_tail *tail, size_t test_count,
		       cp_verdict *verdict)
{
	const cp_verdict before = *verdict;

	if (tail->p_value * test_count <= TAIL_ALPHA_SHARE * limits->alpha &&
	    tail->harm_pct >= limits->threshold_pct) {
		*verdict = CP_VERDICT_WORSE;
	} else if (before == CP_VERDICT_BETTER && tail->looks_worse) {
		*verdict = CP_VERDICT_UNCLEAR;
	}
	return *verdict != before;
}

static void clear_group(void *group)
{
	cp_config_free(((cp_regress_group *)group)->where);
}

GArray *cp_groups_new(void)
{
	GArray *groups = g_array_new(FALSE, FALSE, sizeof(cp_regress_group));

	g_array_set_clear_func(groups, clear_group);
	return groups;
}

static void add_key_set(GPtrArray *sets, const GPtrArray *keys, size_t first, size_t second)
{
	GPtrArray *set = g_ptr_array_new();

	g_ptr_array_add(set, keys->pdata[first]);
	if (second != first) {
		g_ptr_array_add(set, keys->pdata[second]);
	}
	g_ptr_array_add(sets, set);
}

GPtrArray *cp_key_sets(const cp_adjustment *adjustment)
{
	const GPtrArray *keys = adjustment->keys;
	GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	if (keys->len > 0) {
		g_ptr_array_add(sets, g_ptr_array_ref(adjustment->keys));
	}
	for (size_t first = 0; keys->len > 2 && keys->len <= MAX_PAIRED_KEYS && first < keys->len;
	     first++) {
		for (size_t second = first + 1; second < keys->len; second++) {
			add_key_set(sets, keys, first, second);
		}
	}
	for (size_t first = 0; keys->len > 1 && first < keys->len; first++) {
		add_key_set(sets, keys, first, first);
	}
	return sets;
}

cp_config *cp_where_of_row(const cp_study *study, const cp_table *table, const GPtrArray *keys,
			   size_t row)
{
	cp_config *where = cp_config_new();

	for (size_t index = 0; index < keys->len; index++) {
		const cp_column *key = keys->pdata[index];
		const char *text =
			cp_column_text(cp_table_lookup(table, cp_column_header(key)), row);

		cp_config_set(where, cp_study_label(study, key), text ? text : "");
	}
	return where;
}

static cp_config *where_of_cell(const cp_suite *suite, const GPtrArray *keys, size_t cell)
{
	const cp_study *study = cp_sides_study(suite->adjustment->sides);

	return cp_where_of_row(study, cp_study_table(study), keys,
			       cp_suite_cell_at(suite, cell)->rows[0]);
}

/* Takes `where`. */
static void add_group(GArray *groups, cp_config *where, cp_shift shift)
{
	g_array_append_vals(groups, &(cp_regress_group){.where = where, .shift = shift}, 1);
}

/* The keys that a cell has. In a tool's suite, those of other benchmarks do not describe it. */
static GPtrArray *own_keys(const cp_suite *suite, const GPtrArray *keys, size_t cell)
{
	const cp_table *table = cp_study_table(cp_sides_study(suite->adjustment->sides));
	const gboolean is_tools = cp_table_bookkeeping(table, CP_BENCHMARK_HEADER) != NULL;
	const size_t row = cp_suite_cell_at(suite, cell)->rows[0];
	GPtrArray *own = g_ptr_array_new();

	for (size_t index = 0; index < keys->len; index++) {
		if (!is_tools ||
		    g_strcmp0(cp_column_text(keys->pdata[index], row), CP_NOT_APPLICABLE) != 0) {
			g_ptr_array_add(own, keys->pdata[index]);
		}
	}
	return own;
}

static void add_cells(GArray *groups, const cp_suite *suite)
{
	for (size_t cell = 0; suite->adjustment->keys->len > 0 && cell < suite->cells->len;
	     cell++) {
		g_autoptr(GPtrArray) keys = own_keys(suite, suite->adjustment->keys, cell);

		add_group(
			groups,
			where_of_cell(suite, keys->len > 0 ? keys : suite->adjustment->keys, cell),
			cp_suite_part(suite, &cell, 1));
	}
}

/* A set of one cell is that cell, and a set of all is the whole: neither is tested again. */
static void add_sets_of_cells(GArray *groups, const cp_suite *suite, const GPtrArray *keys)
{
	g_autoptr(GHashTable) by_place =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	for (size_t cell = 0; cell < suite->cells->len; cell++) {
		g_autoptr(cp_config) where = where_of_cell(suite, keys, cell);
		g_autofree char *place = cp_config_to_text(where);
		GArray *set = g_hash_table_lookup(by_place, place);

		if (!set) {
			set = g_array_new(FALSE, FALSE, sizeof(size_t));
			g_ptr_array_add(sets, set);
			g_hash_table_insert(by_place, g_steal_pointer(&place), set);
		}
		g_array_append_val(set, cell);
	}
	for (size_t index = 0; sets->len > 1 && index < sets->len; index++) {
		const GArray *set = sets->pdata[index];
		const size_t *cells = (const size_t *)set->data;
		g_autoptr(GPtrArray) own = own_keys(suite, keys, cells[0]);

		if (set->len > 1 && own->len == keys->len) {
			add_group(groups, where_of_cell(suite, keys, cells[0]),
				  cp_suite_part(suite, cells, set->len));
		}
	}
}

/* One value or range of a variable that is no key: in all cells together, and in each. */
static void add_workload(GArray *groups, const cp_suite *suite, const double *values,
			 const cp_frame *frame, const cp_workload *workload)
{
	const size_t row_count = cp_study_row_count(cp_frame_study(frame));
	g_autofree gboolean *is_in = g_new0(gboolean, cp_frame_row_count(frame));
	g_autofree double *own = g_new(double, row_count);
	g_autoptr(cp_suite) part = NULL;
	cp_shift whole;

	for (size_t index = 0; index < workload->rows->len; index++) {
		is_in[g_array_index(workload->rows, size_t, index)] = TRUE;
	}
	for (size_t row = 0; row < row_count; row++) {
		own[row] = is_in[cp_frame_row_of_window(frame, row)] ? values[row] : NAN;
	}
	part = cp_suite_compare(suite->adjustment, own);
	whole = cp_suite_whole(part);
	if (cp_shift_is_known(&whole)) {
		add_group(groups, cp_config_copy(workload->where), whole);
	}
	for (size_t cell = 0; part->cells->len > 1 && cell < part->cells->len; cell++) {
		const size_t *counts = cp_suite_cell_at(part, cell)->shift.counts;
		cp_config *where;

		if (MIN(counts[CP_SIDE_GOOD], counts[CP_SIDE_BAD]) < CP_SHIFT_MIN_WINDOWS) {
			continue;
		}
		where = where_of_cell(part, suite->adjustment->keys, cell);
		for (size_t index = 0; index < cp_config_count(workload->where); index++) {
			cp_config_set(where, cp_config_name(workload->where, index),
				      cp_config_value(workload->where, index));
		}
		add_group(groups, where, cp_suite_part(part, &cell, 1));
	}
}

static void add_workloads(GArray *groups, const cp_suite *suite, const double *values)
{
	const cp_adjustment *adjustment = suite->adjustment;
	g_autoptr(GPtrArray) columns = g_ptr_array_new();
	g_autoptr(cp_frame) frame = NULL;
	g_autoptr(GArray) workloads = NULL;

	for (size_t index = 0; index < adjustment->columns->len; index++) {
		cp_column *column = adjustment->columns->pdata[index];

		if (cp_column_role(column) == CP_ROLE_FIXED &&
		    !g_ptr_array_find(adjustment->keys, column, NULL)) {
			g_ptr_array_add(columns, column);
		}
	}
	frame = columns->len > 0 ? cp_frame_of(cp_sides_study(adjustment->sides), columns, NULL)
				 : NULL;
	workloads = frame ? cp_workloads_new(frame) : NULL;
	for (size_t index = 0; workloads && index < workloads->len; index++) {
		add_workload(groups, suite, values, frame,
			     &g_array_index(workloads, cp_workload, index));
	}
}

/*
 * Benjamini and Hochberg's rule for one direction. In one family with the gains, many real gains
 * would let false losses through.
 */
static void judge_direction(GArray *groups, const cp_regress_limits *limits, gboolean are_gains)
{
	cp_regress_group *all = (cp_regress_group *)groups->data;
	g_autofree double *p_values = g_new(double, groups->len);
	g_autofree double *rates = NULL;

	for (size_t index = 0; index < groups->len; index++) {
		const cp_change *change = &all[index].shift.change;

		p_values[index] = (cp_change_gain(change, limits->goal) > 0) == are_gains &&
						  !(fabs(cp_change_pct(change, change->amount)) <
						    limits->threshold_pct)
					  ? fmin(change->p_value, 1)
					  : 1;
	}
	rates = cp_false_discovery_rates(p_values, groups->len);
	for (size_t index = 0; index < groups->len; index++) {
		if ((cp_change_gain(&all[index].shift.change, limits->goal) > 0) == are_gains) {
			cp_judge_shift(limits, &all[index].shift,
				       rates[index] <= GROUPS_ALPHA_SHARE * limits->alpha);
		}
	}
}

void cp_groups_compare(GArray *groups, const cp_suite *suite, const double *values,
		       const cp_regress_limits *limits)
{
	g_autoptr(GPtrArray) sets = cp_key_sets(suite->adjustment);
	size_t cell_count;

	add_cells(groups, suite);
	cell_count = groups->len;
	for (size_t index = 1; index < sets->len; index++) {
		add_sets_of_cells(groups, suite, sets->pdata[index]);
	}
	add_workloads(groups, suite, values);
	judge_direction(groups, limits, FALSE);
	judge_direction(groups, limits, TRUE);
	for (size_t cell = 0; cell < cell_count; cell++) {
		cp_regress_group *group = &g_array_index(groups, cp_regress_group, cell);
		const cp_tail tail = cp_tail_compare(suite, cell, 1, limits->goal);

		if (cp_judge_tail(limits, &tail, cell_count, &group->shift.change.verdict)) {
			group->basis = CP_BASIS_TAIL;
		}
	}
}

/* A change from 0 has no percentage, and counts as the largest; so does failing. */
static double harm_of(const cp_regress_group *group, cp_goal goal)
{
	const cp_change *change = &group->shift.change;
	const double loss = -cp_change_gain(change, goal);

	if (group->basis == CP_BASIS_FAILURES) {
		return INFINITY;
	}
	if (isnan(loss)) {
		return -INFINITY;
	}
	return loss == 0 ? 0 : loss / fabs(change->base);
}

static int compare_groups(const void *left_pointer, const void *right_pointer, void *goal)
{
	const cp_regress_group *left = left_pointer;
	const cp_regress_group *right = right_pointer;
	const double left_harm = harm_of(left, *(cp_goal *)goal);
	const double right_harm = harm_of(right, *(cp_goal *)goal);
	const int lead = (right->shift.change.verdict == CP_VERDICT_WORSE) -
			 (left->shift.change.verdict == CP_VERDICT_WORSE);

	return lead ? lead : (left_harm < right_harm) - (left_harm > right_harm);
}

void cp_groups_sort(GArray *groups, cp_goal goal)
{
	g_array_sort_with_data(groups, compare_groups, &goal);
}
