# What every command test starts from: an empty folder, and a home of its own.

bats_require_minimum_version 1.5.0

enter_scratch_folder() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$BATS_TEST_TMPDIR LTTNG_HOME=$BATS_TEST_TMPDIR
}

setup() {
	enter_scratch_folder
}

# The stock program is not built with the sanitizers, so their runtime has to be loaded first.
babeltrace2() {
	LD_PRELOAD=${CP_SANITIZER_RUNTIME:-} command babeltrace2 "$@"
}

# needs PROGRAM...: skips the test, by name, where a program is missing.
needs() {
	local program
	for program; do
		type -P "$program" >/dev/null || skip "$program is not installed"
	done
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || {
		printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
		return 1
	}
}

# json_holds JSON FILTER: the jq filter gives true.
json_holds() {
	jq --exit-status "$2" <<<"$1" >/dev/null || {
		printf 'does not hold: %s\nof: %.3000s\n' "$2" "$1" >&2
		return 1
	}
}
