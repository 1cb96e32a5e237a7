/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/causal/exceptions.h"
#include "analysis/causal/graph/learn.h"
#include "analysis/causal/mechanism/mechanism.h"
#include "base/config.h"
#include "table/study.h"

/* The result of `rank`. Its structs are open, since reports read all of them (docs/rank.md). */

/* A part of a change: that which an event carries, a group of events, or a kind of waiting. */
typedef struct {
	char *name;
	/* The events that always move with this one. */
	GPtrArray *also;
	/* Of an event only. */
	cp_evidence evidence;
	double share;
	/* How much the event itself changes per window, and its mean. */
	double change;
	double mean;
} cp_part;

typedef struct cp_setting cp_setting;
struct cp_setting {
	char *option;
	char *value;
	/* The same in the frame. A value that always failed is NaN. */
	size_t factor;
	double design_value;
	cp_change change;
	/*
	 * For the best setting of an option: the value that a user would change from, or NULL, and
	 * the change from that.
	 */
	char *from;
	cp_change step;
	/* The value of the same quantity that is advised in its stead, or NULL. */
	const cp_setting *superseded_by;
	size_t windows;
	size_t failed;
	/* From 1 among the better settings, equal for those that the data cannot order; else 0. */
	size_t place;
	gboolean is_forbidden;
	/* Whether the baseline has it already. */
	gboolean is_held;
	/* About how many more windows with this setting would settle an open verdict; or 0. */
	size_t more_windows;
	/* Of cp_part, largest first. */
	GPtrArray *via;
	GPtrArray *groups;
	GPtrArray *waits;
	/* Of cp_local_change, as cp_find_exceptions() gives them. */
	GArray *exceptions;
};

typedef struct {
	double value;
	double design_value;
	cp_change change;
} cp_curve_point;

/* The response to an option whose values are numbers. */
typedef struct {
	const char *option;
	/* Of cp_curve_point, by rising value: round steps along a quantity, or else its levels. */
	GArray *points;
	gboolean is_continuous;
	gboolean is_logarithmic;
	/* The best level, or a round value near the best step; NULL if none may be advised. */
	const cp_setting *advised;
	/* The values that are not shown to be worse than the best, and the windows among them. */
	double low;
	double high;
	size_t windows;
	/* Whether the baseline's value is among them, so that there is nothing to change. */
	gboolean is_held;
} cp_curve;

/* Several settings at once. */
typedef struct {
	char *name;
	cp_config *set;
	/* NULL for the windows as they were, or for the baseline. */
	cp_config *versus;
	cp_change change;
	/* What a query that sets an event takes for granted, a sentence each; or NULL. */
	GStrv assumptions;
	/* How many windows ran with all of `set`. */
	size_t windows;
	GArray *exceptions;
} cp_scenario;

/* The best values in one workload, of the options whose best value depends on the workload. */
typedef struct {
	cp_config *where;
	cp_config *config;
} cp_local_best;

/* Changing `option` from one value to another matters at one value of `other`, not at another. */
typedef struct {
	char *option;
	char *from;
	char *to;
	char *other;
	char *strong_value;
	char *weak_value;
	cp_change strong;
	cp_change weak;
} cp_interaction;

typedef struct {
	char *name;
	double weight;
} cp_model_weight;

typedef struct {
	const cp_column *column;
	const char *name;
	cp_goal goal;
	double mean;
	/* The predicted mean of the baseline; NaN without one. */
	double baseline_mean;
	/* Of cp_setting: best first, then the forbidden ones, then the unsupported ones. */
	GPtrArray *settings;
	/* Of cp_curve, for the numeric options that have an effect. */
	GPtrArray *curves;
	/*
	 * With a baseline and advice: what to change, and the whole configuration that this gives,
	 * in the user's own columns. Else NULL.
	 */
	cp_scenario *adoption;
	cp_config *adopted;
	/* The best combination; NULL unless it has two settings or more. */
	cp_scenario *combined;
	/* Of cp_local_best; empty if all workloads want the same. */
	GArray *best_for;
	/* Of cp_scenario, best first. */
	GPtrArray *queries;
	GPtrArray *interactions;
	GPtrArray *models;
	gboolean has_drift;
	/* What drift added to each window of the study; NULL if their order is unknown. */
	double *drift;
} cp_objective_ranking;

/* A configuration that no other beats on every objective. */
typedef struct {
	cp_config *config;
	/* One for each objective. */
	double *means;
	size_t windows;
} cp_pareto_point;

typedef struct {
	const cp_study *study;
	/* When each window of the study ran, in any unit; NULL if that is unknown. */
	const double *clock;
	cp_config *baseline;
	GPtrArray *objectives;
	GPtrArray *pareto;
	/* Of double: for each configuration outside that set, a mean for each objective. */
	GArray *dominated;
	/* The cp_mechanism of each objective, for cp_learning, and the frame that they borrow. */
	GPtrArray *mechanisms;
	cp_frame *frame;
} cp_ranking;

/* What to rank. All zeros will do. Lists end with NULL, or are NULL. */
typedef struct {
	const cp_config *baseline;
	/* The flag that gave it, if not --baseline. */
	const char *baseline_flag;
	/* Whether nobody asked for it, so that one that does not fit is only worth a warning. */
	gboolean may_drop_baseline;
	/* Each is `name=value`, or several. */
	const char *const *forbidden;
	/* Each is `NAME=GLOB`. */
	const char *const *groups;
	/* Of cp_scenario, with `name`, `set` and `versus`. */
	const GPtrArray *queries;
	/* How to find the causes of an event that a query sets. */
	cp_learning learning;
	cp_estimator estimator;
	/* A smaller change is too small to matter. */
	double least_change_pct;
	uint64_t seed;
	unsigned threads;
} cp_rank_request;

/* The ranking borrows the study. */
cp_ranking *cp_rank(const cp_study *study, const cp_rank_request *request, cp_warnings *warnings,
		    GError **error);
void cp_ranking_free(cp_ranking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_ranking, cp_ranking_free)

/* Whether a setting is better for one objective and worse for another. */
gboolean cp_is_tradeoff(const cp_ranking *ranking, const cp_setting *setting);
/* The same setting for another objective. */
const cp_setting *cp_find_setting(const cp_objective_ranking *objective, const char *option,
				  const char *value);
/* The first that has a place, or NULL. */
const cp_setting *cp_best_setting(const cp_objective_ranking *objective);
/* Whether it is better or worse. */
gboolean cp_setting_has_effect(const cp_setting *setting);
/* NULL if the option has none. */
const cp_curve *cp_find_curve(const cp_objective_ranking *objective, const char *option);
