#!/usr/bin/env bats
# `causalperf rank`. tests/unit/rank-*.c hold its figures against simulations.
# shellcheck disable=SC2016,SC2154

load common

# write_runs [AWK]: 72 runs, three of each configuration. The mean time is 55.5 at buffer=small
# and 30 at big; `ahead` only matters at small. The awk text may change a row before it is printed.
write_runs() {
	awk 'function noise() { seed = (seed * 16807) % 2147483647; return seed / 2147483647 - 0.5 }
	BEGIN {
		seed = 42
		print "status,option.buffer,option.ahead,option.sync,option.placebo,metric.time,metric.memory,count.read,count.fsync"
		for (row = 0; row < 72; row++) {
			status = 0
			buffer = row % 2 ? "big" : "small"
			ahead = int(row / 2) % 2
			sync = int(row / 4) % 2 ? "on" : "off"
			placebo = int(row / 8) % 3
			reads = (buffer == "big" ? 100 : ahead ? 210 : 500) + int(16 * noise())
			fsyncs = (sync == "on" ? 30 : 10) + int(6 * noise())
			time = 10 + reads / 10 + fsyncs / 2 + noise() / 2
			memory = (buffer == "big" ? 200 : 100) + noise()
			'"${1:-}"'
			print status "," buffer "," ahead "," sync "," placebo "," time "," memory "," reads "," fsyncs
		}
	}' >runs.csv
}

rank_json() {
	causalperf rank "${TABLE:-runs.csv}" --minimize time --format json "$@" 2>/dev/null
}

# setting_holds JSON OPTION VALUE FILTER
setting_holds() {
	json_holds "$(jq ".objectives[0].settings[] | select(.option == \"$2\" and .value == \"$3\")" <<<"$1")" "$4"
}

@test "the first screen says what to set, by how much, and why" {
	write_runs
	run -0 --separate-stderr causalperf rank runs.csv --minimize time
	[[ ${lines[0]} == 'time, lower is better: mean 4'*' over 72 windows' ]]
	[[ ${lines[1]} =~ ^buffer\ small\ -\>\ big:\ 5[56].*\ -\>\ (29|30).*\ time,\ -4[56]% ]]
	[[ ${lines[6]} =~ 1\ +buffer=big\ +-30%.*36\ +fewer\ read\ \((9.|100)%\) ]]
	contains "$output" 'fewer fsync'
	contains "$output" 'seen in 18 windows: buffer=big sync=off'
	contains "$output" 'No detectable effect: placebo.'
	contains "$output" 'ahead matters mainly with buffer=small'
	[ -z "$stderr" ]
}

@test "JSON has every value of every option, best first, with the true changes" {
	write_runs
	result=$(rank_json)
	json_holds "$result" '.format == "causalperf.rank" and .version == 1 and .windows == {used: 72, excluded: 0}'
	json_holds "$result" '.objectives[0] | .goal == "min" and .baseline == null and
		(.settings | length == 9 and (map(.change) | . == sort))'
	setting_holds "$result" buffer big '(.change + 12.75 | fabs < 0.5) and .low < .change and
		.change < .high and .verdict == "better" and .windows == 36 and .via[0].event == "read"'
	setting_holds "$result" sync on '(.change - 5 | fabs < 0.5) and .verdict == "worse"'
	setting_holds "$result" placebo 1 '.verdict == "unclear" and .via == []'
}

@test "to maximize turns the verdicts round" {
	write_runs
	setting_holds "$(causalperf rank runs.csv --maximize time --format json)" buffer small \
		'.verdict == "better" and .change > 0 and .rank == 1'
}

@test "each estimator finds the effect" {
	write_runs
	for estimator in gformula aipw eff-aipw ipw; do
		setting_holds "$(rank_json --estimator $estimator)" buffer big \
			'.low < -12.6 and -12.9 < .high and .verdict == "better"'
	done
	run -2 causalperf rank runs.csv --minimize time --estimator ipw --baseline buffer=big
	contains "$output" 'needs the g-formula'
}

