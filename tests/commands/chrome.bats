#!/usr/bin/env bats
# Chrome's trace JSON as its writers make it, and the formats that are only named.
# shellcheck disable=SC2016,SC2154

load common

# events <LINES: each line is PHASE NAME TIME [JSON MEMBERS]; the thread is 1 of process 1.
events() {
	awk '{
		rest = $0
		sub(/^[^ ]+ [^ ]+ [^ ]+ ?/, "", rest)
		printf "%s{\"pid\":1,\"tid\":1,\"ph\":\"%s\",%s\"ts\":%s%s}\n", NR == 1 ? "[" : ",", $1,
			$2 == "-" ? "" : "\"name\":\"" $2 "\",", $3, rest == "" ? "" : "," rest
	}'
}

# columns "NAME..." ARGUMENT...: those columns of the table, as "a b, a b".
columns() {
	causalperf table "${@:2}" | awk -F, -v names="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) place[$i] = i; count = split(names, wanted, " "); next }
		{ for (i = 1; i <= count; i++) printf "%s%s", (i > 1 ? " " : NR > 2 ? ", " : ""), wanted[i] in place ? $place[wanted[i]] : "?" }'
}

# A step takes 1 ms, or 2 with the small cache; every tenth also collects garbage for 5 ms.
steps() {
	awk -v small="$1" 'BEGIN {
		for (i = 0; i < 200; i++) {
			time = 1000 + i * 37 % 41 + (small && i % 2) * 1000
			print "X work", i * 10000 + 5, "\"dur\":" time - 10
			if (!small && i % 10 == 3) {
				print "X collect", i * 10000 + time, "\"dur\":5000"
				time += 5000
			}
			print "X step", i * 10000, "\"dur\":" time ",\"args\":{\"cache\":\"" (i % 2 ? "small" : "big") "\"}"
		}
	}' | events
}

@test "a span is a window, and its arguments can be options" {
	steps 1 >trace.json
	equals "$(columns 'option.cache metric.duration_ns count.work time.work' trace.json --span step --capture cache | cut -d, -f1-2)" \
		"big 1000000 1 990000, small 2037000 1 2027000"
	json_holds "$(causalperf rank trace.json --span step --capture cache --format json)" \
		'.windows.used == 200 and .objectives[0].settings[0].value == "big"'
	run -1 causalperf table trace.json --span setp
	contains "$output" 'Did you mean "step"'
}

@test "explain finds the unit of work, and the span that makes it slow" {
	steps 0 >trace.json
	json_holds "$(causalperf explain trace.json --format json)" \
		'.windows.used == 200 and (.causes[0] | .subject == "collect" and .windows == 20)'
}

@test "every form of the file gives the same, and one that is cut needs --partial" {
	printf 'X a 1 "dur":2\nX a 5 "dur":3\n' | events >open
	{ cat open; echo ,; } >comma
	{ cat open; echo ']'; } >array
	{ cat open; echo ', ]'; } >sloppy
	{ printf '\xef\xbb\xbf {"about":{"traceEvents":"\\"["},"traceEvents":'; cat array; echo ',"more":[{"ph":"X"}]}'; } >object
	for file in open comma array sloppy object; do
		equals "$(columns metric.duration_ns $file --span a)" "2000, 3000"
	done
	{ cat open; printf ',{"ph":"X","na'; } >cut-short
	{ cat open; echo ',{"ph":"X","name":"a","dur":1}]'; } >timeless
	{ cat open; echo ',{"ph":"X","name":"a","ts":1e30}]'; } >late
	{ cat open; printf ',%0200d' 0 | tr 0 '['; } >deep
	for file in 'cut-short ends too soon' 'timeless event 3 has no "ts"' 'late before the year' 'deep more than 128 deep'; do
		run -1 causalperf table "${file%% *}" --span a
		contains "$output" "${file#* }"
		equals "$(columns metric.duration_ns "${file%% *}" --span a --partial 2>/dev/null)" "2000, 3000"
	done
}

