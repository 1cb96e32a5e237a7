/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/process.h"

#include <math.h>

#include "analysis/stats/models/folds.h"
#include "analysis/stats/models/posterior.h"
#include "analysis/stats/models/tuning.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"

/* The prior variance of a feature's own effect when nothing is assumed, in that of the target. */
#define OPEN_VARIANCE 1.0
/* Each round comes closer from above, and the last leaves a few percent. */
#define NOISE_SEARCH_ROUNDS 3
/* Points are encoded so many at a time, so that memory does not grow with them. */
#define ROWS_PER_BATCH 1024

/* Refitted processes share this with the one that they came from. */
typedef struct {
	cp_encoding *encoding;
	double centre;
	double scale;
	/* How well the rows that the kernel was tuned on pin each noise slope down. */
	double *slope_variances;
} standardisation;

struct cp_process {
	standardisation *units;
	cp_kernel *kernel;
	cp_posterior *posterior;
	double mean_drift;
	double drift_variance;
	/* Once it is refitted openly: how many times less a residual says of its variance. */
	double excess_doubt;
};

static void clear_units(void *data)
{
	standardisation *units = data;

	cp_encoding_free(units->encoding);
	g_free(units->slope_variances);
}

/* The information on a slope of log variance is half its column's sum of squares. */
static double *slope_variances(const cp_encoding *encoding, const cp_design *design)
{
	const size_t row_count = cp_design_row_count(design);
	const size_t count = MIN(row_count, CP_MAX_EXACT_ROWS);
	g_autofree size_t *rows = cp_spread_rows(row_count, count);
	g_autoptr(cp_design) sample = cp_design_select_rows(design, rows, count);
	g_autoptr(cp_encoded) points = cp_encoded_new(encoding, sample);
	g_autofree double *halves = g_new(double, count);
	double *variances;

	for (size_t row = 0; row < count; row++) {
		halves[row] = 0.5;
	}
	variances = cp_encoded_sums_of_squares(points, halves);
	for (size_t column = 0; column < cp_encoding_column_count(encoding); column++) {
		variances[column] = 1 / (variances[column] + pow(CP_NOISE_SLOPE_SPREAD, -2));
	}
	return variances;
}

static standardisation *measure_units(const cp_design *design, const double *target)
{
	const size_t count = cp_design_row_count(design);
	const double variance = cp_variance(target, count);
	standardisation *units = g_atomic_rc_box_new0(standardisation);

	units->encoding = cp_encoding_new(design, CP_ENCODING_STEPS);
	units->centre = cp_mean(target, count);
	units->scale = variance > 0 ? sqrt(variance) : 1e-9 * fmax(fabs(units->centre), 1e-100);
	units->slope_variances = slope_variances(units->encoding, design);
	return units;
}

static double *standardise(const standardisation *units, const double *target, size_t count)
{
	double *scores = g_new(double, count);

	for (size_t row = 0; row < count; row++) {
		scores[row] = (target[row] - units->centre) / units->scale;
	}
	return scores;
}

/* Takes the units and the kernel. */
static cp_process *condition(standardisation *units, cp_kernel *kernel, const cp_design *design,
			     const double *target)
{
	const size_t count = cp_design_row_count(design);
	g_autofree double *scores = standardise(units, target, count);
	cp_process *process = g_new0(cp_process, 1);
	double *drift;

	process->units = units;
	process->kernel = kernel;
	process->posterior = cp_posterior_new(kernel, units->encoding, design, scores);
	drift = process->posterior->drift;
	process->mean_drift = cp_mean(drift, count);
	for (size_t row = 0; row < count; row++) {
		drift[row] -= process->mean_drift;
		process->drift_variance += drift[row] * drift[row] / count;
		drift[row] *= units->scale;
	}
	return process;
}

cp_process *cp_process_fit(const cp_design *design, const double *target)
{
	standardisation *units = measure_units(design, target);
	g_autofree double *scores = standardise(units, target, cp_design_row_count(design));

	return condition(units, cp_kernel_tune(units->encoding, design, scores), design, target);
}

static cp_process *refit(const cp_process *process, const cp_design *design, const double *target)
{
	return condition(g_atomic_rc_box_acquire(process->units), cp_kernel_copy(process->kernel),
			 design, target);
}

static void refit_and_predict(const cp_design *training, const double *target,
			      const cp_design *held_out, double *predictions, const void *process)
{
	g_autoptr(cp_process) refitted = refit(process, training, target);

	cp_process_predict(refitted, held_out, predictions, NULL);
}

double *cp_process_cross_predict(const cp_process *process, const cp_design *design,
				 const double *target, size_t fold_count, uint64_t seed)
{
	return cp_cross_predict(design, target, fold_count, seed, refit_and_predict, process);
}

