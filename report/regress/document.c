/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "report/each.h"
#include "report/html/forest.h"
#include "report/rank/phrases.h"
#include "report/regress/formats.h"
#include "report/side-words.h"
#include "report/where.h"

#define SHOWN_GROUPS 10
/* Keeps a page small. */
#define PLOTTED_GROUPS 200
#define SHOWN_MOVEMENTS 8
/* The rows of the plot that are not folded away. */
#define PLOTTED_MOVEMENTS 10
#define MAX_NAMED 6
#define MAX_REASONS 3

static const char *label_of(const cp_regression *regression, const cp_column *column)
{
	return cp_study_label(regression->study, column);
}

static char *describe_size(const cp_change *change)
{
	const cp_interval percent = cp_change_percent(change);

	return change->base == 0
		       ? g_strdup("from 0")
		       : g_strdup_printf("%s (95%% interval %s)",
					 cp_figure_signed(CP_UNIT_CHANGE, percent.value).text,
					 cp_figure_signed_range(CP_UNIT_CHANGE, percent).text);
}

static const cp_regress_group *worst_group(const cp_regress_finding *finding)
{
	return (const cp_regress_group *)finding->groups->data;
}

static void append_failures(cp_document *document, const cp_sides *sides)
{
	const cp_side_words *words = cp_document_sides(document);
	size_t lost[CP_SIDE_COUNT];
	size_t incomplete = 0;

	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		lost[side] =
			cp_sides_failed_count(sides, side) + cp_sides_incomplete_count(sides, side);
		incomplete += cp_sides_incomplete_count(sides, side);
	}
	cp_document_append(document, "%zu of %zu %s %ss failed%s, against %zu of %zu %s ones.",
			   lost[CP_SIDE_BAD],
			   lost[CP_SIDE_BAD] + cp_sides_count(sides, CP_SIDE_BAD), words->bad,
			   words->window, incomplete > 0 ? " or lack a value" : "",
			   lost[CP_SIDE_GOOD],
			   lost[CP_SIDE_GOOD] + cp_sides_count(sides, CP_SIDE_GOOD), words->good);
}

static void append_tail(cp_document *document, const char *name, const cp_tail *tail)
{
	const cp_side_words *words = cp_document_sides(document);
	const size_t *worst = tail->worst_counts;

	if (tail->harm_pct > 0) {
		cp_document_append(document, "the mean of {%s} is worse (%s)", name,
				   cp_figure_signed(CP_UNIT_CHANGE, tail->mean_pct).text);
	} else {
		cp_document_append(document, "the tail of {%s} is worse", name);
	}
	if (worst[CP_SIDE_BAD] > 0) {
		cp_document_append(document, ", and %zu of the %zu worst %ss are %s ones",
				   worst[CP_SIDE_BAD], worst[CP_SIDE_BAD] + worst[CP_SIDE_GOOD],
				   words->window, words->bad);
	}
	cp_document_append(document, ".");
}

static void append_group(cp_document *document, const char *name, const cp_regress_group *group)
{
	const cp_side_words *words = cp_document_sides(document);
	g_autofree char *place = cp_config_to_text(group->where);
	g_autofree char *phrase = cp_phrase_where(group->where, &group->shift.change);

	if (group->basis == CP_BASIS_FAILURES) {
		cp_document_append(document, "on {%s}, %zu %s %ss failed, against %zu %s ones.",
				   place, group->failed_counts[CP_SIDE_BAD], words->bad,
				   words->window, group->failed_counts[CP_SIDE_GOOD], words->good);
	} else if (group->basis == CP_BASIS_TAIL) {
		cp_document_append(document, "on {%s}, the mean and the tail of {%s} are worse.",
				   place, name);
	} else {
		cp_document_append(document, "{%s} %s.", name, phrase);
	}
}

/* A verdict that is not the typical window's, and then that window's change. */
static void write_overruled(cp_document *document, const cp_regression *regression,
			    const cp_regress_finding *finding)
{
	const cp_side_words *words = cp_document_sides(document);
	const char *name = label_of(regression, finding->objective);
	g_autofree char *size = describe_size(&finding->shift.change);
	g_autofree char *typical = describe_size(&finding->typical_cell.change);

	cp_document_answer(document, cp_verdict_tone(finding->verdict), "%s: ",
			   finding->verdict == CP_VERDICT_WORSE ? "Regression" : "No improvement");
	if (finding->basis == CP_BASIS_FAILURES) {
		append_failures(document, regression->adjustment->sides);
	} else if (finding->basis == CP_BASIS_TAIL) {
		append_tail(document, name, &finding->tail);
	} else if (finding->basis == CP_BASIS_GROUP) {
		append_group(document, name, worst_group(finding));
	} else {
		cp_document_append(document, "{%s} is worse in most groups, typically by %s.", name,
				   typical);
	}
	if (cp_shift_is_known(&finding->shift)) {
		cp_document_sentence(document, CP_TONE_PLAIN, "%s %s%s: {%s} %s.",
				     finding->cell_count > 1 ? "Over all" : "In the typical",
				     finding->cell_count > 1 ? "groups" : words->window,
				     finding->basis == CP_BASIS_FAILURES ? ", where it succeeded"
									 : "",
				     name, size);
	}
}

