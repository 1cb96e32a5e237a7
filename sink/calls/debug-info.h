/* SPDX-License-Identifier: MIT */
#pragma once

#include <elfutils/libdwfl.h>

#include "sink/calls/binary.h"

/* A binary as libdw sees it. These belong to the binary. */

Dwfl_Module *cp_binary_module(const cp_binary *binary);

/* The compilation unit that holds an address, or NULL. Its own addresses are lower by `bias`. */
Dwarf_Die *cp_binary_unit(cp_binary *binary, uint64_t address, Dwarf_Addr *bias);
