/* SPDX-License-Identifier: MIT */
#include "sink/kernel/scheduler.h"

#include "base/error.h"
#include "sink/kernel/context.h"

typedef struct {
	/* Borrowed from the host. NULL if the CPU is idle, or if nobody knows. */
	cp_thread *running;
	/* When its first event came; CP_NOT_YET once a switch or a loss has followed. */
	int64_t first_event_ns;
	gboolean is_known;
	cp_cpu_context context;
} cpu_state;

typedef struct {
	/* The living, by tid. */
	GHashTable *threads;
	GArray *cpus;
	cp_sent_packets sent;
} host_state;

struct cp_scheduler {
	cp_interval_listener listener;
	void *data;
	GPtrArray *hosts;
	/* Of the hosts that have a common clock. */
	cp_sent_packets sent;
	/* A bit for each cp_kernel_event_kind. */
	unsigned seen;
	size_t switch_count;
	size_t unannounced_count;
};

/* What handling one event needs. */
typedef struct {
	cp_scheduler *scheduler;
	host_state *host;
	cpu_state *cpu;
	const cp_kernel_event *event;
} scene;

static void free_host(void *data)
{
	host_state *host = data;

	for (size_t index = 0; index < host->cpus->len; index++) {
		cp_cpu_context_clear(&g_array_index(host->cpus, cpu_state, index).context);
	}
	cp_sent_packets_clear(&host->sent);
	g_hash_table_unref(host->threads);
	g_array_unref(host->cpus);
	g_free(host);
}

cp_scheduler *cp_scheduler_new(cp_interval_listener listener, void *data)
{
	cp_scheduler *scheduler = g_new0(cp_scheduler, 1);

	scheduler->listener = listener;
	scheduler->data = data;
	scheduler->hosts = g_ptr_array_new_with_free_func(free_host);
	return scheduler;
}

void cp_scheduler_free(cp_scheduler *scheduler)
{
	if (scheduler) {
		cp_sent_packets_clear(&scheduler->sent);
		g_ptr_array_unref(scheduler->hosts);
		g_free(scheduler);
	}
}

void cp_scheduler_restart(cp_scheduler *scheduler)
{
	cp_sent_packets_clear(&scheduler->sent);
	g_ptr_array_set_size(scheduler->hosts, 0);
}

static host_state *ensure_host(cp_scheduler *scheduler, size_t index)
{
	while (scheduler->hosts->len <= index) {
		host_state *host = g_new0(host_state, 1);

		host->threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
						      (GDestroyNotify)cp_thread_unref);
		host->cpus = g_array_new(FALSE, TRUE, sizeof(cpu_state));
		g_ptr_array_add(scheduler->hosts, host);
	}
	return scheduler->hosts->pdata[index];
}

static cpu_state *find_cpu(const cp_scheduler *scheduler, size_t host, int64_t cpu)
{
	const host_state *state =
		host < scheduler->hosts->len ? scheduler->hosts->pdata[host] : NULL;

	if (!state || cpu < 0 || cpu >= state->cpus->len) {
		return NULL;
	}
	return &g_array_index(state->cpus, cpu_state, cpu);
}

static cp_thread *ensure_thread(const scene *now, int64_t tid, const char *name)
{
	cp_thread *thread = g_hash_table_lookup(now->host->threads, &tid);

	if (!thread) {
		thread = g_rc_box_new0(cp_thread);
		thread->host = now->event->host;
		thread->tid = thread->pid = tid;
		thread->hostname = now->event->hostname;
		thread->parent_pid = thread->cpu = thread->queue_cpu = CP_NO_ID;
		thread->born_ns = thread->since_ns = CP_LONG_AGO;
		thread->called_ns = thread->polled_ns = thread->idled_ns = CP_LONG_AGO;
		g_hash_table_insert(now->host->threads, &thread->tid, thread);
	}
	if (name) {
		g_strlcpy(thread->name, name, sizeof(thread->name));
	}
	return thread;
}

