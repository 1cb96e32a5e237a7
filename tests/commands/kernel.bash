# Kernel traces with known answers, from the scenarios that kernel.awk describes.

# kernel_events [AWK_FLAG]... <SCENARIO
kernel_events() {
	awk "$@" -f "$BATS_TEST_DIRNAME/kernel.awk"
}

# kernel_trace FOLDER [AWK_FLAG]... <SCENARIO
kernel_trace() {
	kernel_events "${@:2}" | write-ctf "$1"
}

# Sets `web` to the trace of nginx, PHP and Redis.
unpack_web() {
	needs xz
	web=$BATS_FILE_TMPDIR/web
	[ -d "$web" ] || tar -xJf "$BATS_TEST_DIRNAME/../../traces/web/web.tar.xz" -C "$BATS_FILE_TMPDIR"
}
