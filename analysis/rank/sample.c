/* SPDX-License-Identifier: MIT */
#include "analysis/rank/sample.h"

#include <math.h>

#include "analysis/core/error.h"
#include "analysis/core/text.h"
#include "analysis/rank/factor.h"
#include "analysis/stats/sampling.h"

#define LEAST_ROWS 6
#define MAX_LEVELS 1000
/* How many configurations beyond the parameters it takes to tell their own noise from effects. */
#define SPARE_CONFIGURATIONS 4

struct cp_sample {
	const cp_study *study;
	GPtrArray *columns;
	/* When each window ran, or NULL. */
	const double *clock;
	size_t row_count;
	size_t *row_of_window;
	size_t *first_windows;
	size_t *window_counts;
	size_t *configurations;
	cp_factor *factors;
	cp_design *design;
	size_t independent_count;
};

static const double *find_clock(const cp_study *study)
{
	static const char *const headers[] = {"begin_ns", "window"};

	for (size_t index = 0; index < G_N_ELEMENTS(headers); index++) {
		const cp_column *column = cp_table_lookup(cp_study_table(study), headers[index]);
		const double *times = column ? cp_column_numbers(column) : NULL;
		gboolean is_whole = times != NULL;
		gboolean moves = FALSE;

		for (size_t window = 0; is_whole && window < cp_study_row_count(study); window++) {
			is_whole = !isnan(times[window]);
			moves |= times[window] != times[0];
		}
		if (is_whole && moves) {
			return times;
		}
	}
	return NULL;
}

static int compare_numbers(double left, double right)
{
	return (left > right) - (left < right);
}

static int compare_windows(const void *left_window, const void *right_window, void *data)
{
	const cp_sample *sample = data;
	const size_t left = *(const size_t *)left_window;
	const size_t right = *(const size_t *)right_window;
	int order = sample->clock ? compare_numbers(sample->clock[left], sample->clock[right]) : 0;

	for (size_t index = 0; !order && index < sample->columns->len; index++) {
		const int *levels = cp_column_levels(sample->columns->pdata[index]);

		order = compare_numbers(levels[left], levels[right]);
	}
	for (size_t index = 0; !order && index < cp_study_objective_count(sample->study); index++) {
		const double *values = cp_column_numbers(cp_study_objective(sample->study, index));

		order = compare_numbers(values[left], values[right]);
	}
	return order;
}

static char *configuration_key(const cp_sample *sample, size_t window)
{
	GString *key = g_string_new(NULL);

	for (size_t index = 0; index < sample->columns->len; index++) {
		g_string_append_printf(key, "%d ",
				       cp_column_levels(sample->columns->pdata[index])[window]);
	}
	return g_string_free(key, FALSE);
}

/* The number of a key that has been seen, or else `next`, which the key then has. Takes the key. */
static size_t number_of(GHashTable *numbers, char *key, size_t next)
{
	void *known = NULL;

	if (g_hash_table_lookup_extended(numbers, key, NULL, &known)) {
		g_free(key);
		return GPOINTER_TO_SIZE(known);
	}
	g_hash_table_insert(numbers, key, GSIZE_TO_POINTER(next));
	return next;
}

static char *run_key(const cp_column *runs, size_t window, size_t configuration)
{
	if (runs && cp_column_get_type(runs) == CP_COLUMN_TEXT && cp_column_text(runs, window)) {
		return g_strdup_printf("%zu %s", configuration, cp_column_text(runs, window));
	}
	if (runs && !isnan(cp_column_numbers(runs)[window])) {
		return g_strdup_printf("%zu %a", configuration, cp_column_numbers(runs)[window]);
	}
	return g_strdup_printf("window %zu", window);
}

static void gather_rows(cp_sample *sample)
{
	const size_t window_count = cp_study_row_count(sample->study);
	const cp_column *runs = cp_table_lookup(cp_study_table(sample->study), "run");
	g_autofree size_t *order = cp_spread_rows(window_count, window_count);
	g_autoptr(GHashTable) configurations =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	sample->row_of_window = g_new(size_t, window_count);
	sample->first_windows = g_new(size_t, window_count);
	sample->window_counts = g_new0(size_t, window_count);
	sample->configurations = g_new(size_t, window_count);
	g_qsort_with_data(order, window_count, sizeof(size_t), compare_windows, sample);
	for (size_t index = 0; index < window_count; index++) {
		const size_t window = order[index];
		const size_t configuration =
			number_of(configurations, configuration_key(sample, window),
				  g_hash_table_size(configurations));
		const size_t row =
			number_of(rows, run_key(runs, window, configuration), sample->row_count);

		if (row == sample->row_count) {
			sample->first_windows[row] = window;
			sample->configurations[row] = configuration;
			sample->row_count++;
		}
		sample->row_of_window[window] = row;
		sample->window_counts[row]++;
	}
}

