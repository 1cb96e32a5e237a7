/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/outcome.h"
#include "analysis/causal/support.h"
#include "analysis/rank/ranking.h"

/* What the steps of ranking one objective share. */
typedef struct {
	const cp_rank_request *request;
	const cp_frame *frame;
	const cp_support *support;
	const cp_outcome *outcome;
	cp_objective_ranking *objective;
	/* The setting of each level of each option: settings[option][level]. */
	cp_setting ***settings;
	/* Whether the objective drifts, in time or else down the rows of the table. */
	gboolean is_unsteady;
	cp_warnings *warnings;
} cp_inquiry;

/* The baseline with one option changed. The caller frees it. */
double *cp_inquiry_choice(const cp_inquiry *inquiry, size_t option, size_t level);
/* The change from `versus` (NULL for the baseline), unsupported if it has to be. */
cp_change cp_inquiry_change(const cp_inquiry *inquiry, const double *choice, const double *versus,
			    size_t *more_windows);

/* Turns the g-formula's changes for an option's levels into those of AIPW or IPW. */
void cp_weigh_option(const cp_inquiry *inquiry, size_t option);

/* The steps, in order. Each fills its part of the objective's ranking. */
void cp_check_steadiness(cp_inquiry *inquiry);
void cp_estimate_settings(cp_inquiry *inquiry, const GPtrArray *forbidden);
void cp_explain_settings(const cp_inquiry *inquiry);
void cp_find_combination(const cp_inquiry *inquiry);
void cp_find_interactions(const cp_inquiry *inquiry);
gboolean cp_answer_queries(const cp_inquiry *inquiry, GError **error);

/* With an inquiry for each objective. */
void cp_find_pareto_set(const cp_inquiry *inquiries, size_t count, GPtrArray *pareto);
