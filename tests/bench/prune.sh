#!/bin/bash
# Prunes two real libraries, rebuilds them as advised, and measures what is left on new inputs.
set -euo pipefail
# shellcheck source=tests/bench/functions/common.bash
source "$(dirname "$0")/functions/common.bash"
start_bench

repeats=5

# record FOLDER PROGRAM SEED RUNS: prints the windows' CPU time in the fastest run.
record() {
	begin_trace "$1"
	for _ in $(seq "$4"); do
		traced "./$2" "$3" <plan.txt
	done | sort -n | sed -n 1p
	end_trace
}

# Of the runs of each input, keeps the fastest. Short windows feel a busy machine the most.
fastest_runs() {
	causalperf table "$1" --functions | awk -F, '
		NR == 1 { print; for (i = 1; i <= NF; i++) column[$i] = i; next }
		{ window = $column["window"]; time = $column["metric.cpu_ns"] + 0 }
		!(window in least) || time < least[window] { least[window] = time; row[window] = $0 }
		END { for (window = 1; window in row; window++) print row[window] }'
}

count_events() {
	causalperf table "$1" | awk -F, '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i ~ /^count\./) counted[i] = 1; next }
		{ for (i in counted) sum += $i }
		END { print sum }'
}

# measure WORKLOAD SOURCE [FLAG...]: the plan is in plan.txt, and the flags are for prune.
measure() {
	local plain_ns full_ns pruned_ns events overhead before after again
	"build_$1" plain "$2"
	"build_$1" full "$2" -finstrument-functions
	record learning full 1 3 >/dev/null
	fastest_runs learning >learning.csv
	causalperf prune learning.csv --compare --compiler-flags flags --format json "${@:3}" >advice.json
	"build_$1" pruned "$2" @flags
	rm -r learning

	plain_ns=$(for _ in $(seq $repeats); do ./plain 2 <plan.txt; done | sort -n | sed -n 1p)
	full_ns=$(record before full 2 1)
	pruned_ns=$(record after pruned 2 $repeats)
	events=$(jq -n "100 * (1 - $(count_events after) / $repeats / $(count_events before))")
	overhead=$(jq -n "100 * (1 - ($pruned_ns - $plain_ns) / ($full_ns - $plain_ns))")
	before=$(jq .before.r_squared advice.json)
	after=$(jq .after.r_squared advice.json)
	fastest_runs after >after.csv
	again=$(causalperf prune after.csv --format json "${@:3}" | jq .before.r_squared)

	echo "-- $1: $(jq -r '"\(.after.probes) of \(.before.probes) functions kept"' advice.json)"
	jq -r '.methods | to_entries[] | .key as $name | .value |
		[$name, .probes, .events_saved_pct, .models[].r_squared] | @tsv' advice.json |
		xargs -L1 printf '%-13s %4d functions, %5.1f%% fewer events, R2 %.3f %.3f %.3f\n'
	expect "$(printf 'events: %.1f%% fewer, in %d of %d KiB (target 95%%)' "$events" \
		$(($(du -sk after | cut -f1) / repeats)) "$(du -sk before | cut -f1)")" "$events >= 95"
	expect "$(printf 'overhead: %.1f%% less, from %.0f%% to %.0f%% (target 85%%)' "$overhead" \
		"$(jq -n "100 * ($full_ns / $plain_ns - 1)")" \
		"$(jq -n "100 * ($pruned_ns / $plain_ns - 1)")")" "$overhead >= 85"
	expect "$(printf 'R2: from %.3f to %.3f (target: at most 0.02 less)' "$before" "$after")" \
		"$before - $after <= 0.02"
	expect "$(printf 'R2 of the pruned build on new inputs: %.3f' "$again")" "$before - $again <= 0.02"
	rm -r before after
}

plan 100 0.1 0.8 >plan.txt
measure images "$stb_source"
plan 100 0.03 0.5 >plan.txt
measure scripts "$duktape_source" --ignore size
exit "$status"
