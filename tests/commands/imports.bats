#!/usr/bin/env bats
# Other tools' results. The files in tests/data/imports are from hyperfine 1.15, Google Benchmark
# 1.7, JMH after 1.37, pytest-benchmark 3.2, Go 1.19, Optuna 3.1 and perf 6.1.

load common

data=$CP_SRCDIR/tests/data/imports

# cells FILE HEADER...: those cells of each row, with | between them. Quoted ones are _.
cells() {
	local file=$1 IFS=,
	shift
	causalperf table "$file" 2>/dev/null | sed 's/"[^"]*"/_/g' | awk -F, -v wanted="$*" '
		NR == 1 { for (i = 1; i <= NF; i++) place[$i] = i; count = split(wanted, names, ","); next }
		{ for (i = 1; i <= count; i++) printf "%s%s", $(place[names[i]] ? place[names[i]] : NF + 1), i < count ? "|" : "\n" }'
}

# tally FILE HEADER...: each stretch of equal rows, as COUNT*CELLS.
tally() {
	cells "$@" | uniq --count | sed -E 's/^ *([0-9]+) /\1*/' | paste --serial --delimiters=' '
}

# result FILTER ARGUMENT...
result() {
	causalperf "${@:2}" --format json | jq --raw-output "$1"
}

top='.objectives[0].settings[0] | "\(.option)=\(.value) \(.verdict)"'

@test "hyperfine's JSON has a window for each run, and commands without their parameters" {
	equals "$(tally "$data/hyperfine.json" option.command option.ms status)" \
		"4*sleep 0.0{ms}|1|0 4*timeout 0.05 sleep 0.0{ms}0|1|0 4*test {ms} = 1|1|0 4*sleep 0.0{ms}|10|0 4*timeout 0.05 sleep 0.0{ms}0|10|0 4*test {ms} = 1|10|1"
	equals "$(cells "$data/hyperfine.json" metric.times | head -1)" "$(jq '.results[0].times[0]' "$data/hyperfine.json")"
}

@test "hyperfine's commands are told apart in any order, with empty values and with names" {
	printf '%s\n' command,mean,stddev,median,user,system,min,max,parameter_f,parameter_n \
		'prog2  2,1,0,1,1,0,1,1,,2' 'prog1 -q 1,2,0,2,1,0,2,2,-q,1' \
		'prog2 -q 1,4,0,4,1,0,4,4,-q,1' 'prog1  2,8,0,8,1,0,8,8,,2' >sorted.csv
	equals "$(tally sorted.csv option.command)" "1*prog2 {f} {n} 1*prog1 {f} {n} 1*prog2 {f} {n} 1*prog1 {f} {n}"
	printf '%s\n' command,mean,stddev,median,user,system,min,max,parameter_n one,1,0,1,1,0,1,1,1 two,2,0,2,1,0,2,2,2 >named.csv
	equals "$(tally named.csv option.command note.command)" "1*|one 1*|two"
}

@test "the spread in hyperfine's CSV decides whether two commands differ" {
	local header=command,mean,stddev,median,user,system,min,max
	printf '%s\n' $header a,1,0.01,1,1,0,0.985,1.015 b,1.1,0.01,1.1,1,0,1.085,1.115 >quiet.csv
	printf '%s\n' $header a,1,0.3,1,1,0,0.55,1.45 b,1.1,0.3,1.1,1,0,0.65,1.55 >noisy.csv
	equals "$(result "$top" rank quiet.csv)" "command=a better"
	equals "$(result "$top" rank noisy.csv)" "command=a unclear"
	equals "$(result '.objectives[0].mean * 1e6 | round' rank noisy.csv)" 1050000
	# The file was made with --runs 4.
	equals "$(cells "$data/hyperfine.csv" note.summed_runs | sort | tail -1)" 4
}

