/* SPDX-License-Identifier: MIT */
#include "sink/server-tree.h"

#include "sink/calls/columns.h"
#include "table/server.h"

struct cp_server_tree {
	/* Of the host and the process, in one int64_t. */
	GHashTable *members;
};

cp_server_role cp_server_role_of(const cp_event_class *class)
{
	/* Calls become columns of their functions' names, whoever makes them. */
	if (class->trace->tracer != CP_TRACER_LTTNG_UST ||
	    !g_str_has_prefix(class->trace->session, CP_SERVER_SESSION_PREFIX) ||
	    cp_is_function_event(class->name)) {
		return CP_SERVER_ROLE_NONE;
	}
	if (g_str_equal(class->name, CP_REGISTRATION_EVENT)) {
		return CP_SERVER_ROLE_LEAVES;
	}
	return g_str_equal(class->name, CP_BINARY_EVENT) ? CP_SERVER_ROLE_JOINS
							 : CP_SERVER_ROLE_EITHER;
}

cp_server_tree *cp_server_tree_new(void)
{
	cp_server_tree *tree = g_new(cp_server_tree, 1);

	tree->members = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	return tree;
}

void cp_server_tree_free(cp_server_tree *tree)
{
	g_hash_table_unref(tree->members);
	g_free(tree);
}

gboolean cp_server_tree_follow(cp_server_tree *tree, cp_server_role role, const cp_event *event)
{
	const uint64_t key =
		(uint64_t)event->class->trace->host << 32 | (uint32_t)cp_event_pid(event);

	if (role == CP_SERVER_ROLE_JOINS) {
		g_hash_table_add(tree->members, g_memdup2(&key, sizeof(key)));
	} else if (role == CP_SERVER_ROLE_LEAVES) {
		g_hash_table_remove(tree->members, &key);
	}
	return role == CP_SERVER_ROLE_EITHER && g_hash_table_contains(tree->members, &key);
}
