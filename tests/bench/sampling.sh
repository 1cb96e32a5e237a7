#!/bin/bash
# What `record --profile samples` costs a program, by each of its two methods.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

MAX_RATIO=1.05
ROUNDS=${ROUNDS:-21}

head -c 600000 "$(type -P bash)" >"$scratch/input"

# run_once NAME WRAPPER FLAG...: appends the CPU and wall time of one run of xz to a file.
run_once() {
	rm -rf "$scratch/study"
	"$2" causalperf record --output "$scratch/study" --runs 1 --warm-up-runs 0 "${@:3}" \
		-- xz --stdout "$scratch/input" &>"$scratch/$1.log"
	awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		{ print $at["metric.cpu_ms"], $at["metric.wall_ms"] }' \
		"$scratch/study/runs.csv" >>"$scratch/$1"
}

# median_ratio NAME FIELD: to the plain run of the same round, which the machine disturbed alike.
median_ratio() {
	paste "$scratch/$1" "$scratch/plain" | awk -v at="$2" '{ printf "%.3f\n", $at / $(at + 2) }' |
		sort -g | sed -n "$(((ROUNDS + 1) / 2))p"
}

for ((round = 0; round < ROUNDS; round++)); do
	run_once kernel env --profile samples
	run_once plain env --no-trace
	run_once timer without-perf --profile samples
done

for method in kernel timer; do
	grep '^Stacks' "$scratch/$method.log"
	cpu=$(median_ratio "$method" 1)
	wall=$(median_ratio "$method" 2)
	echo "  xz takes $cpu times the CPU and $wall times the wall time (at most $MAX_RATIO)"
	holds "$cpu" "$MAX_RATIO"
	holds "$wall" "$MAX_RATIO"
done
exit "$status"