@test "changes can be measured from a baseline" {
	write_runs
	result=$(rank_json --baseline 'buffer=small ahead=0 sync=on placebo=0')
	json_holds "$result" '.objectives[0] | .baseline.buffer == "small" and (.baseline_mean - 75 | fabs < 1.5)'
	setting_holds "$result" buffer big '.change + 40 | fabs < 1.5'
	setting_holds "$result" buffer small '.change == 0 and .verdict == "unclear"'
	run -2 causalperf rank runs.csv --minimize time --baseline buffer=huge
	contains "$output" 'No usable window has buffer=huge. Choose from big and small.'
}

@test "a forbidden setting is never advised" {
	write_runs
	result=$(rank_json --forbid buffer=big)
	json_holds "$result" '.objectives[0] | .settings[0].option == "ahead" and .combined.set == {ahead: "1", sync: "off"}'
	setting_holds "$result" buffer big '.forbidden and .rank == null'
}

@test "settings with equal effects are tied" {
	write_runs 'time = 50 + 10 * ahead + 10 * (sync == "on") + 4 * noise()'
	json_holds "$(rank_json)" '.objectives[0].settings[0:2] | map(.rank) == [1, 1]'
	contains "$(causalperf rank runs.csv --minimize time)" '= marks a tie'
}

@test "two objectives give the trade-offs and the Pareto set" {
	write_runs
	result=$(rank_json --minimize memory --min-change 3)
	json_holds "$result" '.tradeoffs | map(.option) | unique == ["buffer"]'
	json_holds "$result" '.pareto | map(.config | [.buffer, .sync]) == [["big", "off"], ["small", "off"]]'
	contains "$(causalperf rank runs.csv --minimize time,memory)" 'buffer=big is a trade-off: time -30% and memory +33%.'
}

@test "the user's queries are ranked, also one that sets an event" {
	write_runs
	result=$(rank_json --queries "$CP_SRCDIR/tests/data/queries-v1.txt")
	json_holds "$result" '.objectives[0].queries | map(.name) ==
		["buffer=big versus buffer=small", "all out", "fewer syncs", "placebo=1"]'
	json_holds "$result" '.objectives[0].queries | (.[0].change + 25.5 | fabs < 1) and
		(.[2].change + 2 | fabs < 0.5) and (.[2].assumptions | length > 0) and .[3].verdict == "unclear"'
	printf 'buffer=big\nbuffer\n' >bad.txt
	run -1 causalperf rank runs.csv --minimize time --queries bad.txt
	contains "$output" 'bad.txt, line 2'
}

@test "a sole cause is named, and a clock or a copy of the objective is not" {
	write_runs 'time = reads / 10 + noise() / 2'
	setting_holds "$(rank_json)" buffer big '.via | map(.event) == ["read"]'
	sed 1s/count.read/count.timer_tick/ runs.csv >ticks.csv
	setting_holds "$(TABLE=ticks.csv rank_json)" buffer big '.verdict == "better" and .via == []'
	write_runs 'reads = 1000 * time'
	setting_holds "$(rank_json)" buffer big '.verdict == "better" and .via == []'
}

@test "the page's headline says because only of an event that is shown to be a cause" {
	headline() {
		causalperf rank runs.csv --minimize time --format html | tr -d '\n' | grep -o 'Set <code>buffer=big.\{0,160\}'
	}
	write_runs
	contains "$(headline)" 'because of fewer read'
	write_runs 'reads = (buffer == "big" ? 100 : 300) + int(16 * noise()); time = (buffer == "big" ? 20 : 40) + 4 * noise()'
	setting_holds "$(rank_json)" buffer big '.via[0].evidence == "suggested"'
	contains "$(headline)" ', with fewer read'
	lacks "$(headline)" because
}

