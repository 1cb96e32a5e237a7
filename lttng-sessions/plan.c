/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/plan.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numerics.h"

#define MAX_LISTED_POINTS 1024
#define MAX_TOTAL_VALUES 4096
#define MAX_DRAWS 100000

/* Makes one use too many of a value cost more than any imbalance between pairs. */
#define SINGLE_WEIGHT 1e6

struct cp_run_plan {
	const cp_space *space;
	size_t count;
	gsl_rng *random;
	/* Where each variable's values start among all values. */
	size_t *offsets;
	size_t total_values;
	/* How often two values ran together. The diagonal holds how often each ran. */
	unsigned *uses;
	/* Of a small space: its points, of which the first `unused` are left in this round. */
	GArray *points;
	size_t unused;
	int *point;
};

void cp_run_plan_free(cp_run_plan *plan)
{
	if (plan) {
		gsl_rng_free(plan->random);
		g_free(plan->offsets);
		g_free(plan->uses);
		g_clear_pointer(&plan->points, g_array_unref);
		g_free(plan->point);
		g_free(plan);
	}
}

static gboolean draw_allowed(cp_run_plan *plan, int *point)
{
	for (int draw = 0; draw < MAX_DRAWS; draw++) {
		cp_space_draw(plan->space, plan->random, point);
		if (cp_space_allows(plan->space, point)) {
			return TRUE;
		}
	}
	return cp_space_solve(plan->space, plan->random, point);
}

cp_run_plan *cp_run_plan_new(const cp_space *space, uint64_t seed, GError **error)
{
	g_autoptr(cp_run_plan) plan = g_new0(cp_run_plan, 1);

	plan->space = space;
	plan->count = cp_space_count(space);
	plan->random = cp_random_new(seed, 0);
	plan->offsets = g_new(size_t, plan->count);
	plan->point = g_new(int, plan->count);
	if (plan->count == 0) {
		return g_steal_pointer(&plan);
	}
	for (size_t variable = 0; variable < plan->count; variable++) {
		plan->offsets[variable] = plan->total_values;
		plan->total_values += cp_space_value_count(space, variable);
	}
	if (plan->total_values > MAX_TOTAL_VALUES) {
		cp_fail_usage(error, "A plan can vary at most %d values in all. Keep fewer.",
			      MAX_TOTAL_VALUES);
		return NULL;
	}
	plan->uses = g_new0(unsigned, plan->total_values * plan->total_values);
	plan->points = cp_space_list(space, MAX_LISTED_POINTS);
	if (plan->points ? plan->points->len == 0 : !draw_allowed(plan, plan->point)) {
		cp_fail_usage(error, "No configuration was found that meets all the constraints. "
				     "Relax --require or --forbid.");
		return NULL;
	}
	return g_steal_pointer(&plan);
}

static unsigned *uses_of(const cp_run_plan *plan, const int *point, size_t first, size_t second)
{
	return &plan->uses[(plan->offsets[first] + point[first]) * plan->total_values +
			   plan->offsets[second] + point[second]];
}

/* How much the variable's value has been used, alone and with the point's other values. */
static double staleness(const cp_run_plan *plan, const int *point, size_t variable)
{
	double sum = 0;

	for (size_t other = 0; other < plan->count; other++) {
		sum += *uses_of(plan, point, variable, other) *
		       (other == variable ? SINGLE_WEIGHT : 1);
	}
	return sum;
}

/* Less than one use, so it only breaks ties. */
static double jitter(cp_run_plan *plan)
{
	return gsl_rng_uniform(plan->random);
}

static void take_freshest_listed(cp_run_plan *plan)
{
	const size_t bytes = plan->count * sizeof(int);
	int *points = (int *)(void *)plan->points->data;
	int *freshest = points;
	double least = INFINITY;

	if (plan->unused == 0) {
		plan->unused = plan->points->len;
	}
	for (size_t index = 0; index < plan->unused; index++) {
		double cost = jitter(plan);

		for (size_t variable = 0; variable < plan->count; variable++) {
			cost += staleness(plan, points + index * plan->count, variable);
		}
		if (cost < least) {
			least = cost;
			freshest = points + index * plan->count;
		}
	}
	plan->unused--;
	memcpy(plan->point, freshest, bytes);
	memmove(freshest, points + plan->unused * plan->count, bytes);
	memcpy(points + plan->unused * plan->count, plan->point, bytes);
}

static void freshen(cp_run_plan *plan, size_t variable)
{
	int freshest = plan->point[variable];
	double least = INFINITY;

	for (int level = 0; level < (int)cp_space_value_count(plan->space, variable); level++) {
		double cost;

		plan->point[variable] = level;
		cost = staleness(plan, plan->point, variable) + jitter(plan);
		if (cost < least && cp_space_allows(plan->space, plan->point)) {
			least = cost;
			freshest = level;
		}
	}
	plan->point[variable] = freshest;
}

/* Coordinate exchange, from a random point, or from the last one if allowed points are rare. */
static void build_fresh_point(cp_run_plan *plan)
{
	g_autofree int *start = g_new(int, plan->count);
	g_autofree size_t *order = cp_random_permutation(plan->random, plan->count);

	if (draw_allowed(plan, start)) {
		memcpy(plan->point, start, plan->count * sizeof(int));
	}
	for (size_t step = 0; step < 2 * plan->count; step++) {
		freshen(plan, order[step % plan->count]);
	}
}

const int *cp_run_plan_next(cp_run_plan *plan)
{
	if (plan->count == 0) {
		return plan->point;
	}
	if (plan->points) {
		take_freshest_listed(plan);
	} else {
		build_fresh_point(plan);
	}
	for (size_t first = 0; first < plan->count; first++) {
		for (size_t second = 0; second < plan->count; second++) {
			(*uses_of(plan, plan->point, first, second))++;
		}
	}
	return plan->point;
}
