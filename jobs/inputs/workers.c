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
} worker;

typedef struct {
	cp_harvest_task task;
	void *data;
	GPtrArray *harvests;
	/* Of worker and of struct pollfd, side by side. */
	GArray *workers;
	GArray *pipes;
	size_t done_count;
	gboolean has_failed;
} crew;

G_GNUC_NORETURN static void work(const crew *team, size_t index, int descriptor)
{
	FILE *stream = fdopen(descriptor, "wb");
	const void *bytes;
	size_t length;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (size_t other = 0; other < team->pipes->len; other++) {
		close(g_array_index(team->pipes, struct pollfd, other).fd);
	}
	bytes = g_bytes_get_data(cp_harvest_pack(team->task(team->data, index)), &length);
	/* The parent reports what came whole; a signal must not cut the report. */
	signal(SIGINT, SIG_IGN);
	_exit(stream && fwrite(bytes, 1, length, stream) == length && fflush(stream) == 0
		      ? EXIT_SUCCESS
		      : EXIT_FAILURE);
}

static void record(crew *team, size_t index, cp_harvest *harvest)
{
	team->harvests->pdata[index] = harvest;
	team->has_failed |= harvest->error != NULL;
	team->done_count++;
}

/* FALSE if the system allows no more pipes or processes. */
static gboolean hire(crew *team, size_t index)
{
	worker hired = {.index = index};
	struct pollfd watch = {.events = POLLIN};
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0) {
		return FALSE;
	}
	hired.pid = fork();
	if (hired.pid == 0) {
		close(ends[0]);
		work(team, index, ends[1]);
	}
	close(ends[1]);
	if (hired.pid < 0) {
		close(ends[0]);
		return FALSE;
	}
	hired.received = g_byte_array_new();
	watch.fd = ends[0];
	g_array_append_val(team->workers, hired);
	g_array_append_val(team->pipes, watch);
	return TRUE;
}

static void dismiss(crew *team, size_t position)
{
	const worker *leaving = &g_array_index(team->workers, worker, position);
	g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(leaving->received);
	cp_harvest *harvest;
	int status = 0;

	close(g_array_index(team->pipes, struct pollfd, position).fd);
	while (waitpid(leaving->pid, &status, 0) < 0 && errno == EINTR) {
	}
	if (status == 0 && g_bytes_get_size(bytes) > 0) {
		harvest = cp_harvest_unpack(bytes);
	} else {
		harvest = cp_harvest_new();
		cp_fail_input(
			&harvest->error,
			"The process that read input %zu ended early (%s). --jobs 1 reads it here.",
			leaving->index + 1,
			WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status))
					    : "it could not report");
	}
	record(team, leaving->index, harvest);
	g_array_remove_index_fast(team->workers, position);
	g_array_remove_index_fast(team->pipes, position);
}

static void receive(crew *team)
{
	guint8 chunk[CHUNK_BYTES];

	if (poll((struct pollfd *)team->pipes->data, team->pipes->len, POLL_MS) <= 0) {
		return;
	}
	for (size_t position = team->pipes->len; position-- > 0;) {
		const struct pollfd *watch = &g_array_index(team->pipes, struct pollfd, position);
		const ssize_t length = watch->revents ? read(watch->fd, chunk, sizeof(chunk)) : -1;

		if (length > 0) {
			g_byte_array_append(g_array_index(team->workers, worker, position).received,
					    chunk, (guint)length);
		} else if (length == 0) {
			dismiss(team, position);
		}
	}
}

GPtrArray *cp_workers_run(size_t count, unsigned max_workers, cp_harvest_task task, void *data,
			  cp_progress_line *progress)
{
	g_autoptr(GArray) workers = g_array_new(FALSE, FALSE, sizeof(worker));
	g_autoptr(GArray) pipes = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
	crew team = {
		.task = task,
		.data = data,
		.harvests = g_ptr_array_new_with_free_func((GDestroyNotify)cp_harvest_free),
		.workers = workers,
		.pipes = pipes,
	};
	size_t next = 0;

	g_ptr_array_set_size(team.harvests, (int)count);
	for (;;) {
		const gboolean has_more =
			next < count && !team.has_failed && !cp_interrupt_happened();

		if (has_more && workers->len < max_workers && hire(&team, next)) {
			next++;
		} else if (workers->len > 0) {
			receive(&team);
		} else if (has_more) {
			record(&team, next, task(data, next));
			next++;
		} else {
			return team.harvests;
		}
		if (cp_progress_line_is_due(progress)) {
			cp_progress_line_show(progress, "Reading: %zu of %zu inputs",
					      team.done_count, count);
		}
	}
}
