/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What the kernel did, in the same terms whichever tracer recorded it. */

/* A CPU, process, thread or descriptor that the event does not name. */
#define CP_NO_ID (-1)

typedef enum {
	CP_KERNEL_IGNORED,
	CP_KERNEL_SWITCH,
	/* sched_waking fires on the waker's CPU; sched_wakeup follows, perhaps on another. */
	CP_KERNEL_WAKING,
	CP_KERNEL_WAKEUP,
	/* A thread goes to the queue of another CPU. */
	CP_KERNEL_MIGRATE,
	/* It comes before a fork, and says whether the child is a thread. */
	CP_KERNEL_NEW_TASK,
	CP_KERNEL_FORK,
	CP_KERNEL_EXEC,
	CP_KERNEL_EXIT,
	/* A thread that the state dump lists. */
	CP_KERNEL_LISTED,
	CP_KERNEL_INTERRUPT_ENTRY,
	CP_KERNEL_INTERRUPT_EXIT,
	CP_KERNEL_DISK_DONE,
	CP_KERNEL_PACKET_OUT,
	CP_KERNEL_PACKET_IN,
	CP_KERNEL_SYSCALL_ENTRY,
	CP_KERNEL_SYSCALL_EXIT,
} cp_kernel_event_kind;

typedef enum {
	CP_LEAVES_RUNNABLE,
	CP_LEAVES_ASLEEP,
	CP_LEAVES_UNINTERRUPTIBLE,
	CP_LEAVES_DEAD,
} cp_departure;

typedef enum {
	CP_INTERRUPT_OTHER,
	CP_INTERRUPT_TIMER,
	CP_INTERRUPT_DISK,
	CP_INTERRUPT_NETWORK,
} cp_interrupt;

/* System calls, grouped by what they say of a wait or a message. */
typedef enum {
	CP_SYSCALL_NONE,
	CP_SYSCALL_OTHER,
	CP_SYSCALL_SEND,
	CP_SYSCALL_RECEIVE,
	CP_SYSCALL_POLL,
	CP_SYSCALL_EPOLL,
	CP_SYSCALL_ACCEPT,
	CP_SYSCALL_CONNECT,
	CP_SYSCALL_OPEN,
	CP_SYSCALL_DUPLICATE,
	CP_SYSCALL_CLOSE,
	CP_SYSCALL_FUTEX,
	CP_SYSCALL_SLEEP,
	CP_SYSCALL_WAIT_CHILD,
	CP_SYSCALL_EXIT,
} cp_syscall_kind;

typedef struct {
	cp_syscall_kind kind;
	/* Whether the call only takes sockets, as sendto does and write does not. */
	unsigned is_for_sockets : 1;
	/* Whether it returns how many things happened, as poll does. */
	unsigned counts_events : 1;
	/* Whether it returns a number of messages and not of bytes, as sendmmsg does. */
	unsigned counts_messages : 1;
	/* Of a select whose sets are not traced: its highest descriptor plus one. Else 0. */
	int32_t descriptor_limit;
	/* The descriptor; the number of them for a poll, if known; the address of a futex. */
	int64_t object;
	/* Interned, or NULL. */
	const char *name;
} cp_syscall;

/* Whether it waits for whoever comes next, as a server does between requests. */
gboolean cp_syscall_is_poll(const cp_syscall *syscall);

/* One end of a TCP connection. An IPv4 address is kept in its IPv6 form. */
typedef struct {
	uint8_t address[16];
	uint16_t port;
} cp_address;

typedef struct {
	/* Whether it has TCP's three numbers, or others that stand for them. Ports may be 0 even
	 * so. */
	gboolean is_identified;
	uint32_t sequence;
	uint32_t acknowledgement;
	uint32_t flags;
	cp_address source;
	cp_address destination;
} cp_packet;

typedef struct {
	cp_kernel_event_kind kind;
	int64_t time_ns;
	size_t host;
	const char *hostname;
	/* Whether its time can be compared with those of the other hosts that say so. */
	gboolean has_common_clock;
	int64_t cpu;
	/* Who was on the CPU, where the tracer records it. */
	int64_t tid;
	int64_t pid;
	/* perf and ftrace say so on each event, even if interrupts are not traced. */
	gboolean is_in_interrupt;

	/* The thread that is switched in, woken, forked, listed or ending. */
	int64_t subject_tid;
	int64_t subject_pid;
	int64_t subject_parent_pid;
	const char *subject_name;
	/* The CPU that it is to wait for. */
	int64_t subject_cpu;
	/* Of a new task: whether it joins the process of its maker. */
	gboolean is_thread;

	/* The thread that a switch takes off the CPU has `tid`. */
	const char *name;
	cp_departure departure;

	cp_interrupt interrupt;
	gboolean is_soft_interrupt;
	cp_syscall syscall;
	int64_t result;
	/* The file that is opened or executed. */
	const char *path;
	const cp_packet *packet;
} cp_kernel_event;

/* Whether the event is the exit of a system call that gave up at its timeout, if it slept. */
gboolean cp_kernel_event_is_timeout(const cp_kernel_event *event);

/* Equal for a packet as it is sent and as it is received. */
uint64_t cp_packet_key(const cp_packet *packet);

gboolean cp_address_is_loopback(const cp_address *end);
/* "10.0.0.2:5432" or "[2001:db8::1]:5432". */
char *cp_address_to_text(const cp_address *end);
