/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/kernel/scheduler.h"
#include "sink/requests/activity.h"

/* Writes down the activity in kernel events. Hosts are numbered as cp_activity_host() does. */
typedef struct cp_recorder cp_recorder;

/* The activity outlives the recorder. */
cp_recorder *cp_recorder_new(cp_activity *activity);
void cp_recorder_free(cp_recorder *recorder);

cp_scheduler *cp_recorder_scheduler(const cp_recorder *recorder);

void cp_recorder_add(cp_recorder *recorder, const cp_kernel_event *event);
/* A user-space event of `thread`: a post, a take, a lock or an unlock. */
void cp_recorder_note(cp_recorder *recorder, cp_thread *thread, cp_action_kind kind,
		      int64_t time_ns, int64_t amount);
/* Whether actions are kept from now on, and whether the use of CPUs is counted. */
void cp_recorder_set_mode(cp_recorder *recorder, gboolean keeps_actions, gboolean is_in_period);

/* Ends all threads, as a new timeline needs. */
void cp_recorder_restart(cp_recorder *recorder, int64_t time_ns);
