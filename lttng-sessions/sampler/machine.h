/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

/*
 * 499 Hz, which does not fall in step with a program's own timers. In a virtual machine each sample
 * takes up to 50 us, so twice the rate would slow a program by 5%.
 */
#define CP_SAMPLE_PERIOD_NS 2004008
/* How much of a stack a sample copies. Callers beyond it are lost. */
#define CP_SAMPLE_STACK_BYTES 32768

/* The registers that unwinding needs, by their numbers in <asm/perf_regs.h>, and places in that. */
#if defined(__x86_64__)
#define CP_REGISTER_MASK UINT64_C(0xff01ff)
#define CP_REGISTER_COUNT 17
#define CP_REGISTER_SP 7
#define CP_REGISTER_PC 8
#elif defined(__aarch64__)
#define CP_REGISTER_MASK UINT64_C(0x1ffffffff)
#define CP_REGISTER_COUNT 33
#define CP_REGISTER_SP 31
#define CP_REGISTER_PC 32
#else
#define CP_REGISTER_MASK UINT64_C(0)
#define CP_REGISTER_COUNT 1
#define CP_REGISTER_SP 0
#define CP_REGISTER_PC 0
#endif

/* A sample without its stack. */
typedef struct {
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	uint64_t period_ns;
	uint64_t registers[CP_REGISTER_COUNT];
} cp_thread_snapshot;
