/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/kernel/event.h"

/* What an event's name says of it. */
typedef struct {
	cp_kernel_event_kind kind;
	cp_interrupt interrupt;
	/* A soft interrupt has its kind in a field. */
	gboolean is_soft_interrupt;
	cp_syscall syscall;
	/* The field that holds a system call's object, or NULL. */
	const char *object_field;
	/* Whether that only bounds the descriptors, which come as sets of bits. */
	gboolean takes_sets;
} cp_event_meaning;

/* `name` is LTTng's, or perf's and ftrace's with or without the `system:` before it. */
cp_event_meaning cp_event_meaning_of(const char *name);
