/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/tree.h"

/* The symbols and source lines of an ELF file, by the addresses that the file itself uses. */
typedef struct cp_binary cp_binary;

/* NULL unless `path` is a regular ELF file. Separate debug files are found as gdb finds them. */
cp_binary *cp_binary_open(const char *path);
void cp_binary_free(cp_binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_binary, cp_binary_free)

/* Whether it calls the hooks of -finstrument-functions. */
gboolean cp_binary_is_instrumented(const cp_binary *binary);
/* A new table from each function's name to a pointer to its address. */
GHashTable *cp_binary_addresses(const cp_binary *binary);

/* In hexadecimal; "" if it has none. */
const char *cp_binary_build_id(const cp_binary *binary);

/*
 * The function that holds an address, or NULL. C++ names are demangled, and a compiler's clones
 * (`parse.part.0`) have the name of their original. The caller frees it.
 */
char *cp_binary_function(cp_binary *binary, uint64_t address);

/* The same for a symbol, which must not be empty. */
char *cp_readable_symbol(const char *symbol_name);

/* The symbol itself, which lives as long as the binary; or NULL. */
const char *cp_binary_symbol(cp_binary *binary, uint64_t address);

/* The address of the code that a process mapped from this offset in the file. */
uint64_t cp_binary_address(const cp_binary *binary, uint64_t offset);

/* The file lives as long as the binary. */
cp_location cp_binary_location(cp_binary *binary, uint64_t address);
