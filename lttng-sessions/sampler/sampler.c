/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/sampler/sampler.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"
#include "lttng-sessions/files.h"
#include "lttng-sessions/sampler/rings.h"
#include "lttng-sessions/sampler/timer.h"

/* At least 4,000 samples of the deepest stacks, and ten times as many of usual ones. */
#define SPOOL_BYTES (128 << 20)
/* A shorter run can end between two ticks of the timer, or be mostly its own start. */
#define MIN_CHECKED_CPU_MS 100

struct cp_sampler {
	cp_warnings *warnings;
	char *description;
	gboolean has_kernel_time;
	/* NULL where the kernel samples. */
	cp_timer *timer;
	size_t run_count;

	/* While attached: a thread drains the samples, until `stop` can be read. */
	cp_rings *rings;
	GThread *thread;
	int stop;
	gint is_stopping;
	/* Guards the spool, and draining. */
	GMutex lock;
	cp_spool *spool;
};

/* Returns with the lock held. */
static GMutexLocker *drain(cp_sampler *sampler)
{
	GMutexLocker *locker = g_mutex_locker_new(&sampler->lock);

	if (sampler->timer) {
		cp_timer_drain(sampler->timer, sampler->spool);
	} else if (sampler->rings) {
		cp_rings_drain(sampler->rings, sampler->spool);
	}
	return locker;
}

void cp_sampler_detach(cp_sampler *sampler)
{
	if (sampler->thread) {
		g_atomic_int_set(&sampler->is_stopping, TRUE);
		eventfd_write(sampler->stop, 1);
		g_thread_join(g_steal_pointer(&sampler->thread));
		close(sampler->stop);
		g_mutex_locker_free(drain(sampler));
	}
	g_clear_pointer(&sampler->rings, cp_rings_free);
}

void cp_sampler_free(cp_sampler *sampler)
{
	if (sampler) {
		cp_sampler_detach(sampler);
		cp_timer_free(sampler->timer);
		cp_spool_free(sampler->spool);
		g_mutex_clear(&sampler->lock);
		g_free(sampler->description);
		g_free(sampler);
	}
}

static gboolean kernel_allows(const cp_sampler *sampler, gboolean with_kernel_time)
{
	cp_rings *rings = cp_rings_open(sampler->spool, 0, with_kernel_time);
	const gboolean is_allowed = rings != NULL;

	cp_rings_free(rings);
	return is_allowed;
}

static char *explain_refusal(int cause)
{
	const double paranoia = cp_file_read_number("/proc/sys/kernel", "perf_event_paranoid");

	return cause == EACCES && paranoia > 2
		       ? g_strdup_printf("kernel.perf_event_paranoid is %.0f, and 2 would do",
					 paranoia)
		       : g_strdup(g_strerror(cause));
}

static gboolean choose_method(cp_sampler *sampler, GError **error)
{
	g_autofree char *refusal = NULL;

	sampler->has_kernel_time = kernel_allows(sampler, TRUE);
	if (sampler->has_kernel_time || kernel_allows(sampler, FALSE)) {
		sampler->description =
			g_strdup_printf("Stacks: sampled by the kernel (perf_event_open)%s.",
					sampler->has_kernel_time ? "" : ", in user space only");
		return TRUE;
	}
	refusal = explain_refusal(errno);
	sampler->description = g_strdup_printf(
		"Stacks: sampled by a preloaded CPU timer, since the kernel refuses "
		"perf_event_open (%s).",
		refusal);
	sampler->timer = cp_timer_new(error);
	return sampler->timer != NULL;
}

cp_sampler *cp_sampler_new(cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_sampler) sampler = g_new0(cp_sampler, 1);

	g_mutex_init(&sampler->lock);
	sampler->warnings = warnings;
	if (CP_REGISTER_MASK == 0) {
		cp_fail_input(error, "Stacks are only sampled on x86-64 and AArch64. Record with "
				     "`perf record -g`, and give its files to `relate`.");
		return NULL;
	}
	sampler->spool = cp_spool_new(SPOOL_BYTES, error);
	return sampler->spool && choose_method(sampler, error) ? g_steal_pointer(&sampler) : NULL;
}

