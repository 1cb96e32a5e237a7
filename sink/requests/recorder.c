/* SPDX-License-Identifier: MIT */
#include "sink/requests/recorder.h"

/* What is remembered of a thread between its events. It is the thread's `data`. */
typedef struct {
	cp_actor *actor;
	/* The socket of the call that it is in, and the action if that is a send. */
	cp_socket *socket;
	gssize send;
	cp_syscall wait;
	gboolean has_just_accepted;

	/* What last woke it: a call on another socket of this host, or a packet. */
	cp_socket *waking_socket;
	cp_syscall_kind waking_call;
	cp_packet waking_packet;
} thread_notes;

struct cp_recorder {
	cp_activity *activity;
	cp_scheduler *scheduler;
	GPtrArray *notes;
	/* The latest program of each host and pid. */
	GHashTable *programs;
	gboolean keeps_actions;
	gboolean is_in_period;
	/* The event in hand, and the latest packet to arrive. */
	const cp_kernel_event *event;
	cp_packet arrival;
	size_t arrival_host;
	int64_t arrival_cpu;
};

static guint hash_program(const void *key)
{
	return (guint)((const cp_program *)key)->pid;
}

static gboolean is_same_program(const void *left_key, const void *right_key)
{
	const cp_program *left = left_key;
	const cp_program *right = right_key;

	return left->pid == right->pid && left->host == right->host;
}

static void join_program(cp_recorder *recorder, cp_actor *actor, gboolean is_new)
{
	const cp_thread *thread = actor->thread;
	cp_program key = {.host = thread->host, .pid = thread->pid};
	cp_program *program = is_new ? NULL : g_hash_table_lookup(recorder->programs, &key);

	if (!program) {
		program = cp_activity_add_program(recorder->activity, thread->host, thread->pid);
		g_hash_table_add(recorder->programs, program);
	}
	if (!program->leader || thread->tid == thread->pid) {
		program->leader = actor;
	}
	actor->program = program;
}

static thread_notes *notes_of(cp_recorder *recorder, cp_thread *thread)
{
	thread_notes *notes = thread->data;

	if (!notes) {
		notes = thread->data = g_new0(thread_notes, 1);
		notes->actor = cp_activity_add_actor(recorder->activity, thread);
		notes->send = -1;
		g_ptr_array_add(recorder->notes, notes);
	}
	/* A thread's process may only become known later, from the state dump. */
	if (!notes->actor->program || notes->actor->program->pid != thread->pid) {
		join_program(recorder, notes->actor, FALSE);
	}
	return notes;
}

/* Completes the action and returns its index, or -1 if it is not kept. */
static gssize add_action(cp_recorder *recorder, cp_actor *actor, cp_action action)
{
	GArray *actions = recorder->activity->actions;

	if (!recorder->keeps_actions || actions->len == CP_MAX_ACTIONS ||
	    cp_thread_is_tracer(actor->program->leader->thread)) {
		return -1;
	}
	action.actor = actor;
	action.cpu = (int)actor->thread->cpu;
	action.running_ns = cp_thread_running_ns(actor->thread, action.time_ns);
	g_array_append_val(actions, action);
	return (gssize)actions->len - 1;
}

static void inherit_socket(void *descriptor, void *socket, void *sockets)
{
	g_hash_table_insert(sockets, descriptor, socket);
}

static void on_birth(cp_recorder *recorder, cp_actor *child, const cp_state_interval *unborn)
{
	thread_notes *parent = notes_of(recorder, unborn->other);
	const cp_program *original = parent->actor->program;

	child->parent = parent->actor;
	child->is_born_for_connection = parent->has_just_accepted;
	if (child->thread->pid == child->thread->tid) {
		join_program(recorder, child, TRUE);
		child->program->script = g_strdup(original->script);
		g_hash_table_foreach(original->sockets, inherit_socket, child->program->sockets);
	}
	add_action(recorder, parent->actor,
		   (cp_action){.kind = CP_ACTION_FORK, .time_ns = unborn->end_ns, .other = child});
}

