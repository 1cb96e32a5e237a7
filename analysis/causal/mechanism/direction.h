/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/mechanism/events.h"

/*
 * Which of two series drives the other. Whatever moves a cause moves its effect too, so either
 * direction can be fitted, but the wrong one needs more direct paths from the factors to undo what
 * it predicts. Each direction is scored by -2 log likelihood plus a price for each path that it
 * keeps, on the scale that suits it best.
 */

/* Scores that differ by less than this decide nothing: a likelihood ratio of about 4.5. */
#define CP_DECISIVE_LEAD 3.0

/*
 * By how much "`cause` drives `effect`" beats the reverse. `instrument`, which may be NULL, is an
 * event that counts as one more factor. The reverse cannot win while it keeps over a third of the
 * paths, since it is then only the less wrong of two poor fits.
 */
double cp_direction_lead(const cp_event_set *events, const cp_event_series *cause,
			 const cp_event_series *effect, const cp_event_series *instrument);

/*
 * The same for an event and the objective, with their proportions worth one more path. A cause is
 * one cost among others, so 1% more of it adds less than 1% to the objective. What counts time as
 * it passes grows by just the 1% that the objective does.
 */
double cp_lead_with_proportions(const cp_event_set *events, const cp_event_series *event,
				const cp_event_series *instrument);

/* Whether an event, as a cause, would cost several times the whole objective. */
gboolean cp_would_cost_too_much(const cp_event_set *events, const cp_event_series *event);

/* Whether two factors or more move the objective. */
gboolean cp_has_several_causes(const cp_event_set *events);