@test "begins and ends pair in each thread, in any order and without names" {
	events >trace.json <<-'END'
		E - 50 "args":{"bytes":7}
		B request 10 "args":{"data":{"kind":"get"}}
		B request 12 "pid":2,"args":{"data":{"kind":"put"}}
		B read 20
		i hit 25
		E read 25
		C queue 30 "args":{"depth":4}
		I hit 30 "pid":2
		E request 40.5 "pid":2,"args":{"bytes":9}
	END
	equals "$(columns 'option.data_kind metric.duration_ns metric.bytes time.read count.hit sum.queue.depth' trace.json \
		--span request --capture data_kind,bytes --scope thread --sum queue.depth)" "put 28500 9 0 1 0, get 40000 7 5000 1 4"
	equals "$(columns 'count.request sum.request.bytes' trace.json --per-trace --sum request.bytes)" "2 16"
}

@test "spans that overlap in one thread keep their own ends" {
	events >trace.json <<-'END'
		b fetch 0 "id":"0x1"
		b fetch 10 "id":"0x2"
		b other 11 "id":"0x1"
		e fetch 20 "id":"0x1","tid":2
		e other 25 "id":"0x1"
		e fetch 50 "id":"0x2"
		X job 100 "dur":30
		X job 110 "dur":40
		X Other::job 200 "dur":1
	END
	equals "$(columns metric.duration_ns trace.json --span fetch 2>/dev/null)" "20000, 40000"
	equals "$(columns metric.duration_ns trace.json --span job 2>/dev/null)" "30000, 40000"
	equals "$(columns 'time.fetch time.other' trace.json --per-trace)" "60000 14000"
}

