/* SPDX-License-Identifier: MIT */
#include "report/dot.h"
#include "analysis/queueing/means.h"
#include "base/text.h"
#include "base/units.h"
#include "report/each.h"
#include "report/model/model.h"

static void append_units(GString *dot, unsigned units, const char *noun)
{
	if (units == CP_UNLIMITED) {
		g_string_append_printf(dot, "\\nunlimited %ss", noun);
	} else {
		g_string_append_printf(dot, "\\n%u %s%s", units, noun, cp_plural(units));
	}
}

static void append_time(GString *dot, const char *what, const double *phases_ns)
{
	if (cp_both_phases(phases_ns) > 0) {
		g_string_append_printf(dot, "\\n%s %s", what,
				       cp_figure_duration(cp_both_phases(phases_ns)).text);
	}
}

static void append_entry(GString *dot, const cp_lqn *network, size_t index)
{
	const cp_lqn_entry *entry = cp_lqn_get_entry(network, index);
	g_autoptr(cp_entry_means) means = cp_entry_means_new(network, index);

	g_string_append_printf(dot, "    e%zu [label=\"", index);
	cp_dot_append_label(dot, entry->name);
	append_time(dot, "CPU", means->ns[CP_STEP_CPU]);
	append_time(dot, cp_lqn_get_task(network, entry->task)->is_client ? "think" : "sleep",
		    means->ns[CP_STEP_SLEEP]);
	append_time(dot, "disk", means->ns[CP_STEP_DISK]);
	append_time(dot, "delay", means->ns[CP_STEP_DELAY]);
	g_string_append(dot, "\"];\n");
}

/* A task is a box around its entries, with a line to its processor. */
static void append_task(GString *dot, const cp_lqn *network, size_t index)
{
	const cp_lqn_task *task = cp_lqn_get_task(network, index);
	size_t last = 0;

	g_string_append_printf(dot, "  subgraph cluster%zu {\n    label=\"", index);
	cp_dot_append_label(dot, task->name);
	append_units(dot, task->threads, task->is_client ? "client" : "thread");
	g_string_append_printf(dot, "\"; style=filled; fillcolor=\"%s\";\n",
			       task->is_client ? "#fce5cd" : "#cfe2f3");
	for (size_t entry = 0; entry < network->entries->len; entry++) {
		if (cp_lqn_get_entry(network, entry)->task == index) {
			append_entry(dot, network, entry);
			last = entry;
		}
	}
	g_string_append_printf(
		dot,
		"  }\n  e%zu -> p%zu [ltail=cluster%zu, dir=none, style=dotted, color=gray];\n",
		last, task->processor, index);
}

/* As in LQN diagrams: a full head is synchronous, an open one is not, and dashes forward. */
static void append_calls(GString *dot, const cp_lqn *network, size_t entry)
{
	g_autoptr(cp_entry_means) means = cp_entry_means_new(network, entry);

	CP_EACH (cp_mean_call, call, means->calls) {
		g_string_append_printf(
			dot, "  e%zu -> e%zu [label=\" %s\", arrowhead=%s, style=%s];\n", entry,
			call->target, cp_figure_number(cp_both_phases(call->count)).text,
			call->kind == CP_STEP_SEND ? "vee" : "normal",
			call->kind == CP_STEP_FORWARD ? "dashed" : "solid");
	}
}

void cp_model_append_dot(GString *dot, const cp_lqn *network)
{
	g_string_append(
		dot, "digraph model {\n"
		     "  compound=true; labeljust=l; fontname=\"sans-serif\"; fontsize=11;\n"
		     "  node [shape=box, style=filled, fillcolor=white, fontname=\"sans-serif\", "
		     "fontsize=10];\n"
		     "  edge [fontname=\"sans-serif\", fontsize=10];\n");
	for (size_t index = 0; index < network->processors->len; index++) {
		const cp_lqn_processor *processor = cp_lqn_get_processor(network, index);

		g_string_append_printf(dot, "  p%zu [shape=ellipse, label=\"", index);
		cp_dot_append_label(dot, processor->name);
		append_units(dot, processor->cores, "core");
		g_string_append(dot, "\"];\n");
	}
	for (size_t index = 0; index < network->tasks->len; index++) {
		append_task(dot, network, index);
	}
	for (size_t index = 0; index < network->entries->len; index++) {
		append_calls(dot, network, index);
	}
	g_string_append(dot, "}\n");
}
