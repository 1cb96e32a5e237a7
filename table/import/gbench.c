/* SPDX-License-Identifier: MIT */
/* Google Benchmark's JSON and CSV. Both list each repetition, and then their aggregates. */
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/quantity.h"
#include "base/text.h"
#include "table/import/formats.h"

/* A median may stand between a mean and its deviation. */
#define MAX_STEPS_TO_DEVIATION 2

static const char *const headers[] = {"name", "iterations", "real_time", "cpu_time", NULL};

/* What is not among these is a counter. */
static const char *const own_keys[] = {
	"name",
	"family_index",
	"per_family_instance_index",
	"run_name",
	"run_type",
	"repetitions",
	"repetition_index",
	"threads",
	"aggregate_name",
	"aggregate_unit",
	"iterations",
	"real_time",
	"cpu_time",
	"time_unit",
	"error_occurred",
	NULL,
};

/* The parts of a name that say how it was timed. */
static const char *const timing_parts[] = {
	"min_time:*", "min_warmup_time:*", "iterations:*", "repeats:*",
	"real_time",  "manual_time",       "process_time", NULL,
};

static const char *name_of(const json_t *run)
{
	const char *name = cp_member_text(run, "name");

	return name ? name : "";
}

/* The sign in `block:64`, or in the `block=64` of a name that a program made; but not C++'s `::`.
 */
static const char *find_sign(const char *part)
{
	const char *sign = part + strcspn(part, ":=<(");

	return *sign == '=' || (*sign == ':' && sign[1] != ':') ? sign : NULL;
}

/* The family ends at the first argument, since a fixture or a capture has a slash of its own. */
static void add_name(cp_import *import, const char *name)
{
	g_auto(GStrv) parts = g_strsplit(name, "/", -1);
	g_autoptr(GString) family = g_string_new(parts[0]);
	g_autoptr(GString) timing = g_string_new(NULL);
	size_t argument_count = 0;
	double number;

	cp_import_text(import, CP_KIND_FIXED, "name", family->str);
	for (size_t index = 1; parts[0] && parts[index]; index++) {
		const char *part = parts[index];

		if (cp_matches_any(part, timing_parts)) {
			g_string_append_printf(timing, "%s%s", timing->len ? "/" : "", part);
		} else if (argument_count > 0 || find_sign(part) ||
			   cp_parse_number(part, &number)) {
			cp_import_argument(import, part, find_sign(part), ++argument_count);
		} else {
			g_string_append_printf(family, "/%s", part);
		}
	}
	cp_import_text(import, CP_KIND_FIXED, "name", family->str);
	cp_import_text(import, CP_KIND_FIXED, "timing", timing->len ? timing->str : NULL);
	cp_import_benchmark(import, name);
}

/* The first versions had no unit, and wrote nanoseconds. */
static double nanoseconds_in(const json_t *run, const char *key)
{
	const char *unit = cp_member_text(run, "time_unit");

	return cp_member_number(run, key) * cp_unit_ratio(unit ? unit : "ns", "ns");
}

static gboolean says(const json_t *run, const char *key, const char *word)
{
	g_autofree char *text = cp_text_in(json_object_get(run, key));

	return text && g_ascii_strcasecmp(text, word) == 0;
}

static void add_run(cp_import *import, const json_t *run, const char *name)
{
	const gboolean has_failed = says(run, "error_occurred", "true");

	cp_import_add_row(import);
	add_name(import, name);
	cp_import_objective(import, "real_time",
			    has_failed ? NAN : nanoseconds_in(run, "real_time"), FALSE);
	cp_import_number(import, CP_KIND_METRIC, "cpu_time",
			 has_failed ? NAN : nanoseconds_in(run, "cpu_time"));
	cp_import_text(import, CP_KIND_NOTE, "time_unit", "ns");
	cp_import_value(import, CP_KIND_NOTE, "iterations", json_object_get(run, "iterations"));
	cp_import_text(import, CP_KIND_PLAIN, "status", has_failed ? "error" : "0");
	cp_import_others(import, run, own_keys);
}

/* The mean of a benchmark's repetitions, which the other aggregates follow. */
typedef struct {
	/* The benchmark's name and `_`, or NULL. */
	char *prefix;
	const json_t *deviation;
	double iterations;
} aggregates;

