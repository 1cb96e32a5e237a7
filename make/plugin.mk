# Babeltrace loads the plugin at each start; the plugin loads the engine only when it is used.
module_flags = $(AM_LDFLAGS) -module -avoid-version -shared

pkglib_LTLIBRARIES = causalperf-engine.la
causalperf_engine_la_SOURCES = \
	plugin/classes.c \
	plugin/classes.h \
	plugin/engine.h \
	plugin/messages.c \
	plugin/messages.h \
	plugin/sink.c \
	plugin/source.c
causalperf_engine_la_LIBADD = $(engine_libraries)
causalperf_engine_la_LDFLAGS = $(module_flags) -export-symbols-regex '^cp_engine$$'

plugindir = $(libdir)/babeltrace2/plugins
plugin_LTLIBRARIES = plugin/babeltrace-plugin-causalperf.la
plugin_babeltrace_plugin_causalperf_la_SOURCES = plugin/plugin.c source/registry.c
nodist_plugin_babeltrace_plugin_causalperf_la_SOURCES = plugin/texts.c
plugin_babeltrace_plugin_causalperf_la_LIBADD = $(BABELTRACE_LIBS) -ldl
plugin_babeltrace_plugin_causalperf_la_LDFLAGS = $(module_flags) \
	-Wl,--version-script=$(srcdir)/plugin/plugin.map
EXTRA_DIST += plugin/plugin.map plugin/install-advice.sh

noinst_PROGRAMS += plugin/write-texts
plugin_write_texts_LDADD = $(engine_libraries)
CLEANFILES += plugin/texts.c
plugin/texts.c: plugin/write-texts$(EXEEXT)
	$(AM_V_GEN)plugin/write-texts >$@.new && mv $@.new $@

# Babeltrace would load the plugin a second time through its libtool archive.
install-data-hook:
	rm -f '$(DESTDIR)$(plugindir)/babeltrace-plugin-causalperf.la'
	@$(SHELL) $(srcdir)/plugin/install-advice.sh '$(plugindir)' '$(BABELTRACE_LIBDIR)'

uninstall-hook:
	rm -f '$(DESTDIR)$(plugindir)/babeltrace-plugin-causalperf.so'
