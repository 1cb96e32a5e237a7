/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/html/markup.h"
#include "report/json-reading.h"
#include "sink/kernel/thread.h"

/* The `path` of one window of `waits`, with a lane for each thread. Its size has a limit. */
void cp_draw_lanes(cp_html *html, const json_t *window);
