/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/requests/request.h"

/* What each thread is working on as the actions are replayed, so that its time goes there. */

typedef struct {
	cp_actor *actor;
	/* NULL if it works for nobody. */
	cp_request *request;
	/* What it does as a client, if it ever calls of its own accord. */
	cp_request *own;
	/* Whether it has waited for work since its last message. */
	gboolean is_between;
	/* Its CPU time is placed up to `placed_ns`, but for `carried_ns`: the next message's. */
	int64_t placed_ns;
	int64_t carried_ns;
	/* What it used with no request in hand, as an acceptor does: the next thread's to work. */
	int64_t unowned_ns;
	gboolean has_passed_on;
	int64_t woke_ns;
	cp_syscall_kind blocked_in;

	/* How many requests it got, and how often it was idle in each call just before. */
	size_t received_count;
	size_t idle_counts[CP_SYSCALL_EXIT + 1];
	/* It starts short-lived clients one after another, as a shell's loop does. */
	gboolean is_launcher;
	/* It was started for one request, and whether its parent waited for it. */
	gboolean is_born_for_request;
	gboolean is_awaited;
} cp_worker;

typedef struct {
	/* By actor. */
	cp_worker *workers;
	/* Of every cp_request, clients' too. */
	GPtrArray *requests;
} cp_replay;

cp_replay *cp_replay_new(const cp_activity *activity);
void cp_replay_free(cp_replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_replay, cp_replay_free)

cp_request *cp_replay_add_request(cp_replay *replay, cp_actor *actor, cp_call *call,
				  cp_socket *socket);

/* A step of the action's actor, time and CPU. */
cp_traced_step cp_step_at(const cp_action *action, cp_step_kind kind);

/* Places the CPU time that the actor has used up to this action, and returns its worker. */
cp_worker *cp_replay_catch_up(cp_replay *replay, const cp_action *action);
/* Turns a worker to a request, which gets the time that was carried. */
void cp_worker_take_up(cp_worker *worker, cp_request *request, const cp_action *action);
/* The same, for a request that has just arrived. */
void cp_worker_begin(cp_worker *worker, cp_request *request, const cp_action *action);

/* Whether the worker has a request of somebody else's that it has not answered. */
gboolean cp_worker_is_serving(const cp_worker *worker);
/* The request on whose behalf the worker calls now: its own, if no other. */
cp_request *cp_replay_caller(cp_replay *replay, cp_worker *worker);

/* Whether waiting in this call is what the request's receiver does to get new requests. */
gboolean cp_is_event_loop(const cp_request *request, const cp_action *action);

/* Replays an action that is no message. */
void cp_replay_action(cp_replay *replay, const cp_action *action);

/* Settles what could only be told at the end: which waits were idle, and who is a client. */
void cp_replay_finish(cp_replay *replay);
