/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/sampler/rings.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A ring of this size lasts a quarter of a second on a busy CPU. */
#define LARGEST_RING (4 << 20)
#define SMALLEST_RING (128 << 10)
/* Half of the usual limit on a user's locked memory, so that a server can be sampled too. */
#define USER_BYTES (4 << 20)
#define ROOT_BYTES (64 << 20)
/* What kernel.perf_event_mlock_kb gives every user for each CPU, besides. */
#define GRANTED_RING (512 << 10)

typedef struct {
	int descriptor;
	struct perf_event_mmap_page *page;
} ring;

struct cp_rings {
	ring *all;
	size_t count;
	/* Of each ring's data, a power of two. */
	size_t size;
	/* One for each ring, and one more. */
	struct pollfd *waited;
	/* For a record that goes round the end of its ring. */
	uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

static void close_rings(cp_rings *rings)
{
	const int cause = errno;

	while (rings->count > 0) {
		const ring *last = &rings->all[--rings->count];

		if (last->page != MAP_FAILED) {
			munmap(last->page, getpagesize() + rings->size);
		}
		close(last->descriptor);
	}
	errno = cause;
}

void cp_rings_free(cp_rings *rings)
{
	if (rings) {
		close_rings(rings);
		g_free(rings->all);
		g_free(rings->waited);
		g_free(rings);
	}
}

/* An event that children inherit can only be mapped if it is bound to a CPU. */
static gboolean open_rings(cp_rings *rings, struct perf_event_attr *event, pid_t pid, int cpu_count)
{
	event->wakeup_watermark = rings->size / 4;
	for (int cpu = 0; cpu < cpu_count; cpu++) {
		ring *next = &rings->all[rings->count];

		next->descriptor = (int)syscall(SYS_perf_event_open, event, pid, cpu, -1,
						PERF_FLAG_FD_CLOEXEC);
		if (next->descriptor < 0 && errno == ENODEV) {
			continue;
		}
		if (next->descriptor < 0) {
			return FALSE;
		}
		rings->waited[rings->count++] = (struct pollfd){next->descriptor, POLLIN, 0};
		next->page = mmap(NULL, getpagesize() + rings->size, PROT_READ | PROT_WRITE,
				  MAP_SHARED, next->descriptor, 0);
		if (next->page == MAP_FAILED) {
			errno = ENOMEM;
			return FALSE;
		}
	}
	return rings->count > 0;
}

cp_rings *cp_rings_open(const cp_spool *spool, pid_t pid, gboolean with_kernel_time)
{
	const int cpu_count = (int)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	const size_t share = (geteuid() == 0 ? ROOT_BYTES : USER_BYTES) / cpu_count;
	struct perf_event_attr event = cp_spool_event(spool);
	cp_rings *rings = g_new0(cp_rings, 1);

	event.disabled = event.enable_on_exec = event.inherit = event.watermark = 1;
	event.exclude_kernel = !with_kernel_time;
	rings->all = g_new0(ring, cpu_count);
	rings->waited = g_new0(struct pollfd, cpu_count + 1);
	for (rings->size = LARGEST_RING; rings->size > MAX(share, GRANTED_RING);) {
		rings->size /= 2;
	}
	while (!open_rings(rings, &event, pid, cpu_count)) {
		if (errno != ENOMEM || rings->size == SMALLEST_RING) {
			cp_rings_free(rings);
			return NULL;
		}
		close_rings(rings);
		rings->size /= 2;
	}
	return rings;
}

void cp_rings_wait(cp_rings *rings, int descriptor)
{
	rings->waited[rings->count] = (struct pollfd){descriptor, POLLIN, 0};
	poll(rings->waited, rings->count + 1, -1);
	for (size_t index = 0; index < rings->count; index++) {
		/* Once the processes have ended, it would never wait again. */
		if (rings->waited[index].revents & ~POLLIN) {
			rings->waited[index].fd = -1;
		}
	}
}

static void drain_ring(cp_rings *rings, struct perf_event_mmap_page *page, cp_spool *spool)
{
	const char *data = (const char *)page + getpagesize();
	const uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = page->data_tail; tail < head;) {
		const size_t offset = tail & (rings->size - 1);
		const size_t to_end = rings->size - offset;
		const struct perf_event_header *record = (const void *)(data + offset);

		tail += record->size;
		if (record->size > to_end) {
			memcpy(rings->joined, record, to_end);
			memcpy((char *)rings->joined + to_end, data, record->size - to_end);
			record = (const void *)rings->joined;
		}
		cp_spool_add_record(spool, record);
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

void cp_rings_drain(cp_rings *rings, cp_spool *spool)
{
	for (size_t index = 0; index < rings->count; index++) {
		drain_ring(rings, rings->all[index].page, spool);
	}
}
