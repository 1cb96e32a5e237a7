#!/bin/bash
# How `causalperf table` grows with the names of events, and with the windows that are open at once.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

# A cell that is not 0 is held up to three times, in 16 bytes and an array that doubles.
MAX_BYTES_PER_CELL=200
MAX_GROWTH=15

# write_names WINDOWS: each has 10 events, of 3,000 names.
write_names() {
	awk -v count="$1" 'BEGIN {
		srand(1)
		for (id = 0; id < count; id++) {
			printf "%d causalperf:window_begin id=%d config=\"a=%d\"\n", id * 100, id, id % 2
			for (event = 1; event <= 10; event++) printf "%d e%d\n", id * 100 + event, rand() * 3000
			printf "%d causalperf:window_end id=%d status=0\n", id * 100 + 50, id
		}
	}' | write-ctf "$scratch/names-$1"
}

# write_open COUNT: three times so many windows, each of a thread of its own, of which COUNT are open.
write_open() {
	awk -v count="$1" 'BEGIN {
		for (id = 0; id < 4 * count; id++) {
			if (id < 3 * count) printf "%d log msg=\"causalperf: begin a=%d\" ctx.vtid=%d\n", id * 100, id % 2, id
			for (event = 1; event <= 10; event++) printf "%d e%d size=0.1 ctx.vtid=0\n", id * 100 + event, event
			printf "%d io_%s ctx.vtid=0\n", id * 100 + 20, id % 2 ? "exit" : "entry"
			if (id >= count) printf "%d log msg=\"causalperf: end\" ctx.vtid=%d\n", id * 100 + 50, id - count
		}
	}' | write-ctf "$scratch/open-$1"
}

for count in 10000 100000; do
	write_names "$count"
	measure "names-$count.cpu" causalperf table "$scratch/names-$count"
	read -r seconds peak < <(least "names-$count.cpu")
	printf '%d windows with 3,000 event names: %.2f s, %.0f MiB\n' "$count" "$seconds" "$peak"
done
per_cell=$(awk -v peak="$peak" -v count="$count" 'BEGIN { printf "%d", peak * 2^20 / (count * 10) }')
echo "  $per_cell bytes for each count that is not 0 (at most $MAX_BYTES_PER_CELL)"
holds "$per_cell" "$MAX_BYTES_PER_CELL"

before=
for count in 1000 10000 100000; do
	write_open $((count - 1))
	measure "open-$count.cpu" causalperf table --sum 'e*.size' "$scratch/open-$((count - 1))"
	read -r seconds peak < <(least "open-$count.cpu")
	printf '%d open windows: %.2f s, %.0f MiB\n' "$count" "$seconds" "$peak"
	[[ -z $before ]] || holds "$(ratio "$seconds" "$before")" "$MAX_GROWTH"
	before=$seconds
done
exit "$status"
