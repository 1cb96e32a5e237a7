#!/usr/bin/env bats
# `causalperf tune` and `--range`, on programs whose costs are known.
# shellcheck disable=SC2016,SC2154

load common
load runs

setup() {
	enter_scratch_folder
	needs jq
	toy=("$CP_SRCDIR/tests/programs/toy.sh" '{cache}' '{sync}' '{colour}')
	space=(--range cache=1..16 --vary 'sync=full,normal,off' --vary 'colour=blue,green')
}

tune() {
	causalperf tune --no-trace --output study "$@"
}

as_json() {
	run -0 --separate-stderr tune --format json "$@"
}

# printing EXPRESSION FLAG...: tunes a program whose y is that whole number. $n counts its runs.
printing() {
	as_json --minimize y "${@:2}" -- sh -c 'echo >>calls; n=$(wc -l <calls); echo "causalperf: metric y=$(('"$1"'))"'
}

@test "tune finds the best, drops an idle change, and says what each change brings and why" {
	as_json "${space[@]}" --current 'cache=1 sync=full colour=blue' --minimize time --budget 30 -- "${toy[@]}" 0.02
	json_holds "$output" '.outcome == "better" and (.best.config | .sync == "off" and .colour == "blue" and (.cache | tonumber) >= 14)'
	# From (50 + 400) * 2 to 50 + 400 / 16.
	json_holds "$output" '.best | (.change_pct + 91.7 | fabs) < 0.7 and .low_pct < .change_pct and .change_pct < .high_pct'
	json_holds "$output" '.best.changes | map(.option) == ["cache", "sync"] and .[0].from == "1"
		and .[0].effects[0].via[0].event == "misses" and (.[1].effects[0] | .verdict == "better" and (.change_pct + 50 | fabs) < 3)'
	json_holds "$output" '.best.commands == ["'"${toy[0]}"' \(.best.config.cache) off blue 0.02"]'
	equals "$(wc -l <calls) $(head -n 1 calls)" "30 1 full blue 0.02"
	equals "$(tail -n 6 calls | cut -d ' ' -f 2 | xargs)" "off full full off off full"
}

@test "a range whose best value lies in a valley has its reason too" {
	as_json --range block=1..4096:log --current block=2 --minimize y --budget 24 -- awk 'BEGIN {
		calls = int(4096 / {block}); print "causalperf: counter calls=" calls
		print "causalperf: metric y=" 500 + calls + {block} }'
	json_holds "$output" '.best | (.config.block | tonumber | . > 40 and . < 100)
		and .changes[0].effects[0].via[0].event == "calls"'
}

@test "the gain comes from fresh runs, and a lucky run is not advised" {
	printing '{a} > 0 && n == 2 ? 100 : 1000' --range a=0..9 --current a=0 --budget 16
	json_holds "$output" '.outcome == "no-gain" and .best.config.a == "0" and .best.changes == [] and .objectives[0].change_pct == 0'
}

@test "the command to adopt sets the variables of --env" {
	run -0 --separate-stderr tune --vary a=20,10 --env a --minimize y --budget 12 -- sh -c 'echo causalperf: metric y=$a'
	equals "$(sed -n 's/^Command: //p' <<<"$output" | sh)" 'causalperf: metric y=10'
}

@test "a tuned study is read by the analyses, and its page names the result" {
	run -0 --separate-stderr tune "${space[@]}" --minimize time --budget 16 -- "${toy[@]}"
	contains "$output" "Start: sync=full colour=blue cache=8"
	contains "$output" "time: 200 -> 75, -6"
	contains "$output" "Command: ${toy[0]} 16 off blue"
	run -0 --separate-stderr tune --study study/study.conf --format html
	contains "$output" "The course of the search"
	equals "$(wc -l <calls)" 16
	run -0 --separate-stderr causalperf rank study --format json
	json_holds "$output" '.windows.used == 16 and .objectives[0].name == "time"'
	run -0 --separate-stderr causalperf debug study --study study/study.conf --no-trace --budget 2 --format json
	json_holds "$output" '.search.runs == 2'
}

@test "a limit is kept, and where nothing keeps it the exit status is 3" {
	as_json "${space[@]}" --minimize time --require 'memory<111' --require 'sync!=off' \
		--current 'cache=16 sync=full colour=blue' --budget 30 -- "${toy[@]}"
	json_holds "$output" '.outcome == "allowed" and .best.config == {cache: "10", sync: "normal", colour: "blue"}
		and .limits == [{limit: "memory<111", start: 116, candidate: 110, breaches: 0}]'
	lacks "$(<calls)" off
	rm -r study
	run -3 tune "${space[@]}" --minimize time --require 'memory<=100' --budget 8 -- "${toy[@]}"
	contains "$output" "Nothing was found within the limits"
}

@test "with two objectives, a gain in one is not bought with as large a loss in the other" {
	as_json --vary free=0,1 --vary trade=0,1 --minimize time --maximize rate --budget 12 \
		-- sh -c 'echo causalperf: metric time=$((100 - 20 * {free} - 20 * {trade})) rate=$((100 - 20 * {trade}))'
	json_holds "$output" '.best.config == {free: "1", trade: "0"} and (.objectives | map([.goal, .change_pct])) == [["min", -20], ["max", 0]]'
}

