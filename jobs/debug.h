/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/job.h"
#include "report/debug.h"

/* What `debug` needs with a command or without: the job is the part that runs nothing. */

#define CP_DEBUG_SUMMARY "Find the root causes of a slow configuration, and repair it"
#define CP_DEBUG_DESCRIPTION                                                                                \
	"Holds a faulty window against the good ones. It names the options to blame, the events that they " \
	"act through, and repairs that change as few options as they can, each with what that very "        \
	"window would have measured and the probability that it fixes the fault."

extern const cp_job cp_debug_job;

/* `fault`, `target` and `format`. */
extern const cp_parameter cp_debug_parameters[];

typedef struct {
	cp_study *study;
	cp_fault fault;
	cp_target *targets;
	cp_space *space;
	cp_dataset *dataset;
} cp_debug_case;

/* Leaves the dataset to the caller, who may narrow the space first. */
gboolean cp_debug_case_open(cp_debug_case *subject, const cp_settings *settings,
			    const cp_recording *recording, cp_warnings *warnings, GError **error);
/* Explains the fault, and the repairs that were `measured` (NULL: those that the model proposes).
 */
gboolean cp_debug_case_report(const cp_debug_case *subject, const cp_settings *settings,
			      const cp_points *measured, const cp_debug_runs *runs,
			      cp_output *output, GError **error);
void cp_debug_case_clear(cp_debug_case *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_debug_case, cp_debug_case_clear)
