# `make check` and `make bench`.

TESTS = $(unit_tests) $(command_tests)
TEST_EXTENSIONS = .bats
tap_driver = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_DRIVER = $(tap_driver)
BATS_LOG_DRIVER = $(tap_driver)
BATS_LOG_COMPILER = $(top_builddir)/in-build
AM_BATS_LOG_FLAGS = bats --tap
AM_TESTS_ENVIRONMENT = \
	G_TEST_SRCDIR='$(abs_top_srcdir)'; G_TEST_BUILDDIR='$(abs_top_builddir)'; \
	G_SLICE=always-malloc; export G_TEST_SRCDIR G_TEST_BUILDDIR G_SLICE;

EXTRA_DIST += tests/commands/common.bash tests/in-build.in

# `./in-build COMMAND` runs a command that finds this build's program and plugin.
noinst_SCRIPTS = in-build
CLEANFILES += in-build
in-build: tests/in-build.in Makefile
	$(AM_V_GEN)sed -e 's|[@]builddir@|$(abs_top_builddir)|' \
	  -e 's|[@]srcdir@|$(abs_top_srcdir)|' $(srcdir)/tests/in-build.in >$@ && chmod +x $@

# `make bench benchmarks=tests/bench/NAME.sh` runs one. A benchmark fails if it misses its target.
.PHONY: bench
bench: all
	@status=0; for script in $(benchmarks); do \
	  echo "== $$script"; ./in-build $(srcdir)/$$script || status=1; \
	done; exit $$status

EXTRA_DIST += quickstart scripts/count-tests scripts/packages.bash

# For tools that parse the sources, from any folder.
.PHONY: print-cppflags
print-cppflags:
	@echo -I$(abs_top_srcdir) -I$(abs_top_builddir) $(AM_CPPFLAGS)
