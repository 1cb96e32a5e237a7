# The marker library, profiles, plans, and running programs.

noinst_LTLIBRARIES += liblttng-sessions.la
liblttng_sessions_la_LIBADD = $(LTTNG_CTL_LIBS)
liblttng_sessions_la_SOURCES = \
	lttng-sessions/child.c \
	lttng-sessions/child.h \
	lttng-sessions/chores.c \
	lttng-sessions/chores.h \
	lttng-sessions/counters.c \
	lttng-sessions/counters.h \
	lttng-sessions/daemon.c \
	lttng-sessions/daemon.h \
	lttng-sessions/energy.c \
	lttng-sessions/energy.h \
	lttng-sessions/files.c \
	lttng-sessions/files.h \
	lttng-sessions/helper.c \
	lttng-sessions/helper.h \
	lttng-sessions/interrupt.c \
	lttng-sessions/interrupt.h \
	lttng-sessions/keeper.h \
	lttng-sessions/markers.c \
	lttng-sessions/markers.h \
	lttng-sessions/plan.c \
	lttng-sessions/plan.h \
	lttng-sessions/printed.c \
	lttng-sessions/printed.h \
	lttng-sessions/processes.c \
	lttng-sessions/processes.h \
	lttng-sessions/products.c \
	lttng-sessions/products.h \
	lttng-sessions/profile.c \
	lttng-sessions/profile.h \
	lttng-sessions/reading.c \
	lttng-sessions/reading.h \
	lttng-sessions/recipe.c \
	lttng-sessions/recipe.h \
	lttng-sessions/runner.c \
	lttng-sessions/runner.h \
	lttng-sessions/sampler/rings.c \
	lttng-sessions/sampler/rings.h \
	lttng-sessions/sampler/sampler.c \
	lttng-sessions/sampler/sampler.h \
	lttng-sessions/sampler/spool.c \
	lttng-sessions/sampler/spool.h \
	lttng-sessions/sampler/timer.c \
	lttng-sessions/sampler/timer.h \
	lttng-sessions/scheduling.c \
	lttng-sessions/scheduling.h \
	lttng-sessions/server.c \
	lttng-sessions/server.h \
	lttng-sessions/session.c \
	lttng-sessions/session.h \
	lttng-sessions/stage.c \
	lttng-sessions/stage.h \
	lttng-sessions/strays.c \
	lttng-sessions/strays.h \
	lttng-sessions/system.c \
	lttng-sessions/system.h \
	lttng-sessions/template-files.c \
	lttng-sessions/template-files.h \
	lttng-sessions/template.c \
	lttng-sessions/template.h \
	lttng-sessions/usage.c \
	lttng-sessions/usage.h

check_LTLIBRARIES += layers/lttng-sessions.la
layers_lttng_sessions_la_SOURCES =
layers_lttng_sessions_la_LDFLAGS = $(layer_flags)
layers_lttng_sessions_la_LIBADD = liblttng-sessions.la libtable.la libbase.la

# Programs that the command starts (helper.h).
helperexecdir = $(pkglibdir)
helperexec_PROGRAMS = server-keeper
server_keeper_SOURCES = lttng-sessions/keeper.c
server_keeper_LDADD = liblttng-sessions.la $(GLIB_LIBS)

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

profilesdir = $(pkgdatadir)/profiles
dist_profiles_DATA = \
	lttng-sessions/profiles/functions.lttng \
	lttng-sessions/profiles/io.lttng \
	lttng-sessions/profiles/light.lttng \
	lttng-sessions/profiles/memory.lttng \
	lttng-sessions/profiles/scheduler.lttng

# The build tree's program finds the profiles through this link.
BUILT_SOURCES += lttng-profiles
CLEANFILES += lttng-profiles
lttng-profiles:
	$(AM_V_GEN)ln -sfn $(srcdir)/lttng-sessions/profiles $@

EXTRA_DIST += lttng-sessions/mark/causalperf-mark.map lttng-sessions/mark/causalperf-mark.pc.in

# The preloaded timer goes into other people's programs, so it has no sanitizer, whatever CFLAGS say.
timerexecdir = $(pkglibdir)
timerexec_DATA = causalperf-timer.so
CLEANFILES += causalperf-timer.so
EXTRA_DIST += lttng-sessions/sampler/preload.c lttng-sessions/sampler/mailbox.h \
	lttng-sessions/sampler/machine.h
causalperf-timer.so: lttng-sessions/sampler/preload.c lttng-sessions/sampler/mailbox.h \
		lttng-sessions/sampler/machine.h
	$(AM_V_CCLD)$(CC) -D_GNU_SOURCE -I$(srcdir) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) \
	  -fno-sanitize=all -fPIC -shared -pthread -Wl,-z,now -o $@ \
	  $(srcdir)/lttng-sessions/sampler/preload.c -ldl
