/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/explain/findings.h"

/*
 * The sampled functions of the windows. A short window has a sample or none, so they are too noisy
 * to be parts of its time. They only say where a delay that was found otherwise passes, over all
 * the windows that have it.
 */
typedef struct cp_window_samples cp_window_samples;

/* NULL if the table has none, or the objective's unit is not known. It borrows the table. */
cp_window_samples *cp_window_samples_new(const cp_window_evidence *evidence, const cp_table *table,
					 const cp_column *objective);
void cp_window_samples_free(cp_window_samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_window_samples, cp_window_samples_free)

/* The function that has over half of a finding's time, or NULL. */
const char *cp_samples_locate(const cp_window_evidence *evidence, const cp_finding *finding);

/* Moves the claims of stages to the functions that have their time. A stage named "" keeps none. */
void cp_samples_name_stages(const cp_window_evidence *evidence, cp_finding_list *findings);
