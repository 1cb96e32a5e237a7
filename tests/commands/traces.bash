# For tests of reading traces. Load it after common.bash; tests/tools/write-ctf.c gives the syntax.
# shellcheck disable=SC2154  # bats sets output and stderr.

# table ARGUMENT...: runs `causalperf table`, which must succeed.
table() {
	run -0 --separate-stderr causalperf table "$@"
}

# refused STATUS TEXT ARGUMENT...: `causalperf table` fails with a message that holds the text.
refused() {
	run "-$1" --separate-stderr causalperf table "${@:3}"
	contains "$stderr" "$2"
	[[ -z $output ]]
}

# sink NAME ARGUMENT...: runs babeltrace2 with that sink, which must succeed.
sink() {
	run -0 --separate-stderr babeltrace2 --component="sink.causalperf.$1" "${@:2}"
}

# cells HEADER: a column of the last table, with spaces between cells and - for an empty one.
cells() {
	awk -v header="$1" '
		{
			count = split($0, parts, "\"")
			$0 = ""
			for (part = 1; part <= count; part++) {
				if (part % 2) gsub(",", "\t", parts[part])
				$0 = $0 parts[part]
			}
			count = split($0, row, "\t")
		}
		NR == 1 { for (cell = 1; cell <= count; cell++) if (row[cell] == header) found = cell }
		NR > 1 && found { printf "%s%s", (NR > 2 ? " " : ""), (row[found] == "" ? "-" : row[found]) }
		END { print found ? "" : "absent" }
	' <<<"$output"
}

# column_is HEADER CELLS
column_is() {
	[[ $(cells "$1") == "$2" ]] || {
		printf '%s is: %s\nexpected: %s\n%.2000s\n%s\n' "$1" "$(cells "$1")" "$2" "$output" "$stderr" >&2
		return 1
	}
}

# begin TIME ID CONFIG [FIELD...] and end TIME ID [FIELD...]: a marker, for write-ctf.
begin() {
	echo "$1 causalperf:window_begin id=$2 config=\"$3\" ${*:4}"
}

end() {
	echo "$1 causalperf:window_end id=$2 status=0 ${*:3}"
}

# experiment COUNT [FIRST_TIME]: windows in which cache=big takes half the time and fewer reads.
experiment() {
	awk -v count="$1" -v time="${2:-1000}" 'BEGIN {
		state = 1
		for (id = 1; id <= count; id++) {
			state = (state * 75 + 74) % 65537
			big = int(state / 7) % 2
			printf "%d causalperf:window_begin id=%d config=\"cache=%s placebo=%d\"\n", \
				time, id, big ? "big" : "small", int(state / 101) % 2
			printf "@repeat %d 10\n%d app:read bytes=100\n", (big ? 2 : 8) + state % 3, time + 10
			time += (big ? 1000 : 2000) + state % 97
			printf "%d causalperf:window_end id=%d status=0\n", time, id
			time += 500
		}
	}'
}
