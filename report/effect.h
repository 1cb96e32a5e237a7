/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/effect.h"
#include "report/output.h"

/* As text, or as the document of docs/effects.md. */
void cp_report_effect(cp_output *output, const cp_study *study, const cp_query *query,
		      const cp_effect *effect);
