# Inputs for the tests that read traces in parts.

# write_run FOLDER NUMBER: six windows. Runs differ in their events, options and metrics, so that
# the merge has to fill in columns, and the third loses events.
write_run() {
	local id time
	for id in 1 2 3 4 5 6; do
		time=$(($2 * 100000 + id * 1000))
		echo "$time causalperf:window_begin id=$id config=\"cache=$((id % 2)) only$(($2 % 2))=x\""
		echo "$((time + 100)) app:read$(($2 % 3)) bytes=$((id * $2))"
		if (($2 == 3 && id == 2)); then
			echo "@lost $((time + 150)) 7"
		fi
		echo "$((time + 200)) causalperf:metric id=$id name=score$(($2 % 2)) value=0.$id$2"
		echo "$((time + 300 + id)) causalperf:window_end id=$id status=0"
	done | write-ctf "$1"
}

# write_runs COUNT: traces/1, traces/2 and so on.
write_runs() {
	local number
	mkdir -p traces
	for ((number = 1; number <= $1; number++)); do
		write_run "traces/$number" "$number"
	done
}

# part_of TRACE: its part in causalperf-parts, found by the trace's name in the rows.
part_of() {
	grep --files-with-matches --fixed-strings "$1" causalperf-parts/*.part
}

count_parts() {
	find causalperf-parts -type f -name '*.part' | wc -l
}

# Messages are wrapped.
one_line() {
	tr -s '\n ' ' ' <<<"$1"
}
