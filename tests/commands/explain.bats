#!/usr/bin/env bats
# `causalperf explain`, its sink, and `rank` where there are no options.
# shellcheck disable=SC2016,SC2154

load common
load traces
load results

setup() {
	enter_scratch_folder
	needs jq
	shop=$CP_SRCDIR/traces/shop
	{
		echo "@clock offset=1700000000000000000"
		slow_requests 200 4000 export
	} | write-ctf requests
}

explain() {
	run -0 --separate-stderr causalperf explain "$@"
}

# has_true_sizes SERVER CAUSE=SUBJECT...: the last result agrees with switching each cause off.
# Ten requests decide the p99 of a thousand, so that is held to its interval.
has_true_sizes() {
	local pair truth
	for pair in "${@:2}"; do
		truth=$(awk -F, -v server="$1" -v cause="${pair%%=*}" '$1 == server { mean[$2] = $4; p99[$2] = $5 }
			END { printf "[%f, %f]", 100 * mean[cause] / mean["nothing"] - 100, 100 * p99[cause] / p99["nothing"] - 100 }' \
			"$shop/measured.csv")
		json_holds "$(jq -c '[.causes[] | del(.examples)]' <<<"$output")" "$truth as \$truth |
			map(select(.kind + \" \" + .subject | test(\"${pair#*=}\"))) | length == 1 and
			(.[0].mean.change_pct - \$truth[0] | fabs <= 3) and
			(.[0].p99 | .low_pct - 0.1 <= \$truth[1] and \$truth[1] <= .high_pct + 0.1)"
	done
}

@test "the bundled trace gives its three causes, at the sizes that switching them off gave" {
	explain "$shop/trace" --format json
	has_true_sizes threads 'export=field kind=export' 'lock=lock price-update' 'disk=^disk'
	json_holds "$output" '.windows.used == 1000 and .finding == "causes" and
		(.causes | map(.mean.change_pct) | . == sort) and all(.causes[].subject; test("shard|slow_warning") | not) and
		any(.symptoms[]; .subject == "shop:slow_warning" and .kind == "follows")'
}

@test "the text names the windows, each cause, the symptom and the flags" {
	explain "$shop/trace"
	contains "${lines[0]}" "1,000 shop:request windows: median "
	contains "$output" "waiting on a lock that price-update holds while it sleeps"
	contains "$output" "windows with kind=export compute for 4."
	contains "$output" "waiting for the disk, in pread64"
	contains "$output" "Unexplained: "
	contains "$output" "with slow windows, but follow"
	contains "$output" "A window was chosen to be "
	[[ -z $stderr ]]
}

# A tenth of the requests take 5 ms and not 1, so without them the mean is 1 / 1.4 of what it was.
@test "a user-space trace alone gives the known sizes" {
	explain requests --format json
	json_holds "$output" '.format == "causalperf.explain" and (.windows | .used == 200 and .excluded == 0 and .slow == 20) and
		(.causes | length == 1) and (.causes[0] | .kind == "field" and .subject == "kind=export" and .windows == 20 and
			(.mean | (.change_pct + 28.57 | fabs) < 0.5 and .low_pct < -28.57 and .high_pct > -28.57) and
			(.p99.change_pct + 78.4 | fabs) < 1 and (.delay - 4e6 | fabs) < 5e4) and
		.unexplained.share < 0.05 and .symptoms[0].subject == "app:too_slow"'
}

@test "an example's times are in babeltrace2's output, and --from and --to keep that window" {
	explain requests
	read -r _ id _ _ _ _ tid from to < <(sed -n '/^Where to look/,$p' <<<"$output" | grep -m 1 '^ *1 ')
	equals "$tid" 8
	events=$(babeltrace2 --clock-seconds requests)
	grep -E "^\[$from\] .*app:request_begin.* id = $id, kind = \"export\"" <<<"$events"
	grep -E "^\[$to\] .*app:request_end.* id = $id " <<<"$events"
	table requests --begin-event app:request_begin --end-event app:request_end --from "$from" --to "$to"
	column_is begin_ns "${from/./}"
}

@test "the flags that it prints ask for the windows that it chose" {
	explain requests
	flags=$(sed -n 's/^ this one  *//p' <<<"$output")
	contains "$flags" app:request
	chosen=$(sed '/^The windows/,$d' <<<"$output")
	mapfile -t words < <(xargs -n 1 <<<"$flags")
	explain requests "${words[@]}"
	equals "$output" "$chosen"
}

@test "both sinks and rank give the answer of explain" {
	explain requests --format json
	expected=$(jq -c '{windows, causes, symptoms, unexplained}' <<<"$output")
	contains "$expected" kind=export
	for name in explain rank; do
		sink "$name" --params format=json requests
		equals "$(jq -c '{windows, causes, symptoms, unexplained}' <<<"$output")" "$expected"
	done
	run -0 causalperf rank requests --format json
	equals "$(jq -c '{windows, causes, symptoms, unexplained}' <<<"$output")" "$expected"
	json_holds "$output" '.format == "causalperf.rank" and (.objectives | map([.name, .settings])) == [["duration_ns", []]]'
	causalperf explain requests >explained
	causalperf rank requests | same_files explained -
	sink rank requests
	contains "$output" "kind=export"
	contains "$output" "--params='begin-event=\"app:request_begin\""
	lacks "$output" --from
}

@test "rank explains markers that have no options, and ranks those that have" {
	slow_requests 200 4000 export | sed -E 's/app:request_begin(.* id=[0-9]+).*/causalperf:window_begin\1 config=""/
		s/app:request_end(.*)/causalperf:window_end\1 status=0/' | write-ctf marked
	causalperf explain marked >explained
	contains "$(<explained)" "200 marked windows"
	causalperf rank marked | same_files explained -

	experiment 40 | write-ctf varied
	run -0 --separate-stderr causalperf rank varied --slow p90 --format json
	json_holds "$output" '(has("causes") | not) and .objectives[0].settings[0].value == "big" and any(.warnings[]; .code == "flag-unused")'
	explain varied
	contains "$stderr" '`causalperf rank` says'
	run -1 causalperf rank marked --baseline cache=big
	contains "$output" "no options"
}

@test "even durations and too few windows each say so" {
	slow_requests 200 0 export | write-ctf even
	explain even
	contains "$output" "Nothing stands out"
	lacks "$output" "Where to look"
	explain even --format json
	json_holds "$output" '.finding == "even" and .causes == [] and .together == null'
	slow_requests 4 4000 export | write-ctf short
	explain short --begin-event app:request_begin --end-event app:request_end
	contains "$output" "too few windows"
}

@test "time that the trace only locates, and time that it does not, are shown as such" {
	slow_requests 200 4000 export | sed 's/kind="[a-z]*"//; /too_slow/d' >events
	write-ctf located <events
	explain located
	contains "$output" "more time after app:parsed and before the window's end; the trace does not say why"
	contains "$output" "scheduler events"
	grep -v app:parsed events | write-ctf blind
	explain blind
	contains "$output" "Unexplained: 100% of the slow windows' extra time"
	explain blind --format json
	json_holds "$output" '.finding == "unexplained" and (.unexplained | .windows == 20 and all(.examples[].window; . % 10 == 0) and .examples != [])'
}

@test "--slow takes a percentile or a time" {
	explain requests --slow p95 --format json
	json_holds "$output" '.windows.slow == 10'
	explain requests --slow 3ms --format json
	json_holds "$output" '.windows.slow == 20 and .objective.slow_above == 3e6'
	explain requests --slow 1s
	contains "$output" "No window is slow by the limit of 1 s."
	while IFS='|' read -r value reason; do
		run -2 causalperf explain requests --slow "$value"
		contains "$output" "$reason"
	done <<-'END'
		p100|between p0 and p100
		0ms|above 0
		soon|such as p95
		5|needs a unit, as in 5ms
	END
}

@test "a table cannot tell whether a column that marks just the slow rows is their cause" {
	for header in gc count.gc; do
		awk -v header=$header 'BEGIN {
			print "latency_ms," header
			for (row = 1; row <= 200; row++) print 10 + row * 7 % 11 / 10 + 40 * (row % 10 == 0) "," (row % 10 == 0)
		}' >requests.csv
		explain requests.csv --minimize latency_ms
		contains "$output" "comes with slow windows, but the data cannot tell whether as a cause or a consequence."
		lacks "$output" "follows from"
		json_holds "$(causalperf explain requests.csv --minimize latency_ms --format json)" \
			'.causes == [] and [.symptoms[].kind] == ["undecided"]'
	done
}

@test "a table is explained in its own unit, and rank says that it has no options" {
	awk 'BEGIN {
		print "latency_ms,retries"
		for (row = 1; row <= 200; row++) print 10 + row * 7 % 11 / 10 + 40 * (row % 10 == 0) "," (row % 10 == 0)
	}' >requests.csv
	explain requests.csv --minimize latency_ms --slow 30
	contains "${lines[0]}" "200 windows, by latency_ms: median 10."
	contains "${lines[0]}" "20 are slow, above 30"
	[[ $output == *retries* && $output != *"follows from them"* ]]
	expected=$output
	run -0 --separate-stderr causalperf rank requests.csv --minimize latency_ms --slow 30
	equals "$output" "$expected"
	contains "$stderr" "--option"
	run -2 causalperf explain requests.csv --minimize latency_ms --slow 30ms
	contains "$output" "plain number"
	run -2 causalperf explain requests.csv --minimize latency_ms,retries
	contains "$output" "one objective"
	head -n 1 requests.csv >empty.csv
	run -1 causalperf explain empty.csv
	contains "$output" "a row for each request"
	printf '1e308,0\n1e308,0\n' >>requests.csv
	run -1 causalperf explain requests.csv
	contains "$output" "too large to be a time"
}

@test "CSV has a row for each cause, with the figures of the JSON and exact times" {
	explain requests --format json
	json=$output
	explain requests --format csv
	[[ ${#lines[@]} == 2 ]]
	column_is subject kind=export
	json_holds "$json" ".causes[0] | [.mean.change_pct - $(cells mean_change_pct), .p99.high_pct - $(cells p99_high_pct)] | all(fabs < 1e-6)"
	contains "$json" "\"begin_ns\": $(cells example_begin_ns),"
}

@test "the help leads with the four questions" {
	run -0 causalperf --help
	[[ $(grep -c '?' <<<"$output") == 4 ]]
	[[ $(grep -m 1 '?' <<<"$output") == *"Why is this slow?"*"causalperf explain TRACE" ]]
}
