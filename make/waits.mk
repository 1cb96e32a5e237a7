# Critical paths and queueing models.

jobs += waits model

libcore_la_SOURCES += \
	analysis/kernel/context.c analysis/kernel/context.h \
	analysis/kernel/event.c analysis/kernel/event.h \
	analysis/kernel/scheduler.c analysis/kernel/scheduler.h \
	analysis/kernel/thread.c analysis/kernel/thread.h \
	analysis/queueing/changes.c analysis/queueing/changes.h \
	analysis/queueing/cores.c analysis/queueing/cores.h \
	analysis/queueing/deck.c analysis/queueing/deck.h \
	analysis/queueing/heap.c analysis/queueing/heap.h \
	analysis/queueing/means.c analysis/queueing/means.h \
	analysis/queueing/network.c analysis/queueing/network.h \
	analysis/queueing/occupancy.h \
	analysis/queueing/prediction.c analysis/queueing/prediction.h \
	analysis/queueing/simulation.c analysis/queueing/simulation.h \
	analysis/requests/activity.c analysis/requests/activity.h \
	analysis/requests/clocks.c analysis/requests/clocks.h \
	analysis/requests/cycles.c analysis/requests/cycles.h \
	analysis/requests/entries.c analysis/requests/entries.h \
	analysis/requests/extraction.c analysis/requests/extraction.h \
	analysis/requests/capacity.c analysis/requests/capacity.h \
	analysis/requests/groups.c analysis/requests/groups.h \
	analysis/requests/messages.c analysis/requests/messages.h \
	analysis/requests/pools.c analysis/requests/pools.h \
	analysis/requests/processors.c analysis/requests/processors.h \
	analysis/requests/recorder.c analysis/requests/recorder.h \
	analysis/requests/request.c analysis/requests/request.h \
	analysis/requests/sockets.c analysis/requests/sockets.h \
	analysis/requests/workers.c analysis/requests/workers.h \
	analysis/waits/history.c analysis/waits/history.h \
	analysis/waits/paths.c analysis/waits/paths.h \
	plugin/jobs/model.c \
	plugin/jobs/waits.c plugin/jobs/waits.h \
	plugin/limits.h \
	report/model/dot.c \
	report/model/json.c \
	report/model/lqn.c \
	report/model/model.h \
	report/model/text.c \
	report/waits.c report/waits.h \
	sink/waits/activity.c sink/waits/activity.h \
	sink/waits/columns.c sink/waits/columns.h \
	sink/waits/decoder.c sink/waits/decoder.h \
	sink/waits/follower.c sink/waits/follower.h \
	sink/waits/limits.h \
	sink/waits/names.c sink/waits/names.h \
	sink/waits/paths.c sink/waits/paths.h

unit_tests += tests/unit/queueing
command_tests += tests/commands/waits.bats tests/commands/model.bats
benchmarks += tests/bench/waits.sh
dist_doc_DATA += docs/waits.md docs/model.md
EXTRA_DIST += tests/commands/kernel.awk tests/commands/kernel.bash traces/web
