/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/plan.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numerics.h"
#include "base/places.h"

#define MAX_LISTED_POINTS 1024
#define MAX_TOTAL_VALUES 4096
#define MAX_DRAWS 100000
/* A long range is balanced in so many parts, since few of its values will run twice. */
#define RANGE_STRATA 5

/* Makes one use too many of a value cost more than any imbalance between pairs. */
#define SINGLE_WEIGHT 1e6

/* A favoured point begins one in so many stretches, at least. */
#define FAVOURED_PERIOD 10
/* A held variable with more values is a quantity, whose curve takes about as many parameters. */
#define MAX_HELD_LEVELS 5
/* Fewer runs to a start save little, since each start has a warm-up run too. */
#define LEAST_RUNS_PER_START 3
/* With fewer stretches left over to show the noise between them, an interval is too wide to use. */
#define LEAST_SPARE_STRETCHES 4

struct cp_run_plan {
	const cp_space *space;
	size_t count;
	gsl_rng *random;
	/* For each variable, the index of each level among all values. A stratum counts as one. */
	GPtrArray *indexes;
	size_t total_values;
	/* How often two values ran together. The diagonal holds how often each ran. */
	unsigned *uses;
	/* Of a small space: its points, of which the first `unused` are left in this round. */
	GArray *points;
	size_t unused;
	int *point;
	size_t run_count;
	/* Whether drawing at random has failed to find an allowed point. */
	gboolean is_sparse;

	/* The level that each variable must have in the next point, or -1. */
	int *pins;
	/* NULL if none is held. */
	gboolean *is_held;
	size_t stretch_length;
	/* While their next levels are being chosen, the other variables count for nothing. */
	gboolean weighs_held_alone;
	/* NULL if no point is favoured. */
	int *favoured;
	size_t favoured_count;
};

void cp_run_plan_free(cp_run_plan *plan)
{
	if (plan) {
		gsl_rng_free(plan->random);
		g_ptr_array_unref(plan->indexes);
		g_free(plan->uses);
		g_clear_pointer(&plan->points, g_array_unref);
		g_free(plan->point);
		g_free(plan->pins);
		g_free(plan->is_held);
		g_free(plan->favoured);
		g_free(plan);
	}
}

