# `make check`, `make bench` and `make fuzz`.

unit_tests = \
	tests/fuzz/ctf \
	tests/fuzz/ctf2 \
	tests/fuzz/chrome \
	tests/fuzz/experiment \
	tests/fuzz/folded \
	tests/fuzz/ftrace \
	tests/fuzz/graph \
	tests/fuzz/marker \
	tests/fuzz/perf \
	tests/fuzz/stacks \
	tests/fuzz/table \
	tests/fuzz/typed \
	tests/fuzz/tsdl \
	tests/unit/ancestral \
	tests/unit/causes \
	tests/unit/dependence \
	tests/unit/effect \
	tests/unit/explain \
	tests/unit/frame-calibration \
	tests/unit/graph \
	tests/unit/heap \
	tests/unit/identify \
	tests/unit/models \
	tests/unit/plans \
	tests/unit/pruning \
	tests/unit/queueing \
	tests/unit/rank-calibration \
	tests/unit/rank-mechanisms \
	tests/unit/rank-ranges \
	tests/unit/regress-rates \
	tests/unit/regression \
	tests/unit/sink \
	tests/unit/stopping \
	tests/unit/spool \
	tests/unit/stacks \
	tests/unit/study \
	tests/unit/tables \
	tests/unit/tuner \
	tests/unit/units

simulated_system = tests/unit/simulated-system.c tests/unit/simulated-system.h
fuzz_replay = tests/fuzz/replay.c tests/fuzz/target.h
tests_fuzz_ctf_SOURCES = tests/fuzz/ctf.c $(fuzz_replay)
tests_fuzz_ctf2_SOURCES = tests/fuzz/ctf2.c $(fuzz_replay)
tests_fuzz_tsdl_SOURCES = tests/fuzz/tsdl.c $(fuzz_replay)
tests_fuzz_chrome_SOURCES = tests/fuzz/chrome.c $(fuzz_replay)
tests_fuzz_experiment_SOURCES = tests/fuzz/experiment.c $(fuzz_replay)
tests_fuzz_folded_SOURCES = tests/fuzz/folded.c $(fuzz_replay)
tests_fuzz_ftrace_SOURCES = tests/fuzz/ftrace.c $(fuzz_replay)
tests_fuzz_graph_SOURCES = tests/fuzz/graph.c $(fuzz_replay)
tests_fuzz_marker_SOURCES = tests/fuzz/marker.c $(fuzz_replay)
tests_fuzz_perf_SOURCES = tests/fuzz/perf.c $(fuzz_replay)
tests_fuzz_stacks_SOURCES = tests/fuzz/stacks.c $(fuzz_replay)
tests_fuzz_table_SOURCES = tests/fuzz/table.c $(fuzz_replay)
tests_fuzz_typed_SOURCES = tests/fuzz/typed.c tests/fuzz/scratch.h $(fuzz_replay)
tests_unit_ancestral_SOURCES = tests/unit/ancestral.c
tests_unit_causes_SOURCES = tests/unit/causes.c tests/unit/simulation.c tests/unit/simulation.h
tests_unit_dependence_SOURCES = tests/unit/dependence.c tests/unit/simulation.c tests/unit/simulation.h
tests_unit_effect_SOURCES = tests/unit/effect.c tests/unit/simulation.c tests/unit/simulation.h
tests_unit_explain_SOURCES = tests/unit/explain.c
tests_unit_frame_calibration_SOURCES = tests/unit/frame-calibration.c tests/unit/simulation.c tests/unit/simulation.h
tests_unit_graph_SOURCES = tests/unit/graph.c tests/unit/simulation.c tests/unit/simulation.h
tests_unit_identify_SOURCES = tests/unit/identify.c
tests_unit_models_SOURCES = tests/unit/models.c
tests_unit_rank_calibration_SOURCES = tests/unit/rank-calibration.c $(simulated_system)
tests_unit_rank_mechanisms_SOURCES = tests/unit/rank-mechanisms.c $(simulated_system)
tests_unit_rank_ranges_SOURCES = tests/unit/rank-ranges.c $(simulated_system)
tests_unit_regress_rates_SOURCES = tests/unit/regress-rates.c

command_tests = \
	tests/commands/averages.bats \
	tests/commands/calls.bats \
	tests/commands/choosing.bats \
	tests/commands/chrome.bats \
	tests/commands/clocks.bats \
	tests/commands/compare.bats \
	tests/commands/cutters.bats \
	tests/commands/delays.bats \
	tests/commands/effect.bats \
	tests/commands/explain-shapes.bats \
	tests/commands/explain.bats \
	tests/commands/files.bats \
	tests/commands/ftrace.bats \
	tests/commands/gain.bats \
	tests/commands/graph.bats \
	tests/commands/guides.bats \
	tests/commands/html.bats \
	tests/commands/identify.bats \
	tests/commands/imports.bats \
	tests/commands/inputs-manual.bats \
	tests/commands/lami.bats \
	tests/commands/live.bats \
	tests/commands/manual.bats \
	tests/commands/markers.bats \
	tests/commands/model.bats \
	tests/commands/parts.bats \
	tests/commands/perf.bats \
	tests/commands/plugin.bats \
	tests/commands/postgresql.bats \
	tests/commands/prune.bats \
	tests/commands/rank.bats \
	tests/commands/readers.bats \
	tests/commands/record.bats \
	tests/commands/regress-harm.bats \
	tests/commands/regress.bats \
	tests/commands/relate-samples.bats \
	tests/commands/relate.bats \
	tests/commands/repair.bats \
	tests/commands/robustness.bats \
	tests/commands/scale.bats \
	tests/commands/sampler.bats \
	tests/commands/samples.bats \
	tests/commands/servers.bats \
	tests/commands/sessions.bats \
	tests/commands/slurm.bats \
	tests/commands/spans.bats \
	tests/commands/study.bats \
	tests/commands/system.bats \
	tests/commands/tables.bats \
	tests/commands/terminal.bats \
	tests/commands/trace-to-rank.bats \
	tests/commands/tune.bats \
	tests/commands/verify.bats \
	tests/commands/waits.bats \
	tests/commands/windows.bats