/* Ends the thread's interval, of which the caller gives the state and its reason. */
static void end_interval(const cp_scheduler *scheduler, cp_thread *thread,
			 cp_state_interval interval, int64_t time_ns)
{
	interval.syscall = thread->syscall.name;
	interval.is_asleep = (thread->status == CP_THREAD_BLOCKED && !thread->is_uninterruptible) ||
			     thread->since_ns == CP_LONG_AGO;
	interval.is_polling = cp_syscall_is_poll(&thread->syscall);
	interval.begin_ns = thread->since_ns;
	interval.end_ns = MAX(time_ns, thread->since_ns);
	if (interval.state == CP_STATE_RUNNING) {
		thread->running_ns += interval.end_ns - interval.begin_ns;
	}
	if (interval.is_asleep && interval.is_polling) {
		thread->idled_ns = interval.end_ns;
	}
	thread->since_ns = interval.end_ns;
	scheduler->listener(thread, &interval, scheduler->data);
}

static void move(const cp_scheduler *scheduler, cp_thread *thread, cp_state_interval interval,
		 cp_thread_status status, int64_t time_ns)
{
	cpu_state *cpu = find_cpu(scheduler, thread->host, thread->cpu);

	if (cpu && cpu->running == thread) {
		cpu->running = NULL;
	}
	end_interval(scheduler, thread, interval, time_ns);
	thread->status = status;
	thread->queue_cpu = CP_NO_ID;
}

void cp_scheduler_split(cp_scheduler *scheduler, cp_thread *thread, int64_t time_ns)
{
	if (time_ns > thread->since_ns) {
		end_interval(scheduler, thread, cp_thread_open_interval(thread), time_ns);
	}
}

static void lose_track(const cp_scheduler *scheduler, cp_thread *thread, int64_t time_ns)
{
	move(scheduler, thread, (cp_state_interval){.state = CP_STATE_UNKNOWN}, CP_THREAD_UNSEEN,
	     time_ns);
}

/* `rival` is the thread that it takes the CPU from, or NULL. */
static void switch_in(const scene *now, cp_thread *thread, cp_thread *rival)
{
	cp_state_interval interval = cp_thread_open_interval(thread);

	if (thread->status == CP_THREAD_RUNNING) {
		interval.state = CP_STATE_UNKNOWN;
	} else if (thread->status == CP_THREAD_RUNNABLE) {
		interval.other = rival;
		interval.handover_ns = CP_LONG_AGO;
		interval.cpu = interval.cpu == CP_NO_ID ? (int32_t)now->event->cpu : interval.cpu;
	}
	move(now->scheduler, thread, interval, CP_THREAD_RUNNING, now->event->time_ns);
	thread->cpu = now->event->cpu;
	now->cpu->running = thread;
}

/* Believes an event that names the running thread over what the switches said. */
static void confirm_running(const scene *now)
{
	const cp_kernel_event *event = now->event;
	cpu_state *cpu = now->cpu;

	if (cpu->running && cpu->running->tid != event->tid) {
		lose_track(now->scheduler, cpu->running, event->time_ns);
	}
	if (!cpu->running && event->tid > 0) {
		cp_thread *thread = ensure_thread(now, event->tid, NULL);

		thread->found_cpu_idle = FALSE;
		now->scheduler->unannounced_count += cpu->is_known;
		switch_in(now, thread, NULL);
	}
	if (cpu->running && event->pid > 0) {
		cpu->running->pid = event->pid;
		cpu->running->is_pid_known = TRUE;
	}
}

/* The first thread to leave a CPU has run there since the CPU's first event. */
static void credit_first_thread(const scene *now)
{
	cp_kernel_event first = *now->event;
	scene then = *now;

	first.time_ns = now->cpu->first_event_ns;
	then.event = &first;
	if (!cp_scheduler_find(now->scheduler, first.host, first.tid) ||
	    ensure_thread(now, first.tid, NULL)->status == CP_THREAD_UNSEEN) {
		confirm_running(&then);
	}
}

