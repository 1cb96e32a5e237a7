#!/bin/bash
# Reading perf.data through the plugin must take under a tenth of the time of perf's conversion.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

events=400000
if [[ $(perf data convert -h 2>&1) != *to-ctf* ]]; then
	echo "skipped: there is no perf that converts to CTF"
	exit
fi

MAKEFLAGS="" make -s -C "$CP_BUILDDIR" tests/tools/write-perf
"$CP_BUILDDIR/tests/tools/write-perf" --requests=$events >"$scratch/perf.data"
[ "$(babeltrace2 "$scratch/perf.data" -c sink.utils.counter -p step=+0 |
	awk '/ Event messages/ { print $1 }')" = $events ]

for _ in 1 2 3; do
	rm -rf "$scratch/ctf"
	measure theirs perf data convert -i "$scratch/perf.data" --to-ctf "$scratch/ctf"
	measure ours babeltrace2 "$scratch/perf.data" -o dummy
done
echo "$(least theirs) $(least ours)" | awk -v events=$events '{
	row = "%-24s %6.2f million events/s %5d MiB\n"
	printf row, "perf data convert", events / $1 / 1e6, $2
	printf row, "source.causalperf.perf", events / $3 / 1e6, $4
	printf "%.1f times as fast; the target is 10\n", $1 / $3
	exit $1 / $3 < 10
}'
