/* SPDX-License-Identifier: MIT */
/* JMH's `-rf json`, which has each iteration, and `-rf csv` or `scsv`, which have their means. */
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/quantity.h"
#include "base/text.h"
#include "table/import/formats.h"
#include "table/spread.h"

/* Each benchmark, and each file, may have chosen another unit of time. */
#define RATE_UNIT "ops/s"
#define TIME_UNIT "ns/op"
/* In older versions, the name of a profiler's metric began with a middle dot. */
#define OLD_MARK "\u00b7"
#define PARAMETERS "Param: *"
#define ERRORS "Score Error*"
/* The error is half of a 99.9% interval that takes all samples for independent. */
#define ERROR_QUANTILE 0.9995
/* By default there are five forks of five iterations, and more samples are trusted no further. */
#define DEFAULT_FORKS 5
#define DEFAULT_SAMPLES 25

static const char *const headers[] = {"Benchmark", "Mode", "Threads", "Score", "Unit", NULL};

static gboolean is_rate(const char *unit)
{
	return unit && !isnan(cp_unit_ratio(unit, RATE_UNIT));
}

static gboolean is_time(const char *unit)
{
	return unit && !isnan(cp_unit_ratio(unit, TIME_UNIT));
}

/* What the primary scores of a file measure. */
typedef struct {
	gboolean has_rates;
	gboolean has_times;
} score_census;

static gboolean count_unit(score_census *census, const cp_import *import, const char *unit,
			   GError **error)
{
	census->has_rates |= is_rate(unit);
	census->has_times |= is_time(unit);
	if (census->has_rates && census->has_times) {
		cp_warn(import->warnings, "mixed-modes",
			"%s has both throughputs and times. Each throughput was read as the time of "
			"one operation, and each mode is compared with itself.",
			import->name);
	}
	return is_rate(unit) || is_time(unit) ||
	       cp_fail_input(
		       error,
		       "%s: a score has the unit \"%.40s\", where JMH writes one such as ops/s "
		       "or ns/op. Give the file as JMH wrote it.",
		       import->name, unit ? unit : "");
}

typedef struct {
	const char *name;
	const char *unit;
	double value;
	double threads;
} primary_score;

/* Returns the score as the table has it. */
static double add_score(cp_import *import, const score_census *census, primary_score score)
{
	const gboolean is_maximized = !census->has_times;
	const double rate = score.value * cp_unit_ratio(score.unit, RATE_UNIT);
	/* A throughput is that of all threads together, and a time that of each. */
	const double time_ns = is_rate(score.unit)
				       ? 1e9 * fmax(score.threads, 1) / rate
				       : score.value * cp_unit_ratio(score.unit, TIME_UNIT);

	cp_import_objective(import, score.name, is_maximized ? rate : time_ns, is_maximized);
	cp_import_text(import, CP_KIND_NOTE, "unit", is_maximized ? RATE_UNIT : TIME_UNIT);
	/* Slow windows are explained by their time, and files of any mode can be compared by it. */
	cp_import_number(import, CP_KIND_METRIC, "time_per_op_ns", time_ns);
	return is_maximized ? rate : time_ns;
}

static void add_spread(cp_import *import, double error, double sample_count)
{
	if (sample_count >= 2 && sample_count <= G_MAXINT && isfinite(error)) {
		cp_import_number(
			import, CP_KIND_PLAIN, CP_DEVIATION_HEADER,
			error / gsl_cdf_tdist_Pinv(ERROR_QUANTILE, floor(sample_count) - 1) *
				sqrt(fmin(sample_count, DEFAULT_SAMPLES)));
		cp_import_number(import, CP_KIND_PLAIN, CP_SUMMED_PARTS_HEADER,
				 fmin(sample_count, DEFAULT_FORKS));
	}
}

/* JMH writes NaN where it has too few samples. */
static double read_error(const cp_import *import, const json_t *cell)
{
	const char *text = json_string_value(cell);
	const double error = cp_number_in(cell);

	if (isnan(error) && text && *text && g_ascii_strcasecmp(text, "NaN") != 0) {
		cp_warn(import->warnings, "spread-unread",
			"%s: a score's error is not a plain number, so it was not used. Give the file "
			"as JMH wrote it.",
			import->name);
	}
	return error;
}

static void add_secondary(cp_import *import, const char *name, const char *unit, double value)
{
	const char *common = is_rate(unit) ? RATE_UNIT : is_time(unit) ? TIME_UNIT : unit;

	if (unit) {
		cp_import_measure(import,
				  name + (g_str_has_prefix(name, OLD_MARK) ? strlen(OLD_MARK) : 0),
				  unit, value * cp_unit_ratio(unit, common));
	}
}