@test "no advice gives a value to an option that is switched off" {
	write_runs 'time = buffer == "big" ? 20 : 60 - 30 * ahead; time += 10 * (sync == "on") + noise(); if (buffer == "big") ahead = ""'
	result=$(rank_json --minimize memory --min-change 3)
	setting_holds "$result" ahead 1 '.verdict == "better"'
	json_holds "$result" '.objectives[0].combined.set == {buffer: "big", sync: "off"} and
		(.pareto | map(.config | [.buffer, .ahead]) == [["big", null], ["small", "1"]])'
}

@test "effects are attributed to the user's groups" {
	write_runs
	setting_holds "$(rank_json --group 'storage=*sync,storage=read')" sync off \
		'.groups[0].group == "storage" and .groups[0].share > 0.9'
	json_holds "$(rank_json --group 'net=tcp*')" '.warnings[0].code == "empty-group"'
	run -2 causalperf rank runs.csv --minimize time --group storage
}

@test "options that always change together are inseparable" {
	write_runs 'placebo = sync == "on"'
	result=$(rank_json)
	setting_holds "$result" sync off '.verdict == "unsupported" and .change == null and
		(.reason | contains("inseparable from placebo"))'
	setting_holds "$result" buffer big '.verdict == "better"'
}

@test "a setting that never ran with much of another is unsupported" {
	write_runs 'if (buffer == "big" && placebo == 2) placebo = int(row / 24) % 2'
	setting_holds "$(rank_json)" placebo 2 '.reason_code == "no-overlap" and (.reason | contains("buffer=big"))'
	write_runs 'placebo = (buffer == "big") == ahead && row >= 8'
	setting_holds "$(rank_json)" placebo 1 '.reason_code == "no-overlap" and (.reason | contains("with both"))'
}

@test "a setting that fails more than others is unsupported" {
	write_runs 'status = placebo == 2 || (placebo == 1 && row % 3)'
	result=$(rank_json)
	setting_holds "$result" placebo 1 '.verdict == "unsupported" and .failed == 15 and .windows == 9'
	setting_holds "$result" placebo 2 '.verdict == "unsupported" and .failed == 24 and .windows == 0'
	json_holds "$result" '.windows == {used: 33, excluded: 39}'
}

@test "blocks down a drifting table are unsupported, and a sorted table is not" {
	write_runs 'placebo = int(row / 36); time += row / 2'
	result=$(rank_json)
	setting_holds "$result" placebo 0 '.reason_code == "blocked"'
	json_holds "$result" '.warnings[0].code == "order-unknown"'
	write_runs
	for keys in '-k 6,6g' '-k 2,5 -k 6,6g'; do
		# shellcheck disable=SC2086
		{ head -n 1 runs.csv; tail -n +2 runs.csv | LC_ALL=C sort -t , $keys; } >sorted.csv
		json_holds "$(TABLE=sorted.csv rank_json)" '.warnings == [] and .objectives[0].settings[0].verdict == "better"'
	done
}

@test "too little data says how many more windows, and which" {
	write_runs 'if (row == 5) placebo = 9; time = 100 + 80 * noise()'
	result=$(rank_json)
	setting_holds "$result" placebo 9 '.reason_code == "few-windows" and .more_windows == 9'
	setting_holds "$result" sync on '.verdict == "unclear" and .more_windows > 10'
	contains "$(causalperf rank runs.csv --minimize time)" 'More windows would settle these'
}

@test "a number with a great many values is ranked at a few, with a warning" {
	write_runs 'placebo = 1000 + int(900 * noise())'
	json_holds "$(rank_json)" '(.warnings[0] | .code == "many-values" and (.message | contains("--fixed placebo"))) and
		(.objectives[0].settings | map(select(.option == "placebo")) | length == 5)'
	json_holds "$(rank_json --fixed placebo)" '.warnings == [] and .fixed == ["placebo"]'
}

