/* SPDX-License-Identifier: MIT */
#include "sink/layout.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "sink/calls/columns.h"

#define NS_PER_S 1e9

/* The columns that come first: the one of this header, or else all of this kind. */
static const struct {
	const char *header;
	cp_column_kind kind;
} leaders[] = {
	{.header = "window"},
	{.header = "trace"},
	{.header = "run"},
	{.header = "begin_ns"},
	{.header = "status"},
	{.header = "lost_events"},
	{.header = "minimize"},
	{.header = "maximize"},
	{.kind = CP_KIND_OPTION},
	{.kind = CP_KIND_FIXED},
	{.header = CP_DURATION_HEADER},
	{.kind = CP_KIND_METRIC},
};

/* A column of the result, and where it comes from: a column, or else one text in every row. */
typedef struct {
	char *header;
	const cp_column *source;
	const char *filler;
	gboolean is_rate;
} column_plan;

static size_t rank_of(const char *header)
{
	size_t rank = 0;

	while (rank < G_N_ELEMENTS(leaders) &&
	       !(leaders[rank].header ? g_str_equal(header, leaders[rank].header)
				      : cp_header_kind(header) == leaders[rank].kind)) {
		rank++;
	}
	return rank;
}

static int compare_plans(const void *left_plan, const void *right_plan)
{
	const char *left = ((const column_plan *)left_plan)->header;
	const char *right = ((const column_plan *)right_plan)->header;

	return rank_of(left) == rank_of(right) ? strcmp(left, right)
					       : (int)rank_of(left) - (int)rank_of(right);
}

static void clear_plan(void *data)
{
	g_free(((column_plan *)data)->header);
}

static char *rate_header(const char *header)
{
	return cp_header_new(CP_KIND_RATE, cp_header_kind(header) == CP_KIND_COUNT
						   ? cp_header_name(header)
						   : header);
}

static column_plan plan_column(const cp_readout *readout, const cp_column *column,
			       const char *const *fixed, const cp_column *work)
{
	const char *header = cp_column_header(column);
	const cp_column_kind kind = cp_column_get_kind(column);
	column_plan plan = {.source = column};

	if (kind == CP_KIND_OPTION && g_strv_contains(fixed, cp_column_name(column))) {
		plan.header = cp_header_new(CP_KIND_FIXED, cp_column_name(column));
	} else if (work && column != work && cp_column_role(column) == CP_ROLE_EVENT &&
		   kind != CP_KIND_PLAIN && kind != CP_KIND_RATE) {
		plan.header = rate_header(header);
		plan.is_rate = TRUE;
	} else {
		plan.header = g_strdup(header);
	}
	if (g_str_equal(header, "minimize") || g_str_equal(header, "maximize")) {
		plan.filler = cp_config_lookup(readout->notes, header);
	}
	return plan;
}

/* What a run measures, the requests inside it mostly do not. */
static gboolean has_columns(const cp_table *table, const char *list)
{
	g_auto(GStrv) names = cp_split_list(list);
	size_t found_count = 0;

	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		found_count += cp_column_matches(cp_table_column(table, index),
						 (const char *const *)names);
	}
	return found_count >= g_strv_length(names);
}

static void plan_absent(GArray *plans, const cp_readout *readout, const cp_reading *reading)
{
	static const char *const goals[] = {"minimize", "maximize"};

	for (size_t index = 0; index < G_N_ELEMENTS(goals); index++) {
		const char *names = cp_config_lookup(readout->notes, goals[index]);

		if (names && !cp_table_lookup(readout->table, goals[index]) &&
		    (!cp_reading_cuts_at_events(reading) || has_columns(readout->table, names))) {
			const column_plan plan = {.header = g_strdup(goals[index]),
						  .filler = names};

			g_array_append_val(plans, plan);
		}
	}
	/* A sum that was asked for by name is there even if it is always 0. */
	for (size_t index = 0; index < reading->sums->len; index++) {
		const cp_selector *sum = &g_array_index(reading->sums, cp_selector, index);
		g_autofree char *name = g_strjoin(".", sum->event, sum->field, NULL);
		g_autofree char *header = cp_header_new(CP_KIND_SUM, name);

		if (g_hash_table_contains(readout->events, sum->event) &&
		    !cp_table_lookup(readout->table, header)) {
			const column_plan plan = {
				.header = reading->rate ? rate_header(header) : g_strdup(header),
			};

			g_array_append_val(plans, plan);
		}
	}
}

