/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/reading.h"

/* What a list of cp_selector asks of an event class. */

void cp_selectors_request(cp_event_class *class, const GArray *selectors,
			  cp_slot (*request)(cp_event_class *class, const char *name));
/* After that: whether one names the class, and a field that it lacks or that is no integer. */
gboolean cp_selectors_may_fail(const cp_event_class *class, const GArray *selectors);
