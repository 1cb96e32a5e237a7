/* SPDX-License-Identifier: MIT */
#include "analysis/causal/shifts.h"

#include <math.h>

#include "analysis/causal/batch-model.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/text.h"

/* A sample of so many rows shows the shifts well enough. */
#define MAX_ROWS 20000
/* Shifts are mentioned if they are this sure and this large. They are always allowed for. */
#define WARNING_LEVEL 0.001
#define LEAST_MENTIONED_PCT 1
/* Student's distribution is the normal one long before this. */
#define MAX_FREEDOM 1e4

typedef struct {
	/* For each row of the frame, and of the sample. */
	size_t *batches;
	size_t *sampled_batches;
	cp_batch_model *model;
} batching;

struct cp_shifts {
	const cp_frame *frame;
	const cp_column *levelled;
	cp_table *own_table;
	/* Whether shifts multiply, so that the models are of logarithms. */
	gboolean is_relative;
	batching depths[CP_BATCH_DEPTH_COUNT];
	size_t depth_count;
	/* The mean of each encoded column. */
	double *means;
	size_t width;
};

/* The rows that the models are fitted to. */
typedef struct {
	size_t *rows;
	cp_matrix *points;
	double *target;
	const char *name;
} row_sample;

static size_t width_of(const cp_factor *factor)
{
	return factor->level_count - 1 + (factor->is_continuous != FALSE);
}

/* A column for each level but the first, and for a quantity one more for its slope. */
static void encode(const cp_factor *factor, double value, double *cells)
{
	const int level = cp_factor_level_of(factor, value);

	for (size_t other = 1; other < factor->level_count; other++) {
		cells[other - 1] = (int)other == level;
	}
	if (factor->is_continuous) {
		const double span = factor->values[factor->level_count - 1] - factor->values[0];

		cells[factor->level_count - 1] =
			(value - factor->values[0]) / (span > 0 ? span : 1);
	}
}

static void take_sample(cp_shifts *shifts, row_sample *sample)
{
	const cp_frame *frame = shifts->frame;
	const size_t row_count = cp_frame_row_count(frame);
	const size_t count = MIN(row_count, MAX_ROWS);
	g_autofree double *values = cp_frame_values(frame, shifts->levelled);

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		shifts->width += width_of(cp_frame_factor(frame, index));
	}
	shifts->is_relative = cp_quantile(values, row_count, 0) > 0;
	shifts->means = g_new0(double, shifts->width + 1);
	sample->rows = cp_spread_rows(row_count, count);
	sample->points = cp_matrix_new(count, shifts->width);
	sample->target = cp_select_values(values, sample->rows, count);
	for (size_t row = 0; row < count; row++) {
		double *cells = cp_matrix_row(sample->points, row);

		for (size_t index = 0, first = 0; index < cp_frame_factor_count(frame); index++) {
			encode(cp_frame_factor(frame, index),
			       cp_design_values(cp_frame_design(frame), index)[sample->rows[row]],
			       cells + first);
			first += width_of(cp_frame_factor(frame, index));
		}
		for (size_t column = 0; column < shifts->width; column++) {
			shifts->means[column] += cells[column] / (double)count;
		}
		sample->target[row] =
			shifts->is_relative ? log(sample->target[row]) : sample->target[row];
	}
}

/* Marks the factors that keep one value in each batch, and numbers the batches by those values. */
static size_t *find_kinds(const cp_frame *frame, const size_t *batches, size_t batch_count,
			  gboolean *is_constant)
{
	const cp_design *design = cp_frame_design(frame);
	g_autofree size_t *examples = g_new0(size_t, batch_count);
	g_autoptr(cp_design) of_batches = NULL;
	g_autoptr(cp_design) constants = NULL;

	for (size_t row = 0; row < cp_frame_row_count(frame); row++) {
		examples[batches[row]] = row;
	}
	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);
		const double *values = cp_design_values(design, index);

		is_constant[index] = factor->level_count > 1;
		for (size_t row = 0; is_constant[index] && row < cp_frame_row_count(frame); row++) {
			is_constant[index] = values[row] == values[examples[batches[row]]];
		}
	}
	of_batches = cp_design_select_rows(design, examples, batch_count);
	constants = cp_design_select_features(of_batches, is_constant);
	return cp_design_strata(constants);
}

