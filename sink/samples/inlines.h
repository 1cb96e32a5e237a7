/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/binary.h"

/* Which functions an address is in, once the compiler has inlined some into others. */
typedef struct cp_inlines cp_inlines;

/* Its texts live as long as the cp_inlines. */
typedef struct {
	/* It may be mangled. */
	const char *name;
	/* Where the function is declared. */
	cp_location location;
} cp_source_function;

/* The binary must outlive it. */
cp_inlines *cp_inlines_new(cp_binary *binary);
void cp_inlines_free(cp_inlines *inlines);

/* Of cp_source_function: the one that has a symbol, then what it inlines. Empty if unknown. */
GArray *cp_inlines_at(cp_inlines *inlines, uint64_t address);
