/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/learn.h"
#include "jobs/parameters/settings.h"

/* `method`, `effort`, `max-nodes`, `alpha`, `require-edge` and `forbid-edge`. */
extern const cp_parameter cp_learning_parameters[];

/*
 * `settings` declares these and cp_compute_parameters, and the result borrows from it. `effort`
 * applies unless the user gave one.
 */
cp_learning cp_settings_learning(const cp_settings *settings, cp_effort effort);
