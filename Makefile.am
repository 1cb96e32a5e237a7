# One non-recursive build. Each file under make/ adds the sources, tests and pages of one feature.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_builddir) \
	-DCP_PKGLIBDIR='"$(pkglibdir)"' -DCP_PKGDATADIR='"$(pkgdatadir)"' \
	-DCP_PKGLIBEXECDIR='"$(pkglibexecdir)"' \
	$(GLIB_CFLAGS) $(BABELTRACE_CFLAGS) $(JANSSON_CFLAGS) $(OPENBLAS_CFLAGS) $(LAPACKE_CFLAGS) \
	$(GSL_CFLAGS) $(LTTNG_UST_CFLAGS) $(LTTNG_CTL_CFLAGS) $(TRACE_FORMATS_CFLAGS) $(LIBDW_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	-fno-semantic-interposition $(WERROR_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed

# libcore is all that the sinks and the command share; libcli is what the command alone needs.
noinst_LTLIBRARIES = libcore.la libcli.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(GLIB_LIBS) $(BABELTRACE_LIBS) $(JANSSON_LIBS) $(OPENBLAS_LIBS) \
	$(LAPACKE_LIBS) $(GSL_LIBS) $(CSV_LIBS) $(LBFGSB_LIBS) $(TRACE_FORMATS_LIBS) $(LIBDW_LIBS) -lm
libcli_la_SOURCES =
libcli_la_LIBADD = $(LTTNG_CTL_LIBS)
LDADD = libcli.la libcore.la

bin_PROGRAMS = causalperf
causalperf_SOURCES = cli/main.c

# Each NAME in `jobs` is a cp_NAME_job: a sink and a subcommand.
# Each NAME in `commands` is a cp_NAME_command: a subcommand with a main function of its own.
jobs =
commands =

# Programs that print TAP, the programs that they run, and the scripts of `make bench`.
unit_tests =
command_tests =
check_PROGRAMS = $(unit_tests)
benchmarks =

noinst_PROGRAMS =
EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md LICENSE $(command_tests) $(benchmarks)
dist_doc_DATA =

include make/core.mk
include make/tables.mk
include make/traces.mk
include make/sources.mk
include make/graph.mk
include make/rank.mk
include make/experiments.mk
include make/functions.mk
include make/waits.mk
include make/pictures.mk
include make/ecosystem.mk
include make/tests.mk
