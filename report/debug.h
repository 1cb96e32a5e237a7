/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/debug-json.h"
#include "report/output.h"

void cp_report_debug(const cp_findings *findings, const cp_debug_runs *runs, cp_output *output);
