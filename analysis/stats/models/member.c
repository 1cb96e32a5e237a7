/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/member.h"

#include <math.h>

#include "analysis/stats/matrix.h"
#include "analysis/stats/models/bulk.h"
#include "analysis/stats/models/folds.h"
#include "analysis/stats/models/process.h"
#include "analysis/stats/models/screening.h"
#include "analysis/stats/sampling.h"

#define FOLD_COUNT 8
#define TREE_FOLD_COUNT 5
/* Few rows need many folds, so that each is tuned on most; many rows can afford only two. */
#define MOST_TUNING_FOLDS 6
#define FOLDS_TIMES_ROWS 640
/* The folds together are tuned on no more rows than the process itself. */
#define TUNING_ROW_BUDGET 1280
/* Each tree sees a few thousand rows, so all of them gain next to nothing from more than this. */
#define MAX_TREE_ROWS 200000

struct cp_member {
	cp_transform scale;
	/* The transformed target; for trees, without its drift. */
	double *latent;
	/* No mean is predicted outside these. */
	double floor;
	double ceiling;
	/* A process has the first for means, and once it is calibrated the second for variances. */
	cp_process *process;
	cp_process *open_process;
	/* What calibrating found: a variance, and a latent prediction per row or NULL. */
	double hidden_noise;
	double *unseen;
	cp_trees *trees;
	cp_tree_grower grow;
	uint64_t seed;
	/* The process that knows the noise: this member's own, or the one that trees borrow. */
	const cp_process *noise_model;
};

double cp_transform_value(cp_transform scale, double value)
{
	if (scale == CP_TRANSFORM_PLAIN) {
		return value;
	}
	return scale == CP_TRANSFORM_LOGARITHM ? log(value) : sqrt(value);
}

/* The mean of a value whose transform is normal with this mean and variance. */
static double arithmetic_mean(cp_transform scale, double latent, double variance)
{
	if (scale == CP_TRANSFORM_PLAIN) {
		return latent;
	}
	return scale == CP_TRANSFORM_LOGARITHM ? exp(latent + variance / 2)
					       : pow(fmax(latent, 0), 2) + variance;
}

/* The derivatives of that mean, by the latent mean and by the variance. */
static double slope_by_latent(cp_transform scale, double mean)
{
	if (scale == CP_TRANSFORM_PLAIN) {
		return 1;
	}
	return scale == CP_TRANSFORM_LOGARITHM ? mean : 2 * sqrt(mean);
}

static double slope_by_variance(cp_transform scale, double mean)
{
	if (scale == CP_TRANSFORM_PLAIN) {
		return 0;
	}
	return scale == CP_TRANSFORM_LOGARITHM ? mean / 2 : 1;
}

static cp_member *new_member(cp_transform scale, const double *target, size_t count)
{
	cp_member *member = g_new0(cp_member, 1);

	member->scale = scale;
	member->latent = g_new(double, count);
	for (size_t row = 0; row < count; row++) {
		member->latent[row] = cp_transform_value(scale, target[row]);
		member->floor = target[row] < 0 ? -INFINITY : member->floor;
		member->ceiling = fmax(member->ceiling, 100 * fabs(target[row]));
	}
	return member;
}

cp_member *cp_member_fit_process(cp_transform scale, const cp_design *design, const double *target)
{
	cp_member *member = new_member(scale, target, cp_design_row_count(design));

	member->process = cp_process_fit(design, member->latent);
	member->noise_model = member->process;
	return member;
}

static cp_trees *grow_on_sample(cp_tree_grower grow, const cp_design *design, const double *latent,
				uint64_t seed)
{
	const size_t count = MIN(cp_design_row_count(design), MAX_TREE_ROWS);
	g_autofree size_t *rows = cp_spread_rows(cp_design_row_count(design), count);
	g_autoptr(cp_design) sample = cp_design_select_rows(design, rows, count);
	g_autofree double *values = cp_select_values(latent, rows, count);

	return grow(sample, values, seed);
}