static void fill_column(cp_table *table, const column_plan *plan, const cp_column *work,
			double unit)
{
	const cp_column *source = plan->source;
	const gboolean is_text =
		source ? cp_column_get_type(source) == CP_COLUMN_TEXT && !plan->is_rate
		       : plan->filler != NULL;
	cp_column *column = cp_table_ensure_column(table, plan->header,
						   is_text ? CP_COLUMN_TEXT : CP_COLUMN_NUMBERS);

	if (source && g_str_equal(plan->header, cp_column_header(source))) {
		cp_column_set_role(column, cp_column_role(source));
	}
	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		const char *text = is_text && source ? cp_column_text(source, row) : NULL;
		double number = source ? cp_column_numbers(source)[row] : 0;

		if (plan->is_rate) {
			number = number * unit / cp_column_numbers(work)[row];
		}
		/* Two columns can become one, so a missing cell must not erase the other's. */
		if (is_text && (text || plan->filler)) {
			cp_column_set_text(column, row, text ? text : plan->filler);
		} else if (!is_text && isfinite(number)) {
			cp_column_set_number(column, row, number);
		}
	}
}

/* FALSE if the column cannot stay sparse. A rate of nothing is 0 only where there was some work. */
static gboolean fill_sparse(cp_table *table, const column_plan *plan, const cp_column *work,
			    double unit, gboolean has_work)
{
	const GArray *cells = plan->source ? cp_column_sparse_cells(plan->source) : NULL;
	cp_column *column;

	if (!cells || (plan->is_rate && !has_work) || cp_table_lookup(table, plan->header)) {
		return FALSE;
	}
	column = cp_table_ensure_sparse(table, plan->header);
	if (!plan->is_rate) {
		cp_column_set_role(column, cp_column_role(plan->source));
	}
	for (size_t index = 0; index < cells->len; index++) {
		const cp_cell *cell = &g_array_index(cells, cp_cell, index);
		const double number =
			plan->is_rate ? cell->number * unit / cp_column_numbers(work)[cell->row]
				      : cell->number;

		cp_column_set_number(column, cell->row, isfinite(number) ? number : NAN);
	}
	return TRUE;
}

static gboolean has_work_throughout(const cp_table *table, const cp_column *work)
{
	for (size_t row = 0; work && row < cp_table_row_count(table); row++) {
		if (!(fabs(cp_column_numbers(work)[row]) > 0)) {
			return FALSE;
		}
	}
	return TRUE;
}

static const cp_column *find_work(const cp_table *table, const char *name, GError **error)
{
	const cp_column *work = cp_table_find(
		table, g_str_equal(name, "second") ? CP_DURATION_HEADER : name, error);

	if (work && !cp_column_is_numeric(work)) {
		cp_fail_usage(error,
			      "--rate divides by \"%s\", which is not a number. Name an amount "
			      "of work, or \"second\".",
			      name);
		return NULL;
	}
	return work;
}

cp_table *cp_layout_table(const cp_readout *readout, const cp_reading *reading, GError **error)
{
	const cp_table *raw = readout->table;
	const char *described = cp_config_lookup(readout->notes, "fixed");
	const gboolean wants_rates = reading->rate && cp_table_row_count(raw) > 0;
	const cp_column *work = wants_rates ? find_work(raw, reading->rate, error) : NULL;
	const double unit = g_strcmp0(reading->rate, "second") == 0 ? NS_PER_S : 1;
	const gboolean has_work = has_work_throughout(raw, work);
	g_auto(GStrv) fixed = cp_split_list(described ? described : "");
	g_autoptr(GArray) plans = g_array_new(FALSE, FALSE, sizeof(column_plan));
	cp_table *table;

	if (wants_rates && !work) {
		return NULL;
	}
	g_array_set_clear_func(plans, clear_plan);
	for (size_t index = 0; index < cp_table_column_count(raw); index++) {
		const column_plan plan = plan_column(readout, cp_table_column(raw, index),
						     (const char *const *)fixed, work);

		g_array_append_val(plans, plan);
	}
	plan_absent(plans, readout, reading);
	if (readout->tallies[CP_TALLY_TIMELINES] > 0) {
		g_array_sort(plans, compare_plans);
	}
	table = cp_table_new();
	cp_table_add_sparse_rows(table, cp_table_row_count(raw));
	for (size_t index = 0; index < plans->len; index++) {
		const column_plan *plan = &g_array_index(plans, column_plan, index);

		if (!fill_sparse(table, plan, work, unit, has_work)) {
			fill_column(table, plan, work, unit);
		}
	}
	return table;
}
