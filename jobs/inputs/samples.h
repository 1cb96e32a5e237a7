/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/inputs/collection.h"
#include "jobs/inputs/discovery.h"

/*
 * Has the collection keep the stacks of any perf.data that samples time. If the traces hold nothing
 * else, and no flag says what a window is, each file becomes an input and a window.
 */
void cp_samples_plan(cp_collection *collection, GPtrArray *inputs);
/* The same for one of those inputs that is read by itself. */
void cp_samples_plan_part(cp_collection *collection, const cp_input *input);

/* The next two are for a readout that is about to be gathered. */

/* Folded stacks are one window, which lasts as long as its samples stand for. */
cp_readout *cp_samples_read_folded(cp_collection *collection, const char *path);

/* If the input is a study, gives its windows the stacks that its folder `samples` has for them. */
void cp_samples_join_study(cp_collection *collection, const cp_input *input, cp_readout *readout);
