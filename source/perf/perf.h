/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/file.h"

/* Opens a perf.data in memory, which must outlive the reader. */
cp_file_reader *cp_perf_open_bytes(const char *path, cp_bytes bytes, GError **error);
