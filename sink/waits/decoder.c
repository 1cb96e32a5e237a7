/* SPDX-License-Identifier: MIT */
#include "sink/waits/decoder.h"

#include <string.h>

#include "sink/waits/names.h"

/* From the kernel's trace_flag_type: a hard interrupt, a soft one, or a non-maskable one. */
#define INTERRUPT_FLAGS (0x08 | 0x10 | 0x40)
#define MESSAGE_PEEK 0x02

/* What is learnt from the first event of a class. */
typedef struct {
	gboolean is_known;
	cp_event_meaning meaning;
	/* perf and ftrace call a thread `pid`, and have `common_` fields in each event. */
	gboolean has_kernel_names;
	gboolean has_tid_context;
	gboolean has_pid_context;
	/* What all events of the class start from. */
	cp_kernel_event blank;
} class_plan;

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
	decoder->plans = g_array_new(FALSE, TRUE, sizeof(class_plan));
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

static const class_plan *plan_for(cp_kernel_decoder *decoder, const cp_event *event)
{
	size_t index = event->class->index;
	class_plan *plan;

	if (index >= decoder->plans->len) {
		g_array_set_size(decoder->plans, index + 1);
	}
	plan = &g_array_index(decoder->plans, class_plan, index);
	if (!plan->is_known && event->class->trace->tracer != CP_TRACER_LTTNG_UST) {
		plan->meaning = cp_event_meaning_of(event->class->name);
		plan->has_kernel_names = cp_event_field(event, "common_pid") != NULL ||
					 cp_event_field(event, "perf_tid") != NULL;
		plan->has_tid_context = cp_event_context(event, "tid") != NULL;
		plan->has_pid_context = cp_event_context(event, "pid") != NULL;
		plan->blank = (cp_kernel_event){
			.kind = plan->meaning.kind,
			.host = event->class->trace->host,
			.tid = CP_NO_ID,
			.pid = CP_NO_ID,
			.subject_tid = CP_NO_ID,
			.subject_pid = CP_NO_ID,
		};
	}
	plan->is_known = TRUE;
	return plan;
}

static int64_t either_id(const cp_event *event, const char *name, const char *other_name)
{
	const cp_field *field = cp_event_field(event, name);

	return cp_field_integer(field ? field : cp_event_field(event, other_name), CP_NO_ID);
}

