/* SPDX-License-Identifier: MIT */
#include "sink/waits/decoder.h"

#include <string.h>

#include "sink/waits/names.h"

/* From the kernel's trace_flag_type: a hard interrupt, a soft one, or a non-maskable one. */
#define INTERRUPT_FLAGS (0x08 | 0x10 | 0x40)
#define MESSAGE_PEEK 0x02
/* CLONE_THREAD, which is the same on every architecture. */
#define MAKES_THREAD 0x10000

/* The fields that are read, by what they mean. */
typedef enum {
	AUTHOR_TID,
	PERF_TID,
	PERF_PID,
	COMMON_FLAGS,
	CONTEXT_TID,
	CONTEXT_PID,
	TID,
	NAME,
	STATE,
	SUBJECT_TID,
	SUBJECT_PID,
	SUBJECT_PARENT,
	SUBJECT_NAME,
	SUBJECT_CPU,
	PATH,
	VECTOR,
	OBJECT,
	READ_SET,
	FLAGS,
	RESULT,
	NETWORK_HEADER,
	SEQUENCE,
	ACKNOWLEDGEMENT,
	SOURCE_PORT,
	DESTINATION_PORT,
	BUFFER,
	FIELD_COUNT,
} kernel_field;

#define KIND(name) (1U << CP_KERNEL_##name)
#define ANY_KIND UINT_MAX
#define WAKE_UPS (KIND(WAKING) | KIND(WAKEUP))
#define PACKETS (KIND(PACKET_OUT) | KIND(PACKET_IN))

/* perf and ftrace call a thread `pid`, and have `common_` fields in each event. */
static const struct {
	unsigned kinds;
	kernel_field field;
	const char *name;
	const char *other_name;
} field_names[] = {
	{ANY_KIND, AUTHOR_TID, "common_pid", "perf_tid"},
	{ANY_KIND, PERF_TID, "perf_tid", NULL},
	{ANY_KIND, PERF_PID, "perf_pid", NULL},
	{ANY_KIND, COMMON_FLAGS, "common_flags", NULL},
	{KIND(SWITCH), TID, "prev_tid", "prev_pid"},
	{KIND(SWITCH), NAME, "prev_comm", NULL},
	{KIND(SWITCH), STATE, "prev_state", NULL},
	{KIND(SWITCH), SUBJECT_TID, "next_tid", "next_pid"},
	{KIND(SWITCH), SUBJECT_NAME, "next_comm", NULL},
	{KIND(NEW_TASK), SUBJECT_TID, "pid", NULL},
	{KIND(NEW_TASK), FLAGS, "clone_flags", NULL},
	{KIND(FORK), TID, "parent_tid", "parent_pid"},
	{KIND(FORK), SUBJECT_TID, "child_tid", "child_pid"},
	{KIND(FORK), SUBJECT_PID, "child_pid", NULL},
	{KIND(FORK), SUBJECT_NAME, "child_comm", NULL},
	{KIND(LISTED), SUBJECT_TID, "tid", NULL},
	{KIND(LISTED), SUBJECT_PID, "pid", NULL},
	{KIND(LISTED), SUBJECT_PARENT, "ppid", NULL},
	{KIND(LISTED), SUBJECT_NAME, "name", NULL},
	{KIND(WAKEUP) | KIND(MIGRATE), SUBJECT_CPU, "target_cpu", "dest_cpu"},
	{KIND(SYSCALL_EXIT), RESULT, "ret", NULL},
	{WAKE_UPS | KIND(MIGRATE), SUBJECT_TID, "tid", "pid"},
	{WAKE_UPS, SUBJECT_NAME, "comm", NULL},
	{KIND(EXEC), PATH, "filename", NULL},
	{KIND(INTERRUPT_ENTRY), VECTOR, "vec", NULL},
	{KIND(INTERRUPT_ENTRY) | PACKETS, NAME, "name", NULL},
	{PACKETS, NETWORK_HEADER, "network_header", NULL},
	{PACKETS, SEQUENCE, "seq", NULL},
	{PACKETS, ACKNOWLEDGEMENT, "ack_seq", NULL},
	{PACKETS, FLAGS, "flags", NULL},
	{PACKETS, SOURCE_PORT, "source_port", NULL},
	{PACKETS, DESTINATION_PORT, "dest_port", NULL},
	{PACKETS, BUFFER, "skbaddr", NULL},
};

typedef struct {
	cp_event_meaning meaning;
	cp_slot slots[FIELD_COUNT];
} kernel_class;

struct cp_kernel_decoder {
	gboolean for_messages;
	GArray *plans;
	cp_kernel_event decoded;
	cp_packet packet;
};

