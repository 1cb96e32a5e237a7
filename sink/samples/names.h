/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * What a person calls the function of a sampled frame, whether it is a symbol or what another
 * profiler printed. Clones and symbol versions count as their original. A C++ name loses its return
 * type, template arguments and parameters, a Rust name its hash, and a script's function its tier,
 * folder and line. The caller frees it.
 */
char *cp_short_function_name(const char *frame);
