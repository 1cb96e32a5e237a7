/* SPDX-License-Identifier: MIT */
#include "analysis/requests/workers.h"

#define LEAST_LAUNCHES 5
/* So many calls are a load, rather than the work of one request. */
#define MANY_CALLS 10

static gboolean has_connected(const cp_actor *actor)
{
	return (actor->syscalls & 1U << CP_SYSCALL_CONNECT) != 0;
}

/* Actors come in the order of their birth. */
static void find_launchers(cp_replay *replay, const GPtrArray *actors)
{
	g_autofree const cp_actor **previous = g_new0(const cp_actor *, actors->len);
	g_autofree size_t *launches = g_new0(size_t, actors->len);

	for (size_t index = 0; index < actors->len; index++) {
		const cp_actor *child = actors->pdata[index];
		size_t parent = child->parent ? child->parent->index : 0;

		if (!child->parent || !has_connected(child) || cp_thread_is_tracer(child->thread)) {
			continue;
		}
		if (previous[parent] && previous[parent]->died_ns > child->born_ns) {
			launches[parent] = 0;
		}
		previous[parent] = child;
		replay->workers[parent].is_launcher = ++launches[parent] >= LEAST_LAUNCHES;
	}
}

cp_replay *cp_replay_new(const cp_activity *activity)
{
	cp_replay *replay = g_new0(cp_replay, 1);

	replay->workers = g_new0(cp_worker, activity->actors->len);
	replay->requests = g_ptr_array_new_with_free_func((GDestroyNotify)cp_request_free);
	for (size_t index = 0; index < activity->actors->len; index++) {
		replay->workers[index].actor = activity->actors->pdata[index];
	}
	find_launchers(replay, activity->actors);
	return replay;
}

void cp_replay_free(cp_replay *replay)
{
	if (replay) {
		g_ptr_array_unref(replay->requests);
		g_free(replay->workers);
		g_free(replay);
	}
}

cp_request *cp_replay_add_request(cp_replay *replay, cp_actor *actor, cp_call *call,
				  cp_socket *socket)
{
	cp_request *request = g_new0(cp_request, 1);

	request->actor = request->holder = actor;
	request->call = call;
	request->socket = socket;
	request->steps = g_array_new(FALSE, FALSE, sizeof(cp_traced_step));
	request->last_message = request->reply = -1;
	if (call) {
		call->callee = request;
	}
	g_ptr_array_add(replay->requests, request);
	return request;
}

cp_traced_step cp_step_at(const cp_action *action, cp_step_kind kind)
{
	return (cp_traced_step){
		.kind = kind,
		.cpu = action->cpu,
		.time_ns = action->time_ns - (action->kind == CP_ACTION_WAKE ? action->amount : 0),
		.actor = action->actor,
	};
}

static void place_carried(cp_worker *worker, const cp_action *action)
{
	cp_traced_step step = cp_step_at(action, CP_STEP_CPU);

	step.ns = (double)worker->carried_ns;
	if (!worker->request) {
		worker->unowned_ns += worker->carried_ns;
	} else if (step.ns > 0) {
		cp_request_add(worker->request, step);
	}
	worker->carried_ns = 0;
}

/* What a thread did before it first passed work on was its start-up. */
static int64_t pass_on(cp_worker *worker)
{
	int64_t unowned_ns = worker->has_passed_on ? worker->unowned_ns : 0;

	worker->has_passed_on = TRUE;
	worker->unowned_ns = 0;
	return unowned_ns;
}

cp_worker *cp_replay_catch_up(cp_replay *replay, const cp_action *action)
{
	cp_worker *worker = &replay->workers[action->actor->index];

	worker->carried_ns += MAX(action->running_ns - worker->placed_ns, 0);
	worker->placed_ns = action->running_ns;
	if (!worker->is_between) {
		place_carried(worker, action);
	}
	return worker;
}

void cp_worker_take_up(cp_worker *worker, cp_request *request, const cp_action *action)
{
	worker->request = request;
	worker->is_between = FALSE;
	place_carried(worker, action);
}

