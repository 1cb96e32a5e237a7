/* SPDX-License-Identifier: MIT */
/*
 * Usage: DRIVER SEED [FAULT [PERCENT]] < PLAN
 *
 * Runs a window for each line of the plan, `SCALE MODE IS_SLOW CONFIG`, and prints the CPU time of
 * them all. With PERCENT, the fault is a delay that slows the slow windows by that much.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "lttng-sessions/mark/causalperf-mark.h"
#include "tests/bench/functions/faults.h"
#include "tests/bench/functions/workload.h"

#define CALIBRATION_RUNS 21
#define MAX_WINDOWS 1000
/* Small enough never to be paid, so that the debt counts the calls. */
#define TOKEN_DELAY_NS 1e-6

int injected_fault;
double injected_delay_ns;
double injected_debt_ns;

typedef struct {
	double scale;
	int mode;
	int is_slow;
	char config[100];
} planned_window;

static double read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return 1e9 * now.tv_sec + now.tv_nsec;
}

void injected_pay_debt(void)
{
	const double end_ns = read_clock(CLOCK_MONOTONIC) + injected_debt_ns;

	while (read_clock(CLOCK_MONOTONIC) < end_ns) {
	}
	injected_debt_ns = 0;
}

void injected_sleep(void)
{
	nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

static double timed_run(int *status)
{
	const double begin_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);

	injected_debt_ns = 0;
	*status = workload_run();
	return read_clock(CLOCK_THREAD_CPUTIME_ID) - begin_ns;
}

static int compare_numbers(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

/* The delay per call that slows the median input of the slow windows by a percentage. */
static double calibrate_delay(const planned_window *plan, size_t count, double percent)
{
	double times_per_call[CALIBRATION_RUNS];
	size_t run = 0;
	int status;

	injected_delay_ns = TOKEN_DELAY_NS;
	for (size_t index = 0; run < CALIBRATION_RUNS; index = (index + 1) % count) {
		if (plan[index].is_slow) {
			double time_ns;

			workload_prepare(plan[index].scale, plan[index].mode);
			time_ns = timed_run(&status);
			times_per_call[run++] = time_ns * TOKEN_DELAY_NS / injected_debt_ns;
		}
	}
	qsort(times_per_call, CALIBRATION_RUNS, sizeof(double), compare_numbers);
	return times_per_call[CALIBRATION_RUNS / 2] * percent / 100;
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
	double delay_ns = 0;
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
	if (argc > 3) {
		delay_ns = calibrate_delay(plan, count, strtod(argv[3], NULL));
	}
	if (!isfinite(delay_ns)) {
		fputs("The delayed function is seldom called.\n", stderr);
		return EXIT_FAILURE;
	}
	causalperf_describe("minimize=cpu_ns");
	for (size_t index = 0; index < count && status == 0; index++) {
		const char *sizes = workload_prepare(plan[index].scale, plan[index].mode);
		const uint64_t window = causalperf_begin("%s %s", sizes, plan[index].config);
		double time_ns;

		injected_delay_ns = plan[index].is_slow ? delay_ns : 0;
		time_ns = timed_run(&status);
		causalperf_metric(window, "cpu_ns", time_ns);
		causalperf_end(window, status);
		total_ns += time_ns;
	}
	printf("%.0f\n", total_ns);
	return status;
}
