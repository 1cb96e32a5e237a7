/* SPDX-License-Identifier: MIT */
#include <stdlib.h>
#include <string.h>

#include "base/config.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "lttng-sessions/markers.h"

typedef enum {
	MARKER_BEGIN,
	MARKER_METRIC,
	MARKER_COUNTER,
	MARKER_END,
	MARKER_DESCRIBE,
} marker_kind;

static const char *const kind_names[] = {"begin", "metric", "counter", "end", "describe", NULL};
static const char *const role_names[] = {"minimize", "maximize", "fixed", NULL};

typedef struct {
	marker_kind kind;
	guint64 id;
	gint64 status;
	/* All pairs but `id` and `status`. */
	cp_config *pairs;
} marker;

static gboolean read_kind(marker *mark, const char *word, GError **error)
{
	for (mark->kind = MARKER_BEGIN; word && kind_names[mark->kind]; mark->kind++) {
		if (g_str_equal(word, kind_names[mark->kind])) {
			return TRUE;
		}
	}
	return cp_fail_usage(error, "Name the marker first: begin, metric, counter, end or "
				    "describe. For example: causalperf mark begin threads=4");
}

static gboolean check_value(marker_kind kind, const char *name, const char *value, GError **error)
{
	double number;

	if (kind == MARKER_END) {
		return cp_fail_usage(error,
				     "An end takes only id and status. Give %s to `causalperf mark "
				     "metric` before it.",
				     name);
	}
	if (kind == MARKER_DESCRIBE && !g_strv_contains(role_names, name)) {
		return cp_fail_usage(
			error, "`describe` takes minimize, maximize and fixed, not %s.", name);
	}
	if ((kind == MARKER_METRIC || kind == MARKER_COUNTER) && !cp_parse_number(value, &number)) {
		return cp_fail_usage(error, "The %s %s must be a number such as 1.5, not \"%s\".",
				     kind_names[kind], name, value);
	}
	return TRUE;
}

/* The shell has done the quoting, so a word is one pair whatever its value holds. */
static gboolean read_pair(marker *mark, const char *word, GError **error)
{
	const size_t name_length = strcspn(word, "= \t\r\n");
	g_autofree char *name = g_strndup(word, name_length);
	const char *value = word + name_length + 1;

	if (name_length == 0 || word[name_length] != '=' || g_str_equal(name, "@")) {
		return cp_fail_usage(error, "Expected name=value, not \"%s\".", word);
	}
	if (g_str_equal(name, "id")) {
		return g_ascii_string_to_unsigned(value, 10, 0, G_MAXUINT64, &mark->id, NULL) ||
		       cp_fail_usage(error, "The id must be a whole number, not \"%s\".", value);
	}
	if (g_str_equal(name, "status")) {
		return (mark->kind == MARKER_END &&
			g_ascii_string_to_signed(value, 10, G_MININT32, G_MAXINT32, &mark->status,
						 NULL)) ||
		       cp_fail_usage(error, "Only an end has a status, which is a whole number.");
	}
	if (cp_config_lookup(mark->pairs, name)) {
		return cp_fail_usage(error, "\"%s\" is given twice; keep one value.", name);
	}
	cp_config_set(mark->pairs, name, value);
	return check_value(mark->kind, name, value, error);
}

static void emit(const cp_markers *markers, const marker *mark)
{
	g_autofree char *config = cp_config_to_text(mark->pairs);

	if (mark->kind == MARKER_BEGIN) {
		markers->begin(mark->id, config);
	} else if (mark->kind == MARKER_END) {
		markers->end(mark->id, (int32_t)mark->status);
	} else if (mark->kind == MARKER_DESCRIBE) {
		markers->describe(config);
	} else {
		for (size_t index = 0; index < cp_config_count(mark->pairs); index++) {
			(mark->kind == MARKER_METRIC ? markers->metric : markers->counter)(
				mark->id, cp_config_name(mark->pairs, index),
				g_ascii_strtod(cp_config_value(mark->pairs, index), NULL));
		}
	}
}

static int run(const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_config) pairs = cp_config_new();
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	marker mark = {.id = 1, .pairs = pairs};
	cp_markers markers;

	if (!read_kind(&mark, invocation->operands[0], error)) {
		return EXIT_FAILURE;
	}
	for (char **word = invocation->operands + 1; *word; word++) {
		if (!read_pair(&mark, *word, error)) {
			return EXIT_FAILURE;
		}
	}
	if (!cp_markers_load(&markers, error)) {
		return EXIT_FAILURE;
	}
	/* A script should also work untraced, so this is no error. */
	if (mark.kind == MARKER_BEGIN && !markers.is_recording()) {
		cp_warn(warnings, "not-recording",
			"No running LTTng session records the markers. In one, run `lttng "
			"enable-event --userspace 'causalperf:*'` and `lttng start`.");
	}
	emit(&markers, &mark);
	cp_print_warnings(warnings);
	return EXIT_SUCCESS;
}

static const cp_parameter *const parameters[] = {NULL};

static const cp_synopsis synopsis = {
	.name = "mark",
	.summary = "Put a marker in a running LTTng session, from a shell",
	.operands = "begin|metric|counter|end|describe [NAME=VALUE]...",
	.description =
		"`begin` takes the window's configuration, `metric` and `counter` take numbers, `end` "
		"takes status=N (0, the default, is success), and `describe` takes "
		"minimize=NAME,..., maximize=NAME,... and fixed=NAME,... as defaults for the analyses.\n"
		"Windows that are open at the same time each need their own id=N, such as id=$$, on "
		"all their markers.",
	.parameters = parameters,
};

const cp_command cp_mark_command = {.synopsis = &synopsis, .main = run};
