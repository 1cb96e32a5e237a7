# What every feature builds on: tables, settings, output and the command line.

libcore_la_SOURCES += \
	analysis/core/config.c analysis/core/config.h \
	analysis/core/error.c analysis/core/error.h \
	analysis/core/numerics.c analysis/core/numerics.h \
	analysis/core/parallel.c analysis/core/parallel.h \
	analysis/core/text.c analysis/core/text.h \
	analysis/core/warnings.c analysis/core/warnings.h \
	analysis/stats/summary.c analysis/stats/summary.h \
	analysis/table/study.c analysis/table/study.h \
	analysis/table/table.c analysis/table/table.h \
	plugin/help.c plugin/help.h \
	plugin/job.c plugin/job.h \
	plugin/parameters.c plugin/parameters.h \
	plugin/settings.c plugin/settings.h \
	report/csv.c report/csv.h \
	report/json.c report/json.h \
	report/output.c report/output.h \
	report/page.c report/page.h \
	report/units.c report/units.h

libcli_la_SOURCES += \
	cli/command.c cli/command.h \
	cli/flags.c cli/flags.h

BUILT_SOURCES += catalogue.h
CLEANFILES += catalogue.h

catalogue.h: Makefile
	$(AM_V_GEN){ printf '#define CP_EACH_JOB(DO)'; \
	  for name in $(jobs); do printf ' DO(%s)' $$name; done; \
	  printf '\n#define CP_EACH_COMMAND(DO)'; \
	  for name in $(commands); do printf ' DO(%s)' $$name; done; echo; } >$@
