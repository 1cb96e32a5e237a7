/* SPDX-License-Identifier: MIT */
#include "analysis/repair/acquisition.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

#include "analysis/stats/models/surrogate.h"
#include "analysis/stats/summary.h"

/* A space of up to this many points is searched whole, and a larger one by climbing. */
#define MAX_LISTED_POINTS 20000
#define RANDOM_STARTS 1000
#define CLIMB_ROUNDS 6
#define CLIMBERS 5
#define RANDOM_SUBSETS 500
/* Where rules allow none of the random starts, so many are solved for. */
#define SOLVED_STARTS 10

/* Recorded windows are mostly slow ones, so what they say of the fast ones is held loosely. */
static const cp_surrogate_prior after_windows = {
	.weight_spread = 0.7, .usual_noise = 0.02, .noise_spread = 0.7};
/* Trials alone must show which of many options matter, and whether there is noise at all. */
static const cp_surrogate_prior from_nothing = {
	.weight_spread = 1.2, .usual_noise = 0.01, .noise_spread = 2, .smoothness = 0.8, .hope = 0};

struct cp_acquisition {
	const cp_dataset *dataset;
	const cp_space *space;
	gsl_rng *random;
	const double *loss;
	double *scores;
	cp_surrogate *surrogate;
	double exploration;
	/* A model of the excess over the limits, or NULL. */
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

cp_acquisition *cp_acquisition_fit(const cp_dataset *dataset, const double *loss,
				   double exploration, gsl_rng *random)
{
	g_autoptr(cp_design) design = cp_dataset_design(dataset);
	cp_acquisition *acquisition = g_new0(cp_acquisition, 1);

	acquisition->dataset = dataset;
	acquisition->space = cp_dataset_space(dataset);
	acquisition->random = random;
	acquisition->exploration = exploration;
	acquisition->loss = loss;
	acquisition->scores = score(loss, cp_dataset_row_count(dataset));
	acquisition->surrogate =
		cp_surrogate_fit(design, acquisition->scores,
				 cp_dataset_study(dataset) ? &after_windows : &from_nothing);
	return acquisition;
}

void cp_acquisition_free(cp_acquisition *acquisition)
{
	if (acquisition) {
		cp_acquisition_free(acquisition->limit);
		cp_surrogate_free(acquisition->surrogate);
		g_free(acquisition->scores);
		g_free(acquisition);
	}
}

void cp_acquisition_limit(cp_acquisition *acquisition, const double *excess)
{
	acquisition->limit =
		cp_acquisition_fit(acquisition->dataset, excess, 1, acquisition->random);
}

/* Between losses and scores, for a figure that no row may have: between the nearest rows'. */
static double convert(const cp_acquisition *acquisition, const double *from, const double *to,
		      double figure)
{
	const size_t count = cp_dataset_row_count(acquisition->dataset);
	g_autofree size_t *order = cp_sort_order(from, count);

	for (size_t place = 1; place < count; place++) {
		const size_t below = order[place - 1];
		const size_t above = order[place];
		const double width = from[above] - from[below];

		if (figure < from[above] && width > 0) {
			return to[below] +
			       (to[above] - to[below]) * fmax(figure - from[below], 0) / width;
		}
	}
	return to[order[count - 1]];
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

typedef enum {
	EXPECTED_IMPROVEMENT,
	CHANCE_OF_IMPROVEMENT,
} merit_kind;

/* Multiplies each point's merit by what the model promises of it. */
static void weigh(const cp_acquisition *acquisition, const cp_points *points, merit_kind kind,
		  double score_to_beat, double *merits)
{
	const size_t count = cp_points_count(points);
	g_autoptr(cp_design) design = cp_dataset_design_at(acquisition->dataset, points);
	g_autofree double *means = g_new(double, count);
	g_autofree double *variances = g_new(double, count);

	cp_surrogate_predict(acquisition->surrogate, design, means, variances);
	for (size_t index = 0; index < count; index++) {
		const double spread =
			(kind == EXPECTED_IMPROVEMENT ? acquisition->exploration : 1) *
			sqrt(variances[index] + 1e-12);
		const double z = (score_to_beat - means[index]) / spread;

		merits[index] *= kind == CHANCE_OF_IMPROVEMENT
					 ? gsl_cdf_ugaussian_P(z)
					 : spread * fmax(z * gsl_cdf_ugaussian_P(z) +
								 gsl_ran_ugaussian_pdf(z),
							 0);
	}
}

/* By the chance to keep to the limits (Gardner and others, 2014). */
static void weigh_by_limit(const cp_acquisition *acquisition, const cp_points *points,
			   double *merits)
{
	if (acquisition->limit) {
		weigh(acquisition->limit, points, CHANCE_OF_IMPROVEMENT,
		      score_of(acquisition->limit, 0), merits);
	}
}

/* A point that cannot or need not be run has a merit of -1. */
static double *merits_at(const cp_acquisition *acquisition, const cp_points *points,
			 merit_kind kind, double score_to_beat)
{
	double *merits = cp_dataset_success_chances(acquisition->dataset, points);

	weigh(acquisition, points, kind, score_to_beat, merits);
	weigh_by_limit(acquisition, points, merits);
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

/* The lowest mean, not the lowest run, which may owe much to luck. Adds the best points'
 * neighbours. */
static double start_from_measured(const cp_acquisition *acquisition, cp_points *candidates)
{
	g_autoptr(cp_points) known = cp_points_new(acquisition->space);
	const cp_points *measured = cp_dataset_measured(acquisition->dataset);
	g_autofree int *origin = g_new0(int, cp_space_count(acquisition->space));
	g_autoptr(cp_design) design = NULL;
	g_autofree double *means = NULL;
	g_autofree double *excess = NULL;
	g_autofree size_t *order = NULL;

	cp_points_add(known, origin);
	for (size_t index = 0; index < cp_points_count(measured); index++) {
		if (cp_dataset_measurements(acquisition->dataset, cp_points_at(measured, index), 0)
			    .failures == 0) {
			cp_points_add(known, cp_points_at(measured, index));
		}
	}
	design = cp_dataset_design_at(acquisition->dataset, known);
	means = g_new(double, cp_points_count(known));
	cp_surrogate_predict(acquisition->surrogate, design, means, NULL);
	excess = acquisition->limit ? cp_acquisition_expect(acquisition->limit, known) : NULL;
	for (size_t index = 0; excess && index < cp_points_count(known); index++) {
		means[index] = excess[index] > 0 ? score_of(acquisition, INFINITY) : means[index];
	}
	order = cp_sort_order(means, cp_points_count(known));
	cp_points_add(candidates, origin);
	for (size_t place = 0; place < MIN(CLIMBERS, cp_points_count(known)); place++) {
		cp_points_add_neighbours(candidates, cp_points_at(known, order[place]));
	}
	return means[order[0]];
}

static void add_random_starts(const cp_acquisition *acquisition, cp_points *candidates)
{
	g_autofree int *drawn = g_new(int, cp_space_count(acquisition->space));
	gboolean has_allowed = FALSE;

	for (size_t start = 0; start < RANDOM_STARTS; start++) {
		cp_space_draw(acquisition->space, acquisition->random, drawn);
		cp_points_add(candidates, drawn);
		has_allowed = has_allowed || cp_space_allows(acquisition->space, drawn);
	}
	for (size_t start = 0; !has_allowed && start < SOLVED_STARTS &&
			       cp_space_solve(acquisition->space, acquisition->random, drawn);
	     start++) {
		cp_points_add(candidates, drawn);
	}
}

/* Appends the merits of the candidates that have none yet. */
static void judge_newcomers(const cp_acquisition *acquisition, const cp_points *candidates,
			    double score_to_beat, GArray *merits)
{
	g_autoptr(cp_points) newcomers = cp_points_new(acquisition->space);

	for (size_t index = merits->len; index < cp_points_count(candidates); index++) {
		cp_points_add(newcomers, cp_points_at(candidates, index));
	}
	if (cp_points_count(newcomers) > 0) {
		g_autofree double *more =
			merits_at(acquisition, newcomers, EXPECTED_IMPROVEMENT, score_to_beat);

		g_array_append_vals(merits, more, cp_points_count(newcomers));
	}
}

gboolean cp_acquisition_improve(const cp_acquisition *acquisition, int *point)
{
	const size_t variable_count = cp_space_count(acquisition->space);
	g_autoptr(GArray) listed = cp_space_list(acquisition->space, MAX_LISTED_POINTS);
	g_autoptr(cp_points) candidates = cp_points_new(acquisition->space);
	const double score_to_beat = start_from_measured(acquisition, candidates);
	g_autoptr(GArray) merits = g_array_new(FALSE, FALSE, sizeof(double));

	for (size_t index = 0; listed && index < listed->len; index++) {
		cp_points_add(candidates, &g_array_index(listed, int, index *variable_count));
	}
	if (!listed) {
		add_random_starts(acquisition, candidates);
	}
	judge_newcomers(acquisition, candidates, score_to_beat, merits);
	for (size_t round = 0; !listed && round < CLIMB_ROUNDS; round++) {
		const size_t count = merits->len;
		g_autofree size_t *order = cp_sort_order((double *)(void *)merits->data, count);

		for (size_t place = 0; place < MIN(CLIMBERS, count); place++) {
			cp_points_add_neighbours(
				candidates, cp_points_at(candidates, order[count - 1 - place]));
		}
		judge_newcomers(acquisition, candidates, score_to_beat, merits);
	}
	return take_best(acquisition, candidates, (double *)(void *)merits->data, point);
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
	g_autofree double *merits = merits_at(acquisition, candidates, CHANCE_OF_IMPROVEMENT,
					      score_of(acquisition, limit));

	for (size_t index = 0; index < cp_points_count(candidates); index++) {
		const double saved =
			change_count -
			cp_point_change_count(acquisition->space, cp_points_at(candidates, index));

		merits[index] =
			saved > 0 && merits[index] >= least_chance ? saved * merits[index] : -1;
	}
	return take_best(acquisition, candidates, merits, point);
}
