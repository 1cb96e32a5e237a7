#!/usr/bin/env bats

load common
load calls

# runs SEED [NAME=VALUE]...: 60 windows that cost (200 + rows) times 1.5 in safe mode, within 3%.
runs() {
	awk -v seed="$1" 'BEGIN { print "option.mode,fixed.rows,metric.duration_ns,count.read,count.sync" }
		function draw() { seed = (seed * 16807 + 12345) % 2147483647; return seed / 2147483647 }
		{
			for (i = 0; i < 60; i++) {
				is_safe = draw() < safe
				rows = int(size * (100 + 900 * draw()))
				time = (200 + rows) * (is_safe ? 1.5 * safe_cost : 1) * cost * (0.97 + 0.06 * draw())
				print (is_safe ? "safe" : "fast") "," rows "," time "," rows "," syncs
			}
		}' size=1 safe=0.5 cost=1 safe_cost=1 syncs=2 "${@:2}" - <<<""
}

regress_json() {
	run "$1" --separate-stderr causalperf regress --good good.csv --bad bad.csv --format json "${@:2}"
}

@test "a slowdown exits 3, with its size and what moved" {
	runs 1 >good.csv
	runs 2 cost=1.1 syncs=9 size=1.5 >bad.csv
	regress_json -3
	json_holds "$output" '.objectives[0] | .verdict == "regression" and .low_pct < 10 and .high_pct > 10'
	json_holds "$output" '.objectives[0] | .low_pct > 5 and .cliffs_delta > 0.9'
	json_holds "$output" '[.moved[] | [.column, .expected, .observed]] == [["count.sync", 2, 9]]'
	regress_json -0 --threshold 15
	run -3 causalperf regress --good good.csv --bad bad.csv
	contains "$output" "Regression: duration_ns +"
}

@test "a count that only follows the objective is marked, and comes last" {
	reads() {
		awk -v seed="$1" -v reads="$2" 'function draw() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
			BEGIN {
				print "metric.duration_ns,count.reads,count.beats"
				for (i = 0; i < 150; i++) {
					count = int(reads * (0.8 + 0.4 * draw()))
					time = (100 + count) * (0.95 + 0.1 * draw())
					print time "," count "," int(50 * time + 100 * draw())
				}
			}'
	}
	reads 1 100 >good.csv
	reads 2 200 >bad.csv
	regress_json -3
	json_holds "$output" '[.moved[] | [.column, .symptom]] == [["count.reads", false], ["count.beats", true]]'
}

@test "larger inputs and another mix of settings are no regression" {
	runs 1 safe=0.2 >good.csv
	runs 2 safe=0.9 size=2 >bad.csv
	regress_json -0
	json_holds "$output" '.objectives[0].verdict == "unclear" and .moved == []'
	regress_json -3 --ignore rows,mode
	regress_json -0 --ignore rows --work read
}

@test "a speed-up passes, unless the objective is to be maximized" {
	runs 1 >good.csv
	runs 2 cost=0.8 >bad.csv
	regress_json -0
	json_holds "$output" '.objectives[0].verdict == "improvement"'
	regress_json -3 --maximize duration_ns
}

@test "a regression under one setting is found and named" {
	runs 1 safe=0.2 >good.csv
	runs 2 safe=0.2 safe_cost=1.3 >bad.csv
	regress_json -3
	json_holds "$output" '.objectives[0].only_with == {option: "mode", value: "safe"}'
}

@test "regress and rank agree when the build is an option" {
	local cost ranks_as regresses_as ranked
	for cost in 1.2:worse:regression 0.9:better:improvement 1.002:unclear:unclear; do
		IFS=: read -r cost ranks_as regresses_as <<<"$cost"
		{
			runs 1 | sed '1s/^/option.build,/; 2,$s/^/old,/'
			runs 2 cost="$cost" safe=0.7 | sed '1d; s/^/new,/'
		} | awk '{ print NR == 1 ? 0 : NR * 37 % 121 + 1, $0 }' | sort -n | cut -d' ' -f2 >both.csv
		ranked=$(causalperf rank both.csv --baseline build=old --format json |
			jq '.objectives[0].settings[] | select(.value == "new")')
		json_holds "$ranked" ".verdict == \"$ranks_as\""
		run --separate-stderr causalperf regress both.csv --good-where build=old --format json
		# shellcheck disable=SC2016
		json_holds "$output" "$ranked"' as $ranked | .objectives[0] | .verdict == "'"$regresses_as"'"
			and all(("change_pct", "low_pct", "high_pct") as $key | .[$key] - $ranked[$key]; fabs < 1)'
	done
}

