/* SPDX-License-Identifier: MIT */
#include "table/import/perfstat.h"

#include <math.h>
#include <string.h>

#include "base/config.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "table/import/import.h"
#include "table/typed.h"

/* Only so much of a line is matched, which keeps that quick. */
#define MAX_LINE_LENGTH 4096
#define RUN_HEADING "# started on "
#define JSON_MARK "\"counter-value\""
#define RUNNING_MARK "\"pcnt-running\""
/* The program's own lines may come first. The counts are looked for in these, and in the last. */
#define SAMPLED_LINES 100

/*
 * perf quotes nothing, though an event's name may hold the separator and so, in some locales, may
 * a number. What is fixed is the shape of the fields around the name. "~" stands for the separator.
 */
static const char line_pattern[] =
	"^ *(?:(?<time>\\d+\\.\\d{9}|summary)~)?"
	"(?<place>[SN]\\d+(?:-[A-Z]+\\d+)*(?:-ID\\d+)?~\\d+~|CPU\\d+~|[^~]+-\\d+~)?"
	"(?<value><not counted>|<not supported>|\\d+(?:[.,]\\d+)?)~(?<unit>[^~\\d]*)~"
	"(?<event>[^~].*?)~(?:\\d+[.,]\\d+%~)?(?<runtime>\\d+)~(?<running>\\d+[.,]\\d\\d)(?:~.*)?$";

/* A line of perf's. Its texts belong to the reader. */
typedef struct {
	/* When the interval ended, or "". */
	const char *interval;
	/* The CPU, core or thread, or "". */
	const char *place;
	const char *event;
	const char *value;
	double running_pct;
} event_count;

typedef struct {
	cp_import import;
	/* NULL for JSON. */
	GRegex *pattern;
	char separator;
	cp_config *config;
	GStringChunk *texts;
	/* The event_count since the last comment that set runs apart. */
	GArray *counts;
	/* The place and event of each count in the open row. */
	GHashTable *seen;
	const char *interval;
	size_t run_count;
	size_t stray_lines;
	gboolean is_multiplexed;
} stat_reader;

static void clear_reader(stat_reader *reader)
{
	cp_import_clear(&reader->import);
	g_clear_pointer(&reader->pattern, g_regex_unref);
	cp_config_free(reader->config);
	g_string_chunk_free(reader->texts);
	g_array_unref(reader->counts);
	g_hash_table_unref(reader->seen);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(stat_reader, clear_reader)

/* Returns the start of the next line, and moves past all of it. */
static char *take_line(const char **text, size_t max_length)
{
	const char *start = *text;
	const size_t length = strcspn(start, "\r\n");

	*text += length + (start[length] != '\0');
	return g_strchomp(g_utf8_make_valid(start, MIN(length, max_length)));
}

/* The first lines and the last, less the empty ones and comments. */
static GPtrArray *sample_lines(const char *text)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	const char *last = text + strlen(text);

	while (last > text && g_ascii_isspace(last[-1])) {
		last--;
	}
	while (last > text && last[-1] != '\n') {
		last--;
	}
	while (*text) {
		char *line;

		text = lines->len == SAMPLED_LINES ? MAX(text, last) : text;
		line = take_line(&text, SIZE_MAX);
		if (*line && *line != '#' && lines->len <= SAMPLED_LINES) {
			g_ptr_array_add(lines, line);
		} else {
			g_free(line);
		}
	}
	return lines;
}

static size_t count_fields(const char *line, char separator)
{
	size_t count = 1;

	for (; *line; line++) {
		count += *line == separator;
	}
	return count;
}

/* Whether a line fits, and no line above it has as many fields, as the header of a table would. */
static gboolean has_counts(const GPtrArray *lines, const GRegex *pattern, char separator)
{
	for (size_t index = 0; index < lines->len; index++) {
		const char *line = lines->pdata[index];

		if (g_regex_match_full(pattern, line, (gssize)strnlen(line, MAX_LINE_LENGTH), 0, 0,
				       NULL, NULL)) {
			const size_t width = count_fields(line, separator);
			size_t above = 0;

			while (count_fields(lines->pdata[above], separator) != width) {
				above++;
			}
			return above == index;
		}
	}
	return FALSE;
}

/* The pattern of the counts in a text, or NULL. */
static GRegex *find_pattern(const GPtrArray *lines, char *separator)
{
	for (const char *candidate = ";\t|,"; *candidate; candidate++) {
		g_autoptr(GString) text = g_string_new(line_pattern);
		g_autoptr(GRegex) pattern = NULL;

		g_string_replace(text, "~", (const char[]){'\\', *candidate, '\0'}, 0);
		pattern = g_regex_new(text->str, G_REGEX_RAW, 0, NULL);
		if (has_counts(lines, pattern, *candidate)) {
			*separator = *candidate;
			return g_steal_pointer(&pattern);
		}
	}
	return NULL;
}

static gboolean has_json_counts(const GPtrArray *lines)
{
	for (size_t index = 0; index < lines->len; index++) {
		if (g_strstr_len(lines->pdata[index], MAX_LINE_LENGTH, JSON_MARK)) {
			return TRUE;
		}
	}
	return FALSE;
}

