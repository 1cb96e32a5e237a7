/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "lttng-sessions/interrupt.h"
#include "lttng-sessions/processes.h"
#include "lttng-sessions/reading.h"
#include "lttng-sessions/strays.h"

#define TICK_NS INT64_C(100000000)
/* How long a program has between SIGTERM and SIGKILL. */
#define GRACE_NS INT64_C(2000000000)
#define CLEAN_UP_NS INT64_C(10000000000)
#define PIPE_BYTES 65536

enum {
	READ_END,
	WRITE_END
};
enum {
	FAILURE_PIPE,
	OUTPUT_PIPE = STDOUT_FILENO,
	ERROR_PIPE = STDERR_FILENO,
	PIPE_COUNT
};

typedef struct {
	const cp_child *child;
	int pipes[PIPE_COUNT][2];
	pid_t pid;
	int64_t start_ns;
	/* When it was told to stop, or 0. */
	int64_t stop_ns;
	cp_strays *strays;
} process;

/* Sent by the forked process, where `action` has the same address. */
typedef struct {
	const char *action;
	int cause;
} failure;

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void close_end(process *running, int pipe_index, int end)
{
	if (running->pipes[pipe_index][end] >= 0) {
		close(running->pipes[pipe_index][end]);
		running->pipes[pipe_index][end] = -1;
	}
}

static void clear_process(process *running)
{
	cp_strays_end(running->strays, running->pid, running->child->strays);
	for (int index = 0; index < PIPE_COUNT; index++) {
		close_end(running, index, READ_END);
		close_end(running, index, WRITE_END);
	}
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(process, clear_process)

/* Runs after fork(), so it allocates nothing. Returns what failed. */
static const char *become_program(const process *running)
{
	const cp_child *child = running->child;
	const int input = open(child->input ? child->input : "/dev/null", O_RDONLY | O_CLOEXEC);
	const char *failed_action;

	if (input < 0 || dup2(input, STDIN_FILENO) < 0) {
		return "open the --stdin file of";
	}
	setpgid(0, 0);
	/* Outside the terminal's foreground group, an error message could otherwise stop it. */
	signal(SIGTTOU, SIG_IGN);
	if (child->on_output) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(running->pipes[OUTPUT_PIPE][WRITE_END], STDOUT_FILENO);
		dup2(running->pipes[ERROR_PIPE][WRITE_END], STDERR_FILENO);
	} else {
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	}
	failed_action = cp_scheduling_apply(&child->scheduling);
	if (failed_action) {
		return failed_action;
	}
	if (child->sampler) {
		raise(SIGSTOP);
	}
	environ = (char **)child->environment;
	execvp(child->words[0], (char *const *)child->words);
	return "run";
}

static gboolean fail_to_start(const process *running, failure failed, GError **error)
{
	return cp_fail_input(error, "Cannot %s \"%s\": %s. Check the command.", failed.action,
			     running->child->words[0], g_strerror(failed.cause));
}

/* The process stops itself before exec, unless it has failed by then. */
static gboolean attach_sampler(process *running, GError **error)
{
	siginfo_t information = {0};

	while (waitid(P_PID, running->pid, &information, WSTOPPED | WEXITED | WNOWAIT) != 0 &&
	       errno == EINTR) {
	}
	if (information.si_code != CLD_STOPPED) {
		return TRUE;
	}
	if (!cp_sampler_attach(running->child->sampler, running->pid, error)) {
		kill(running->pid, SIGKILL);
		waitpid(running->pid, NULL, 0);
		return FALSE;
	}
	running->start_ns = now_ns();
	kill(running->pid, SIGCONT);
	return TRUE;
}

