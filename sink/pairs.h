/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/event.h"

typedef enum {
	CP_PAIR_NONE,
	CP_PAIR_ENTRY,
	CP_PAIR_EXIT,
} cp_pair_side;

/*
 * Whether a word of an event's name makes it an entry or an exit: `entry` or `enter` goes with
 * `exit` or `leave`, and `begin` or `start` with `end`, `stop` or `done`. Unless it is neither,
 * sets `stem` to new text that is the same for an entry and its exit.
 */
cp_pair_side cp_pair_side_of(const char *event_name, char **stem);

/* The same for a class, whose format may have said which it is. */
cp_pair_side cp_pair_side_of_class(const cp_event_class *class, char **stem);

/* The entries that await their exits, in each thread. */
typedef struct cp_pairs cp_pairs;

typedef struct {
	int64_t begin_ns;
	/* Time inside nested pairs of the same column, which has been counted already. */
	int64_t nested_ns;
	size_t column;
	/* The caller's. */
	void *tag;
} cp_pair;

cp_pairs *cp_pairs_new(void);
void cp_pairs_free(cp_pairs *pairs);

/* `kind` is a number for the stem. */
void cp_pairs_enter(cp_pairs *pairs, const cp_event *event, size_t kind, size_t column, void *tag);
/* Takes the latest entry of this kind in the event's thread. FALSE if there is none. */
gboolean cp_pairs_leave(cp_pairs *pairs, const cp_event *event, size_t kind, cp_pair *pair);
