/* SPDX-License-Identifier: MIT */
#include "analysis/repair/acquisition.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

#include "analysis/stats/models/surrogate.h"
#include "analysis/stats/summary.h"

#define CLIMB_ROUNDS 6
#define LEAST_CHANCE 0.5
#define RANDOM_SUBSETS 500
/* Where rules allow none of the random starts, so many are solved for. */
#define SOLVED_STARTS 10

/* How many points are weighed for each run. */
typedef struct {
	/* A space of up to this many points is searched whole, and a larger one by climbing. */
	size_t max_listed_points;
	size_t random_starts;
	size_t climbers;
} search_effort;

static const search_effort after_windows = {20000, 1000, 5};
/* This model is an average of several, so each point costs more. */
static const search_effort from_nothing = {500, 100, 2};

struct cp_acquisition {
	const cp_dataset *dataset;
	const cp_space *space;
	const search_effort *effort;
	cp_search_policy policy;
	gsl_rng *random;
	/* For each row, and the rows from the least loss to the greatest. */
	const double *loss;
	double *scores;
	size_t *order;
	cp_surrogate *surrogate;
	/* Models of the chance to succeed and of the excess over the limits. Each may be NULL. */
	cp_process *success;
	cp_acquisition *limit;
};

/* Ranks keep a few terrible runs from flattening the rest, and values tell big gains from small. */
static double *score(const double *loss, size_t count)
{
	double *scores = cp_midranks(loss, count);
	const double mean = cp_mean(loss, count);
	const double spread = sqrt(cp_variance(loss, count));

	for (size_t row = 0; row < count; row++) {
		const double by_rank = gsl_cdf_ugaussian_Pinv((scores[row] + 0.5) / count);

		scores[row] = (by_rank + (spread > 0 ? (loss[row] - mean) / spread : 0)) / 2;
	}
	return scores;
}

static cp_acquisition *fit_loss(const cp_dataset *dataset, const double *loss,
				cp_search_policy policy, gsl_rng *random)
{
	const size_t count = cp_dataset_row_count(dataset);
	g_autoptr(cp_design) design = cp_dataset_design(dataset);
	cp_acquisition *acquisition = g_new(cp_acquisition, 1);

	*acquisition = (cp_acquisition){
		.dataset = dataset,
		.space = cp_dataset_space(dataset),
		.effort = cp_dataset_study(dataset) ? &after_windows : &from_nothing,
		.policy = policy,
		.random = random,
		.loss = loss,
		.scores = score(loss, count),
		.order = cp_sort_order(loss, count),
	};
	acquisition->surrogate = cp_dataset_study(dataset)
					 ? cp_surrogate_fit(design, acquisition->scores)
					 : cp_surrogate_sample(design, acquisition->scores, random);
	return acquisition;
}

cp_acquisition *cp_acquisition_fit(const cp_dataset *dataset, const double *loss,
				   cp_search_policy policy, gsl_rng *random)
{
	cp_acquisition *acquisition = fit_loss(dataset, loss, policy, random);

	acquisition->success = cp_dataset_fit_success(dataset);
	return acquisition;
}

void cp_acquisition_free(cp_acquisition *acquisition)
{
	if (acquisition) {
		cp_acquisition_free(acquisition->limit);
		cp_process_free(acquisition->success);
		cp_surrogate_free(acquisition->surrogate);
		g_free(acquisition->order);
		g_free(acquisition->scores);
		g_free(acquisition);
	}
}

void cp_acquisition_limit(cp_acquisition *acquisition, const double *excess)
{
	acquisition->limit =
		fit_loss(acquisition->dataset, excess, (cp_search_policy){0}, acquisition->random);
}

/*
 * Between losses and scores, for a figure that no row may have: on the line through the nearest
 * rows', or beyond all rows, through the first and the last.
 */
static double convert(const cp_acquisition *acquisition, const double *from, const double *to,
		      double figure)
{
	const size_t *order = acquisition->order;
	size_t below = 0;
	size_t above = cp_dataset_row_count(acquisition->dataset) - 1;
	const gboolean is_inside = figure >= from[order[below]] && figure < from[order[above]];
	const size_t nearest = figure < from[order[below]] ? order[below] : order[above];
	double width;

	while (is_inside && above - below > 1) {
		const size_t middle = (below + above) / 2;

		*(figure < from[order[middle]] ? &above : &below) = middle;
	}
	width = from[order[above]] - from[order[below]];
	if (width <= 0) {
		return to[nearest] + figure - from[nearest];
	}
	return to[order[below]] +
	       (to[order[above]] - to[order[below]]) * (figure - from[order[below]]) / width;
}

