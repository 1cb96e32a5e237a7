/* SPDX-License-Identifier: MIT */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/marker.h"
#include "cli/command.h"
#include "lttng-sessions/markers.h"

static const char *const role_names[] = {"minimize", "maximize", "fixed", NULL};

/* The shell has done the quoting, so a word is one pair whatever its value holds. */
static gboolean read_pair(cp_marker *mark, const char *word, GError **error)
{
	const size_t name_length = strcspn(word, "= \t\r\n");
	g_autofree char *name = g_strndup(word, name_length);

	if (name_length == 0 || word[name_length] != '=' || g_str_equal(name, "@")) {
		return cp_fail_usage(error, "Expected name=value, not \"%s\".", word);
	}
	if (cp_config_lookup(mark->pairs, name)) {
		return cp_fail_usage(error, "\"%s\" is given twice; keep one value.", name);
	}
	if (!cp_marker_add_pair(mark, name, word + name_length + 1, error)) {
		return FALSE;
	}
	/* The id and the status are no pairs. */
	if (!cp_config_lookup(mark->pairs, name)) {
		return TRUE;
	}
	if (mark->kind == CP_MARKER_END) {
		return cp_fail_usage(error,
				     "An end takes only id and status. Give %s to `causalperf mark "
				     "metric` before it.",
				     name);
	}
	return mark->kind != CP_MARKER_DESCRIBE || g_strv_contains(role_names, name) ||
	       cp_fail_usage(error, "`describe` takes minimize, maximize and fixed, not %s.", name);
}

static void emit(const cp_markers *markers, const cp_marker *mark)
{
	g_autofree char *config = cp_config_to_text(mark->pairs);

	if (mark->kind == CP_MARKER_BEGIN) {
		markers->begin(mark->id, config);
	} else if (mark->kind == CP_MARKER_END) {
		markers->end(mark->id, mark->status);
	} else if (mark->kind == CP_MARKER_DESCRIBE) {
		markers->describe(config);
	} else {
		for (size_t index = 0; index < cp_config_count(mark->pairs); index++) {
			(mark->kind == CP_MARKER_METRIC ? markers->metric : markers->counter)(
				mark->id, cp_config_name(mark->pairs, index),
				g_ascii_strtod(cp_config_value(mark->pairs, index), NULL));
		}
	}
}

static int run(const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	g_auto(cp_marker) mark = {.id = 1, .pairs = cp_config_new()};
	cp_markers markers;

	if (!cp_marker_set_kind(&mark, invocation->operands[0])) {
		cp_fail_usage(error, "Name the marker first: begin, metric, counter, end or "
				     "describe. For example: causalperf mark begin threads=4");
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
	if (mark.kind == CP_MARKER_BEGIN && !markers.is_recording()) {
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
