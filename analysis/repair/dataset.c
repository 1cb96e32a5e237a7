/* SPDX-License-Identifier: MIT */
#include "analysis/repair/dataset.h"

#include <math.h>

#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"

/* Half of them are the nearest to the origin. The cost of a fit grows with the cube of this. */
#define MAX_ROWS 600
#define MAX_FAILED_WINDOWS 150

typedef struct {
	/* Its index among the measured points. */
	size_t point;
	/* NULL if it failed. */
	double *values;
	gboolean is_trial;
} run;

struct cp_dataset {
	const cp_study *study;
	const cp_space *space;
	size_t value_count;
	size_t origin_row;
	cp_frame *frame;
	/* The rows of the frame that the designs begin with. */
	size_t *rows;
	size_t row_count;
	/* Of run: the trials, and the windows that stand in for trials if the dataset is exact. */
	GArray *runs;
	cp_points *measured;
	size_t success_count;
	gboolean is_exact;
};

static void clear_run(void *data)
{
	g_free(((run *)data)->values);
}

/* The choice looks at settings only: one that looked at results would bias the model. */
static size_t *rows_by_usefulness(const cp_dataset *dataset)
{
	const cp_frame *frame = dataset->frame;
	const size_t row_count = cp_frame_row_count(frame);
	const size_t sample_size = MIN(row_count, MAX_ROWS / 2);
	g_autofree size_t *sample = cp_spread_rows(row_count, sample_size);
	g_autofree double *distances = g_new0(double, row_count);
	g_autofree double *origin = cp_point_choice(frame, dataset->space, NULL);

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);
		const int level = cp_factor_level_of(factor, origin[index]);

		for (size_t row = 0; row < row_count; row++) {
			distances[row] += factor->levels[row] != level;
		}
	}
	for (size_t index = 0; index < sample_size; index++) {
		distances[sample[index]] = -1;
	}
	return cp_sort_order(distances, row_count);
}

cp_dataset *cp_dataset_new_empty(const cp_space *space, size_t value_count)
{
	cp_dataset *dataset = g_new(cp_dataset, 1);

	*dataset = (cp_dataset){
		.space = space,
		.value_count = value_count,
		.origin_row = CP_NO_ROW,
		.runs = g_array_new(FALSE, FALSE, sizeof(run)),
		.measured = cp_points_new(space),
	};
	g_array_set_clear_func(dataset->runs, clear_run);
	return dataset;
}

cp_dataset *cp_dataset_new(const cp_study *study, const cp_space *space, size_t origin_row,
			   GError **error)
{
	cp_frame *frame = cp_frame_new_over(study, space, error);
	cp_dataset *dataset;

	if (!frame) {
		return NULL;
	}
	dataset = cp_dataset_new_empty(space, cp_study_objective_count(study));
	dataset->study = study;
	dataset->origin_row = origin_row;
	dataset->frame = frame;
	dataset->row_count = MIN(cp_frame_row_count(frame), MAX_ROWS);
	dataset->rows = rows_by_usefulness(dataset);
	return dataset;
}

void cp_dataset_free(cp_dataset *dataset)
{
	if (dataset) {
		cp_frame_free(dataset->frame);
		g_free(dataset->rows);
		g_array_unref(dataset->runs);
		cp_points_free(dataset->measured);
		g_free(dataset);
	}
}

const cp_study *cp_dataset_study(const cp_dataset *dataset)
{
	return dataset->study;
}

const cp_frame *cp_dataset_frame(const cp_dataset *dataset)
{
	return dataset->frame;
}

const cp_space *cp_dataset_space(const cp_dataset *dataset)
{
	return dataset->space;
}

static double window_value(const cp_dataset *dataset, size_t window, size_t objective)
{
	return window == CP_NO_ROW
		       ? NAN
		       : cp_column_numbers(cp_study_objective(dataset->study, objective))[window];
}

static void add_run(cp_dataset *dataset, const int *point, const double *values, gboolean is_trial)
{
	const run added = {
		cp_points_add(dataset->measured, point),
		g_memdup2(values, dataset->value_count * sizeof(double)),
		is_trial,
	};

	g_array_append_val(dataset->runs, added);
	dataset->success_count += is_trial && values;
}

