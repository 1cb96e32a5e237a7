/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/rank/context.h"
#include "analysis/rank/results.h"
#include "analysis/rank/scale.h"
#include "base/parallel.h"
#include "base/text.h"

/* Enough for a smooth line, and for the ends of a range to within a twentieth of the axis. */
#define STEP_COUNT 24
/* A curve costs as much as fifty settings, so only the options that matter most get one. */
#define MAX_CURVES 9
/* Of fewer numbers, the table of settings shows all that a curve would. */
#define LEAST_LEVELS 5

/*
 * The points that the others are held against: that with the largest gain, and that with the
 * largest that is sure. The first is often beside a cliff, where hardly anything can be told from
 * it.
 */
enum {
	BEST,
	SUREST,
	LEADER_COUNT
};

typedef struct {
	const cp_rank_context *context;
	size_t option;
	const cp_factor *factor;
	cp_curve *curve;
	size_t leaders[LEADER_COUNT];
	/* For each point, the change from each leader to it. */
	cp_change (*losses)[LEADER_COUNT];
	/* A value that may not help at all is not advised over one that surely does. */
	gboolean surest_stands_in;
} curve_task;

static cp_curve_point *point_of(const curve_task *task, size_t index)
{
	return &g_array_index(task->curve->points, cp_curve_point, index);
}

static const cp_setting *level_of(const curve_task *task, double design_value)
{
	return task->context
		->settings[task->option][cp_factor_level_of(task->factor, design_value)];
}

/* Its levels are sorted. Where two are one number, as 3.1 and 3.10 are, they are names. */
static gboolean has_numeric_levels(const cp_factor *factor)
{
	double last = -INFINITY;

	for (size_t level = 0; level < factor->level_count; level++) {
		double number;

		if (!cp_parse_number(factor->labels[level], &number) || number <= last) {
			return FALSE;
		}
		last = number;
	}
	return factor->level_count >= LEAST_LEVELS;
}

static void lay_out_levels(const curve_task *task)
{
	for (size_t level = 0; level < task->factor->level_count; level++) {
		cp_curve_point point = {.design_value = task->factor->values[level]};

		cp_parse_number(task->factor->labels[level], &point.value);
		point.change = level_of(task, point.design_value)->change;
		point.change.reason = NULL;
		g_array_append_val(task->curve->points, point);
	}
}

static void estimate_point(size_t index, void *data)
{
	const curve_task *task = data;
	cp_curve_point *point = point_of(task, index);
	g_autofree double *choice = cp_rank_choice(task->context, task->option, point->value);

	point->change = cp_inference_change(task->context->inference, choice, NULL, NULL);
	cp_change_clear(&point->change);
}

static void lay_out_steps(curve_task *task, const cp_value_scale *scale)
{
	double last = -INFINITY;

	for (int step = 0; step <= STEP_COUNT; step++) {
		const double round = cp_value_scale_round(
			scale, cp_value_scale_at(scale, (double)step / STEP_COUNT),
			cp_value_scale_at(scale, (step - 0.5) / STEP_COUNT),
			cp_value_scale_at(scale, (step + 0.5) / STEP_COUNT));
		const double value = step == 0            ? scale->least
				     : step == STEP_COUNT ? scale->most
							  : round;
		const cp_curve_point point = {.value = value, .design_value = value};

		if (value > last) {
			g_array_append_val(task->curve->points, point);
			last = value;
		}
	}
	task->curve->is_continuous = TRUE;
	task->curve->is_logarithmic = scale->is_logarithmic;
	cp_parallel_for(task->context->request->threads, task->curve->points->len, estimate_point,
			task);
}

static void estimate_loss(size_t index, void *data)
{
	const curve_task *task = data;
	const cp_rank_context *context = task->context;
	g_autofree double *choice =
		cp_rank_choice(context, task->option, point_of(task, index)->design_value);

	for (int leader = 0; leader < LEADER_COUNT; leader++) {
		g_autofree double *versus = cp_rank_choice(
			context, task->option, point_of(task, task->leaders[leader])->design_value);

		task->losses[index][leader] =
			leader > 0 && task->leaders[leader] == task->leaders[BEST]
				? task->losses[index][BEST]
				: cp_outcome_change(context->outcome, choice, versus);
	}
}

/* The windows that ran with a value from that of one point to that of another. */
static size_t count_windows(const curve_task *task, size_t first, size_t last)
{
	const cp_frame *frame = task->context->frame;
	const double *values = cp_design_values(cp_frame_design(frame), task->option);
	const gboolean *applies = task->factor->applies;
	size_t count = 0;

	for (size_t window = 0; window < cp_study_row_count(cp_frame_study(frame)); window++) {
		const size_t row = cp_frame_row_of_window(frame, window);

		count += row != CP_NOT_IN_FRAME && (!applies || applies[row]) &&
			 values[row] >= point_of(task, first)->design_value &&
			 values[row] <= point_of(task, last)->design_value;
	}
	return count;
}