static void switch_out(const scene *now, cp_thread *thread)
{
	const cp_kernel_event *event = now->event;
	cp_thread_status status = CP_THREAD_BLOCKED;

	if (event->departure == CP_LEAVES_RUNNABLE) {
		status = CP_THREAD_RUNNABLE;
	} else if (event->departure == CP_LEAVES_DEAD) {
		status = CP_THREAD_DEAD;
	}
	if (event->name) {
		g_strlcpy(thread->name, event->name, sizeof(thread->name));
	}
	thread->is_uninterruptible = event->departure == CP_LEAVES_UNINTERRUPTIBLE;
	move(now->scheduler, thread, cp_thread_open_interval(thread), status, event->time_ns);
	if (status == CP_THREAD_RUNNABLE) {
		thread->queue_cpu = event->cpu;
	} else if (status == CP_THREAD_DEAD) {
		g_hash_table_remove(now->host->threads, &thread->tid);
	}
}

static void on_switch(const scene *now)
{
	const cp_kernel_event *event = now->event;
	cpu_state *cpu = now->cpu;
	cp_thread *previous = cpu->running ? cp_thread_ref(cpu->running) : NULL;

	if (previous) {
		switch_out(now, previous);
	}
	if (event->subject_tid > 0) {
		cp_thread *next = ensure_thread(now, event->subject_tid, event->subject_name);

		next->found_cpu_idle = event->tid == 0;
		switch_in(now, next, previous);
	}
	cp_thread_unref(previous);
	cpu->first_event_ns = CP_NOT_YET;
	cpu->is_known = TRUE;
	now->scheduler->switch_count++;
}

static void choose_queue(const scene *now, cp_thread *thread)
{
	const cp_kernel_event *event = now->event;

	if (!thread || thread->status != CP_THREAD_RUNNABLE || event->subject_cpu < 0 ||
	    event->subject_cpu >= CP_MAX_CPUS) {
		return;
	}
	if (event->kind == CP_KERNEL_MIGRATE && thread->queue_cpu != CP_NO_ID) {
		cp_scheduler_split(now->scheduler, thread, event->time_ns);
	}
	thread->queue_cpu = event->subject_cpu;
}

static void on_wakeup(const scene *now)
{
	const cp_kernel_event *event = now->event;
	cp_thread *sleeper = ensure_thread(now, event->subject_tid, event->subject_name);
	cp_state_interval wait = {.state = CP_STATE_PREEMPTED, .cpu = CP_NO_ID};

	if (sleeper->status != CP_THREAD_BLOCKED && sleeper->status != CP_THREAD_UNSEEN) {
		choose_queue(now, sleeper);
		return;
	}
	/*
	 * A thread that is still blocked at its sched_wakeup had its sched_waking while it was on
	 * its way off the CPU, so it never waited for anybody.
	 */
	if (event->kind == CP_KERNEL_WAKING ||
	    !cp_scheduler_has_seen(now->scheduler, CP_KERNEL_WAKING)) {
		wait = cp_cpu_context_explain(&now->cpu->context, event, now->cpu->running,
					      sleeper);
	} else if (sleeper->status == CP_THREAD_UNSEEN) {
		wait.state = CP_STATE_UNKNOWN;
	}
	move(now->scheduler, sleeper, wait, CP_THREAD_RUNNABLE, event->time_ns);
	choose_queue(now, sleeper);
}

static void on_new_task(cp_thread *parent, const cp_kernel_event *event)
{
	parent->next_child_tid = event->subject_tid;
	parent->next_child_pid = event->is_thread ? parent->pid : event->subject_tid;
}

/* LTTng's fork names the child's process. With ftrace, only the event before it tells. */
static void choose_process(cp_thread *child, const cp_thread *parent, const cp_kernel_event *fork)
{
	if (fork->subject_pid > 0) {
		child->pid = fork->subject_pid;
		child->is_pid_known = TRUE;
	} else if (parent && parent->next_child_tid == child->tid) {
		child->pid = parent->next_child_pid;
		child->is_pid_known = child->pid == child->tid || parent->is_pid_known;
	}
}

