/* SPDX-License-Identifier: MIT */
/* `worker N` does a job of size N that takes N milliseconds, and forks for each of N - 1 more. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/programs/worker.h"

static void work(int size)
{
	lttng_ust_tracepoint(toy, job_begin, size);
	usleep(1000 * size);
	lttng_ust_tracepoint(toy, job_end);
}

int main(int count, char **words)
{
	const int size = count > 1 ? (int)strtol(words[1], NULL, 10) : 1;

	for (int job = 1; job < size; job++) {
		if (fork() == 0) {
			work(size);
			_exit(EXIT_SUCCESS);
		}
		wait(NULL);
	}
	work(size);
	return EXIT_SUCCESS;
}
