#!/bin/bash
# What the plugin costs a babeltrace2 command that does not use it.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

MAX_RATIO=1.10
RUNS=100
ROUNDS=7

mkdir "$scratch/with" "$scratch/without"
cp "$BABELTRACE_PLUGIN_PATH/babeltrace-plugin-causalperf.so" "$scratch/with"
echo '1 work' | write-ctf "$scratch/session/trace"

# Babeltrace skips in silence a plugin that it cannot load.
HOME=$scratch BABELTRACE_PLUGIN_PATH=$scratch/with babeltrace2 help causalperf >/dev/null

# cpu_ms FOLDER: of one run that prints the trace, with the plugins of that folder.
cpu_ms() {
	local TIMEFORMAT='%3U %3S' run
	{ time for ((run = 0; run < RUNS; run++)); do
		HOME=$scratch BABELTRACE_PLUGIN_PATH=$1 babeltrace2 "$scratch/session" >/dev/null
	done; } 2>&1 | awk -v runs="$RUNS" '{ print ($1 + $2) * 1000 / runs }'
}

for ((round = 0; round < ROUNDS; round++)); do
	cpu_ms "$scratch/with" >>"$scratch/with.ms"
	cpu_ms "$scratch/without" >>"$scratch/without.ms"
done

awk -v with="$(sort -g "$scratch/with.ms" | head -n 1)" \
	-v without="$(sort -g "$scratch/without.ms" | head -n 1)" -v limit="$MAX_RATIO" 'BEGIN {
	printf "babeltrace2 on a trace of one event: %.2f ms without the plugin, %.2f ms with it: ", without, with
	printf "%.2f times the CPU (at most %s)\n", with / without, limit
	exit !(with / without <= limit)
}'
