/* SPDX-License-Identifier: MIT */
/* The sampler's store of samples, read back by the layout of perf_event_open(2). */
#include "lttng-sessions/sampler/spool.h"

#include <string.h>
#include <unistd.h>

#define CAPACITY (1 << 20)
#define PERIOD_NS 1000
#define SAMPLE_COUNT 100000

typedef struct {
	size_t mappings;
	size_t samples;
	/* Of the first and the second half of the time. */
	uint64_t sampled_ns[2];
} contents;

static contents read_back(const cp_spool *spool)
{
	g_autofree char *path = NULL;
	g_autofree char *bytes = NULL;
	contents found = {0};
	gsize size;

	close(g_file_open_tmp(NULL, &path, NULL));
	g_assert_true(cp_spool_write(spool, path, NULL));
	g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	unlink(path);
	for (size_t offset = 16; offset < size;) {
		const struct perf_event_header *record = (const void *)(bytes + offset);
		/* The header, the address, the thread, the time and the period. */
		const uint64_t *words = (const uint64_t *)record;

		found.mappings += record->type == PERF_RECORD_MMAP2;
		if (record->type == PERF_RECORD_SAMPLE) {
			found.samples++;
			found.sampled_ns[words[3] >= SAMPLE_COUNT / 2] += words[4];
		}
		offset += record->size;
		g_assert_cmpuint(offset, <=, size);
	}
	return found;
}

static cp_spool *fill(size_t count)
{
	static const char stack[512];
	cp_spool *spool = cp_spool_new(CAPACITY, NULL);
	cp_thread_snapshot thread = {.pid = 1, .tid = 1, .period_ns = PERIOD_NS};

	cp_spool_add_mapping(spool, &thread, "1000-2000 r-xp 00000000 fe:01 77   /a b/c");
	cp_spool_add_mapping(spool, &thread, "");
	for (; thread.time_ns < count; thread.time_ns++) {
		cp_spool_add_sample(spool, &thread, stack, sizeof(stack));
	}
	return spool;
}

static void test_long_run_is_covered_evenly(void)
{
	g_autoptr(cp_spool) spool = fill(SAMPLE_COUNT);
	const contents found = read_back(spool);
	const double half_ns = PERIOD_NS * SAMPLE_COUNT / 2.0;

	g_assert_cmpuint(found.mappings, ==, 1);
	g_assert_cmpuint(found.samples, >, 700);
	g_assert_cmpfloat_with_epsilon(found.sampled_ns[0] / half_ns, 1, 0.01);
	g_assert_cmpfloat_with_epsilon(found.sampled_ns[1] / half_ns, 1, 0.01);
}

static void test_next_run_keeps_mappings_and_full_rate(void)
{
	g_autoptr(cp_spool) spool = fill(SAMPLE_COUNT);
	const cp_thread_snapshot thread = {.period_ns = PERIOD_NS};
	contents found;

	cp_spool_drop_samples(spool);
	cp_spool_add_sample(spool, &thread, NULL, 0);
	cp_spool_add_sample(spool, &thread, NULL, 0);
	found = read_back(spool);
	g_assert_cmpuint(found.mappings, ==, 1);
	g_assert_cmpuint(found.samples, ==, 2);
	g_assert_cmpuint(found.sampled_ns[0], ==, PERIOD_NS + PERIOD_NS);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/spool/a long run is covered evenly", test_long_run_is_covered_evenly);
	g_test_add_func("/spool/the next run keeps the mappings, at the full rate",
			test_next_run_keeps_mappings_and_full_rate);
	return g_test_run();
}
