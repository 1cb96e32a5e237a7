/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/causal/estimate.h"
#include "analysis/rank/inquiry.h"
#include "analysis/rank/results.h"
#include "base/parallel.h"

typedef struct {
	size_t option;
	size_t level;
} setting_address;

typedef struct {
	const cp_inquiry *inquiry;
	GArray *addresses;
} estimation;

double *cp_inquiry_choice(const cp_inquiry *inquiry, size_t option, size_t level)
{
	double *choice = cp_choice_copy(inquiry->frame, cp_outcome_baseline(inquiry->outcome));

	choice[option] = cp_frame_factor(inquiry->frame, option)->values[level];
	return choice;
}

cp_change cp_inquiry_change(const cp_inquiry *inquiry, const double *choice, const double *versus,
			    size_t *more_windows)
{
	cp_change change = cp_outcome_change(inquiry->outcome, choice, versus);
	const size_t more = cp_support_check(
		inquiry->support, choice, versus ? versus : cp_outcome_baseline(inquiry->outcome),
		inquiry->is_unsteady, &change);

	if (more_windows) {
		*more_windows = more;
	}
	return change;
}

static void estimate_setting(size_t index, void *data)
{
	const estimation *work = data;
	const cp_inquiry *inquiry = work->inquiry;
	const setting_address *at = &g_array_index(work->addresses, setting_address, index);
	cp_setting *setting = inquiry->settings[at->option][at->level];
	g_autofree double *choice = cp_inquiry_choice(inquiry, at->option, at->level);

	setting->change = cp_inquiry_change(inquiry, choice, NULL, &setting->more_windows);
}

static void weigh_option(size_t option, void *inquiry)
{
	cp_weigh_option(inquiry, option);
}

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

static void list_settings(cp_inquiry *inquiry, size_t option, const GPtrArray *forbidden,
			  GArray *addresses)
{
	const cp_factor *factor = cp_frame_factor(inquiry->frame, option);

	inquiry->settings[option] = g_new(cp_setting *, factor->level_count);
	for (size_t level = 0; level < factor->level_count; level++) {
		const setting_address address = {option, level};
		cp_setting *setting = cp_setting_new(factor->name, factor->labels[level]);

		setting->windows = factor->window_counts[level];
		setting->failed =
			cp_support_failure_count(inquiry->support, option, setting->value);
		setting->is_forbidden = is_forbidden(forbidden, factor, option, level);
		inquiry->settings[option][level] = setting;
		g_ptr_array_add(inquiry->objective->settings, setting);
		g_array_append_val(addresses, address);
	}
}

static void list_values_that_always_failed(const cp_inquiry *inquiry, size_t option)
{
	const cp_factor *factor = cp_frame_factor(inquiry->frame, option);
	const cp_column *failures =
		cp_table_lookup(cp_study_failures(cp_frame_study(inquiry->frame)),
				cp_column_header(factor->column));

	for (size_t level = 0; !factor->is_continuous && level < cp_column_level_count(failures);
	     level++) {
		const char *value = cp_column_level(failures, level);
		cp_setting *setting;

		if (cp_column_find_level(factor->column, value) != CP_NO_LEVEL) {
			continue;
		}
		setting = cp_setting_new(factor->name, value);
		setting->failed = cp_support_failure_count(inquiry->support, option, value);
		cp_change_refuse(&setting->change, "fails",
				 "Every window with %s=%s failed. Find out why.", factor->name,
				 value);
		g_ptr_array_add(inquiry->objective->settings, setting);
	}
}

/* Advice to one significant digit claims no more precision than it has. */
static size_t round_up_roughly(double count)
{
	const double unit = pow(10, floor(log10(count)));

	return (size_t)(ceil(fmin(count, 1e9) / unit) * unit);
}

static void judge_settings(const cp_inquiry *inquiry)
{
	const GPtrArray *settings = inquiry->objective->settings;
	const double least_pct = inquiry->request->least_change_pct;
	g_autofree cp_change **changes = g_new(cp_change *, settings->len);

	for (size_t index = 0; index < settings->len; index++) {
		changes[index] = &((cp_setting *)settings->pdata[index])->change;
	}
	cp_pass_verdicts(changes, settings->len, inquiry->objective->goal, least_pct);
	for (size_t index = 0; index < settings->len; index++) {
		cp_setting *setting = settings->pdata[index];
		const double growth = cp_growth_to_settle(&setting->change, least_pct);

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
}

void cp_estimate_settings(cp_inquiry *inquiry, const GPtrArray *forbidden)
{
	const size_t option_count = cp_frame_option_count(inquiry->frame);
	g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(setting_address));
	estimation work = {inquiry, addresses};

	inquiry->settings = g_new(cp_setting **, option_count);
	for (size_t option = 0; option < option_count; option++) {
		list_settings(inquiry, option, forbidden, addresses);
		list_values_that_always_failed(inquiry, option);
	}
	cp_parallel_for(inquiry->request->threads, addresses->len, estimate_setting, &work);
	if (inquiry->request->estimator > CP_RANK_G_FORMULA) {
		cp_parallel_for(inquiry->request->threads, option_count, weigh_option, inquiry);
	}
	judge_settings(inquiry);
	cp_order_settings(inquiry->objective);
}