static void set_times(cp_sample *sample)
{
	g_autofree size_t *times = g_new0(size_t, sample->row_count);

	for (size_t row = 1; row < sample->row_count; row++) {
		const gboolean is_tie = sample->clock[sample->first_windows[row]] ==
					sample->clock[sample->first_windows[row - 1]];

		times[row] = is_tie ? times[row - 1] : row;
	}
	cp_design_set_times(sample->design, times);
}

static double possible_configurations(const cp_sample *sample)
{
	double count = 1;

	for (size_t index = 0; index < sample->columns->len; index++) {
		count *= cp_column_level_count(sample->columns->pdata[index]);
	}
	return count;
}

/*
 * Repeats of a configuration share whatever is peculiar to it, or to the time when they ran. But
 * where most configurations were run, each at many times, what is peculiar to one is its effect;
 * then only repeats in a row count as one group.
 */
static void set_groups(cp_sample *sample)
{
	const size_t count = sample->row_count;
	const size_t distinct = cp_largest_index(sample->configurations, count) + 1;
	g_autofree size_t *stretches = g_new0(size_t, count);
	const size_t *groups = sample->clock ? stretches : NULL;
	gboolean is_replicated;

	for (size_t row = 1; row < count; row++) {
		stretches[row] = stretches[row - 1] +
				 (sample->configurations[row] != sample->configurations[row - 1]);
	}
	is_replicated = stretches[count - 1] + 1 >= 2 * distinct &&
			2.0 * distinct >= possible_configurations(sample);
	if (!is_replicated &&
	    distinct >= cp_sample_parameter_count(sample) + SPARE_CONFIGURATIONS) {
		groups = sample->configurations;
	}
	sample->independent_count = groups ? cp_largest_index(groups, count) + 1 : count;
	if (sample->independent_count < count) {
		cp_design_set_groups(sample->design, groups);
	}
}

static gboolean check_comparable(const cp_sample *sample, GError **error)
{
	const size_t window_count = cp_study_row_count(sample->study);
	gboolean varies = FALSE;

	if (cp_sample_option_count(sample) == 0) {
		return cp_fail_input(
			error,
			"Found %zu window%s but no options, so there is nothing to rank. Give each "
			"window a configuration such as threads=4, or name a table's columns with "
			"--option.",
			window_count, cp_plural(window_count));
	}
	for (size_t index = 0; index < cp_sample_option_count(sample); index++) {
		varies |= cp_column_level_count(sample->columns->pdata[index]) > 1;
	}
	if (!varies) {
		return cp_fail_input(
			error,
			"Found %zu usable window%s with only one configuration, so there is nothing "
			"to compare. Vary an option between windows; `causalperf record --vary "
			"NAME=A,B` does that.",
			window_count, cp_plural(window_count));
	}
	if (sample->row_count < LEAST_ROWS) {
		return cp_fail_input(
			error,
			"Found only %zu %s, too few to tell an effect from noise. Record at least %d, "
			"and about 10 for each value of each option.",
			sample->row_count,
			sample->row_count < window_count
				? "independent runs (the slices of a run count once)"
				: "usable windows",
			LEAST_ROWS);
	}
	return TRUE;
}

