/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/progress.h"
#include "jobs/job.h"
#include "sink/merge.h"

/* Gathers timelines and tables into a recording, alike for the sinks and for the command. */
typedef struct cp_collection cp_collection;

/* `settings` declares cp_reading_parameters, and outlives it. `job` may be NULL. */
cp_collection *cp_collection_new(const cp_settings *settings, const cp_job *job, GError **error);
void cp_collection_free(cp_collection *collection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_collection, cp_collection_free)

cp_reading *cp_collection_reading(const cp_collection *collection);
/* What has been gathered. Add to it with cp_readout_add(). */
cp_readout *cp_collection_readout(const cp_collection *collection);
cp_sample_store *cp_collection_samples(const cp_collection *collection);
/* Has the windows of perf.data files keep their stacks. Call it once, before any timeline. */
void cp_collection_observe_samples(cp_collection *collection);
cp_progress_line *cp_collection_progress(cp_collection *collection);

/* Whether an observer keeps something, so that all must be read in this process and in order. */
gboolean cp_collection_is_serial(const cp_collection *collection);
gboolean cp_collection_needs_windows(const cp_collection *collection);

/* A timeline for the next timeline. */
cp_timeline *cp_collection_new_timeline(const cp_collection *collection);

/* cp_merge_step(), with progress on a terminal and, on a live session, the result so far. */
cp_flow cp_collection_step(cp_collection *collection, cp_merge *merge);

/* Notes that Ctrl-C ended the reading. */
void cp_collection_interrupt(cp_collection *collection);

/* Lets the observers add their last cells and warnings. cp_collection_finish() does so too. */
gboolean cp_collection_finish_observers(cp_collection *collection, cp_readout *readout,
					GError **error);

/* On failure, it first prints the warnings, which often explain it. */
cp_recording *cp_collection_finish(cp_collection *collection, GError **error);
