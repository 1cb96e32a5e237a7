# What benchmarks share: a scratch folder, and a status that a missed target sets.
# shellcheck disable=SC2034

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0

# measure NAME COMMAND...: appends its CPU seconds and peak KiB to a file.
measure() {
	local TIMEFORMAT='%3U %3S' seconds
	seconds=$({ time command time --format=%M --output="$scratch/peak" "${@:2}" &>/dev/null; } 2>&1)
	echo "$seconds $(<"$scratch/peak")" >>"$scratch/$1"
}

# least NAME: the CPU seconds and peak MiB of its quickest round, which others disturbed least.
least() {
	awk '{ print $1 + $2, $3 / 1024 }' "$scratch/$1" | sort -g | head -n 1
}

# holds VALUE LIMIT
holds() {
	awk -v value="$1" -v limit="$2" 'BEGIN { exit !(value <= limit) }' || status=1
}

ratio() {
	awk -v over="$1" -v under="$2" 'BEGIN { printf "%.2f", over / under }'
}
