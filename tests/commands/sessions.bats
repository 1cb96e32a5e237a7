#!/usr/bin/env bats
# `causalperf record` with real LTTng sessions, as an ordinary user.
# shellcheck disable=SC2016,SC2154

load common
load lttng
load runs

# Starts a traced program. .ci/lttng-unstable names one that loads another LTTng-UST.
launch=${CP_LAUNCHER:-env}

teardown() {
	stop_daemon
}

record() {
	unprivileged causalperf record --output study "$@"
}

# count_events PATTERN [FOLDER]
count_events() {
	babeltrace2 "${2:-study}" | grep --count "$1"
}

# is_enabled SESSION PATH: true or false. What `lttng list` prints for people varies by version.
is_enabled() {
	private_lttng --mi xml list "$1" | sed 's/ xmlns="[^"]*"//' | xmllint --xpath "string($2/enabled)" -
}

@test "without a daemon, one is started in a private home, and both are gone afterwards" {
	allow_tracing
	run -0 record --vary n=1,2 --runs 4 --maximize y -- sh -c \
		'echo $LTTNG_HOME >home; cp $LTTNG_HOME/.lttng/lttng-sessiond.pid pid; echo causalperf: metric y={n}'
	contains "$output" "Events: LTTng-UST"
	[[ ! -e $(<home) ]]
	has_ended "$(<pid)"
	equals "$(count_events 'window_end.*status = 0')" 4
	equals "$(count_events 'name = "y", value = 2')" 2
	equals "$(count_events 'describe.*maximize=y')" 1
}

@test "a running daemon is used and left clean, and the program's own events are recorded" {
	start_daemon
	record --vary n=1 --runs 2 -- "$launch" "$CP_BUILDDIR/tests/programs/marked"
	lacks "$(private_lttng --mi xml list)" causalperf-
	equals "$(count_events window_begin)" 2
	(($(count_events tracef) > 1000))
}

@test "a joined session gets the markers, and is left as it was" {
	needs xmllint
	start_daemon
	private_lttng --quiet create mine --output="$PWD/trace"
	private_lttng --quiet enable-channel --userspace own
	private_lttng --quiet enable-event --userspace --channel=own 'lttng_ust_tracef:*'
	record --session mine --vary n=1,2 --runs 3 -- true '{n}'
	equals "$(is_enabled mine //session)" false
	equals "$(is_enabled mine '//event[name="causalperf:*"]')" false
	equals "$(count_events window_end trace)" 3
	run -1 record --session other --output other --vary n=1 -- true
	contains "$output" 'Cannot join the LTTng session "other"'
}

@test "a killed study keeps its trace, leaves no daemon, and resumes into a second trace" {
	allow_tracing
	local program='echo >>count; [ $(wc -l <count) != 4 ] ||
		{ cp $LTTNG_HOME/.lttng/lttng-sessiond.pid pid; echo $LTTNG_HOME >waiting; exec sleep 600; }'
	"${as_unprivileged[@]}" causalperf record --output study --vary n=1,2 --runs 5 \
		-- sh -c "$program" '{n}' 3>&- &
	stop_with KILL
	wait_until has_ended "$(<pid)"
	rm -r "$(<waiting)"
	equals "$(count_events window_end)" 2
	record --vary n=1,2 --runs 5 -- sh -c "$program" '{n}'
	equals "$(count_events window_end study/trace-2)" 3
}

@test "a profile's helper is preloaded, and what could not be had is said" {
	allow_tracing
	run -0 record --profile memory --user-events 'absent:*' --vary n=1 --runs 2 \
		-- "$launch" "$(type -P sort)" /dev/null
	(($(count_events lttng_ust_libc:malloc) > 0))
	contains "$output" "These kernel events are not recorded: x86_exceptions_page_fault_user"
	contains "$output" "never fired: absent:*"
}

@test "a profile's filter is kept" {
	start_daemon
	private_lttng --quiet create saved
	private_lttng --quiet enable-event --userspace 'lttng_ust_libc:*' --filter='size > 50000'
	private_lttng --quiet save saved --output-path="$PWD"
	record --profile saved.lttng --vary n=1 --runs 2 --warm-up-runs 0 \
		-- "$launch" "$BASH" -c 'printf -v text %100000s'
	(($(count_events lttng_ust_libc) > 0))
	equals "$(count_events lttng_ust_libc)" "$(count_events 'size = [0-9]\{5\}')"

	echo '<sessions><session>' >cut.lttng
	run -1 record --profile cut.lttng --vary n=1 -- true
	contains "$output" "Cannot use the profile cut.lttng"
}

