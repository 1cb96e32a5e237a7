/* SPDX-License-Identifier: MIT */
#include "table/import/perfstat.h"

#include <math.h>
#include <string.h>

#include "base/config.h"
#include "base/error.h"
#include "base/text.h"
#include "table/grid.h"

#define MAX_LINE_LENGTH 4096
#define RUN_HEADING "# started on "

/*
 * perf quotes nothing, though an event's name may hold the separator and so, in some locales, may
 * a number. What is fixed is the shape of the fields around the name. "~" stands for the separator.
 */
static const char line_pattern[] =
	"^ *(?:(?<time>\\d+\\.\\d{9}|summary)~)?"
	"(?<place>[SN]\\d+(?:-[A-Z]+\\d+)*(?:-ID\\d+)?~\\d+~|CPU\\d+~|[^~]+-\\d+~)?"
	"(?<value><not counted>|<not supported>|\\d+(?:[.,]\\d+)?)~(?<unit>[^~\\d]*)~"
	"(?<event>[^~].*?)~(?:\\d+[.,]\\d+%~)?(?<runtime>\\d+)~(?<running>\\d+[.,]\\d\\d)(?:~.*)?$";

typedef struct {
	const char *name;
	cp_table *table;
	cp_config *config;
	/* The place and event of each line of the open row; one seen again starts the next. */
	GHashTable *seen;
	char *interval;
	size_t run_count;
	size_t stray_lines;
	gboolean is_multiplexed;
} stat_reader;

