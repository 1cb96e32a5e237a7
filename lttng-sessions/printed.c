/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/printed.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/marker.h"
#include "base/text.h"
#include "lttng-sessions/reading.h"

#define MAX_LINE_BYTES 4096
#define ERROR_TAIL_BYTES 300
#define MAX_NAMES 1024
#define HELD_MIB 64
#define HELD_BYTES ((size_t)HELD_MIB << 20)

/* What precedes each piece of output that is held. */
typedef struct {
	int stream;
	unsigned length;
} piece_header;

struct cp_printed {
	cp_warnings *warnings;
	GPtrArray *names;
	GPtrArray *patterns;
	/* The unfinished lines of standard output and standard error. */
	GString *lines[2];
	GString *error_tail;
	cp_table *found;
	/* Output that is yet to be searched. */
	char *held;
	size_t held_length;
};

void cp_printed_free(cp_printed *printed)
{
	if (printed) {
		g_ptr_array_unref(printed->names);
		g_ptr_array_unref(printed->patterns);
		g_string_free(printed->lines[0], TRUE);
		g_string_free(printed->lines[1], TRUE);
		g_string_free(printed->error_tail, TRUE);
		cp_table_free(printed->found);
		if (printed->held != MAP_FAILED) {
			munmap(printed->held, HELD_BYTES);
		}
		g_free(printed);
	}
}

static gboolean add_pattern(cp_printed *printed, const char *text, GError **error)
{
	const size_t name_length = strcspn(text, "= ");
	g_autoptr(GError) cause = NULL;
	GRegex *pattern;

	if (name_length == 0 || text[name_length] != '=') {
		return cp_fail_usage(
			error,
			"--metric takes NAME=REGEX, such as 'rate=([0-9.]+) MB/s', not \"%s\".",
			text);
	}
	pattern = g_regex_new(text + name_length + 1, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, &cause);
	if (!pattern) {
		return cp_fail_usage(error, "Correct --metric \"%s\": %s.", text, cause->message);
	}
	g_ptr_array_add(printed->names, g_strndup(text, name_length));
	g_ptr_array_add(printed->patterns, pattern);
	return TRUE;
}

cp_printed *cp_printed_new(const char *const *patterns, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_printed) printed = g_new0(cp_printed, 1);

	printed->warnings = warnings;
	printed->names = g_ptr_array_new_with_free_func(g_free);
	printed->patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
	printed->lines[0] = g_string_new(NULL);
	printed->lines[1] = g_string_new(NULL);
	printed->error_tail = g_string_new(NULL);
	printed->found = cp_reading_new();
	printed->held = mmap(NULL, HELD_BYTES, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	/* A fork that copied it would be slower, and add to the program's peak memory. */
	if (printed->held != MAP_FAILED) {
		madvise(printed->held, HELD_BYTES, MADV_DONTFORK);
	}
	for (; *patterns; patterns++) {
		if (!add_pattern(printed, *patterns, error)) {
			return NULL;
		}
	}
	return g_steal_pointer(&printed);
}

static void complain_once(cp_printed *printed, const char *problem)
{
	if (!cp_warnings_have(printed->warnings, "unreadable-metric")) {
		cp_warn(printed->warnings, "unreadable-metric",
			"Some of what the program printed was ignored. %s", problem);
	}
}

static void note(cp_printed *printed, cp_column_kind kind, const char *name, const char *text)
{
	g_autofree char *problem = NULL;
	double value;

	if (cp_table_column_count(printed->found) == MAX_NAMES) {
		complain_once(printed, "A run may print " G_STRINGIFY(MAX_NAMES) " names.");
	} else if (cp_parse_number(text, &value)) {
		cp_reading_set(printed->found, kind, name, value);
	} else {
		problem = g_strdup_printf("%s was \"%.40s\", not a number such as 1234.5.", name,
					  text);
		complain_once(printed, problem);
	}
}

static void read_marker(cp_printed *printed, const char *text)
{
	g_auto(cp_marker) marker = {0};
	g_autoptr(GError) cause = NULL;

	if (!cp_marker_parse(&marker, text, &cause)) {
		complain_once(printed, cause->message);
		return;
	}
	if (marker.kind != CP_MARKER_METRIC && marker.kind != CP_MARKER_COUNTER) {
		return;
	}
	for (size_t index = 0; index < cp_config_count(marker.pairs); index++) {
		note(printed, marker.kind == CP_MARKER_METRIC ? CP_KIND_METRIC : CP_KIND_COUNTER,
		     cp_config_name(marker.pairs, index), cp_config_value(marker.pairs, index));
	}
}

