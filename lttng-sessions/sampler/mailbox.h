/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdatomic.h>

#include "lttng-sessions/sampler/machine.h"

/*
 * The memory that the preloaded timer shares with the command. Writing to it takes no system call,
 * so the program's own counts of writes stay true. A writer takes the first free slot.
 */

/* The environment variable with its path. */
#define CP_MAILBOX_VARIABLE "CAUSALPERF_SAMPLES"
#define CP_MAILBOX_SLOTS 1024

enum {
	CP_SLOT_FREE,
	CP_SLOT_TAKEN,
	/* The bytes are the stack, from its pointer up. */
	CP_SLOT_SAMPLE,
	/* The bytes are the name of a process, whose earlier mappings are gone. */
	CP_SLOT_PROGRAM,
	/* The bytes are executable lines of /proc/PID/maps. */
	CP_SLOT_MAPPINGS,
};

typedef struct {
	cp_thread_snapshot thread;
	uint64_t size;
	char bytes[CP_SAMPLE_STACK_BYTES];
} cp_mailbox_slot;

typedef struct {
	atomic_uint lost_count;
	atomic_uint states[CP_MAILBOX_SLOTS];
	cp_mailbox_slot slots[CP_MAILBOX_SLOTS];
} cp_mailbox;
