/* SPDX-License-Identifier: MIT */
#include "analysis/causal/mechanism/direction.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* A path is kept if a likelihood-ratio test rejects its absence at this level. */
#define PATH_LEVEL 0.001
/* No real system is exactly linear, so with more rows than this every path would be kept. */
#define MOST_FREEDOM 400
/* The largest part of an objective that can be told from the whole of it. */
#define MOST_ELASTICITY 0.8
/* No event can cost this many times the whole objective. */
#define ABSURD_ELASTICITY 3
/* A slope known no better than this could be 1 by chance. */
#define MOST_SLOPE_ERROR 0.15
/* The share of a sum of squares that is only rounding error. */
#define ROUNDING_SHARE 1e-12

/* The sums of squares of two series, and of their products. */
typedef struct {
	double squares[2];
	double products;
} scatter;

/* What a factor accounts for, and the price of a path from it. */
typedef struct {
	scatter sums;
	double price;
} factor_path;

typedef struct {
	double score;
	/* Whether the cause accounts for all but a third, rounded, of the factors at work. */
	gboolean screens_off;
} direction_fit;

static double test_freedom(const cp_event_set *events)
{
	return fmin(events->freedom, MOST_FREEDOM);
}

static double path_price(size_t contrast_count)
{
	return gsl_cdf_chisq_Qinv(PATH_LEVEL, contrast_count);
}

static scatter add_scatter(scatter left, scatter right, double sign)
{
	return (scatter){{left.squares[0] + sign * right.squares[0],
			  left.squares[1] + sign * right.squares[1]},
			 left.products + sign * right.products};
}

/* What a regression on the other series leaves of one. */
static double unexplained(scatter sums, size_t series)
{
	return fmax(sums.squares[series] - pow(sums.products, 2) / sums.squares[!series],
		    ROUNDING_SHARE * sums.squares[series]);
}

static double cost_of_dropping(double added, double within, double freedom)
{
	return freedom * log1p(added / within);
}

/* Backward elimination of the paths into the effect; those into the cause are independent. */
static direction_fit fit_direction(const GArray *all_paths, scatter within, size_t cause,
				   double freedom)
{
	g_autoptr(GArray) paths = g_array_copy((GArray *)all_paths);
	double score = 0;

	for (size_t index = 0; index < paths->len; index++) {
		const factor_path *path = &g_array_index(paths, factor_path, index);

		score += path->price +
			 fmin(path->price, cost_of_dropping(path->sums.squares[cause],
							    within.squares[cause], freedom));
	}
	while (paths->len > 0) {
		double best_saving = 0;
		size_t best = 0;

		for (size_t index = 0; index < paths->len; index++) {
			const factor_path *path = &g_array_index(paths, factor_path, index);
			const double ratio =
				unexplained(add_scatter(within, path->sums, 1), !cause) /
				unexplained(within, !cause);

			if (path->price - freedom * log(ratio) > best_saving) {
				best_saving = path->price - freedom * log(ratio);
				best = index;
			}
		}
		if (best_saving == 0) {
			break;
		}
		score -= best_saving;
		within = add_scatter(within, g_array_index(paths, factor_path, best).sums, 1);
		g_array_remove_index(paths, best);
	}
	return (direction_fit){score, 3 * paths->len <= all_paths->len + 1};
}

static gboolean factor_moves(const cp_event_set *events, size_t factor,
			     const cp_event_series *series)
{
	const size_t width = events->first_contrasts[factor + 1] - events->first_contrasts[factor];
	const cp_split *split = &series->splits[CP_SPLIT_LOGARITHM];
	const double cost = cost_of_dropping(cp_factor_product(events, factor, split, split),
					     split->squares, test_freedom(events));

	/* No price is below the width, which spares most factors the quantile's iterations. */
	return width > 0 && cost > width && cost > path_price(width);
}

/* Moves what the instrument accounts for out of `within`. */
static void add_instrument(GArray *paths, scatter *within, const cp_split *instrument,
			   const cp_split *const pair[2], size_t row_count)
{
	const double length = sqrt(instrument->squares);
	const double first = cp_dot(instrument->within, pair[0]->within, row_count) / length;
	const double second = cp_dot(instrument->within, pair[1]->within, row_count) / length;
	const factor_path path = {{{first * first, second * second}, first * second},
				  path_price(1)};
	const scatter rest = add_scatter(*within, path.sums, -1);

	if (rest.squares[0] > 0 && rest.squares[1] > 0) {
		g_array_append_val(paths, path);
		*within = rest;
	}
}

