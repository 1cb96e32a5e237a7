/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/parameters/ranges.h"
#include "jobs/parameters/settings.h"
#include "sink/waits/limits.h"

/* Leaves a time that cannot be read unset: reading the inputs reports it. */
static inline cp_time_limits cp_settings_time_limits(const cp_settings *settings)
{
	cp_time_limits limits = {.from.ns = CP_NO_TIME, .to.ns = CP_NO_TIME};

	if (cp_settings_is_given(settings, "from")) {
		cp_parse_moment(cp_settings_text(settings, "from"), &limits.from);
	}
	if (cp_settings_is_given(settings, "to")) {
		cp_parse_moment(cp_settings_text(settings, "to"), &limits.to);
	}
	return limits;
}
