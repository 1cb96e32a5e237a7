/* SPDX-License-Identifier: MIT */
#pragma once

/* What a table from another tool says of itself (docs/imports.md). */

/* The full name of a row's benchmark. In a table that has it, each setting is a part of that. */
#define CP_BENCHMARK_HEADER "note.benchmark_id"

/* It holds CP_GOAL_ASSUMED if the file did not say that its objectives are to be minimized. */
#define CP_GOAL_HEADER "note.goal"
#define CP_GOAL_ASSUMED "assumed"
