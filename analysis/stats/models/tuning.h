/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/models/encoding.h"
#include "analysis/stats/models/kernel.h"

/* The prior standard deviation of each noise slope. */
#define CP_NOISE_SLOPE_SPREAD 0.3

/*
 * The most probable kernel for a standardised target: the marginal likelihood (Rasmussen and
 * Williams, section 5.4) times a prior that ties the columns of one feature together. A long
 * design is sampled in a few blocks, so the cost does not grow with it.
 */
cp_kernel *cp_kernel_tune(const cp_encoding *encoding, const cp_design *design,
			  const double *target);
