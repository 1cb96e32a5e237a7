# What the tests of perf.data and trace.dat share.

PATH=$CP_BUILDDIR/tests/tools:$PATH

# All that the stock program prints of an input, losses too, without the input's name.
printed() {
	babeltrace2 --clock-seconds --no-delta "$@" 2>losses
	sed 's/ in trace .*//' losses
}

# The times and names of the events, as "1.000001000 demo:request".
times_and_names() {
	babeltrace2 --clock-cycles --no-delta --fields=loglevel "$@" 2>/dev/null |
		sed -E 's/^\[0*([0-9]+)([0-9]{9})\] ([^ ]+): .*/\1.\2 \3/'
}