void cp_worker_begin(cp_worker *worker, cp_request *request, const cp_action *action)
{
	worker->received_count++;
	worker->idle_counts[worker->blocked_in] += worker->is_between;
	request->holder = worker->actor;
	if (worker->actor->is_born_for_connection && !worker->request) {
		worker->carried_ns += worker->unowned_ns;
	}
	cp_worker_take_up(worker, request, action);
}

gboolean cp_worker_is_serving(const cp_worker *worker)
{
	return worker->request && worker->request->call && worker->request->reply < 0;
}

/* Whether it has finished with its request, as far as anybody can tell yet. */
static gboolean is_done(const cp_worker *worker)
{
	return !worker->request || (worker->request->reply >= 0 && worker->is_between);
}

cp_request *cp_replay_caller(cp_replay *replay, cp_worker *worker)
{
	if (!is_done(worker)) {
		return worker->request;
	}
	if (!worker->own) {
		worker->own = cp_replay_add_request(replay, worker->actor, NULL, NULL);
	}
	return worker->own;
}

gboolean cp_is_event_loop(const cp_request *request, const cp_action *action)
{
	const cp_syscall *wait = &action->wait;

	if (!request->call || request->actor != action->actor || wait->kind != request->wait.kind) {
		return FALSE;
	}
	/* A select on the one descriptor that is awaited has another limit for each. */
	if (wait->descriptor_limit > 0) {
		return wait->descriptor_limit == request->wait.descriptor_limit;
	}
	return (wait->kind == CP_SYSCALL_EPOLL && wait->object == request->wait.object) ||
	       (wait->kind == CP_SYSCALL_POLL && wait->object > 1 && request->wait.object > 1);
}

static gboolean is_wait_for_message(cp_syscall_kind kind)
{
	return kind == CP_SYSCALL_RECEIVE || kind == CP_SYSCALL_POLL || kind == CP_SYSCALL_EPOLL ||
	       kind == CP_SYSCALL_ACCEPT;
}

/* A thread that owes no answer itself takes over the request of a colleague that wakes it. */
static gboolean takes_over(const cp_worker *worker, const cp_worker *waker)
{
	const cp_request *held = worker->request;
	gboolean owes_answer = cp_worker_is_serving(worker) && held->holder == worker->actor &&
			       held->socket && held->socket->has_sent;

	return waker->actor->program == worker->actor->program && cp_worker_is_serving(waker) &&
	       !waker->is_between && !owes_answer && (!held || held->call);
}

static void add_delay(cp_worker *worker, const cp_action *action, gboolean is_doubtful)
{
	cp_traced_step step = cp_step_at(action, CP_STEP_DELAY);

	if (action->state == CP_STATE_TIMER) {
		step.kind = CP_STEP_SLEEP;
	} else if (action->state == CP_STATE_DISK) {
		step.kind = CP_STEP_DISK;
	} else if (action->wait.kind == CP_SYSCALL_FUTEX) {
		step.address = (uint64_t)action->wait.object;
	}
	step.ns = (double)action->amount;
	step.is_doubtful = is_doubtful;
	step.frees_thread = cp_is_event_loop(worker->request, action);
	cp_request_add(worker->request, step);
}