gboolean cp_perf_stat_recognize(const char *text)
{
	g_autoptr(GPtrArray) lines = sample_lines(text);
	char separator;
	g_autoptr(GRegex) pattern = find_pattern(lines, &separator);

	return pattern || has_json_counts(lines) || g_str_has_prefix(text, RUN_HEADING);
}

/* perf writes numbers in the user's locale. */
static double read_number(const char *text)
{
	g_autofree char *plain = g_strdelimit(g_strdup(text), ",", '.');
	double number;

	return cp_parse_number(plain, &number) ? number : NAN;
}

/* Takes the text. */
static const char *keep(stat_reader *reader, char *text)
{
	const char *kept = g_string_chunk_insert_const(reader->texts, text ? text : "");

	g_free(text);
	return kept;
}

static gboolean read_csv_count(stat_reader *reader, const char *line, event_count *count)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(reader->pattern, line, 0, &match)) {
		return FALSE;
	}
	*count = (event_count){
		.interval = keep(reader, g_match_info_fetch_named(match, "time")),
		.place = keep(reader, g_match_info_fetch_named(match, "place")),
		.event = keep(reader, g_match_info_fetch_named(match, "event")),
		.value = keep(reader, g_match_info_fetch_named(match, "value")),
		.running_pct =
			read_number(keep(reader, g_match_info_fetch_named(match, "running"))),
	};
	return TRUE;
}

/* What follows the counts is cut off, since perf does not always close it, or keep it to JSON. */
static json_t *load_count(const char *line)
{
	const char *start = strstr(line, JSON_MARK) ? strchr(line, '{') : NULL;
	const char *last = start ? strstr(start, RUNNING_MARK) : NULL;
	g_autoptr(GString) text = g_string_new(start);

	if (last) {
		last += strlen(RUNNING_MARK);
		last += strspn(last, " :");
		last += strspn(last, G_CSET_DIGITS ".");
		g_string_append_c(g_string_truncate(text, last - start), '}');
	}
	/* A decimal comma has no space after it. */
	for (char *colon = strstr(text->str, "\" : "); colon; colon = strstr(colon + 1, "\" : ")) {
		char *mark = colon + 4 + strspn(colon + 4, G_CSET_DIGITS);

		if (*mark == ',' && g_ascii_isdigit(mark[1])) {
			*mark = '.';
		}
	}
	return json_loads(text->str, JSON_DECODE_INT_AS_REAL, NULL);
}

static gboolean read_json_count(stat_reader *reader, const char *line, event_count *count)
{
	static const char *const places[] = {"cpu",    "core", "cache",  "cluster", "die",
					     "socket", "node", "thread", NULL};
	g_autoptr(json_t) object = load_count(line);
	const char *event = cp_member_text(object, "event");
	const json_t *place = NULL;

	if (!event) {
		return FALSE;
	}
	for (const char *const *key = places; *key && !place; key++) {
		place = json_object_get(object, *key);
	}
	*count = (event_count){
		.interval = keep(reader, cp_text_in(json_object_get(object, "interval"))),
		.place = keep(reader, cp_text_in(place)),
		.event =
			keep(reader, g_strjoin(",", event, cp_member_text(object, "cgroup"), NULL)),
		.value = keep(reader, cp_text_in(json_object_get(object, "counter-value"))),
		.running_pct = cp_member_number(object, "pcnt-running"),
	};
	return TRUE;
}

/* The intervals of one run are not independent, and the `run` column tells the analyses so. */
static void describe_interval(stat_reader *reader, double end_s)
{
	const double last_end_s = g_ascii_strtod(reader->interval, NULL);
	const double begin_s = last_end_s < end_s ? last_end_s : 0;
	g_autofree char *run = NULL;

	reader->run_count += begin_s == 0;
	run = g_strdup_printf("%s#%zu", reader->import.name, reader->run_count);
	cp_import_text(&reader->import, CP_KIND_PLAIN, "run", run);
	cp_import_number(&reader->import, CP_KIND_METRIC, cp_header_name(CP_DURATION_HEADER),
			 rint((end_s - begin_s) * 1e9));
}

static void start_row(stat_reader *reader, const char *interval)
{
	cp_import_add_row(&reader->import);
	g_hash_table_remove_all(reader->seen);
	for (size_t index = 0; index < cp_config_count(reader->config); index++) {
		g_autofree char *header =
			cp_header_for_setting(cp_config_name(reader->config, index));

		cp_import_text(&reader->import, CP_KIND_PLAIN, header,
			       cp_config_value(reader->config, index));
	}
	if (*interval) {
		describe_interval(reader, g_ascii_strtod(interval, NULL));
	}
	reader->interval = interval;
}

static gboolean is_duration(const event_count *count)
{
	return g_str_equal(count->event, "duration_time") ||
	       g_str_has_prefix(count->event, "duration_time:");
}

static char *key_of(const event_count *count)
{
	return g_strconcat(count->place, "\n", count->event, NULL);
}

