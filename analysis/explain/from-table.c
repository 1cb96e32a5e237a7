/* SPDX-License-Identifier: MIT */
#include "analysis/explain/from-table.h"

#include <math.h>
#include <string.h>

#include "analysis/causal/mechanism/mechanism.h"
#include "analysis/stats/summary.h"
#include "base/error.h"
#include "sink/ledger/names.h"
#include "sink/samples/columns.h"

#define MAX_LEVELS 4096
/* A time that is this much of the objective, in all, is the objective again. */
#define WHOLE_SHARE 0.97

static const char *const bookkeeping[] = {
	"window",   "begin_ns", "lost_events",           "run", "trace",
	"minimize", "maximize", CP_TABLE_VERSION_HEADER, NULL,
};

static gboolean is_bookkeeping(const cp_column *column)
{
	return cp_column_get_kind(column) == CP_KIND_NOTE ||
	       g_strv_contains(bookkeeping, cp_column_header(column));
}

static gboolean is_moment(const char *name)
{
	static const char *const words[] = {"stamp", "start", "begin", "end_", "date"};

	for (size_t index = 0; index < G_N_ELEMENTS(words); index++) {
		if (strstr(name, words[index])) {
			return TRUE;
		}
	}
	return g_str_equal(name, "ts");
}

/* The one objective that the table itself says to minimize, or NULL. */
static const cp_column *find_own_objective(const cp_table *table)
{
	const cp_column *goals = cp_table_bookkeeping(table, "minimize");
	g_autofree char *header = NULL;

	if (!goals || cp_column_get_type(goals) != CP_COLUMN_TEXT ||
	    cp_column_level_count(goals) != 1) {
		return NULL;
	}
	header = cp_header_new(CP_KIND_METRIC, cp_column_level(goals, 0));
	return cp_table_lookup(table, header);
}

const cp_column *cp_choose_duration(const cp_table *table, const char *name, GError **error)
{
	const cp_column *chosen = name ? cp_table_find(table, name, error)
				       : cp_table_lookup(table, CP_DURATION_HEADER);
	const cp_column *metric = NULL;
	size_t metric_count = 0;
	double longest = -1;

	chosen = name || chosen ? chosen : find_own_objective(table);
	if (name || chosen) {
		return chosen;
	}
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		const cp_column *column = cp_table_column(table, index);
		const gboolean is_metric = cp_column_role(column) == CP_ROLE_METRIC;
		double total = 0;

		if (is_bookkeeping(column) || !cp_column_is_numeric(column) ||
		    (!is_metric && cp_column_get_kind(column) != CP_KIND_PLAIN)) {
			continue;
		}
		metric = cp_column_get_kind(column) == CP_KIND_METRIC ? column : metric;
		metric_count += cp_column_get_kind(column) == CP_KIND_METRIC;
		for (size_t row = 0; row < cp_table_row_count(table); row++) {
			total += fmax(cp_column_numbers(column)[row], 0);
		}
		if (cp_field_role_of(cp_column_name(column)) == CP_FIELD_ROLE_TIME &&
		    !is_moment(cp_column_name(column)) && total > longest) {
			longest = total;
			chosen = column;
		}
	}
	chosen = metric_count == 1 ? metric : chosen;
	if (!chosen) {
		cp_fail_usage(error, "No column looks like a duration. Name it with --minimize.");
	}
	return chosen;
}

static GArray *list_numbers(const cp_window_evidence *evidence, const cp_column *column,
			    gboolean keeps_zeros)
{
	GArray *sightings = cp_sightings_new();

	for (size_t window = 0; window < evidence->count; window++) {
		const double amount = cp_column_numbers(column)[evidence->rows[window]];

		if (isfinite(amount) && (keeps_zeros || amount > 0)) {
			cp_sightings_add(sightings,
					 (cp_window_amount){.amount = amount, .window = window});
		}
	}
	return sightings;
}

static void add_values(cp_window_evidence *evidence, const cp_column *column, cp_trait trait)
{
	const size_t count = cp_column_level_count(column);
	g_autoptr(GPtrArray) levels = g_ptr_array_new();

	if (count > MAX_LEVELS) {
		return;
	}
	for (size_t level = 0; level < count; level++) {
		g_ptr_array_add(levels, cp_sightings_new());
	}
	for (size_t window = 0; window < evidence->count; window++) {
		const int level = cp_column_levels(column)[evidence->rows[window]];

		if (level != CP_NO_LEVEL) {
			cp_sightings_add(levels->pdata[level], (cp_window_amount){1, 0, 0, window});
		}
	}
	trait.blame.subject_kind = CP_SUBJECT_VALUE;
	trait.may_accumulate = FALSE;
	for (size_t level = 0; level < count; level++) {
		trait.blame.subject = cp_window_evidence_text(
			evidence, "%s=%s", cp_column_name(column), cp_column_level(column, level));
		trait.sightings = levels->pdata[level];
		cp_window_evidence_add_trait(evidence, trait);
	}
}

