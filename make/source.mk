# The trace formats.

noinst_LTLIBRARIES += libsource.la
libsource_la_LIBADD = $(BABELTRACE_LIBS) $(TRACE_FORMATS_LIBS)
libsource_la_SOURCES = \
	source/bytes.c \
	source/bytes.h \
	source/classes.c \
	source/classes.h \
	source/fields.c \
	source/fields.h \
	source/formats.c \
	source/formats.h \
	source/ftrace/ftrace.c \
	source/ftrace/ftrace.h \
	source/ftrace/header.c \
	source/ftrace/header.h \
	source/magic.c \
	source/magic.h \
	source/messages.c \
	source/messages.h \
	source/perf/attribute.c \
	source/perf/attribute.h \
	source/perf/header.c \
	source/perf/header.h \
	source/perf/index.c \
	source/perf/index.h \
	source/perf/losses.c \
	source/perf/losses.h \
	source/perf/perf.c \
	source/perf/perf.h \
	source/perf/sample.c \
	source/perf/sample.h \
	source/perf/types.c \
	source/perf/types.h \
	source/perf/unpack.c \
	source/perf/unpack.h \
	source/queue.c \
	source/queue.h \
	source/reader.h \
	source/source.c \
	source/source.h

check_LTLIBRARIES += layers/source.la
layers_source_la_SOURCES =
layers_source_la_LDFLAGS = $(layer_flags)
layers_source_la_LIBADD = libsource.la libbase.la
