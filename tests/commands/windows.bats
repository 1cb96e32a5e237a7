#!/usr/bin/env bats
# Windows from markers, and what is measured in them.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load traces

@test "a window has its configuration, its metrics and the events of every stream" {
	write-ctf trace <<-'END'
		@clock offset=1700000000000000000
		5 app:read bytes=1
		11 causalperf:window_begin id=7 config="threads=4 @rows=1400 name=\"a b\""
		12 lttng_ust_statedump:end
		20 app:read bytes=100
		30 app:read cpu=1 bytes=20
		35 causalperf:metric id=7 name=cpu_ms value=6.5
		36 causalperf:counter id=7 name=faults value=2.0
		37 causalperf:counter id=7 name=faults value=3.0
		40 causalperf:window_end id=7 status=0
		50 app:read bytes=1
		60 causalperf:window_begin id=8 config="threads=2"
		65 app:write
		70 causalperf:window_end id=8 status=3
	END
	table trace --sum app:read.bytes
	diff - <(echo "$output") <<-'END'
		table_version,window,begin_ns,status,lost_events,option.name,option.threads,fixed.rows,metric.duration_ns,metric.cpu_ms,count.app:read,count.app:write,counter.faults,sum.app:read.bytes
		1,7,1700000000000000011,0,0,a b,4,1400,29,6.5,2,0,5,120
		1,8,1700000000000000060,3,0,,2,,10,,0,1,,0
	END
	[[ -z $stderr ]]
}

@test "the sink writes the table that the command does" {
	experiment 20 | write-ctf trace
	causalperf table trace --sum app:read.bytes >expected.csv
	sink table --params='sum=["app:read.bytes"]' trace
	diff expected.csv <(echo "$output")
}

@test "markers can be text in tracef, tracelog, lttng-logger and trace_marker" {
	write-ctf trace <<-'END'
		10 lttng_ust_tracef:event msg="causalperf: begin id=1 threads=4"
		11 lttng_ust_tracef:event msg="something else"
		12 lttng_ust_tracelog:LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO file=a.c msg="causalperf: metric id=1 y=2.5" func=main
		20 lttng_logger msg="causalperf: end id=1 status=0\ncausalperf: begin id=2 threads=8\n"
		25 app:note text="causalperf: metric y=3"
		30 ftrace:print buf="causalperf: end id=2\n"
	END
	table trace
	column_is option.threads "4 8"
	column_is metric.y "2.5 3"
	column_is count.lttng_ust_tracef:event "1 0"
	column_is count.lttng_logger absent
}

@test "an empty string is empty, although the event before it had text" {
	{
		for time in $(seq 100 100 4000); do
			begin "$time" "$time" "a=1"
			end $((time + 1)) "$time"
		done
		begin 5000 1 ""
		end 5001 1
	} | write-ctf trace
	table trace
	[[ $(cells option.a) == *" 1 -" ]]
}

@test "markers pair by process and id, and else by an id that is open once" {
	write-ctf trace <<-END
		$(begin 10 1 who=first ctx.vpid=100)
		$(begin 20 1 who=second ctx.vpid=200)
		$(end 25 1 ctx.vpid=300)
		$(end 30 1 ctx.vpid=100)
		$(end 70 1 ctx.vpid=300)
	END
	table trace
	column_is option.who "first second"
	column_is metric.duration_ns "20 50"
	contains "$stderr" "Ignored 1 end or metric marker"
}

@test "unfinished windows, stray ends and malformed markers are left out and reported" {
	write-ctf trace <<-END
		$(end 5 9)
		$(begin 10 1 a=lost)
		$(begin 20 1 a=kept)
		$(end 30 1)
		35 app:log msg="causalperf: metric id=1 y=fast"
		$(begin 40 2 a=open)
	END
	table trace
	column_is option.a kept
	contains "$stderr" "Left out 2 windows that began but did not end"
	contains "$stderr" "Ignored 1 end or metric marker"
	contains "$stderr" 'The value of "y" must be a number'
}

