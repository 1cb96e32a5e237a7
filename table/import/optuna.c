/* SPDX-License-Identifier: MIT */
/* Optuna's study.trials_dataframe(), saved as CSV or as JSON records. */
#include "table/import/optuna.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "table/import/formats.h"
#include "table/numerals.h"

#define PARAMETERS "params_*"
#define OLD_STATE_PREFIX "TrialState."

static const char *const headers[] = {"state", "value*", PARAMETERS, NULL};
static const char *const objectives[] = {"value", "value_*", "values_*", NULL};
static const char *const notes[] = {
	"number",
	"trial_id",
	"datetime_*",
	"system_attrs_*",
	"distributions_*",
	"intermediate_values_*",
	NULL,
};

cp_grid *cp_optuna_join_headers(const char *text)
{
	g_autoptr(cp_grid) grid = NULL;

	if (!g_regex_match_simple("\\A(?=[^\\n]*\\bnumber\\b)(?=[^\\n]*\\bstate\\b)"
				  "[^\\n]*[,;\\t]params[,;\\t\\r\\n][^\\n]*\\n?[,;\\t]{2}",
				  text, G_REGEX_RAW, 0)) {
		return NULL;
	}
	grid = cp_grid_parse("", text, '\0', NULL);
	for (size_t column = 0;
	     grid && cp_grid_row_count(grid) > 1 && column < cp_grid_width(grid, 0); column++) {
		g_autofree char *header = g_strjoin("_", cp_grid_cell(grid, 0, column),
						    cp_grid_cell(grid, 1, column), NULL);

		cp_grid_set_cell(grid, 0, column, header);
	}
	return g_steal_pointer(&grid);
}

/* Of pandas' "0 days 00:00:10.213" or "P0DT0H0M10.213S", in seconds. Its JSON has milliseconds. */
static double read_duration(const GRegex *pattern, const char *text)
{
	static const double seconds_in[] = {86400, 3600, 60, 1};
	g_autoptr(GMatchInfo) match = NULL;
	double seconds = 0;

	if (!g_regex_match(pattern, text, 0, &match)) {
		return text[strspn(text, G_CSET_DIGITS)] == '\0' ? g_ascii_strtod(text, NULL) / 1000
								 : NAN;
	}
	for (size_t part = 0; part < G_N_ELEMENTS(seconds_in); part++) {
		g_autofree char *digits = g_match_info_fetch(match, (int)part + 1);

		seconds += seconds_in[part] * g_ascii_strtod(digits, NULL);
	}
	return seconds;
}

static const char *state_of(const json_t *trial)
{
	const char *state = cp_member_text(trial, "state");

	return state && g_str_has_prefix(state, OLD_STATE_PREFIX) ? state + strlen(OLD_STATE_PREFIX)
								  : state;
}

static void add_trial(cp_import *import, const json_t *trial, const GRegex *durations)
{
	g_autoptr(json_t) others = json_object();
	const char *key;
	json_t *value;

	cp_import_add_row(import);
	cp_import_text(import, CP_KIND_PLAIN, "state", state_of(trial));
	json_object_foreach((json_t *)trial, key, value)
	{
		if (g_pattern_match_simple(PARAMETERS, key)) {
			cp_import_value(import, CP_KIND_OPTION, key, value);
		} else if (cp_matches_any(key, objectives) && isnan(cp_number_in(value))) {
			/* An objective may return infinity for a configuration that does not work.
			 */
			cp_import_text(import, CP_KIND_METRIC, key,
				       cp_numeral_is_infinity(json_string_value(value)) ? "inf"
											: NULL);
		} else if (cp_matches_any(key, objectives)) {
			cp_import_number(import, CP_KIND_METRIC, key, cp_number_in(value));
		} else if (cp_matches_any(key, notes)) {
			cp_import_value(import, CP_KIND_NOTE, key, value);
		} else if (g_str_equal(key, "duration")) {
			cp_import_number(import, CP_KIND_METRIC, key,
					 read_duration(durations, json_string_value(value)));
		} else {
			json_object_set(others, key, value);
		}
	}
	cp_import_others(import, others, (const char *const[]){"state", NULL});
}

/* The dataframe does not say which way the study went. Optuna's own default is down. */
static char *list_objectives(const cp_records *records)
{
	GString *list = g_string_new(NULL);

	for (size_t column = 0; column < cp_records_column_count(records); column++) {
		const char *header = cp_records_header(records, column);
		g_autoptr(GString) name = g_string_new(header);

		if (cp_matches_any(header, objectives)) {
			g_string_replace(name, ",", "\\,", 0);
			g_string_append_printf(list, "%s%s", list->len ? "," : "", name->str);
		}
	}
	return g_string_free(list, FALSE);
}

static gboolean read_records(cp_import *import, const cp_records *records, GError **error)
{
	static const char *const unfinished[] = {"running", "waiting", NULL};
	g_autoptr(GRegex) durations =
		g_regex_new("^P?(\\d+)(?: days? |DT)(\\d+)[:H](\\d+)[:M](\\d+(?:\\.\\d+)?)S?$",
			    G_REGEX_RAW, 0, NULL);
	g_autofree char *list = list_objectives(records);
	size_t unfinished_count = 0;
	gboolean has_result = FALSE;

	for (size_t row = 0; row < cp_records_row_count(records); row++) {
		g_autoptr(json_t) trial = cp_record_as_object(records, row);

		if (cp_is_among(state_of(trial), unfinished)) {
			unfinished_count++;
			continue;
		}
		has_result |= cp_is_among(state_of(trial), (const char *const[]){"complete", NULL});
		add_trial(import, trial, durations);
		cp_import_text(import, CP_KIND_PLAIN, "minimize", list);
		cp_import_text(import, CP_KIND_PLAIN, CP_GOAL_HEADER, CP_GOAL_ASSUMED);
	}
	if (unfinished_count > 0) {
		cp_warn(import->warnings, "rows-skipped",
			"%s: skipped %zu trial%s that had not ended.", import->name,
			unfinished_count, cp_plural(unfinished_count));
	}
	return has_result ||
	       cp_fail_input(error,
			     "%s comes from Optuna, but no trial is COMPLETE. Run more of them.",
			     import->name);
}

const cp_import_format cp_optuna_format = {
	.tool = "Optuna",
	.headers = headers,
	.objectives = "value*",
	.row_kind = CP_ROWS_RUNS,
	.read_records = read_records,
};
