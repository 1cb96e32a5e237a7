/* SPDX-License-Identifier: MIT */
#include "analysis/repair/evidence.h"

#include <math.h>
#include <string.h>

#include "analysis/repair/origin.h"
#include "analysis/stats/models/process.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/constraint.h"
#include "base/text.h"

/* Half of them are the nearest to the fault. The cost of a fit grows with the cube of this. */
#define MAX_WINDOWS 600
#define MAX_FAILED_WINDOWS 150
#define MAX_ORDERED_LEVELS 16

/* The distinct values of a variable, in the rows and in the space. */
typedef struct {
	GPtrArray *texts;
	cp_feature_kind kind;
	/* The feature's value for each level of the space. */
	double *of_level;
} feature;

typedef struct {
	/* A text for each variable. */
	GStrv settings;
	/* NULL if it failed. */
	double *values;
	/* NULL unless it is a point of the space. */
	int *point;
	gboolean is_trial;
} run;

struct cp_evidence {
	const cp_study *study;
	const cp_space *space;
	const cp_fault *fault;
	size_t variable_count;
	feature *features;
	GPtrArray *successes;
	GPtrArray *failures;
	cp_points *measured;
	size_t trial_count;
	gboolean is_exact;
};

static void free_run(void *data)
{
	run *freed = data;

	g_strfreev(freed->settings);
	g_free(freed->values);
	g_free(freed->point);
	g_free(freed);
}

void cp_evidence_free(cp_evidence *evidence)
{
	if (!evidence) {
		return;
	}
	for (size_t variable = 0; variable < evidence->variable_count; variable++) {
		g_ptr_array_unref(evidence->features[variable].texts);
		g_free(evidence->features[variable].of_level);
	}
	g_free(evidence->features);
	g_ptr_array_unref(evidence->successes);
	g_ptr_array_unref(evidence->failures);
	cp_points_free(evidence->measured);
	g_free(evidence);
}

/* NULL if the row lacks a variable, as a failed one may. */
static run *read_window(const cp_evidence *evidence, const cp_table *table, size_t row)
{
	run *window = g_new0(run, 1);

	window->settings = g_new0(char *, evidence->variable_count + 1);
	window->point = g_new(int, evidence->variable_count);
	for (size_t variable = 0; variable < evidence->variable_count; variable++) {
		const cp_column *column = cp_table_lookup(
			table, cp_column_header(cp_variable_column(evidence->study, variable)));
		char *text = column ? cp_cell_text(column, row) : NULL;
		const int level = text ? cp_space_find_value(evidence->space, variable, text) : -1;

		window->settings[variable] = text;
		if (!text) {
			free_run(window);
			return NULL;
		}
		if (level < 0) {
			g_clear_pointer(&window->point, g_free);
		} else if (window->point) {
			window->point[variable] = level;
		}
	}
	return window;
}

/* The choice looks at settings only: one that looked at results would bias the model. */
static size_t *rows_by_usefulness(const cp_evidence *evidence)
{
	const size_t row_count = cp_study_row_count(evidence->study);
	const size_t sample_size = MIN(row_count, MAX_WINDOWS / 2);
	g_autofree size_t *sample = cp_spread_rows(row_count, sample_size);
	g_autofree double *distances = g_new0(double, row_count);

	for (size_t variable = 0; variable < evidence->variable_count; variable++) {
		const cp_column *column = cp_variable_column(evidence->study, variable);

		if (cp_column_get_type(column) == CP_COLUMN_TEXT) {
			const int origin = cp_column_find_level(
				column, cp_space_value(evidence->space, variable, 0));

			for (size_t row = 0; row < row_count; row++) {
				distances[row] += cp_column_levels(column)[row] != origin;
			}
		}
	}
	for (size_t index = 0; index < sample_size; index++) {
		distances[sample[index]] = -1;
	}
	if (evidence->fault->row != CP_NO_ROW) {
		distances[evidence->fault->row] = -1;
	}
	return cp_sort_order(distances, row_count);
}

static void read_windows(cp_evidence *evidence)
{
	const cp_study *study = evidence->study;
	const cp_table *failures = cp_study_failures(study);
	const size_t kept = MIN(cp_study_row_count(study), MAX_WINDOWS);
	const size_t kept_failures = MIN(MAX_FAILED_WINDOWS, (cp_table_row_count(failures) * kept +
							      cp_study_row_count(study) - 1) /
								     cp_study_row_count(study));
	g_autofree size_t *rows = rows_by_usefulness(evidence);
	g_autofree size_t *failed_rows =
		cp_spread_rows(cp_table_row_count(failures), kept_failures);

	for (size_t index = 0; index < kept; index++) {
		run *window = read_window(evidence, cp_study_table(study), rows[index]);

		window->values = g_new(double, cp_study_objective_count(study));
		for (size_t objective = 0; objective < cp_study_objective_count(study);
		     objective++) {
			window->values[objective] = cp_column_numbers(
				cp_study_objective(study, objective))[rows[index]];
		}
		g_ptr_array_add(evidence->successes, window);
	}
	for (size_t index = 0; index < kept_failures; index++) {
		run *window = read_window(evidence, failures, failed_rows[index]);

		if (window) {
			g_ptr_array_add(evidence->failures, window);
		}
	}
}

