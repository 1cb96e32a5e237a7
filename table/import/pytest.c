/* SPDX-License-Identifier: MIT */
/* pytest-benchmark's --benchmark-json, which has each round, and --benchmark-save, which may not.
 */
#include <math.h>
#include <string.h>

#include "table/import/formats.h"

/*
 * Rounds that follow each other share noise, and there may be thousands. So they count as this many
 * stretches, which is also the fewest rounds that the plugin runs by default.
 */
#define STRETCH_COUNT 5
/* A longer value is a test's data, not a setting. */
#define MAX_VALUE_LENGTH 80
#define UNSERIALIZABLE "UNSERIALIZABLE["

/* A parameter's value as a setting, or NULL if it has no spelling that holds from run to run. */
static char *spell(const json_t *value)
{
	static const char *const starts[] = {UNSERIALIZABLE "<function ",
					     UNSERIALIZABLE "<built-in function ",
					     UNSERIALIZABLE "<class '"};
	g_autofree char *text = json_is_null(value) ? g_strdup("None") : cp_text_in(value);

	for (size_t index = 0; index < G_N_ELEMENTS(starts); index++) {
		if (g_str_has_prefix(text, starts[index]) && !strstr(text, "<lambda>") &&
		    !strstr(text, "<locals>")) {
			const char *name = text + strlen(starts[index]);

			return g_strndup(name, strcspn(name, " '>"));
		}
	}
	return strlen(text) > MAX_VALUE_LENGTH || strstr(text, " at 0x") ? NULL
									 : g_steal_pointer(&text);
}

/* The test that a case belongs to: its name without the `[100-fast]`. */
static char *name_test(const json_t *benchmark, const char *key)
{
	const char *name = cp_member_text(benchmark, key);

	return name ? g_strndup(name, strcspn(name, "[")) : g_strdup("");
}

/* The tests with a parameter that cannot be spelt. pytest's name for each case is their option. */
static GHashTable *list_opaque_tests(const json_t *benchmarks)
{
	GHashTable *tests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t index = 0; index < json_array_size(benchmarks); index++) {
		const json_t *benchmark = json_array_get(benchmarks, index);
		const json_t *parameters = json_object_get(benchmark, "params");
		gboolean is_opaque = json_object_size(parameters) == 0;
		const char *key;
		const json_t *value;

		json_object_foreach((json_t *)parameters, key, value)
		{
			g_autofree char *text = spell(value);

			is_opaque |= !text;
		}
		if (is_opaque) {
			g_hash_table_add(tests, name_test(benchmark, "fullname"));
		}
	}
	return tests;
}

static void start_row(cp_import *import, const json_t *benchmark, GHashTable *opaque_tests)
{
	g_autofree char *name = name_test(benchmark, "name");
	g_autofree char *module = name_test(benchmark, "fullname");
	const gboolean is_opaque = g_hash_table_contains(opaque_tests, module);
	char *end = g_strrstr(module, "::");
	const char *key;
	const json_t *value;

	*(end ? end : module) = '\0';
	cp_import_add_row(import);
	cp_import_text(import, CP_KIND_FIXED, "module", end ? module : NULL);
	cp_import_text(import, CP_KIND_FIXED, "name", name);
	cp_import_value(import, CP_KIND_OPTION, "param",
			is_opaque ? json_object_get(benchmark, "param") : NULL);
	json_object_foreach(is_opaque ? NULL : json_object_get(benchmark, "params"), key, value)
	{
		g_autofree char *text = spell(value);

		cp_import_text(import, CP_KIND_OPTION, key, text);
	}
	cp_import_benchmark(import, cp_member_text(benchmark, "fullname"));
	cp_import_value(import, CP_KIND_NOTE, "group", json_object_get(benchmark, "group"));
	cp_import_text(import, CP_KIND_PLAIN, "status", "0");
}

static void add_benchmark(cp_import *import, const json_t *benchmark, GHashTable *opaque_tests)
{
	static const char *const metrics[] = {"min", "median", "max", "ops", NULL};
	const json_t *statistics = json_object_get(benchmark, "stats");
	const json_t *rounds = json_object_get(statistics, "data");
	const size_t count = json_array_size(rounds);
	const size_t first_row = cp_table_row_count(import->table);

	for (size_t round = 0; round < MAX(count, 1); round++) {
		start_row(import, benchmark, opaque_tests);
		if (count > 0) {
			/* A round's time is itself the mean of its calls. */
			cp_import_objective(import, "mean",
					    cp_number_in(json_array_get(rounds, round)), FALSE);
			cp_import_run(import,
				      first_row + round * MIN(count, STRETCH_COUNT) / count);
		} else {
			cp_import_objective(import, "mean", cp_member_number(statistics, "mean"),
					    FALSE);
			cp_import_spread(
				import, cp_member_number(statistics, "stddev"),
				MIN(STRETCH_COUNT, cp_member_number(statistics, "rounds")));
		}
		/* In every row, these would pass for rounds without any noise. */
		for (const char *const *name = metrics; round == 0 && *name; name++) {
			cp_import_number(import, CP_KIND_METRIC, *name,
					 cp_member_number(statistics, *name));
		}
		cp_import_others(import, json_object_get(benchmark, "extra_info"),
				 (const char *const[]){"status", NULL});
	}
}

static gboolean owns_document(const json_t *document)
{
	const json_t *benchmarks = json_object_get(document, "benchmarks");

	return json_is_array(benchmarks) &&
	       (json_object_get(json_array_get(benchmarks, 0), "stats") ||
		json_object_get(document, "machine_info"));
}

static gboolean read_document(cp_import *import, const json_t *document,
			      G_GNUC_UNUSED GError **error)
{
	const json_t *benchmarks = json_object_get(document, "benchmarks");
	g_autoptr(GHashTable) opaque_tests = list_opaque_tests(benchmarks);

	for (size_t index = 0; index < json_array_size(benchmarks); index++) {
		add_benchmark(import, json_array_get(benchmarks, index), opaque_tests);
	}
	return TRUE;
}

const cp_import_format cp_pytest_benchmark_format = {
	.tool = "pytest-benchmark",
	.owns_document = owns_document,
	.read_document = read_document,
};