static void add_count(stat_reader *reader, const event_count *count)
{
	const cp_column_kind kind = is_duration(count) ? CP_KIND_METRIC : CP_KIND_COUNT;
	const char *name = is_duration(count) ? cp_header_name(CP_DURATION_HEADER) : count->event;
	const cp_column *column = cp_import_column(&reader->import, kind, name, CP_COLUMN_NUMBERS);
	/* In an interval that the program slept through, nothing happened. */
	const gboolean is_idle = *count->interval && count->running_pct >= 100 &&
				 g_str_equal(count->value, "<not counted>");
	const double value = is_idle ? 0 : read_number(count->value);
	double so_far;

	/* An event in two groups counted the same things twice. */
	if (!column || isnan(value) || !g_hash_table_add(reader->seen, key_of(count))) {
		return;
	}
	reader->is_multiplexed |= count->running_pct < 100;
	so_far = cp_column_numbers(column)[cp_table_row_count(reader->import.table) - 1];
	cp_import_number(&reader->import, kind, name,
			 isnan(so_far) || is_duration(count) ? value : so_far + value);
}

/* The event that follows a count in its place, or NULL. The reader has each text once. */
static const char *next_event(const event_count *count, const event_count *end)
{
	const event_count *next = count + 1;

	while (next < end && next->place != count->place) {
		next++;
	}
	return next < end ? next->event : NULL;
}

/*
 * Nothing need stand between two runs, and groups may share their first event. So a run starts
 * where the first two events of the run before come again.
 */
static gboolean starts_run(const stat_reader *reader, const event_count *count,
			   const event_count *first, const char *second, const event_count *end)
{
	g_autofree char *key = key_of(count);

	if (count->interval != first->interval ||
	    (is_duration(count) && g_hash_table_contains(reader->seen, key))) {
		return TRUE;
	}
	return count->place == first->place && count->event == first->event &&
	       (second == first->event || next_event(count, end) == second);
}

static void add_rows(stat_reader *reader)
{
	const event_count *counts = (const event_count *)reader->counts->data;
	const event_count *first = NULL;
	const char *second = NULL;

	reader->interval = "";
	for (size_t index = 0; index < reader->counts->len; index++) {
		const event_count *count = &counts[index];
		const event_count *end = counts + reader->counts->len;

		/* The totals of --summary follow the intervals, with that word or with no time. */
		if (g_str_equal(count->interval, "summary") ||
		    (*reader->interval && !*count->interval)) {
			continue;
		}
		if (!first || starts_run(reader, count, first, second, end)) {
			start_row(reader, count->interval);
			first = count;
			second = next_event(count, end);
		}
		add_count(reader, count);
	}
	g_array_set_size(reader->counts, 0);
}

static void read_comment(stat_reader *reader, const char *line)
{
	cp_config *config = strchr(line, '=') ? cp_typed_pairs(line + 1, NULL) : NULL;

	if (config || g_str_has_prefix(line, RUN_HEADING)) {
		add_rows(reader);
	}
	if (config) {
		cp_config_free(reader->config);
		reader->config = config;
	}
}

static void read_line(stat_reader *reader, const char *line)
{
	const char gap[] = {reader->separator, reader->separator, reader->separator, '\0'};
	event_count count;

	if (*line == '#') {
		read_comment(reader, line);
	} else if ((reader->pattern ? read_csv_count : read_json_count)(reader, line, &count)) {
		g_array_append_val(reader->counts, count);
	} else if (*line && !strstr(line, reader->pattern ? gap : "\"metric-")) {
		/* A line without a count may hold one more ratio of those above it. */
		reader->stray_lines++;
	}
}

cp_table *cp_perf_stat_parse(const char *name, const char *text, cp_warnings *warnings,
			     GError **error)
{
	g_autoptr(GPtrArray) lines = sample_lines(text);
	g_auto(stat_reader) reader = {
		.import = cp_import_start(name, warnings),
		.config = cp_config_new(),
		.texts = g_string_chunk_new(MAX_LINE_LENGTH),
		.counts = g_array_new(FALSE, FALSE, sizeof(event_count)),
		.seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};

	reader.pattern = find_pattern(lines, &reader.separator);
	if (!reader.pattern && !has_json_counts(lines)) {
		cp_fail_input(error,
			      "%s comes from perf stat, but holds no counts as CSV or JSON. Run "
			      "`perf stat -x, -o FILE`.",
			      name);
		return NULL;
	}
	while (*text) {
		g_autofree char *line = take_line(&text, MAX_LINE_LENGTH);

		read_line(&reader, line);
	}
	add_rows(&reader);
	if (reader.stray_lines > 0) {
		cp_warn(warnings, "rows-skipped",
			"%s: skipped %zu line%s that perf stat did not write.", name,
			reader.stray_lines, cp_plural(reader.stray_lines));
	}
	if (reader.is_multiplexed) {
		cp_warn(warnings, "multiplexed",
			"%s: some counters ran only part of the time, so perf estimated them. Count "
			"fewer events at once for exact figures.",
			name);
	}
	return cp_import_finish(&reader.import, "perf stat", error);
}
