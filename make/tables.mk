# Tables as people save them.

libcore_la_SOURCES += \
	analysis/table/read.c analysis/table/read.h
