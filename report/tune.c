/* SPDX-License-Identifier: MIT */
#include "report/tune.h"

#include "analysis/repair/fault.h"
#include "base/text.h"
#include "report/each.h"
#include "report/html/forest.h"
#include "report/html/plot.h"
#include "report/phrases.h"
#include "report/rank/phrases.h"

/* The rows of a plot that are not folded away. */
#define PLOTTED_CHANGES 12
#define AXIS_MARGIN 0.05

static const char *name_of(const cp_tuned *tuned, size_t objective)
{
	return cp_study_label(tuned->study, cp_study_objective(tuned->study, objective));
}

static cp_unit unit_of(const cp_tuned *tuned, size_t objective)
{
	return cp_header_unit(cp_column_header(cp_study_objective(tuned->study, objective)));
}

/* In percent, unless it is a change from 0. */
static cp_figure change_figure(const cp_tuned *tuned, size_t objective, const cp_change *change)
{
	return change->base == 0
		       ? cp_figure_difference(unit_of(tuned, objective), cp_change_amount(change))
		       : cp_figure_difference(CP_UNIT_CHANGE, cp_change_percent(change));
}

static void append_rejection(const cp_tuned *tuned, const char *changes, cp_document *document)
{
	cp_document_append(document, " The best other configuration, {%s}, ", changes);
	if (tuned->outcome != CP_TUNED_FAILED) {
		cp_document_append(document, "%s in fresh runs.",
				   tuned->outcome == CP_TUNED_NO_GAIN
					   ? "showed no gain that matters"
					   : "broke a limit");
	} else if (tuned->candidate->failure_count > 0) {
		cp_document_append(document, "failed in %zu of %zu fresh runs.",
				   tuned->candidate->failure_count, tuned->pair_count);
	} else {
		cp_document_append(document, "is untested: the start failed in every fresh run.");
	}
}

static void write_answer(const cp_tuned *tuned, cp_document *document)
{
	g_autofree char *changes =
		tuned->candidate ? cp_config_to_text(tuned->candidate->set) : NULL;

	if (tuned->outcome == CP_TUNED_BETTER) {
		cp_document_answer(document, CP_TONE_GOOD, "Set {%s}.", changes);
	} else if (tuned->outcome == CP_TUNED_ALLOWED) {
		cp_document_answer(document, CP_TONE_GOOD,
				   "Set {%s}: the start breaks a limit or a rule.", changes);
	} else if (tuned->outcome == CP_TUNED_UNCLEAR) {
		cp_document_answer(
			document, CP_TONE_STRONG,
			"No gain is confirmed. {%s} did best, but fresh runs cannot tell it from the start.",
			changes);
	} else {
		cp_document_answer(
			document, tuned->is_start_allowed ? CP_TONE_STRONG : CP_TONE_BAD, "%s",
			tuned->is_start_allowed ? "Keep the start."
						: "Nothing was found within the limits and rules.");
		if (changes) {
			append_rejection(tuned, changes, document);
		} else if (tuned->is_start_allowed) {
			cp_document_append(
				document,
				" Every other configuration that ran failed or broke a limit.");
		}
	}
}

static void write_figures(const cp_tuned *tuned, const cp_tune_runs *runs, cp_document *document)
{
	const size_t pairs = tuned->verification->round_count;

	for (size_t objective = 0; pairs > 0 && objective < tuned->request->goal_count;
	     objective++) {
		const cp_change *change = &tuned->candidate->changes[objective].measured;

		cp_document_sentence(
			document, CP_TONE_PLAIN, "{%s}: %s -> %s, %s, in %zu fresh pair%s of runs.",
			name_of(tuned, objective),
			cp_figure_in(unit_of(tuned, objective), change->base).text,
			cp_figure_in(unit_of(tuned, objective), change->base + change->amount).text,
			change_figure(tuned, objective, change).text, pairs, cp_plural(pairs));
		if (change->verdict == CP_VERDICT_WORSE && !cp_tuned_keeps_start(tuned)) {
			cp_document_append(document, " That is the price.");
		}
	}
	for (size_t limit = 0; limit < tuned->request->limit_count; limit++) {
		const cp_limit_check *check = &tuned->limits[limit];

		cp_document_sentence(
			document, check->breach_count > 0 ? CP_TONE_BAD : CP_TONE_PLAIN,
			"Limit {%s}: %s", runs->limit_texts[limit],
			cp_figure_for_column(runs->limit_headers[limit], check->start).text);
		if (isnan(check->candidate)) {
			cp_document_append(document, " at the start");
		} else {
			cp_document_append(
				document, " -> %s",
				cp_figure_for_column(runs->limit_headers[limit], check->candidate)
					.text);
		}
		if (check->breach_count > 0) {
			cp_document_append(document, ", and %zu of the fresh runs broke it",
					   check->breach_count);
		}
		cp_document_append(document, ".");
	}
}

