/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/binary.h"
#include "source/perf/chains.h"

/*
 * Unwinds a copy of a stack by DWARF's call frame information (DWARF 5, section 6.4). libdw decodes
 * the rules, and they are applied here so that each can be kept: libdwfl's own unwinder decodes
 * them at every frame, and opens every binary again for each process.
 */

/* The registers of x86-64 or of arm64. */
typedef struct cp_architecture cp_architecture;

/* By the name that uname gives, or this machine's for NULL. NULL if it is neither. */
const cp_architecture *cp_architecture_find(const char *machine);

/* How to get from a frame that is at some address to its caller. */
typedef struct cp_unwind_rule cp_unwind_rule;

/* NULL if the binary has none for this address. The binary must outlive it. */
cp_unwind_rule *cp_unwind_rule_new(cp_binary *binary, uint64_t address,
				   const cp_architecture *architecture);
void cp_unwind_rule_free(cp_unwind_rule *rule);

/* By DWARF's numbers. */
#define CP_MAX_REGISTERS 33

typedef struct {
	const cp_architecture *architecture;
	uint64_t registers[CP_MAX_REGISTERS];
	uint64_t address;
	/* Whether it was interrupted at `address`, and will not return to it. */
	gboolean is_interrupted;
	cp_bytes stack;
	uint64_t stack_address;
} cp_unwinder;

/* At the innermost frame. FALSE if the sample lacks what that takes. */
gboolean cp_unwinder_start(cp_unwinder *unwinder, const cp_architecture *architecture,
			   const cp_perf_chain *chain);

typedef enum {
	CP_UNWIND_CALLER,
	/* The frame is the first of its thread. */
	CP_UNWIND_END,
	CP_UNWIND_STUCK,
} cp_unwind_result;

/* Moves to the caller. Without a rule it follows the frame pointer. */
cp_unwind_result cp_unwinder_step(cp_unwinder *unwinder, const cp_unwind_rule *rule);
