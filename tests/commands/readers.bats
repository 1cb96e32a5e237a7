#!/usr/bin/env bats
# The direct reader of CTF, with Babeltrace as its oracle.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load traces

# alike ARGUMENT...: a command gives a result, and the same outputs and status with each reader.
alike() {
	local name
	for name in direct babeltrace; do
		{ causalperf "$@" "--reader=$name" || echo "status $?" >&2; } >$name 2>$name.log
	done
	same_files babeltrace direct
	diff babeltrace.log direct.log
}

# same_records TRACE SEED [ORACLE'S_TRACE]
same_records() {
	list-records "${3:-$1}" "$2" reader=babeltrace >expected 2>/dev/null
	list-records "$1" "$2" reader=direct 2>/dev/null | same_files expected -
}

# plain_trace FOLDER FIELDS BYTES: one class with these fields, and no header or clock.
plain_trace() {
	mkdir "$1"
	cat >"$1/metadata" <<-END
		/* CTF 1.8 */
		typealias integer { size = 8; } := u8;
		trace { major = 1; minor = 8; byte_order = le; };
		env { count = 2; };
		event { name = "e"; fields := struct { $2 }; };
	END
	printf '%b' "$3" >"$1/stream"
}

# ticks PACKETS: on CPU 1, packets of 3,000 events that last 3 ms each.
ticks() {
	local packet
	for ((packet = 0; packet < $1; packet++)); do
		printf '@repeat 3000 1000\n%d tick cpu=1\n@packet %d cpu=1\n' \
			$((packet * 3000000 + 1)) $((packet * 3000000 + 2999999))
	done
}

@test "random layouts give Babeltrace's records, from CTF 1.8 and from CTF 2" {
	for seed in {1..9}; do
		write-random-ctf "$seed" "$seed" 1
		write-random-ctf "$seed.2" "$seed" 2
		same_records "$seed" 0
		same_records "$seed" "$seed"
		same_records "$seed.2" 0 "$seed"
	done
	alike table 1 --slice 20ms --sum 'e*.f0' --split 'e*.f1' --percentile job_entry:90
	alike table 2 --per-trace --from 10ms --to 300ms
	alike table 3 --span job --scope thread
}

@test "every command gives the same bytes with either reader, on the bundled traces" {
	needs xz
	local traces=$CP_SRCDIR/traces
	tar -xJf "$traces/web/web.tar.xz" --one-top-level=web
	tar -xJf "$traces/shop/pool.tar.xz" --one-top-level=pool
	tar -xJf "$traces/shop/loop.tar.xz" --one-top-level=loop
	for trace in "$traces/sqlite/trace" "$traces/shop/trace" web pool loop; do
		alike table "$trace" --slice 100ms --waits
	done
	alike rank "$traces/sqlite/trace" --format json
	alike effect "$traces/sqlite/trace" --set synchronous=off
	alike graph "$traces/sqlite/trace"
	alike prune "$traces/sqlite/trace"
	alike regress "$traces/sqlite/trace" --good-where synchronous=off
	alike explain "$traces/shop/trace" --format json
	alike waits web --format json
	alike model web
	alike lami web
	alike debug "$traces/sqlite/trace"
	alike relate "$traces/sqlite/trace" --good-where synchronous=off
}

@test "counting out of order, and threads, change nothing" {
	write-random-ctf trace 16 1 90000
	(($(cat trace/stream* | wc -c) > 4 << 20))
	# An observer makes the timeline take each event by itself.
	causalperf table trace --slice 300ms --waits --jobs 1 >expected 2>/dev/null
	causalperf table trace --slice 300ms --jobs 1 2>/dev/null | same_files expected -
	causalperf table trace --slice 300ms --jobs 4 2>/dev/null | same_files expected -
}

@test "CTF 2's own kinds of field are read" {
	local byte='"length": 8, "byte-order": "little-endian"'
	mkdir trace
	printf '\036%s\n' '{"type": "preamble", "version": 2}' '{"type": "data-stream-class"}' \
		'{"type": "event-record-class", "name": "e", "payload-field-class": {"type": "structure",
		"member-classes": [
		{"name": "_u", "field-class": {"type": "variable-length-unsigned-integer",
			"mappings": {"large": [[300, 18446744073709551615]]}}},
		{"name": "s", "field-class": {"type": "variable-length-signed-integer"}},
		{"name": "on", "field-class": {"type": "fixed-length-boolean", '"$byte"'}},
		{"name": "in", "field-class": {"type": "structure", "member-classes": [
			{"name": "text", "field-class": {"type": "optional",
				"selector-field-location": {"path": [null, "on"]},
				"field-class": {"type": "null-terminated-string"}}}]}},
		{"name": "blob", "field-class": {"type": "static-length-blob", "length": 2}},
		{"name": "bits", "field-class": {"type": "fixed-length-bit-array", '"$byte"'}}]}}' >trace/metadata
	printf '\xe5\x8e\x26\xc0\xbb\x78\x02hi\0..\x05\x01\x7f\0..\x06' >trace/stream
	run -0 --separate-stderr list-records trace 0
	equals "$(cut -d' ' -f5- <<<"$output")" \
		"00._u=u:large(624485) 00.s=s:-123456 04.on=b:1 04.in=[text=t:hi] 04.blob=-: 04.bits=b:5
