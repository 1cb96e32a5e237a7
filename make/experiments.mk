# The marker library, and recording, verifying and debugging experiments.

lib_LTLIBRARIES = libcausalperf-mark.la
libcausalperf_mark_la_SOURCES = lttng-sessions/mark/mark.c lttng-sessions/mark/provider.h
libcausalperf_mark_la_LIBADD = $(LTTNG_UST_LIBS)
libcausalperf_mark_la_LDFLAGS = $(AM_LDFLAGS) -version-info $(MARK_LIBRARY_VERSION) \
	-Wl,--version-script=$(srcdir)/lttng-sessions/mark/causalperf-mark.map
EXTRA_libcausalperf_mark_la_DEPENDENCIES = lttng-sessions/mark/causalperf-mark.map
include_HEADERS = lttng-sessions/mark/causalperf-mark.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = causalperf-mark.pc
CLEANFILES += causalperf-mark.pc
causalperf-mark.pc: lttng-sessions/mark/causalperf-mark.pc.in Makefile
	$(AM_V_GEN)sed -e 's|[@]prefix@|$(prefix)|' -e 's|[@]libdir@|$(libdir)|' \
	  -e 's|[@]includedir@|$(includedir)|' -e 's|[@]VERSION@|$(VERSION)|' \
	  $(srcdir)/lttng-sessions/mark/causalperf-mark.pc.in >$@

commands += mark

libcli_la_SOURCES += \
	cli/mark.c \
	lttng-sessions/markers.c lttng-sessions/markers.h

check_PROGRAMS += tests/programs/marked
tests_programs_marked_LDADD = libcausalperf-mark.la $(LTTNG_UST_LIBS)
tests_programs_marked_LDFLAGS = -no-install

command_tests += tests/commands/markers.bats

dist_doc_DATA += docs/markers.md

EXTRA_DIST += \
	lttng-sessions/mark/causalperf-mark.map \
	lttng-sessions/mark/causalperf-mark.pc.in \
	tests/commands/lttng.bash \
	traces/sqlite
