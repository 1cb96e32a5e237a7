/* SPDX-License-Identifier: MIT */
#include "analysis/repair/paths.h"

#include <math.h>

#include "analysis/stats/summary.h"

#define MAX_PATHS_SHOWN 8
#define LEAST_SHARE 0.03

static void add_step(GArray *steps, const cp_study *study, const cp_fault *fault,
		     const cp_column *event)
{
	const size_t row_count = cp_study_row_count(study);
	const double *counts = cp_column_numbers(event);
	g_autofree double *good_counts = g_new(double, row_count);
	cp_path_step step = {event, fault->row == CP_NO_ROW ? NAN : counts[fault->row], NAN};
	size_t good_count = 0;

	for (size_t place = (size_t)((1 - CP_HEALTHY_SHARE) * row_count); place < row_count;
	     place++) {
		if (!isnan(counts[fault->worst_first[place]])) {
			good_counts[good_count++] = counts[fault->worst_first[place]];
		}
	}
	step.usually = cp_quantile(good_counts, good_count, 0.5);
	g_array_append_val(steps, step);
}

static cp_path *add_path(GArray *paths, const cp_cause *cause, size_t objective, double part)
{
	const cp_path path = {
		.variable = cause->variable,
		.objective = objective,
		.share = part * cause->shares[objective],
		.steps = g_array_new(FALSE, FALSE, sizeof(cp_path_step)),
	};

	g_array_append_val(paths, path);
	return &g_array_index(paths, cp_path, paths->len - 1);
}

/* Trials have no events, so the mechanism is that of the windows alone. */
static void add_paths(GArray *paths, const cp_fault_model *model, const cp_fault *fault,
		      const GArray *causes, size_t objective)
{
	const cp_study *study = cp_dataset_study(model->dataset);
	const cp_frame *frame = cp_dataset_frame(model->dataset);
	const cp_gap *gap = &model->objectives[objective].gap;
	const double gain =
		cp_cost_value(gap->scale, gap->healthy) - cp_cost_value(gap->scale, gap->observed);
	g_autoptr(cp_mechanism) mechanism =
		cp_mechanism_new(frame, cp_study_objective(study, objective));
	g_autofree double *faulty = cp_point_choice(frame, model->space, NULL);

	for (size_t index = 0; index < causes->len; index++) {
		const cp_cause *cause = &g_array_index(causes, cp_cause, index);
		g_autofree double *mended = cp_choice_copy(frame, faulty);
		g_autoptr(GArray) mediators = NULL;
		double rest = 1;

		mended[cause->variable] = cp_factor_value_of(
			cp_frame_factor(frame, cause->variable), cause->healthy_value);
		mediators = cp_mechanism_mediators(mechanism, mended, faulty,
						   gain * cause->shares[objective]);
		for (size_t place = 0; place < mediators->len; place++) {
			const cp_mediator *mediator = &g_array_index(mediators, cp_mediator, place);
			cp_path *path = add_path(paths, cause, objective, mediator->share);

			for (size_t step = 0; step < mediator->upstream->len; step++) {
				add_step(path->steps, study, fault,
					 mediator->upstream->pdata[step]);
			}
			add_step(path->steps, study, fault, mediator->event);
			path->evidence = mediator->evidence;
			rest -= mediator->share;
		}
		add_path(paths, cause, objective, rest);
	}
}

static void clear_path(void *data)
{
	g_array_unref(((cp_path *)data)->steps);
}

static int compare_shares(const void *left, const void *right)
{
	const double difference = ((const cp_path *)right)->share - ((const cp_path *)left)->share;

	return (difference > 0) - (difference < 0);
}

GArray *cp_find_paths(const cp_fault_model *model, const cp_fault *fault, const GArray *causes)
{
	GArray *paths = g_array_new(FALSE, FALSE, sizeof(cp_path));

	g_array_set_clear_func(paths, clear_path);
	for (size_t objective = 0; causes->len > 0 && objective < model->count; objective++) {
		add_paths(paths, model, fault, causes, objective);
	}
	g_array_sort(paths, compare_shares);
	while (paths->len > MAX_PATHS_SHOWN ||
	       (paths->len > 0 &&
		g_array_index(paths, cp_path, paths->len - 1).share < LEAST_SHARE)) {
		g_array_remove_index(paths, paths->len - 1);
	}
	return paths;
}
