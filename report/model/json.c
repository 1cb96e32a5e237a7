/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/means.h"
#include "report/each.h"
#include "report/model/model.h"

static json_t *add_list(json_t *object, const char *key)
{
	json_t *list = json_array();

	json_object_set_new(object, key, list);
	return list;
}

static json_t *add_named(json_t *list, const char *name)
{
	json_t *item = json_object();

	cp_json_set_text(item, "name", name);
	json_array_append_new(list, item);
	return item;
}

static json_t *units_json(unsigned units)
{
	return units == CP_UNLIMITED ? json_null() : json_integer(units);
}

static void set_means(json_t *item, const cp_entry_means *means, gboolean is_client)
{
	double sleep_ns = cp_both_phases(means->ns[CP_STEP_SLEEP]);

	json_object_set_new(item, "requests", json_integer((json_int_t)means->request_count));
	cp_json_set_number(item, "demand_ns", cp_both_phases(means->ns[CP_STEP_CPU]));
	cp_json_set_number(item, "second_phase_demand_ns", means->ns[CP_STEP_CPU][CP_PHASE_SECOND]);
	cp_json_set_number(item, "think_ns", is_client ? sleep_ns : 0);
	cp_json_set_number(item, "sleep_ns", is_client ? 0 : sleep_ns);
	cp_json_set_number(item, "disk_ns", cp_both_phases(means->ns[CP_STEP_DISK]));
	cp_json_set_number(item, "delay_ns", cp_both_phases(means->ns[CP_STEP_DELAY]));
}

/* The targets are tasks or entries, each of which starts with its name. */
static void add_calls(json_t *list, const char *from, const cp_entry_means *means,
		      const GPtrArray *targets)
{
	CP_EACH (cp_mean_call, call, means->calls) {
		json_array_append_new(
			list, json_pack("{so so ss sf}", "from", cp_json_text(from), "to",
					cp_json_text(*(char **)targets->pdata[call->target]),
					"kind", cp_call_kind_name(call->kind), "mean",
					cp_both_phases(call->count)));
	}
}

static void add_tasks(json_t *result, const cp_lqn *network)
{
	json_t *tasks = add_list(result, "tasks");
	json_t *calls = add_list(result, "calls");

	for (size_t index = 0; index < network->tasks->len; index++) {
		const cp_lqn_task *task = cp_lqn_get_task(network, index);
		g_autoptr(cp_entry_means) means = cp_task_means(network, index);
		json_t *item = add_named(tasks, task->name);

		json_object_set_new(item, "threads", units_json(task->threads));
		cp_json_set_text(item, "processor",
				 cp_lqn_get_processor(network, task->processor)->name);
		json_object_set_new(item, "client", json_boolean(task->is_client));
		json_object_set_new(item, "traced", json_boolean(!task->is_untraced));
		json_object_set_new(item, "event_driven", json_boolean(means->is_event_driven));
		set_means(item, means, task->is_client);
		add_calls(calls, task->name, means, network->tasks);
	}
}

static void add_entries(json_t *result, const cp_lqn *network)
{
	json_t *entries = add_list(result, "entries");
	json_t *calls = add_list(result, "entry_calls");

	for (size_t index = 0; index < network->entries->len; index++) {
		const cp_lqn_entry *entry = cp_lqn_get_entry(network, index);
		const cp_lqn_task *task = cp_lqn_get_task(network, entry->task);
		g_autoptr(cp_entry_means) means = cp_entry_means_new(network, index);
		json_t *item = add_named(entries, entry->name);

		cp_json_set_text(item, "task", task->name);
		set_means(item, means, task->is_client);
		add_calls(calls, entry->name, means, network->entries);
	}
}

static void add_machines(json_t *result, const cp_extraction *extraction)
{
	json_t *processors = add_list(result, "processors");
	json_t *hosts = add_list(result, "hosts");

	for (size_t index = 0; index < extraction->network->processors->len; index++) {
		const cp_lqn_processor *processor =
			cp_lqn_get_processor(extraction->network, index);

		json_object_set_new(add_named(processors, processor->name), "cores",
				    units_json(processor->cores));
	}
	for (size_t index = 0; index < extraction->clocks->len; index++) {
		const cp_clock *clock = &g_array_index(extraction->clocks, cp_clock, index);
		json_t *item = add_named(hosts, extraction->host_names->pdata[index]);

		json_object_set_new(item, "clock_offset_ns", json_integer(clock->offset_ns));
		cp_json_set_number(item, "clock_uncertainty_ns", clock->uncertainty_ns);
		json_object_set_new(item, "matched_packets",
				    json_integer((json_int_t)clock->packet_count));
	}
}

static json_t *resource_json(const cp_lqn *network, const cp_resource *resource)
{
	static const char *const kinds[] = {
		[CP_RESOURCE_TASK] = "task",
		[CP_RESOURCE_PROCESSOR] = "processor",
		[CP_RESOURCE_LOCK] = "lock",
	};
	g_autofree char *name = cp_resource_name(network, resource);

	return json_pack("{so ss so}", "name", cp_json_text(name), "kind", kinds[resource->kind],
			 "utilisation", cp_json_number(resource->utilisation));
}

static json_t *prediction_json(const cp_lqn *network, const cp_prediction *prediction)
{
	json_t *item = json_pack("{si}", "clients", (int)prediction->clients);

	cp_json_set_number(item, "throughput_per_s", prediction->throughput_per_s.amount);
	cp_json_set_number(item, "throughput_low_per_s", prediction->throughput_per_s.low);
	cp_json_set_number(item, "throughput_high_per_s", prediction->throughput_per_s.high);
	cp_json_set_number(item, "response_ns", prediction->response_ns.amount);
	cp_json_set_number(item, "response_low_ns", prediction->response_ns.low);
	cp_json_set_number(item, "response_high_ns", prediction->response_ns.high);
	json_object_set_new(item, "bottleneck",
			    prediction->bottleneck ? resource_json(network, prediction->bottleneck)
						   : json_null());
	json_object_set_new(item, "resources",
			    CP_JSON_EACH(cp_resource, resource, prediction->resources,
					 resource_json(network, resource)));
	return item;
}

static json_t *predictions_json(const cp_lqn *network, const GPtrArray *predictions)
{
	return predictions ? CP_JSON_ARRAY(index, predictions->len,
					   prediction_json(network, predictions->pdata[index]))
			   : json_null();
}

static json_t *traced_json(const cp_traced_load *load, const cp_capacity *capacity)
{
	const cp_prediction *check = capacity->check->pdata[0];
	json_t *traced =
		json_pack("{sb si sI}", "model_matches", capacity->matches_trace, "clients",
			  (int)check->clients, "requests", (json_int_t)load->requests);

	cp_json_set_number(traced, "throughput_per_s", load->throughput_per_s);
	cp_json_set_number(traced, "response_ns", load->response_ns);
	cp_json_set_number(traced, "model_throughput_per_s", check->throughput_per_s.amount);
	cp_json_set_number(traced, "model_response_ns", check->response_ns.amount);
	return traced;
}

json_t *cp_model_to_json(const cp_extraction *extraction, const cp_capacity *capacity,
			 const cp_warnings *warnings)
{
	const cp_lqn *network = extraction->network;
	json_t *result = cp_json_result("model", 1, warnings);

	json_object_set_new(result, "traced", traced_json(&extraction->load, capacity));
	add_tasks(result, network);
	add_entries(result, network);
	add_machines(result, extraction);
	json_object_set_new(result, "predictions",
			    predictions_json(network, capacity->predictions));
	json_object_set_new(result, "unchanged", predictions_json(network, capacity->unchanged));
	return result;
}
