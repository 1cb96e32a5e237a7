/* SPDX-License-Identifier: MIT */
/* hyperfine's --export-json, which has each run, and --export-csv, which sums them up. */
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "table/import/commands.h"
#include "table/import/formats.h"

#define PARAMETER_PREFIX "parameter_"

static const char *const headers[] = {"command", "mean", "stddev", "user",
				      "system",  "min",  "max",    NULL};

/* By the name that the command has for each. */
static cp_config *list_parameters(const json_t *result, gboolean is_csv)
{
	const json_t *named = is_csv ? result : json_object_get(result, "parameters");
	/* Early versions had at most one, without a name. */
	g_autofree char *only = cp_text_in(json_object_get(result, "parameter"));
	cp_config *parameters = cp_config_new();
	const char *key;
	const json_t *value;

	json_object_foreach((json_t *)named, key, value)
	{
		g_autofree char *text = cp_text_in(value);

		if (!is_csv || g_str_has_prefix(key, PARAMETER_PREFIX)) {
			cp_config_set(parameters, is_csv ? key + strlen(PARAMETER_PREFIX) : key,
				      text ? text : "");
		}
	}
	if (only) {
		cp_config_set(parameters, "parameter", only);
	}
	return parameters;
}

/* One benchmark on its way into the table. */
typedef struct {
	const json_t *result;
	const cp_filled_command *command;
	const char *template;
	cp_column_kind template_kind;
	gboolean is_csv;
} benchmark;

static void start_row(cp_import *import, const benchmark *own)
{
	const cp_config *parameters = own->command->parameters;

	cp_import_add_row(import);
	cp_import_text(import, own->template_kind, "command", own->template);
	for (size_t index = 0; index < cp_config_count(parameters); index++) {
		const char *name = cp_config_name(parameters, index);
		const gboolean has_prefix = own->is_csv ? !json_object_get(own->result, "parameter")
							: g_str_equal(name, "command");
		g_autofree char *header =
			g_strconcat(has_prefix ? PARAMETER_PREFIX : "", name, NULL);

		cp_import_text(import, CP_KIND_OPTION, header, cp_config_value(parameters, index));
	}
	cp_import_benchmark(import, own->command->text);
}

static void add_metrics(cp_import *import, const json_t *result, const char *const *names)
{
	for (; *names; names++) {
		cp_import_number(import, CP_KIND_METRIC, *names, cp_member_number(result, *names));
	}
}

/*
 * The CSV does not say how many runs there were. But the range of n values is at most
 * sqrt(2 (n - 1)) deviations, which gives the fewest that there can have been.
 */
static double count_fewest_runs(const json_t *result)
{
	const double range = (cp_member_number(result, "max") - cp_member_number(result, "min")) /
			     cp_member_number(result, "stddev");

	/* Two runs meet the bound exactly, and rounding must not make them three. */
	return isfinite(range) ? ceil(0.99 + range * range / 2) : 1;
}

static void add_summary(cp_import *import, const benchmark *own)
{
	static const char *const metrics[] = {"median", "user", "system", "min", "max", NULL};
	static const char *const known[] = {"command",    "mean",   "stddev",     "median",
					    "user",       "system", "min",        "max",
					    "parameter*", "times",  "exit_codes", NULL};

	start_row(import, own);
	cp_import_objective(import, "mean", cp_member_number(own->result, "mean"), FALSE);
	cp_import_spread(import, cp_member_number(own->result, "stddev"),
			 count_fewest_runs(own->result));
	add_metrics(import, own->result, metrics);
	cp_import_others(import, own->result, known);
}

static void add_runs(cp_import *import, const benchmark *own)
{
	const json_t *codes = json_object_get(own->result, "exit_codes");
	const json_t *memory = json_object_get(own->result, "memory_usage_byte");
	const json_t *time;
	size_t run;

	json_array_foreach(json_object_get(own->result, "times"), run, time)
	{
		const json_t *code = json_array_get(codes, run);

		start_row(import, own);
		cp_import_objective(import, "times", cp_number_in(time), FALSE);
		/* Old versions kept no codes, and a run that a signal ended may have none. */
		cp_import_text(import, CP_KIND_PLAIN, "status", code ? "killed" : "0");
		cp_import_value(import, CP_KIND_PLAIN, "status", code);
		cp_import_number(import, CP_KIND_METRIC, "memory_usage_byte",
				 cp_number_in(json_array_get(memory, run)));
		/* These are means. In every row, they would pass for runs without any noise. */
		if (run == 0) {
			add_metrics(import, own->result,
				    (const char *const[]){"user", "system", NULL});
		}
	}
}

/* With -n, each set of values may have a name of its own, which is then no further option. */
static gboolean are_only_names(const cp_filled_command *commands, GStrv templates, size_t count)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t index = 0; index < count; index++) {
		g_hash_table_add(seen, g_strconcat("name ", templates[index], NULL));
		g_hash_table_add(seen, cp_config_to_text(commands[index].parameters));
	}
	return count > 1 && g_hash_table_size(seen) == 2 * count;
}

static void read_results(cp_import *import, const json_t *results, gboolean is_csv)
{
	const size_t count = json_array_size(results);
	g_autofree cp_filled_command *commands = g_new(cp_filled_command, count);
	g_auto(GStrv) templates = NULL;
	cp_column_kind kind;

	for (size_t index = 0; index < count; index++) {
		const json_t *result = json_array_get(results, index);
		const char *text = cp_member_text(result, "command");

		commands[index] =
			(cp_filled_command){text ? text : "", list_parameters(result, is_csv)};
	}
	templates = cp_find_templates(commands, count);
	kind = are_only_names(commands, templates, count) ? CP_KIND_NOTE : CP_KIND_OPTION;
	for (size_t index = 0; index < count; index++) {
		const json_t *result = json_array_get(results, index);
		const benchmark own = {result, &commands[index], templates[index], kind, is_csv};

		if (json_array_size(json_object_get(result, "times")) > 0) {
			add_runs(import, &own);
		} else {
			add_summary(import, &own);
		}
		cp_config_free(commands[index].parameters);
	}
}

static gboolean owns_document(const json_t *document)
{
	const json_t *first = json_array_get(json_object_get(document, "results"), 0);

	return cp_member_text(first, "command") && json_object_get(first, "mean") &&
	       json_object_get(first, "user");
}

static gboolean read_document(cp_import *import, const json_t *document,
			      G_GNUC_UNUSED GError **error)
{
	read_results(import, json_object_get(document, "results"), FALSE);
	return TRUE;
}

static gboolean read_records(cp_import *import, const cp_records *records,
			     G_GNUC_UNUSED GError **error)
{
	g_autoptr(json_t) results = json_array();

	for (size_t row = 0; row < cp_records_row_count(records); row++) {
		json_t *result = cp_record_as_object(records, row);

		/* An empty value is a value, as in `-L flag ,--fast`. */
		for (size_t column = 0; column < cp_records_column_count(records); column++) {
			const char *header = cp_records_header(records, column);

			if (g_str_has_prefix(header, PARAMETER_PREFIX) &&
			    !json_object_get(result, header)) {
				cp_json_set_text(result, header, "");
			}
		}
		json_array_append_new(results, result);
	}
	read_results(import, results, TRUE);
	return TRUE;
}

const cp_import_format cp_hyperfine_format = {
	.tool = "hyperfine",
	.owns_document = owns_document,
	.read_document = read_document,
	.headers = headers,
	.objectives = "mean",
	.row_kind = CP_ROWS_RUNS,
	.read_records = read_records,
};
