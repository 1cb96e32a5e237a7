#!/usr/bin/env bats
# Long analyses: their progress, Ctrl-C, and the limits of size.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031  # bats sets stderr and output.

load common
load traces

# hold_analysis COMMAND: `rank` reads its queries as a part of the analysis, so this runs there.
hold_analysis() {
	experiment 12 | write-ctf trace
	mkfifo queries
	{ exec >queries && eval "$1" && echo cache=big; } 2>/dev/null 3>&- &
}

teardown() {
	rm -f pid
	[[ ! -p queries ]] || : <>queries
	[[ ! -p slow.csv ]] || : <>slow.csv
}

@test "a long analysis shows its progress on a terminal, and erases it before the result" {
	needs script
	hold_analysis 'sleep 1.5'
	TERM=xterm run -0 script --quiet --return --command \
		"causalperf rank trace --queries queries --output result" /dev/null
	[[ $output == *$'\r\e[KAnalysing ('*$' s)\r\e[K'* ]]
	contains "$(<result)" cache=big
}

# interrupt COMMAND...
# shellcheck disable=SC2016
interrupt() {
	hold_analysis 'kill -INT "$(<pid)"'
	run -130 sh -c 'echo $$ >pid; exec "$@"' - \
		env --default-signal=INT LD_PRELOAD="${CP_SANITIZER_RUNTIME:-}" "$@"
	[[ -z $output ]]
}

@test "Ctrl-C stops an analysis" {
	interrupt causalperf rank trace --queries queries
}

@test "a table that is slow to read shows progress, and Ctrl-C stops its reading" {
	needs script
	mkfifo slow.csv
	{ exec >slow.csv && printf 'option.a,metric.t\n1,2\n' && sleep 1.5; } 3>&- &
	TERM=xterm run -0 script --quiet --return --command "causalperf table slow.csv >result" /dev/null
	[[ $output == *$'\r\e[KReading ('*$' s)\r\e[K'* ]]
	contains "$(<result)" 1,2
	{ exec >slow.csv && printf 'option.a,metric.t\n1,2\n' && kill -INT "$(<pid)"; } 3>&- &
	run -130 sh -c 'echo $$ >pid; exec "$@"' - env --default-signal=INT causalperf table slow.csv
	[[ -z $output ]]
}

@test "Ctrl-C stops the analysis of a sink" {
	interrupt babeltrace2 trace --component=sink.causalperf.rank --params='queries="queries"'
}

@test "past a thousand million windows times values, rank refuses" {
	[[ -z ${CP_SANITIZER_RUNTIME:-} ]] || skip "a million rows take too long under the sanitizers"
	causalperf --version | grep -q causalperf
	awk 'BEGIN { print "option.a,metric.y"; for (i = 0; i <= 1e6; i++) print "v" i % 1000 "," i % 7 }' >long.csv
	run -1 --separate-stderr causalperf rank long.csv --minimize y
	contains "$stderr" "There are 1000001 windows, and the limit is 1000000 "
}

@test "the published methods of prune refuse more than 8,000 functions" {
	awk -v windows=10 -v functions=8001 -f "$CP_SRCDIR/tests/bench/calls.awk" >calls.csv
	run -1 --separate-stderr causalperf prune calls.csv --minimize time --compare
	contains "$stderr" "There are 8001 functions and events, and the limit of the published methods is 8000"
}

@test "running out of memory is an error, and no abort" {
	[[ -z ${CP_SANITIZER_RUNTIME:-} ]] || skip "the sanitizers need unlimited address space"
	run -1 --separate-stderr bash -c 'ulimit -v 300000
		{ echo a,b,c,d; yes 1,2,3,4 | head -n 5000000; } >huge.csv
		OPENBLAS_NUM_THREADS=1 causalperf rank huge.csv --option a --minimize d'
	contains "$stderr" "Out of memory"
}