static void on_wake(cp_recorder *recorder, thread_notes *notes, const cp_state_interval *wait)
{
	const cp_thread *thread = notes->actor->thread;
	const cp_kernel_event *event = recorder->event;
	thread_notes *waker = wait->other ? notes_of(recorder, wait->other) : NULL;
	gboolean is_by_packet = event && wait->state == CP_STATE_NETWORK &&
				recorder->arrival_host == event->host &&
				recorder->arrival_cpu == event->cpu;

	notes->waking_packet = is_by_packet ? recorder->arrival : (cp_packet){0};
	notes->waking_socket = NULL;
	/* A thread that has been blocked since before the trace may be in any call. */
	if (waker && (wait->link == CP_LINK_MESSAGE || thread->status == CP_THREAD_UNSEEN)) {
		notes->waking_socket = waker->socket;
		notes->waking_call = wait->other->syscall.kind;
	}
	if (thread->status == CP_THREAD_BLOCKED) {
		add_action(recorder, notes->actor,
			   (cp_action){
				   .kind = CP_ACTION_WAKE,
				   .time_ns = wait->end_ns,
				   .amount = wait->end_ns - wait->begin_ns,
				   .other = waker ? waker->actor : NULL,
				   .wait = thread->is_uninterruptible ? (cp_syscall){0}
								      : thread->syscall,
				   .state = wait->state,
			   });
	}
}

static void count_cpu_use(cp_recorder *recorder, const cp_thread *thread, int64_t running_ns)
{
	const cp_host *host = recorder->activity->hosts->pdata[thread->host];

	g_array_index(host->busy_ns, int64_t, thread->cpu) +=
		recorder->is_in_period ? running_ns : 0;
}

static void on_interval(cp_thread *thread, const cp_state_interval *interval, void *data)
{
	cp_recorder *recorder = data;
	thread_notes *notes = notes_of(recorder, thread);
	cp_actor *actor = notes->actor;

	if (interval->link == CP_LINK_FORK && interval->other) {
		on_birth(recorder, actor, interval);
	} else if (thread->status == CP_THREAD_BLOCKED || thread->status == CP_THREAD_UNSEEN) {
		on_wake(recorder, notes, interval);
	} else if (thread->status == CP_THREAD_RUNNABLE && thread->found_cpu_idle) {
		actor->wakeup_sum_ns += interval->end_ns - interval->begin_ns;
		actor->wakeup_count++;
	} else if (interval->state == CP_STATE_RUNNING) {
		count_cpu_use(recorder, thread, interval->end_ns - interval->begin_ns);
		if (recorder->event && recorder->event->departure == CP_LEAVES_ASLEEP) {
			actor->blocking_syscalls |= 1U << thread->syscall.kind;
		}
	}
}

cp_recorder *cp_recorder_new(cp_activity *activity)
{
	cp_recorder *recorder = g_new0(cp_recorder, 1);

	recorder->activity = activity;
	recorder->scheduler = cp_scheduler_new(on_interval, recorder);
	recorder->notes = g_ptr_array_new_with_free_func(g_free);
	recorder->programs = g_hash_table_new(hash_program, is_same_program);
	return recorder;
}

void cp_recorder_free(cp_recorder *recorder)
{
	if (recorder) {
		cp_scheduler_free(recorder->scheduler);
		g_ptr_array_unref(recorder->notes);
		g_hash_table_unref(recorder->programs);
		g_free(recorder);
	}
}

cp_scheduler *cp_recorder_scheduler(const cp_recorder *recorder)
{
	return recorder->scheduler;
}

static cp_socket *new_socket(cp_recorder *recorder, cp_actor *actor, int64_t descriptor,
			     cp_socket_side side)
{
	cp_socket *socket = cp_activity_add_socket(recorder->activity, actor);

	socket->side = side;
	socket->is_socket = side != CP_SOCKET_UNKNOWN;
	g_hash_table_insert(actor->program->sockets, GINT_TO_POINTER(descriptor), socket);
	return socket;
}

static cp_socket *find_socket(const cp_program *program, int64_t descriptor)
{
	return g_hash_table_lookup(program->sockets, GINT_TO_POINTER(descriptor));
}

static void begin_transfer(cp_recorder *recorder, thread_notes *notes, const cp_kernel_event *event)
{
	cp_actor *actor = notes->actor;
	cp_socket *socket = find_socket(actor->program, event->syscall.object);

	if (!socket || (socket->is_file && event->syscall.is_for_sockets)) {
		socket = new_socket(recorder, actor, event->syscall.object, CP_SOCKET_UNKNOWN);
	}
	socket->is_socket |= event->syscall.is_for_sockets;
	notes->socket = socket->is_file ? NULL : socket;
	/* Whoever it wakes may answer before the call returns, so a send counts from its entry. */
	if (notes->socket && event->syscall.kind == CP_SYSCALL_SEND) {
		notes->send =
			add_action(recorder, actor,
				   (cp_action){.kind = CP_ACTION_SEND,
					       .time_ns = event->time_ns,
					       .socket = socket,
					       .counts_messages = event->syscall.counts_messages});
	}
}

