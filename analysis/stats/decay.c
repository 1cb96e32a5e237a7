/* SPDX-License-Identifier: MIT */
#include "analysis/stats/decay.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#define LANES 2
#define FARTHEST 50.0
#define MANTISSA_BITS 52
/* Adding this rounds a small number to a whole one, which is then in the lowest bits. */
#define ROUNDER 0x1.8p52
/* ln 2 in two parts, so that a whole multiple of the first is exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

typedef double reals __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t words __attribute__((vector_size(LANES * sizeof(uint64_t))));

/* Taylor's series for |r| <= ln 2 / 2, grouped so that its parts do not wait for each other. */
static inline reals small_exponential(reals r)
{
	const reals r2 = r * r;
	const reals r4 = r2 * r2;
	const reals first = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
	const reals second = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
	const reals third =
		(1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800 + r * (1.0 / 39916800));

	return first + r4 * (second + r4 * (third + r4 * (1.0 / 479001600)));
}

/* exp(-x) = 2^n exp(r), where n is the whole number nearest to -x / ln 2. */
static inline reals decay_lanes(reals distance)
{
	const words is_near = (words)(distance < FARTHEST);
	const reals farthest = (reals){0} + FARTHEST;
	const reals x = (reals)(((words)distance & is_near) | ((words)farthest & ~is_near));
	const reals rounded = ROUNDER - x * M_LOG2E;
	const reals n = rounded - ROUNDER;
	const reals r = (-x - n * LN2_HIGH) - n * LN2_LOW;

	return (reals)((words)small_exponential(r) + ((words)rounded << MANTISSA_BITS));
}

static inline void decay_some(double *values, size_t count, double scale)
{
	reals lanes = {0};

	memcpy(&lanes, values, count * sizeof(double));
	lanes = scale * decay_lanes(lanes);
	memcpy(values, &lanes, count * sizeof(double));
}

void cp_decay(double *values, size_t count, double scale)
{
	const size_t rest = count % LANES;

	for (size_t first = 0; first < count - rest; first += LANES) {
		decay_some(values + first, LANES, scale);
	}
	if (rest > 0) {
		decay_some(values + count - rest, rest, scale);
	}
}