static void warn_of_shifts(const cp_shifts *shifts, const cp_batch_model *model,
			   const row_sample *sample, cp_batch_depth depth,
			   const gboolean *is_constant, cp_warnings *warnings)
{
	static const char *const nouns[] = {"file", "trace", "build or start of the server", "run"};
	const double scale =
		shifts->is_relative ? 1 : fabs(cp_mean(sample->target, sample->points->rows));
	const double spread_pct = 100 * cp_batch_model_spread(model) / scale;
	g_autoptr(GPtrArray) options = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	g_autofree char *names = NULL;

	for (size_t index = 0; index < cp_frame_factor_count(shifts->frame); index++) {
		const cp_factor *factor = cp_frame_factor(shifts->frame, index);

		if (factor->is_option && is_constant[index]) {
			g_ptr_array_add(options, (char *)factor->name);
		}
	}
	if (options->len > 0 && cp_batch_model_freedom(model) == 0) {
		names = cp_join_some((const char *const *)options->pdata, 4);
		cp_warn(warnings, "single-batch",
			"%s changed only from one %s to the next, and none was repeated. Anything else "
			"that differed between them would pass for an effect. Record two or more for "
			"each value.",
			names, nouns[depth]);
	}
	if (cp_batch_model_p_value(model) < WARNING_LEVEL && spread_pct >= LEAST_MENTIONED_PCT) {
		cp_warn(warnings, "batch-shifts",
			"%s differs from one %s to another by more than its settings account for. The "
			"intervals allow for that.",
			sample->name, nouns[depth]);
	}
}

/* Takes the batches. */
static void add_depth(cp_shifts *shifts, const row_sample *sample, size_t *batches,
		      cp_batch_depth depth, cp_warnings *warnings)
{
	const size_t batch_count = cp_largest_index(batches, cp_frame_row_count(shifts->frame)) + 1;
	g_autofree gboolean *is_constant =
		g_new0(gboolean, cp_frame_factor_count(shifts->frame) + 1);
	g_autofree size_t *kinds = find_kinds(shifts->frame, batches, batch_count, is_constant);
	batching *added = &shifts->depths[shifts->depth_count++];

	added->batches = batches;
	added->sampled_batches = g_new(size_t, sample->points->rows);
	for (size_t row = 0; row < sample->points->rows; row++) {
		added->sampled_batches[row] = batches[sample->rows[row]];
	}
	added->model = cp_batch_model_fit(&(cp_batch_data){
		sample->points, sample->target, added->sampled_batches, batch_count, kinds});
	if (added->model) {
		warn_of_shifts(shifts, added->model, sample, depth, is_constant, warnings);
	}
}

static void level_objective(cp_shifts *shifts, const batching *finest)
{
	const size_t count = cp_study_row_count(cp_frame_study(shifts->frame));
	const double *values = cp_column_numbers(shifts->levelled);
	const double *of_batch = cp_batch_model_shifts(finest->model);
	g_autofree double *levelled = g_memdup2(values, count * sizeof(double));
	double before = 0;
	double after = 0;
	cp_column *column;

	for (size_t window = 0; window < count; window++) {
		const size_t row = cp_frame_row_of_window(shifts->frame, window);

		if (row != CP_NOT_IN_FRAME) {
			const double shift = of_batch[finest->batches[row]];

			levelled[window] = shifts->is_relative ? values[window] / exp(shift)
							       : values[window] - shift;
			before += values[window];
			after += levelled[window];
		}
	}
	shifts->own_table = cp_table_new();
	column = cp_table_ensure_column(shifts->own_table, cp_column_header(shifts->levelled),
					CP_COLUMN_NUMBERS);
	for (size_t window = 0; window < count; window++) {
		cp_column_set_number(
			column, cp_table_add_row(shifts->own_table),
			shifts->is_relative
				? levelled[window] * (before / after)
				: levelled[window] +
					  (before - after) /
						  (double)cp_frame_window_count(shifts->frame));
	}
	shifts->levelled = column;
}

