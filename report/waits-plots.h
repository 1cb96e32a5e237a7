/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/document.h"
#include "sink/waits/critical-path.h"

/* The paths of the slowest window, the median one and a few more. They need their segments. */
void cp_draw_critical_paths(cp_document *document, const cp_paths *paths);
/* A column for each window, with its time in each state. */
void cp_draw_window_states(cp_document *document, const cp_paths *paths);
