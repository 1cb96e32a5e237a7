/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/requests/workers.h"

/* Which messages count. */
typedef struct {
	/* Whether those on sockets and pipes do, beside those that user-space events mark. */
	gboolean uses_sockets;
	/* Programs whose sockets are left out, since such events span them. NULL-terminated. */
	const char *const *brokers;
} cp_message_rules;

/*
 * Replays the actions, which are in the order of time and have their sockets paired, and gives
 * every request with its steps, its calls and their answers (Woodside, Tjandra and Seyoum, 2020).
 *
 * Bytes are matched in order, or whole messages for sendmmsg and recvmmsg. Sends on a connection
 * with no other message between them are one call, and an answer counts at its last part. The
 * server is the end that accepted, or else has no client's port, or else received first; its
 * greeting is no call. Calls that are sent before any is awaited run in parallel, and work after
 * the answer is a second phase. A thread that wakes an idle colleague hands its request over, and
 * one that is started for a request is part of it.
 */
cp_replay *cp_follow_messages(const cp_activity *activity, const cp_message_rules *rules);

/*
 * Finds each socket's other end: by the addresses in its packets, or else by whom its messages
 * wake. Then settles which end is the server: the one that accepted, or that has the fixed port.
 */
void cp_pair_sockets(cp_activity *activity);
