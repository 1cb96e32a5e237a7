/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/config.h"

/* A command as it ran, with the parameters whose values were put into it. */
typedef struct {
	const char *text;
	cp_config *parameters;
} cp_filled_command;

/*
 * For each command, the template that it was made from, such as `make -j {threads}`. A value may
 * also stand in a command by chance, so each template is the one that fits most of the commands.
 */
GStrv cp_find_templates(const cp_filled_command *commands, size_t count);
