/* SPDX-License-Identifier: MIT */
#include "analysis/repair/tuner.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "analysis/repair/acquisition.h"
#include "analysis/stats/summary.h"
#include "base/numerics.h"

/* The shares of the search that screen, at most, and that close it by leaving changes out. */
#define SCREENING_SHARE 0.25
#define EXACT_CLOSING_SHARE 0.12
#define NOISY_CLOSING_SHARE 0.2
/* The more runs are left to profit from a find, the more it explores. */
#define EXPLORATION_PER_RUN 0.12
#define MAX_EXPLORATION 4
/* What a change must bring to be kept, as a share of the objective. Noise alone brings some. */
#define WORTH_OF_EXACT_CHANGE 0.002
#define WORTH_OF_NOISY_CHANGE 0.01
/* A smaller budget cannot spare a run to learn whether there is noise, and assumes that there is.
 */
#define LEAST_BUDGET_TO_TEST_NOISE 30
/* A pair for every so many runs. Two give an interval three times as wide as three do. */
#define RUNS_PER_PAIR 10
#define EXACT_PAIRS 2
#define USUAL_PAIRS 3
#define MAX_PAIRS 20
/* Once a noisy space has nothing new, its leaders are run this often. */
#define LEADER_COUNT 3
#define LEADER_RUNS 5
/* Among several objectives, how many times a loss counts. */
#define LOSS_WEIGHT 3

struct cp_tuner {
	cp_tuner_request request;
	cp_dataset *dataset;
	size_t run_count;
	/* Whether some point has succeeded twice, and whether any gave other objectives then. */
	gboolean has_repeat;
	gboolean has_noise;
	int *origin;
	int *point;
	/* The run that `point` was chosen for, from 1. */
	size_t chosen_for;
	gboolean is_verifying;
	int *candidate;
	gboolean expects_gain;
	size_t planned_pairs;
	/* The values of the runs since the candidate was named. */
	GPtrArray *fresh;
};

/* What the runs so far say. It is made anew for each choice. */
typedef struct {
	gsl_rng *random;
	/* For each run that succeeded. */
	double *loss;
	double *excess;
	cp_acquisition *acquisition;
	/* The measured points that could be advised, best first. */
	GPtrArray *ranked;
	gboolean expects_gain;
} outlook;

static void clear_outlook(outlook *view)
{
	g_ptr_array_unref(view->ranked);
	cp_acquisition_free(view->acquisition);
	g_free(view->excess);
	g_free(view->loss);
	gsl_rng_free(view->random);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outlook, clear_outlook)

gboolean cp_limit_holds(const cp_limit *limit, double value)
{
	return limit->sign * (value - limit->bound) < 0 ||
	       (!limit->is_strict && value == limit->bound);
}

size_t cp_tuner_screen_count(const cp_space *space, size_t budget)
{
	return MIN(cp_space_count(space) + 1, (size_t)(SCREENING_SHARE * budget));
}

static size_t value_count(const cp_tuner *tuner)
{
	return tuner->request.goal_count + tuner->request.limit_count;
}

static size_t point_bytes(const cp_tuner *tuner)
{
	return cp_space_count(tuner->request.space) * sizeof(int);
}

cp_tuner *cp_tuner_new(const cp_tuner_request *request)
{
	cp_tuner *tuner = g_new0(cp_tuner, 1);

	tuner->request = *request;
	tuner->dataset = cp_dataset_new_empty(request->space, value_count(tuner));
	tuner->origin = g_malloc0(point_bytes(tuner));
	tuner->point = g_malloc0(point_bytes(tuner));
	tuner->fresh = g_ptr_array_new_with_free_func(g_free);
	return tuner;
}

void cp_tuner_free(cp_tuner *tuner)
{
	if (tuner) {
		g_ptr_array_unref(tuner->fresh);
		g_free(tuner->candidate);
		g_free(tuner->point);
		g_free(tuner->origin);
		cp_dataset_free(tuner->dataset);
		g_free(tuner);
	}
}

/* The logarithm of a ratio, or where some value is not positive, a share of the largest. */
static double distance_from(const cp_tuner *tuner, size_t index, double reference, double value)
{
	const size_t count = cp_dataset_row_count(tuner->dataset);
	g_autofree double *values = cp_dataset_values(tuner->dataset, index);
	double least = reference;
	double size = fmax(fabs(reference), G_MINDOUBLE);

	for (size_t row = 0; row < count; row++) {
		least = fmin(least, values[row]);
		size = fmax(size, fabs(values[row]));
	}
	return least > 0 ? log(value / reference) : (value - reference) / size;
}