static gboolean are_equal_values(const void *left, const void *right)
{
	return cp_compare_values(left, right) == 0;
}

static int compare_texts(const void *left, const void *right)
{
	return cp_compare_values(*(const char *const *)left, *(const char *const *)right);
}

static void note_text(feature *described, const char *text)
{
	double number;

	if (!g_ptr_array_find_with_equal_func(described->texts, text, are_equal_values, NULL)) {
		g_ptr_array_add(described->texts, (char *)text);
	}
	if (!cp_parse_number(text, &number)) {
		described->kind = CP_FEATURE_NOMINAL;
	}
}

static double feature_value(const feature *described, const char *text)
{
	guint level = 0;

	if (described->kind == CP_FEATURE_NUMBER) {
		return g_ascii_strtod(text, NULL);
	}
	g_ptr_array_find_with_equal_func(described->texts, text, are_equal_values, &level);
	return level;
}

static void describe_feature(cp_evidence *evidence, size_t variable)
{
	const GPtrArray *const lists[] = {evidence->successes, evidence->failures};
	const int level_count = (int)cp_space_value_count(evidence->space, variable);
	feature *described = &evidence->features[variable];

	*described = (feature){g_ptr_array_new(), CP_FEATURE_ORDERED, g_new(double, level_count)};
	for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
		for (size_t index = 0; index < lists[list]->len; index++) {
			note_text(described,
				  ((const run *)lists[list]->pdata[index])->settings[variable]);
		}
	}
	for (int level = 0; level < level_count; level++) {
		note_text(described, cp_space_value(evidence->space, variable, level));
	}
	if (described->kind == CP_FEATURE_ORDERED) {
		g_ptr_array_sort(described->texts, compare_texts);
		described->kind = described->texts->len > MAX_ORDERED_LEVELS ? CP_FEATURE_NUMBER
									     : CP_FEATURE_ORDERED;
	}
	for (int level = 0; level < level_count; level++) {
		described->of_level[level] =
			feature_value(described, cp_space_value(evidence->space, variable, level));
	}
}

cp_evidence *cp_evidence_new(const cp_study *study, const cp_space *space, const cp_fault *fault)
{
	cp_evidence *evidence = g_new(cp_evidence, 1);

	*evidence = (cp_evidence){
		.study = study,
		.space = space,
		.fault = fault,
		.variable_count = cp_space_count(space),
		.features = g_new(feature, cp_space_count(space)),
		.successes = g_ptr_array_new_with_free_func(free_run),
		.failures = g_ptr_array_new_with_free_func(free_run),
		.measured = cp_points_new(space),
	};
	read_windows(evidence);
	for (size_t variable = 0; variable < evidence->variable_count; variable++) {
		describe_feature(evidence, variable);
	}
	return evidence;
}

const cp_study *cp_evidence_study(const cp_evidence *evidence)
{
	return evidence->study;
}

const cp_space *cp_evidence_space(const cp_evidence *evidence)
{
	return evidence->space;
}

const cp_fault *cp_evidence_fault(const cp_evidence *evidence)
{
	return evidence->fault;
}

size_t cp_evidence_objective_count(const cp_evidence *evidence)
{
	return cp_study_objective_count(evidence->study);
}

static double window_value(const cp_evidence *evidence, size_t objective)
{
	return evidence->fault->row == CP_NO_ROW
		       ? NAN
		       : cp_column_numbers(cp_study_objective(evidence->study,
							      objective))[evidence->fault->row];
}

static gboolean repeats_the_window(const cp_evidence *evidence, const run *trial)
{
	gboolean repeats =
		trial->values && cp_point_change_count(evidence->space, trial->point) == 0;

	for (size_t objective = 0; repeats && objective < cp_evidence_objective_count(evidence);
	     objective++) {
		repeats = trial->values[objective] == window_value(evidence, objective);
	}
	return repeats;
}

static void trust_windows(cp_evidence *evidence)
{
	evidence->is_exact = TRUE;
	for (size_t index = 0; index < evidence->successes->len; index++) {
		const run *window = evidence->successes->pdata[index];

		if (window->point) {
			cp_points_add(evidence->measured, window->point);
		}
	}
}

void cp_evidence_add_trial(cp_evidence *evidence, const int *point, const double *values)
{
	run *trial = g_new0(run, 1);

	trial->point = g_memdup2(point, evidence->variable_count * sizeof(int));
	trial->values = g_memdup2(values, cp_evidence_objective_count(evidence) * sizeof(double));
	trial->is_trial = TRUE;
	if (evidence->trial_count++ == 0 && repeats_the_window(evidence, trial)) {
		/* A second copy would tell the model that nothing is noise, not even its own
		 * misfit. */
		trust_windows(evidence);
		free_run(trial);
		return;
	}
	cp_points_add(evidence->measured, point);
	g_ptr_array_add(values ? evidence->successes : evidence->failures, trial);
}

