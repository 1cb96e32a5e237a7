#!/usr/bin/env bats
# `causalperf record`: the plan, the ways in for options, the metrics, and resuming.
# shellcheck disable=SC2016

load common
load lttng
load runs

record() {
	causalperf record --no-trace --output study --warm-up-runs 0 "$@"
}

@test "a study may vary nothing" {
	run -0 record --runs 5 -- echo 'causalperf: metric y=7'
	contains "$output" "Next: causalperf regress --good study --bad OTHER"
	equals "$(cells metric.y | tally)" "7:5"
	run -1 record --output other -- false
	contains "$output" "The program ended with status 1."
}

@test "a plan is balanced, interleaved, and the same for the same seed" {
	record --vary a=1,2,3 --vary b=x,y --runs 24 -- true '{a}{b}'
	equals "$(paste <(cells option.a) <(cells option.b) | head -6 | tally)" \
		"1 x:1 1 y:1 2 x:1 2 y:1 3 x:1 3 y:1"
	equals "$(cells option.a | tally)" "1:8 2:8 3:8"
	record --vary a=1,2,3 --vary b=x,y --runs 24 --output again -- true '{a}{b}'
	record --vary a=1,2,3 --vary b=x,y --runs 24 --output other --seed 2 -- true '{a}{b}'
	equals "$(cells option.a again/runs.csv)" "$(cells option.a)"
	[[ $(cells option.a other/runs.csv) != "$(cells option.a)" ]]
}

@test "constraints keep configurations out of the plan" {
	record --vary threads=1,2,4 --vary cores=1,2 --vary mode=a,b --runs 8 \
		--require 'threads<=cores' --require 'if mode=a then cores!=1' --forbid 'mode=b threads=2' \
		-- sh -c 'echo {threads}{cores}{mode} >>seen'
	equals "$(tally <seen)" "11b:2 12a:2 12b:2 22a:2"
	run -2 record --vary mode=wal,off --forbid mode=wall -- true
	contains "$output" 'mode never has the value "wall"'
	run -2 record --vary a=1,2 --require 'a>2' -- true
	contains "$output" "meets all the constraints"
}

@test "values reach the program as they are, never through a shell" {
	record --vary 'text=$(touch hacked); a\,b {text}' --vary empty=,x --forbid empty=x --runs 1 \
		-- sh -c 'printf "[%s]" "$@" >seen' sh '{text}' '{empty}' '{{text}}' '{other}' ''
	equals "$(<seen)" '[$(touch hacked); a,b {text}][{text}][{other}][]'
	[[ ! -e hacked ]]
}

@test "options reach the environment, standard input, affinity, policy and nice value" {
	needs chrt
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	echo fed >input-7
	record --vary LEVEL=7 --vary "cpu=$cpu" --vary policy=batch --vary nice=19 --runs 1 \
		--env LEVEL --env 'OTHER=x{LEVEL}' --stdin 'input-{LEVEL}' \
		--affinity '{cpu}' --policy '{policy}' --nice '{nice}' \
		-- sh -c 'echo $LEVEL $OTHER $(cat) $(nice) $(grep Cpus_allowed_list /proc/self/status) \
			$(chrt -p $$) >seen'
	contains "$(<seen)" "7 x7 fed 19 Cpus_allowed_list: $cpu pid"
	contains "$(<seen)" SCHED_BATCH
	run -2 record --vary nice=5,50 --nice '{nice}' -- true
	contains "$output" 'from -20 to 19, not "50"'
}

@test "warm-up, prepare and clean-up run in order, and only windows are recorded" {
	record --vary a=1 --runs 2 --warm-up-runs 1 --prepare "sh -c 'echo prepare{a} >>seen'" \
		--clean-up "sh -c 'echo clean >>seen'" -- sh -c 'echo run >>seen'
	equals "$(xargs <seen)" "prepare1 run clean prepare1 run clean prepare1 run clean"
	equals "$(cells window | xargs)" "1 2"
	run -2 record --vary a=1 --prepare 'rm a; sync' -- true
	contains "$output" "sh -c"
	run -1 record --vary a=1 --output other --prepare false -- true
	contains "$output" 'The --prepare command "false" ended with status 1'
}

