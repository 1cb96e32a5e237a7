/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Returns the value at `point`, and fills the gradient there. */
typedef double (*cp_minimand)(const double *point, double *gradient, void *data);

typedef struct {
	cp_minimand objective;
	void *data;
	size_t dimension;
	/* A bound per coordinate, where an infinity is none. Either array may be NULL. */
	const double *lower;
	const double *upper;
	size_t max_evaluations;
	/* Stops when a step gains less than this share of max(|value|, 1). */
	double tolerance;
} cp_minimization;

/*
 * Moves `point` to a local minimum by L-BFGS-B (Byrd, Lu, Nocedal and Zhu), and returns the value
 * there. Separate calls may run on separate threads.
 */
double cp_minimize(const cp_minimization *problem, double *point);
