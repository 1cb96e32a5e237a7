#!/bin/bash
# 1,000 traces with 100,000 windows through `rank`, stage by stage, against a tenth as many.
# Ten times the traces may take fifteen times the CPU, and the known effects must be found.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

TRACE_COUNT=${TRACE_COUNT:-1000}
MAX_GROWTH=15
MAX_ERROR_POINTS=1

# write_trace NUMBER: 100 windows of about 100 events, under 8 random options of which 2 matter.
# With cache=1 a window takes 0.8 times as long as with 0, and with batch=3 0.7 times.
write_trace() {
	awk -v number="$1" 'BEGIN {
		srand(number)
		for (id = 0; id < 100; id++) {
			time = (number * 100 + id) * 1e7
			cache = int(rand() * 2)
			batch = int(rand() * 4)
			config = "cache=" cache " batch=" batch
			for (idle = 1; idle <= 6; idle++)
				config = config " idle" idle "=" int(rand() * 3)
			work = (1 - 0.2 * cache) * (1 - 0.1 * batch) * (0.9 + 0.2 * rand())
			printf "%.0f causalperf:window_begin id=%d config=\"%s\"\n", time, id, config
			printf "@repeat %d 10\n%.0f app:read\n", 60 * work, time + 1000
			for (event = 1; event <= 19; event++)
				printf "@repeat %d 10\n%.0f app:other%d\n", 1 + rand() * 5,
					time + 1000 * (event + 1), event
			printf "%.0f causalperf:window_end id=%d status=0\n", time + 1e6 * work, id
		}
	}' | write-ctf "traces/$1"
}

# stage NAME COMMAND...: its CPU seconds and peak MiB, as a column of the report.
stage() {
	rm -f "$scratch/$1"
	measure "$@"
	least "$1" | awk '{ printf "  %7.2f s %5.0f MiB", $1, $2 }'
}

# report COUNT: sets `seconds` to what the whole job took.
report() {
	local inputs
	mapfile -t inputs < <(seq --format='traces/%g' "$1")
	rm -rf causalperf-parts
	printf '%6d' "$1"
	stage plan causalperf table --print-tasks "${inputs[@]}"
	causalperf table --print-tasks "${inputs[@]}" | sed 's/.*/(&) || exit/' >tasks.sh
	stage tasks sh tasks.sh
	stage merge causalperf table --parts causalperf-parts --output merged.csv "${inputs[@]}"
	stage table causalperf rank --format json --output of-table.json merged.csv
	stage whole causalperf rank --format json --output of-traces.json "${inputs[@]}"
	echo
	cmp of-table.json of-traces.json
	read -r seconds _ < <(least whole)
}

# check_effect OPTION VALUE TRUTH
check_effect() {
	local found
	found=$(jq --arg option "$1" --arg value "$2" '.objectives[0].settings[] |
		select(.option == $option and .value == $value) | .change_pct' of-traces.json)
	printf '%s=%s: %.2f%%; the truth is %.2f%%\n' "$1" "$2" "$found" "$3"
	holds "$(jq --null-input "$found - $3 | fabs")" "$MAX_ERROR_POINTS"
}

mkdir "$scratch/traces"
cd "$scratch"
for ((number = 1; number <= TRACE_COUNT; number++)); do
	write_trace "$number"
done

printf '%6s%21s%21s%21s%21s%21s\n' traces plan 'all tasks' 'plan and merge' 'rank TABLE' 'rank TRACES'
report $((TRACE_COUNT / 10))
tenth_seconds=$seconds
report "$TRACE_COUNT"
echo "The table has $(jq .windows.used of-traces.json) windows in $(du -m merged.csv | cut -f1) MiB."
echo "Ten times the traces take $(ratio "$seconds" "$tenth_seconds") times the CPU (at most $MAX_GROWTH)"
holds "$(ratio "$seconds" "$tenth_seconds")" "$MAX_GROWTH"
check_effect cache 1 "$(jq --null-input '100 * (0.8 / 0.9 - 1)')"
check_effect batch 3 "$(jq --null-input '100 * (0.7 / 0.85 - 1)')"
[[ $(jq '[.objectives[0].settings[] | select(.option | startswith("idle")) | .verdict] | unique' \
	--compact-output of-traces.json) == '["unclear"]' ]] || {
	echo "An option that does nothing was given a verdict."
	status=1
}
exit "$status"
