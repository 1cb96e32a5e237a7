/* SPDX-License-Identifier: MIT */
#include "cli/experiment.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* The one profile that is not a session's. */
#define SAMPLES "samples"

const cp_parameter cp_recipe_parameters[] = {
	{
		.name = "study",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Take the command, and the flags that are not given, from a study file, "
			"such as the study.conf of a recording.",
	},
	{
		.name = "env",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "NAME=VALUE",
		.help = "An environment variable for the program. NAME alone passes the option of "
			"that name.",
	},
	{
		.name = "stdin",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "The program's standard input, which is otherwise empty.",
	},
	{
		.name = "prepare",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "COMMAND",
		.help = "Run this before each run, outside its window, without a shell.",
	},
	{
		.name = "clean-up",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "COMMAND",
		.help = "Run this after each run, even a failed or interrupted one.",
	},
	{
		.name = "template",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "IN:OUT",
		.help = "Write the file OUT as IN, with each {name} filled in. At the end OUT is "
			"put back as it was, or removed.",
	},
	{
		.name = "build",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "COMMAND",
		.help = "Run this for each configuration of the options that it names, and not "
			"before every run.",
	},
	{
		.name = "server",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "COMMAND",
		.help = "A program that outlives runs. It is restarted when its options change, "
			"and measured as server.NAME.",
	},
	{
		.name = "ready",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "COMMAND",
		.help = "Succeeds once the server is up. Without it, the server gets one second.",
	},
	{
		.name = "server-timeout",
		.type = CP_PARAMETER_DURATION,
		.placeholder = "TIME",
		.fallback = "60s",
		.help = "How long the server may take to get ready, and to stop.",
	},
	{
		.name = "warm-up-runs",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.help = "How many unrecorded runs come first, and after each start of a server: by "
			"default 1, but 0 for debug and tune.",
		.maximum = 1000,
	},
	{
		.name = "timeout",
		.type = CP_PARAMETER_DURATION,
		.placeholder = "TIME",
		.help = "End a run after this long, and count it as failed. Each --prepare and --clean-up gets as long.",
	},
	{
		.name = "metric",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "NAME=REGEX",
		.help = "Take a metric from the program's output: the first group of the last "
			"line that matches.",
	},
	{
		.name = "show-output",
		.type = CP_PARAMETER_FLAG,
		.help = "Copy what the program prints to standard error.",
	},
	{
		.name = "affinity",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "CPUS",
		.help = "The CPUs that the program may run on, such as 0,2-3.",
	},
	{
		.name = "policy",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "POLICY",
		.help = "The program's scheduler policy: other, batch, idle, fifo[:PRIORITY] or "
			"rr[:PRIORITY].",
	},
	{
		.name = "nice",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "N",
		.help = "The program's nice value.",
	},
	{
		.name = "sysctl",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "NAME=VALUE",
		.help = "A kernel parameter to set during each run: vm.swappiness={swappiness}.",
	},
	{
		.name = "sysfs",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "PATH=VALUE",
		.help = "A file under /sys, or a pattern of them, to set during each run.",
	},
	{
		.name = "cpu-frequency",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "KHZ",
		.help = "The frequency to hold every CPU at during each run.",
	},
	{
		.name = "cores-online",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "N",
		.help = "How many CPUs are online during each run.",
	},
	{
		.name = "system-root",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "DIR",
		.fallback = "/",
		.help = "The folder whose proc and sys hold the system settings and the energy "
			"sensors.",
	},
	{0},
};

const cp_parameter cp_tracing_parameters[] = {
	{
		.name = "profile",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "What to trace: light (the default), scheduler, io, memory, functions, or "
			"a file for `lttng load`, such as `prune` writes. samples records where "
			"any program spends its CPU time, and needs no LTTng.",
	},
	{
		.name = "user-events",
		.type = CP_PARAMETER_LIST,
		.placeholder = "GLOB,...",
		.help = "More LTTng-UST events to trace.",
	},
	{
		.name = "kernel-events",
		.type = CP_PARAMETER_LIST,
		.placeholder = "GLOB,...",
		.help = "More kernel tracepoints, by LTTng's names or perf's.",
	},
	{
		.name = "syscalls",
		.type = CP_PARAMETER_LIST,
		.placeholder = "GLOB,...",
		.help = "More system calls.",
	},
	{
		.name = "session",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "NAME",
		.help = "Put the markers in this LTTng session, and make none.",
	},
	{
		.name = "no-trace",
		.type = CP_PARAMETER_FLAG,
		.help = "Use no LTTng session: keep only the table of metrics and counts.",
	},
	{0},
};

