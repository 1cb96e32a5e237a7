/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lttng-sessions/helper.h"
#include "lttng-sessions/processes.h"

/* As with a shell. */
#define STATUS_NOT_FOUND 127
/* A process can be handed to the keeper without any signal, so it looks this often. */
#define STOPPING_POLL_MS 50
/* What SIGKILL has not ended by then belongs to another user, or is stuck in the kernel. */
#define GIVE_UP_US (INT64_C(10) * G_USEC_PER_SEC)

typedef struct {
	pid_t pid;
	/* That of the first process; 0 while it runs. */
	int status;
	/* Readable when a child ends. */
	int endings;
} kept_server;

static GVariant *read_order(void)
{
	size_t size;
	void *bytes = fread(&size, sizeof(size), 1, stdin) == 1 ? g_try_malloc(size) : NULL;

	if (!bytes || fread(bytes, size, 1, stdin) != 1) {
		exit(STATUS_NOT_FOUND);
	}
	return g_variant_new_from_data(G_VARIANT_TYPE(CP_KEEPER_ORDER_TYPE), bytes, size, FALSE,
				       g_free, bytes);
}

static pid_t start(char *const *words, char **environment)
{
	const pid_t pid = fork();
	sigset_t none;

	if (pid != 0) {
		return pid;
	}
	setpgid(0, 0);
	/* In case the keeper itself is killed. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	close(CP_HELPER_OUTPUT_READER);
	environ = environment;
	execvp(words[0], words);
	dprintf(STDERR_FILENO, "Cannot run %s: %m\n", words[0]);
	_exit(STATUS_NOT_FOUND);
}

/* Returns whether any child is left. */
static gboolean reap(kept_server *server)
{
	struct signalfd_siginfo ending;
	int status;
	pid_t pid;

	while (read(server->endings, &ending, sizeof(ending)) > 0) {
	}
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		server->status = pid == server->pid ? cp_exit_status(status) : server->status;
	}
	return pid == 0;
}

/*
 * Asks each process once. Workers that have left the server's process group are for the server to
 * end, in its own order, unless they outlive their parent.
 */
static void signal_tree(const kept_server *server, GHashTable *asked, gboolean is_late)
{
	g_autoptr(GArray) tree = cp_process_tree(getpid(), NULL);

	for (size_t index = 1; index < tree->len; index++) {
		const cp_process_state *process = &g_array_index(tree, cp_process_state, index);

		if (is_late) {
			kill(process->pid, SIGKILL);
		} else if ((process->parent == getpid() || process->group == server->pid) &&
			   g_hash_table_add(asked, GINT_TO_POINTER(process->pid))) {
			kill(process->pid, SIGTERM);
		}
	}
}

static void stop(kept_server *server, int64_t patience_us)
{
	const int64_t deadline_us = g_get_monotonic_time() + patience_us;
	g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
	struct pollfd endings = {.fd = server->endings, .events = POLLIN};

	while (reap(server) && g_get_monotonic_time() < deadline_us + GIVE_UP_US) {
		signal_tree(server, asked, g_get_monotonic_time() > deadline_us);
		poll(&endings, 1, STOPPING_POLL_MS);
	}
}

int main(void)
{
	struct pollfd sources[2] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.events = POLLIN}};
	g_autoptr(GVariant) order = NULL;
	g_auto(GStrv) words = NULL;
	g_auto(GStrv) environment = NULL;
	kept_server server = {0};
	gint64 patience_us;
	sigset_t signals;

	/* A signal that is meant for the study must leave the keeper to stop the server. */
	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sources[1].fd = server.endings = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	order = read_order();
	g_variant_get(order, CP_KEEPER_ORDER_FORMAT, &patience_us, &words, &environment);
	server.pid = start(words, environment);
	if (server.pid < 0) {
		return STATUS_NOT_FOUND;
	}
	/* A first process that succeeds may have left a daemon, which is then the server. */
	while (reap(&server) && server.status == 0 && !sources[0].revents) {
		poll(sources, G_N_ELEMENTS(sources), -1);
	}
	stop(&server, patience_us);
	return server.status;
}
