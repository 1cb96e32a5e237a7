# Traces to windows to a table, and the Babeltrace plugin.

jobs += table

libcore_la_SOURCES += \
	plugin/collection.c plugin/collection.h \
	plugin/jobs/table.c \
	plugin/ranges.c plugin/ranges.h \
	plugin/reading.c plugin/reading.h plugin/reading-parameters.c \
	report/progress.c report/progress.h \
	sink/accounts.c sink/accounts.h \
	sink/babeltrace/cursor.c sink/babeltrace/cursor.h \
	sink/babeltrace/decoder.c sink/babeltrace/decoder.h \
	sink/babeltrace/fields.c sink/babeltrace/fields.h \
	sink/babeltrace/losses.c sink/babeltrace/losses.h \
	sink/babeltrace/merge.c sink/babeltrace/merge.h \
	sink/babeltrace/traces.c sink/babeltrace/traces.h \
	sink/clocks.c sink/clocks.h \
	sink/cutters/cutters.h sink/cutters/events.c sink/cutters/markers.c \
	sink/cutters/matching.c sink/cutters/matching.h \
	sink/cutters/ranges.c sink/cutters/slices.c \
	sink/diagnosis.c sink/diagnosis.h \
	sink/event.h sink/observer.h sink/reading.h sink/window.h \
	sink/harvest.c sink/harvest.h \
	sink/histogram.c sink/histogram.h \
	sink/intake.c sink/intake.h \
	sink/label.c sink/label.h \
	sink/layout.c sink/layout.h \
	sink/marker.c sink/marker.h \
	sink/measures.c sink/measures.h \
	sink/pairs.c sink/pairs.h \
	sink/recording.c sink/recording.h \
	sink/roster.c sink/roster.h \
	sink/rows.c sink/rows.h \
	sink/threads.c sink/threads.h

# Inputs by path, read through a graph of our own.
libcore_la_SOURCES += \
	plugin/inputs.c plugin/inputs.h \
	plugin/inputs/discovery.c plugin/inputs/discovery.h \
	plugin/inputs/interrupt.c plugin/inputs/interrupt.h \
	plugin/inputs/pipeline.c plugin/inputs/pipeline.h \
	plugin/inputs/salvage.c plugin/inputs/salvage.h \
	plugin/inputs/stock.c plugin/inputs/stock.h \
	plugin/inputs/timelines.c plugin/inputs/timelines.h \
	plugin/inputs/workers.c plugin/inputs/workers.h

# Babeltrace loads the plugin at each start; the plugin loads the engine only when it is used.
module_flags = $(AM_LDFLAGS) -module -avoid-version -shared

pkglib_LTLIBRARIES = causalperf-engine.la
causalperf_engine_la_SOURCES = plugin/engine.c plugin/engine.h plugin/sink.c plugin/sink.h
causalperf_engine_la_LIBADD = libcore.la
causalperf_engine_la_LDFLAGS = $(module_flags) -export-symbols-regex '^cp_engine$$'

plugindir = $(libdir)/babeltrace2/plugins
plugin_LTLIBRARIES = plugin/babeltrace-plugin-causalperf.la
plugin_babeltrace_plugin_causalperf_la_SOURCES = plugin/plugin.c source/magic.c
nodist_plugin_babeltrace_plugin_causalperf_la_SOURCES = plugin/texts.c
plugin_babeltrace_plugin_causalperf_la_LIBADD = $(BABELTRACE_LIBS) -ldl
plugin_babeltrace_plugin_causalperf_la_LDFLAGS = $(module_flags) \
	-Wl,--version-script=$(srcdir)/plugin/plugin.map
EXTRA_DIST += plugin/plugin.map plugin/install-advice.sh

noinst_PROGRAMS += plugin/write-texts
plugin_write_texts_LDADD = libcore.la
CLEANFILES += plugin/texts.c
plugin/texts.c: plugin/write-texts$(EXEEXT)
	$(AM_V_GEN)plugin/write-texts >$@.new && mv $@.new $@

# Babeltrace would load the plugin a second time through its libtool archive.
install-data-hook:
	rm -f '$(DESTDIR)$(plugindir)/babeltrace-plugin-causalperf.la'
	@$(SHELL) $(srcdir)/plugin/install-advice.sh '$(plugindir)' '$(BABELTRACE_LIBDIR)'

uninstall-hook:
	rm -f '$(DESTDIR)$(plugindir)/babeltrace-plugin-causalperf.so'

# Writes the small traces of the tests and the large ones of the benchmarks.
noinst_PROGRAMS += write-ctf
write_ctf_SOURCES = tests/tools/write-ctf.c
write_ctf_LDADD = $(GLIB_LIBS)

unit_tests += tests/unit/sink
command_tests += \
	tests/commands/clocks.bats tests/commands/cutters.bats tests/commands/plugin.bats \
	tests/commands/inputs-manual.bats \
	tests/commands/live.bats tests/commands/robustness.bats \
	tests/commands/trace-to-rank.bats tests/commands/windows.bats
EXTRA_DIST += tests/commands/traces.bash traces/examples/write.sh
dist_doc_DATA += docs/inputs.md
benchmarks += tests/bench/plugin-start.sh tests/bench/reading.sh
