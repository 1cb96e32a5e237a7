/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "jobs/parameters/settings.h"
#include "sink/reading.h"

/* How traces become windows: the parameters of everything that reads a trace. */
extern const cp_parameter cp_reading_parameters[];
/* What a job that reads inputs takes, after its own parameters. */
#define CP_JOB_PARAMETERS cp_output_parameters, cp_reading_parameters, cp_compute_parameters

/* Checks that those parameters fit together. The result borrows from the settings. */
cp_reading *cp_reading_from_settings(const cp_settings *settings, cp_warnings *warnings,
				     GError **error);
void cp_reading_free(cp_reading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_reading, cp_reading_free)

/* Makes it as if --per-trace had been given. */
void cp_reading_take_whole_inputs(cp_reading *reading);
