/* SPDX-License-Identifier: MIT */
#include "analysis/requests/groups.h"

#include "base/error.h"
#include "base/text.h"

#define LEAST_ROUNDS 5

cp_request *cp_step_callee(const cp_traced_step *step)
{
	return step->call && step->kind != CP_STEP_AWAIT && !step->is_void ? step->call->callee
									   : NULL;
}

static void free_group(void *data)
{
	cp_group *group = data;

	if (group) {
		g_free(group->name);
		g_array_unref(group->excerpts);
		g_free(group);
	}
}

/* From each program to the lowest port that it serves, so that two ports do not make two tasks. */
static GHashTable *find_ports(const cp_replay *replay)
{
	GHashTable *ports = g_hash_table_new(NULL, NULL);

	for (size_t index = 0; index < replay->requests->len; index++) {
		const cp_request *request = replay->requests->pdata[index];
		const cp_socket *socket = request->socket;
		unsigned port = 0;
		unsigned known;

		if (!request->actor || !socket || socket->side != CP_SOCKET_SERVER) {
			continue;
		}
		if (socket->has_addresses) {
			port = socket->local.port;
		} else if (socket->peer && socket->peer->has_addresses) {
			port = socket->peer->remote.port;
		}
		known = GPOINTER_TO_UINT(g_hash_table_lookup(ports, request->actor->program));
		if (port > 0 && (known == 0 || port < known)) {
			g_hash_table_insert(ports, request->actor->program, GUINT_TO_POINTER(port));
		}
	}
	return ports;
}

static char *name_of(const cp_request *request)
{
	if (request->actor) {
		return g_strdup(cp_program_name(request->actor->program));
	}
	if (!request->call) {
		return g_strdup_printf("clients of %s",
				       cp_program_name(request->socket->user->program));
	}
	if (request->socket->has_addresses) {
		return cp_address_to_text(&request->socket->remote);
	}
	return g_strdup("untraced server");
}

/* The index of the request's group. If it has none, one is added or else the result is -1. */
static gssize find_group(GPtrArray *groups, const cp_request *request, GHashTable *ports,
			 gboolean may_add)
{
	const cp_actor *actor = request->actor;
	g_autofree char *name = name_of(request);
	cp_group key = {
		.host = actor ? actor->program->host : 0,
		.is_client = !request->call,
		.is_untraced = !actor,
	};

	if (actor && request->call) {
		key.port = GPOINTER_TO_UINT(g_hash_table_lookup(ports, actor->program));
	}
	for (size_t index = 0; index < groups->len; index++) {
		const cp_group *group = groups->pdata[index];

		if (g_str_equal(group->name, name) && group->host == key.host &&
		    group->is_client == key.is_client && group->is_untraced == key.is_untraced &&
		    (group->port == key.port || group->port == 0 || key.port == 0)) {
			return (gssize)index;
		}
	}
	if (!may_add) {
		return -1;
	}
	key.name = g_steal_pointer(&name);
	key.excerpts = g_array_new(FALSE, FALSE, sizeof(cp_excerpt));
	g_ptr_array_add(groups, g_memdup2(&key, sizeof(key)));
	return (gssize)groups->len - 1;
}

static int most_rounds_first(const void *left, const void *right)
{
	return (int)(*(cp_group *const *)right)->excerpts->len -
	       (int)(*(cp_group *const *)left)->excerpts->len;
}

static GPtrArray *find_clients(const cp_replay *replay, const GArray *periods)
{
	GPtrArray *clients = g_ptr_array_new_with_free_func(free_group);

	for (size_t index = 0; index < replay->requests->len; index++) {
		cp_request *request = replay->requests->pdata[index];

		if (!request->call) {
			gssize place = find_group(clients, request, NULL, TRUE);

			cp_cut_rounds(request, periods,
				      ((cp_group *)clients->pdata[place])->excerpts);
		}
	}
	g_ptr_array_sort(clients, most_rounds_first);
	while (clients->len > 0 &&
	       ((cp_group *)clients->pdata[clients->len - 1])->excerpts->len < LEAST_ROUNDS) {
		g_ptr_array_remove_index(clients, clients->len - 1);
	}
	return clients;
}

