/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/perf/chains.h"

/* The symbols of code that has no binary: the kernel's, and what a JIT compiler made. */
typedef struct cp_symbol_list cp_symbol_list;

/* From perf-PID.map, beside the recording or in /tmp. It is empty if there is none. */
cp_symbol_list *cp_symbol_list_of_jit(const char *recording_path, int32_t pid);

/*
 * From perf's cache, or from /proc/kallsyms if that kernel is running. It is empty otherwise, or if
 * the addresses are hidden. `image` may be NULL.
 */
cp_symbol_list *cp_symbol_list_of_kernel(const cp_perf_mapping *image, const char *release);

void cp_symbol_list_free(cp_symbol_list *list);

/* NULL if there is none. It is valid until the next call. */
const char *cp_symbol_list_find(cp_symbol_list *list, uint64_t address);
