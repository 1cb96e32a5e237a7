/* SPDX-License-Identifier: MIT */
/*
 * Metropolis within Gibbs. Each hyperparameter is a function of a standard normal number, and a
 * proposal keeps that prior (Cotter and others' Crank-Nicolson step), so the likelihood alone
 * decides whether it is accepted.
 */
#include "analysis/stats/models/surrogate-sampler.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>

/* The search draws anew for each run, so a short chain will do. */
#define KERNEL_COUNT 6
#define SWEEPS_PER_KERNEL 3
#define DISCARDED_KERNELS 2
/* Half the proposals keep this much of the present state, and the rest nothing. */
#define PERSISTENCE 0.85

/* Of a few features nearly all are expected to matter, and of very many, about so many. */
#define RELEVANT_COUNT 16.0
/* The median weight of one that matters, and the standard deviation of its logarithm. */
#define USUAL_WEIGHT 0.3
#define WEIGHT_SPREAD 1.3
/* All features share this much besides, or one that looked idle would never be tried again. */
#define LEAST_TOTAL_WEIGHT 0.08
/* The same two for the noise's variance. */
#define USUAL_NOISE 0.02
#define NOISE_SPREAD 1.5

typedef struct {
	const cp_surrogate_data *data;
	gsl_rng *random;
	/* One for each feature, then for the noise, then for the interactions. */
	double *normals;
	cp_surrogate_kernel *kernel;
	cp_matrix *distances;
	double misfit;
} chain;

/* A spike, and a log-normal slab. */
static double weight_of(double normal, size_t feature_count)
{
	const double relevant_share = RELEVANT_COUNT / (RELEVANT_COUNT + feature_count);
	const double tail = gsl_cdf_ugaussian_Q(normal) / relevant_share;

	return LEAST_TOTAL_WEIGHT / feature_count +
	       (tail < 1 ? USUAL_WEIGHT * exp(WEIGHT_SPREAD * gsl_cdf_ugaussian_Qinv(tail)) : 0);
}

static void set_hyperparameter(const chain *self, size_t index, double normal,
			       cp_surrogate_kernel *kernel)
{
	const size_t feature_count = self->data->rows->columns;

	if (index < feature_count) {
		kernel->weights[index] = weight_of(normal, feature_count);
	} else if (index == feature_count) {
		kernel->noise = USUAL_NOISE * exp(NOISE_SPREAD * normal);
	} else {
		kernel->interaction = pow(gsl_cdf_ugaussian_P(normal), 2);
	}
}

static cp_matrix *distances_after(const chain *self, size_t feature, double growth)
{
	g_autofree double *weights = g_new0(double, self->data->rows->columns);
	cp_matrix *distances;

	weights[feature] = growth;
	distances = cp_surrogate_distances(self->data, weights);
	cp_matrix_add(distances, self->distances);
	return distances;
}

static void step(chain *self, size_t index)
{
	const gboolean is_weight = index < self->data->rows->columns;
	const double kept = gsl_rng_uniform(self->random) < 0.5 ? PERSISTENCE : 0;
	const double normal =
		kept * self->normals[index] + gsl_ran_gaussian(self->random, sqrt(1 - kept * kept));
	const double weight = is_weight ? self->kernel->weights[index] : 0;
	g_autoptr(cp_matrix) distances = NULL;
	double misfit = self->misfit;

	set_hyperparameter(self, index, normal, self->kernel);
	if (is_weight && self->kernel->weights[index] != weight) {
		distances = distances_after(self, index, self->kernel->weights[index] - weight);
	}
	if (distances || !is_weight) {
		misfit = cp_surrogate_condition(self->data, distances ? distances : self->distances,
						self->kernel);
	}
	if (log(gsl_rng_uniform_pos(self->random)) < self->misfit - misfit) {
		self->normals[index] = normal;
		self->misfit = misfit;
		if (distances) {
			cp_matrix_free(self->distances);
			self->distances = g_steal_pointer(&distances);
		}
	} else {
		set_hyperparameter(self, index, self->normals[index], self->kernel);
	}
}

/* Makes the kernel of the chain's present state, which rids the distances of rounding errors. */
static cp_surrogate_kernel *take_kernel(chain *self)
{
	cp_surrogate_kernel *kernel = cp_surrogate_kernel_new(self->data);

	for (size_t index = 0; index < self->data->rows->columns + 2; index++) {
		set_hyperparameter(self, index, self->normals[index], kernel);
	}
	cp_matrix_free(self->distances);
	self->distances = cp_surrogate_distances(self->data, kernel->weights);
	self->misfit = cp_surrogate_condition(self->data, self->distances, kernel);
	return kernel;
}

GPtrArray *cp_surrogate_draw_kernels(const cp_surrogate_data *data, gsl_rng *random)
{
	const size_t count = data->rows->columns + 2;
	g_autofree double *normals = g_new0(double, count);
	chain self = {.data = data, .random = random, .normals = normals};
	GPtrArray *kernels = g_ptr_array_new_with_free_func(cp_surrogate_kernel_free);

	/* From where noise explains all, features come in as they earn it. */
	normals[count - 2] = 2;
	self.kernel = take_kernel(&self);
	for (size_t round = 0; round < DISCARDED_KERNELS + KERNEL_COUNT; round++) {
		for (size_t turn = 0; turn < SWEEPS_PER_KERNEL * count; turn++) {
			step(&self, turn % count);
		}
		if (round >= DISCARDED_KERNELS) {
			g_ptr_array_add(kernels, take_kernel(&self));
		}
	}
	cp_surrogate_kernel_free(self.kernel);
	cp_matrix_free(self.distances);
	return kernels;
}
