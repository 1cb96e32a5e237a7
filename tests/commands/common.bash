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

# These checks all refuse an empty text, which is what a broken program is most likely to give.

# equals ACTUAL EXPECTED
equals() {
	[[ -n $1 && $1 == "$2" ]] || {
		printf 'expected: %s\nbut got:  %s\n' "$2" "${1:-nothing}" >&2
		return 1
	}
}

# contains TEXT PART
contains() {
	[[ -n $2 && $1 == *"$2"* ]] || {
		printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
		return 1
	}
}

# lacks TEXT PART
lacks() {
	[[ -n $1 && $1 != *"$2"* ]] || {
		printf 'expected a text without: %s\nbut got: %s\n' "$2" "${1:-nothing}" >&2
		return 1
	}
}

# same_files EXPECTED ACTUAL: the second may be a pipe, or - for standard input.
same_files() {
	[[ -s $1 ]] || {
		echo "$1 is empty or missing" >&2
		return 1
	}
	diff "$1" "$2"
}

# json_holds JSON FILTER: the jq filter gives true, and nothing else, for each document.
# Plain `jq --exit-status` judges only the last result, and jq 1.6 passes an empty input.
json_holds() {
	jq --exit-status --slurp "def always(test): [test] | length > 0 and all;
		always(.[] | . != null and always($2
		))" <<<"$1" >/dev/null || {
		printf 'does not hold: %s\nof: %.3000s\n' "$2" "${1:-nothing}" >&2
		return 1
	}
}
