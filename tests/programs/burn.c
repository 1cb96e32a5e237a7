/* SPDX-License-Identifier: MIT */
/*
 * Usage: burn MS WHERE...
 *
 * Uses MS of CPU time in each place that is named, through a function called in_PLACE: main,
 * thread, child, deep (200 calls down), daemon (after resetting all signals) or library (loaded
 * from ./burn.so, which is this file again). `exec` starts over with the places after it.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Each keeps its name and its frame. */
#define PLACE __attribute__((noinline, noipa, optimize("no-optimize-sibling-calls")))

static long milliseconds;

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static PLACE void spin(double duration_ms)
{
	const double end_ms = cpu_ms() + duration_ms;

	while (cpu_ms() < end_ms) {
		for (volatile int step = 0; step < 100000; step++) {
		}
	}
}

static PLACE void in_main(void)
{
	spin(milliseconds);
}

static PLACE void *in_thread(void *data)
{
	spin(milliseconds);
	return data;
}

static PLACE void in_child(void)
{
	spin(milliseconds);
}

static PLACE void in_deep(int depth)
{
	if (depth > 0) {
		in_deep(depth - 1);
	} else {
		spin(milliseconds);
	}
}

static PLACE void in_daemon(void)
{
	const struct sigaction usual = {.sa_handler = SIG_DFL};

	for (int number = 1; number < NSIG; number++) {
		signal(number, SIG_DFL);
		sigaction(number, &usual, NULL);
	}
	spin(milliseconds);
}

void in_library(long duration_ms);

PLACE void in_library(long duration_ms)
{
	spin(duration_ms);
}

/* As xz does, it starts the thread with every signal blocked. */
static void run_thread(void)
{
	pthread_t thread;
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_join(thread, NULL);
}

static void run_child(void)
{
	if (fork() == 0) {
		in_child();
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	milliseconds = argc > 1 ? atol(argv[1]) : 0;
	for (int index = 2; index < argc; index++) {
		if (strcmp(argv[index], "main") == 0) {
			in_main();
		} else if (strcmp(argv[index], "thread") == 0) {
			run_thread();
		} else if (strcmp(argv[index], "child") == 0) {
			run_child();
		} else if (strcmp(argv[index], "deep") == 0) {
			in_deep(200);
		} else if (strcmp(argv[index], "daemon") == 0) {
			in_daemon();
		} else if (strcmp(argv[index], "library") == 0) {
			typeof(in_library) *loaded =
				dlsym(dlopen("./burn.so", RTLD_NOW), "in_library");

			loaded(milliseconds);
		} else {
			argv[index] = argv[1];
			argv[index - 1] = argv[0];
			return execv(argv[0], argv + index - 1);
		}
	}
	return 0;
}