static double score_of(const cp_acquisition *acquisition, double loss)
{
	return convert(acquisition, acquisition->loss, acquisition->scores, loss);
}

double *cp_acquisition_expect(const cp_acquisition *acquisition, const cp_points *points)
{
	g_autoptr(cp_design) design = cp_dataset_design_at(acquisition->dataset, points);
	double *means = g_new(double, cp_points_count(points));

	cp_surrogate_predict(acquisition->surrogate, design, means, NULL);
	for (size_t index = 0; index < cp_points_count(points); index++) {
		means[index] =
			convert(acquisition, acquisition->scores, acquisition->loss, means[index]);
	}
	return means;
}

static double cost_of_changes(const cp_acquisition *acquisition, const int *point)
{
	return acquisition->policy.change_cost * cp_point_change_count(acquisition->space, point);
}

typedef enum {
	EXPECTED_IMPROVEMENT,
	CHANCE_OF_IMPROVEMENT,
	/* By the mean alone. A point that has none, or will likely fail, is not worth a run. */
	PREDICTED_IMPROVEMENT,
} merit_kind;

/* Multiplies each point's merit by what the model promises of it. */
static void weigh(const cp_acquisition *acquisition, const cp_points *points,
		  const cp_design *design, merit_kind kind, double loss_to_beat, double *merits)
{
	const size_t count = cp_points_count(points);
	g_autofree double *means = g_new(double, count);
	g_autofree double *variances = g_new(double, count);

	cp_surrogate_predict(acquisition->surrogate, design, means, variances);
	for (size_t index = 0; index < count; index++) {
		const double spread =
			(kind == EXPECTED_IMPROVEMENT ? acquisition->policy.exploration : 1) *
			sqrt(variances[index] + 1e-12);
		const double cost = cost_of_changes(acquisition, cp_points_at(points, index));
		const double gain = score_of(acquisition, loss_to_beat - cost) - means[index];
		const double z = gain / spread;

		if (kind == PREDICTED_IMPROVEMENT) {
			merits[index] = merits[index] < LEAST_CHANCE || gain <= 0
						? -1
						: merits[index] * gain;
		} else if (kind == CHANCE_OF_IMPROVEMENT) {
			merits[index] *= gsl_cdf_ugaussian_P(z);
		} else {
			merits[index] *=
				spread *
				fmax(z * gsl_cdf_ugaussian_P(z) + gsl_ran_ugaussian_pdf(z), 0);
		}
	}
}

/*
 * Weighed by the chances to succeed and to keep to the limits (Gardner and others, 2014). A point
 * that cannot or need not be run has a merit of -1.
 */
static double *merits_at(const cp_acquisition *acquisition, const cp_points *points,
			 merit_kind kind, double loss_to_beat)
{
	g_autoptr(cp_design) design = cp_dataset_design_at(acquisition->dataset, points);
	double *merits =
		cp_dataset_success_chances(acquisition->dataset, acquisition->success, points);

	if (acquisition->limit) {
		weigh(acquisition->limit, points, design, CHANCE_OF_IMPROVEMENT, 0, merits);
	}
	weigh(acquisition, points, design, kind, loss_to_beat, merits);
	for (size_t index = 0; index < cp_points_count(points); index++) {
		const int *point = cp_points_at(points, index);

		if (cp_points_find(cp_dataset_measured(acquisition->dataset), point) >= 0 ||
		    !cp_space_allows(acquisition->space, point)) {
			merits[index] = -1;
		}
	}
	return merits;
}

static gboolean take_best(const cp_acquisition *acquisition, const cp_points *points,
			  const double *merits, int *point)
{
	size_t best = 0;

	for (size_t index = 1; index < cp_points_count(points); index++) {
		best = merits[index] > merits[best] ? index : best;
	}
	memcpy(point, cp_points_at(points, best), cp_space_count(acquisition->space) * sizeof(int));
	return merits[best] >= 0;
}