@test "--scope gives a window the events of its process or thread" {
	write-ctf trace <<-END
		$(begin 10 1 a=1 ctx.vpid=1 ctx.vtid=1)
		$(begin 11 2 a=2 ctx.vpid=5 ctx.vtid=5)
		20 work ctx.vpid=1 ctx.vtid=1
		21 work ctx.vpid=1 ctx.vtid=2
		22 work ctx.vpid=5 ctx.vtid=5
		23 work ctx.vpid=9 ctx.vtid=9
		$(end 30 1 ctx.vpid=1 ctx.vtid=1)
		$(end 31 2 ctx.vpid=5 ctx.vtid=5)
	END
	table trace
	column_is count.work "4 4"
	contains "$stderr" "--scope"
	table trace --scope process
	column_is count.work "2 1"
	[[ -z $stderr ]]
	table trace --scope thread
	column_is count.work "1 1"
}

@test "kernel events without contexts belong to the thread that was switched in" {
	write-ctf session/ust <<-END
		@env domain=ust
		$(begin 10 1 a=1 ctx.vpid=7 ctx.vtid=7)
		$(end 90 1 ctx.vpid=7 ctx.vtid=7)
	END
	write-ctf session/kernel <<-'END'
		@env domain=kernel
		1 lttng_statedump_process_state tid=8 pid=7 name=helper
		5 sched_switch prev_tid=0 next_tid=7 next_comm=app
		20 kmem_alloc
		30 sched_switch prev_tid=7 next_tid=8 next_comm=helper
		40 kmem_alloc
		50 sched_switch prev_tid=8 next_tid=9 next_comm=other
		60 kmem_alloc
	END
	table session --scope thread
	column_is count.kmem_alloc 1
	table session --scope process
	column_is count.kmem_alloc 2
	table session --process 'oth*'
	column_is count.kmem_alloc 1
}

@test "--scope names the context that the trace lacks" {
	experiment 2 | write-ctf trace
	refused 1 "add-context --userspace --type=vtid" trace --scope thread
}

@test "entries pair with exits in each thread, and nested time counts once" {
	write-ctf trace <<-END
		5 syscall_entry_read ctx.tid=3
		$(begin 10 1 a=1)
		12 syscall_exit_read ctx.tid=3
		20 syscall_entry_read ctx.tid=1
		21 syscall_entry_read ctx.tid=2
		25 syscall_exit_read cpu=1 ctx.tid=1
		41 syscall_exit_read ctx.tid=2
		50 app:parse_begin ctx.tid=1
		52 app:parse_begin ctx.tid=1
		54 app:parse_end ctx.tid=1
		60 app:parse_end ctx.tid=1
		70 syscall_entry_exit ctx.tid=1
		80 lttng_ust_cyg_profile:func_entry ctx.tid=1
		90 lttng_ust_cyg_profile:func_exit ctx.tid=1
		$(end 100 1)
	END
	table trace
	column_is time.syscall_entry_read 25
	column_is time.app:parse_begin 10
	column_is time.syscall_entry_exit absent
	column_is count.lttng_ust_cyg_profile:func_entry 1
	column_is time.lttng_ust_cyg_profile:func_entry absent
}

@test "lost events and packets mark the windows that they overlap" {
	write-ctf trace <<-END
		$(for id in 1 2 3 4 5; do begin "${id}00" "$id" a=1 && end "${id}50" "$id"; done)
		10 work cpu=1
		@lost 240 17 until=310 cpu=1
		@packet 510 skip=2 cpu=1
		520 work cpu=1
	END
	table trace
	column_is lost_events "0 17 17 0 2"
	contains "$stderr" "lost at least 19 events"
}

