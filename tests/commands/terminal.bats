#!/usr/bin/env bats
# Text on a terminal: its width, its colours and its units.
# shellcheck disable=SC2154

load common
load kernel
load calls
load results

setup() {
	enter_scratch_folder
	needs script
	make_inputs
}

# on_terminal COLUMNS ARGUMENT...: sets `screen` to what causalperf wrote there, errors included.
on_terminal() {
	screen=$(SHELL=/bin/bash TERM=${TERMINAL:-xterm} script --quiet --command \
		"stty cols $1; causalperf $(printf '%q ' "${@:2}") ${REDIRECTION:-}" /dev/null </dev/null)
	screen=${screen//$'\r\n'/$'\n'}
	[[ -n $screen ]]
}

# fits COLUMNS ARGUMENT...: only a word that has a line to itself is left for the terminal to wrap.
fits() {
	on_terminal "$@"
	tr '\r' '\n' <<<"$screen" | sed 's/\x1b\[[0-9]*[mK]//g' >lines
	if LC_ALL=C.UTF-8 grep -E "^.{$(($1 + 1))}" lines | grep ' '; then
		echo "too wide for $1 columns: ${*:2}"
		return 1
	fi
}

fits_and_is_plain() {
	fits 80 "$@"
	[[ $screen == *$'\e['[1-3]*m* ]]
	NO_COLOR=1 REDIRECTION=2\>errors fits 44 "$@"
	[[ $screen != *$'\e['[0-9]* ]]
	run causalperf "$@"
	[[ $output != *$'\e'* ]]
}

@test "each report fits, and has colour only on a terminal without NO_COLOR" {
	each_analysis fits_and_is_plain
	fits_and_is_plain compare --minimize cost --sampled-runs 0 'echo causalperf: metric cost=1' 'echo causalperf: metric cost=2'
}

@test "long names are broken to fit" {
	sed -i "s/count.sync/count.$(repeat 9 a_long_name | tr -d ' ')/; s/option.mode/option.$(repeat 9 mode_name | tr -d ' ')/" good.csv
	fits 60 rank good.csv
	fits 60 graph good.csv
	fits 60 prune good.csv
}

@test "help and errors fit" {
	for columns in 80 50; do
		fits "$columns" --help
		for command in $(causalperf --help | awk '/^  [a-z]/ { print $1 }'); do
			fits "$columns" "$command" --help
		done
		fits "$columns" rank absent.csv --minimise time
	done
}

@test "a dumb terminal and a file get no colour" {
	TERMINAL=dumb on_terminal 80 rank good.csv
	[[ $screen != *$'\e'* ]]
	run -3 script --quiet --return --command 'causalperf regress --good good.csv --bad bad.csv --output result' /dev/null
	[[ $(<result) == Regression* ]]
}

@test "times have units" {
	run -0 causalperf rank good.csv
	contains "$output" "mean 246 ms"
	run -0 causalperf waits server
	contains "$output" "39.6 ms"
}
