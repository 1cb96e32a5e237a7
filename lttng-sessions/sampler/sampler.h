/* SPDX-License-Identifier: MIT */
#pragma once

#include <sys/types.h>

#include "base/warnings.h"

/*
 * Samples the stacks of one program at a time, with its threads and children: through
 * perf_event_open, or by a preloaded timer where the kernel refuses that. It keeps registers and
 * copies of the stacks, and leaves unwinding and names to the reader of the perf.data it writes.
 */
typedef struct cp_sampler cp_sampler;

/* The warnings outlive the sampler. */
cp_sampler *cp_sampler_new(cp_warnings *warnings, GError **error);
void cp_sampler_free(cp_sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_sampler, cp_sampler_free)

/* A sentence on which way it samples, and why. */
const char *cp_sampler_describe(const cp_sampler *sampler);

/* Takes a program's environment, and returns it with what the sampler (or NULL) needs. */
GStrv cp_sampler_environ(const cp_sampler *sampler, GStrv environment);

/* Follows a process that has been forked and waits to call exec. Forgets the one before. */
gboolean cp_sampler_attach(cp_sampler *sampler, pid_t pid, GError **error);

/* Stops following. Call it before the next fork, whose child would pay for the release. */
void cp_sampler_detach(cp_sampler *sampler);

/* Drops the samples so far. For a program that outlives runs, call it as each run begins. */
void cp_sampler_begin(cp_sampler *sampler);

/*
 * Writes the samples since the attachment or the last beginning as a perf.data.
 * The program may have ended or not. `cpu_ms` is the CPU time that it used meanwhile, or NaN: it
 * warns if the samples miss much of that.
 */
gboolean cp_sampler_write(cp_sampler *sampler, const char *path, double cpu_ms, GError **error);
