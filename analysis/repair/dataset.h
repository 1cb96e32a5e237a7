/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/frame.h"
#include "analysis/repair/origin.h"
#include "analysis/stats/models/process.h"

/*
 * What a search knows: a study's frame, and the trials run since. Its designs are the frame's, of
 * at most 600 rows, with a last feature that tells trials from windows where the two were not
 * measured alike, as when the machine's load has changed.
 */
typedef struct cp_dataset cp_dataset;

/*
 * Borrows both. The space is around a starting point (cp_space_around()), which ran in the study's
 * window `origin_row` unless that is CP_NO_ROW.
 */
cp_dataset *cp_dataset_new(const cp_study *study, const cp_space *space, size_t origin_row,
			   GError **error);
/*
 * One of trials alone, each of which gives `value_count` values. It has no study and no frame, and
 * nothing to pool.
 */
cp_dataset *cp_dataset_new_empty(const cp_space *space, size_t value_count);
void cp_dataset_free(cp_dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_dataset, cp_dataset_free)

const cp_study *cp_dataset_study(const cp_dataset *dataset);
/* That of the windows alone, over the space. */
const cp_frame *cp_dataset_frame(const cp_dataset *dataset);
const cp_space *cp_dataset_space(const cp_dataset *dataset);

/* `values` has one for each objective; NULL is a run that failed. */
void cp_dataset_add_trial(cp_dataset *dataset, const int *point, const double *values);

/*
 * A new study of all the windows and the trials, or NULL if there is no trial to add. Where the two
 * were not measured alike, a further fixed variable tells them apart.
 */
cp_study *cp_dataset_pool(const cp_dataset *dataset);

/* The runs that succeeded. The caller frees the design and the values. */
size_t cp_dataset_row_count(const cp_dataset *dataset);
cp_design *cp_dataset_design(const cp_dataset *dataset);
double *cp_dataset_values(const cp_dataset *dataset, size_t objective);

/* A row for each point, as it would run now. */
cp_design *cp_dataset_design_at(const cp_dataset *dataset, const cp_points *points);

/* A model of 1 for a run that succeeded and 0 for one that failed; NULL if none failed. */
cp_process *cp_dataset_fit_success(const cp_dataset *dataset);
/* For each point, the chance by that model that a run of it succeeds. The caller frees it. */
double *cp_dataset_success_chances(const cp_dataset *dataset, const cp_process *success,
				   const cp_points *points);

/* The starting point's value: the mean of its trials, or else its window's, or else NaN. */
double cp_dataset_origin_value(const cp_dataset *dataset, size_t objective);

/* Whether a trial of the starting point gave exactly its window's values: runs have no noise. */
gboolean cp_dataset_is_exact(const cp_dataset *dataset);

/* The points that have been measured: by a trial, or by a window if the dataset is exact. */
const cp_points *cp_dataset_measured(const cp_dataset *dataset);

typedef struct {
	size_t runs;
	size_t failures;
	/* Of the runs that succeeded; NaN if there are too few. */
	double mean;
	double variance;
} cp_measurements;

cp_measurements cp_dataset_measurements(const cp_dataset *dataset, const int *point,
					size_t objective);

/* A run's standard deviation as a share of its value, from the points that ran more than once. */
double cp_dataset_relative_noise(const cp_dataset *dataset, size_t objective);