static void clear_reader(stat_reader *reader)
{
	cp_table_free(reader->table);
	cp_config_free(reader->config);
	g_hash_table_unref(reader->seen);
	g_free(reader->interval);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(stat_reader, clear_reader)

/* Returns the next line, cut to a length that keeps matching quick, and moves past it. */
static char *take_line(const char **text)
{
	const char *start = *text;
	const size_t length = strcspn(start, "\n");

	*text += length + (start[length] != '\0');
	return g_strchomp(g_utf8_make_valid(start, MIN(length, MAX_LINE_LENGTH)));
}

/* The pattern that fits the first line that is not a comment, or NULL. */
static GRegex *find_pattern(const char *text)
{
	static const char *const separators[] = {";", "\\t", "\\|", ","};
	g_autofree char *line = take_line(&text);

	while (*text && (*line == '\0' || *line == '#')) {
		g_free(line);
		line = take_line(&text);
	}
	for (size_t index = 0; index < G_N_ELEMENTS(separators); index++) {
		g_autoptr(GString) pattern = g_string_new(line_pattern);
		g_autoptr(GRegex) regex = NULL;

		g_string_replace(pattern, "~", separators[index], 0);
		regex = g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
		if (g_regex_match(regex, line, 0, NULL)) {
			return g_steal_pointer(&regex);
		}
	}
	return NULL;
}

gboolean cp_perf_stat_recognize(const char *text)
{
	g_autoptr(GRegex) regex = find_pattern(text);

	return regex || g_str_has_prefix(text, RUN_HEADING);
}

static double number_in(const GMatchInfo *match, const char *group)
{
	g_autofree char *text = g_match_info_fetch_named(match, group);
	double number;

	return cp_parse_number(g_strdelimit(text, ",", '.'), &number) ? number : NAN;
}

static cp_column *numbers_column(const stat_reader *reader, const char *header)
{
	return cp_table_ensure_column(reader->table, header, CP_COLUMN_NUMBERS);
}

/* The intervals of one run are not independent, and the `run` column tells the analyses so. */
static void describe_interval(stat_reader *reader, size_t row, double end_s)
{
	const double last_end_s = g_ascii_strtod(reader->interval, NULL);
	const double begin_s = last_end_s < end_s ? last_end_s : 0;
	g_autofree char *run = NULL;

	reader->run_count += begin_s == 0;
	run = g_strdup_printf("%s#%zu", reader->name, reader->run_count);
	cp_column_set_text(cp_table_ensure_column(reader->table, "run", CP_COLUMN_TEXT), row, run);
	cp_column_set_number(numbers_column(reader, CP_DURATION_HEADER), row,
			     rint((end_s - begin_s) * 1e9));
}

static void start_row(stat_reader *reader, const char *interval)
{
	const size_t row = cp_table_add_row(reader->table);

	g_hash_table_remove_all(reader->seen);
	for (size_t index = 0; index < cp_config_count(reader->config); index++) {
		const char *name = cp_config_name(reader->config, index);
		g_autofree char *header = cp_header_for_setting(name);

		cp_column_set_text(cp_table_ensure_column(reader->table, header, CP_COLUMN_TEXT),
				   row, cp_config_value(reader->config, index));
	}
	if (*interval) {
		describe_interval(reader, row, g_ascii_strtod(interval, NULL));
	}
	g_free(reader->interval);
	reader->interval = g_strdup(interval);
}

static void add_value(const stat_reader *reader, const char *event, double value)
{
	const size_t row = cp_table_row_count(reader->table) - 1;
	const gboolean is_duration =
		g_str_equal(event, "duration_time") || g_str_has_prefix(event, "duration_time:");
	g_autofree char *header =
		is_duration ? g_strdup(CP_DURATION_HEADER) : cp_header_new(CP_KIND_COUNT, event);
	cp_column *column = numbers_column(reader, header);
	const double so_far = cp_column_numbers(column)[row];

	if (!isnan(value)) {
		cp_column_set_number(column, row,
				     isnan(so_far) || is_duration ? value : so_far + value);
	}
}

static void read_count(stat_reader *reader, const GMatchInfo *match)
{
	g_autofree char *interval = g_match_info_fetch_named(match, "time");
	g_autofree char *place = g_match_info_fetch_named(match, "place");
	g_autofree char *event = g_match_info_fetch_named(match, "event");
	g_autofree char *value = g_match_info_fetch_named(match, "value");
	g_autofree char *key = g_strconcat(place, event, NULL);
	const gboolean ran_throughout = number_in(match, "running") >= 100;
	const gboolean is_in_run = g_hash_table_size(reader->seen) > 0;

	/* The totals of --summary follow the intervals, with that word or with no time at all. */
	if (g_str_equal(interval, "summary") || (is_in_run && *reader->interval && !*interval)) {
		return;
	}
	if (!is_in_run || !g_str_equal(interval, reader->interval) ||
	    g_hash_table_contains(reader->seen, key)) {
		start_row(reader, interval);
	}
	g_hash_table_add(reader->seen, g_steal_pointer(&key));
	reader->is_multiplexed |= !ran_throughout;

	/* In an interval that the program slept through, nothing happened. */
	if (*interval && ran_throughout && g_str_equal(value, "<not counted>")) {
		add_value(reader, event, 0);
	} else {
		add_value(reader, event, number_in(match, "value"));
	}
}

static void read_comment(stat_reader *reader, const char *line)
{
	cp_config *config = strchr(line, '=') ? cp_config_parse(line + 1, NULL) : NULL;

	if (config) {
		cp_config_free(reader->config);
		reader->config = config;
	}
	if (config || g_str_has_prefix(line, RUN_HEADING)) {
		g_hash_table_remove_all(reader->seen);
		*reader->interval = '\0';
	}
}

static void read_line(stat_reader *reader, const GRegex *regex, const char *line)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (*line == '#') {
		read_comment(reader, line);
	} else if (g_regex_match(regex, line, 0, &match)) {
		read_count(reader, match);
	} else if (*line && !strstr(line, ",,,") && !strstr(line, ";;;") && !strstr(line, "|||") &&
		   !strstr(line, "\t\t\t")) {
		/* A line of empty fields holds one more ratio of the counts above it. */
		reader->stray_lines++;
	}
}

cp_table *cp_perf_stat_parse(const char *name, const char *text, cp_warnings *warnings,
			     GError **error)
{
	g_autoptr(GRegex) regex = find_pattern(text);
	g_auto(stat_reader) reader = {
		.name = name,
		.table = cp_table_new(),
		.config = cp_config_new(),
		.seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.interval = g_strdup(""),
	};

	if (!regex) {
		cp_fail_input(error,
			      "%s comes from perf stat, but holds no counts as CSV. Run "
			      "`perf stat -x, -o FILE`.",
			      name);
		return NULL;
	}
	while (*text) {
		g_autofree char *line = take_line(&text);
		const size_t columns = cp_table_column_count(reader.table);

		if (columns > CP_MAX_COLUMNS ||
		    columns * cp_table_row_count(reader.table) > CP_MAX_CELLS) {
			cp_fail_input(error,
				      "%s: a table may have %d columns and %d cells. Split it.",
				      name, CP_MAX_COLUMNS, CP_MAX_CELLS);
			return NULL;
		}
		read_line(&reader, regex, line);
	}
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
	return g_steal_pointer(&reader.table);
}
