/* SPDX-License-Identifier: MIT */
#include "base/marker.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

#define PREFIX "causalperf:"
#define BLANKS " \t\r\n"

static const char *const verbs[] = {
	[CP_MARKER_BEGIN] = "begin",       [CP_MARKER_METRIC] = "metric",
	[CP_MARKER_COUNTER] = "counter",   [CP_MARKER_END] = "end",
	[CP_MARKER_DESCRIBE] = "describe", NULL,
};

gboolean cp_text_is_marker(const char *text)
{
	if (!text) {
		return FALSE;
	}
	while (g_ascii_isspace(*text)) {
		text++;
	}
	return *text == PREFIX[0] && g_str_has_prefix(text, PREFIX);
}

gboolean cp_marker_set_kind(cp_marker *marker, const char *verb)
{
	for (size_t kind = 0; verb && verbs[kind]; kind++) {
		if (g_str_equal(verb, verbs[kind])) {
			marker->kind = (cp_marker_kind)kind;
			return TRUE;
		}
	}
	return FALSE;
}

gboolean cp_marker_add_pair(cp_marker *marker, const char *name, const char *value, GError **error)
{
	gboolean is_measure = marker->kind == CP_MARKER_METRIC || marker->kind == CP_MARKER_COUNTER;
	gint64 status;
	double number;

	if (g_str_equal(name, "id")) {
		marker->has_id = TRUE;
		return g_ascii_string_to_unsigned(value, 10, 0, G_MAXUINT64, &marker->id, NULL) ||
		       cp_fail_usage(error, "The id must be a whole number, 0 or more.");
	}
	if (g_str_equal(name, "status")) {
		if (marker->kind != CP_MARKER_END) {
			return cp_fail_usage(error, "The name \"status\" is kept for end markers.");
		}
		if (!g_ascii_string_to_signed(value, 10, G_MININT32, G_MAXINT32, &status, NULL)) {
			return cp_fail_usage(error, "The status must be a whole number.");
		}
		marker->status = (int)status;
		return TRUE;
	}
	if (is_measure && !cp_parse_number(value, &number)) {
		g_autofree char *excerpt = g_utf8_make_valid(value, (gssize)strnlen(value, 40));

		return cp_fail_usage(
			error, "The value of \"%s\" must be a number such as 1.5, not \"%s\".",
			name, excerpt);
	}
	cp_config_set(marker->pairs, name, value);
	return TRUE;
}

static gboolean read_marker(cp_marker *marker, const char *text, GError **error)
{
	g_autofree char *words = NULL;
	g_autofree char *verb = NULL;
	g_autoptr(cp_config) pairs = NULL;

	if (!cp_text_is_marker(text)) {
		return cp_fail_input(error, "It must start with \"" PREFIX "\".");
	}
	if (strnlen(text, CP_MARKER_MAX_BYTES + 1) > CP_MARKER_MAX_BYTES) {
		return cp_fail_input(error, "It is longer than %d bytes.", CP_MARKER_MAX_BYTES);
	}
	words = g_strstrip(g_strdup(strstr(text, PREFIX) + strlen(PREFIX)));
	verb = g_strndup(words, strcspn(words, BLANKS));
	if (!cp_marker_set_kind(marker, verb)) {
		return cp_fail_input(error,
				     "It must start with begin, metric, counter, end or describe.");
	}
	pairs = cp_config_parse(words + strlen(verb), error);
	if (!pairs) {
		return FALSE;
	}
	for (size_t index = 0; index < cp_config_count(pairs); index++) {
		if (!cp_marker_add_pair(marker, cp_config_name(pairs, index),
					cp_config_value(pairs, index), error)) {
			return FALSE;
		}
	}
	return TRUE;
}

gboolean cp_marker_parse(cp_marker *marker, const char *text, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autofree char *excerpt = NULL;

	*marker = (cp_marker){.pairs = cp_config_new()};
	if (read_marker(marker, text, &cause)) {
		return TRUE;
	}
	cp_marker_clear(marker);
	excerpt = g_strstrip(g_utf8_make_valid(text, (gssize)strnlen(text, 100)));
	return cp_fail_input(error, "Cannot read the marker \"%s\". %s", excerpt, cause->message);
}

void cp_marker_clear(cp_marker *marker)
{
	g_clear_pointer(&marker->pairs, cp_config_free);
}