@test "metrics come from the kernel and from what the program prints" {
	run -0 record --vary size=1,32 --runs 2 --metric 'rate=([0-9.]+) MB/s' --metric 'lost=nothing (.)' \
		-- sh -c 'dd if=/dev/zero bs={size}M count=2 2>/dev/null | tail -c 100000
			echo "causalperf: metric y=1 z={size}"; echo "causalperf: counter hits=3" >&2
			echo "at 1 MB/s"; printf "at 2.5 MB/s"; sleep 0.05'
	contains "$output" 'No line matched --metric "lost='
	equals "$(cells metric.z)" "$(cells option.size)"
	equals "$(cells metric.rate | tally) $(cells counter.hits | tally)" "2.5:2 3:2"
	paste <(cells option.size) <(cells metric.peak_memory_bytes) <(cells metric.wall_ms) \
		<(cells metric.cpu_ms) | awk '$2 < $1 * 2^20 || $3 < 50 || $4 <= 0 { exit 1 }'
}

@test "the kernel's counts are the program's alone" {
	[[ -r /proc/self/io ]] || skip "this kernel does not count reads and writes"
	record --vary count=10,500 --runs 4 -- dd if=/dev/zero bs=100 'count={count}' status=none
	equals "$(cells counter.write-calls)" "$(cells option.count)"
	equals "$(cells counter.bytes-written | tally)" "1000:2 50000:2"
}

@test "kernel tracepoints are counted for the program alone, and silent ones are named" {
	run -0 record --vary count=10,500 --runs 40 --syscalls write,mkdirat \
		--prepare 'dd if=/dev/zero of=/dev/null count=7 status=none' \
		-- dd if=/dev/zero 'count={count}' status=none
	[[ $output != *"not recorded"* ]] || skip "this user cannot count tracepoints"
	equals "$(cells counter.syscalls:sys_enter_write)" "$(cells option.count)"
	contains "$output" "never fired: syscalls:sys_enter_mkdirat"
}

@test "a run that fails or passes the time limit is kept as a failed window" {
	run -0 record --vary 'do=exit 0,echo oops >&2; exit 3,sleep 600 & echo $! >left; wait' \
		--runs 3 --timeout 2s -- sh -c '{do}'
	contains "$output" "2 of 3 runs failed"
	equals "$(cells status | tally)" "0:1 124:1 3:1"
	wait_until has_ended "$(<left)"
}

@test "the time limit covers --prepare" {
	run -1 record --vary a=1 --timeout 200ms --prepare 'sh -c "echo $$ >left; exec sleep 600"' -- true
	contains "$output" "passed the time limit for a=1"
	has_ended "$(<left)"
}

@test "a process that leaves the program's group is ended, and one that --prepare leaves is named" {
	echo 'setsid sh -c "echo \$\$ >$1; exec sleep 600" >/dev/null 2>&1 3>&- &
		until grep -qs sleep "/proc/$(cat "$1")/comm"; do sleep 0.01; done 2>/dev/null' >leave
	run record --runs 1 --prepare 'sh leave kept' -- sh leave stray
	kill "$(<kept)"
	has_ended "$(<stray)"
	contains "$output" "left processes running in the background: sleep."
	contains "$output" "have left these running: sleep (process $(<kept))."
}

@test "metrics are found in much output, and past 64 MiB the wait for the search is pointed out" {
	local program='echo a=1; head -c {size} /dev/zero; printf "\nb=2\n"' flags=(--runs 1 --metric 'a=a=(.)' --metric 'b=b=(.)')
	run -0 record --vary size=60M "${flags[@]}" -- sh -c "$program"
	lacks "$output" Warning
	run -0 record --vary size=70M "${flags[@]}" --output more -- sh -c "$program"
	contains "$output" "printed over 64 MiB"
	equals "$(cells metric.a) $(cells metric.b) $(cells metric.a more/runs.csv) $(cells metric.b more/runs.csv)" "1 2 1 2"
}

@test "arguments that are not UTF-8 are stored, and run again, byte for byte" {
	local name=$'caf\xe9 \\udce9 \xf0\x9f\x98\x80\xff'
	local flags=(--env "NAME=$name" -- sh -c 'printf "%s\n" "$0" "$NAME" >>seen' "$name")
	record --runs 1 "${flags[@]}"
	record --runs 2 "${flags[@]}"
	causalperf record --study study/study.conf --output again --runs 1
	printf "%s\n" "$name"{,,,,,} | cmp - seen
	iconv --from-code=UTF-8 study/study.conf >/dev/null
}

@test "an option's value that is not UTF-8 is escaped in the table, and runs as it was typed" {
	local flags=(--vary $'file=caf\xe9,caf\xe8,naïve' --minimize y -- cat '{file}')
	echo 'causalperf: metric y=1' >$'caf\xe9'
	echo 'causalperf: metric y=2' >$'caf\xe8'
	echo 'causalperf: metric y=4' >naïve
	record --runs 6 "${flags[@]}"
	record --runs 12 "${flags[@]}"
	equals "$(paste <(cells option.file) <(cells metric.y) | tally)" 'caf\350 2:4 caf\351 1:4 naïve 4:4'
	json_holds "$(causalperf verify study --study study/study.conf --baseline file=naïve --rounds 2 --format json)" \
		'[.objectives[0].settings[].measured.change_pct] == [-75, -50]'
}

