#!/usr/bin/env bats
# Windows in traces that have no markers.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load traces

requests() {
	cat <<-'END'
		10 request ctx.vtid=1 id=70 kind=<get:0> size=5
		12 request ctx.vtid=2 id=71 kind=<put:1> size=9
		13 disk ctx.vtid=2
		20 reply ctx.vtid=1 id=71 bytes=100 status=0
		42 reply ctx.vtid=2 id=70 bytes=200 status=5
	END
}

@test "begin and end events pair by thread, and their fields are captured" {
	requests | write-ctf trace
	table trace --begin-event request --end-event reply --capture kind,@size,bytes,status --scope thread
	column_is option.kind "get put"
	column_is fixed.size "5 9"
	column_is metric.bytes "100 200"
	column_is status "0 5"
	column_is metric.duration_ns "10 30"
	column_is count.disk "0 1"
	column_is count.request absent
	column_is run absent
}

@test "overlapping requests pair by a key field" {
	requests | write-ctf trace
	table trace --begin-event request --end-event reply --match-by id --capture id,metric.size
	column_is option.id "71 70"
	column_is metric.size "9 5"
	column_is metric.duration_ns "8 32"
}

@test "without an end event, a window lasts until the next begin" {
	printf '10 frame\n12 draw\n20 frame\n35 frame\n' | write-ctf trace
	table trace --begin-event frame
	column_is metric.duration_ns "10 15"
	column_is count.draw "1 0"
}

@test "a wrong event, capture or key is named" {
	requests | write-ctf trace
	refused 1 'Did you mean "request"?' trace --begin-event requets --end-event reply
	refused 1 'no field "colour"' trace --begin-event request --end-event reply --capture colour
	refused 1 'no field "key"' trace --begin-event request --end-event reply --match-by key
	refused 2 "needs --begin-event" trace --end-event reply
}

@test "requests under one configuration are one run" {
	requests | write-ctf threads=2
	requests | sed 's/^/10/' | write-ctf threads=4
	table threads=2 threads=4/ --begin-event request --end-event reply
	column_is option.threads "2 2 4 4"
	column_is run "threads=2 threads=2 threads=4 threads=4"
}

@test "the latency of requests is a metric of each trace" {
	requests | write-ctf threads=2
	table threads=2 --per-trace --begin-event request --end-event reply --match-by id --percentile request:99
	column_is metric.request.p99_ns 32
	column_is time.request 40
	column_is count.request 2
}

ticks() {
	printf '@clock offset=1700000000000000000\n@repeat 100 10\n0 tick\n' | write-ctf "$1"
}

@test "--windows takes time ranges, each with its begin and without its end" {
	ticks trace
	cat >windows.csv <<-'END'
		begin_ns,end_ns,threads,fixed.rows,metric.y,status
		1700000000000000100,1700000000000000201,8,1,0.5,0
		1700000000000000000,1700000000000000100,4,2,1.5,1
		1700000000000005000,1700000000000006000,2,3,2.5,0
	END
	table trace --windows windows.csv
	column_is window "2 1"
	column_is count.tick "10 11"
	column_is option.threads "4 8"
	column_is fixed.rows "2 1"
	column_is metric.y "1.5 0.5"
	column_is status "1 0"
	contains "$stderr" "Left out 1 of the 3 listed windows"
}

@test "times in a file of windows can be exact seconds, or count from the first event" {
	ticks trace
	printf 'begin_s,end_s,a\n1700000000.000000011,1700000000.00000005,1\n' >seconds.csv
	table trace --windows seconds.csv
	column_is count.tick 3
	printf 'begin_s,end_s,a\n1.7E+09,17000000000000000.5e-7,1\n' >exponents.csv
	table trace --windows exponents.csv
	column_is count.tick 5
	printf 'begin;end;a\r\n0;0.1us;1\r\n100ns;150ns;2\r\n' >offsets.csv
	table trace --windows offsets.csv
	column_is count.tick "10 5"
}

@test "a file of windows that cannot be right is refused" {
	ticks trace
	printf 'begin_ns,end_ns\n5,9\n' >early.csv
	refused 1 "none of the listed windows overlaps" trace --windows early.csv
	printf 'begin_ns,end_ns\n1.7E+18,1.8E+18\n' >rounded.csv
	refused 1 "rounded.csv, line 2" trace --windows rounded.csv
	printf 'begin_ns,end_ns\n9,5\n' >backwards.csv
	refused 1 "must end after it begins" trace --windows backwards.csv
	printf 'from,to\n5,9\n' >unnamed.csv
	refused 1 "has no column begin_ns" trace --windows unnamed.csv
}

