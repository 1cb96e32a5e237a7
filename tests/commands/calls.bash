# Traces of function calls: made-up ones with exact answers, and real ones of tests/programs/rows.c.

# write_calls FOLDER < SCRIPT: a word is an event, 10 ns after the last. `+N` and `-N` enter and
# leave the function at address 0xN (`-` alone, with VARIANT=_fast); `[CONFIG` and `]` begin and end
# a window, with commas for spaces; `.N` lets N ns pass; `/N` changes to thread N; `!` loses events;
# and `NAME,FIELD=VALUE` is any other event.
write_calls() {
	awk -v provider="lttng_ust_cyg_profile${VARIANT:-}" '
		function emit(name, fields) { printf "%.0f %s ctx.vpid=1 ctx.vtid=%d %s\n", now, name, tid, fields }
		BEGIN { now = 1000; tid = 1 }
		{
			for (i = 1; i <= NF; i++) {
				mark = substr($i, 1, 1)
				rest = substr($i, 2)
				gsub(/,/, " ", rest)
				if (mark == ".") { now += rest; continue }
				if (mark == "/") { tid = rest; continue }
				now += 10
				if (mark == "+") emit(provider ":func_entry", "addr=0x" rest)
				else if (mark == "-") emit(provider ":func_exit", rest == "" ? "" : "addr=0x" rest)
				else if (mark == "[") emit("causalperf:window_begin", "id=" ++id " config=\"" rest "\"")
				else if (mark == "]") emit("causalperf:window_end", "id=" id " status=0")
				else if (mark == "!") printf "@lost %.0f 5\n", now
				else emit("app:" mark substr(rest, 1, index(rest " ", " ") - 1), substr(rest, index(rest " ", " ")))
			}
		}' | write-ctf "$1"
}

# repeat COUNT TEXT
repeat() {
	local count
	for ((count = 0; count < $1; count++)); do
		printf '%s ' "$2"
	done
}

# cells TABLE HEADER: the column's cells, with spaces between them.
cells() {
	awk -F, -v header="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == header) column = i; next }
		column { printf "%s%s", (NR > 2 ? " " : ""), $column }' <<<"$1"
}

# build_rows PROGRAM FLAG...
build_rows() {
	needs gcc
	gcc -O1 -g "${@:2}" -o "$1" "$CP_SRCDIR/tests/programs/rows.c" -llttng-ust
}

# run_rows PROGRAM ARGUMENT...
run_rows() {
	unprivileged env LD_PRELOAD="liblttng-ust-cyg-profile${VARIANT/_/-}.so.1" "./$1" "${@:2}"
}

# record_rows FOLDER PROGRAM ARGUMENT...
record_rows() {
	start_session "$1" 'lttng_ust_cyg_profile*,lttng_ust_statedump:*,lttng_ust_tracef:*'
	run_rows "${@:2}"
	end_session
}
