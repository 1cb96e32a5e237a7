#!/bin/bash
# Injected slowdowns and unchanged pairs in a real image decoder, traced as `prune` advises.
set -euo pipefail
# shellcheck source=tests/bench/functions/common.bash
source "$(dirname "$0")/functions/common.bash"

check_kernel_study() {
	local studies=${CAUSALPERF_CORPUS:-}/studies/kernel trace exit_status
	if [[ ! -d $studies ]]; then
		echo "skipped: the kernel study (CAUSALPERF_CORPUS names the reference corpus)"
		return
	fi
	while read -r trace good bad wanted; do
		tar -xf "$studies/$trace.tar.xz"
		exit_status=0
		causalperf regress "$trace" --good-where "$good" --bad-where "$bad" >/dev/null ||
			exit_status=$?
		expect "$trace, $good against $bad: exit $exit_status" "$exit_status == $wanted"
	done <<-EOF
		kernel-lock sleep_in_lock=off sleep_in_lock=on 3
		kernel-knobs placebo=a placebo=b 0
		kernel-knobs-steady placebo=a placebo=b 0
	EOF
}

# plan_pair NUMBER: 160 windows a side, interleaved, each with an input of its own. In an unchanged
# pair, the new side has inputs like the old, or twice the pixels, or those and another mix of modes.
plan_pair() {
	awk -v pair="$1" 'BEGIN {
		srand(pair)
		kind = pair > 100 ? pair % 3 : 0
		for (i = 0; i < 320; i++) {
			is_new = i % 2
			mode = rand() < (kind < 2 ? 0.5 : is_new ? 0.8 : 0.25)
			scale = is_new && kind ? 1.41 : 1
			print scale, mode, is_new, "pair=" pair, "mode=" mode, "build=" (is_new ? "new" : "old")
		}
	}'
}

# judge NUMBER: prints the verdict, the change and its interval.
judge() {
	awk -F, -v pair="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
		NR == 1 || $column["option.pair"] == pair' runs.csv >pair.csv
	{ causalperf regress pair.csv --good-where build=old --format json 2>/dev/null || (($? == 3)); } |
		jq -r '.objectives[0] | [.verdict, .change_pct, .low_pct, .high_pct] | @tsv'
}

start_bench
seed=${CP_BENCH_SEED:-0}
mapfile -t delayed < <(grep -v '^#' "$functions/delays.txt" | cut -d'|' -f1)
unchanged_count=45
percent_of() { echo $((5 + ($1 - 1) * 4 % 15 * 15 / 14)); }

awk -f "$functions/edit.awk" "$functions/delays.txt" "$stb_source" >delayed.h
build_images full delayed.h -finstrument-functions
begin_trace learning
plan 80 0.3 0.8 | awk '{ $2 = NR % 2; print }' | traced ./full 1 >/dev/null
end_trace
causalperf prune learning --budget 2 --compiler-flags flags &>/dev/null
build_images pruned delayed.h @flags

begin_trace runs
for ((pair = 1; pair <= ${#delayed[@]}; pair++)); do
	plan_pair $pair | traced ./pruned $((seed + pair)) $pair "$(percent_of $pair)" >/dev/null
done
for ((pair = 101; pair <= 100 + unchanged_count; pair++)); do
	plan_pair $pair | traced ./pruned $((seed + pair)) >/dev/null
done
end_trace
causalperf table runs --functions --output runs.csv

found=0
for ((pair = 1; pair <= ${#delayed[@]}; pair++)); do
	read -r verdict change low high < <(judge $pair)
	printf '%-32s injected %2d%%, measured %+5.1f%% (%+.1f .. %+.1f): %s\n' \
		"${delayed[pair - 1]}" "$(percent_of $pair)" "$change" "$low" "$high" "$verdict"
	[[ $verdict != regression ]] || found=$((found + 1))
done
alarms=0
for ((pair = 101; pair <= 100 + unchanged_count; pair++)); do
	read -r verdict _ < <(judge $pair)
	[[ $verdict != regression ]] || alarms=$((alarms + 1))
done
expect "found $found of ${#delayed[@]} slowdowns (target 14)" "$found >= 14"
expect "$alarms false alarms in $unchanged_count unchanged pairs (target 5%)" \
	"$alarms <= 0.05 * $unchanged_count"
check_kernel_study
exit "$status"
