/* SPDX-License-Identifier: MIT */
#include "sink/layout.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

#define NS_PER_S 1e9

static const char *const leading_headers[] = {
	"window",   "trace",    "run",     "begin_ns", "status",           "lost_events",
	"minimize", "maximize", "option.", "fixed.",   CP_DURATION_HEADER, "metric.",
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

	for (; rank < G_N_ELEMENTS(leading_headers); rank++) {
		const char *leader = leading_headers[rank];

		if (g_str_has_suffix(leader, ".") ? g_str_has_prefix(header, leader)
						  : g_str_equal(header, leader)) {
			break;
		}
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
	return g_strconcat(
		"rate.", cp_header_kind(header) == CP_KIND_COUNT ? cp_header_name(header) : header,
		NULL);
}

static column_plan plan_column(const cp_harvest *harvest, const cp_column *column,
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
		plan.filler = cp_config_lookup(harvest->notes, header);
	}
	return plan;
}

static void plan_absent(GArray *plans, const cp_harvest *harvest, const cp_reading *reading)
{
	static const char *const goals[] = {"minimize", "maximize"};

	for (size_t index = 0; index < G_N_ELEMENTS(goals); index++) {
		const char *names = cp_config_lookup(harvest->notes, goals[index]);

		if (names && !cp_table_lookup(harvest->table, goals[index])) {
			const column_plan plan = {.header = g_strdup(goals[index]),
						  .filler = names};

			g_array_append_val(plans, plan);
		}
	}
	/* A sum that was asked for by name is there even if it is always 0. */
	for (size_t index = 0; index < reading->sums->len; index++) {
		const cp_selector *sum = &g_array_index(reading->sums, cp_selector, index);
		g_autofree char *header = g_strdup_printf("sum.%s.%s", sum->event, sum->field);

		if (g_hash_table_contains(harvest->events, sum->event) &&
		    !cp_table_lookup(harvest->table, header)) {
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

cp_table *cp_layout_table(const cp_harvest *harvest, const cp_reading *reading, GError **error)
{
	const cp_table *raw = harvest->table;
	const char *described = cp_config_lookup(harvest->notes, "fixed");
	const gboolean wants_rates = reading->rate && cp_table_row_count(raw) > 0;
	const cp_column *work = wants_rates ? find_work(raw, reading->rate, error) : NULL;
	const double unit = g_strcmp0(reading->rate, "second") == 0 ? NS_PER_S : 1;
	g_auto(GStrv) fixed = cp_split_list(described ? described : "");
	g_autoptr(GArray) plans = g_array_new(FALSE, FALSE, sizeof(column_plan));
	cp_table *table;

	if (wants_rates && !work) {
		return NULL;
	}
	g_array_set_clear_func(plans, clear_plan);
	for (size_t index = 0; index < cp_table_column_count(raw); index++) {
		const column_plan plan = plan_column(harvest, cp_table_column(raw, index),
						     (const char *const *)fixed, work);

		g_array_append_val(plans, plan);
	}
	plan_absent(plans, harvest, reading);
	if (harvest->tallies[CP_TALLY_TIMELINES] > 0) {
		g_array_sort(plans, compare_plans);
	}
	table = cp_table_new();
	for (size_t row = 0; row < cp_table_row_count(raw); row++) {
		cp_table_add_row(table);
	}
	for (size_t index = 0; index < plans->len; index++) {
		fill_column(table, &g_array_index(plans, column_plan, index), work, unit);
	}
	return table;
}
