/* SPDX-License-Identifier: MIT */
#include "analysis/verify/tuned.h"

#include <math.h>

#include "analysis/causal/inference.h"
#include "analysis/rank/results.h"
#include "analysis/repair/origin.h"

gboolean cp_tuned_keeps_start(const cp_tuned *tuned)
{
	return tuned->outcome >= CP_TUNED_NO_GAIN;
}

static void add_pairs(cp_tuned *tuned, const cp_tuner *tuner)
{
	g_autoptr(cp_config) changes = cp_point_options(tuned->request->space, tuned->point, TRUE);

	cp_verification_add(tuned->verification, CP_CANDIDATE_TOGETHER, changes);
	tuned->candidate = tuned->verification->candidates->pdata[0];
	tuned->pair_count = cp_tuner_pair_count(tuner);
	for (size_t index = 0; index < tuned->pair_count; index++) {
		const cp_run_pair pair = cp_tuner_pair(tuner, index);

		tuned->candidate->failure_count += !pair.candidate;
		tuned->start_failure_count += !pair.start;
		if (pair.start && pair.candidate) {
			cp_verification_add_pair(tuned->verification, tuned->candidate, pair.start,
						 pair.candidate);
			tuned->verification->round_count++;
		}
	}
}

static cp_limit_check check_limit(const cp_tuner *tuner, size_t limit)
{
	const cp_tuner_request *request = cp_tuner_get_request(tuner);
	const size_t place = request->goal_count + limit;
	cp_limit_check check = {.start = cp_tuner_start_value(tuner, place)};
	double count = 0;

	for (size_t index = 0; index < cp_tuner_pair_count(tuner); index++) {
		const double *values = cp_tuner_pair(tuner, index).candidate;

		if (values) {
			check.candidate += values[place];
			check.breach_count +=
				!cp_limit_holds(&request->limits[limit], values[place]);
			count++;
		}
	}
	check.candidate = count > 0 ? check.candidate / count : NAN;
	return check;
}

/* The loss by the pairs' changes: those that are confirmed, or else all that are large enough. */
static double measured_loss(const cp_tuned *tuned, const cp_tuner *tuner, gboolean must_be_sure)
{
	const size_t count = tuned->request->goal_count;
	g_autofree double *before = g_new(double, count);
	g_autofree double *after = g_new(double, count);

	for (size_t objective = 0; objective < count; objective++) {
		const cp_change *change = &tuned->candidate->changes[objective].measured;
		const gboolean is_left_out =
			must_be_sure
				? change->verdict == CP_VERDICT_UNCLEAR
				: fabs(cp_change_pct(change, change->amount)) < CP_LEAST_CHANGE_PCT;

		before[objective] = change->base;
		after[objective] = change->base + (is_left_out ? 0 : change->amount);
	}
	return cp_tuner_loss(tuner, before, after);
}

static cp_tuned_outcome judge(const cp_tuned *tuned, const cp_tuner *tuner)
{
	const cp_tuner_request *request = tuned->request;

	if (!tuned->candidate) {
		return CP_TUNED_NOTHING;
	}
	/* A program that fails now and then under any settings is not the candidate's fault. */
	if (tuned->candidate->failure_count > tuned->start_failure_count ||
	    tuned->verification->round_count == 0) {
		return CP_TUNED_FAILED;
	}
	for (size_t limit = 0; limit < request->limit_count; limit++) {
		if (!cp_limit_holds(&request->limits[limit], tuned->limits[limit].candidate)) {
			return CP_TUNED_OVER_LIMIT;
		}
	}
	if (!tuned->is_start_allowed) {
		return CP_TUNED_ALLOWED;
	}
	if (measured_loss(tuned, tuner, TRUE) < 0) {
		return CP_TUNED_BETTER;
	}
	return cp_tuner_expects_gain(tuner) && measured_loss(tuned, tuner, FALSE) < 0
		       ? CP_TUNED_UNCLEAR
		       : CP_TUNED_NO_GAIN;
}

/* A point as a choice. An option that never changed is no factor, and is left out. */
static double *choice_of(const cp_frame *frame, const cp_space *space, const int *point)
{
	double *choice = cp_choice_new(frame);

	for (size_t index = 0; index < cp_frame_option_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);
		const int variable = cp_space_find(space, cp_column_name(factor->column));

		if (variable >= 0) {
			choice[index] = cp_factor_value_of(
				factor, cp_space_value(space, variable, point[variable]));
		}
	}
	return choice;
}

/* What is asked about one objective. The inference is made when it is first needed. */
typedef struct {
	const cp_tuned *tuned;
	const cp_tuner *tuner;
	const cp_frame *frame;
	size_t objective;
	const double *best;
	cp_inference *inference;
} part_question;

/* A lone change is what the pairs measured. The model answers only where no run left it out. */
static cp_change estimate_part(part_question *asked, size_t variable, const double *without)
{
	const cp_tuned *tuned = asked->tuned;
	const cp_goal goal = tuned->request->goals[asked->objective];
	cp_change change = cp_tuner_measure_part(asked->tuner, variable, asked->objective);

	if (tuned->kept->len == 1) {
		return tuned->candidate->changes[asked->objective].measured;
	}
	if (isnan(change.amount)) {
		if (!asked->inference) {
			asked->inference = cp_inference_new(
				asked->frame, cp_study_objective(tuned->study, asked->objective),
				asked->best, &(cp_estimation){.seed = tuned->request->seed}, NULL);
		}
		change = cp_inference_change(asked->inference, asked->best, without, NULL);
	}
	cp_pass_verdict(&change, change.p_value <= CP_FALSE_DISCOVERY_RATE, goal,
			CP_LEAST_CHANGE_PCT);
	return change;
}

