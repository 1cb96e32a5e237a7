/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/identify/identify.h"
#include "report/output.h"

/* As text, or as the document of docs/effects.md. */
void cp_report_identification(cp_output *output, const cp_diagram *diagram,
			      const cp_members *treatments, const cp_members *outcomes,
			      const cp_identification *identification);
