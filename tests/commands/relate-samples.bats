#!/usr/bin/env bats

load common

# What no test changes: 400 samples.
rest='main;run;read;split 80
main;run;read 40
main;run;sort;compare 90
main;run;sort 50
main;run;write;memcpy 60
main;run;write 50
main;start 30'

# runs FOLDER STACKS: RUNS (8) folded files. Each count has a Poisson's noise, and is multiplied by
# PACE and by a pace of the run's own.
runs() {
	mkdir "$1"
	awk -v folder="$1" -v count="${RUNS:-8}" -v pace="${PACE:-1}" -v seed="$((++seed * 7919))" '
		function draw() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
		function normal() { return sqrt(-2 * log(draw())) * cos(6.2832 * draw()) }
		{ stacks[NR] = $1; means[NR] = $2 }
		END {
			for (run = 1; run <= count; run++) {
				own_pace = pace * (0.9 + 0.2 * draw())
				for (i = 1; i <= NR; i++) {
					samples = int(means[i] * own_pace + sqrt(means[i] * own_pace) * normal() + 0.5)
					if (samples > 0) print stacks[i], samples >(folder "/" run ".folded")
				}
			}
		}' <<<"$2"
}

# sides GOOD BAD: stacks beside the rest, with commas between them.
sides() {
	PACE=1 runs good "$rest"$'\n'"${1//,/$'\n'}"
	runs bad "$rest"$'\n'"${2//,/$'\n'}"
	relate_json
}

relate_json() {
	json=$(causalperf relate --good good --bad bad --format json "$@" 2>/dev/null)
}

@test "a function whose own time grows is named, with its callers and an interval" {
	sides 'main;run;parse;scan 40' 'main;run;parse;scan 240'
	json_holds "$json" '.source == "samples" and [.causes[] | [.function, .kind]] == [["scan", "own"]]'
	json_holds "$json" '.causes[0] | .callers == ["parse", "run", "main"] and .share > 0.9'
	# 200 samples at 4,000 Hz.
	json_holds "$json" '.causes[0] | .low < 50e6 and 50e6 < .high and .high - .low < 20e6'
	run -0 causalperf relate --good good --bad bad
	contains "$output" "\`scan\` itself now takes"
}

@test "the descent stops where the time spreads over callees, whatever the paths to it" {
	local path stacks=
	for path in add multiply less; do
		stacks+="main;run;$path;value 5,main;run;$path;value;print 25,"
		stacks+="main;run;$path;value;strtod 25,main;run;$path;value;trim 20,"
	done
	sides 'main;run;add;value 5,main;run;multiply;value 5,main;run;less;value 5' "$stacks"
	json_holds "$json" '[.causes[] | [.function, .kind]] == [["value", "total"]]'
	json_holds "$json" '.profile_difference[0].function != "value"'
	json_holds "$json" '.causes[0].direct_callers | length == 3 and all(.share > 0.25 and .share < 0.4)'
	run -0 causalperf relate --good good --bad bad --format markdown
	contains "$output" "% from multiply"
}

@test "the callers are those with most of the change, and not those of its largest stack" {
	sides 'main;run;scan 10' "main;run;scan 70,$(printf 'main;run;f%d;lookup;scan 20,' {1..9})"
	json_holds "$json" '.causes[0] | .function == "scan" and .callers[0] == "lookup"'
}

@test "the descent stops above a callee with less than half of the difference" {
	sides 'main;run;a;x 10,main;run;a;y 10,main;run;b 10' 'main;run;a;x 440,main;run;a;y 180,main;run;b 410'
	json_holds "$json" '[.causes[].function] == ["a", "b"]'
}

@test "a difference that is split names each part, and not the caller of all" {
	sides 'main;run;a;x 20,main;run;b;y 20,main;run;c 20' 'main;run;a;x 120,main;run;b;y 110,main;run;c 100'
	json_holds "$json" '[.causes[].function] | sort == ["c", "x", "y"]'
}

@test "what is left of a caller is said to be that" {
	local callees=('main;run;a;x' 'main;run;a;y' 'main;run;a;z')
	sides "$(printf '%s 10,' "${callees[@]}")" "${callees[0]} 400,${callees[1]} 130,${callees[2]} 130"
	json_holds "$json" '[.causes[] | [.function, (.text | contains("apart from"))]] == [["x", false], ["a", true]]'
}

@test "a machine that is slower all over is no finding, and hides no real one" {
	PACE=1.5 sides 'main;run;scan 300' 'main;run;scan 300'
	json_holds "$json" '.causes == [] and any(.warnings[]; .code == "other-pace")'
	run -0 causalperf relate --good good --bad bad
	contains "$output" "slower all over"
	rm -r good bad
	PACE=1.5 sides 'main;run;scan 40' 'main;run;scan 240'
	json_holds "$json" '[.causes[].function] == ["scan"] and (.causes[0] | .low < 50e6 and 50e6 < .high)'
}

