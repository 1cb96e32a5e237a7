/* SPDX-License-Identifier: MIT */
#include "sink/threads.h"

#include <string.h>

#define MAX_CPUS 65536
/* Linux keeps 15 characters of a thread's name. */
#define NAME_BYTES 16

typedef struct {
	int64_t pid;
	char name[NAME_BYTES];
} thread_facts;

typedef struct {
	/* From tid to thread_facts. */
	GHashTable *threads;
	/* By CPU, a tid or CP_UNKNOWN. */
	GArray *running;
} host_facts;

struct cp_threads {
	GArray *hosts;
};

static void clear_host(void *data)
{
	host_facts *host = data;

	g_hash_table_unref(host->threads);
	g_array_unref(host->running);
}

cp_threads *cp_threads_new(void)
{
	cp_threads *threads = g_new0(cp_threads, 1);

	threads->hosts = g_array_new(FALSE, FALSE, sizeof(host_facts));
	g_array_set_clear_func(threads->hosts, clear_host);
	return threads;
}

void cp_threads_free(cp_threads *threads)
{
	g_array_unref(threads->hosts);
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

static void learn_who_runs(cp_threads *threads, const cp_event *event)
{
	set_running(threads, event->class->trace->host, cp_event_cpu(event),
		    cp_event_integer(event, "next_tid", CP_UNKNOWN));
}

static void learn_from_lttng_switch(cp_threads *threads, const cp_event *event)
{
	learn(threads, event->class->trace->host, cp_event_integer(event, "next_tid", CP_UNKNOWN),
	      CP_UNKNOWN, cp_event_string(event, "next_comm"));
	learn_who_runs(threads, event);
}

/* perf may see only the switches of one process, so these do not say who runs next. */
static void learn_from_linux_switch(cp_threads *threads, const cp_event *event)
{
	const size_t host = event->class->trace->host;

	learn(threads, host, cp_event_integer(event, "prev_pid", CP_UNKNOWN), CP_UNKNOWN,
	      cp_event_string(event, "prev_comm"));
	learn(threads, host, cp_event_integer(event, "next_pid", CP_UNKNOWN), CP_UNKNOWN,
	      cp_event_string(event, "next_comm"));
}

static void learn_from_fork(cp_threads *threads, const cp_event *event)
{
	learn(threads, event->class->trace->host, cp_event_integer(event, "child_tid", CP_UNKNOWN),
	      cp_event_integer(event, "child_pid", CP_UNKNOWN),
	      cp_event_string(event, "child_comm"));
}

static void learn_from_exec(cp_threads *threads, const cp_event *event)
{
	const char *path = cp_event_string(event, "filename");
	const char *slash = path ? strrchr(path, '/') : NULL;
	const int64_t tid = cp_event_tid(event);

	learn(threads, event->class->trace->host, tid, tid, slash ? slash + 1 : path);
}

static void learn_from_state_dump(cp_threads *threads, const cp_event *event)
{
	learn(threads, event->class->trace->host, cp_event_integer(event, "tid", CP_UNKNOWN),
	      cp_event_integer(event, "pid", CP_UNKNOWN), cp_event_string(event, "name"));
}

/* A program's own events tie its threads to its process, for the kernel's events that do not. */
static void learn_from_contexts(cp_threads *threads, const cp_event *event)
{
	learn(threads, event->class->trace->host, cp_event_tid(event), cp_event_pid(event), NULL);
}

cp_threads_lesson cp_threads_lesson_for(const cp_event_class *class, cp_curiosity curiosity)
{
	static const struct {
		const char *name;
		cp_threads_lesson lesson;
	} lessons[] = {
		{"sched_switch", learn_from_lttng_switch},
		{"sched:sched_switch", learn_from_linux_switch},
		{"sched_process_fork", learn_from_fork},
		{"sched_process_exec", learn_from_exec},
		{"sched:sched_process_exec", learn_from_exec},
		{"lttng_statedump_process_state", learn_from_state_dump},
	};

	if (curiosity == CP_CURIOUS_ABOUT_THREADS) {
		return g_str_equal(class->name, "sched_switch") ? learn_who_runs : NULL;
	}
	for (size_t index = 0; index < G_N_ELEMENTS(lessons); index++) {
		if (g_str_equal(class->name, lessons[index].name)) {
			return lessons[index].lesson;
		}
	}
	return curiosity == CP_CURIOUS_ABOUT_PROCESSES ? learn_from_contexts : NULL;
}

void cp_threads_forget_cpu(cp_threads *threads, size_t host, int64_t cpu)
{
	set_running(threads, host, cpu, CP_UNKNOWN);
}

int64_t cp_threads_running_on(const cp_threads *threads, size_t host, int64_t cpu)
{
	const GArray *running = host < threads->hosts->len
					? g_array_index(threads->hosts, host_facts, host).running
					: NULL;

	return running && cpu >= 0 && cpu < running->len ? g_array_index(running, int64_t, cpu)
							 : CP_UNKNOWN;
}

int64_t cp_threads_process(const cp_threads *threads, size_t host, int64_t tid)
{
	const thread_facts *thread = find_thread(threads, host, tid);

	return thread ? thread->pid : CP_UNKNOWN;
}

const char *cp_threads_name(const cp_threads *threads, size_t host, int64_t tid)
{
	const thread_facts *thread = find_thread(threads, host, tid);

	return thread && *thread->name ? thread->name : NULL;
}
