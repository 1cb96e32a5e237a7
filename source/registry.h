/* SPDX-License-Identifier: MIT */
#pragma once

/*
 * The formats of trace files: the name, what its source component does, and the bytes that such a
 * file can start with. JSON is told by its keys. The format NAME is opened by cp_NAME_open(), in
 * source/NAME/.
 */
#define CP_EACH_FORMAT(X)                                                                          \
	X(perf, "Read a perf.data file.", "PERFILE2", "2ELIFREP", "PERFFILE")                      \
	X(ftrace, "Read a trace.dat file of trace-cmd.", "\027\010\104tracing")                    \
	X(chrome, "Read Chrome's trace JSON.", NULL)

#define CP_CHROME_FORMAT "chrome"

#define CP_SOURCE_HELP                                                                             \
	"Parameters:\n"                                                                            \
	"  inputs=[\"FILE\"]         The file to read.\n"                                          \
	"  clock-class-offset-s=N  Seconds to add to every time.\n"                                \
	"  clock-class-offset-ns=N Nanoseconds to add to every time.\n"

/*
 * The name of this regular file's format, by its first bytes, or NULL. It needs only the C library,
 * so the plugin can answer Babeltrace's discovery without loading the rest.
 */
const char *cp_format_of_file(const char *path);
