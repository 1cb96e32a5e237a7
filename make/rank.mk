# Outcome models and the ranking.

libcore_la_SOURCES += \
	analysis/model/design.c analysis/model/design.h \
	analysis/stats/matrix.c analysis/stats/matrix.h \
	analysis/stats/minimize.c analysis/stats/minimize.h
