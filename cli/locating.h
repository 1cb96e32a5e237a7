/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/rounds.h"
#include "report/compare.h"

/* The step of `compare` that says where: sampled runs, read by `relate`. */

/* `sampled-runs`. */
extern const cp_parameter cp_locating_parameters[];

typedef struct cp_locating cp_locating;

/*
 * Samples both commands if the result has a regression that samples could explain, and notes that
 * in the result. Gives NULL otherwise. The verdict stands by itself, so a failure is only a
 * warning.
 */
cp_locating *cp_locating_sample(cp_rounds *rounds, const cp_settings *settings,
				cp_compare_result *result, cp_warnings *warnings);
/* Removes the samples, unless they lie beside the table of `--save`. */
void cp_locating_free(cp_locating *locating);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_locating, cp_locating_free)

/* Adds what `relate` says of the samples to the output. */
void cp_locating_relate(const cp_locating *locating, cp_output *output);
