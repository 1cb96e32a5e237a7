/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/means.h"

const char *cp_call_kind_name(cp_step_kind kind)
{
	if (kind == CP_STEP_CALL) {
		return "sync";
	}
	return kind == CP_STEP_SEND ? "async" : "forward";
}

void cp_entry_means_free(cp_entry_means *means)
{
	if (means) {
		g_array_unref(means->calls);
		g_free(means);
	}
}

static void count_call(cp_entry_means *means, cp_step_kind kind, size_t target, cp_phase phase)
{
	size_t index = 0;

	while (index < means->calls->len && (cp_entry_means_call(means, index)->kind != kind ||
					     cp_entry_means_call(means, index)->target != target)) {
		index++;
	}
	if (index == means->calls->len) {
		cp_mean_call call = {.kind = kind, .target = target};

		g_array_append_val(means->calls, call);
	}
	g_array_index(means->calls, cp_mean_call, index).count[phase]++;
}

/* Until they are divided, the means are sums, and `demand_variation` is a sum of squares. */
static void add_sample(cp_entry_means *means, const cp_lqn *network, const cp_lqn_entry *entry,
		       size_t sample, gboolean by_task)
{
	const cp_lqn_task *task = cp_lqn_get_task(network, entry->task);
	double demand_ns[CP_PHASE_COUNT] = {0};
	cp_phase phase = CP_PHASE_FIRST;
	size_t count;
	const cp_step *steps = cp_lqn_sample(entry, sample, &count);

	for (size_t index = 0; index < count; index++) {
		const cp_step *step = &steps[index];

		means->ns[step->kind][phase] += cp_lqn_step_ns(task, step);
		demand_ns[phase] += step->kind == CP_STEP_CPU ? cp_lqn_step_ns(task, step) : 0;
		means->is_event_driven |= step->frees_thread;
		if (step->kind == CP_STEP_CALL || step->kind == CP_STEP_SEND ||
		    step->kind == CP_STEP_FORWARD) {
			size_t callee = cp_lqn_get_entry(network, step->target)->task;

			count_call(means, step->kind, by_task ? callee : step->target, phase);
		}
		if (step->kind == CP_STEP_REPLY || step->kind == CP_STEP_FORWARD) {
			phase = CP_PHASE_SECOND;
		}
	}
	for (phase = 0; phase < CP_PHASE_COUNT; phase++) {
		means->demand_variation[phase] += demand_ns[phase] * demand_ns[phase];
	}
	means->request_count++;
}

static void divide(cp_entry_means *means, cp_phase phase)
{
	double count = (double)MAX(means->request_count, 1);
	double demand_ns = means->ns[CP_STEP_CPU][phase] / count;
	double square = means->demand_variation[phase] / count;

	means->demand_variation[phase] =
		demand_ns > 0 ? MAX(square / (demand_ns * demand_ns) - 1, 0) : 0;
	for (cp_step_kind kind = 0; kind < CP_STEP_KIND_COUNT; kind++) {
		means->ns[kind][phase] /= count;
	}
	for (size_t index = 0; index < means->calls->len; index++) {
		g_array_index(means->calls, cp_mean_call, index).count[phase] /= count;
	}
}

static cp_entry_means *find_means(const cp_lqn *network, size_t wanted, gboolean by_task)
{
	cp_entry_means *means = g_new0(cp_entry_means, 1);

	means->calls = g_array_new(FALSE, FALSE, sizeof(cp_mean_call));
	for (size_t index = 0; index < network->entries->len; index++) {
		const cp_lqn_entry *entry = cp_lqn_get_entry(network, index);

		if ((by_task ? entry->task : index) != wanted) {
			continue;
		}
		for (size_t sample = 0; sample < cp_lqn_sample_count(entry); sample++) {
			add_sample(means, network, entry, sample, by_task);
		}
	}
	divide(means, CP_PHASE_FIRST);
	divide(means, CP_PHASE_SECOND);
	return means;
}

cp_entry_means *cp_entry_means_new(const cp_lqn *network, size_t entry)
{
	return find_means(network, entry, FALSE);
}

cp_entry_means *cp_task_means(const cp_lqn *network, size_t task)
{
	return find_means(network, task, TRUE);
}
