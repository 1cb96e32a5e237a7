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

jobs += debug
commands += debug mark record verify

libcore_la_SOURCES += \
	analysis/repair/acquisition.c analysis/repair/acquisition.h \
	analysis/repair/candidates.c analysis/repair/candidates.h \
	analysis/repair/causes.c analysis/repair/causes.h \
	analysis/repair/constraint.c analysis/repair/constraint.h \
	analysis/repair/findings.c analysis/repair/findings.h \
	analysis/repair/evidence.c analysis/repair/evidence.h \
	analysis/repair/explorer.c analysis/repair/explorer.h \
	analysis/repair/fault.c analysis/repair/fault.h \
	analysis/repair/origin.c analysis/repair/origin.h \
	analysis/repair/paths.c analysis/repair/paths.h \
	analysis/repair/plan.c analysis/repair/plan.h \
	analysis/repair/points.c analysis/repair/points.h \
	analysis/repair/repairs.c analysis/repair/repairs.h \
	analysis/repair/scale.c analysis/repair/scale.h \
	analysis/repair/search.c analysis/repair/search.h \
	analysis/repair/space.c analysis/repair/space.h \
	analysis/repair/surrogate.c analysis/repair/surrogate.h \
	analysis/repair/targets.c analysis/repair/targets.h \
	analysis/repair/verification.c analysis/repair/verification.h \
	plugin/jobs/debug.c plugin/jobs/debug.h \
	plugin/spaces.c plugin/spaces.h \
	report/debug.c report/debug.h report/debug-json.c \
	report/verify.c report/verify.h

libcli_la_SOURCES += \
	cli/experiment.c cli/experiment.h \
	cli/progress.c cli/progress.h \
	cli/running.c cli/running.h \
	cli/study-file.c cli/study-file.h \
	cli/study-folder.c cli/study-folder.h \
	cli/trials.c cli/trials.h \
	cli/debug.c cli/mark.c cli/record.c cli/verify.c \
	lttng-sessions/child.c lttng-sessions/child.h \
	lttng-sessions/counters.c lttng-sessions/counters.h \
	lttng-sessions/daemon.c lttng-sessions/daemon.h \
	lttng-sessions/energy.c lttng-sessions/energy.h \
	lttng-sessions/files.c lttng-sessions/files.h \
	lttng-sessions/interrupt.c lttng-sessions/interrupt.h \
	lttng-sessions/markers.c lttng-sessions/markers.h \
	lttng-sessions/printed.c lttng-sessions/printed.h \
	lttng-sessions/profile.c lttng-sessions/profile.h \
	lttng-sessions/reading.c lttng-sessions/reading.h \
	lttng-sessions/recipe.c lttng-sessions/recipe.h \
	lttng-sessions/run-log.c lttng-sessions/run-log.h \
	lttng-sessions/runner.c lttng-sessions/runner.h \
	lttng-sessions/scheduling.c lttng-sessions/scheduling.h \
	lttng-sessions/session.c lttng-sessions/session.h \
	lttng-sessions/system.c lttng-sessions/system.h \
	lttng-sessions/template.c lttng-sessions/template.h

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

check_PROGRAMS += tests/programs/marked
tests_programs_marked_LDADD = libcausalperf-mark.la $(LTTNG_UST_LIBS)
tests_programs_marked_LDFLAGS = -no-install

unit_tests += tests/unit/causes tests/unit/plans
tests_unit_causes_SOURCES = tests/unit/causes.c tests/unit/simulation.c tests/unit/simulation.h

command_tests += \
	tests/commands/markers.bats \
	tests/commands/record.bats \
	tests/commands/repair.bats \
	tests/commands/sessions.bats \
	tests/commands/system.bats

dist_doc_DATA += docs/debug.md docs/markers.md docs/record.md docs/tutorial.md docs/verify.md

EXTRA_DIST += \
	lttng-sessions/mark/causalperf-mark.map \
	lttng-sessions/mark/causalperf-mark.pc.in \
	tests/commands/lttng.bash \
	tests/commands/runs.bash \
	tests/data/journal-v1.json \
	tests/data/study-v1.conf \
	tests/programs/toy.sh \
	traces/sqlite
