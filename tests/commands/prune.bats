#!/usr/bin/env bats

load common
load lttng
load calls

teardown() {
	stop_daemon
}

# Each row is one `read`, in two thousand `tick`s; safe mode adds `sync`s, which take long.
write_study() {
	awk 'BEGIN {
		print "option.mode,metric.duration_ns,count.app:read,count.app:tick,count.app:sync,count.app:noise"
		for (i = 0; i < 80; i++) {
			rows = 10 + i * 37 % 90
			syncs = i % 2 * 20 + i * 13 % 7
			time = 10 * rows + 30 * syncs + i * 7 % 11
			print (i % 2 ? "safe" : "fast") "," time "," rows "," 2000 * rows + i * 911 % 5000 "," syncs "," 500 + i * 17 % 23
		}
	}' >study.csv
}

record_fully() {
	start_daemon
	build_rows rows -finstrument-functions
	record_rows full rows 12 20
}

# The functions that a trace has, and that a result keeps.
traced_functions() {
	causalperf table "$1" --functions | head -n 1 | tr , '\n' | sed -n 's/^calls\.//p' | sort | xargs
}

kept_functions() {
	jq -r '.probes[] | select(.kept and .kind == "function") | .name' <<<"$1" | sort | xargs
}

@test "the default keeps the cheap predictor and the option's mediator" {
	write_study
	json=$(causalperf prune study.csv --format json)
	json_holds "$json" '[.probes[] | select(.kept) | [.name, .reason]] ==
		[["app:read", "predicts"], ["app:sync", "explains"]]'
	json_holds "$json" '.after | .events_saved_pct > 99.9 and .models.linear.r_squared > 0.999'
	json_holds "$json" '.probes[0] | .name == "app:tick" and .stand_in == "app:read"'
	json_holds "$json" '.windows | .used >= 10 and .excluded == 0'
	json_holds "$json" '.before.models | keys == ["boosted", "forest", "linear"]'
}

@test "prune, graph and rank agree on a cause and its symptom, whatever their names" {
	awk 'function draw() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
	BEGIN {
		seed = 5
		print "option.cache,option.threads,metric.duration_ns,count.ticket,count.beat"
		for (i = 0; i < 200; i++) {
			tickets = int((i % 2 ? 100 : 400) * (0.8 + 0.4 * draw()))
			time = (100 + tickets / 2 + 10 * (i % 3)) * (0.97 + 0.06 * draw())
			print i % 2 "," i % 3 "," time "," tickets "," int(time + 2 * draw())
		}
	}' >study.csv
	json_holds "$(causalperf prune study.csv --format json)" \
		'[.probes[] | [.name, .reason, .symptom]] | sort == [["beat", null, true], ["ticket", "explains", false]]'
	for method in order notears fci; do
		json_holds "$(causalperf graph study.csv --method "$method" --format json)" \
			'[.edges[] | [.from, .to]] | any(. == ["duration_ns", "beat"]) and all(. != ["beat", "duration_ns"])'
	done
	json_holds "$(causalperf graph study.csv --require-edge 'beat->duration_ns' --format json)" \
		'any(.edges[]; [.from, .to] == ["beat", "duration_ns"])'
	json_holds "$(causalperf rank study.csv --format json)" \
		'.objectives[0].settings[0] | .option == "cache" and [.via[].event] == ["ticket"]'
}

@test "an event that only comes with a setting is kept, but explains nothing" {
	awk 'BEGIN {
		print "option.cache,metric.duration_ns,count.log"
		for (i = 0; i < 60; i++) print i % 2 "," 100 - i % 2 * 30 + i * 7 % 11 "," 500 - i % 2 * 300
	}' >study.csv
	json_holds "$(causalperf prune study.csv --format json)" '.probes[0].reason == "accompanies"'
}

@test "every method can be chosen and compared" {
	write_study
	json=$(causalperf prune study.csv --compare --method correlation --format json)
	json_holds "$json" '.methods | length == 7'
	json_holds "$json" '.methods.correlation == .after and .after.probes == 3'
	run -2 causalperf prune study.csv --method entrpy
	contains "$output" 'Did you mean "entropy"'
}

