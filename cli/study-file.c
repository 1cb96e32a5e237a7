/* SPDX-License-Identifier: MIT */
#include "cli/study-file.h"

#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/json.h"
#include "lttng-sessions/template.h"
#include "table/typed.h"

#define VERSION "1"
#define NO_BREAK_SPACE "\xC2\xA0"
/* With two more hex digits, from 80 up, it stands for that byte, as in Python's PEP 383. */
#define BYTE_ESCAPE "\\uDC"
#define MAX_FILE_BYTES (1 << 20)

typedef struct {
	cp_settings *settings;
	const char *const *ignored;
	/* The parameters that the file has set; the others that are given came from flags. */
	GHashTable *from_file;
	GStrv *program;
} file_reader;

/* Where a comment starts, or NULL. */
static const char *find_comment(const char *text)
{
	for (const char *sign = strchr(text, '#'); sign; sign = strchr(sign + 1, '#')) {
		if (sign == text || g_ascii_isspace(sign[-1])) {
			return sign;
		}
	}
	return NULL;
}

/* What append_quoted() wrote, or any JSON string; NULL for other text. */
static char *unquote(const char *text)
{
	/* An escape is taken whole, so that neither \\ nor a pair of surrogates is cut in two. */
	g_autoptr(GRegex) escapes =
		g_regex_new("\\\\(?:ud[89ab]..\\\\u....|udc([89a-f][0-9a-f])|.)",
			    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GString) value = g_string_new(NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int from = 1;

	g_regex_match(escapes, text, 0, &match);
	for (;; g_match_info_next(match, NULL)) {
		g_autofree char *piece = NULL;
		g_autoptr(json_t) decoded = NULL;
		int digits = -1;

		if (!g_match_info_matches(match)) {
			piece = g_strconcat("\"", text + from, NULL);
		} else if (g_match_info_fetch_pos(match, 1, &digits, NULL) && digits >= 0) {
			piece = g_strdup_printf(
				"\"%.*s\"", digits - (int)strlen(BYTE_ESCAPE) - from, text + from);
		} else {
			continue;
		}
		decoded = json_loads(piece, JSON_DECODE_ANY, NULL);
		if (!decoded) {
			return NULL;
		}
		g_string_append(value, json_string_value(decoded));
		if (digits < 0) {
			break;
		}
		g_string_append_c(value, (char)(16 * g_ascii_xdigit_value(text[digits]) +
						g_ascii_xdigit_value(text[digits + 1])));
		from = digits + 2;
	}
	return g_strdup(value->str);
}

/*
 * A value that is a JSON string is decoded, which lets it hold anything. A command keeps its
 * comments, since only splitting it tells them from quoted text.
 */
static char *decode_value(const char *name, const char *text)
{
	static const char *const commands[] = {"command", "prepare", "clean-up", "build",
					       "server",  "ready",   NULL};
	const char *comment = g_strv_contains(commands, name) ? NULL : find_comment(text);
	g_autofree char *bare =
		g_strchomp(g_strndup(text, comment ? (size_t)(comment - text) : strlen(text)));
	char *quoted = *text == '"' ? unquote(text) : NULL;

	if (!quoted && *bare == '"') {
		quoted = unquote(bare);
	}
	return quoted ? quoted : g_steal_pointer(&bare);
}

static gboolean read_flag(file_reader *reader, const char *name, const char *value, GError **error)
{
	const cp_parameter *parameter = cp_settings_find(reader->settings, name, error);

	if (!parameter) {
		return FALSE;
	}
	if (g_hash_table_contains(reader->from_file, parameter)) {
		if (parameter->type != CP_PARAMETER_LIST &&
		    parameter->type != CP_PARAMETER_REPEATED) {
			return cp_fail_usage(error, "\"%s\" is given twice; keep one line.", name);
		}
	} else if (cp_settings_is_given(reader->settings, parameter->name)) {
		return TRUE;
	}
	g_hash_table_add(reader->from_file, (void *)parameter);
	return cp_settings_set(reader->settings, parameter->name, value, error);
}

/* The name on a line, and in `rest` what follows it and its spaces. */
static char *split_line(const char *line, const char **rest)
{
	const char *start = line + strspn(line, "-");
	const char *end = start + strcspn(start, "=: \t");

	*rest = end + strspn(end, " \t");
	return g_ascii_strdown(start, end - start);
}

static gboolean read_line(file_reader *reader, const char *line, GError **error)
{
	const char *rest;
	g_autofree char *name = split_line(line, &rest);
	g_autofree char *value = NULL;

	if (*line == '\0' || g_strv_contains(reader->ignored, name) ||
	    /* `debug` starts from its fault instead. */
	    (g_str_equal(name, "current") && !cp_settings_declares(reader->settings, name))) {
		return TRUE;
	}
	if (*rest != '=') {
		return cp_fail_usage(error, "Write it as NAME = VALUE, such as \"runs = 40\".");
	}
	value = decode_value(name, rest + 1 + strspn(rest + 1, " \t"));
	if (g_str_equal(name, "version")) {
		return g_str_equal(value, VERSION) ||
		       cp_fail_usage(error, "This release reads version " VERSION ", not \"%s\".",
				     value);
	}
	if (!g_str_equal(name, "command")) {
		return read_flag(reader, name, value, error);
	}
	if (*reader->program) {
		return cp_fail_usage(error, "A study has one command; keep one line.");
	}
	*reader->program = cp_template_split(value, error);
	return *reader->program != NULL;
}

static GStrv read_lines(const char *path, GError **error)
{
	struct stat status;

	if (stat(path, &status) == 0 &&
	    (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)) {
		cp_fail_input(error,
			      "The study %s must be a file of at most 1 MiB, such as the "
			      "study.conf of a recording.",
			      path);
		return NULL;
	}
	return cp_typed_lines(path, NULL, error);
}

gboolean cp_study_file_read(const char *path, cp_settings *settings, const char *const *ignored,
			    GStrv *program, GError **error)
{
	g_autoptr(GHashTable) from_file = g_hash_table_new(NULL, NULL);
	file_reader reader = {settings, ignored, from_file, program};
	g_auto(GStrv) lines = read_lines(path, error);

	*program = NULL;
	for (size_t index = 0; lines && lines[index]; index++) {
		if (!read_line(&reader, lines[index], error)) {
			g_prefix_error(error, "%s, line %zu: ", path, index + 1);
			return FALSE;
		}
	}
	return lines != NULL;
}

GStrv cp_study_file_values(const char *path, const char *name)
{
	g_autoptr(GStrvBuilder) values = g_strv_builder_new();
	g_auto(GStrv) lines = read_lines(path, NULL);

	for (char **line = lines; line && *line; line++) {
		const char *rest;
		g_autofree char *own = split_line(g_strstrip(*line), &rest);

		if (g_str_equal(own, name) && *rest == '=') {
			g_autofree char *value =
				decode_value(name, rest + 1 + strspn(rest + 1, " \t"));

			g_strv_builder_add(values, value);
		}
	}
	return g_strv_builder_end(values);
}

/* A JSON string, in which a byte that is not UTF-8 is the lone surrogate U+DC00 plus the byte. */
static void append_quoted(GString *file, const char *value)
{
	g_string_append_c(file, '"');
	while (*value) {
		const char *end;
		g_autoptr(json_t) piece = NULL;
		g_autofree char *encoded = NULL;

		g_utf8_validate(value, -1, &end);
		piece = json_stringn(value, end - value);
		encoded = json_dumps(piece, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
		g_string_append_len(file, encoded + 1, (gssize)strlen(encoded) - 2);
		if (*end) {
			g_string_append_printf(file, BYTE_ESCAPE "%02X", (unsigned char)*end++);
		}
		value = end;
	}
	g_string_append_c(file, '"');
}

static void append_line(GString *file, const char *name, const char *value)
{
	g_autofree char *stripped = g_strstrip(g_strdup(value));

	g_string_append_printf(file, "%s = ", name);
	if (*value == '"' || strpbrk(value, "\r\n#") || strstr(value, NO_BREAK_SPACE) ||
	    !g_str_equal(stripped, value) || !g_utf8_validate(value, -1, NULL)) {
		append_quoted(file, value);
	} else {
		g_string_append(file, value);
	}
	g_string_append_c(file, '\n');
}

static void append_flag(GString *file, const cp_settings *settings, const cp_parameter *parameter)
{
	for (const char *const *item = cp_settings_list(settings, parameter->name); *item; item++) {
		g_autoptr(GString) value = g_string_new(*item);

		if (parameter->type == CP_PARAMETER_LIST) {
			g_string_replace(value, ",", "\\,", 0);
		}
		append_line(file, parameter->name, value->str);
	}
}

char *cp_study_file_format(const cp_settings *settings, const cp_parameter *const *groups,
			   const char *const *ignored, const char *const *program)
{
	g_autofree char *command = cp_template_join(program);
	GString *file = g_string_new("version = " VERSION "\n");

	for (; *groups; groups++) {
		for (const cp_parameter *parameter = *groups; parameter->name; parameter++) {
			if (cp_settings_is_given(settings, parameter->name) &&
			    !g_strv_contains(ignored, parameter->name)) {
				append_flag(file, settings, parameter);
			}
		}
	}
	append_line(file, "command", command);
	return g_string_free(file, FALSE);
}
