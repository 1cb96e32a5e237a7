#!/usr/bin/env bats
# Inputs that are damaged, many, or more than the stock muxer takes.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load traces

@test "packets that overlap in time are read whole" {
	printf '10 work\n@packet 50\n30 work\n@packet 80\n60 work\n20 work cpu=1\n' | write-ctf trace
	if [[ $(babeltrace2 --version) == "Babeltrace 2.0."* ]]; then
		run -1 babeltrace2 trace --component=sink.utils.dummy
	fi
	table trace --per-trace
	column_is count.work 4
}

@test "a trace cut short is an error, and --partial uses the windows before the damage" {
	{
		experiment 10
		printf '@repeat 30 1000\n1000 tick cpu=1\n'
	} | write-ctf trace
	causalperf table trace | head -n 10 >expected.csv
	truncate --size=-20 trace/stream_0
	refused 1 "trace/stream_0 is cut short" trace
	mkdir scratch
	TMPDIR=$PWD/scratch table trace --partial
	same_files expected.csv <(echo "$output")
	contains "$stderr" "trace/stream_0 is cut short"
	rmdir scratch
}

@test "--partial stops where another stream than the markers' was cut" {
	write-ctf trace <<-END
		$(for id in 1 2 3; do begin "${id}00" "$id" a=1 && end "${id}50" "$id"; done)
		@repeat 15 10
		100 tick cpu=1
		@packet 245 cpu=1
		@repeat 15 10
		250 tick cpu=1
	END
	truncate --size=$((68 + 15 * 16 + 10)) trace/stream_1
	table trace --partial
	column_is count.tick 6
}

@test "damage inside a packet is an error that names the file, in the sink too" {
	experiment 10 | write-ctf trace
	size=$(stat --format=%s trace/stream_0)
	printf '\xff\xff\xff\xff' | dd of=trace/stream_0 bs=1 seek=$((size - 32)) conv=notrunc status=none
	refused 1 "Cannot read all of" trace
	contains "$stderr" trace
	table trace --partial
	column_is window "1 2 3 4 5 6 7 8 9"
	sink table --params=partial=yes trace
	column_is window "1 2 3 4 5 6 7 8 9"
}

@test "broken metadata is an error that names the trace" {
	experiment 2 | write-ctf trace
	truncate --size=300 trace/metadata
	refused 1 "Cannot read trace" trace
}

@test "500 traces are read with 256 open files, together and apart" {
	printf '@repeat 150 10\n100 work\n' | write-ctf template
	mkdir -p session/{1..500}
	tee session/{1..500}/metadata <template/metadata >/dev/null
	tee session/{1..500}/stream_0 <template/stream_0 >/dev/null
	{ begin 95 1 a=1 && end 1095 1 && begin 1096 2 a=2 && end 9000 2; } | write-ctf session/markers
	ulimit -n 256
	table session
	column_is count.work "50000 25000"
	table --per-trace session/{1..500}
	[[ $(cells count.work | tr ' ' '\n' | uniq -c | xargs) == "500 150" ]]
}

@test "--jobs changes nothing in the table, the warnings or the errors" {
	for run in 1 2 3 4 5; do
		{ experiment 4 && begin 99000 9 a=1 && echo "99001 only_$run"; } | write-ctf "run$run"
	done
	causalperf table run1 --output saved.csv 2>/dev/null
	causalperf table run{1,2} saved.csv run{3,4,5} --jobs 1 &>serial
	causalperf table run{1,2} saved.csv run{3,4,5} --jobs 3 &>parallel
	same_files serial parallel
	[[ $(grep -c '^1,' serial) == 24 ]]
	grep -q "Left out 5 windows" serial
	truncate --size=-9 run2/stream_0 run4/stream_0
	refused 1 "run2/stream_0" run{1..5} --jobs 4
}

@test "inputs that overlap are one timeline, and a trace given twice is read once" {
	experiment 2 | write-ctf ust
	printf '1001 sched_switch\n' | write-ctf kernel
	ln -s .. ust/loop
	ln -s ust alias
	table kernel ust alias
	column_is count.sched_switch "1 0"
	column_is trace absent
}

@test "a folder without a trace gives the runs that were recorded into it" {
	mkdir -p study/shard-{1,2}
	printf 'option.a,metric.y\n1,5\n' >study/shard-1/runs.csv
	printf 'option.a,metric.y\n2,6\n' >study/shard-2/runs.csv
	table study --sum a.b
	column_is metric.y "5 6"
	contains "$stderr" "--sum applies to traces"
}

@test "a packet on which Babeltrace aborts is bad input, not a crash" {
	experiment 2 | write-ctf trace
	# The top byte of the packet's content size.
	printf '\xff' | dd of=trace/stream_0 bs=1 seek=35 conv=notrunc status=none
	refused 1 "causalperf: " trace
	contains "${stderr##*causalperf: }" trace
}

@test "a long read shows its progress on a terminal, and erases it" {
	needs script
	experiment 2 | write-ctf trace
	mkfifo slow.csv
	{ exec >slow.csv && sleep 1 && printf 'option.cache,metric.y\nbig,1\n'; } 3>&- &
	cp -r trace later
	TERM=xterm run -0 script --quiet --return --command \
		"causalperf table trace slow.csv later --jobs 1 --output table.csv" /dev/null
	contains "$output" "Reading: "
	[[ $output == *$'\r\e[K' ]]
}
