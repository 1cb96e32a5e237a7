/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/daemon.h"

#include <lttng/lttng.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "lttng-sessions/files.h"
#include "lttng-sessions/interrupt.h"

#define POLL_US 10000
#define PATIENCE_US (60 * G_USEC_PER_SEC)

static void detach(void *private_home)
{
	/* Ctrl-C must leave it time to flush the trace. */
	setsid();
	if (private_home) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
	}
}

static gboolean has_ended(cp_daemon *daemon)
{
	if (daemon->pid && waitpid(daemon->pid, NULL, WNOHANG) != 0) {
		daemon->pid = 0;
	}
	return daemon->pid == 0;
}

static gboolean await_start(cp_daemon *daemon, GError **error)
{
	const gint64 deadline_us = g_get_monotonic_time() + PATIENCE_US;

	while (lttng_session_daemon_alive() != 1 && !has_ended(daemon) && !cp_interrupt_signal() &&
	       g_get_monotonic_time() < deadline_us) {
		g_usleep(POLL_US);
	}
	return lttng_session_daemon_alive() == 1 ||
	       cp_fail_input(error, "The LTTng session daemon did not start. Run lttng-sessiond to "
				    "see why, or use --no-trace.");
}

gboolean cp_daemon_ensure(cp_daemon *daemon, GError **error)
{
	const char *words[] = {"lttng-sessiond", "--quiet", NULL};
	const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
				  G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;

	if (lttng_session_daemon_alive() == 1) {
		return TRUE;
	}
	/* Root's daemon has one place on the machine. The path is short, for the sockets in it. */
	if (getuid() != 0) {
		daemon->private_home = g_strdup("/tmp/causalperf-lttng-XXXXXX");
		if (!g_mkdtemp(daemon->private_home)) {
			g_clear_pointer(&daemon->private_home, g_free);
			return cp_fail_input(error,
					     "Cannot make a folder in /tmp for an LTTng session "
					     "daemon. Start lttng-sessiond yourself.");
		}
		g_setenv("LTTNG_HOME", daemon->private_home, TRUE);
	}
	if (!g_spawn_async("/", (char **)words, NULL, flags, detach, daemon->private_home,
			   &daemon->pid, NULL)) {
		return cp_fail_input(
			error, "Cannot run lttng-sessiond. Install it (Debian: lttng-tools), or "
			       "use --no-trace.");
	}
	return await_start(daemon, error);
}

static gboolean has_sessions(void)
{
	struct lttng_session *sessions = NULL;
	const int count = lttng_list_sessions(&sessions);

	free(sessions);
	return count > 0;
}

static void stop(cp_daemon *daemon)
{
	const gint64 deadline_us = g_get_monotonic_time() + PATIENCE_US;

	kill(daemon->pid, SIGTERM);
	while (!has_ended(daemon)) {
		if (g_get_monotonic_time() > deadline_us) {
			kill(daemon->pid, SIGKILL);
		}
		g_usleep(POLL_US);
	}
}

void cp_daemon_clear(cp_daemon *daemon)
{
	if (daemon->pid && (daemon->private_home || !has_sessions())) {
		stop(daemon);
	}
	if (daemon->private_home) {
		cp_folder_remove(daemon->private_home);
		g_free(daemon->private_home);
	}
}
