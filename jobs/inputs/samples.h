/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/inputs/collection.h"
#include "jobs/inputs/discovery.h"

/* Sampled stacks among the inputs. Each of these is for a readout that is about to be gathered. */

/* Folded stacks are one window, which lasts as long as its samples stand for. */
cp_readout *cp_samples_read_folded(cp_collection *collection, const char *path);

/* If the input is a study, gives its windows the stacks that its folder `samples` has for them. */
void cp_samples_join_study(cp_collection *collection, const cp_input *input, cp_readout *readout);
