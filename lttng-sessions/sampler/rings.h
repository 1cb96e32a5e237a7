/* SPDX-License-Identifier: MIT */
#pragma once

#include <sys/types.h>

#include "lttng-sessions/sampler/spool.h"

/* The kernel's samples of a process and all that it starts: a ring buffer for each CPU. */
typedef struct cp_rings cp_rings;

/* The spool's event starts at the process's next exec. Returns NULL with errno set. */
cp_rings *cp_rings_open(const cp_spool *spool, pid_t pid, gboolean with_kernel_time);
void cp_rings_free(cp_rings *rings);

/* Waits until a ring is filling up, or `descriptor` can be read. One thread at a time. */
void cp_rings_wait(cp_rings *rings, int descriptor);

void cp_rings_drain(cp_rings *rings, cp_spool *spool);
