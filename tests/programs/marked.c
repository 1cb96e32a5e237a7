/* SPDX-License-Identifier: MIT */
/* A small user of the marker library: buffering halves the writes, and the colour does nothing. */
#include <lttng/tracef.h>
#include <stdlib.h>

#include "lttng-sessions/mark/causalperf-mark.h"

#define WINDOW_COUNT 60

static int pick(int count)
{
	static unsigned seed = 1;

	return rand_r(&seed) / 256 % count;
}

int main(void)
{
	causalperf_describe("minimize=cost");
	for (int index = 0; index < WINDOW_COUNT; index++) {
		const int is_buffered = pick(2);
		const int size = 10 + 2 * pick(5);
		const int writes = (is_buffered ? size / 2 : size) + pick(6);
		const uint64_t window = causalperf_begin("buffer=%s colour=\"%s\" @size=%d",
							 is_buffered ? "on" : "off",
							 pick(2) ? "dark red" : "blue", size);

		for (int write = 0; write < writes; write++) {
			lttng_ust_tracef("write");
		}
		causalperf_counter(window, "retries", index % 3);
		causalperf_metric(window, "cost", writes + size + pick(400) / 100.0);
		causalperf_end(window, 0);
	}
	return EXIT_SUCCESS;
}