@test "what the user runs today is measured first and often, though --vary lacks its values" {
	record --vary a=1,2,3 --vary b=1,2,3 --vary c=1,2,3 --current 'a=7 b=2 c=3' --runs 30 -- true '{a}{b}{c}'
	paste -d '' <(cells option.a) <(cells option.b) <(cells option.c) >configurations
	equals "$(head -1 configurations)" 723
	(($(grep --count 723 configurations) >= 3))
	grep --line-regexp 'current = a=7 b=2 c=3' study/study.conf
	run -2 record --vary level=1,2 --current levle=1 -- true
	contains "$output" '--current: '
	run -2 record --range level=1..9 --current level=fast -- true
	contains "$output" '"fast" is no number'
	run -2 record --vary a=1,2 --current a=1 --forbid a=1 -- true
	contains "$output" 'rules out --current'
}

@test "a command that always fails stops the study, says why, and can be corrected" {
	run -1 record --vary a=1,2 --runs 500 -- sh -c 'echo {a} is no good >&2; exit 2'
	contains "$output" "is no good"
	equals "$(cells status | tally)" "2:10"
	record --vary a=1,2 --runs 2 -- true '{a}'
	equals "$(cells status | tally)" "0:2"
}

@test "an interrupted or killed study keeps its windows and resumes" {
	local signal program='echo >>count; [ $(wc -l <count) != 4 ] || { echo $$ >waiting; exec sleep 600; }'
	record --vary a=1,2,3 --runs 6 --output whole -- true '{a}'
	for signal in INT KILL; do
		rm -rf study count waiting
		causalperf record --no-trace --output study --warm-up-runs 0 --vary a=1,2,3 --runs 6 \
			-- sh -c "$program" '{a}' 3>&- &
		stop_with $signal
		equals "$status" $((128 + $(kill -l $signal)))
		wait_until has_ended "$(<waiting)"
		equals "$(cells window | xargs)" "1 2 3"
		run -0 record --vary a=1,2,3 --runs 6 -- sh -c "$program" '{a}'
		contains "$output" "3 runs left"
		equals "$(cells option.a)" "$(cells option.a whole/runs.csv)"
	done
	causalperf record --study study/study.conf --output study --runs 9
	equals "$(cells option.a | tally)" "1:3 2:3 3:3"
}

@test "a folder with other files, or another study, is left alone" {
	record --vary a=1,2 --runs 2 -- true '{a}'
	run -1 record --vary a=1,3 --runs 2 -- true '{a}'
	contains "$output" "holds another study (they differ in: vary = a=1,2)"
	run -1 record --vary a=1,2 --output . -- true '{a}'
	contains "$output" "holds other files"
}

@test "shards share the plan out, with the host as a fixed variable" {
	record --vary a=1,2,3 --vary b=1,2 --runs 14 -- true '{a}{b}'
	local shard
	for shard in 1 2 3; do
		record --vary a=1,2,3 --vary b=1,2 --runs 14 --shard $shard/3 --output shared -- true '{a}{b}'
		cells window shared/shard-$shard/runs.csv >>windows
		cells option.a shared/shard-$shard/runs.csv >>values
	done
	equals "$(<windows)" "$(seq 14)"
	equals "$(<values)" "$(cells option.a)"
	equals "$(cells fixed.host shared/shard-3/runs.csv | tally)" "$(uname --nodename):5"
	run -2 record --vary a=1 --shard 0/3 -- true
}

@test "a study file of version 1 gives the command and flags, which the command line overrides" {
	sed 's/$/\r/' "$CP_SRCDIR/tests/data/study-v1.conf" >crlf.conf
	causalperf record --study crlf.conf --output study --runs 4
	equals "$(cells metric.y | tally)" "11:2 22:2"
	equals "$(cells maximize | tally)" "y:4"
	printf 'runs = 4\nvery = a=1\n' >typo.conf
	run -2 causalperf record --study typo.conf --output study
	contains "$output" 'typo.conf, line 2'
	contains "$output" 'vary'
}

@test "mistakes are pointed out before the runs" {
	run -1 record --vary a=1,2 -- no-such-program
	contains "$output" 'There is no program "no-such-program"'
	run -2 record --vary a=1,1.0 -- true
	contains "$output" "count as one"
	[[ ! -e study ]]
	run -0 record --vary level=1,2 --runs 1 --minimize y -- true '{levle}'
	contains "$output" "level never reaches the program"
	contains "$output" "The first run gave no y"
}
