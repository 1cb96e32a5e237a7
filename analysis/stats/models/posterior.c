/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/posterior.h"

#include "analysis/stats/models/sparse.h"

static void solve_exactly(cp_posterior *posterior, const cp_kernel *kernel,
			  const cp_encoding *encoding, const cp_design *design,
			  const double *target)
{
	const size_t count = cp_design_row_count(design);
	g_auto(cp_row_ties) ties = cp_row_ties_of(design);
	g_autofree double *drift = g_new(double, count);
	g_autofree double *noises = NULL;

	posterior->basis = cp_encoded_new(encoding, design);
	posterior->factor = cp_kernel_signal(kernel, posterior->basis, posterior->basis);
	noises = cp_kernel_noises(kernel, posterior->basis);
	cp_kernel_add_noise(kernel, &ties, noises, posterior->factor);
	cp_cholesky_with_jitter(posterior->factor);
	posterior->weights = g_memdup2(target, count * sizeof(double));
	cp_cholesky_solve(posterior->factor, posterior->weights);
	for (size_t row = 0; ties.times && row < count; row++) {
		cp_kernel_drift(kernel, ties.times[row], ties.times, count, drift);
		posterior->drift[row] = cp_dot(drift, posterior->weights, count);
	}
}

cp_posterior *cp_posterior_new(const cp_kernel *kernel, const cp_encoding *encoding,
			       const cp_design *design, const double *target)
{
	cp_posterior *posterior = g_new0(cp_posterior, 1);

	posterior->drift = g_new0(double, cp_design_row_count(design));
	if (cp_design_row_count(design) <= CP_MAX_EXACT_ROWS) {
		solve_exactly(posterior, kernel, encoding, design, target);
	} else {
		cp_solve_sparsely(posterior, kernel, encoding, design, target);
	}
	return posterior;
}

void cp_posterior_free(cp_posterior *posterior)
{
	if (posterior) {
		cp_encoded_free(posterior->basis);
		cp_matrix_free(posterior->factor);
		cp_matrix_free(posterior->doubt);
		g_free(posterior->weights);
		g_free(posterior->drift);
		g_free(posterior);
	}
}
