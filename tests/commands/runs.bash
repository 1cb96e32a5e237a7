# Helpers for the tests of the commands that run a program.

# cells HEADER [FILE]: a column of a table that has no quoted commas, a cell a line.
cells() {
	awk -F, -v header="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == header) column = i; if (!column) exit 1; next }
		{ print $column }' "${2:-study/runs.csv}"
}

# tally: how often each line of standard input comes, as "a:2 b:1".
tally() {
	LC_ALL=C sort | uniq --count | awk '{ count = $1; $1 = ""; print substr($0, 2) ":" count }' |
		paste --serial --delimiters=' '
}

has_ended() {
	! grep --quiet --no-messages '^State:.[^Z]' "/proc/$1/status"
}

# stop_with SIGNAL: once the program has made the file `waiting`, signals the last background job,
# and sets $status to how that ended.
# shellcheck disable=SC2034
stop_with() {
	local job=$!
	wait_until test -s waiting
	kill "-$1" "$job"
	status=0
	wait "$job" || status=$?
}
