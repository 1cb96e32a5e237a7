/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/server.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/progress.h"
#include "base/units.h"
#include "lttng-sessions/counters.h"
#include "lttng-sessions/helper.h"
#include "lttng-sessions/keeper.h"
#include "lttng-sessions/printed.h"
#include "lttng-sessions/processes.h"
#include "lttng-sessions/reading.h"
#include "lttng-sessions/usage.h"

#define SAMPLE_INTERVAL_MS 100
/* Reading a large server's memory walks its page tables, so it gets a fiftieth of the time. */
#define PAUSE_PER_SAMPLE 50
#define PIPE_BYTES 65536

struct cp_server {
	const cp_profile *counted;
	gboolean shows_output;
	cp_warnings *warnings;
	/*
	 * One thread starts the server, so that it inherits that thread's counters and not those of
	 * the runs. The thread then takes its output and samples its memory.
	 */
	GThreadPool *thread;
	/* The thread answers once when it has started the keeper, and once when that has ended. */
	GAsyncQueue *answers;
	cp_counters *counters;

	/* While it is started. The keeper's id is 0 otherwise. */
	cp_helper keeper;
	GError *failure;
	int output[2];
	int64_t patience_us;
	cp_table *usage_before;
	gboolean has_run;
	int status;
	char *last_words;

	/* Guards the rest. */
	GMutex lock;
	cp_printed *printed;
	cp_warnings *printing_warnings;
	/* NaN between runs. */
	double peak_bytes;
};

/* Takes what the pipe holds, under the lock. */
static void take_output(cp_server *server)
{
	char bytes[PIPE_BYTES];
	const ssize_t length = read(server->output[0], bytes, sizeof(bytes));

	if (length > 0) {
		cp_printed_feed(server->printed, STDERR_FILENO, bytes, length);
	}
	if (length > 0 && server->shows_output) {
		fwrite(bytes, 1, length, stderr);
	}
}

/* Leaves it a zombie, so that its id stays its own. */
static gboolean has_ended(const cp_server *server)
{
	siginfo_t information = {0};

	return waitid(P_PID, server->keeper.pid, &information, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       information.si_pid != 0;
}

static void watch(cp_server *server)
{
	struct pollfd output = {.fd = server->output[0], .events = POLLIN};
	gint64 sample_us = 0;

	while (!(output.revents & POLLHUP) && !has_ended(server)) {
		gint64 now_us;

		poll(&output, 1, SAMPLE_INTERVAL_MS);
		g_mutex_lock(&server->lock);
		take_output(server);
		now_us = g_get_monotonic_time();
		if (!isnan(server->peak_bytes) && now_us >= sample_us) {
			server->peak_bytes =
				fmax(server->peak_bytes, cp_usage_memory_bytes(server->keeper.pid));
			sample_us =
				now_us + MAX(INT64_C(1000) * SAMPLE_INTERVAL_MS,
					     PAUSE_PER_SAMPLE * (g_get_monotonic_time() - now_us));
		}
		g_mutex_unlock(&server->lock);
	}
}

static void open_counters(cp_server *server)
{
	server->counters = cp_counters_new();
	for (size_t index = 0; server->counted && index < cp_profile_count(server->counted);
	     index++) {
		const cp_rule *rule = cp_profile_rule(server->counted, index);

		if (rule->kind != CP_RULE_USER) {
			cp_counters_add_tracepoints(server->counters, rule);
		}
	}
}

static void serve(void *data, G_GNUC_UNUSED void *unused)
{
	cp_server *server = data;

	if (!server->counters) {
		open_counters(server);
	}
	server->keeper = cp_helper_start(CP_KEEPER, SOCK_STREAM, server->output, &server->failure);
	close(server->output[1]);
	if (server->keeper.pid) {
		g_async_queue_push(server->answers, server);
		watch(server);
	}
	g_async_queue_push(server->answers, server);
}

cp_server *cp_server_new(const cp_profile *counted, gboolean shows_output, cp_warnings *warnings)
{
	cp_server *server = g_new0(cp_server, 1);

	server->counted = counted;
	server->shows_output = shows_output;
	server->warnings = warnings;
	server->answers = g_async_queue_new();
	server->thread = g_thread_pool_new(serve, NULL, 1, TRUE, NULL);
	server->printing_warnings = cp_warnings_new();
	server->printed =
		cp_printed_new((const char *const[]){NULL}, server->printing_warnings, NULL);
	server->peak_bytes = NAN;
	g_mutex_init(&server->lock);
	return server;
}

void cp_server_free(cp_server *server)
{
	if (server) {
		cp_server_stop(server);
		g_thread_pool_free(server->thread, FALSE, TRUE);
		g_async_queue_unref(server->answers);
		cp_counters_free(server->counters);
		cp_table_free(server->usage_before);
		g_free(server->last_words);
		cp_printed_free(server->printed);
		cp_warnings_add_all(server->warnings, server->printing_warnings);
		cp_warnings_free(server->printing_warnings);
		g_mutex_clear(&server->lock);
		g_free(server);
	}
}

/* Moves what it has printed to a reading, and gives the peak memory that was sampled. */
static double collect(cp_server *server, cp_table *reading, double next_peak_bytes)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
	const double peak_bytes = server->peak_bytes;
	g_autoptr(cp_table) unwanted = cp_reading_new();
	g_autofree char *tail = NULL;

	take_output(server);
	tail = cp_printed_finish(server->printed, reading ? reading : unwanted);
	if (*tail) {
		g_free(server->last_words);
		server->last_words = g_steal_pointer(&tail);
	}
	server->peak_bytes = next_peak_bytes;
	return peak_bytes;
}

