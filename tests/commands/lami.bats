#!/usr/bin/env bats
# `causalperf lami`, called as Trace Compass calls it.
# shellcheck disable=SC2016,SC2154

load common
load traces
load kernel
load results

# A time of our own day has more digits than a double.
START=1700000000000000123

setup() {
	enter_scratch_folder
	needs jq
	{
		echo "@clock offset=$START"
		experiment 40
	} | write-ctf "my trace"
}

# execute ARGUMENT...: sets `progress` and `results`, which must be valid.
execute() {
	run -0 --separate-stderr causalperf lami --output-progress "$@"
	[[ -z $stderr ]]
	progress=$(sed '/^ *{/,$d' <<<"$output")
	results=$(sed -n '/^ *{/,$p' <<<"$output")
	jq --exit-status --argjson metadata "$(causalperf lami --metadata)" \
		--from-file "$BATS_TEST_DIRNAME/lami.jq" <<<"$results"
}

# rows NAME: the rows of the table of that class, or with that title.
rows() {
	jq --arg name "$1" '.results[] | select(.class | (.inherit? // .title? // .) == $name) | .data' <<<"$results"
}

tables_are() {
	json_holds "$results" "[.results[].class | .inherit? // .title? // .] == $1"
}

# Standard error is merged into the output in all three of these, as it is here.
@test "the version, the metadata and the test of compatibility print nothing else" {
	run -0 causalperf --mi-version
	[[ $output == 1.0 ]]
	run -0 causalperf lami --mi-version
	[[ $output == 1.0 ]]
	run -0 causalperf lami --minimize time --metadata
	json_holds "$output" '.title == "causalperf" and .["mi-version"] == {major: 1, minor: 0}'
	json_holds "$output" '.["table-classes"] | keys == ["blockers", "causes", "examples", "findings", "graph", "rank", "waits", "warnings", "windows"]
		and all(.title and (.["column-descriptions"] | length > 0 and all(.title and .class)))'
	run -0 causalperf lami --test-compatibility "$PWD/my trace"
	[[ -z $output ]]
}

@test "what is no trace is refused with an error object" {
	mkdir empty
	echo a,b >table.csv
	for path in empty table.csv absent; do
		run -1 causalperf lami --test-compatibility "$PWD/$path"
		json_holds "$output" ".[\"error-message\"] | contains(\"$path\")"
	done
}

@test "the ranking has the figures of rank, with their intervals" {
	execute "$PWD/my trace"
	tables_are '["rank", "graph", "Windows"]'
	best=$(causalperf rank "my trace" --format json | jq '.objectives[0].settings[0]')
	json_holds "$(rows rank)" "$best"' as $best | .[0] |
		.[1].value == "cache=big" and .[4].value == "better" and .[2].low < .[2].high and
		([.[2].value - $best.change_pct / 100, .[2].low - $best.low_pct / 100,
		  .[2].high - $best.high_pct / 100, .[3].value - $best.change,
		  .[7].value - $best.low_pct / 100, .[8].value - $best.high_pct / 100,
		  .[9].value - $best.low, .[10].value - $best.high] | all(fabs < 1e-6))'
	json_holds "$(rows graph)" 'any(.[0].value == "cache" and .[1].value == "-->")'
}

@test "without options there are causes, whose rows select the windows" {
	{
		echo "@clock offset=$START"
		slow_requests 200 4000 export
	} | write-ctf requests
	execute "$PWD/requests"
	tables_are '["causes", "examples", "findings"]'
	LC_ALL=C sort --check --stable --numeric-sort <<<"$progress"
	explanation=$(causalperf explain requests --format json)
	json_holds "$(rows causes)" "$(jq '.causes[0]' <<<"$explanation")"' as $cause | length == 1 and (.[0] |
		.[1].value == $cause.text and .[11].value == "kind=export" and
		([[.[4:10][].value], [$cause | .mean, .p99 | .change_pct, .low_pct, .high_pct]] |
		 transpose | all(.[0] - .[1] / 100 | fabs < 1e-6)))'
	id=$(rows examples | jq -r '.[0][4].value')
	contains "$results" "\"begin\":{\"class\":\"timestamp\",\"value\":$((START + id * 10000000 + 123))}"
	json_holds "$(rows examples)" '.[-1][1].value == "a typical window" and all(.[:-1][]; .[4].value | tonumber % 10 == 0)'
	json_holds "$(rows findings)" 'any(.[0].value == "Symptom" and (.[1].value | startswith("app:too_slow")))'

	execute --tables causes --end "$((START + 1009000000))" "$PWD/requests"
	json_holds "$(rows causes)" '.[0][3].value == 10'
}

