/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <gsl/gsl_rng.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)

/* Makes GSL return errors instead of aborting, and OpenBLAS use one thread. Call it first. */
void cp_numerics_init(void);
/* Tells the allocator that arrays of so many numbers will come and go. */
void cp_numerics_expect(size_t count);

/*
 * A generator for one of many independent streams under a seed. Give each parallel task its own
 * stream, and the result does not depend on the number of threads.
 */
gsl_rng *cp_random_new(uint64_t seed, uint64_t stream);

/* The numbers 0 to `count` - 1 in random order. */
size_t *cp_random_permutation(gsl_rng *random, size_t count);
