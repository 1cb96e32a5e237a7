/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/observer.h"

/*
 * Adds wait.running, wait.preempted, wait.timer, wait.disk, wait.network and wait.unknown, which
 * add up to a window's duration. It adds none where no thread began the window, or where the
 * trace has no scheduler events.
 */
cp_observer *cp_wait_columns_observer_new(void);
