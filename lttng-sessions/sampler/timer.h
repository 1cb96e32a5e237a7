/* SPDX-License-Identifier: MIT */
#pragma once

#include "lttng-sessions/sampler/spool.h"

/* The command's side of the preloaded timer (preload.c), for where the kernel gives no samples. */
typedef struct cp_timer cp_timer;

cp_timer *cp_timer_new(GError **error);
void cp_timer_free(cp_timer *timer);

/* Takes an environment, and returns it with what makes a program sample itself. */
GStrv cp_timer_environ(const cp_timer *timer, GStrv environment);

/* Frees the slots that a killed program held. */
void cp_timer_reset(cp_timer *timer);

/* Waits until it is time to drain again, or `descriptor` can be read. */
void cp_timer_wait(int descriptor);

void cp_timer_drain(cp_timer *timer, cp_spool *spool);
