/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "report/phrases.h"

/* The pieces of a ranking's sentences. The caller frees each string. */

cp_unit cp_objective_unit(const cp_objective_ranking *objective);
/* What changes are measured from: the baseline's mean, or else the mean as it ran. */
double cp_objective_base(const cp_objective_ranking *objective);
size_t cp_count_verdicts(const cp_objective_ranking *objective, cp_verdict verdict);

/* Changes are shown in percent, unless their base is 0. One that is unsupported has no figures. */
cp_unit cp_shown_unit(const cp_objective_ranking *objective);
cp_interval cp_shown_change(const cp_objective_ranking *objective, const cp_change *change);
/* "-17%", and "-17% (-21 .. -13)". */
cp_figure cp_phrase_change(const cp_objective_ranking *objective, const cp_change *change);
cp_figure cp_phrase_whole_change(const cp_objective_ranking *objective, const cp_change *change);

/* "cache_size=2000". */
char *cp_setting_name(const cp_setting *setting);

/*
 * "because of fewer read (61%); with more poll (22%)", or "". Only what is shown to be a cause
 * reads "because". Under a column's `heading` of "because" or "with", that word is left out.
 */
char *cp_phrase_reasons(const cp_setting *setting, const char *heading);
/* The same reasons (cp_part) for programs, each with its share, change and evidence. */
json_t *cp_json_via(const GPtrArray *via);

/* "1,280 -> 2,270". */
cp_figure cp_phrase_before_and_after(const cp_objective_ranking *objective,
				     const cp_change *change);
/* Of a setting that has a `from`: "on -> off: 1,280 -> 2,270 tps, +78% (+71 .. +85)". */
char *cp_phrase_step(const cp_objective_ranking *objective, const cp_setting *setting);

/*
 * Whether a list for people can do without a setting: the user has it, another value of its
 * quantity is advised, or it is the mirror image of its option's only other value.
 */
gboolean cp_is_redundant(const cp_objective_ranking *objective, const cp_setting *setting);

/* The mean once a change is made, with the change's interval around it; NaN if unsupported. */
cp_interval cp_mean_after(const cp_change *change);
