/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"

/* Making and freeing the parts of a ranking. */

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

/* Sorts an objective's settings, and gives the better ones their places. */
void cp_order_settings(cp_objective_ranking *objective);
