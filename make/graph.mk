# Causal graphs, identification and single what-if queries.

jobs += graph effect
commands += identify

libcore_la_SOURCES += \
	analysis/effect/cohort.c analysis/effect/cohort.h \
	analysis/effect/confounders.c \
	analysis/effect/dose.c \
	analysis/effect/effect.c analysis/effect/effect.h \
	analysis/effect/estimators.h \
	analysis/effect/failures.c analysis/effect/failures.h \
	analysis/effect/levels.c \
	analysis/effect/means.c analysis/effect/means.h \
	analysis/effect/outcome.c analysis/effect/outcome.h \
	analysis/effect/plan.c analysis/effect/plan.h \
	analysis/effect/propensity.c analysis/effect/propensity.h \
	analysis/effect/support.c analysis/effect/support.h \
	analysis/graph/encode.c analysis/graph/encode.h \
	analysis/graph/entropic.c analysis/graph/entropic.h \
	analysis/graph/equivalence.c \
	analysis/graph/families.c analysis/graph/families.h \
	analysis/graph/fci.c \
	analysis/graph/graph.c analysis/graph/graph.h \
	analysis/graph/knowledge.c analysis/graph/knowledge.h \
	analysis/graph/learn.c analysis/graph/learn.h \
	analysis/graph/learner.h \
	analysis/graph/missing.c analysis/graph/missing.h \
	analysis/graph/moments.c analysis/graph/moments.h \
	analysis/graph/notears.c \
	analysis/graph/order.c \
	analysis/graph/pag.c analysis/graph/pag.h \
	analysis/graph/parse.c analysis/graph/parse.h \
	analysis/graph/variables.c analysis/graph/variables.h \
	analysis/identify/adjust.c analysis/identify/adjust.h \
	analysis/identify/diagram.c analysis/identify/diagram.h \
	analysis/identify/formula.c analysis/identify/formula.h \
	analysis/identify/identify.c analysis/identify/identify.h \
	plugin/diagram.c plugin/diagram.h \
	plugin/jobs/effect.c \
	plugin/jobs/graph.c \
	plugin/learning.c plugin/learning.h \
	report/dot.c report/dot.h \
	report/effect.c report/effect.h \
	report/graph.c report/graph.h \
	report/identify.c report/identify.h

libcli_la_SOURCES += \
	cli/identify.c

unit_tests += tests/unit/graph
tests_unit_graph_SOURCES = tests/unit/graph.c tests/unit/simulation.c tests/unit/simulation.h

unit_tests += tests/unit/ancestral
tests_unit_ancestral_SOURCES = tests/unit/ancestral.c

unit_tests += tests/unit/identify
tests_unit_identify_SOURCES = tests/unit/identify.c

unit_tests += tests/unit/effect
tests_unit_effect_SOURCES = tests/unit/effect.c tests/unit/simulation.c tests/unit/simulation.h

command_tests += \
	tests/commands/effect.bats \
	tests/commands/graph.bats \
	tests/commands/identify.bats

benchmarks += \
	tests/bench/graph.sh

EXTRA_DIST += \
	tests/bench/linear-model.awk \
	tests/data/graph/README.md \
	tests/data/graph/graph-version-1.json \
	tests/data/graph/identification.jsonl \
	tests/data/graph/mediator.csv \
	tests/data/graph/y-structure.csv

dist_doc_DATA += \
	docs/effects.md \
	docs/graph.md
