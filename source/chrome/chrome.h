/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "source/reader.h"

/* As cp_chrome_open(), from a stream that stays the caller's, sorting in so much memory. */
cp_reader *cp_chrome_open_stream(FILE *file, const char *path, size_t memory_bytes,
				 cp_consumer *consumer, GError **error);