double cp_tuner_loss(const cp_tuner *tuner, const double *start, const double *values)
{
	double sum = 0;

	for (size_t index = 0; index < tuner->request.goal_count; index++) {
		const double loss = (tuner->request.goals[index] == CP_GOAL_MINIMIZE ? 1 : -1) *
				    distance_from(tuner, index, start[index], values[index]);

		sum += loss > 0 && tuner->request.goal_count > 1 ? LOSS_WEIGHT * loss : loss;
	}
	return sum;
}

/* How far the values are past the limits, with a run's noise to spare. Within all, 0 or less. */
static double excess_of(const cp_tuner *tuner, const double *values, const double *noise)
{
	double most = -INFINITY;

	for (size_t index = tuner->request.goal_count; index < value_count(tuner); index++) {
		const cp_limit *limit = &tuner->request.limits[index - tuner->request.goal_count];
		const double excess =
			limit->sign * distance_from(tuner, index, limit->bound, values[index]) +
			noise[index];

		most = fmax(most, cp_limit_holds(limit, values[index]) ? excess
								       : fmax(excess, G_MINFLOAT));
	}
	return most;
}

static double *means_at(const cp_tuner *tuner, const int *point)
{
	double *means = g_new0(double, value_count(tuner));

	for (size_t index = 0; index < value_count(tuner); index++) {
		means[index] = cp_dataset_measurements(tuner->dataset, point, index).mean;
	}
	return means;
}

static gboolean is_exact(const cp_tuner *tuner)
{
	return tuner->has_repeat && !tuner->has_noise;
}

/* The runs of the budget that come before the pairs. */
static size_t search_budget(const cp_tuner *tuner)
{
	const size_t budget = tuner->request.budget;
	const size_t usual = MIN(USUAL_PAIRS, MAX(budget / 4, EXACT_PAIRS));

	return budget - 2 * (is_exact(tuner) ? EXACT_PAIRS
					     : CLAMP(budget / RUNS_PER_PAIR, usual, MAX_PAIRS));
}

static double share_left(const cp_tuner *tuner)
{
	return 1 - (double)tuner->run_count / (double)search_budget(tuner);
}

static double worth_of_change(const cp_tuner *tuner)
{
	return is_exact(tuner) ? WORTH_OF_EXACT_CHANGE : WORTH_OF_NOISY_CHANGE;
}

static double runs_before_closing(const cp_tuner *tuner)
{
	return (share_left(tuner) - (is_exact(tuner) ? EXACT_CLOSING_SHARE : NOISY_CLOSING_SHARE)) *
	       (double)search_budget(tuner);
}

static cp_search_policy policy_of(const cp_tuner *tuner)
{
	const double open_runs = runs_before_closing(tuner);

	if (open_runs <= 0) {
		return (cp_search_policy){1, worth_of_change(tuner)};
	}
	return (cp_search_policy){fmin(1 + EXPLORATION_PER_RUN * open_runs, MAX_EXPLORATION), 0};
}

/* Until some run is within the limits, getting there is all that counts. */
static void fit_model(const cp_tuner *tuner, const double *start, const double *noise,
		      outlook *view)
{
	const size_t count = cp_dataset_row_count(tuner->dataset);
	g_autofree double *values = g_new0(double, count *value_count(tuner));
	gboolean is_within = FALSE;

	for (size_t index = 0; index < value_count(tuner); index++) {
		g_autofree double *column = cp_dataset_values(tuner->dataset, index);

		for (size_t row = 0; row < count; row++) {
			values[row * value_count(tuner) + index] = column[row];
		}
	}
	view->loss = g_new(double, count);
	view->excess = g_new(double, count);
	for (size_t row = 0; row < count; row++) {
		view->loss[row] = cp_tuner_loss(tuner, start, values + row * value_count(tuner));
		view->excess[row] = excess_of(tuner, values + row * value_count(tuner), noise);
		is_within |= view->excess[row] <= 0;
	}
	view->acquisition =
		cp_acquisition_fit(tuner->dataset, is_within ? view->loss : view->excess,
				   policy_of(tuner), view->random);
	if (is_within && tuner->request.limit_count > 0) {
		cp_acquisition_limit(view->acquisition, view->excess);
	}
}

