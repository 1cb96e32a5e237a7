#!/bin/sh
# toy.sh CACHE SYNC COLOUR [NOISE]: prints metrics that follow from its settings by a known formula.
# Misses cost 400 / CACHE, and a full sync doubles the time. The colour does nothing, but red fails.
echo "$*" >>calls
[ "$3" != red ] || exit 1
awk -v cache="$1" -v sync="$2" -v noise="${4:-0}" -v seed="$(wc -l <calls)" 'BEGIN {
	srand(seed * 7919)
	misses = 400 / cache
	time = (50 + misses) * (sync == "full" ? 2 : sync == "normal" ? 1.3 : 1)
	printf "causalperf: counter misses=%d\n", misses * (1 + noise * rand())
	printf "causalperf: metric time=%.4f memory=%d\n", time * (1 + noise * (rand() - 0.5)), 100 + cache
}'