cp_kernel_decoder *cp_kernel_decoder_new(gboolean for_messages)
{
	cp_kernel_decoder *decoder = g_new0(cp_kernel_decoder, 1);

	decoder->for_messages = for_messages;
	decoder->plans = g_array_new(FALSE, TRUE, sizeof(kernel_class));
	return decoder;
}

void cp_kernel_decoder_free(cp_kernel_decoder *decoder)
{
	if (decoder) {
		g_array_unref(decoder->plans);
		g_free(decoder);
	}
}

void cp_kernel_decoder_restart(cp_kernel_decoder *decoder)
{
	g_array_set_size(decoder->plans, 0);
}

static gboolean reads_object(const cp_kernel_decoder *decoder, const cp_syscall *syscall)
{
	return decoder->for_messages || syscall->kind == CP_SYSCALL_FUTEX ||
	       syscall->kind == CP_SYSCALL_POLL;
}

static void request_syscall(const cp_kernel_decoder *decoder, kernel_class *plan,
			    cp_event_class *class)
{
	const cp_syscall *syscall = &plan->meaning.syscall;
	const gboolean is_entry = plan->meaning.kind == CP_KERNEL_SYSCALL_ENTRY;

	if (is_entry && reads_object(decoder, syscall)) {
		plan->slots[OBJECT] = cp_event_class_request(class, plan->meaning.object_field);
	}
	if (is_entry && plan->meaning.takes_sets) {
		plan->slots[READ_SET] = cp_event_class_request(class, "readfds");
	}
	if (!decoder->for_messages) {
		return;
	}
	if (is_entry && syscall->kind == CP_SYSCALL_OPEN) {
		plan->slots[PATH] = cp_event_class_request(class, "filename");
	} else if (is_entry && syscall->kind == CP_SYSCALL_RECEIVE && syscall->is_for_sockets) {
		plan->slots[FLAGS] = cp_event_class_request(class, "flags");
	}
}

void cp_kernel_decoder_declare(cp_kernel_decoder *decoder, cp_event_class *class)
{
	kernel_class plan = {0};

	if (class->trace->tracer != CP_TRACER_LTTNG_UST) {
		plan.meaning = cp_event_meaning_of(class->name);
	}
	if (plan.meaning.kind != CP_KERNEL_IGNORED) {
		for (size_t index = 0; index < G_N_ELEMENTS(field_names); index++) {
			cp_slot *slot = &plan.slots[field_names[index].field];

			if (field_names[index].kinds & (1U << plan.meaning.kind)) {
				*slot = cp_event_class_request(class, field_names[index].name);
				*slot = *slot ? *slot
					      : cp_event_class_request(
							class, field_names[index].other_name);
			}
		}
		plan.slots[CONTEXT_TID] = cp_event_class_request_context(class, "tid");
		plan.slots[CONTEXT_PID] = cp_event_class_request_context(class, "pid");
		request_syscall(decoder, &plan, class);
	}
	g_array_set_size(decoder->plans, MAX(decoder->plans->len, class->index + 1));
	g_array_index(decoder->plans, kernel_class, class->index) = plan;
}

/* Only ids of the root namespace will do: they have to match those in sched_switch. */
static void read_author(cp_kernel_event *decoded, const cp_slot *slots, const cp_event *event)
{
	if (slots[AUTHOR_TID]) {
		decoded->tid = cp_event_integer(event, slots[AUTHOR_TID], CP_NO_ID);
		if (cp_event_integer(event, slots[PERF_TID], CP_NO_ID) == decoded->tid) {
			decoded->pid = cp_event_integer(event, slots[PERF_PID], CP_NO_ID);
		}
		decoded->is_in_interrupt =
			(cp_event_integer(event, slots[COMMON_FLAGS], 0) & INTERRUPT_FLAGS) != 0;
	}
	decoded->tid = cp_event_integer(event, slots[CONTEXT_TID], decoded->tid);
	decoded->pid = cp_event_integer(event, slots[CONTEXT_PID], decoded->pid);
}

/*
 * A preempted thread has one bit above 0xff, which moves between kernel versions. Below it, the
 * dead have 0x10 or 0x20 since Linux 4.14 and had 0x40 before; that now means parked, which only
 * the kernel's own threads are, and they come back as new ones.
 */
static cp_departure departure_of(int64_t state)
{
	if ((state & 0xff) == 0) {
		return CP_LEAVES_RUNNABLE;
	}
	if (state & 0x70) {
		return CP_LEAVES_DEAD;
	}
	return state & 0x02 ? CP_LEAVES_UNINTERRUPTIBLE : CP_LEAVES_ASLEEP;
}

