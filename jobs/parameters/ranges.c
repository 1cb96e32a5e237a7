/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/ranges.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "sink/window-set.h"
#include "table/numerals.h"
#include "table/records.h"

#define DIGITS_OF_A_SECOND 9

static const char *const begin_headers[] = {"begin_ns", "begin_s", "begin", "start_ns",
					    "start_s",  "start",   NULL};
static const char *const end_headers[] = {"end_ns",           "end_s", "end", "duration_ns",
					  CP_DURATION_HEADER, NULL};

typedef struct {
	const char *path;
	const cp_settings *settings;
	const cp_records *records;
	/* The headers in lower case, with `_` for a space, as those with a meaning are compared. */
	GStrv keys;
	size_t begin;
	size_t end;
} range_file;

static gboolean parse_plain_moment(const char *text, cp_moment *moment)
{
	moment->is_offset = cp_parse_duration(text, &moment->ns);
	return moment->is_offset ||
	       g_ascii_string_to_signed(text, 10, G_MININT64 + 1, G_MAXINT64, &moment->ns, NULL);
}

/* A double cannot hold the seconds since the epoch to the nanosecond. */
static gboolean parse_seconds(const char *text, cp_moment *moment)
{
	moment->is_offset = FALSE;
	return cp_parse_scaled(text, DIGITS_OF_A_SECOND, &moment->ns);
}

/* With fewer than nine decimals, it is more likely a time after the first event without its unit.
 */
gboolean cp_parse_moment(const char *text, cp_moment *moment)
{
	const char *point = strchr(text, '.');

	return parse_plain_moment(text, moment) ||
	       (point && strlen(point + 1) == DIGITS_OF_A_SECOND && !strpbrk(point, "eE") &&
		parse_seconds(text, moment));
}

static gboolean read_time(const range_file *file, size_t row, size_t column, cp_moment *moment,
			  GError **error)
{
	const char *header = file->keys[column];
	const char *text = cp_records_cell(file->records, row, column);
	const gboolean is_seconds = g_str_has_suffix(header, "_s") ||
				    (!strchr(header, '_') && text && strchr(text, '.'));

	if (text &&
	    ((is_seconds && parse_seconds(text, moment)) || cp_parse_moment(text, moment))) {
		return TRUE;
	}
	return cp_fail_input(
		error,
		"%s, line %zu: \"%.60s\" is not a time for %s. Write all the digits of "
		"the nanoseconds (a spreadsheet rounds them), or a time after the first "
		"event, such as 1.5s.",
		file->path, cp_records_line(file->records, row), text ? text : "", header);
}

static gboolean is_objective(const cp_settings *settings, const char *name)
{
	return cp_settings_declares(settings, "minimize") &&
	       (g_strv_contains(cp_settings_list(settings, "minimize"), name) ||
		g_strv_contains(cp_settings_list(settings, "maximize"), name));
}

/* A saved table can serve as a file of windows; its events are then counted afresh. */
static gboolean is_measured(const char *header)
{
	const cp_column_kind kind = cp_header_kind(header);

	return cp_kind_is_time(kind) || kind == CP_KIND_COUNT || kind == CP_KIND_SUM ||
	       kind == CP_KIND_RATE || kind == CP_KIND_CALLS;
}

/* What a column is called for cp_window_set_describe(), or NULL if the trace is to supply it. */
static char *name_for(const range_file *file, size_t column)
{
	const char *header = cp_records_header(file->records, column);
	const char *key = file->keys[column];
	const cp_role role = cp_header_role(key);
	const size_t prefix_length = strcspn(key, ".");

	if (g_str_equal(key, "status") || g_str_equal(key, "run")) {
		return g_strdup(key);
	}
	if (role == CP_ROLE_NOTE || g_str_equal(key, "id") || g_strv_contains(begin_headers, key) ||
	    g_strv_contains(end_headers, key) || is_measured(key)) {
		return NULL;
	}
	if (role != CP_ROLE_EVENT || cp_header_kind(key) == CP_KIND_COUNTER) {
		return g_strdup_printf("%.*s%s", (int)prefix_length, key, header + prefix_length);
	}
	return cp_header_new(is_objective(file->settings, header) ? CP_KIND_METRIC : CP_KIND_PLAIN,
			     header);
}