/* Each change is held against the best without it. */
static void explain(const cp_tuned *tuned, const cp_tuner *tuner, const cp_frame *frame,
		    size_t objective)
{
	const cp_space *space = tuned->request->space;
	g_autofree double *best = choice_of(frame, space, tuned->point);
	g_autofree int *undone = g_memdup2(tuned->point, cp_space_count(space) * sizeof(int));
	g_autoptr(cp_mechanism) mechanism =
		cp_mechanism_new(frame, cp_study_objective(tuned->study, objective));
	part_question asked = {tuned, tuner, frame, objective, best, NULL};

	for (size_t index = 0; index < tuned->kept->len; index++) {
		const cp_kept_change *kept = &g_array_index(tuned->kept, cp_kept_change, index);
		cp_setting *effect = kept->effects->pdata[objective];
		g_autofree double *without = NULL;

		undone[kept->variable] = 0;
		without = choice_of(frame, space, undone);
		if (tuned->kept->len == 1 || cp_space_allows(space, undone)) {
			effect->change = estimate_part(&asked, kept->variable, without);
		} else {
			cp_change_refuse(&effect->change, "forbidden",
					 "The rules allow the other changes only with this one.");
		}
		if (effect->change.verdict == CP_VERDICT_BETTER) {
			cp_parts_add(effect->via, tuned->study,
				     cp_mechanism_mediators(mechanism, best, without,
							    effect->change.amount));
			cp_parts_add(effect->waits, tuned->study,
				     cp_mechanism_waits(mechanism, best, without));
		}
		undone[kept->variable] = tuned->point[kept->variable];
	}
	cp_inference_free(asked.inference);
}

static int compare_kept(const void *left, const void *right, void *goal)
{
	const cp_setting *first = ((const cp_kept_change *)left)->effects->pdata[0];
	const cp_setting *second = ((const cp_kept_change *)right)->effects->pdata[0];

	return cp_compare_changes(&first->change, &second->change, *(const cp_goal *)goal);
}

static void list_kept(cp_tuned *tuned, const cp_tuner *tuner)
{
	const cp_tuner_request *request = tuned->request;
	g_autoptr(cp_frame) frame = cp_frame_new(tuned->study, NULL, NULL);

	for (size_t variable = 0; variable < cp_space_count(request->space); variable++) {
		cp_kept_change kept = {.variable = variable};

		if (tuned->point[variable] == 0) {
			continue;
		}
		kept.effects = g_ptr_array_new_with_free_func(cp_setting_free);
		for (size_t objective = 0; objective < request->goal_count; objective++) {
			g_ptr_array_add(kept.effects,
					cp_setting_new(cp_space_name(request->space, variable),
						       cp_space_value(request->space, variable,
								      tuned->point[variable])));
		}
		g_array_append_val(tuned->kept, kept);
	}
	for (size_t objective = 0; frame && objective < request->goal_count; objective++) {
		explain(tuned, tuner, frame, objective);
	}
	g_array_sort_with_data(tuned->kept, compare_kept, (void *)request->goals);
}

cp_tuned *cp_tuned_new(const cp_tuner *tuner, const cp_study *study)
{
	const cp_tuner_request *request = cp_tuner_get_request(tuner);
	g_autofree int *origin = g_new0(int, cp_space_count(request->space));
	cp_tuned *tuned = g_new(cp_tuned, 1);

	*tuned = (cp_tuned){
		.study = study,
		.request = request,
		.is_start_allowed = cp_space_allows(request->space, origin),
		.start = cp_point_options(request->space, origin, FALSE),
		.point = cp_tuner_candidate(tuner),
		.limits = g_new(cp_limit_check, request->limit_count),
		.kept = g_array_new(FALSE, FALSE, sizeof(cp_kept_change)),
	};
	tuned->verification = cp_verification_new(study, tuned->start, NULL);
	if (tuned->point) {
		add_pairs(tuned, tuner);
	}
	for (size_t limit = 0; limit < request->limit_count; limit++) {
		tuned->limits[limit] = check_limit(tuner, limit);
		tuned->is_start_allowed &=
			cp_limit_holds(&request->limits[limit], tuned->limits[limit].start);
	}
	tuned->outcome = judge(tuned, tuner);
	tuned->best = cp_point_options(request->space,
				       cp_tuned_keeps_start(tuned) ? origin : tuned->point, FALSE);
	if (tuned->point && !cp_tuned_keeps_start(tuned)) {
		list_kept(tuned, tuner);
	}
	return tuned;
}

void cp_tuned_free(cp_tuned *tuned)
{
	if (!tuned) {
		return;
	}
	for (size_t index = 0; index < tuned->kept->len; index++) {
		g_ptr_array_unref(g_array_index(tuned->kept, cp_kept_change, index).effects);
	}
	g_array_unref(tuned->kept);
	cp_verification_free(tuned->verification);
	cp_config_free(tuned->best);
	cp_config_free(tuned->start);
	g_free(tuned->limits);
	g_free(tuned);
}
