/* SPDX-License-Identifier: MIT */
#include "table/decode.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "table/foreign.h"
#include "table/table.h"

#define MAX_FILE_SIZE ((size_t)1 << 30)

static gboolean starts_with(const char *bytes, size_t size, const char *magic)
{
	return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

static char *copy_unless_binary(const char *name, const char *bytes, size_t size, GError **error)
{
	const char *zero = memchr(bytes, '\0', size);
	size_t line = 1;

	if (!zero) {
		return g_strndup(bytes, size);
	}
	for (const char *cursor = bytes; cursor < zero; cursor++) {
		line += *cursor == '\n';
	}
	cp_fail_input(error,
		      "%s is not text: line %zu has a NUL byte. Give a trace, or a table saved as "
		      "CSV in UTF-8.",
		      name, line);
	return NULL;
}

static char *convert(const char *name, const char *bytes, size_t size, const char *encoding,
		     GError **error)
{
	size_t converted_size = 0;
	g_autofree char *converted =
		g_convert(bytes, size, "UTF-8", encoding, NULL, &converted_size, NULL);

	if (!converted) {
		cp_fail_input(error, "%s is neither UTF-8 nor %s. Save it as CSV in UTF-8.", name,
			      encoding);
		return NULL;
	}
	return copy_unless_binary(name, converted, converted_size, error);
}

char *cp_escape_stray_bytes(const char *text)
{
	GString *valid = g_string_new(NULL);
	const char *stray;

	for (; !g_utf8_validate(text, -1, &stray); text = stray + 1) {
		g_string_append_len(valid, text, stray - text);
		g_string_append_printf(valid, "\\x%02X", (unsigned char)*stray);
	}
	return g_string_free(g_string_append(valid, text), FALSE);
}

gboolean cp_text_is_stored_table(const char *text)
{
	return g_str_has_prefix(text, CP_TABLE_VERSION_HEADER ",");
}

char *cp_decode_text(const char *name, const char *bytes, size_t size, cp_warnings *warnings,
		     GError **error)
{
	static const char utf8_mark[] = "\xef\xbb\xbf";
	g_autofree char *text = NULL;
	g_autofree char *escaped = NULL;

	if (!cp_refuse_foreign_format(name, bytes, size, error)) {
		return NULL;
	}
	if (starts_with(bytes, size, "\xff\xfe") || starts_with(bytes, size, "\xfe\xff")) {
		return convert(name, bytes, size, "UTF-16", error);
	}
	if (starts_with(bytes, size, utf8_mark)) {
		bytes += strlen(utf8_mark);
		size -= strlen(utf8_mark);
	}
	text = copy_unless_binary(name, bytes, size, error);
	if (!text || g_utf8_validate(text, -1, NULL)) {
		return g_steal_pointer(&text);
	}
	/* Release 1.0 stored a trace's names as their bytes, beside others in UTF-8. */
	escaped = cp_text_is_stored_table(text) ? cp_escape_stray_bytes(text) : NULL;
	if (escaped && !g_str_is_ascii(escaped)) {
		return g_steal_pointer(&escaped);
	}
	cp_warn(warnings, "encoding-assumed",
		"%s is not UTF-8, and was read as Windows-1252. If names look wrong, save it as UTF-8.",
		name);
	return convert(name, bytes, size, "Windows-1252", error);
}

static gboolean read_bytes(const char *path, FILE *file, GString *bytes, GError **error)
{
	struct stat status;
	char block[1 << 16];
	size_t count;
	gboolean is_too_large =
		fstat(fileno(file), &status) == 0 && status.st_size > (off_t)MAX_FILE_SIZE;

	while (!is_too_large && (count = fread(block, 1, sizeof(block), file)) > 0) {
		g_string_append_len(bytes, block, count);
		is_too_large = bytes->len > MAX_FILE_SIZE;
	}
	if (is_too_large) {
		count = bytes->len > 0 ? 0 : fread(block, 1, sizeof(block), file);
		if (!cp_refuse_foreign_format(path, block, count, error)) {
			return FALSE;
		}
		return cp_fail_input(error, "%s is over 1 GiB, the limit for a table. Split it.",
				     path);
	}
	if (ferror(file)) {
		return cp_fail_input(error, "Cannot read %s: %s.", path, g_strerror(errno));
	}
	return TRUE;
}

char *cp_read_text_file(const char *path, cp_warnings *warnings, GError **error)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	FILE *file = fopen(path, "rbe");
	gboolean is_read;

	if (!file) {
		cp_fail_input(error, "Cannot open %s: %s.", path, g_strerror(errno));
		return NULL;
	}
	is_read = read_bytes(path, file, bytes, error);
	fclose(file);
	return is_read ? cp_decode_text(path, bytes->str, bytes->len, warnings, error) : NULL;
}
