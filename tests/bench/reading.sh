#!/bin/bash
# The CPU and memory of `causalperf table` and sink.causalperf.table, against sink.utils.counter, on
# events that it records with LTTng-UST. CAUSALPERF_CORPUS adds two of the reference corpus's traces.
set -euo pipefail

# shellcheck source=tests/bench/functions/common.bash
source "$(dirname "$0")/functions/common.bash"

MAX_SINK_RATIO=1.15
MAX_MEMORY_GROWTH=1.25
MIN_TWO_CORE_GAIN=1.7
ROUNDS=${ROUNDS:-3}

# record FOLDER EVENTS
record() {
	begin_trace "$1" 'store:*'
	traced ./store "$2"
	end_trace
}

# beats NAME LEAST: the command that was measured under this name is so many times as fast.
beats() {
	local seconds peak
	read -r seconds peak < <(least "$1")
	printf '  causalperf %s: %.3f s, %.0f MiB: %s times as fast (at least %s)\n' \
		"$1" "$seconds" "$peak" "$(ratio "$base" "$seconds")" "$2"
	holds "$2" "$(ratio "$base" "$seconds")"
}

# compare LABEL TRACE LEAST_GAIN: sets `base` to the counter's CPU time.
compare() {
	local round base_peak seconds peak
	rm -f "$scratch"/{counter,sink,table}
	for ((round = 0; round < ROUNDS; round++)); do
		measure counter babeltrace2 "$2" --component=sink.utils.counter --params=step=+0
		measure sink babeltrace2 "$2" --component=sink.causalperf.table
		measure table causalperf table "$2"
	done
	read -r base base_peak < <(least counter)
	printf '%s: sink.utils.counter %.2f s, %.0f MiB\n' "$1" "$base" "$base_peak"
	beats table "$3"
	read -r seconds peak < <(least sink)
	printf '  sink.causalperf.table: %.2f s, %.0f MiB: %s times the CPU (at most %s)\n' \
		"$seconds" "$peak" "$(ratio "$seconds" "$base")" "$MAX_SINK_RATIO"
	holds "$(ratio "$seconds" "$base")" "$MAX_SINK_RATIO"
}

# growth NAME: from the peak in NAME-small to that in NAME.
growth() {
	local factor
	factor=$(ratio "$(least "$1" | cut -d' ' -f2)" "$(least "$1-small" | cut -d' ' -f2)")
	echo "  $1: ten times the events take $factor times the memory (at most $MAX_MEMORY_GROWTH)"
	holds "$factor" "$MAX_MEMORY_GROWTH"
}

# elapsed JOBS: the least wall time of several runs.
elapsed() {
	local TIMEFORMAT=%3R round
	for ((round = 0; round < 3 * ROUNDS; round++)); do
		{ time causalperf table large --jobs "$1" &>/dev/null; } 2>&1
	done | sort -g | sed -n 1p
}

studies=${CAUSALPERF_CORPUS:+$(realpath "$CAUSALPERF_CORPUS")/studies}
start_bench
gcc -O2 -I"$top" -o store "$top/tests/bench/reading/store.c" -pthread -llttng-ust -ldl \
	-L"$CP_BUILDDIR/.libs" -Wl,-rpath,"$CP_BUILDDIR/.libs" -lcausalperf-mark
record small 1000000
record large 10000000

measure table-small causalperf table small
measure sink-small babeltrace2 small --component=sink.causalperf.table
compare "10 million events" large 15
growth table
growth sink
if (($(nproc) > 1)); then
	one=$(elapsed 1)
	two=$(elapsed 2)
	echo "  $one s on one core, $two s on two: $(ratio "$one" "$two") times as fast (at least $MIN_TWO_CORE_GAIN)"
	holds "$MIN_TWO_CORE_GAIN" "$(ratio "$one" "$two")"
fi

if [[ ! -d $studies ]]; then
	echo "skipped: the SQLite and kernel studies (CAUSALPERF_CORPUS names the reference corpus)"
	exit "$status"
fi
tar -xJf "$studies/sqlite/trace.tar.xz" --one-top-level=sqlite
compare sqlite sqlite 8
tar -xJf "$studies/kernel/kernel-knobs-steady.tar.xz" --one-top-level=kernel
compare kernel-knobs-steady kernel 5
for ((round = 0; round < ROUNDS; round++)); do
	measure waits causalperf waits kernel
done
beats waits 3
exit "$status"
