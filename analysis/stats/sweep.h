/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/matrix.h"

/*
 * Least squares whose terms come and go, by Goodnight's sweep operator: each change costs the
 * square of the columns, whatever the rows.
 */
typedef struct cp_sweep cp_sweep;

/* Each row of `variables` is one, centred. The last is the target, and the others can be terms. */
cp_sweep *cp_sweep_new(const cp_matrix *variables);
void cp_sweep_free(cp_sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_sweep, cp_sweep_free)

gboolean cp_sweep_has(const cp_sweep *sweep, size_t variable);
/* Makes a variable a term, or takes it out. One that the terms already span stays out. */
void cp_sweep_toggle(cp_sweep *sweep, size_t variable);

/* The slope that a variable has as a term, or would have. */
double cp_sweep_slope(const cp_sweep *sweep, size_t variable);
/* Its F statistic, in the same way; 0 if it is out and the terms span it. */
double cp_sweep_evidence(const cp_sweep *sweep, size_t variable);
