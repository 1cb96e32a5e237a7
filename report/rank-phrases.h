/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "report/phrases.h"

/* The pieces of a ranking's text. The caller frees each string. */

/* "-17%", or the amount itself where the mean is 0. */
cp_figure cp_phrase_change(const cp_change *change);
/* "-21 .. -13". */
cp_figure cp_phrase_interval(const cp_change *change);

/* "fewer read (61%), more poll (22%); waits less for the disk". */
char *cp_phrase_because(const cp_setting *setting);
/* "memory 61%, scheduler 22%". */
char *cp_phrase_groups(const cp_setting *setting);
char *cp_phrase_interaction(const cp_interaction *interaction);
