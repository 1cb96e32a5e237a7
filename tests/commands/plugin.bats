#!/usr/bin/env bats
# The plugin as Babeltrace sees it.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load traces

@test "every parameter of the command is in the sink's help" {
	run -0 babeltrace2 help sink.causalperf.table
	# Choosing a reader and spreading the work over a cluster are for the command alone.
	flags=$(causalperf table --help | sed '/^  --reader /d; /^  --slurm/,$d' | sed -n 's/^  --\([a-z-]*\).*/\1/p')
	contains "$flags" begin-event
	for flag in $flags; do
		contains "$output" "  $flag="
	done
}

@test "a parameter that is like none gets no guess" {
	run -2 causalperf table trace --format json
	contains "$output" 'Unknown parameter "format". The help lists'
}

@test "a missing folder for the result is named before the input is read" {
	run -1 causalperf rank absent-trace --output results/rank.txt
	contains "$output" 'causalperf: Cannot write results/rank.txt: there is no folder results. Make it first.'
	experiment 2 | write-ctf trace
	run -1 babeltrace2 trace --component=sink.causalperf.table --params='output="results/table.csv"'
	contains "$output" 'there is no folder'
}

@test "an unknown or mistyped parameter is refused, with the nearest name" {
	experiment 2 | write-ctf trace
	run -1 babeltrace2 trace --component=sink.causalperf.table --params='summ=[a.b]'
	contains "$output" 'Unknown parameter "summ". Did you mean "sum"?'
	run -1 babeltrace2 trace --component=sink.causalperf.table --params='scope=thred'
	contains "$output" 'Did you mean "thread"?'
	run -1 babeltrace2 trace --component=sink.causalperf.table --params='jobs=[1,2]'
	contains "$output" '"jobs" takes one value'
	run -1 babeltrace2 trace --component=sink.causalperf.table --params='slice=100'
	contains "$output" 'takes a time such as 100ms'
}

@test "a failure of the sink fails babeltrace2, and leaves the output file alone" {
	echo '1 work' | write-ctf trace
	echo precious >table.csv
	run -1 babeltrace2 trace --component=sink.causalperf.table --params='output="table.csv"'
	contains "$output" "no markers begin a window"
	[[ $(<table.csv) == precious ]]
}

@test "other commands load the plugin but not the engine" {
	echo '1 work' | write-ctf session/trace
	echo notes >session/notes.txt
	LD_DEBUG=files run -0 babeltrace2 session
	contains "$output" babeltrace-plugin-causalperf.so
	[[ $output != *causalperf-engine* && $output != *openblas* ]]
}

@test "the plugin finds the engine under any prefix" {
	mkdir -p lib/babeltrace2/plugins lib/causalperf
	cp "$BABELTRACE_PLUGIN_PATH/babeltrace-plugin-causalperf.so" lib/babeltrace2/plugins
	cp "$CP_BUILDDIR/.libs/causalperf-engine.so" lib/causalperf
	experiment 2 | write-ctf trace
	mkdir .local
	mv lib .local
	BABELTRACE_PLUGIN_PATH='' sink table trace
	column_is window "1 2"
}

@test "installing says whether Babeltrace will find the plugin" {
	advice=$CP_SRCDIR/plugin/install-advice.sh
	install -D -t .local/lib/babeltrace2/plugins "$BABELTRACE_PLUGIN_PATH/babeltrace-plugin-causalperf.so"
	run -0 sh "$advice" "$HOME/.local/lib/babeltrace2/plugins" /usr/lib
	contains "$output" "will find the plugin"
	contains "$(BABELTRACE_PLUGIN_PATH='' babeltrace2 help causalperf)" "$HOME/.local/lib"
	run -0 sh "$advice" /usr/lib/babeltrace2/plugins /usr/lib
	contains "$output" "will find the plugin"
	run -0 sh "$advice" /opt/lib/babeltrace2/plugins /usr/lib
	contains "$output" "export BABELTRACE_PLUGIN_PATH='/opt/lib/babeltrace2/plugins'"
}

@test "CTF 2 gives the table that CTF 1.8 does" {
	[[ $(babeltrace2 --version) != "Babeltrace 2.0."* ]] || skip "CTF 2 needs Babeltrace 2.1"
	{ experiment 5 && echo '@lost 1020 3 cpu=1'; } | write-ctf trace
	babeltrace2 trace --component=sink.ctf.fs --params='path="converted",ctf-version="2"' >/dev/null
	grep -rq '"version": *2' converted
	causalperf table trace --sum app:read.bytes >expected.csv
	table converted --sum app:read.bytes
	same_files expected.csv <(echo "$output")
	sink table --params='sum=["app:read.bytes"]' converted
	same_files expected.csv <(echo "$output")
}
