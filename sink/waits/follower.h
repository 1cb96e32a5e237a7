/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/kernel/scheduler.h"
#include "sink/observer.h"
#include "sink/waits/decoder.h"
#include "sink/waits/history.h"

/* Where the latest event happened, which is all that names a marker's thread without contexts. */
typedef struct {
	int64_t time_ns;
	size_t host;
	int64_t cpu;
	int64_t tid;
	gboolean is_from_user_space;
} cp_event_place;

/*
 * An observer that keeps the timelines that the open windows need, and knows whose path each window
 * is. Make it the first member of a larger structure, and replace the functions that must do more.
 */
typedef struct {
	cp_observer observer;
	cp_kernel_decoder *decoder;
	cp_scheduler *scheduler;
	cp_history *history;
	/* From each open window that needs history to the thread that began it, or to NULL. */
	GHashTable *owners;
	int64_t held_ns;
	size_t swept_size;
	gboolean has_timelines;
	cp_event_place latest;
} cp_follower;

/* Starts from zeros, and sets all but `event`, `window_begin`, `window_end` and `finish`. */
void cp_follower_init(cp_follower *follower);
void cp_follower_free(cp_observer *observer);

/* Returns whether this was a kernel event that timelines are made of. */
gboolean cp_follower_event(cp_follower *follower, const cp_event *event);
void cp_follower_loss(cp_observer *observer, const cp_loss *loss);
void cp_follower_restart(cp_observer *observer);

/* History is kept for a window that a thread began, and for any other if `is_wanted`. */
void cp_follower_begin(cp_follower *follower, const cp_window *window, gboolean is_wanted);

/*
 * Borrows the thread that began an open window, or NULL. If that has exited, as a `mark` command
 * does, it is the thread that is ending the window: its path leads back through the work.
 */
cp_thread *cp_follower_owner(const cp_follower *follower, const cp_window *window);

void cp_follower_close(cp_observer *observer, const cp_window *window);

/* Keeps the history since `time_ns`, whatever windows are open, until all holds are released. */
void cp_follower_hold(cp_follower *follower, int64_t time_ns);
void cp_follower_release(cp_follower *follower);

/*
 * Adds wait.running, wait.preempted, wait.timer, wait.disk, wait.network and wait.unknown, which
 * add up to a window's duration. It adds none where no thread began the window, or where the
 * trace has no scheduler events.
 */
cp_observer *cp_wait_columns_observer_new(void);
