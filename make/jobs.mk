# Parameters, finding and reading inputs, and a file for each job.

noinst_LTLIBRARIES += libjobs.la
libjobs_la_LIBADD =
libjobs_la_SOURCES = \
	jobs/debug.c \
	jobs/debug.h \
	jobs/destinations.c \
	jobs/destinations.h \
	jobs/effect.c \
	jobs/explain.c \
	jobs/explain.h \
	jobs/graph.c \
	jobs/inputs/collection.c \
	jobs/inputs/collection.h \
	jobs/inputs/discovery.c \
	jobs/inputs/discovery.h \
	jobs/inputs/inputs.c \
	jobs/inputs/inputs.h \
	jobs/inputs/interrupt.c \
	jobs/inputs/interrupt.h \
	jobs/inputs/pipeline.c \
	jobs/inputs/pipeline.h \
	jobs/inputs/samples.c \
	jobs/inputs/samples.h \
	jobs/inputs/standby.c \
	jobs/inputs/standby.h \
	jobs/inputs/stock.c \
	jobs/inputs/stock.h \
	jobs/inputs/studies.c \
	jobs/inputs/studies.h \
	jobs/inputs/timelines.c \
	jobs/inputs/timelines.h \
	jobs/inputs/workers.c \
	jobs/inputs/workers.h \
	jobs/job.c \
	jobs/job.h \
	jobs/model.c \
	jobs/parameters/bounds.c \
	jobs/parameters/bounds.h \
	jobs/parameters/cluster.c \
	jobs/parameters/cluster.h \
	jobs/parameters/comparison.c \
	jobs/parameters/comparison.h \
	jobs/parameters/diagram.c \
	jobs/parameters/diagram.h \
	jobs/parameters/help.c \
	jobs/parameters/help.h \
	jobs/parameters/learning.c \
	jobs/parameters/learning.h \
	jobs/parameters/limits.h \
	jobs/parameters/parameters.c \
	jobs/parameters/parameters.h \
	jobs/parameters/ranges.c \
	jobs/parameters/ranges.h \
	jobs/parameters/reading-parameters.c \
	jobs/parameters/reading.c \
	jobs/parameters/reading.h \
	jobs/parameters/settings.c \
	jobs/parameters/settings.h \
	jobs/parameters/spaces.c \
	jobs/parameters/spaces.h \
	jobs/prune.c \
	jobs/rank.c \
	jobs/rank.h \
	jobs/registry.c \
	jobs/regress.c \
	jobs/relate.c \
	jobs/table.c \
	jobs/waits.c \
	jobs/waits.h

check_LTLIBRARIES += layers/jobs.la
layers_jobs_la_SOURCES =
layers_jobs_la_LDFLAGS = $(layer_flags)
layers_jobs_la_LIBADD = libjobs.la $(layers_report_la_LIBADD)

# Each NAME in `jobs` is a cp_NAME_job: a sink and a subcommand.
jobs = explain table graph effect rank debug prune regress relate waits model

BUILT_SOURCES += catalogue.h
CLEANFILES += catalogue.h

catalogue.h: Makefile
	$(AM_V_GEN){ printf '#define CP_EACH_JOB(DO)'; \
	  for name in $(jobs); do printf ' DO(%s)' $$name; done; \
	  printf '\n#define CP_EACH_COMMAND(DO)'; \
	  for name in $(commands); do printf ' DO(%s)' $$name; done; echo; } >$@
