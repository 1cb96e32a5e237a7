/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/config.h"

/* Where a recording came from, as far as its traces or its study file say. Any text may be NULL. */
typedef struct {
	char *host;
	/* As in 2024-03-01, in UTC. */
	char *date;
	/* The configuration that its user runs today. */
	char *current;
	/* The options that were given as ranges, each NAME=RANGE. */
	GStrv ranges;
	/* Of cp_command_line: what ran, in order, with `{name}` for an option's value. */
	GArray *commands;
	/* If there are any: the text of one of them under a configuration. */
	char *(*expand)(const char *text, const cp_config *config);
} cp_origin;

typedef struct {
	/* "Build", "Server", "Prepare" or "Command". */
	const char *label;
	/* For a shell. */
	char *text;
} cp_command_line;

cp_origin *cp_origin_new(void);
void cp_origin_free(cp_origin *origin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_origin, cp_origin_free)

/* An array that owns the text of each. */
GArray *cp_command_lines_new(void);
