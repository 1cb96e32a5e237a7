# Traces to windows to a table, and the Babeltrace plugin.

jobs += table

libcore_la_SOURCES += \
	plugin/jobs/table.c \
	plugin/reading.c plugin/reading.h \
	plugin/source.h \
	sink/event.h sink/observer.h sink/window.h \
	sink/marker.c sink/marker.h \
	sink/recording.c sink/recording.h

libcli_la_SOURCES += \
	cli/inputs.c cli/inputs.h
