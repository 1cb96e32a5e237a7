/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/matrix.h"

/*
 * Replaces the lower triangle of a symmetric A, which is all that is read, by that of A^-1, and a
 * vector x by A^-1 x. Returns the logarithm of A's determinant, or NaN if A is not positive
 * definite.
 *
 * It does nearly all by matrix products, and so takes about a third of the time of OpenBLAS's
 * Cholesky factor and inverse on the few hundred rows that tuning inverts again and again.
 */
double cp_invert_lower(cp_matrix *matrix, double *vector);