static gboolean has_levels(const cp_run_plan *plan, const int *point, const int *levels)
{
	for (size_t variable = 0; variable < plan->count; variable++) {
		if (levels[variable] >= 0 && point[variable] != levels[variable]) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean draw_allowed(cp_run_plan *plan, int *point)
{
	for (int draw = 0; !plan->is_sparse && draw < MAX_DRAWS; draw++) {
		cp_space_draw(plan->space, plan->random, point);
		for (size_t variable = 0; variable < plan->count; variable++) {
			point[variable] =
				plan->pins[variable] < 0 ? point[variable] : plan->pins[variable];
		}
		if (cp_space_allows(plan->space, point)) {
			return TRUE;
		}
	}
	plan->is_sparse = TRUE;
	memcpy(point, plan->pins, plan->count * sizeof(int));
	return cp_space_solve(plan->space, plan->random, point);
}

static void index_values(cp_run_plan *plan, size_t variable)
{
	const int count = (int)cp_space_value_count(plan->space, variable);
	const int strata = cp_space_is_range(plan->space, variable) && count > 2 * RANGE_STRATA
				   ? RANGE_STRATA
				   : count;
	int *indexes = cp_space_places(plan->space, variable);

	for (int level = 0; level < count; level++) {
		indexes[level] = (int)plan->total_values + indexes[level] * strata / count;
	}
	g_ptr_array_add(plan->indexes, indexes);
	plan->total_values += strata;
}

cp_run_plan *cp_run_plan_new(const cp_space *space, uint64_t seed, GError **error)
{
	g_autoptr(cp_run_plan) plan = g_new0(cp_run_plan, 1);

	plan->space = space;
	plan->count = cp_space_count(space);
	plan->random = cp_random_new(seed, 0);
	plan->indexes = g_ptr_array_new_with_free_func(g_free);
	plan->point = g_new(int, plan->count);
	plan->pins = g_new(int, plan->count);
	plan->stretch_length = 1;
	if (plan->count == 0) {
		return g_steal_pointer(&plan);
	}
	for (size_t variable = 0; variable < plan->count; variable++) {
		plan->pins[variable] = -1;
		index_values(plan, variable);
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
	const int *rows = plan->indexes->pdata[first];
	const int *columns = plan->indexes->pdata[second];

	return &plan->uses[rows[point[first]] * plan->total_values + columns[point[second]]];
}

/* How much the variable's value has been used, alone and with the point's other values. */
static double staleness(const cp_run_plan *plan, const int *point, size_t variable)
{
	double sum = 0;

	for (size_t other = 0; other < plan->count; other++) {
		if (!plan->weighs_held_alone || (plan->is_held[variable] && plan->is_held[other])) {
			sum += *uses_of(plan, point, variable, other) *
			       (other == variable ? SINGLE_WEIGHT : 1);
		}
	}
	return sum;
}

/* Less than one use, so it only breaks ties. */
static double jitter(cp_run_plan *plan)
{
	return gsl_rng_uniform(plan->random);
}

/* Among the first `count` listed points, of those with the pinned levels; NULL if there is none. */
static int *find_freshest(cp_run_plan *plan, size_t count)
{
	int *points = (int *)(void *)plan->points->data;
	int *freshest = NULL;
	double least = INFINITY;

	for (size_t index = 0; index < count; index++) {
		int *point = points + index * plan->count;
		double cost;

		if (!has_levels(plan, point, plan->pins)) {
			continue;
		}
		cost = jitter(plan);
		for (size_t variable = 0; variable < plan->count; variable++) {
			cost += staleness(plan, point, variable);
		}
		if (cost < least) {
			least = cost;
			freshest = point;
		}
	}
	return freshest;
}

static void take_freshest_listed(cp_run_plan *plan)
{
	const size_t bytes = plan->count * sizeof(int);
	int *points = (int *)(void *)plan->points->data;
	int *freshest;

	if (plan->unused == 0) {
		plan->unused = plan->points->len;
	}
	freshest = find_freshest(plan, plan->unused);
	if (!freshest) {
		memcpy(plan->point, find_freshest(plan, plan->points->len), bytes);
		return;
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
		if (plan->pins[order[step % plan->count]] < 0) {
			freshen(plan, order[step % plan->count]);
		}
	}
}

void cp_run_plan_hold(cp_run_plan *plan, const gboolean *is_held, size_t run_count)
{
	size_t parameter_count = 1;
	double config_count = 1;

	for (size_t variable = 0; variable < plan->count; variable++) {
		if (is_held[variable]) {
			config_count *= (double)cp_space_value_count(plan->space, variable);
			parameter_count +=
				MIN(cp_space_value_count(plan->space, variable), MAX_HELD_LEVELS) -
				1;
		}
	}
	if (parameter_count > 1) {
		const size_t longest =
			run_count / (parameter_count + MAX(parameter_count, LEAST_SPARE_STRETCHES));
		/* A longer study gets both longer stretches and more of them. */
		const double runs_per_start =
			fmax(LEAST_RUNS_PER_START, round(sqrt(run_count) / 2));
		/*
		 * Only a new start is new evidence. Each round has k stretches, and one round in k
		 * begins as the last one ended, and so goes on with its start.
		 */
		const size_t wanted = lround(runs_per_start * (1 - pow(config_count, -2)));

		plan->is_held = g_memdup2(is_held, plan->count * sizeof(gboolean));
		plan->stretch_length = MAX(1, MIN(longest, wanted));
	}
}

gboolean cp_run_plan_favour(cp_run_plan *plan, const int *levels)
{
	const size_t bytes = plan->count * sizeof(int);

	if (plan->count == 0) {
		return TRUE;
	}
	plan->favoured = g_memdup2(levels, bytes);
	memcpy(plan->pins, levels, bytes);
	return plan->points ? find_freshest(plan, plan->points->len) != NULL
			    : draw_allowed(plan, plan->point);
}

/* Balancing them with the other variables too would make them take strict turns, not random ones.
 */
static void choose_held_levels(cp_run_plan *plan)
{
	plan->weighs_held_alone = TRUE;
	if (plan->points) {
		memcpy(plan->point, find_freshest(plan, plan->points->len),
		       plan->count * sizeof(int));
	} else {
		build_fresh_point(plan);
	}
	plan->weighs_held_alone = FALSE;
}

static void pin(cp_run_plan *plan)
{
	const gboolean is_in_stretch = plan->run_count % plan->stretch_length != 0;
	gboolean has_free_variable = FALSE;

	if (plan->favoured && !is_in_stretch &&
	    plan->favoured_count * FAVOURED_PERIOD <= plan->run_count / plan->stretch_length) {
		memcpy(plan->pins, plan->favoured, plan->count * sizeof(int));
		return;
	}
	for (size_t variable = 0; variable < plan->count; variable++) {
		plan->pins[variable] = -1;
		has_free_variable |= plan->stretch_length > 1 && !plan->is_held[variable];
	}
	if (has_free_variable && !is_in_stretch) {
		choose_held_levels(plan);
	}
	for (size_t variable = 0; (is_in_stretch || has_free_variable) && variable < plan->count;
	     variable++) {
		plan->pins[variable] = plan->is_held[variable] ? plan->point[variable] : -1;
	}
}

const int *cp_run_plan_next(cp_run_plan *plan)
{
	if (plan->count == 0) {
		return plan->point;
	}
	pin(plan);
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
	plan->favoured_count += plan->favoured && plan->run_count % plan->stretch_length == 0 &&
				has_levels(plan, plan->point, plan->favoured);
	plan->run_count++;
	return plan->point;
}
