/* SPDX-License-Identifier: MIT */
#include "analysis/regress/shift.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/regress/drift.h"
#include "analysis/regress/residuals.h"
#include "analysis/stats/summary.h"

/* The log-likelihood by which a form may trail the best and still be believed. */
#define PLAUSIBLE_LAG 8.0
/* Values that never vary still have this much relative noise, so that rounding is no finding. */
#define LEAST_NOISE 1e-6
#define MIN_RECORDINGS 3

/* Values made positive by adding an offset. */
typedef struct {
	double *values;
	double offset;
} lifted;

/* The residuals of one side. */
typedef struct {
	GArray *ratios;
	/* Where in those each recording ends (guint). */
	GArray *recordings;
	double predicted_sum;
	cp_trimmed middle;
} sample;

static void clear_lifted(lifted *series)
{
	g_free(series->values);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lifted, clear_lifted)

static void clear_sample(sample *side)
{
	g_array_unref(side->ratios);
	g_array_unref(side->recordings);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sample, clear_sample)

static lifted lift(const cp_sides *sides, const double *values)
{
	const size_t count = cp_study_row_count(cp_sides_study(sides));
	lifted series = {.values = g_new(double, count)};
	double least = INFINITY;
	double most = -INFINITY;

	for (size_t row = 0; row < count; row++) {
		least = fmin(least, values[row]);
		most = fmax(most, values[row]);
	}
	if (least <= 0) {
		series.offset = (most > least ? most - least : 1) - least;
	}
	for (size_t row = 0; row < count; row++) {
		series.values[row] = values[row] + series.offset;
	}
	return series;
}

static void end_recording(sample *side)
{
	const GArray *ends = side->recordings;
	const guint first = ends->len > 0 ? g_array_index(ends, guint, ends->len - 1) : 0;

	if (side->ratios->len > first) {
		g_array_append_val(side->recordings, side->ratios->len);
	}
}

static const int *recording_of_rows(const cp_sides *sides)
{
	static const char *const headers[] = {"run", "trace"};

	for (size_t index = 0; index < G_N_ELEMENTS(headers); index++) {
		const cp_column *column =
			cp_table_lookup(cp_study_table(cp_sides_study(sides)), headers[index]);

		if (column && cp_column_get_type(column) == CP_COLUMN_TEXT) {
			return cp_column_levels(column);
		}
	}
	return NULL;
}

static sample gather(const cp_sides *sides, cp_side side, const double *values,
		     const double *log_ratios)
{
	const size_t begin = side == CP_SIDE_GOOD ? 0 : cp_sides_count(sides, CP_SIDE_GOOD);
	const int *recordings = recording_of_rows(sides);
	sample result = {
		.ratios = g_array_new(FALSE, FALSE, sizeof(double)),
		.recordings = g_array_new(FALSE, FALSE, sizeof(guint)),
	};

	for (size_t row = begin; row < begin + cp_sides_count(sides, side); row++) {
		if (recordings && row > begin && recordings[row] != recordings[row - 1]) {
			end_recording(&result);
		}
		if (!isnan(log_ratios[row])) {
			g_array_append_val(result.ratios, log_ratios[row]);
			result.predicted_sum += values[row] / exp(log_ratios[row]);
		}
	}
	end_recording(&result);
	if (result.ratios->len > 1) {
		result.middle = cp_trim((double *)result.ratios->data, result.ratios->len);
		result.middle.variance = fmax(result.middle.variance, LEAST_NOISE * LEAST_NOISE);
	}
	return result;
}

/* What the residuals of a recording do to the trimmed mean, on average. */
static double mean_influence(const sample *side, guint first, guint end)
{
	double sum = 0;

	for (guint index = first; index < end; index++) {
		sum += CLAMP(g_array_index(side->ratios, double, index), side->middle.low,
			     side->middle.high);
	}
	return sum / (end - first) / side->middle.kept_share;
}

/* What differences between whole good recordings add to the variance of the shift. */
static double variance_between_recordings(const sample *good, const sample *bad)
{
	const size_t count = good->recordings->len;
	const guint *ends = (const guint *)good->recordings->data;
	g_autofree double *means = g_new(double, count);
	double excess = 0;

	if (count < MIN_RECORDINGS || 2 * count > good->ratios->len) {
		return 0;
	}
	for (size_t index = 0; index < count; index++) {
		const guint first = index > 0 ? ends[index - 1] : 0;

		means[index] = mean_influence(good, first, ends[index]);
		excess -= good->middle.variance / (ends[index] - first) / count;
	}
	excess += cp_variance(means, count);
	return fmax(excess, 0) * (1.0 / count + 1.0 / bad->recordings->len);
}

