# Clusters, man pages, shell completion and the Debian package.

libcore_la_SOURCES += plugin/cluster.c plugin/cluster.h

commands += table

libcli_la_SOURCES += \
	cli/cluster/parts.c cli/cluster/parts.h \
	cli/cluster/sealed.c cli/cluster/sealed.h \
	cli/cluster/shards.c cli/cluster/shards.h \
	cli/cluster/slurm.c cli/cluster/slurm.h \
	cli/cluster/tasks.c cli/cluster/tasks.h \
	cli/table.c

command_tests += tests/commands/parts.bats tests/commands/slurm.bats
benchmarks += tests/bench/scale.sh
dist_doc_DATA += docs/clusters.md docs/install.md
EXTRA_DIST += tests/commands/cluster.bash tests/commands/slurm.bash tests/tools/slurm-cluster

# The man pages and the completion are written from the tables of parameters. Which pages there are
# follows from the subcommands, so they are installed by folder and not by name.
noinst_PROGRAMS += cli/manual/write-manual
cli_manual_write_manual_SOURCES = \
	cli/manual/completion.c \
	cli/manual/library.c \
	cli/manual/pages.h \
	cli/manual/programs.c \
	cli/manual/roff.c cli/manual/roff.h \
	cli/manual/write-manual.c
manual_inputs = $(srcdir)/lttng-sessions/mark/causalperf-mark.h $(srcdir)/cli/manual/completion.bash
completionsdir = $(datadir)/bash-completion/completions

manual/stamp: cli/manual/write-manual$(EXEEXT) $(manual_inputs) Makefile
	$(AM_V_GEN)rm -rf manual && \
	  cli/manual/write-manual manual '$(docdir)' $(manual_inputs) && touch $@

.PHONY: install-manual uninstall-manual clean-manual
all-local: manual/stamp
install-data-local: install-manual
uninstall-local: uninstall-manual
clean-local: clean-manual

install-manual: manual/stamp
	for section in man1 man3 man7; do \
	  $(MKDIR_P) "$(DESTDIR)$(mandir)/$$section" && \
	  $(INSTALL_DATA) manual/$$section/* "$(DESTDIR)$(mandir)/$$section" || exit; \
	done
	$(MKDIR_P) "$(DESTDIR)$(completionsdir)"
	$(INSTALL_DATA) manual/completions/causalperf "$(DESTDIR)$(completionsdir)"

uninstall-manual: manual/stamp
	for page in manual/man?/*; do rm -f "$(DESTDIR)$(mandir)/$${page#manual/}"; done
	rm -f "$(DESTDIR)$(completionsdir)/causalperf"

clean-manual:
	rm -rf manual

command_tests += tests/commands/manual.bats
EXTRA_DIST += cli/manual/completion.bash

EXTRA_DIST += \
	debian/causalperf.docs \
	debian/causalperf.install \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/libcausalperf-mark-dev.install \
	debian/libcausalperf-mark1.install \
	debian/rules \
	debian/source/format
