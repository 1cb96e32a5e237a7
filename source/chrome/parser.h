/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Takes the JSON of the Trace Event Format piece by piece, and holds one event at a time. */

/* Longer names and values are cut, and further arguments of an event are left out. */
#define CP_CHROME_MAX_TEXT 4096
#define CP_CHROME_MAX_ARGUMENTS 256

typedef enum {
	CP_CHROME_PHASE,
	CP_CHROME_NAME,
	CP_CHROME_CATEGORY,
	CP_CHROME_TIME,
	CP_CHROME_DURATION,
	CP_CHROME_PID,
	CP_CHROME_TID,
	/* `id`, or the `local` of `id2`. */
	CP_CHROME_ID,
	CP_CHROME_GLOBAL_ID,
	CP_CHROME_MEMBER_COUNT,
} cp_chrome_member;

/* The members of an object within the arguments are named OUTER_INNER. An array is one text. */
typedef struct {
	const char *name;
	const char *value;
	gboolean is_number;
} cp_chrome_argument;

/* Valid during the call. */
typedef struct {
	/* Numbers as they were written; NULL if absent. */
	const char *members[CP_CHROME_MEMBER_COUNT];
	const cp_chrome_argument *arguments;
	size_t argument_count;
} cp_chrome_event;

/* An error says what is wrong with the event, as "has no time", and stops the parser. */
typedef gboolean (*cp_chrome_visitor)(const cp_chrome_event *event, void *data, GError **error);

typedef struct cp_chrome_parser cp_chrome_parser;

cp_chrome_parser *cp_chrome_parser_new(cp_chrome_visitor visit, void *data);
void cp_chrome_parser_free(cp_chrome_parser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_chrome_parser, cp_chrome_parser_free)

/* How many bytes to give next. It grows within a long string, which would take quadratic time. */
size_t cp_chrome_parser_wanted_size(const cp_chrome_parser *parser);

/* A size of 0 is the end of the file. An error is a clause that says where the damage is. */
gboolean cp_chrome_parser_feed(cp_chrome_parser *parser, const guint8 *bytes, size_t size,
			       GError **error);

/* The time since 1970 from which the events count, as clang and PyTorch give it; or 0. */
int64_t cp_chrome_parser_origin_ns(const cp_chrome_parser *parser);

/* Exact, where a double would lose the nanoseconds. FALSE for no number, or one out of range. */
gboolean cp_chrome_parse_microseconds(const char *text, int64_t *time_ns);
