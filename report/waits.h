/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/document.h"
#include "report/output.h"
#include "sink/waits/critical-path.h"

/* Writes critical paths in the output's format, with the `top` longest blockers and locks. */
void cp_report_waits(cp_output *output, const cp_paths *paths, size_t top);

/* The paths of the slowest window, the median one and a few more. They need their segments. */
void cp_draw_critical_paths(cp_document *document, const cp_paths *paths);
/* A column for each window, with its time in each state. */
void cp_draw_window_states(cp_document *document, const cp_paths *paths);
