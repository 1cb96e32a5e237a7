/* SPDX-License-Identifier: MIT */
#include "report/tracing.h"

#include <string.h>

#include "report/each.h"
#include "table/server.h"

#define FAST_PROVIDER "lttng_ust_cyg_profile_fast:"
#define FULL_PROVIDER "lttng_ust_cyg_profile:"
/* The compiler gets each option as one argument, and the kernel limits those to 128 KiB. */
#define MAX_OPTION_BYTES 60000

/* One event rule of an LTTng session. */
typedef struct {
	const char *name;
	/* NULL for none. */
	const char *filter;
	gboolean is_kernel;
	gboolean is_system_call;
} event_rule;

static void add_rule(GArray *rules, event_rule wanted)
{
	for (size_t index = 0; index < rules->len; index++) {
		if (g_str_equal(g_array_index(rules, event_rule, index).name, wanted.name)) {
			return;
		}
	}
	wanted.filter = g_intern_string(wanted.filter);
	g_array_append_val(rules, wanted);
}

/* perf and ftrace say `sched:sched_switch` where LTTng's kernel tracer says `sched_switch`. */
static void add_event_rule(GArray *rules, const char *name, gboolean is_kernel)
{
	static const char *const call_prefixes[] = {"syscall_entry_", "syscall_exit_", "sys_enter_",
						    "sys_exit_"};
	const char *colon = strchr(name, ':');
	event_rule wanted = {is_kernel && colon ? colon + 1 : name, .is_kernel = is_kernel};

	for (size_t index = 0; is_kernel && index < G_N_ELEMENTS(call_prefixes); index++) {
		if (g_str_has_prefix(wanted.name, call_prefixes[index])) {
			wanted.name += strlen(call_prefixes[index]);
			wanted.is_system_call = TRUE;
		}
	}
	add_rule(rules, wanted);
}

/* The loader moves code by whole pages, so an address modulo 4096 is the same in every run. */
static void extend_filter(GString *filter, const cp_routine *routine)
{
	for (size_t index = 0; index < routine->page_offsets->len; index++) {
		g_string_append_printf(filter, "%s(addr & 4095) == %u",
				       filter->len > 0 ? " || " : "",

				       g_array_index(routine->page_offsets, guint, index));
	}
}

static void add_function_rules(GArray *rules, const cp_probes *probes, const cp_pruning *pruning,
			       cp_route route)
{
	g_autoptr(GString) filter = g_string_new(NULL);
	gboolean has_functions = FALSE;
	gboolean is_fast = FALSE;

	for (size_t index = 0; index < probes->count; index++) {
		const cp_routine *routine = probes->all[index].routine;

		if (!probes->all[index].is_function || pruning->choice[index] == CP_DROPPED) {
			continue;
		}
		/* No filter can tell whose exit an event of the fast variant is. */
		if (routine && route == CP_ROUTE_COMPILER) {
			is_fast = g_str_has_prefix(routine->events->pdata[0], FAST_PROVIDER);
		}
		if (routine && route == CP_ROUTE_FILTER) {
			extend_filter(filter, routine);
		}
		has_functions = TRUE;
	}
	if (has_functions) {
		add_rule(rules,
			 (event_rule){.name = is_fast ? FAST_PROVIDER "*" : FULL_PROVIDER "*",
				      .filter = filter->len > 0 ? filter->str : NULL});
		add_rule(rules, (event_rule){.name = "lttng_ust_statedump:*"});
		add_rule(rules, (event_rule){.name = "lttng_ust_lib:*"});
	}
}

static GArray *list_rules(const cp_probes *probes, const cp_pruning *pruning, cp_route route)
{
	GArray *rules = g_array_new(FALSE, FALSE, sizeof(event_rule));

	add_rule(rules, (event_rule){.name = "causalperf:*"});
	add_rule(rules,
		 (event_rule){.name = "lttng_ust_tracef:*", .filter = "msg == \"causalperf:*\""});
	add_function_rules(rules, probes, pruning, route);
	for (size_t index = 0; index < probes->count; index++) {
		const cp_probe *probe = &probes->all[index];
		const gboolean is_kernel =
			probe->routine ? probe->routine->is_kernel : !strchr(probe->name, ':');

		if (probe->is_function || pruning->choice[index] == CP_DROPPED) {
			continue;
		}
		add_event_rule(rules, cp_without_server_prefix(probe->name), is_kernel);
		if (probe->routine && probe->routine->exit) {
			add_event_rule(rules, probe->routine->exit, is_kernel);
		}
	}
	return rules;
}

