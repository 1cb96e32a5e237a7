/* SPDX-License-Identifier: MIT */
#pragma once

#include "plugin/job.h"

/*
 * Reads traces and tables (a NULL-terminated list) into one recording. `settings` declares
 * cp_reading_parameters and cp_compute_parameters. `job` gives the observer, and may be NULL.
 */
cp_recording *cp_inputs_read(const char *const *paths, const cp_settings *settings,
			     const cp_job *job, GError **error);