static void write_verdict(cp_document *document, const cp_regression *regression,
			  const cp_regress_finding *finding)
{
	const cp_side_words *words = cp_document_sides(document);
	static const char *const openings[] = {
		[CP_VERDICT_WORSE] = "Regression",
		[CP_VERDICT_BETTER] = "Improvement",
		[CP_VERDICT_UNCLEAR] = "No regression found",
	};
	const cp_verdict verdict = finding->verdict;
	const char *name = label_of(regression, finding->objective);
	g_autofree char *size = describe_size(&finding->shift.change);

	if (finding->basis != CP_BASIS_TYPICAL) {
		write_overruled(document, regression, finding);
	} else if (verdict == CP_VERDICT_UNSUPPORTED) {
		cp_document_answer(document, CP_TONE_PLAIN,
				   "The data cannot say whether {%s} changed: too few %s %ss have "
				   "settings and inputs like those of %s ones.",
				   name, words->bad, words->window, words->good);
	} else if (finding->is_more_work) {
		cp_document_answer(
			document, CP_TONE_PLAIN,
			"More work: {%s} %s, but for the calls that were made only %s. Either "
			"the inputs are larger or the code makes needless calls; mark the "
			"input's size with {@NAME} or {--work} to tell which.",
			name, cp_figure_signed(CP_UNIT_CHANGE, finding->plain_change_pct).text,
			size);
	} else {
		cp_document_answer(document, cp_verdict_tone(verdict), "%s: {%s} %s",
				   openings[verdict], name, size);
		if (finding->option) {
			cp_document_append(document, ", with {%s=%s}",
					   label_of(regression, finding->option), finding->value);
		}
		cp_document_append(document, ".");
	}
}

static void write_evidence(cp_document *document, const cp_regression *regression,
			   const cp_regress_finding *finding)
{
	const cp_side_words *words = cp_document_sides(document);
	const GPtrArray *columns = regression->adjustment->columns;
	const cp_shift *shift = &finding->shift;
	const char *header = cp_column_header(finding->objective);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *list = NULL;

	if (finding->uses_calls) {
		g_ptr_array_add(names, (char *)"call counts");
	}
	for (size_t index = 0; index < columns->len; index++) {
		g_ptr_array_add(names, (char *)label_of(regression, columns->pdata[index]));
	}
	list = cp_phrase_list(names, MAX_NAMED);
	cp_document_sentence(document, CP_TONE_PLAIN,
			     "Typically %s in %zu %s %ss, where %zu %s ones predict %s%s%s.",
			     cp_figure_for_column(header, cp_shift_observed(shift)).text,
			     shift->counts[CP_SIDE_BAD], words->bad, words->window,
			     shift->counts[CP_SIDE_GOOD], words->good,
			     cp_figure_for_column(header, shift->change.base).text,
			     names->len > 0 ? " for the same " : "", list);
	if (finding->cell_count > 1 && !finding->option) {
		cp_document_append(document, " These are geometric means of %zu groups.",
				   finding->cell_count);
	}
	if (shift->is_pooled) {
		return;
	}
	cp_document_note(document, "Mann-Whitney p = %s; Cliff's delta %s (%s).",
			 cp_figure_number(shift->ranks.p_value).text,
			 cp_figure_number(shift->ranks.delta).text,
			 cp_delta_magnitude(shift->ranks.delta));
}

static const char *remark_on(const cp_regress_group *group)
{
	if (group->basis == CP_BASIS_FAILURES) {
		return "fails";
	}
	return group->basis == CP_BASIS_TAIL ? "worse tail"
					     : cp_verdict_name(group->shift.change.verdict);
}

static gboolean is_harmed(const cp_regress_group *group)
{
	return group->shift.change.verdict == CP_VERDICT_WORSE || group->basis != CP_BASIS_TYPICAL;
}