static gboolean has_domain(const GArray *rules, gboolean is_kernel)
{
	for (size_t index = 0; index < rules->len; index++) {
		if (g_array_index(rules, event_rule, index).is_kernel == is_kernel) {
			return TRUE;
		}
	}
	return FALSE;
}

static void append_element(GString *xml, const char *element, const char *text)
{
	g_autofree char *escaped = g_markup_escape_text(text, -1);

	g_string_append_printf(xml, "<%s>%s</%s>", element, escaped, element);
}

static void append_events(GString *xml, const GArray *rules, gboolean is_kernel)
{
	CP_EACH (event_rule, event, rules) {
		if (event->is_kernel != is_kernel) {
			continue;
		}
		g_string_append(xml, "              <event>");
		append_element(xml, "name", event->name);
		append_element(xml, "enabled", "true");
		append_element(xml, "type", event->is_system_call ? "SYSCALL" : "TRACEPOINT");
		if (event->filter) {
			append_element(xml, "filter", event->filter);
		}
		g_string_append(xml, "</event>\n");
	}
}

static void append_domain(GString *xml, const GArray *rules, gboolean is_kernel)
{
	g_string_append_printf(xml,
			       "      <domain>\n"
			       "        <type>%s</type>\n"
			       "        <buffer_type>%s</buffer_type>\n"
			       "        <channels>\n"
			       "          <channel>\n"
			       "            <name>causalperf</name>\n"
			       "            <subbuffer_size>1048576</subbuffer_size>\n"
			       "            <subbuffer_count>8</subbuffer_count>\n"
			       "            <read_timer_interval>0</read_timer_interval>\n"
			       "            <output_type>%s</output_type>\n"
			       "            <events>\n",
			       is_kernel ? "KERNEL" : "UST", is_kernel ? "GLOBAL" : "PER_UID",
			       is_kernel ? "SPLICE" : "MMAP");
	append_events(xml, rules, is_kernel);
	g_string_append_printf(xml,
			       "            </events>\n"
			       "            <contexts>\n"
			       "              <context><type>%s</type></context>\n"
			       "              <context><type>%s</type></context>\n"
			       "            </contexts>\n"
			       "          </channel>\n"
			       "        </channels>\n"
			       "      </domain>\n",
			       is_kernel ? "PID" : "VPID", is_kernel ? "TID" : "VTID");
}

/* Of cp_build: those whose addresses the filter names. */
static GPtrArray *list_filtered_builds(const cp_probes *probes, const cp_pruning *pruning,
				       cp_route route)
{
	GPtrArray *builds = g_ptr_array_new();

	for (size_t index = 0; route == CP_ROUTE_FILTER && index < probes->count; index++) {
		const cp_routine *routine = probes->all[index].routine;

		if (routine && routine->build.id && pruning->choice[index] != CP_DROPPED &&
		    !g_ptr_array_find_with_equal_func(builds, &routine->build, cp_builds_are_equal,
						      NULL)) {
			g_ptr_array_add(builds, (void *)&routine->build);
		}
	}
	return builds;
}

/* `record` reads these. A comment may not hold two hyphens. */
static void append_build_comments(GString *xml, const GPtrArray *builds)
{
	for (size_t index = 0; index < builds->len; index++) {
		const cp_build *build = builds->pdata[index];
		g_autoptr(GString) path = g_string_new(NULL);

		g_string_append_uri_escaped(path, build->path, "/", FALSE);
		g_string_replace(path, "-", "%2D", 0);
		g_string_append_printf(xml, "<!-- causalperf-build %s %s -->\n", build->id,
				       path->str);
	}
}

