#!/usr/bin/env bats
# Traces with several clocks, odd clocks or none.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load traces

EPOCH=1700000000000000000

# Two windows: from 1000 to 2000, and from 3000 to 4000.
program() {
	write-ctf "${1:-ust}" <<-END
		@env domain=ust hostname=h
		@clock offset=${2:-$EPOCH}
		$(begin 1000 1 a=1)
		$(end 2000 1)
		$(begin 3000 2 a=2)
		$(end 4000 2)
	END
}

# kernel TRACER ENVIRONMENT CLOCK: events on the edges of the first window, and just outside.
kernel() {
	write-ctf kernel <<-END
		@env tracer_name=$1 domain=kernel $2
		@clock $3
		999 outside
		1000 edge
		2000 edge
		2001 outside
		3500 inside
	END
}

is_aligned() {
	column_is count.edge "2 0"
	column_is count.inside "0 1"
	column_is count.outside absent
}

@test "perf is aligned to the nanosecond, whatever offset it guessed" {
	program
	kernel perf host=h "absolute=no description=monotonic offset=$((EPOCH - 3600))"
	table ust kernel
	is_aligned
	[[ -z $stderr ]]
	table kernel ust
	is_aligned
}

@test "the sink aligns too, behind the stock muxer" {
	program
	kernel ftrace "hostname=h trace_clock=mono" offset=0
	sink table ust kernel
	is_aligned
}

@test "a clock that the file does not name is assumed, with a warning" {
	program
	kernel perf host=h 'absolute=no description="perf clock"'
	table ust kernel
	is_aligned
	contains "$stderr" "that was assumed"
}

@test "a clock that cannot be aligned is an error" {
	program
	kernel ftrace trace_clock=local offset=0
	refused 1 'on the clock "local"' ust kernel
}

@test "traces that do not overlap are an error, never zero counts" {
	program
	printf '@env tracer_name=perf trace_clock=monotonic\n90000 late\n' | write-ctf perf
	refused 1 "do not overlap in time" ust perf
	printf '@env domain=kernel\n@clock offset=%s\n90000 late\n' "$EPOCH" | write-ctf kernel
	refused 1 "kernel has no markers, and does not overlap" ust kernel
}

@test "windows from before or after the other tracer's events are reported" {
	program
	printf '@env tracer_name=perf trace_clock=monotonic\n1500 early\n' | write-ctf perf
	table ust perf
	contains "$stderr" "begin after, or end before, 1 window"
}

@test "each perf recording goes with the trace in its own folder" {
	program runs/first/ust
	program runs/second/ust $((EPOCH + 1000000))
	kernel perf trace_clock=monotonic offset=0
	cp -r kernel runs/first
	cp -r kernel runs/second
	table runs
	column_is count.edge "2 0 2 0"
}

@test "a recording beside its own conversion is reported" {
	program
	kernel perf trace_clock=monotonic offset=0
	cp -r kernel converted
	table ust kernel converted
	contains "$stderr" "count twice"
}

@test "a clock in cycles, from another origin, gives nanoseconds" {
	write-ctf trace <<-END
		@clock freq=2000000000 absolute=no
		$(begin 1000 1 a=1)
		$(end 3000 1)
	END
	table trace
	column_is metric.duration_ns 1000
}

@test "without a clock there are counts, and a message where time is needed" {
	printf '@clock none\n0 work\n@lost 0 4\n0 work\n' | write-ctf trace
	table trace --per-trace
	column_is count.work 2
	column_is lost_events 4
	column_is metric.duration_ns -
	contains "$stderr" "has no clock"
	refused 1 "cannot be cut by time" trace --slice 1s
}

@test "hosts that mark their own windows keep their own events" {
	for host in left right; do
		write-ctf "hosts/$host" <<-END
			@env hostname=$host
			$(begin 10 1 "host=$host")
			20 work
			$(end 30 1)
		END
	done
	printf '@env hostname=server\n25 serve\n' | write-ctf hosts/server
	table hosts
	column_is count.work "1 1"
	column_is count.serve "1 1"
	[[ -z $stderr ]]
}
