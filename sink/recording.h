/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/observer.h"
#include "sink/origin.h"
#include "sink/rule.h"
#include "sink/samples/store.h"

/* All that reading the inputs gave. */
typedef struct cp_recording cp_recording;

/* Takes the table and the warnings. */
cp_recording *cp_recording_new(cp_table *table, cp_warnings *warnings);
void cp_recording_free(cp_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_recording, cp_recording_free)

const cp_table *cp_recording_table(const cp_recording *recording);
const cp_warnings *cp_recording_warnings(const cp_recording *recording);

/* Of cp_window_rule: the one that made the windows of traces, then the next best if it was chosen.
 */
const GPtrArray *cp_recording_rules(const cp_recording *recording);
/* Takes a reference. Until then there are none. */
void cp_recording_set_rules(cp_recording *recording, GPtrArray *rules);

/* The observer that the job made, or NULL. The recording owns it. */
cp_observer *cp_recording_observer(const cp_recording *recording);
void cp_recording_take_observer(cp_recording *recording, cp_observer *observer);

/* The same for one that has yet to finish. */
gboolean cp_recording_finish_observer(cp_recording *recording, cp_observer *observer,
				      GError **error);

/* The sampled stacks of the table's rows (sink/samples/store.h), or NULL if there are none. */
const cp_call_tree *cp_recording_samples(const cp_recording *recording);
void cp_recording_take_samples(cp_recording *recording, cp_sample_store *samples);

/* Whether Ctrl-C ended the reading of a file early. A live session ends that way by design. */
gboolean cp_recording_is_cut_short(const cp_recording *recording);

/* The recording owns it, and whoever knows more may fill it in. */
cp_origin *cp_recording_origin(const cp_recording *recording);
