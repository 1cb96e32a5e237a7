/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/parameters/help.h"

/* A subcommand's command line, once read. */
typedef struct {
	cp_settings *settings;
	/* The words that are not flags, before any `--`. */
	GStrv operands;
	/* For each, the last flag before it, such as "good"; "" if there is none. */
	GStrv operand_flags;
	/* The words after `--`, if the synopsis has "-- CMD". Both lists end with NULL. */
	const char *const *program;
	gboolean wants_help;
} cp_invocation;

/* Reads the words after the subcommand's name. They end with NULL and outlive the invocation. */
gboolean cp_invocation_parse(cp_invocation *invocation, const cp_synopsis *synopsis,
			     const char *const *words, GError **error);
void cp_invocation_clear(cp_invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_invocation, cp_invocation_clear)
