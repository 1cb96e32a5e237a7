/* SPDX-License-Identifier: MIT */
#pragma once

#include "lttng-sessions/runner.h"

/*
 * The sampled stacks of a series of runs. Each run's are unwound and named as soon as it ends,
 * while its binaries are still the same, and kept as FOLDER/WINDOW.folded. A server's go in
 * FOLDER/WINDOW.server.folded.
 */
typedef struct cp_run_samples cp_run_samples;

/* Makes the folder, and says how stacks are sampled. The warnings outlive it. */
cp_run_samples *cp_run_samples_new(const char *folder, gboolean has_server, cp_warnings *warnings,
				   GError **error);
/* Adds the warnings about the stacks of all runs. */
void cp_run_samples_free(cp_run_samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_run_samples, cp_run_samples_free)

/* What to tell the runner. */
cp_sampling cp_run_samples_sampling(const cp_run_samples *samples);

/* Keeps the stacks of the run that has just ended. */
gboolean cp_run_samples_keep(cp_run_samples *samples, uint64_t window, GError **error);
