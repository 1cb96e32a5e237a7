/* SPDX-License-Identifier: MIT */
#include "report/rank/phrases.h"

#include "report/each.h"

#define MAX_EVENTS_NAMED 2
/* A kind of waiting that carries less of a change is not its reason. */
#define LEAST_WAIT_SHARE 0.25

cp_unit cp_objective_unit(const cp_objective_ranking *objective)
{
	return cp_header_unit(cp_column_header(objective->column));
}

double cp_objective_base(const cp_objective_ranking *objective)
{
	return isnan(objective->baseline_mean) ? objective->mean : objective->baseline_mean;
}

size_t cp_count_verdicts(const cp_objective_ranking *objective, cp_verdict verdict)
{
	size_t count = 0;

	CP_EACH_POINTER (cp_setting, setting, objective->settings) {
		count += setting->change.verdict == verdict;
	}
	return count;
}

cp_unit cp_shown_unit(const cp_objective_ranking *objective)
{
	return cp_objective_base(objective) != 0 ? CP_UNIT_CHANGE : cp_objective_unit(objective);
}

cp_interval cp_shown_change(const cp_objective_ranking *objective, const cp_change *change)
{
	if (change->verdict == CP_VERDICT_UNSUPPORTED) {
		return cp_interval_exact(NAN);
	}
	return cp_shown_unit(objective) == CP_UNIT_CHANGE ? cp_change_percent(change)
							  : cp_change_amount(change);
}

cp_figure cp_phrase_change(const cp_objective_ranking *objective, const cp_change *change)
{
	return cp_figure_signed(cp_shown_unit(objective), cp_shown_change(objective, change).value);
}

cp_figure cp_phrase_whole_change(const cp_objective_ranking *objective, const cp_change *change)
{
	return cp_figure_difference(cp_shown_unit(objective), cp_shown_change(objective, change));
}

char *cp_setting_name(const cp_setting *setting)
{
	return cp_phrase_setting(setting->option, setting->value);
}

cp_figure cp_phrase_before_and_after(const cp_objective_ranking *objective, const cp_change *change)
{
	const cp_unit unit = cp_objective_unit(objective);
	cp_figure figure = cp_figure_in(unit, change->base);

	g_strlcat(figure.text, " -> ", sizeof(figure.text));
	g_strlcat(figure.text, cp_figure_in(unit, change->base + change->amount).text,
		  sizeof(figure.text));
	return figure;
}

char *cp_phrase_step(const cp_objective_ranking *objective, const cp_setting *setting)
{
	const cp_change *step = &setting->step;
	const cp_figure change =
		step->base != 0 ? cp_figure_difference(CP_UNIT_CHANGE, cp_change_percent(step))
				: cp_figure_difference(cp_objective_unit(objective),
						       cp_change_amount(step));

	return g_strdup_printf("%s -> %s: %s %s, %s", *setting->from ? setting->from : "\"\"",
			       *setting->value ? setting->value : "\"\"",
			       cp_phrase_before_and_after(objective, step).text, objective->name,
			       change.text);
}

gboolean cp_is_redundant(const cp_objective_ranking *objective, const cp_setting *setting)
{
	const cp_setting *first = NULL;
	size_t count = 0;

	CP_EACH_POINTER (cp_setting, other, objective->settings) {
		if (other->factor == setting->factor) {
			first = first ? first : other;
			count++;
		}
	}
	if (setting->superseded_by) {
		return setting->change.verdict != CP_VERDICT_WORSE;
	}
	if (setting->is_held) {
		return TRUE;
	}
	return count == 2 && first != setting && !first->is_held && !setting->is_forbidden &&
	       (first->change.verdict == CP_VERDICT_BETTER ||
		first->change.verdict == setting->change.verdict);
}

static const char *direction_of(const cp_part *event)
{
	const cp_column_kind kind = cp_header_kind(event->name);

	if (event->change > 0) {
		return "more";
	}
	return cp_kind_is_time(kind) || kind == CP_KIND_SUM ? "less" : "fewer";
}

static gboolean is_function_time(const cp_part *event)
{
	const cp_column_kind kind = cp_header_kind(event->name);

	return kind == CP_KIND_SELF || kind == CP_KIND_TOTAL;
}

