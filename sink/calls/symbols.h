/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "sink/calls/tree.h"
#include "sink/event.h"

/* Turns the addresses of traced processes into routines, by what their state dumps say. */
typedef struct cp_symbols cp_symbols;

/* The binaries that one process has loaded. */
typedef struct cp_address_space cp_address_space;

/* `paths` are files and folders in which to look for binaries by build ID; it may be NULL. */
cp_symbols *cp_symbols_new(cp_call_tree *tree, const char *const *paths);
void cp_symbols_free(cp_symbols *symbols);

/* It lives until cp_symbols_forget_processes(). */
cp_address_space *cp_symbols_space(cp_symbols *symbols, size_t host, int64_t pid);
void cp_symbols_forget_processes(cp_symbols *symbols);

/* The slots of a class that tells what is loaded where. */
typedef struct {
	cp_slot base;
	cp_slot size;
	cp_slot path;
	cp_slot is_relocated;
	cp_slot build_id;
} cp_mapping_slots;

cp_mapping_slots cp_mapping_slots_request(cp_event_class *class);
void cp_symbols_learn(cp_symbols *symbols, const cp_event *event, const cp_mapping_slots *slots);

/*
 * The routine of the function that starts at an address. Without a symbol it is named
 * `binary+0x1a40`, and without a state dump `0x401a40`.
 */
guint32 cp_symbols_function(cp_symbols *symbols, cp_address_space *space, uint64_t address);

/* The call that a return address follows. */
typedef struct {
	/* The interned name of the function that holds it, or NULL. */
	const char *owner;
	cp_location location;
} cp_return_place;

cp_return_place cp_symbols_return_place(cp_symbols *symbols, cp_address_space *space,
					uint64_t address);

/* Says which functions have no name, and why. */
void cp_symbols_warn(const cp_symbols *symbols, cp_warnings *warnings);
