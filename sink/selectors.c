/* SPDX-License-Identifier: MIT */
#include "sink/selectors.h"

void cp_selectors_request(cp_event_class *class, const GArray *selectors,
			  cp_slot (*request)(cp_event_class *class, const char *name))
{
	for (size_t index = 0; index < selectors->len; index++) {
		const cp_selector *selector = &g_array_index(selectors, cp_selector, index);

		if (g_pattern_match_simple(selector->event, class->name)) {
			request(class, selector->field);
		}
	}
}

gboolean cp_selectors_may_fail(const cp_event_class *class, const GArray *selectors)
{
	for (size_t index = 0; index < selectors->len; index++) {
		const cp_selector *selector = &g_array_index(selectors, cp_selector, index);
		const gboolean is_named =
			selector->field && g_str_equal(selector->event, class->name);
		const cp_slot slot = is_named ? cp_event_class_slot(class, selector->field) : 0;

		if (is_named &&
		    (!slot ||
		     cp_event_class_field(class, g_array_index(class->requested, guint, slot - 1))
				     ->shape != CP_SHAPE_INTEGER)) {
			return TRUE;
		}
	}
	return FALSE;
}