static double compare_directions(const cp_event_set *events, const cp_event_series *cause,
				 const cp_event_series *effect, const cp_event_series *instrument,
				 double reverse_saving)
{
	direction_fit fits[2] = {{.score = INFINITY}, {.score = INFINITY}};

	for (size_t scale = 0; scale < CP_SPLIT_COUNT; scale++) {
		const cp_split *const pair[2] = {&cause->splits[scale], &effect->splits[scale]};
		g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(factor_path));
		scatter within = {{pair[0]->squares, pair[1]->squares},
				  cp_dot(pair[0]->within, pair[1]->within, events->row_count)};

		for (size_t factor = 0; factor < cp_frame_factor_count(events->frame); factor++) {
			if (factor_moves(events, factor, cause) ||
			    factor_moves(events, factor, effect)) {
				const factor_path path = {
					{{cp_factor_product(events, factor, pair[0], pair[0]),
					  cp_factor_product(events, factor, pair[1], pair[1])},
					 cp_factor_product(events, factor, pair[0], pair[1])},
					path_price(events->first_contrasts[factor + 1] -
						   events->first_contrasts[factor])};

				g_array_append_val(paths, path);
			}
		}
		if (instrument) {
			add_instrument(paths, &within, &instrument->splits[scale], pair,
				       events->row_count);
		}
		for (size_t first = 0; first < 2; first++) {
			const direction_fit fit =
				fit_direction(paths, within, first, test_freedom(events));

			fits[first] = fit.score < fits[first].score ? fit : fits[first];
		}
	}
	return fmax(fits[1].score - reverse_saving - fits[0].score,
		    fits[1].screens_off ? -INFINITY : 0);
}

double cp_direction_lead(const cp_event_set *events, const cp_event_series *cause,
			 const cp_event_series *effect, const cp_event_series *instrument)
{
	return compare_directions(events, cause, effect, instrument, 0);
}

static double slope_error(scatter sums, size_t series, double freedom)
{
	return sqrt(unexplained(sums, series) / sums.squares[!series] / freedom);
}

/* By how many standard errors the slope of one series on the other is steeper than `limit`. */
static double excess_of_slope(scatter sums, size_t series, double limit, double freedom)
{
	return (fabs(sums.products) / sums.squares[!series] - limit) /
	       slope_error(sums, series, freedom);
}

static double cost_of_excess(double excess)
{
	return excess > 0 ? fmin(excess * excess, path_price(1)) : 0;
}

/* Of the logarithms of an event and of the objective, among windows that ran alike. */
static scatter relative_scatter(const cp_event_set *events, const cp_event_series *event)
{
	const cp_split *count = &event->splits[CP_SPLIT_LOGARITHM];
	const cp_split *cost = &events->objective->splits[CP_SPLIT_LOGARITHM];

	return (scatter){{count->squares, cost->squares},
			 cp_dot(count->within, cost->within, events->row_count)};
}

gboolean cp_would_cost_too_much(const cp_event_set *events, const cp_event_series *event)
{
	return event->has_logarithm && events->objective->has_logarithm &&
	       cost_of_excess(excess_of_slope(relative_scatter(events, event), 1, ABSURD_ELASTICITY,
					      test_freedom(events))) >= path_price(1);
}

double cp_lead_with_proportions(const cp_event_set *events, const cp_event_series *event,
				const cp_event_series *instrument)
{
	const scatter sums = relative_scatter(events, event);
	const double freedom = test_freedom(events);
	const double by_paths = cp_direction_lead(events, event, events->objective, instrument);
	const double saving =
		path_price(1) - cost_of_excess(fabs(excess_of_slope(sums, 0, 1, freedom)));
	double lead = by_paths - cost_of_excess(excess_of_slope(sums, 1, MOST_ELASTICITY, freedom));

	if (!event->has_logarithm || !events->objective->has_logarithm) {
		return by_paths;
	}
	if (saving > 0 && slope_error(sums, 0, freedom) < MOST_SLOPE_ERROR) {
		return fmin(lead, compare_directions(events, event, events->objective, instrument,
						     saving));
	}
	/* A symptom may grow faster than the objective too, so this never overrules the paths. */
	if (by_paths > (cp_has_several_causes(events) ? 0 : -CP_DECISIVE_LEAD)) {
		lead += cost_of_excess(excess_of_slope(sums, 0, 1 / MOST_ELASTICITY, freedom));
	}
	return lead;
}

gboolean cp_has_several_causes(const cp_event_set *events)
{
	size_t count = 0;

	for (size_t factor = 0; factor < cp_frame_factor_count(events->frame); factor++) {
		count += factor_moves(events, factor, events->objective);
	}
	return count > 1;
}
