#!/usr/bin/env bats
# source.causalperf.perf

load common
load sources

# What times_and_names must print, according to perf.
according_to_perf() {
	perf script -i "$1" --hide-call-graph --ns -F time,event |
		awk '{ print substr($1, 1, length($1) - 1), substr($2, 1, length($2) - 1) }'
}

@test "babeltrace2 prints a perf.data's fields, in time order and at the time of day" {
	write-perf >perf.data
	run -0 printed perf.data
	contains "${lines[0]}" '[1700000000.000001000] bench demo:request: { cpu_id = 1 }, { procname = "server" }'
	contains "${lines[0]}" 'perf_tid = 42, perf_pid = 41'
	contains "${lines[0]}" 'bytes = 5000000000, verb = "POST", delta = -1, peer = [ [0] = 10, [1] = 0, [2] = 0, [3] = 1 ]'
	contains "${lines[0]}" 'path = "/a", note = "ok", sizes = [ [0] = 70000 ] }'
	contains "${lines[1]}" '[1700000000.000002000] bench demo:request: { cpu_id = 0 }'
	contains "${lines[2]}" 'perf_callchain = [ [0] = 0x1000, [1] = 0x2000 ]'
}

@test "a sampled counter is an event each time it has advanced" {
	write-perf >perf.data
	run -0 printed perf.data
	[ "$(sed -En 's/.* (task-clock|page-faults): .*perf_period = ([0-9]+).*/\1=\2/p' <<<"$output" |
		xargs)" = "task-clock=400 page-faults=9 task-clock=300" ]
}

@test "each loss is told once, with its time, even one that the kernel never reported" {
	write-perf >perf.data
	printed perf.data | grep WARNING | diff - <(
		echo "WARNING: Tracer discarded 5 events between [1700000000.000002000] and [1700000000.000005000]"
		echo "WARNING: Tracer discarded 2 events between [1700000000.000007000] and [1700000000.000008000]"
	)
}

@test "every form of perf.data gives the same events" {
	write-perf >perf.data
	printed perf.data >expected
	for order in "" --big-endian "--big-endian --32-bit" --32-bit; do
		for form in "" --pipe --unnamed "--pipe --unnamed" --compression=1 "--pipe --compression=2"; do
			# shellcheck disable=SC2086
			write-perf $order $form >other
			printed other | diff expected -
		done
	done
}

@test "perf reads the same events from the test's files" {
	needs perf
	for flags in "" --pipe "--big-endian --32-bit" --compression=1 --unnamed; do
		# shellcheck disable=SC2086
		write-perf $flags >perf.data
		according_to_perf perf.data >expected
		[ "$(wc -l <expected)" = 8 ]
		times_and_names perf.data | diff expected -
	done
}

@test "what perf records here is read as perf script reads it" {
	needs perf
	local work=(-- dd if=/dev/zero of=/dev/null bs=2M count=1 status=none)
	local record=(perf record --quiet --no-buildid --no-bpf-event -c 1)
	"${record[@]}" -e page-faults -o plain "${work[@]}" || skip "perf may not record here"
	# An ordinary user may not have the kernel's call chains.
	"${record[@]}" -e page-faults,minor-faults -g --user-callchains -d -o - "${work[@]}" >piped
	"${record[@]}" -e '{page-faults,minor-faults}:S' -o group "${work[@]}"
	local inputs=(plain piped group)
	# Not every perf has these.
	"${record[@]}" -e page-faults -z -o packed "${work[@]}" && inputs+=(packed)
	"${record[@]}" -e page-faults --threads -o folder "${work[@]}" && inputs+=(folder)
	for input in "${inputs[@]}"; do
		according_to_perf "$input" | sort >expected
		[ -s expected ]
		times_and_names "$input" | sort | diff expected -
	done
}

@test "a perf.data converts to CTF with its losses" {
	write-perf >perf.data
	babeltrace2 perf.data --output-format=ctf --output=ctf
	run -0 printed ctf
	[ "${#lines[@]}" = 10 ]
	contains "$output" "discarded 5 events between [1700000000.000002000] and [1700000000.000005000]"
}

@test "the trimmer and clock offsets work" {
	write-perf >perf.data
	run -0 printed perf.data --params=clock-class-offset-s=-1700000000 --begin=0.000003000 --end=0.000003500
	contains "${lines[0]}" "[0.000003000] bench cpu-clock"
	[ "$(grep -c cpu_id <<<"$output")" = 1 ]
}

@test "a file cut short gives its events, then an error that names it" {
	write-perf --pipe | head -c -150 >short.data
	run -1 --separate-stderr babeltrace2 short.data
	[ "${#lines[@]}" = 7 ]
	run -1 causalperf table short.data --per-trace
	contains "$output" "short.data is damaged or cut short"
	write-perf | head -c 200 >short.data
	run -1 causalperf table short.data --per-trace
	contains "$output" "The header of short.data is damaged or cut short"
}

@test "the source refuses an unknown parameter and another kind of file" {
	write-perf >perf.data
	run -1 babeltrace2 perf.data --params=offset=1
	contains "$output" "Unknown parameter"
	echo text >notes
	run -1 babeltrace2 -c source.causalperf.perf -p 'inputs=["notes"]'
	contains "$output" "notes is not a perf.data file"
}