cp_recipe cp_settings_recipe(const cp_settings *settings, const char *const *program)
{
	return (cp_recipe){
		.program = program,
		.input = cp_settings_text(settings, "stdin"),
		.environment = cp_settings_list(settings, "env"),
		.prepare = cp_settings_list(settings, "prepare"),
		.clean_up = cp_settings_list(settings, "clean-up"),
		.build = cp_settings_list(settings, "build"),
		.server = cp_settings_text(settings, "server"),
		.ready = cp_settings_text(settings, "ready"),
		.server_limit_ns = cp_settings_duration_ns(settings, "server-timeout"),
		.affinity = cp_settings_text(settings, "affinity"),
		.policy = cp_settings_text(settings, "policy"),
		.nice = cp_settings_text(settings, "nice"),
		.sysctl = cp_settings_list(settings, "sysctl"),
		.sysfs = cp_settings_list(settings, "sysfs"),
		.cpu_frequency = cp_settings_text(settings, "cpu-frequency"),
		.cores_online = cp_settings_text(settings, "cores-online"),
		.system_root = cp_settings_text(settings, "system-root"),
		.metric_patterns = cp_settings_list(settings, "metric"),
		.time_limit_ns = cp_settings_duration_ns(settings, "timeout"),
		.shows_output = cp_settings_flag(settings, "show-output"),
	};
}

static void note_escaped(cp_config *escaped, const char *value)
{
	g_autofree char *text = cp_value_as_text(value);

	if (!g_str_equal(text, value)) {
		cp_config_set(escaped, text, value);
	}
}

cp_config *cp_settings_escaped_values(const cp_settings *settings)
{
	const char *text = cp_settings_declares(settings, "current")
				   ? cp_settings_text(settings, "current")
				   : NULL;
	g_autoptr(cp_config) current = cp_config_parse(text ? text : "", NULL);
	cp_config *escaped = cp_config_new();

	for (const char *const *list = cp_settings_list(settings, "vary"); *list; list++) {
		const char *equals = strchr(*list, '=');
		g_auto(GStrv) values = cp_split_list(equals ? equals + 1 : "");

		for (char **value = values; *value; value++) {
			note_escaped(escaped, g_strstrip(*value));
		}
	}
	for (size_t index = 0; current && index < cp_config_count(current); index++) {
		note_escaped(escaped, cp_config_value(current, index));
	}
	return escaped;
}

static void add_rules(cp_profile *profile, cp_rule_kind kind, const char *const *names)
{
	for (; *names; names++) {
		cp_profile_add(profile, kind, *names);
	}
}

gboolean cp_settings_ask_samples(const cp_settings *settings)
{
	return g_strv_contains(cp_settings_list(settings, "profile"), SAMPLES);
}

static gboolean names_session_profile(const cp_settings *settings)
{
	const char *const *names = cp_settings_list(settings, "profile");

	while (*names && g_str_equal(*names, SAMPLES)) {
		names++;
	}
	return *names != NULL;
}

gboolean cp_settings_need_trace(const cp_settings *settings)
{
	return !cp_settings_flag(settings, "no-trace") &&
	       (!cp_settings_ask_samples(settings) || names_session_profile(settings) ||
		cp_settings_list(settings, "user-events")[0] ||
		cp_settings_list(settings, "kernel-events")[0] ||
		cp_settings_list(settings, "syscalls")[0]);
}

cp_profile *cp_settings_profile(const cp_settings *settings, GError **error)
{
	const char *const *names = cp_settings_list(settings, "profile");
	const gboolean is_untraced = cp_settings_flag(settings, "no-trace");
	g_autoptr(cp_profile) profile = cp_profile_new();

	if (is_untraced && cp_settings_is_given(settings, "session")) {
		cp_fail_usage(error, "Give --session or --no-trace, not both.");
		return NULL;
	}
	if (!names_session_profile(settings) && cp_settings_need_trace(settings) &&
	    !cp_profile_load(profile, "light", error)) {
		return NULL;
	}
	for (; *names; names++) {
		if (!g_str_equal(*names, SAMPLES) && !cp_profile_load(profile, *names, error)) {
			return NULL;
		}
	}
	add_rules(profile, CP_RULE_USER, cp_settings_list(settings, "user-events"));
	add_rules(profile, CP_RULE_KERNEL, cp_settings_list(settings, "kernel-events"));
	add_rules(profile, CP_RULE_SYSCALL, cp_settings_list(settings, "syscalls"));
	return g_steal_pointer(&profile);
}