static void end_line(cp_printed *printed, GString *line)
{
	static const char metric[] = "causalperf: metric";
	static const char counter[] = "causalperf: counter";
	/* A marker may follow output that had no final newline. */
	const char *marker = memmem(line->str, line->len, metric, strlen(metric));

	marker = marker ? marker : memmem(line->str, line->len, counter, strlen(counter));
	if (marker) {
		read_marker(printed, marker);
	}
	for (size_t index = 0; line->len > 0 && index < printed->patterns->len; index++) {
		const GRegex *pattern = printed->patterns->pdata[index];
		g_autoptr(GMatchInfo) match = NULL;

		if (g_regex_match_full(pattern, line->str, line->len, 0, 0, &match, NULL)) {
			g_autofree char *text =
				g_match_info_fetch(match, g_regex_get_capture_count(pattern) > 0);

			note(printed, CP_KIND_METRIC, printed->names->pdata[index],
			     text ? g_strstrip(text) : "");
		}
	}
	g_string_truncate(line, 0);
}

static void append_keeping_last(GString *text, const char *bytes, size_t length, size_t limit)
{
	const size_t skipped = length > limit ? length - limit : 0;

	g_string_append_len(text, bytes + skipped, length - skipped);
	if (text->len > limit) {
		g_string_erase(text, 0, text->len - limit);
	}
}

/* Without patterns, whole lines that hold no marker need not be looked at one by one. */
static const char *skip_plain_lines(const char *bytes, const char *end)
{
	static const char start[] = "causalperf: ";
	const char *marker = memmem(bytes, end - bytes, start, strlen(start));
	const char *newline = memrchr(bytes, '\n', (marker ? marker : end) - bytes);

	return newline ? newline + 1 : bytes;
}

static void search(cp_printed *printed, int stream, const char *bytes, size_t length)
{
	GString *line = printed->lines[stream == STDERR_FILENO];
	const char *end = bytes + length;

	if (stream == STDERR_FILENO) {
		append_keeping_last(printed->error_tail, bytes, length, ERROR_TAIL_BYTES);
	}
	while (bytes < end) {
		const char *newline = memchr(bytes, '\n', end - bytes);

		append_keeping_last(line, bytes, (newline ? newline : end) - bytes, MAX_LINE_BYTES);
		if (!newline) {
			return;
		}
		end_line(printed, line);
		bytes = printed->patterns->len ? newline + 1 : skip_plain_lines(newline + 1, end);
	}
}

static void search_held(cp_printed *printed)
{
	piece_header header;

	for (size_t place = 0; place < printed->held_length; place += header.length) {
		memcpy(&header, printed->held + place, sizeof(header));
		place += sizeof(header);
		search(printed, header.stream, printed->held + place, header.length);
	}
	printed->held_length = 0;
}

void cp_printed_feed(cp_printed *printed, int stream, const char *bytes, size_t length)
{
	const piece_header header = {stream, (unsigned)length};

	if (printed->held != MAP_FAILED &&
	    printed->held_length + sizeof(header) + length <= HELD_BYTES) {
		memcpy(printed->held + printed->held_length, &header, sizeof(header));
		memcpy(printed->held + printed->held_length + sizeof(header), bytes, length);
		printed->held_length += sizeof(header) + length;
		return;
	}
	if (printed->patterns->len > 0 && !cp_warnings_have(printed->warnings, "much-output")) {
		cp_warn(printed->warnings, "much-output",
			"The program printed over %d MiB, so it waited while --metric was searched for, "
			"and wall_ms is too long. Let it print less, or use cpu_ms.",
			HELD_MIB);
	}
	search_held(printed);
	search(printed, stream, bytes, length);
}

char *cp_printed_finish(cp_printed *printed, cp_table *reading)
{
	char *tail;

	search_held(printed);
	tail = g_utf8_make_valid(printed->error_tail->str, -1);
	end_line(printed, printed->lines[0]);
	end_line(printed, printed->lines[1]);
	cp_reading_copy(reading, printed->found);
	cp_table_free(printed->found);
	printed->found = cp_reading_new();
	g_string_truncate(printed->error_tail, 0);
	return g_strstrip(g_strdelimit(tail, "\r\n\t", ' '));
}
