/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/symbols.h"
#include "sink/calls/tree.h"
#include "sink/window.h"

/* A deeper stack is taken for one whose exits are missing, and is emptied. */
#define CP_STACK_MAX_DEPTH 100000

/* The call stack of every thread, and what each open window has seen of them. */
typedef struct cp_stacks cp_stacks;
typedef struct cp_stack cp_stack;

/* A call that begins, or an event that happens. */
typedef struct {
	guint32 routine;
	/* These two are 0 where the trace has none. */
	uint64_t address;
	uint64_t return_address;
	double weight;
} cp_occurrence;

cp_stacks *cp_stacks_new(cp_call_tree *tree, cp_symbols *symbols);
void cp_stacks_free(cp_stacks *stacks);

void cp_stacks_open_window(cp_stacks *stacks, const cp_window *window);
/* The caller owns the sample. Calls that are still running count up to `end_ns`. */
cp_call_sample cp_stacks_close_window(cp_stacks *stacks, const cp_window *window, int64_t end_ns);

/* Empties the stacks of a process, or all of them for CP_UNKNOWN. */
void cp_stacks_empty(cp_stacks *stacks, int64_t pid, int64_t time_ns);
/* No window may be open. */
void cp_stacks_forget_threads(cp_stacks *stacks);

/* The stack of the event's thread, with its time counted up to the event. */
cp_stack *cp_stacks_advance(cp_stacks *stacks, const cp_event *event);
cp_address_space *cp_stack_space(const cp_stack *stack);

/* Drops the calls that a longjmp or a lost exit left above the caller, where that can be told. */
void cp_stack_enter(cp_stack *stack, const cp_occurrence *call);
/*
 * Leaves the innermost call of a routine and all above it, or nothing if there is none. CP_ROOT
 * stands for whichever function is innermost.
 */
void cp_stack_leave(cp_stack *stack, guint32 routine);

/* Counts an event in the running call, and returns its node. */
guint32 cp_stack_note(cp_stack *stack, const cp_occurrence *event);
/* Counts an event as a link, and returns that node. */
guint32 cp_stack_link(cp_stack *stack, const cp_call_node *link, double weight);
/* What the thread does from now on hangs from this node; CP_ROOT ends that. */
void cp_stack_work_for(cp_stack *stack, guint32 node);
guint32 cp_stack_employer(const cp_stack *stack);

void cp_stacks_warn(const cp_stacks *stacks, cp_warnings *warnings);