static void take_windows_as_runs(cp_dataset *dataset)
{
	const cp_study *study = dataset->study;
	g_autofree int *point = g_new(int, cp_space_count(dataset->space));
	g_autofree double *values = g_new(double, cp_study_objective_count(study));
	g_autofree gboolean *is_kept = g_new0(gboolean, cp_frame_row_count(dataset->frame));

	for (size_t index = 0; index < dataset->row_count; index++) {
		is_kept[dataset->rows[index]] = TRUE;
	}
	for (size_t window = 0; window < cp_study_row_count(study); window++) {
		gboolean is_wanted = window == dataset->origin_row ||
				     is_kept[cp_frame_row_of_window(dataset->frame, window)];

		for (size_t index = 0; is_wanted && index < cp_variable_count(study); index++) {
			point[index] = cp_space_find_value(
				dataset->space, index,
				cp_column_text(cp_variable_column(study, index), window));
			is_wanted = point[index] >= 0;
		}
		for (size_t index = 0; index < cp_study_objective_count(study); index++) {
			values[index] = window_value(dataset, window, index);
		}
		if (is_wanted) {
			add_run(dataset, point, values, FALSE);
		}
	}
}

void cp_dataset_add_trial(cp_dataset *dataset, const int *point, const double *values)
{
	gboolean repeats = dataset->runs->len == 0 && values &&
			   cp_point_change_count(dataset->space, point) == 0;

	for (size_t index = 0; repeats && index < dataset->value_count; index++) {
		repeats = values[index] == window_value(dataset, dataset->origin_row, index);
	}
	/* A second copy would tell the model that nothing is noise, not even its own misfit. */
	if (repeats) {
		dataset->is_exact = TRUE;
		take_windows_as_runs(dataset);
	} else {
		add_run(dataset, point, values, TRUE);
	}
}

static gboolean trials_differ(const cp_dataset *dataset)
{
	return dataset->study && dataset->runs->len > 0 && !dataset->is_exact;
}

static void write_trial(const cp_dataset *dataset, const run *trial, cp_table *table)
{
	const cp_study *study = dataset->study;
	const int *point = cp_points_at(dataset->measured, trial->point);
	const size_t row = cp_table_add_row(table);

	for (size_t index = 0; index < cp_variable_count(study); index++) {
		const char *header = cp_column_header(cp_variable_column(study, index));

		cp_column_set_text(cp_table_ensure_column(table, header, CP_COLUMN_TEXT), row,
				   cp_space_value(dataset->space, index, point[index]));
	}
	cp_column_set_number(cp_table_ensure_column(table, "status", CP_COLUMN_NUMBERS), row,
			     !trial->values);
	for (size_t index = 0; trial->values && index < cp_study_objective_count(study); index++) {
		const char *header = cp_column_header(cp_study_objective(study, index));

		cp_column_set_number(cp_table_ensure_column(table, header, CP_COLUMN_NUMBERS), row,
				     trial->values[index]);
	}
}

/* A study of a table, in which the columns of `model` have the same roles. */
static cp_study *study_like(const cp_study *model, const cp_table *table)
{
	const size_t size = cp_variable_count(model) + cp_study_objective_count(model) + 1;
	g_autofree const char **headers = g_new0(const char *, 4 * size);
	const char **ends[] = {headers, headers + size, headers + 2 * size, headers + 3 * size};
	const cp_roles roles = {.options = ends[0],
				.independent = ends[0],
				.fixed = ends[1],
				.minimize = ends[2],
				.maximize = ends[3]};

	for (size_t index = 0; index < cp_variable_count(model); index++) {
		const cp_column *column = cp_variable_column(model, index);

		*ends[cp_column_role(column) == CP_ROLE_FIXED]++ = cp_column_header(column);
	}
	for (size_t index = 0; index < cp_study_objective_count(model); index++) {
		*ends[cp_study_goal(model, index) == CP_GOAL_MINIMIZE ? 2 : 3]++ =
			cp_column_header(cp_study_objective(model, index));
	}
	return cp_study_new(table, &roles, NULL, NULL);
}