benchmarks = \
	tests/bench/analyses.sh \
	tests/bench/compare.sh \
	tests/bench/explain.sh \
	tests/bench/folding.sh \
	tests/bench/graph.sh \
	tests/bench/perf.sh \
	tests/bench/plugin-start.sh \
	tests/bench/prune.sh \
	tests/bench/rank.sh \
	tests/bench/reading.sh \
	tests/bench/regress.sh \
	tests/bench/relate-samples.sh \
	tests/bench/relate.sh \
	tests/bench/sampling.sh \
	tests/bench/scale.sh \
	tests/bench/tune.sh \
	tests/bench/windows.sh \
	tests/bench/waits.sh

check_PROGRAMS = $(unit_tests)

check_PROGRAMS += tests/programs/marked
tests_programs_marked_LDADD = libcausalperf-mark.la $(LTTNG_UST_LIBS)
tests_programs_marked_LDFLAGS = -no-install

check_PROGRAMS += tests/programs/worker
tests_programs_worker_SOURCES = tests/programs/worker.c tests/programs/worker.h
tests_programs_worker_LDADD = $(LTTNG_UST_LIBS)

check_PROGRAMS += tests/tools/write-perf tests/tools/write-ftrace
kernel_data = tests/tools/kernel-data.c tests/tools/kernel-data.h
tests_tools_write_perf_SOURCES = tests/tools/write-perf.c $(kernel_data)
tests_tools_write_ftrace_SOURCES = tests/tools/write-ftrace.c $(kernel_data)

# Draws a saved JSON document, so that the tests can make any result.
check_PROGRAMS += draw-html
draw_html_SOURCES = tests/tools/draw-html.c

# Writes the table of the windows that are chosen for a trace.
check_PROGRAMS += choose-windows
choose_windows_SOURCES = tests/tools/choose-windows.c
check_PROGRAMS += list-delays
list_delays_SOURCES = tests/tools/list-delays.c

# For holding the direct reader of CTF against Babeltrace.
check_PROGRAMS += list-records write-random-ctf
list_records_SOURCES = tests/tools/list-records.c
write_random_ctf_SOURCES = tests/tools/write-random-ctf.c
write_random_ctf_LDADD = $(GLIB_LIBS)

# Refuses perf_event_open to a command, so that it has to use the preloaded timer.
noinst_PROGRAMS += without-perf
without_perf_SOURCES = tests/tools/without-perf.c
without_perf_LDADD =

# Writes the small traces of the tests and the large ones of the benchmarks.
noinst_PROGRAMS += write-ctf
write_ctf_SOURCES = tests/tools/write-ctf.c
write_ctf_LDADD = $(GLIB_LIBS)

# `make check` replays the inputs in tests/fuzz/corpus. `make fuzz` looks for new ones, with clang:
# `make fuzz fuzz_targets=perf FUZZ_SECONDS=60`.
fuzz_targets = tsdl ctf2 ctf marker table typed graph experiment perf stacks folded ftrace chrome
FUZZ_SECONDS = 600

.PHONY: fuzz
fuzz:
	for target in $(fuzz_targets); do \
	  $(srcdir)/tests/fuzz/run.sh $$target $(FUZZ_SECONDS) || exit; \
	done

TESTS = $(unit_tests) $(command_tests)
TEST_EXTENSIONS = .bats
tap_driver = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_DRIVER = $(tap_driver)
BATS_LOG_DRIVER = $(tap_driver)
# CP_TEST_SECONDS limits the time of each file, so that one that hangs fails by name.
BATS_LOG_COMPILER = $${CP_TEST_SECONDS:+timeout --kill-after=5 $$CP_TEST_SECONDS} \
	$(top_builddir)/in-build
AM_BATS_LOG_FLAGS = bats --tap
AM_TESTS_ENVIRONMENT = \
	G_TEST_SRCDIR='$(abs_top_srcdir)'; G_TEST_BUILDDIR='$(abs_top_builddir)'; \
	G_SLICE=always-malloc; export G_TEST_SRCDIR G_TEST_BUILDDIR G_SLICE;

EXTRA_DIST += \
	$(command_tests) \
	$(benchmarks) \
	tests/bench/calls.awk \
	tests/bench/common.bash \
	tests/bench/containers.cc \
	tests/bench/functions \
	tests/bench/linear-model.awk \
	tests/bench/reading \
	tests/bench/tune.py \
	tests/bench/options.awk \
	tests/commands/calls.bash \
	tests/commands/cluster.bash \
	tests/commands/common.bash \
	tests/commands/inspect.html \
	tests/commands/kernel.awk \
	tests/commands/kernel.bash \
	tests/commands/lami.jq \
	tests/commands/lttng.bash \
	tests/commands/results.bash \
	tests/commands/runs.bash \
	tests/commands/slurm.bash \
	tests/commands/sources.bash \
	tests/commands/traces.bash \
	tests/data \
	tests/fuzz/corpus \
	tests/fuzz/run.sh \
	tests/in-build.in \
	tests/programs/burn.c \
	tests/programs/inlined.cc \
	tests/programs/rows.c \
	tests/programs/toy.sh \
	tests/tools/slurm-cluster \
	traces/examples/write.sh \
	traces/guest \
	traces/shop \
	traces/sqlite \
	traces/web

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
