#!/bin/bash
# All of `rank` against sink.utils.counter on a trace, and its growth with the table.
# The trace is the SQLite study of the reference corpus, or else the bundled one, a seventh as long.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

max_cpu_ratio=4
trace=$CP_SRCDIR/traces/sqlite/trace
flags=()
if [[ -d ${CAUSALPERF_CORPUS:-}/studies/sqlite ]]; then
	max_cpu_ratio=1
	trace=$scratch/ust
	flags=(--fixed rows --minimize cpu_ms)
	tar -xf "$CAUSALPERF_CORPUS/studies/sqlite/trace.tar.xz" -C "$scratch"
fi

# simulate WINDOWS OPTIONS EVENTS: each event follows an option and another event; some cost time.
simulate() {
	awk -v windows="$1" -v options="$2" -v events="$3" 'BEGIN {
		srand(1)
		for (option = 0; option < options; option++) printf "option.o%d,", option
		for (event = 0; event < events; event++) printf "count.e%d,", event
		print "window,metric.time"
		for (window = 0; window < windows; window++) {
			time = 100
			for (option = 0; option < options; option++) {
				level[option] = int(rand() * (2 + option % 3))
				printf "%d,", level[option]
			}
			for (event = 0; event < events; event++) {
				count[event] = 50 + 20 * level[event % options] + 30 * rand() + count[int(event / 2) - 1] / 2
				time += event < 8 ? count[event] / (1 + event) : 0
				printf "%d,", count[event]
			}
			print window "," time * (1 + rand() / 20)
		}
	}' >"$scratch/table.csv"
}

for _ in 1 2 3; do
	measure counter babeltrace2 "$trace" --component=sink.utils.counter --params=step=+0
	measure rank causalperf rank "$trace" "${flags[@]}"
done
read -r counter_seconds _ < <(least counter)
read -r seconds _ < <(least rank)
times=$(ratio "$seconds" "$counter_seconds")
echo "rank: $seconds CPU s; the counter: $counter_seconds; $times times as much (at most $max_cpu_ratio)"
holds "$times" "$max_cpu_ratio"

# Ten times the table may take twice the memory.
for size in '2000 32 288 200' '20000 32 288 400' '2000 32 3168 400'; do
	read -r windows options events max_mebibytes <<<"$size"
	simulate "$windows" "$options" "$events"
	measure "$size" causalperf rank "$scratch/table.csv" --minimize time
	read -r seconds mebibytes < <(least "$size")
	: "${first_seconds:=$seconds}"
	echo "$windows windows, $options options, $events events: $seconds CPU s" \
		"($(ratio "$seconds" "$first_seconds") times the first), $mebibytes MiB (at most $max_mebibytes)"
	holds "$mebibytes" "$max_mebibytes"
done
exit "$status"