/* The excerpts of everything that the client's rounds led to. */
static GArray *list_callees(const cp_group *client)
{
	GArray *all = g_array_copy(client->excerpts);

	for (size_t next = 0; next < all->len; next++) {
		cp_excerpt caller = g_array_index(all, cp_excerpt, next);

		for (size_t index = caller.first; index < caller.end; index++) {
			cp_request *callee = cp_step_callee(cp_request_step(caller.request, index));
			cp_excerpt whole = {.request = callee, .deadline_ns = caller.deadline_ns};

			if (callee) {
				whole.end = callee->steps->len;
				g_array_append_val(all, whole);
			}
		}
	}
	return g_array_remove_range(all, 0, client->excerpts->len);
}

static gboolean shares_server(GPtrArray *groups, const GArray *callees, GHashTable *ports)
{
	for (size_t index = 0; index < callees->len; index++) {
		const cp_request *request = g_array_index(callees, cp_excerpt, index).request;

		if (request->actor && find_group(groups, request, ports, FALSE) >= 0) {
			return TRUE;
		}
	}
	return FALSE;
}

static void add_system(GPtrArray *groups, cp_group *client, const GArray *callees,
		       GHashTable *ports)
{
	g_ptr_array_add(groups, client);
	for (size_t index = 0; index < callees->len && groups->len <= CP_MAX_TASKS; index++) {
		const cp_excerpt *excerpt = &g_array_index(callees, cp_excerpt, index);
		size_t place = find_group(groups, excerpt->request, ports, TRUE);

		excerpt->request->group = place;
		g_array_append_vals(((cp_group *)groups->pdata[place])->excerpts, excerpt, 1);
	}
}

static char *join_names(const GPtrArray *clients)
{
	g_autofree const char **names = g_new0(const char *, clients->len + 1);
	size_t count = 0;

	for (size_t index = 0; index < clients->len; index++) {
		if (clients->pdata[index]) {
			names[count++] = ((const cp_group *)clients->pdata[index])->name;
		}
	}
	return count > 0 ? cp_join_some(names, 8) : NULL;
}

static gboolean put_first(GPtrArray *clients, const char *name, GError **error)
{
	g_autofree char *names = join_names(clients);

	if (clients->len == 0) {
		return cp_fail_input(
			error,
			"No program makes %d requests in the windows. A model needs clients that call "
			"servers again and again, over sockets or pipes, or with --request-id. Trace "
			"one client that waits for each answer, with all system calls.",
			LEAST_ROUNDS);
	}
	for (size_t index = 0; index < clients->len; index++) {
		if (!name || g_str_equal(((const cp_group *)clients->pdata[index])->name, name)) {
			g_ptr_array_insert(clients, 0, g_ptr_array_steal_index(clients, index));
			return TRUE;
		}
	}
	return cp_fail_usage(error, "--client %s is none of the trace's clients, which are: %s.",
			     name, names);
}

GPtrArray *cp_group_requests(const cp_replay *replay, const GArray *periods, const char *client,
			     cp_warnings *warnings, GError **error)
{
	g_autoptr(GPtrArray) clients = find_clients(replay, periods);
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
	g_autoptr(GHashTable) ports = find_ports(replay);
	g_autofree char *others = NULL;

	if (!put_first(clients, client, error)) {
		return NULL;
	}
	for (size_t index = 0; index < clients->len; index++) {
		g_autoptr(GArray) callees = list_callees(clients->pdata[index]);

		if (index == 0 || shares_server(groups, callees, ports)) {
			add_system(groups, g_steal_pointer(&clients->pdata[index]), callees, ports);
		}
	}
	if (groups->len > CP_MAX_TASKS) {
		cp_fail_input(error,
			      "The system has more than %d tasks. Trace a smaller part of it.",
			      CP_MAX_TASKS);
		return NULL;
	}
	if ((others = join_names(clients))) {
		cp_warn(warnings, "other-clients",
			"Left out, since they call none of these servers: %s. To model one of them "
			"instead, name it with --client.",
			others);
	}
	return g_steal_pointer(&groups);
}
