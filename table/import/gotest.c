/* SPDX-License-Identifier: MIT */
/* Go's benchmark format, as `go test -bench` writes it. */
#include "table/import/gotest.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"

#define PREFIX "Benchmark"
#define FAILURE "--- FAIL: "
#define TIME_UNIT "ns/op"
/* Programs log lines that look like configuration too. */
#define MAX_KEYS 32

typedef struct {
	cp_import import;
	/* Each an object with the `name`, the `config` in force, and `figures` unless it failed. */
	json_t *results;
	json_t *config;
	/* A benchmark that prints something parts its name from its figures. */
	char *pending_name;
} go_reader;

static void clear_reader(go_reader *reader)
{
	cp_import_clear(&reader->import);
	json_decref(reader->results);
	json_decref(reader->config);
	g_free(reader->pending_name);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(go_reader, clear_reader)

gboolean cp_go_test_recognize(const char *text)
{
	/* A CSV cell could hold such a name, but no bare count and figure would follow it. */
	return strstr(text, PREFIX) &&
	       g_regex_match_simple(
		       "^(?:" PREFIX "\\S*+[ \\t]++\\d++[ \\t]++[\\d.e+]++ [^\\s/,;]++/\\w|"
		       "goos: \\w++\\r?\\ngoarch: )|^ ++\\d++\\t *+[\\d.]++ ns/op",
		       text, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0);
}

static GStrv split_words(const char *line)
{
	GStrv words = g_strsplit_set(line, " \t", -1);
	size_t count = 0;

	for (GStrv word = words; *word; word++) {
		if (**word) {
			words[count++] = *word;
		} else {
			g_free(*word);
		}
	}
	words[count] = NULL;
	return words;
}

static gboolean is_figure(const char *word, const char *unit, double *number)
{
	static const char *const odd[] = {"nan", "+inf", "-inf", NULL};
	double other;

	*number = NAN;
	return (cp_parse_number(word, number) || cp_is_among(word, odd)) &&
	       !cp_parse_number(unit, &other);
}

/* A line ends with the iterations, and then each figure with its unit. NULL if it does not. */
static json_t *read_figures(GStrv words)
{
	g_autoptr(json_t) figures = json_object();
	const size_t count = g_strv_length(words);
	size_t first = count;
	double number;

	while (first >= 3 && is_figure(words[first - 2], words[first - 1], &number)) {
		first -= 2;
	}
	if (first == count || words[first - 1][strspn(words[first - 1], G_CSET_DIGITS)] != '\0') {
		return NULL;
	}
	for (; first < count; first += 2) {
		is_figure(words[first], words[first + 1], &number);
		cp_json_set_number(figures, words[first + 1], number);
	}
	return g_steal_pointer(&figures);
}

static gboolean is_name(const char *word)
{
	return g_str_has_prefix(word, PREFIX) && !g_ascii_islower(word[strlen(PREFIX)]);
}

static void add_result(go_reader *reader, const char *name, json_t *figures)
{
	json_array_append_new(reader->results,
			      json_pack("{s:o, s:O, s:O*}", "name", cp_json_text(name), "config",
					reader->config, "figures", figures));
}

/* A benchmark fails with any of its own, and is then listed after it. */
static void add_failure(go_reader *reader, const char *name)
{
	const json_t *last = json_array_get(reader->results, json_array_size(reader->results) - 1);
	g_autofree char *as_parent = g_strconcat(name, "/", NULL);

	if (!last || !g_str_has_prefix(cp_member_text(last, "name"), as_parent)) {
		add_result(reader, name, NULL);
	}
	g_clear_pointer(&reader->pending_name, g_free);
}

/* A line such as `pkg: example.com/demo` describes the results below it. */
static void read_config(go_reader *reader, const char *line)
{
	const size_t length = strspn(line, G_CSET_a_2_z G_CSET_DIGITS "-_");
	g_autofree char *key = g_strndup(line, length);
	g_autofree char *value = NULL;
	json_t *config;

	if (!g_ascii_islower(*line) || !g_str_has_prefix(line + length, ": ") ||
	    (json_object_size(reader->config) >= MAX_KEYS &&
	     !json_object_get(reader->config, key))) {
		return;
	}
	value = g_strstrip(g_strdup(line + length + 1));
	config = json_copy(reader->config);
	cp_json_set_text(config, key, value);
	json_decref(reader->config);
	reader->config = config;
}

static void read_line(go_reader *reader, const char *line)
{
	g_auto(GStrv) words = split_words(line);
	g_autoptr(json_t) figures = read_figures(words);
	const char *failure = strstr(line, FAILURE PREFIX);

	if (failure) {
		g_auto(GStrv) rest = split_words(failure + strlen(FAILURE));

		add_failure(reader, rest[0]);
		return;
	}
	if (is_name(line)) {
		g_free(reader->pending_name);
		reader->pending_name = g_strdup(words[0]);
	} else if (!json_object_get(figures, TIME_UNIT)) {
		/* Anything but a time could be the program's own line. */
		g_clear_pointer(&figures, json_decref);
	}
	if (figures && reader->pending_name) {
		add_result(reader, reader->pending_name, figures);
		g_clear_pointer(&reader->pending_name, g_free);
	} else if (!reader->pending_name || g_str_has_prefix(line, "pkg: ")) {
		read_config(reader, line);
	}
}

/* The `-8` that ends a name, or NULL. */
static const char *find_suffix(const char *name)
{
	const char *dash = strrchr(name, '-');

	return dash && dash[1] && dash[1 + strspn(dash + 1, G_CSET_DIGITS)] == '\0' ? dash : NULL;
}

/*
 * Go adds GOMAXPROCS to each name, unless it is 1. Then the 64 of `size-64` is no such suffix,
 * which shows if some other benchmark never has one. Returns one of the suffixes, or NULL.
 */
static const char *find_usual_suffix(const json_t *results)
{
	g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) with = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const char *suffix = NULL;
	gboolean is_certain = FALSE;

	for (size_t index = 0; index < json_array_size(results); index++) {
		const json_t *result = json_array_get(results, index);
		const char *name = cp_member_text(result, "name");

		if (json_object_get(result, "figures")) {
			g_hash_table_add(all, g_strndup(name, strcspn(name, "/-")));
		}
		if (find_suffix(name)) {
			suffix = find_suffix(name);
			g_hash_table_add(with, g_strndup(name, strcspn(name, "/-")));
			/* A function's name has no dash of its own. */
			is_certain |= !strchr(name, '/');
		}
	}
	return is_certain || g_hash_table_size(with) >= g_hash_table_size(all) ? suffix : NULL;
}

