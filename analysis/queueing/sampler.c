/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/sampler.h"

/* Few samples are each held many times, or their order would be far from independent. */
#define LEAST_DRAWS 4096

struct cp_sampler {
	size_t *indexes;
	size_t count;
	size_t draw_count;
};

cp_sampler *cp_sampler_new(size_t count, gboolean is_resampled, gsl_rng *random)
{
	cp_sampler *sampler = g_new0(cp_sampler, 1);

	sampler->count = (LEAST_DRAWS + count - 1) / count * count;
	sampler->indexes = g_new(size_t, sampler->count);
	for (size_t index = 0; index < count; index++) {
		sampler->indexes[index] = is_resampled ? gsl_rng_uniform_int(random, count) : index;
	}
	for (size_t index = count; index < sampler->count; index++) {
		sampler->indexes[index] = sampler->indexes[index - count];
	}
	return sampler;
}

void cp_sampler_free(cp_sampler *sampler)
{
	if (sampler) {
		g_free(sampler->indexes);
		g_free(sampler);
	}
}

size_t cp_sampler_draw(cp_sampler *sampler, gsl_rng *random)
{
	size_t place = sampler->draw_count++ % sampler->count;
	size_t chosen = place + gsl_rng_uniform_int(random, sampler->count - place);
	size_t drawn = sampler->indexes[chosen];

	sampler->indexes[chosen] = sampler->indexes[place];
	sampler->indexes[place] = drawn;
	return drawn;
}
