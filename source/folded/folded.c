/* SPDX-License-Identifier: MIT */
#include "source/folded/folded.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "source/bytes.h"

#define VERSION_COMMENT "# causalperf samples v"
#define PERIOD_COMMENT "# period_ns="
#define SOURCE_COMMENT "# source="
/* Ours end with it, so that a file that was cut between two lines is noticed. */
#define END_COMMENT "# end"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define SNIFFED_BYTES 8192
#define MAX_LINE_BYTES (16 << 20)
/* Sums stay finite, and exact enough. */
#define MAX_AMOUNT 1e18
/* The kernel's timer samples at most every 10 us. */
#define LEAST_PERIOD_NS 10000

/* No comment ends in a space and a number, which other programs would take for a stack. */
static const char *const flaw_comments[] = {
	[CP_SAMPLES_TRUNCATED] = "# truncated=",
	[CP_SAMPLES_THROTTLED] = "# throttled=",
	[CP_SAMPLES_LOST] = "# lost=",
};

/* A stack has thousands of bytes, and g_str_hash() takes them one by one. */
static guint hash_stack(const void *stack)
{
	const char *rest = stack;
	uint64_t hash = 0;
	uint64_t word;

	for (size_t left = strlen(rest); left >= sizeof(word); left -= sizeof(word)) {
		memcpy(&word, rest, sizeof(word));
		rest += sizeof(word);
		/* 2^64 over the golden ratio, as in Knuth's multiplicative hashing. */
		hash = ((hash >> 32) ^ hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	}
	return (hash >> 32) ^ g_str_hash(rest);
}

cp_folded *cp_folded_new(void)
{
	cp_folded *folded = g_new0(cp_folded, 1);

	folded->stacks = g_hash_table_new_full(hash_stack, g_str_equal, g_free, g_free);
	folded->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return folded;
}

void cp_folded_free(cp_folded *folded)
{
	if (folded) {
		g_hash_table_unref(folded->stacks);
		g_hash_table_unref(folded->sources);
		g_free(folded);
	}
}

double *cp_folded_ensure(cp_folded *folded, const char *stack)
{
	double *sum = g_hash_table_lookup(folded->stacks, stack);

	if (!sum) {
		sum = g_new0(double, 1);
		g_hash_table_insert(folded->stacks, g_strdup(stack), sum);
	}
	return sum;
}

void cp_folded_add(cp_folded *folded, const char *stack, double samples)
{
	*cp_folded_ensure(folded, stack) += samples;
}

void cp_folded_merge(cp_folded *folded, const cp_folded *part)
{
	GHashTableIter entries;
	void *key;
	void *value;

	if (g_hash_table_size(folded->stacks) == 0) {
		folded->period_ns = part->period_ns;
	}
	for (g_hash_table_iter_init(&entries, part->stacks);
	     g_hash_table_iter_next(&entries, &key, &value);) {
		cp_folded_add(folded, key,
			      *(double *)value * (folded->period_ns * part->period_ns > 0
							  ? part->period_ns / folded->period_ns
							  : 1));
	}
	for (g_hash_table_iter_init(&entries, part->sources);
	     g_hash_table_iter_next(&entries, &key, &value);) {
		g_hash_table_insert(folded->sources, g_strdup(key), g_strdup(value));
	}
	for (cp_sample_flaw flaw = 0; flaw < CP_SAMPLE_FLAW_COUNT; flaw++) {
		folded->flaws[flaw] += part->flaws[flaw];
	}
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char **sorted_keys(GHashTable *table)
{
	guint count;
	const char **keys = (const char **)g_hash_table_get_keys_as_array(table, &count);

	qsort(keys, count, sizeof(*keys), compare_texts);
	return keys;
}

const char **cp_folded_list(const cp_folded *folded)
{
	return sorted_keys(folded->stacks);
}

double cp_folded_samples(const cp_folded *folded, const char *stack)
{
	return *(const double *)g_hash_table_lookup(folded->stacks, stack);
}

static gboolean parse_amount(const char *text, double *amount)
{
	return cp_parse_number(text, amount) && *amount >= 0 && *amount <= MAX_AMOUNT;
}

/* Cuts the count off a line, which must have a stack before it. */
static gboolean split_line(char *line, double *samples)
{
	char *count = line + strlen(line);

	while (count > line && !g_ascii_isspace(count[-1])) {
		count--;
	}
	if (count == line || !parse_amount(count, samples)) {
		return FALSE;
	}
	count[-1] = '\0';
	return *g_strchomp(line) != '\0';
}

/* A stack may start with #, as Ruby's anonymous classes do, but hardly with a space after it. */
static gboolean is_comment(const char *line)
{
	return *line == '\0' || (line[0] == '#' && (line[1] == ' ' || line[1] == '\0'));
}

gboolean cp_has_folded_name(const char *path)
{
	return g_str_has_suffix(path, ".folded") || g_str_has_suffix(path, ".collapsed");
}

static gboolean starts_as_folded(const char *start)
{
	g_auto(GStrv) lines = g_strsplit(start, "\n", -1);
	gboolean has_call = FALSE;
	double samples;

	/* The last line may be cut. */
	for (char **line = lines; line[0] && line[1]; line++) {
		if (is_comment(g_strstrip(*line))) {
			continue;
		}
		if (!split_line(*line, &samples)) {
			return FALSE;
		}
		has_call |= strchr(*line, ';') != NULL;
	}
	return has_call || g_str_has_prefix(start, VERSION_COMMENT);
}

gboolean cp_is_folded_file(const char *path)
{
	char start[SNIFFED_BYTES + 1] = "";
	FILE *file;

	if (cp_has_folded_name(path)) {
		return TRUE;
	}
	/* Reading a pipe would use up its data. */
	file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_fopen(path, "rbe") : NULL;
	if (file) {
		start[fread(start, 1, SNIFFED_BYTES, file)] = '\0';
		fclose(file);
	}
	return starts_as_folded(start);
}

typedef struct {
	cp_folded *folded;
	gboolean awaits_end;
} folded_parser;

/* These return what is wrong with the line, or NULL. */

static const char *read_comment(folded_parser *parser, const char *line)
{
	const char *equals = strchr(line, '=');
	const char *tab = strchr(line, '\t');
	double amount;

	if (g_str_has_prefix(line, VERSION_COMMENT)) {
		parser->awaits_end = TRUE;
		return g_str_equal(line, VERSION_COMMENT G_STRINGIFY(CP_FOLDED_VERSION))
			       ? NULL
			       : "names a version of the format that needs a newer causalperf";
	}
	parser->awaits_end &= !g_str_equal(line, END_COMMENT);
	if (g_str_has_prefix(line, PERIOD_COMMENT) &&
	    !parse_amount(equals + 1, &parser->folded->period_ns)) {
		return "has a period that is not a number of nanoseconds";
	}
	if (g_str_has_prefix(line, SOURCE_COMMENT) && tab) {
		g_hash_table_insert(parser->folded->sources,
				    g_strndup(equals + 1, tab - equals - 1), g_strdup(tab + 1));
	}
	for (size_t flaw = 0; flaw < CP_SAMPLE_FLAW_COUNT; flaw++) {
		if (g_str_has_prefix(line, flaw_comments[flaw]) &&
		    parse_amount(equals + 1, &amount)) {
			parser->folded->flaws[flaw] += (uint64_t)amount;
		}
	}
	return NULL;
}

static const char *read_stack(cp_folded *folded, char *line)
{
	size_t depth = 1;
	double samples;

	if (!split_line(line, &samples)) {
		return "is not a stack and its count, such as \"main;parse 12\"";
	}
	for (const char *letter = line; *letter; letter++) {
		depth += *letter == ';';
	}
	if (depth > CP_MAX_STACK_DEPTH) {
		return "has more than " G_STRINGIFY(CP_MAX_STACK_DEPTH) " frames";
	}
	if (samples > 0) {
		cp_folded_add(folded, line, samples);
	}
	return NULL;
}

static const char *read_line(folded_parser *parser, const char *start, size_t length)
{
	g_autofree char *line = NULL;

	if (memchr(start, '\0', length)) {
		return "is not text";
	}
	if (length > MAX_LINE_BYTES) {
		return "is longer than 16 MiB";
	}
	line = g_strstrip(g_utf8_make_valid(start, (gssize)length));
	return is_comment(line) ? read_comment(parser, line) : read_stack(parser->folded, line);
}

/*
 * stackcollapse-perf.pl adds up the samples' periods. Those of a clock are nanoseconds, and show as
 * a large divisor of every count.
 */
static void find_period(cp_folded *folded)
{
	g_autoptr(GList) amounts = g_hash_table_get_values(folded->stacks);
	uint64_t divisor = 0;

	for (const GList *item = amounts; item; item = item->next) {
		const double amount = *(const double *)item->data;
		uint64_t other = amount == floor(amount) && amount <= MAX_AMOUNT ? amount : 1;

		while (other != 0) {
			const uint64_t rest = divisor % other;

			divisor = other;
			other = rest;
		}
	}
	/* One count is its own divisor. */
	if (divisor >= LEAST_PERIOD_NS && amounts->next) {
		folded->period_ns = (double)divisor;
		for (const GList *item = amounts; item; item = item->next) {
			*(double *)item->data /= folded->period_ns;
		}
	}
}

cp_folded *cp_folded_parse(const char *name, const char *text, size_t length, GError **error)
{
	const size_t mark_length = strlen(BYTE_ORDER_MARK);
	g_autoptr(cp_folded) folded = cp_folded_new();
	folded_parser parser = {.folded = folded};
	size_t offset = length >= mark_length && memcmp(text, BYTE_ORDER_MARK, mark_length) == 0
				? mark_length
				: 0;
	const char line_end = memchr(text, '\n', length) ? '\n' : '\r';

	for (size_t number = 1; offset < length; number++) {
		const char *end = memchr(text + offset, line_end, length - offset);
		const size_t size = end ? (size_t)(end - text) - offset : length - offset;
		const char *problem = read_line(&parser, text + offset, size);

		if (problem) {
			cp_fail_input(error, "Line %zu of %s %s. Fold the stacks again.", number,
				      name, problem);
			return NULL;
		}
		offset += size + 1;
	}
	if (parser.awaits_end ||
	    (folded->period_ns == 0 && g_hash_table_size(folded->stacks) == 0)) {
		cp_fail_input(error, "%s %s. Copy or record it again.", name,
			      parser.awaits_end ? "is cut short" : "holds no stacks");
		return NULL;
	}
	if (folded->period_ns == 0) {
		find_period(folded);
	}
	return g_steal_pointer(&folded);
}

cp_folded *cp_folded_read(const char *path, GError **error)
{
	g_autoptr(GMappedFile) file = cp_map_file(path, error);

	return file ? cp_folded_parse(path, g_mapped_file_get_contents(file),
				      g_mapped_file_get_length(file), error)
		    : NULL;
}

GString *cp_folded_format(const cp_folded *folded)
{
	g_autofree const char **stacks = sorted_keys(folded->stacks);
	g_autofree const char **functions = sorted_keys(folded->sources);
	GString *text = g_string_new(VERSION_COMMENT G_STRINGIFY(CP_FOLDED_VERSION) "\n");
	char number[G_ASCII_DTOSTR_BUF_SIZE];

	g_string_append_printf(text, PERIOD_COMMENT "%s\n",
			       cp_format_number(folded->period_ns, number));
	for (size_t flaw = 0; flaw < CP_SAMPLE_FLAW_COUNT; flaw++) {
		if (folded->flaws[flaw] > 0) {
			g_string_append_printf(text, "%s%" PRIu64 "\n", flaw_comments[flaw],
					       folded->flaws[flaw]);
		}
	}
	for (const char **function = functions; *function; function++) {
		g_string_append_printf(
			text, SOURCE_COMMENT "%s\t%s\n", *function,
			(const char *)g_hash_table_lookup(folded->sources, *function));
	}
	for (const char **stack = stacks; *stack; stack++) {
		g_string_append_printf(text, "%s %s\n", *stack,
				       cp_format_number(cp_folded_samples(folded, *stack), number));
	}
	return g_string_append(text, END_COMMENT "\n");
}