/* CSV and old JSON do not mark aggregates, and a benchmark may itself be called BM_mean. */
static aggregates find_aggregates(const json_t *runs, size_t index)
{
	const json_t *mean = json_array_get(runs, index);
	const char *name = name_of(mean);
	aggregates found = {.iterations = cp_member_number(mean, "iterations")};

	if (!g_str_has_suffix(name, "_mean") || says(mean, "run_type", "iteration")) {
		return found;
	}
	found.prefix = g_strndup(name, strlen(name) - strlen("mean"));
	for (size_t step = 1; step <= MAX_STEPS_TO_DEVIATION; step++) {
		const json_t *later = json_array_get(runs, index + step);
		const double iterations = cp_member_number(later, "iterations");
		g_autofree char *wanted = g_strconcat(found.prefix, "stddev", NULL);

		if (g_str_equal(name_of(later), wanted) &&
		    (iterations == found.iterations || iterations == 0)) {
			found.deviation = later;
		}
	}
	if (!found.deviation && !says(mean, "run_type", "aggregate")) {
		g_clear_pointer(&found.prefix, g_free);
	}
	return found;
}

static gboolean is_aggregate(const json_t *run, const aggregates *last)
{
	const char *name = name_of(run);

	if (json_object_get(run, "run_type")) {
		return says(run, "run_type", "aggregate");
	}
	if (!(cp_member_number(run, "iterations") > 0) &&
	    (g_str_has_suffix(name, "_BigO") || g_str_has_suffix(name, "_RMS"))) {
		return TRUE;
	}
	return last->prefix && g_str_has_prefix(name, last->prefix) &&
	       (run == last->deviation || cp_member_number(run, "iterations") == last->iterations);
}

/* With --benchmark_report_aggregates_only, a mean and its deviation are all that there is. */
static void add_mean(cp_import *import, const json_t *mean, const aggregates *found,
		     GHashTable *seen)
{
	g_autofree char *name = g_strndup(found->prefix, strlen(found->prefix) - 1);
	/* An aggregate's iterations are its repetitions, except in old versions, where this has 0.
	 */
	const double count = cp_member_number(found->deviation, "iterations");

	if (!g_hash_table_contains(seen, name)) {
		add_run(import, mean, name);
		cp_import_spread(import, nanoseconds_in(found->deviation, "real_time"),
				 fmax(count, 2));
	}
}

/* SkipWithMessage() is `skipped` in JSON, and an error that did not occur in CSV. */
static gboolean is_result(const json_t *run, gboolean needs_unit)
{
	return says(run, "error_occurred", "true") ||
	       (!says(run, "skipped", "true") && *name_of(run) &&
		!isnan(nanoseconds_in(run, "real_time")) &&
		(!needs_unit || json_object_get(run, "time_unit")));
}

static void read_runs(cp_import *import, const json_t *runs, gboolean needs_unit)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	aggregates last = {0};
	const json_t *skipped = NULL;
	size_t skipped_count = 0;

	for (size_t index = 0; index < json_array_size(runs); index++) {
		const json_t *run = json_array_get(runs, index);
		const aggregates found = find_aggregates(runs, index);

		if (found.prefix) {
			g_free(last.prefix);
			last = found;
			add_mean(import, run, &found, seen);
		} else if (is_aggregate(run, &last)) {
			continue;
		} else if (is_result(run, needs_unit)) {
			g_hash_table_add(seen, (char *)name_of(run));
			add_run(import, run, name_of(run));
		} else if (skipped_count++ == 0) {
			skipped = run;
		}
	}
	g_free(last.prefix);
	if (skipped_count > 0) {
		cp_warn(import->warnings, "rows-skipped",
			"%s: skipped %zu row%s without a time, such as \"%.80s\".", import->name,
			skipped_count, cp_plural(skipped_count), name_of(skipped));
	}
}

static gboolean owns_document(const json_t *document)
{
	const json_t *runs = json_object_get(document, "benchmarks");
	const json_t *first = json_array_get(runs, 0);

	return json_is_array(runs) &&
	       (json_object_get(first, "real_time") || json_object_get(first, "run_type") ||
		(!first && json_object_get(document, "context")));
}

static gboolean read_document(cp_import *import, const json_t *document,
			      G_GNUC_UNUSED GError **error)
{
	read_runs(import, json_object_get(document, "benchmarks"), FALSE);
	return TRUE;
}

static gboolean read_records(cp_import *import, const cp_records *records,
			     G_GNUC_UNUSED GError **error)
{
	const gboolean has_units = cp_records_find(records, "time_unit") >= 0;
	g_autoptr(json_t) runs = json_array();

	for (size_t row = 0; row < cp_records_row_count(records); row++) {
		json_array_append_new(runs, cp_record_as_object(records, row));
	}
	if (!has_units) {
		cp_warn(import->warnings, "unit-assumed",
			"%s has no column time_unit, so its times were taken for nanoseconds.",
			import->name);
	}
	read_runs(import, runs, has_units);
	return TRUE;
}

const cp_import_format cp_google_benchmark_format = {
	.tool = "Google Benchmark",
	.owns_document = owns_document,
	.read_document = read_document,
	.headers = headers,
	.objectives = "real_time",
	.row_kind = CP_ROWS_NAMES,
	.read_records = read_records,
};