@test "counts equal those of a plain search, with random overlapping windows on four streams" {
	awk 'BEGIN {
		srand(5)
		for (time = 1; time <= 3000; time++) {
			cpu = int(rand() * 4)
			id = int(rand() * 12)
			if (rand() < 0.9) {
				print time, "work cpu=" cpu, "size=" id
				for (other in open) { count[other]++; sum[other] += id }
			} else if (id in open) {
				print time, "causalperf:window_end cpu=" cpu, "id=" id, "status=0"
				print count[id] >"counts"
				print sum[id] >"sums"
				delete open[id]
			} else {
				print time, "causalperf:window_begin cpu=" cpu, "id=" id, "config=a=1"
				open[id] = count[id] = sum[id] = 0
			}
		}
	}' | write-ctf trace
	table trace --sum work.size
	column_is count.work "$(paste -sd' ' counts)"
	column_is sum.work.size "$(paste -sd' ' sums)"
}

@test "with hundreds of windows open, counts, sums and times equal those of a plain search" {
	awk 'BEGIN {
		srand(3)
		for (id = 1; id <= 300; id++) {
			from[id] = id * 100
			to[id] = from[id] + 100 * int(rand() * 200) + 1 + id % 40
			printf "%d causalperf:window_begin id=%d config=\"a=1\"\n%d causalperf:window_end id=%d status=0\n", from[id], id, to[id], id
		}
		for (time = 150; time < 50000; time += span + 100) {
			span = 100 * int(rand() * 40) + 10
			size = int(rand() * 99) / 4
			printf "%d io_entry size=%.2f\n%d io_exit\n", time, size, time + span
			for (id = 1; id <= 300; id++) {
				if (time < from[id] || time > to[id]) continue
				count[id]++; sum[id] += size
				if (time + span < to[id]) spent[id] += span
			}
			span -= 10
		}
		for (id = 1; id <= 300; id++) print id "," count[id] + 0 "," sum[id] + 0 "," spent[id] + 0 >"expected"
	}' | sort -n | write-ctf trace
	table trace --sum io_entry.size --events io_entry
	cut -d, -f2,8- <<<"$output" | tail -n +2 | sort -n | same_files expected -
}

@test "events that most windows lack are 0 there, also across inputs and as rates" {
	for run in 1 2; do
		for id in {1..20}; do
			begin "$run$((1000 + id))00" "$id" a=1
			echo "$run$((1000 + id))10 e$((run * id % 7))_$run"
			end "$run$((1000 + id))50" "$id"
		done | write-ctf "run$run"
	done
	for jobs in 1 2; do
		table run1 run2 --jobs $jobs --rate duration_ns
		equals "$(cells rate.e3_2 | tr ' ' '\n' | grep -nvx 0 | xargs)" "25:0.02 32:0.02 39:0.02"
	done
}

@test "a trace describes its objective and its fixed variables" {
	write-ctf trace <<-END
		1 causalperf:describe config="minimize=cpu_ms,rss fixed=rows"
		$(begin 10 1 "rows=5 a=1")
		$(end 20 1)
	END
	table trace
	column_is minimize cpu_ms,rss
	column_is fixed.rows 5
	column_is option.rows absent
}

@test "filters keep events by name, CPU and process" {
	write-ctf trace <<-END
		$(begin 10 1 a=1)
		20 app:read ctx.vpid=1 ctx.procname=server
		21 app:read cpu=2 ctx.vpid=2 ctx.procname=client
		22 app:write cpu=3 ctx.vpid=2 ctx.procname=client
		23 timer ctx.vpid=3 ctx.procname=idle
		$(end 30 1)
	END
	table trace --events 'app:*' --exclude-events '*write'
	[[ ${lines[0]} == *metric.duration_ns,count.app:read ]]
	table trace --cpu 1-2,7
	[[ ${lines[0]} == *metric.duration_ns,count.app:read ]]
	column_is count.app:read 1
	table trace --process client,3
	[[ ${lines[1]} == *,20,1,1,1 ]]
}

