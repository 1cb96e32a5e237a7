# A real Slurm for one file of tests (see tests/tools/slurm-cluster). Load it after lttng.bash.
# It never runs as root, so it can touch nothing that the machine shares.
# shellcheck disable=SC2154

namespaces=(unshare --user --map-current-user --keep-caps --net --uts --pid --mount-proc --fork
	--kill-child)

# in_cluster COMMAND...
in_cluster() {
	"${as_member[@]}" "$@"
}

nodes_are_idle() {
	[[ $(in_cluster sinfo --noheader --format='%D %t' 2>/dev/null) == "2 idle" ]]
}

# Starts the cluster, unless an earlier test has, or skips the test.
join_cluster() {
	local folder=$BATS_FILE_TMPDIR/cluster

	export PATH=$PATH:/usr/sbin:/sbin SLURM_CONF=$folder/slurm.conf
	needs slurmctld slurmd sbatch squeue scancel sinfo ip unshare nsenter pgrep
	allow_tracing
	unprivileged "${namespaces[@]}" true || skip "this user cannot make namespaces"
	if [[ ! -e $folder.pid ]]; then
		chmod a+rwx "$BATS_FILE_TMPDIR"
		"${as_unprivileged[@]}" "${namespaces[@]}" "$CP_SRCDIR/tests/tools/slurm-cluster" \
			"$folder" &>"$folder.log" 3>&- &
		echo $! >"$folder.pid"
		wait_until test -s "$folder/controller.log"
	fi
	as_member=("${as_unprivileged[@]}" nsenter --user --net --uts --preserve-credentials
		--target "$(pgrep --parent "$(<"$folder.pid")")")
	wait_until nodes_are_idle
}

stop_cluster() {
	if [[ -e $BATS_FILE_TMPDIR/cluster.pid ]]; then
		kill -KILL "$(<"$BATS_FILE_TMPDIR/cluster.pid")"
	fi
}