static cp_interrupt soft_interrupt_of(int64_t vector)
{
	/* In the order of the kernel's enumeration, from HI_SOFTIRQ to HRTIMER_SOFTIRQ. */
	static const cp_interrupt kinds[] = {
		CP_INTERRUPT_OTHER,   CP_INTERRUPT_TIMER, CP_INTERRUPT_NETWORK,
		CP_INTERRUPT_NETWORK, CP_INTERRUPT_DISK,  CP_INTERRUPT_DISK,
		CP_INTERRUPT_OTHER,   CP_INTERRUPT_OTHER, CP_INTERRUPT_TIMER,
	};

	return (uint64_t)vector < G_N_ELEMENTS(kinds) ? kinds[vector] : CP_INTERRUPT_OTHER;
}

/* Disks that complete requests in their own handler, for traces without block events. */
static gboolean is_disk_handler(const char *name)
{
	return name && (g_str_has_prefix(name, "nvme") || g_str_has_prefix(name, "ahci") ||
			(g_str_has_prefix(name, "virtio") && strstr(name, "-req")));
}

static void read_interrupt(cp_kernel_event *decoded, const kernel_class *plan,
			   const cp_event *event)
{
	decoded->is_soft_interrupt = plan->meaning.is_soft_interrupt;
	decoded->interrupt = plan->meaning.interrupt;
	if (decoded->is_soft_interrupt) {
		decoded->interrupt =
			soft_interrupt_of(cp_event_integer(event, plan->slots[VECTOR], -1));
	} else if (is_disk_handler(cp_event_string(event, plan->slots[NAME]))) {
		decoded->interrupt = CP_INTERRUPT_DISK;
	}
}

/* LTTng has an IPv4 address as 4 bytes, and an IPv6 address as 8 words. */
static cp_address read_address(const cp_field *parts, const cp_field *port)
{
	cp_address end = {.port = (uint16_t)cp_field_integer(port, 0)};
	size_t count = cp_field_length(parts);

	for (size_t index = 0; index < count; index++) {
		int64_t part = cp_field_integer(&parts->elements[index], 0);

		if (count == 4) {
			end.address[10] = end.address[11] = 0xff;
			end.address[12 + index] = (uint8_t)part;
		} else if (count == 8) {
			end.address[2 * index] = (uint8_t)(part >> 8);
			end.address[2 * index + 1] = (uint8_t)part;
		}
	}
	return end;
}

/* A field of TCP's header, which some events have in their payload instead. */
static const cp_field *tcp_field(const cp_event *event, const cp_field *network, const char *name,
				 cp_slot slot)
{
	return network ? cp_field_member(cp_field_member(network, "transport_header"), name)
		       : cp_event_field(event, slot);
}

static void read_packet(cp_kernel_decoder *decoder, const cp_slot *slots, const cp_event *event)
{
	const cp_field *network = cp_event_field(event, slots[NETWORK_HEADER]);
	const cp_field *sequence = tcp_field(event, network, "seq", slots[SEQUENCE]);
	cp_packet *packet = &decoder->packet;

	*packet = (cp_packet){
		.is_identified = sequence != NULL,
		.sequence = (uint32_t)cp_field_integer(sequence, 0),
		.acknowledgement = (uint32_t)cp_field_integer(
			tcp_field(event, network, "ack_seq", slots[ACKNOWLEDGEMENT]), 0),
		.flags = (uint32_t)cp_field_integer(
			tcp_field(event, network, "flags", slots[FLAGS]), 0),
	};
	/* Without headers, only loopback can be followed: there a packet keeps its buffer. */
	if (!network && g_strcmp0(cp_event_string(event, slots[NAME]), "lo") == 0) {
		uint64_t buffer = (uint64_t)cp_event_integer(event, slots[BUFFER], 0);

		packet->is_identified = TRUE;
		packet->sequence = (uint32_t)buffer;
		packet->acknowledgement = (uint32_t)(buffer >> 32);
	} else if (decoder->for_messages && packet->is_identified) {
		packet->source =
			read_address(cp_field_member(network, "saddr"),
				     tcp_field(event, network, "source_port", slots[SOURCE_PORT]));
		packet->destination = read_address(
			cp_field_member(network, "daddr"),
			tcp_field(event, network, "dest_port", slots[DESTINATION_PORT]));
	}
	decoder->decoded.packet = packet;
}

/* LTTng has the bytes of a select's set. perf and ftrace have only its address. */
static void count_descriptors(cp_syscall *syscall, const cp_field *set)
{
	if (!set && syscall->object > 0) {
		syscall->descriptor_limit = (int32_t)MIN(syscall->object, INT32_MAX);
		syscall->object = CP_NO_ID;
	} else if (set) {
		syscall->object = 0;
		for (size_t index = 0; index < cp_field_length(set); index++) {
			syscall->object += __builtin_popcount(
				(uint8_t)cp_field_integer(&set->elements[index], 0));
		}
	}
}