00._u=u:1 00.s=s:-1 04.on=b:0 04.in=[text=-:] 04.blob=-: 04.bits=b:6"
}

@test "named types, paths and the environment give lengths as in Babeltrace" {
	plain_trace trace 'typedef u8 pair[env.count]; struct inner { u8 n; } first; pair p[first.n];
		struct inner second; struct { u8 a[event.fields.second.n]; } outer;' '\1\7\10\2\3\4'
	same_records trace 0
	contains "$(<expected)" "p=[[u:7 u:8]] 04.second=[n=u:2] 04.outer=[a=[u:3 u:4]]"
}

@test "what the direct reader does not support goes to Babeltrace" {
	plain_trace trace 'u8 x;' '\7\10'
	sed -i 's/"e"/"\\x65"/' trace/metadata
	table trace --per-trace --sum e.x
	column_is sum.e.x 15
	refused 1 "line 5 of its metadata" trace --per-trace --reader direct
}

@test "metadata on which Babeltrace crashes is an error" {
	plain_trace trace 'u8 (x);' '\7\10'
	refused 1 "trace" trace --per-trace
}

@test "metadata that is cut short is an error, in packets or not" {
	cp -r "$CP_SRCDIR/traces/shop/trace/kernel" packets
	chmod -R u+w packets
	truncate --size=3000 packets/metadata
	experiment 2 | write-ctf plain
	truncate --size=300 plain/metadata
	for reader in auto babeltrace; do
		refused 1 "packets/metadata is cut short" packets --per-trace --reader $reader
		refused 1 "plain/metadata is cut short" plain --reader $reader
	done
}

@test "time that goes backwards is an error, or a warning if the step is small" {
	{ experiment 3 5000000 && begin 1000 4 a=1 && end 2000 4; } | write-ctf wrapped
	{ experiment 3 && begin 900 4 a=1 && end 950 4; } | write-ctf jittery
	for reader in direct babeltrace; do
		refused 1 "wrapped/stream_0: its time goes backwards by" wrapped --reader $reader
		table wrapped --partial --reader $reader
		column_is window "1 2 3"
		table jittery --reader $reader
		contains "$stderr" "Time goes backwards"
	done
}

@test "a file that shrinks while it is read is an error" {
	for reader in direct babeltrace; do
		printf '@repeat 60000 10\n1 tick\n' | write-ctf trace
		# The program cannot get ahead of the pipe.
		{ list-records trace 0 reader=$reader 2>log || echo $? >status; } |
			{ read -r && truncate --size=9000 trace/stream_0 && cat >/dev/null; }
		equals "$(<status)" 1
		contains "$(<log)" "shrank or changed while it was read"
		rm -r trace status
	done
}

@test "--from and --to leave packets unread, and change no result" {
	{ ticks 12 && echo "@lost 36000000 5 cpu=1"; } | write-ctf trace
	alike table trace --slice 1ms --from 28ms --to 31ms
	cp direct expected
	# An event of no known class, in the packets from 21 ms and from 33 ms.
	for packet in 7 11; do
		printf '\xff' | dd of=trace/stream_1 bs=1 seek=$((packet * (68 + 3000 * 16) + 68)) conv=notrunc status=none
	done
	refused 1 "Cannot read all of" trace --slice 1ms
	causalperf table trace --slice 1ms --from 28ms --to 31ms | same_files expected -
}

@test "--from keeps the last switch before it, which says who runs" {
	write-ctf session/kernel <<-END
		@env domain=kernel
		$(ticks 12 | sed '26a 26999500 sched_switch next_tid=7 cpu=1')
		39000000 syscall_entry_read cpu=1
		39000100 sched_switch next_tid=8 cpu=1
		39000200 sched_switch next_tid=7 cpu=2
		39000500 syscall_exit_read cpu=2
	END
	{ begin 38000000 1 a=1 && end 40000000 1; } | write-ctf session/ust
	alike table session --from 37ms
	output=$(<direct)
	column_is time.syscall_entry_read 500
}

@test "inputs that overlap are separate experiments if each has markers in its text" {
	for run in 1 2; do
		write-ctf "run$run" <<-END
			10$run log msg="causalperf: begin a=$run"
			150 work_$run
			20$run log msg="causalperf: end"
		END
	done
	echo '160 work_3 path=/tmp' | write-ctf other
	table run1 run2
	column_is count.work_1 "1 0"
	table run1 other
	column_is count.work_3 1
}
