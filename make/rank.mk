# Outcome models and the ranking.

libcore_la_SOURCES += \
	analysis/model/design.c analysis/model/design.h \
	analysis/model/encoding.c analysis/model/encoding.h \
	analysis/model/folds.c analysis/model/folds.h \
	analysis/model/kernel.c analysis/model/kernel.h \
	analysis/model/member.c analysis/model/member.h \
	analysis/model/response.c analysis/model/response.h \
	analysis/model/posterior.c analysis/model/posterior.h \
	analysis/model/process.c analysis/model/process.h \
	analysis/model/regressor.c analysis/model/regressor.h \
	analysis/model/trees.c analysis/model/trees.h \
	analysis/model/tuning.c analysis/model/tuning.h \
	analysis/stats/sampling.c analysis/stats/sampling.h \
	analysis/stats/matrix.c analysis/stats/matrix.h \
	analysis/stats/minimize.c analysis/stats/minimize.h

unit_tests += tests/unit/models
tests_unit_models_SOURCES = tests/unit/models.c
