/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/simulation.h"

#include <math.h>

#include "analysis/queueing/cores.h"
#include "base/error.h"
#include "base/numerics.h"
#include "base/text.h"

/* A run ends after this many events for each request that was asked for. */
#define EVENTS_PER_REQUEST 1000
#define WARM_UP_ROUNDS 5
/* Few samples are each held many times, or their order would be far from independent. */
#define LEAST_DRAWS 4096

enum {
	/* A job reaches its task, or may go on after a wait. */
	EVENT_READY = CP_EVENT_FIRST_FREE_TAG,
	EVENT_ANSWER,
};

typedef struct job job;

typedef struct {
	cp_cpu_thread cpu_thread;
	size_t task;
	job *job;
} worker;

/* One request at one entry. */
struct job {
	size_t task;
	const cp_step *step;
	size_t steps_left;
	/* NULL while it queues, or waits without holding a thread. */
	worker *worker;
	/* Who is owed its answer. */
	job *caller;
	/* Answers that came and have not been awaited; -1 while it waits for one. */
	int answers;
	/* When it first called, and last went on with an answer; NaN before. */
	double called_ns;
	double answered_ns;
	gboolean has_just_awaited;
};

typedef struct {
	const cp_lqn_task *task;
	unsigned threads;
	cp_cores *cores;
	GPtrArray *workers;
	GQueue idle;
	GQueue queue;
	cp_occupancy busy;
} task_state;

typedef struct {
	job *holder;
	unsigned depth;
	GQueue queue;
	cp_occupancy held;
} lock_state;

typedef struct {
	const cp_lqn *network;
	gsl_rng *random;
	cp_heap *calendar;
	double now_ns;
	GPtrArray *cores;
	GPtrArray *decks;
	task_state *tasks;
	lock_state *locks;
	/* Every job, and those of them that can be used again. */
	GPtrArray *jobs;
	GPtrArray *spare_jobs;

	size_t finished;
	size_t answered;
	double response_sum_ns;
} simulator;

/*
 * Draws the numbers below a count without replacement, and starts again when they run out. Each
 * comes equally often, so a simulation has its samples' means without noise of its own.
 */
typedef struct {
	size_t count;
	size_t draw_count;
	size_t indexes[];
} sample_deck;

/* A bootstrap resample of the numbers stands for another trace of the same length. */
static sample_deck *new_deck(size_t count, gboolean is_resampled, gsl_rng *random)
{
	const size_t held = (LEAST_DRAWS + count - 1) / count * count;
	sample_deck *deck = g_malloc0(sizeof(*deck) + held * sizeof(size_t));

	deck->count = held;
	for (size_t index = 0; index < count; index++) {
		deck->indexes[index] = is_resampled ? gsl_rng_uniform_int(random, count) : index;
	}
	for (size_t index = count; index < held; index++) {
		deck->indexes[index] = deck->indexes[index - count];
	}
	return deck;
}

static size_t draw(sample_deck *deck, gsl_rng *random)
{
	size_t place = deck->draw_count++ % deck->count;
	size_t chosen = place + gsl_rng_uniform_int(random, deck->count - place);
	size_t drawn = deck->indexes[chosen];

	deck->indexes[chosen] = deck->indexes[place];
	deck->indexes[place] = drawn;
	return drawn;
}

static job *new_job(simulator *self, size_t entry_index, job *caller)
{
	const cp_lqn_entry *entry = cp_lqn_get_entry(self->network, entry_index);
	size_t sample = draw(self->decks->pdata[entry_index], self->random);
	job *fresh;

	if (self->spare_jobs->len > 0) {
		fresh = g_ptr_array_steal_index(self->spare_jobs, self->spare_jobs->len - 1);
	} else {
		g_ptr_array_add(self->jobs, fresh = g_new(job, 1));
	}
	*fresh = (job){.task = entry->task, .caller = caller, .called_ns = NAN, .answered_ns = NAN};
	fresh->step = cp_lqn_sample(entry, sample, &fresh->steps_left);
	return fresh;
}

static void schedule(simulator *self, double delay_ns, int tag, job *subject)
{
	cp_heap_push_real(self->calendar, self->now_ns + delay_ns, tag, subject);
}