@test "progress rises from 0 to 1, also while a long trace is read" {
	printf '@repeat 200000 1\n1 app:tick\n' | write-ctf long
	execute --slice 20us --tables windows "$PWD/long"
	contains "$progress" "Reading: 65,536 events"
	[[ $progress == "0.000 "*$'\n1.000 Done' ]]
	LC_ALL=C sort --check --stable --numeric-sort <<<"$progress"
}

@test "a window's time is exact to the nanosecond" {
	execute "$PWD/my trace"
	contains "$results" "\"value\":\"1\"},{\"class\":\"time-range\",\"begin\":{\"class\":\"timestamp\",\"value\":$((START + 1000))}"
	json_holds "$(rows Windows)" 'length == 40 and (map(.[4].value) | unique) == ["big", "small"]'
}

@test "a selected range is analysed alone" {
	mapfile -t begins < <(causalperf table "my trace" | grep -o '17000000[0-9]*')
	execute --begin "${begins[10]}" --end "$((begins[30] - 1))" "$PWD/my trace"
	json_holds "$(rows Windows)" 'map(.[0].value | tonumber) == [range(11; 31)]'
	contains "$results" "\"time-range\":{\"class\":\"time-range\",\"begin\":{\"class\":\"timestamp\",\"value\":${begins[10]}},\"end\":{\"class\":\"timestamp\",\"value\":$((begins[30] - 1))}}"

	execute --begin "${begins[10]}" --end "$((begins[13] - 1))" "$PWD/my trace"
	tables_are '["Windows", "warnings"]'
	json_holds "$(rows warnings)" 'any(.[0].value == "no-ranking")'
}

@test "extra parameters are those of rank, and the specification's spelling works too" {
	execute --maximize duration_ns --tables rank "$PWD/my trace"
	tables_are '["rank"]'
	json_holds "$(rows rank)" '.[0][1].value == "cache=small"'
	run -0 causalperf lami "my trace" --begin=0 --limit=2
	json_holds "$output" '[.results[].data | length] | max == 2'
}

@test "a kernel trace gives its waits, with markers or without" {
	scenario='thread app 10\napp begin mode=a\napp work 100\napp sleep 300\napp finish\n'
	printf '%b' "$scenario" | kernel_trace marked
	execute --tables waits "$PWD/marked"
	json_holds "$(rows waits)" '.[0] | .[2] == {class: "process", name: "app", tid: 10} and
		[.[3:][].value] == [100000, 0, 300000, 0, 0, 0] and .[1].end.value - .[1].begin.value == 400000'
	json_holds "$(rows blockers)" '.[0] | .[0].value == 0.75 and .[4].value == "app sleeps"'

	printf '%b' "$scenario" | kernel_events | grep -v causalperf | write-ctf bare
	execute --tid 10 "$PWD/bare"
	tables_are '["blockers", "waits", "warnings"]'
}

@test "a failure is told on standard error, which is what the application shows, and as an object" {
	echo "5 app:tick" | write-ctf bare
	while IFS='|' read -r expected words reason; do
		# shellcheck disable=SC2086
		run "-$expected" --separate-stderr causalperf lami --output-progress $words
		contains "$stderr" "$reason"
		json_holds "${lines[-1]}" ".[\"error-message\"] | contains(\"$reason\")"
	done <<-'END'
		1|bare|--slice
		1|--tables waits bare|sched_switch
		2|--tables ranks bare|--tables takes
		2|--begin 2s bare|nanoseconds
		2|--limit 0 bare|--limit takes
		2||Name a trace
	END
}

@test "the bundled trace, and names that are not ASCII" {
	execute "$CP_SRCDIR/traces/sqlite/trace"
	json_holds "$(rows rank)" '.[0][4].value == "better"'
	experiment 20 | sed 's/big/grö<ß>/' | write-ctf foreign
	execute "$PWD/foreign"
	json_holds "$(rows rank)" '.[0][1].value == "cache=grö<ß>"'
	run -1 env LC_ALL=C grep '[^ -~]' <<<"$results"
}