static gboolean start(process *running, GError **error)
{
	failure failed;

	for (int index = 0; index < PIPE_COUNT; index++) {
		if (pipe2(running->pipes[index], O_CLOEXEC) != 0) {
			return fail_to_start(running, (failure){"make a pipe for", errno}, error);
		}
	}
	running->strays = running->child->strays ? cp_strays_begin() : NULL;
	running->start_ns = now_ns();
	running->pid = fork();
	if (running->pid < 0) {
		return fail_to_start(running, (failure){"start", errno}, error);
	}
	if (running->pid == 0) {
		failed.action = become_program(running);
		failed.cause = errno;
		_exit(write(running->pipes[FAILURE_PIPE][WRITE_END], &failed, sizeof(failed)) < 0);
	}
	for (int index = 0; index < PIPE_COUNT; index++) {
		close_end(running, index, WRITE_END);
	}
	if (running->child->sampler && !attach_sampler(running, error)) {
		return FALSE;
	}
	if (read(running->pipes[FAILURE_PIPE][READ_END], &failed, sizeof(failed)) > 0) {
		waitpid(running->pid, NULL, 0);
		return fail_to_start(running, failed, error);
	}
	return TRUE;
}

/* Waits at most this long for output or a signal. Returns whether there was output. */
static gboolean pass_output(process *running, int64_t wait_ns)
{
	const struct timespec timeout = {.tv_nsec = CLAMP(wait_ns, 0, TICK_NS)};
	struct pollfd sources[] = {
		{.fd = cp_interrupt_descriptor(), .events = POLLIN},
		[OUTPUT_PIPE] = {.fd = running->pipes[OUTPUT_PIPE][READ_END], .events = POLLIN},
		[ERROR_PIPE] = {.fd = running->pipes[ERROR_PIPE][READ_END], .events = POLLIN},
	};
	gboolean had_output = FALSE;
	char bytes[PIPE_BYTES];

	if (ppoll(sources, G_N_ELEMENTS(sources), &timeout, NULL) <= 0) {
		return FALSE;
	}
	cp_interrupt_drain();
	for (int stream = OUTPUT_PIPE; stream <= ERROR_PIPE; stream++) {
		const ssize_t length = sources[stream].revents
					       ? read(sources[stream].fd, bytes, sizeof(bytes))
					       : -1;

		if (length > 0) {
			running->child->on_output(stream, bytes, length, running->child->data);
			had_output = TRUE;
		} else if (length == 0) {
			close_end(running, stream, READ_END);
		}
	}
	return had_output;
}