static void on_fork(const scene *now)
{
	const cp_kernel_event *event = now->event;
	cp_thread *parent = now->cpu->running;
	cp_thread *child = g_hash_table_lookup(now->host->threads, &event->subject_tid);
	cp_state_interval unborn = {
		.state = CP_STATE_UNKNOWN,
		.other = parent,
		.handover_ns = event->time_ns,
		.link = CP_LINK_FORK,
	};

	if (child && child == parent) {
		return;
	}
	if (child) {
		move(now->scheduler, child, cp_thread_open_interval(child), CP_THREAD_DEAD,
		     event->time_ns);
		g_hash_table_remove(now->host->threads, &event->subject_tid);
	}
	child = ensure_thread(now, event->subject_tid, event->subject_name);
	child->born_ns = event->time_ns;
	choose_process(child, parent, event);
	if (parent) {
		child->parent_pid = parent->pid == child->pid ? parent->parent_pid : parent->pid;
	}
	move(now->scheduler, child, unborn, CP_THREAD_RUNNABLE, event->time_ns);
}

static void on_listed(const scene *now)
{
	const cp_kernel_event *event = now->event;
	cp_thread *thread = ensure_thread(now, event->subject_tid, event->subject_name);

	thread->pid = event->subject_pid > 0 ? event->subject_pid : thread->pid;
	thread->is_pid_known |= event->subject_pid > 0;
	thread->parent_pid = event->subject_parent_pid;
}

static void on_own_event(cp_thread *thread, const cp_kernel_event *event)
{
	if (event->kind == CP_KERNEL_SYSCALL_ENTRY) {
		thread->syscall = event->syscall;
		thread->called_ns = event->time_ns;
		thread->polled_ns =
			cp_syscall_is_poll(&event->syscall) ? event->time_ns : thread->polled_ns;
	} else if (event->kind == CP_KERNEL_SYSCALL_EXIT) {
		thread->syscall = (cp_syscall){0};
		thread->called_ns = event->time_ns;
	}
	thread->is_exiting |=
		event->kind == CP_KERNEL_EXIT || thread->syscall.kind == CP_SYSCALL_EXIT;
}

static void dispatch(const scene *now)
{
	const cp_kernel_event *event = now->event;
	cp_sent_packets *packets =
		event->has_common_clock ? &now->scheduler->sent : &now->host->sent;

	cp_cpu_context_add(&now->cpu->context, event, now->cpu->running, packets);
	if (event->kind == CP_KERNEL_SWITCH) {
		on_switch(now);
	} else if (event->subject_tid <= 0) {
		if (now->cpu->running) {
			on_own_event(now->cpu->running, event);
		}
	} else if (event->kind == CP_KERNEL_WAKING || event->kind == CP_KERNEL_WAKEUP) {
		on_wakeup(now);
	} else if (event->kind == CP_KERNEL_MIGRATE) {
		choose_queue(now, g_hash_table_lookup(now->host->threads, &event->subject_tid));
	} else if (event->kind == CP_KERNEL_NEW_TASK && now->cpu->running) {
		on_new_task(now->cpu->running, event);
	} else if (event->kind == CP_KERNEL_FORK) {
		on_fork(now);
	} else if (event->kind == CP_KERNEL_LISTED) {
		on_listed(now);
	}
}

void cp_scheduler_add(cp_scheduler *scheduler, const cp_kernel_event *event)
{
	scene now = {.scheduler = scheduler, .event = event};

	if (event->cpu < 0 || event->cpu >= CP_MAX_CPUS) {
		return;
	}
	now.host = ensure_host(scheduler, event->host);
	while (now.host->cpus->len <= event->cpu) {
		cpu_state fresh = {.first_event_ns = CP_LONG_AGO};

		g_array_append_val(now.host->cpus, fresh);
	}
	now.cpu = &g_array_index(now.host->cpus, cpu_state, event->cpu);
	if (now.cpu->first_event_ns == CP_LONG_AGO) {
		now.cpu->first_event_ns = event->time_ns;
	}
	if (event->kind == CP_KERNEL_SWITCH && now.cpu->first_event_ns != CP_NOT_YET) {
		credit_first_thread(&now);
	}
	if (event->tid != CP_NO_ID) {
		confirm_running(&now);
	}
	scheduler->seen |= 1U << event->kind;
	dispatch(&now);
}

