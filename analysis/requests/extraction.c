/* SPDX-License-Identifier: MIT */
#include "analysis/requests/extraction.h"

#include <math.h>

#include "analysis/queueing/changes.h"
#include "analysis/requests/groups.h"
#include "base/error.h"
#include "base/text.h"

#define ENOUGH_REQUESTS 100

void cp_extraction_free(cp_extraction *extraction)
{
	if (extraction) {
		cp_lqn_free(extraction->network);
		g_ptr_array_unref(extraction->host_names);
		g_array_unref(extraction->clocks);
		g_free(extraction);
	}
}

static int compare_actions(const void *left, const void *right)
{
	int64_t left_ns = ((const cp_action *)left)->time_ns;
	int64_t right_ns = ((const cp_action *)right)->time_ns;

	return (left_ns > right_ns) - (left_ns < right_ns);
}

static void convert(const GArray *clocks, size_t host, int64_t *time_ns)
{
	*time_ns = cp_clock_convert(&g_array_index(clocks, cp_clock, host), *time_ns);
}

static void move_to_one_clock(cp_activity *activity, const GArray *clocks)
{
	for (size_t index = 0; index < activity->actions->len; index++) {
		cp_action *action = &g_array_index(activity->actions, cp_action, index);

		convert(clocks, action->actor->thread->host, &action->time_ns);
	}
	for (size_t index = 0; index < activity->actors->len; index++) {
		cp_actor *actor = activity->actors->pdata[index];

		convert(clocks, actor->thread->host, &actor->born_ns);
		convert(clocks, actor->thread->host, &actor->died_ns);
	}
	for (size_t index = 0; index < activity->sockets->len; index++) {
		cp_socket *socket = activity->sockets->pdata[index];

		convert(clocks, socket->user->thread->host, &socket->closed_ns);
	}
	for (size_t index = 0; index < activity->periods->len; index++) {
		cp_period *period = &g_array_index(activity->periods, cp_period, index);

		convert(clocks, period->host, &period->begin_ns);
		convert(clocks, period->host, &period->end_ns);
	}
	if (activity->hosts->len > 1) {
		g_array_sort(activity->actions, compare_actions);
	}
	cp_merge_periods(activity->periods);
}

static void align_hosts(cp_extraction *extraction, cp_activity *activity, cp_warnings *warnings)
{
	extraction->clocks = cp_align_clocks(activity->sightings, activity->hosts->len);
	extraction->host_names = g_ptr_array_new_with_free_func(g_free);
	for (size_t index = 0; index < activity->hosts->len; index++) {
		const cp_host *host = activity->hosts->pdata[index];

		g_ptr_array_add(extraction->host_names, g_strdup(host->name));
		if (index > 0 &&
		    g_array_index(extraction->clocks, cp_clock, index).packet_count == 0) {
			cp_warn_of_unaligned(warnings, host->name);
		}
	}
	move_to_one_clock(activity, extraction->clocks);
}

static void warn_of_length(const cp_activity *activity, cp_warnings *warnings)
{
	if (activity->actions->len == CP_MAX_ACTIONS) {
		cp_warn(warnings, "trace-too-long",
			"Only the first %d messages and waits of the trace are used. Choose another "
			"part with --from and --to.",
			CP_MAX_ACTIONS);
	}
}

static gboolean lacks_process_id(const cp_group *group)
{
	for (size_t index = 0; index < group->excerpts->len; index++) {
		const cp_actor *actor = cp_group_excerpt(group, index)->request->actor;

		if (actor && !actor->thread->is_pid_known) {
			return TRUE;
		}
	}
	return FALSE;
}

static void warn_of_process_ids(const GPtrArray *groups, cp_warnings *warnings)
{
	for (size_t index = 0; index < groups->len; index++) {
		const cp_group *group = groups->pdata[index];

		if (lacks_process_id(group)) {
			cp_warn(warnings, "no-process-ids",
				"The trace does not say which threads form a process with %s, so each counts "
				"as a program, and a pool may be taken for the client. With ftrace, record "
				"task:task_newtask from before the programs start. With LTTng, record "
				"lttng_statedump_process_state.",
				group->name);
			return;
		}
	}
}

static gboolean awaits_answer(const cp_request *request)
{
	for (size_t index = 0; index < request->steps->len; index++) {
		if (cp_request_step(request, index)->kind == CP_STEP_AWAIT) {
			return TRUE;
		}
	}
	return FALSE;
}

