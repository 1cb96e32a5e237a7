/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/rank/context.h"
#include "analysis/rank/results.h"
#include "analysis/stats/sampling.h"

#define MAX_CANDIDATES 2000
/* Each configuration is predicted at the fixed variables of this many windows. */
#define FIXED_SAMPLES 8

static gboolean is_permitted(const cp_rank_context *context, size_t row)
{
	for (size_t option = 0; option < cp_frame_option_count(context->frame); option++) {
		const cp_factor *factor = cp_frame_factor(context->frame, option);
		const cp_setting *setting = context->settings[option][factor->levels[row]];

		if (factor->applies && !factor->applies[row]) {
			continue;
		}
		if (setting->is_forbidden || g_strcmp0(setting->change.reason_code, "fails") == 0) {
			return FALSE;
		}
	}
	return TRUE;
}

static double *options_of_row(const cp_frame *frame, size_t row)
{
	double *choice = cp_choice_new(frame);

	for (size_t option = 0; option < cp_frame_option_count(frame); option++) {
		const gboolean *applies = cp_frame_factor(frame, option)->applies;

		if (!applies || applies[row]) {
			choice[option] = cp_design_values(cp_frame_design(frame), option)[row];
		}
	}
	return choice;
}

/* A row for each configuration that ran: the set never holds one that may be impossible. */
static GArray *find_candidates(const cp_rank_context *context)
{
	const cp_frame *frame = context->frame;
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							   (GDestroyNotify)g_bytes_unref, NULL);
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(size_t));

	for (size_t row = 0; row < cp_frame_row_count(frame); row++) {
		GBytes *key = g_bytes_new_take(options_of_row(frame, row),
					       cp_frame_option_count(frame) * sizeof(double));

		if (g_hash_table_add(seen, key) && is_permitted(context, row)) {
			g_array_append_val(rows, row);
		}
	}
	if (rows->len > MAX_CANDIDATES) {
		g_autofree size_t *kept = cp_spread_rows(rows->len, MAX_CANDIDATES);

		cp_warn(context->warnings, "pareto-sampled",
			"The Pareto set was chosen from %d of the %u configurations.",
			MAX_CANDIDATES, rows->len);
		for (size_t index = 0; index < MAX_CANDIDATES; index++) {
			g_array_index(rows, size_t, index) =
				g_array_index(rows, size_t, kept[index]);
		}
		g_array_set_size(rows, MAX_CANDIDATES);
	}
	return rows;
}

/* Fills means[candidate * stride], with every candidate doing the same work. */
static void predict_candidates(const cp_rank_context *context, const GArray *rows, double *means,
			       size_t stride)
{
	const cp_frame *frame = context->frame;
	const cp_design *design = cp_frame_design(frame);
	const gboolean has_fixed = cp_frame_factor_count(frame) > cp_frame_option_count(frame);
	const size_t count = has_fixed ? MIN(FIXED_SAMPLES, cp_frame_row_count(frame)) : 1;
	g_autofree size_t *workloads = cp_spread_rows(cp_frame_row_count(frame), count);
	g_autoptr(cp_design) points =
		cp_design_select_rows(design, (size_t *)rows->data, rows->len);

	for (size_t index = 0; index < count; index++) {
		g_autoptr(cp_forecast) forecast = NULL;

		for (size_t factor = cp_frame_option_count(frame);
		     factor < cp_frame_factor_count(frame); factor++) {
			cp_design_force(points, factor,
					cp_design_values(design, factor)[workloads[index]]);
		}
		forecast = cp_forecast_new(cp_outcome_response(context->outcome), points);
		for (size_t candidate = 0; candidate < rows->len; candidate++) {
			means[candidate * stride] += cp_forecast_means(forecast)[candidate] / count;
		}
	}
}

/*
 * Whether one candidate makes another needless: it is as good on every objective, give or take a
 * change too small to matter, and better in the sum of its relative gains.
 */
static gboolean outdoes(const cp_rank_context *contexts, size_t count, const double *rival,
			const double *own)
{
	double total = 0;

	for (size_t index = 0; index < count; index++) {
		const cp_objective_ranking *objective = contexts[index].objective;
		const double sign = objective->goal == CP_GOAL_MAXIMIZE ? 1 : -1;
		const double gain = sign * (rival[index] - own[index]);
		const double size = fmax(fabs(rival[index]), fabs(own[index]));

		if (gain < -size * contexts[index].request->least_change_pct / 100) {
			return FALSE;
		}
		total += size > 0 ? gain / size : 0;
	}
	return total > 0;
}

static int compare_points(const void *left, const void *right, void *data)
{
	const cp_objective_ranking *first = data;
	const double lead = (*(const cp_pareto_point *const *)left)->means[0] -
			    (*(const cp_pareto_point *const *)right)->means[0];
	const int order = (lead > 0) - (lead < 0);

	return first->goal == CP_GOAL_MAXIMIZE ? -order : order;
}

void cp_find_pareto_set(const cp_rank_context *contexts, size_t count, cp_ranking *ranking)
{
	const cp_frame *frame = contexts->frame;
	g_autoptr(GArray) rows = find_candidates(contexts);
	g_autofree double *means = g_new0(double, rows->len *count + 1);
	g_autofree gboolean *is_out = g_new0(gboolean, rows->len);

	for (size_t index = 0; index < count; index++) {
		predict_candidates(&contexts[index], rows, means + index, count);
	}
	for (size_t own = 0; own < rows->len; own++) {
		g_autofree double *choice = options_of_row(frame, g_array_index(rows, size_t, own));
		cp_pareto_point *point;

		for (size_t rival = 0; !is_out[own] && rival < rows->len; rival++) {
			is_out[own] =
				!is_out[rival] && outdoes(contexts, count, means + rival * count,
							  means + own * count);
		}
		if (is_out[own]) {
			g_array_append_vals(ranking->dominated, means + own * count, count);
			continue;
		}
		point = g_new(cp_pareto_point, 1);
		point->config = cp_choice_to_config(frame, choice);
		point->means = g_memdup2(means + own * count, count * sizeof(double));
		point->windows = cp_count_windows_at(frame, choice);
		g_ptr_array_add(ranking->pareto, point);
	}
	g_ptr_array_sort_with_data(ranking->pareto, compare_points, contexts->objective);
}
