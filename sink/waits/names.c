/* SPDX-License-Identifier: MIT */
#include "sink/waits/names.h"

#include <string.h>

/* In these tables, names have a space before and after them. */

#define SELECTS " select pselect6 "

static const struct {
	const char *names;
	cp_kernel_event_kind kind;
} tracepoints[] = {
	{" sched_switch ", CP_KERNEL_SWITCH},
	{" sched_waking sched_ttwu ", CP_KERNEL_WAKING},
	{" sched_wakeup sched_wakeup_new ", CP_KERNEL_WAKEUP},
	{" sched_migrate_task ", CP_KERNEL_MIGRATE},
	{" task_newtask ", CP_KERNEL_NEW_TASK},
	{" sched_process_fork ", CP_KERNEL_FORK},
	{" sched_process_exec ", CP_KERNEL_EXEC},
	{" sched_process_exit ", CP_KERNEL_EXIT},
	{" lttng_statedump_process_state ", CP_KERNEL_LISTED},
	{" block_rq_complete block_bio_complete ", CP_KERNEL_DISK_DONE},
	{" net_dev_queue inet_sock_local_out ", CP_KERNEL_PACKET_OUT},
	{" net_if_receive_skb netif_receive_skb inet_sock_local_in ", CP_KERNEL_PACKET_IN},
	{" exit_syscall ", CP_KERNEL_SYSCALL_EXIT},
};

/* Each is followed by _entry or _exit. */
static const struct {
	const char *names;
	cp_interrupt interrupt;
	gboolean is_soft;
} interrupts[] = {
	{" irq_softirq softirq ", CP_INTERRUPT_OTHER, TRUE},
	{" timer_hrtimer_expire hrtimer_expire timer_expire local_timer "
	 "x86_irq_vectors_local_timer ",
	 CP_INTERRUPT_TIMER, FALSE},
	{" irq_handler ipi reschedule call_function call_function_single irq_work "
	 "x86_irq_vectors_reschedule x86_irq_vectors_call_function "
	 "x86_irq_vectors_call_function_single x86_irq_vectors_irq_work ",
	 CP_INTERRUPT_OTHER, FALSE},
};

static const struct {
	const char *names;
	cp_syscall_kind kind;
	gboolean is_for_sockets;
	const char *object_field;
} syscalls[] = {
	{" write writev ", CP_SYSCALL_SEND, FALSE, "fd"},
	{" sendfile sendfile64 ", CP_SYSCALL_SEND, FALSE, "out_fd"},
	{" send sendto sendmsg sendmmsg ", CP_SYSCALL_SEND, TRUE, "fd"},
	{" read readv ", CP_SYSCALL_RECEIVE, FALSE, "fd"},
	{" recv recvfrom recvmsg recvmmsg ", CP_SYSCALL_RECEIVE, TRUE, "fd"},
	{" poll ppoll ", CP_SYSCALL_POLL, FALSE, "nfds"},
	{SELECTS, CP_SYSCALL_POLL, FALSE, "n"},
	{" epoll_wait epoll_pwait epoll_pwait2 ", CP_SYSCALL_EPOLL, FALSE, "epfd"},
	{" accept accept4 ", CP_SYSCALL_ACCEPT, TRUE, "fd"},
	{" connect ", CP_SYSCALL_CONNECT, TRUE, "fd"},
	{" open openat openat2 ", CP_SYSCALL_OPEN, FALSE, NULL},
	{" dup ", CP_SYSCALL_DUPLICATE, FALSE, "fildes"},
	{" dup2 dup3 ", CP_SYSCALL_DUPLICATE, FALSE, "oldfd"},
	{" close ", CP_SYSCALL_CLOSE, FALSE, "fd"},
	{" futex futex_wait futex_wake ", CP_SYSCALL_FUTEX, FALSE, "uaddr"},
	/* No tracer records its futexes, so the address of their list stands for them. */
	{" futex_waitv ", CP_SYSCALL_FUTEX, FALSE, "waiters"},
	{" nanosleep clock_nanosleep ", CP_SYSCALL_SLEEP, FALSE, NULL},
	{" wait4 waitid waitpid ", CP_SYSCALL_WAIT_CHILD, FALSE, NULL},
	{" exit exit_group ", CP_SYSCALL_EXIT, FALSE, NULL},
};

