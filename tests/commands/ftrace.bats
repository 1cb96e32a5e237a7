#!/usr/bin/env bats
# source.causalperf.ftrace

load common
load sources

@test "babeltrace2 prints a trace.dat's CPUs and instances in time order, with their losses" {
	write-ftrace >trace.dat
	run -0 printed trace.dat
	contains "${lines[0]}" '[1.000001000] bench ftrace:print: { cpu_id = 0 }, { procname = "server" }'
	contains "${lines[0]}" 'buf = "causalperf: begin id=1 threads=4\n"'
	contains "${lines[2]}" '[1.000003000] bench demo:request: { cpu_id = 1 }'
	contains "${lines[2]}" 'common_pid = 42, bytes = 5000000000, verb = "POST", delta = -3, peer = [ [0] = 10, [1] = 0'
	contains "${lines[2]}" 'path = "/a", note = "ok", sizes = [ [0] = 70000 ] }'
	contains "${lines[5]}" "delta = -6"
	[ "${lines[6]}" = "WARNING: Tracer discarded 5 events between [1.000002000] and [1.000004000]" ]
}

@test "files of every byte order and word size give the same events" {
	write-ftrace >trace.dat
	printed trace.dat >expected
	for flags in --big-endian --32-bit "--big-endian --32-bit"; do
		# shellcheck disable=SC2086
		write-ftrace $flags >other
		printed other | diff expected -
	done
}

@test "version 7, packed or not, gives the events and the clock of version 6" {
	needs trace-cmd
	write-ftrace >trace.dat
	[ "$(trace-cmd report trace.dat | grep -c ' server-42 ')" = 6 ]
	printed trace.dat >expected
	for compression in none zstd; do
		trace-cmd convert -i trace.dat -o seven.dat --file-version 7 --compression $compression
		printed seven.dat | diff expected -
		babeltrace2 seven.dat -c sink.text.details | grep -q "trace_clock: monotonic$"
	done
}

@test "the date goes into the clock's offset, and leaves the raw times" {
	write-ftrace --date >trace.dat
	contains "$(printed trace.dat)" "[1700000000.000001000]"
	[ "$(times_and_names trace.dat | sed -n 1p)" = "1.000001000 ftrace:print" ]
}

@test "a clock that counts cycles is not passed off as time" {
	write-ftrace --clock=x86-tsc >trace.dat
	run -0 printed trace.dat
	[[ ${lines[0]} == "bench ftrace:print"* ]]
}

@test "trace_marker makes windows" {
	write-ftrace >trace.dat
	causalperf table trace.dat >table.csv
	for cell in option.threads=4 count.demo:request=3 lost_events=5 metric.duration_ns=4000; do
		paste -d= <(sed -n 1p table.csv | tr , '\n') <(sed -n 2p table.csv | tr , '\n') | grep -x "$cell"
	done
}

@test "a file cut short is an error that names it" {
	write-ftrace | head -c 9000 >short.dat
	run -1 --separate-stderr causalperf table short.dat
	[ -z "$output" ]
	# shellcheck disable=SC2154
	contains "$stderr" "short.dat is damaged or cut short"
}

@test "damage that crashes libtracecmd is an error" {
	write-ftrace | LC_ALL=C sed 's/u64 timestamp;/u64\x00timestamp;/' >broken.dat
	run causalperf table broken.dat
	# A library that copes with it may read the file.
	if [ "$status" = 0 ]; then
		contains "$output" 'count.sched:sched_switch'
	else
		equals "$status" 1
		contains "$output" 'cannot read broken.dat'
	fi
}
