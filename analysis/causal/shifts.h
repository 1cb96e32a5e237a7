/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/estimate.h"
#include "analysis/causal/frame.h"

/*
 * The windows of one input file, trace, start of a server or run may share a shift in the
 * objective, as when the machine was faster that day. Constant once made, so threads can share it.
 */
typedef struct cp_shifts cp_shifts;

/* Borrows the frame and the objective. Warns of shifts, and of those that cannot be ruled out. */
cp_shifts *cp_shifts_new(const cp_frame *frame, const cp_column *objective, cp_warnings *warnings);
void cp_shifts_free(cp_shifts *shifts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_shifts, cp_shifts_free)

/* The objective without the shifts that no setting can account for, and with the same mean. */
const cp_column *cp_shifts_levelled(const cp_shifts *shifts);

/* Makes a change that was estimated from that column allow for the shifts. */
void cp_shifts_widen(const cp_shifts *shifts, const double *choice, const double *versus,
		     cp_change *change);
