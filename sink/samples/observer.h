/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/reading.h"
#include "sink/samples/store.h"

/* Gives each window the stacks that perf sampled in it. Both arguments must outlive it. */
cp_observer *cp_sample_observer_new(cp_sample_store *store, const cp_reading *reading);