/* In the mode `sample`, an iteration is a list of times, each with its count. */
static double score_of(const json_t *iteration)
{
	const json_t *bin;
	double sum = 0;
	double count = 0;
	size_t index;

	json_array_foreach(iteration, index, bin)
	{
		sum += cp_number_in(json_array_get(bin, 0)) * cp_number_in(json_array_get(bin, 1));
		count += cp_number_in(json_array_get(bin, 1));
	}
	return count > 0 ? sum / count : cp_number_in(iteration);
}

static void start_row(cp_import *import, const score_census *census, const json_t *result,
		      double value)
{
	const json_t *primary = json_object_get(result, "primaryMetric");
	const char *key;
	const json_t *parameter;

	cp_import_add_row(import);
	for (const char *const *name = (const char *const[]){"benchmark", "mode", "threads", NULL};
	     *name; name++) {
		cp_import_value(import, CP_KIND_FIXED, *name, json_object_get(result, *name));
	}
	json_object_foreach(json_object_get(result, "params"), key, parameter)
	{
		cp_import_value(import, CP_KIND_OPTION, key, parameter);
	}
	cp_import_benchmark(import, cp_member_text(result, "benchmark"));
	add_score(import, census,
		  (primary_score){"score", cp_member_text(primary, "scoreUnit"), value,
				  cp_member_number(result, "threads")});
	cp_import_value(import, CP_KIND_NOTE, "jdkVersion", json_object_get(result, "jdkVersion"));
	cp_import_value(import, CP_KIND_NOTE, "jvmArgs", json_object_get(result, "jvmArgs"));
}

/* For one of the `count` iterations of a fork; with a count of 0, for the whole benchmark. */
static void add_secondaries(cp_import *import, const json_t *result, size_t fork, size_t iteration,
			    size_t count)
{
	const char *name;
	const json_t *metric;

	json_object_foreach(json_object_get(result, "secondaryMetrics"), name, metric)
	{
		const json_t *values = json_array_get(json_object_get(metric, "rawData"), fork);

		/* A metric that some iterations lack cannot be matched with the others. */
		if (count == 0 || json_array_size(values) == count) {
			add_secondary(import, name, cp_member_text(metric, "scoreUnit"),
				      count == 0 ? cp_member_number(metric, "score")
						 : cp_number_in(json_array_get(values, iteration)));
		}
	}
}

static void add_result(cp_import *import, const score_census *census, const json_t *result)
{
	const json_t *primary = json_object_get(result, "primaryMetric");
	const json_t *plain = json_object_get(primary, "rawData");
	const json_t *forks = plain ? plain : json_object_get(primary, "rawDataHistogram");
	const size_t first_row = cp_table_row_count(import->table);

	for (size_t fork = 0; fork < json_array_size(forks); fork++) {
		const json_t *iterations = json_array_get(forks, fork);
		const size_t run = cp_table_row_count(import->table);

		for (size_t index = 0; index < json_array_size(iterations); index++) {
			start_row(import, census, result,
				  score_of(json_array_get(iterations, index)));
			cp_import_run(import, run);
			add_secondaries(import, result, fork, index, json_array_size(iterations));
		}
	}
	if (cp_table_row_count(import->table) == first_row) {
		start_row(import, census, result, cp_member_number(primary, "score"));
		add_secondaries(import, result, 0, 0, 0);
	}
}

static gboolean owns_document(const json_t *document)
{
	return json_is_object(json_object_get(json_array_get(document, 0), "primaryMetric"));
}

static gboolean read_document(cp_import *import, const json_t *document, GError **error)
{
	score_census census = {0};
	const json_t *result;
	size_t index;

	json_array_foreach(document, index, result)
	{
		const json_t *primary = json_object_get(result, "primaryMetric");

		if (!count_unit(&census, import, cp_member_text(primary, "scoreUnit"), error)) {
			return FALSE;
		}
	}
	json_array_foreach(document, index, result)
	{
		add_result(import, &census, result);
	}
	return TRUE;
}

/* A secondary metric is a row named BENCHMARK:METRIC. Returns METRIC, or NULL. */
static const char *find_secondary(const json_t *row)
{
	const char *name = cp_member_text(row, "Benchmark");
	const char *colon = name ? strchr(name, ':') : NULL;

	return colon ? colon + 1 : NULL;
}

