#!/usr/bin/env bats
# The files that commands write: none of the user's is lost, and a bad place is found early.
# shellcheck disable=SC2016

load common
load lttng
load runs

setup() {
	enter_scratch_folder
	awk 'BEGIN { print "option.a,metric.y"; for (i = 0; i < 24; i++) print i % 2 + 1 "," 10 * (i % 2 + 1) + i % 5 / 10 }' >in.csv
	cp in.csv original.csv
	verify=(causalperf verify in.csv --minimize y --no-trace --top 1 --rounds 2 --warm-up-runs 0)
	record=(causalperf record --output study --no-trace --warm-up-runs 0)
}

@test "an output that is an input is refused, by any name" {
	ln -s in.csv link.csv
	ln in.csv twin.csv
	for name in in.csv ./in.csv link.csv twin.csv; do
		run -2 causalperf rank in.csv --minimize y --output $name
		contains "$output" "would destroy the input in.csv"
	done
	run -2 causalperf regress --good original.csv --bad in.csv --output in.csv
	run -2 causalperf regress --good in.csv --save-baseline in.csv
	run -2 causalperf rank original.csv --queries in.csv --output in.csv
	run -2 causalperf prune in.csv --commands in.csv
	same_files original.csv in.csv
	run -2 "${verify[@]}" --save runs.csv --output ./runs.csv -- true
	contains "$output" "both write"
}

@test "an output may lie in an input's folder, but not among what is read" {
	"${record[@]}" --vary a=1,2 --runs 2 -- true '{a}'
	mkdir study/trace
	touch study/trace/metadata
	for name in runs.csv study.conf trace/metadata trace/new.txt; do
		run -2 causalperf table study --output study/$name
		contains "$output" "would destroy the input study"
	done
	rm -r study/trace
	causalperf table study --output study/table.csv
	causalperf table study --output study/table.csv
	equals "$(cells window study/table.csv | xargs)" "1 2"
}

@test "a file that is replaced keeps its mode, owner and links, unless it is read-only" {
	causalperf table in.csv >expected
	echo old >out
	chmod 751 out
	((EUID != 0)) || chown nobody out
	local before
	before=$(stat --format='%a %U' out)
	ln -s out link
	causalperf table in.csv --output link
	same_files expected out
	equals "$(stat --format='%a %U' out)" "$before"
	mkdir folder
	ln -s ../new folder/dangling
	causalperf table in.csv --output folder/dangling
	same_files expected new

	echo kept >out
	chmod a-w out
	run -1 causalperf table in.csv --output link
	contains "$output" "it is read-only"
	equals "$(<out)" kept
}

@test "a file in a folder that cannot be written is written in place" {
	allow_tracing
	mkdir folder
	echo old >folder/out
	chmod a+w folder/out
	chmod a-w folder
	unprivileged causalperf table in.csv --output folder/out
	run -1 unprivileged "${verify[@]}" --output folder/new -- touch ran '{a}'
	chmod u+w folder
	contains "$output" "Cannot write folder/new: Permission denied"
	[[ ! -e ran ]]
	same_files folder/out <(causalperf table in.csv)
}

@test "a descriptor is written where it stands" {
	{ echo first; causalperf table in.csv; echo last; } >expected
	contains "$(<expected)" table_version
	echo first >log
	causalperf table in.csv --output /dev/stdout >>log
	echo last >>log
	same_files expected log
	{ echo first >&4; causalperf table in.csv --output /dev/fd/4; echo last >&4; } 4>log
	same_files expected log
}

@test "an output that cannot be written is found before any run" {
	mkdir folder
	ln -s loop loop
	for name in folder in.csv/out loop /proc/out; do
		run -1 "${verify[@]}" --output $name -- touch ran '{a}'
		contains "$output" "Cannot write $name"
		run -1 "${verify[@]}" --save $name -- touch ran '{a}'
		contains "$output" "Cannot write $name"
	done
	[[ ! -e ran ]]
}

@test "a write that fails leaves the old file, and whole rows" {
	echo kept >out
	run -1 bash -c 'trap "" XFSZ; ulimit -f 0; causalperf table in.csv --output out'
	contains "$output" "Make room"
	equals "$(<out)" kept
	run -1 bash -c 'trap "" XFSZ; ulimit -f 1; "$@"' bash "${record[@]}" --vary a=1,2 --runs 30 -- true '{a}'
	equals "$(awk -F, '{ print NF }' study/runs.csv | uniq | wc -l)" 1
	"${record[@]}" --vary a=1,2 --runs 30 -- true '{a}'
	equals "$(cells window)" "$(seq 30)"
	equals "$(find . -name '.causalperf-*' -o -name '*.lock' | wc -l)" 0
}

@test "a second writer of a table of runs is refused, and can add its own afterwards" {
	local program='echo causalperf: metric y={a}'
	mkfifo gate
	"${verify[@]}" --save runs.csv -- sh -c "[ -e waiting ] || { echo >waiting; cat gate; }; $program" 3>&- &
	wait_until test -s waiting
	run "${verify[@]}" --save ./runs.csv -- sh -c "$program"
	echo >gate
	wait $!
	contains "$status $output" "1 causalperf: Another causalperf is adding runs to ./runs.csv"
	local count
	count=$(cells window runs.csv | wc -l)
	((count > 1))
	"${verify[@]}" --save runs.csv -- sh -c "$program"
	equals "$(cells window runs.csv)" "$(seq $((2 * count)))"
}

@test "a study.conf that somebody wrote or edited is never replaced" {
	mkdir study
	printf '# Why.\nvary = a=1,2\nruns = 2\nno-trace = yes\ncommand = true {a}\n' | tee mine >study/study.conf
	run -1 "${record[@]}" --vary b=1,2 -- true '{b}'
	contains "$output" "holds another study"
	"${record[@]}" --study study/study.conf
	"${record[@]}" --study study/study.conf --runs 4
	same_files mine study/study.conf
	equals "$(cells window | xargs)" "1 2 3 4"

	rm -r study
	"${record[@]}" --vary a=1,2 --runs 2 -- true '{a}'
	"${record[@]}" --study study/study.conf --runs 3
	contains "$(<study/study.conf)" "runs = 3"
	sed -i '1i # Why.' study/study.conf
	cp study/study.conf mine
	"${record[@]}" --study study/study.conf --runs 4
	same_files mine study/study.conf
}
