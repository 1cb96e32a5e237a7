/* SPDX-License-Identifier: MIT */
#include "analysis/causal/contrast/shift.h"

#include <math.h>

#include "analysis/causal/contrast/residuals.h"
#include "analysis/stats/summary.h"

/* The log-likelihood by which a form may trail the best and still be believed. */
#define PLAUSIBLE_LAG 8.0
/* Values that never vary still have this much relative noise, so that rounding is no finding. */
#define LEAST_NOISE 1e-6
#define MIN_RECORDINGS 3

/* The residuals of one side. */
typedef struct {
	GArray *ratios;
	/* Where in those each recording ends (guint). */
	GArray *recordings;
	double predicted_sum;
	cp_trimmed middle;
} sample;

static void clear_sample(sample *side)
{
	g_array_unref(side->ratios);
	g_array_unref(side->recordings);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sample, clear_sample)

static sample gather(const cp_sides *sides, cp_side side, const double *values,
		     const double *log_ratios)
{
	const size_t begin = side == CP_SIDE_GOOD ? 0 : cp_sides_count(sides, CP_SIDE_GOOD);
	sample result = {
		.ratios = g_array_new(FALSE, FALSE, sizeof(double)),
		.recordings = g_array_new(FALSE, FALSE, sizeof(guint)),
	};
	gboolean is_new = FALSE;

	for (size_t row = begin; row < begin + cp_sides_count(sides, side); row++) {
		is_new |= cp_sides_starts_recording(sides, row);
		if (!isnan(log_ratios[row])) {
			if (is_new && result.ratios->len > 0) {
				g_array_append_val(result.recordings, result.ratios->len);
			}
			is_new = FALSE;
			g_array_append_val(result.ratios, log_ratios[row]);
			result.predicted_sum += values[row] / exp(log_ratios[row]);
		}
	}
	g_array_append_val(result.recordings, result.ratios->len);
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
static cp_change compare_samples(const sample *good, const sample *bad,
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
	const double base = bad->predicted_sum / bad->ratios->len * exp(good->middle.mean);

	return cp_change_from_log_ratio(base, bad->middle.mean - good->middle.mean, sqrt(variance),
					freedom);
}

static cp_shift measure_form(const cp_side_model *model, const double *values)
{
	const cp_sides *sides = model->adjustment->sides;
	g_auto(cp_residuals) residuals = cp_residuals_fit(model, values);
	g_auto(sample) good = gather(sides, CP_SIDE_GOOD, values, residuals.log_ratios);
	g_auto(sample) bad = gather(sides, CP_SIDE_BAD, values, residuals.log_ratios);
	cp_shift shift = {
		cp_change_unknown(), {good.ratios->len, bad.ratios->len}, {NAN, NAN}, NAN};
	cp_change change = shift.change;

	/* Drift that both sides share cancels in their difference. */
	if (cp_sides_take_turns(sides, residuals.log_ratios)) {
		good.middle.inflation = 1;
		bad.middle.inflation = 1;
	}
	if (MIN(good.ratios->len, bad.ratios->len) >= CP_SHIFT_MIN_WINDOWS) {
		change = compare_samples(&good, &bad, &residuals);
	}
	if (!isfinite(change.high)) {
		shift.change.verdict = CP_VERDICT_UNSUPPORTED;
		return shift;
	}
	shift.change = change;
	shift.ranks = cp_rank_sum_test((double *)good.ratios->data, good.ratios->len,
				       (double *)bad.ratios->data, bad.ratios->len);
	shift.noise = sqrt(good.middle.variance);
	return shift;
}

/* The model's form and those after it, up to `last`. An unknown shift's noise is NaN. */
static cp_shift measure_forms(cp_side_model model, cp_form last, const double *values)
{
	cp_shift shifts[CP_FORM_COUNT] = {measure_form(&model, values)};
	cp_shift best = shifts[0];
	size_t count = 1;

	while (model.form++ < last) {
		if (model.form != CP_FORM_CURVED || model.adjustment->has_quantities) {
			shifts[count] = measure_form(&model, values);
			best = shifts[count].noise < best.noise ? shifts[count] : best;
			count++;
		}
	}
	for (size_t index = 0; index < count; index++) {
		if (best.counts[CP_SIDE_GOOD] * log(shifts[index].noise / best.noise) <
		    PLAUSIBLE_LAG) {
			cp_change_allow_for(&best.change, &shifts[index].change);
		}
	}
	return best;
}

/* The models need positive values, so others are measured from an offset. */
static cp_shift measure(cp_side_model model, cp_form last, const double *values)
{
	const size_t count = cp_study_row_count(cp_sides_study(model.adjustment->sides));
	g_autofree double *positive = g_new(double, count);
	double least = INFINITY;
	double most = -INFINITY;
	double offset;
	cp_shift shift;

	for (size_t row = 0; row < count; row++) {
		least = fmin(least, values[row]);
		most = fmax(most, values[row]);
	}
	offset = least > 0 ? 0 : (most > least ? most - least : 1) - least;
	for (size_t row = 0; row < count; row++) {
		positive[row] = values[row] + offset;
	}
	shift = measure_forms(model, last, positive);
	shift.change.base -= offset;
	if (fabs(shift.change.base) < LEAST_NOISE * offset) {
		shift.change.base = 0;
	}
	if (fabs(cp_shift_observed(&shift)) < LEAST_NOISE * offset) {
		shift.change.amount = -shift.change.base;
	}
	return shift;
}

cp_shift cp_shift_measure(const cp_adjustment *adjustment, const double *values)
{
	return measure((cp_side_model){adjustment, CP_FORM_POWER, TRUE, NULL}, CP_FORM_ADDITIVE,
		       values);
}

cp_shift cp_shift_screen(const cp_adjustment *adjustment, const double *values)
{
	return measure((cp_side_model){adjustment, CP_FORM_POWER, FALSE, NULL}, CP_FORM_POWER,
		       values);
}

cp_shift cp_shift_measure_by_counts(const cp_adjustment *adjustment, const GPtrArray *counts,
				    const double *values)
{
	return measure((cp_side_model){adjustment, CP_FORM_ADDITIVE, TRUE, counts},
		       CP_FORM_ADDITIVE, values);
}

gboolean cp_shift_is_known(const cp_shift *shift)
{
	return shift->change.verdict != CP_VERDICT_UNSUPPORTED;
}

double cp_shift_observed(const cp_shift *shift)
{
	return shift->change.base + shift->change.amount;
}

gboolean cp_changes_disagree(const cp_change *left, const cp_change *right)
{
	return cp_change_pct(left, left->low) > cp_change_pct(right, right->high) ||
	       cp_change_pct(right, right->low) > cp_change_pct(left, left->high);
}
