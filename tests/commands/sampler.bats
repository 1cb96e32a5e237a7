#!/usr/bin/env bats
# `record --profile samples`, by the kernel and by the preloaded timer.
# shellcheck disable=SC2016

load common
load lttng
load runs

setup_file() {
	local flags=(-O2 -g -fomit-frame-pointer -pthread "$CP_SRCDIR/tests/programs/burn.c" -ldl)
	needs gcc
	gcc -o "$BATS_FILE_TMPDIR/burn" "${flags[@]}"
	gcc -o "$BATS_FILE_TMPDIR/burn.so" -shared -fPIC "${flags[@]}"
}

setup() {
	enter_scratch_folder
	cp "$BATS_FILE_TMPDIR"/burn{,.so} .
}

# sample [FLAG...] -- COMMAND...: through the commands in $wrapper, if there are any.
sample() {
	"${wrapper[@]}" causalperf record --output study --profile samples --warm-up-runs 0 "$@"
}

use_timer() {
	wrapper=(without-perf)
	without-perf true || skip "there is no seccomp to refuse perf_event_open with"
}

skip_unless_kernel_sampled() {
	[[ $output != *"preloaded CPU timer"* ]] || skip "the kernel refuses perf_event_open"
}

takes_about() {
	causalperf table study >table.csv
	is_about "$@"
}

# is_about COLUMN MS: in every row of table.csv. A busy machine loses some samples.
is_about() {
	cells "$1" table.csv | awk -v name="$1" -v ms="$2" '
		$1 < 0.6e6 * ms || $1 > 1.4e6 * ms { print name " is " $1 " ns"; wrong = 1 }
		END { exit wrong || !NR }'
}

everywhere=(./burn 200 main thread child deep library daemon exec main)

check_everywhere() {
	local place
	for place in thread child deep library daemon; do
		takes_about "total.in_$place" 200
	done
	takes_about total.in_main 400
	takes_about self.spin 1400
	# All but the thread are unwound to the end.
	takes_about total.main 1200
	equals "$(cells status)" 0
}

@test "the kernel samples threads, children, libraries and exec, without frame pointers" {
	run -0 sample --runs 1 -- "${everywhere[@]}"
	skip_unless_kernel_sampled
	contains "$output" "Stacks: sampled by the kernel (perf_event_open)"
	check_everywhere
}

@test "so does the timer where the kernel refuses, and it says why" {
	use_timer
	run -0 sample --runs 1 -- "${everywhere[@]}"
	contains "$output" "preloaded CPU timer, since the kernel refuses"
	check_everywhere
}

