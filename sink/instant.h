/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/cutter-set.h"

/* Of more simultaneous events than this, the rest keep the order in which they came. */
#define CP_MAX_SIMULTANEOUS 64

/*
 * A window holds the events at the very times of its begin and its end, whichever stream the merge
 * happened to take first. So begins go early and ends late, while each stream keeps its order.
 */
void cp_instant_order(cp_cutter_set *cutters, const cp_record *const *records, size_t count,
		      const cp_record **ordered);
