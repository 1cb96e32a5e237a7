# Tables as people save them.

libcore_la_SOURCES += \
	analysis/table/decode.c analysis/table/decode.h \
	analysis/table/grid.c analysis/table/grid.h \
	analysis/table/layout.c analysis/table/layout.h \
	analysis/table/merge.c \
	analysis/table/numerals.c analysis/table/numerals.h \
	analysis/table/onehot.c analysis/table/onehot.h \
	analysis/table/perfstat.c analysis/table/perfstat.h \
	analysis/table/read.c analysis/table/read.h \
	analysis/table/records.c analysis/table/records.h

unit_tests += tests/unit/tables
command_tests += tests/commands/tables.bats
EXTRA_DIST += tests/data/table-version-1.csv
dist_doc_DATA += docs/tables.md
