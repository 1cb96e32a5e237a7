# The trace formats.

noinst_LTLIBRARIES += libsource.la
libsource_la_LIBADD = $(BABELTRACE_LIBS) $(TRACE_FORMATS_LIBS) -lpthread
libsource_la_SOURCES = \
	source/babeltrace/decoder.c \
	source/babeltrace/decoder.h \
	source/babeltrace/fields.c \
	source/babeltrace/fields.h \
	source/babeltrace/ports.c \
	source/babeltrace/ports.h \
	source/bytes.c \
	source/bytes.h \
	source/dry-run.c \
	source/dry-run.h \
	source/ctf/ctf.c \
	source/ctf/ctf.h \
	source/ctf/decoder.c \
	source/ctf/decoder.h \
	source/ctf/fragments.c \
	source/ctf/index.c \
	source/ctf/index.h \
	source/ctf/metadata-file.c \
	source/ctf/metadata-file.h \
	source/ctf/metadata.c \
	source/ctf/metadata.h \
	source/ctf/parsers.h \
	source/ctf/plan.c \
	source/ctf/plan.h \
	source/ctf/pool.c \
	source/ctf/pool.h \
	source/ctf/resolve.c \
	source/ctf/tokens.c \
	source/ctf/tokens.h \
	source/ctf/tsdl-types.c \
	source/ctf/tsdl-types.h \
	source/ctf/tsdl.c \
	source/ctf/walk.c \
	source/ctf/walk.h \
	source/environment.c \
	source/environment.h \
	source/chrome/chrome.c \
	source/chrome/chrome.h \
	source/chrome/parser.c \
	source/chrome/parser.h \
	source/chrome/sorter.c \
	source/chrome/sorter.h \
	source/chrome/store.c \
	source/chrome/store.h \
	source/event-class.c \
	source/event-class.h \
	source/fields.c \
	source/fields.h \
	source/file.c \
	source/file.h \
	source/folded/folded.c \
	source/folded/folded.h \
	source/formats.c \
	source/formats.h \
	source/ftrace/ftrace.c \
	source/ftrace/header.c \
	source/ftrace/header.h \
	source/open.c \
	source/open.h \
	source/perf/attribute.c \
	source/perf/attribute.h \
	source/perf/chains.c \
	source/perf/chains.h \
	source/perf/header.c \
	source/perf/header.h \
	source/perf/index.c \
	source/perf/index.h \
	source/perf/mappings.c \
	source/perf/mappings.h \
	source/perf/perf.c \
	source/perf/perf.h \
	source/perf/sample.c \
	source/perf/sample.h \
	source/perf/types.c \
	source/perf/unpack.c \
	source/perf/unpack.h \
	source/reader.h \
	source/record.c \
	source/record.h \
	source/registry.c \
	source/registry.h \
	source/trace.h

check_LTLIBRARIES += layers/source.la
layers_source_la_SOURCES =
layers_source_la_LDFLAGS = $(layer_flags)
layers_source_la_LIBADD = libsource.la libbase.la
