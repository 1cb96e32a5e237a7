/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/prediction.h"

#include <math.h>

#include "analysis/queueing/means.h"
#include "analysis/stats/summary.h"
#include "base/parallel.h"

#define REQUESTS 24000
#define REPLICATES 16
#define REQUESTS_PER_REPLICATE 2000
#define LEAST_ROUNDS 20
#define RUNS_PER_LOAD (1 + REPLICATES)
/* A resource this near to its caller's utilisation is what keeps the caller busy. */
#define NEARLY_AS_BUSY 0.85

typedef struct {
	const cp_lqn *network;
	const unsigned *clients;
	uint64_t seed;
	/* For each load, the run on the samples as they are, and then the replicates. */
	cp_simulation **runs;
	GError **errors;
} simulation_runs;

/* Loads share their streams, so that the luck of a run does not pass for an effect of the load. */
static void simulate_one(size_t index, void *data)
{
	simulation_runs *all = data;
	size_t replicate = index % RUNS_PER_LOAD;
	cp_simulation_plan plan = {
		.clients = all->clients[index / RUNS_PER_LOAD],
		.requests = replicate > 0 ? REQUESTS_PER_REPLICATE : REQUESTS,
		.seed = all->seed,
		.stream = replicate,
		.is_resampled = replicate > 0,
	};

	plan.requests = MAX(plan.requests, LEAST_ROUNDS * (size_t)plan.clients);
	all->runs[index] = cp_simulate(all->network, &plan, &all->errors[index]);
}

/* `values` are those of one load's runs. The interval is normal on the scale of logarithms. */
static cp_change estimate(const double *values)
{
	double logarithms[REPLICATES];
	cp_change result;

	for (size_t index = 0; index < REPLICATES; index++) {
		logarithms[index] = log(values[1 + index]);
		if (!isfinite(logarithms[index])) {
			return cp_change_from_error(0, values[0], NAN, 0);
		}
	}
	result = cp_change_from_log_ratio(values[0], 0, sqrt(cp_variance(logarithms, REPLICATES)),
					  REPLICATES - 1);
	result.base = 0;
	result.amount = values[0];
	result.low += values[0];
	result.high += values[0];
	result.p_value = NAN;
	return result;
}

static void add_resource(GArray *resources, cp_resource resource, double busy, unsigned units)
{
	if (units != CP_UNLIMITED) {
		resource.utilisation = MIN(busy / units, 1);
		g_array_append_val(resources, resource);
	}
}

static size_t task_of_lock(const cp_lqn *network, size_t lock)
{
	for (size_t index = 0; index < network->entries->len; index++) {
		const cp_lqn_entry *entry = cp_lqn_get_entry(network, index);

		for (size_t place = 0; place < entry->steps->len; place++) {
			const cp_step *step = &g_array_index(entry->steps, cp_step, place);

			if (step->kind == CP_STEP_LOCK && step->target == lock) {
				return entry->task;
			}
		}
	}
	return 0;
}

static GArray *list_resources(const cp_lqn *network, const cp_simulation *run)
{
	GArray *resources = g_array_new(FALSE, FALSE, sizeof(cp_resource));

	for (size_t index = 0; index < network->tasks->len; index++) {
		const cp_lqn_task *task = cp_lqn_get_task(network, index);

		add_resource(resources, (cp_resource){CP_RESOURCE_TASK, index, index, 0},
			     run->busy_threads[index],
			     task->is_client ? CP_UNLIMITED : task->threads);
	}
	for (size_t index = 0; index < network->lock_count; index++) {
		add_resource(
			resources,
			(cp_resource){CP_RESOURCE_LOCK, index, task_of_lock(network, index), 0},
			run->held_locks[index], 1);
	}
	for (size_t index = 0; index < network->processors->len; index++) {
		add_resource(resources, (cp_resource){CP_RESOURCE_PROCESSOR, index, index, 0},
			     run->busy_cores[index], cp_lqn_get_processor(network, index)->cores);
	}
	return resources;
}

/* Marks a task, and those whose answers it waits for. */
static void mark_needed(const cp_lqn *network, size_t task, gboolean *is_needed)
{
	g_autoptr(cp_entry_means) means = cp_task_means(network, task);

	is_needed[task] = TRUE;
	for (size_t index = 0; index < means->calls->len; index++) {
		const cp_mean_call *call = cp_entry_means_call(means, index);

		if (call->kind != CP_STEP_SEND && !is_needed[call->target]) {
			mark_needed(network, call->target, is_needed);
		}
	}
}