@test "PyTorch's and uftrace's habits are understood" {
	cat >torch.json <<-'END'
		{"schemaVersion": 1, "deviceProperties": [], "baseTimeNanoseconds": 1700000000000000000, "traceEvents": [
		{"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "pid": 9, "tid": 9, "ts": 6000000000000.001, "dur": 10.002},
		{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 9, "tid": 9, "ts": 6000000000000.001, "dur": 4.5, "args": {"Input Dims": [[2, 3], []]}},
		{"ph": "s", "id": 1, "pid": 9, "tid": 9, "ts": 6000000000001, "cat": "ac2g", "name": "ac2g"},
		{"ph": "X", "cat": "Trace", "ts": 5, "dur": 1, "pid": "Spans", "tid": "PyTorch Profiler", "name": "PyTorch Profiler (0)"}]}
	END
	equals "$(columns 'metric.duration_ns time.aten::mm' torch.json --span 'ProfilerStep#*')" "10002 4500"
	contains "$(causalperf table torch.json --span aten::mm --capture 'Input Dims')" '"[[2,3],[]]"'
	cat >uftrace.json <<-'END'
		{"traceEvents":[
		{"ts":0,"ph":"M","pid":8,"name":"thread_name","args":{"name":"[8] worker"}},
		{"ts":1.000,"ph":"B","pid":7,"name":"f"},{"ts":2.000,"ph":"B","pid":7,"tid":8,"name":"f"},
		{"ts":3.000,"ph":"B","pid":7,"name":"linux:schedule (pre-empted)"},{"ts":4.000,"ph":"E","pid":7,"name":"linux:schedule"},
		{"ts":5.000,"ph":"E","pid":7,"name":"f"},{"ts":9.000,"ph":"E","pid":7,"tid":8,"name":"f"}
		], "displayTimeUnit": "ns"}
	END
	equals "$(columns metric.duration_ns uftrace.json --span f --scope thread)" "4000, 7000"
	equals "$(columns metric.duration_ns uftrace.json --span f --process '*worker')" "7000"
}

@test "clang's and Node's own traces give the durations that they hold" {
	needs clang node
	echo 'int f(int x) { return x; } int g(int x) { return f(x) + 1; }' >a.c
	clang -c -ftime-trace -ftime-trace-granularity=0 a.c
	equals "$(columns metric.duration_ns a.json --span RunPass 2>/dev/null | tr -d ' ' | tr , '\n' | sort -n)" \
		"$(jq '.traceEvents[] | select(.name == "RunPass" and .ph == "X") | .dur * 1000' a.json | sort -n)"
	node --trace-events-enabled -e 'for (let i = 5; i > 0; i--) setTimeout(() => {}, i)'
	equals "$(columns metric.duration_ns node_trace.1.log --span Timeout 2>/dev/null | tr -d ' ' | tr , '\n' | sort -n)" \
		"$(jq '[.traceEvents[] | select(.name == "Timeout")] | group_by(.id)[] | (.[1].ts - .[0].ts) * 1000' node_trace.1.log | sort -n)"
}

@test "each file is a timeline of its own, and other JSON is no trace" {
	mkdir -p runs/{n=1,n=2}
	printf 'X a 0 "dur":2\ni hit 1\n' | events >runs/n=1/trace.json
	printf 'X a 0 "dur":3\n' | events >runs/n=2/trace.json
	echo '[{"ph":7,"ts":1},{"ph":"acid","pid":2}]' >runs/table.json
	equals "$(columns 'option.n metric.duration_ns count.hit' runs --span a)" "1 2000 1, 2 3000 0"
	equals "$(columns 'count.hit' runs/*/trace.json --span a)" "1, 0"
	rm -r runs/n=*
	run -1 causalperf table runs
	contains "$output" "holds no trace"
}

@test "the source component gives the sinks and a conversion what the command reads" {
	needs babeltrace2
	steps 1 >trace.json
	causalperf table trace.json --span step --capture cache >expected
	babeltrace2 trace.json --component=sink.causalperf.table --params='span="step",capture=[cache]' | same_files expected -
	contains "$(babeltrace2 trace.json | sed -n 1p)" 'begins_span = 1 }'
	babeltrace2 trace.json --output-format=ctf --output=converted
	causalperf table converted --span step --capture cache | same_files expected -
}

@test "a format that is not read is named" {
	local known
	printf '# tracer: nop\n' >ftrace
	printf 'cpus=2\n  bash-12 [001] 5.000100: sched_switch: a\n' >report
	printf '# ====\n#\nweb content 12/13 [001] 5.000100: 250000 cpu-clock:\n\t4004 main (a)\n' >script
	printf '\x0a\x06\x32\x04\x0a\x02\x08\x06\x0a\x02\x50\x01' >perfetto
	printf '\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x04' >pprof
	gzip <pprof | tee cpu.pb.gz >trace.json.gz
	tar -cf archive pprof
	for known in 'ftrace trace.dat' 'report trace.dat' 'script stackcollapse-perf.pl' 'perfetto traceconv json' \
		'pprof pprof -raw' 'cpu.pb.gz pprof -raw' 'trace.json.gz gzip' 'archive tar archive'; do
		run -1 causalperf table "${known%% *}"
		contains "$output" "${known#* }"
	done
	run -1 causalperf table <(echo 'X a 1 "dur":2' | events)
	contains "$output" "only from a regular file"
}

@test "the conversions that are advised for speedscope and .cpuprofile work as written" {
	echo '{"$schema":"https://www.speedscope.app/file-format-schema.json","shared":{"frames":[{"name":"main"},{"name":"f"}]},
		"profiles":[{"type":"sampled","samples":[[0],[0,1]],"weights":[1,3]}]}' >speedscope
	echo '{"nodes":[{"id":1,"callFrame":{"functionName":"main"},"hitCount":1,"children":[2]},
		{"id":2,"callFrame":{"functionName":"f"},"hitCount":3}]}' >cpuprofile
	for file in speedscope cpuprofile; do
		run -1 causalperf table $file
		cp $file FILE
		bash -c "$(cut -d'`' -f2 <<<"$output")"
		equals "$(xargs <run.folded)" "main 1 main;f 3"
	done
}