/* What a secondary row has in common with its primary one. */
static char *identify(const json_t *row)
{
	static const char *const keys[] = {"Benchmark", "Mode", "Threads", PARAMETERS, NULL};
	GString *identity = g_string_new(NULL);
	const char *key;
	const json_t *value;

	json_object_foreach((json_t *)row, key, value)
	{
		const char *text = json_string_value(value);

		if (cp_matches_any(key, keys)) {
			g_string_append_printf(
				identity, "%s=%.*s\n", key,
				(int)strcspn(text, g_str_equal(key, keys[0]) ? ":" : ""), text);
		}
	}
	return g_string_free(identity, FALSE);
}

static void add_primary_row(cp_import *import, const score_census *census, const json_t *row)
{
	static const char *const fixed[] = {"Benchmark", "Mode", "Threads", NULL};
	static const char *const own[] = {"Benchmark", "Mode", "Threads",  "Samples", "Score",
					  "Unit",      ERRORS, PARAMETERS, NULL};
	const char *key;
	const json_t *value;
	double error = NAN;
	double score;

	cp_import_add_row(import);
	json_object_foreach((json_t *)row, key, value)
	{
		if (g_strv_contains(fixed, key)) {
			cp_import_value(import, CP_KIND_FIXED, key, value);
		} else if (g_pattern_match_simple(PARAMETERS, key)) {
			cp_import_value(import, CP_KIND_OPTION, key, value);
		} else if (g_pattern_match_simple(ERRORS, key)) {
			error = read_error(import, value);
		}
	}
	cp_import_benchmark(import, cp_member_text(row, "Benchmark"));
	score = add_score(import, census,
			  (primary_score){"Score", cp_member_text(row, "Unit"),
					  cp_member_number(row, "Score"),
					  cp_member_number(row, "Threads")});
	add_spread(import, score * error / cp_member_number(row, "Score"),
		   cp_member_number(row, "Samples"));
	cp_import_value(import, CP_KIND_NOTE, "Samples", json_object_get(row, "Samples"));
	cp_import_others(import, row, own);
}

/*
 * Files a row under its identity and its metric. A spreadsheet may have sorted the secondary rows
 * away from their primary one, and `cat` may have added those of another run.
 */
static void keep_secondary(json_t *secondaries, json_t *row)
{
	g_autofree char *identity = identify(row);
	json_t *metrics;

	if (!json_object_get(secondaries, identity)) {
		json_object_set_new(secondaries, identity, json_object());
	}
	metrics = json_object_get(secondaries, identity);
	if (!json_object_get(metrics, find_secondary(row))) {
		json_object_set_new(metrics, find_secondary(row), json_array());
	}
	json_array_append(json_object_get(metrics, find_secondary(row)), row);
}

static gboolean read_records(cp_import *import, const cp_records *records, GError **error)
{
	g_autoptr(json_t) primaries = json_array();
	g_autoptr(json_t) secondaries = json_object();
	score_census census = {0};
	size_t stray_count = cp_records_row_count(records);

	for (size_t index = 0; index < cp_records_row_count(records); index++) {
		g_autoptr(json_t) row = cp_record_as_object(records, index);

		if (find_secondary(row)) {
			keep_secondary(secondaries, row);
		} else if (count_unit(&census, import, cp_member_text(row, "Unit"), error)) {
			json_array_append(primaries, row);
		} else {
			return FALSE;
		}
	}
	for (size_t index = 0; index < json_array_size(primaries); index++) {
		g_autofree char *identity = identify(json_array_get(primaries, index));
		const char *name;
		json_t *rows;

		add_primary_row(import, &census, json_array_get(primaries, index));
		stray_count--;
		json_object_foreach(json_object_get(secondaries, identity), name, rows)
		{
			const json_t *row = json_array_get(rows, 0);

			add_secondary(import, name, cp_member_text(row, "Unit"),
				      cp_member_number(row, "Score"));
			stray_count -= json_array_remove(rows, 0) == 0;
		}
	}
	if (stray_count > 0) {
		cp_warn(import->warnings, "rows-skipped",
			"%s: skipped %zu secondary metric%s of a benchmark that has no row.",
			import->name, stray_count, cp_plural(stray_count));
	}
	return TRUE;
}

const cp_import_format cp_jmh_format = {
	.tool = "JMH",
	.owns_document = owns_document,
	.read_document = read_document,
	.headers = headers,
	.objectives = "Score",
	.row_kind = CP_ROWS_RUNS,
	.read_records = read_records,
};
