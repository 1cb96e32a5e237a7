#!/bin/bash
# The learners against causal-learn's PC, where $PYTHON has it, and their growth with the table.
# TABLE_50 and TABLE_100 name other tables of 50 and 100 columns to use for the comparison.
set -euo pipefail

# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

PYTHON=${PYTHON:-python3}

# simulate ROWS COLUMNS: prints the name of a new table.
simulate() {
	awk -v rows="$1" -v columns="$2" -f "$(dirname "$0")/linear-model.awk" >"$scratch/$1x$2.csv"
	echo "$scratch/$1x$2.csv"
}

# cost FLAG...: the CPU seconds and peak MiB of `causalperf graph`.
cost() {
	rm -f "$scratch/cost"
	measure cost causalperf graph "$@"
	least cost | awk '{ printf "%.2f %d\n", $1, $2 }'
}

# pc_seconds TABLE: without starting Python and reading the table.
pc_seconds() {
	OPENBLAS_NUM_THREADS=1 "$PYTHON" - "$1" <<-'END'
		import sys, time, numpy
		from causallearn.search.ConstraintBased.PC import pc
		table = numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
		start = time.process_time()
		pc(table, show_progress=False)
		print(time.process_time() - start)
	END
}

# compare LEAST_SPEEDUP TABLE FLAG...
compare() {
	local seconds
	read -r seconds _ < <(cost "${@:2}")
	printf '%s, %s: %s CPU s' "${*:3}" "$(basename "$2")" "$seconds"
	if ! "$PYTHON" -c 'import causallearn' 2>/dev/null; then
		echo '; no comparison, since causal-learn is not installed'
		return
	fi
	awk -v ours="$seconds" -v theirs="$(pc_seconds "$2")" -v least="$1" 'BEGIN {
		printf "; PC %.1f s, %.0f times as long (target %d)\n", theirs, theirs / ours, least
		exit theirs / ours < least
	}' || status=1
}

compare 20 "${TABLE_100:-$(simulate 1000 100)}" --method order
compare 1 "${TABLE_50:-$(simulate 1000 50)}" --method notears --raw

# Ten times the table may take twice the memory.
for limit in 2000x320:200 20000x320:400 2000x3200:400; do
	size=${limit%:*}
	table=$(simulate "${size%x*}" "${size#*x}")
	for effort in quick normal; do
		read -r seconds mebibytes < <(cost "$table" --effort "$effort")
		echo "--effort $effort, $size: $seconds CPU s, $mebibytes MiB (at most ${limit#*:})"
		holds "$mebibytes" "${limit#*:}"
	done
done
exit $status