cp_shifts *cp_shifts_new(const cp_frame *frame, const cp_column *objective, cp_warnings *warnings)
{
	const size_t row_count = cp_frame_row_count(frame);
	cp_shifts *shifts = g_new0(cp_shifts, 1);
	row_sample sample = {.name = cp_study_label(cp_frame_study(frame), objective)};
	size_t last_count = 1;

	shifts->frame = frame;
	shifts->levelled = objective;
	for (cp_batch_depth depth = 0; depth < CP_BATCH_DEPTH_COUNT; depth++) {
		g_autofree size_t *batches = cp_frame_batches(frame, depth);
		const size_t count = cp_largest_index(batches, row_count) + 1;

		if (count == last_count || count == row_count) {
			continue;
		}
		if (!sample.rows) {
			take_sample(shifts, &sample);
		}
		last_count = count;
		add_depth(shifts, &sample, g_steal_pointer(&batches), depth, warnings);
	}
	for (size_t index = shifts->depth_count; index-- > 0 && !shifts->own_table;) {
		const cp_batch_model *model = shifts->depths[index].model;

		if (model && cp_batch_model_spread(model) > 0) {
			level_objective(shifts, &shifts->depths[index]);
		}
	}
	g_free(sample.rows);
	cp_matrix_free(sample.points);
	g_free(sample.target);
	return shifts;
}

void cp_shifts_free(cp_shifts *shifts)
{
	if (shifts) {
		for (size_t index = 0; index < shifts->depth_count; index++) {
			cp_batch_model_free(shifts->depths[index].model);
			g_free(shifts->depths[index].batches);
			g_free(shifts->depths[index].sampled_batches);
		}
		cp_table_free(shifts->own_table);
		g_free(shifts->means);
		g_free(shifts);
	}
}

const cp_column *cp_shifts_levelled(const cp_shifts *shifts)
{
	return shifts->levelled;
}

static double *encode_choice(const cp_shifts *shifts, const double *choice)
{
	double *point = g_memdup2(shifts->means, (shifts->width + 1) * sizeof(double));

	for (size_t index = 0, first = 0; index < cp_frame_factor_count(shifts->frame); index++) {
		const cp_factor *factor = cp_frame_factor(shifts->frame, index);

		if (!isnan(choice[index])) {
			encode(factor, choice[index], point + first);
		}
		first += width_of(factor);
	}
	return point;
}

/* The change as the batches alone have it, with Satterthwaite's degrees of freedom. */
static cp_change rival_of(const cp_shifts *shifts, const cp_batch_model *model,
			  const double *contrast, const cp_change *change)
{
	const double after = change->base + change->amount;
	const gboolean is_ratio = shifts->is_relative && after > 0 && change->base > 0;
	const cp_batch_variance parts = cp_batch_model_variance(model, contrast);
	const double between =
		parts.between * (shifts->is_relative && !is_ratio ? pow(change->base, 2) : 1);
	const double variance =
		between +
		parts.within_ratio * pow(change->standard_error / (is_ratio ? after : 1), 2);
	const double freedom =
		fmin(cp_batch_model_freedom(model) * pow(variance / between, 2), MAX_FREEDOM);

	return is_ratio ? cp_change_from_log_ratio(change->base, log(after / change->base),
						   sqrt(variance), freedom)
			: cp_change_from_error(change->base, change->amount, sqrt(variance),
					       freedom);
}

void cp_shifts_widen(const cp_shifts *shifts, const double *choice, const double *versus,
		     cp_change *change)
{
	const cp_change own = *change;
	g_autofree double *contrast = NULL;
	g_autofree double *origin = NULL;

	if (shifts->depth_count == 0 || isnan(change->standard_error) || isnan(change->p_value)) {
		return;
	}
	contrast = encode_choice(shifts, choice);
	origin = encode_choice(shifts, versus);
	for (size_t column = 0; column < shifts->width; column++) {
		contrast[column] -= origin[column];
	}
	for (size_t index = 0; index < shifts->depth_count; index++) {
		const cp_batch_model *model = shifts->depths[index].model;

		if (model && cp_batch_model_freedom(model) > 0) {
			const cp_change rival = rival_of(shifts, model, contrast, &own);

			cp_change_allow_for(change, &rival);
			change->standard_error = fmax(change->standard_error, rival.standard_error);
		}
	}
}