@test "Google Benchmark's repetitions are windows in nanoseconds, without aggregates and fits" {
	for file in gbench.json gbench.csv; do
		equals "$(tally "$data/$file" fixed.name option.block fixed.arg1 counter.calls status)" \
			"3*BM_Copy|16||4096|0 3*BM_Copy|4096||16|0 3*BM_Fill||1024|0|0 3*BM_Fill||65536|0|0 3*BM_Open||||error"
	done
	equals "$(cells "$data/gbench.csv" metric.real_time | sed -n '2p;7p' | xargs)" "124143 71.2251"
	equals "$(tally "$data/gbench-aggregates.json" option.block note.summed_runs)" "1*16|3 1*4096|3"
}

@test "Google Benchmark's old files, skipped benchmarks and names like aggregates" {
	cat >odd.csv <<-'END'
		name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_occurred,error_message
		"BM_mean",10,1,1,ms,,,,,
		"BM_stddev",20,2,2,ms,,,,,
		"Fix/BM<std::string>/name:7/threads:2",20,3,3,ms,,,,,
		"BM_absent",,,,,,,,false,"no GPU"
	END
	equals "$(tally odd.csv fixed.benchmark_name option.name option.threads metric.real_time)" \
		"1*BM_mean|||1000000 1*BM_stddev|||2000000 1*Fix/BM<std::string>|7|2|3000000"
	echo '{"benchmarks": [{"name": "a", "iterations": 9, "real_time": 5, "rate": NaN},
		{"name": "a_mean", "iterations": 9, "real_time": 5}, {"name": "a_stddev", "iterations": 0, "real_time": 0}]}' >old.json
	equals "$(tally old.json fixed.name metric.real_time)" "1*a|5"
}

@test "regress names the one benchmark that slowed among many with other arguments" {
	for slow in 1 1.5; do
		awk -v slow=$slow 'BEGIN {
			print "name,iterations,real_time,cpu_time,time_unit"
			split(",/8,/a:1,/a:2,/a:1/b:1", arguments, ",")
			for (row = 0; row < 630; row++) {
				family = int(row / 9)
				name = "BM_" family arguments[1 + (family + int(row / 3) % 3) % 5]
				time = (100 + family) * (1 + (row * 37 + slow * 10) % 11 / 500) * (name == "BM_2/a:2" ? slow : 1)
				print name ",9," time "," time ",ns"
			}
		}' >$slow.csv
	done
	equals "$(result '.objectives[0] | "\(.windows.good) \(.groups[0] | "\(.where | [.[]] | join(" ")) \(.change_pct / 10 | round)")"' \
		regress --good 1.csv --bad 1.5.csv)" "630 BM_2 2 5"
}

@test "JMH's forks are runs, its mode gives the goal, and secondary metrics are columns" {
	equals "$(tally "$data/jmh.json" option.how run maximize)" "3*concat|0|score 3*concat|3|score 3*builder|6|score 3*builder|9|score"
	equals "$(cells "$data/jmh.json" metric.score counter.gc.alloc.rate.norm | head -1)" "6624.897725255958|19490.104529616725"
	equals "$(tally "$data/jmh-sample.json" option.how minimize)" "2*concat|score 2*builder|score"
	equals "$(cells "$data/jmh-sample.json" metric.score | head -1 | xargs printf %.0f)" \
		"$(jq '.[0].primaryMetric.rawDataHistogram[0][0] | 1000 * (map(.[0] * .[1]) | add) / (map(.[1]) | add) | round' "$data/jmh-sample.json")"
	equals "$(result .objective.name explain "$data/jmh.json")" time_per_op_ns
}

@test "JMH's CSV with decimal commas and several modes becomes times" {
	# 0,019636 ops/us and 44,946634 us/op.
	equals "$(cells "$data/jmh-german.csv" fixed.Mode minimize counter.gc.alloc.rate.norm metric.Score | sed -n 's/\.[0-9]*$//; 1p; 3p' | xargs)" \
		"thrpt|Score|19486.103257|50926 avgt|Score|19484.31568|44946"
	equals "$(cells "$data/jmh-german.csv" metric.Score | wc --lines)" 6
}