static const char *const counting_syscalls =
	" poll ppoll select pselect6 epoll_wait epoll_pwait epoll_pwait2 io_getevents io_pgetevents ";

/* The first match counts. LTTng before 2.6 named an entry `sys_read`. */
static const struct {
	const char *prefix;
	cp_kernel_event_kind kind;
} syscall_prefixes[] = {
	{"syscall_entry_", CP_KERNEL_SYSCALL_ENTRY}, {"syscall_exit_", CP_KERNEL_SYSCALL_EXIT},
	{"sys_enter_", CP_KERNEL_SYSCALL_ENTRY},     {"sys_exit_", CP_KERNEL_SYSCALL_EXIT},
	{"sys_", CP_KERNEL_SYSCALL_ENTRY},
};

static gboolean is_among(const char *name, size_t length, const char *names)
{
	g_autofree char *word = g_strdup_printf(" %.*s ", (int)length, name);

	return strstr(names, word) != NULL;
}

static cp_event_meaning syscall_meaning(cp_kernel_event_kind kind, const char *name)
{
	cp_event_meaning meaning = {.kind = kind, .syscall.kind = CP_SYSCALL_OTHER};
	/* On 32-bit machines, a call that takes a time has a name for each width of it. */
	const gboolean has_width =
		g_str_has_suffix(name, "_time64") || g_str_has_suffix(name, "_time32");
	const size_t length = strlen(name) - (has_width ? strlen("_time64") : 0);

	meaning.syscall.name = g_intern_string(name);
	meaning.syscall.counts_events = is_among(name, length, counting_syscalls);
	meaning.syscall.counts_messages = is_among(name, length, " sendmmsg recvmmsg ");
	meaning.takes_sets = is_among(name, length, SELECTS);
	for (size_t index = 0; index < G_N_ELEMENTS(syscalls); index++) {
		if (is_among(name, length, syscalls[index].names)) {
			meaning.syscall.kind = syscalls[index].kind;
			meaning.syscall.is_for_sockets = syscalls[index].is_for_sockets;
			meaning.object_field = syscalls[index].object_field;
		}
	}
	return meaning;
}

static cp_event_meaning interrupt_meaning(cp_kernel_event_kind kind, const char *name)
{
	size_t stem_length = strrchr(name, '_') - name;

	for (size_t index = 0; index < G_N_ELEMENTS(interrupts); index++) {
		if (is_among(name, stem_length, interrupts[index].names)) {
			return (cp_event_meaning){
				.kind = kind,
				.interrupt = interrupts[index].interrupt,
				.is_soft_interrupt = interrupts[index].is_soft,
			};
		}
	}
	return (cp_event_meaning){0};
}

cp_event_meaning cp_event_meaning_of(const char *name)
{
	const char *colon = strchr(name, ':');

	/* The numbers of raw system calls depend on an architecture that the event does not name.
	 */
	if (g_str_has_prefix(name, "raw_syscalls:")) {
		return (cp_event_meaning){0};
	}
	name = colon ? colon + 1 : name;
	name += g_str_has_prefix(name, "compat_") ? strlen("compat_") : 0;

	for (size_t index = 0; index < G_N_ELEMENTS(tracepoints); index++) {
		if (is_among(name, strlen(name), tracepoints[index].names)) {
			return (cp_event_meaning){.kind = tracepoints[index].kind};
		}
	}
	for (size_t index = 0; index < G_N_ELEMENTS(syscall_prefixes); index++) {
		const char *prefix = syscall_prefixes[index].prefix;

		if (g_str_has_prefix(name, prefix)) {
			return syscall_meaning(syscall_prefixes[index].kind, name + strlen(prefix));
		}
	}
	if (g_str_has_suffix(name, "_entry")) {
		return interrupt_meaning(CP_KERNEL_INTERRUPT_ENTRY, name);
	}
	if (g_str_has_suffix(name, "_exit")) {
		return interrupt_meaning(CP_KERNEL_INTERRUPT_EXIT, name);
	}
	return (cp_event_meaning){0};
}
