/* SPDX-License-Identifier: MIT */
#include "analysis/causal/frame.h"

#include <math.h>

#include "analysis/causal/factor.h"
#include "analysis/causal/repeats.h"
#include "analysis/causal/stand-ins.h"
#include "analysis/stats/sampling.h"
#include "base/numerics.h"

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
	/* Whether all but the design is another frame's. */
	gboolean is_borrowed;
};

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

/* For each of the windows, a number from 0 that they share if all their factors are equal. */
static size_t *number_configurations(const cp_frame *frame, const size_t *windows)
{
	g_autoptr(cp_design) keys = cp_design_new(frame->window_count);
	g_autofree double *values = g_new(double, frame->window_count);

	for (size_t factor = 0; factor < frame->columns->len; factor++) {
		const int *levels = cp_column_levels(frame->columns->pdata[factor]);

		for (size_t index = 0; index < frame->window_count; index++) {
			values[index] = levels[windows[index]];
		}
		cp_design_add_numbers(keys, values);
	}
	return cp_design_strata(keys);
}

/* The same for windows of one run, and unless that is NULL of one configuration. */
static size_t *number_runs(const cp_frame *frame, const size_t *windows, size_t count,
			   const size_t *configurations)
{
	const cp_column *runs = cp_table_bookkeeping(cp_study_table(frame->study), "run");
	g_autoptr(cp_design) keys = cp_design_new(count);
	g_autofree double *values = g_new(double, count);

	for (size_t index = 0; index < count; index++) {
		values[index] = runs && !cp_column_is_missing(runs, windows[index])
					? (double)cp_study_batches(frame->study,
								   CP_BATCH_RUN)[windows[index]]
					: -1.0 - (double)index;
	}
	cp_design_add_numbers(keys, values);
	if (configurations) {
		for (size_t index = 0; index < count; index++) {
			values[index] = (double)configurations[index];
		}
		cp_design_add_numbers(keys, values);
	}
	return cp_design_strata(keys);
}

static void sort_windows(cp_frame *frame, size_t *order)
{
	for (size_t index = 1; index < frame->window_count; index++) {
		if (compare_windows(&order[index - 1], &order[index], frame) > 0) {
			g_qsort_with_data(order, frame->window_count, sizeof(size_t),
					  compare_windows, frame);
			return;
		}
	}
}

