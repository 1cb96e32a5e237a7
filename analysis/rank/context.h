/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/inference.h"
#include "analysis/rank/ranking.h"

/* What the steps of ranking one objective share. */
typedef struct {
	const cp_rank_request *request;
	const cp_frame *frame;
	/* What changes are measured from, or NULL. */
	const cp_config *baseline;
	cp_inference *inference;
	/* Those of the inference. */
	const cp_support *support;
	const cp_outcome *outcome;
	const cp_mechanism *mechanism;
	cp_objective_ranking *objective;
	/* The setting of each level of each option: settings[option][level]. */
	cp_setting ***settings;
	cp_warnings *warnings;
} cp_rank_context;

/* The question of a change from `versus` (NULL for the baseline) to `choice`. */
static inline cp_question cp_rank_question(const cp_rank_context *context, const double *choice,
					   const double *versus)
{
	return (cp_question){choice, versus, context->objective->goal,
			     context->request->least_change_pct};
}

/* The baseline with one option at a design value. The caller frees it. */
static inline double *cp_rank_choice(const cp_rank_context *context, size_t option, double value)
{
	double *choice = cp_choice_copy(context->frame, cp_outcome_baseline(context->outcome));

	choice[option] = value;
	return choice;
}

/* The steps, in order. Each fills its part of the objective's ranking. */
void cp_estimate_settings(cp_rank_context *context, const GPtrArray *forbidden);
void cp_trace_curves(const cp_rank_context *context);
/* With a context for each objective: judges each one's round values for the others too. */
void cp_share_advised_values(const cp_rank_context *contexts, size_t count);
void cp_measure_steps(const cp_rank_context *context);
void cp_explain_settings(const cp_rank_context *context);
void cp_find_combination(const cp_rank_context *context);
void cp_choose_adoption(const cp_rank_context *context);
void cp_find_best_per_workload(const cp_rank_context *context);
void cp_find_interactions(const cp_rank_context *context);
gboolean cp_answer_queries(const cp_rank_context *context, GError **error);

/* With a context for each objective. */
void cp_find_pareto_set(const cp_rank_context *contexts, size_t count, cp_ranking *ranking);
