#!/usr/bin/env bats
# `causalperf compare`, and results as Markdown. The programs print their cost, so no test is timed.
# shellcheck disable=SC2016

load common
load lttng
load runs

setup() {
	enter_scratch_folder
	# cost BASE SPREAD: a cost from BASE to BASE + SPREAD, which is the same for each nth run.
	cat >cost <<-'END'
		#!/bin/sh
		echo "$*" >>log
		run=$(wc -l <log)
		echo "causalperf: metric cost=$(($1 + run * run * 7919 % 1009 * $2 / 1009))"
	END
	chmod +x cost
}

compare() {
	causalperf compare --minimize cost --sampled-runs 0 --max-time 1h "$@" 2>errors
}

@test "a slower command exits with 3, and a faster or equal one with 0" {
	run -3 compare './cost 1000 10' './cost 1500 10'
	contains "$output" "Regression: cost +50% (95% interval"
	contains "$output" "in 10 new runs, where 10 old ones predict"
	contains "$output" "until the interval was narrow enough"
	run -0 compare './cost 1500 10' './cost 1000 10'
	contains "$output" "Improvement: cost -33%"
	run -0 compare './cost 1000 10' './cost 1000 10'
	contains "$output" "No regression found"
	run -0 compare --threshold 60 './cost 1000 10' './cost 1500 10'
	contains "$output" "No regression found: cost +50%"
}

@test "each round runs both commands, in random order, after a warm-up of each" {
	compare --prepare 'sh -c "echo {version} >>versions"' './cost 1000 10' './cost 1001 10'
	equals "$(paste versions log | tally)" "new 1001 10:11 old 1000 10:11"
	equals "$(paste - - <versions | tally | sed 's/:[0-9]*//g')" "new old old new"
}

@test "noise takes more runs, up to a limit that the result names" {
	run -0 compare --format json './cost 1000 150' './cost 1000 150'
	json_holds "$output" '.stopped == "precise" and .rounds > 10
		and (.objectives[0] | .high_pct - .low_pct <= 4)'
	run -0 compare --runs 24 './cost 1000 1000' './cost 1000 1000'
	contains "$output" "ran 12 times each"
	contains "$output" "until the limit of --runs. The interval is wider than was asked for"
	run -0 compare --max-time 1ms --format json './cost 1000 1000' './cost 1000 1000'
	json_holds "$output" '.stopped == "max-time" and .rounds == 5'
	run -0 compare --precision 80 --format json './cost 1000 1000' './cost 1000 1000'
	json_holds "$output" '.stopped == "precise" and .rounds == 10'
}

@test "regress gives the same answer for the saved runs" {
	run -3 compare --save runs.csv --format json './cost 1000 200' './cost 1200 200'
	json_holds "$output" '.format == "causalperf.compare" and .regression and .causes == []
		and .commands == {old: "./cost 1000 200", new: "./cost 1200 200"}'
	local compared=$output
	run -3 causalperf regress runs.csv --minimize cost --good-where version=old --format json
	equals "$(jq .objectives <<<"$output")" "$(jq .objectives <<<"$compared")"
}

@test "each workload is compared with itself" {
	run -3 compare --vary @size=1000,5000 --format json './cost {size} 10' \
		'sh -c "./cost $(({size} == 5000 ? 10000 : {size})) 10"'
	json_holds "$output" '.objectives[0].groups | map([.where.size, .verdict]) ==
		[["5000", "worse"], ["1000", "unclear"]]'
}

# burn_with ARGUMENT...: the printed cost makes the verdict, and the samples are real.
burn_with() {
	needs gcc
	gcc -O2 -g -pthread -o burn "$CP_SRCDIR/tests/programs/burn.c" -ldl
	cat >job <<-'END'
		./cost "$1" 10
		shift
		[ "$(wc -l <log)" -le 20 ] || exec ./burn 40 "$@"
	END
	causalperf compare --minimize cost --max-time 1h --warm-up-runs 0 --sampled-runs 6 "$@" 2>errors
}

@test "sampled runs name the function, and are kept apart from the measured ones" {
	run -3 burn_with --save runs.csv --format json 'sh job 1000 main' 'sh job 2000 main thread'
	json_holds "$output" '.rounds == 10 and .sampled_rounds == 6 and (.causes[0] |
		(.function | IN("in_thread", "spin")) and .impact > 2e7 and .impact < 6e7)'
	equals "$(cells option.version runs.csv | tally)" "new:10 old:10"
	local compared=$output
	run -0 causalperf relate --good runs-samples-1/old --bad runs-samples-1/new --interleaved --format json
	equals "$(jq .causes <<<"$output")" "$(jq .causes <<<"$compared")"
}

@test "a page has the verdict, the function and the flame graph, and no sample is left behind" {
	mkdir scratch
	TMPDIR=scratch run -3 burn_with --format html "sh job 1000 main" "sh job 2000 main main #<script>"
	contains "$output" "Regression: <code>cost</code> +"
	lacks "$output" "kept its pace"
	contains "$output" "in 6 old runs"
	contains "$output" "Where the time changed"
	contains "$output" "&lt;script&gt;"
	lacks "$output" "<script>"
	rmdir scratch
}