static cp_design *blank_design(const cp_evidence *evidence, size_t row_count)
{
	g_autofree double *numbers = g_new0(double, row_count);
	g_autofree int *levels = g_new0(int, row_count);
	cp_design *design = cp_design_new(row_count);

	for (size_t variable = 0; variable < evidence->variable_count; variable++) {
		const feature *described = &evidence->features[variable];

		if (described->kind == CP_FEATURE_NUMBER) {
			cp_design_add_numbers(design, numbers);
		} else {
			cp_design_add_levels(design, levels, described->texts->len,
					     described->kind == CP_FEATURE_ORDERED);
		}
	}
	if (evidence->trial_count > 0 && !evidence->is_exact) {
		cp_design_add_levels(design, levels, 2, FALSE);
	}
	return design;
}

static void fill_row(const cp_evidence *evidence, cp_design *design, size_t row, const run *source)
{
	for (size_t variable = 0; variable < evidence->variable_count; variable++) {
		const feature *described = &evidence->features[variable];

		cp_design_set(design, row, variable,
			      source->point ? described->of_level[source->point[variable]]
					    : feature_value(described, source->settings[variable]));
	}
	if (cp_design_feature_count(design) > evidence->variable_count) {
		cp_design_set(design, row, evidence->variable_count, source->is_trial);
	}
}

static cp_design *design_of_runs(const cp_evidence *evidence, const GPtrArray *runs)
{
	cp_design *design = blank_design(evidence, runs->len);

	for (size_t row = 0; row < runs->len; row++) {
		fill_row(evidence, design, row, runs->pdata[row]);
	}
	return design;
}

size_t cp_evidence_row_count(const cp_evidence *evidence)
{
	return evidence->successes->len;
}

cp_design *cp_evidence_design(const cp_evidence *evidence)
{
	return design_of_runs(evidence, evidence->successes);
}

double *cp_evidence_values(const cp_evidence *evidence, size_t objective)
{
	double *values = g_new(double, evidence->successes->len);

	for (size_t row = 0; row < evidence->successes->len; row++) {
		values[row] = ((const run *)evidence->successes->pdata[row])->values[objective];
	}
	return values;
}

cp_design *cp_evidence_design_at(const cp_evidence *evidence, const cp_points *points)
{
	cp_design *design = blank_design(evidence, cp_points_count(points));

	for (size_t row = 0; row < cp_points_count(points); row++) {
		fill_row(evidence, design, row,
			 &(run){.point = (int *)cp_points_at(points, row), .is_trial = TRUE});
	}
	return design;
}

double *cp_evidence_success_chances(const cp_evidence *evidence, const cp_points *points)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new();
	g_autofree double *outcomes =
		g_new(double, evidence->successes->len + evidence->failures->len);
	double *chances = g_new(double, cp_points_count(points));

	g_ptr_array_extend(runs, evidence->successes, NULL, NULL);
	g_ptr_array_extend(runs, evidence->failures, NULL, NULL);
	for (size_t row = 0; row < runs->len; row++) {
		outcomes[row] = row < evidence->successes->len;
	}
	if (evidence->failures->len > 0) {
		g_autoptr(cp_design) design = design_of_runs(evidence, runs);
		g_autoptr(cp_design) wanted = cp_evidence_design_at(evidence, points);
		g_autoptr(cp_process) process = cp_process_fit(design, outcomes);

		cp_process_predict(process, wanted, chances, NULL);
	}
	for (size_t index = 0; index < cp_points_count(points); index++) {
		chances[index] = evidence->failures->len > 0 ? CLAMP(chances[index], 0, 1) : 1;
	}
	return chances;
}

static gboolean measures(const cp_evidence *evidence, const run *candidate, const int *point)
{
	return (candidate->is_trial || evidence->is_exact) && candidate->point &&
	       memcmp(candidate->point, point, evidence->variable_count * sizeof(int)) == 0;
}

cp_measurements cp_evidence_measurements(const cp_evidence *evidence, const int *point,
					 size_t objective)
{
	g_autofree double *values = g_new(double, evidence->successes->len);
	cp_measurements tally = {0};

	for (size_t index = 0; index < evidence->successes->len; index++) {
		const run *success = evidence->successes->pdata[index];

		if (measures(evidence, success, point)) {
			values[tally.runs++] = success->values[objective];
		}
	}
	tally.mean = cp_mean(values, tally.runs);
	tally.variance = cp_variance(values, tally.runs);
	for (size_t index = 0; index < evidence->failures->len; index++) {
		tally.failures += measures(evidence, evidence->failures->pdata[index], point);
	}
	tally.runs += tally.failures;
	return tally;
}

double cp_evidence_fault_value(const cp_evidence *evidence, size_t objective)
{
	g_autofree int *origin = g_new0(int, evidence->variable_count);
	const double measured = cp_evidence_measurements(evidence, origin, objective).mean;

	return isnan(measured) ? window_value(evidence, objective) : measured;
}

gboolean cp_evidence_is_exact(const cp_evidence *evidence)
{
	return evidence->is_exact;
}

const cp_points *cp_evidence_measured(const cp_evidence *evidence)
{
	return evidence->measured;
}