static void assign(worker *thread, job *work)
{
	thread->job = work;
	work->worker = thread;
}

static void on_ready(simulator *self, job *work)
{
	task_state *state = &self->tasks[work->task];

	if (!work->worker) {
		worker *thread = g_queue_pop_head(&state->idle);

		if (!thread && state->threads != CP_UNLIMITED &&
		    state->workers->len == state->threads) {
			g_queue_push_tail(&state->queue, work);
			return;
		}
		if (!thread) {
			g_ptr_array_add(state->workers, thread = g_new0(worker, 1));
			thread->task = work->task;
		}
		assign(thread, work);
		cp_occupancy_add(&state->busy, 1, self->now_ns);
	}
	cp_cores_wake(state->cores, &work->worker->cpu_thread, self->now_ns);
}

/* The thread goes straight on to the next job in the queue, if there is one. */
static void release_thread(simulator *self, worker *thread)
{
	task_state *state = &self->tasks[thread->task];
	job *next = g_queue_pop_head(&state->queue);

	thread->job->worker = NULL;
	if (next) {
		assign(thread, next);
		cp_cores_work(state->cores, &thread->cpu_thread, 0, self->now_ns);
	} else {
		g_queue_push_tail(&state->idle, thread);
		cp_occupancy_add(&state->busy, -1, self->now_ns);
		cp_cores_block(state->cores, &thread->cpu_thread, self->now_ns);
	}
}

static void suspend(simulator *self, worker *thread, const cp_step *step)
{
	if (step->frees_thread) {
		release_thread(self, thread);
	} else {
		cp_cores_block(self->tasks[thread->task].cores, &thread->cpu_thread, self->now_ns);
	}
}

static size_t entry_of_client(const cp_lqn *network, size_t task)
{
	size_t entry = 0;

	while (cp_lqn_get_entry(network, entry)->task != task) {
		entry++;
	}
	return entry;
}

static void answer(simulator *self, job *work, double transit_ns)
{
	if (work->caller) {
		schedule(self, transit_ns, EVENT_ANSWER, g_steal_pointer(&work->caller));
	}
}

static void finish(simulator *self, worker *thread)
{
	job *work = thread->job;
	task_state *state = &self->tasks[work->task];

	answer(self, work, 0);
	if (work->task == 0) {
		self->finished++;
		if (!isnan(work->answered_ns)) {
			self->answered++;
			self->response_sum_ns += work->answered_ns - work->called_ns;
		}
	}
	if (state->task->is_client) {
		g_queue_push_head(&state->queue,
				  new_job(self, entry_of_client(self->network, work->task), NULL));
	}
	release_thread(self, thread);
	g_ptr_array_add(self->spare_jobs, work);
}

/* Returns whether the job has the lock now. */
static gboolean take_lock(simulator *self, lock_state *lock, job *work)
{
	if (lock->holder && lock->holder != work) {
		g_queue_push_tail(&lock->queue, work);
		return FALSE;
	}
	if (lock->depth++ == 0) {
		lock->holder = work;
		cp_occupancy_add(&lock->held, 1, self->now_ns);
	}
	return TRUE;
}

static void drop_lock(simulator *self, lock_state *lock)
{
	if (--lock->depth > 0) {
		return;
	}
	lock->holder = NULL;
	cp_occupancy_add(&lock->held, -1, self->now_ns);
	if (lock->queue.length > 0) {
		take_lock(self, lock, g_queue_pop_head(&lock->queue));
		schedule(self, 0, EVENT_READY, lock->holder);
	}
}

static void send_message(simulator *self, job *work, const cp_step *step)
{
	job *caller = NULL;

	if (step->kind == CP_STEP_CALL) {
		caller = work;
		work->called_ns = isnan(work->called_ns) ? self->now_ns : work->called_ns;
	} else if (step->kind == CP_STEP_FORWARD) {
		caller = g_steal_pointer(&work->caller);
	}
	schedule(self, step->ns, EVENT_READY, new_job(self, step->target, caller));
}

