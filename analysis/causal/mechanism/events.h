/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/frame.h"
#include "analysis/stats/matrix.h"

/* A column on one scale, split into what each factor does to it and what none does. */
typedef struct {
	/* For each row, how it differs from the windows that ran alike; and its sum of squares. */
	double *within;
	double squares;
	/* Its coordinates along the contrasts of each factor in turn. */
	double *between;
} cp_split;

typedef enum {
	CP_SPLIT_PLAIN,
	CP_SPLIT_LOGARITHM,
	CP_SPLIT_COUNT,
} cp_split_scale;

/* The objective or an event, with its mean where it is missing. */
typedef struct {
	const cp_column *column;
	/* The events (cp_column) that always move with it. */
	GPtrArray *twins;
	double *values;
	double mean;
	/* With a negative value it has no logarithm, and both splits are of the plain values. */
	gboolean has_logarithm;
	cp_split splits[CP_SPLIT_COUNT];
} cp_event_series;

/* The events of a frame that could explain an objective, on the rows that lost none. */
typedef struct {
	const cp_frame *frame;
	size_t *rows;
	size_t row_count;
	/* What is left of the rows for comparing those that ran alike. */
	double freedom;
	/* Each factor's first contrast, then the number of contrasts. */
	size_t *first_contrasts;
	/* A row for each smooth curve that drift may follow; none if the order is unknown. */
	cp_matrix *trends;
	cp_event_series *objective;
	/* Of cp_event_series: the events that vary. */
	GPtrArray *all;
} cp_event_set;

typedef enum {
	CP_EVENTS_COUNTS,
	/* Times between an entry and an exit. */
	CP_EVENTS_TIMES,
	CP_EVENTS_WAITS,
	CP_EVENTS_FAMILY_COUNT,
} cp_event_family;

cp_event_family cp_event_family_of(const cp_column *event);

/* Whether it is a function's own or total time, from samples and not from a trace of calls. */
gboolean cp_event_is_sampled(const cp_frame *frame, const cp_column *event);

/* NULL if too few rows have events, or the objective is constant there. */
cp_event_set *cp_event_set_new(const cp_frame *frame, const cp_column *objective);
void cp_event_set_free(cp_event_set *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_event_set, cp_event_set_free)

/* The sum of squares that a factor accounts for, or with two splits the sum of products. */
double cp_factor_product(const cp_event_set *events, size_t factor, const cp_split *left,
			 const cp_split *right);

/* How much a change, given as a weight per row, moves a series; 0 unless that is beyond doubt. */
double cp_event_shift(const cp_event_set *events, const cp_event_series *series,
		      const double *weights);
