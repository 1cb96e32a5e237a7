/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/kernel/thread.h"
#include "sink/requests/clocks.h"

/*
 * What a queueing model needs of a trace: who sent, received and waited, and the CPU time between.
 * It is kept whole, since the two ends of a connection are only known to be such afterwards.
 */

/* Of 80 bytes each. What comes after so many is left out. */
#define CP_MAX_ACTIONS 4000000

typedef struct cp_actor cp_actor;
typedef struct cp_socket cp_socket;

typedef enum {
	CP_SOCKET_UNKNOWN,
	CP_SOCKET_CLIENT,
	CP_SOCKET_SERVER,
} cp_socket_side;

/* One end of a connection or a pipe, or a descriptor that may prove to be a mere file. */
struct cp_socket {
	size_t index;
	/* The first to use it. */
	cp_actor *user;
	cp_socket_side side;
	gboolean is_file;
	gboolean is_socket;
	gboolean has_sent;
	gboolean has_received;
	int64_t closed_ns;

	gboolean has_addresses;
	cp_address local;
	cp_address remote;
	/* What the threads that its messages wake go on to read, by a running majority vote. */
	cp_socket *likely_peer;
	size_t votes;

	/* Set by cp_pair_sockets(). NULL if the other end is not in the trace. */
	cp_socket *peer;
};

/* A process. */
typedef struct {
	size_t host;
	int64_t pid;
	/* Its main thread, or else the first that was seen. */
	cp_actor *leader;
	/* The file that an interpreter runs, or NULL. */
	char *script;
	gboolean seeks_script;
	/* From descriptor to cp_socket. */
	GHashTable *sockets;
} cp_program;

/* A thread. */
struct cp_actor {
	size_t index;
	cp_thread *thread;
	cp_program *program;
	/* Who forked it, if that is in the trace. */
	cp_actor *parent;
	int64_t born_ns;
	int64_t died_ns;
	/* A bit for each cp_syscall_kind that it called, and for each that it blocked in. */
	unsigned syscalls;
	unsigned blocking_syscalls;
	/* Whether its parent had just accepted a connection. */
	gboolean is_born_for_connection;
	/* Its wake-ups on an idle CPU. */
	int64_t wakeup_sum_ns;
	size_t wakeup_count;
};

typedef enum {
	/* `amount` bytes on `socket`. A send that failed has none. */
	CP_ACTION_SEND,
	CP_ACTION_RECEIVE,
	/* The end of a wait that lasted `amount`. `other` ended it. */
	CP_ACTION_WAKE,
	/* `other` is the child. */
	CP_ACTION_FORK,
	CP_ACTION_EXIT,
	/* User-space events. `amount` is the hash of a request's id, or a mutex's address. */
	CP_ACTION_POST,
	CP_ACTION_TAKE,
	CP_ACTION_LOCK,
	CP_ACTION_UNLOCK,
} cp_action_kind;

typedef struct {
	cp_action_kind kind;
	int cpu;
	int64_t time_ns;
	cp_actor *actor;
	/* The actor's CPU time so far. */
	int64_t running_ns;
	int64_t amount;
	cp_socket *socket;
	cp_actor *other;
	/* The call that waited: for this wake-up, or for this message since the last send. */
	cp_syscall wait;
	/* Of a wake-up. */
	cp_state state;
	/* Whether the amount on a socket is of whole messages, and not of bytes. */
	gboolean counts_messages;
} cp_action;

/* A stretch that the model is taken from: a window, or all of a trace that has none. */
typedef struct {
	size_t host;
	int64_t begin_ns;
	int64_t end_ns;
} cp_period;

typedef struct {
	char *name;
	/* For each CPU, the int64_t time that threads ran on it in the periods. */
	GArray *busy_ns;
} cp_host;

typedef struct {
	GPtrArray *hosts;
	GPtrArray *programs;
	GPtrArray *actors;
	GPtrArray *sockets;
	GArray *actions;
	GArray *sightings;
	GArray *periods;
} cp_activity;

cp_activity *cp_activity_new(void);
void cp_activity_free(cp_activity *activity);

/* Each of these belongs to the activity. A host is added if its name is new. */
size_t cp_activity_host(cp_activity *activity, const char *name);
cp_program *cp_activity_add_program(cp_activity *activity, size_t host, int64_t pid);
cp_actor *cp_activity_add_actor(cp_activity *activity, cp_thread *thread);
cp_socket *cp_activity_add_socket(cp_activity *activity, cp_actor *user);

/* Starts the periods, and the use of CPUs in them, afresh. */
void cp_activity_forget_periods(cp_activity *activity);

/* The script that it runs, or else its main thread's name. */
const char *cp_program_name(const cp_program *program);

/* Takes note of a file that a process executes, and of one that it then opens. */
void cp_program_execute(cp_program *program, const char *path);
void cp_program_open(cp_program *program, const char *path);
