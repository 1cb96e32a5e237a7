/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/causal/estimate.h"
#include "analysis/rank/context.h"
#include "analysis/rank/results.h"
#include "base/parallel.h"

static gboolean is_forbidden(const GPtrArray *forbidden, const cp_factor *factor, size_t option,
			     size_t level)
{
	for (size_t index = 0; index < forbidden->len; index++) {
		const double *choice = forbidden->pdata[index];

		if (!isnan(choice[option]) &&
		    cp_factor_level_of(factor, choice[option]) == (int)level) {
			return TRUE;
		}
	}
	return FALSE;
}

static cp_setting *add_setting(const cp_rank_context *context, const GPtrArray *forbidden,
			       cp_level_change *found)
{
	const cp_factor *factor = cp_frame_factor(context->frame, found->option);
	cp_setting *setting = cp_setting_new(factor->name, factor->labels[found->level]);

	setting->factor = found->option;
	setting->design_value = factor->values[found->level];
	setting->is_held =
		cp_outcome_baseline(context->outcome)[found->option] == setting->design_value;
	setting->change = found->change;
	found->change.reason = NULL;
	setting->more_windows = found->gaps.more_windows;
	setting->windows = factor->window_counts[found->level];
	setting->failed = cp_support_failure_count(context->support, found->option, setting->value);
	setting->is_forbidden = is_forbidden(forbidden, factor, found->option, found->level);
	g_ptr_array_add(context->objective->settings, setting);
	return setting;
}

static void list_values_that_always_failed(const cp_rank_context *context, size_t option)
{
	const cp_factor *factor = cp_frame_factor(context->frame, option);
	const cp_column *failures =
		cp_table_lookup(cp_study_failures(cp_frame_study(context->frame)),
				cp_column_header(factor->column));

	for (size_t level = 0; !factor->is_continuous && level < cp_column_level_count(failures);
	     level++) {
		const char *value = cp_column_level(failures, level);
		cp_setting *setting;

		if (cp_column_find_level(factor->column, value) != CP_NO_LEVEL) {
			continue;
		}
		setting = cp_setting_new(factor->name, value);
		setting->factor = option;
		setting->failed = cp_support_failure_count(context->support, option, value);
		cp_change_refuse(&setting->change, "fails",
				 "Every window with %s=%s failed. Find out why.", factor->name,
				 value);
		g_ptr_array_add(context->objective->settings, setting);
	}
}

/* Advice to one significant digit claims no more precision than it has. */
static size_t round_up_roughly(double count)
{
	const double unit = pow(10, floor(log10(count)));

	return (size_t)(ceil(fmin(count, 1e9) / unit) * unit);
}

static void advise_more_windows(cp_setting *setting, double least_change_pct)
{
	const double growth = cp_growth_to_settle(&setting->change, least_change_pct);

	if (growth > 1) {
		setting->more_windows =
			round_up_roughly(fmin(setting->windows * (growth - 1), 1e9));
		setting->change.reason_code = "noisy";
		setting->change.reason = g_strdup_printf(
			"An effect that matters is still possible. About %zu more windows "
			"with this setting, and as many with the others, would settle it.",
			setting->more_windows);
	}
}

static void find_exceptions_of_option(size_t option, void *data)
{
	const cp_rank_context *context = data;

	for (size_t level = 0; level < cp_frame_factor(context->frame, option)->level_count;
	     level++) {
		cp_setting *setting = context->settings[option][level];
		g_autofree double *choice = cp_outcome_choice(context->outcome, option, level);

		cp_find_exceptions(context->inference, cp_rank_question(context, choice, NULL),
				   &setting->change, setting->exceptions);
	}
}

void cp_estimate_settings(cp_rank_context *context, const GPtrArray *forbidden)
{
	const size_t option_count = cp_frame_option_count(context->frame);
	const double least_pct = context->request->least_change_pct;
	g_autoptr(GArray) found =
		cp_inference_settings(context->inference, context->objective->goal, least_pct);
	cp_level_change *next = (cp_level_change *)found->data;

	context->settings = g_new(cp_setting **, option_count);
	for (size_t option = 0; option < option_count; option++) {
		const size_t level_count = cp_frame_factor(context->frame, option)->level_count;

		context->settings[option] = g_new(cp_setting *, level_count);
		for (size_t level = 0; level < level_count; level++) {
			context->settings[option][level] = add_setting(context, forbidden, next++);
			advise_more_windows(context->settings[option][level], least_pct);
			cp_count_own_windows(context->frame, context->settings[option][level]);
		}
		list_values_that_always_failed(context, option);
	}
	cp_parallel_for(context->request->threads, option_count, find_exceptions_of_option,
			context);
	cp_order_settings(context->objective);
}
