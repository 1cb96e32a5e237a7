# perf.data and trace.dat as Babeltrace sources.