static gboolean read_factors(cp_sample *sample, cp_warnings *warnings, GError **error)
{
	const cp_factor *largest = &sample->factors[0];
	size_t level_count = 0;

	sample->design = cp_design_new(sample->row_count);
	for (size_t index = 0; index < sample->columns->len; index++) {
		cp_factor *factor = &sample->factors[index];

		cp_factor_init(factor, sample->study, sample->columns->pdata[index],
			       sample->first_windows, sample->window_counts, sample->design);
		level_count += factor->level_count;
		largest = factor->level_count > largest->level_count ? factor : largest;
		if (factor->is_option && factor->is_continuous) {
			cp_warn(warnings, "many-values",
				"%s has %zu different values, so it is ranked at %zu of them. If it "
				"describes the work and cannot be tuned, say so with --fixed %s "
				"(for the sink: fixed=[%s]).",
				factor->name, cp_column_level_count(factor->column),
				factor->level_count, factor->name, factor->name);
		}
	}
	return level_count <= MAX_LEVELS ||
	       cp_fail_input(
		       error,
		       "The options and fixed variables have %zu values in all, and the limit "
		       "is %d. %s alone has %zu: leave it out, or group its values.",
		       level_count, MAX_LEVELS, largest->name, largest->level_count);
}

cp_sample *cp_sample_new(const cp_study *study, cp_warnings *warnings, GError **error)
{
	static const cp_role roles[] = {CP_ROLE_OPTION, CP_ROLE_FIXED};
	g_autoptr(cp_sample) sample = g_new0(cp_sample, 1);

	sample->study = study;
	sample->clock = find_clock(study);
	sample->columns = g_ptr_array_new();
	for (size_t role = 0; role < G_N_ELEMENTS(roles); role++) {
		for (size_t index = 0; index < cp_study_count(study, roles[role]); index++) {
			g_ptr_array_add(sample->columns,
					(void *)cp_study_column(study, roles[role], index));
		}
	}
	sample->factors = g_new0(cp_factor, sample->columns->len);
	gather_rows(sample);
	if (!check_comparable(sample, error) || !read_factors(sample, warnings, error)) {
		return NULL;
	}
	if (sample->row_count < cp_study_row_count(study)) {
		cp_warn(warnings, "slices-averaged",
			"The %zu windows are parts of %zu runs, so each run counts once, with their mean.",
			cp_study_row_count(study), sample->row_count);
	}
	if (sample->clock) {
		set_times(sample);
	}
	set_groups(sample);
	return g_steal_pointer(&sample);
}

void cp_sample_free(cp_sample *sample)
{
	if (!sample) {
		return;
	}
	for (size_t index = 0; index < sample->columns->len; index++) {
		cp_factor_clear(&sample->factors[index]);
	}
	g_free(sample->factors);
	g_ptr_array_unref(sample->columns);
	g_free(sample->row_of_window);
	g_free(sample->first_windows);
	g_free(sample->window_counts);
	g_free(sample->configurations);
	cp_design_free(sample->design);
	g_free(sample);
}

const cp_study *cp_sample_study(const cp_sample *sample)
{
	return sample->study;
}

const cp_design *cp_sample_design(const cp_sample *sample)
{
	return sample->design;
}

size_t cp_sample_row_count(const cp_sample *sample)
{
	return sample->row_count;
}

size_t cp_sample_option_count(const cp_sample *sample)
{
	return cp_study_count(sample->study, CP_ROLE_OPTION);
}

size_t cp_sample_factor_count(const cp_sample *sample)
{
	return sample->columns->len;
}

const cp_factor *cp_sample_factor(const cp_sample *sample, size_t factor)
{
	return &sample->factors[factor];
}

const double *cp_sample_clock(const cp_sample *sample)
{
	return sample->clock;
}

double *cp_sample_values(const cp_sample *sample, const cp_column *column)
{
	const double *numbers = cp_column_numbers(column);
	double *values = g_new0(double, sample->row_count);

	for (size_t window = 0; window < cp_study_row_count(sample->study); window++) {
		const size_t row = sample->row_of_window[window];

		values[row] += numbers[window] / sample->window_counts[row];
	}
	return values;
}

size_t cp_sample_row_of_window(const cp_sample *sample, size_t window)
{
	return sample->row_of_window[window];
}

const size_t *cp_sample_configurations(const cp_sample *sample)
{
	return sample->configurations;
}

size_t cp_sample_parameter_count(const cp_sample *sample)
{
	size_t count = 1;

	for (size_t index = 0; index < sample->columns->len; index++) {
		const cp_factor *factor = &sample->factors[index];

		count += factor->is_continuous ? 1 : factor->level_count - 1;
	}
	return count;
}

double cp_sample_degrees_of_freedom(const cp_sample *sample)
{
	return (double)sample->independent_count - (double)cp_sample_parameter_count(sample);
}
