/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/event.h"

/* The processes of the server that `record` ran. table/server.h says how a trace shows them. */
typedef struct cp_server_tree cp_server_tree;

typedef enum {
	/* Its trace has no server. */
	CP_SERVER_ROLE_NONE,
	/* Each event may be the server's. */
	CP_SERVER_ROLE_EITHER,
	/* Its process is the server's. */
	CP_SERVER_ROLE_JOINS,
	/* Its process is new, and may have the id of an old one. */
	CP_SERVER_ROLE_LEAVES,
} cp_server_role;

cp_server_role cp_server_role_of(const cp_event_class *class);

cp_server_tree *cp_server_tree_new(void);
void cp_server_tree_free(cp_server_tree *tree);

/*
 * Takes each event that has a role, in order and with its process requested. Returns whether it is
 * the server's.
 */
gboolean cp_server_tree_follow(cp_server_tree *tree, cp_server_role role, const cp_event *event);
