/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/learn.h"
#include "base/config.h"

typedef enum {
	/* Efficient AIPW where adjustment works, and else the front door. */
	CP_ESTIMATOR_AUTO,
	CP_ESTIMATOR_IPW,
	CP_ESTIMATOR_GFORMULA,
	CP_ESTIMATOR_AIPW,
	/* AIPW on the optimal adjustment set. */
	CP_ESTIMATOR_EFFICIENT_AIPW,
	CP_ESTIMATOR_FRONT_DOOR,
	/* For a change in a quantity, such as a count of events. It is never asked for. */
	CP_ESTIMATOR_DOSE,
} cp_estimator;

typedef enum {
	/* A stack of the process and the boosted trees (see cp_response). */
	CP_OUTCOME_AUTO,
	/* The textbook form: no logarithm, no cross-fitting, no clipping. */
	CP_OUTCOME_LINEAR,
	CP_OUTCOME_PROCESS,
	CP_OUTCOME_TREES,
	CP_OUTCOME_FOREST,
} cp_model_choice;

/* What would the objective's mean be with `set`, against `versus`? The rest may be zeros. */
typedef struct {
	const cp_column *objective;
	/* A value is a level, a number, or for a quantity a change such as -50%. */
	const cp_config *set;
	/* NULL or empty is the windows as they ran. What only this names holds on both sides. */
	const cp_config *versus;
	/* The user's graph. Without one, the columns' roles say what to adjust for. */
	const cp_graph *graph;
	/* Events through which to split the effect into direct and indirect; NULL-terminated. */
	const char *const *through;
	cp_estimator estimator;
	cp_model_choice model;
	/* Gives the seed and threads, and finds an event's causes when there is no graph. */
	cp_learning learning;
} cp_query;

/* An estimate and its 95% interval. What is unknown is NaN. */
typedef struct {
	double value;
	double low;
	double high;
} cp_interval;

typedef struct {
	/* If the data cannot say: a stable code, and sentences. The figures are then NaN. */
	const char *reason_code;
	char *reason;

	cp_interval change;
	/* The change over the magnitude of `versus_mean`. */
	cp_interval percent;
	double p_value;
	double set_mean;
	double versus_mean;

	/* The natural direct and indirect effects, which add up to the change; or why not. */
	cp_interval direct;
	cp_interval indirect;
	char *split_reason;

	cp_estimator estimator;
	/* The windows that the estimate rests on, and those that ran with each side. */
	size_t window_count;
	size_t set_window_count;
	size_t versus_window_count;
	GStrv adjusted;
	GStrv mediators;
	/* A sentence each. */
	GStrv assumptions;
} cp_effect;

/* Fails only if the query makes no sense. One that the data cannot answer has a `reason`. */
cp_effect *cp_effect_estimate(const cp_study *study, const cp_query *query, cp_warnings *warnings,
			      GError **error);
void cp_effect_free(cp_effect *effect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_effect, cp_effect_free)

/* Gives the effect its reason unless it has one, and returns FALSE. */
gboolean cp_effect_refuse(cp_effect *effect, const char *code, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* As the `estimator` and `model` parameters spell them. */
const char *cp_estimator_name(cp_estimator estimator);
const char *cp_model_choice_name(cp_model_choice model);
