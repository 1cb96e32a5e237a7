/* SPDX-License-Identifier: MIT */
#include "analysis/requests/groups.h"

/* The share of a processor that other work has to take before it is worth a warning. */
#define NOTABLE_BACKGROUND 0.1

/* The work of one or more groups on one host. */
typedef struct {
	size_t host;
	size_t cpu_count;
	gboolean *uses_cpu;
	double demand_ns;
	double wakeup_sum_ns;
	double wakeup_weight;
} footprint;

static void add_step(footprint *print, const cp_traced_step *step)
{
	const cp_actor *actor = step->actor;

	if (step->cpu >= 0 && (size_t)step->cpu < print->cpu_count) {
		print->uses_cpu[step->cpu] = TRUE;
	}
	print->demand_ns += step->kind == CP_STEP_CPU ? step->ns : 0;
	if (actor->wakeup_count > 0) {
		print->wakeup_sum_ns += (double)actor->wakeup_sum_ns / (double)actor->wakeup_count;
		print->wakeup_weight++;
	}
}

static footprint find_footprint(const cp_group *group, const cp_activity *activity)
{
	const cp_host *host = activity->hosts->pdata[group->host];
	footprint print = {.host = group->host, .cpu_count = host->busy_ns->len};

	print.uses_cpu = g_new0(gboolean, print.cpu_count);
	for (size_t sample = 0; sample < group->excerpts->len; sample++) {
		const cp_excerpt *excerpt = cp_group_excerpt(group, sample);

		for (size_t index = excerpt->first; index < excerpt->end; index++) {
			const cp_traced_step *step = cp_request_step(excerpt->request, index);

			if (step->actor && step->time_ns <= excerpt->deadline_ns) {
				add_step(&print, step);
			}
		}
	}
	return print;
}

/* Adds `other` to `print` if they have a CPU in common. */
static gboolean absorb(footprint *print, const footprint *other)
{
	gboolean overlaps = FALSE;

	for (size_t cpu = 0; print->host == other->host && cpu < print->cpu_count; cpu++) {
		overlaps |= print->uses_cpu[cpu] && other->uses_cpu[cpu];
	}
	if (!overlaps) {
		return FALSE;
	}
	for (size_t cpu = 0; cpu < print->cpu_count; cpu++) {
		print->uses_cpu[cpu] |= other->uses_cpu[cpu];
	}
	print->demand_ns += other->demand_ns;
	print->wakeup_sum_ns += other->wakeup_sum_ns;
	print->wakeup_weight += other->wakeup_weight;
	return TRUE;
}

/* "cpu1" or "web:cpu0-3+6". A comma would split the name in a list of flags. */
static char *name_processor(const footprint *print, const cp_activity *activity)
{
	const cp_host *host = activity->hosts->pdata[print->host];
	GString *name = g_string_new(NULL);
	const char *separator = "cpu";

	if (activity->hosts->len > 1) {
		g_string_printf(name, "%s:", host->name);
	}
	for (size_t cpu = 0; cpu < print->cpu_count; cpu++) {
		gboolean continues = cpu > 0 && print->uses_cpu[cpu - 1];
		gboolean goes_on = cpu + 1 < print->cpu_count && print->uses_cpu[cpu + 1];

		if (print->uses_cpu[cpu] && !(continues && goes_on)) {
			g_string_append_printf(name, "%s%zu", continues ? "-" : separator, cpu);
			separator = "+";
		}
	}
	return g_string_free(name, FALSE);
}

/* The mean number of the footprint's CPUs that were busy, with any work. */
static double busy_cpus(const footprint *print, const cp_activity *activity)
{
	const cp_host *host = activity->hosts->pdata[print->host];
	double span_ns = 0;
	double busy_ns = 0;

	for (size_t index = 0; index < activity->periods->len; index++) {
		const cp_period *period = &g_array_index(activity->periods, cp_period, index);

		span_ns += (double)(period->end_ns - period->begin_ns);
	}
	for (size_t cpu = 0; cpu < print->cpu_count; cpu++) {
		if (print->uses_cpu[cpu]) {
			busy_ns += (double)g_array_index(host->busy_ns, int64_t, cpu);
		}
	}
	return busy_ns / span_ns;
}

static size_t add_processor(cp_lqn *network, const footprint *print, const cp_activity *activity,
			    double span_ns, cp_warnings *warnings)
{
	g_autofree char *name = name_processor(print, activity);
	unsigned cores = 0;
	double background;
	size_t index;

	for (size_t cpu = 0; cpu < print->cpu_count; cpu++) {
		cores += print->uses_cpu[cpu];
	}
	if (cores == 0) {
		return cp_lqn_add_processor(network, "untraced", CP_UNLIMITED);
	}
	index = cp_lqn_add_processor(network, name, cores);
	cp_lqn_get_processor(network, index)->wakeup_ns =
		print->wakeup_sum_ns / MAX(print->wakeup_weight, 1);
	background = (busy_cpus(print, activity) - print->demand_ns / span_ns) / cores;
	if (background > NOTABLE_BACKGROUND) {
		cp_warn(warnings, "background-load",
			"Other work kept %s busy %.0f%% of the time, and is not in the model. The "
			"predictions are for a machine without it.",
			name, 100 * background);
	}
	if (cores > 1 && cores < print->cpu_count) {
		cp_warn(warnings, "cores-assumed",
			"Tasks moved between the %u CPUs of %s, but their host has %zu. If they may "
			"use more, say so with --cores %s=N.",
			cores, name, print->cpu_count, name);
	}
	return index;
}

size_t *cp_find_processors(cp_lqn *network, const GPtrArray *groups, const cp_activity *activity,
			   double span_ns, cp_warnings *warnings)
{
	g_autofree footprint *prints = g_new(footprint, groups->len);
	size_t *processors = g_new(size_t, groups->len);

	for (size_t index = 0; index < groups->len; index++) {
		prints[index] = find_footprint(groups->pdata[index], activity);
		processors[index] = SIZE_MAX;
	}
	for (size_t first = 0; first < groups->len; first++) {
		if (processors[first] != SIZE_MAX) {
			continue;
		}
		/* Each group that joins may bring in one that was passed over, so start again. */
		for (size_t other = first + 1; other < groups->len; other++) {
			if (processors[other] == SIZE_MAX &&
			    absorb(&prints[first], &prints[other])) {
				processors[other] = network->processors->len;
				other = first;
			}
		}
		processors[first] =
			add_processor(network, &prints[first], activity, span_ns, warnings);
	}
	for (size_t index = 0; index < groups->len; index++) {
		g_free(prints[index].uses_cpu);
	}
	return processors;
}
