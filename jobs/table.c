/* SPDX-License-Identifier: MIT */
#include "jobs/job.h"
#include "jobs/parameters/cluster.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"

static gboolean run(G_GNUC_UNUSED const cp_settings *settings, const cp_recording *recording,
		    cp_output *output, G_GNUC_UNUSED GError **error)
{
	cp_output_set_table(output, cp_recording_table(recording));
	return TRUE;
}

static const cp_parameter *const parameters[] = {
	CP_JOB_PARAMETERS,
	cp_slurm_parameters,
	cp_parts_parameters,
	NULL,
};

const cp_job cp_table_job = {
	.synopsis.name = "table",
	.synopsis.summary = "Write a row per window, as CSV",
	.synopsis.operands = "INPUT...",
	.synopsis.description = "Cuts traces into windows and writes each one's configuration, "
				"metrics and events. A saved table ranks as its trace does.",
	.synopsis.parameters = parameters,
	.run = run,
};
