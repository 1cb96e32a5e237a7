/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/bytes.h"

/* The part that perf.data and trace.dat share: the formats of the tracepoints. */

#define CP_TRACING_MAGIC "\027\010\104tracing"

typedef struct {
	unsigned version;
	size_t long_size;
} cp_tracing_preamble;

/* Reads the magic, version, byte order, size of a long and page size, and takes on that order. */
gboolean cp_tracing_read_preamble(cp_bytes *bytes, cp_tracing_preamble *preamble);

typedef void (*cp_format_visitor)(const char *system, cp_bytes text, void *data);

/* Reads on to the end of the formats, and shows each to `visit`, which may be NULL. */
void cp_tracing_read_formats(cp_bytes *bytes, cp_format_visitor visit, void *data);