@test "--per-trace takes the configuration from a name or a file" {
	ticks threads=4,cache=big,run=2-20260101-120000/ust/uid/0/64-bit
	ticks second/kernel
	printf '\xef\xbb\xbf# Second try\r\nthreads=8 cache="very big"\r\n@rows=3\r\nmetric.y=1.5\r\n' >second/causalperf.config
	ticks third
	echo 'threads=1 status=2' >third/.causalperf.config
	table --per-trace threads=4,* second third
	column_is option.threads "4 8 1"
	column_is option.cache "big very big -"
	column_is option.run absent
	column_is fixed.rows "- 3 -"
	column_is metric.y "- 1.5 -"
	column_is status "0 0 2"
	column_is count.tick "100 100 100"
	column_is metric.duration_ns "990 990 990"
	column_is run absent
}

@test "the sink tells its inputs apart for per-trace, even if they overlap" {
	ticks threads=4/ust/uid/0/64-bit
	printf '@clock offset=1700000000000000000\n5 tick\n2000 tock\n' | write-ctf threads=8/kernel
	sink table --params=per-trace=yes threads=4 threads=8
	column_is option.threads "4 8"
	column_is count.tick "100 1"
	column_is metric.duration_ns "990 1995"
}

@test "a configuration file beside the metadata is told to hide" {
	ticks trace
	echo threads=4 >trace/causalperf.config
	refused 1 "Call it .causalperf.config" trace --per-trace
}

@test "slices are equal, and name their run" {
	ticks threads=4
	table threads=4 --slice 300ns
	column_is count.tick "30 30 30"
	column_is metric.duration_ns "300 300 300"
	column_is option.threads "4 4 4"
	column_is run "threads=4 threads=4 threads=4"
	contains "$stderr" "last slice"
	table threads=4 --slice 300ns --warm-up 205ns --to 900ns
	column_is begin_ns "1700000000000000205 1700000000000000505"
	refused 1 "shorter than one slice" threads=4 --slice 1s
}

@test "a slice inside a marked window has its configuration, its status and its run" {
	write-ctf trace <<-END
		$(begin 0 1 a=1)
		$(end 250 1)
		$(begin 260 2 a=2)
		500 causalperf:window_end id=2 status=9
	END
	table trace --slice 100ns
	column_is option.a "1 1 - 2 2"
	column_is status "0 0 0 9 9"
	column_is run "trace@0 trace@0 trace trace@260 trace@260"
}

@test "too many slices are refused at once" {
	printf '0 tick\n9000000000000 tick\n' | write-ctf trace
	refused 2 "more than 1000000 slices" trace --slice 1us
}

@test "--per-trace labels the tables of single runs too" {
	printf 'metric.y\n5\n' >threads=4,@rows=9.csv
	printf 'metric.y\n7\n' >threads=8,@rows=9.csv
	table --per-trace threads=*.csv
	column_is option.threads "4 8"
	column_is fixed.rows "9 9"
}

@test "recordings with their own configurations stay apart, although they ran at once" {
	ticks runs/threads=1/ust/uid/0/64-bit
	ticks runs/threads=1/kernel
	ticks runs/threads=2/session/kernel
	for inputs in "runs/threads=1 runs/threads=2" runs "runs/threads=1/ust runs/threads=1/kernel runs/threads=2"; do
		read -ra paths <<<"$inputs"
		table "${paths[@]}" --slice 400ns
		column_is option.threads "1 1 2 2"
		column_is count.tick "80 80 40 40"
	done
	sink table --params='slice="400ns"' runs
	[[ $(cells option.threads | tr ' ' '\n' | sort | xargs) == "1 1 2 2" ]]
	table runs --per-trace
	column_is count.tick "200 100"
}

@test "a file of windows may have capitals in its headers, but not text for a metric" {
	ticks trace
	printf 'Begin,End,Status,Metric.Hits,Cache\n0ns,50ns,3,7,big\n' >windows.csv
	table trace --windows windows.csv
	column_is status 3
	column_is metric.Hits 7
	column_is option.Cache big
	echo '50ns,60ns,0,many,small' >>windows.csv
	refused 1 "windows.csv, line 3: metric.Hits must be a number" trace --windows windows.csv
}

@test "a loss casts doubt on windows that pair by thread, but not by key" {
	printf '10 request id=1\n@lost 15 2\n20 reply id=1\n' | write-ctf trace
	table trace --begin-event request --end-event reply
	contains "$stderr" "two windows became one"
	table trace --begin-event request --end-event reply --match-by id
	[[ $stderr != *"two windows became one"* ]]
}
