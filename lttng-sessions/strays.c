/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/strays.h"

#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lttng-sessions/processes.h"

/* SIGKILL takes longer only for a process that is stuck in the kernel. */
#define GIVE_UP_US (INT64_C(2) * G_USEC_PER_SEC)
#define PAUSE_US 1000

struct cp_strays {
	/* The processes from before the program, such as a session daemon or a server. */
	GArray *elders;
};

cp_strays *cp_strays_begin(void)
{
	cp_strays *strays = g_new(cp_strays, 1);

	strays->elders = cp_process_ids();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return strays;
}

void cp_strays_reap(const cp_strays *strays, pid_t program)
{
	siginfo_t ended = {0};
	g_autoptr(GArray) tree = NULL;

	if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid == 0 ||
	    ended.si_pid == program) {
		return;
	}
	tree = cp_process_tree(getpid(), strays->elders);
	for (size_t index = 1; index < tree->len; index++) {
		const cp_process_state *process = &g_array_index(tree, cp_process_state, index);

		if (process->is_zombie && process->pid != program) {
			waitpid(process->pid, NULL, WNOHANG);
		}
	}
}

/* Returns whether there were any that this user can kill. */
static gboolean kill_all(const cp_strays *strays, pid_t program, GStrvBuilder *names)
{
	g_autoptr(GArray) tree = cp_process_tree(getpid(), strays->elders);
	gboolean has_killed = FALSE;

	for (size_t index = 1; index < tree->len; index++) {
		const cp_process_state *process = &g_array_index(tree, cp_process_state, index);
		const gboolean is_killed = kill(process->pid, SIGKILL) == 0;

		if (names && !process->is_zombie && process->group != program) {
			g_autofree char *name = g_utf8_make_valid(process->name, -1);
			g_autofree char *survivor = g_strdup_printf(
				"%s (process %d, which could not be killed)", name, process->pid);

			g_strv_builder_add(names, is_killed ? name : survivor);
		}
		has_killed |= is_killed;
		waitpid(process->pid, NULL, WNOHANG);
	}
	return has_killed;
}

void cp_strays_end(cp_strays *strays, pid_t program, GStrvBuilder *names)
{
	const gint64 deadline_us = g_get_monotonic_time() + GIVE_UP_US;

	if (!strays) {
		return;
	}
	while (kill_all(strays, program, names) && g_get_monotonic_time() < deadline_us) {
		names = NULL;
		g_usleep(PAUSE_US);
	}
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	g_array_unref(strays->elders);
	g_free(strays);
}
