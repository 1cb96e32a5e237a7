/* SPDX-License-Identifier: MIT */
/* `regress` and `relate`, whose input may come as --bad. */
#include <stdlib.h>

#include "base/error.h"
#include "cli/command.h"

extern const cp_job cp_regress_job;
extern const cp_job cp_relate_job;

/* Whether a path is in the folder that another names. */
static gboolean is_beside(const char *path, const char *other)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *others = g_path_get_dirname(other);

	return g_str_equal(folder, others) && !g_str_equal(folder, ".");
}

/*
 * A shell makes several words of the pattern after --good or --bad, and all are that flag's. But
 * without --bad, the operands are the bad side: then only those are good that are in the folder of
 * the good input, and only if others are left. Returns the operands that are left.
 */
static GStrv share_out_operands(const cp_invocation *invocation, gboolean needs_bad_side)
{
	cp_settings *settings = invocation->settings;
	const gboolean is_explicit = !needs_bad_side || cp_settings_is_given(settings, "bad");
	g_auto(GStrv) good = g_strdupv((GStrv)cp_settings_list(settings, "good"));
	const size_t count = g_strv_length(invocation->operands);
	g_autofree gboolean *is_claimed = g_new0(gboolean, count);
	g_autoptr(GStrvBuilder) rest = g_strv_builder_new();
	size_t claimed_count = 0;

	for (size_t index = 0; invocation->operand_flags && index < count; index++) {
		const char *flag = invocation->operand_flags[index];

		is_claimed[index] = g_str_equal(flag, "bad");
		for (GStrv path = good; g_str_equal(flag, "good") && *path; path++) {
			is_claimed[index] |=
				is_explicit || is_beside(invocation->operands[index], *path);
		}
		claimed_count += is_claimed[index];
	}
	for (size_t index = 0; index < count; index++) {
		if (is_claimed[index] && (is_explicit || claimed_count < count)) {
			cp_settings_set(settings, invocation->operand_flags[index],
					invocation->operands[index], NULL);
		} else {
			g_strv_builder_add(rest, invocation->operands[index]);
		}
	}
	return g_strv_builder_end(rest);
}

static int run_on_bad_side(const cp_job *job, const cp_invocation *invocation, GError **error)
{
	g_auto(GStrv) operands = share_out_operands(invocation, TRUE);
	const char *const *bad_paths = cp_settings_list(invocation->settings, "bad");
	cp_invocation on_bad_side = *invocation;

	if (*bad_paths && *operands) {
		cp_fail_usage(error,
			      "\"%s\" is on neither side. Put --good or --bad before each input.",
			      operands[0]);
		return EXIT_FAILURE;
	}
	if (!*bad_paths && !*operands) {
		cp_fail_usage(error, "Give --good INPUT and --bad INPUT, or one INPUT with "
				     "--good-where and --bad-where.");
		return EXIT_FAILURE;
	}
	on_bad_side.operands = *bad_paths ? (GStrv)bad_paths : operands;
	return cp_command_run_job(job, &on_bad_side, error);
}

static int regress(const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_recording) nothing = NULL;
	g_auto(GStrv) operands = NULL;

	if (!cp_settings_is_given(invocation->settings, "save-baseline") ||
	    !cp_settings_is_given(invocation->settings, "good")) {
		return run_on_bad_side(&cp_regress_job, invocation, error);
	}
	operands = share_out_operands(invocation, FALSE);
	if (*operands || cp_settings_is_given(invocation->settings, "bad")) {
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
