/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/reader.h"

/* Opens a trace.dat of version 6 or 7, with the buffers of all its instances. */
cp_file_reader *cp_ftrace_open(const char *path, GError **error);
