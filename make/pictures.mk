# HTML reports, and the external analysis for Trace Compass.

libcore_la_SOURCES += \
	report/document.c report/document.h \
	report/html/axis.c report/html/axis.h \
	report/html/chart-parts.h report/html/chart-picture.c \
	report/html/chart.c report/html/chart.h \
	report/html/debug.c \
	report/html/effect.c \
	report/html/forest.c report/html/forest.h \
	report/html/graph.c \
	report/html/html.c report/html/html.h \
	report/html/lanes.c report/html/lanes.h \
	report/html/layers.c report/html/layers.h \
	report/html/markup.c report/html/markup.h \
	report/html/model.c \
	report/html/pages.h \
	report/html/plot.c report/html/plot.h \
	report/html/prune.c \
	report/html/rank-paths.c report/html/rank-plots.c \
	report/html/rank.c report/html/rank.h \
	report/html/regress.c \
	report/html/relate.c \
	report/html/verify.c \
	report/html/waits.c \
	report/rank-document.c report/rank-document.h

commands += lami

libcli_la_SOURCES += \
	cli/lami/lami.c \
	cli/lami/watcher.c cli/lami/watcher.h \
	plugin/jobs/rank.h \
	report/lami/cells.c report/lami/cells.h \
	report/lami/classes.c report/lami/classes.h \
	report/lami/results.c report/lami/results.h

# The style sheet as a C string, without its comments.
BUILT_SOURCES += report/html/style.inc
CLEANFILES += report/html/style.inc
EXTRA_DIST += report/html/style.css
report/html/style.inc: report/html/style.css
	$(AM_V_GEN)$(MKDIR_P) report/html && \
	  sed -e '\|^/\*.*\*/$$|d' -e '/^$$/d' -e 's/["\\]/\\&/g' -e 's/.*/"&\\n"/' \
	    $(srcdir)/report/html/style.css >$@

# Draws a saved JSON document, so that the tests can make any result.
check_PROGRAMS += draw-html
draw_html_SOURCES = tests/tools/draw-html.c

command_tests += tests/commands/html.bats tests/commands/lami.bats tests/commands/terminal.bats
EXTRA_DIST += tests/commands/inspect.html tests/commands/lami.jq tests/commands/results.bash
dist_doc_DATA += docs/rank.png docs/reports.md docs/trace-compass.md
