/* SPDX-License-Identifier: MIT */
#include "analysis/requests/messages.h"

/* Where nothing is ever answered, two sends with more work than this between them are two calls. */
#define MAX_WORK_WITHIN_MESSAGE_NS 50000

/* What one send put on its way. */
typedef struct {
	/* Bytes, or else messages. */
	int64_t amount_left;
	gboolean counts_messages;
	/* The call that it makes, continues or answers; NULL for a greeting. */
	cp_call *call;
	/* The request that it answers, or NULL. */
	cp_request *answered;
	gboolean is_opened;
	int64_t sent_ns;
	/* Whether its travel is no part of its sender's CPU time. */
	gboolean goes_far;
} parcel;

typedef struct {
	GQueue inbox;
	/* The requests that came on it and have no answer, and the latest to come. */
	GQueue unanswered;
	cp_request *last_request;
	cp_call *last_call;
	/* Who stands for its other end, if that is a client outside the trace. */
	cp_request *outsider;
} socket_state;

typedef struct {
	const cp_message_rules *rules;
	cp_replay *replay;
	socket_state *sockets;
	/* From the hash of a request's id to the GQueue of parcels that were posted with it. */
	GHashTable *posted;
	/* Of the clients outside the trace, the one that has been quiet longest first. */
	GQueue outsiders;
} follower;

static gboolean is_left_out(const follower *self, const cp_actor *user)
{
	return cp_thread_is_tracer(user->program->leader->thread) ||
	       g_strv_contains(self->rules->brokers, cp_program_name(user->program));
}

/* Files carry no messages; and within a process a pipe or an eventfd only wakes a thread. */
static gboolean carries_messages(const follower *self, const cp_socket *socket)
{
	const cp_socket *peer = socket->peer;

	if (!self->rules->uses_sockets || is_left_out(self, socket->user)) {
		return FALSE;
	}
	if (!peer) {
		return socket->is_socket;
	}
	return !is_left_out(self, peer->user) && peer != socket &&
	       (socket->has_addresses || peer->user->program != socket->user->program ||
		socket->side != CP_SOCKET_UNKNOWN);
}

static void post(GQueue *queue, parcel content)
{
	g_queue_push_tail(queue, g_memdup2(&content, sizeof(content)));
}

/* The request that a send on this socket answers, or goes on answering; or NULL. */
static cp_request *find_answered(socket_state *state, const cp_worker *worker)
{
	cp_request *held = worker->request;

	if (held && held == state->last_request && held->reply >= 0 && !state->unanswered.length) {
		return held;
	}
	if (held && g_queue_peek_tail(&state->unanswered) == held) {
		return g_queue_pop_tail(&state->unanswered);
	}
	if (state->unanswered.length > 0) {
		return g_queue_pop_head(&state->unanswered);
	}
	return cp_worker_is_serving(worker) ? NULL : state->last_request;
}

/* Whether a send only adds to the message of the one before. */
static gboolean continues(const cp_call *call, const cp_request *caller, const cp_socket *socket)
{
	double work_ns = 0;

	if (!call || call->caller != caller || caller->last_message != (gssize)call->step) {
		return FALSE;
	}
	for (size_t index = caller->steps->len - 1; index > call->step; index--) {
		const cp_traced_step *step = cp_request_step(caller, index);

		if (step->kind == CP_STEP_SLEEP && (!caller->call || !socket->has_received)) {
			return FALSE;
		}
		work_ns += step->kind == CP_STEP_CPU ? step->ns : 0;
	}
	return socket->has_received || work_ns < MAX_WORK_WITHIN_MESSAGE_NS;
}

static void answer_outsider(follower *self, const cp_request *request, const cp_action *action)
{
	cp_request *outsider = request->call->caller;

	cp_call_await(request->call, (cp_traced_step){.time_ns = action->time_ns});
	g_queue_remove(&self->outsiders, outsider);
	g_queue_push_tail(&self->outsiders, outsider);
}

static cp_call *make_call(follower *self, cp_worker *worker, const cp_action *action)
{
	socket_state *state = &self->sockets[action->socket->index];
	cp_request *caller = cp_replay_caller(self->replay, worker);

	cp_worker_take_up(worker, caller, action);
	if (!continues(state->last_call, caller, action->socket)) {
		state->last_call = cp_request_call(caller, cp_step_at(action, CP_STEP_SEND));
		if (!action->socket->peer) {
			cp_replay_add_request(self->replay, NULL, state->last_call, action->socket);
		}
	}
	return state->last_call;
}