static void write_group(cp_document *document, cp_unit unit, const cp_regress_group *group)
{
	const cp_change *change = &group->shift.change;
	const cp_tone tone = cp_verdict_tone(change->verdict);
	g_autofree char *place = cp_config_to_text(group->where);

	cp_document_quantity(document, CP_TONE_PLAIN, unit, change->base);
	cp_document_quantity(document, CP_TONE_PLAIN, unit, cp_shift_observed(&group->shift));
	cp_document_difference(document, tone, CP_UNIT_CHANGE, cp_change_percent(change));
	cp_document_cell(document, tone, "%s", remark_on(group));
	cp_document_cell(document, CP_TONE_STRONG, "%s", place);
}

/* A few groups are all shown, and of many those that came to harm. */
static void write_groups(cp_document *document, const cp_regress_finding *finding)
{
	const cp_side_words *words = cp_document_sides(document);
	const GArray *groups = finding->groups;
	g_autofree char *bad = g_strconcat(">", words->bad, NULL);
	size_t counts[CP_VERDICT_UNSUPPORTED + 1] = {0};
	size_t listed = 0;

	if (groups->len == 0) {
		return;
	}
	cp_document_gap(document);
	CP_EACH (cp_regress_group, group, groups) {
		counts[group->shift.change.verdict]++;
		if (groups->len > SHOWN_GROUPS && !is_harmed(group)) {
			continue;
		}
		if (listed == 0) {
			cp_document_table(document,
					  (const char *const[]){">expected", bad, ">change",
								"95% interval", "verdict", "where",
								NULL});
		}
		if (listed++ < SHOWN_GROUPS) {
			write_group(document, cp_header_unit(cp_column_header(finding->objective)),
				    group);
		}
	}
	if (groups->len > SHOWN_GROUPS) {
		cp_document_note(
			document,
			"Of %u groups, %zu got worse and %zu better; {--format csv} lists all.",
			groups->len, counts[CP_VERDICT_WORSE], counts[CP_VERDICT_BETTER]);
	}
}

static char *name_movement(const cp_movement *movement)
{
	const char *name = cp_column_name(movement->column);
	const char *remark = movement->is_symptom ? " (a symptom)" : "";

	if (movement->is_per_call) {
		return g_strconcat("self time per call of ", name, NULL);
	}
	return cp_column_get_kind(movement->column) == CP_KIND_CALLS
		       ? g_strconcat("calls of ", name, remark, NULL)
		       : g_strconcat(cp_column_header(movement->column), remark, NULL);
}

/* "Because" is kept for the counts that are shown to move the objective. */
static void write_reasons(cp_document *document, const cp_regression *regression)
{
	const cp_regress_finding *first = (const cp_regress_finding *)regression->findings->data;
	const cp_verdict verdict = first->shift.change.verdict;
	g_autoptr(GPtrArray) reasons = cp_phrases_new();
	g_autoptr(GPtrArray) companions = cp_phrases_new();
	g_autofree char *list = NULL;

	CP_EACH (cp_movement, movement, regression->movements) {
		g_autofree char *name = name_movement(movement);

		if (isnan(movement->extra_ns) && !movement->is_symptom) {
			g_ptr_array_add(
				movement->evidence == CP_EVIDENCE_SHOWN ? reasons : companions,
				g_strconcat(movement->shift.change.amount > 0 ? "more " : "less ",
					    name, NULL));
		}
	}
	if (reasons->len + companions->len == 0 || verdict != first->verdict ||
	    (verdict != CP_VERDICT_WORSE && verdict != CP_VERDICT_BETTER)) {
		return;
	}
	list = cp_phrase_list(reasons->len > 0 ? reasons : companions, MAX_REASONS);
	cp_document_sentence(document, CP_TONE_PLAIN, "{%s} is %s %s %s.",
			     label_of(regression, first->objective), cp_verdict_name(verdict),
			     reasons->len > 0 ? "because of" : "with", list);
}

/* Whether samples say where the change is. They do so in the words of `rank`. */
static gboolean write_functions(cp_document *document, const cp_regression *regression,
				const cp_regress_finding *finding)
{
	g_autoptr(GPtrArray) waits = g_ptr_array_new();
	g_autofree char *reasons =
		cp_phrase_reasons(&(cp_setting){.via = finding->via, .waits = waits}, NULL);

	if (!*reasons || finding->is_more_work ||
	    finding->verdict != finding->shift.change.verdict) {
		return FALSE;
	}
	cp_document_sentence(document, CP_TONE_PLAIN, "{%s} is %s %s.",
			     label_of(regression, finding->objective),
			     cp_verdict_name(finding->verdict), reasons);
	return TRUE;
}

