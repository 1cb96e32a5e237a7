#!/bin/bash
# Twelve kinds of bug in a real JavaScript engine. Every trace is a process with inputs of its own.
set -euo pipefail
# shellcheck source=tests/bench/functions/common.bash
source "$(dirname "$0")/functions/common.bash"
start_bench
seed=${CP_BENCH_SEED:-0}
also_preload=liblttng-ust-libc-wrapper.so.1
good_count=4

# record FOLDER SEED [BUG]
record() {
	begin_trace "$1" 'lttng_ust_libc:*'
	plan 16   0.8 1.2 | traced ./engine $((seed + $2)) "${3:-0}" >/dev/null
	end_trace
}

awk -f "$functions/edit.awk" "$functions/bugs.txt" "$duktape_source" >duktape.c
build_scripts engine duktape.c -finstrument-functions
for ((good = 0; good < good_count; good++)); do
	record "good-$good" $((100 + good))
done

# A relation is the true cause if the edited function is its caller or its callee.
bug=0
first_count=0
plain_count=0
printf '%-26s %6s %6s  %s\n' bug relate plain "first finding"
while IFS='|' read -r edited _ _ kind flags; do
	bug=$((bug + 1))
	record bad $bug $bug
	# shellcheck disable=SC2086
	causalperf relate --good "good-$((bug % good_count))" --bad bad $flags --format json \
		</dev/null >result.json
	rm -r bad
	read -r rank plain_rank sentence < <(jq -r --arg edited "$edited" '
		def rank: (map(any(.function, .to; . == $edited)) | index(true)) as $at |
			if $at then $at + 1 else "-" end;
		[(.causes | rank), (.profile_difference | rank), .causes[0].text] | @tsv' result.json)
	printf '%-26s %6s %6s  %s\n' "$kind" "$rank" "$plain_rank" "$sentence"
	[[ $rank != 1 ]] || first_count=$((first_count + 1))
	[[ $plain_rank != 1 ]] || plain_count=$((plain_count + 1))
done < <(grep -v '^#' "$functions/bugs.txt")

reported=0
for ((good = 0; good < good_count; good++)); do
	for flags in "" "--symptom malloc --key ptr"; do
		# shellcheck disable=SC2086
		causalperf relate --good "good-$good" --bad "good-$(((good + 1) % good_count))" $flags \
			--format json | jq -r '(.causes + .stopped)[].text' | tee findings
		reported=$((reported + $(wc -l <findings)))
	done
done
expect "the true cause is first for $first_count of $bug bugs (target 10); by a plain difference of profiles, $plain_count" \
	"$first_count >= 10"
expect "$reported findings in $((2 * good_count)) comparisons of good with good (target 0)" \
	"$reported == 0"
exit "$status"
