/* SPDX-License-Identifier: MIT */
#include "table/foreign.h"

#include "base/error.h"

/* Enough to get past the comments that `perf script --header` starts with. */
#define EXAMINED_BYTES 16384

#define COMMENTS "(?:#.*+\\n|\\n)*+"
#define IN_JSON_OBJECT "\\s*\\{(?s:.*?)"
#define FROM_PIPE ", which cannot be read from a pipe. Save it to a file"
#define TO_FOLDED " FILE >run.folded`"
#define PPROF                                                                                      \
	"a pprof profile. Convert it with `go tool pprof -raw FILE | stackcollapse-go.pl >run.folded`"

/* Each pattern is matched at the first byte, and the first that does counts. */
static const struct {
	const char *pattern;
	const char *advice;
	/* What the file's name must end in, as a pattern; or NULL. */
	const char *suffix;
} formats[] = {
	{"PK\\x03\\x04", "a workbook or a zip archive. Save the sheet as CSV", NULL},
	{"\\xd0\\xcf\\x11\\xe0", "an Excel workbook. Save the sheet as CSV", NULL},
	{"PAR1\\x15", "a Parquet file. Save it as CSV", NULL},
	{"SQLite format 3\\x00", "an SQLite database. Save a table with `sqlite3 -csv -header`",
	 NULL},

	{"\\x1f\\x8b", PPROF, "\\.(pb\\.gz|pprof|prof)$"},
	{"\\x1f\\x8b", "compressed with gzip. Unpack it first", NULL},
	{"\\xfd7zXZ", "compressed with xz. Unpack it first", NULL},
	{"\\x28\\xb5\\x2f\\xfd", "compressed with zstd. Unpack it first", NULL},
	{"\\x04\\x22\\x4d\\x18", "compressed with lz4. Unpack it first", NULL},
	{"BZh[1-9]1AY&SY", "compressed with bzip2. Unpack it first", NULL},
	{"(?s:.{257})ustar[ \\x00]+0*\\x00|(?s:.{257})ustar\\x0000",
	 "a tar archive. Unpack it first", NULL},

	{"PERFILE2", "a perf.data" FROM_PIPE, NULL},
	{"\\x17\\x08Dtracing", "a trace.dat" FROM_PIPE, NULL},
	{IN_JSON_OBJECT
	 "\"traceEvents\"\\s*:|\\s*\\[\\s*\\{(?=[^}]*\"(ts|pid)\")[^}]*\"ph\"\\s*:\\s*\"[A-Za-z]\"",
	 "Chrome's trace JSON. It is read only from a regular file that has `traceEvents` in its "
	 "outermost object, or is a bare array",
	 NULL},
	{"\\xc1\\x1f\\xfc\\xc1|\\xc1\\xfc\\x1f\\xc1", "one stream of a CTF trace. Name its folder",
	 NULL},

	/* A value type, as every writer numbers its first two strings. */
	{"[\\x0a\\x48\\x5a](?s:.{0,32}?)\\x04\\x08\\x01\\x10\\x02", PPROF, NULL},
	/* A list of messages in field 1, which no text has control characters for. */
	{"\\x0a[^\\x00](?s:.{0,256}?)[\\x00-\\x08]",
	 "a protocol buffer, most likely a Perfetto trace. Convert it with `traceconv json FILE trace.json`",
	 NULL},
	{"FLR\\x00",
	 "a Java Flight Recorder file. Convert it with async-profiler's `jfrconv -o collapsed FILE run.folded`",
	 NULL},
	{"Ftrace!\\x00",
	 "a part of uftrace's data. Convert that with `uftrace dump --chrome >trace.json`", NULL},
	{"gmon\\x01\\x00|gmon\\x00\\x00",
	 "a gprof profile, which has no stacks. Record with `perf record -g`", NULL},
	{"# callgrind format|version: 1\\ncreator: callgrind",
	 "a Callgrind profile, which has no stacks. Record with `perf record -g`", NULL},

	{IN_JSON_OBJECT "speedscope\\.app/file-format-schema|" IN_JSON_OBJECT
			"\"shared\"\\s*:\\s*\\{\\s*\"frames\"|" IN_JSON_OBJECT
			"\"type\"\\s*:\\s*\"sampled\"(?s:.*?)\"(samples|startValue)\"",
	 "a speedscope profile. If it holds samples, convert it with `jq -r '.shared.frames as $f | "
	 ".profiles[] | [.samples, .weights] | transpose[] | \"\\(.[0] | map($f[.].name) | join(\";\")) \\(.[1])\"'" TO_FOLDED,
	 NULL},
	{IN_JSON_OBJECT "\"nodes\"\\s*:\\s*\\[\\s*\\{[^]]*?\"callFrame\"",
	 "a V8 .cpuprofile. Convert it with `jq -r 'INDEX(.nodes[]; .id) as $n | def fold($up): "
	 "($up + (.callFrame.functionName | sub(\"^$\"; \"(anonymous)\"))) as $s | \"\\($s) \\(.hitCount // 0)\", "
	 "($n[\"\\(.children[]?)\"] | fold($s + \";\")); .nodes[0] | fold(\"\")'" TO_FOLDED,
	 NULL},

	{"(?:TRACE:\\n)?# tracer: |(?:cpus=\\d+\\n|CPU \\d+ is empty\\n|version = \\d\\n)*+" COMMENTS
	 " *.{1,32}-\\d+ +(?:\\([ \\d-]+\\) +)?\\[\\d+\\] +(?:\\S+ +)?\\d+\\.\\d+: ",
	 "ftrace's text. Give a trace.dat, from `trace-cmd record`, or from `trace-cmd extract` "
	 "while the events are still in the kernel's buffer",
	 NULL},
	{COMMENTS " *\\S.{0,32} \\d+(?:/\\d+)? +(?:\\[\\d+\\] +)?\\d+\\.\\d{6,9}: ",
	 "the text of `perf script`. Give the perf.data that it came from, or convert it with "
	 "`stackcollapse-perf.pl" TO_FOLDED,
	 NULL},
	{"\\[[\\d:. -]+\\.\\d{9}\\] \\(\\+",
	 "the text of babeltrace2. Give the trace that it came from", NULL},
	{"(?:\\d+ +)?(?:[\\d:.]+ )?execve\\(\"",
	 "the text of strace. Record with `perf record -e 'syscalls:*'`, or with LTTng", NULL},
};

/* Compiled once, since a study may be thousands of small tables. */
static GRegex *const *patterns(void)
{
	static GRegex *compiled[G_N_ELEMENTS(formats)];
	static gsize is_ready;

	if (g_once_init_enter(&is_ready)) {
		for (size_t index = 0; index < G_N_ELEMENTS(formats); index++) {
			compiled[index] = g_regex_new(formats[index].pattern,
						      G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
		}
		g_once_init_leave(&is_ready, TRUE);
	}
	return compiled;
}

gboolean cp_refuse_foreign_format(const char *name, const char *start, size_t size, GError **error)
{
	for (size_t index = 0; size > 0 && index < G_N_ELEMENTS(formats); index++) {
		if (g_regex_match_full(patterns()[index], start, (gssize)MIN(size, EXAMINED_BYTES),
				       0, 0, NULL, NULL) &&
		    (!formats[index].suffix ||
		     g_regex_match_simple(formats[index].suffix, name, G_REGEX_RAW, 0))) {
			return cp_fail_input(error, "%s is %s.", name, formats[index].advice);
		}
	}
	return TRUE;
}
