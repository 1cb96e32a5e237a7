# The table of windows, and the formats that it is read from.

noinst_LTLIBRARIES += libtable.la
libtable_la_LIBADD = $(CSV_LIBS) $(GSL_LIBS) $(JANSSON_LIBS)
libtable_la_SOURCES = \
	table/batches.c \
	table/batches.h \
	table/cells.c \
	table/cells.h \
	table/chance.c \
	table/chance.h \
	table/conditions.c \
	table/conditions.h \
	table/csv.c \
	table/csv.h \
	table/decode.c \
	table/decode.h \
	table/foreign.c \
	table/foreign.h \
	table/failures.c \
	table/failures.h \
	table/find.c \
	table/folding.c \
	table/folding.h \
	table/grid.c \
	table/grid.h \
	table/import/commands.c \
	table/import/commands.h \
	table/import/formats.h \
	table/import/gbench.c \
	table/import/gotest.c \
	table/import/gotest.h \
	table/import/hyperfine.c \
	table/import/import.c \
	table/import/import.h \
	table/import/jmh.c \
	table/import/json.c \
	table/import/json.h \
	table/import/optuna.c \
	table/import/optuna.h \
	table/import/perfstat.c \
	table/import/perfstat.h \
	table/import/pytest.c \
	table/import/registry.c \
	table/import/registry.h \
	table/kind.c \
	table/kind.h \
	table/layout.c \
	table/layout.h \
	table/merge.c \
	table/numerals.c \
	table/numerals.h \
	table/onehot.c \
	table/onehot.h \
	table/quantities.c \
	table/quantities.h \
	table/read.c \
	table/read.h \
	table/records.c \
	table/records.h \
	table/roles.c \
	table/roles.h \
	table/sentinels.c \
	table/sentinels.h \
	table/server.h \
	table/spread.c \
	table/spread.h \
	table/structure.c \
	table/structure.h \
	table/study.c \
	table/study.h \
	table/suite.h \
	table/summaries.c \
	table/summaries.h \
	table/table.c \
	table/table.h \
	table/ties.c \
	table/ties.h \
	table/typed.c \
	table/typed.h

check_LTLIBRARIES += layers/table.la
layers_table_la_SOURCES =
layers_table_la_LDFLAGS = $(layer_flags)
layers_table_la_LIBADD = libtable.la libbase.la
