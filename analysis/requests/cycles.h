/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/requests/request.h"

/* Some of a request's steps: all of a served one's, or one round of a client's. */
typedef struct {
	cp_request *request;
	size_t first;
	size_t end;
	/* The end of its window. Work after that is no part of it. */
	int64_t deadline_ns;
	/* Of a round. */
	int64_t begin_ns;
	int64_t end_ns;
} cp_excerpt;

/*
 * Cuts what a client did into rounds, each from one pause to the next, or a call each if it seldom
 * pauses. Appends those that lie within a period. Periods are sorted and apart.
 */
void cp_cut_rounds(cp_request *client, const GArray *periods, GArray *rounds);

typedef struct {
	/* All rounds, and the time in which any was under way. */
	size_t requests;
	double span_ns;
	/* The rest is of the commonest load, if periods differ: the mean number under way, and so
	 * on. */
	double clients;
	double throughput_per_s;
	/* NaN if no call was answered. */
	double response_ns;
} cp_traced_load;

/* The load that some rounds were. There must be one. */
cp_traced_load cp_measure_rounds(const GArray *rounds);

/* Sorts periods and joins those that overlap. */
void cp_merge_periods(GArray *periods);