static void read_syscall_entry(cp_kernel_decoder *decoder, const kernel_class *plan,
			       const cp_event *event)
{
	cp_syscall *syscall = &decoder->decoded.syscall;

	*syscall = plan->meaning.syscall;
	if (plan->meaning.object_field && reads_object(decoder, syscall)) {
		syscall->object = cp_event_integer(event, plan->slots[OBJECT], CP_NO_ID);
	}
	if (plan->meaning.takes_sets) {
		count_descriptors(syscall, cp_event_field(event, plan->slots[READ_SET]));
	}
	decoder->decoded.path = cp_event_string(event, plan->slots[PATH]);
	/* A peek waits as a poll does, and consumes nothing. */
	if (cp_event_integer(event, plan->slots[FLAGS], 0) & MESSAGE_PEEK) {
		*syscall =
			(cp_syscall){.kind = CP_SYSCALL_POLL, .object = 1, .name = syscall->name};
	}
}

static void read_threads(cp_kernel_event *decoded, const cp_slot *slots, const cp_event *event)
{
	const gboolean is_fork = decoded->kind == CP_KERNEL_FORK;

	decoded->subject_tid = cp_event_integer(event, slots[SUBJECT_TID], CP_NO_ID);
	decoded->subject_cpu = cp_event_integer(event, slots[SUBJECT_CPU], CP_NO_ID);
	decoded->subject_name = cp_event_string(event, slots[SUBJECT_NAME]);
	if (!is_fork || !slots[AUTHOR_TID]) {
		decoded->subject_pid = cp_event_integer(event, slots[SUBJECT_PID], CP_NO_ID);
	}
	if (is_fork || decoded->kind == CP_KERNEL_SWITCH) {
		decoded->tid = cp_event_integer(event, slots[TID], CP_NO_ID);
	}
	if (decoded->kind == CP_KERNEL_SWITCH) {
		decoded->name = cp_event_string(event, slots[NAME]);
		decoded->departure = departure_of(cp_event_integer(event, slots[STATE], 0));
	} else if (decoded->kind == CP_KERNEL_LISTED) {
		decoded->subject_parent_pid =
			cp_event_integer(event, slots[SUBJECT_PARENT], CP_NO_ID);
	}
}

static void read_payload(cp_kernel_decoder *decoder, const kernel_class *plan,
			 const cp_event *event)
{
	cp_kernel_event *decoded = &decoder->decoded;

	switch (decoded->kind) {
	case CP_KERNEL_SWITCH:
	case CP_KERNEL_WAKING:
	case CP_KERNEL_WAKEUP:
	case CP_KERNEL_MIGRATE:
	case CP_KERNEL_FORK:
	case CP_KERNEL_LISTED:
		read_threads(decoded, plan->slots, event);
		break;
	case CP_KERNEL_NEW_TASK:
		decoded->subject_tid = cp_event_integer(event, plan->slots[SUBJECT_TID], CP_NO_ID);
		decoded->is_thread =
			(cp_event_integer(event, plan->slots[FLAGS], 0) & MAKES_THREAD) != 0;
		break;
	case CP_KERNEL_EXEC:
		decoded->path = cp_event_string(event, plan->slots[PATH]);
		break;
	case CP_KERNEL_INTERRUPT_ENTRY:
		read_interrupt(decoded, plan, event);
		break;
	case CP_KERNEL_PACKET_OUT:
	case CP_KERNEL_PACKET_IN:
		read_packet(decoder, plan->slots, event);
		break;
	case CP_KERNEL_SYSCALL_ENTRY:
		read_syscall_entry(decoder, plan, event);
		break;
	case CP_KERNEL_SYSCALL_EXIT:
		decoded->syscall = plan->meaning.syscall;
		decoded->result = cp_event_integer(event, plan->slots[RESULT], -1);
		break;
	default:
		break;
	}
}

const cp_kernel_event *cp_kernel_decode(cp_kernel_decoder *decoder, const cp_event *event)
{
	const kernel_class *plan =
		&g_array_index(decoder->plans, kernel_class, event->class->index);

	if (plan->meaning.kind == CP_KERNEL_IGNORED || event->time_ns == CP_NO_TIME) {
		return NULL;
	}
	decoder->decoded = (cp_kernel_event){
		.kind = plan->meaning.kind,
		.time_ns = event->time_ns,
		.host = event->class->trace->host,
		.hostname = event->class->trace->hostname,
		.has_common_clock = event->class->trace->has_common_clock,
		.cpu = cp_event_cpu(event),
		.tid = CP_NO_ID,
		.pid = CP_NO_ID,
		.subject_tid = CP_NO_ID,
		.subject_pid = CP_NO_ID,
	};
	read_author(&decoder->decoded, plan->slots, event);
	read_payload(decoder, plan, event);
	return &decoder->decoded;
}
