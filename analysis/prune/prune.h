/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/prune/probes.h"

typedef enum {
	CP_PRUNE_CAUSAL,
	CP_PRUNE_ENTROPY,
	CP_PRUNE_ENTROPY_UNCORRELATED,
	CP_PRUNE_VARIATION,
	CP_PRUNE_VARIATION_UNCORRELATED,
	CP_PRUNE_CORRELATION,
	CP_PRUNE_SIGNIFICANCE,
	CP_PRUNE_METHOD_COUNT,
} cp_prune_method;

/* The methods' names in order, then NULL. */
extern const char *const cp_prune_method_names[];

/* Linear, forest and boosted trees; their names, then NULL. */
#define CP_PRUNE_MODEL_COUNT 3
extern const char *const cp_prune_model_names[];

typedef struct {
	/* A bit for each method. What any of them keeps is kept. */
	unsigned methods;
	/* For the causal method: the R² that may be lost, and the largest share of events to keep.
	 */
	double tolerance;
	double budget;
	/* Patterns of what to keep in any case, NULL-terminated; or NULL. */
	const char *const *keep;
	uint64_t seed;
	unsigned threads;
} cp_prune_settings;

/* How well a model predicts the objective of windows that it was not fitted to. */
typedef struct {
	double r_squared;
	double mean_absolute_error;
	double root_mean_square_error;
} cp_accuracy;

/* A set of probes: what it costs, and what it is worth. */
typedef struct {
	cp_keeping *choice;
	size_t kept_count;
	/* The index of each of those. */
	size_t *kept;
	/* Per window. */
	double events;
	double bytes;
	cp_accuracy models[CP_PRUNE_MODEL_COUNT];
} cp_pruning;

cp_pruning *cp_prune(const cp_probes *probes, const cp_prune_settings *settings);
/* With every probe, to compare with. */
cp_pruning *cp_prune_nothing(const cp_probes *probes, const cp_prune_settings *settings);
void cp_pruning_free(cp_pruning *pruning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_pruning, cp_pruning_free)

/* The R² of the best model. */
double cp_pruning_r_squared(const cp_pruning *pruning);

/* The kept probe whose count follows this one's most closely, or NULL if none comes near. */
const cp_probe *cp_pruning_stand_in(const cp_probes *probes, const cp_pruning *pruning,
				    size_t probe, double *correlation);