@test "--keep and --budget are obeyed" {
	write_study
	json=$(causalperf prune study.csv --keep '*noise' --format json)
	json_holds "$json" 'any(.probes[]; .reason == "requested" and .name == "app:noise")'
	run -0 causalperf prune study.csv --budget 0
	contains "$output" "Trace 0 of 4"
	contains "$output" "Pruning costs"
	run -2 causalperf prune study.csv --keep nothing
}

@test "names stay text in the session and the commands" {
	write_study
	sed -i "1s/app:read/app:<\$(touch oops)'/" study.csv
	causalperf prune study.csv --commands apply.sh --profile session.xml
	contains "$(<session.xml)" "app:&lt;\$(touch oops)&apos;"
	mkdir bin
	printf '#!/bin/sh\necho "$*"\n' >bin/lttng
	chmod +x bin/lttng
	PATH=$PWD/bin:$PATH run -0 sh apply.sh
	contains "$output" "app:<\$(touch oops)'"
	[[ ! -e oops ]]
}

@test "the sink gives what the command gives, with any number of threads" {
	needs babeltrace2
	json=$(causalperf prune "$CP_SRCDIR/traces/sqlite" --format json --jobs 1)
	run -0 --separate-stderr babeltrace2 "$CP_SRCDIR/traces/sqlite" -c sink.causalperf.prune -p format=json
	equals "$output" "$json"
}

@test "too few windows get a message" {
	write_study
	head -n 5 study.csv >few.csv
	run -1 causalperf prune few.csv
	contains "$output" "Record at least 10"
}

@test "a rebuild with the compiler flags traces exactly what was kept" {
	record_fully
	json=$(causalperf prune full --minimize work --keep parse_row --compiler-flags flags \
		--function-list list --profile session.xml --format json)
	json_holds "$json" 'any(.probes[]; .name == "copy_cell" and (.kept | not))'
	# GCC would drop parse_row along with parse.
	json_holds "$json" 'any(.probes[]; .name == "parse" and .kept)'
	build_rows pruned @flags
	follow_load_recipe prune.md
	run_rows pruned 2 20
	private_lttng destroy causalperf-pruned
	equals "$(traced_functions trace)" "$(kept_functions "$json")"
	equals "$(sort list | xargs)" "$(kept_functions "$json")"
}

@test "the commands filter the same build" {
	record_fully
	json=$(causalperf prune full --minimize work --commands apply.sh --format json)
	private_lttng create test --output="$PWD/after"
	unprivileged sh apply.sh
	private_lttng start
	run_rows rows 2 20
	end_session
	equals "$(traced_functions after)" "$(kept_functions "$json")"
}

@test "record takes the profile, even if the fast variant led to it" {
	VARIANT=_fast record_fully
	json=$(causalperf prune full --minimize work --profile session.xml --format json)
	json_holds "$json" '.route == "filter" and any(.warnings[]; .code == "needs-full-variant")'
	unprivileged causalperf record --output study --profile session.xml --vary cells=1,2 --runs 2 -- \
		./rows 1 "{cells}" 2>messages
	equals "$(traced_functions study)" "$(kept_functions "$json")"
	lacks "$(<messages)" "never fired"
}

@test "a filter is refused on another build, and so is a trace that it made there" {
	needs readelf
	record_fully
	causalperf prune full --minimize work --keep parse_row --profile session.xml --commands apply.sh
	# The first functions stay where they were, and those from `parse_row` on move.
	sed 's/^\tparse();/&parse();/' "$CP_SRCDIR/tests/programs/rows.c" >moved.c
	gcc -O1 -g -finstrument-functions -o moved moved.c -llttng-ust
	run -1 unprivileged causalperf record --output study --profile session.xml --runs 2 -- ./moved 1 1
	contains "$output" "another build"

	causalperf prune full --minimize work --keep parse_row,copy_cell --profile loaded.xml
	for program in rows moved; do
		private_lttng load --input-path=loaded.xml --override-url="file://$PWD/of-$program"
		private_lttng start causalperf-pruned
		run_rows $program 6 3
		private_lttng destroy causalperf-pruned
	done
	run -1 causalperf relate --good of-rows --bad of-moved
	contains "$output" "not traced alike"
	run -1 causalperf regress --good of-rows --bad of-moved --minimize work
	contains "$output" "not traced alike"

	cp moved rows
	run -1 sh apply.sh
	contains "$output" "another build"
	run -1 unprivileged causalperf record --output again --profile session.xml --runs 2 -- sh -c './rows 1 1'
	contains "$output" "another build"
}