static void on_send(follower *self, const cp_action *action)
{
	cp_socket *socket = action->socket;
	cp_worker *worker = cp_replay_catch_up(self->replay, action);
	parcel content = {
		.amount_left = action->amount,
		.counts_messages = action->counts_messages,
		.answered = find_answered(&self->sockets[socket->index], worker),
		.sent_ns = action->time_ns,
	};

	if (content.answered) {
		content.call = content.answered->call;
		cp_worker_take_up(worker, content.answered, action);
		cp_request_reply(content.answered, cp_step_at(action, CP_STEP_REPLY));
		if (!content.call->caller->actor) {
			answer_outsider(self, content.answered, action);
		}
	} else if (socket->side != CP_SOCKET_SERVER || cp_worker_is_serving(worker)) {
		content.call = make_call(self, worker, action);
	}
	if (socket->peer) {
		content.goes_far =
			socket->peer->user->program->host != action->actor->program->host;
		post(&self->sockets[socket->peer->index].inbox, content);
	}
}

/* A thread that was waiting was woken by the message's arrival. Of a busy one, nobody knows. */
static double travel_ns(const parcel *content, const cp_worker *worker)
{
	if (!content->goes_far || !worker->is_between) {
		return 0;
	}
	return (double)MAX(worker->woke_ns - content->sent_ns, 0);
}

static void take_answer(cp_worker *worker, cp_call *call, const cp_action *action)
{
	cp_traced_step step = cp_step_at(action, CP_STEP_AWAIT);

	step.frees_thread = cp_is_event_loop(call->caller, action);
	cp_call_await(call, step);
	cp_worker_take_up(worker, call->caller, action);
}

static void take_request(follower *self, cp_worker *worker, cp_call *call, const cp_action *action)
{
	cp_request *request =
		cp_replay_add_request(self->replay, worker->actor, call, action->socket);

	request->wait = action->wait;
	cp_worker_begin(worker, request, action);
	if (action->socket && action->socket->has_sent) {
		socket_state *state = &self->sockets[action->socket->index];

		g_queue_push_tail(&state->unanswered, request);
		state->last_request = request;
	}
}

static void open_parcel(follower *self, cp_worker *worker, const parcel *content,
			const cp_action *action)
{
	const cp_socket *socket = action->socket;
	cp_call *call = content->call;
	cp_traced_step *sending = cp_request_step(call->caller, call->step);
	gboolean must_be_request = socket && socket->side == CP_SOCKET_SERVER && socket->has_sent;
	cp_call *origin;

	if (content->answered) {
		cp_request_step(content->answered, content->answered->reply)->ns =
			travel_ns(content, worker);
		take_answer(worker, call, action);
	} else if (call->callee) {
		cp_worker_take_up(worker, call->callee, action);
	} else if (call->caller == worker->request && sending->actor != worker->actor) {
		/* A child reports to its parent, within one request. */
		sending->is_void = TRUE;
	} else if (sending->kind != CP_STEP_REPLY) {
		sending->ns = travel_ns(content, worker);
		origin = must_be_request ? NULL : cp_call_close_loop(call, worker->request);
		if (origin) {
			take_answer(worker, origin, action);
		} else {
			take_request(self, worker, call, action);
		}
	}
}

/* A server outside the trace is a delay: from the call until its answer woke the caller. */
static void hear_from_remote(cp_worker *worker, cp_call *call, const cp_action *action)
{
	int64_t sent_ns = cp_request_step(call->caller, call->step)->time_ns;
	gboolean has_waited = worker->is_between && worker->woke_ns > sent_ns;
	cp_request *remote = call->callee;

	if (remote->steps->len == 0) {
		cp_request_add(remote, (cp_traced_step){.kind = CP_STEP_DELAY, .time_ns = sent_ns});
		cp_request_reply(remote, (cp_traced_step){.time_ns = sent_ns});
	}
	if (has_waited || call->await < 0) {
		cp_request_step(remote, 0)->ns =
			(double)((has_waited ? worker->woke_ns : action->time_ns) - sent_ns);
	}
	take_answer(worker, call, action);
}

/* A client outside the trace keeps to its connection, and takes a new one once that is closed. */
static cp_request *find_outsider(follower *self, cp_socket *socket, int64_t time_ns)
{
	for (const GList *link = self->outsiders.head; link; link = link->next) {
		cp_request *outsider = link->data;

		if (outsider->socket->closed_ns <= time_ns) {
			outsider->socket = socket;
			return outsider;
		}
	}
	g_queue_push_tail(&self->outsiders,
			  cp_replay_add_request(self->replay, NULL, NULL, socket));
	return g_queue_peek_tail(&self->outsiders);
}