/* Where rows share noise, what is unexplained may be shared too. */
static void add_noise(cp_kernel *kernel, const standardisation *units, const cp_design *design,
		      double variance)
{
	*(cp_design_groups(design) ? &kernel->group_variance : &kernel->noise_floor) +=
		variance / pow(units->scale, 2);
}

static void refit_and_doubt(const cp_design *training, const double *target,
			    const cp_design *held_out, double *variances, const void *process)
{
	g_autoptr(cp_process) refitted = refit(process, training, target);
	g_autofree double *means = g_new(double, cp_design_row_count(held_out));

	cp_process_predict(refitted, held_out, means, variances);
}

/* But for the noise that the process has already. It does not depend on the target. */
static double expected_error(const cp_process *process, const cp_design *design, double more_noise,
			     size_t fold_count, uint64_t seed)
{
	g_autoptr(cp_kernel) kernel = cp_kernel_copy(process->kernel);
	const cp_process noisier = {.units = process->units, .kernel = kernel};
	g_autofree double *zeros = g_new0(double, cp_design_row_count(design));
	g_autofree double *variances = NULL;

	add_noise(kernel, process->units, design, more_noise);
	variances = cp_cross_predict(design, zeros, fold_count, seed, refit_and_doubt, &noisier);
	return cp_mean(variances, cp_design_row_count(design)) + more_noise;
}

double cp_process_noise_behind(const cp_process *process, const cp_design *design, double growth,
			       size_t fold_count, uint64_t seed)
{
	const double before = growth > 0 ? expected_error(process, design, 0, fold_count, seed) : 0;
	double noise = fmax(growth, 0);

	for (size_t round = 0; noise > 0 && round < NOISE_SEARCH_ROUNDS; round++) {
		const double after = expected_error(process, design, noise, fold_count, seed);

		noise *= growth / fmax(after - before, noise);
	}
	return noise;
}

/* Of the residuals, each over its own noise; 3 if they are normal. */
static double residual_kurtosis(const cp_process *process, const cp_design *design,
				const double *target, const cp_encoded *points, const size_t *rows)
{
	g_autoptr(cp_design) sample = cp_design_select_rows(design, rows, points->rows);
	g_autofree double *means = g_new(double, points->rows);
	g_autofree double *noises = cp_kernel_noises(process->kernel, points);
	double squares = 0;
	double fourth_powers = 0;

	cp_process_predict(process, sample, means, NULL);
	for (size_t index = 0; index < points->rows; index++) {
		const double residual =
			target[rows[index]] - means[index] - process->posterior->drift[rows[index]];
		const double square = pow(residual / process->units->scale, 2) / noises[index];

		squares += square;
		fourth_powers += square * square;
	}
	return squares > 0 ? points->rows * fourth_powers / (squares * squares) : 3;
}

static double mean_noise(const cp_kernel *kernel, const cp_encoded *points)
{
	g_autofree double *noises = cp_kernel_noises(kernel, points);

	return cp_mean(noises, points->rows);
}

/*
 * Rare stalls make the settings that they missed look quiet. A residual with kurtosis k says only
 * 2 / (k - 1) as much of its variance as a normal one, so the slopes are trusted that far. Returns
 * the inverse of that share.
 */
static double even_out_noise(cp_kernel *kernel, const cp_process *process, const cp_design *design,
			     const double *target)
{
	const size_t count = MIN(cp_design_row_count(design), CP_MAX_EXACT_ROWS);
	g_autofree size_t *rows = cp_spread_rows(cp_design_row_count(design), count);
	g_autoptr(cp_design) sample = cp_design_select_rows(design, rows, count);
	g_autoptr(cp_encoded) points = cp_encoded_new(process->units->encoding, sample);
	const double excess =
		(fmax(residual_kurtosis(process, design, target, points, rows), 3) - 1) / 2;
	const double before = mean_noise(kernel, points);

	for (size_t column = 0; column < kernel->column_count; column++) {
		kernel->noise_slope[column] /= excess;
	}
	kernel->noise_variance *= before / mean_noise(kernel, points);
	return excess;
}

cp_process *cp_process_refit_openly(const cp_process *process, const cp_design *design,
				    const double *target, double hidden_noise)
{
	cp_kernel *kernel = cp_kernel_copy(process->kernel);
	const double excess_doubt = even_out_noise(kernel, process, design, target);
	cp_process *open;

	for (size_t column = 0; column < kernel->column_count; column++) {
		kernel->additive[column] = fmax(kernel->additive[column], OPEN_VARIANCE);
	}
	add_noise(kernel, process->units, design, hidden_noise);
	open = condition(g_atomic_rc_box_acquire(process->units), kernel, design, target);
	open->excess_doubt = excess_doubt;
	return open;
}