/* Leaves it a zombie, which keeps the id of its process group from being given out again. */
static gboolean has_ended(const process *running)
{
	siginfo_t information = {0};

	return waitid(P_PID, running->pid, &information, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       information.si_pid != 0;
}

static void stop_if_due(process *running, int64_t deadline_ns)
{
	if (running->stop_ns && now_ns() > running->stop_ns + GRACE_NS) {
		kill(-running->pid, SIGKILL);
		kill(running->pid, SIGKILL);
	} else if (!running->stop_ns && now_ns() >= deadline_ns) {
		running->stop_ns = now_ns();
		kill(-running->pid, SIGTERM);
	}
}

static void await_end(process *running)
{
	const cp_child *child = running->child;
	int64_t deadline_ns =
		child->time_limit_ns ? running->start_ns + child->time_limit_ns : INT64_MAX;
	int64_t tick_ns = running->start_ns + TICK_NS;

	while (!has_ended(running)) {
		if (cp_interrupt_signal()) {
			deadline_ns = MIN(deadline_ns,
					  now_ns() + (child->outlasts_interrupt ? CLEAN_UP_NS : 0));
		}
		stop_if_due(running, deadline_ns);
		pass_output(running,
			    (running->stop_ns ? tick_ns : MIN(tick_ns, deadline_ns)) - now_ns());
		if (now_ns() >= tick_ns) {
			tick_ns = now_ns() + TICK_NS;
			if (running->strays) {
				cp_strays_reap(running->strays, running->pid);
			}
			if (child->on_tick) {
				child->on_tick(child->data);
			}
		}
	}
}

/* What the program left running would weigh on the next run, so it goes too. */
static void end_group(process *running)
{
	const int64_t give_up_ns = now_ns() + GRACE_NS;

	if (running->child->on_output || running->stop_ns) {
		kill(-running->pid, SIGKILL);
	}
	while (pass_output(running, 0) && now_ns() < give_up_ns) {
	}
}

/* A reaped child's totals are added to ours, while its own are closed to an ordinary user. */
static void note_io(cp_table *reading, const cp_io_totals *before, const cp_io_totals *after)
{
	if (!before->length || !after->length) {
		return;
	}
	/* Our own reading of the first totals is in the second ones. */
	cp_reading_set(reading, CP_KIND_COUNTER, "read-calls",
		       after->read_calls - before->read_calls - 1);
	cp_reading_set(reading, CP_KIND_COUNTER, "bytes-read",
		       after->bytes_read - before->bytes_read - before->length);
	cp_reading_set(reading, CP_KIND_COUNTER, "write-calls",
		       after->write_calls - before->write_calls);
	cp_reading_set(reading, CP_KIND_COUNTER, "bytes-written",
		       after->bytes_written - before->bytes_written);
}

static void note_usage(cp_table *reading, const struct rusage *usage)
{
	const int64_t cpu_us = (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * G_USEC_PER_SEC +
			       usage->ru_utime.tv_usec + usage->ru_stime.tv_usec;

	cp_reading_set(reading, CP_KIND_METRIC, "cpu_ms", cpu_us / 1e3);
	cp_reading_set(reading, CP_KIND_METRIC, "peak_memory_bytes", usage->ru_maxrss * 1024.0);
	cp_reading_set(reading, CP_KIND_COUNTER, "page-faults",
		       usage->ru_minflt + usage->ru_majflt);
	cp_reading_set(reading, CP_KIND_COUNTER, "major-faults", usage->ru_majflt);
	cp_reading_set(reading, CP_KIND_COUNTER, "voluntary-switches", usage->ru_nvcsw);
	cp_reading_set(reading, CP_KIND_COUNTER, "involuntary-switches", usage->ru_nivcsw);
	cp_reading_set(reading, CP_KIND_COUNTER, "blocks-read", usage->ru_inblock);
	cp_reading_set(reading, CP_KIND_COUNTER, "blocks-written", usage->ru_oublock);
}

static void hush(const cp_child *child, gboolean is_hushed)
{
	if (child->on_hush) {
		child->on_hush(is_hushed, child->data);
	}
}

static cp_table *reap(const process *running, int64_t duration_ns)
{
	cp_table *reading = cp_reading_new();
	struct rusage usage = {0};
	cp_io_totals before;
	cp_io_totals after;
	int status = 0;

	hush(running->child, TRUE);
	before = cp_process_io(getpid());
	wait4(running->pid, &status, 0, &usage);
	after = cp_process_io(getpid());
	hush(running->child, FALSE);
	cp_reading_set(reading, CP_KIND_PLAIN, "status",
		       running->stop_ns ? CP_STATUS_TIMED_OUT : cp_exit_status(status));
	cp_reading_set(reading, CP_KIND_METRIC, "duration_ns", duration_ns);
	cp_reading_set(reading, CP_KIND_METRIC, "wall_ms", duration_ns / 1e6);
	note_usage(reading, &usage);
	note_io(reading, &before, &after);
	return reading;
}

cp_table *cp_child_run(const cp_child *child, GError **error)
{
	g_auto(process) running = {.child = child, .pipes = {{-1, -1}, {-1, -1}, {-1, -1}}};
	int64_t duration_ns;

	if (!start(&running, error)) {
		return NULL;
	}
	await_end(&running);
	duration_ns = now_ns() - running.start_ns;
	end_group(&running);
	return reap(&running, duration_ns);
}

char *cp_child_describe_ending(const cp_child *child, int status)
{
	return status == CP_STATUS_TIMED_OUT && child->time_limit_ns
		       ? g_strdup("passed the time limit")
		       : g_strdup_printf("ended with status %d", status);
}
