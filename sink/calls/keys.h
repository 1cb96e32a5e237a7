/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/stacks.h"

/* Between this many and twice as many of the latest values of a key are remembered. */
#define CP_KEY_GENERATION 2000000

/*
 * Ties events that carry the same value in a declared field, such as a request's id or a pointer.
 * The first is the origin, and the later ones become links under it. A thread that takes a value
 * over from another then works for that origin, until it meets another value.
 */
typedef struct cp_keys cp_keys;

/* Each declaration lists, with commas, the names of one key: FIELD or EVENT.FIELD. */
cp_keys *cp_keys_new(const char *const *declarations);
void cp_keys_free(cp_keys *keys);

void cp_keys_declare(cp_keys *keys, cp_event_class *class);

/* Counts an event on its stack and, if its key has an origin, under that. */
void cp_keys_note(cp_keys *keys, cp_stack *stack, const cp_event *event,
		  const cp_occurrence *occurrence);

/* Forgets the values and the event classes. */
void cp_keys_end_timeline(cp_keys *keys);

/* Whether the event has a field that was declared as a key. */
gboolean cp_keys_apply_to(cp_keys *keys, const cp_event *event);

/* A declaration that no event matched, or NULL. */
const char *cp_keys_find_unused(const cp_keys *keys);
