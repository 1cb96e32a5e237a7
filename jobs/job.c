/* SPDX-License-Identifier: MIT */
#include "jobs/job.h"

#include "base/numerics.h"
#include "base/progress.h"

static const char *text_if_declared(const cp_settings *settings, const char *name)
{
	return cp_settings_declares(settings, name) ? cp_settings_text(settings, name) : NULL;
}

cp_output *cp_output_for_settings(const cp_settings *settings)
{
	return cp_output_new(text_if_declared(settings, "format"),
			     text_if_declared(settings, "output"));
}

gboolean cp_has_option_column(const cp_table *table)
{
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		if (cp_column_role(cp_table_column(table, index)) == CP_ROLE_OPTION) {
			return TRUE;
		}
	}
	return FALSE;
}

gboolean cp_job_lacks_options(const cp_job *job, const cp_settings *settings,
			      const cp_recording *recording)
{
	const gboolean names_options = cp_settings_declares(settings, "option") &&
				       cp_settings_is_given(settings, "option");

	return job->without_options && !names_options &&
	       !cp_has_option_column(cp_recording_table(recording));
}

static gboolean run_with_progress(const cp_job *job, const cp_settings *settings,
				  const cp_recording *recording, cp_output *output, GError **error)
{
	G_GNUC_UNUSED g_autoptr(cp_progress_ticker) ticker = cp_progress_ticker_new("Analysing");

	return job->run(settings, recording, output, error);
}

gboolean cp_job_run(const cp_job *job, const cp_settings *settings, const cp_recording *recording,
		    gboolean *is_finding, GError **error)
{
	g_autoptr(cp_output) output = cp_output_for_settings(settings);

	cp_numerics_init();
	cp_warnings_add_all(cp_output_warnings(output), cp_recording_warnings(recording));
	/* A job with two sides has the recording of only one. */
	if (!cp_settings_declares(settings, "good")) {
		cp_output_set_origin(output, cp_recording_origin(recording));
	}
	if (!run_with_progress(job, settings, recording, output, error)) {
		/* They often explain the error, such as why so few windows were left. */
		cp_print_warnings(cp_output_warnings(output));
		return FALSE;
	}
	if (is_finding) {
		*is_finding = cp_output_is_finding(output);
	}
	return cp_output_deliver(output, error);
}
