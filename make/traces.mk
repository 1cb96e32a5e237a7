# Traces to windows to a table, and the Babeltrace plugin.

jobs += table

libcore_la_SOURCES += \
	plugin/jobs/table.c \
	plugin/reading.c plugin/reading.h \
	sink/recording.c sink/recording.h

libcli_la_SOURCES += \
	cli/inputs.c cli/inputs.h