static void on_close(cp_program *program, const cp_kernel_event *event)
{
	cp_socket *socket = find_socket(program, event->syscall.object);

	if (socket) {
		socket->closed_ns = event->time_ns;
		g_hash_table_remove(program->sockets, GINT_TO_POINTER(event->syscall.object));
	}
}

static void on_entry(cp_recorder *recorder, thread_notes *notes, const cp_kernel_event *event)
{
	cp_actor *actor = notes->actor;
	cp_syscall_kind kind = event->syscall.kind;

	actor->syscalls |= 1U << kind;
	notes->socket = NULL;
	notes->send = -1;
	if (kind == CP_SYSCALL_SEND || kind == CP_SYSCALL_RECEIVE) {
		begin_transfer(recorder, notes, event);
	} else if (kind == CP_SYSCALL_CONNECT) {
		notes->socket =
			new_socket(recorder, actor, event->syscall.object, CP_SOCKET_CLIENT);
	} else if (kind == CP_SYSCALL_POLL || kind == CP_SYSCALL_EPOLL) {
		notes->wait = event->syscall;
	} else if (kind == CP_SYSCALL_CLOSE) {
		on_close(actor->program, event);
	} else if (kind == CP_SYSCALL_OPEN && event->path) {
		cp_program_open(actor->program, event->path);
	}
}

/* The first socket that a woken thread turns to is the one that the wake-up was about. */
static void explain_wakeup(thread_notes *notes, cp_socket *socket, cp_syscall_kind expected_call)
{
	cp_socket *origin = g_steal_pointer(&notes->waking_socket);

	if (origin && notes->waking_call == expected_call) {
		if (origin->votes == 0) {
			origin->likely_peer = socket;
		}
		origin->votes += origin->likely_peer == socket ? 1 : -1;
	}
	if (notes->waking_packet.source.port != 0 && !socket->has_addresses && !socket->has_sent) {
		socket->has_addresses = socket->is_socket = TRUE;
		socket->local = notes->waking_packet.destination;
		socket->remote = notes->waking_packet.source;
	}
	notes->waking_packet = (cp_packet){0};
}

static void end_receive(cp_recorder *recorder, thread_notes *notes, cp_socket *socket,
			const cp_kernel_event *event)
{
	socket->has_received = TRUE;
	notes->has_just_accepted = FALSE;
	explain_wakeup(notes, socket, CP_SYSCALL_SEND);
	add_action(recorder, notes->actor,
		   (cp_action){.kind = CP_ACTION_RECEIVE,
			       .time_ns = event->time_ns,
			       .amount = event->result,
			       .socket = socket,
			       .wait = notes->wait,
			       .counts_messages = event->syscall.counts_messages});
}

static void on_exit_of(cp_recorder *recorder, thread_notes *notes, const cp_syscall *call,
		       const cp_kernel_event *event)
{
	cp_socket *socket = g_steal_pointer(&notes->socket);
	gboolean is_first_seen = call->kind == CP_SYSCALL_NONE;
	cp_syscall_kind kind = is_first_seen ? event->syscall.kind : call->kind;

	notes->actor->syscalls |= 1U << kind;
	if (event->result < 0) {
		return;
	}
	if (kind == CP_SYSCALL_SEND && notes->send >= 0 && socket) {
		g_array_index(recorder->activity->actions, cp_action, notes->send).amount =
			event->result;
		socket->has_sent = TRUE;
		notes->wait = (cp_syscall){0};
	} else if (kind == CP_SYSCALL_RECEIVE && socket && event->result > 0) {
		end_receive(recorder, notes, socket, event);
	} else if (kind == CP_SYSCALL_ACCEPT) {
		socket = new_socket(recorder, notes->actor, event->result, CP_SOCKET_SERVER);
		notes->has_just_accepted = TRUE;
		explain_wakeup(notes, socket, CP_SYSCALL_CONNECT);
	} else if (kind == CP_SYSCALL_OPEN) {
		new_socket(recorder, notes->actor, event->result, CP_SOCKET_UNKNOWN)->is_file =
			TRUE;
	} else if (call->kind == CP_SYSCALL_DUPLICATE) {
		g_hash_table_insert(notes->actor->program->sockets, GINT_TO_POINTER(event->result),
				    find_socket(notes->actor->program, call->object));
	}
}

