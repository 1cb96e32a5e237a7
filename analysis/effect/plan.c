/* SPDX-License-Identifier: MIT */
#include "analysis/effect/plan.h"

#include <math.h>
#include <string.h>

#include "analysis/causal/graph/encode.h"
#include "base/error.h"
#include "base/text.h"

#define MAX_LISTED_LEVELS 12
#define MAX_DOSES 16
#define MAX_NAMES 6

static const cp_intervention no_action = {.factor = 1};

static const char *text_for(const cp_study *study, const cp_config *config, const cp_column *column)
{
	for (size_t index = 0; config && index < cp_config_count(config); index++) {
		const char *name = cp_config_name(config, index);

		if (cp_table_find(cp_study_table(study), name + (*name == '@'), NULL) == column) {
			return cp_config_value(config, index);
		}
	}
	return NULL;
}

/* A column that only `versus` names has that value on both sides. */
static const char *side_text(const cp_plan *plan, const cp_column *column, int side)
{
	const char *text =
		side == CP_ARM_SET ? text_for(plan->study, plan->query->set, column) : NULL;

	return text ? text : text_for(plan->study, plan->query->versus, column);
}

static gboolean parse_change(const char *text, double *factor)
{
	g_autofree char *number = g_strndup(text, strcspn(text, "%"));
	double percent;

	if ((*text != '+' && *text != '-') || !g_str_equal(text + strlen(number), "%") ||
	    !cp_parse_number(number, &percent) || percent < -100) {
		return FALSE;
	}
	*factor = 1 + percent / 100;
	return TRUE;
}

static gboolean is_within_range(const cp_column *column, const char *text)
{
	double least = 0;
	double most = 0;
	double number;

	cp_parse_number(cp_column_level(column, 0), &least);
	cp_parse_number(cp_column_level(column, cp_column_level_count(column) - 1), &most);
	return cp_parse_number(text, &number) && number >= least && number <= most;
}

/* A value of a quantity is a dose, unless the question is one that `rank` answers too. */
static gboolean asks_for_dose(const cp_plan *plan, const cp_column *column, const char *text)
{
	const cp_query *query = plan->query;
	const gboolean is_quantity = cp_column_is_quantity(column, cp_study_row_count(plan->study));
	double factor;

	if (!cp_column_is_numeric(column)) {
		return FALSE;
	}
	if (parse_change(text, &factor)) {
		return TRUE;
	}
	if (!cp_column_is_setting(column)) {
		return is_quantity;
	}
	if (is_quantity) {
		return query->graph || query->model != CP_MODEL_STACK ||
		       !is_within_range(column, text);
	}
	/* It has levels only for the rows' sake, so a value between them still has a meaning. */
	return cp_column_is_quantity(column, 0) &&
	       cp_column_find_level(column, text) == CP_NO_LEVEL;
}

static gboolean add_treatments(cp_plan *plan, const cp_config *config, GError **error)
{
	g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);

	for (size_t index = 0; config && index < cp_config_count(config); index++) {
		const char *name = cp_config_name(config, index);
		const cp_treatment treatment = {
			cp_table_find(cp_study_table(plan->study), name + (*name == '@'), error),
			{no_action, no_action},
		};

		if (!treatment.column) {
			return FALSE;
		}
		if (!g_hash_table_add(named, (void *)treatment.column)) {
			return cp_fail_usage(error, "\"%s\" is given twice; keep one value.", name);
		}
		if (treatment.column == plan->query->objective) {
			return cp_fail_usage(
				error, "\"%s\" is the objective. Set one of its causes.", name);
		}
		if (!cp_plan_treats(plan, treatment.column)) {
			g_array_append_val(plan->treatments, treatment);
		}
		plan->is_dose |=
			asks_for_dose(plan, treatment.column, cp_config_value(config, index));
	}
	return TRUE;
}

