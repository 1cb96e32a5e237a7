# perf.data and trace.dat as Babeltrace sources.

libcore_la_SOURCES += \
	source/bytes.c source/bytes.h \
	source/classes.c source/classes.h \
	source/fields.c source/fields.h \
	source/formats.c source/formats.h \
	source/ftrace/ftrace.c source/ftrace/ftrace.h \
	source/ftrace/header.c source/ftrace/header.h \
	source/magic.c source/magic.h \
	source/messages.c source/messages.h \
	source/perf/attribute.c source/perf/attribute.h \
	source/perf/header.c source/perf/header.h \
	source/perf/index.c source/perf/index.h \
	source/perf/losses.c source/perf/losses.h \
	source/perf/perf.c source/perf/perf.h \
	source/perf/sample.c source/perf/sample.h \
	source/perf/types.c source/perf/types.h \
	source/perf/unpack.c source/perf/unpack.h \
	source/queue.c source/queue.h \
	source/reader.h \
	source/source.c source/source.h

check_PROGRAMS += tests/tools/write-perf tests/tools/write-ftrace
kernel_data = tests/tools/kernel-data.c tests/tools/kernel-data.h
tests_tools_write_perf_SOURCES = tests/tools/write-perf.c $(kernel_data)
tests_tools_write_ftrace_SOURCES = tests/tools/write-ftrace.c $(kernel_data)
command_tests += tests/commands/perf.bats tests/commands/ftrace.bats
benchmarks += tests/bench/perf.sh
dist_doc_DATA += docs/perf-and-ftrace.md docs/fuzzing.md

# `make check` replays the inputs in tests/fuzz/corpus. `make fuzz` looks for new ones, with clang:
# `make fuzz fuzz_targets=perf FUZZ_SECONDS=60`.
fuzz_targets = marker table graph experiment perf ftrace
FUZZ_SECONDS = 600
fuzz_replay = tests/fuzz/replay.c tests/fuzz/target.h
unit_tests += tests/fuzz/marker tests/fuzz/table tests/fuzz/graph tests/fuzz/experiment \
	tests/fuzz/perf tests/fuzz/ftrace
tests_fuzz_marker_SOURCES = tests/fuzz/marker.c $(fuzz_replay)
tests_fuzz_table_SOURCES = tests/fuzz/table.c $(fuzz_replay)
tests_fuzz_graph_SOURCES = tests/fuzz/graph.c $(fuzz_replay)
tests_fuzz_experiment_SOURCES = tests/fuzz/experiment.c $(fuzz_replay)
tests_fuzz_perf_SOURCES = tests/fuzz/perf.c $(fuzz_replay)
tests_fuzz_ftrace_SOURCES = tests/fuzz/ftrace.c $(fuzz_replay)
EXTRA_DIST += tests/commands/sources.bash tests/fuzz/corpus tests/fuzz/run.sh

.PHONY: fuzz
fuzz:
	for target in $(fuzz_targets); do \
	  $(srcdir)/tests/fuzz/run.sh $$target $(FUZZ_SECONDS) || exit; \
	done
