#!/usr/bin/env bats
# What the ways of reading a trace mean for its ranking.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load traces

rank() {
	run -0 --separate-stderr causalperf rank --format json "$@"
}

# verdict_is OPTION VALUE VERDICT
verdict_is() {
	json_holds "$output" ".objectives[0].settings[] | select(.option == \"$1\" and .value == \"$2\") |
		.verdict == \"$3\""
}

@test "the sink, the command and a saved table give one ranking" {
	experiment 60 | write-ctf trace
	causalperf table trace --output saved.csv
	rank trace
	verdict_is cache big better
	verdict_is placebo 1 unclear
	expected=$output
	rank saved.csv
	[[ $output == "$expected" ]]
	sink rank --params=format=json trace
	[[ $output == "$expected" ]]
}

@test "an event count can be the objective" {
	experiment 60 | write-ctf trace
	rank trace --minimize app:read
	verdict_is cache big better
}

@test "events that were lost under one configuration explain nothing" {
	# In truth every window reads as often; the tracer drops most reads where the cache is big.
	experiment 60 | awk '
		/window_begin/ { is_big = /cache=big/; begin = $1 }
		/window_end/ && is_big { print "@lost", begin + 500, 6, "until=" begin + 600 }
		{ print }
	' | write-ctf trace
	rank trace
	verdict_is cache big better
	json_holds "$output" '[.objectives[0].settings[].via[]] == []'
	json_holds "$output" 'any(.warnings[]; .code == "lost-events")'
	run --separate-stderr causalperf rank --format json trace --minimize app:read
	[[ $output != *'"better"'* ]]
}

@test "failed windows, and those that lack an option, are left out and counted" {
	{
		experiment 40
		begin 900000 41 "cache=big placebo=0"
		echo "900001 causalperf:window_end id=41 status=1"
		begin 900002 42 "placebo=0"
		end 900003 42
	} | write-ctf trace
	rank trace
	json_holds "$output" '.windows == {used: 40, excluded: 2}'
}

@test "many slices of two runs support no verdict" {
	printf '@repeat 3000 10\n0 tick\n' | write-ctf threads=1
	printf '@repeat 1000 31\n0 tick\n' | write-ctf threads=2
	run --separate-stderr causalperf rank --format json threads=* --slice 500ns --minimize tick
	[[ $output != *'"better"'* && $output != *'"worse"'* ]]
	contains "$stderr" "2 independent runs"
}

@test "three windows, or one configuration, get a message that says what to do" {
	experiment 3 | write-ctf few
	run -1 --separate-stderr causalperf rank few
	contains "$stderr" "only 3 usable windows"
	experiment 20 | sed 's/config=.*/config="cache=big"/' | write-ctf same
	run -1 --separate-stderr causalperf rank same
	contains "$stderr" "configuration"
}
