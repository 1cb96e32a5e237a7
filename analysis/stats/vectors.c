/* SPDX-License-Identifier: MIT */
#include "analysis/stats/vectors.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#define LANES 8
#define FARTHEST 50.0
#define MANTISSA_BITS 52
#define SIGN_BIT 63
/* Adding this rounds a small number to a whole one, which is then in the lowest bits. */
#define ROUNDER 0x1.8p52
/* ln 2 in two parts, so that a whole multiple of the first is exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

/* Such a function is compiled again for the instructions of each that calls it. */
#define INLINED static inline __attribute__((always_inline))

/* These may lie at any address of a double. They go by pointer, as their ABI depends on the CPU. */
typedef double reals __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));
typedef uint64_t words __attribute__((vector_size(LANES * sizeof(uint64_t))));

/*
 * exp(-x) = 2^n exp(r), where n is the whole number nearest to -x / ln 2. Taylor's series gives
 * exp(r), in parts that do not wait for each other. The mask comes from a sign bit, because GCC
 * compares vectors that are wider than its registers one number at a time.
 */
INLINED void decay_lanes(const cp_decay_curve *curve, const double *values, double *result)
{
	const words distance =
		(words)((*(const reals *)values - curve->origin) * curve->rate) & (UINT64_MAX >> 1);
	const words farthest = (words)((reals){0} + FARTHEST);
	const words is_near = -((distance - farthest) >> SIGN_BIT);
	const reals x = (reals)((distance & is_near) | (farthest & ~is_near));
	const reals rounded = ROUNDER - x * M_LOG2E;
	const reals n = rounded - ROUNDER;
	const reals r = (-x - n * LN2_HIGH) - n * LN2_LOW;
	const reals r2 = r * r;
	const reals r4 = r2 * r2;
	const reals first = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
	const reals second = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
	const reals third =
		(1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800 + r * (1.0 / 39916800));
	const reals series = first + r4 * (second + r4 * (third + r4 * (1.0 / 479001600)));

	*(reals *)result =
		curve->scale * (reals)((words)series + ((words)rounded << MANTISSA_BITS));
}

/* The last lanes overlap the others, so they are read before any is written. */
INLINED void decay_all(cp_decay_curve curve, const double *values, size_t count, double *result)
{
	double last[LANES] = {0};

	if (count < LANES) {
		memcpy(last, values, count * sizeof(double));
		decay_lanes(&curve, last, last);
		memcpy(result, last, count * sizeof(double));
		return;
	}
	decay_lanes(&curve, values + count - LANES, last);
	for (size_t first = 0; first + LANES < count; first += LANES) {
		decay_lanes(&curve, values + first, result + first);
	}
	memcpy(result + count - LANES, last, sizeof(last));
}

#ifdef __x86_64__
__attribute__((target("avx512f"))) static void
decay_by_avx512(const cp_decay_curve *curve, const double *values, size_t count, double *result)
{
	decay_all(*curve, values, count, result);
}

__attribute__((target("avx2,fma"))) static void
decay_by_avx2(const cp_decay_curve *curve, const double *values, size_t count, double *result)
{
	decay_all(*curve, values, count, result);
}
#endif

/* GCC's target_clones would choose before ThreadSanitizer has started, and crash it. */
void cp_decay(const cp_decay_curve *curve, const double *values, size_t count, double *result)
{
	if (count == 0) {
		return;
	}
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx512f")) {
		decay_by_avx512(curve, values, count, result);
		return;
	}
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
		decay_by_avx2(curve, values, count, result);
		return;
	}
#endif
	decay_all(*curve, values, count, result);
}

void cp_multiply(const double *left, const double *right, size_t count, double *result)
{
	size_t index = 0;

	for (; index + LANES <= count; index += LANES) {
		*(reals *)(result + index) =
			*(const reals *)(left + index) * *(const reals *)(right + index);
	}
	for (; index < count; index++) {
		result[index] = left[index] * right[index];
	}
}
