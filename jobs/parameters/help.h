/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/parameters/settings.h"

/* What a subcommand or a sink says of itself, and the parameters that it takes. */
typedef struct {
	const char *name;
	/* One line. */
	const char *summary;
	/* What follows the flags, such as "INPUT... [-- CMD]". */
	const char *operands;
	/* Paragraphs, with a newline between them. */
	const char *description;
	/* Groups of parameters, its own first, then NULL. */
	const cp_parameter *const *parameters;
} cp_synopsis;

/* The text of `causalperf NAME --help`. */
char *cp_help_for_command(const cp_synopsis *synopsis);

/* The text of `babeltrace2 help sink.causalperf.NAME`. */
char *cp_help_for_sink(const cp_synopsis *synopsis);

/* A parameter as it is typed, such as `--minimize NAME,...` or `minimize=[NAME,...]`. */
char *cp_help_spelling(const cp_parameter *parameter, gboolean for_sink);

/* Its help, and its default. */
char *cp_help_meaning(const cp_parameter *parameter);