/* Only ids of the root namespace will do: they have to match those in sched_switch. */
static void read_author(cp_kernel_event *decoded, const class_plan *plan, const cp_event *event)
{
	if (plan->has_kernel_names) {
		decoded->tid = either_id(event, "common_pid", "perf_tid");
		if (cp_event_integer(event, "perf_tid", CP_NO_ID) == decoded->tid) {
			decoded->pid = cp_event_integer(event, "perf_pid", CP_NO_ID);
		}
		decoded->is_in_interrupt =
			(cp_event_integer(event, "common_flags", 0) & INTERRUPT_FLAGS) != 0;
	}
	if (plan->has_tid_context) {
		decoded->tid = cp_field_integer(cp_event_context(event, "tid"), CP_NO_ID);
	}
	if (plan->has_pid_context) {
		decoded->pid = cp_field_integer(cp_event_context(event, "pid"), CP_NO_ID);
	}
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

static void read_interrupt(cp_kernel_event *decoded, const cp_event_meaning *meaning,
			   const cp_event *event)
{
	decoded->is_soft_interrupt = meaning->is_soft_interrupt;
	decoded->interrupt = meaning->interrupt;
	if (meaning->is_soft_interrupt) {
		decoded->interrupt = soft_interrupt_of(cp_event_integer(event, "vec", -1));
	} else if (is_disk_handler(cp_event_string(event, "name"))) {
		decoded->interrupt = CP_INTERRUPT_DISK;
	}
}

/* LTTng has an IPv4 address as 4 bytes, and an IPv6 address as 8 words. */
static cp_address read_address(const cp_field *parts, const cp_field *port)
{
	cp_address end = {.port = (uint16_t)cp_field_integer(port, 0)};
	size_t count = cp_field_length(parts);

	for (size_t index = 0; index < count; index++) {
		int64_t part = cp_field_integer(cp_field_element(parts, index), 0);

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

static void read_packet(cp_kernel_decoder *decoder, const cp_event *event)
{
	const cp_field *network = cp_event_field(event, "network_header");
	const cp_field *tcp =
		network ? cp_field_member(network, "transport_header") : cp_event_payload(event);
	const cp_field *sequence = cp_field_member(tcp, "seq");
	cp_packet *packet = &decoder->packet;

	*packet = (cp_packet){
		.is_identified = sequence != NULL,
		.sequence = (uint32_t)cp_field_integer(sequence, 0),
		.acknowledgement = (uint32_t)cp_field_integer(cp_field_member(tcp, "ack_seq"), 0),
		.flags = (uint32_t)cp_field_integer(cp_field_member(tcp, "flags"), 0),
	};
	/* Without headers, only loopback can be followed: there a packet keeps its buffer. */
	if (!network && g_strcmp0(cp_event_string(event, "name"), "lo") == 0) {
		uint64_t buffer = (uint64_t)cp_event_integer(event, "skbaddr", 0);

		packet->is_identified = TRUE;
		packet->sequence = (uint32_t)buffer;
		packet->acknowledgement = (uint32_t)(buffer >> 32);
	} else if (decoder->for_messages && packet->is_identified) {
		packet->source = read_address(cp_field_member(network, "saddr"),
					      cp_field_member(tcp, "source_port"));
		packet->destination = read_address(cp_field_member(network, "daddr"),
						   cp_field_member(tcp, "dest_port"));
	}
	decoder->decoded.packet = packet;
}

static void read_syscall_entry(cp_kernel_decoder *decoder, const cp_event_meaning *meaning,
			       const cp_event *event)
{
	cp_syscall *syscall = &decoder->decoded.syscall;

	*syscall = meaning->syscall;
	if (meaning->object_field && (decoder->for_messages || syscall->kind == CP_SYSCALL_FUTEX)) {
		syscall->object = cp_event_integer(event, meaning->object_field, CP_NO_ID);
	}
	if (decoder->for_messages && syscall->kind == CP_SYSCALL_OPEN) {
		decoder->decoded.path = cp_event_string(event, "filename");
	}
	/* A peek waits as a poll does, and consumes nothing. */
	if (decoder->for_messages && syscall->kind == CP_SYSCALL_RECEIVE &&
	    syscall->is_for_sockets && (cp_event_integer(event, "flags", 0) & MESSAGE_PEEK)) {
		*syscall = (cp_syscall){.kind = CP_SYSCALL_POLL, .object = 1};
	}
}

static void read_threads(cp_kernel_event *decoded, const class_plan *plan, const cp_event *event)
{
	if (decoded->kind == CP_KERNEL_SWITCH) {
		decoded->tid = either_id(event, "prev_tid", "prev_pid");
		decoded->name = cp_event_string(event, "prev_comm");
		decoded->departure = departure_of(cp_event_integer(event, "prev_state", 0));
		decoded->subject_tid = either_id(event, "next_tid", "next_pid");
		decoded->subject_name = cp_event_string(event, "next_comm");
	} else if (decoded->kind == CP_KERNEL_FORK) {
		decoded->tid = either_id(event, "parent_tid", "parent_pid");
		decoded->subject_tid = either_id(event, "child_tid", "child_pid");
		decoded->subject_name = cp_event_string(event, "child_comm");
		if (!plan->has_kernel_names) {
			decoded->subject_pid = cp_event_integer(event, "child_pid", CP_NO_ID);
		}
	} else if (decoded->kind == CP_KERNEL_LISTED) {
		decoded->subject_tid = cp_event_integer(event, "tid", CP_NO_ID);
		decoded->subject_pid = cp_event_integer(event, "pid", CP_NO_ID);
		decoded->subject_parent_pid = cp_event_integer(event, "ppid", CP_NO_ID);
		decoded->subject_name = cp_event_string(event, "name");
	} else {
		decoded->subject_tid = either_id(event, "tid", "pid");
		decoded->subject_name = cp_event_string(event, "comm");
	}
}

static void read_payload(cp_kernel_decoder *decoder, const class_plan *plan, const cp_event *event)
{
	cp_kernel_event *decoded = &decoder->decoded;

	switch (decoded->kind) {
	case CP_KERNEL_SWITCH:
	case CP_KERNEL_WAKING:
	case CP_KERNEL_WAKEUP:
	case CP_KERNEL_FORK:
	case CP_KERNEL_LISTED:
		read_threads(decoded, plan, event);
		break;
	case CP_KERNEL_EXEC:
		decoded->path = cp_event_string(event, "filename");
		break;
	case CP_KERNEL_INTERRUPT_ENTRY:
		read_interrupt(decoded, &plan->meaning, event);
		break;
	case CP_KERNEL_PACKET_OUT:
	case CP_KERNEL_PACKET_IN:
		read_packet(decoder, event);
		break;
	case CP_KERNEL_SYSCALL_ENTRY:
		read_syscall_entry(decoder, &plan->meaning, event);
		break;
	case CP_KERNEL_SYSCALL_EXIT:
		decoded->syscall = plan->meaning.syscall;
		decoded->result = decoder->for_messages ? cp_event_integer(event, "ret", -1) : 0;
		break;
	default:
		break;
	}
}

const cp_kernel_event *cp_kernel_decode(cp_kernel_decoder *decoder, const cp_event *event)
{
	const class_plan *plan = plan_for(decoder, event);

	if (plan->meaning.kind == CP_KERNEL_IGNORED || event->time_ns == CP_NO_TIME) {
		return NULL;
	}
	decoder->decoded = plan->blank;
	decoder->decoded.time_ns = event->time_ns;
	decoder->decoded.cpu = cp_event_cpu(event);
	read_author(&decoder->decoded, plan, event);
	read_payload(decoder, plan, event);
	return &decoder->decoded;
}
