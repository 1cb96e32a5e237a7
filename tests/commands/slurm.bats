# `table --slurm` and `record --slurm` against a real controller and two nodes.
# shellcheck disable=SC2154,SC2016

load common
load cluster
load lttng
load runs
load slurm

setup() {
	enter_scratch_folder
	join_cluster
}

teardown_file() {
	stop_cluster
}

# in_background ARGUMENT...: runs causalperf in the cluster, with its messages in the file `said`.
in_background() {
	"${as_member[@]}" causalperf "$@" &>said 3>&- &
	submitter=$!
}

await_submitter() {
	status=0
	wait "$submitter" || status=$?
	output=$(one_line "$(<said)")
}

# stall_at TRACE: its task will hang when it saves that part, which is a pipe that nobody reads.
stall_at() {
	in_cluster causalperf table --parts causalperf-parts traces/* >/dev/null
	pipe=$(part_of "$1")
	rm causalperf-parts/*
	unprivileged mkfifo "$pipe"
}

logs_have() {
	grep --quiet --no-messages "$1" causalperf-parts/*.log
}

# task_with_log FILE: its name for scancel.
task_with_log() {
	basename "${1/slurm-/}" .log
}

@test "two nodes give a local run's bytes, and a rerun submits nothing" {
	unprivileged mkdir '100% of it'
	cd '100% of it'
	write_runs 6
	causalperf table --sum 'app:read*.bytes' traces/* >local.csv
	run -0 in_cluster causalperf table --slurm --tasks 2 --sbatch '--time=5 --comment="a b"' \
		--sum 'app:read*.bytes' --output merged.csv traces/*
	contains "$output" "with 2 tasks"
	same_files local.csv merged.csv
	equals "$(in_cluster squeue --noheader --states=all --format='%N %l %k' | sort | xargs)" \
		"node1 5:00 a b node2 5:00 a b"

	run -0 in_cluster causalperf table --slurm --sum 'app:read*.bytes' --output again.csv traces/*
	contains "$output" "has 6 of the 6 parts already"
	[[ $output != *"Slurm job"* ]]
	same_files local.csv again.csv
}

@test "after a task is killed halfway, a rerun reads only what it left" {
	write_runs 8
	causalperf table traces/* >local.csv
	stall_at traces/5
	in_background table --slurm --tasks 2 --output merged.csv traces/*
	wait_until logs_have 'Reading traces/5'
	killed_log=$(grep --files-with-matches traces/5 causalperf-parts/*.log)
	in_cluster scancel --full --signal=KILL "$(task_with_log "$killed_log")"
	await_submitter
	equals "$status" 1
	contains "$output" "$killed_log ends"
	[ ! -e merged.csv ]

	finished=$(count_parts)
	((finished > 4 && finished < 8))
	contains "$output" "left $((8 - finished)) of 8 inputs unread"
	stat --format='%n %i %y' causalperf-parts/*.part | grep -v "$pipe" >before
	rm "$pipe" causalperf-parts/*.log
	in_cluster causalperf table --slurm --tasks 2 --output merged.csv traces/*
	same_files local.csv merged.csv
	equals "$(cat causalperf-parts/*.log | grep -c '^Reading')" $((8 - finished))
	equals "$(stat --format='%n %i %y' causalperf-parts/*.part | grep -cFf before)" "$finished"
}

@test "ending the command cancels its job" {
	write_runs 2
	stall_at traces/2
	in_background table --slurm traces/*
	wait_until logs_have 'Reading traces/2'
	kill -TERM "$submitter"
	await_submitter
	equals "$status" 143
	contains "$output" "Cancelled Slurm job"
	wait_until nodes_are_idle
}

@test "what Slurm refuses, and why a task failed, reach the user" {
	write_runs 2
	run -1 in_cluster causalperf table --slurm --sbatch=--partition=none traces/*
	contains "$(one_line "$output")" "Invalid partition"
	echo rubbish >traces/2/metadata
	run -1 in_cluster causalperf table --slurm traces/*
	contains "$(one_line "$output")" "left 1 of 2 inputs unread"
	contains "$(one_line "$output")" "Cannot read traces/2"
}

@test "a study is spread over the nodes, resumes a killed shard, and adjusts for the host" {
	# The second node is three times as slow, and its fifth run hangs once.
	cat >program <<-'END'
		host=$(hostname)
		echo >>"calls-$host"
		if [ "$host $(wc -l <"calls-$host")" = "node2 5" ]; then
			echo "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" >waiting
			sleep 600
		fi
		case $host in node1) unit=10 ;; *) unit=30 ;; esac
		echo "causalperf: metric cost=$((unit * $1))"
	END
	study=(record --slurm --no-trace --output study --runs 24 --vary 'size=1,2' --minimize cost
		-- sh program '{size}')
	in_background "${study[@]}"
	wait_until test -s waiting
	in_cluster scancel "$(<waiting)"
	await_submitter
	equals "$status" 1
	contains "$output" "left 9 of 24 runs undone"

	run -0 in_cluster causalperf "${study[@]}"
	contains "$output" "with 1 task."
	causalperf table study >all.csv
	equals "$(cells option.size all.csv | tally)" "1:12 2:12"
	equals "$(cells fixed.host all.csv | sort -u | xargs)" "node1 node2"
	json_holds "$(causalperf rank --format json study)" '.objectives[0].settings |
		(map(.option) | unique) == ["size"] and .[0].value == "1" and .[0].verdict == "better"'

	run -1 in_cluster causalperf "${study[0]}" --tasks 3 "${study[@]:1}"
	contains "$output" "holds another study"
}

@test "each node traces its own runs" {
	run -0 in_cluster env LTTNG_UST_REGISTER_TIMEOUT=60000 causalperf record --slurm \
		--output study --runs 8 --vary 'pause=0.1,0.2' -- sleep '{pause}'
	[ "$(find study/shard-[12] -name metadata | wc -l)" -ge 2 ]
	causalperf table study >all.csv 2>said
	equals "$(cells fixed.host all.csv | tally)" "node1:4 node2:4"
	[[ -f said && ! -s said ]]
}
