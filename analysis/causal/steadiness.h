/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/outcome.h"

/* Warns if the objective drifts, in time or else down the rows of the table, and returns FALSE. */
gboolean cp_check_steadiness(const cp_outcome *outcome, const cp_column *objective,
			     cp_warnings *warnings);
