#!/bin/bash
# Folding a perf.data must be at least 5 times as fast as `perf script`, which only prints it.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

LEAST_RATIO=5
RECORDED_S=${RECORDED_S:-6}

record() {
	perf record --quiet --no-buildid-cache --mmap-pages 4M -e cpu-clock -o "$scratch/perf.data" "$@"
}

if ! type g++ &>/dev/null || ! record true 2>/dev/null; then
	echo "skipped: there is no g++, or no perf that may sample"
	exit
fi
g++ -O2 -g -fno-omit-frame-pointer -o "$scratch/containers" "$CP_SRCDIR/tests/bench/containers.cc"

# compare NAME DEPTH FLAG...: prints the times, and holds their ratio to the target.
compare() {
	local ours theirs plain speedup
	record "${@:3}" -- "$scratch/containers" "$RECORDED_S" "$2"
	causalperf table "$scratch/perf.data" --output "$scratch/table.csv" 2>/dev/null
	grep -q total.shop::count_orders "$scratch/table.csv"
	for _ in 1 2; do
		measure "$1-theirs" perf script -i "$scratch/perf.data"
		measure "$1-ours" causalperf table "$scratch/perf.data"
	done
	measure "$1-plain" perf script -i "$scratch/perf.data" --no-inline
	read -r theirs _ < <(least "$1-theirs")
	read -r plain _ < <(least "$1-plain")
	read -r ours _ < <(least "$1-ours")
	speedup=$(ratio "$theirs" "$ours")
	echo "$1: perf script takes $theirs s ($plain s with --no-inline) and causalperf $ours s:" \
		"$speedup times as fast"
	holds "$LEAST_RATIO" "$speedup"
}

# The stacks of a server or an interpreter are some 20 frames deep.
compare frame-pointers 16 -g -F 20000
compare dwarf 16 --call-graph dwarf
# The worst cases: five frames leave perf little to print.
compare shallow 0 -g -F 20000
compare shallow-dwarf 0 --call-graph dwarf
exit "$status"
