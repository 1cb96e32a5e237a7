/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/inputs/collection.h"

/*
 * Reads traces and tables (a NULL-terminated list) into one recording. `settings` declares
 * cp_reading_parameters and cp_compute_parameters. `job` gives the observer, and may be NULL.
 */
cp_recording *cp_inputs_read(const char *const *paths, const cp_settings *settings,
			     const cp_job *job, GError **error);

/* A sentence on how the traces in a folder fail to hold so many whole runs, or NULL if they do. */
char *cp_inputs_find_damage(const char *folder, size_t run_count);

/* cp_inputs_read() in two steps, for a caller that has some inputs read elsewhere. Start from
 * `{0}`. */
typedef struct {
	const cp_settings *settings;
	const cp_job *job;
	cp_collection *collection;
	/* Of cp_input: the tables, and the traces joined into timelines. */
	GPtrArray *inputs;
	gboolean is_interrupted;
	/* Borrowed. */
	const char *const *paths;
	/* Whether the studies among them are read from their tables, and not their traces. */
	gboolean uses_study_tables;
} cp_input_plan;

gboolean cp_input_plan_plan(cp_input_plan *plan, const char *const *paths,
			    const cp_settings *settings, const cp_job *job, GError **error);
/* `readouts` is NULL, or has a place for each input. It takes them, and reads what is NULL. */
cp_recording *cp_input_plan_read(cp_input_plan *plan, GPtrArray *readouts, GError **error);
void cp_input_plan_clear(cp_input_plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_input_plan, cp_input_plan_clear)
