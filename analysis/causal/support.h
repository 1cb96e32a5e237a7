/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/estimate.h"
#include "analysis/causal/frame.h"

/* Decides, from the plan of the windows alone, which questions they can answer. */
typedef struct cp_support cp_support;

/* Borrows the frame. */
cp_support *cp_support_new(const cp_frame *frame);
void cp_support_free(cp_support *support);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_support, cp_support_free)

/*
 * Makes a change from choice `versus` to `choice` unsupported, with the reason, if the windows
 * cannot bear it. Returns about how many more windows with the choice would, or 0.
 */
size_t cp_support_check(const cp_support *support, const double *choice, const double *versus,
			gboolean has_drift, cp_change *change);

/* Whether a choice holds two settings that never ran together, though chance would have it. */
gboolean cp_support_excludes(const cp_support *support, const double *choice);

/* Whether a level lies in a few long stretches: of time, or if that is unknown of the table. */
gboolean cp_support_is_blocked(const cp_support *support, size_t factor, int level);

/* The failed windows that had this value of an option. */
size_t cp_support_failure_count(const cp_support *support, size_t factor, const char *value);
