#!/bin/bash
# The twelve bugs of relate.sh in an engine that is not instrumented: samples alone, and `perf diff`.
set -euo pipefail
# shellcheck source=tests/bench/functions/common.bash
source "$(dirname "$0")/functions/common.bash"
needs gcc jq perf
[[ -e $duktape_source ]] || skip "duktape-dev is not installed"
cd "$scratch"
perf record -q -e cpu-clock:u -o probe.data true 2>/dev/null || skip "perf may not sample here"
run_count=6
# The engine never has this bug, so it is a second good side.
no_bug=99
# For perf alone: twice the usual rate of `record`.
rate_hz=999

awk -f "$functions/edit.awk" "$functions/bugs.txt" "$duktape_source" >duktape.c
build_scripts engine duktape.c
plan 1000 0.8 1.2 >windows
bug_count=$(grep -cv '^#' "$functions/bugs.txt")
# shellcheck disable=SC2016
causalperf record --output study --profile samples --runs $(((bug_count + 2) * run_count)) \
	--vary "bug=$(seq -s, 0 "$bug_count"),$no_bug" -- sh -c 'exec ./engine $$ "$0" <windows' '{bug}' \
	>record.log 2>&1 || { cat record.log; exit 1; }

relate() {
	causalperf relate study --good-where bug=0 --bad-where "bug=$1" --format json </dev/null 2>/dev/null
}

# perf_record BUG: as many runs, in the one file that `perf diff` takes of a side.
perf_record() {
	# shellcheck disable=SC2016
	perf record -q -e cpu-clock:u -F $rate_hz -o "$1.data" -- \
		sh -c 'for seed in $(seq "$0"); do ./engine "$seed" "$1" <windows; done' $run_count "$1" \
		</dev/null >/dev/null
}

# The functions whose share grew, the largest growth first.
perf_diff() {
	perf diff --sort symbol --compute delta --order 1 --field-separator ';' 0.data "$1.data" 2>/dev/null |
		awk -F';' '!/^#/ && $2 + 0 > 0 { sub(/^ *\[.\] /, "", $3); sub(/ *$/, "", $3); print $2 + 0, $3 }' |
		sort -gr | cut -d' ' -f2
}

# A finding's rank, with a question mark if it is only a candidate; whether the first one has the
# edited function on its path; and that path.
# shellcheck disable=SC2016
judge='(if .causes == [] then "?" else "" end) as $doubt | .causes + .candidates |
	[.[:1][] | .function, .callers[:4][]] as $path | [
	(map(.function) | index($edited) | if . then "\(. + 1)\($doubt)" else "-" end),
	($doubt == "" and any($path[]; . == $edited)),
	($path | join(" < ")) + $doubt] | @tsv'

perf_record 0
bug=0
first_count=0
near_count=0
plain_count=0
printf '%-26s %7s %9s  %s\n' bug samples "perf diff" "first finding"
while IFS='|' read -r edited _ _ kind _; do
	bug=$((bug + 1))
	perf_record $bug
	plain_rank=$(perf_diff $bug | grep -nxF "$edited" | cut -d: -f1 || true)
	read -r rank is_near finding < <(relate $bug | jq -r --arg edited "$edited" "$judge")
	printf '%-26s %7s %9s  %s\n' "$kind" "$rank" "${plain_rank:--}" "$finding"
	[[ $rank != 1 ]] || first_count=$((first_count + 1))
	[[ $is_near != true ]] || near_count=$((near_count + 1))
	[[ $plain_rank != 1 ]] || plain_count=$((plain_count + 1))
done < <(grep -v '^#' "$functions/bugs.txt")

reported=$(relate $no_bug | jq '.causes | length')
expect "the edited function is first for $first_count of $bug bugs, and first or among the callers shown for $near_count; by perf diff, first for $plain_count (target: no fewer than that)" \
	"$first_count >= $plain_count"
expect "$reported findings in good against good (target 0)" "$reported == 0"
exit "$status"
