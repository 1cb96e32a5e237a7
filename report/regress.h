/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/regress.h"
#include "report/output.h"

/* Writes the result in the output's format. */
void cp_report_regression(cp_output *output, const cp_regression *regression);
