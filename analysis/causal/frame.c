/* SPDX-License-Identifier: MIT */
#include "analysis/causal/frame.h"

#include <math.h>

#include "analysis/causal/factor.h"
#include "analysis/stats/sampling.h"
#include "base/error.h"
#include "base/text.h"

#define LEAST_ROWS 6
#define MAX_LEVELS 1000
/* How many configurations beyond the parameters it takes to tell their own noise from effects. */
#define SPARE_CONFIGURATIONS 4

struct cp_frame {
	const cp_study *study;
	/* The cells of each factor, and the table that owns those that are not the study's. */
	GPtrArray *columns;
	cp_table *copies;
	size_t window_count;
	size_t option_count;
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
	const cp_frame *frame = data;
	const size_t left = *(const size_t *)left_window;
	const size_t right = *(const size_t *)right_window;
	int order = frame->clock ? compare_numbers(frame->clock[left], frame->clock[right]) : 0;

	for (size_t index = 0; !order && index < frame->columns->len; index++) {
		const int *levels = cp_column_levels(frame->columns->pdata[index]);

		order = compare_numbers(levels[left], levels[right]);
	}
	for (size_t index = 0; !order && index < cp_study_objective_count(frame->study); index++) {
		const double *values = cp_column_numbers(cp_study_objective(frame->study, index));

		order = compare_numbers(values[left], values[right]);
	}
	return order;
}

