# A session daemon for one test alone. Load it after common.bash, and call stop_daemon in teardown.

# unprivileged COMMAND...: root's daemon serves the whole machine, so root runs these as nobody.
unprivileged() {
	"${as_unprivileged[@]}" "$@"
}

as_unprivileged=(env)
if ((EUID == 0)); then
	as_unprivileged=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi

# Lets `unprivileged` commands work in the test's folder, or skips the test.
allow_tracing() {
	needs lttng lttng-sessiond "${as_unprivileged[0]}"
	chmod o+x "$BATS_RUN_TMPDIR"
	chmod a+rwx "$BATS_TEST_TMPDIR"
	unprivileged test -x "$CP_BUILDDIR/causalperf" -a -w "$BATS_TEST_TMPDIR" ||
		skip "an unprivileged user cannot reach the build"
	# A busy machine can take longer than the default of three seconds.
	export LTTNG_UST_REGISTER_TIMEOUT=60000
}

# wait_until COMMAND...: tries for a minute, or for CP_WAIT_SECONDS.
wait_until() {
	local tries
	for ((tries = 0; tries < 20 * ${CP_WAIT_SECONDS:-60}; tries++)); do
		"$@" && return
		sleep 0.05
	done
	echo "never came true: $*" >&2
	return 1
}

start_daemon() {
	allow_tracing
	"${as_unprivileged[@]}" lttng-sessiond --no-kernel --quiet 3>&- &
	daemon_pid=$!
	wait_until private_lttng list &>/dev/null
}

stop_daemon() {
	if [[ -n ${daemon_pid:-} ]]; then
		kill "$daemon_pid"
		wait "$daemon_pid" || true
		daemon_pid=
	fi
}

# private_lttng ARGUMENT...: the lttng command, on the test's daemon.
private_lttng() {
	unprivileged lttng --no-sessiond --group=causalperf-no-such-group "$@"
}

# start_session FOLDER [EVENTS]: records the markers, and a list of other events, with thread ids.
start_session() {
	private_lttng --quiet create test --output="$PWD/$1"
	private_lttng --quiet enable-event --userspace "causalperf:*${2:+,$2}"
	private_lttng --quiet add-context --userspace --type=vpid --type=vtid
	private_lttng --quiet start
}

end_session() {
	private_lttng --quiet destroy test
}

# follow_load_recipe PAGE: runs the manual's lines from `lttng load` on, on the test's daemon.
follow_load_recipe() {
	local recipe
	# shellcheck disable=SC2016
	recipe=$(sed -n '/^lttng load/,/^```/{/^```/!p}' "$CP_SRCDIR/docs/$1")
	recipe=${recipe//PREFIX\/share\/causalperf\/profiles/$CP_BUILDDIR/lttng-profiles}
	unprivileged bash -e -c "lttng() { command lttng --no-sessiond --group=causalperf-no-such-group \"\$@\"; }
		$recipe"
}
