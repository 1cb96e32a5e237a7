/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/contrast/sides.h"
#include "jobs/job.h"

#define CP_ALPHA_PARAMETER                                                                         \
	{                                                                                          \
		.name = "alpha", .type = CP_PARAMETER_NUMBER, .placeholder = "P",                  \
		.fallback = "0.05",                                                                \
		.help = "The most false alarms to accept, as a share of unchanged pairs.",         \
		.minimum = 1e-9, .maximum = 0.5,                                                   \
	}

#define CP_THRESHOLD_PARAMETER                                                                     \
	{                                                                                          \
		.name = "threshold", .type = CP_PARAMETER_NUMBER, .placeholder = "PERCENT",        \
		.fallback = "2", .help = "A smaller change is no regression, however sure it is.", \
		.maximum = 1e6,                                                                    \
	}

/* `good`, `bad`, `good-where`, `bad-where`, `ignore` and `alpha`. */
extern const cp_parameter cp_comparison_parameters[];

/*
 * The two sides of a job that compares. Its own input holds the bad windows, and the good ones too
 * unless `good` names others.
 */
typedef struct {
	const cp_recording *recordings[CP_SIDE_COUNT];
	cp_selection selections[CP_SIDE_COUNT];
	cp_recording *read_for_good;
	cp_config *conditions[CP_SIDE_COUNT];
	/* The table of a side whose trace is damaged, with empty columns for the events; or NULL.
	 */
	cp_table *padded[CP_SIDE_COUNT];
} cp_comparison;

/* Reads the good side with the job's observer, if it is not in `input`. */
cp_comparison *cp_comparison_read(const cp_job *job, const cp_settings *settings,
				  const cp_recording *input, cp_warnings *warnings, GError **error);
void cp_comparison_free(cp_comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_comparison, cp_comparison_free)

/*
 * For a job with a call observer. Fails if a filter hid functions on one side, whose calls would
 * pass for calls that were not made.
 */
gboolean cp_comparison_check_traced_alike(const cp_comparison *comparison, GError **error);

cp_sides *cp_comparison_sides(const cp_comparison *comparison, const cp_settings *settings,
			      const cp_roles *roles, cp_warnings *warnings, GError **error);
