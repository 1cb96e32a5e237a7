/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/counters.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lttng-sessions/files.h"
#include "lttng-sessions/reading.h"

/* Leaves descriptors for everything else under the usual limit of 1024. */
#define MAX_COUNTERS 768

typedef struct {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
} counter_state;

typedef struct {
	char *name;
	int descriptor;
	counter_state at_start;
	gboolean has_fired;
} counter;

struct cp_counters {
	/* The processor's counters, then the tracepoints. */
	GArray *all;
	size_t hardware_count;
	/* By PERF_TYPE_*, or -1: see anchor(). */
	int anchors[PERF_TYPE_MAX];
	/* The folders of all tracepoints, once they are needed. */
	GStrv tracepoints;
};

static void close_counter(void *data)
{
	counter *closed = data;

	close(closed->descriptor);
	g_free(closed->name);
}

static counter *counter_at(const cp_counters *counters, size_t index)
{
	return &g_array_index(counters->all, counter, index);
}

static int open_event(struct perf_event_attr *attributes)
{
	return (int)syscall(SYS_perf_event_open, attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/*
 * If a child inherits all of a thread's counters, the kernel may swap the two sets when it switches
 * between them, and the originals would end with the child. One that is not inherited prevents it.
 */
static void anchor(cp_counters *counters, struct perf_event_attr attributes)
{
	if (counters->anchors[attributes.type] < 0) {
		attributes.inherit = 0;
		counters->anchors[attributes.type] = open_event(&attributes);
	}
}

/* It stays off in this thread. Each child inherits it, turns it on at exec, and adds its count. */
static gboolean open_counter(cp_counters *counters, const char *name, uint32_t type,
			     uint64_t config, gboolean is_user_only)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = type,
		.config = config,
		.disabled = 1,
		.inherit = 1,
		.enable_on_exec = 1,
		.exclude_kernel = is_user_only,
		.exclude_hv = is_user_only,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	counter opened = {0};

	for (size_t index = 0; index < counters->all->len; index++) {
		if (g_str_equal(counter_at(counters, index)->name, name)) {
			return TRUE;
		}
	}
	if (counters->all->len == MAX_COUNTERS) {
		return FALSE;
	}
	opened.descriptor = open_event(&attributes);
	if (opened.descriptor < 0) {
		return FALSE;
	}
	anchor(counters, attributes);
	opened.name = g_strdup(name);
	g_array_append_val(counters->all, opened);
	return TRUE;
}

cp_counters *cp_counters_new(void)
{
	/* Cycles are left out, since they would only restate the CPU time. */
	static const struct {
		const char *name;
		uint64_t config;
	} hardware[] = {
		{"instructions", PERF_COUNT_HW_INSTRUCTIONS},
		{"cache-misses", PERF_COUNT_HW_CACHE_MISSES},
		{"branch-misses", PERF_COUNT_HW_BRANCH_MISSES},
	};
	cp_counters *counters = g_new0(cp_counters, 1);

	counters->all = g_array_new(FALSE, FALSE, sizeof(counter));
	g_array_set_clear_func(counters->all, close_counter);
	for (size_t type = 0; type < PERF_TYPE_MAX; type++) {
		counters->anchors[type] = -1;
	}
	for (size_t index = 0; index < G_N_ELEMENTS(hardware); index++) {
		const char *name = hardware[index].name;

		if (!open_counter(counters, name, PERF_TYPE_HARDWARE, hardware[index].config,
				  FALSE)) {
			open_counter(counters, name, PERF_TYPE_HARDWARE, hardware[index].config,
				     TRUE);
		}
	}
	counters->hardware_count = counters->all->len;
	return counters;
}

void cp_counters_free(cp_counters *counters)
{
	if (counters) {
		g_array_unref(counters->all);
		for (size_t type = 0; type < PERF_TYPE_MAX; type++) {
			if (counters->anchors[type] >= 0) {
				close(counters->anchors[type]);
			}
		}
		g_strfreev(counters->tracepoints);
		g_free(counters);
	}
}

gboolean cp_rule_names_tracepoint(const cp_rule *rule, const char *system, const char *event)
{
	g_autofree char *perf_name = g_strconcat(system, ":", event, NULL);
	/* LTTng puts the system first where the name lacks it, and x86_ before some. */
	g_autofree char *lttng_name = g_strconcat("x86_", system, "_", event, NULL);

	if (rule->kind == CP_RULE_SYSCALL) {
		return g_str_has_prefix(perf_name, "syscalls:sys_enter_") &&
		       g_pattern_match_simple(rule->name, event + strlen("sys_enter_"));
	}
	/* These add up nanoseconds, not hits. */
	if (g_str_has_prefix(event, "sched_stat_")) {
		return FALSE;
	}
	return g_pattern_match_simple(rule->name, perf_name) ||
	       g_pattern_match_simple(rule->name, event) ||
	       g_pattern_match_simple(rule->name, lttng_name) ||
	       g_pattern_match_simple(rule->name, lttng_name + strlen("x86_"));
}

static GStrv list_tracepoints(void)
{
	GStrv folders = cp_files_matching("/sys/kernel/tracing/events", "*/*");

	if (!folders[0]) {
		g_strfreev(folders);
		folders = cp_files_matching("/sys/kernel/debug/tracing/events", "*/*");
	}
	return folders;
}

gboolean cp_counters_add_tracepoints(cp_counters *counters, const cp_rule *rule)
{
	gboolean has_opened = FALSE;

	if (!counters->tracepoints) {
		counters->tracepoints = list_tracepoints();
	}
	for (char **folder = counters->tracepoints; *folder; folder++) {
		g_auto(GStrv) parts =
			g_strsplit(strstr(*folder, "/events/") + strlen("/events/"), "/", 2);
		g_autofree char *name = g_strjoinv(":", parts);
		const double id = cp_rule_names_tracepoint(rule, parts[0], parts[1])
					  ? cp_file_read_number(*folder, "id")
					  : NAN;

		/* Limited to user space, most would open and then count nothing. */
		if (!isnan(id) &&
		    open_counter(counters, name, PERF_TYPE_TRACEPOINT, (uint64_t)id, FALSE)) {
			has_opened = TRUE;
		}
	}
	return has_opened;
}

size_t cp_counters_hardware_count(const cp_counters *counters)
{
	return counters->hardware_count;
}

size_t cp_counters_tracepoint_count(const cp_counters *counters)
{
	return counters->all->len - counters->hardware_count;
}

static counter_state read_state(const counter *source)
{
	counter_state state;

	return read(source->descriptor, &state, sizeof(state)) == sizeof(state) ? state
										: source->at_start;
}

void cp_counters_start(cp_counters *counters)
{
	for (size_t index = 0; index < counters->all->len; index++) {
		counter_at(counters, index)->at_start = read_state(counter_at(counters, index));
	}
}

double cp_counter_estimate(double count, double enabled_ns, double running_ns)
{
	return running_ns > 0 ? round(count * enabled_ns / running_ns) : NAN;
}

void cp_counters_stop(cp_counters *counters, cp_table *reading)
{
	for (size_t index = 0; index < counters->all->len; index++) {
		counter *source = counter_at(counters, index);
		const counter_state state = read_state(source);
		const double enabled_ns = state.enabled_ns - source->at_start.enabled_ns;
		const double running_ns = state.running_ns - source->at_start.running_ns;
		double count = state.count - source->at_start.count;

		if (index < counters->hardware_count) {
			count = cp_counter_estimate(count, enabled_ns, running_ns);
		}
		source->has_fired |= count > 0;
		cp_reading_set(reading, CP_KIND_COUNTER, source->name, count);
	}
}

void cp_counters_list_silent(const cp_counters *counters, GStrvBuilder *names)
{
	for (size_t index = counters->hardware_count; index < counters->all->len; index++) {
		if (!counter_at(counters, index)->has_fired) {
			g_strv_builder_add(names, counter_at(counters, index)->name);
		}
	}
}
