/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/explain/explain.h"

/* What is known of the windows: the parts of their time, and traits that may explain those. */

/* An amount in one window. Its times count from the window's begin, and are 0 in a table. */
typedef struct {
	double amount;
	float first;
	float last;
	guint32 window;
} cp_window_amount;

typedef struct {
	cp_slowdown_kind kind;
	cp_subject_kind subject_kind;
	/* NULL if there is nothing to name. */
	const char *subject;
} cp_blame;

/* A part of the windows' time. The parts of a trace's window add up to its duration. */
typedef struct {
	/* Who answers for its excess, unless a trait does. */
	cp_blame blame;
	const char *label;
	const char *within;
	/* For a stage, the events that begin and end it. */
	const char *after;
	const char *until;
	cp_state activity;
	/* Whether the kernel saw the window wait, and whether that was behind other windows. */
	gboolean is_wait;
	gboolean is_behind;
	/* Of cp_window_amount, in the order of the windows. */
	GArray *sightings;
} cp_time_part;

/* Whether another thread or window is known to be the reason, so that no trait can be. */
static inline gboolean cp_time_part_is_imposed(const cp_time_part *part)
{
	return part->blame.kind == CP_SLOWDOWN_LOCK || part->blame.kind == CP_SLOWDOWN_PREEMPTED ||
	       part->blame.kind == CP_SLOWDOWN_QUEUE;
}

/* A value, a quantity, a count or an overlap. It is 0 in the windows without a sighting. */
typedef struct {
	cp_blame blame;
	const char *event;
	/* Whether it was settled when the window began, so that it can be no consequence. */
	gboolean is_given;
	/* Whether it may only describe the work, and so can come after it, as a reply's size does.
	 */
	gboolean is_descriptive;
	/* Whether it may be a clock: the window's own code does not emit it, or may not. */
	gboolean may_accumulate;
	/* Whether its name says that it reports a time or an outcome. */
	gboolean restates;
	GArray *sightings;
	/* For an event that begins no stage: the time from it to the next event. It may be NULL. */
	GArray *sequels;
	/* What nearly every window has at least. */
	double least;
} cp_trait;

typedef struct {
	size_t count;
	/* By window: its row in the table, and its duration. */
	size_t *rows;
	double *durations;
	/* Their lower quartile: what a window takes when nothing holds it up. */
	double usual;
	/* Of cp_time_part and of cp_trait. */
	GPtrArray *parts;
	GPtrArray *traits;
	/* NULL if the evidence is a table, which does not say what came first. */
	const cp_ledger *ledger;
	gboolean has_waits;
	/* NULL if no stacks were sampled. It is borrowed. */
	const struct cp_window_samples *samples;
	/* By item of time, its part; and by row, its window or CP_NO_ROW. */
	cp_time_part **part_of_item;
	guint32 *window_of_row;
	GStringChunk *texts;
} cp_window_evidence;

/* Of the rows that are not `is_excluded`, with no part or trait yet. It borrows `texts`. */
cp_window_evidence *cp_window_evidence_new(const double *durations, const gboolean *is_excluded,
					   size_t row_count, GStringChunk *texts);
void cp_window_evidence_free(cp_window_evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_window_evidence, cp_window_evidence_free)

/* Interned in the evidence's texts. */
const char *cp_window_evidence_text(const cp_window_evidence *evidence, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

cp_time_part *cp_window_evidence_add_part(cp_window_evidence *evidence, cp_time_part part);
/* Takes its arrays. A trait that too few windows have, or that all have alike, is dropped. */
void cp_window_evidence_add_trait(cp_window_evidence *evidence, cp_trait trait);
/* Adds a field's numbers as a quantity, and those that recur as values. Takes the sightings. */
void cp_window_evidence_add_numbers(cp_window_evidence *evidence, cp_trait trait);

GArray *cp_sightings_new(void);
/* Windows must come in order. A second sighting in one is merged with the first. */
void cp_sightings_add(GArray *sightings, cp_window_amount sighting);
/* An amount for each window. */
double *cp_sightings_spread(const GArray *sightings, size_t count);

static inline const cp_window_amount *cp_sighting_at(const GArray *sightings, size_t index)
{
	return &g_array_index(sightings, cp_window_amount, index);
}

/* The value of nearest rank, in linear time; NaN if there is none. */
double cp_order_statistic(const double *values, size_t count, double share);
/* The level that the largest of so many values seldom passes, going by the spread of the low ones.
 */
double cp_upper_fence(const double *values, size_t count);
/* The standard deviation, going by the same. */
double cp_lower_spread(const double *values, size_t count);