@test "units, and the order of rows and columns, change nothing" {
	write_runs
	figures='.objectives[0].settings | map([.option, .value, .verdict, (.change_pct * 1e4 | round), (.via | map(.event))])'
	{ head -n 1 runs.csv; tail -n +2 runs.csv | sort -t , -k 7; } |
		awk -F , -v OFS=, -v CONVFMT=%.15g 'NR > 1 { $6 = $6 * 1e6 ""; $8 *= 4096 } { print $9, $8, $6, $7, $5, $4, $3, $2 }' >other.csv
	equals "$(rank_json | jq "$figures")" "$(TABLE=other.csv rank_json | jq "$figures")"
}

@test "the number of threads changes nothing" {
	write_runs
	equals "$(rank_json --jobs 1)" "$(rank_json --jobs 5)"
}

@test "slices of a few runs are not taken for many runs" {
	write_runs
	awk -F , '{ print $0 "," (NR == 1 ? "run" : $2 $4) }' runs.csv | cut -d , -f 2,4,6,10 >slices.csv
	run -1 causalperf rank slices.csv --minimize time
	contains "$output" 'Found only 4 independent runs'
}

@test "a constant, a zero-mean and a negative objective all get an answer" {
	write_runs 'time = 0'
	json_holds "$(rank_json)" '.objectives[0].settings | all(.verdict == "unclear" and .change == 0)'
	write_runs 'time = ahead ? 1 : -1'
	setting_holds "$(rank_json)" ahead 0 '.verdict == "better" and .change_pct == null and (.change + 1 | fabs < 0.01)'
	write_runs 'time -= 100'
	setting_holds "$(rank_json)" buffer big '.verdict == "better" and (.change_pct + 22.3 | fabs < 1)'
}

@test "with nothing to compare it says what it found and what to do" {
	write_runs
	head -n 4 runs.csv >three.csv
	run -1 causalperf rank three.csv --minimize time
	contains "$output" 'Found only 3 usable windows'
	write_runs 'buffer = ahead = sync = placebo = 1'
	run -1 causalperf rank runs.csv --minimize time
	contains "$output" 'only one configuration'
	cut -d , -f 6- runs.csv >bare.csv
	run -0 causalperf rank bare.csv --minimize time
	contains "$output" 'Name the columns that you can set with --option'
}

@test "too many values, and too large ones, are refused at once" {
	write_runs 'time *= 1e300'
	run -1 causalperf rank runs.csv --minimize time
	contains "$output" 'outside the range'
	{ echo option.name,metric.time; seq 1001 | sed 's/.*/n&,&/'; } >wide.csv
	run -1 causalperf rank wide.csv --minimize time
	contains "$output" 'the limit is 1000'
}

@test "values stay text in CSV" {
	write_runs 'buffer = buffer == "big" ? "=cmd()" : "$(x)"'
	run -0 causalperf rank runs.csv --minimize time --format csv
	[[ ${lines[0]} == objective,option,value,change_pct,* ]]
	[[ ${lines[1]} == "time,buffer,'=cmd(),-"* ]]
}

@test "the bundled trace ranks alike through Babeltrace, the command and a saved table" {
	trace=$CP_SRCDIR/traces/sqlite/trace
	by_sink=$(babeltrace2 "$trace" --component=sink.causalperf.rank --params=format=json)
	causalperf table "$trace" --output saved.csv
	equals "$by_sink" "$(causalperf rank "$trace" --format json)"
	equals "$(jq 'del(.warnings)' <<<"$by_sink")" "$(causalperf rank saved.csv --format json | jq 'del(.warnings)')"
	json_holds "$by_sink" '.fixed == ["rows"] and (.objectives[0].settings[0] | .verdict == "better" and .via != [])'
}

@test "on a busy machine, preemptions do not displace the count that a setting changes" {
	# Real runs of examples/orders.c beside a dozen other jobs. Buffering saves 60,000 writes.
	run -0 --separate-stderr causalperf rank "$CP_SRCDIR/tests/data/busy-machine.csv" --minimize cpu_ms --format json
	json_holds "$output" '.objectives[0].settings[0] | .value == "block" and (.via[0].event | test("write-calls"))'
	json_holds "$output" '[.objectives[0].settings[].via[].event | select(test("involuntary"))] == []'
}