static void on_packet(cp_recorder *recorder, cp_thread *running, const cp_kernel_event *event)
{
	const cp_packet *packet = event->packet;
	GArray *sightings = recorder->activity->sightings;
	cp_sighting sighting;
	cp_socket *socket = running ? notes_of(recorder, running)->socket : NULL;

	if (cp_sighting_of(event, &sighting) && sightings->len < CP_MAX_ACTIONS) {
		g_array_append_val(sightings, sighting);
	}
	if (event->kind == CP_KERNEL_PACKET_IN) {
		recorder->arrival = *packet;
		recorder->arrival_host = event->host;
		recorder->arrival_cpu = event->cpu;
	} else if (socket && packet->source.port != 0 && !socket->has_sent &&
		   !cp_scheduler_is_in_interrupt(recorder->scheduler, event->host, event->cpu)) {
		socket->has_addresses = socket->is_socket = TRUE;
		socket->local = packet->source;
		socket->remote = packet->destination;
	}
}

static void on_own_event(cp_recorder *recorder, thread_notes *notes, const cp_syscall *call,
			 const cp_kernel_event *event)
{
	if (event->kind == CP_KERNEL_SYSCALL_ENTRY) {
		on_entry(recorder, notes, event);
	} else if (event->kind == CP_KERNEL_SYSCALL_EXIT) {
		on_exit_of(recorder, notes, call, event);
	} else if (event->kind == CP_KERNEL_EXEC && event->path) {
		cp_program_execute(notes->actor->program, event->path);
	} else if (event->kind == CP_KERNEL_EXIT) {
		notes->actor->died_ns = event->time_ns;
		add_action(recorder, notes->actor,
			   (cp_action){.kind = CP_ACTION_EXIT, .time_ns = event->time_ns});
	}
}

void cp_recorder_add(cp_recorder *recorder, const cp_kernel_event *event)
{
	cp_scheduler *scheduler = recorder->scheduler;
	cp_host *host = recorder->activity->hosts->pdata[event->host];
	cp_thread *running = cp_scheduler_running_on(scheduler, event->host, event->cpu);
	cp_syscall call = running ? running->syscall : (cp_syscall){0};

	/* It would split a wake-up in two. */
	if (event->kind == CP_KERNEL_MIGRATE) {
		return;
	}
	if (event->cpu >= host->busy_ns->len && event->cpu < CP_MAX_CPUS) {
		g_array_set_size(host->busy_ns, event->cpu + 1);
	}
	recorder->event = event;
	cp_scheduler_add(scheduler, event);
	recorder->event = NULL;

	running = cp_scheduler_running_on(scheduler, event->host, event->cpu);
	if (event->packet) {
		on_packet(recorder, running, event);
	} else if (event->kind == CP_KERNEL_LISTED) {
		cp_thread *listed = cp_scheduler_find(scheduler, event->host, event->subject_tid);

		if (listed) {
			notes_of(recorder, listed);
		}
	} else if (running && recorder->activity->actions->len < CP_MAX_ACTIONS) {
		on_own_event(recorder, notes_of(recorder, running), &call, event);
	}
}

void cp_recorder_note(cp_recorder *recorder, cp_thread *thread, cp_action_kind kind,
		      int64_t time_ns, int64_t amount)
{
	thread_notes *notes = notes_of(recorder, thread);

	add_action(
		recorder, notes->actor,
		(cp_action){
			.kind = kind, .time_ns = time_ns, .amount = amount, .wait = notes->wait});
}

void cp_recorder_set_mode(cp_recorder *recorder, gboolean keeps_actions, gboolean is_in_period)
{
	recorder->keeps_actions = keeps_actions;
	recorder->is_in_period = is_in_period;
}

void cp_recorder_restart(cp_recorder *recorder, int64_t time_ns)
{
	for (size_t index = 0; index < recorder->notes->len; index++) {
		cp_actor *actor = ((thread_notes *)recorder->notes->pdata[index])->actor;

		actor->died_ns = MIN(actor->died_ns, time_ns);
		actor->thread->data = NULL;
	}
	g_ptr_array_set_size(recorder->notes, 0);
	g_hash_table_remove_all(recorder->programs);
	cp_scheduler_restart(recorder->scheduler);
}
