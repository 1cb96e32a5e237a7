#!/usr/bin/env bats
# --server, --ready, --template and --build, in each command that runs a program.
# shellcheck disable=SC2016,SC2154

load common
load lttng
load runs

# `sh serve VALUE` runs each line that `sh ask LINE` sends it, where $1 is the value.
setup() {
	enter_scratch_folder
	mkfifo --mode=666 requests replies
	cat >serve <<-'END'
		trap 'rm -f up; exit' TERM EXIT
		exec 4<>requests 5<>replies
		echo "$1" >>starts
		echo $$ >>pids
		: >up
		while read -r request <&4; do echo "$(eval "$request")" >&5; done
	END
	echo 'exec 4<>requests 5<>replies; echo "$*" >&4; read -r reply <&5; echo "$reply"' >ask
	served=(--server 'sh serve {a}' --ready 'test -e up')
	# The profile `scheduler` preloads its helper ahead of a sanitized program's runtime.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0
}

record() {
	causalperf record --no-trace --output study --warm-up-runs 0 "$@"
}

all_have_ended() {
	local pid
	[[ -s pids ]] || return
	while read -r pid; do has_ended "$pid" || return; done <pids
}

@test "a server restarts only when its options change, seldom, and each run names its start" {
	run -0 record --vary a=1,2 --vary b=1,2,3 --runs 36 "${served[@]}" -- sh ask 'echo causalperf: metric a=$1 b={b} pid=$$'
	contains "$output" "The server starts again for a change in a."
	equals "$(cells metric.a)" "$(cells option.a)"
	equals "$(<starts)" "$(cells option.a | uniq)"
	(($(wc -l <starts) < 18))
	equals "$(cells option.a | tally) $(cells option.b | tally)" "1:18 2:18 1:12 2:12 3:12"
	equals "$(cells note.server_start)" "$(cells metric.pid | awk '!($1 in first) { first[$1] = NR } { print first[$1] }')"
	all_have_ended
}

@test "each start is followed by the warm-up" {
	record --vary a=1,2 --runs 4 --warm-up-runs 2 "${served[@]}" -- sh ask 'echo $$ >>asked'
	equals "$(wc -l <asked)" $((4 + 2 * $(wc -l <starts)))
}

@test "a server's time, memory and counts include its workers, and are not the client's" {
	[[ -r /proc/self/io ]] || skip "this kernel does not count reads and writes"
	record --vary a=1 --vary count=1,100000 --runs 4 "${served[@]}" \
		-- sh ask 'dd if=/dev/zero of=/dev/null bs=1 count={count} status=none; echo causalperf: counter hits=3 >&2'
	# Beside dd's writes there are the reply and the marker.
	equals "$(paste <(cells counter.server.write-calls) <(cells option.count) | awk '{ print ($1 >= $2 && $1 <= $2 + 3) }' | tally)" 1:4
	equals "$(cells counter.write-calls | tally) $(cells counter.server.hits | tally)" "2:4 3:4"
	paste <(cells option.count) <(cells metric.server.cpu_ms) | awk '$1 > 1 { sum += $2 } END { exit !(sum >= 10) }'

	# A daemon that the server has let go of, and which holds its buffer while nobody reads.
	record --vary a=1,32 --runs 2 --output memory --ready 'test -s full-{a}' \
		--server "setsid --fork sh -c 'dd if=/dev/zero bs={a}M | { head -c 1 >full-{a}; sleep 600; }'" -- true
	equals "$(paste <(cells option.a memory/runs.csv) <(cells metric.server.peak_memory_bytes memory/runs.csv) |
		awk '{ print $1, ($2 > 32 * 2^20) }' | tally)" "1 0:1 32 1:1"
}

@test "a server's kernel tracepoints are counted apart from the client's" {
	run -0 record --vary a=1 --vary count=10,500 --runs 4 --syscalls write "${served[@]}" \
		-- sh ask 'dd if=/dev/zero of=/dev/null count={count} status=none'
	[[ $output != *"not recorded"* ]] || skip "this user cannot count tracepoints"
	equals "$(cells counter.server.syscalls:sys_enter_write)" "$(cells option.count | awk '{ print $1 + 1 }')"
	equals "$(cells counter.syscalls:sys_enter_write | tally)" 2:4
}

