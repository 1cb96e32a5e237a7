/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/frame.h"

/* Which row of a frame ran just before each row. */
typedef struct cp_sequence cp_sequence;

/*
 * The past is cut into spans that widen with age, so that a few terms reach far back (Corsi's
 * heterogeneous autoregression): 1, 2, 3, 4 to 6, 7 to 16 and 17 to 48 rows ago.
 */
#define CP_SPAN_COUNT 6
/* The last span only serves to show that the others were too few. */
#define CP_NEAR_SPAN_COUNT 5

/*
 * Where many rows share a time, as those of a fleet do, each value of a fixed variable that tells
 * them apart has a past of its own. Without such a variable, no row has a past.
 */
cp_sequence *cp_sequence_new(const cp_frame *frame);
void cp_sequence_free(cp_sequence *sequence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_sequence, cp_sequence_free)

size_t cp_sequence_row_count(const cp_sequence *sequence);
gboolean cp_sequence_has_past(const cp_sequence *sequence);
/* How many of the spans are short enough, beside the rows, to be fitted: at least two. */
size_t cp_sequence_span_count(const cp_sequence *sequence);
/* How many rows back a span ends. */
size_t cp_span_reach(size_t span);

/* These give a number per row, which the caller frees. */

/* The mean of `values` over a span of each row's past. Before the first row they have their mean.
 */
double *cp_sequence_past(const cp_sequence *sequence, const double *values, size_t span);
/* 1 for a row that has no past, and else 0. */
double *cp_sequence_starts(const cp_sequence *sequence);
/* 1 where a factor has another level than in the row before, and else 0. */
double *cp_sequence_switches(const cp_sequence *sequence, const cp_factor *factor);

/* Fills `past` as cp_sequence_past() would, for values whose mean is 0. */
void cp_sequence_fill_past(const cp_sequence *sequence, const double *centred, size_t span,
			   double *past);
