/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/heap.h"
#include "sink/cursor.h"
#include "sink/timeline.h"

/*
 * A stretch of time in which every reader has only plain events (sink/timeline.h). They are counted
 * reader by reader, and only those that need an order are merged.
 */
typedef struct cp_plain_stretch cp_plain_stretch;

cp_plain_stretch *cp_plain_stretch_new(cp_timeline *timeline);
void cp_plain_stretch_free(cp_plain_stretch *stretch);

/*
 * Delivers the stretch that comes next, and returns how many events it had. `heap` holds the
 * cursors (of cp_cursor) that have records, by the time of the next one, and is kept so.
 */
size_t cp_plain_stretch_deliver(cp_plain_stretch *stretch, const GPtrArray *cursors, cp_heap *heap);
