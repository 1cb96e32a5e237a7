# Traces to windows to a table, and the Babeltrace plugin.

jobs += table

libcore_la_SOURCES += \
	plugin/jobs/table.c \
	plugin/reading.c plugin/reading.h \
	sink/event.h sink/observer.h sink/window.h \
	sink/marker.c sink/marker.h \
	sink/recording.c sink/recording.h

libcli_la_SOURCES += \
	cli/inputs.c cli/inputs.h

# Writes the small traces of the tests and the large ones of the benchmarks.
noinst_PROGRAMS += write-ctf
write_ctf_SOURCES = tests/tools/write-ctf.c
write_ctf_LDADD = $(GLIB_LIBS)