@test "a slower machine that spares one function is no finding either" {
	runs good "$rest"$'\nmain;run;read;chase 90'
	PACE=1.6 runs bad "$rest"$'\nmain;run;read;chase 56'
	relate_json
	json_holds "$json" '.causes == [] and .pace > 1.4'
}

@test "most of a program doing twice the work is not taken for a slower machine" {
	runs good "$rest"$'\nmain;load 100'
	runs bad "$(awk '/;run;/ { $2 *= 2 } 1' <<<"$rest")"$'\nmain;load 100'
	relate_json
	json_holds "$json" '[.causes[].function] == ["run"]'
}

@test "a branch that is nearly all of a program is measured by what little lies outside it" {
	local outside
	outside=$(printf 'main;start;f%d 1\n' {1..40})
	runs good "$(grep ';run;' <<<"$rest")"$'\n'"$outside"
	runs bad "$(awk '/;run;/ { $2 *= 2; print }' <<<"$rest")"$'\n'"$outside"
	relate_json
	json_holds "$json" '[.causes[].function] == ["run"] and .pace < 1.3'
}

@test "between interleaved sides, a slowdown all over is the code's" {
	PACE=1.5 sides 'main;run;scan 900' 'main;run;scan 900'
	relate_json --interleaved
	json_holds "$json" '.causes[0].function == "scan" and .pace == 1
		and any(.warnings[]; .code == "slower-all-over")'
}

@test "a bad side that is the faster one is pointed out" {
	sides 'main;run;scan 240' 'main;run;scan 40'
	run -0 causalperf relate --good good --bad bad
	contains "$output" "Swap the sides"
}

@test "a branch of many small functions is found as a whole" {
	sides "$(printf 'main;run;collect;f%d 1,' {1..60})" "$(printf 'main;run;collect;f%d 2.5,' {1..60})"
	json_holds "$json" '[.causes[].function] == ["collect"]'
}

@test "a function that is renamed, or no longer inlined, is no cause" {
	sides 'main;run;old 200,main;run;hash 250,main;run;scan 20' \
		'main;run;new 200,main;run;hash 50,main;run;hash;mix 200,main;run;scan 140'
	json_holds "$json" '[.causes[].function] == ["scan"]'
}

@test "a dispatcher that a callback passes through again is not the deepest frame" {
	sides 'main;call;exec 300,main;call;exec;order;call 10,main;call;exec;order;call;exec 10,main;call;exec;order;call;exec;less 10' \
		'main;call;exec 300,main;call;exec;order;call 80,main;call;exec;order;call;exec 80,main;call;exec;order;call;exec;less 80'
	json_holds "$json" '[.causes[].function] == ["order"]'
}

@test "unchanged code gives a finding in at most 2 of 20 comparisons" {
	local found=0
	for _ in {1..20}; do
		sides 'main;run;scan 300' 'main;run;scan 300'
		json_holds "$json" '.good.windows == 8'
		found=$((found + $(jq '.causes | length' <<<"$json")))
		rm -r good bad
	done
	((found <= 2))
}

@test "a change that one run makes is only a candidate" {
	sides 'main;run;scan 40' 'main;run;scan 40'
	echo 'main;run;scan 900' >>bad/3.folded
	relate_json
	json_holds "$json" '.causes == [] and (.candidates[0] | .function == "scan" and .low < 0)'
}

@test "one run a side shows a gross change without an interval" {
	RUNS=1 sides 'main;run;scan 40' 'main;run;scan 400'
	json_holds "$json" '.causes[0] | .function == "scan" and .low == null'
	json_holds "$json" 'any(.warnings[]; .code == "uncalibrated")'
}

@test "a program of one function is named, with the doubt that remains" {
	runs good 'main;spin 200'
	runs bad 'main;spin 600'
	relate_json
	json_holds "$json" '.causes[0].function == "spin" and any(.warnings[]; .code == "unknown-pace")'
}

@test "the flame graph colours only real changes, under programs of two names" {
	runs good "old;${rest//$'\n'/$'\n'old;}"$'\nold;main;run;<b>scan 40\nold;main;run;tidy 90'
	runs bad "new;${rest//$'\n'/$'\n'new;}"$'\nnew;main;run;<b>scan 340\nnew;main;run;tidy 20'
	causalperf relate --good good --bad bad --format html >page.html
	boxes() {
		sed -n "s/^<span class='$1[^>]*>\(.*\)<\/span>/\1/p" page.html | paste -sd ' '
	}
	equals "$(boxes worse)" "all new main run &lt;b&gt;scan"
	equals "$(boxes "worse found")" "&lt;b&gt;scan"
	equals "$(boxes better)" "tidy"
	contains "$(boxes unclear)" "compare"
}

@test "samples on one side only, or with a symptom, get a message" {
	sides '' ''
	run -1 causalperf relate --good "$CP_SRCDIR/traces/sqlite" --bad bad
	contains "$output" "Only the bad side is sampled"
	run -1 causalperf relate --good good --bad bad --symptom memcpy
	contains "$output" "for --symptom and --key"
}