static gboolean is_allowed(const curve_task *task, size_t index)
{
	const cp_curve_point *point = point_of(task, index);

	return point->change.verdict != CP_VERDICT_UNSUPPORTED &&
	       !level_of(task, point->design_value)->is_forbidden;
}

/* Across a gap in the values that ran, the curve is only the model's guess. */
static gboolean may_be_advised(const curve_task *task, size_t index)
{
	return is_allowed(task, index) &&
	       count_windows(task, MAX(index, 1) - 1,
			     MIN(index + 1, task->curve->points->len - 1)) > 0;
}

/* Whether a loss is less than matters, or than so many standard errors. */
static gboolean is_slight(const curve_task *task, const cp_change *change, double score)
{
	const double loss = -cp_change_gain(change, task->context->objective->goal);

	return loss <= score * change->standard_error ||
	       cp_change_pct(change, loss) < task->context->request->least_change_pct;
}

static gboolean is_as_good(const curve_task *task, size_t index)
{
	return is_allowed(task, index) &&
	       is_slight(task, &task->losses[index][BEST], CP_DISTINCT_SCORE) &&
	       is_slight(task, &task->losses[index][SUREST], CP_DISTINCT_SCORE);
}

static gboolean surely_helps(const curve_task *task, size_t index)
{
	const cp_change *change = &point_of(task, index)->change;

	return cp_change_gain(change, task->context->objective->goal) > 0 &&
	       change->low * change->high > 0;
}

/* Roundness may cost what is too small to matter, but neither what is in doubt nor certainty. */
static gboolean may_be_rounded_to(const curve_task *task, size_t index)
{
	return !task->surest_stands_in && is_slight(task, &task->losses[index][BEST], 0) &&
	       may_be_advised(task, index) &&
	       (surely_helps(task, index) || !surely_helps(task, task->leaders[BEST]));
}

/* The first and the last of the points around the best that all pass a test. */
static void find_stretch(const curve_task *task, gboolean (*passes)(const curve_task *, size_t),
			 size_t *first, size_t *last)
{
	*first = *last = task->leaders[BEST];
	while (*first > 0 && passes(task, *first - 1)) {
		--*first;
	}
	while (*last + 1 < task->curve->points->len && passes(task, *last + 1)) {
		++*last;
	}
}

static gboolean find_leaders(curve_task *task)
{
	double most[LEADER_COUNT] = {-INFINITY, -INFINITY};

	for (size_t index = 0; index < task->curve->points->len; index++) {
		const cp_change *change = &point_of(task, index)->change;
		const double gain = cp_change_gain(change, task->context->objective->goal);
		const double gains[] = {gain,
					gain - CP_DISTINCT_SCORE * fmax(change->standard_error, 0)};

		for (int leader = 0; leader < LEADER_COUNT; leader++) {
			if (gains[leader] > most[leader] && may_be_advised(task, index)) {
				most[leader] = gains[leader];
				task->leaders[leader] = index;
			}
		}
	}
	task->surest_stands_in = !surely_helps(task, task->leaders[BEST]) &&
				 surely_helps(task, task->leaders[SUREST]);
	if (task->surest_stands_in) {
		task->leaders[BEST] = task->leaders[SUREST];
	}
	return most[BEST] > -INFINITY;
}

/* As one more of the family of settings, whose own verdicts stay. */
static void judge_among_settings(const cp_rank_context *context, cp_change *change)
{
	const GPtrArray *settings = context->objective->settings;
	g_autofree cp_change *copies = g_new(cp_change, settings->len);
	g_autofree cp_change **family = g_new(cp_change *, settings->len + 1);

	for (size_t index = 0; index < settings->len; index++) {
		copies[index] = ((const cp_setting *)settings->pdata[index])->change;
		copies[index].reason = NULL;
		family[index] = &copies[index];
	}
	family[settings->len] = change;
	cp_pass_verdicts(family, settings->len + 1, context->objective->goal,
			 context->request->least_change_pct);
	for (size_t index = 0; index < settings->len; index++) {
		cp_change_clear(&copies[index]);
	}
}