static void add_trait(cp_window_evidence *evidence, const cp_column *column)
{
	const cp_column_kind kind = cp_column_get_kind(column);
	const char *name = cp_window_evidence_text(evidence, "%s", cp_column_name(column));
	const cp_field_role role = cp_field_role_of(name);
	const gboolean is_plain = kind == CP_KIND_PLAIN;
	cp_trait trait = {
		.blame = {CP_SLOWDOWN_FIELD, CP_SUBJECT_QUANTITY, name},
		.is_given = is_plain || kind == CP_KIND_OPTION || kind == CP_KIND_FIXED,
		.may_accumulate = is_plain && role == CP_FIELD_ROLE_UNKNOWN,
		.restates =
			is_plain && (role == CP_FIELD_ROLE_TIME || role == CP_FIELD_ROLE_OUTCOME),
	};

	if (!cp_column_is_numeric(column)) {
		add_values(evidence, column, trait);
	} else if (trait.is_given) {
		trait.is_given = !trait.may_accumulate;
		trait.sightings = list_numbers(evidence, column, TRUE);
		cp_window_evidence_add_numbers(evidence, trait);
	} else {
		trait.blame = (cp_blame){CP_SLOWDOWN_EVENT, CP_SUBJECT_EVENT, name};
		trait.may_accumulate = TRUE;
		trait.restates = cp_event_is_clock(name);
		trait.sightings = list_numbers(evidence, column, FALSE);
		cp_window_evidence_add_trait(evidence, trait);
	}
}

/* Takes a column's time out of `rest`, as far as that goes, unless it is all of the time. */
static gboolean add_part(cp_window_evidence *evidence, const cp_column *column, double *rest)
{
	const char *name = cp_window_evidence_text(evidence, "%s", cp_column_name(column));
	g_autoptr(GArray) amounts = list_numbers(evidence, column, FALSE);
	cp_time_part part = {
		.blame = {CP_SLOWDOWN_FUNCTION, CP_SUBJECT_FUNCTION, name},
		.label = name,
		.is_wait = cp_column_get_kind(column) == CP_KIND_WAIT,
	};
	double total = 0;

	for (size_t index = 0; index < amounts->len; index++) {
		total += cp_sighting_at(amounts, index)->amount;
	}
	if (!part.is_wait && cp_column_get_kind(column) != CP_KIND_SELF &&
	    total >=
		    WHOLE_SHARE * cp_mean(evidence->durations, evidence->count) * evidence->count) {
		return FALSE;
	}
	for (cp_slowdown_kind kind = 0; part.is_wait && kind < CP_SLOWDOWN_FIELD; kind++) {
		if (g_str_equal(name, cp_slowdown_kind_name(kind))) {
			part.blame = (cp_blame){kind, CP_SUBJECT_OWN_THREAD, "the window's thread"};
		}
	}
	if (!part.is_wait || part.blame.kind != CP_SLOWDOWN_FUNCTION) {
		GArray *sightings = cp_window_evidence_add_part(evidence, part)->sightings;

		for (size_t index = 0; index < amounts->len; index++) {
			cp_window_amount sighting = *cp_sighting_at(amounts, index);

			sighting.amount = fmin(sighting.amount, rest[sighting.window]);
			rest[sighting.window] -= sighting.amount;
			cp_sightings_add(sightings, sighting);
		}
	}
	return TRUE;
}

/* Whether a column holds time in the objective's unit, going by its kind or the end of its name. */
static gboolean is_part(const cp_column *column, const cp_column *objective)
{
	const cp_column_kind kind = cp_column_get_kind(column);
	const char *unit = strrchr(cp_column_name(objective), '_');

	if (kind == CP_KIND_PLAIN) {
		return unit && cp_field_role_of(unit) == CP_FIELD_ROLE_TIME &&
		       g_str_has_suffix(cp_column_name(column), unit) &&
		       cp_column_is_numeric(column) && !is_moment(cp_column_name(column));
	}
	return cp_kind_is_time(kind) && kind != CP_KIND_TOTAL && g_strcmp0(unit, "_ns") == 0;
}

void cp_gather_from_table(cp_window_evidence *evidence, const cp_table *table,
			  const cp_column *objective)
{
	g_autofree double *rest = g_memdup2(evidence->durations, evidence->count * sizeof(double));
	const cp_time_part other = {.blame = {CP_SLOWDOWN_FUNCTION, CP_SUBJECT_STAGE, NULL}};

	/* Waits go first, since the time in a call includes them. */
	for (size_t index = 0; index < 2 * cp_table_column_count(table); index++) {
		const cp_column *column =
			cp_table_column(table, index % cp_table_column_count(table));
		const cp_column_kind kind = cp_column_get_kind(column);
		const gboolean is_beyond_ledger =
			kind == CP_KIND_OPTION || kind == CP_KIND_FIXED || kind == CP_KIND_COUNTER;

		if ((kind == CP_KIND_WAIT) != (index < cp_table_column_count(table)) ||
		    column == objective || is_bookkeeping(column) || kind == CP_KIND_METRIC ||
		    cp_column_is_sampled(table, column) ||
		    (evidence->ledger && !is_beyond_ledger)) {
			continue;
		}
		evidence->has_waits |= kind == CP_KIND_WAIT;
		if (!(is_part(column, objective) && add_part(evidence, column, rest)) &&
		    !cp_kind_is_time(kind) && kind != CP_KIND_CALLS && kind != CP_KIND_RATE) {
			add_trait(evidence, column);
		}
	}
	if (!evidence->ledger) {
		GArray *sightings = cp_window_evidence_add_part(evidence, other)->sightings;

		for (size_t window = 0; window < evidence->count; window++) {
			cp_sightings_add(sightings, (cp_window_amount){rest[window], 0, 0, window});
		}
	}
}
