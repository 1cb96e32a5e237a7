/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "base/text.h"
#include "report/commands.h"
#include "report/each.h"
#include "report/rank/formats.h"
#include "report/rank/phrases.h"
#include "report/rank/sections.h"

#define MAX_STEPS 3
#define MAX_RANGES 4

void cp_describe_steps(cp_document *document, const cp_objective_ranking *objective)
{
	size_t count = 0;

	CP_EACH_POINTER (cp_setting, setting, objective->settings) {
		if (setting->from && count++ < MAX_STEPS) {
			g_autofree char *step = cp_phrase_step(objective, setting);

			cp_document_sentence(document, count == 1 ? CP_TONE_STRONG : CP_TONE_PLAIN,
					     "{%s} %s", setting->option, step);
		}
	}
	cp_document_gap(document);
	if (count > 0 && isnan(objective->baseline_mean)) {
		cp_document_note(document, "Below, changes are from the mean of all windows. "
					   "{--current} measures from your own settings.");
	}
}

static void describe_range(cp_document *document, const cp_curve *curve)
{
	const cp_curve_point *points = (const cp_curve_point *)curve->points->data;
	const double advised = curve->advised->design_value;
	char low[G_ASCII_DTOSTR_BUF_SIZE];
	char high[G_ASCII_DTOSTR_BUF_SIZE];

	if (curve->is_held) {
		cp_document_sentence(document, CP_TONE_PLAIN, "{%s} needs no change.",
				     curve->option);
	} else {
		cp_document_sentence(document, CP_TONE_PLAIN, "{%s} looks best %s {%s}.",
				     curve->option, curve->is_continuous ? "near" : "at",
				     curve->advised->value);
	}
	if (curve->low < curve->high) {
		cp_document_append(document,
				   " Any value from %s to %s is as good, for all that the data can "
				   "tell; %zu window%s ran there.",
				   cp_format_number(curve->low, low),
				   cp_format_number(curve->high, high), curve->windows,
				   cp_plural(curve->windows));
	}
	if (advised == points[0].design_value ||
	    advised == points[curve->points->len - 1].design_value) {
		cp_document_append(document, " No value %s %s was measured.",
				   advised == points[0].design_value ? "below" : "above",
				   curve->advised->value);
	}
}

void cp_describe_ranges(cp_document *document, const cp_objective_ranking *objective)
{
	size_t count = 0;

	CP_EACH_POINTER (cp_curve, curve, objective->curves) {
		if (curve->advised && ++count <= MAX_RANGES) {
			describe_range(document, curve);
		}
	}
	if (count > MAX_RANGES) {
		cp_document_note(document, "{--format json} has the ranges of %zu more.",
				 count - MAX_RANGES);
	}
}

GArray *cp_adopted_commands(const cp_ranking *ranking, const cp_objective_ranking *objective,
			    const cp_origin *origin)
{
	g_autoptr(cp_config) changes = cp_study_spell(ranking->study, objective->adoption->set);

	return cp_changed_commands(origin, changes, objective->adopted);
}

/* The options and fixed variables that the baseline leaves open stay in braces. */
static void describe_blanks(cp_document *document, const cp_frame *frame, const GArray *lines)
{
	g_autoptr(GPtrArray) blanks = cp_phrases_new();

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		g_autofree char *blank =
			g_strconcat("{", cp_frame_factor(frame, index)->name, "}", NULL);

		CP_EACH (cp_command_line, line, lines) {
			if (blank && strstr(line->text, blank)) {
				g_ptr_array_add(blanks, g_steal_pointer(&blank));
			}
		}
	}
	cp_document_list(document, CP_TONE_FAINT, "Put your own value in place of", blanks);
}

void cp_describe_adoption(cp_document *document, const cp_ranking *ranking,
			  const cp_objective_ranking *objective, const cp_origin *origin)
{
	const cp_scenario *adoption = objective->adoption;
	g_autoptr(GArray) lines = NULL;
	g_autofree char *changes = NULL;

	if (!adoption) {
		return;
	}
	lines = cp_adopted_commands(ranking, objective, origin);
	changes = cp_config_to_text(adoption->set);
	cp_document_sentence(
		document, CP_TONE_STRONG, "To adopt: {%s}, for %s %s%s.", changes,
		cp_phrase_before_and_after(objective, &adoption->change).text, objective->name,
		adoption->windows > 0 ? "" : ". That configuration never ran, so verify it");
	CP_EACH (cp_command_line, line, lines) {
		cp_document_command(document, line->label, line->text);
	}
	describe_blanks(document, ranking->frame, lines);
}
