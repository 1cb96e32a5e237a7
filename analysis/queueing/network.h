/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * A layered queueing network. An entry is not a few means but its samples: what each of its traced
 * requests did, step by step. Solving replays them, so no distribution has to be assumed.
 */

/* The threads of a task, or the cores of a processor, for which nothing ever queues. */
#define CP_UNLIMITED 0

typedef enum {
	CP_STEP_CPU,
	/* Delays: on a timer, on a disk, and on anything else that the model does not hold. */
	CP_STEP_SLEEP,
	CP_STEP_DISK,
	CP_STEP_DELAY,
	/* Messages: one that is answered, one that is not, and one that hands the answering on. */
	CP_STEP_CALL,
	CP_STEP_SEND,
	CP_STEP_FORWARD,
	/* Waits for the answer to one earlier call. Calls without this between them run together.
	 */
	CP_STEP_AWAIT,
	/* What follows is the entry's second phase. */
	CP_STEP_REPLY,
	CP_STEP_LOCK,
	CP_STEP_UNLOCK,
	CP_STEP_KIND_COUNT,
} cp_step_kind;

typedef struct {
	cp_step_kind kind;
	/* The entry that a message goes to, or the number of a lock. */
	uint32_t target;
	/* How long the step takes, or how long its message travels. */
	double ns;
	/* Whether the thread serves others during this wait, as an event loop does. */
	gboolean frees_thread;
} cp_step;

typedef struct {
	char *name;
	unsigned cores;
	/* How long an idle core takes to start a thread. */
	double wakeup_ns;
} cp_lqn_processor;

typedef struct {
	char *name;
	size_t processor;
	/* For a client task, the number of clients. */
	unsigned threads;
	/* A client (reference) task has one entry, which each thread repeats for ever. */
	gboolean is_client;
	/* Whether it stands for something outside the trace. */
	gboolean is_untraced;
	/* What its CPU steps are multiplied by, and a client's sleeps. */
	double demand_scale;
	double think_scale;
} cp_lqn_task;

typedef struct {
	char *name;
	size_t task;
	/* Of cp_step. Sample i lies between `bounds` i and i + 1, which are size_t. */
	GArray *steps;
	GArray *bounds;
} cp_lqn_entry;

/* How a processor is shared: the figures of a fair scheduler such as Linux's. */
typedef struct {
	double tick_ns;
	/* The time in which every ready thread gets a turn, and the shortest turn. */
	double period_ns;
	double least_turn_ns;
	/* How far behind the running thread a woken one has to be to preempt it. */
	double preemption_ns;
} cp_fair_share;

typedef struct {
	GPtrArray *processors;
	/* The first is the client task whose load is varied and whose response is predicted. */
	GPtrArray *tasks;
	GPtrArray *entries;
	size_t lock_count;
	cp_fair_share scheduling;
} cp_lqn;

cp_lqn *cp_lqn_new(void);
void cp_lqn_free(cp_lqn *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_lqn, cp_lqn_free)

/* Each returns an index. A name that is taken gets a number after it. */
size_t cp_lqn_add_processor(cp_lqn *network, const char *name, unsigned cores);
size_t cp_lqn_add_task(cp_lqn *network, const char *name, size_t processor, unsigned threads);
size_t cp_lqn_add_entry(cp_lqn *network, const char *name, size_t task);
void cp_lqn_add_sample(cp_lqn *network, size_t entry, const cp_step *steps, size_t count);

static inline cp_lqn_processor *cp_lqn_get_processor(const cp_lqn *network, size_t index)
{
	return network->processors->pdata[index];
}

static inline cp_lqn_task *cp_lqn_get_task(const cp_lqn *network, size_t index)
{
	return network->tasks->pdata[index];
}

static inline cp_lqn_entry *cp_lqn_get_entry(const cp_lqn *network, size_t index)
{
	return network->entries->pdata[index];
}

static inline size_t cp_lqn_sample_count(const cp_lqn_entry *entry)
{
	return entry->bounds->len - 1;
}

/* The steps of one sample, and their number. */
const cp_step *cp_lqn_sample(const cp_lqn_entry *entry, size_t index, size_t *count);

/* How long a step of this task takes, once scaled. */
double cp_lqn_step_ns(const cp_lqn_task *task, const cp_step *step);