void cp_scheduler_lose(cp_scheduler *scheduler, size_t host, int64_t cpu, int64_t time_ns)
{
	cpu_state *state;

	for (int64_t index = MAX(cpu, 0); (state = find_cpu(scheduler, host, index)); index++) {
		if (state->running) {
			cp_thread *thread = state->running;

			thread->syscall = (cp_syscall){0};
			move(scheduler, thread, cp_thread_open_interval(thread), CP_THREAD_UNSEEN,
			     time_ns);
		}
		cp_cpu_context_clear(&state->context);
		*state = (cpu_state){.first_event_ns = CP_NOT_YET};
		if (cpu != CP_NO_ID) {
			break;
		}
	}
}

cp_thread *cp_scheduler_find(const cp_scheduler *scheduler, size_t host, int64_t tid)
{
	const host_state *state =
		host < scheduler->hosts->len ? scheduler->hosts->pdata[host] : NULL;

	return state ? g_hash_table_lookup(state->threads, &tid) : NULL;
}

cp_thread *cp_scheduler_running_on(const cp_scheduler *scheduler, size_t host, int64_t cpu)
{
	const cpu_state *state = find_cpu(scheduler, host, cpu);

	return state ? state->running : NULL;
}

cp_thread *cp_scheduler_author(const cp_scheduler *scheduler, size_t host, int64_t cpu, int64_t tid)
{
	cp_thread *named = cp_scheduler_find(scheduler, host, tid);
	cp_thread *running = cp_scheduler_running_on(scheduler, host, cpu);

	return !running || (named && named->status == CP_THREAD_RUNNING) ? named : running;
}

void cp_scheduler_each(const cp_scheduler *scheduler, GFunc visit, void *data)
{
	for (size_t index = 0; index < scheduler->hosts->len; index++) {
		const host_state *host = scheduler->hosts->pdata[index];
		GHashTableIter threads;
		void *thread;

		g_hash_table_iter_init(&threads, host->threads);
		while (g_hash_table_iter_next(&threads, NULL, &thread)) {
			visit(thread, data);
		}
	}
}

gboolean cp_scheduler_is_in_interrupt(const cp_scheduler *scheduler, size_t host, int64_t cpu)
{
	const cpu_state *state = find_cpu(scheduler, host, cpu);

	return state && state->context.depth > 0;
}

gboolean cp_scheduler_has_seen(const cp_scheduler *scheduler, cp_kernel_event_kind kind)
{
	return (scheduler->seen & 1U << kind) != 0;
}

gboolean cp_scheduler_check_events(const cp_scheduler *scheduler, cp_warnings *warnings,
				   GError **error)
{
	if (!cp_scheduler_has_seen(scheduler, CP_KERNEL_SWITCH)) {
		return cp_fail_input(
			error,
			"The input has no scheduler events (sched_switch). Record a kernel trace "
			"with `lttng enable-event --kernel 'sched_*,irq_*,timer_hrtimer_expire_*,"
			"block_rq_complete,net_dev_queue,net_if_receive_skb'` and `lttng enable-event "
			"--kernel --syscall --all`, or with `perf record -a -k CLOCK_MONOTONIC -e "
			"'sched:*,irq:*,timer:hrtimer_expire_*,block:block_rq_complete'`.");
	}
	if (!cp_scheduler_has_seen(scheduler, CP_KERNEL_WAKING)) {
		cp_warn(warnings, "no-waking-events", "%s Enable sched_waking.",
			cp_scheduler_has_seen(scheduler, CP_KERNEL_WAKEUP)
				? "The trace has only sched_wakeup, which can name the wrong waker."
				: "The trace has no wake-up events, so no wait can be explained.");
	}
	if (!cp_scheduler_has_seen(scheduler, CP_KERNEL_INTERRUPT_ENTRY)) {
		cp_warn(warnings, "no-interrupt-events",
			"The trace has no interrupt events, so a wait that an interrupt ended is "
			"unknown, or is blamed on the thread that was interrupted. Enable irq_*, "
			"timer_hrtimer_expire_* and block_rq_complete.");
	}
	if (scheduler->unannounced_count > scheduler->switch_count / 10) {
		cp_warn(warnings, "partial-switches",
			"Threads often run without having been switched in, so their time is "
			"unknown. Trace the whole machine (perf record -a), without filters.");
	}
	return TRUE;
}
