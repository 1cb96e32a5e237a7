/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/frame.h"

/*
 * What the events have to do with one objective: which only follow it, which carry a change to it,
 * and on what evidence (docs/mechanism.md). It is constant once made, so threads can share it.
 */
typedef struct cp_mechanism cp_mechanism;

typedef enum {
	/* It only moves with the setting. It reads "with". */
	CP_EVIDENCE_SUGGESTED,
	/* It moves the objective among windows that ran alike, and not the reverse: "because". */
	CP_EVIDENCE_SHOWN,
} cp_evidence;

/* "suggested" or "shown". */
const char *cp_evidence_name(cp_evidence evidence);

/* Whether an event of this name is one of the tracers' own clocks, which only measure time. */
gboolean cp_event_is_clock(const char *name);

/* An event that carries part of a change. Its arrays belong to the list that it came in. */
typedef struct {
	const cp_column *event;
	/* The events (cp_column) that always move with it. */
	GPtrArray *twins;
	/* The events (cp_column) through which the change reaches it, the earliest first. */
	GPtrArray *upstream;
	cp_evidence evidence;
	double share;
	/* How much the event itself changes per window, and its mean. */
	double change;
	double mean;
} cp_mediator;

/* Borrows the frame. With too few windows that have events, it finds nothing. */
cp_mechanism *cp_mechanism_new(const cp_frame *frame, const cp_column *objective);
/* With a frame of its own. It borrows the study, which need not have options. */
cp_mechanism *cp_mechanism_of_study(const cp_study *study, const cp_column *objective);
/* The same, where the study's first `count` windows differ from the rest, as two builds do. */
cp_mechanism *cp_mechanism_of_sides(const cp_study *study, const cp_column *objective,
				    size_t count);
void cp_mechanism_free(cp_mechanism *mechanism);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_mechanism, cp_mechanism_free)

/* Whether an event restates the objective or follows from it. Such an event is never a reason. */
gboolean cp_mechanism_is_symptom(const cp_mechanism *mechanism, const cp_column *event);
cp_evidence cp_mechanism_evidence(const cp_mechanism *mechanism, const cp_column *event);

/*
 * The events (cp_mediator) that carry the change from the choice `versus` to `choice`: the shown
 * ones first, then by share. Shares never sum past 1. `amount` is that change as the outcome model
 * has it; the list is empty if least squares gives it the other sign. With NaN, it is empty unless
 * least squares finds a change.
 */
GArray *cp_mechanism_mediators(const cp_mechanism *mechanism, const double *choice,
			       const double *versus, double amount);
/* For a mechanism of sides: the sampled functions that carry the change to the second side. */
GArray *cp_mechanism_sampled_functions(const cp_mechanism *mechanism, double amount);
/* How a change in the windows' duration divides between the kinds of waiting. */
GArray *cp_mechanism_waits(const cp_mechanism *mechanism, const double *choice,
			   const double *versus);
/* Each event (cp_mediator) that carries the effect of some option, once, in the same order. */
GArray *cp_mechanism_all_mediators(const cp_mechanism *mechanism);
