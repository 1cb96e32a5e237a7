/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The machine's processes, as /proc shows them. */

typedef struct {
	pid_t pid;
	pid_t parent;
	pid_t group;
	char name[16];
	/* All its threads have ended, and its parent has yet to wait for it. */
	gboolean is_zombie;
	/* It ignores SIGCHLD, so the kernel drops the totals of its children as they end. */
	gboolean forgets_children;
	/* These two include the children that it has waited for. */
	double page_faults;
	double major_faults;
	/* The CPU time of those children alone, to the clock tick. */
	double children_cpu_ms;
} cp_process_state;

/* The id (pid_t) of each process, rising. Much quicker than reading them. */
GArray *cp_process_ids(void);

/*
 * The process `root` and its descendants (cp_process_state), each after its parent. Those in
 * `ignored`, a result of cp_process_ids() or NULL, are left out with their descendants, but for
 * `root`.
 */
GArray *cp_process_tree(pid_t root, const GArray *ignored);

/* What a process has read and written, with the children that it has waited for. */
typedef struct {
	/* The length of the text that gave these, or 0 if they cannot be read. */
	ssize_t length;
	guint64 bytes_read;
	guint64 bytes_written;
	guint64 read_calls;
	guint64 write_calls;
	/* The bytes that came from storage, and that were sent or are due to go there. */
	guint64 storage_read;
	guint64 storage_written;
} cp_io_totals;

/* Takes one read(2). A zombie's are closed to an ordinary user. */
cp_io_totals cp_process_io(pid_t pid);

/* The CPU time of all its threads, past and present; NaN if it is gone. */
double cp_process_cpu_ms(pid_t pid);

/* Its resident memory, with each shared page divided among those who map it; 0 if it is gone. */
double cp_process_memory_bytes(pid_t pid);

/* The processes that started with this "NAME=VALUE", unless they have written over it. */
GArray *cp_processes_with_variable(const char *entry);

/* A status of wait(2) as a shell gives it: 128 plus the signal, if one ended the process. */
int cp_exit_status(int wait_status);
