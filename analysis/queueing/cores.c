/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/cores.h"

#include <math.h>

struct cp_cores {
	const cp_lqn_processor *processor;
	const cp_fair_share *scheduling;
	cp_heap *calendar;
	/* Stays empty where cores are unlimited. */
	GPtrArray *running;
	/* By fair time. */
	cp_heap *ready;
	/* The least fair time of any thread that can run. It never goes back. */
	double floor_ns;
	gboolean has_tick;
	cp_occupancy busy;
};

cp_cores *cp_cores_new(const cp_lqn_processor *processor, const cp_fair_share *scheduling,
		       cp_heap *calendar)
{
	cp_cores *cores = g_new0(cp_cores, 1);

	cores->processor = processor;
	cores->scheduling = scheduling;
	cores->calendar = calendar;
	cores->running = g_ptr_array_new();
	cores->ready = cp_heap_new();
	return cores;
}

void cp_cores_free(cp_cores *cores)
{
	if (cores) {
		g_ptr_array_unref(cores->running);
		cp_heap_free(cores->ready);
		g_free(cores);
	}
}

static double least_ready_ns(const cp_cores *cores)
{
	const cp_heap_item *first = cp_heap_first(cores->ready);

	return first ? cp_heap_real_key(first) : INFINITY;
}

/* Brings the running threads' accounts up to date, and returns the one that is furthest ahead. */
static cp_cpu_thread *charge(cp_cores *cores, double now_ns)
{
	double least_ns = least_ready_ns(cores);
	cp_cpu_thread *leader = NULL;

	for (size_t index = 0; index < cores->running->len; index++) {
		cp_cpu_thread *thread = cores->running->pdata[index];
		double used_ns = now_ns - thread->charged_until_ns;

		thread->fair_ns += used_ns;
		thread->work_ns = MAX(thread->work_ns - used_ns, 0);
		thread->charged_until_ns = now_ns;
		least_ns = MIN(least_ns, thread->fair_ns);
		if (!leader || thread->fair_ns > leader->fair_ns) {
			leader = thread;
		}
	}
	if (leader) {
		cores->floor_ns = MAX(cores->floor_ns, least_ns);
	}
	return leader;
}

static void plan_work(cp_cores *cores, cp_cpu_thread *thread, double now_ns)
{
	thread->due_order = cp_heap_push_real(cores->calendar, now_ns + thread->work_ns,
					      CP_EVENT_WORK_DONE, thread);
}

static void start(cp_cores *cores, cp_cpu_thread *thread, double now_ns)
{
	if (cores->processor->cores != CP_UNLIMITED) {
		g_ptr_array_add(cores->running, thread);
	}
	thread->charged_until_ns = thread->turn_began_ns = now_ns;
	cp_occupancy_add(&cores->busy, 1, now_ns);
	plan_work(cores, thread, now_ns);
}

static void stop(cp_cores *cores, cp_cpu_thread *thread, double now_ns)
{
	g_ptr_array_remove_fast(cores->running, thread);
	thread->due_order = 0;
	cp_occupancy_add(&cores->busy, -1, now_ns);
}

static void start_next(cp_cores *cores, double now_ns)
{
	if (cp_heap_size(cores->ready) > 0) {
		start(cores, cp_heap_pop(cores->ready).data, now_ns);
	}
}

static void preempt(cp_cores *cores, cp_cpu_thread *thread, double now_ns)
{
	stop(cores, thread, now_ns);
	cp_heap_push_real(cores->ready, thread->fair_ns, 0, thread);
	start_next(cores, now_ns);
}

static void plan_tick(cp_cores *cores, double now_ns)
{
	double tick_ns = cores->scheduling->tick_ns;

	if (!cores->has_tick && cp_heap_size(cores->ready) > 0) {
		/* The margin keeps a tick from being planned again at its own, rounded, time. */
		double next_ns = (floor(now_ns / tick_ns + 1e-3) + 1) * tick_ns;

		cp_heap_push_real(cores->calendar, next_ns, CP_EVENT_TICK, cores);
		cores->has_tick = TRUE;
	}
}

void cp_cores_wake(cp_cores *cores, cp_cpu_thread *thread, double now_ns)
{
	cp_cpu_thread *leader = charge(cores, now_ns);
	unsigned count = cores->processor->cores;

	thread->fair_ns = MAX(thread->fair_ns, cores->floor_ns - cores->scheduling->period_ns / 2);
	if (count == CP_UNLIMITED || cores->running->len < count) {
		thread->work_ns = cores->processor->wakeup_ns;
		start(cores, thread, now_ns);
		return;
	}
	thread->work_ns = 0;
	cp_heap_push_real(cores->ready, thread->fair_ns, 0, thread);
	if (leader->fair_ns - thread->fair_ns > cores->scheduling->preemption_ns) {
		preempt(cores, leader, now_ns);
	}
	plan_tick(cores, now_ns);
}

void cp_cores_work(cp_cores *cores, cp_cpu_thread *thread, double work_ns, double now_ns)
{
	charge(cores, now_ns);
	thread->work_ns = work_ns;
	plan_work(cores, thread, now_ns);
}

void cp_cores_block(cp_cores *cores, cp_cpu_thread *thread, double now_ns)
{
	charge(cores, now_ns);
	stop(cores, thread, now_ns);
	start_next(cores, now_ns);
}

static gboolean is_turn_over(const cp_cores *cores, const cp_cpu_thread *thread, double now_ns)
{
	const cp_fair_share *scheduling = cores->scheduling;
	double sharers = 1 + (double)cp_heap_size(cores->ready) / cores->running->len;
	double turn_ns = MAX(scheduling->period_ns / sharers, scheduling->least_turn_ns);
	double used_ns = now_ns - thread->turn_began_ns;
	double lead_ns = thread->fair_ns - least_ready_ns(cores);

	return lead_ns > 0 &&
	       (used_ns >= turn_ns || (used_ns >= scheduling->least_turn_ns && lead_ns > turn_ns));
}

void cp_cores_tick(cp_cores *cores, double now_ns)
{
	charge(cores, now_ns);
	for (size_t index = cores->running->len; index-- > 0 && cp_heap_size(cores->ready) > 0;) {
		if (is_turn_over(cores, cores->running->pdata[index], now_ns)) {
			preempt(cores, cores->running->pdata[index], now_ns);
		}
	}
	cores->has_tick = FALSE;
	plan_tick(cores, now_ns);
}

double cp_cores_busy_ns(const cp_cores *cores, double now_ns)
{
	return cp_occupancy_area_ns(&cores->busy, now_ns);
}
