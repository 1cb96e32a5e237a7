#!/bin/bash
# The CPU of `causalperf waits` against sink.utils.counter, on a trace of 24,000 short-lived threads
# on eight CPUs, each of which makes a few system calls.
# TRACES names more traces to measure, with spaces between them.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

MAX_CPU_RATIO=2
ROUNDS=${ROUNDS:-5}

# cpu_s COMMAND...: of the fastest run.
cpu_s() {
	local round
	rm -f "$scratch/rounds"
	for ((round = 0; round < ROUNDS; round++)); do
		measure rounds "$@"
	done
	least rounds | cut -d' ' -f1
}

# events_of CPU
events_of() {
	awk -v cpu="$1" -v start="$1" -f "$(dirname "$0")/../commands/kernel.awk" <<-END
		thread main 1$1
		repeat 3000
		main work 50
		main call mmap 0 addr=0 len=8392704 prot=3 flags=131106 fd=0 offset=0
		main call mprotect 0 start=4096 len=4096 prot=0
		main call clone 0 clone_flags=0x3d0f00 newsp=0x10 parent_tid=0x20 child_tid=0x20
		main fork worker 1$1\$i 1$1
		main in futex uaddr=0x10
		worker call set_robust_list 0 head=4096 len=24
		worker call prctl 0 option=15 arg2=4096 arg3=0 arg4=0 arg5=0
		worker call write 8 fd=1 buf=4096 count=8
		worker sleep 20
		worker work 40
		worker call madvise 0 start=4096 len_in=8368128 behavior=4
		worker exit main
		end
	END
}
for cpu in {0..7}; do
	events_of "$cpu"
done | write-ctf "$scratch/many-threads"

for trace in "$scratch/many-threads" ${TRACES:-}; do
	counter=$(cpu_s babeltrace2 "$trace" -c sink.utils.counter)
	command=$(cpu_s causalperf waits "$trace")
	sink=$(cpu_s babeltrace2 "$trace" -c sink.causalperf.waits)
	echo "$(basename "$trace"): the counter takes $counter s; the command $(ratio "$command" "$counter")" \
		"times that, the sink $(ratio "$sink" "$counter") (at most $MAX_CPU_RATIO)"
	holds "$(ratio "$command" "$counter")" "$MAX_CPU_RATIO"
	holds "$(ratio "$sink" "$counter")" "$MAX_CPU_RATIO"
done
exit $status
