/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/numerics.h"

/*
 * Draws the numbers below a count without replacement, and starts again when they run out. Each
 * comes equally often, so a simulation has its samples' means without noise of its own.
 */
typedef struct cp_sampler cp_sampler;

/* A bootstrap resample of the numbers stands for another trace of the same length. */
cp_sampler *cp_sampler_new(size_t count, gboolean is_resampled, gsl_rng *random);
void cp_sampler_free(cp_sampler *sampler);

size_t cp_sampler_draw(cp_sampler *sampler, gsl_rng *random);
