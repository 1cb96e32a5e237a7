/* SPDX-License-Identifier: MIT */
#include "sink/threads.h"

#include <string.h>

#define MAX_CPUS 65536

typedef struct {
	int64_t pid;
	char name[CP_THREAD_NAME_LENGTH + 1];
} thread_facts;

typedef struct {
	/* From tid to thread_facts. */
	GHashTable *threads;
	/* By CPU, a tid or CP_UNKNOWN. */
	GArray *running;
} host_facts;

typedef enum {
	/* The event names a thread, and perhaps the one that it replaces. */
	TELLS_OF_THREAD,
	/* The same, and that thread runs next. */
	TELLS_WHO_RUNS,
	TELLS_OF_EXEC,
	/* A program's own events tie its threads to its process, for the kernel's that do not. */
	TELLS_BY_CONTEXTS,
} thread_news;

enum {
	TID,
	NAME,
	PID,
	PREVIOUS_TID,
	PREVIOUS_NAME,
	FIELD_COUNT
};

typedef struct {
	thread_news news;
	cp_slot slots[FIELD_COUNT];
} class_news;

struct cp_threads {
	cp_thread_tracking tracking;
	GArray *hosts;
	/* Of class_news, by event class. */
	GArray *classes;
};

static void clear_host(void *data)
{
	host_facts *host = data;

	g_hash_table_unref(host->threads);
	g_array_unref(host->running);
}

cp_threads *cp_threads_new(cp_thread_tracking tracking)
{
	cp_threads *threads = g_new0(cp_threads, 1);

	threads->tracking = tracking;
	threads->classes = g_array_new(FALSE, FALSE, sizeof(class_news));
	threads->hosts = g_array_new(FALSE, FALSE, sizeof(host_facts));
	g_array_set_clear_func(threads->hosts, clear_host);
	return threads;
}

void cp_threads_free(cp_threads *threads)
{
	g_array_unref(threads->hosts);
	g_array_unref(threads->classes);
	g_free(threads);
}

static host_facts *ensure_host(cp_threads *threads, size_t host)
{
	while (host >= threads->hosts->len) {
		const host_facts added = {
			.threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
			.running = g_array_new(FALSE, FALSE, sizeof(int64_t)),
		};

		g_array_append_val(threads->hosts, added);
	}
	return &g_array_index(threads->hosts, host_facts, host);
}

static thread_facts *find_thread(const cp_threads *threads, size_t host, int64_t tid)
{
	if (host >= threads->hosts->len || tid == CP_UNKNOWN) {
		return NULL;
	}
	return g_hash_table_lookup(g_array_index(threads->hosts, host_facts, host).threads,
				   GINT_TO_POINTER(tid));
}

static void learn(cp_threads *threads, size_t host, int64_t tid, int64_t pid, const char *name)
{
	thread_facts *thread = find_thread(threads, host, tid);

	if (tid == CP_UNKNOWN) {
		return;
	}
	if (!thread) {
		thread = g_new0(thread_facts, 1);
		thread->pid = tid == 0 ? 0 : CP_UNKNOWN;
		g_hash_table_insert(ensure_host(threads, host)->threads, GINT_TO_POINTER(tid),
				    thread);
	}
	if (pid != CP_UNKNOWN) {
		thread->pid = pid;
	}
	if (name) {
		g_strlcpy(thread->name, name, sizeof(thread->name));
	}
}

static void set_running(cp_threads *threads, size_t host, int64_t cpu, int64_t tid)
{
	GArray *running = ensure_host(threads, host)->running;
	const int64_t unknown = CP_UNKNOWN;

	if (cpu < 0 || cpu >= MAX_CPUS) {
		return;
	}
	while (cpu >= running->len) {
		g_array_append_val(running, unknown);
	}
	g_array_index(running, int64_t, cpu) = tid;
}