static void append_name(GString *text, const cp_part *event, const char *before_function)
{
	const cp_column_kind kind = cp_header_kind(event->name);

	g_string_append_printf(
		text, "%s%s%s (%.0f%%)", is_function_time(event) ? before_function : "",
		kind == CP_KIND_COUNT || is_function_time(event) ? cp_header_name(event->name)
								 : event->name,
		kind == CP_KIND_TOTAL ? " and its callees" : "", 100 * event->share);
}

/* "spends less in parse (80%), in lex (12%)". Returns FALSE unless all are times of functions. */
static gboolean append_functions(GString *text, const GPtrArray *via, const char *lead)
{
	g_autoptr(GString) list = g_string_new(NULL);
	const char *previous = NULL;

	for (size_t index = 0; index < MIN(via->len, MAX_EVENTS_NAMED); index++) {
		const cp_part *event = via->pdata[index];
		const char *direction = direction_of(event);

		if (event->evidence != CP_EVIDENCE_SHOWN) {
			continue;
		}
		if (!is_function_time(event)) {
			return FALSE;
		}
		g_string_append(list, previous ? ", " : "");
		if (g_strcmp0(direction, previous) != 0) {
			g_string_append_printf(list, "%s ", direction);
		}
		append_name(list, event, "in ");
		previous = direction;
	}
	if (previous) {
		g_string_append_printf(text, "%sspends %s", lead, list->str);
	}
	return previous != NULL;
}

static void append_events(GString *text, const GPtrArray *via, cp_evidence evidence,
			  const char *lead)
{
	const char *previous = NULL;

	for (size_t index = 0; index < MIN(via->len, MAX_EVENTS_NAMED); index++) {
		const cp_part *event = via->pdata[index];
		const char *direction = direction_of(event);

		if (event->evidence != evidence) {
			continue;
		}
		if (previous) {
			g_string_append(text, ", ");
		} else {
			g_string_append_printf(text, "%s%s", text->len ? "; " : "", lead);
		}
		if (g_strcmp0(direction, previous) != 0) {
			g_string_append_printf(text, "%s ", direction);
		}
		append_name(text, event, "time in ");
		previous = direction;
	}
}

static void append_wait(GString *text, const GPtrArray *waits, const char *lead)
{
	static const char *const objects[][2] = {
		{"preempted", "a CPU"},
		{"timer", "timers"},
		{"disk", "the disk"},
		{"network", "the network"},
	};

	CP_EACH_POINTER (cp_part, wait, waits) {
		for (size_t kind = 0; kind < G_N_ELEMENTS(objects); kind++) {
			if (wait->share >= LEAST_WAIT_SHARE &&
			    g_str_equal(wait->name, objects[kind][0])) {
				g_string_append_printf(
					text, "%swaits %s %s for %s", text->len ? "; " : lead,
					cp_figure_duration(fabs(wait->change)).text,
					wait->change < 0 ? "less" : "more", objects[kind][1]);
				return;
			}
		}
	}
}

char *cp_phrase_reasons(const cp_setting *setting, const char *heading)
{
	const gboolean says_because = g_strcmp0(heading, "because") != 0;
	GString *text = g_string_new(NULL);

	if (!append_functions(text, setting->via, says_because ? "because it " : "")) {
		append_events(text, setting->via, CP_EVIDENCE_SHOWN,
			      says_because ? "because of " : "");
	}
	append_wait(text, setting->waits, says_because ? "because it " : "");
	append_events(text, setting->via, CP_EVIDENCE_SUGGESTED,
		      g_strcmp0(heading, "with") != 0 ? "with " : "");
	return g_string_free(text, FALSE);
}

cp_interval cp_mean_after(const cp_change *change)
{
	const double base = change->verdict == CP_VERDICT_UNSUPPORTED ? NAN : change->base;
	const cp_interval amount = cp_change_amount(change);

	return (cp_interval){base + amount.value, base + amount.low, base + amount.high};
}

static json_t *part_to_json(const cp_part *part)
{
	return json_pack("{s:o, s:o, s:o, s:s}", "event", cp_json_text(part->name), "share",
			 cp_json_number(part->share), "change", cp_json_number(part->change),
			 "evidence", cp_evidence_name(part->evidence));
}

json_t *cp_json_via(const GPtrArray *via)
{
	return CP_JSON_ARRAY(index, via->len, part_to_json(via->pdata[index]));
}
