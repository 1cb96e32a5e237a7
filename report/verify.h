/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/verify/verification.h"
#include "report/output.h"

/* Text, or the document of docs/verify.md. */
void cp_report_verify(const cp_verification *verification, cp_output *output);