static void warn_of_select(const cp_group *group, cp_warnings *warnings)
{
	for (size_t index = 0; index < group->excerpts->len; index++) {
		const cp_request *request = cp_group_excerpt(group, index)->request;

		if (request->wait.descriptor_limit > 0 && awaits_answer(request)) {
			cp_warn(warnings, "select-sets-unknown",
				"%s waits in select, and the trace does not say on which descriptors. Whether "
				"it serves others while it awaits an answer is guessed from the highest one. "
				"LTTng records them all.",
				group->name);
			return;
		}
	}
}

static unsigned count_clients(const cp_group *group)
{
	return (unsigned)CLAMP(lround(cp_measure_rounds(group->excerpts).clients), 1,
			       CP_MAX_CLIENTS);
}

static void warn_of_untraced(const cp_group *group, cp_warnings *warnings)
{
	if (group->is_client) {
		cp_warn(warnings, "untraced-clients",
			"The %s are not in the trace. Their think time includes the network, and "
			"their response time is the server's.",
			group->name);
	} else {
		cp_warn(warnings, "untraced-server",
			"%s is not in the trace, so it is a delay that never queues. If it can run "
			"out of threads, trace it too or give it --threads.",
			group->name);
	}
}

static void add_tasks(cp_extraction *extraction, const GPtrArray *groups, const cp_replay *replay,
		      const cp_activity *activity, cp_warnings *warnings)
{
	cp_lqn *network = extraction->network;
	g_autofree size_t *processors =
		cp_find_processors(network, groups, activity, extraction->load.span_ns, warnings);

	for (size_t index = 0; index < groups->len; index++) {
		const cp_group *group = groups->pdata[index];
		unsigned threads = group->is_client
					   ? count_clients(group)
					   : cp_count_pool(group, replay, activity, warnings);
		cp_lqn_task *task = cp_lqn_get_task(
			network, cp_lqn_add_task(network, group->name, processors[index], threads));

		task->is_client = group->is_client;
		task->is_untraced = group->is_untraced;
		if (group->is_untraced) {
			warn_of_untraced(group, warnings);
		}
		warn_of_select(group, warnings);
	}
}

static gboolean check_brokers(const cp_activity *activity, const char *const *brokers,
			      GError **error)
{
	g_autofree const char **names = g_new0(const char *, activity->programs->len + 1);
	size_t count = 0;

	for (size_t index = 0; index < activity->programs->len; index++) {
		const cp_program *program = activity->programs->pdata[index];

		if (program->leader) {
			names[count++] = cp_program_name(program);
		}
	}
	for (; count > 0 && *brokers; brokers++) {
		if (!g_strv_contains(names, *brokers)) {
			return cp_fail_usage(
				error,
				"The trace has no program \"%s\" for --broker. Did you mean \"%s\"?",
				*brokers, cp_nearest_name(*brokers, names));
		}
	}
	return TRUE;
}

cp_extraction *cp_extract(cp_activity *activity, const cp_message_rules *rules, const char *client,
			  cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_extraction) extraction = g_new0(cp_extraction, 1);
	g_autoptr(cp_replay) replay = NULL;
	g_autoptr(GPtrArray) groups = NULL;

	if (!check_brokers(activity, rules->brokers, error)) {
		return NULL;
	}
	align_hosts(extraction, activity, warnings);
	warn_of_length(activity, warnings);
	cp_pair_sockets(activity);
	replay = cp_follow_messages(activity, rules);
	groups = cp_group_requests(replay, activity->periods, client, warnings, error);
	if (!groups) {
		return NULL;
	}
	warn_of_process_ids(groups, warnings);
	if (groups->len == 1) {
		cp_fail_input(error,
			      "Nothing in the trace receives the messages of %s. Trace its servers "
			      "too, with all their system calls.",
			      ((const cp_group *)groups->pdata[0])->name);
		return NULL;
	}
	extraction->load = cp_measure_rounds(((const cp_group *)groups->pdata[0])->excerpts);
	extraction->network = cp_lqn_new();
	add_tasks(extraction, groups, replay, activity, warnings);
	cp_add_entries(extraction->network, groups, warnings);
	if (extraction->load.requests < ENOUGH_REQUESTS) {
		cp_warn(warnings, "few-requests",
			"The model rests on %zu requests, so it may lack rare, slow ones. Trace %d "
			"or more.",
			extraction->load.requests, ENOUGH_REQUESTS);
	}
	return g_steal_pointer(&extraction);
}