static void append_build_checks(GString *script, const GPtrArray *builds)
{
	for (size_t index = 0; index < builds->len; index++) {
		const cp_build *build = builds->pdata[index];
		g_autofree char *path = g_shell_quote(build->path);

		g_string_append_printf(
			script,
			"binary=%s\n"
			"if notes=$(readelf -n -- \"$binary\" 2>/dev/null) && [ \"${notes#*%s}\" = \"$notes\" ]; then\n"
			"\techo \"The filter was made for another build of $binary. Run prune again.\" >&2\n"
			"\texit 1\n"
			"fi\n",
			path, build->id);
	}
}

char *cp_tracing_profile(const cp_probes *probes, const cp_pruning *pruning, cp_route route)
{
	g_autoptr(GArray) rules = list_rules(probes, pruning, route);
	GString *xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	g_autoptr(GPtrArray) builds = list_filtered_builds(probes, pruning, route);

	append_build_comments(xml, builds);
	g_string_append(xml, "<sessions>\n"
			     "  <session>\n"
			     "    <name>causalperf-pruned</name>\n"
			     "    <domains>\n");
	if (has_domain(rules, TRUE)) {
		append_domain(xml, rules, TRUE);
	}
	append_domain(xml, rules, FALSE);
	g_string_append(xml, "    </domains>\n"
			     "    <started>false</started>\n"
			     "  </session>\n"
			     "</sessions>\n");
	return g_string_free(xml, FALSE);
}

char *cp_tracing_commands(const cp_probes *probes, const cp_pruning *pruning, cp_route route)
{
	g_autoptr(GArray) rules = list_rules(probes, pruning, route);
	GString *script = g_string_new("#!/bin/sh\n"
				       "# Run this between `lttng create` and `lttng start`.\n"
				       "set -e\n");
	g_autoptr(GPtrArray) builds = list_filtered_builds(probes, pruning, route);

	append_build_checks(script, builds);
	CP_EACH (event_rule, event, rules) {
		g_autofree char *name = g_shell_quote(event->name);
		g_autofree char *filter = event->filter ? g_shell_quote(event->filter) : NULL;

		g_string_append_printf(script, "lttng enable-event %s%s%s%s -- %s\n",
				       event->is_kernel ? "--kernel" : "--userspace",
				       event->is_system_call ? " --syscall" : "",
				       filter ? " --filter " : "", filter ? filter : "", name);
	}
	g_string_append(script, "lttng add-context --userspace --type=vpid --type=vtid\n");
	if (has_domain(rules, TRUE)) {
		g_string_append(script, "lttng add-context --kernel --type=pid --type=tid\n");
	}
	return g_string_free(script, FALSE);
}

/* In a file of options, a backslash makes any character plain. */
static void append_option_text(GString *flags, const char *text)
{
	for (; *text; text++) {
		if (g_ascii_isspace(*text) || strchr("'\"\\", *text)) {
			g_string_append_c(flags, '\\');
		}
		g_string_append_c(flags, *text);
	}
}

char *cp_tracing_compiler_flags(const cp_probes *probes, const cp_pruning *pruning)
{
	GString *flags = g_string_new("-finstrument-functions");
	size_t option_start = 0;

	for (size_t index = 0; index < probes->count; index++) {
		const cp_probe *probe = &probes->all[index];
		g_autofree char *name = cp_name_for_compiler(probe->name);

		if (!probe->is_function || pruning->choice[index] != CP_DROPPED || !*name) {
			continue;
		}
		if (option_start == 0 || flags->len - option_start > MAX_OPTION_BYTES) {
			option_start = flags->len;
			g_string_append(flags, "\n-finstrument-functions-exclude-function-list=");
		} else {
			g_string_append_c(flags, ',');
		}
		append_option_text(flags, name);
	}
	g_string_append_c(flags, '\n');
	return g_string_free(flags, FALSE);
}

char *cp_tracing_function_list(const cp_probes *probes, const cp_pruning *pruning)
{
	GString *list = g_string_new(NULL);

	for (size_t index = 0; index < probes->count; index++) {
		if (probes->all[index].is_function && pruning->choice[index] != CP_DROPPED) {
			g_string_append_printf(list, "%s\n", probes->all[index].name);
		}
	}
	return g_string_free(list, FALSE);
}