static void gather_rows(cp_frame *frame, size_t *order)
{
	const size_t window_count = frame->window_count;
	g_autofree size_t *configurations = NULL;
	g_autofree size_t *rows = NULL;

	frame->first_windows = g_new(size_t, window_count);
	frame->window_counts = g_new0(size_t, window_count);
	frame->configurations = g_new(size_t, window_count);
	sort_windows(frame, order);
	configurations = number_configurations(frame, order);
	rows = number_runs(frame, order, window_count, configurations);
	for (size_t index = 0; index < window_count; index++) {
		const size_t window = order[index];
		const size_t row = rows[index];

		if (row == frame->row_count) {
			frame->first_windows[row] = window;
			frame->configurations[row] = configurations[index];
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

gboolean cp_frame_has_measurements(const cp_frame *frame)
{
	for (size_t index = 0; index < frame->columns->len; index++) {
		if (!frame->factors[index].is_setting) {
			return TRUE;
		}
	}
	return FALSE;
}

size_t *cp_frame_batches(const cp_frame *frame, cp_batch_depth depth)
{
	const size_t *of_window = cp_study_batches(frame->study, depth);
	g_autofree size_t *known = g_new0(size_t, cp_study_row_count(frame->study));
	size_t *batches = g_new(size_t, frame->row_count);
	size_t count = 0;

	for (size_t row = 0; row < frame->row_count; row++) {
		size_t *number = &known[of_window[frame->first_windows[row]]];

		*number = *number ? *number : ++count;
		batches[row] = *number - 1;
	}
	return batches;
}

/* One value for all the rows where a quantity does not apply would make them a single group. */
static size_t *set_idle_rows_apart(const cp_frame *frame, const size_t *configurations)
{
	g_autofree size_t *known = g_new0(size_t, frame->row_count);
	size_t *numbers = g_new(size_t, frame->row_count);
	size_t count = 0;

	for (size_t row = 0; row < frame->row_count; row++) {
		size_t *number = &known[configurations[row]];
		gboolean is_idle = FALSE;

		for (size_t index = 0; index < frame->columns->len; index++) {
			const cp_factor *factor = &frame->factors[index];

			is_idle |= !isnan(factor->idle_value) && !factor->applies[row];
		}
		*number = *number && !is_idle ? *number : ++count;
		numbers[row] = *number - 1;
	}
	return numbers;
}

/* Rows that agree in a measurement are no repeats; there the slices of a run are the group. */
static void set_groups(cp_frame *frame, const size_t *filled_in)
{
	g_autofree size_t *batches = cp_frame_batches(frame, CP_BATCH_TRACE);
	g_autofree size_t *apart = filled_in ? set_idle_rows_apart(frame, filled_in) : NULL;
	g_autofree size_t *groups = NULL;
	cp_repeats repeats = {
		.row_count = frame->row_count,
		.configurations = frame->configurations,
		.filled_in = apart,
		.batches = batches,
		.is_in_time_order = frame->clock != NULL,
		.possible_count = 1,
		.parameter_count = cp_frame_parameter_count(frame),
	};

	for (size_t index = 0; index < frame->columns->len; index++) {
		repeats.possible_count *=
			(double)cp_column_level_count(frame->columns->pdata[index]);
	}
	groups = cp_frame_has_measurements(frame)
			 ? number_runs(frame, frame->first_windows, frame->row_count, NULL)
			 : cp_group_repeats(&repeats);
	frame->independent_count =
		groups ? cp_largest_index(groups, frame->row_count) + 1 : frame->row_count;
	if (frame->independent_count < frame->row_count) {
		cp_design_set_groups(frame->design, groups);
	}
}

static size_t *list_windows(cp_frame *frame, const GPtrArray *columns, const gboolean *is_wanted)
{
	const size_t count = cp_study_row_count(frame->study);
	size_t *windows = g_new(size_t, count);

	frame->row_of_window = g_new(size_t, count);
	for (size_t window = 0; window < count; window++) {
		gboolean is_kept = !is_wanted || is_wanted[window];

		for (size_t index = 0; is_kept && index < columns->len; index++) {
			is_kept = !cp_column_is_missing(columns->pdata[index], window);
		}
		frame->row_of_window[window] = CP_NOT_IN_FRAME;
		if (is_kept) {
			windows[frame->window_count++] = window;
		}
	}
	return windows;
}

static gboolean is_conditional(const cp_frame *frame, const cp_column *column)
{
	const cp_role role = cp_column_role(column);

	return (role == CP_ROLE_OPTION || role == CP_ROLE_FIXED) &&
	       cp_structure_is_conditional(cp_study_structure(frame->study),
					   cp_column_name(column));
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

	if (offered == 0 && frame->window_count == count && !is_conditional(frame, column) &&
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

static void read_factor(cp_frame *frame, size_t index, const cp_column *column, gboolean is_search)
{
	cp_factor *factor = &frame->factors[index];

	factor->column = column;
	factor->cells = frame->columns->pdata[index];
	factor->name = cp_study_label(frame->study, column);
	factor->idle_value = NAN;
	if (is_conditional(frame, column)) {
		const cp_row_layout layout = {cp_study_row_count(frame->study),
					      frame->row_of_window, frame->row_count,
					      frame->first_windows};

		cp_give_stand_ins(factor, frame->columns->pdata[index], &layout, is_search);
	}
	cp_factor_read(factor, frame->first_windows, frame->window_counts, frame->design);
	frame->option_count += factor->is_option;
}

static gboolean has_stand_ins(const cp_frame *frame)
{
	for (size_t index = 0; index < frame->columns->len; index++) {
		if (frame->factors[index].applies) {
			return TRUE;
		}
	}
	return FALSE;
}

static cp_frame *build(const cp_study *study, const GPtrArray *columns, const gboolean *is_wanted,
		       const cp_space *space, gboolean is_search)
{
	g_autoptr(GPtrArray) settings = list_settings(study);
	cp_frame *frame = g_new0(cp_frame, 1);
	g_autofree size_t *windows = NULL;
	size_t *filled_in;

	columns = columns ? columns : settings;
	frame->study = study;
	frame->clock = cp_study_clock(study);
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
	cp_numerics_expect(frame->window_count);
	gather_rows(frame, windows);
	frame->design = cp_design_new(frame->row_count);
	for (size_t index = 0; index < columns->len; index++) {
		read_factor(frame, index, columns->pdata[index], is_search);
	}
	if (frame->clock) {
		set_times(frame);
	}
	filled_in = has_stand_ins(frame) ? cp_design_strata(frame->design) : NULL;
	set_groups(frame, filled_in);
	if (filled_in) {
		g_free(frame->configurations);
		frame->configurations = filled_in;
	}
	return frame;
}

cp_frame *cp_frame_of(const cp_study *study, const GPtrArray *columns, const gboolean *is_wanted)
{
	return build(study, columns, is_wanted, NULL, FALSE);
}

cp_frame *cp_frame_over(const cp_study *study, const cp_space *space)
{
	return build(study, NULL, NULL, space, TRUE);
}

cp_frame *cp_frame_ungrouped(const cp_frame *frame)
{
	cp_frame *view = g_memdup2(frame, sizeof(*frame));

	view->is_borrowed = TRUE;
	view->design = cp_design_copy(frame->design);
	view->independent_count = frame->row_count;
	cp_design_set_groups(view->design, NULL);
	return view;
}

void cp_frame_free(cp_frame *frame)
{
	if (frame && !frame->is_borrowed) {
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
	}
	if (frame) {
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
