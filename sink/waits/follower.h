/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/kernel/scheduler.h"
#include "sink/observer.h"
#include "sink/waits/history.h"

/* Keeps the timelines that the open windows need, and knows whose path each window is. */
typedef struct cp_follower cp_follower;

cp_follower *cp_follower_new(void);
void cp_follower_free(cp_follower *follower);

const cp_scheduler *cp_follower_scheduler(const cp_follower *follower);
const cp_history *cp_follower_history(const cp_follower *follower);

void cp_follower_declare(cp_follower *follower, cp_event_class *class);
/* Returns whether this was a kernel event that timelines are made of. */
gboolean cp_follower_event(cp_follower *follower, const cp_event *event);
void cp_follower_loss(cp_follower *follower, const cp_loss *loss);
void cp_follower_restart(cp_follower *follower);

/* History is kept for a window that a thread began, and for any other if `is_wanted`. */
void cp_follower_begin(cp_follower *follower, const cp_window *window, gboolean is_wanted);

/*
 * Borrows the thread that began an open window, or NULL. If that has exited, as a `mark` command
 * does, it is the thread that is ending the window: its path leads back through the work.
 */
cp_thread *cp_follower_owner(const cp_follower *follower, const cp_window *window);

void cp_follower_close(cp_follower *follower, const cp_window *window);

/* Keeps the history since `time_ns`, whatever windows are open, until all holds are released. */
void cp_follower_hold(cp_follower *follower, int64_t time_ns);
void cp_follower_release(cp_follower *follower);
