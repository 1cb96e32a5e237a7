#!/usr/bin/env bats
# The marker library and `causalperf mark`, against a real session daemon.

load common
load lttng

teardown() {
	stop_daemon
}

@test "the library has a soname, exports only its own functions, and links LTTng but not GSL" {
	needs readelf nm
	local library=$CP_BUILDDIR/.libs/libcausalperf-mark.so declared exported
	run -0 readelf --dynamic "$library"
	contains "$output" "[libcausalperf-mark.so.1]"
	contains "$output" "[liblttng-ust.so.1]"
	[[ $output != *gsl* && $output != *glib* ]]

	declared=$(sed -nE 's/^[a-z].* (causalperf_\w+)\(.*/\1@@CAUSALPERF_MARK_1.0/p' \
		"$CP_SRCDIR/lttng-sessions/mark/causalperf-mark.h" | sort)
	exported=$(nm --dynamic --defined-only "$library" | awk '$2 != "A" { print $3 }' | sort)
	[[ -n $declared && $exported == "$declared" ]]
}

@test "a program's markers reach the trace" {
	start_daemon
	start_session trace
	unprivileged "$CP_BUILDDIR/tests/programs/marked"
	end_session

	run -0 babeltrace2 trace
	contains "${lines[0]}" 'config = "minimize=cost"'
	contains "${lines[1]}" 'id = 1, config = "buffer='
	contains "${lines[-1]}" 'id = 60, status = 0'
	[[ ${#lines[@]} == 241 ]]
}

@test "babeltrace2 ranks what a program recorded through the library" {
	needs jq
	start_daemon
	start_session trace 'lttng_ust_tracef:*'
	unprivileged "$CP_BUILDDIR/tests/programs/marked"
	end_session

	run -0 --separate-stderr babeltrace2 trace --component=sink.causalperf.rank --params=format=json
	json_holds "$output" '.windows.used == 60 and .objectives[0].name == "cost"'
	json_holds "$output" '.objectives[0].settings[0] | .option == "buffer" and .value == "on"
		and .verdict == "better" and (.via[0].event | test("tracef"))'
	json_holds "$output" 'all(.objectives[0].settings[] | select(.option != "buffer");
		.option == "colour" and .verdict == "unclear")'
}

@test "a shell script marks a session that is already running" {
	start_daemon
	start_session trace
	unprivileged causalperf mark describe maximize=rate
	unprivileged causalperf mark begin id=7 threads=4 'name=two words' @rows=10
	unprivileged causalperf mark metric id=7 rate=1.5 size=2
	unprivileged causalperf mark counter id=7 retries=3
	unprivileged causalperf mark end id=7 status=2
	end_session

	run -0 babeltrace2 trace
	contains "${lines[0]}" 'config = "maximize=rate"'
	contains "${lines[1]}" 'id = 7, config = "threads=4 name=\"two words\" @rows=10"'
	contains "${lines[2]}" 'id = 7, name = "rate", value = 1.5'
	contains "${lines[3]}" 'id = 7, name = "size", value = 2'
	contains "${lines[4]}" 'causalperf:counter'
	contains "${lines[5]}" 'id = 7, status = 2'
}

@test "a marker that nothing records is a warning" {
	allow_tracing
	run -0 unprivileged causalperf mark begin threads=4
	contains "$output" "No running LTTng session records the markers"
}

@test "a malformed marker is refused" {
	run -2 causalperf mark start
	contains "$output" "begin, metric, counter, end or describe"
	run -2 causalperf mark metric rate=1,5
	contains "$output" 'must be a number such as 1.5, not "1,5"'
	run -2 causalperf mark begin threads
	contains "$output" "Expected name=value"
	run -2 causalperf mark begin id=-1
	contains "$output" "whole number"
	run -2 causalperf mark end rate=1
	contains "$output" "only id and status"
}
