/* SPDX-License-Identifier: MIT */
#include "cli/sampling.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "sink/samples/resolver.h"
#include "table/server.h"

/* Two paths, or a warning. */
#define MESSAGE_BYTES 16384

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
	/*
	 * A process of its own holds the symbols and debug information: in this one, they would be
	 * added to the peak memory of every program that it forks.
	 */
	pid_t folder_pid;
	int socket;
};

/* A message is two texts. */
static gboolean send_pair(int socket, const char *first, const char *second)
{
	g_autoptr(GString) message = g_string_new(first);

	g_string_append(g_string_append_c(message, '\0'), second);
	return send(socket, message->str, MIN(message->len, MESSAGE_BYTES - 2), MSG_NOSIGNAL) > 0;
}

/* Leaves the first text in `message` and returns the second, or NULL if there are no more. */
static const char *receive_pair(int socket, char message[MESSAGE_BYTES])
{
	const ssize_t length = TEMP_FAILURE_RETRY(recv(socket, message, MESSAGE_BYTES - 2, 0));

	if (length <= 0) {
		return NULL;
	}
	message[length] = message[length + 1] = '\0';
	return message + strlen(message) + 1;
}

/* Answers each pair of paths with an error or nothing, and their end with the warnings. */
static void serve_folding(int socket)
{
	cp_resolver *resolver = cp_resolver_new(NULL);
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	char raw_path[MESSAGE_BYTES];
	const char *path;

	while ((path = receive_pair(socket, raw_path))) {
		g_autoptr(GError) error = NULL;

		cp_resolver_fold(resolver, raw_path, path, &error);
		unlink(raw_path);
		send_pair(socket, "", error ? error->message : "");
	}
	cp_resolver_warn(resolver, warnings);
	for (size_t index = 0; index < cp_warnings_count(warnings); index++) {
		send_pair(socket, cp_warnings_code(warnings, index),
			  cp_warnings_message(warnings, index));
	}
	cp_resolver_free(resolver);
}

static gboolean start_folding(cp_run_samples *samples, GError **error)
{
	int ends[2] = {-1, -1};

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
		samples->folder_pid = fork();
	}
	if (samples->folder_pid == 0) {
		/* An interrupt lets it finish the run in hand, and the command's end ends it. */
		setpgid(0, 0);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], STDIN_FILENO);
		closefrom(STDERR_FILENO + 1);
		serve_folding(STDIN_FILENO);
		_exit(0);
	}
	samples->socket = ends[0];
	if (samples->folder_pid < 0) {
		cp_fail_input(error,
			      "Cannot start a process to name the stacks: %s. Check `ulimit -a`.",
			      g_strerror(errno));
	}
	if (ends[1] >= 0) {
		close(ends[1]);
	}
	return samples->folder_pid > 0;
}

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
	char code[MESSAGE_BYTES];
	const char *message;

	if (!samples) {
		return;
	}
	if (samples->socket >= 0) {
		shutdown(samples->socket, SHUT_WR);
		while ((message = receive_pair(samples->socket, code))) {
			cp_warn(samples->warnings, code, "%s", message);
		}
		close(samples->socket);
	}
	if (samples->folder_pid > 0) {
		TEMP_FAILURE_RETRY(waitpid(samples->folder_pid, NULL, 0));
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
		.folder_pid = -1,
		.socket = -1,
	};
	if (g_mkdir_with_parents(folder, 0777) != 0) {
		cp_fail_input(error, "Cannot make the folder %s: %s. Choose another --output.",
			      folder, g_strerror(errno));
		return NULL;
	}
	if (!start_folding(samples, error) || !open_side(&samples->program, samples, "", error) ||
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
	char answer[MESSAGE_BYTES];
	const char *failure;

	/* Nothing ran if the build or the server failed. */
	if (access(side->raw_path, F_OK) != 0) {
		return TRUE;
	}
	failure = send_pair(samples->socket, side->raw_path, path)
			  ? receive_pair(samples->socket, answer)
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
