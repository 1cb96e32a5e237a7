/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/tree.h"

/*
 * The functions of its own binary that a traced function calls directly and that the trace lacks,
 * as names that the array owns. Compilers list calls only in optimised builds with debug
 * information, so it is empty for others, and if the traced binary is gone.
 */
GPtrArray *cp_list_untraced_callees(const cp_call_tree *tree, const char *function);