static void hear_from_outsider(follower *self, cp_worker *worker, const cp_action *action)
{
	socket_state *state = &self->sockets[action->socket->index];
	int64_t came_ns = worker->is_between ? worker->woke_ns : action->time_ns;
	cp_request *outsider;

	if (state->unanswered.length > 0) {
		cp_worker_take_up(worker, state->last_request, action);
		return;
	}
	if (!state->outsider) {
		state->outsider = find_outsider(self, action->socket, action->time_ns);
	}
	outsider = state->outsider;
	if (outsider->last_message >= 0) {
		int64_t quiet_ns = cp_request_step(outsider, outsider->last_message)->time_ns;

		came_ns = MAX(came_ns, quiet_ns);
		cp_request_add(outsider, (cp_traced_step){.kind = CP_STEP_SLEEP,
							  .time_ns = quiet_ns,
							  .ns = (double)(came_ns - quiet_ns)});
	}
	take_request(self, worker, cp_request_call(outsider, (cp_traced_step){.time_ns = came_ns}),
		     action);
}

/* Returns what is left of the amount. Where only one end counts bytes, a send is read whole. */
static int64_t take_from(parcel *content, const cp_action *receive, int64_t amount)
{
	const int64_t taken = MIN(amount, content->amount_left);

	if (content->counts_messages == receive->counts_messages) {
		content->amount_left -= taken;
		return amount - taken;
	}
	content->amount_left = 0;
	return receive->counts_messages ? amount - 1 : 0;
}

static void on_receive(follower *self, const cp_action *action)
{
	socket_state *state = &self->sockets[action->socket->index];
	cp_worker *worker = cp_replay_catch_up(self->replay, action);
	int64_t amount = action->amount;
	parcel *content;

	if (!action->socket->peer && state->last_call) {
		hear_from_remote(worker, state->last_call, action);
	} else if (!action->socket->peer && action->socket->side != CP_SOCKET_CLIENT) {
		hear_from_outsider(self, worker, action);
	}
	while (amount > 0 && (content = g_queue_peek_head(&state->inbox))) {
		if (content->call && !content->is_opened) {
			open_parcel(self, worker, content, action);
		}
		content->is_opened = TRUE;
		amount = take_from(content, action, amount);
		if (content->amount_left == 0) {
			g_free(g_queue_pop_head(&state->inbox));
		}
	}
}

static void free_parcels(void *queue)
{
	g_queue_free_full(queue, g_free);
}

static void on_post(follower *self, const cp_action *action)
{
	cp_worker *worker = cp_replay_catch_up(self->replay, action);
	cp_request *caller = cp_replay_caller(self->replay, worker);
	GQueue *queue = g_hash_table_lookup(self->posted, &action->amount);

	if (!queue) {
		g_hash_table_insert(self->posted, (void *)&action->amount, queue = g_queue_new());
	}
	cp_worker_take_up(worker, caller, action);
	post(queue, (parcel){
			    .call = cp_request_call(caller, cp_step_at(action, CP_STEP_SEND)),
			    .sent_ns = action->time_ns,
			    .goes_far = TRUE,
		    });
}

static void on_take(follower *self, const cp_action *action)
{
	cp_worker *worker = cp_replay_catch_up(self->replay, action);
	GQueue *queue = g_hash_table_lookup(self->posted, &action->amount);
	g_autofree parcel *content = queue ? g_queue_pop_head(queue) : NULL;

	if (content) {
		open_parcel(self, worker, content, action);
	}
}

static void replay(follower *self, const cp_action *action)
{
	if (action->socket && (action->amount <= 0 || !carries_messages(self, action->socket))) {
		return;
	}
	switch (action->kind) {
	case CP_ACTION_SEND:
		on_send(self, action);
		break;
	case CP_ACTION_RECEIVE:
		on_receive(self, action);
		break;
	case CP_ACTION_POST:
		on_post(self, action);
		break;
	case CP_ACTION_TAKE:
		on_take(self, action);
		break;
	default:
		cp_replay_action(self->replay, action);
	}
}

cp_replay *cp_follow_messages(const cp_activity *activity, const cp_message_rules *rules)
{
	follower self = {
		.rules = rules,
		.replay = cp_replay_new(activity),
		.sockets = g_new0(socket_state, activity->sockets->len),
		.posted = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_parcels),
	};

	for (size_t index = 0; index < activity->actions->len; index++) {
		replay(&self, &g_array_index(activity->actions, cp_action, index));
	}
	cp_replay_finish(self.replay);
	for (size_t index = 0; index < activity->sockets->len; index++) {
		g_queue_clear_full(&self.sockets[index].inbox, g_free);
		g_queue_clear(&self.sockets[index].unanswered);
	}
	g_queue_clear(&self.outsiders);
	g_hash_table_unref(self.posted);
	g_free(self.sockets);
	return self.replay;
}
