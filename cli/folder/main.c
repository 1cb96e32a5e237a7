/* SPDX-License-Identifier: MIT */
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/folder/messages.h"
#include "sink/samples/resolver.h"

int main(void)
{
	cp_resolver *resolver = cp_resolver_new(NULL);
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	char raw_path[CP_MESSAGE_BYTES];
	const char *path;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while ((path = cp_receive_pair(STDIN_FILENO, raw_path))) {
		g_autoptr(GError) error = NULL;

		cp_resolver_fold(resolver, raw_path, path, &error);
		unlink(raw_path);
		cp_send_pair(STDIN_FILENO, "", error ? error->message : "");
	}
	cp_resolver_warn(resolver, warnings);
	for (size_t index = 0; index < cp_warnings_count(warnings); index++) {
		cp_send_pair(STDIN_FILENO, cp_warnings_code(warnings, index),
			     cp_warnings_message(warnings, index));
	}
	cp_resolver_free(resolver);
	return 0;
}