static void replay_wake(cp_replay *replay, cp_worker *worker, const cp_action *action)
{
	cp_worker *waker = action->other ? &replay->workers[action->other->index] : NULL;
	cp_syscall_kind kind = action->wait.kind;
	gboolean is_surely_delay = kind == CP_SYSCALL_SLEEP || action->state == CP_STATE_DISK;
	gboolean was_done = is_done(worker);

	/* What it did between two waits led to no message, so it tidied up after the last one. */
	place_carried(worker, action);
	worker->woke_ns = action->time_ns;
	if (is_surely_delay) {
		if (!was_done) {
			add_delay(worker, action, FALSE);
		}
		return;
	}
	worker->is_between = TRUE;
	worker->blocked_in = kind;
	if (waker && !waker->request && waker->actor->program == worker->actor->program &&
	    was_done) {
		worker->carried_ns += pass_on(waker);
	}
	if (waker && waker->request && waker->request == worker->request &&
	    (waker->actor->program == worker->actor->program || waker->is_born_for_request ||
	     worker->is_launcher)) {
		/* The waker's own steps fill this wait. */
		waker->is_awaited |=
			waker->actor->parent == worker->actor && !is_wait_for_message(kind);
		worker->request->holder = worker->actor;
	} else if (waker && takes_over(worker, waker)) {
		cp_worker_begin(worker, waker->request, action);
	} else if (!was_done && worker->request->holder == worker->actor &&
		   (action->state == CP_STATE_TIMER || !is_wait_for_message(kind))) {
		add_delay(worker, action, TRUE);
	}
}

static void replay_fork(cp_replay *replay, cp_worker *parent, const cp_action *action)
{
	cp_worker *child = &replay->workers[action->other->index];
	cp_request *request = parent->request;

	if (child->actor->is_born_for_connection) {
		child->unowned_ns = pass_on(parent);
		return;
	}
	if (parent->is_launcher && !cp_worker_is_serving(parent)) {
		request = cp_replay_caller(replay, parent);
	} else if (!cp_worker_is_serving(parent) && !parent->is_born_for_request) {
		return;
	}
	if (request) {
		cp_worker_take_up(parent, request, action);
		child->request = request;
		child->is_born_for_request = TRUE;
		request->holder = child->actor;
	}
}

static void replay_lock(cp_worker *worker, const cp_action *action)
{
	cp_traced_step step =
		cp_step_at(action, action->kind == CP_ACTION_LOCK ? CP_STEP_LOCK : CP_STEP_UNLOCK);
	GArray *steps = is_done(worker) ? NULL : worker->request->steps;

	if (!steps) {
		return;
	}
	step.address = (uint64_t)action->amount;
	/* The model queues for the lock itself, so the wait that was seen must not count too. */
	for (size_t index = steps->len; index-- > 0;) {
		cp_traced_step *earlier = cp_request_step(worker->request, index);

		if (earlier->kind == CP_STEP_DELAY && earlier->address == step.address) {
			earlier->is_void = TRUE;
		} else if (earlier->kind != CP_STEP_CPU) {
			break;
		}
	}
	cp_worker_take_up(worker, worker->request, action);
	cp_request_add(worker->request, step);
}

void cp_replay_action(cp_replay *replay, const cp_action *action)
{
	cp_worker *worker = cp_replay_catch_up(replay, action);

	if (action->kind == CP_ACTION_WAKE) {
		replay_wake(replay, worker, action);
	} else if (action->kind == CP_ACTION_FORK) {
		replay_fork(replay, worker, action);
	} else if (action->kind == CP_ACTION_EXIT) {
		place_carried(worker, action);
	} else {
		replay_lock(worker, action);
	}
}

static gboolean makes_many_calls(const cp_request *request)
{
	size_t count = 0;

	for (size_t index = 0; index < request->steps->len && count < MANY_CALLS; index++) {
		const cp_traced_step *step = cp_request_step(request, index);

		count += !step->is_void &&
			 (step->kind == CP_STEP_CALL || step->kind == CP_STEP_SEND);
	}
	return count == MANY_CALLS;
}

/* A client may be told once to start. All that it does then is no service to whoever told it. */
static gboolean is_really_client(const cp_replay *replay, const cp_request *request)
{
	return request->actor && request->call && request->reply < 0 &&
	       replay->workers[request->actor->index].received_count == 1 &&
	       !request->actor->is_born_for_connection && makes_many_calls(request);
}

void cp_replay_finish(cp_replay *replay)
{
	for (size_t index = 0; index < replay->requests->len; index++) {
		cp_request *request = replay->requests->pdata[index];

		if (is_really_client(replay, request)) {
			request->call->callee = NULL;
			request->call = NULL;
		}
		cp_request_finish(request);
	}
}