cp_study *cp_dataset_pool(const cp_dataset *dataset)
{
	g_autoptr(cp_table) table = cp_table_new();
	g_autoptr(cp_table) trials = cp_table_new();
	size_t window_count;

	if (dataset->success_count == 0) {
		return NULL;
	}
	for (size_t index = 0; index < dataset->runs->len; index++) {
		if (g_array_index(dataset->runs, run, index).is_trial) {
			write_trial(dataset, &g_array_index(dataset->runs, run, index), trials);
		}
	}
	cp_table_append(table, cp_study_table(dataset->study));
	cp_table_append(table, cp_study_failures(dataset->study));
	window_count = cp_table_row_count(table);
	cp_table_append(table, trials);
	for (size_t row = 0; trials_differ(dataset) && row < cp_table_row_count(table); row++) {
		cp_column_set_text(cp_table_ensure_column(table, CP_SERIES_HEADER, CP_COLUMN_TEXT),
				   row, row < window_count ? "0" : "1");
	}
	return study_like(dataset->study, table);
}

size_t cp_dataset_row_count(const cp_dataset *dataset)
{
	return dataset->row_count + dataset->success_count;
}

/* Writes the trials that succeeded, or those that failed, from this row on. Returns the next. */
static size_t place_trials(const cp_dataset *dataset, gboolean succeeded, cp_design *design,
			   size_t row)
{
	g_autoptr(cp_design) points = cp_dataset_design_at(dataset, dataset->measured);

	for (size_t index = 0; index < dataset->runs->len; index++) {
		const run *trial = &g_array_index(dataset->runs, run, index);

		if (!trial->is_trial || (trial->values != NULL) != succeeded) {
			continue;
		}
		for (size_t feature = 0; feature < cp_design_feature_count(design); feature++) {
			cp_design_set(design, row, feature,
				      cp_design_values(points, feature)[trial->point]);
		}
		row++;
	}
	return row;
}

static cp_design *mark_series(const cp_dataset *dataset, cp_design *design, gboolean is_trial)
{
	g_autofree int *levels = g_new0(int, cp_design_row_count(design));

	if (trials_differ(dataset)) {
		cp_design_force(design, cp_design_add_levels(design, levels, 2, FALSE), is_trial);
	}
	return design;
}

/* The runs that succeeded, then this many rows for the caller to fill. */
static cp_design *design_with_room(const cp_dataset *dataset, size_t room)
{
	const size_t count = cp_dataset_row_count(dataset) + room;
	g_autofree size_t *rows = g_new(size_t, count);
	cp_design *design;

	if (!dataset->frame) {
		design = cp_space_design(dataset->space, NULL, count);
		place_trials(dataset, TRUE, design, 0);
		return design;
	}
	for (size_t index = 0; index < count; index++) {
		rows[index] = dataset->rows[index < dataset->row_count ? index : 0];
	}
	design = cp_design_select_rows(cp_frame_design(dataset->frame), rows, count);
	cp_design_set_times(design, NULL);
	cp_design_set_groups(design, NULL);
	place_trials(dataset, TRUE, mark_series(dataset, design, FALSE), dataset->row_count);
	return design;
}

cp_design *cp_dataset_design(const cp_dataset *dataset)
{
	return design_with_room(dataset, 0);
}

double *cp_dataset_values(const cp_dataset *dataset, size_t objective)
{
	g_autofree double *all =
		dataset->frame ? cp_frame_values(dataset->frame,
						 cp_study_objective(dataset->study, objective))
			       : NULL;
	double *values = g_renew(double, cp_select_values(all, dataset->rows, dataset->row_count),
				 cp_dataset_row_count(dataset));
	size_t count = dataset->row_count;

	for (size_t index = 0; index < dataset->runs->len; index++) {
		const run *trial = &g_array_index(dataset->runs, run, index);

		if (trial->is_trial && trial->values) {
			values[count++] = trial->values[objective];
		}
	}
	return values;
}

cp_design *cp_dataset_design_at(const cp_dataset *dataset, const cp_points *points)
{
	if (!dataset->frame) {
		return cp_space_design(dataset->space, points, cp_points_count(points));
	}
	return mark_series(dataset, cp_points_design(dataset->frame, dataset->space, points), TRUE);
}

