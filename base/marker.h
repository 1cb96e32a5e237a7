/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "base/config.h"

/* Longer marker text is refused. */
#define CP_MARKER_MAX_BYTES 65536

typedef enum {
	CP_MARKER_BEGIN,
	CP_MARKER_METRIC,
	CP_MARKER_COUNTER,
	CP_MARKER_END,
	/* What the trace says of itself: `minimize`, `maximize` and `fixed`, each a list. */
	CP_MARKER_DESCRIBE,
} cp_marker_kind;

/* A marker, such as `causalperf: metric id=1 cpu_ms=6.9`. */
typedef struct {
	cp_marker_kind kind;
	gboolean has_id;
	uint64_t id;
	/* Of an end marker; 0 if it gives none. */
	int status;
	/* The pairs other than `id` and `status`. Those of metrics and counters are numbers. */
	cp_config *pairs;
} cp_marker;

/* Whether text starts with "causalperf:", after any blanks. NULL does not. */
gboolean cp_text_is_marker(const char *text);

/* Reads one marker; a final newline is allowed. The error (CP_ERROR_INPUT) quotes the text. */
gboolean cp_marker_parse(cp_marker *marker, const char *text, GError **error);

/* The steps of reading, for a marker that comes as words. FALSE if `verb` (may be NULL) is none. */
gboolean cp_marker_set_kind(cp_marker *marker, const char *verb);
gboolean cp_marker_add_pair(cp_marker *marker, const char *name, const char *value, GError **error);

void cp_marker_clear(cp_marker *marker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_marker, cp_marker_clear)
