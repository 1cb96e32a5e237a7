/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/reader.h"
#include "source/registry.h"

/* Each tells `consumer` nothing before the first `fill`. An error names the file. */
#define CP_DECLARE_OPENER(name, ...)                                                               \
	cp_reader *cp_##name##_open(const char *path, cp_consumer *consumer, GError **error);
CP_EACH_FORMAT(CP_DECLARE_OPENER)

/* Opens a file in the format of this name, which must be one of the registry's. */
cp_reader *cp_reader_open(const char *format, const char *path, cp_consumer *consumer,
			  GError **error);
