/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/changes.h"

#include <string.h>

#include "analysis/queueing/means.h"
#include "base/error.h"
#include "base/text.h"

#define MAX_FACTOR 1000

gboolean cp_changes_are_empty(const cp_changes *changes)
{
	return !changes->threads[0] && !changes->cores[0] && !changes->demands[0] &&
	       changes->think_ns < 0;
}

static gboolean parse_count(const char *flag, const char *text, unsigned most, unsigned *count,
			    GError **error)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(text, 10, 1, most, &number, NULL)) {
		return cp_fail_usage(error, "--%s takes a whole number from 1 to %u, not \"%s\".",
				     flag, most, text);
	}
	*count = (unsigned)number;
	return TRUE;
}

static gboolean parse_units(const char *flag, const char *text, unsigned most, unsigned *count,
			    GError **error)
{
	if (g_str_equal(text, "unlimited")) {
		*count = CP_UNLIMITED;
		return TRUE;
	}
	return parse_count(flag, text, most, count, error);
}

/* Finds the task or processor (each starts with its name) of NAME=VALUE, and returns the value. */
static const char *find_subject(const char *flag, const char *change, const GPtrArray *items,
				size_t *index, GError **error)
{
	const char *equals = strrchr(change, '=');
	g_autofree char *name = equals ? g_strndup(change, equals - change) : NULL;
	g_autofree const char **names = g_new0(const char *, items->len + 1);
	g_autofree char *known = NULL;

	for (*index = 0; *index < items->len; ++*index) {
		names[*index] = *(char **)items->pdata[*index];
		if (g_strcmp0(names[*index], name) == 0) {
			return equals + 1;
		}
	}
	known = cp_join_some(names, 20);
	cp_fail_usage(error, "Cannot use --%s %s: it takes NAME=VALUE, and the names are %s.", flag,
		      change, known);
	return NULL;
}

static gboolean change_threads(cp_lqn *network, const char *change, GError **error)
{
	size_t index;
	const char *value = find_subject("threads", change, network->tasks, &index, error);
	cp_lqn_task *task = value ? cp_lqn_get_task(network, index) : NULL;

	if (!task) {
		return FALSE;
	}
	if (index == 0) {
		return cp_fail_usage(error, "The threads of %s are the clients: use --clients.",
				     task->name);
	}
	return (task->is_client ? parse_count : parse_units)("threads", value, CP_MAX_CLIENTS,
							     &task->threads, error);
}

static gboolean change_cores(cp_lqn *network, const char *change, GError **error)
{
	const char *value = change;
	size_t limited_count = 0;
	size_t index = 0;

	for (size_t other = 0; other < network->processors->len; other++) {
		if (cp_lqn_get_processor(network, other)->cores != CP_UNLIMITED) {
			limited_count++;
			index = other;
		}
	}
	if (limited_count != 1 || strchr(change, '=')) {
		value = find_subject("cores", change, network->processors, &index, error);
	}
	return value && parse_units("cores", value, CP_MAX_CORES,
				    &cp_lqn_get_processor(network, index)->cores, error);
}

static double mean_ns(const cp_lqn *network, size_t task, cp_step_kind kind)
{
	g_autoptr(cp_entry_means) means = cp_task_means(network, task);

	return cp_both_phases(means->ns[kind]);
}

static gboolean change_demand(cp_lqn *network, const char *change, GError **error)
{
	size_t index;
	const char *value = find_subject("demand", change, network->tasks, &index, error);
	g_autofree char *number = NULL;
	double factor = -1;
	int64_t demand_ns;

	if (!value) {
		return FALSE;
	}
	if (mean_ns(network, index, CP_STEP_CPU) == 0) {
		return cp_fail_usage(error, "Cannot use --demand %s: that task uses no traced CPU.",
				     change);
	}
	number = g_strndup(value, strlen(value) - g_str_has_suffix(value, "x"));
	if (!cp_parse_number(number, &factor) && cp_parse_duration(value, &demand_ns)) {
		factor = (double)demand_ns / mean_ns(network, index, CP_STEP_CPU);
	}
	if (factor < 0 || factor > MAX_FACTOR) {
		return cp_fail_usage(error,
				     "Cannot use --demand %s: give a factor from 0 to %d, such as "
				     "0.5x, or a time for each request, such as 2ms.",
				     change, MAX_FACTOR);
	}
	cp_lqn_get_task(network, index)->demand_scale *= factor;
	return TRUE;
}

/* Clients that never thought get a constant think time before each request. */
static void add_think_time(cp_lqn *network, double think_ns)
{
	cp_lqn_entry *entry = cp_lqn_get_entry(network, 0);
	g_autoptr(GArray) steps = entry->steps;
	cp_step think = {.kind = CP_STEP_SLEEP, .ns = think_ns};
	size_t begin = 0;

	entry->steps = g_array_new(FALSE, FALSE, sizeof(cp_step));
	for (size_t sample = 1; sample < entry->bounds->len; sample++) {
		size_t *end = &g_array_index(entry->bounds, size_t, sample);

		g_array_append_val(entry->steps, think);
		g_array_append_vals(entry->steps, &g_array_index(steps, cp_step, begin),
				    *end - begin);
		begin = *end;
		*end = entry->steps->len;
	}
}

static void change_think_time(cp_lqn *network, double think_ns)
{
	double traced_ns = mean_ns(network, 0, CP_STEP_SLEEP);

	if (traced_ns > 0) {
		cp_lqn_get_task(network, 0)->think_scale *= think_ns / traced_ns;
	} else if (think_ns > 0) {
		add_think_time(network, think_ns);
	}
}

static gboolean apply_each(cp_lqn *network, const char *const *changes,
			   gboolean (*apply)(cp_lqn *, const char *, GError **), GError **error)
{
	while (*changes && apply(network, *changes, error)) {
		changes++;
	}
	return !*changes;
}

gboolean cp_changes_apply(const cp_changes *changes, cp_lqn *network, GError **error)
{
	if (changes->think_ns >= 0) {
		change_think_time(network, changes->think_ns);
	}
	return apply_each(network, changes->threads, change_threads, error) &&
	       apply_each(network, changes->cores, change_cores, error) &&
	       apply_each(network, changes->demands, change_demand, error);
}

GArray *cp_parse_loads(const char *const *words, GError **error)
{
	g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(unsigned));

	for (; *words; words++) {
		unsigned clients;

		if (!parse_count("clients", *words, CP_MAX_CLIENTS, &clients, error)) {
			return NULL;
		}
		g_array_append_val(loads, clients);
	}
	if (loads->len > CP_MAX_LOADS) {
		cp_fail_usage(error, "--clients takes at most %d numbers, not %u.", CP_MAX_LOADS,
			      loads->len);
		return NULL;
	}
	return g_steal_pointer(&loads);
}