@test "a server whose workers leave no totals is pointed out" {
	run -0 record --runs 1 --server 'env --ignore-signal=CHLD tee up requests' --ready 'test -e up' -- true
	contains "$output" "The server ignores SIGCHLD"
}

@test "the trace has the events of the server's workers, its metrics and its starts" {
	allow_tracing
	unprivileged causalperf record --output study --vary a=1,2 --runs 4 --profile light,scheduler "${served[@]}" \
		-- sh ask "${CP_LAUNCHER:-env} $CP_BUILDDIR/tests/programs/marked >/dev/null"
	causalperf table study >traced.csv
	equals "$(cells note.server_start traced.csv)" "$(cells note.server_start)"
	equals "$(cells metric.server.cpu_ms traced.csv)" "$(cells metric.server.cpu_ms)"
	equals "$(cells count.server.lttng_ust_tracef:event traced.csv | awk '{ print ($1 > 500) }' | tally)" 1:4
}

@test "the events of a server's short-lived workers are kept apart from the same events of the client" {
	allow_tracing
	local profile worker="${CP_LAUNCHER:-env} $CP_BUILDDIR/tests/programs/worker"
	# With the second, each fork registers with the tracer under its own id.
	for profile in light light,scheduler; do
		rm -rf study
		unprivileged causalperf record --output study --warm-up-runs 0 --vary a=3,5 --runs 2 --profile "$profile" \
			"${served[@]}" -- sh -c "$worker 2 & sh ask '$worker \$1'; wait"
		causalperf table study --sum toy:job_begin.size >traced.csv
		equals "$(cells count.toy:job_begin traced.csv | tally) $(cells sum.toy:job_begin.size traced.csv | tally)" "2:2 4:2"
		equals "$(cells count.server.toy:job_begin traced.csv)" "$(cells option.a)"
		equals "$(cells sum.server.toy:job_begin.size traced.csv)" "$(cells option.a | awk '{ print $1 * $1 }')"
		equals "$(paste <(cells option.a) <(cells time.server.toy:job_begin traced.csv) |
			awk '{ print ($2 >= 1e6 * $1 * $1) }' | tally)" 1:2
		babeltrace2 study/trace-1 --component sink.causalperf.table --params 'sum=["toy:job_begin.size"]' >sunk.csv
		equals "$(<sunk.csv)" "$(causalperf table study/trace-1 --sum toy:job_begin.size)"
	done
}

@test "debug counts the warm-ups of restarts against its budget" {
	local program=(sh ask 'echo >>asked; echo causalperf: metric y=$1')
	record --vary a=10,20 --runs 12 --minimize y "${served[@]}" -- "${program[@]}"
	rm asked
	run -0 --separate-stderr causalperf debug study --no-trace --fault a=20 --vary a=2,4,6,8,10,20 --budget 8 \
		--warm-up-runs 2 "${served[@]}" -- "${program[@]}"
	(($(wc -l <asked) > 3 && $(wc -l <asked) <= 8))
}

@test "runs under one start are not taken for independent evidence" {
	# Each start is faster or slower by chance, which here favours a=2. Only b has an effect.
	awk 'BEGIN {
		split("100 95 112 104 94 88 103 102", speeds)
		print "window,option.a,option.b,metric.ms,note.server_start"
		for (run = 0; run < 80; run++) {
			start = int(run / 10)
			print run + 1 "," start % 2 + 1 "," run % 2 "," speeds[start + 1] * (1 - run % 2 / 20) + run * 7 % 11 / 10 "," 10 * start + 1
		}
	}' >runs.csv
	json_holds "$(causalperf rank runs.csv --minimize ms --format json 2>/dev/null)" '
		([.objectives[0].settings[] | select(.verdict == "better") | .option] == ["b"]) and
		any(.warnings[]; .message | contains("start of the server to another"))'
}

# rank_starts VALUE...: ranks a start of the server with six runs for each value.
rank_starts() {
	printf '%s\n' "$@" | awk 'BEGIN { print "window,option.a,metric.ms,note.server_start" }
		{ for (run = 0; run < 6; run++) print ++window "," $1 "," 100 * $1 + window * 7 % 11 "," NR }' >runs.csv
	causalperf rank runs.csv --minimize ms --format json 2>/dev/null
}

@test "starts in random order are not taken for blocks, but starts in sorted order are" {
	json_holds "$(rank_starts 1 2 2 1 1 2 2 1)" 'all(.warnings[]; .code | test("blocked|before-and-after") | not)'
	json_holds "$(rank_starts 1 1 1 1 2 2 2 2)" 'any(.warnings[]; .code | test("blocked|before-and-after"))'
}

