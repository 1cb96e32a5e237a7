/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/network.h"

/* Processors, tasks and entries all start with their name. */
static void free_named(void *item)
{
	g_free(*(char **)item);
	g_free(item);
}

static void free_entry(void *data)
{
	cp_lqn_entry *entry = data;

	g_array_unref(entry->steps);
	g_array_unref(entry->bounds);
	free_named(entry);
}

cp_lqn *cp_lqn_new(void)
{
	cp_lqn *network = g_new0(cp_lqn, 1);

	network->processors = g_ptr_array_new_with_free_func(free_named);
	network->tasks = g_ptr_array_new_with_free_func(free_named);
	network->entries = g_ptr_array_new_with_free_func(free_entry);
	/* Linux's defaults on two CPUs, at 250 Hz. */
	network->scheduling = (cp_fair_share){
		.tick_ns = 4e6,
		.period_ns = 12e6,
		.least_turn_ns = 1.5e6,
		.preemption_ns = 2e6,
	};
	return network;
}

void cp_lqn_free(cp_lqn *network)
{
	if (network) {
		g_ptr_array_unref(network->processors);
		g_ptr_array_unref(network->tasks);
		g_ptr_array_unref(network->entries);
		g_free(network);
	}
}

static gboolean has_name(const void *item, const void *name)
{
	return g_str_equal(*(char *const *)item, name);
}

static size_t add_named(GPtrArray *items, void *item, const char *name)
{
	char *unique = g_strdup(name);

	for (unsigned number = 2; g_ptr_array_find_with_equal_func(items, unique, has_name, NULL);
	     number++) {
		g_free(unique);
		unique = g_strdup_printf("%s#%u", name, number);
	}
	*(char **)item = unique;
	g_ptr_array_add(items, item);
	return items->len - 1;
}

size_t cp_lqn_add_processor(cp_lqn *network, const char *name, unsigned cores)
{
	cp_lqn_processor *processor = g_new0(cp_lqn_processor, 1);

	processor->cores = cores;
	return add_named(network->processors, processor, name);
}

size_t cp_lqn_add_task(cp_lqn *network, const char *name, size_t processor, unsigned threads)
{
	cp_lqn_task *task = g_new0(cp_lqn_task, 1);

	task->processor = processor;
	task->threads = threads;
	task->demand_scale = task->think_scale = 1;
	return add_named(network->tasks, task, name);
}

size_t cp_lqn_add_entry(cp_lqn *network, const char *name, size_t task)
{
	cp_lqn_entry *entry = g_new0(cp_lqn_entry, 1);

	entry->task = task;
	entry->steps = g_array_new(FALSE, FALSE, sizeof(cp_step));
	entry->bounds = g_array_new(FALSE, TRUE, sizeof(size_t));
	g_array_set_size(entry->bounds, 1);
	return add_named(network->entries, entry, name);
}

void cp_lqn_add_sample(cp_lqn *network, size_t entry, const cp_step *steps, size_t count)
{
	cp_lqn_entry *target = cp_lqn_get_entry(network, entry);
	size_t end = target->steps->len + count;

	g_array_append_vals(target->steps, steps, count);
	g_array_append_val(target->bounds, end);
}

const cp_step *cp_lqn_sample(const cp_lqn_entry *entry, size_t index, size_t *count)
{
	const size_t *bounds = &g_array_index(entry->bounds, size_t, index);

	*count = bounds[1] - bounds[0];
	return *count > 0 ? &g_array_index(entry->steps, cp_step, bounds[0]) : NULL;
}

double cp_lqn_step_ns(const cp_lqn_task *task, const cp_step *step)
{
	if (step->kind == CP_STEP_CPU) {
		return step->ns * task->demand_scale;
	}
	return step->kind == CP_STEP_SLEEP ? step->ns * task->think_scale : step->ns;
}
