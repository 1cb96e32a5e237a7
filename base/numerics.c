/* SPDX-License-Identifier: MIT */
#include "base/numerics.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_randist.h>
#include <malloc.h>

/* Declared here because OpenBLAS's <cblas.h> clashes with the one that GSL includes. */
extern void openblas_set_num_threads(int count);
/* Only threaded builds of OpenBLAS have it. */
extern int blas_thread_shutdown_(void) __attribute__((weak));

/* Blocks under this size are used again: faulting their pages in anew took a tenth of the time. */
#define USUAL_REUSED_BYTES (4 << 20)
/* glibc allows no more. */
#define MOST_REUSED_BYTES (32 << 20)

static void reuse_blocks(G_GNUC_UNUSED int bytes)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, bytes);
	mallopt(M_TRIM_THRESHOLD, 4 * bytes);
#endif
}

void cp_numerics_expect(size_t count)
{
	if (2 * count * sizeof(double) > USUAL_REUSED_BYTES) {
		reuse_blocks(MOST_REUSED_BYTES);
	}
}

void cp_numerics_init(void)
{
	static gsize done;

	if (!g_once_init_enter(&done)) {
		return;
	}
	gsl_set_error_handler_off();

	/* Sums split over threads round differently, and OpenBLAS's idle threads burn CPU. */
	openblas_set_num_threads(1);
	if (blas_thread_shutdown_) {
		blas_thread_shutdown_();
	}

	reuse_blocks(USUAL_REUSED_BYTES);
	g_once_init_leave(&done, 1);
}

/* SplitMix64's output function (Steele, Lea and Flood), so that near seeds give far states. */
static uint64_t scramble(uint64_t bits)
{
	bits += UINT64_C(0x9e3779b97f4a7c15);
	bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
	return bits ^ (bits >> 31);
}

gsl_rng *cp_random_new(uint64_t seed, uint64_t stream)
{
	gsl_rng *random = gsl_rng_alloc(gsl_rng_taus2);

	gsl_rng_set(random, (uint32_t)scramble(scramble(seed) + stream));
	return random;
}

size_t *cp_random_permutation(gsl_rng *random, size_t count)
{
	size_t *order = g_new(size_t, count);

	for (size_t index = 0; index < count; index++) {
		order[index] = index;
	}
	if (count > 1) {
		gsl_ran_shuffle(random, order, count, sizeof(*order));
	}
	return order;
}
