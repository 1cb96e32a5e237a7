/* SPDX-License-Identifier: MIT */
#include "source/registry.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_MAGICS 4
#define LIST_MAGICS(name, description, ...) {#name, {__VA_ARGS__}},

/* PyTorch and Chrome put a description of the machine before the events. */
#define MAX_JSON_BYTES (4 << 20)
/* The first elements of an array may be empty. */
#define MAX_JSON_ELEMENTS 8

/* Just enough of JSON to know each key's depth. */
typedef struct {
	FILE *file;
	size_t count;
	int depth;
	/* The starts of the latest string, and of the latest key. */
	char text[16];
	char key[16];
} json_scan;

static int next_byte(json_scan *scan)
{
	return scan->count++ < MAX_JSON_BYTES ? getc_unlocked(scan->file) : EOF;
}

static void read_string(json_scan *scan)
{
	size_t length = 0;

	for (int byte = next_byte(scan); byte != EOF && byte != '"'; byte = next_byte(scan)) {
		scan->text[length] = (char)(byte == '\\' ? next_byte(scan) : byte);
		length += length + 1 < sizeof(scan->text);
	}
	scan->text[length] = '\0';
}

/* Returns the next bracket, colon or quote, having read its string; EOF after the outermost. */
static int next_token(json_scan *scan)
{
	for (int byte; scan->depth > 0 && (byte = next_byte(scan)) != EOF;) {
		if (byte == '"') {
			read_string(scan);
		} else if (byte == ':') {
			memcpy(scan->key, scan->text, sizeof(scan->key));
		} else if (byte == '{' || byte == '[') {
			scan->depth++;
		} else if (byte == '}' || byte == ']') {
			scan->depth--;
		} else if (byte != ',') {
			continue;
		}
		return byte;
	}
	return EOF;
}

static bool has_trace_events(json_scan *scan)
{
	for (int token; (token = next_token(scan)) != EOF;) {
		if (token == '[' && scan->depth == 2 && strcmp(scan->key, "traceEvents") == 0) {
			return true;
		}
	}
	return false;
}

/* A table of results may have a column "ph", but not one letter in it beside a "ts" or "pid". */
static bool starts_with_event(json_scan *scan)
{
	bool has_phase = false;
	bool has_place = false;
	int previous = 0;

	for (int token, count = 0; count < MAX_JSON_ELEMENTS && (token = next_token(scan)) != EOF;
	     previous = token) {
		if (scan->depth == 1) {
			count += token == '}' || token == ']';
			has_phase = has_place = false;
		} else if (scan->depth == 2 && token == ':') {
			has_place |= strcmp(scan->key, "ts") == 0 || strcmp(scan->key, "pid") == 0;
		} else if (scan->depth == 2 && token == '"' && previous == ':') {
			has_phase |= strcmp(scan->key, "ph") == 0 && strlen(scan->text) == 1;
		}
		if (has_phase && has_place) {
			return true;
		}
	}
	return false;
}

static bool is_trace_json(FILE *file)
{
	json_scan scan = {.file = file, .depth = 1};
	int first;

	/* Spaces, and a byte order mark. */
	do {
		first = next_byte(&scan);
	} while (first > 0 && strchr(" \t\r\n\xef\xbb\xbf", first));
	return (first == '{' && has_trace_events(&scan)) ||
	       (first == '[' && starts_with_event(&scan));
}

static const char *format_of(FILE *file)
{
	static const struct {
		const char *name;
		/* NULL ends them. */
		const char *magics[MAX_MAGICS + 1];
	} formats[] = {CP_EACH_FORMAT(LIST_MAGICS)};
	char start[16];
	const size_t size = fread(start, 1, sizeof(start), file);

	for (size_t index = 0; index < sizeof(formats) / sizeof(formats[0]); index++) {
		for (const char *const *magic = formats[index].magics; *magic; magic++) {
			if (size >= strlen(*magic) && memcmp(start, *magic, strlen(*magic)) == 0) {
				return formats[index].name;
			}
		}
	}
	return fseek(file, 0, SEEK_SET) == 0 && is_trace_json(file) ? CP_CHROME_FORMAT : NULL;
}

const char *cp_format_of_file(const char *path)
{
	struct stat status;
	const char *format;
	FILE *file;

	/* Opening a pipe or a device could block, and reading one would use up its data. */
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
		return NULL;
	}
	file = fopen(path, "rbe");
	if (!file) {
		return NULL;
	}
	format = format_of(file);
	fclose(file);
	return format;
}
