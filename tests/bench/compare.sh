#!/bin/bash
# How often `compare` finds a regression between a command and itself, and how often a real one.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

SAME_TRIES=60
MAX_ALARMS=3
SLOWER_TRIES=10
MAX_MISSES=1
# The limit only shortens the benchmark: a try that reaches it has still had every earlier look.
MAX_RUNS=160

head --bytes=2000000 /dev/zero >"$scratch/small"
head --bytes=3000000 /dev/zero >"$scratch/large"

# regressions TRIES ARGUMENT...
regressions() {
	local seed count=0 exit_status
	for ((seed = 1; seed <= $1; seed++)); do
		exit_status=0
		causalperf compare --seed "$seed" --runs "$MAX_RUNS" --sampled-runs 0 "${@:2}" \
			&>"$scratch/log" || exit_status=$?
		case $exit_status in
		0) ;;
		3) count=$((count + 1)) ;;
		*) cat "$scratch/log" >&2 && exit 1 ;;
		esac
	done
	echo "$count"
}

alarms=$(regressions "$SAME_TRIES" "md5sum $scratch/small" "md5sum $scratch/small")
echo "A command against itself: $alarms regressions in $SAME_TRIES tries (at most $MAX_ALARMS)"
holds "$alarms" "$MAX_ALARMS"

found=$(regressions "$SLOWER_TRIES" --minimize cpu_ms "md5sum $scratch/small" "md5sum $scratch/large")
echo "With half as much input again, by CPU time: $found in $SLOWER_TRIES tries"
holds "$((SLOWER_TRIES - found))" "$MAX_MISSES"
exit "$status"
