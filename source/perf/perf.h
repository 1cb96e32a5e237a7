/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/reader.h"

/* Opens a perf.data in file or pipe mode, or the file `data` of a folder that perf wrote. */
cp_file_reader *cp_perf_open(const char *path, GError **error);

/* The same for bytes in memory, which must outlive the reader. */
cp_file_reader *cp_perf_open_bytes(const char *path, cp_bytes bytes, GError **error);
