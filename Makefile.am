# One non-recursive build. Each folder is a library, with a file under make/.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_builddir) \
	-DCP_PKGLIBDIR='"$(pkglibdir)"' -DCP_PKGDATADIR='"$(pkgdatadir)"' \
	$(GLIB_CFLAGS) $(BABELTRACE_CFLAGS) $(JANSSON_CFLAGS) $(OPENBLAS_CFLAGS) $(LAPACKE_CFLAGS) \
	$(GSL_CFLAGS) $(LTTNG_UST_CFLAGS) $(LTTNG_CTL_CFLAGS) $(TRACE_FORMATS_CFLAGS) $(LIBDW_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	-fno-semantic-interposition $(WERROR_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed

# What the sinks need; the command needs all that and more.
engine_libraries = $(layers_jobs_la_LIBADD)
LDADD = libcli.la liblttng-sessions.la $(engine_libraries)

# `make check` links each library with only those that it may use, and allows no undefined symbol.
# So the linker refuses a call that goes the wrong way.
layer_flags = -module -avoid-version -rpath /nowhere -Wl,-z,defs
check_LTLIBRARIES =

noinst_LTLIBRARIES =
noinst_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md LICENSE

include make/base.mk
include make/table.mk
include make/source.mk
include make/sink.mk
include make/analysis.mk
include make/report.mk
include make/lttng-sessions.mk
include make/jobs.mk
include make/plugin.mk
include make/cli.mk
include make/tests.mk
include make/docs.mk
