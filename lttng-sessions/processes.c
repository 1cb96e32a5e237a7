/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/processes.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* More than any of the files that are read here takes to reach the fields that are used. */
#define TEXT_BYTES 2048

/* The length of the text, or 0. */
static ssize_t read_entry(pid_t pid, const char *name, char text[TEXT_BYTES])
{
	char path[64];
	int descriptor;
	ssize_t length = 0;

	g_snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor >= 0) {
		length = read(descriptor, text, TEXT_BYTES - 1);
		close(descriptor);
	}
	length = MAX(length, 0);
	text[length] = '\0';
	return length;
}

static int compare_ids(const void *left, const void *right)
{
	return *(const pid_t *)left - *(const pid_t *)right;
}

GArray *cp_process_ids(void)
{
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	DIR *folder = opendir("/proc");

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0) {
			g_array_append_val(ids, pid);
		}
	}
	if (folder) {
		closedir(folder);
	}
	g_array_sort(ids, compare_ids);
	return ids;
}

/* The fields are those of proc_pid_stat(5). The name may hold any character. */
static gboolean read_process(pid_t pid, cp_process_state *process)
{
	char text[TEXT_BYTES];
	const char *name = read_entry(pid, "stat", text) ? strchr(text, '(') : NULL;
	const char *rest = name ? strrchr(name, ')') : NULL;
	uint64_t faults[4];
	uint64_t ticks[2];
	uint64_t ignored_signals;
	int thread_count;
	char state;

	if (!rest ||
	    sscanf(rest,
		   ") %c %d %d %*s %*s %*s %*s %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64
		   " %*s %*s %" SCNu64 " %" SCNu64 " %*s %*s %d"
		   " %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64,
		   &state, &process->parent, &process->group, &faults[0], &faults[1], &faults[2],
		   &faults[3], &ticks[0], &ticks[1], &thread_count, &ignored_signals) != 11) {
		return FALSE;
	}
	process->pid = pid;
	g_strlcpy(process->name, name + 1, MIN(sizeof(process->name), (size_t)(rest - name)));
	process->is_zombie = (state == 'Z' || state == 'X') && thread_count <= 1;
	process->forgets_children = (ignored_signals >> (SIGCHLD - 1) & 1) != 0;
	process->major_faults = (double)(faults[2] + faults[3]);
	process->page_faults = (double)(faults[0] + faults[1]) + process->major_faults;
	process->children_cpu_ms =
		1e3 * (double)(ticks[0] + ticks[1]) / (double)sysconf(_SC_CLK_TCK);
	return TRUE;
}

GArray *cp_process_tree(pid_t root, const GArray *ignored)
{
	g_autoptr(GArray) ids = cp_process_ids();
	g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(cp_process_state));
	GArray *tree = g_array_new(FALSE, FALSE, sizeof(cp_process_state));

	for (size_t index = 0; index < ids->len; index++) {
		const pid_t pid = g_array_index(ids, pid_t, index);
		cp_process_state process;

		if ((pid == root || !ignored ||
		     !g_array_binary_search((GArray *)ignored, &pid, compare_ids, NULL)) &&
		    read_process(pid, &process)) {
			g_array_append_val(pid == root ? tree : others, process);
		}
	}
	for (size_t next = 0; next < tree->len; next++) {
		const pid_t parent = g_array_index(tree, cp_process_state, next).pid;

		for (size_t index = 0; index < others->len; index++) {
			if (g_array_index(others, cp_process_state, index).parent == parent) {
				g_array_append_val(tree,
						   g_array_index(others, cp_process_state, index));
			}
		}
	}
	return tree;
}

static gboolean has_variable(pid_t pid, const char *entry)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
	g_autofree char *entries = NULL;
	gsize length;

	return g_file_get_contents(path, &entries, &length, NULL) &&
	       memmem(entries, length, entry, strlen(entry) + 1);
}

GArray *cp_processes_with_variable(const char *entry)
{
	g_autoptr(GArray) ids = cp_process_ids();
	GArray *found = g_array_new(FALSE, FALSE, sizeof(cp_process_state));

	for (size_t index = 0; index < ids->len; index++) {
		const pid_t pid = g_array_index(ids, pid_t, index);
		cp_process_state process;

		if (has_variable(pid, entry) && read_process(pid, &process)) {
			g_array_append_val(found, process);
		}
	}
	return found;
}

cp_io_totals cp_process_io(pid_t pid)
{
	char text[TEXT_BYTES];
	cp_io_totals totals = {.length = read_entry(pid, "io", text)};

	if (sscanf(text,
		   "rchar: %" SCNu64 " wchar: %" SCNu64 " syscr: %" SCNu64 " syscw: %" SCNu64
		   " read_bytes: %" SCNu64 " write_bytes: %" SCNu64,
		   &totals.bytes_read, &totals.bytes_written, &totals.read_calls,
		   &totals.write_calls, &totals.storage_read, &totals.storage_written) < 4) {
		totals.length = 0;
	}
	return totals;
}

double cp_process_cpu_ms(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0
		       ? 1e3 * (double)time.tv_sec + (double)time.tv_nsec / 1e6
		       : NAN;
}

double cp_process_memory_bytes(pid_t pid)
{
	static const char field[] = "\nPss:";
	char text[TEXT_BYTES];
	const char *found = read_entry(pid, "smaps_rollup", text) ? strstr(text, field) : NULL;

	if (found) {
		return 1024 * g_ascii_strtod(found + strlen(field), NULL);
	}
	/* A process that guards its memory shows only the resident pages, shared or not. */
	found = read_entry(pid, "statm", text) ? strchr(text, ' ') : NULL;
	return found ? g_ascii_strtod(found, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

int cp_exit_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
