/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/means.h"
#include "report/each.h"
#include "report/model/model.h"

#define COMMENT "Written by causalperf. Times are in milliseconds."
/* The formats want a quantum for processor sharing, though only their simulator uses it. */
#define QUANTUM_MS "0.1"

typedef struct {
	char text[G_ASCII_DTOSTR_BUF_SIZE];
} number_text;

typedef struct {
	char text[80];
} identifier;

static number_text number(double value)
{
	number_text result;

	g_ascii_formatd(result.text, sizeof(result.text), "%.6f", value);
	return result;
}

/* Both formats take few characters. The prefix and the index keep identifiers apart. */
static identifier identify(char prefix, const GPtrArray *items, size_t index)
{
	identifier result;

	g_snprintf(result.text, sizeof(result.text), "%c%zu_%s", prefix, index,
		   *(char **)items->pdata[index]);
	g_strcanon(result.text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	return result;
}

/* An entry's means in the formats' terms. */
typedef struct {
	identifier name;
	cp_entry_means *means;
	int phase_count;
	double demand_ms[CP_PHASE_COUNT];
	/* All of its delays, and the travel of the messages that it waits for or answers with. */
	double think_ms[CP_PHASE_COUNT];
} entry_figures;

static void clear_figures(entry_figures *figures)
{
	cp_entry_means_free(figures->means);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(entry_figures, clear_figures)

static entry_figures figures_of(const cp_lqn *network, size_t entry)
{
	static const cp_step_kind delays[] = {CP_STEP_SLEEP, CP_STEP_DISK,    CP_STEP_DELAY,
					      CP_STEP_CALL,  CP_STEP_FORWARD, CP_STEP_REPLY};
	entry_figures figures = {
		.name = identify('e', network->entries, entry),
		.means = cp_entry_means_new(network, entry),
	};

	for (cp_phase phase = 0; phase < CP_PHASE_COUNT; phase++) {
		figures.demand_ms[phase] = figures.means->ns[CP_STEP_CPU][phase] / 1e6;
		for (size_t index = 0; index < G_N_ELEMENTS(delays); index++) {
			figures.think_ms[phase] += figures.means->ns[delays[index]][phase] / 1e6;
		}
	}
	figures.phase_count = figures.demand_ms[CP_PHASE_SECOND] > 0 ? 2 : 1;
	return figures;
}

/* An LQN task is held while it waits, so an event loop is nearest to one that never queues. */
static unsigned exported_threads(const cp_lqn *network, size_t task)
{
	g_autoptr(cp_entry_means) means = cp_task_means(network, task);

	return means->is_event_driven ? CP_UNLIMITED : cp_lqn_get_task(network, task)->threads;
}

/*
 * Whether calls lead from `start` back to its task, with each awaited, or else back to itself in
 * any way. `means` has those of each entry.
 */
static gboolean leads_back(const cp_lqn *network, const GPtrArray *means, size_t start,
			   gboolean is_awaited)
{
	g_autofree gboolean *is_seen = g_new0(gboolean, means->len);
	g_autofree size_t *queue = g_new(size_t, means->len + 1);
	size_t length = 0;

	queue[length++] = start;
	for (size_t next = 0; next < length; next++) {
		const cp_entry_means *caller = means->pdata[queue[next]];

		CP_EACH (cp_mean_call, call, caller->calls) {
			if (is_seen[call->target] || (is_awaited && call->kind == CP_STEP_SEND)) {
				continue;
			}
			if (call->target == start ||
			    (is_awaited && cp_lqn_get_entry(network, call->target)->task ==
						   cp_lqn_get_entry(network, start)->task)) {
				return TRUE;
			}
			is_seen[call->target] = TRUE;
			queue[length++] = call->target;
		}
	}
	return FALSE;
}

/* LQNS refuses these, as a deadlock or a livelock, unless a pragma allows them. */
static gboolean warn_of_cycle(const cp_lqn *network, cp_warnings *warnings)
{
	g_autoptr(GPtrArray) means =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_entry_means_free);

	for (size_t entry = 0; entry < network->entries->len; entry++) {
		g_ptr_array_add(means, cp_entry_means_new(network, entry));
	}
	for (size_t entry = 0; entry < network->entries->len; entry++) {
		if (leads_back(network, means, entry, TRUE) ||
		    leads_back(network, means, entry, FALSE)) {
			cp_warn(warnings, "export-cycle",
				"Calls lead from %s back to it. The export has the pragma cycles=yes, without "
				"which LQNS refuses that, and LQNS does not model the deadlock that it risks.",
				cp_lqn_get_task(network, cp_lqn_get_entry(network, entry)->task)
					->name);
			return TRUE;
		}
	}
	return FALSE;
}

static void warn_of_losses(const cp_lqn *network, cp_warnings *warnings)
{
	for (size_t index = 0; index < network->tasks->len; index++) {
		if (exported_threads(network, index) != cp_lqn_get_task(network, index)->threads) {
			cp_warn(warnings, "export-event-loop",
				"%s is an event loop, which is exported as an infinite server.",
				cp_lqn_get_task(network, index)->name);
		}
	}
	if (network->lock_count > 0) {
		cp_warn(warnings, "export-locks", "The export leaves out the model's locks.");
	}
}

static void append_phases(GString *text, const double *values, int count)
{
	for (int phase = 0; phase < count; phase++) {
		g_string_append_printf(text, " %s", number(values[phase]).text);
	}
	g_string_append(text, " -1\n");
}

static void append_lqn_entry(GString *text, const cp_lqn *network, size_t entry)
{
	g_auto(entry_figures) figures = figures_of(network, entry);

	g_string_append_printf(text, "  s %s", figures.name.text);
	append_phases(text, figures.demand_ms, figures.phase_count);
	g_string_append_printf(text, "  c %s", figures.name.text);
	append_phases(text, figures.means->demand_variation, figures.phase_count);
	if (cp_both_phases(figures.think_ms) > 0) {
		g_string_append_printf(text, "  Z %s", figures.name.text);
		append_phases(text, figures.think_ms, figures.phase_count);
	}
	CP_EACH (cp_mean_call, call, figures.means->calls) {
		gboolean forwards = call->kind == CP_STEP_FORWARD;
		const char *letter = call->kind == CP_STEP_CALL ? "y" : "z";

		g_string_append_printf(text, "  %s %s %s", forwards ? "F" : letter,
				       figures.name.text,
				       identify('e', network->entries, call->target).text);
		append_phases(text, call->count, forwards ? 1 : figures.phase_count);
	}
}

static void append_lqn_task(GString *text, const cp_lqn *network, size_t index)
{
	const cp_lqn_task *task = cp_lqn_get_task(network, index);
	unsigned threads = exported_threads(network, index);

	g_string_append_printf(text, "  t %s %s", identify('t', network->tasks, index).text,
			       task->is_client ? "r" : "n");
	for (size_t entry = 0; entry < network->entries->len; entry++) {
		if (cp_lqn_get_entry(network, entry)->task == index) {
			g_string_append_printf(text, " %s",
					       identify('e', network->entries, entry).text);
		}
	}
	g_string_append_printf(text, " -1 %s",
			       identify('p', network->processors, task->processor).text);
	if (threads == CP_UNLIMITED) {
		g_string_append(text, " i\n");
	} else {
		g_string_append_printf(text, " m %u\n", threads);
	}
}

void cp_model_append_lqn(GString *text, const cp_lqn *network, cp_warnings *warnings)
{
	warn_of_losses(network, warnings);
	if (warn_of_cycle(network, warnings)) {
		g_string_append(text, "#pragma cycles=yes\n");
	}
	g_string_append_printf(text, "G \"" COMMENT "\" 1e-5 100 10 0.9 -1\n\nP %u\n",
			       network->processors->len);
	for (size_t index = 0; index < network->processors->len; index++) {
		unsigned cores = cp_lqn_get_processor(network, index)->cores;

		g_string_append_printf(text, "  p %s",
				       identify('p', network->processors, index).text);
		if (cores == CP_UNLIMITED) {
			g_string_append(text, " i\n");
		} else {
			g_string_append_printf(text, " s " QUANTUM_MS " m %u\n", cores);
		}
	}
	g_string_append_printf(text, "-1\n\nT %u\n", network->tasks->len);
	for (size_t index = 0; index < network->tasks->len; index++) {
		append_lqn_task(text, network, index);
	}
	g_string_append_printf(text, "-1\n\nE %u\n", network->entries->len);
	for (size_t index = 0; index < network->entries->len; index++) {
		append_lqn_entry(text, network, index);
	}
	g_string_append(text, "-1\n");
}

static void append_xml_calls(GString *xml, const cp_lqn *network, const cp_entry_means *means,
			     cp_step_kind kind, cp_phase phase, const char *opening)
{
	CP_EACH (cp_mean_call, call, means->calls) {
		if (call->kind == kind && call->count[phase] > 0) {
			g_string_append_printf(xml, "%s dest=\"%s\" %s=\"%s\"/>\n", opening,
					       identify('e', network->entries, call->target).text,
					       kind == CP_STEP_FORWARD ? "prob" : "calls-mean",
					       number(call->count[phase]).text);
		}
	}
}

static void append_xml_entry(GString *xml, const cp_lqn *network, size_t entry)
{
	g_auto(entry_figures) figures = figures_of(network, entry);
	const cp_entry_means *means = figures.means;

	g_string_append_printf(xml, "      <entry name=\"%s\" type=\"PH1PH2\">\n",
			       figures.name.text);
	append_xml_calls(xml, network, means, CP_STEP_FORWARD, CP_PHASE_FIRST,
			 "        <forwarding");
	g_string_append(xml, "        <entry-phase-activities>\n");
	for (int phase = 0; phase < figures.phase_count; phase++) {
		g_string_append_printf(
			xml,
			"          <activity name=\"%s_ph%d\" phase=\"%d\" "
			"host-demand-mean=\"%s\" host-demand-cvsq=\"%s\" think-time=\"%s\">\n",
			figures.name.text, phase + 1, phase + 1,
			number(figures.demand_ms[phase]).text,
			number(means->demand_variation[phase]).text,
			number(figures.think_ms[phase]).text);
		append_xml_calls(xml, network, means, CP_STEP_CALL, phase,
				 "            <synch-call");
		append_xml_calls(xml, network, means, CP_STEP_SEND, phase,
				 "            <asynch-call");
		g_string_append(xml, "          </activity>\n");
	}
	g_string_append(xml, "        </entry-phase-activities>\n      </entry>\n");
}

static void open_element(GString *xml, const char *opening, identifier name, const char *scheduling,
			 unsigned units)
{
	g_string_append_printf(xml, "%s name=\"%s\" ", opening, name.text);
	if (units == CP_UNLIMITED) {
		g_string_append(xml, "scheduling=\"inf\">\n");
	} else {
		g_string_append_printf(xml, "%s multiplicity=\"%u\">\n", scheduling, units);
	}
}

static void append_xml_task(GString *xml, const cp_lqn *network, size_t task)
{
	open_element(xml, "    <task", identify('t', network->tasks, task),
		     cp_lqn_get_task(network, task)->is_client ? "scheduling=\"ref\""
							       : "scheduling=\"fcfs\"",
		     exported_threads(network, task));
	for (size_t entry = 0; entry < network->entries->len; entry++) {
		if (cp_lqn_get_entry(network, entry)->task == task) {
			append_xml_entry(xml, network, entry);
		}
	}
	g_string_append(xml, "    </task>\n");
}

void cp_model_append_lqnx(GString *xml, const cp_lqn *network, cp_warnings *warnings)
{
	warn_of_losses(network, warnings);
	g_string_append(xml, "<?xml version=\"1.0\"?>\n"
			     "<lqn-model name=\"causalperf\">\n"
			     "  <solver-params comment=\"" COMMENT "\" conv_val=\"1e-5\" "
			     "it_limit=\"100\" print_int=\"10\" underrelax_coeff=\"0.9\"");
	g_string_append(
		xml,
		warn_of_cycle(network, warnings)
			? ">\n    <pragma param=\"cycles\" value=\"yes\"/>\n  </solver-params>\n"
			: "/>\n");
	for (size_t index = 0; index < network->processors->len; index++) {
		open_element(xml, "  <processor", identify('p', network->processors, index),
			     "scheduling=\"ps\" quantum=\"" QUANTUM_MS "\"",
			     cp_lqn_get_processor(network, index)->cores);
		for (size_t task = 0; task < network->tasks->len; task++) {
			if (cp_lqn_get_task(network, task)->processor == index) {
				append_xml_task(xml, network, task);
			}
		}
		g_string_append(xml, "  </processor>\n");
	}
	g_string_append(xml, "</lqn-model>\n");
}