@test "a size that takes thousands of values, each on both sides, is a quantity" {
	sized() {
		awk -v cost="$1" 'BEGIN {
			print "fixed.rows,metric.duration_ns"
			for (i = 0; i < 6000; i++) print 1 + i % 2000 "," (200 + i % 2000) * cost * (1 + i * 7 % 11 / 100)
		}'
	}
	sized 1 >good.csv
	sized 1.05 >bad.csv
	regress_json -3
	json_holds "$output" '.objectives[0] | (.change_pct - 5 | fabs) < 0.1 and .windows.bad == 6000'
}

@test "a bad side that fails more often is a regression, but one failure is not" {
	failing() {
		runs "$1" | awk -v count="$2" '{ print $0 "," (NR == 1 ? "status" : NR <= count + 1) }'
	}
	failing 1 0 >good.csv
	failing 2 1 >bad.csv
	regress_json -0
	json_holds "$output" 'all(.warnings[]; .code != "more-failures")'
	failing 2 12 >bad.csv
	regress_json -3
	json_holds "$output" 'any(.warnings[]; .code == "more-failures")'
}

@test "one size against another cannot be judged" {
	runs 1 | awk -F, -v OFS=, 'NR > 1 { $2 = 100 } 1' >good.csv
	runs 2 cost=2 | awk -F, -v OFS=, 'NR > 1 { $2 = 200 } 1' >bad.csv
	regress_json -0
	json_holds "$output" '.objectives[0] | .verdict == "unsupported" and .change_pct == null'
}

@test "one input is split by a value" {
	{
		runs 1 safe=0
		runs 2 safe=1 | tail -n +2
	} >both.csv
	run -3 causalperf regress both.csv --good-where mode=fast --bad-where mode=safe
	run -0 causalperf regress both.csv --bad-where mode=fast
	run -1 causalperf regress both.csv --good-where mode=quick
	contains "$output" "Its values are fast and safe"
	run -2 causalperf regress both.csv --good-where mode=fast --bad-where mode=fast
}

# calls FOLDER LEAST_ROWS ROW_NS: windows whose size is not declared.
calls() {
	local window
	for ((window = 0; window < 20; window++)); do
		echo "[ +a .$((window * 37 % 50)) $(repeat $(($2 + window * 7 % 20)) "+b .$3 -b") -a ]"
	done | write_calls "$1"
}

@test "call counts stand in for sizes that are not declared" {
	calls good 5 200
	calls larger 30 200
	calls slower 5 220
	run -0 --separate-stderr causalperf regress --good good --bad larger --format json
	json_holds "$output" '.objectives[0].verdict == "more-work"'
	run -3 --separate-stderr causalperf regress --good good --bad slower --format json
	json_holds "$output" '.objectives[0].uses_calls and .moved[0].column == "self.0xb"'
}

@test "a stored baseline gives what its trace gives, in the sink too" {
	needs babeltrace2
	calls good 5 200
	calls bad 5 240
	causalperf regress --good good --save-baseline baseline.csv
	[[ $(head -n 1 baseline.csv) == table_version,* ]]
	run -3 --separate-stderr causalperf regress --good good --bad bad
	direct=$output
	run -3 --separate-stderr causalperf regress --good baseline.csv --bad bad
	equals "$output" "$direct"
	run -0 --separate-stderr babeltrace2 bad -c sink.causalperf.regress -p 'good="baseline.csv"'
	equals "$output" "$direct"
}

@test "a baseline of version 1 is read" {
	calls bad 5 240
	run -3 causalperf regress --good "$CP_SRCDIR/tests/data/baseline-1.csv" --bad bad
}

@test "too few windows and missing sides get a message" {
	runs 1 >good.csv
	runs 2 | head -n 4 >bad.csv
	run -1 causalperf regress --good good.csv --bad bad.csv
	contains "$output" "The bad side has 3 windows"
	run -2 causalperf regress --good good.csv
	run -2 causalperf regress good.csv --good good.csv --bad bad.csv
	run -2 causalperf regress --good good.csv --bad good.csv --work nothing
}