const char *cp_sampler_describe(const cp_sampler *sampler)
{
	return sampler->description;
}

GStrv cp_sampler_environ(const cp_sampler *sampler, GStrv environment)
{
	return sampler && sampler->timer ? cp_timer_environ(sampler->timer, environment)
					 : environment;
}

/* It neither reads nor writes, since a program's calls are counted from this process's. */
static void *keep_draining(void *data)
{
	cp_sampler *sampler = data;

	while (!g_atomic_int_get(&sampler->is_stopping)) {
		if (sampler->timer) {
			cp_timer_wait(sampler->stop);
		} else {
			cp_rings_wait(sampler->rings, sampler->stop);
		}
		g_mutex_locker_free(drain(sampler));
	}
	return NULL;
}

/*
 * The kernel counts periods from a process's start. With one period, every run of a short program
 * would be sampled at the same places. So steps of the golden ratio spread the periods evenly over
 * an octave, the least range whose multiples leave no gap.
 */
static uint64_t period_of_run(size_t run)
{
	return (uint64_t)(CP_SAMPLE_PERIOD_NS *
			  exp2(remainder((double)run * (1 + sqrt(5)) / 2, 1)));
}

gboolean cp_sampler_attach(cp_sampler *sampler, pid_t pid, GError **error)
{
	sigset_t all;
	sigset_t before;

	cp_sampler_detach(sampler);
	cp_spool_clear(sampler->spool);
	if (sampler->timer) {
		cp_timer_reset(sampler->timer);
	} else {
		cp_spool_set_period(sampler->spool, period_of_run(sampler->run_count++));
		sampler->rings = cp_rings_open(sampler->spool, pid, sampler->has_kernel_time);
	}
	sampler->stop = sampler->timer || sampler->rings ? eventfd(0, EFD_CLOEXEC) : -1;
	if (sampler->stop < 0) {
		return cp_fail_input(error,
				     "Cannot sample the program: %s. Raise `ulimit -l` and "
				     "`ulimit -n`, or end other profilers.",
				     g_strerror(errno));
	}
	sampler->is_stopping = FALSE;
	/* Signals must wake the thread that waits for the program. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	sampler->thread = g_thread_new("sampler", keep_draining, sampler);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return TRUE;
}

void cp_sampler_begin(cp_sampler *sampler)
{
	GMutexLocker *locker = drain(sampler);

	cp_spool_drop_samples(sampler->spool);
	g_mutex_locker_free(locker);
}

static const char *explain_missing_samples(const cp_sampler *sampler)
{
	if (sampler->timer) {
		return "The preloaded timer cannot reach a program that is static or setuid, clears "
		       "its environment or blocks signals. Allow perf_event_open to sample it.";
	}
	return sampler->has_kernel_time
		       ? "The program may be setuid, or the machine too busy to collect them."
		       : "The rest is probably in the kernel, which takes root, CAP_PERFMON or "
			 "kernel.perf_event_paranoid=1 to sample.";
}

gboolean cp_sampler_write(cp_sampler *sampler, const char *path, double cpu_ms, GError **error)
{
	GMutexLocker *locker = drain(sampler);
	const gboolean is_written = cp_spool_write(sampler->spool, path, error);

	if (cpu_ms >= MIN_CHECKED_CPU_MS && cp_spool_sampled_ms(sampler->spool) < cpu_ms / 2) {
		cp_warn(sampler->warnings, "samples-missing",
			"In some runs the samples cover less than half of the CPU time. %s",
			explain_missing_samples(sampler));
	}
	g_mutex_locker_free(locker);
	return is_written;
}