@test "a run that fails is passed over, and a candidate that fails in fresh runs is not advised" {
	as_json --vary a=9,5,3,1 --minimize y --budget 16 -- sh -c 'echo causalperf: metric y={a}; test {a} != 9 -a {a} != 1'
	json_holds "$output" '.best.config.a == "3" and any(.warnings[]; .code == "runs-failed")'
	rm -r study
	run -0 tune --vary a=2,1 --minimize y --budget 6 -- sh -c 'echo causalperf: metric y={a}; test {a} = 2 || mkdir once'
	contains "$output" "Keep the start. The best other configuration, a=1, failed in 2 of 2 fresh runs."
}

@test "an interrupted search goes on as it would have, and a larger budget extends it" {
	local flags=(--range a=1..40 --range b=1..40 --minimize y --budget 16 -- sh -c
		'echo {a} {b} >>calls; echo causalperf: metric y=$((({a} - 9) * ({a} - 9) + {b}))
		if [ -e stop ] && [ "$(wc -l <calls)" = 8 ]; then kill $PPID; sleep 20; fi')
	local whole
	tune "${flags[@]}" >whole.txt
	whole=$(<calls)
	contains "$(<whole.txt)" "Set a="
	rm -r study calls
	touch stop
	run ! tune "${flags[@]}"
	contains "$output" "--output study resumes the study"
	tune "${flags[@]}" | same_files whole.txt -
	equals "$(sed 8d calls)" "$whole"
	as_json --study study/study.conf --budget 24
	json_holds "$output" '.search | .runs == 24 and .pairs >= 2'
	equals "$(wc -l <calls)" 25
}

@test "a server's restarts, a build and a template follow the options, and warm-ups count" {
	echo 'echo {size}' >size.in
	echo 'trap "rm up; exit" TERM; echo $$ >>pids; sh size >up.new; mv up.new up; while sleep 0.02; do :; done' >serve
	as_json --vary size=9,5,2 --vary level=3,1 --minimize y --budget 24 --warm-up-runs 1 \
		--template size.in:size --build 'sh -c "echo {level} >built"' --server 'sh serve' --ready 'test -e up' \
		-- sh -c 'echo >>calls; echo causalperf: metric y=$(($(cat up) * $(cat built)))'
	json_holds "$output" '.best | .config == {size: "2", level: "1"} and .commands == ["sh -c '"'echo 1 >built'"'"]'
	(($(wc -l <calls) <= 24))
	# No two of the fresh runs share a start.
	equals "$(cells note.server_start | tail -n 6 | sort -u | wc -l)" 6
	has_ended "$(tail -n 1 pids)"
}

@test "nineteen rules that tie twenty options are met, by tune and by record" {
	local flags=(--vary 'o20=1,2,3') option
	for option in {1..19}; do
		flags+=(--vary "o$option=1,2,3" --require "o$option=o$((option + 1))")
	done
	printing '10 - {o7}' "${flags[@]}" --budget 10
	json_holds "$output" '[.best.config[]] | length == 20 and unique == ["3"]'
	run -0 causalperf record --no-trace --output plain --runs 12 --current o5=2 "${flags[@]}" -- true '{o1}'
	equals "$(cells option.o1 plain/runs.csv)" "$(cells option.o20 plain/runs.csv)"
	equals "$(cells option.o1 plain/runs.csv | sort -u | xargs) $(cells option.o5 plain/runs.csv | head -n 1)" "1 2 3 2"
}

@test "record and debug take a range, and --vary takes 1..5 as one value" {
	run -0 causalperf record --no-trace --output study --runs 20 --range cache=1..1000:log --vary n=1..5 \
		--minimize time -- "${toy[0]}" '{cache}' off '{n}'
	equals "$(cells option.n | tally)" 1..5:20
	equals "$(cells option.cache | awk '$1 == int($1) && $1 >= 1 && $1 <= 1000' | sort -u | wc -l)" 20
	(($(cells option.cache | awk '$1 <= 50' | wc -l) >= 8))
	run -0 --separate-stderr causalperf debug study --no-trace --range cache=2000..4000 --budget 4 --format json \
		-- "${toy[0]}" '{cache}' off blue
	json_holds "$output" '.repairs[0].config.cache | tonumber | . >= 2000 and . <= 4000'
}

@test "tune names what is wrong with its flags or its command" {
	refuses() {
		rm -rf study
		run ! tune "${@:2}"
		contains "$output" "$1"
	}
	refuses 'A unit goes in the command' --range heap=1MB..4MB -- true
	refuses 'Say what to vary' -- true
	refuses 'is a range, and "big" is no number' --range a=1..5 --current a=big -- true '{a}'
	refuses 'for one workload' --range a=1..5 --vary @size=1,2 -- true '{a}{size}'
	refuses 'objective twice' --range a=1..5 --minimize cpu_ms --maximize metric.cpu_ms -- true '{a}'
	refuses 'ended with status 1' --range a=1..5 --current a=2 -- false '{a}'
	refuses 'No run gave memory' --range a=1..5 --require 'memory<5' -- true '{a}'
	equals "$(cells window)" 1
}
