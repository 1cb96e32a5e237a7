#!/bin/bash
# The CPU and memory of sink.causalperf.table and `causalperf table`, against sink.utils.counter.
# TRACES names more traces to measure, with spaces between them.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

MAX_CPU_RATIO=1.15
MAX_MEMORY_GROWTH=1.25
ROUNDS=${ROUNDS:-5}

# write_trace FOLDER EVENTS: 500 windows on four streams; half the events are entries and exits.
write_trace() {
	awk -v each="$(($2 / 2000))" 'BEGIN {
		print "@env domain=ust"
		context = "ctx.vpid=7 ctx.vtid=7"
		for (id = 0; id < 500; id++) {
			time = id * (each * 100 + 100)
			printf "%.0f causalperf:window_begin id=%d config=\"a=%d\" %s\n", time, id, id % 2, context
			printf "@repeat %d 100\n%.0f app:sync_entry file=1 %s\n", each, time + 10, context
			printf "@repeat %d 100\n%.0f app:sync_exit cpu=1 ret=0 %s\n", each, time + 30, context
			printf "@repeat %d 100\n%.0f app:read cpu=2 bytes=4096 %s\n", each, time + 50, context
			printf "@repeat %d 100\n%.0f app:open cpu=3 path=/var/db %s\n", each, time + 70, context
			printf "%.0f causalperf:window_end id=%d status=0 %s\n", time + each * 100, id, context
		}
	}' | write-ctf "$1"
}

# compare LABEL TRACE: sets `peak` to the sink's memory.
compare() {
	local round reader base base_peak seconds
	rm -f "$scratch"/{counter,sink,command}
	for ((round = 0; round < ROUNDS; round++)); do
		measure counter babeltrace2 "$2" --component=sink.utils.counter --params=step=+0
		measure sink babeltrace2 "$2" --component=sink.causalperf.table
		measure command causalperf table "$2"
	done
	read -r base base_peak < <(least counter)
	printf '%s: sink.utils.counter %.2f s, %.0f MiB\n' "$1" "$base" "$base_peak"
	for reader in command sink; do
		read -r seconds peak < <(least "$reader")
		printf '  %-8s %.2f s, %.0f MiB: %s times the CPU (at most %s)\n' \
			"$reader" "$seconds" "$peak" "$(ratio "$seconds" "$base")" "$MAX_CPU_RATIO"
		holds "$(ratio "$seconds" "$base")" "$MAX_CPU_RATIO"
	done
}

write_trace "$scratch/small" 1000000
compare "1 million events" "$scratch/small"
small_peak=$peak
write_trace "$scratch/large" 10000000
compare "10 million events" "$scratch/large"
echo "Ten times the events take $(ratio "$peak" "$small_peak") times the memory (at most $MAX_MEMORY_GROWTH)"
holds "$(ratio "$peak" "$small_peak")" "$MAX_MEMORY_GROWTH"

for trace in ${TRACES:-}; do
	compare "$trace" "$trace"
done
exit "$status"