/* A noisy point is judged by the model, which its neighbours' runs steady, and not by its luck. */
static void rank_points(const cp_tuner *tuner, const double *start, const double *noise,
			outlook *view)
{
	const cp_points *measured = cp_dataset_measured(tuner->dataset);
	const size_t count = cp_points_count(measured);
	const size_t origin = cp_points_find(measured, tuner->origin);
	g_autofree double *losses = cp_acquisition_expect(view->acquisition, measured);
	g_autofree double *demerits = g_new(double, count);
	g_autofree size_t *order = NULL;

	for (size_t index = 0; index < count; index++) {
		const int *point = cp_points_at(measured, index);
		g_autofree double *means = means_at(tuner, point);

		losses[index] =
			is_exact(tuner) ? cp_tuner_loss(tuner, start, means) : losses[index];
		demerits[index] = INFINITY;
		if (index != origin &&
		    cp_dataset_measurements(tuner->dataset, point, 0).failures == 0 &&
		    excess_of(tuner, means, noise) <= 0) {
			demerits[index] =
				losses[index] +
				worth_of_change(tuner) *
					cp_point_change_count(tuner->request.space, point);
		}
	}
	order = cp_sort_order(demerits, count);
	view->ranked = g_ptr_array_new();
	for (size_t place = 0; place < count && isfinite(demerits[order[place]]); place++) {
		g_ptr_array_add(view->ranked, (int *)cp_points_at(measured, order[place]));
	}
	view->expects_gain = demerits[order[0]] < losses[origin];
}

static outlook look(const cp_tuner *tuner)
{
	outlook view = {.random = cp_random_new(tuner->request.seed, tuner->run_count)};
	g_autofree double *start = means_at(tuner, tuner->origin);
	g_autofree double *noise = g_new0(double, value_count(tuner));

	for (size_t index = 0; index < value_count(tuner); index++) {
		noise[index] = cp_dataset_relative_noise(tuner->dataset, index);
	}
	fit_model(tuner, start, noise, &view);
	rank_points(tuner, start, noise, &view);
	return view;
}

static const int *next_to_screen(const cp_tuner *tuner)
{
	const cp_points *screen = tuner->request.screen;

	for (size_t index = 0; index < cp_points_count(screen) && share_left(tuner) > 1.0 / 2;
	     index++) {
		if (cp_points_find(cp_dataset_measured(tuner->dataset),
				   cp_points_at(screen, index)) < 0) {
			return cp_points_at(screen, index);
		}
	}
	return NULL;
}

/* The leader that has run least, while that may still change their order. */
static const int *next_to_repeat(const cp_tuner *tuner, const GPtrArray *ranked)
{
	const int *chosen = NULL;
	size_t least = LEADER_RUNS;

	for (size_t place = 0;
	     !is_exact(tuner) && ranked->len > 1 && place < MIN(ranked->len, LEADER_COUNT);
	     place++) {
		const size_t runs =
			cp_dataset_measurements(tuner->dataset, ranked->pdata[place], 0).runs;

		if (runs < least) {
			least = runs;
			chosen = ranked->pdata[place];
		}
	}
	return chosen;
}

static const int *next_to_search(const cp_tuner *tuner, const outlook *view)
{
	const int *leader = view->ranked->len > 0 ? view->ranked->pdata[0] : NULL;

	/* Noise decides how many pairs it takes, and how much room to leave below a limit. */
	if (leader && !tuner->has_repeat && share_left(tuner) < 1.0 / 2 &&
	    (tuner->request.budget >= LEAST_BUDGET_TO_TEST_NOISE ||
	     tuner->request.limit_count > 0)) {
		return leader;
	}
	/* A run without one change shows whether it can go, and if not, how much it brings. */
	if (runs_before_closing(tuner) <= 0 &&
	    (cp_acquisition_exploit(view->acquisition, tuner->point) ||
	     (leader && cp_acquisition_undo_one(view->acquisition, leader, tuner->point)))) {
		return tuner->point;
	}
	if (cp_acquisition_improve(view->acquisition, tuner->point)) {
		return tuner->point;
	}
	return next_to_repeat(tuner, view->ranked);
}

/* The number of pairs is set beforehand: stopping once a gain looks sure would flatter it. */
static void begin_pairs(cp_tuner *tuner, const outlook *view)
{
	const GPtrArray *ranked = view->ranked;
	const size_t left = tuner->request.budget - MIN(tuner->run_count, tuner->request.budget);

	tuner->is_verifying = TRUE;
	tuner->expects_gain = view->expects_gain;
	tuner->candidate = ranked->len > 0 ? g_memdup2(ranked->pdata[0], point_bytes(tuner)) : NULL;
	tuner->planned_pairs =
		tuner->candidate ? MIN(left / 2, is_exact(tuner) ? USUAL_PAIRS : MAX_PAIRS) : 0;
}

/* The pairs take turns in which goes first, so that a steady drift cancels. */
static gboolean is_candidates_turn(size_t fresh_run)
{
	return fresh_run % 2 == fresh_run / 2 % 2;
}