static void write_movements(cp_document *document, const GArray *movements)
{
	const cp_side_words *words = cp_document_sides(document);
	g_autofree char *bad = g_strconcat(">", words->bad, NULL);
	g_autofree char *each = g_strconcat(">per ", words->window, NULL);

	cp_document_gap(document);
	cp_document_table(document,
			  (const char *const[]){">expected", bad, each, "what moved", NULL});
	for (size_t index = 0; index < MIN(movements->len, SHOWN_MOVEMENTS); index++) {
		const cp_movement *movement = &g_array_index(movements, cp_movement, index);
		const cp_unit unit = cp_header_unit(cp_column_header(movement->column));
		g_autofree char *name = name_movement(movement);

		cp_document_quantity(document, CP_TONE_PLAIN, unit, movement->shift.change.base);
		cp_document_quantity(document, CP_TONE_PLAIN, unit,
				     cp_shift_observed(&movement->shift));
		cp_document_cell(
			document, CP_TONE_PLAIN, "%s",
			isnan(movement->extra_ns)
				? ""
				: cp_figure_signed(CP_UNIT_DURATION, movement->extra_ns).text);
		cp_document_cell(document, CP_TONE_STRONG, "%s", name);
	}
	if (movements->len > SHOWN_MOVEMENTS) {
		cp_document_note(
			document,
			"%u more moved; {--format json} lists them. `causalperf relate` looks "
			"for the cause.",
			movements->len - SHOWN_MOVEMENTS);
	}
}

static void plot_groups(cp_document *document, const char *name, const GArray *groups)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);

	for (size_t index = 0; index < MIN(groups->len, PLOTTED_GROUPS); index++) {
		const cp_regress_group *group = &g_array_index(groups, cp_regress_group, index);
		g_autofree char *place = cp_config_to_text(group->where);

		cp_forest_add(forest,
			      &(cp_forest_row){.label = place,
					       .note = group->basis == CP_BASIS_TYPICAL
							       ? NULL
							       : remark_on(group),
					       .tone = cp_verdict_name(group->shift.change.verdict),
					       .span = cp_change_percent(&group->shift.change)});
	}
	cp_document_section(
		document, "Group by group", "The change in {%s}, the worst first%s.", name,
		groups->len > PLOTTED_GROUPS ? "; the rest are in the CSV and the JSON" : "");
	cp_forest_draw(forest, cp_document_plot(document), SHOWN_GROUPS);
}

static void plot(cp_document *document, const cp_regression *regression)
{
	const cp_side_words *words = cp_document_sides(document);
	g_autoptr(cp_forest) objectives = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);
	g_autoptr(cp_forest) moved = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);
	g_autofree char *title = g_strdup_printf("%c%s against %s", g_ascii_toupper(*words->bad),
						 words->bad + 1, words->good);

	CP_EACH (cp_regress_finding, finding, regression->findings) {
		cp_forest_add(
			objectives,
			&(cp_forest_row){.label = label_of(regression, finding->objective),
					 .tone = cp_verdict_name(finding->shift.change.verdict),
					 .span = cp_change_percent(&finding->shift.change)});
	}
	cp_document_section(document, title,
			    "The change from what the %s %ss predict, and its 95%% interval.",
			    words->good, words->window);
	cp_forest_draw(objectives, cp_document_plot(document), G_MAXSIZE);
	CP_EACH (cp_regress_finding, finding, regression->findings) {
		if (finding->groups->len > 0) {
			plot_groups(document, label_of(regression, finding->objective),
				    finding->groups);
		}
	}
	CP_EACH (cp_movement, movement, regression->movements) {
		g_autofree char *name = name_movement(movement);

		cp_forest_add(moved,
			      &(cp_forest_row){.label = name,
					       .span = cp_change_percent(&movement->shift.change)});
	}
	if (regression->movements->len > 0) {
		cp_document_section(document, "What moved",
				    "The functions and events that changed too.");
		cp_forest_draw(moved, cp_document_plot(document), PLOTTED_MOVEMENTS);
	}
}

void cp_regression_write_verdicts(cp_document *document, const cp_regression *regression,
				  gboolean with_reasons)
{
	CP_EACH (cp_regress_finding, finding, regression->findings) {
		cp_document_gap(document);
		write_verdict(document, regression, finding);
		if (cp_shift_is_known(&finding->shift)) {
			write_evidence(document, regression, finding);
		}
		if (with_reasons && !write_functions(document, regression, finding) &&
		    finding == (const cp_regress_finding *)regression->findings->data) {
			write_reasons(document, regression);
		}
		write_groups(document, finding);
	}
}

void cp_regression_write_details(cp_document *document, const cp_regression *regression)
{
	plot(document, regression);
	write_movements(document, regression->movements);
}
