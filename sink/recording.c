/* SPDX-License-Identifier: MIT */
#include "sink/recording.h"

struct cp_recording {
	cp_table *table;
	cp_warnings *warnings;
	cp_observer *observer;
	GPtrArray *rules;
	cp_origin *origin;
	cp_sample_store *samples;
};

cp_recording *cp_recording_new(cp_table *table, cp_warnings *warnings)
{
	cp_recording *recording = g_new0(cp_recording, 1);

	recording->table = table;
	recording->warnings = warnings;
	recording->rules = g_ptr_array_new();
	recording->origin = cp_origin_new();
	return recording;
}

void cp_recording_free(cp_recording *recording)
{
	if (recording) {
		cp_table_free(recording->table);
		cp_warnings_free(recording->warnings);
		g_ptr_array_unref(recording->rules);
		cp_sample_store_free(recording->samples);
		cp_origin_free(recording->origin);
		if (recording->observer) {
			recording->observer->free(recording->observer);
		}
		g_free(recording);
	}
}

const cp_table *cp_recording_table(const cp_recording *recording)
{
	return recording->table;
}

const cp_warnings *cp_recording_warnings(const cp_recording *recording)
{
	return recording->warnings;
}

const GPtrArray *cp_recording_rules(const cp_recording *recording)
{
	return recording->rules;
}

void cp_recording_set_rules(cp_recording *recording, GPtrArray *rules)
{
	g_ptr_array_unref(recording->rules);
	recording->rules = g_ptr_array_ref(rules);
}

cp_observer *cp_recording_observer(const cp_recording *recording)
{
	return recording->observer;
}

void cp_recording_take_observer(cp_recording *recording, cp_observer *observer)
{
	recording->observer = observer;
}

gboolean cp_recording_finish_observer(cp_recording *recording, cp_observer *observer,
				      GError **error)
{
	recording->observer = observer;
	return !observer->finish ||
	       observer->finish(observer, recording->table, recording->warnings, error);
}

const cp_call_tree *cp_recording_samples(const cp_recording *recording)
{
	return recording->samples ? cp_sample_store_tree(recording->samples) : NULL;
}

void cp_recording_take_samples(cp_recording *recording, cp_sample_store *samples)
{
	recording->samples = samples;
}

gboolean cp_recording_is_cut_short(const cp_recording *recording)
{
	return cp_warnings_have(recording->warnings, "interrupted");
}

cp_origin *cp_recording_origin(const cp_recording *recording)
{
	return recording->origin;
}