/* Takes any step but one on the CPU, and returns whether the job has to wait. */
static gboolean take_step(simulator *self, job *work, const cp_step *step, double step_ns)
{
	switch (step->kind) {
	case CP_STEP_CALL:
	case CP_STEP_SEND:
	case CP_STEP_FORWARD:
		send_message(self, work, step);
		return FALSE;
	case CP_STEP_AWAIT:
		work->has_just_awaited = TRUE;
		return --work->answers < 0;
	case CP_STEP_REPLY:
		answer(self, work, step_ns);
		return FALSE;
	case CP_STEP_LOCK:
		return !take_lock(self, &self->locks[step->target], work);
	case CP_STEP_UNLOCK:
		drop_lock(self, &self->locks[step->target]);
		return FALSE;
	default:
		schedule(self, step_ns, EVENT_READY, work);
		return TRUE;
	}
}

/* Runs a thread's job up to its next use of the CPU, its next wait, or its end. */
static void advance(simulator *self, worker *thread)
{
	job *work = thread->job;
	task_state *state = &self->tasks[work->task];

	for (;;) {
		const cp_step *step = work->step;

		if (work->has_just_awaited) {
			work->answered_ns = self->now_ns;
			work->has_just_awaited = FALSE;
		}
		if (work->steps_left == 0) {
			finish(self, thread);
			return;
		}
		work->step++;
		work->steps_left--;
		if (step->kind == CP_STEP_CPU) {
			cp_cores_work(state->cores, &thread->cpu_thread,
				      cp_lqn_step_ns(state->task, step), self->now_ns);
			return;
		}
		if (take_step(self, work, step, cp_lqn_step_ns(state->task, step))) {
			suspend(self, thread, step);
			return;
		}
	}
}

static void handle(simulator *self, const cp_heap_item *event)
{
	self->now_ns = cp_heap_real_key(event);
	if (event->tag == CP_EVENT_WORK_DONE) {
		if (((const cp_cpu_thread *)event->data)->due_order == event->order) {
			advance(self, event->data);
		}
	} else if (event->tag == CP_EVENT_TICK) {
		cp_cores_tick(event->data, self->now_ns);
	} else if (event->tag == EVENT_READY || ++((job *)event->data)->answers == 0) {
		on_ready(self, event->data);
	}
}

static void run(simulator *self, size_t requests)
{
	size_t events_left = requests * EVENTS_PER_REQUEST;

	self->finished = self->answered = 0;
	self->response_sum_ns = 0;
	while (self->finished < requests && events_left-- > 0 && cp_heap_size(self->calendar) > 0) {
		cp_heap_item event = cp_heap_pop(self->calendar);

		handle(self, &event);
	}
}

static void set_up(simulator *self, const cp_lqn *network, const cp_simulation_plan *plan)
{
	*self = (simulator){
		.network = network,
		.random = cp_random_new(plan->seed, plan->stream),
		.calendar = cp_heap_new(),
		.cores = g_ptr_array_new_with_free_func((GDestroyNotify)cp_cores_free),
		.decks = g_ptr_array_new_with_free_func(g_free),
		.tasks = g_new0(task_state, network->tasks->len),
		.locks = g_new0(lock_state, network->lock_count),
		.jobs = g_ptr_array_new_with_free_func(g_free),
		.spare_jobs = g_ptr_array_new(),
	};
	for (size_t index = 0; index < network->processors->len; index++) {
		g_ptr_array_add(self->cores, cp_cores_new(cp_lqn_get_processor(network, index),
							  &network->scheduling, self->calendar));
	}
	for (size_t index = 0; index < network->entries->len; index++) {
		g_ptr_array_add(self->decks,
				new_deck(cp_lqn_sample_count(cp_lqn_get_entry(network, index)),
					 plan->is_resampled, self->random));
	}
	for (size_t index = 0; index < network->tasks->len; index++) {
		task_state *state = &self->tasks[index];

		state->task = cp_lqn_get_task(network, index);
		state->threads = index == 0 ? plan->clients : state->task->threads;
		state->cores = self->cores->pdata[state->task->processor];
		state->workers = g_ptr_array_new_with_free_func(g_free);
		for (size_t client = 0; state->task->is_client && client < state->threads;
		     client++) {
			schedule(self, 0, EVENT_READY,
				 new_job(self, entry_of_client(network, index), NULL));
		}
	}
}

