/* SPDX-License-Identifier: MIT */
#include "analysis/requests/request.h"

/* Two peers that only ever notify each other make a chain as long as the trace. */
#define MAX_FORWARDINGS 32

void cp_request_free(cp_request *request)
{
	for (size_t index = 0; index < request->steps->len; index++) {
		const cp_traced_step *step = cp_request_step(request, index);

		if (step->kind != CP_STEP_AWAIT) {
			g_free(step->call);
		}
	}
	g_array_unref(request->steps);
	g_free(request);
}

size_t cp_request_add(cp_request *request, cp_traced_step step)
{
	g_array_append_val(request->steps, step);
	return request->steps->len - 1;
}

static gssize add_message(cp_request *request, cp_traced_step step, cp_step_kind kind,
			  gssize replaced)
{
	if (replaced >= 0) {
		cp_request_step(request, replaced)->is_void = TRUE;
	}
	step.kind = kind;
	request->holder = step.actor;
	request->last_message = (gssize)cp_request_add(request, step);
	return request->last_message;
}

cp_call *cp_request_call(cp_request *request, cp_traced_step step)
{
	cp_call *call = g_new0(cp_call, 1);

	step.call = call;
	call->caller = request;
	call->step = add_message(request, step, CP_STEP_SEND, -1);
	call->await = -1;
	return call;
}

void cp_request_reply(cp_request *request, cp_traced_step step)
{
	if (request->reply < 0 || cp_request_step(request, request->reply)->kind == CP_STEP_REPLY) {
		request->reply = add_message(request, step, CP_STEP_REPLY, request->reply);
	}
}

static void void_doubtful_since(cp_request *request, gssize step)
{
	for (size_t index = step + 1; index < request->steps->len; index++) {
		cp_request_step(request, index)->is_void |=
			cp_request_step(request, index)->is_doubtful;
	}
}

void cp_call_await(cp_call *call, cp_traced_step step)
{
	cp_request *caller = call->caller;
	cp_traced_step *sending = cp_request_step(caller, call->step);

	if (sending->kind != CP_STEP_SEND && sending->kind != CP_STEP_CALL) {
		return;
	}
	sending->kind = CP_STEP_CALL;
	/* Timeouts while it waited for the answer were no delays of its own. */
	void_doubtful_since(caller, MAX((gssize)call->step, call->await));
	step.call = call;
	step.frees_thread |= call->await >= 0 && cp_request_step(caller, call->await)->frees_thread;
	call->await = add_message(caller, step, CP_STEP_AWAIT, call->await);
}

static gboolean can_hand_on(const cp_call *call)
{
	return call->caller->call && call->caller->reply < 0 && call->await < 0;
}

static void hand_on(const cp_call *call, cp_step_kind kind)
{
	cp_request_step(call->caller, call->step)->kind = kind;
	call->caller->reply = (gssize)call->step;
}

cp_call *cp_call_close_loop(cp_call *message, const cp_request *waiter)
{
	cp_call *first = message;

	for (int hops = 0; hops < MAX_FORWARDINGS && first->caller != waiter && can_hand_on(first);
	     hops++) {
		first = first->caller->call;
	}
	if (first == message || first->caller != waiter || first->await >= 0) {
		return NULL;
	}
	for (const cp_call *call = message; call != first; call = call->caller->call) {
		hand_on(call, call == message ? CP_STEP_REPLY : CP_STEP_FORWARD);
	}
	return first;
}

void cp_request_finish(cp_request *request)
{
	void_doubtful_since(request, request->reply >= 0 ? request->reply : request->last_message);
}
