/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/output.h"
#include "sink/waits/critical-path.h"

/* Writes critical paths in the output's format, with the `top` longest blockers and locks. */
void cp_report_waits(cp_output *output, const cp_paths *paths, size_t top);