@test "each run is sampled at another period, so a short one is not always sampled at the same places" {
	run -0 sample --runs 13 -- ./burn 60 main
	skip_unless_kernel_sampled
	# They cover an octave, and no gap between neighbours is over a tenth.
	sed -n 's/^# period_ns=//p' study/samples/*.folded | sort -g | awk '
		NR == 1 { first = $1 }
		NR > 1 && $1 > 1.1 * last { has_gap = 1 }
		{ last = $1 }
		END { exit has_gap || !(NR == 13 && last > 1.8 * first && last < 2 * first) }'
	takes_about total.in_main 60
}

@test "an ordinary user needs no daemon, and the study outlives the binary" {
	allow_tracing
	wrapper=("${as_unprivileged[@]}")
	run -0 sample --runs 2 -- sh -c './burn 80 main; true'
	lacks "$output" LTTng
	equals "$(find study -mindepth 2 | LC_ALL=C sort | xargs)" "$(echo study/samples/{1,2}.folded)"
	rm burn
	takes_about total.in_main 80
}

@test "samples join a trace, and a resumed study" {
	allow_tracing
	wrapper=("${as_unprivileged[@]}")
	run -0 sample --profile samples,light --runs 1 -- ./burn 80 main
	contains "$output" LTTng-UST
	sample --profile samples,light --runs 2 -- ./burn 80 main
	takes_about total.in_main 80
	equals "$(cells total.in_main table.csv | wc -l)" 2
}

@test "the timer adds nothing to a program's counts that grows with its time" {
	use_timer
	sample --runs 2 --vary ms=1,150 -- ./burn '{ms}' main
	equals "$(cells counter.write-calls | tally)" 0:2
	equals "$(cells counter.read-calls | uniq | wc -l)" 1
}

@test "a program that the timer cannot reach is pointed out" {
	use_timer
	run -0 sample --runs 1 -- env -i ./burn 150 main
	contains "$output" "the samples cover less than half"
}

@test "a sampled program can fail, time out, or be missing" {
	run -0 sample --runs 2 --vary ms=1,60000 --timeout 1s -- ./burn '{ms}' main
	equals "$(cells status | tally)" "0:1 124:1"
	run -1 sample --output other -- ./missing
	contains "$output" '"./missing"'
	run -1 sample --output other --stdin missing -- ./burn
	contains "$output" "Cannot open the --stdin file"
}

@test "rank suggests samples for a computation, and with them names the function" {
	causalperf record --no-trace --output plain --runs 12 --minimize cpu_ms --vary ms=5,40 \
		-- ./burn '{ms}' main
	run -0 causalperf rank plain
	contains "$output" "--profile samples"
	sample --runs 16 --minimize cpu_ms --vary ms=5,40 -- ./burn '{ms}' main
	run -0 causalperf rank study
	contains "$output" "spends less in spin ("
	lacks "$output" "--profile samples"
}

@test "rank does not suggest samples for a program that waits" {
	causalperf record --no-trace --output study --runs 12 --vary s=0.01,0.2 -- sleep '{s}'
	run -0 causalperf rank study
	contains "$output" "s=0.01"
	lacks "$output" "--profile samples"
}

# write_study OBJECTIVE OVERLAP PARTS: 24 quiet runs, in which slow=1 adds 30 ms to `work`, in that
# many callees, beside 100 ms in `rest`. The objective is the sum over OVERLAP. Samples are noisy.
write_study() {
	awk -v objective="$1" -v overlap="$2" -v parts="$3" '
		function noise(size) { return size * (rand() + rand() + rand() - 1.5) }
		BEGIN {
			srand(1)
			printf "option.slow,metric.%s,self.rest,total.rest,total.work,total.main", objective
			for (part = 1; part <= parts; part++) printf ",self.f%d", part
			for (run = 0; run < 24; run++) {
				work = 20 + 30 * (run % 2) + noise(10)
				rest = 120 + 30 * (run % 2) - work
				printf "\n%d,%f,%d,%d,%d,%d", run % 2, (work + rest + noise(1)) / overlap,
					1e6 * rest, 1e6 * rest, 1e6 * work, 1e6 * (work + rest)
				for (part = 1; part <= parts; part++) printf ",%d", 1e6 * work / parts
			}
			print ""
		}' >study.csv
}

@test "sampling noise does not hide the function, whose share is its own change" {
	write_study cpu_ms 1 2
	run -0 causalperf rank study.csv --minimize cpu_ms --format json
	json_holds "$output" '.objectives[0].settings[0].via |
		(map(.event) | sort) == ["self.f1", "self.f2"] and
		all(.evidence == "shown" and .share > 0.4 and .share <= 0.5)'
}

@test "a change that is spread thinly goes to the caller, and overlapping threads are no proof" {
	write_study cpu_ms 1 40
	run -0 causalperf rank study.csv --minimize cpu_ms
	contains "$output" "spends less in work and its callees"
	write_study wall_ms 4 1
	run -0 causalperf rank study.csv --minimize wall_ms
	contains "$output" "less time in f1"
	lacks "$output" because
}

# The server burns for each request, as many milliseconds as its option says. It cannot start with 0.
sample_server() {
	mkfifo request reply
	cat >server <<-'END'
		[ "$1" -gt 0 ] || exit 4
		touch up
		while read -r _ <request; do ./burn "$1" child; echo >reply; done
	END
	run -0 sample --runs 4 --vary ms=0,80 --server 'sh server {ms}' --ready 'rm up' \
		-- sh -c 'echo >request; read -r _ <reply; ./burn 60 main'
	equals "$(cells status | tally)" "0:2 4:2"
	equals "$(find study/samples -name '*.server.folded' | wc -l)" 2
	causalperf table study | awk -F, 'NR == 1 || /,80,/' >table.csv
	is_about total.server.in_child 80
	is_about total.in_main 60
	lacks "$(head -n 1 table.csv)" total.in_child
}

@test "a server's processes are sampled for each run apart, and one that fails to start is not" {
	sample_server
}

@test "the timer samples a server too" {
	use_timer
	sample_server
}

# A fork can inherit a lock from another thread, and then hangs in about one study of forty.
@test "no helper is a mere fork of the command" {
	needs pgrep
	sample --runs 1 --server 'sleep 600' --ready true \
		-- sh -c 'for pid in $(pgrep --parent $PPID); do readlink /proc/$pid/exe; done >programs'
	equals "$(grep -v 'sh$' programs | xargs basename --multiple | sort | xargs)" "server-keeper stack-folder"
}