void cp_process_free(cp_process *process)
{
	if (process) {
		cp_posterior_free(process->posterior);
		cp_kernel_free(process->kernel);
		g_atomic_rc_box_release_full(process->units, clear_units);
		g_free(process);
	}
}

static double squared_scale(const cp_process *process)
{
	return process->units->scale * process->units->scale;
}

/* How much the data take off the prior variance of something, given its z (see posterior.h). */
static double explained_variance(const cp_posterior *posterior, const double *whitened)
{
	const size_t rank = posterior->basis->rows;
	g_autofree double *doubted = g_new0(double, rank);

	if (posterior->doubt) {
		cp_matrix_apply(posterior->doubt, whitened, doubted);
	}
	return cp_dot(whitened, whitened, rank) - cp_dot(whitened, doubted, rank);
}

static void predict_variances(const cp_process *process, const cp_encoded *points,
			      double *variances)
{
	const cp_posterior *posterior = process->posterior;
	g_autoptr(cp_matrix) whitened = cp_kernel_signal(process->kernel, points, posterior->basis);
	g_autofree double *own_signals = cp_kernel_own_signals(process->kernel, points);

	cp_cholesky_whiten_rows(posterior->factor, whitened);
	for (size_t row = 0; row < points->rows; row++) {
		const double left = own_signals[row] -
				    explained_variance(posterior, cp_matrix_row(whitened, row));

		variances[row] = squared_scale(process) * fmax(left, 0);
	}
}

static cp_encoded *encode_batch(const cp_process *process, const cp_design *points, size_t first)
{
	return cp_encoded_new_part(process->units->encoding, points, first,
				   MIN(ROWS_PER_BATCH, cp_design_row_count(points) - first));
}

void cp_process_predict(const cp_process *process, const cp_design *points, double *means,
			double *variances)
{
	const standardisation *units = process->units;

	for (size_t first = 0; first < cp_design_row_count(points); first += ROWS_PER_BATCH) {
		g_autoptr(cp_encoded) batch = encode_batch(process, points, first);

		cp_kernel_apply(process->kernel, batch, process->posterior->basis,
				process->posterior->weights, means + first);
		for (size_t row = first; row < first + batch->rows; row++) {
			means[row] =
				units->centre + units->scale * (means[row] + process->mean_drift);
		}
		if (variances) {
			predict_variances(process, batch, variances + first);
		}
	}
}

double cp_process_sum_variance(const cp_process *process, const cp_design *points,
			       const double *weights)
{
	const cp_posterior *posterior = process->posterior;
	g_autoptr(cp_encoded) encoded = cp_encoded_new(process->units->encoding, points);
	g_autofree double *with_basis = g_new(double, posterior->basis->rows);

	cp_kernel_apply(process->kernel, posterior->basis, encoded, weights, with_basis);
	cp_cholesky_whiten(posterior->factor, with_basis);
	return squared_scale(process) *
	       fmax(cp_kernel_sum_variance(process->kernel, encoded, weights) -
			    explained_variance(posterior, with_basis),
		    0);
}

double cp_process_excess_doubt(const cp_process *process)
{
	return process->excess_doubt;
}

double cp_process_noise_variance(const cp_process *process)
{
	const cp_kernel *kernel = process->kernel;

	return squared_scale(process) *
	       (kernel->noise_floor + kernel->noise_variance + kernel->group_variance);
}

void cp_process_scatter(const cp_process *process, const cp_design *points, double *variances)
{
	const double shared = process->kernel->group_variance + process->drift_variance;

	for (size_t first = 0; first < cp_design_row_count(points); first += ROWS_PER_BATCH) {
		g_autoptr(cp_encoded) batch = encode_batch(process, points, first);
		g_autofree double *noises = cp_kernel_noises(process->kernel, batch);

		for (size_t row = 0; row < batch->rows; row++) {
			variances[first + row] = squared_scale(process) * (noises[row] + shared);
		}
	}
}

double cp_process_scatter_sum_variance(const cp_process *process, const cp_design *points,
				       const double *weights)
{
	g_autoptr(cp_encoded) encoded = cp_encoded_new(process->units->encoding, points);
	g_autofree double *weighted_noise = cp_kernel_noises(process->kernel, encoded);
	g_autofree double *slopes = NULL;
	double variance = 0;

	for (size_t row = 0; row < encoded->rows; row++) {
		weighted_noise[row] *= weights[row] * squared_scale(process);
	}
	slopes = cp_encoded_sums(encoded, weighted_noise);
	for (size_t column = 0; column < process->kernel->column_count; column++) {
		variance +=
			slopes[column] * slopes[column] * process->units->slope_variances[column];
	}
	return variance;
}

const double *cp_process_drift(const cp_process *process)
{
	return process->posterior->drift;
}
