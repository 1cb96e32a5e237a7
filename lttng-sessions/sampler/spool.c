/* SPDX-License-Identifier: MIT */
/* The layouts are those of perf_event_open(2), and of perf's files for a pipe. */
#include "lttng-sessions/sampler/spool.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "base/error.h"
#include "base/write.h"

#define RECORD_ATTRIBUTE 64

typedef struct {
	char magic[8];
	uint64_t size;
	struct perf_event_header header;
	struct perf_event_attr event;
	uint64_t id;
} file_start;

/* The stack follows, and then how much of it is filled. */
typedef struct {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	uint64_t period_ns;
	uint64_t chain_length;
	uint64_t abi;
	uint64_t registers[CP_REGISTER_COUNT];
	uint64_t stack_size;
} sample_start;

/* Ends every other record. */
typedef struct {
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
} record_end;

struct cp_spool {
	char *bytes;
	size_t capacity;
	size_t size;
	/* One of this many samples is kept. */
	uint64_t stride;
	uint64_t offered_count;
	uint64_t sampled_ns;
};

static struct perf_event_attr usual_event(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = CP_SAMPLE_PERIOD_NS,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_regs_user = CP_REGISTER_MASK,
		.sample_stack_user = CP_SAMPLE_STACK_BYTES,
		.exclude_callchain_kernel = 1,
		.exclude_callchain_user = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

cp_spool *cp_spool_new(size_t capacity, GError **error)
{
	char *bytes = mmap(NULL, capacity, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	cp_spool *spool;

	if (bytes == MAP_FAILED) {
		cp_fail_input(error, "Cannot set %zu MiB aside for samples: %s. Check `ulimit -v`.",
			      capacity >> 20, g_strerror(errno));
		return NULL;
	}
	/* A program's peak memory starts from what it inherits at the fork. */
	madvise(bytes, capacity, MADV_DONTFORK);
	*(file_start *)bytes = (file_start){
		.magic = {'P', 'E', 'R', 'F', 'I', 'L', 'E', '2'},
		.size = offsetof(file_start, header),
		.header = {RECORD_ATTRIBUTE, 0, sizeof(file_start) - offsetof(file_start, header)},
		.event = usual_event(),
	};
	spool = g_new0(cp_spool, 1);
	spool->bytes = bytes;
	spool->capacity = capacity;
	cp_spool_clear(spool);
	return spool;
}

void cp_spool_free(cp_spool *spool)
{
	if (spool) {
		munmap(spool->bytes, spool->capacity);
		g_free(spool);
	}
}

struct perf_event_attr cp_spool_event(const cp_spool *spool)
{
	return ((const file_start *)spool->bytes)->event;
}

void cp_spool_set_period(cp_spool *spool, uint64_t period_ns)
{
	((file_start *)spool->bytes)->event.sample_period = period_ns;
}

static gboolean describes_process(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_COMM ||
	       record->type == PERF_RECORD_FORK;
}

/* Keeps every other sample at twice its weight, or else only what describes the processes. */
static void compact(cp_spool *spool, gboolean keeps_half)
{
	size_t size = sizeof(file_start);
	size_t sample_count = 0;

	for (size_t offset = size; offset < spool->size;) {
		struct perf_event_header *record = (void *)(spool->bytes + offset);
		const size_t length = record->size;
		gboolean is_kept = keeps_half || describes_process(record);

		if (is_kept && record->type == PERF_RECORD_SAMPLE) {
			((sample_start *)record)->period_ns *= 2;
			is_kept = sample_count++ % 2 == 0;
		}
		if (is_kept) {
			memmove(spool->bytes + size, record, length);
			size += length;
		}
		offset += length;
	}
	spool->size = size;
}

void cp_spool_drop_samples(cp_spool *spool)
{
	compact(spool, FALSE);
	spool->stride = 1;
	spool->offered_count = 0;
	spool->sampled_ns = 0;
}

void cp_spool_clear(cp_spool *spool)
{
	spool->size = sizeof(file_start);
	cp_spool_drop_samples(spool);
}

/* Gives room for a record, or NULL if even the mappings alone leave none. */
static char *reserve(cp_spool *spool, size_t size)
{
	if (spool->size + size > spool->capacity && spool->stride <= spool->offered_count) {
		compact(spool, TRUE);
		spool->stride *= 2;
	}
	if (spool->size + size > spool->capacity) {
		return NULL;
	}
	spool->size += size;
	return spool->bytes + spool->size - size;
}

void cp_spool_add_sample(cp_spool *spool, const cp_thread_snapshot *thread, const void *stack,
			 size_t stack_size)
{
	const uint64_t kept = stack_size & ~(size_t)7;
	const size_t size = sizeof(sample_start) + (kept ? kept + sizeof(kept) : 0);
	char *record = spool->offered_count++ % spool->stride == 0 ? reserve(spool, size) : NULL;
	sample_start *sample = (sample_start *)record;

	spool->sampled_ns += thread->period_ns;
	if (!record) {
		return;
	}
	/* Time in the kernel goes to the function that called it. */
	*sample = (sample_start){
		.header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, size},
		.ip = thread->registers[CP_REGISTER_PC],
		.pid = thread->pid,
		.tid = thread->tid,
		.time_ns = thread->time_ns,
		.period_ns = thread->period_ns * spool->stride,
		.abi = PERF_SAMPLE_REGS_ABI_64,
		.stack_size = kept,
	};
	memcpy(sample->registers, thread->registers, sizeof(sample->registers));
	if (kept) {
		memcpy(sample + 1, stack, kept);
		memcpy(record + size - sizeof(kept), &kept, sizeof(kept));
	}
}

/* The kernel leaves room for a whole stack, however little there is of it. */
static void add_kernel_sample(cp_spool *spool, const sample_start *sample)
{
	const char *stack = (const char *)(sample + 1);
	cp_thread_snapshot thread = {0};
	uint64_t filled = 0;

	/* A thread that is ending has no registers of its own any more. */
	if (sample->header.size < sizeof(*sample) || sample->chain_length != 0) {
		return;
	}
	if (sample->stack_size && sample->abi == PERF_SAMPLE_REGS_ABI_64) {
		memcpy(&filled, stack + sample->stack_size, sizeof(filled));
	}
	thread.pid = sample->pid;
	thread.tid = sample->tid;
	thread.time_ns = sample->time_ns;
	thread.period_ns = sample->period_ns;
	memcpy(thread.registers, sample->registers, sizeof(thread.registers));
	cp_spool_add_sample(spool, &thread, stack, filled);
}

void cp_spool_add_record(cp_spool *spool, const struct perf_event_header *record)
{
	char *copy;

	if (record->type == PERF_RECORD_SAMPLE) {
		add_kernel_sample(spool, (const sample_start *)record);
	} else if ((copy = reserve(spool, record->size))) {
		memcpy(copy, record, record->size);
	}
}

/* Adds a record of fixed fields and, unless it is NULL, a text. */
static void add_made_up(cp_spool *spool, struct perf_event_header header,
			const cp_thread_snapshot *thread, const void *fields, const char *text)
{
	const size_t fields_size = header.size;
	const size_t length = text ? strnlen(text, PATH_MAX) : 0;
	const record_end end = {thread->pid, thread->tid, thread->time_ns};
	char *record;

	header.size = sizeof(header) + fields_size + (text ? length / 8 * 8 + 8 : 0) + sizeof(end);
	record = reserve(spool, header.size);
	if (record) {
		memset(record, 0, header.size);
		memcpy(record, &header, sizeof(header));
		memcpy(record + sizeof(header), fields, fields_size);
		memcpy(record + sizeof(header) + fields_size, text ? text : "", length);
		memcpy(record + header.size - sizeof(end), &end, sizeof(end));
	}
}

void cp_spool_add_program(cp_spool *spool, const cp_thread_snapshot *thread, const char *name)
{
	const uint32_t ids[] = {thread->pid, thread->pid};
	const struct perf_event_header header = {PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
						 sizeof(ids)};

	add_made_up(spool, header, thread, ids, name);
}

void cp_spool_add_mapping(cp_spool *spool, const cp_thread_snapshot *thread, const char *line)
{
	struct {
		uint32_t pid, tid;
		uint64_t start, length, offset;
		uint32_t major, minor;
		uint64_t inode, generation;
		uint32_t protection, flags;
	} map = {thread->pid, thread->pid, .protection = PROT_READ | PROT_EXEC,
		 .flags = MAP_PRIVATE};
	const struct perf_event_header header = {PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
						 sizeof(map)};
	uint64_t end;
	int path = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n", &map.start,
		   &end, &map.offset, &map.major, &map.minor, &map.inode, &path) == 6) {
		map.length = end - map.start;
		add_made_up(spool, header, thread, &map, line[path] ? line + path : "//anon");
	}
}

void cp_spool_add_loss(cp_spool *spool, uint64_t count)
{
	const cp_thread_snapshot now = {.time_ns = g_get_monotonic_time() * 1000};
	const uint64_t fields[] = {0, count};

	add_made_up(spool, (struct perf_event_header){PERF_RECORD_LOST, 0, sizeof(fields)}, &now,
		    fields, NULL);
}

double cp_spool_sampled_ms(const cp_spool *spool)
{
	return spool->sampled_ns / 1e6;
}

gboolean cp_spool_write(const cp_spool *spool, const char *path, GError **error)
{
	FILE *file = fopen(path, "we");
	const gboolean is_written = cp_write_stream(file, path, spool->bytes, spool->size, error);

	if (file) {
		fclose(file);
	}
	return is_written;
}
