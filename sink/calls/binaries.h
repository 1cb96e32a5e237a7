/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "sink/calls/binary.h"

/* Finds the binaries that a recording names, though they may have moved or been rebuilt. */
typedef struct cp_binaries cp_binaries;

/* `paths` are files and folders to look in; it may be NULL. The warnings must outlive it. */
cp_binaries *cp_binaries_new(const char *const *paths, cp_warnings *warnings);
void cp_binaries_free(cp_binaries *binaries);

/* The file among the paths that has this build ID, or NULL. It is borrowed. */
const char *cp_binaries_offered_path(cp_binaries *binaries, const char *build_id);

/* The build with this ID ("" for any), from the paths, its own path or perf's cache; or NULL. */
cp_binary *cp_binaries_open(cp_binaries *binaries, const char *path, const char *build_id);

/* Where `perf record` keeps a copy of a build's "elf", "vdso" or "kallsyms". It may not exist. */
char *cp_perf_cache_path(const char *build_id, const char *kind);