static char *configuration_key(const cp_frame *frame, size_t window)
{
	GString *key = g_string_new(NULL);

	for (size_t index = 0; index < frame->columns->len; index++) {
		g_string_append_printf(key, "%d ",
				       cp_column_levels(frame->columns->pdata[index])[window]);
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

static void gather_rows(cp_frame *frame, size_t *order)
{
	const size_t window_count = frame->window_count;
	const cp_column *runs = cp_table_lookup(cp_study_table(frame->study), "run");
	g_autoptr(GHashTable) configurations =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	frame->first_windows = g_new(size_t, window_count);
	frame->window_counts = g_new0(size_t, window_count);
	frame->configurations = g_new(size_t, window_count);
	g_qsort_with_data(order, window_count, sizeof(size_t), compare_windows, frame);
	for (size_t index = 0; index < window_count; index++) {
		const size_t window = order[index];
		const size_t configuration =
			number_of(configurations, configuration_key(frame, window),
				  g_hash_table_size(configurations));
		const size_t row =
			number_of(rows, run_key(runs, window, configuration), frame->row_count);

		if (row == frame->row_count) {
			frame->first_windows[row] = window;
			frame->configurations[row] = configuration;
			frame->row_count++;
		}
		frame->row_of_window[window] = row;
		frame->window_counts[row]++;
	}
}

static void set_times(cp_frame *frame)
{
	g_autofree size_t *times = g_new0(size_t, frame->row_count);

	for (size_t row = 1; row < frame->row_count; row++) {
		const gboolean is_tie = frame->clock[frame->first_windows[row]] ==
					frame->clock[frame->first_windows[row - 1]];

		times[row] = is_tie ? times[row - 1] : row;
	}
	cp_design_set_times(frame->design, times);
}

static double possible_configurations(const cp_frame *frame)
{
	double count = 1;

	for (size_t index = 0; index < frame->columns->len; index++) {
		count *= cp_column_level_count(frame->columns->pdata[index]);
	}
	return count;
}

/* A number for each row, which the rows of one run share. */
static size_t *number_runs(const cp_frame *frame)
{
	const cp_column *runs = cp_table_lookup(cp_study_table(frame->study), "run");
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	size_t *numbers = g_new(size_t, frame->row_count);

	for (size_t row = 0; row < frame->row_count; row++) {
		numbers[row] = number_of(known, run_key(runs, frame->first_windows[row], 0),
					 g_hash_table_size(known));
	}
	return numbers;
}

gboolean cp_frame_has_measurements(const cp_frame *frame)
{
	for (size_t index = 0; index < frame->columns->len; index++) {
		if (!frame->factors[index].is_setting) {
			return TRUE;
		}
	}
	return FALSE;
}

/*
 * Repeats of a configuration share whatever is peculiar to it, or to the time when they ran. But
 * where most configurations were run, each at many times, what is peculiar to one is its effect;
 * then only repeats in a row count as one group. Rows that agree in a measurement are no repeats,
 * and there the slices of a run, which stay apart, are the group.
 */
static void set_groups(cp_frame *frame)
{
	const size_t count = frame->row_count;
	const size_t distinct = cp_largest_index(frame->configurations, count) + 1;
	g_autofree size_t *stretches = g_new0(size_t, count);
	g_autofree size_t *runs = cp_frame_has_measurements(frame) ? number_runs(frame) : NULL;
	const size_t *groups = frame->clock ? stretches : NULL;
	gboolean is_replicated;

	for (size_t row = 1; row < count; row++) {
		stretches[row] = stretches[row - 1] +
				 (frame->configurations[row] != frame->configurations[row - 1]);
	}
	is_replicated = stretches[count - 1] + 1 >= 2 * distinct &&
			2.0 * distinct >= possible_configurations(frame);
	if (!is_replicated && distinct >= cp_frame_parameter_count(frame) + SPARE_CONFIGURATIONS) {
		groups = frame->configurations;
	}
	groups = runs ? runs : groups;
	frame->independent_count = groups ? cp_largest_index(groups, count) + 1 : count;
	if (frame->independent_count < count) {
		cp_design_set_groups(frame->design, groups);
	}
}

static gboolean check_comparable(const cp_frame *frame, GError **error)
{
	const size_t window_count = cp_study_row_count(frame->study);
	gboolean varies = FALSE;

	if (cp_frame_option_count(frame) == 0) {
		return cp_fail_input(
			error,
			"Found %zu window%s but no options, so there is nothing to rank. Give each "
			"window a configuration such as threads=4, or name a table's columns with "
			"--option.",
			window_count, cp_plural(window_count));
	}
	for (size_t index = 0; index < cp_frame_option_count(frame); index++) {
		varies |= cp_column_level_count(frame->columns->pdata[index]) > 1;
	}
	if (!varies) {
		return cp_fail_input(
			error,
			"Found %zu usable window%s with only one configuration, so there is nothing "
			"to compare. Vary an option between windows; `causalperf record --vary "
			"NAME=A,B` does that.",
			window_count, cp_plural(window_count));
	}
	if (frame->row_count < LEAST_ROWS) {
		return cp_fail_input(
			error,
			"Found only %zu %s, too few to tell an effect from noise. Record at least %d, "
			"and about 10 for each value of each option.",
			frame->row_count,
			frame->row_count < window_count
				? "independent runs (the slices of a run count once)"
				: "usable windows",
			LEAST_ROWS);
	}
	return TRUE;
}

static void warn_of_quantities(const cp_frame *frame, cp_warnings *warnings)
{
	for (size_t index = 0; index < frame->columns->len; index++) {
		const cp_factor *factor = &frame->factors[index];

		if (factor->is_option && factor->is_continuous) {
			cp_warn(warnings, "many-values",
				"%s has %zu different values, so it is ranked at %zu of them. If it "
				"describes the work and cannot be tuned, say so with --fixed %s "
				"(for the sink: fixed=[%s]).",
				factor->name, cp_column_level_count(factor->column),
				factor->level_count, factor->name, factor->name);
		}
	}
}

gboolean cp_frame_check_size(const cp_frame *frame, GError **error)
{
	const cp_factor *largest = &frame->factors[0];
	size_t level_count = 0;

	for (size_t index = 0; index < frame->columns->len; index++) {
		const cp_factor *factor = &frame->factors[index];

		level_count += factor->level_count;
		largest = factor->level_count > largest->level_count ? factor : largest;
	}
	return level_count <= MAX_LEVELS ||
	       cp_fail_input(
		       error,
		       "The options and fixed variables have %zu values in all, and the limit "
		       "is %d. %s alone has %zu: leave it out, or group its values.",
		       level_count, MAX_LEVELS, largest->name, largest->level_count);
}

static gboolean has_value(const cp_column *column, size_t window)
{
	return cp_column_get_type(column) == CP_COLUMN_TEXT
		       ? cp_column_levels(column)[window] != CP_NO_LEVEL
		       : !isnan(cp_column_numbers(column)[window]);
}

static size_t *list_windows(cp_frame *frame, const GPtrArray *columns, const gboolean *is_wanted)
{
	const size_t count = cp_study_row_count(frame->study);
	size_t *windows = g_new(size_t, count);

	frame->row_of_window = g_new(size_t, count);
	for (size_t window = 0; window < count; window++) {
		gboolean is_kept = !is_wanted || is_wanted[window];

		for (size_t index = 0; is_kept && index < columns->len; index++) {
			is_kept = has_value(columns->pdata[index], window);
		}
		frame->row_of_window[window] = CP_NOT_IN_FRAME;
		if (is_kept) {
			windows[frame->window_count++] = window;
		}
	}
	return windows;
}

/* A column whose levels are those of the frame's windows, and those of the space if there is one.
 */
static const cp_column *cells_of(cp_frame *frame, const cp_column *column, const size_t *windows,
				 const cp_space *space)
{
	const size_t count = cp_study_row_count(frame->study);
	const int variable = space ? cp_space_find(space, cp_column_name(column)) : -1;
	const size_t offered = variable < 0 ? 0 : cp_space_value_count(space, variable);
	cp_column *copy;

	if (offered == 0 && frame->window_count == count &&
	    cp_column_get_type(column) == CP_COLUMN_TEXT) {
		return column;
	}
	while (cp_table_row_count(frame->copies) < count + offered) {
		cp_table_add_row(frame->copies);
	}
	copy = cp_table_ensure_column(frame->copies, cp_column_header(column), CP_COLUMN_TEXT);
	cp_column_set_role(copy, cp_column_role(column));
	for (size_t index = 0; index < frame->window_count; index++) {
		cp_column_copy_cell(copy, windows[index], column, windows[index]);
	}
	for (size_t level = 0; level < offered; level++) {
		cp_column_set_text(copy, count + level,
				   cp_space_value(space, variable, (int)level));
	}
	cp_column_normalize_levels(copy);
	return copy;
}

static GPtrArray *list_settings(const cp_study *study)
{
	static const cp_role roles[] = {CP_ROLE_OPTION, CP_ROLE_FIXED};
	GPtrArray *columns = g_ptr_array_new();

	for (size_t role = 0; role < G_N_ELEMENTS(roles); role++) {
		for (size_t index = 0; index < cp_study_count(study, roles[role]); index++) {
			g_ptr_array_add(columns,
					(void *)cp_study_column(study, roles[role], index));
		}
	}
	return columns;
}

static cp_frame *build(const cp_study *study, const GPtrArray *columns, const gboolean *is_wanted,
		       const cp_space *space)
{
	g_autoptr(GPtrArray) settings = list_settings(study);
	cp_frame *frame = g_new0(cp_frame, 1);
	g_autofree size_t *windows = NULL;

	columns = columns ? columns : settings;
	frame->study = study;
	frame->clock = find_clock(study);
	frame->columns = g_ptr_array_new();
	frame->copies = cp_table_new();
	frame->factors = g_new0(cp_factor, columns->len);
	windows = list_windows(frame, columns, is_wanted);
	if (frame->window_count == 0) {
		cp_frame_free(frame);
		return NULL;
	}
	for (size_t index = 0; index < columns->len; index++) {
		g_ptr_array_add(frame->columns,
				(void *)cells_of(frame, columns->pdata[index], windows, space));
	}
	gather_rows(frame, windows);
	frame->design = cp_design_new(frame->row_count);
	for (size_t index = 0; index < columns->len; index++) {
		cp_factor *factor = &frame->factors[index];

		factor->column = columns->pdata[index];
		factor->cells = frame->columns->pdata[index];
		factor->name = cp_study_label(study, factor->column);
		cp_factor_read(factor, frame->first_windows, frame->window_counts, frame->design);
		frame->option_count += factor->is_option;
	}
	if (frame->clock) {
		set_times(frame);
	}
	set_groups(frame);
	return frame;
}

cp_frame *cp_frame_of(const cp_study *study, const GPtrArray *columns, const gboolean *is_wanted)
{
	return build(study, columns, is_wanted, NULL);
}

cp_frame *cp_frame_new_over(const cp_study *study, const cp_space *space, GError **error)
{
	g_autoptr(cp_frame) frame = build(study, NULL, NULL, space);

	return cp_frame_check_size(frame, error) ? g_steal_pointer(&frame) : NULL;
}

cp_frame *cp_frame_new(const cp_study *study, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_frame) frame = cp_frame_of(study, NULL, NULL);

	if (!check_comparable(frame, error) || !cp_frame_check_size(frame, error)) {
		return NULL;
	}
	warn_of_quantities(frame, warnings);
	if (frame->row_count < frame->window_count) {
		cp_warn(warnings, "slices-averaged",
			"The %zu windows are parts of %zu runs, so each run counts once, with their mean.",
			frame->window_count, frame->row_count);
	}
	return g_steal_pointer(&frame);
}

void cp_frame_free(cp_frame *frame)
{
	if (frame) {
		for (size_t index = 0; index < frame->columns->len; index++) {
			cp_factor_clear(&frame->factors[index]);
		}
		g_free(frame->factors);
		g_ptr_array_unref(frame->columns);
		cp_table_free(frame->copies);
		g_free(frame->row_of_window);
		g_free(frame->first_windows);
		g_free(frame->window_counts);
		g_free(frame->configurations);
		cp_design_free(frame->design);
		g_free(frame);
	}
}

const cp_study *cp_frame_study(const cp_frame *frame)
{
	return frame->study;
}

const cp_design *cp_frame_design(const cp_frame *frame)
{
	return frame->design;
}

size_t cp_frame_row_count(const cp_frame *frame)
{
	return frame->row_count;
}

size_t cp_frame_independent_count(const cp_frame *frame)
{
	return frame->independent_count;
}

size_t cp_frame_window_count(const cp_frame *frame)
{
	return frame->window_count;
}

size_t cp_frame_option_count(const cp_frame *frame)
{
	return frame->option_count;
}

size_t cp_frame_factor_count(const cp_frame *frame)
{
	return frame->columns->len;
}

const cp_factor *cp_frame_factor(const cp_frame *frame, size_t factor)
{
	return &frame->factors[factor];
}

const double *cp_frame_clock(const cp_frame *frame)
{
	return frame->clock;
}

double *cp_frame_values(const cp_frame *frame, const cp_column *column)
{
	const double *numbers = cp_column_numbers(column);
	double *values = g_new0(double, frame->row_count);

	for (size_t window = 0; window < cp_study_row_count(frame->study); window++) {
		const size_t row = frame->row_of_window[window];

		if (row != CP_NOT_IN_FRAME) {
			values[row] += numbers[window] / frame->window_counts[row];
		}
	}
	return values;
}

size_t cp_frame_row_of_window(const cp_frame *frame, size_t window)
{
	return frame->row_of_window[window];
}

const size_t *cp_frame_configurations(const cp_frame *frame)
{
	return frame->configurations;
}

size_t cp_frame_parameter_count(const cp_frame *frame)
{
	size_t count = 1;

	for (size_t index = 0; index < frame->columns->len; index++) {
		const cp_factor *factor = &frame->factors[index];

		count += factor->is_continuous ? 1 : factor->level_count - 1;
	}
	return count;
}

double cp_frame_degrees_of_freedom(const cp_frame *frame)
{
	return (double)frame->independent_count - (double)cp_frame_parameter_count(frame);
}
