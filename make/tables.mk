# Tables as people save them.

libcore_la_SOURCES += \
	analysis/table/decode.c analysis/table/decode.h \
	analysis/table/grid.c analysis/table/grid.h \
	analysis/table/layout.c analysis/table/layout.h \
	analysis/table/numerals.c analysis/table/numerals.h \
	analysis/table/perfstat.c analysis/table/perfstat.h \
	analysis/table/read.c analysis/table/read.h \
	analysis/table/records.c analysis/table/records.h