static void write_effect(const cp_tuned *tuned, const cp_setting *effect, size_t objective,
			 cp_document *document)
{
	g_autofree char *why = cp_phrase_reasons(effect, NULL);
	const cp_verdict verdict = effect->change.verdict;

	if (verdict == CP_VERDICT_UNSUPPORTED || isnan(effect->change.amount)) {
		cp_document_cell(document, CP_TONE_FAINT, "-");
		cp_document_cell(document, CP_TONE_FAINT, "%s",
				 g_strcmp0(effect->change.reason_code, "forbidden") == 0
					 ? "the rules tie it to the others"
					 : "the runs cannot tell its part");
		return;
	}
	cp_document_cell(document, cp_verdict_tone(verdict), "%s",
			 change_figure(tuned, objective, &effect->change).text);
	cp_document_cell(document, *why ? CP_TONE_PLAIN : CP_TONE_FAINT, "%s",
			 *why                           ? why
			 : verdict == CP_VERDICT_BETTER ? "no recorded event explains it"
			 : verdict == CP_VERDICT_WORSE  ? "its price"
							: "no clear effect");
}

static void write_kept(const cp_tuned *tuned, size_t objective, cp_document *document)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);
	g_autofree char *heading = g_strdup_printf("its part in %s", name_of(tuned, objective));

	cp_document_gap(document);
	cp_document_section(
		document, "What each change does",
		"The change in {%s} from each, once the others are made, with its 95%% interval.",
		name_of(tuned, objective));
	cp_document_table(document, (const char *const[]){"change", heading, "why", NULL});
	CP_EACH (cp_kept_change, kept, tuned->kept) {
		const cp_setting *effect = kept->effects->pdata[objective];
		g_autofree char *from = cp_phrase_setting(
			effect->option, cp_space_value(tuned->request->space, kept->variable, 0));
		g_autofree char *label =
			g_strdup_printf("%s -> %s", from, *effect->value ? effect->value : "\"\"");

		cp_document_cell(document, CP_TONE_PLAIN, "{%s}", label);
		write_effect(tuned, effect, objective, document);
		if (effect->change.verdict != CP_VERDICT_UNSUPPORTED) {
			cp_forest_add(
				forest,
				&(cp_forest_row){.label = label,
						 .tone = cp_verdict_name(effect->change.verdict),
						 .span = cp_change_percent(&effect->change)});
		}
	}
	cp_forest_draw(forest, cp_document_plot(document), PLOTTED_CHANGES);
}

static void draw_course(const cp_tuned *tuned, size_t objective, cp_document *document)
{
	const double *values = cp_column_numbers(cp_study_objective(tuned->study, objective));
	g_autoptr(GArray) points = cp_plot_points_new();
	cp_plot plot = {.x = cp_axis_empty(CP_UNIT_NUMBER),
			.y = cp_axis_empty(unit_of(tuned, objective)),
			.x_title = "run",
			.y_title = name_of(tuned, objective)};

	for (size_t row = 0; row < cp_study_row_count(tuned->study); row++) {
		cp_plot_points_add(points, cp_window_number(tuned->study, row), values[row]);
		cp_axis_cover(&plot.x, cp_window_number(tuned->study, row));
		cp_axis_cover(&plot.y, values[row]);
	}
	plot.x.counts = TRUE;
	cp_axis_choose_ticks(&plot.x, AXIS_MARGIN);
	cp_axis_choose_ticks(&plot.y, AXIS_MARGIN);
	cp_document_section(document, "The course of the search",
			    "{%s} in each run that succeeded; %s.", plot.y_title,
			    cp_phrase_goal(tuned->request->goals[objective]));
	plot.html = cp_document_plot(document);
	cp_plot_begin(&plot);
	cp_plot_points(&plot, "accent", points, FALSE);
	cp_plot_end(&plot);
}

static gboolean lacks_reason(const cp_tuned *tuned)
{
	CP_EACH (cp_kept_change, kept, tuned->kept) {
		const cp_setting *effect = kept->effects->pdata[0];

		if (effect->change.verdict == CP_VERDICT_BETTER &&
		    effect->via->len + effect->waits->len == 0) {
			return TRUE;
		}
	}
	return FALSE;
}

static void write_notes(const cp_tuned *tuned, const cp_tune_runs *runs, cp_document *document)
{
	g_autofree char *start = cp_config_to_text(tuned->start);

	cp_document_gap(document);
	CP_EACH (cp_command_line, line, runs->commands) {
		cp_document_command(document, line->label, line->text);
	}
	if (!runs->is_sampled && lacks_reason(tuned)) {
		cp_document_note(document,
				 "With {--profile samples}, a reason can name the functions "
				 "in which the time changes.");
	}
	cp_document_note(document, "Start: {%s}", start);
	cp_document_note(
		document,
		"{%s} holds %zu runs. To go on, give it as {--output} with a {--budget} above %zu.",
		runs->folder, runs->run_count, runs->budget);
}

void cp_report_tune(const cp_tuned *tuned, const cp_tune_runs *runs, cp_output *output)
{
	cp_document *document;

	if (cp_output_is(output, "json")) {
		cp_output_take_json(output,
				    cp_tune_to_json(tuned, runs, cp_output_warnings(output)));
		return;
	}
	document = cp_output_document(output, "the best configuration");
	write_answer(tuned, document);
	write_figures(tuned, runs, document);
	for (size_t objective = 0; tuned->kept->len > 0 && objective < tuned->request->goal_count;
	     objective++) {
		write_kept(tuned, objective, document);
	}
	write_notes(tuned, runs, document);
	for (size_t objective = 0;
	     cp_document_is_illustrated(document) && objective < tuned->request->goal_count;
	     objective++) {
		draw_course(tuned, objective, document);
	}
}
