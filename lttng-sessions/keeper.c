/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lttng-sessions/processes.h"

/* As with a shell. */
#define STATUS_NOT_FOUND 127
/* A process can be handed to the keeper without any signal, so it looks this often. */
#define STOPPING_POLL_MS 50
/* What SIGKILL has not ended by then belongs to another user, or is stuck in the kernel. */
#define GIVE_UP_US (INT64_C(10) * G_USEC_PER_SEC)

/* The keeper's descriptors, after the standard ones. */
enum {
	LIFELINE = 3,
	/* With a reader left, a server that logs as it stops gets no SIGPIPE. */
	OUTPUT_READER,
	DESCRIPTOR_COUNT
};

typedef struct {
	pid_t pid;
	/* That of the first process; 0 while it runs. */
	int status;
	/* Readable when a child ends. */
	int endings;
} kept_server;

/* Another descriptor could hold a lock, or keep a pipe from ending. */
static void keep_own_descriptors(const cp_keeper *keeper)
{
	int sources[DESCRIPTOR_COUNT] = {
		[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC),
		[STDOUT_FILENO] = keeper->output[1],
		[STDERR_FILENO] = keeper->output[1],
		[LIFELINE] = keeper->lifeline,
		[OUTPUT_READER] = keeper->output[0],
	};

	for (int target = 0; target < DESCRIPTOR_COUNT; target++) {
		sources[target] = fcntl(sources[target], F_DUPFD, DESCRIPTOR_COUNT);
	}
	for (int target = 0; target < DESCRIPTOR_COUNT; target++) {
		dup3(sources[target], target, target < LIFELINE ? 0 : O_CLOEXEC);
	}
	closefrom(DESCRIPTOR_COUNT);
}

static pid_t start(const cp_keeper *keeper)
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
	environ = (char **)keeper->environment;
	execvp(keeper->words[0], (char *const *)keeper->words);
	dprintf(STDERR_FILENO, "Cannot run %s: %m\n", keeper->words[0]);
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

void cp_keeper_become(const cp_keeper *keeper)
{
	struct pollfd sources[2] = {{.fd = LIFELINE, .events = POLLIN}, {.events = POLLIN}};
	kept_server server = {0};
	sigset_t signals;
	char go;

	/* A signal that is meant for the study must leave the keeper to stop the server. */
	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	setsid();
	/* Nor must one that is sent to every process with the study's name. */
	prctl(PR_SET_NAME, "server-keeper");
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	keep_own_descriptors(keeper);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sources[1].fd = server.endings = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	server.pid = read(LIFELINE, &go, 1) == 1 ? start(keeper) : -1;
	if (server.pid < 0) {
		_exit(STATUS_NOT_FOUND);
	}
	/* A first process that succeeds may have left a daemon, which is then the server. */
	while (reap(&server) && server.status == 0 && !sources[0].revents) {
		poll(sources, G_N_ELEMENTS(sources), -1);
	}
	stop(&server, keeper->patience_us);
	_exit(server.status);
}
