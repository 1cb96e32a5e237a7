/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/reading.h"

const cp_parameter cp_reading_parameters[] = {
	{
		.name = "per-trace",
		.type = CP_PARAMETER_FLAG,
		.help = "Each input is one window. Its configuration is its name, such as "
			"threads=4,cache=big, or the file causalperf.config in its top folder.",
	},
	{
		.name = "slice",
		.type = CP_PARAMETER_DURATION,
		.placeholder = "TIME",
		.help = "Cut each input into windows of this length. They count as parts of one "
			"run, not as independent runs.",
	},
	{
		.name = "begin-event",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "EVENT",
		.help = "A window begins at each such event, and has the options of the markers around it. "
			"* matches any text.",
	},
	{
		.name = "end-event",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "EVENT",
		.help = "The event that ends it. Without one, a window ends at the next begin "
			"event.",
	},
	{
		.name = "match-by",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "thread|process|order|FIELD",
		.fallback = "thread",
		.help = "What a begin event and its end have in common: their thread, their "
			"process, nothing but their order, or the value of a field such as a "
			"request's id.",
	},
	{
		.name = "capture",
		.type = CP_PARAMETER_LIST,
		.placeholder = "FIELD,...",
		.help = "Fields of the begin event to take as options, and of the end event as "
			"metrics. @FIELD is a fixed variable; option.FIELD and metric.FIELD "
			"choose the role.",
	},
	{
		.name = "span",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "NAME",
		.help = "A window for each call of this function, each span of this name in trace JSON, or each pair of events with "
			"this stem: request for shop:request_begin and shop:request_end. Unless told, it finds what matches them.",
	},
	{
		.name = "activations",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "THREAD",
		.help = "A window from each wake-up of a thread, by name or id, to its next sleep. "
			"Needs the kernel's scheduler events.",
	},
	{
		.name = "idle-in",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "SYSCALL",
		.help = "With --activations: the system call in which the thread waits for work, such "
			"as recvfrom. Its other sleeps, as for a lock or the disk, then end no window.",
	},
	{
		.name = "config-event",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "EVENT",
		.help = "The fields of this event are the options of the later windows of its "
			"process. If nothing says what a window is, it is found from the trace.",
	},
	{
		.name = "windows",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "A CSV file with a row per window: begin_ns, end_ns, and its options and "
			"metrics.",
	},
	{
		.name = "scope",
		.type = CP_PARAMETER_CHOICE,
		.placeholder = "all|process|thread",
		.fallback = "all",
		.help = "Whose events a window holds: everybody's, or those of the process or the "
			"thread that began it.",
	},
	{
		.name = "sum",
		.type = CP_PARAMETER_LIST,
		.placeholder = "EVENT.FIELD,...",
		.help = "Add up these fields in each window.",
	},
	{
		.name = "split",
		.type = CP_PARAMETER_LIST,
		.placeholder = "EVENT.FIELD,...",
		.help = "Count an event once for each value of a field, such as system calls by "
			"id.",
	},
	{
		.name = "percentile",
		.type = CP_PARAMETER_LIST,
		.placeholder = "EVENT[.FIELD]:P,...",
		.help = "Add a metric: percentile P of the time from an entry event to its exit, "
			"or of a field. read_entry:99 gives read_entry.p99_ns.",
	},
	{
		.name = "rate",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "second|COLUMN",
		.help = "Divide the event columns by the window's seconds, or by an amount of "
			"work.",
	},
	{
		.name = "events",
		.type = CP_PARAMETER_LIST,
		.placeholder = "EVENT,...",
		.help = "Count only these events. * matches any text.",
	},
	{
		.name = "exclude-events",
		.type = CP_PARAMETER_LIST,
		.placeholder = "EVENT,...",
		.help = "Do not count these events.",
	},
	{
		.name = "process",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME|PID,...",
		.help = "Count only the events of these processes.",
	},
	{
		.name = "cpu",
		.type = CP_PARAMETER_LIST,
		.placeholder = "N,...",
		.help = "Count only the events on these CPUs; 0-3 is a range.",
	},
	{
		.name = "from",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "TIME",
		.help = "Leave out what comes before this time: 2s after the first event, or "
			"a time on the trace's clock, in nanoseconds or as SECONDS.NANOSECONDS.",
	},
	{
		.name = "to",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "TIME",
		.help = "Leave out what comes after this time.",
	},
	{
		.name = "warm-up",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "N|TIME",
		.help = "Leave out the first N windows of each recording, or its first 2s.",
	},
	{
		.name = "waits",
		.type = CP_PARAMETER_FLAG,
		.help = "Add wait.CAUSE columns: where the time of each window's critical path "
			"went. Needs the kernel's scheduler events.",
	},
	{
		.name = "functions",
		.type = CP_PARAMETER_FLAG,
		.help = "Add calls., self. and total. columns for each function.",
	},
	{
		.name = "symbols",
		.type = CP_PARAMETER_LIST,
		.placeholder = "PATH,...",
		.help = "Binaries, debug files or folders of them, for traced programs that have "
			"moved or been rebuilt. They are matched by build ID.",
	},
	{
		.name = "sample-rate",
		.type = CP_PARAMETER_NUMBER,
		.placeholder = "HZ",
		.help = "How many samples a second folded stacks were taken at, if they do not say. "
			"Without it, 4000 is assumed.",
		.minimum = 1e-3,
		.maximum = 1e9,
	},
	{
		.name = "partial",
		.type = CP_PARAMETER_FLAG,
		.help = "If a trace is damaged or cut short, use the windows before the damage.",
	},
	{
		.name = "reader",
		.type = CP_PARAMETER_CHOICE,
		.placeholder = "auto|direct|babeltrace",
		.fallback = "auto",
		.help = "Who decodes CTF. The result is the same; auto takes the much faster direct "
			"reader, and Babeltrace for what that does not support.",
		.command_only = TRUE,
	},
	{
		.name = "update",
		.type = CP_PARAMETER_DURATION,
		.placeholder = "TIME",
		.fallback = "5s",
		.help = "On a live session, how often to show the result so far; 0s is never. "
			"Text goes to standard output, other formats only to the output file.",
	},
	{0},
};