@test "a filter that the trace cannot answer is reported" {
	experiment 2 | write-ctf trace
	table trace --process server
	contains "$stderr" "whose process, thread or CPU the trace does not name"
}

@test "--from, --to and --warm-up leave out whole windows" {
	for id in 1 2 3 4 5; do begin "${id}00" "$id" a=1 && end "${id}50" "$id"; done | write-ctf trace
	table trace --warm-up 2
	column_is window "3 4 5"
	table trace --warm-up 101ns
	column_is window "3 4 5"
	table trace --from 200 --to 0.32us
	column_is window "2 3"
	refused 1 "no window is left" trace --warm-up 5
}

@test "--split counts by number, address and label, also where a value has no label" {
	write-ctf trace <<-END
		$(begin 10 1 a=1)
		11 raw_syscalls:sys_enter id=0
		13 raw_syscalls:sys_exit id=0
		14 raw_syscalls:sys_enter id=0
		15 raw_syscalls:sys_exit id=0
		16 raw_syscalls:sys_enter id=74
		26 raw_syscalls:sys_exit id=74
		27 call addr=0x4010
		28 open file=<db:0>
		29 open file=<:7>
		$(end 30 1)
	END
	table trace --split raw_syscalls:sys_enter.id,call.addr,open.file
	column_is 'count.raw_syscalls:sys_enter[id=0]' 2
	column_is 'time.raw_syscalls:sys_enter[id=0]' 3
	column_is 'time.raw_syscalls:sys_enter[id=74]' 10
	column_is 'count.call[addr=0x4010]' 1
	column_is 'count.open[file=db]' 1
	column_is 'count.open[file=7]' 1
}

@test "--rate divides by seconds or by work, in a saved table too" {
	write-ctf trace <<-END
		$(begin 0 1 @rows=4)
		@repeat 10 1
		10 read bytes=8
		$(end 500000000 1)
	END
	table trace --rate second --sum read.bytes
	column_is rate.read 20
	column_is rate.sum.read.bytes 160
	causalperf table trace --output saved.csv
	table saved.csv --rate rows
	column_is rate.read 2.5
	column_is count.read absent
}

@test "--percentile makes a metric of latencies or of a field" {
	{
		begin 0 1 a=1
		for latency in $(seq 100); do
			echo "${latency}000 query_begin rows=$((101 - latency))"
			echo "$((latency * 1001)) query_end"
		done
		end 200000 1
		begin 200001 2 a=2
		end 200002 2
	} | write-ctf trace
	table trace --percentile query_begin:99,query_begin:50,query_begin.rows:90
	column_is metric.query_begin.p99_ns "99 -"
	column_is metric.query_begin.p50_ns "50 -"
	column_is metric.query_begin.rows.p90 "90 -"
}

@test "a missing event or field is named, with what is there" {
	experiment 2 | write-ctf trace
	refused 1 'Did you mean "app:read"?' trace --sum app:reed.bytes
	refused 1 'no field "size". Its fields are: bytes' trace --sum app:read.size
	refused 2 "EVENT.FIELD" trace --sum bytes
	table trace --sum '*.bytes'
	[[ $(cells sum.app:read.bytes) == *00 ]]
}

@test "an empty trace and one without markers say what was found and what to do" {
	write-ctf empty </dev/null
	refused 1 "holds no events" empty
	printf '1 read\n2 read\n3 write\n' | write-ctf plain
	refused 1 "3 events (read" plain
	contains "$stderr" "--per-trace"
	mkdir nothing
	refused 1 "nothing holds no trace" nothing
}

@test "names and values that look like formulas or markup stay text" {
	write-ctf trace <<-'END'
		1 causalperf:window_begin id=1 config="a==1+1 b=\"<i>,$(x)\""
		2 causalperf:window_end id=1 status=0
	END
	table trace
	contains "$output" "'=1+1,\"<i>,\$(x)\""
	causalperf table trace --output saved.csv
	diff saved.csv <(causalperf table saved.csv)
}
