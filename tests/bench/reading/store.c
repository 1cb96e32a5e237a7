/* SPDX-License-Identifier: MIT */
/* store EVENTS: emits about so many events from two threads, in 500 marked windows. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/reading/probes.h"

#include <pthread.h>
#include <stdlib.h>

#include "lttng-sessions/mark/causalperf-mark.h"

#define WINDOW_COUNT 500

static long events_each;

/* A request has from none to seven reads, and one in four opens a file. */
static void *serve(void *seed)
{
	for (long count = 0; count < events_each;) {
		const unsigned key = rand_r(seed);

		lttng_ust_tracepoint(store, request_entry, key);
		if (key / 8 % 4 == 0) {
			lttng_ust_tracepoint(store, open,
					     key & 32 ? "/var/db/index" : "/var/db/log");
			count++;
		}
		for (unsigned page = 0; page < key % 8; page++) {
			lttng_ust_tracepoint(store, read, 4096L * page, 4096);
		}
		lttng_ust_tracepoint(store, request_exit, 0);
		count += 2 + key % 8;
	}
	return NULL;
}

int main(int count, char **words)
{
	unsigned seeds[] = {1, 2};

	events_each = count > 1 ? strtol(words[1], NULL, 10) / WINDOW_COUNT / 2 : 0;
	for (int index = 0; index < WINDOW_COUNT; index++) {
		const uint64_t window = causalperf_begin("cache=%d", index % 2);
		pthread_t other;

		if (pthread_create(&other, NULL, serve, &seeds[1]) != 0) {
			return EXIT_FAILURE;
		}
		serve(&seeds[0]);
		pthread_join(other, NULL);
		causalperf_end(window, 0);
	}
	return EXIT_SUCCESS;
}
