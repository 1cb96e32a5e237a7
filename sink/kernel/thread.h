/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/kernel/event.h"

/* The time of what came before the trace, and of what has not happened yet. */
#define CP_LONG_AGO INT64_MIN
#define CP_NOT_YET INT64_MAX

/* Where time goes. */
typedef enum {
	CP_STATE_RUNNING,
	/* Ready to run, and waiting for a CPU. */
	CP_STATE_PREEMPTED,
	CP_STATE_TIMER,
	CP_STATE_DISK,
	CP_STATE_NETWORK,
	CP_STATE_UNKNOWN,
	CP_STATE_COUNT,
} cp_state;

/* "running", "preempted", "timer", "disk", "network" or "unknown". */
const char *cp_state_name(cp_state state);

/* How one thread waited for another. */
typedef enum {
	CP_LINK_WAKEUP,
	CP_LINK_FUTEX,
	CP_LINK_MESSAGE,
	CP_LINK_EXIT,
	/* It did not exist until the other forked. */
	CP_LINK_FORK,
} cp_link;

typedef enum {
	CP_THREAD_UNSEEN,
	CP_THREAD_RUNNING,
	CP_THREAD_RUNNABLE,
	CP_THREAD_BLOCKED,
	CP_THREAD_DEAD,
} cp_thread_status;

typedef struct cp_thread cp_thread;

/* A stretch of one thread's timeline. */
typedef struct {
	int64_t begin_ns;
	int64_t end_ns;
	/*
	 * The thread that ended this wait, or NULL; it is to blame until `handover_ns`. For a wait
	 * for a CPU, it is the last to have had that CPU, and the handover is long ago.
	 */
	cp_thread *other;
	int64_t handover_ns;
	/* Of a futex. */
	uint64_t address;
	/* The system call that the thread was in, or NULL. */
	const char *syscall;
	/* The state of whatever time the other does not explain. */
	cp_state state;
	cp_link link;
	/* The CPU that it waited for. */
	int32_t cpu;
	/* Whether a signal could have ended the wait, and whether cp_syscall_is_poll(). */
	unsigned is_asleep : 1;
	unsigned is_polling : 1;
} cp_state_interval;

/* Only the scheduler writes to a thread, but for `data`. A reference keeps it past its death. */
struct cp_thread {
	size_t host;
	/* It lasts as long as the timeline. */
	const char *hostname;
	int64_t tid;
	/* Its own tid, unless the trace says otherwise. */
	int64_t pid;
	gboolean is_pid_known;
	int64_t parent_pid;
	/* The task that it is about to fork, and the process which that will be in. */
	int64_t next_child_tid;
	int64_t next_child_pid;
	char name[24];
	int64_t born_ns;

	cp_thread_status status;
	int64_t since_ns;
	/* Where it runs or last ran. */
	int64_t cpu;
	/* The CPU that it is ready for, if the trace has said. */
	int64_t queue_cpu;
	/* Up to `since_ns`. */
	int64_t running_ns;
	cp_syscall syscall;
	/* When it last entered or left any system call, and last entered a poll. */
	int64_t called_ns;
	int64_t polled_ns;
	/* When it last woke from sleeping in a poll. */
	int64_t idled_ns;
	gboolean is_uninterruptible;
	gboolean is_exiting;
	/* Whether it took the CPU from the idle task. */
	gboolean found_cpu_idle;

	/* The listener's own. */
	void *data;
};

cp_thread *cp_thread_ref(cp_thread *thread);
/* Accepts NULL. */
void cp_thread_unref(cp_thread *thread);

/* Its time on a CPU up to `time_ns`, which is not before its last event. */
int64_t cp_thread_running_ns(const cp_thread *thread, int64_t time_ns);
/* The interval that it is in, as far as that can be told before its end. */
cp_state_interval cp_thread_open_interval(const cp_thread *thread);
/* `pattern` is an id of the thread or its process, or else a pattern for its name. */
gboolean cp_thread_matches(const cp_thread *thread, const char *pattern);
/* Whether it belongs to LTTng, perf or trace-cmd. */
gboolean cp_thread_is_tracer(const cp_thread *thread);
