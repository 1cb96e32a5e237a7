/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/models/posterior.h"

/*
 * Fills a posterior whose basis is a few hundred of the rows, on which all are projected (Snelson
 * and Ghahramani's FITC). Rows that have the same features cost little more than one. Past 20,000
 * distinct rows it learns from a sample of those, and its variances are those of that sample.
 */
void cp_solve_sparsely(cp_posterior *posterior, const cp_kernel *kernel,
		       const cp_encoding *encoding, const cp_design *design, const double *target);