@test "only the workload that got worse is sampled, and a regression without samples stands" {
	run -3 compare --sampled-runs 4 --vary @size=1000,5000,3000 './cost {size} 10' \
		'sh -c "./cost $(({size} == 5000 ? 10000 : {size})) 10"'
	contains "$output" "Then each was sampled 4 times, with @size=5000."
	equals "$(tail -n 8 log | tally)" "10000 10:4 5000 10:4"
	rm log
	run -0 compare --sampled-runs 4 --format json './cost 1000 10' './cost 1000 10'
	json_holds "$output" '.sampled_rounds == 0'
}

@test "a slowdown that samples cannot see is called a wait" {
	run -3 causalperf compare --runs 10 --sampled-runs 3 --warm-up-runs 0 true 'sleep 0.3'
	contains "$output" "Samples miss most of the slowdown"
	contains "$(tr '\n' ' ' <<<"$output")" "The rest is spent waiting"
}

@test "a new command that fails is a regression, and an old one an error" {
	run -3 compare './cost 1000 10' 'sh -c "echo broken >&2; exit 4"'
	contains "$output" "Regression: 5 of 5 new runs failed, against 0 of 5 old ones."
	contains "$(<errors)" 'ended with status 4, saying "broken"'
	run -1 compare 'sh -c "exit 5"' 'sh -c "exit 6"'
	contains "$(<errors)" "Every run of the old command has failed. With version=old the program ended with status 5."
}

@test "an interrupt gives the answer so far" {
	cat >stall <<-'END'
		[ "$(wc -l <log)" -lt 16 ] || { echo >waiting; exec sleep 60; }
		exec ./cost 1000 1000
	END
	touch log
	causalperf compare --minimize cost --max-time 1h --format json 'sh stall' 'sh stall' >result &
	stop_with TERM
	equals "$status" 143
	json_holds "$(<result)" '.stopped == "interrupted" and .rounds == 7'
}

@test "mistakes are pointed out at once" {
	run -2 causalperf compare ./cost 1 ./cost 2
	contains "$output" "each in quotes"
	run -2 causalperf compare './cost 1 1' './cost 1 1 | cat'
	contains "$output" "No shell runs"
	run -1 causalperf compare './cost 1 1' 'no-such-program 1'
	contains "$output" 'There is no program "no-such-program"'
	run -2 causalperf compare --vary version=1,2 './cost 1 1' './cost 1 1'
	contains "$output" "another name"
	run causalperf compare --save missing/runs.csv './cost 1 1' './cost 1 1'
	contains "$output" "missing"
	run -1 causalperf compare --save cost './cost 1 1' './cost 1 1'
	contains "$output" "cost is there already"
	[[ ! -e log ]]
	run -1 causalperf compare --minimize cots './cost 1 1' './cost 1 1'
	contains "$output" "The old command gave no cots"
	(($(wc -l <log) <= 4))
}

@test "Markdown has the verdict in bold, and tables" {
	run -3 compare --format markdown --vary @size=1000,2000 './cost {size} 0' './cost {size}0 0'
	equals "${lines[0]}" '**Regression: `cost` +900% (95% interval +899.9 .. +900.1).**'
	contains "$output" $'| expected | new | change | 95% interval | verdict | where |\n| --: | --: | --: | --- | --- | --- |\n'
	contains "$output" '| 1,000 | 10,000 | +900% | +899.9 .. +900.1 | worse | size=1000 |'
}

@test "names stay text in Markdown" {
	needs cmark-gfm
	local names=('<img/src=x>' '*a*_b_' 'a|b\|c' '`a``b' '[a](b)' '@all' '#12' 'www.a.org' ':tada:' '&amp;') name side
	for side in 1 2; do
		echo 'fixed.name,metric.__cost__' >"$side.csv"
		for name in "${names[@]}"; do
			for run in 1 2 3 4 5; do
				echo "$name,${side}0$run"
			done
		done >>"$side.csv"
	done
	run -3 causalperf regress --good 1.csv --bad 2.csv --minimize __cost__ --format markdown -o result.md
	run -0 cmark-gfm --unsafe -e table -e autolink -e strikethrough result.md
	equals "$(grep -o '<[a-z]*' <<<"$output" | LC_ALL=C sort -u | paste -s -d ' ')" \
		"< <blockquote <code <p <strong <table <tbody <td <th <thead <tr"
	contains "$output" "<blockquote>
<p><strong>Warning:</strong> Each side is one recording"
	contains "$output" "<code>__cost__</code>"
	for name in '&lt;img/src=x&gt;' '*a*_b_' '`a``b' '[a](b' '@all' '#12' 'www.a.org' ':tada' '&amp;amp'; do
		contains "$output" "<code>name=$name</code>"
	done
	contains "$output" '<code>name=a|b\|c</code>'
}
