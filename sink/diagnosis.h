/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/reading.h"
#include "sink/readout.h"

/*
 * Once all inputs are read: warns of what was dropped, and fails if something that was asked for
 * is in none of the traces, or if they gave no window although one is needed.
 */
gboolean cp_diagnose(cp_readout *readout, const cp_reading *reading, gboolean needs_windows,
		     GError **error);