static gboolean fail_to_start(int cause, GError **error)
{
	return cp_fail_input(error, "Cannot start the server: %s.", g_strerror(cause));
}

static gboolean send_order(const cp_server *server, const cp_server_command *command)
{
	g_autoptr(GVariant) order = g_variant_new(CP_KEEPER_ORDER_FORMAT, server->patience_us,
						  command->words, command->environment);
	const size_t size = g_variant_get_size(order);
	const int socket = server->keeper.socket;

	return send(socket, &size, sizeof(size), MSG_NOSIGNAL) == sizeof(size) &&
	       send(socket, g_variant_get_data(order), size, MSG_NOSIGNAL) == (ssize_t)size;
}

gboolean cp_server_start(cp_server *server, const cp_server_command *command, GError **error)
{
	gboolean is_started;

	if (pipe2(server->output, O_CLOEXEC) != 0) {
		return fail_to_start(errno, error);
	}
	fcntl(server->output[0], F_SETFL, O_NONBLOCK);
	server->patience_us = command->patience_ns / 1000;
	server->has_run = FALSE;
	g_clear_pointer(&server->last_words, g_free);
	g_thread_pool_push(server->thread, server, NULL);
	g_async_queue_pop(server->answers);
	if (server->failure) {
		close(server->output[0]);
		g_propagate_error(error, g_steal_pointer(&server->failure));
		return FALSE;
	}
	is_started = (!command->sampler ||
		      cp_sampler_attach(command->sampler, server->keeper.pid, error)) &&
		     (send_order(server, command) || fail_to_start(errno, error));
	if (!is_started) {
		cp_server_stop(server);
	}
	return is_started;
}

gboolean cp_server_is_running(cp_server *server)
{
	return server->keeper.pid > 0 && !has_ended(server);
}

static void await_stop(cp_server *server)
{
	cp_progress_line progress = {0};

	while (!g_async_queue_timeout_pop(server->answers, INT64_C(1000) * SAMPLE_INTERVAL_MS)) {
		if (cp_progress_line_is_due(&progress)) {
			cp_progress_line_show(
				&progress, "Waiting for the server to end. It is killed after %s",
				cp_figure_duration(1e3 * (double)server->patience_us).text);
		}
	}
	cp_progress_line_erase(&progress);
}

int cp_server_stop(cp_server *server)
{
	const gint64 start_us = g_get_monotonic_time();
	int status = 0;

	if (server->keeper.pid == 0) {
		return server->status;
	}
	close(server->keeper.socket);
	await_stop(server);
	waitpid(server->keeper.pid, &status, 0);
	collect(server, NULL, NAN);
	close(server->output[0]);
	server->keeper.pid = 0;
	server->status = cp_exit_status(status);
	if (g_get_monotonic_time() - start_us > server->patience_us &&
	    !cp_warnings_have(server->warnings, "server-killed")) {
		cp_warn(server->warnings, "server-killed",
			"The server did not end on SIGTERM, and was killed. If it needs longer to "
			"stop, raise --server-timeout.");
	}
	return server->status;
}

const char *cp_server_last_words(cp_server *server)
{
	return server->last_words ? server->last_words : "";
}

void cp_server_begin_run(cp_server *server)
{
	cp_table_free(server->usage_before);
	server->usage_before = cp_usage_so_far(server->keeper.pid);
	collect(server, NULL, 0);
	g_clear_pointer(&server->last_words, g_free);
	cp_counters_start(server->counters);
}

void cp_server_end_run(cp_server *server, cp_table *reading)
{
	g_autoptr(cp_table) own = cp_reading_new();
	g_autoptr(cp_table) usage = cp_usage_so_far(server->keeper.pid);
	g_autoptr(cp_table) printed = cp_reading_new();
	const double peak_bytes = collect(server, printed, NAN);

	cp_usage_note(own, server->usage_before, usage);
	cp_counters_stop(server->counters, own);
	cp_reading_set(own, CP_KIND_METRIC, "peak_memory_bytes",
		       fmax(peak_bytes, cp_usage_memory_bytes(server->keeper.pid)));
	cp_reading_copy(own, printed);
	if (!server->has_run && cp_usage_loses_workers(server->keeper.pid)) {
		cp_warn(server->warnings, "workers-uncounted",
			"The server ignores SIGCHLD, so the kernel keeps no totals of the workers that "
			"end. If it forks any, server.cpu_ms and its counts of faults, reads and "
			"writes are too low.");
	}
	server->has_run = TRUE;
	for (size_t index = 0; index < cp_table_column_count(own); index++) {
		const cp_column *column = cp_table_column(own, index);
		g_autofree char *name = g_strconcat(CP_SERVER_PREFIX, cp_column_name(column), NULL);

		cp_reading_set(reading, cp_column_get_kind(column), name,
			       cp_column_numbers(column)[0]);
	}
}

void cp_server_pause_watching(cp_server *server, gboolean is_paused)
{
	(is_paused ? g_mutex_lock : g_mutex_unlock)(&server->lock);
}

void cp_server_list_silent(const cp_server *server, GStrvBuilder *names)
{
	if (server->counters) {
		cp_counters_list_silent(server->counters, names);
	}
}
