# What the benchmarks of function tracing share: building the workloads, and tracing them.

functions=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
top=${functions%/tests/bench/functions}
stb_source=/usr/include/stb/stb_image.h
duktape_source=/usr/share/duktape/duktape.c

skip() {
	echo "skipped: $1"
	exit 0
}

needs() {
	local program
	for program; do
		type -P "$program" >/dev/null || skip "$program is not installed"
	done
}

# shellcheck source=tests/bench/common.bash
source "$top/tests/bench/common.bash"
# shellcheck source=tests/commands/lttng.bash
source "$top/tests/commands/lttng.bash"

# Enters a scratch folder with a session daemon of its own.
start_bench() {
	needs gcc jq
	[[ -e $stb_source ]] || skip "libstb-dev is not installed"
	[[ -e $duktape_source ]] || skip "duktape-dev is not installed"
	BATS_TEST_TMPDIR=$scratch
	BATS_RUN_TMPDIR=$BATS_TEST_TMPDIR
	trap 'stop_daemon; rm -rf "$scratch"' EXIT
	cd "$BATS_TEST_TMPDIR" || exit
	export HOME=$PWD LTTNG_HOME=$PWD LC_ALL=C
	start_daemon
}

# link_workload PROGRAM WORKLOAD OBJECT...
link_workload() {
	gcc -O2 -D_GNU_SOURCE -I"$top" -o "$1" "$functions/driver.c" "$functions/$2.c" "${@:3}" -lm \
		-L"$CP_BUILDDIR/.libs" -Wl,-rpath,"$CP_BUILDDIR/.libs" -lcausalperf-mark
}

# build_images PROGRAM SOURCE FLAG...: the decoder gets the flags. The encoder is Debian's own.
build_images() {
	gcc -O2 -g -include "$functions/faults.h" -DSTB_IMAGE_IMPLEMENTATION "${@:3}" \
		-x c -c "$2" -o "$1.o"
	link_workload "$1" images "$1.o" -lstb
}

# build_scripts PROGRAM SOURCE FLAG...: optimising would take ten times as long.
build_scripts() {
	gcc -O0 -g -include "$functions/faults.h" "${@:3}" -c "$2" -o "$1.o"
	link_workload "$1" scripts "$1.o"
}

# plan COUNT LEAST_SCALE MOST_SCALE: windows for the driver, with scales in no order.
plan() {
	awk -v count="$1" -v least="$2" -v most="$3" 'BEGIN {
		for (i = 0; i < count; i++) print least + (most - least) * (i * 0.618034 % 1), 0, 0
	}'
}

# begin_trace FOLDER [EVENTS]: a session that loses nothing.
begin_trace() {
	private_lttng --quiet create bench --output="$PWD/$1"
	private_lttng --quiet enable-channel --userspace --blocking-timeout=inf \
		--subbuf-size=4M --num-subbuf=8 whole
	private_lttng --quiet enable-event --userspace --channel=whole \
		"causalperf:*,lttng_ust_cyg_profile:*,lttng_ust_statedump:*${2:+,$2}"
	private_lttng --quiet add-context --userspace --type=vpid --type=vtid
	private_lttng --quiet start
}

# traced PROGRAM ARGUMENT...
traced() {
	unprivileged env LTTNG_UST_ALLOW_BLOCKING=1 \
		LD_PRELOAD="liblttng-ust-cyg-profile.so.1 ${also_preload:-}" "$@"
}

end_trace() {
	private_lttng --quiet destroy bench
}

# expect TEXT CONDITION: prints the text, and sets the status unless awk finds the condition true.
# shellcheck disable=SC2034
expect() {
	# To awk, a missing figure such as "null" would be a variable of value 0.
	if [[ $2 != *[a-df-z]* ]] && awk "BEGIN { exit !($2) }"; then
		echo "met     $1"
	else
		echo "MISSED  $1"
		status=1
	fi
}
