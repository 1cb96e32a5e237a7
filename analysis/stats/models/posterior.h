/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/models/encoding.h"
#include "analysis/stats/models/kernel.h"

/* Longer designs get the sparse form (sparse.h). */
#define CP_MAX_EXACT_ROWS 800

/*
 * What is known of the signal after seeing a target. With k(x) the signal between x and the basis,
 * and z(x) = factor^-1 k(x):
 *
 *   mean(x)           = k(x) . weights
 *   covariance(x, x') = signal(x, x') - z(x) . z(x') + z(x) doubt z(x')
 */
typedef struct {
	cp_encoded *basis;
	double *weights;
	cp_matrix *factor;
	/* NULL in the exact form, where the factor holds the noise too. */
	cp_matrix *doubt;
	/* The drift at each row of the design; zeros if it has no times. */
	double *drift;
} cp_posterior;

/* Borrows the encoding. */
cp_posterior *cp_posterior_new(const cp_kernel *kernel, const cp_encoding *encoding,
			       const cp_design *design, const double *target);
void cp_posterior_free(cp_posterior *posterior);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_posterior, cp_posterior_free)