static gboolean waits_for(const cp_lqn *network, const cp_resource *upper, const cp_resource *lower)
{
	g_autofree gboolean *is_needed = g_new0(gboolean, network->tasks->len);
	gboolean is_found = FALSE;

	if (upper->kind == CP_RESOURCE_PROCESSOR || upper == lower) {
		return FALSE;
	}
	mark_needed(network, upper->owner, is_needed);
	if (lower->kind == CP_RESOURCE_TASK) {
		return is_needed[lower->index] && lower->index != upper->owner;
	}
	if (lower->kind == CP_RESOURCE_LOCK) {
		return is_needed[lower->owner] && upper->kind == CP_RESOURCE_TASK;
	}
	for (size_t task = 0; task < network->tasks->len; task++) {
		is_found |= is_needed[task] &&
			    cp_lqn_get_task(network, task)->processor == lower->index;
	}
	return is_found;
}

/* The busiest resource of at least `least` utilisation that `upper`, unless NULL, waits for. */
static const cp_resource *busiest(const cp_lqn *network, const GArray *resources,
				  const cp_resource *upper, double least)
{
	const cp_resource *best = NULL;

	for (size_t index = 0; index < resources->len; index++) {
		const cp_resource *resource = &g_array_index(resources, cp_resource, index);

		if (resource->utilisation >= (best ? best->utilisation : least) &&
		    (!upper || waits_for(network, upper, resource))) {
			best = resource;
		}
	}
	return best;
}

static const cp_resource *find_bottleneck(const cp_lqn *network, const GArray *resources)
{
	const cp_resource *bottleneck = busiest(network, resources, NULL, 0);
	double least = bottleneck ? NEARLY_AS_BUSY * bottleneck->utilisation : 0;

	/* The count ends the descent where tasks call each other. */
	for (size_t depth = 0; bottleneck && depth < resources->len; depth++) {
		const cp_resource *lower = busiest(network, resources, bottleneck, least);

		if (!lower) {
			break;
		}
		bottleneck = lower;
	}
	return bottleneck;
}

static cp_prediction *summarise(const cp_lqn *network, unsigned clients, cp_simulation *const *runs)
{
	cp_prediction *prediction = g_new0(cp_prediction, 1);
	double throughputs[RUNS_PER_LOAD];
	double responses[RUNS_PER_LOAD];

	for (size_t index = 0; index < RUNS_PER_LOAD; index++) {
		throughputs[index] = runs[index]->throughput_per_s;
		responses[index] = runs[index]->response_ns;
	}
	prediction->clients = clients;
	prediction->throughput_per_s = estimate(throughputs);
	prediction->response_ns = estimate(responses);
	prediction->resources = list_resources(network, runs[0]);
	prediction->bottleneck = find_bottleneck(network, prediction->resources);
	prediction->flooded_task = runs[0]->flooded_task;
	return prediction;
}

static void free_prediction(void *data)
{
	g_array_unref(((cp_prediction *)data)->resources);
	g_free(data);
}

GPtrArray *cp_predict(const cp_lqn *network, const unsigned *clients, size_t count, uint64_t seed,
		      unsigned threads, GError **error)
{
	size_t run_count = count * RUNS_PER_LOAD;
	g_autofree cp_simulation **runs = g_new0(cp_simulation *, run_count);
	g_autofree GError **errors = g_new0(GError *, run_count);
	g_autoptr(GPtrArray) predictions = g_ptr_array_new_with_free_func(free_prediction);
	simulation_runs all = {network, clients, seed, runs, errors};
	gboolean has_failed = FALSE;

	cp_parallel_for(threads, run_count, simulate_one, &all);
	for (size_t index = 0; index < run_count; index++) {
		if (errors[index] && !has_failed) {
			g_propagate_error(error, g_steal_pointer(&errors[index]));
			has_failed = TRUE;
		}
		g_clear_error(&errors[index]);
	}
	for (size_t load = 0; load < count && !has_failed; load++) {
		g_ptr_array_add(predictions,
				summarise(network, clients[load], &runs[load * RUNS_PER_LOAD]));
	}
	for (size_t index = 0; index < run_count; index++) {
		cp_simulation_free(runs[index]);
	}
	return has_failed ? NULL : g_steal_pointer(&predictions);
}

char *cp_resource_name(const cp_lqn *network, const cp_resource *resource)
{
	if (resource->kind == CP_RESOURCE_PROCESSOR) {
		return g_strdup(cp_lqn_get_processor(network, resource->index)->name);
	}
	return g_strconcat(resource->kind == CP_RESOURCE_LOCK ? "lock in " : "",
			   cp_lqn_get_task(network, resource->owner)->name, NULL);
}
