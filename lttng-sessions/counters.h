/* SPDX-License-Identifier: MIT */
#pragma once

#include "lttng-sessions/profile.h"
#include "table/table.h"

/*
 * Counts, through perf_event_open(2), what happens in the programs that this thread starts. The
 * counters stay open from run to run, because closing one on a tracepoint can take 77 ms.
 */
typedef struct cp_counters cp_counters;

/* Opens those of the processor's counters that this machine has and this user may read. */
cp_counters *cp_counters_new(void);
void cp_counters_free(cp_counters *counters);

/* Adds the kernel's tracepoints that a rule names, LTTng's way or perf's. FALSE if none opened. */
gboolean cp_counters_add_tracepoints(cp_counters *counters, const cp_rule *rule);

size_t cp_counters_hardware_count(const cp_counters *counters);
size_t cp_counters_tracepoint_count(const cp_counters *counters);

void cp_counters_start(cp_counters *counters);
/* Puts the counts since the start in a reading. */
void cp_counters_stop(cp_counters *counters, cp_table *reading);

/*
 * The processor's few counters are shared in turns, so this scales a count to the whole time. NaN
 * if it had no turn, as when a hybrid processor ran the program on its other kind of core.
 */
double cp_counter_estimate(double count, double enabled_ns, double running_ns);

/* Adds the names of the tracepoints that no run has hit. */
void cp_counters_list_silent(const cp_counters *counters, GStrvBuilder *names);

/* Whether a rule means the tracepoint `system`:`event`, whichever tracer's name it uses. */
gboolean cp_rule_names_tracepoint(const cp_rule *rule, const char *system, const char *event);
