/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/observer.h"
#include "sink/waits/critical-path.h"
#include "sink/waits/limits.h"

/*
 * Finds the critical path of each window: that of `tid`, or with CP_NO_ID that of the thread that
 * began the window, or else of the busiest. A trace without windows is taken within its limits.
 */
cp_observer *cp_paths_observer_new(int64_t tid, cp_time_limits limits, gboolean keeps_segments);

const cp_paths *cp_paths_observer_result(const cp_observer *observer);