static gboolean read_action(const cp_plan *plan, cp_treatment *treatment, int side, GError **error)
{
	const cp_column *column = treatment->column;
	const char *name = cp_study_label(plan->study, column);
	const char *text = side_text(plan, column, side);
	cp_intervention *action = &treatment->actions[side];

	if (!text) {
		return !plan->has_versus ||
		       cp_fail_usage(error,
				     "Give \"%s\" a value to compare with, as the others have.",
				     name);
	}
	if (plan->is_dose && !cp_column_is_numeric(column)) {
		return cp_fail_usage(
			error,
			"\"%s\" has levels, and cannot be set together with a quantity. Ask "
			"about each by itself.",
			name);
	}
	*action = (cp_intervention){0};
	return cp_parse_number(text, &action->value) ||
	       (plan->is_dose ? parse_change(text, &action->factor)
			      : cp_column_get_type(column) == CP_COLUMN_TEXT) ||
	       cp_fail_usage(error, "\"%s\" takes a number or a change such as -50%%, not \"%s\".",
			     name, text);
}

static int compare_treatments(const void *left, const void *right)
{
	return strcmp(cp_column_header(((const cp_treatment *)left)->column),
		      cp_column_header(((const cp_treatment *)right)->column));
}

static gboolean read_treatments(cp_plan *plan, GError **error)
{
	gboolean sides_differ = FALSE;

	if (!plan->query->set || cp_config_count(plan->query->set) == 0) {
		return cp_fail_usage(error, "Say what to change, as in --set \"threads=4\".");
	}
	if (!add_treatments(plan, plan->query->set, error) ||
	    !add_treatments(plan, plan->query->versus, error)) {
		return FALSE;
	}
	if (plan->is_dose && plan->treatments->len > MAX_DOSES) {
		return cp_fail_usage(error, "Change at most %d quantities at once.", MAX_DOSES);
	}
	g_array_sort(plan->treatments, compare_treatments);
	for (size_t index = 0; index < plan->treatments->len; index++) {
		cp_treatment *treatment = &g_array_index(plan->treatments, cp_treatment, index);
		const cp_intervention *actions = treatment->actions;

		if (!read_action(plan, treatment, CP_ARM_SET, error) ||
		    !read_action(plan, treatment, CP_ARM_VERSUS, error)) {
			return FALSE;
		}
		sides_differ |=
			plan->is_dose
				? actions[CP_ARM_SET].factor != actions[CP_ARM_VERSUS].factor ||
					  actions[CP_ARM_SET].value != actions[CP_ARM_VERSUS].value
				: !plan->has_versus ||
					  cp_compare_values(
						  side_text(plan, treatment->column, CP_ARM_SET),
						  side_text(plan, treatment->column,
							    CP_ARM_VERSUS)) != 0;
	}
	if (!sides_differ) {
		cp_change_refuse(&plan->effect->change, "no-change",
				 "Both sides are the same. Change a value in one.");
	}
	return TRUE;
}

static gboolean read_mediators(cp_plan *plan, GError **error)
{
	for (const char *const *name = plan->query->through; name && *name; name++) {
		cp_column *column = cp_table_find(cp_study_table(plan->study), *name, error);

		if (!column) {
			return FALSE;
		}
		if (column == plan->query->objective || cp_plan_treats(plan, column)) {
			return cp_fail_usage(
				error,
				"--through takes what lies between the setting and the "
				"objective, and \"%s\" is one of those two.",
				*name);
		}
		if (plan->is_dose || !plan->has_versus) {
			return cp_fail_usage(error,
					     "--through compares two levels of an option. Give "
					     "them with --set and --versus.");
		}
		if (!g_ptr_array_find(plan->mediators, column, NULL)) {
			g_ptr_array_add(plan->mediators, column);
		}
	}
	return TRUE;
}

