AC_PREREQ([2.69])
AC_INIT([causalperf], [1.1.0])
AC_CONFIG_SRCDIR([cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

dnl current:revision:age of libcausalperf-mark; see "Updating version info" in libtool's manual.
AC_SUBST([MARK_LIBRARY_VERSION], [1:0:0])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static dlopen])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68])
PKG_CHECK_MODULES([BABELTRACE], [babeltrace2 >= 2.0])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([OPENBLAS], [openblas])
PKG_CHECK_MODULES([LAPACKE], [lapacke])
PKG_CHECK_MODULES([LTTNG_UST], [lttng-ust >= 2.13])
PKG_CHECK_MODULES([LTTNG_CTL], [lttng-ctl >= 2.13])
PKG_CHECK_MODULES([TRACE_FORMATS], [libtraceevent libtracecmd libzstd yajl])
PKG_CHECK_MODULES([LIBDW], [libdw])

dnl GSL links its own slow CBLAS unless it is told of another.
plain_pkg_config=$PKG_CONFIG
PKG_CONFIG="$PKG_CONFIG --define-variable=GSL_CBLAS_LIB=-lopenblas"
PKG_CHECK_MODULES([GSL], [gsl >= 2.5])
PKG_CONFIG=$plain_pkg_config

dnl These two have no pkg-config file.
AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])],
  [AC_MSG_ERROR([libcsv is missing (Debian: libcsv-dev)])])
AC_CHECK_LIB([lbfgsb], [setulb_], [AC_SUBST([LBFGSB_LIBS], [-llbfgsb])],
  [AC_MSG_ERROR([L-BFGS-B is missing (Debian: liblbfgsb-dev)])])

PKG_CHECK_VAR([BABELTRACE_LIBDIR], [babeltrace2], [libdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