gboolean cp_threads_declare(cp_threads *threads, cp_event_class *class)
{
	static const struct {
		const char *name;
		thread_news news;
		const char *fields[FIELD_COUNT];
	} known[] = {
		{"sched_switch", TELLS_WHO_RUNS, {"next_tid", "next_comm"}},
		/* perf may see only the switches of one process, so these do not say who runs next.
		 */
		{"sched:sched_switch",
		 TELLS_OF_THREAD,
		 {"next_pid", "next_comm", NULL, "prev_pid", "prev_comm"}},
		{"sched_process_fork", TELLS_OF_THREAD, {"child_tid", "child_comm", "child_pid"}},
		{"sched_process_exec", TELLS_OF_EXEC, {[NAME] = "filename"}},
		{"sched:sched_process_exec", TELLS_OF_EXEC, {[NAME] = "filename"}},
		{"lttng_statedump_process_state", TELLS_OF_THREAD, {"tid", "name", "pid"}},
	};
	const gboolean is_brief = threads->tracking == CP_TRACK_RUNNING;
	class_news plan = {.news = TELLS_BY_CONTEXTS};
	gboolean is_wanted = threads->tracking == CP_TRACK_PROCESSES;

	for (size_t index = 0; index < G_N_ELEMENTS(known); index++) {
		if (g_str_equal(class->name, known[index].name) &&
		    (!is_brief || known[index].news == TELLS_WHO_RUNS)) {
			plan.news = known[index].news;
			is_wanted = TRUE;
			for (size_t field = 0; field < (is_brief ? NAME : FIELD_COUNT); field++) {
				plan.slots[field] =
					cp_event_class_request(class, known[index].fields[field]);
			}
		}
	}
	if (is_wanted && plan.news >= TELLS_OF_EXEC) {
		cp_event_class_request_origin(class, CP_ORIGIN_PROCESS);
	}
	g_array_append_val(threads->classes, plan);
	return is_wanted;
}

cp_history_need cp_threads_need(const cp_threads *threads)
{
	return threads->tracking == CP_TRACK_RUNNING ? CP_NEEDS_LATEST : CP_NEEDS_ALL;
}

void cp_threads_update(cp_threads *threads, const cp_event *event)
{
	const class_news *plan = &g_array_index(threads->classes, class_news, event->class->index);
	const size_t host = event->class->trace->host;
	const int64_t tid = cp_event_integer(event, plan->slots[TID], CP_UNKNOWN);
	const char *name = cp_event_string(event, plan->slots[NAME]);

	if (plan->news == TELLS_BY_CONTEXTS) {
		learn(threads, host, cp_event_tid(event), cp_event_pid(event), NULL);
	} else if (plan->news == TELLS_OF_EXEC) {
		const char *slash = name ? strrchr(name, '/') : NULL;

		learn(threads, host, cp_event_tid(event), cp_event_tid(event),
		      slash ? slash + 1 : name);
	} else if (threads->tracking > CP_TRACK_RUNNING) {
		learn(threads, host, cp_event_integer(event, plan->slots[PREVIOUS_TID], CP_UNKNOWN),
		      CP_UNKNOWN, cp_event_string(event, plan->slots[PREVIOUS_NAME]));
		learn(threads, host, tid, cp_event_integer(event, plan->slots[PID], CP_UNKNOWN),
		      name);
	}
	if (plan->news == TELLS_WHO_RUNS) {
		set_running(threads, host, cp_event_cpu(event), tid);
	}
}

void cp_threads_forget_cpu(cp_threads *threads, size_t host, int64_t cpu)
{
	set_running(threads, host, cpu, CP_UNKNOWN);
}

int64_t cp_event_running_tid(const cp_event *event)
{
	const size_t host = event->class->trace->host;
	const GArray *running;
	int64_t cpu;

	if (host >= event->threads->hosts->len) {
		return CP_UNKNOWN;
	}
	running = g_array_index(event->threads->hosts, host_facts, host).running;
	cpu = cp_event_cpu(event);
	return cpu >= 0 && cpu < running->len ? g_array_index(running, int64_t, cpu) : CP_UNKNOWN;
}

int64_t cp_threads_pid(const cp_threads *threads, size_t host, int64_t tid)
{
	const thread_facts *thread = find_thread(threads, host, tid);

	return thread ? thread->pid : CP_UNKNOWN;
}

int64_t cp_event_pid(const cp_event *event)
{
	if (event->class->pid) {
		return cp_event_integer(event, event->class->pid, CP_UNKNOWN);
	}
	return cp_threads_pid(event->threads, event->class->trace->host, cp_event_tid(event));
}

const char *cp_threads_name(const cp_threads *threads, size_t host, int64_t tid)
{
	const thread_facts *thread = find_thread(threads, host, tid);

	return thread && *thread->name ? thread->name : NULL;
}

const char *cp_event_comm(const cp_event *event)
{
	if (event->class->comm) {
		return cp_event_string(event, event->class->comm);
	}
	return cp_threads_name(event->threads, event->class->trace->host, cp_event_tid(event));
}
