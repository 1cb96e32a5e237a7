/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/relate/descent.h"
#include "analysis/relate/relate.h"
#include "report/output.h"

/* Writes the result in the output's format. `symptom` and `weight` are as given, or NULL. */
void cp_report_relations(cp_output *output, const cp_relating *relating, const char *symptom,
			 const char *weight);
/* The same for samples. */
void cp_report_descent(cp_output *output, const cp_descent *descent);
