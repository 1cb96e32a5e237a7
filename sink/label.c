/* SPDX-License-Identifier: MIT */
#include "sink/label.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/error.h"
#include "table/table.h"
#include "table/typed.h"

#define MAX_FILE_BYTES (1 << 20)
/* A label may be on a file or a session, or on the folder that holds it. */
#define MAX_STEPS_UP 1

/* What tracers add to a name: an extension, or LTTng's date and time. */
#define NAME_SUFFIX                                                                                \
	"(\\.perf)?\\.(data|dat|csv|json|jsonl|txt|stat|folded|collapsed)$|-[0-9]{8}-[0-9]{6}$"
#define LTTNG_FOLDERS "(/archives/[^/]+)?/(kernel|ust(/uid/[^/]+/[^/]+|/pid/[^/]+)?)$"

static char *without(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

	return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

static gboolean name_has_pairs(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return strchr(name, '=') != NULL;
}

static void read_name(cp_config *config, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *stem = without(NAME_SUFFIX, name);
	g_auto(GStrv) pieces = g_strsplit(stem, ",", -1);

	for (char **piece = pieces; *piece; piece++) {
		char *equals = strchr(*piece, '=');

		/* `run` only tells the repeats of one configuration apart. */
		if (equals && equals != *piece && !g_str_has_prefix(*piece, "run=")) {
			*equals = '\0';
			cp_config_set(config, *piece, equals + 1);
		}
	}
}

static char *find_file(const char *folder)
{
	static const char *const names[] = {CP_LABEL_FILE, "." CP_LABEL_FILE};

	for (size_t index = 0; index < G_N_ELEMENTS(names); index++) {
		g_autofree char *path = g_build_filename(folder, names[index], NULL);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
			return g_steal_pointer(&path);
		}
	}
	return NULL;
}

static gboolean read_file(cp_config *config, const char *path, GError **error)
{
	g_auto(GStrv) lines = NULL;
	g_autofree char *words = NULL;
	g_autoptr(cp_config) pairs = NULL;
	g_autoptr(GError) cause = NULL;
	GStatBuf status;

	if (g_stat(path, &status) == 0 && status.st_size > MAX_FILE_BYTES) {
		return cp_fail_input(error,
				     "%s is larger than 1 MiB. It should hold a few lines "
				     "of name=value.",
				     path);
	}
	lines = cp_typed_lines(path, NULL, error);
	if (!lines) {
		return FALSE;
	}
	for (GStrv line = lines; *line; line++) {
		cp_typed_uncomment(*line);
	}
	words = g_strjoinv("\n", lines);
	pairs = cp_typed_pairs(words, &cause);
	if (!pairs) {
		return cp_fail_input(error, "Cannot read %s. %s", path, cause->message);
	}
	for (size_t index = 0; index < cp_config_count(pairs); index++) {
		cp_config_set(config, cp_config_name(pairs, index), cp_config_value(pairs, index));
	}
	return TRUE;
}

char *cp_label_find(const char *path)
{
	g_autofree char *candidate = g_strdup(path);
	g_autofree char *session = without(LTTNG_FOLDERS, path);

	for (size_t steps = 0; steps <= MAX_STEPS_UP;) {
		g_autofree char *file = find_file(candidate);
		char *slash = strrchr(candidate, '/');

		if (file || name_has_pairs(candidate)) {
			return g_steal_pointer(&candidate);
		}
		if (!slash || slash == candidate) {
			break;
		}
		steps += strlen(candidate) <= strlen(session);
		*slash = '\0';
	}
	return NULL;
}

char *cp_label_find_top(const char *trace_path)
{
	char *labelled = cp_label_find(trace_path);

	return labelled ? labelled : without(LTTNG_FOLDERS, trace_path);
}

cp_config *cp_label_read(const char *path, GError **error)
{
	g_autoptr(cp_config) config = cp_config_new();
	g_autofree char *whole = g_canonicalize_filename(path, NULL);
	g_autofree char *top = cp_label_find(whole);
	g_autofree char *file = top ? find_file(top) : NULL;

	if (top) {
		read_name(config, top);
	}
	if (file && !read_file(config, file, error)) {
		return NULL;
	}
	return g_steal_pointer(&config);
}

char *cp_label_header(const char *name)
{
	if (*name == '@') {
		return cp_header_new(CP_KIND_FIXED, name + 1);
	}
	/* A label cannot number windows, so its `window` is an option, such as TCP's. */
	return cp_header_new(cp_header_role(name) == CP_ROLE_EVENT || g_str_equal(name, "window")
				     ? CP_KIND_OPTION
				     : CP_KIND_PLAIN,
			     name);
}