static gboolean read_description(const range_file *file, size_t row, cp_config *description,
				 GError **error)
{
	for (size_t column = 0; column < cp_records_column_count(file->records); column++) {
		g_autofree char *name = name_for(file, column);
		const char *value = cp_records_cell(file->records, row, column);
		double number;

		if (!name || !value) {
			continue;
		}
		if (cp_window_set_takes_number(name) && !cp_parse_number(value, &number)) {
			return cp_fail_input(
				error, "%s, line %zu: %s must be a number, not \"%.60s\".",
				file->path, cp_records_line(file->records, row), name, value);
		}
		cp_config_set(description, name, value);
	}
	return TRUE;
}

static gboolean read_range(const range_file *file, size_t row, cp_time_range *range, GError **error)
{
	if (!read_time(file, row, file->begin, &range->begin, error) ||
	    !read_time(file, row, file->end, &range->end, error)) {
		return FALSE;
	}
	if (strstr(file->keys[file->end], "duration")) {
		range->end = (cp_moment){cp_time_after(range->begin.ns, range->end.ns),
					 range->begin.is_offset};
	}
	/* 0 needs no unit. */
	range->begin.is_offset |= range->begin.ns == 0 && range->end.is_offset;
	if (range->begin.is_offset != range->end.is_offset || range->end.ns <= range->begin.ns) {
		return cp_fail_input(error,
				     "%s, line %zu: a window must end after it begins, and both "
				     "times must have a unit or neither.",
				     file->path, cp_records_line(file->records, row));
	}
	return read_description(file, row, range->description, error);
}

static gboolean find_column(const range_file *file, const char *const *headers, size_t *column,
			    GError **error)
{
	for (const char *const *header = headers; *header; header++) {
		for (*column = 0; file->keys[*column]; (*column)++) {
			if (g_str_equal(file->keys[*column], *header)) {
				return TRUE;
			}
		}
	}
	return cp_fail_input(error,
			     "%s has no column %s. A file of windows needs begin_ns and "
			     "end_ns, or begin_s and end_s.",
			     file->path, headers[0]);
}

static GStrv make_keys(const cp_records *records)
{
	GStrv keys = g_new0(char *, cp_records_column_count(records) + 1);

	for (size_t column = 0; column < cp_records_column_count(records); column++) {
		keys[column] = g_strdelimit(g_ascii_strdown(cp_records_header(records, column), -1),
					    " ", '_');
	}
	return keys;
}

static void clear_range(void *data)
{
	cp_config_free(((cp_time_range *)data)->description);
}

GArray *cp_ranges_read(const cp_settings *settings, cp_warnings *warnings, GError **error)
{
	const char *path = cp_settings_text(settings, "windows");
	g_autoptr(cp_records) records = cp_records_read(path, warnings, error);
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(cp_time_range));
	g_auto(GStrv) keys = records ? make_keys(records) : NULL;
	range_file file = {.path = path, .settings = settings, .records = records, .keys = keys};

	g_array_set_clear_func(ranges, clear_range);
	if (!records || !find_column(&file, begin_headers, &file.begin, error) ||
	    !find_column(&file, end_headers, &file.end, error)) {
		return NULL;
	}
	for (size_t row = 0; row < cp_records_row_count(records); row++) {
		const cp_time_range range = {.description = cp_config_new()};

		g_array_append_val(ranges, range);
		if (!read_range(&file, row, &g_array_index(ranges, cp_time_range, row), error)) {
			return NULL;
		}
	}
	if (ranges->len == 0) {
		cp_fail_input(error, "%s lists no windows. Give a row for each.", path);
		return NULL;
	}
	return g_steal_pointer(&ranges);
}
