/* SPDX-License-Identifier: MIT */
/*
 * Usage: DRIVER SEED [FAULT [PERCENT]] < PLAN
 *
 * Runs a window for each line of the plan, `SCALE MODE IS_SLOW CONFIG`, and prints the CPU time of
 * them all. With PERCENT, the fault is a delay that slows the slow windows by that much.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lttng-sessions/mark/causalperf-mark.h"
#include "tests/bench/functions/faults.h"
#include "tests/bench/functions/workload.h"

#define HISTORY_LENGTH 15
#define MAX_WINDOWS 1000

int injected_fault;
double injected_delay_ns;
double injected_paid_ns;
long injected_call_count;

typedef struct {
	double scale;
	int mode;
	int is_slow;
	char config[100];
} planned_window;

/* The slow windows of one mode. */
typedef struct {
	double times[HISTORY_LENGTH];
	size_t run_count;
	double delay_ns;
} history;

/* The tracer's own hooks, once the workload has started: that makes more calls than all windows. */
typedef void (*hook)(void *function, void *call_site);
static hook trace_entry;
static hook trace_exit;

void __cyg_profile_func_enter(void *function, void *call_site);
void __cyg_profile_func_exit(void *function, void *call_site);

void __cyg_profile_func_enter(void *function, void *call_site)
{
	if (trace_entry) {
		trace_entry(function, call_site);
	}
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
	if (trace_exit) {
		trace_exit(function, call_site);
	}
}

static double read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return 1e9 * now.tv_sec + now.tv_nsec;
}

/* Reading the clock takes time too, so what was really paid is counted. */
void injected_pay_debt(void)
{
	const double debt_ns = injected_call_count * injected_delay_ns - injected_paid_ns;
	const double begin_ns = read_clock(CLOCK_MONOTONIC);
	double waited_ns = 0;

	while (waited_ns < debt_ns) {
		waited_ns = read_clock(CLOCK_MONOTONIC) - begin_ns;
	}
	injected_paid_ns += waited_ns < 2 * debt_ns ? waited_ns : debt_ns;
}

void injected_sleep(void)
{
	nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

static double timed_run(int *status)
{
	const double begin_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);

	injected_call_count = 0;
	injected_paid_ns = 0;
	*status = workload_run();
	if (injected_delay_ns > 0) {
		injected_pay_debt();
	}
	return read_clock(CLOCK_THREAD_CPUTIME_ID) - begin_ns;
}

static int compare_numbers(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

/*
 * Notes a run, and returns the median of the latest runs' own time per call of the delayed
 * function. The delay follows that, as real extra work follows the speed of a busy machine.
 */
static double typical_time_per_call(history *past, double time_ns)
{
	double sorted[HISTORY_LENGTH];
	size_t count;

	if (injected_call_count > 0) {
		past->times[past->run_count++ % HISTORY_LENGTH] =
			(time_ns - injected_paid_ns) / injected_call_count;
	}
	count = past->run_count < HISTORY_LENGTH ? past->run_count : HISTORY_LENGTH;
	memcpy(sorted, past->times, sizeof(sorted));
	qsort(sorted, count, sizeof(double), compare_numbers);
	return sorted[count / 2];
}

static size_t read_plan(planned_window *plan)
{
	size_t count = 0;

	while (count < MAX_WINDOWS &&
	       scanf("%lf %d %d%99[^\n]", &plan[count].scale, &plan[count].mode,
		     &plan[count].is_slow, plan[count].config) >= 3) {
		count++;
	}
	return count;
}

int main(int argc, char **argv)
{
	static planned_window plan[MAX_WINDOWS];
	const size_t count = read_plan(plan);
	const double slowdown = argc > 3 ? strtod(argv[3], NULL) / 100 : 0;
	history of_mode[2] = {0};
	double total_ns = 0;
	int status = 0;

	if (argc < 2 || count == 0) {
		fputs("Usage: DRIVER SEED [FAULT [PERCENT]] < PLAN\n", stderr);
		return EXIT_FAILURE;
	}
	srand48(strtol(argv[1], NULL, 10));
	injected_fault = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
	workload_start();
	workload_prepare(1, 0);
	timed_run(&status);
	trace_entry = (hook)dlsym(RTLD_NEXT, "__cyg_profile_func_enter");
	trace_exit = (hook)dlsym(RTLD_NEXT, "__cyg_profile_func_exit");
	causalperf_describe("minimize=cpu_ns");
	for (size_t index = 0; index < count && status == 0; index++) {
		const char *sizes = workload_prepare(plan[index].scale, plan[index].mode);
		const uint64_t window = causalperf_begin("%s %s", sizes, plan[index].config);
		history *past = &of_mode[plan[index].mode != 0];
		double time_ns;

		injected_delay_ns = plan[index].is_slow ? past->delay_ns : 0;
		time_ns = timed_run(&status);
		causalperf_metric(window, "cpu_ns", time_ns);
		causalperf_end(window, status);
		total_ns += time_ns;
		if (plan[index].is_slow) {
			past->delay_ns = slowdown * typical_time_per_call(past, time_ns);
		}
	}
	printf("%.0f\n", total_ns);
	return status;
}
