#!/usr/bin/env bats
# Call stacks and symbols.

load common
load lttng
load calls

teardown() {
	stop_daemon
}

# tabulate < SCRIPT
tabulate() {
	write_calls trace
	table=$(causalperf table trace --functions 2>warnings)
}

has() {
	[[ $(cells "$table" "$1") == "$2" ]] || {
		echo "$1 is '$(cells "$table" "$1")', not '$2'" >&2
		return 1
	}
}

@test "calls, self time and total time are exact" {
	tabulate <<<'[ +a .100 +b .50 -b +b -b -a ]'
	has calls.0xa 1
	has calls.0xb 2
	has self.0xa 130
	has self.0xb 70
	has total.0xa 200
	contains "$(<warnings)" "named by address"
}

@test "the fast variant gives the same" {
	VARIANT=_fast tabulate <<<'[ +a .100 +b .50 - +b - - ]'
	has self.0xa 130
	has self.0xb 70
	has total.0xa 200
}

@test "recursion counts once in total time" {
	tabulate <<<'[ +a +b +a +b +a -a -b -a -b -a ]'
	has calls.0xa 3
	has total.0xa 90
	has total.0xb 70
	has self.0xa 50
}

@test "a call is divided between the windows that it spans" {
	tabulate <<<'+a .500 [ +b .100 ] .900 [ -b .200 ] -a'
	has calls.0xb "1 0"
	has self.0xb "110 10"
	has self.0xa "10 210"
	has total.0xa "120 220"
}

@test "threads have stacks of their own" {
	tabulate <<<'[ /1 +a /2 +b /1 -a /2 .100 -b ]'
	has self.0xa 20
	has self.0xb 120
}

@test "an exit unwinds the calls that never returned, and one with no entry is ignored" {
	tabulate <<<'[ -e +a +b +c -a .100 ]'
	has total.0xa 30
	has total.0xc 10
}

@test "a loss does not spoil the later windows of the fast variant" {
	VARIANT=_fast tabulate <<<'[ +a +b - ! .100 +c - ] [ .100 +c - ]'
	has lost_events "5 0"
	[[ $(cells "$table" total.0xa) == *" 0" ]]
	has total.0xc "10 10"
}

@test "other entry and exit events are calls" {
	tabulate <<<'[ +a query_begin .100 +b -b query_end -a ]'
	has calls.app:query_begin 1
	has self.app:query_begin 120
	has self.0xa 20
}

@test "a stack that only grows is emptied, with a warning" {
	write-ctf trace <<-EOF
		@repeat 100010 1
		10 lttng_ust_cyg_profile:func_entry ctx.vtid=1 addr=0x10
	EOF
	run -0 causalperf table trace --functions --per-trace
	contains "$output" "grew past 100000 frames"
}

@test "real functions get their names, through longjmp and inlining" {
	start_daemon
	build_rows rows -finstrument-functions
	record_rows trace rows 3 2
	table=$(causalperf table trace --functions)
	has calls.parse_row "5 6 7"
	has calls.copy_cell "10 12 14"
	has calls.count_row "5 6 7"
	has calls.give_up "1 1 1"
	# What follows the jump is not inside the calls that it left, and nothing inlined is dropped.
	[[ $(cells "$table" total.give_up) == "$(cells "$table" self.give_up)" ]]
	[[ $(cells "$table" total.count_row) != "$(cells "$table" self.count_row)" ]]
}

@test "a rebuilt or stripped binary gives offsets, never wrong names, until --symbols names it" {
	needs strip
	start_daemon
	build_rows rows -finstrument-functions
	mkdir kept
	cp rows kept/
	record_rows trace rows 2 1

	strip rows
	run -0 causalperf table trace --functions
	contains "$output" "has no symbols"
	contains "$output" "calls.rows+0x"

	build_rows rows -finstrument-functions -O0
	run -0 causalperf table trace --functions
	contains "$output" "is not the build that was traced"
	[[ $output != *parse_row* ]]

	table=$(causalperf table trace --functions --symbols kept)
	has calls.parse_row "5 6"
}

@test "a binary at a fixed address is read too" {
	start_daemon
	build_rows rows -finstrument-functions -no-pie
	VARIANT=_fast record_rows trace rows 2 1
	table=$(causalperf table trace --functions)
	has calls.parse_row "5 6"
}
