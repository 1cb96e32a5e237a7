/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/file.h"

/*
 * What libtracecmd's public interface does not tell of a trace.dat: its clock, its machine, and
 * why it cannot be read. Checking first also keeps the library from files that would crash it, or
 * make it print to standard output.
 */
gboolean cp_ftrace_read_header(const char *path, cp_bytes bytes, cp_file_facts *facts,
			       GError **error);