/* FALSE if it lacks a variable, or has a value that nothing else has. */
static gboolean place_failed_window(const cp_dataset *dataset, size_t window, cp_design *design,
				    size_t row)
{
	for (size_t index = 0; index < cp_frame_factor_count(dataset->frame); index++) {
		const cp_factor *factor = cp_frame_factor(dataset->frame, index);
		const char *text = cp_column_text(cp_table_lookup(cp_study_failures(dataset->study),
								  cp_column_header(factor->column)),
						  window);
		const double value = text ? cp_factor_value_of(factor, text) : NAN;

		if (isnan(value)) {
			return FALSE;
		}
		cp_design_set(design, row, index, value);
	}
	return TRUE;
}

cp_process *cp_dataset_fit_success(const cp_dataset *dataset)
{
	const size_t all_failed =
		dataset->study ? cp_table_row_count(cp_study_failures(dataset->study)) : 0;
	/* As large a share of them as of the windows that succeeded. */
	const size_t failed =
		all_failed == 0 ? 0
				: (size_t)fmin(MAX_FAILED_WINDOWS,
					       ceil((double)(all_failed * dataset->row_count) /
						    (double)cp_frame_row_count(dataset->frame)));
	g_autofree size_t *windows = cp_spread_rows(all_failed, failed);
	g_autoptr(cp_design) roomy = design_with_room(dataset, dataset->runs->len + failed);
	size_t count = place_trials(dataset, FALSE, roomy, cp_dataset_row_count(dataset));
	g_autofree double *successes = g_new0(double, cp_design_row_count(roomy));
	g_autoptr(cp_design) design = NULL;

	for (size_t index = 0; index < failed; index++) {
		count += place_failed_window(dataset, windows[index], roomy, count);
	}
	for (size_t row = 0; row < cp_dataset_row_count(dataset); row++) {
		successes[row] = 1;
	}
	design = cp_design_select_rows(roomy, NULL, count);
	return count > cp_dataset_row_count(dataset) ? cp_process_fit(design, successes) : NULL;
}

double *cp_dataset_success_chances(const cp_dataset *dataset, const cp_process *success,
				   const cp_points *points)
{
	double *chances = g_new(double, cp_points_count(points));

	if (success) {
		g_autoptr(cp_design) wanted = cp_dataset_design_at(dataset, points);

		cp_process_predict(success, wanted, chances, NULL);
	}
	for (size_t index = 0; index < cp_points_count(points); index++) {
		chances[index] = success ? CLAMP(chances[index], 0, 1) : 1;
	}
	return chances;
}

cp_measurements cp_dataset_measurements(const cp_dataset *dataset, const int *point,
					size_t objective)
{
	const gssize wanted = cp_points_find(dataset->measured, point);
	g_autofree double *values = g_new(double, dataset->runs->len);
	cp_measurements found = {0};

	for (size_t index = 0; index < dataset->runs->len; index++) {
		const run *made = &g_array_index(dataset->runs, run, index);

		if ((gssize)made->point == wanted && made->values) {
			values[found.runs++] = made->values[objective];
		}
		found.failures += (gssize)made->point == wanted && !made->values;
	}
	found.mean = cp_mean(values, found.runs);
	found.variance = cp_variance(values, found.runs);
	found.runs += found.failures;
	return found;
}

double cp_dataset_origin_value(const cp_dataset *dataset, size_t objective)
{
	g_autofree int *origin = g_new0(int, cp_space_count(dataset->space));
	const double measured = cp_dataset_measurements(dataset, origin, objective).mean;

	return isnan(measured) ? window_value(dataset, dataset->origin_row, objective) : measured;
}

gboolean cp_dataset_is_exact(const cp_dataset *dataset)
{
	return dataset->is_exact;
}

const cp_points *cp_dataset_measured(const cp_dataset *dataset)
{
	return dataset->measured;
}

double cp_dataset_relative_noise(const cp_dataset *dataset, size_t objective)
{
	const cp_points *measured = dataset->measured;
	double squares = 0;
	double degrees = 0;

	for (size_t index = 0; index < cp_points_count(measured); index++) {
		const cp_measurements found =
			cp_dataset_measurements(dataset, cp_points_at(measured, index), objective);

		if (!isnan(found.variance) && found.mean != 0) {
			squares += (found.runs - found.failures - 1) * found.variance /
				   pow(found.mean, 2);
			degrees += found.runs - found.failures - 1;
		}
	}
	return degrees > 0 ? sqrt(squares / degrees) : 0;
}
