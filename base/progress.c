/* SPDX-License-Identifier: MIT */
#include "base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_DELAY_US 500000
#define PERIOD_US 200000
#define LOG_PERIOD_US 10000000
#define ERASE_LINE "\r\033[K"

/* The terminal belongs to the process, and so does what it shows. */
static struct {
	atomic_bool has_ticker;
	const char *_Atomic stage;
	atomic_size_t step_count;
	atomic_size_t steps_done;
	/* When a line other than the ticker's was last in use. */
	_Atomic int64_t other_line_us;
	/* Taken while the ticker's thread may hold a lock, which a fork would inherit for ever. */
	sem_t is_at_rest;
} shown;

struct cp_progress_ticker {
	const char *work;
	GThread *thread;
	/* A byte ends the thread's wait. ThreadSanitizer cannot see GLib's locks. */
	int pipe_ends[2];
};

static gboolean is_terminal(void)
{
	return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

cp_progress_line cp_progress_line_start_logged(void)
{
	const int64_t delay_us = is_terminal() ? FIRST_DELAY_US : LOG_PERIOD_US;

	return (cp_progress_line){.due_us = g_get_monotonic_time() + delay_us};
}

gboolean cp_progress_line_is_due(cp_progress_line *line)
{
	const int64_t now_us = g_get_monotonic_time();

	if (line->due_us == 0) {
		line->due_us = is_terminal() ? now_us + FIRST_DELAY_US : G_MAXINT64;
	}
	shown.other_line_us = now_us;
	return now_us >= line->due_us;
}

void cp_progress_line_show(cp_progress_line *line, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	line->is_shown = is_terminal();
	fprintf(stderr, line->is_shown ? ERASE_LINE "%s" : "%s\n", text);
	line->due_us = g_get_monotonic_time() + (line->is_shown ? PERIOD_US : LOG_PERIOD_US);
}

void cp_progress_line_erase(cp_progress_line *line)
{
	if (line->is_shown) {
		fputs(ERASE_LINE, stderr);
		line->is_shown = FALSE;
	}
}

static void show_stage(cp_progress_line *line, const char *work, int64_t elapsed_us)
{
	const char *stage = shown.stage;
	const size_t count = shown.step_count;
	const size_t done = shown.steps_done;
	const int seconds = (int)(elapsed_us / G_USEC_PER_SEC);

	if (stage && count > 0) {
		cp_progress_line_show(line, "%s: %zu of %zu (%d s)", stage, MIN(done, count), count,
				      seconds);
	} else {
		cp_progress_line_show(line, "%s (%d s)", stage ? stage : work, seconds);
	}
}

static void await_rest(void)
{
	TEMP_FAILURE_RETRY(sem_wait(&shown.is_at_rest));
}

static void begin_rest(void)
{
	sem_post(&shown.is_at_rest);
}

static void guard_forks(void)
{
	sem_init(&shown.is_at_rest, FALSE, 1);
	pthread_atfork(await_rest, begin_rest, begin_rest);
}

static void *tick(void *data)
{
	const cp_progress_ticker *ticker = data;
	const int64_t start_us = g_get_monotonic_time();
	struct pollfd end = {.fd = ticker->pipe_ends[0], .events = POLLIN};
	cp_progress_line line = {0};

	begin_rest();
	while (poll(&end, 1, PERIOD_US / 1000) <= 0) {
		const int64_t now_us = g_get_monotonic_time();

		if (now_us - MAX(start_us, shown.other_line_us) >= FIRST_DELAY_US) {
			await_rest();
			show_stage(&line, ticker->work, now_us - start_us);
			begin_rest();
		}
	}
	cp_progress_line_erase(&line);
	return NULL;
}

cp_progress_ticker *cp_progress_ticker_new(const char *work)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	cp_progress_ticker *ticker;

	if (!is_terminal() || atomic_exchange(&shown.has_ticker, TRUE)) {
		return NULL;
	}
	ticker = g_new(cp_progress_ticker, 1);
	*ticker = (cp_progress_ticker){.work = work, .pipe_ends = {-1, -1}};
	cp_progress_stage(NULL, 0);
	pthread_once(&once, guard_forks);
	await_rest();
	if (pipe2(ticker->pipe_ends, O_CLOEXEC) == 0) {
		ticker->thread = g_thread_try_new("progress", tick, ticker, NULL);
	}
	if (!ticker->thread) {
		begin_rest();
	}
	return ticker;
}

void cp_progress_ticker_free(cp_progress_ticker *ticker)
{
	if (!ticker) {
		return;
	}
	if (ticker->thread && write(ticker->pipe_ends[1], "", 1) == 1) {
		g_thread_join(ticker->thread);
	}
	for (size_t end = 0; end < 2 && ticker->pipe_ends[end] >= 0; end++) {
		close(ticker->pipe_ends[end]);
	}
	g_free(ticker);
	shown.has_ticker = FALSE;
}

void cp_progress_stage(const char *name, size_t step_count)
{
	shown.steps_done = 0;
	shown.step_count = step_count;
	shown.stage = name;
}

void cp_progress_step(void)
{
	shown.steps_done++;
}
