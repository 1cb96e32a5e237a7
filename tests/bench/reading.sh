#!/bin/bash
# The CPU and memory of sink.causalperf.table and `causalperf table`, against sink.utils.counter.
# TRACES names more traces to measure, with spaces between them.
set -euo pipefail

MAX_CPU_RATIO=1.15
MAX_MEMORY_GROWTH=1.25
ROUNDS=${ROUNDS:-5}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0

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

# measure NAME COMMAND...: appends its CPU seconds and peak KiB to a file.
measure() {
	local TIMEFORMAT='%3U %3S' seconds
	seconds=$({ time command time --format=%M --output="$scratch/peak" "${@:2}" &>/dev/null; } 2>&1)
	echo "$seconds $(<"$scratch/peak")" >>"$scratch/$1"
}

# least NAME: the CPU seconds and peak MiB of its quickest round, which others disturbed least.
least() {
	awk '{ print $1 + $2, $3 / 1024 }' "$scratch/$1" | sort -g | head -n 1
}

# holds VALUE LIMIT
holds() {
	awk -v value="$1" -v limit="$2" 'BEGIN { exit !(value <= limit) }' || status=1
}

ratio() {
	awk -v over="$1" -v under="$2" 'BEGIN { printf "%.2f", over / under }'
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
