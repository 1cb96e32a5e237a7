# The command line, its man pages and its completion.

# Each NAME in `commands` is a cp_NAME_command: a subcommand with a main function of its own.
commands = compare identify debug mark record tune verify regress relate lami table

bin_PROGRAMS = causalperf
causalperf_SOURCES = cli/main.c

helperexec_PROGRAMS += stack-folder
stack_folder_SOURCES = cli/folder/main.c

noinst_LTLIBRARIES += libcli.la
libcli_la_SOURCES = \
	cli/cluster/parts.c \
	cli/cluster/parts.h \
	cli/cluster/sealed.c \
	cli/cluster/sealed.h \
	cli/cluster/slurm.c \
	cli/cluster/slurm.h \
	cli/cluster/tasks.c \
	cli/cluster/tasks.h \
	cli/command.c \
	cli/command.h \
	cli/compare.c \
	cli/debug.c \
	cli/dispatch.c \
	cli/experiment.c \
	cli/experiment.h \
	cli/folder/messages.c \
	cli/folder/messages.h \
	cli/filter-check.c \
	cli/filter-check.h \
	cli/flags.c \
	cli/flags.h \
	cli/identify.c \
	cli/lami/lami.c \
	cli/lami/watcher.c \
	cli/lami/watcher.h \
	cli/locating.c \
	cli/locating.h \
	cli/mark.c \
	cli/origin.c \
	cli/origin.h \
	cli/questions.h \
	cli/record.c \
	cli/rounds.c \
	cli/rounds.h \
	cli/running.c \
	cli/sampling.c \
	cli/sampling.h \
	cli/sides.c \
	cli/study-file.c \
	cli/study-file.h \
	cli/study-folder.c \
	cli/study-folder.h \
	cli/study-plan.c \
	cli/study-plan.h \
	cli/table.c \
	cli/trials.c \
	cli/trials.h \
	cli/tune.c \
	cli/tuning.c \
	cli/tuning.h \
	cli/verify.c

# The man pages and the completion are written from the tables of parameters. Which pages there are
# follows from the subcommands, so they are installed by folder and not by name.
noinst_PROGRAMS += cli/manual/write-manual
cli_manual_write_manual_SOURCES = \
	cli/manual/completion.c \
	cli/manual/library.c \
	cli/manual/pages.h \
	cli/manual/programs.c \
	cli/manual/roff.c \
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

EXTRA_DIST += cli/manual/completion.bash
