/* SPDX-License-Identifier: MIT */
/* `regress` and `relate`, whose input may come as --bad. */
#include <stdlib.h>

#include "base/error.h"
#include "cli/command.h"

extern const cp_job cp_regress_job;
extern const cp_job cp_relate_job;

static int run_on_bad_side(const cp_job *job, const cp_invocation *invocation, GError **error)
{
	const char *const *bad_paths = cp_settings_list(invocation->settings, "bad");
	cp_invocation on_bad_side = *invocation;

	if (*bad_paths && *invocation->operands) {
		cp_fail_usage(error,
			      "\"%s\" is on neither side. Put --good or --bad before each input.",
			      invocation->operands[0]);
		return EXIT_FAILURE;
	}
	if (!*bad_paths && !*invocation->operands) {
		cp_fail_usage(error, "Give --good INPUT and --bad INPUT, or one INPUT with "
				     "--good-where and --bad-where.");
		return EXIT_FAILURE;
	}
	if (*bad_paths) {
		on_bad_side.operands = (GStrv)bad_paths;
	}
	return cp_command_run_job(job, &on_bad_side, error);
}

static int regress(const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_recording) nothing = NULL;

	if (!cp_settings_is_given(invocation->settings, "save-baseline") ||
	    !cp_settings_is_given(invocation->settings, "good")) {
		return run_on_bad_side(&cp_regress_job, invocation, error);
	}
	if (*invocation->operands || cp_settings_is_given(invocation->settings, "bad")) {
		cp_fail_usage(error,
			      "--save-baseline compares nothing. Give it the good side alone.");
		return EXIT_FAILURE;
	}
	nothing = cp_recording_new(cp_table_new(), cp_warnings_new());
	return cp_job_run(&cp_regress_job, invocation->settings, nothing, NULL, error)
		       ? EXIT_SUCCESS
		       : EXIT_FAILURE;
}

static int relate(const cp_invocation *invocation, GError **error)
{
	return run_on_bad_side(&cp_relate_job, invocation, error);
}

const cp_command cp_regress_command = {&cp_regress_job.synopsis, regress};
const cp_command cp_relate_command = {&cp_relate_job.synopsis, relate};
