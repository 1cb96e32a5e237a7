/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/command.h"

/* The synopses of all subcommands, sorted by name. */
GPtrArray *cp_subcommands(void);

/* Runs the subcommand `words[0]` with the words after it, and returns the exit status. */
int cp_command_dispatch(const char *const *words, GError **error);