@test "JMH's errors decide a regression, whatever unit each file has" {
	local header='"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit"'
	printf '%s\n' "$header" a.b,thrpt,1,25,2000,20,ops/s >good.csv
	printf '%s\n' "$header" a.b,thrpt,1,25,1.6,0.02,ops/ms >bad.csv
	run -3 --separate-stderr causalperf regress --good good.csv --bad bad.csv --format json
	equals "$(jq '.objectives[0].change_pct | round' <<<"$output")" -20
	run -0 causalperf regress --good bad.csv --bad good.csv
}

@test "pytest-benchmark has a window for each round, or the spread where it kept none" {
	equals "$(tally "$data/pytest-benchmark.json" fixed.name option.size option.how)" \
		"5*test_least|100|sorted 5*test_least|100|min 5*test_least|1000|sorted 5*test_least|1000|min 5*test_sum||"
	equals "$(cells "$data/pytest-saved.json" metric.mean note.summed_runs | head -1)" "2.3859799966885475e-06|5"
	jq '.benchmarks[0].params.how = "UNSERIALIZABLE[<Foo object at 0x7f00>]"' "$data/pytest-saved.json" >opaque.json
	equals "$(cells opaque.json option.param | xargs)" "100-sorted 100-min 1000-sorted 1000-min"
}

@test "go test's packages, own metrics, failures and the programs' lines" {
	local expected="3*example.com/demo/a|BenchmarkJoin|concat||2|4152|0 3*example.com/demo/a|BenchmarkJoin|builder||2|504|0"
	expected+=" 3*example.com/demo/a|BenchmarkChatty|||2|5|0 3*example.com/demo/b|BenchmarkRepeat||1024|2|1024|0"
	expected+=" 1*example.com/demo/b|BenchmarkBroken|||2||FAIL"
	jq --raw-input --compact-output '{Action: "output", Package: "p", Output: (. + "\n")}' "$data/go-test.txt" >events.json
	for file in "$data/go-test.txt" events.json; do
		equals "$(tally "$file" fixed.pkg fixed.name option.how fixed.arg1 option.gomaxprocs counter.B/op status)" "$expected"
	done
	printf 'BenchmarkA/size-64 10 5 req/s\nBenchmarkB 10 6 req/s\n' >one-cpu.txt
	equals "$(tally one-cpu.txt fixed.arg1 option.gomaxprocs maximize)" "1*size-64|1|req/s 1*|1|req/s"
}

@test "Optuna's finished trials are ranked, with a warning until the goal is named" {
	local summary='"\(.windows.used) \(.windows.excluded) \(any(.warnings[]; .code == "goal-assumed")) \(.objectives[0].settings[0].value)"'
	equals "$(result "$summary" rank "$data/optuna.csv")" "10 2 true none"
	equals "$(result "$summary" rank "$data/optuna-multi-index.csv" --maximize value)" "10 2 false zstd"
	equals "$(cells "$data/optuna.csv" metric.duration | head -1)" 0.000919
	equals "$(result '[.objectives[].name] | join(" ")' rank "$data/optuna-two-objectives.csv")" "values_0 values_1"
}

@test "perf stat's groups, intervals and JSON, after the program's own line" {
	equals "$(cells "$data/perf-stat-groups.csv" count.task-clock count.page-faults count.cs)" "1.49|64|0"
	equals "$(cells "$data/perf-stat.jsonl" count.task-clock count.page-faults count.cycles metric.duration_ns)" "1.650798|64||3499046"
	equals "$(cells "$data/perf-stat-intervals.jsonl" count.page-faults | xargs)" "76 0 0"
}

# units UNIT FACTOR: 16 runs whose time is 1 ms with the big cache and 2 ms with the small, times FACTOR.
units() {
	echo p_cache,p_size,Mean
	for run in {10..25}; do
		echo "$((run % 2 ? 64 : 8))MB,$((run / 2 % 2)),$(((2 - run % 2) * $2 + run * 7 % 5)) $1"
	done
}

