# Results as text, HTML, JSON, CSV, DOT and LAMI.

noinst_LTLIBRARIES += libreport.la
libreport_la_LIBADD = $(JANSSON_LIBS)
libreport_la_SOURCES = \
	report/blocks.h \
	report/commands.c \
	report/commands.h \
	report/compare.c \
	report/compare.h \
	report/debug-json.c \
	report/debug.c \
	report/debug.h \
	report/document.c \
	report/document.h \
	report/dot.c \
	report/dot.h \
	report/draw-html.c \
	report/draw-markdown.c \
	report/draw-text.c \
	report/drawing.h \
	report/each.h \
	report/effect.c \
	report/effect.h \
	report/explain.c \
	report/explain.h \
	report/explain/csv.c \
	report/explain/document.c \
	report/explain/formats.h \
	report/explain/json.c \
	report/explain/phrases.c \
	report/explain/phrases.h \
	report/explain/plots.c \
	report/graph-document.c \
	report/graph.c \
	report/graph.h \
	report/html/axis.c \
	report/html/axis.h \
	report/html/chart-parts.h \
	report/html/chart-picture.c \
	report/html/chart.c \
	report/html/chart.h \
	report/html/flame.c \
	report/html/flame.h \
	report/html/forest.c \
	report/html/forest.h \
	report/html/lanes.c \
	report/html/lanes.h \
	report/html/layers.c \
	report/html/layers.h \
	report/html/markup.c \
	report/html/markup.h \
	report/html/plot.c \
	report/html/plot.h \
	report/identify.c \
	report/identify.h \
	report/lami/causes.c \
	report/lami/causes.h \
	report/lami/cells.c \
	report/lami/cells.h \
	report/lami/classes.c \
	report/lami/classes.h \
	report/lami/reading.c \
	report/lami/reading.h \
	report/lami/results.c \
	report/lami/results.h \
	report/letters.c \
	report/letters.h \
	report/model/document.c \
	report/model/dot.c \
	report/model/json.c \
	report/model/lqn.c \
	report/model/model.h \
	report/model/plots.c \
	report/output.c \
	report/output.h \
	report/page.c \
	report/page.h \
	report/phrases.c \
	report/phrases.h \
	report/prune.c \
	report/prune.h \
	report/rank.c \
	report/rank.h \
	report/rank/advice.c \
	report/rank/csv.c \
	report/rank/document.c \
	report/rank/doubts.c \
	report/rank/formats.h \
	report/rank/gain.c \
	report/rank/json.c \
	report/rank/pareto.c \
	report/rank/paths.c \
	report/rank/phrases.c \
	report/rank/phrases.h \
	report/rank/plots.c \
	report/rank/responses.c \
	report/rank/sections.h \
	report/regress.c \
	report/regress.h \
	report/regress/data.c \
	report/regress/document.c \
	report/regress/formats.h \
	report/relate-parts.c \
	report/relate-parts.h \
	report/relate-samples.c \
	report/relate.c \
	report/relate.h \
	report/side-words.h \
	report/tracing.c \
	report/tracing.h \
	report/tune-json.c \
	report/tune.c \
	report/tune.h \
	report/verify.c \
	report/verify.h \
	report/waits-plots.c \
	report/waits.c \
	report/waits.h \
	report/where.c \
	report/where.h

check_LTLIBRARIES += layers/report.la
layers_report_la_SOURCES =
layers_report_la_LDFLAGS = $(layer_flags)
layers_report_la_LIBADD = libreport.la $(layers_analysis_la_LIBADD)

# The style sheet as a C string, without its comments.
BUILT_SOURCES += report/html/style.inc
CLEANFILES += report/html/style.inc
EXTRA_DIST += report/html/style.css
report/html/style.inc: report/html/style.css
	$(AM_V_GEN)$(MKDIR_P) report/html && \
	  sed -e '\|^/\*.*\*/$$|d' -e '/^$$/d' -e 's/["\\]/\\&/g' -e 's/.*/"&\\n"/' \
	    $(srcdir)/report/html/style.css >$@
