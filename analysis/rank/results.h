/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"

/* Making and freeing the parts of a ranking. */

/* A change without figures, whose verdict is still open. */
cp_change cp_change_unknown(void);
/* Makes the verdict unsupported, unless it already is. */
void cp_change_refuse(cp_change *change, const char *code, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
void cp_change_drop_figures(cp_change *change);
/* The amount, with the sign that makes an improvement positive. */
double cp_change_gain(const cp_change *change, cp_goal goal);

cp_part *cp_part_new(const char *name);
GPtrArray *cp_parts_new(void);
/* By falling share. */
void cp_parts_sort(GPtrArray *parts);

cp_setting *cp_setting_new(const char *option, const char *value);

/* Takes the two configurations. */
cp_scenario *cp_scenario_new(const char *name, cp_config *set, cp_config *versus);
void cp_scenario_free(cp_scenario *scenario);
GPtrArray *cp_scenarios_new(void);

cp_objective_ranking *cp_objective_ranking_new(const cp_study *study, size_t index);
cp_ranking *cp_ranking_new(const cp_study *study);