@test "the server and its daemons are stopped on any signal, and the study resumes" {
	local signal
	local flags=(--vary 'a=1,2' --runs 4 --ready 'test -e up' --template in:out
		--server "sh -c 'setsid sleep 600 & echo \$! >>pids; exec sh serve {a}'"
		-- sh -c 'echo >>count; [ $(wc -l <count) != 3 ] || { echo >waiting; exec sleep 600; }')
	echo 'a is {a}' >in
	echo mine >out
	for signal in INT TERM KILL; do
		rm -rf study count waiting pids
		causalperf record --no-trace --output study --warm-up-runs 0 "${flags[@]}" 3>&- &
		stop_with $signal
		equals "$status" $((128 + $(kill -l $signal)))
		[[ $signal != KILL ]] || wait_until all_have_ended
		all_have_ended
		[[ $signal == KILL ]] || equals "$(<out)" mine
	done
	causalperf record --study study/study.conf --output study
	equals "$(cells window | xargs) $(<out)" "1 2 3 4 mine"
	all_have_ended
}

@test "the server is stopped after an error, and killed if it ignores SIGTERM" {
	run -1 record --vary a=1 "${served[@]}" --prepare false -- true
	contains "$output" --prepare
	all_have_ended
	run -0 record --runs 1 --server-timeout 300ms --server "env --ignore-signal=TERM sh serve" \
		-- sh -c 'until [ -e up ]; do sleep 0.01; done'
	contains "$output" "did not end on SIGTERM"
	all_have_ended
}

@test "a server that does not start, is never ready or dies fails its runs, and says why" {
	run -0 record --vary a=1,bad --runs 4 --ready 'test -e up' \
		--server "sh -c '[ {a} = 1 ] && exec sh serve 1; echo no such value >&2; exit 3'" -- true
	contains "$output" 'With a=bad the server ended with status 3 before it was ready, saying "no such value"'
	equals "$(paste <(cells option.a) <(cells status) | tally)" "1 0:2 bad 3:2"

	run -1 record --output hung --server 'sleep 600' --ready 'test -e up' --server-timeout 100ms -- true
	contains "$output" "was not ready within --server-timeout"

	run -0 record --output died --vary a=1 --runs 3 "${served[@]}" -- sh -c '[ -e hit ] && exit; : >hit
		keeper=$(cut -d " " -f 4 /proc/$(tail -1 pids)/stat); kill $(tail -1 pids)
		while grep -q "^State:.[^Z]" /proc/$keeper/status; do sleep 0.01; done'
	contains "$output" "during a run"
	equals "$(cells status died/runs.csv | awk '{ print ($1 > 0) }' | xargs)" "1 0 0"
}

@test "one start that fails by chance costs one run" {
	record --runs 3 --ready 'test -e up' --server "sh -c '[ -e tried ] && exec sh serve; : >tried; exit 5'" -- true
	equals "$(cells status | xargs)" "5 0 0"
}

@test "mistakes with a server are pointed out" {
	run -2 record --ready true -- true
	contains "$output" "--ready needs a --server"
	run -1 record --server no-such-server -- true
	contains "$output" 'There is no program "no-such-server"'
	run -2 record --server 'sleep 600 &' -- true
	contains "$output" "sh -c"
	run -0 record --runs 1 --server 'sleep 600' --ready true -- true
	contains "$output" "succeeded before the server was started"
}

@test "a template is filled in for the step that reads it, and leaves nothing behind" {
	printf '#!/bin/sh\necho "causalperf: metric b={b}" # {other} {{b}}\n' >client.in
	chmod +x client.in
	echo '{a}' >server.in
	echo mine >server.conf
	record --vary a=1,2 --vary b=1,2 --runs 18 --template server.in:server.conf --template client.in:client \
		--server "sh -c 'exec sh serve \$(cat server.conf)'" --ready 'test -e up' --prepare "sh -c 'tail -1 client >last'" -- ./client
	equals "$(cells metric.b)" "$(cells option.b)"
	equals "$(<starts)" "$(cells option.a | uniq)"
	contains "$(<last)" '# {other} {b}'
	equals "$(<server.conf)" mine
	[[ ! -e client && -z $(find . -name '*original') ]]
	run -2 record --template server.in:./server.in -- true
	contains "$output" "would write over its own template"
	run -1 record --template absent:out -- true
	contains "$output" "The template absent must be"
}