cp_plan *cp_plan_new(const cp_study *study, const cp_query *query, cp_effect *effect,
		     GError **error)
{
	g_autoptr(cp_plan) plan = g_new0(cp_plan, 1);

	plan->study = study;
	plan->query = query;
	plan->effect = effect;
	plan->treatments = g_array_new(FALSE, FALSE, sizeof(cp_treatment));
	plan->has_versus = query->versus && cp_config_count(query->versus) > 0;
	plan->covariates = g_ptr_array_new();
	plan->doubtful = g_ptr_array_new();
	plan->mediators = g_ptr_array_new();
	plan->assumptions = g_ptr_array_new_with_free_func(g_free);
	if (!read_treatments(plan, error) || !read_mediators(plan, error)) {
		return NULL;
	}
	return g_steal_pointer(&plan);
}

void cp_plan_free(cp_plan *plan)
{
	if (plan) {
		g_array_unref(plan->treatments);
		g_ptr_array_unref(plan->covariates);
		g_ptr_array_unref(plan->doubtful);
		g_ptr_array_unref(plan->mediators);
		g_ptr_array_unref(plan->assumptions);
		g_free(plan);
	}
}

gboolean cp_plan_treats(const cp_plan *plan, const cp_column *column)
{
	for (size_t index = 0; index < plan->treatments->len; index++) {
		if (cp_plan_treatment(plan, index)->column == column) {
			return TRUE;
		}
	}
	return FALSE;
}

void cp_plan_assume(cp_plan *plan, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(plan->assumptions, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

GStrv cp_plan_labels(const cp_plan *plan, const GPtrArray *columns)
{
	GStrv labels = g_new0(char *, columns->len + 1);

	for (size_t index = 0; index < columns->len; index++) {
		labels[index] = g_strdup(cp_study_label(plan->study, columns->pdata[index]));
	}
	return labels;
}

char *cp_plan_join(const cp_plan *plan, const GPtrArray *columns)
{
	g_auto(GStrv) labels = cp_plan_labels(plan, columns);

	return cp_join_some((const char *const *)labels, MAX_NAMES);
}

const cp_column *cp_plan_clock(const cp_plan *plan)
{
	const cp_column *begin = cp_table_lookup(cp_study_table(plan->study), "begin_ns");

	for (size_t row = 0; begin && row < cp_study_row_count(plan->study); row++) {
		if (isnan(cp_column_numbers(begin)[row])) {
			return NULL;
		}
	}
	return begin;
}

cp_frame *cp_plan_frame(const cp_plan *plan, const GPtrArray *more)
{
	g_autoptr(GPtrArray) columns = g_ptr_array_new();

	for (size_t index = 0; index < plan->treatments->len; index++) {
		g_ptr_array_add(columns, (void *)cp_plan_treatment(plan, index)->column);
	}
	g_ptr_array_extend(columns, plan->covariates, NULL, NULL);
	if (more) {
		g_ptr_array_extend(columns, (GPtrArray *)more, NULL, NULL);
	}
	return cp_frame_of(plan->study, columns, NULL);
}

static void refuse_unknown_level(const cp_factor *factor, const char *text, cp_change *change)
{
	g_autofree const char **levels = g_new0(const char *, factor->level_count + 1);
	g_autofree char *known = NULL;

	memcpy(levels, factor->labels, factor->level_count * sizeof(*levels));
	known = cp_join_some(levels, MAX_LISTED_LEVELS);
	cp_change_refuse(change, "not-observed",
			 "No usable window ran with %s=%s; the values are %s. Record some with it.",
			 factor->name, text, known);
}

double *cp_plan_choice(const cp_plan *plan, const cp_frame *frame, int side, cp_change *change)
{
	double *choice = cp_choice_new(frame);

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);
		const char *text = side_text(plan, factor->column, side);

		choice[index] = text ? cp_factor_value_of(factor, text) : NAN;
		if (text && isnan(choice[index])) {
			refuse_unknown_level(factor, text, change);
		}
	}
	return choice;
}
