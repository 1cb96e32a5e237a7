/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The processes that a program leaves behind. This process adopts them, so that it can end them. */
typedef struct cp_strays cp_strays;

/* Call it just before the program is forked. Nothing else may be started until the end. */
cp_strays *cp_strays_begin(void);

/* Waits for those that have ended, which a script may be watching for, but not for the program. */
void cp_strays_reap(const cp_strays *strays, pid_t program);

/*
 * Kills them, once the program has been waited for. Adds to `names` (may be NULL) those that had
 * left its process group. Takes NULL too.
 */
void cp_strays_end(cp_strays *strays, pid_t program, GStrvBuilder *names);