/* Welch's test on trimmed means, with Satterthwaite's degrees of freedom. */
static void test_shift(cp_shift *shift, const sample *good, const sample *bad,
		       const cp_residuals *residuals)
{
	const double spare = 1 - (residuals->term_count - 1.0) / (good->ratios->len + 1.0);
	const double of_model =
		good->middle.variance * good->middle.inflation * residuals->model_variance;
	const double of_bad = bad->middle.variance * bad->middle.inflation / bad->ratios->len;
	const double of_recordings = variance_between_recordings(good, bad);
	const double variance = of_model + of_bad + of_recordings;
	const double freedom =
		pow(variance, 2) / (pow(of_model, 2) / fmax(good->middle.freedom * spare, 1) +
				    pow(of_bad, 2) / bad->middle.freedom +
				    pow(of_recordings, 2) / MAX(good->recordings->len - 1, 1));
	const double difference = bad->middle.mean - good->middle.mean;
	const double margin = gsl_cdf_tdist_Qinv(0.025, freedom) * sqrt(variance);

	shift->expected = bad->predicted_sum / bad->ratios->len * exp(good->middle.mean);
	shift->observed = shift->expected * exp(difference);
	shift->low = shift->expected * exp(difference - margin);
	shift->high = shift->expected * exp(difference + margin);
	shift->p_value = 2 * gsl_cdf_tdist_Q(fabs(difference) / sqrt(variance), freedom);
}

static cp_shift measure_form(const cp_sides *sides, const cp_terms *terms, cp_form form,
			     const lifted *series)
{
	g_auto(cp_residuals) residuals =
		cp_residuals_fit(sides, terms, form == CP_FORM_ADDITIVE, series->values);
	g_auto(sample) good = gather(sides, CP_SIDE_GOOD, series->values, residuals.log_ratios);
	g_auto(sample) bad = gather(sides, CP_SIDE_BAD, series->values, residuals.log_ratios);
	cp_shift shift = {.counts = {good.ratios->len, bad.ratios->len}, .form = form};

	if (MIN(good.ratios->len, bad.ratios->len) < CP_SHIFT_MIN_WINDOWS) {
		return shift;
	}
	/* Drift that both sides share cancels in their difference. */
	if (cp_sides_take_turns(sides, residuals.log_ratios)) {
		good.middle.inflation = 1;
		bad.middle.inflation = 1;
	}
	test_shift(&shift, &good, &bad, &residuals);
	shift.ranks = cp_rank_sum_test((double *)good.ratios->data, good.ratios->len,
				       (double *)bad.ratios->data, bad.ratios->len);
	shift.noise = sqrt(good.middle.variance);
	shift.is_known = isfinite(shift.high) && !isnan(shift.p_value);
	return shift;
}

static cp_shift lower(cp_shift shift, const lifted *series)
{
	shift.expected -= series->offset;
	shift.observed -= series->offset;
	shift.low -= series->offset;
	shift.high -= series->offset;
	if (fabs(shift.expected) < LEAST_NOISE * series->offset) {
		shift.expected = 0;
	}
	if (fabs(shift.observed) < LEAST_NOISE * series->offset) {
		shift.observed = 0;
	}
	return shift;
}

/* Makes `shift` claim no more than a rival that the good windows cannot rule out. */
static void allow_for(cp_shift *shift, const cp_shift *rival)
{
	const double scale = shift->expected / rival->expected;
	const gboolean agree =
		(shift->observed > shift->expected) == (rival->observed > rival->expected);

	shift->low = fmin(shift->low, rival->low * scale);
	shift->high = fmax(shift->high, rival->high * scale);
	shift->p_value = agree ? fmax(shift->p_value, rival->p_value) : 1;
}

cp_shift cp_shift_measure(const cp_sides *sides, const cp_adjustment *adjustment,
			  const double *values)
{
	g_auto(lifted) series = lift(sides, values);
	cp_shift shifts[CP_FORM_COUNT] = {0};
	cp_shift best = {0};

	for (cp_form form = 0; form < CP_FORM_COUNT; form++) {
		if (form == CP_FORM_CURVED && !adjustment->has_sizes) {
			continue;
		}
		shifts[form] = measure_form(sides, &adjustment->forms[form], form, &series);
		if (form == CP_FORM_POWER ||
		    (shifts[form].is_known && best.is_known && shifts[form].noise < best.noise)) {
			best = shifts[form];
		}
	}
	for (cp_form form = 0; best.is_known && form < CP_FORM_COUNT; form++) {
		if (shifts[form].is_known &&
		    best.counts[CP_SIDE_GOOD] * log(shifts[form].noise / best.noise) <
			    PLAUSIBLE_LAG) {
			allow_for(&best, &shifts[form]);
		}
	}
	return lower(best, &series);
}

cp_shift cp_shift_screen(const cp_sides *sides, const cp_adjustment *adjustment,
			 const double *values)
{
	g_auto(lifted) series = lift(sides, values);
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	const cp_terms terms = {adjustment->forms[CP_FORM_POWER].required, none};

	return lower(measure_form(sides, &terms, CP_FORM_POWER, &series), &series);
}

cp_shift cp_shift_measure_by_counts(const cp_sides *sides, const cp_adjustment *adjustment,
				    const GPtrArray *counts, const double *values)
{
	const cp_terms *additive = &adjustment->forms[CP_FORM_ADDITIVE];
	g_auto(lifted) series = lift(sides, values);
	g_autoptr(GPtrArray) optional = g_ptr_array_new();
	const cp_terms terms = {additive->required, optional};

	g_ptr_array_extend(optional, (GPtrArray *)counts, NULL, NULL);
	g_ptr_array_extend(optional, additive->optional, NULL, NULL);
	return lower(measure_form(sides, &terms, CP_FORM_ADDITIVE, &series), &series);
}

double cp_shift_percent(const cp_shift *shift, double value)
{
	return value == shift->expected ? 0
					: 100 * (value - shift->expected) / fabs(shift->expected);
}