/* Adds a point with one change undone after another, the least useful first. */
static void add_simpler(const cp_acquisition *acquisition, const int *point, cp_points *candidates)
{
	const size_t count = cp_space_count(acquisition->space);
	g_autoptr(cp_points) without = cp_points_new(acquisition->space);
	g_autofree int *simpler = g_memdup2(point, count * sizeof(int));
	g_autofree size_t *changed = g_new(size_t, count);
	g_autofree double *losses = NULL;
	g_autofree size_t *order = NULL;

	for (size_t variable = 0; variable < count; variable++) {
		if (point[variable] != 0) {
			simpler[variable] = 0;
			changed[cp_points_add(without, simpler)] = variable;
			simpler[variable] = point[variable];
		}
	}
	if (cp_points_count(without) == 0) {
		return;
	}
	losses = cp_acquisition_expect(acquisition, without);
	order = cp_sort_order(losses, cp_points_count(without));
	for (size_t place = 0; place < cp_points_count(without); place++) {
		simpler[changed[order[place]]] = 0;
		cp_points_add(candidates, simpler);
	}
}

static void add_nearby(const cp_acquisition *acquisition, const int *point, cp_points *candidates)
{
	cp_points_add_neighbours(candidates, point);
	if (acquisition->policy.change_cost > 0) {
		add_simpler(acquisition, point, candidates);
	}
}

/*
 * Adds what is near the best points, unless to NULL, and returns the loss to beat: the lowest mean,
 * and not the lowest run, which may owe much to luck.
 */
static double start_from_measured(const cp_acquisition *acquisition, cp_points *candidates)
{
	g_autoptr(cp_points) known = cp_points_new(acquisition->space);
	const cp_points *measured = cp_dataset_measured(acquisition->dataset);
	g_autofree int *origin = g_new0(int, cp_space_count(acquisition->space));
	const double worst =
		acquisition
			->loss[acquisition->order[cp_dataset_row_count(acquisition->dataset) - 1]];
	g_autofree double *losses = NULL;
	g_autofree double *excess = NULL;
	g_autofree size_t *order = NULL;

	cp_points_add(known, origin);
	for (size_t index = 0; index < cp_points_count(measured); index++) {
		if (cp_dataset_measurements(acquisition->dataset, cp_points_at(measured, index), 0)
			    .failures == 0) {
			cp_points_add(known, cp_points_at(measured, index));
		}
	}
	losses = cp_acquisition_expect(acquisition, known);
	excess = acquisition->limit ? cp_acquisition_expect(acquisition->limit, known) : NULL;
	for (size_t index = 0; index < cp_points_count(known); index++) {
		const int *point = cp_points_at(known, index);
		const gboolean is_out = (excess && excess[index] > 0) ||
					!cp_space_allows(acquisition->space, point);

		losses[index] =
			(is_out ? worst : losses[index]) + cost_of_changes(acquisition, point);
	}
	order = cp_sort_order(losses, cp_points_count(known));
	for (size_t place = 0;
	     candidates && place < MIN(acquisition->effort->climbers, cp_points_count(known));
	     place++) {
		add_nearby(acquisition, cp_points_at(known, order[place]), candidates);
	}
	return losses[order[0]];
}

static void add_random_starts(const cp_acquisition *acquisition, cp_points *candidates)
{
	g_autofree int *drawn = g_new(int, cp_space_count(acquisition->space));
	gboolean has_allowed = FALSE;

	for (size_t start = 0; start < acquisition->effort->random_starts; start++) {
		cp_space_draw(acquisition->space, acquisition->random, drawn);
		cp_points_add(candidates, drawn);
		has_allowed = has_allowed || cp_space_allows(acquisition->space, drawn);
	}
	for (size_t start = 0; !has_allowed && start < SOLVED_STARTS; start++) {
		memset(drawn, -1, cp_space_count(acquisition->space) * sizeof(int));
		if (!cp_space_solve(acquisition->space, acquisition->random, drawn)) {
			break;
		}
		cp_points_add(candidates, drawn);
	}
}

/* Appends the merits of the candidates that have none yet. */
static void judge_newcomers(const cp_acquisition *acquisition, const cp_points *candidates,
			    merit_kind kind, double loss_to_beat, GArray *merits)
{
	g_autoptr(cp_points) newcomers = cp_points_new(acquisition->space);

	for (size_t index = merits->len; index < cp_points_count(candidates); index++) {
		cp_points_add(newcomers, cp_points_at(candidates, index));
	}
	if (cp_points_count(newcomers) > 0) {
		g_autofree double *more = merits_at(acquisition, newcomers, kind, loss_to_beat);

		g_array_append_vals(merits, more, cp_points_count(newcomers));
	}
}

