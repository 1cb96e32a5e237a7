/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/html/markup.h"
#include "sink/waits/critical-path.h"

/* The path of one window, with a lane for each thread. Its size has a limit. */
void cp_draw_lanes(cp_html *html, const cp_critical_path *path);
