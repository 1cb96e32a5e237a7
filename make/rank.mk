# Outcome models and the ranking.

jobs += rank

libcore_la_SOURCES += \
	analysis/model/design.c analysis/model/design.h \
	analysis/model/encoding.c analysis/model/encoding.h \
	analysis/model/folds.c analysis/model/folds.h \
	analysis/model/kernel.c analysis/model/kernel.h \
	analysis/model/member.c analysis/model/member.h \
	analysis/model/posterior.c analysis/model/posterior.h \
	analysis/model/process.c analysis/model/process.h \
	analysis/model/regressor.c analysis/model/regressor.h \
	analysis/model/response.c analysis/model/response.h \
	analysis/model/trees.c analysis/model/trees.h \
	analysis/model/tuning.c analysis/model/tuning.h \
	analysis/rank/answers.c \
	analysis/rank/balance.c analysis/rank/balance.h \
	analysis/rank/choice.c \
	analysis/rank/combination.c \
	analysis/rank/costs.c analysis/rank/costs.h \
	analysis/rank/events.c analysis/rank/events.h \
	analysis/rank/factor.c analysis/rank/factor.h \
	analysis/rank/groups.c analysis/rank/groups.h \
	analysis/rank/inquiry.h \
	analysis/rank/interactions.c \
	analysis/rank/mechanisms.c \
	analysis/rank/pareto.c \
	analysis/rank/queries.c analysis/rank/queries.h \
	analysis/rank/ranking.c analysis/rank/ranking.h \
	analysis/rank/results.c analysis/rank/results.h \
	analysis/rank/sample.c analysis/rank/sample.h \
	analysis/rank/settings.c \
	analysis/rank/steadiness.c \
	analysis/rank/support.c analysis/rank/support.h \
	analysis/rank/verdicts.c analysis/rank/verdicts.h \
	analysis/rank/weighting.c \
	analysis/rank/whatif.c analysis/rank/whatif.h \
	analysis/stats/decay.c analysis/stats/decay.h \
	analysis/stats/matrix.c analysis/stats/matrix.h \
	analysis/stats/minimize.c analysis/stats/minimize.h \
	analysis/stats/sampling.c analysis/stats/sampling.h \
	analysis/stats/sweep.c analysis/stats/sweep.h \
	plugin/jobs/rank.c \
	report/rank-csv.c \
	report/rank-json.c \
	report/rank-phrases.c report/rank-phrases.h \
	report/rank-text.c \
	report/rank.h

unit_tests += tests/unit/models
tests_unit_models_SOURCES = tests/unit/models.c

simulated_system = tests/unit/simulated-system.c tests/unit/simulated-system.h
unit_tests += tests/unit/rank-calibration tests/unit/rank-mechanisms
tests_unit_rank_calibration_SOURCES = tests/unit/rank-calibration.c $(simulated_system)
tests_unit_rank_mechanisms_SOURCES = tests/unit/rank-mechanisms.c $(simulated_system)

command_tests += tests/commands/rank.bats
benchmarks += tests/bench/rank.sh
EXTRA_DIST += tests/bench/common.bash tests/data/queries-v1.txt
dist_doc_DATA += docs/architecture.md docs/method.md docs/rank.md
