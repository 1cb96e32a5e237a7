/* SPDX-License-Identifier: MIT */
#include "cli/command.h"

#include <stdlib.h>

#include "cli/origin.h"
#include "jobs/inputs/inputs.h"

int cp_command_run_job(const cp_job *job, const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_recording) recording = cp_inputs_read(
		(const char *const *)invocation->operands, invocation->settings, job, error);
	gboolean is_finding = FALSE;

	if (recording) {
		cp_origin_read(cp_recording_origin(recording),
			       (const char *const *)invocation->operands);
	}
	if (!recording || !cp_job_run(job, invocation->settings, recording, &is_finding, error)) {
		return EXIT_FAILURE;
	}
	if (cp_recording_is_cut_short(recording)) {
		return CP_EXIT_INTERRUPTED;
	}
	return is_finding ? CP_EXIT_FINDING : EXIT_SUCCESS;
}