@test "lttng load takes the profiles that need no kernel events" {
	needs xmllint
	start_daemon
	for profile in light functions; do
		private_lttng load --input-path="$CP_BUILDDIR/lttng-profiles/$profile.lttng"
		equals "$(is_enabled "causalperf-$profile" '//event[name="causalperf:*"]')" true
	done
}

@test "the manual's recipe for lttng load writes a trace" {
	start_daemon
	printf '#!/bin/sh\nexec "%s" "%s"\n' "$launch" "$CP_BUILDDIR/tests/programs/marked" >app
	chmod a+rx app
	follow_load_recipe record.md
	(($(count_events window_end trace) > 0))
}

# window_count ARGUMENT...: the rows of the table, whose warnings go to the file `warnings`.
window_count() {
	causalperf table "$@" 2>warnings | tail -n +2 | wc -l
}

@test "a study whose trace is damaged in any way is read from runs.csv" {
	allow_tracing
	run -0 record --vary n=1,2 --runs 20 --maximize y -- echo 'causalperf: metric y={n}'
	lacks "$output" damaged
	equals "$(window_count study)" 20
	[[ ! -s warnings ]]
	local damage files
	for damage in 'causalperf_* --size=-100' 'causalperf_* --size=0' 'metadata --size=2000' 'metadata --size=0'; do
		rm -rf copy
		cp -r study copy
		mapfile -t files < <(find copy -name "${damage% *}" -not -path '*/index/*')
		truncate "${damage#* }" "${files[@]}"
		equals "$(window_count copy)" 20
		contains "$(<warnings)" "The trace in copy is damaged"
	done
	json_holds "$(causalperf rank copy --format json)" '(.objectives[0].settings[0] | .value == "2")
		and any(.warnings[]; .code == "trace-damaged")'
	# The sound one's events would seem to stop in the other.
	equals "$(window_count study copy)" 40
	lacks "$(causalperf table study copy 2>/dev/null)" begin_ns
	awk 'BEGIN { print "option.n,metric.y,count.app:hit"; for (i = 0; i < 20; i++) print i % 2 + 1 "," (i % 2 + 1) / 2 + i / 1000 "," 100 + i }' >slower.csv
	run -3 causalperf regress --good copy --bad slower.csv --maximize y
	lacks "$output" "more count.app:hit"
	causalperf table copy slower.csv >mixed.csv 2>/dev/null
	equals "$(cells count.app:hit mixed.csv | grep -c .)" 20
	run -1 causalperf table copy --slice 1ms
	run -1 causalperf table copy --partial
	run -1 causalperf table study --sum absent.field
	lacks "$output" damaged
	rm -r copy/trace-1/*
	equals "$(window_count copy)" 20
	contains "$(<warnings)" "it has 0 of the 20 runs"
}

# A program whose fourth start kills what the command $1 names, of the study's private daemon.
killer() {
	echo 'echo >>count; [ $(wc -l <count) != 4 ] ||
		{ daemon=$(cat $LTTNG_HOME/.lttng/lttng-sessiond.pid); kill -KILL '"$1"'; }'
}

@test "record says that its consumer daemon died, and no run is lost" {
	allow_tracing
	needs pgrep
	run -0 record --vary n=1,2 --runs 6 -- sh -c "$(killer '$(pgrep -P $daemon -f lttng-consumerd)')" '{n}'
	contains "$output" "The trace in study/trace-1 is damaged"
	contains "$output" "study/runs.csv has every run"
	equals "$(window_count study)" 6
}

@test "a study that was resumed after its session daemon died has all its runs" {
	allow_tracing
	needs pgrep
	local program
	program=$(killer '$(pgrep -P $daemon) $daemon')
	run record --vary n=1,2 --runs 6 -- sh -c "$program" '{n}'
	run -0 record --vary n=1,2 --runs 6 -- sh -c "$program" '{n}'
	equals "$(window_count study)" 6
	contains "$(<warnings)" "runs.csv was read instead"
}

# Only root can load these, and the way that others are refused varies from run to run.
@test "the profiles with kernel events follow LTTng's schema" {
	needs xmllint
	schema=/usr/share/xml/lttng/session.xsd
	[[ -f $schema ]] || skip "$schema is not installed"
	xmllint --noout --schema "$schema" "$CP_BUILDDIR"/lttng-profiles/{scheduler,io,memory}.lttng
}
