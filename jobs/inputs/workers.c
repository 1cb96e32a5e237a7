/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "jobs/inputs/interrupt.h"

#define POLL_MS 200
#define CHUNK_BYTES 65536

typedef struct {
	pid_t pid;
	size_t index;
	GByteArray *received;
} worker_process;

typedef struct {
	cp_readout_task task;
	void *data;
	GPtrArray *readouts;
	/* Of worker_process and of struct pollfd, side by side. */
	GArray *workers;
	GArray *pipes;
	size_t done_count;
	gboolean has_failed;
} worker_pool;

G_GNUC_NORETURN static void work(const worker_pool *pool, size_t index, int descriptor)
{
	FILE *stream = fdopen(descriptor, "wb");
	const void *bytes;
	size_t length;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (size_t other = 0; other < pool->pipes->len; other++) {
		close(g_array_index(pool->pipes, struct pollfd, other).fd);
	}
	bytes = g_bytes_get_data(cp_readout_pack(pool->task(pool->data, index)), &length);
	/* The parent reports what came whole; a signal must not cut the report. */
	signal(SIGINT, SIG_IGN);
	_exit(stream && fwrite(bytes, 1, length, stream) == length && fflush(stream) == 0
		      ? EXIT_SUCCESS
		      : EXIT_FAILURE);
}

static void record(worker_pool *pool, size_t index, cp_readout *readout)
{
	pool->readouts->pdata[index] = readout;
	pool->has_failed |= readout->error != NULL;
	pool->done_count++;
}

/* FALSE if the system allows no more pipes or processes. */
static gboolean spawn(worker_pool *pool, size_t index)
{
	worker_process spawned = {.index = index};
	struct pollfd watch = {.events = POLLIN};
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0) {
		return FALSE;
	}
	spawned.pid = fork();
	if (spawned.pid == 0) {
		close(ends[0]);
		work(pool, index, ends[1]);
	}
	close(ends[1]);
	if (spawned.pid < 0) {
		close(ends[0]);
		return FALSE;
	}
	spawned.received = g_byte_array_new();
	watch.fd = ends[0];
	g_array_append_val(pool->workers, spawned);
	g_array_append_val(pool->pipes, watch);
	return TRUE;
}

static void reap(worker_pool *pool, size_t position)
{
	const worker_process *ended = &g_array_index(pool->workers, worker_process, position);
	g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(ended->received);
	cp_readout *readout;
	int status = 0;

	close(g_array_index(pool->pipes, struct pollfd, position).fd);
	while (waitpid(ended->pid, &status, 0) < 0 && errno == EINTR) {
	}
	if (status == 0 && g_bytes_get_size(bytes) > 0) {
		readout = cp_readout_unpack(bytes);
	} else {
		readout = cp_readout_new();
		cp_fail_input(
			&readout->error,
			"The process that read input %zu ended early (%s). --jobs 1 reads it here.",
			ended->index + 1,
			WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status))
					    : "it could not report");
	}
	record(pool, ended->index, readout);
	g_array_remove_index_fast(pool->workers, position);
	g_array_remove_index_fast(pool->pipes, position);
}

static void receive(worker_pool *pool)
{
	guint8 chunk[CHUNK_BYTES];

	if (poll((struct pollfd *)pool->pipes->data, pool->pipes->len, POLL_MS) <= 0) {
		return;
	}
	for (size_t position = pool->pipes->len; position-- > 0;) {
		const struct pollfd *watch = &g_array_index(pool->pipes, struct pollfd, position);
		const ssize_t length = watch->revents ? read(watch->fd, chunk, sizeof(chunk)) : -1;

		if (length > 0) {
			g_byte_array_append(
				g_array_index(pool->workers, worker_process, position).received,
				chunk, (guint)length);
		} else if (length == 0) {
			reap(pool, position);
		}
	}
}

GPtrArray *cp_workers_run(size_t count, unsigned max_workers, cp_readout_task task, void *data,
			  cp_progress_line *progress)
{
	g_autoptr(GArray) workers = g_array_new(FALSE, FALSE, sizeof(worker_process));
	g_autoptr(GArray) pipes = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
	worker_pool pool = {
		.task = task,
		.data = data,
		.readouts = g_ptr_array_new_with_free_func((GDestroyNotify)cp_readout_free),
		.workers = workers,
		.pipes = pipes,
	};
	size_t next = 0;

	g_ptr_array_set_size(pool.readouts, (int)count);
	for (;;) {
		const gboolean has_more =
			next < count && !pool.has_failed && !cp_interrupt_happened();

		if (has_more && workers->len < max_workers && spawn(&pool, next)) {
			next++;
		} else if (workers->len > 0) {
			receive(&pool);
		} else if (has_more) {
			record(&pool, next, task(data, next));
			next++;
		} else {
			return pool.readouts;
		}
		if (cp_progress_line_is_due(progress)) {
			cp_progress_line_show(progress, "Reading: %zu of %zu inputs",
					      pool.done_count, count);
		}
	}
}
