# What benchmarks share: a scratch folder, and a status that a missed target sets.
# shellcheck disable=SC2034

shopt -s inherit_errexit
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0

# measure NAME COMMAND...: appends its CPU seconds and peak KiB to a file.
measure() {
	local TIMEFORMAT='%3U %3S' seconds
	seconds=$({ time command time --format=%M --output="$scratch/peak" "${@:2}" &>/dev/null; } 2>&1) || {
		echo "Failed: ${*:2}" | cut -c 1-200 >&2
		exit 1
	}
	echo "$seconds $(<"$scratch/peak")" >>"$scratch/$1"
}

# least NAME: the CPU seconds and peak MiB of its quickest round, which others disturbed least.
least() {
	awk '{ print $1 + $2, $3 / 1024 }' "$scratch/$1" | sort -g | head -n 1
}

# holds VALUE LIMIT: both are numbers, and the first is no greater.
holds() {
	awk -v value="$1" -v limit="$2" \
		'BEGIN { exit !(value ~ /^-?[0-9]/ && limit ~ /^-?[0-9]/ && value + 0 <= limit + 0) }' || {
		echo "MISSED: ${1:-nothing} is not at most ${2:-nothing}"
		status=1
	}
}

ratio() {
	awk -v over="$1" -v under="$2" 'BEGIN { printf "%.2f", over / under }'
}
