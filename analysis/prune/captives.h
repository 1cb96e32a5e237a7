/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/prune/probes.h"

/* Fills each function's captives, in time that follows the names' length and the pairs found. */
void cp_find_captives(cp_probes *probes, cp_route route);