@test "a build runs once for each configuration of its options, or again if it was overwritten" {
	echo 'echo $1 >>builds; echo "echo causalperf: metric a=$1" >$2' >compile
	record --vary a=1,2,3 --vary b=1,2 --runs 18 --build 'sh compile {a} app-{a}' -- sh 'app-{a}' '{b}'
	equals "$(tally <builds)" "1:1 2:1 3:1"
	equals "$(cells metric.a)" "$(cells option.a)"
	rm -r builds study
	record --vary a=1,2 --vary b=1,2 --runs 24 --build 'sh compile {a} app' -- sh app '{a}' '{b}'
	equals "$(<builds)" "$(cells option.a | uniq)"
	(($(wc -l <builds) < 12))
	equals "$(cells note.server_start | uniq | wc -l)" "$(wc -l <builds)"
	equals "$(cells metric.a)" "$(cells option.a)"
}

@test "an option reaches a build through a template or a variable, and the build restarts the server" {
	echo '{a}' >config.in
	echo 'cp config built' >compile
	record --vary a=1,2 --runs 4 --template config.in:config --build 'sh compile' --ready 'test -e up' \
		--server "sh -c 'exec sh serve \$(cat built)'" -- sh ask 'echo causalperf: metric a=$1'
	equals "$(cells metric.a)" "$(cells option.a)"
	rm -r study
	run -0 record --vary a=1,2 --vary b=1,2 --runs 4 --env 'A={a}' --env b \
		--build "sh -c 'echo causalperf: metric a=\$A >built'" -- cat built
	equals "$(cells metric.a)" "$(cells option.a)"
	contains "$output" "if it needs b, put {b} in --build"
}

@test "a configuration that does not build has failed" {
	run -0 record --vary a=1,2 --runs 4 --build "sh -c 'echo syntax error; exit \$(({a} - 1))'" -- true
	contains "$output" 'With a=2 the build ended with status 1, saying "syntax error"'
	equals "$(paste <(cells option.a) <(cells status) | tally)" "1 0:2 2 1:2"
}

# no_start_is_shared TABLE RUNS: among the last runs.
no_start_is_shared() {
	equals "$(cells note.server_start "$1" | tail "-$2" | sort --unique | wc -l)" "$2"
}

@test "verify, debug, tune and compare use a server, a template and a build, and pairs share no start" {
	echo '{a}' >cost.in
	local flags=(--template cost.in:cost --build 'cp cost built' --ready 'test -e up' --minimize y
		--server "sh -c 'exec sh serve \$(cat built)'")
	local program=(sh ask 'echo causalperf: metric y=$1')
	record --vary a=10,20 --current a=20 --runs 12 "${flags[@]}" -- "${program[@]}"

	json_holds "$(causalperf verify study --study study/study.conf --rounds 4 --save verified.csv --format json)" \
		'.objectives[0].settings[0].measured.change_pct == -50'
	no_start_is_shared verified.csv 8

	causalperf debug study --study study/study.conf --fault a=20 --vary a=5,10,20 --budget 4 --save debugged.csv
	equals "$(cells metric.y debugged.csv)" "$(cells option.a debugged.csv)"

	json_holds "$(causalperf tune --no-trace --output tuned --vary a=10,20 --current a=20 --budget 12 --format json \
		"${flags[@]}" -- "${program[@]}")" '.best.change_pct == -50'
	no_start_is_shared tuned/runs.csv 4

	echo '{version}' >cost.in
	run -0 causalperf compare --runs 12 --save compared.csv "${flags[@]}" \
		"sh ask 'echo causalperf: metric y=\$([ \$1 = old ] && echo 20)'" \
		"sh ask 'echo causalperf: metric y=\$([ \$1 = new ] && echo 10)'"
	contains "$output" "-50%"
	no_start_is_shared compared.csv 10
	all_have_ended
}

@test "a server gets a large environment whole, and no input" {
	local large
	large=$(head -c 100000 /dev/zero | tr '\0' x)
	A=$large B=$large C=$large record --vary a=1 --runs 1 "${served[@]}" \
		-- sh ask 'echo "$((${#A} + ${#B} + ${#C})) $(readlink /proc/$$/fd/0)" >seen'
	equals "$(<seen)" "300000 /dev/null"
}
