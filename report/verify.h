/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/verify/verification.h"
#include "report/output.h"

/* Writes the result in the output's format. */
void cp_report_verify(const cp_verification *verification, cp_output *output);