/* The setting of an option at a value, which is added if the objective lacks it. */
static cp_setting *ensure_setting(const cp_rank_context *context, size_t option, double value)
{
	g_autofree double *choice = cp_rank_choice(context, option, value);
	GPtrArray *settings = context->objective->settings;
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];
	cp_setting *setting;

	for (size_t index = 0; index < settings->len; index++) {
		setting = settings->pdata[index];
		if (setting->factor == option && setting->design_value == value) {
			return setting;
		}
	}
	setting = cp_setting_new(cp_frame_factor(context->frame, option)->name,
				 cp_format_number(value, buffer));
	setting->factor = option;
	setting->design_value = value;
	setting->is_held = cp_outcome_baseline(context->outcome)[option] == value;
	cp_count_own_windows(context->frame, setting);
	setting->change = cp_inference_change(context->inference, choice, NULL, NULL);
	judge_among_settings(context, &setting->change);
	cp_find_exceptions(context->inference, cp_rank_question(context, choice, NULL),
			   &setting->change, setting->exceptions);
	g_ptr_array_add(settings, setting);
	return setting;
}

static const cp_setting *advise_round_value(const curve_task *task, const cp_value_scale *scale)
{
	const GPtrArray *settings = task->context->objective->settings;
	const cp_setting *advised;
	size_t first;
	size_t last;

	find_stretch(task, may_be_rounded_to, &first, &last);
	advised = ensure_setting(
		task->context, task->option,
		cp_value_scale_round(scale, point_of(task, task->leaders[BEST])->value,
				     point_of(task, first)->value, point_of(task, last)->value));
	for (size_t index = 0; index < settings->len; index++) {
		cp_setting *other = settings->pdata[index];

		if (other->factor == task->option && other != advised &&
		    advised->change.verdict == CP_VERDICT_BETTER) {
			other->superseded_by = advised;
		}
	}
	return advised;
}

static void find_range(const curve_task *task)
{
	const double held = cp_outcome_baseline(task->context->outcome)[task->option];
	cp_curve *curve = task->curve;
	size_t first;
	size_t last;

	find_stretch(task, is_as_good, &first, &last);
	curve->low = point_of(task, first)->value;
	curve->high = point_of(task, last)->value;
	curve->windows = count_windows(task, first, last);
	curve->is_held = held >= point_of(task, first)->design_value &&
			 held <= point_of(task, last)->design_value &&
			 curve->advised->change.verdict != CP_VERDICT_BETTER;
}

static void add_curve(const cp_rank_context *context, size_t option)
{
	const cp_factor *factor = cp_frame_factor(context->frame, option);
	const cp_value_scale scale =
		cp_value_scale_of(cp_design_values(cp_frame_design(context->frame), option),
				  cp_frame_row_count(context->frame));
	g_autofree void *losses =
		g_new(cp_change, LEADER_COUNT * MAX(STEP_COUNT + 1, factor->level_count));
	cp_curve *curve = cp_curve_new(factor->name);
	curve_task task = {context, option, factor, curve, {0}, losses, FALSE};

	g_ptr_array_add(context->objective->curves, curve);
	if (factor->is_continuous) {
		lay_out_steps(&task, &scale);
	} else {
		lay_out_levels(&task);
	}
	if (!find_leaders(&task)) {
		return;
	}
	cp_parallel_for(context->request->threads, curve->points->len, estimate_loss, &task);
	curve->advised =
		factor->is_continuous
			? advise_round_value(&task, &scale)
			: level_of(&task, point_of(&task, task.leaders[BEST])->design_value);
	find_range(&task);
}

/* The best of many points flatters an option, so it must first show an effect at its few levels. */
void cp_trace_curves(const cp_rank_context *context)
{
	cp_objective_ranking *objective = context->objective;
	const size_t count = objective->settings->len;

	for (size_t index = 0; index < count && objective->curves->len < MAX_CURVES; index++) {
		const cp_setting *setting = objective->settings->pdata[index];
		const cp_factor *factor = cp_frame_factor(context->frame, setting->factor);

		if (cp_setting_has_effect(setting) && !cp_find_curve(objective, setting->option) &&
		    (factor->is_continuous || has_numeric_levels(factor))) {
			add_curve(context, setting->factor);
		}
	}
	cp_order_settings(objective);
}

static void share_value(const cp_setting *advised, const cp_rank_context *other)
{
	const cp_curve *curve = cp_find_curve(other->objective, advised->option);
	cp_setting *same;

	if (cp_find_setting(other->objective, advised->option, advised->value)) {
		return;
	}
	same = ensure_setting(other, advised->factor, advised->design_value);
	if (curve && curve->advised && curve->advised->change.verdict == CP_VERDICT_BETTER) {
		same->superseded_by = curve->advised;
	}
	cp_order_settings(other->objective);
}

void cp_share_advised_values(const cp_rank_context *contexts, size_t count)
{
	for (size_t own = 0; own < count; own++) {
		const GPtrArray *curves = contexts[own].objective->curves;

		for (size_t index = 0; index < curves->len; index++) {
			const cp_setting *advised = ((cp_curve *)curves->pdata[index])->advised;

			for (size_t other = 0; advised && other < count; other++) {
				share_value(advised, &contexts[other]);
			}
		}
	}
}
