#!/usr/bin/env bats
# Real recordings: a live session through lttng-relayd on loopback, and Ctrl-C.
# shellcheck disable=SC2154  # bats and lttng.bash set these.

load common
load lttng
load traces

teardown() {
	local pid
	for pid in "${reader_pid:-}" "${relay_pid:-}"; do
		if [[ -n $pid ]] && kill "$pid" 2>/dev/null; then
			wait "$pid" || true
		fi
	done
	stop_daemon
}

# The ports on which the relay listens, by its own sockets.
relay_ports() {
	local inode
	find "/proc/$relay_pid/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n' |
		while read -r inode; do
			awk -v inode="$inode" '$10 == inode && $4 == "0A" { print $2 }' /proc/net/tcp
		done
}

relay_listens_or_quit() {
	! kill -0 "$relay_pid" 2>/dev/null || (($(relay_ports | wc -l) == 3))
}

# If a port is taken the relay quits, and others are tried. Nothing connects until it has all three.
start_relay() {
	needs lttng-relayd
	for _ in 1 2 3 4 5; do
		port=$((20000 + RANDOM % 10000))
		"${as_unprivileged[@]}" lttng-relayd --output="$PWD/relayed" \
			--control-port="tcp://127.0.0.1:$port" --data-port="tcp://127.0.0.1:$((port + 1))" \
			--live-port="tcp://127.0.0.1:$((port + 2))" &>relay.log 3>&- &
		relay_pid=$!
		wait_until relay_listens_or_quit
		kill -0 "$relay_pid" 2>/dev/null && return
	done
	return 1
}

start_live_session() {
	start_daemon
	start_relay
	private_lttng --quiet create test --live=50000 \
		--ctrl-url="tcp://127.0.0.1:$port" --data-url="tcp://127.0.0.1:$((port + 1))"
	private_lttng --quiet enable-event --userspace 'causalperf:*'
	private_lttng --quiet start
	url=net://127.0.0.1:$((port + 2))/host/$(uname -n)/test
	id=0
}

# start_reader COMMAND...: in the background, where a shell would have it ignore Ctrl-C.
start_reader() {
	env --default-signal=INT LD_PRELOAD="${CP_SANITIZER_RUNTIME:-}" "$@" >result 2>log 3>&- &
	reader_pid=$!
}

# stop_reader STATUS: waits for it to end with that status.
stop_reader() {
	local status=0
	wait "$reader_pid" || status=$?
	reader_pid=
	((status == $1)) || {
		echo "exit status $status: $(<log)" >&2
		return 1
	}
}

# mark_windows COUNT: cache=big halves y.
mark_windows() {
	local caches=(small big big small) last=$((id + $1)) cache
	while ((++id <= last)); do
		cache=${caches[id % 4]}
		unprivileged causalperf mark begin id="$id" cache="$cache"
		unprivileged causalperf mark metric id="$id" y=$(((${#cache} - 1) * 50 + id % 3))
		unprivileged causalperf mark end id="$id"
	done
	id=$last
}

# What was recorded before the reader attached never reaches it, so this marks until some does.
mark_until() {
	mark_windows 2
	"$@"
}

rankings_reach() {
	(($(grep -c 'lower is better' result) >= $1))
}

@test "the sink updates its ranking of a live session, and Ctrl-C gives the last one" {
	start_live_session
	start_reader babeltrace2 --input-format=lttng-live "$url" \
		--component=sink.causalperf.rank --params='minimize=[y],update="100ms"'
	wait_until mark_until grep -q 'cache=big' result
	wait_until mark_until rankings_reach 2
	shown=$(grep -c 'lower is better' result)
	kill -INT "$reader_pid"
	stop_reader 2
	rankings_reach $((shown + 1))
	# The count of windows grows from one ranking to the next.
	(($(grep -o 'over [0-9]* windows' result | uniq | wc -l) >= 2))
}

@test "the command follows a live session into a file, until the session is destroyed" {
	start_live_session
	start_reader causalperf table "$url" --output table.csv --update 50ms
	wait_until mark_until test -s table.csv
	mark_windows 1
	end_session
	stop_reader 0
	output=$(<table.csv)
	[[ $(cells window) == *" $id" ]]
}

@test "Ctrl-C reports the inputs that were read, and says that there were more" {
	experiment 3 | write-ctf trace
	mkfifo slow.csv
	start_reader causalperf table trace slow.csv never-reached.csv
	# Opening the pipe returns once the reader has come to it.
	exec 4>slow.csv
	kill -INT "$reader_pid"
	printf 'option.cache,metric.y\nbig,1\n' >&4
	exec 4>&-
	stop_reader 130
	contains "$(<log)" "interrupted"
	output=$(<result)
	column_is window "1 2 3 -"
}
