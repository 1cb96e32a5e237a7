#!/bin/bash
# write.sh FOLDER: writes the small invented inputs that docs/inputs.md works through.
# Run it through the build's in-build, which puts write-ctf and its like on the path.
set -euo pipefail

mkdir -p "$1"
cd "$1"
EPOCH=1800000000000000000

# trace FOLDER [ENVIRONMENT]: from lines whose times are milliseconds.
trace() {
	{
		echo "@env hostname=example ${2:-domain=ust}"
		echo "@clock offset=$EPOCH"
		sed -E 's/^[0-9]+/&000000/'
	} | write-ctf "$1"
}

trace marked <<'END'
10 causalperf:window_begin id=1 config="cache=small @rows=100"
11 db:read bytes=4096
12 db:read bytes=4096
13 db:sync_entry
17 db:sync_exit
18 causalperf:metric id=1 name=cpu_ms value=3.5
19 causalperf:window_end id=1 status=0
30 causalperf:window_begin id=2 config="cache=big @rows=100"
31 db:read bytes=8192
32 causalperf:metric id=2 name=cpu_ms value=1.5
34 causalperf:window_end id=2 status=0
END

trace logged <<'END'
10 lttng_ust_tracef:event msg="causalperf: begin id=1 threads=4"
12 lttng_ust_tracef:event msg="opened the index"
18 lttng_ust_tracef:event msg="causalperf: metric id=1 hits=70"
20 lttng_ust_tracef:event msg="causalperf: end id=1 status=0"
END

trace server <<'END'
10 web:request id=1 method=GET size=200
11 web:request id=2 method=PUT size=900
12 web:disk op=read
14 web:reply id=1 bytes=512
15 web:disk op=write
16 web:disk op=write
19 web:reply id=2 bytes=16
30 web:request id=3 method=GET size=100
32 web:reply id=3 bytes=128
END

printf '%s\n' 'begin,end,workers,metric.errors' '0ms,10ms,2,0' '10ms,25ms,4,1' >phases.csv

printf '%s job:step\n' 0 10 20 30 40 50 | trace runs/threads=1
printf '%s job:step\n' 0 5 10 15 20 30 | trace runs/threads=2

# Kernel events on the raw monotonic clock, as `perf data convert --tod` leaves them.
write-ctf kernel <<END
@env host=example domain=kernel tracer_name=perf
@clock absolute=no description=monotonic offset=$((EPOCH - 3600))
10000000 sched:sched_switch
14000000 sched:sched_switch
25000000 sched:sched_switch
33000000 sched:sched_switch
END

cp -r marked damaged
truncate --size=-10 damaged/stream_0