static gboolean climb(const cp_acquisition *acquisition, merit_kind kind, double margin, int *point)
{
	const size_t variable_count = cp_space_count(acquisition->space);
	g_autoptr(GArray) listed =
		cp_space_list(acquisition->space, acquisition->effort->max_listed_points);
	g_autoptr(cp_points) candidates = cp_points_new(acquisition->space);
	g_autofree int *origin = g_new0(int, variable_count);
	double loss_to_beat;
	g_autoptr(GArray) merits = g_array_new(FALSE, FALSE, sizeof(double));

	cp_points_add(candidates, origin);
	loss_to_beat = start_from_measured(acquisition, candidates) - margin;
	for (size_t index = 0; listed && index < listed->len; index++) {
		cp_points_add(candidates, &g_array_index(listed, int, index *variable_count));
	}
	if (!listed) {
		add_random_starts(acquisition, candidates);
	}
	judge_newcomers(acquisition, candidates, kind, loss_to_beat, merits);
	for (size_t round = 0; !listed && round < CLIMB_ROUNDS; round++) {
		const size_t count = merits->len;
		g_autofree size_t *order = cp_sort_order((double *)(void *)merits->data, count);

		for (size_t place = 0; place < MIN(acquisition->effort->climbers, count); place++) {
			add_nearby(acquisition, cp_points_at(candidates, order[count - 1 - place]),
				   candidates);
		}
		judge_newcomers(acquisition, candidates, kind, loss_to_beat, merits);
	}
	return take_best(acquisition, candidates, (double *)(void *)merits->data, point);
}

gboolean cp_acquisition_improve(const cp_acquisition *acquisition, int *point)
{
	return climb(acquisition, EXPECTED_IMPROVEMENT, 0, point);
}

gboolean cp_acquisition_exploit(const cp_acquisition *acquisition, int *point)
{
	return climb(acquisition, PREDICTED_IMPROVEMENT, acquisition->policy.change_cost / 2,
		     point);
}

gboolean cp_acquisition_undo_one(const cp_acquisition *acquisition, const int *repair, int *point)
{
	const size_t count = cp_space_count(acquisition->space);
	g_autoptr(cp_points) candidates = cp_points_new(acquisition->space);
	g_autofree int *undone = g_memdup2(repair, count * sizeof(int));
	g_autofree double *merits = NULL;

	for (size_t variable = 0; variable < count; variable++) {
		undone[variable] = 0;
		cp_points_add(candidates, undone);
		undone[variable] = repair[variable];
	}
	merits = merits_at(acquisition, candidates, CHANCE_OF_IMPROVEMENT,
			   start_from_measured(acquisition, NULL));
	return take_best(acquisition, candidates, merits, point);
}

/* The repair with some of its changes left out, and the origin with any one change. */
static cp_points *smaller_repairs(const cp_acquisition *acquisition, const int *repair)
{
	const size_t count = cp_space_count(acquisition->space);
	g_autofree int *subset = g_new0(int, count);
	cp_points *points = cp_points_new(acquisition->space);

	cp_points_add(points, repair);
	cp_points_add_neighbours(points, subset);
	cp_points_add_neighbours(points, repair);
	for (size_t draw = 0; draw < RANDOM_SUBSETS; draw++) {
		const double kept_share = gsl_rng_uniform(acquisition->random);

		for (size_t variable = 0; variable < count; variable++) {
			subset[variable] = gsl_rng_uniform(acquisition->random) < kept_share
						   ? repair[variable]
						   : 0;
		}
		cp_points_add(points, subset);
	}
	return points;
}

gboolean cp_acquisition_shrink(const cp_acquisition *acquisition, const int *repair, double limit,
			       double least_chance, int *point)
{
	const double change_count = cp_point_change_count(acquisition->space, repair);
	g_autoptr(cp_points) candidates = smaller_repairs(acquisition, repair);
	g_autofree double *merits =
		merits_at(acquisition, candidates, CHANCE_OF_IMPROVEMENT, limit);

	for (size_t index = 0; index < cp_points_count(candidates); index++) {
		const double saved =
			change_count -
			cp_point_change_count(acquisition->space, cp_points_at(candidates, index));

		merits[index] =
			saved > 0 && merits[index] >= least_chance ? saved * merits[index] : -1;
	}
	return take_best(acquisition, candidates, merits, point);
}
