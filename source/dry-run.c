/* SPDX-License-Identifier: MIT */
#include "source/dry-run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

gboolean cp_survives_dry_run(gboolean (*attempt)(void *data), void *data)
{
	const pid_t child = fork();
	int status = 0;

	if (child == 0) {
		const int nowhere = open("/dev/null", O_WRONLY);

		setrlimit(RLIMIT_CORE, &(struct rlimit){0});
		dup2(nowhere, STDOUT_FILENO);
		dup2(nowhere, STDERR_FILENO);
		_exit(attempt(data) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
	}
	return status == 0;
}
