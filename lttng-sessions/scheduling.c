/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/scheduling.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/error.h"

static gboolean parse_integer(const char *text, int minimum, int maximum, int *integer)
{
	gint64 parsed;

	if (!text || !g_ascii_string_to_signed(text, 10, minimum, maximum, &parsed, NULL)) {
		return FALSE;
	}
	*integer = (int)parsed;
	return TRUE;
}

static gboolean parse_cpus(const char *text, cpu_set_t *cpus)
{
	g_auto(GStrv) ranges = g_strsplit(text, ",", -1);

	for (char **range = ranges; *range; range++) {
		g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
		int first;
		int last;

		if (!parse_integer(ends[0], 0, CPU_SETSIZE - 1, &first) ||
		    !parse_integer(ends[ends[1] ? 1 : 0], first, CPU_SETSIZE - 1, &last)) {
			return FALSE;
		}
		for (int cpu = first; cpu <= last; cpu++) {
			CPU_SET(cpu, cpus);
		}
	}
	return ranges[0] != NULL;
}

static gboolean parse_policy(const char *text, cp_scheduling *scheduling)
{
	static const struct {
		const char *name;
		int policy;
	} policies[] = {{"other", SCHED_OTHER},
			{"batch", SCHED_BATCH},
			{"idle", SCHED_IDLE},
			{"fifo", SCHED_FIFO},
			{"rr", SCHED_RR}};
	g_auto(GStrv) parts = g_strsplit(text, ":", 2);

	for (size_t index = 0; parts[0] && index < G_N_ELEMENTS(policies); index++) {
		const int policy = policies[index].policy;

		if (g_str_equal(parts[0], policies[index].name)) {
			scheduling->policy = policy;
			scheduling->priority = sched_get_priority_min(policy);
			return !parts[1] ||
			       parse_integer(parts[1], scheduling->priority,
					     sched_get_priority_max(policy), &scheduling->priority);
		}
	}
	return FALSE;
}

gboolean cp_scheduling_parse(cp_scheduling *scheduling, const char *cpus, const char *policy,
			     const char *nice, GError **error)
{
	*scheduling = (cp_scheduling){
		.has_cpus = cpus != NULL, .has_policy = policy != NULL, .has_nice = nice != NULL};
	if (cpus && !parse_cpus(cpus, &scheduling->cpus)) {
		return cp_fail_usage(error, "--affinity takes CPUs such as 0,2-3, not \"%s\".",
				     cpus);
	}
	if (policy && !parse_policy(policy, scheduling)) {
		return cp_fail_usage(error,
				     "--policy takes other, batch, idle, fifo[:PRIORITY] or "
				     "rr[:PRIORITY], not \"%s\".",
				     policy);
	}
	if (nice && !parse_integer(nice, -20, 19, &scheduling->nice)) {
		return cp_fail_usage(error, "--nice takes a number from -20 to 19, not \"%s\".",
				     nice);
	}
	return TRUE;
}

/* The kernel drops the CPUs that are not to be had, and the window would carry a false label. */
static gboolean set_exact_affinity(const cpu_set_t *wanted)
{
	cpu_set_t granted;

	if (sched_setaffinity(0, sizeof(*wanted), wanted) != 0 ||
	    sched_getaffinity(0, sizeof(granted), &granted) != 0) {
		return FALSE;
	}
	errno = EINVAL;
	return CPU_EQUAL(wanted, &granted);
}

const char *cp_scheduling_apply(const cp_scheduling *scheduling)
{
	const struct sched_param parameters = {.sched_priority = scheduling->priority};

	if (scheduling->has_cpus && !set_exact_affinity(&scheduling->cpus)) {
		return "set the affinity (are all those CPUs there?) of";
	}
	if (scheduling->has_policy && sched_setscheduler(0, scheduling->policy, &parameters) != 0) {
		return "set the policy (real-time ones need CAP_SYS_NICE) of";
	}
	if (scheduling->has_nice && setpriority(PRIO_PROCESS, 0, scheduling->nice) != 0) {
		return "set the nice value (lowering it needs CAP_SYS_NICE) of";
	}
	return NULL;
}