cp_member *cp_member_fit_trees(const cp_member *process, cp_tree_grower grow,
			       const cp_design *design, const double *target, uint64_t seed)
{
	const double *drift = cp_process_drift(process->process);
	cp_member *member = new_member(process->scale, target, cp_design_row_count(design));

	for (size_t row = 0; row < cp_design_row_count(design); row++) {
		member->latent[row] -= drift[row];
	}
	member->trees = grow_on_sample(grow, design, member->latent, seed);
	member->grow = grow;
	member->seed = seed;
	member->noise_model = process->process;
	return member;
}

void cp_member_free(cp_member *member)
{
	if (member) {
		g_free(member->latent);
		g_free(member->unseen);
		cp_process_free(member->process);
		cp_process_free(member->open_process);
		cp_trees_free(member->trees);
		g_free(member);
	}
}

const char *cp_member_name(const cp_member *member)
{
	static const char *const names[] = {
		[CP_TRANSFORM_LOGARITHM] = "process-log",
		[CP_TRANSFORM_ROOT] = "process-sqrt",
		[CP_TRANSFORM_PLAIN] = "process",
	};

	return member->trees ? "trees" : names[member->scale];
}

double *cp_member_bulk(const cp_member *member, const cp_design *fitted,
		       const cp_design *unscreened, uint64_t seed)
{
	double *bulk = cp_bulk_of(member->process, fitted, unscreened, member->latent, seed);

	for (size_t row = 0; bulk && row < cp_design_row_count(fitted); row++) {
		bulk[row] = exp(bulk[row]);
	}
	return bulk;
}

static void transform_back(const cp_member *member, const cp_design *points, double *values)
{
	g_autofree double *scatter = g_new(double, cp_design_row_count(points));

	cp_process_scatter(member->noise_model, points, scatter);
	for (size_t row = 0; row < cp_design_row_count(points); row++) {
		const double mean = arithmetic_mean(member->scale, values[row], scatter[row]);

		values[row] = CLAMP(mean, member->floor, member->ceiling);
	}
}

double *cp_member_predict(const cp_member *member, const cp_design *points)
{
	double *values = g_new(double, cp_design_row_count(points));

	if (member->trees) {
		cp_trees_predict(member->trees, points, values);
	} else {
		cp_process_predict(member->process, points, values, NULL);
	}
	transform_back(member, points, values);
	return values;
}

static void grow_again(const cp_design *training, const double *latent, const cp_design *held_out,
		       double *predictions, const void *data)
{
	const cp_member *member = data;
	g_autoptr(cp_trees) trees = member->grow(training, latent, member->seed);

	cp_trees_predict(trees, held_out, predictions);
}

double *cp_member_cross_predict(const cp_member *member, const cp_design *fitted,
				const size_t *rows, size_t count, uint64_t seed)
{
	g_autoptr(cp_design) design = cp_design_select_rows(fitted, rows, count);
	g_autofree double *latent = cp_select_values(member->latent, rows, count);
	double *values = member->trees ? cp_cross_predict(design, latent, TREE_FOLD_COUNT, seed,
							  grow_again, member)
				       : cp_process_cross_predict(member->process, design, latent,
								  FOLD_COUNT, seed);

	transform_back(member, design, values);
	return values;
}

double *cp_member_drift(const cp_member *member, const double *means, size_t count)
{
	const double *latent_drift = cp_process_drift(member->process);
	double *drift = g_new(double, count);

	for (size_t row = 0; row < count; row++) {
		drift[row] = latent_drift[row] * slope_by_latent(member->scale, means[row]);
	}
	return drift;
}

double cp_member_drift_evidence(const cp_member *member, size_t count)
{
	const double *drift = cp_process_drift(member->process);
	double noise = cp_process_noise_variance(member->process) + member->hidden_noise;

	/* Drift that jumps from row to row is noise by another name. */
	for (size_t row = 1; row < count; row++) {
		noise += pow(drift[row] - drift[row - 1], 2) / (double)count;
	}
	return cp_dot(drift, drift, count) / noise;
}

double cp_member_scatter(const cp_member *member, const cp_design *point, double mean)
{
	double variance = 0;

	cp_process_scatter(member->noise_model, point, &variance);
	return sqrt(variance) * slope_by_latent(member->scale, mean);
}