@test "roles take patterns, which a whole name overrides, and options keep their units" {
	units us 1000 >runs.csv
	equals "$(result '[.objectives[0].settings[] | "\(.option)=\(.value)"] | join(" ")' rank runs.csv --minimize 'M*' --option 'p_*' --fixed p_size)" \
		"p_cache=64MB p_cache=8MB"
	run -2 causalperf rank runs.csv --minimize Mean --option 'q_*'
	contains "$output" 'No column matches "q_*"'
}

@test "cells with units are compared in one unit across files" {
	units us 1000 >good.csv
	units ns 1200000 >bad.csv
	equals "$(result '.objectives[0].change_pct | round' regress --good good.csv --bad bad.csv --minimize Mean --option p_cache)" 20
	equals "$(result .windows.used explain good.csv --minimize Mean)" 16
	units B 1000 >bytes.csv
	run -1 causalperf regress --good good.csv --bad bytes.csv --minimize Mean
	contains "$output" "in one unit"
}

@test "--good and --bad take what a shell makes of a pattern" {
	local counts='.objectives[0].windows | "\(.good) \(.bad)"'
	mkdir good bad
	for run in 1 2 3; do
		printf 'metric.duration_ns\n10%s\n99\n100\n101\n' $run | tee bad/$run.csv >good/$run.csv
	done
	equals "$(result "$counts" regress --good good/* --bad bad/[12].csv)" "12 8"
	equals "$(result "$counts" regress --good good/* bad/1.csv)" "12 4"
	equals "$(result "$counts" regress --good good/1.csv good/2.csv good/3.csv)" "4 8"
	causalperf regress --good good/* --save-baseline baseline.csv
	equals "$(wc --lines <baseline.csv)" 13
}

@test "causalperf.config and query files agree on comments, spaces and UTF-16" {
	mkdir run
	echo '5,,faults,5,100.00,,' >run/counts.csv
	printf 'a = 1 # one\r\n; note\r\nb= "x # y" c= d=#4\r\n' | iconv --to-code=UTF-16 >run/causalperf.config
	run -0 causalperf table run/counts.csv --per-trace
	equals "$output" $'table_version,count.faults,option.a,option.b,option.c,option.d\n1,5,1,x # y,"",#4'
	units us 1000 >runs.csv
	printf 'try #1: p_cache = 64MB versus p_cache =8MB # half versus all\n' | iconv --to-code=UTF-16 >queries.txt
	equals "$(result '.objectives[0].queries[0] | "\(.name) \(.change_pct | round)"' rank runs.csv --minimize Mean --option p_cache --queries queries.txt)" "try #1 -50"
}

@test "a name that is not UTF-8 is stored so that the others read back" {
	mkdir $'a=caf\xc3\xa9,b=\xff'
	echo '5,,faults,5,100.00,,' >"$(echo a=*)/counts.csv"
	causalperf table a=*/counts.csv --per-trace >saved.csv
	equals "$(tail -1 saved.csv)" $'1,5,caf\xc3\xa9,\\xFF'
	causalperf table saved.csv | cmp - saved.csv
}

@test "a wide table is not taken for perf stat, though a row has its shape" {
	awk 'BEGIN {
		header = "option.a,option.b,option.c,metric.n,metric.ms"
		row = "8,fast,x,4555,100.00"
		for (column = 1; column <= 300; column++) {
			header = header ",count.a_provider:an_event_" column
			row = row "," column
		}
		print header "\n" row
	}' >wide.csv
	run -0 causalperf table wide.csv
	contains "${lines[0]}" option.a,option.b
}

@test "perf stat's counts are found below a long line of the program's" {
	{
		printf 'loaded,%05000d\n' 0
		echo '4555,,page-faults,1000000,100.00,,'
	} >stat.csv
	run -0 causalperf table stat.csv
	contains "$output" count.page-faults
}

@test "an error that JMH did not write is not dropped in silence" {
	run -0 causalperf table "$CP_SRCDIR/tests/data/imports/jmh-german.csv"
	lacks "$output" "not a plain number"
	sed 's/"0,081362"/"about 0,08"/' "$CP_SRCDIR/tests/data/imports/jmh-german.csv" >edited.csv
	run -0 causalperf table edited.csv
	contains "$output" "not a plain number"
}
