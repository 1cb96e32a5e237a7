/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/identify/identify.h"
#include "report/output.h"

/* In the output's format. docs/effects.md has the keys of the JSON. */
void cp_report_identification(cp_output *output, const cp_diagram *diagram,
			      const cp_members *treatments, const cp_members *outcomes,
			      const cp_identification *identification);