double cp_member_scale_fitness(const cp_member *member, const double *target, const double *means,
			       size_t count)
{
	double squares = 0;
	double stretch = 0;

	for (size_t row = 0; row < count; row++) {
		squares += pow(cp_transform_value(member->scale, target[row]) -
				       cp_transform_value(member->scale, means[row]),
			       2);
		/* The root is infinitely steep at 0, where the row's mean has to stand in. */
		stretch += log(
			slope_by_latent(member->scale, target[row] > 0 ? target[row] : means[row]));
	}
	return -log(squares) / 2 - stretch / (double)count;
}

static void tune_again(const cp_design *training, const double *latent, const cp_design *held_out,
		       double *predictions, const void *is_screened)
{
	g_autofree gboolean *is_kept =
		*(const gboolean *)is_screened ? cp_screen_features(training, latent) : NULL;
	g_autoptr(cp_design) design = cp_screened_design(training, is_kept);
	g_autoptr(cp_design) points = cp_screened_design(held_out, is_kept);
	g_autoptr(cp_process) process = cp_process_fit(design, latent);

	cp_process_predict(process, points, predictions, NULL);
}

/* The noise shows in how the error on rows left out grows, if tuning has not seen them either. */
void cp_member_calibrate(cp_member *member, const cp_design *fitted, const cp_design *unscreened,
			 uint64_t seed)
{
	const size_t row_count = cp_design_row_count(fitted);
	const size_t *groups = cp_design_groups(fitted);
	const size_t independent = groups ? cp_largest_index(groups, row_count) + 1 : row_count;
	const size_t folds = CLAMP(FOLDS_TIMES_ROWS / independent, 2, MOST_TUNING_FOLDS);
	const size_t count = MIN(row_count, TUNING_ROW_BUDGET / (folds - 1));
	const gboolean is_screened = unscreened != NULL;
	g_autofree size_t *rows = cp_spread_rows(row_count, count);
	g_autofree double *latent = cp_select_values(member->latent, rows, count);
	g_autoptr(cp_design) design = cp_design_select_rows(fitted, rows, count);
	g_autoptr(cp_design) whole =
		cp_design_select_rows(is_screened ? unscreened : fitted, rows, count);
	g_autofree double *flattered =
		cp_process_cross_predict(member->process, design, latent, folds, seed);
	g_autofree double *honest =
		cp_cross_predict(whole, latent, folds, seed, tune_again, &is_screened);
	double growth = 0;

	for (size_t index = 0; index < count; index++) {
		const double steady =
			latent[index] - cp_process_drift(member->process)[rows[index]];

		growth += pow(steady - honest[index], 2) - pow(steady - flattered[index], 2);
	}
	/* Tuning flatters in inverse proportion to its rows, and the folds had fewer. */
	growth *= (1 - 1 / (double)folds) / (double)count;
	member->hidden_noise =
		cp_process_noise_behind(member->process, design, growth, folds, seed);
	member->open_process = cp_process_refit_openly(member->process, fitted, member->latent,
						       member->hidden_noise);
	if (folds == MOST_TUNING_FOLDS && count == row_count) {
		member->unseen = g_steal_pointer(&honest);
	}
}

double *cp_member_unseen_means(const cp_member *member, const cp_design *fitted)
{
	double *means = g_memdup2(member->unseen, cp_design_row_count(fitted) * sizeof(double));

	if (means) {
		transform_back(member, fitted, means);
	}
	return means;
}

double cp_member_sum_variance(const cp_member *member, const cp_design *points, const double *means,
			      const double *weights)
{
	const size_t count = cp_design_row_count(points);
	g_autofree double *by_latent = g_new(double, count);
	g_autofree double *by_variance = g_new(double, count);

	for (size_t row = 0; row < count; row++) {
		by_latent[row] = weights[row] * slope_by_latent(member->scale, means[row]);
		by_variance[row] = weights[row] * slope_by_variance(member->scale, means[row]);
	}
	return cp_process_sum_variance(member->open_process, points, by_latent) +
	       cp_process_excess_doubt(member->open_process) *
		       cp_process_scatter_sum_variance(member->process, points, by_variance);
}
