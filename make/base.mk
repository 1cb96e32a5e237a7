# Errors, text, units, configurations and their spaces, threads and progress.

noinst_LTLIBRARIES += libbase.la
libbase_la_LIBADD = $(GLIB_LIBS) $(JANSSON_LIBS) $(OPENBLAS_LIBS) $(GSL_LIBS) -lm
libbase_la_SOURCES = \
	base/advice.c \
	base/advice.h \
	base/config.c \
	base/config.h \
	base/error.c \
	base/error.h \
	base/heap.c \
	base/heap.h \
	base/interval.h \
	base/json.c \
	base/json.h \
	base/marker.c \
	base/marker.h \
	base/numerics.c \
	base/numerics.h \
	base/parallel.c \
	base/parallel.h \
	base/places.c \
	base/places.h \
	base/points.c \
	base/points.h \
	base/progress.c \
	base/progress.h \
	base/quantity.c \
	base/quantity.h \
	base/range.c \
	base/range.h \
	base/space-parts.h \
	base/space-solver.c \
	base/space.c \
	base/space.h \
	base/text.c \
	base/text.h \
	base/units.c \
	base/units.h \
	base/warnings.c \
	base/warnings.h \
	base/write.c \
	base/write.h

check_LTLIBRARIES += layers/base.la
layers_base_la_SOURCES =
layers_base_la_LDFLAGS = $(layer_flags)
layers_base_la_LIBADD = libbase.la
