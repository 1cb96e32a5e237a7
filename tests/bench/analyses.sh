#!/bin/bash
# rank, effect, regress and prune on large simulated tables, and on ten times as much. The known
# effects must be found. CASES picks some; `long` takes minutes and 9 GiB.
# shellcheck disable=SC2317  # The cases are called by name.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/bench/common.bash
source "$here/common.bash"

MAX_GROWTH=13
# Of the 95% intervals.
LEAST_COVERED=0.9

# analyse LABEL ARGUMENT...: sets `seconds` and `mebibytes`, and leaves result.json.
analyse() {
	rm -f run
	# shellcheck disable=SC2016
	measure run sh -c 'causalperf "$@" || [ $? = 3 ]' - "${@:2}" --minimize time --format json \
		--output result.json
	read -r seconds mebibytes < <(least run)
	printf '%-46s %7.1f CPU s %6.0f MiB %7s counters\n' "$1" "$seconds" "$mebibytes" \
		"$(ratio "$seconds" "$counter_seconds")"
}

# simulate WINDOWS OPTIONS VALUES [CONFOUNDED]: the first two options matter.
simulate() {
	awk -v windows="$1" -v options="$2" -v values="$3" -v effective=2 -v confounded="${4:-0}" \
		-f "$here/options.awk" >table.csv
}

# rank_table WINDOWS OPTIONS VALUES
rank_table() {
	local covered
	simulate "$@"
	analyse "rank, $1 windows, $2 options of $3 values" rank table.csv
	covered=$(jq --argjson values "$3" '(1 - 0.2 * ($values / 2 | ceil) / $values) as $mean |
		[.objectives[0].settings[] | select(.low_pct) |
		(if .option | test("^o[01]$") | not then 0
		else 100 * ((if (.value[1:] | tonumber) % 2 == 0 then 0.8 else 1 end) / $mean - 1)
		end) as $truth | if .low_pct <= $truth and $truth <= .high_pct then 1 else 0 end] |
		add / length' result.json)
	echo "  intervals that cover the truth: $covered"
	holds "$LEAST_COVERED" "$covered"
}

# rank_twice WINDOWS OPTIONS VALUES MAX_COUNTERS [MORE_WINDOWS]
# The limits are 9.6, 8.4 and 16.2 CPU seconds on a machine whose counter takes 0.074.
rank_twice() {
	local first
	rank_table "$1" "$2" "$3"
	first=$seconds
	holds "$(ratio "$seconds" "$counter_seconds")" "$4"
	rank_table "${5:-$((10 * $1))}" "$2" "$3"
	holds "$(ratio "$seconds" "$first")" "$MAX_GROWTH"
}

bench_options() {
	rank_twice 2000 200 3 130
}

bench_values() {
	rank_twice 3000 2 300 113
}

# Ten million such rows would be just past the limit on a table's cells.
bench_long() {
	rank_twice 1000000 8 3 219 9900000
}

# is_near FILTER TRUTH: the change is within half a point.
is_near() {
	holds "$(jq "$1.change_pct - $2 | fabs" result.json)" 0.5
}

# Both fit the same models, so effect may differ from rank by the noise of timing.
bench_effect() {
	local windows limit
	for windows in 100000 1000000; do
		simulate "$windows" 4 3 1
		analyse "rank, $windows windows with a size" rank table.csv
		limit=$seconds
		analyse "effect, $windows windows with a size" effect table.csv --set o0=v0 --versus o0=v1
		holds "$(ratio "$seconds" "$limit")" 1.1
		is_near '' -20
	done
}

bench_regress() {
	local windows before=
	for windows in 10000 100000 1000000; do
		awk -v windows="$windows" 'BEGIN {
			srand(1)
			for (side = 0; side < 2; side++) {
				print "fixed.size,metric.time" >side ".csv"
				for (window = 0; window < windows; window++) {
					size = 100 + int(rand() * 100000)
					print size "," size * (1 + side / 20) * (0.9 + 0.2 * rand()) >side ".csv"
				}
			}
		}'
		analyse "regress, $windows windows a side" regress --good 0.csv --bad 1.csv
		is_near '.objectives[0]' 5
		holds "$mebibytes" 1000
		[[ -z $before ]] || holds "$(ratio "$seconds" "$before")" "$MAX_GROWTH"
		before=$seconds
	done
}

bench_prune() {
	local tenth functions before
	for tenth in 2000 7900; do
		for functions in "$tenth" $((10 * tenth)); do
			before=${seconds:-}
			awk -v windows=100 -v functions="$functions" -f "$here/calls.awk" >table.csv
			analyse "prune, $functions functions" prune table.csv
			holds 0.95 "$(jq .after.r_squared result.json)"
		done
		holds "$(ratio "$seconds" "$before")" "$MAX_GROWTH"
	done
}

cd "$scratch"
for _ in 1 2 3; do
	measure counter babeltrace2 "$CP_SRCDIR/traces/sqlite/trace" --component=sink.utils.counter \
		--params=step=+0
done
read -r counter_seconds _ < <(least counter)
echo "A counter is sink.utils.counter on the bundled SQLite trace: $counter_seconds CPU s."
for name in ${CASES:-options values long effect regress prune}; do
	"bench_$name"
done
exit "$status"
