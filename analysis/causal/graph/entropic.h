/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/learner.h"
#include "analysis/causal/graph/pag.h"

/*
 * Settles circle marks by preferring the explanation that needs the least randomness: a hidden
 * cause with few states (Kocaoglu and others, NeurIPS 2020), or the direction with the simpler
 * noise (Kocaoglu and others, AAAI 2017). A mark stays open unless the case is clear.
 */
void cp_resolve_circles(cp_pag *pag, const cp_problem *problem);
