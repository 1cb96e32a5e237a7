#!/bin/bash
# Folding a perf.data must be at least 5 times as fast as `perf script`, which only prints it.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

LEAST_RATIO=5
REPEATS=${REPEATS:-12}

if ! perf record --quiet --no-buildid-cache -e cpu-clock:u -o "$scratch/probe" true 2>/dev/null; then
	echo "skipped: there is no perf that may sample"
	exit
fi

"${CC:-cc}" -O2 -g -fno-omit-frame-pointer -pthread -o "$scratch/burn" \
	"$CP_SRCDIR/tests/programs/burn.c" -ldl

# compare NAME FLAG...: a program with threads, children and deep stacks, as perf records it.
compare() {
	local data=$scratch/$1.data ours theirs
	perf record --quiet --no-buildid-cache -e cpu-clock:u -o "$data" "${@:2}" \
		-- "$scratch/burn" $((100 * REPEATS)) main thread child deep
	causalperf table "$data" 2>/dev/null | grep -q total.in_deep
	for _ in 1 2 3; do
		# perf's inlined frames would cost it far more: it runs addr2line.
		measure "$1-theirs" perf script -i "$data" --no-inline
		measure "$1-ours" causalperf table "$data"
	done
	read -r theirs _ < <(least "$1-theirs")
	read -r ours _ < <(least "$1-ours")
	echo "$1: perf script takes $theirs s and causalperf $ours s, $(ratio "$theirs" "$ours") times as fast"
	holds "$LEAST_RATIO" "$(ratio "$theirs" "$ours")"
}

compare frame-pointers -g -F 20000
compare dwarf --call-graph dwarf -F 2000
exit "$status"
