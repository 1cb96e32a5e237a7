/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/harvest.h"
#include "sink/reading.h"

/*
 * Once all inputs are read: warns of what was dropped, and fails if something that was asked for
 * is in none of the traces, or if they gave no window although one is needed.
 */
gboolean cp_diagnose(cp_harvest *harvest, const cp_reading *reading, gboolean needs_windows,
		     GError **error);
