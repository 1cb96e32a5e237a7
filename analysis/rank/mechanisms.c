/* SPDX-License-Identifier: MIT */
#include "analysis/causal/mechanism/mechanism.h"
#include "analysis/rank/context.h"
#include "analysis/rank/results.h"

/* A function's bare name would not say that it is a time. */
static const char *name_of(const cp_study *study, const cp_column *event)
{
	const cp_column_kind kind = cp_column_get_kind(event);

	if (kind == CP_KIND_SELF || kind == CP_KIND_TOTAL) {
		return cp_column_header(event);
	}
	return kind == CP_KIND_WAIT ? cp_column_name(event) : cp_study_label(study, event);
}

void cp_parts_add(GPtrArray *parts, const cp_study *study, GArray *mediators)
{
	for (size_t index = 0; index < mediators->len; index++) {
		const cp_mediator *mediator = &g_array_index(mediators, cp_mediator, index);
		cp_part *part = cp_part_new(name_of(study, mediator->event));

		part->evidence = mediator->evidence;
		part->share = mediator->share;
		part->change = mediator->change;
		part->mean = mediator->mean;
		for (size_t twin = 0; twin < mediator->twins->len; twin++) {
			g_ptr_array_add(part->also, g_strdup(cp_study_label(
							    study, mediator->twins->pdata[twin])));
		}
		g_ptr_array_add(parts, part);
	}
	g_array_unref(mediators);
}

static void explain_setting(const cp_rank_context *context, cp_setting *setting)
{
	const cp_mechanism *mechanism = context->mechanism;
	const cp_study *study = cp_frame_study(context->frame);
	const double *baseline = cp_outcome_baseline(context->outcome);
	g_autofree double *choice = cp_rank_choice(context, setting->factor, setting->design_value);

	if (!cp_setting_has_effect(setting)) {
		return;
	}
	cp_parts_add(setting->via, study,
		     cp_mechanism_mediators(mechanism, choice, baseline, setting->change.amount));
	cp_groups_attribute(context->request->groups, setting->via, setting->groups);
	cp_parts_add(setting->waits, study, cp_mechanism_waits(mechanism, choice, baseline));
}

void cp_explain_settings(const cp_rank_context *context)
{
	const GPtrArray *settings = context->objective->settings;

	for (size_t index = 0; index < settings->len; index++) {
		explain_setting(context, settings->pdata[index]);
	}
}
