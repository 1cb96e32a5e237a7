# Critical paths and queueing models.

jobs += waits

libcore_la_SOURCES += \
	analysis/kernel/context.c analysis/kernel/context.h \
	analysis/kernel/event.c analysis/kernel/event.h \
	analysis/kernel/scheduler.c analysis/kernel/scheduler.h \
	analysis/kernel/thread.c analysis/kernel/thread.h \
	analysis/waits/history.c analysis/waits/history.h \
	analysis/waits/paths.c analysis/waits/paths.h \
	plugin/jobs/waits.c \
	report/waits.c report/waits.h \
	sink/waits/columns.c sink/waits/columns.h \
	sink/waits/decoder.c sink/waits/decoder.h \
	sink/waits/follower.c sink/waits/follower.h \
	sink/waits/names.c sink/waits/names.h \
	sink/waits/paths.c sink/waits/paths.h