static void tear_down(simulator *self)
{
	for (size_t index = 0; index < self->network->tasks->len; index++) {
		g_ptr_array_unref(self->tasks[index].workers);
		g_queue_clear(&self->tasks[index].idle);
		g_queue_clear(&self->tasks[index].queue);
	}
	for (size_t index = 0; index < self->network->lock_count; index++) {
		g_queue_clear(&self->locks[index].queue);
	}
	gsl_rng_free(self->random);
	cp_heap_free(self->calendar);
	g_ptr_array_unref(self->cores);
	g_ptr_array_unref(self->decks);
	g_ptr_array_unref(self->jobs);
	g_ptr_array_unref(self->spare_jobs);
	g_free(self->tasks);
	g_free(self->locks);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(simulator, tear_down)

/* Replaces each figure of use by (the use so far - that figure) / `span_ns`. */
static void read_meters(const simulator *self, cp_simulation *result, double span_ns)
{
	for (size_t index = 0; index < self->network->tasks->len; index++) {
		double used_ns = cp_occupancy_area_ns(&self->tasks[index].busy, self->now_ns);

		result->busy_threads[index] = (used_ns - result->busy_threads[index]) / span_ns;
	}
	for (size_t index = 0; index < self->cores->len; index++) {
		double used_ns = cp_cores_busy_ns(self->cores->pdata[index], self->now_ns);

		result->busy_cores[index] = (used_ns - result->busy_cores[index]) / span_ns;
	}
	for (size_t index = 0; index < self->network->lock_count; index++) {
		double used_ns = cp_occupancy_area_ns(&self->locks[index].held, self->now_ns);

		result->held_locks[index] = (used_ns - result->held_locks[index]) / span_ns;
	}
}

/* Clients bound the calls that can queue, so a far longer queue is of unanswered messages. */
static gssize find_flood(const simulator *self)
{
	for (size_t index = 0; index < self->network->tasks->len; index++) {
		const task_state *state = &self->tasks[index];

		if (state->queue.length + state->workers->len >
		    state->threads + 20 * (size_t)self->tasks[0].threads + self->finished / 50) {
			return (gssize)index;
		}
	}
	return -1;
}

cp_simulation *cp_simulate(const cp_lqn *network, const cp_simulation_plan *plan, GError **error)
{
	g_autoptr(cp_simulation) result = g_new0(cp_simulation, 1);
	g_auto(simulator) self = {0};
	double began_ns;

	result->busy_threads = g_new0(double, network->tasks->len);
	result->busy_cores = g_new0(double, network->processors->len);
	result->held_locks = g_new0(double, network->lock_count);
	set_up(&self, network, plan);
	run(&self, plan->requests / 10 + WARM_UP_ROUNDS * (size_t)plan->clients);
	began_ns = self.now_ns;
	read_meters(&self, result, 1);
	run(&self, plan->requests);

	if (cp_heap_size(self.calendar) == 0) {
		cp_fail_input(
			error,
			"The model deadlocks with %u client%s: tasks that call each other run "
			"out of threads. Give them more with --threads.",
			plan->clients, cp_plural(plan->clients));
		return NULL;
	}
	if (self.finished < plan->clients || self.now_ns <= began_ns) {
		cp_fail_input(error,
			      "The model cannot be solved for %u client%s: its requests take no "
			      "time, or too many steps. Ask for fewer clients, or check --client.",
			      plan->clients, cp_plural(plan->clients));
		return NULL;
	}
	read_meters(&self, result, self.now_ns - began_ns);
	result->throughput_per_s = 1e9 * (double)self.finished / (self.now_ns - began_ns);
	result->response_ns = self.answered ? self.response_sum_ns / (double)self.answered : NAN;
	result->flooded_task = find_flood(&self);
	return g_steal_pointer(&result);
}

void cp_simulation_free(cp_simulation *simulation)
{
	if (simulation) {
		g_free(simulation->busy_threads);
		g_free(simulation->busy_cores);
		g_free(simulation->held_locks);
		g_free(simulation);
	}
}
