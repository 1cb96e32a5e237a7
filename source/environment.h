/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/reader.h"

/* What a CTF trace, or one of Babeltrace's, says of itself. */
typedef struct {
	/* The text of an entry such as "hostname", or NULL. */
	const char *(*look_up)(const void *entries, const char *name);
	const void *entries;
	const char *location;
	gboolean has_clock;
	/* Either may be NULL. */
	const char *clock_name;
	const char *clock_description;
	gboolean counts_from_epoch;
	int64_t offset_ns;
} cp_environment;

cp_trace *cp_environment_add_trace(const cp_environment *environment, cp_consumer *consumer);
