/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/queueing/network.h"
#include "sink/requests/activity.h"

typedef struct cp_request cp_request;

/* A message that is no answer. */
typedef struct {
	cp_request *caller;
	/* NULL until it is received. */
	cp_request *callee;
	/* The caller's steps that send it and that await its answer; the latter is -1 if none. */
	size_t step;
	gssize await;
} cp_call;

typedef struct {
	cp_step_kind kind;
	int cpu;
	/* When it began; for an await, when the answer came. */
	int64_t time_ns;
	double ns;
	/* NULL outside the trace. */
	cp_actor *actor;
	/* Of a message or an await. */
	cp_call *call;
	/* Of a lock, or of the futex behind a delay. */
	uint64_t address;
	gboolean frees_thread;
	/* A wait that is only part of the request if a message follows: else the thread was idle.
	 */
	gboolean is_doubtful;
	/* One that proved to be part of another. */
	gboolean is_void;
} cp_traced_step;

/* All that was done for one message, by any thread of its receiver; or all that a client did. */
struct cp_request {
	/* Who received it, or the client. NULL outside the trace. */
	cp_actor *actor;
	/* NULL for a client. */
	cp_call *call;
	/* What it came on, or went out on if its receiver is outside the trace. May be NULL. */
	cp_socket *socket;
	GArray *steps;

	/* Its latest message step, and its reply or forwarding; -1 if none. */
	gssize last_message;
	gssize reply;
	/* The thread that has it in hand, and the call in which its receiver waited for it. */
	cp_actor *holder;
	cp_syscall wait;
	/* Where it goes in the model, once that is built. */
	size_t group;
	size_t entry;
};

void cp_request_free(cp_request *request);

static inline cp_traced_step *cp_request_step(const cp_request *request, size_t index)
{
	return &g_array_index(request->steps, cp_traced_step, index);
}

/* Returns the step's index. */
size_t cp_request_add(cp_request *request, cp_traced_step step);

/* `step` gives the time and the actor of a new step. The request owns the call. */
cp_call *cp_request_call(cp_request *request, cp_traced_step step);
/* An answer in several parts counts at its last: these replace an earlier reply or await. */
void cp_request_reply(cp_request *request, cp_traced_step step);
void cp_call_await(cp_call *call, cp_traced_step step);

/*
 * If `message` comes from work that `waiter` called for and has no answer to, turns it into that
 * answer and the calls between into forwardings (Israr, Woodside and Franks, 2007), and returns
 * the waiter's call. Else NULL.
 */
cp_call *cp_call_close_loop(cp_call *message, const cp_request *waiter);

/* Drops the doubtful waits that no message followed. */
void cp_request_finish(cp_request *request);
