/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/dependence/sequence.h"

/*
 * Quick tests of whether an option is tied to the noise of other rows. Each correlates what the
 * past does not predict of one side with the other side (Shah and Peters's generalised covariance
 * measure). For an option that was drawn at random they hold their level, whatever the noise does.
 */
typedef struct cp_screen cp_screen;

/* `means` has the objective that a model expects in each row. It borrows the sequence. */
cp_screen *cp_screen_new(const cp_sequence *sequence, const double *target, const double *means);
void cp_screen_free(cp_screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_screen, cp_screen_free)

/* Each is a p-value that allows for all the levels and spans that were tried. */
typedef struct {
	/* That the option does not follow the noise of earlier rows. */
	double feedback;
	/* That the noise follows neither the option's earlier values nor its being switched. */
	double carry_over;
} cp_option_tests;

/* It works in the screen's own memory, so one thread at a time. */
cp_option_tests cp_screen_option(cp_screen *screen, const cp_factor *option);
