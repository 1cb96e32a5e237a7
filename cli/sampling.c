/* SPDX-License-Identifier: MIT */
#include "cli/sampling.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/folder/messages.h"
#include "lttng-sessions/helper.h"
#include "table/server.h"

/* The program, or the server. */
typedef struct {
	/* What its files have before "folded". */
	const char *infix;
	/* NULL if there is no server. */
	cp_sampler *sampler;
	/* The perf.data of the last run. Readers pass over a name that starts with a dot. */
	char *raw_path;
} sampled_side;

struct cp_run_samples {
	cp_warnings *warnings;
	char *folder;
	sampled_side program;
	sampled_side server;
	cp_helper helper;
};

static gboolean open_side(sampled_side *side, const cp_run_samples *samples, const char *infix,
			  GError **error)
{
	side->infix = infix;
	side->raw_path = g_strdup_printf("%s/.run.%sdata", samples->folder, infix);
	/* A recording that was killed may have left one. */
	unlink(side->raw_path);
	side->sampler = cp_sampler_new(samples->warnings, error);
	return side->sampler != NULL;
}

static void close_side(sampled_side *side)
{
	cp_sampler_free(side->sampler);
	if (side->raw_path) {
		unlink(side->raw_path);
	}
	g_free(side->raw_path);
}

void cp_run_samples_free(cp_run_samples *samples)
{
	char code[CP_MESSAGE_BYTES];
	const char *message;

	if (!samples) {
		return;
	}
	if (samples->helper.pid) {
		shutdown(samples->helper.socket, SHUT_WR);
		while ((message = cp_receive_pair(samples->helper.socket, code))) {
			cp_warn(samples->warnings, code, "%s", message);
		}
		close(samples->helper.socket);
		TEMP_FAILURE_RETRY(waitpid(samples->helper.pid, NULL, 0));
	}
	close_side(&samples->program);
	close_side(&samples->server);
	g_free(samples->folder);
	g_free(samples);
}

cp_run_samples *cp_run_samples_new(const char *folder, gboolean has_server, cp_warnings *warnings,
				   GError **error)
{
	g_autoptr(cp_run_samples) samples = g_new(cp_run_samples, 1);

	*samples = (cp_run_samples){
		.warnings = warnings,
		.folder = g_strdup(folder),
	};
	if (g_mkdir_with_parents(folder, 0777) != 0) {
		cp_fail_input(error, "Cannot make the folder %s: %s. Choose another --output.",
			      folder, g_strerror(errno));
		return NULL;
	}
	samples->helper = cp_helper_start(CP_FOLDER, SOCK_SEQPACKET, NULL, error);
	if (!samples->helper.pid || !open_side(&samples->program, samples, "", error) ||
	    (has_server && !open_side(&samples->server, samples, CP_SERVER_PREFIX, error))) {
		return NULL;
	}
	cp_print_notice("%s", cp_sampler_describe(samples->program.sampler));
	return g_steal_pointer(&samples);
}

cp_sampling cp_run_samples_sampling(const cp_run_samples *samples)
{
	return (cp_sampling){
		.sampler = samples->program.sampler,
		.path = samples->program.raw_path,
		.server_sampler = samples->server.sampler,
		.server_path = samples->server.raw_path,
	};
}

static gboolean keep_side(const cp_run_samples *samples, const sampled_side *side, uint64_t window,
			  GError **error)
{
	g_autofree char *path =
		g_strdup_printf("%s/%" PRIu64 ".%sfolded", samples->folder, window, side->infix);
	char answer[CP_MESSAGE_BYTES];
	const char *failure;

	/* Nothing ran if the build or the server failed. */
	if (access(side->raw_path, F_OK) != 0) {
		return TRUE;
	}
	failure = cp_send_pair(samples->helper.socket, side->raw_path, path)
			  ? cp_receive_pair(samples->helper.socket, answer)
			  : NULL;
	if (!failure) {
		return cp_fail_input(error,
				     "The process that names the stacks ended before it wrote %s. "
				     "Check that memory has not run out.",
				     path);
	}
	return !*failure || cp_fail_input(error, "%s", failure);
}

gboolean cp_run_samples_keep(cp_run_samples *samples, uint64_t window, GError **error)
{
	return keep_side(samples, &samples->program, window, error) &&
	       (!samples->server.sampler || keep_side(samples, &samples->server, window, error));
}
