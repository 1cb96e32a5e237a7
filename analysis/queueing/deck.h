/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/numerics.h"

/*
 * Deals the numbers below a count in random order, and shuffles again when they run out. Each
 * comes equally often, so a simulation has its samples' means without noise of its own.
 */
typedef struct cp_deck cp_deck;

/* A resampled deck is drawn with replacement: it stands for another trace of the same length. */
cp_deck *cp_deck_new(size_t count, gboolean is_resampled, gsl_rng *random);
void cp_deck_free(cp_deck *deck);

size_t cp_deck_deal(cp_deck *deck, gsl_rng *random);