static const int *next_of_pair(const cp_tuner *tuner)
{
	if (tuner->fresh->len >= 2 * tuner->planned_pairs) {
		return NULL;
	}
	return is_candidates_turn(tuner->fresh->len) ? tuner->candidate : tuner->origin;
}

const int *cp_tuner_next(cp_tuner *tuner)
{
	const int *chosen = tuner->is_verifying ? NULL : next_to_screen(tuner);

	if (chosen) {
		return chosen;
	}
	if (!tuner->is_verifying && tuner->chosen_for != tuner->run_count + 1) {
		g_auto(outlook) view = look(tuner);

		chosen = share_left(tuner) > 0 ? next_to_search(tuner, &view) : NULL;
		if (chosen) {
			memmove(tuner->point, chosen, point_bytes(tuner));
			tuner->chosen_for = tuner->run_count + 1;
		} else {
			begin_pairs(tuner, &view);
		}
	}
	return tuner->is_verifying ? next_of_pair(tuner) : tuner->point;
}

/* Pairs are of points that have run before, so only such a run can begin them. */
static void follow_pairs(cp_tuner *tuner, const int *point, const double *values)
{
	const gboolean is_known = cp_points_find(cp_dataset_measured(tuner->dataset), point) >= 0;
	const gboolean has_start = !isnan(cp_dataset_origin_value(tuner->dataset, 0));
	const int *wanted = is_known && has_start ? cp_tuner_next(tuner) : NULL;

	if (tuner->is_verifying && wanted && memcmp(wanted, point, point_bytes(tuner)) == 0) {
		g_ptr_array_add(tuner->fresh,
				g_memdup2(values, value_count(tuner) * sizeof(double)));
	} else {
		/* The budget or the objectives have changed, so earlier pairs only inform the
		 * search. */
		tuner->is_verifying = FALSE;
		g_clear_pointer(&tuner->candidate, g_free);
		g_ptr_array_set_size(tuner->fresh, 0);
	}
}

void cp_tuner_add(cp_tuner *tuner, const int *point, const double *values)
{
	g_autofree int *copy = g_memdup2(point, point_bytes(tuner));

	follow_pairs(tuner, copy, values);
	cp_dataset_add_trial(tuner->dataset, copy, values);
	tuner->run_count++;
	for (size_t index = 0; values && index < tuner->request.goal_count; index++) {
		const cp_measurements found = cp_dataset_measurements(tuner->dataset, copy, index);

		tuner->has_repeat |= found.runs > found.failures + 1;
		tuner->has_noise |=
			sqrt(found.variance) > G_MINFLOAT + FLT_EPSILON * fabs(found.mean);
	}
}

const int *cp_tuner_candidate(const cp_tuner *tuner)
{
	return tuner->candidate;
}

gboolean cp_tuner_expects_gain(const cp_tuner *tuner)
{
	return tuner->expects_gain;
}

gboolean cp_tuner_begins_pair(const cp_tuner *tuner)
{
	return tuner->is_verifying && tuner->fresh->len % 2 == 0;
}

size_t cp_tuner_pair_count(const cp_tuner *tuner)
{
	return tuner->fresh->len / 2;
}

cp_run_pair cp_tuner_pair(const cp_tuner *tuner, size_t index)
{
	const gboolean leads = is_candidates_turn(2 * index);

	return (cp_run_pair){.start = tuner->fresh->pdata[2 * index + leads],
			     .candidate = tuner->fresh->pdata[2 * index + !leads]};
}

const cp_tuner_request *cp_tuner_get_request(const cp_tuner *tuner)
{
	return &tuner->request;
}

cp_change cp_tuner_measure_part(const cp_tuner *tuner, size_t variable, size_t objective)
{
	const cp_dataset *dataset = tuner->dataset;
	g_autofree int *undone = g_memdup2(tuner->candidate, point_bytes(tuner));
	const cp_measurements with = cp_dataset_measurements(dataset, tuner->candidate, objective);
	const cp_measurements start = cp_dataset_measurements(dataset, tuner->origin, objective);
	const double with_count = (double)(with.runs - with.failures);
	cp_measurements without;

	undone[variable] = 0;
	without = cp_dataset_measurements(dataset, undone, objective);
	if (!(with.mean > 0 && without.mean > 0)) {
		return cp_change_unknown();
	}
	return cp_change_from_log_ratio(
		without.mean, log(with.mean / without.mean),
		cp_dataset_relative_noise(dataset, objective) *
			sqrt(1 / with_count + 1.0 / (double)(without.runs - without.failures)),
		with_count + (double)(start.runs - start.failures) - 2);
}

double cp_tuner_start_value(const cp_tuner *tuner, size_t index)
{
	return cp_dataset_origin_value(tuner->dataset, index);
}