static void add_name(cp_import *import, const char *name, const char *usual_suffix)
{
	const char *suffix = usual_suffix ? find_suffix(name) : NULL;
	g_autofree char *stem = g_strndup(name, suffix ? (size_t)(suffix - name) : strlen(name));
	g_auto(GStrv) parts = g_strsplit(stem, "/", -1);

	cp_import_text(import, CP_KIND_FIXED, "name", parts[0]);
	for (size_t index = 1; parts[index]; index++) {
		cp_import_argument(import, parts[index], strchr(parts[index], '='), index);
	}
	cp_import_text(import, CP_KIND_OPTION, "gomaxprocs",
		       suffix         ? suffix + 1
		       : usual_suffix ? usual_suffix + 1
				      : "1");
	cp_import_benchmark(import, name);
}

/* The time, unless every benchmark has put a figure of its own in its place. */
static const char *choose_objective(const json_t *results)
{
	const char *first = NULL;

	for (size_t index = 0; index < json_array_size(results); index++) {
		json_t *figures = json_object_get(json_array_get(results, index), "figures");

		if (json_object_get(figures, TIME_UNIT)) {
			return TIME_UNIT;
		}
		first = first ? first : json_object_iter_key(json_object_iter(figures));
	}
	return first ? first : TIME_UNIT;
}

static void add_row(cp_import *import, const json_t *result, const char *objective,
		    const char *usual_suffix)
{
	json_t *figures = json_object_get(result, "figures");
	const char *key;
	const json_t *value;

	cp_import_add_row(import);
	/* A benchmark that fails at once is listed without its suffix. */
	add_name(import, cp_member_text(result, "name"),
		 usual_suffix && figures ? "-1" : usual_suffix);
	cp_import_objective(import, objective, cp_member_number(figures, objective),
			    cp_unit_is_rate(objective));
	json_object_foreach(figures, key, value)
	{
		if (!g_str_equal(key, objective)) {
			cp_import_measure(import, key, key, cp_number_in(value));
		}
	}
	cp_import_text(import, CP_KIND_PLAIN, "status", figures ? "0" : "FAIL");
	json_object_foreach(json_object_get(result, "config"), key, value)
	{
		cp_import_value(import, g_str_equal(key, "pkg") ? CP_KIND_FIXED : CP_KIND_NOTE, key,
				value);
	}
}

/* Results of two machines or two commits would be pooled in silence. */
static void warn_of_mixed_configs(const cp_import *import)
{
	for (size_t index = 0; index < cp_table_column_count(import->table); index++) {
		const cp_column *column = cp_table_column(import->table, index);

		if (cp_column_get_kind(column) == CP_KIND_NOTE &&
		    cp_column_level_count(column) > 1 &&
		    !g_str_equal(cp_column_header(column), CP_BENCHMARK_HEADER)) {
			cp_warn(import->warnings, "mixed-runs",
				"%s has results under several values of \"%s\". To keep them apart, "
				"name it with --fixed or --option.",
				import->name, cp_column_name(column));
		}
	}
}

cp_table *cp_go_test_parse(const char *name, const char *text, cp_warnings *warnings,
			   GError **error)
{
	g_auto(go_reader) reader = {cp_import_start(name, warnings), json_array(), json_object(),
				    NULL};
	const char *objective;
	const char *usual_suffix;

	while (*text) {
		g_autofree char *line = g_strndup(text, strcspn(text, "\r\n"));

		text += strlen(line);
		text += *text != '\0';
		read_line(&reader, line);
	}
	objective = choose_objective(reader.results);
	usual_suffix = find_usual_suffix(reader.results);
	for (size_t index = 0; index < json_array_size(reader.results); index++) {
		add_row(&reader.import, json_array_get(reader.results, index), objective,
			usual_suffix);
	}
	warn_of_mixed_configs(&reader.import);
	return cp_import_finish(&reader.import, "go test -bench", error);
}

char *cp_go_test_unwrap(const json_t *documents)
{
	const json_t *first = json_array_get(documents, 0);
	GString *text;

	if (!cp_member_text(first, "Action") || !cp_member_text(first, "Package")) {
		return NULL;
	}
	text = g_string_new(NULL);
	for (size_t index = 0; index < json_array_size(documents); index++) {
		const char *output = cp_member_text(json_array_get(documents, index), "Output");

		g_string_append(text, output ? output : "");
	}
	return g_string_free(text, FALSE);
}
