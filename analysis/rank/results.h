/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"

/* The standard errors between two settings that the data can order, at 95%. */
#define CP_DISTINCT_SCORE 1.96

/* Making and freeing the parts of a ranking. */

cp_part *cp_part_new(const char *name);
GPtrArray *cp_parts_new(void);
/* Takes the mediators (cp_mediator). */
void cp_parts_add(GPtrArray *parts, const cp_study *study, GArray *mediators);
/* By falling share. */
void cp_parts_sort(GPtrArray *parts);

cp_setting *cp_setting_new(const char *option, const char *value);
void cp_setting_free(void *data);
/* Borrows the name. */
cp_curve *cp_curve_new(const char *option);

/* Takes the two configurations. */
cp_scenario *cp_scenario_new(const char *name, cp_config *set, cp_config *versus);
void cp_scenario_free(cp_scenario *scenario);
GPtrArray *cp_scenarios_new(void);

cp_objective_ranking *cp_objective_ranking_new(const cp_study *study, size_t index);
/* Takes the frame. */
cp_ranking *cp_ranking_new(const cp_study *study, cp_frame *frame);

/* As cp_choice_window_count(), but a quantity must have the very value, and not one near it. */
size_t cp_count_windows_at(const cp_frame *frame, const double *choice);
/* A level of a quantity stands for a range, but a setting counts only its very value. */
void cp_count_own_windows(const cp_frame *frame, cp_setting *setting);

/* Sorts an objective's settings, and gives the better ones their places. */
void cp_order_settings(cp_objective_ranking *objective);

/*
 * Subsystems, as groups of events. The user's rules (`NAME=GLOB`, in a NULL-terminated list or
 * NULL) come before the built-in ones, and the first rule that matches an event has it.
 */

/* Fails on a malformed rule, and warns of one that matches no event. */
gboolean cp_groups_check(const char *const *rules, const cp_study *study, cp_warnings *warnings,
			 GError **error);

/* Adds a part to `groups` for each group of the events in `via`, with the sum of their shares. */
void cp_groups_attribute(const char *const *rules, const GPtrArray *via, GPtrArray *groups);
