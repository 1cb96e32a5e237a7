/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/helper.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "lttng-sessions/files.h"

static void leave_session(G_GNUC_UNUSED void *data)
{
	setsid();
}

cp_helper cp_helper_start(const char *name, int socket_type, const int *output, GError **error)
{
	g_autofree char *installed = g_build_filename(CP_PKGLIBDIR, name, NULL);
	g_autofree char *path = cp_find_own_file(name, installed);
	g_autoptr(GError) failure = NULL;
	const int writer = output ? output[1] : -1;
	const int reader_place = CP_HELPER_OUTPUT_READER;
	pid_t pid = 0;
	int ends[2];

	if (socketpair(AF_UNIX, socket_type | SOCK_CLOEXEC, 0, ends) != 0) {
		cp_fail_input(error, "Cannot start %s: %s. Check `ulimit -a`.", path,
			      g_strerror(errno));
		return (cp_helper){0, -1};
	}
	g_spawn_async_with_pipes_and_fds(NULL, (const char *const[]){path, NULL}, NULL,
					 G_SPAWN_DO_NOT_REAP_CHILD, leave_session, NULL, ends[1],
					 writer, writer, output, &reader_place, output != NULL,
					 &pid, NULL, NULL, NULL, &failure);
	close(ends[1]);
	if (failure) {
		close(ends[0]);
		cp_fail_input(error, "%s. Check `ulimit -a`, or install causalperf again.",
			      failure->message);
		return (cp_helper){0, -1};
	}
	return (cp_helper){pid, ends[0]};
}
