# Call stacks: pruning, regressions and relations.

jobs += prune regress relate
commands += regress relate

libcore_la_SOURCES += \
	analysis/calls/columns.c analysis/calls/columns.h \
	analysis/calls/tree.c analysis/calls/tree.h \
	analysis/prune/causal.c analysis/prune/causal.h \
	analysis/prune/clusters.c analysis/prune/clusters.h \
	analysis/prune/knee.c analysis/prune/knee.h \
	analysis/prune/probes.c analysis/prune/probes.h \
	analysis/prune/prune.c analysis/prune/prune.h \
	analysis/prune/published.c analysis/prune/published.h \
	analysis/regress/drift.c analysis/regress/drift.h \
	analysis/regress/movements.c analysis/regress/movements.h \
	analysis/regress/regress.c analysis/regress/regress.h \
	analysis/regress/residuals.c analysis/regress/residuals.h \
	analysis/regress/shift.c analysis/regress/shift.h \
	analysis/regress/sides.c analysis/regress/sides.h \
	analysis/regress/terms.c analysis/regress/terms.h \
	analysis/relate/describe.c analysis/relate/describe.h \
	analysis/relate/evidence.c analysis/relate/evidence.h \
	analysis/relate/profile.c analysis/relate/profile.h \
	analysis/relate/relate.c analysis/relate/relate.h \
	analysis/relate/relations.c analysis/relate/relations.h \
	analysis/stats/samples.c analysis/stats/samples.h \
	analysis/stats/stepwise.c analysis/stats/stepwise.h \
	plugin/comparison.c plugin/comparison.h \
	plugin/jobs/prune.c \
	plugin/jobs/regress.c \
	plugin/jobs/relate.c \
	report/prune.c report/prune.h \
	report/regress.c report/regress.h \
	report/relate.c report/relate.h \
	report/tracing.c report/tracing.h \
	sink/calls/binary.c sink/calls/binary.h \
	sink/calls/classes.c sink/calls/classes.h \
	sink/calls/keys.c sink/calls/keys.h \
	sink/calls/observer.c sink/calls/observer.h \
	sink/calls/stacks.c sink/calls/stacks.h \
	sink/calls/symbols.c sink/calls/symbols.h \
	sink/calls/tallies.c sink/calls/tallies.h

libcli_la_SOURCES += cli/compare.c

unit_tests += tests/unit/pruning tests/unit/regression
command_tests += \
	tests/commands/calls.bats \
	tests/commands/prune.bats \
	tests/commands/regress.bats \
	tests/commands/relate.bats
benchmarks += tests/bench/prune.sh tests/bench/regress.sh tests/bench/relate.sh

dist_doc_DATA += docs/functions.md docs/prune.md docs/regress.md docs/relate.md

EXTRA_DIST += \
	tests/bench/functions \
	tests/commands/calls.bash \
	tests/data/baseline-1.csv \
	tests/programs/rows.c
