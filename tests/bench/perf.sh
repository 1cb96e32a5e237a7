#!/bin/bash
# Reading perf.data through the plugin must take under a tenth of the time of perf's conversion.
set -euo pipefail

events=400000
if [[ $(perf data convert -h 2>&1) != *to-ctf* ]]; then
	echo "skipped: there is no perf that converts to CTF"
	exit
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints the CPU seconds and the peak MiB of the fastest of three runs.
measure() {
	for _ in 1 2 3; do
		rm -rf "$scratch/ctf"
		/usr/bin/time -o "$scratch/time" -f '%U %S %M' "$@" >"$scratch/log" 2>&1 ||
			{ cat "$scratch/log" >&2 && return 1; }
		awk '{ print $1 + $2, int($3 / 1024) }' "$scratch/time"
	done | sort -g | sed -n 1p
}

MAKEFLAGS="" make -s -C "$CP_BUILDDIR" tests/tools/write-perf
"$CP_BUILDDIR/tests/tools/write-perf" --requests=$events >"$scratch/perf.data"
[ "$(babeltrace2 "$scratch/perf.data" -c sink.utils.counter -p step=+0 |
	awk '/ Event messages/ { print $1 }')" = $events ]

theirs=$(measure perf data convert -i "$scratch/perf.data" --to-ctf "$scratch/ctf")
ours=$(measure babeltrace2 "$scratch/perf.data" -o dummy)
echo "$theirs $ours" | awk -v events=$events '{
	row = "%-24s %6.2f million events/s %5d MiB\n"
	printf row, "perf data convert", events / $1 / 1e6, $2
	printf row, "source.causalperf.perf", events / $3 / 1e6, $4
	printf "%.1f times as fast; the target is 10\n", $1 / $3
	exit $1 / $3 < 10
}'
