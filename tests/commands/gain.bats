#!/usr/bin/env bats
# What `rank` says that the user would gain: before and after, --current, ranges, and its page.
# shellcheck disable=SC2016,SC2154

load common

# write_table HEADER ROWS AWK: the awk text prints a row, and may use row, draw() and noise().
write_table() {
	awk -v header="$1" -v rows="$2" '
		function draw() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
		function noise() { return 0.98 + draw() / 25 }
		BEGIN { seed = 42; OFS = ","; print header; for (row = 0; row < rows; row++) { '"$3"' } }' >runs.csv
}

# tps is 1,000 with commit=on and 2,000 with off, times 0.8, 1 or 1.2 by memory.
write_database() {
	write_table option.commit,option.memory,metric.tps,metric.bytes 48 '
		size = row % 3; is_on = int(row / 3) % 2
		print is_on ? "on" : "off", size == 0 ? "16MB" : size == 1 ? "512kB" : "1MB",
			(is_on ? 1000 : 2000) * (size == 0 ? 1.2 : size == 1 ? 0.8 : 1) * noise(),
			(size == 0 ? 900 : size == 1 ? 100 : 200) * noise()'
}

# The cost is least at heap=700.
write_heaps() {
	write_table option.heap,metric.cost,metric.bytes 60 '
		heap = int(64 * 64 ^ draw())
		print heap, (100 + 20 * log(heap / 700) ^ 2) * noise(), heap * noise()'
}

# record_study FLAG...: y is 10 * a + b.
record_study() {
	causalperf record --no-trace --output study --warm-up-runs 0 --runs 18 --vary a=1,2,3 --vary b=1,9 \
		--vary 'note=x y' --env b "$@" -- sh -c 'echo "causalperf: metric y=$((10 * $1 + b))"' '{note}' '{a}' 2>/dev/null
}

rank_json() {
	causalperf rank "$@" --format json 2>/dev/null
}

@test "text and page lead with before and after, and change_pct stays from the mean" {
	write_database
	run -0 causalperf rank runs.csv --maximize tps
	[[ ${lines[1]} =~ ^commit\ on\ -\>\ off:\ (99.|1,00.)\ -\>\ (1,99.|2,00.)\ tps,\ \+(99|10.)% ]]
	[[ ${lines[2]} == 'memory 512kB -> 16MB: 1,'* ]]
	contains "$(causalperf rank runs.csv --maximize tps --format html | grep "class='answer")" 'From on -&gt; off: '
	json_holds "$(rank_json runs.csv --maximize tps)" '.objectives[0] | .adopt == null and (.settings[0] |
		(.change_pct - 33.3 | fabs < 1) and (.step | .from == "on" and (.before - 1000 | fabs < 15) and
		(.after - 2000 | fabs < 30) and .low_pct < 100 and 100 < .high_pct))'
}

@test "without --current a step starts from the value that most windows had" {
	write_table option.level,metric.ms 40 'level = row % 8 == 0 ? 1 : row % 8 == 1 ? 9 : 6; print level, 10 * level * noise()'
	json_holds "$(rank_json runs.csv --minimize ms)" '.objectives[0].settings[0] | .value == "1" and .step.from == "6"'
}

@test "--current measures from there, and never advises what the user has" {
	write_database
	run -0 causalperf rank runs.csv --maximize tps --current 'commit=off memory=1MB'
	contains "$output" 'To adopt: memory=16MB, for '
	lacks "$(tail -n +3 <<<"$output")" commit=off
	json_holds "$(rank_json runs.csv --maximize tps --current 'commit=off memory=1MB')" '.objectives[0] |
		[.settings[] | select(.rank) | .value] == ["16MB"] and (.settings[0].change_pct - 20 | fabs < 2) and
		.adopt.set == {memory: "16MB"} and .adopt.config == {commit: "off", memory: "16MB"}'
	run -0 causalperf rank runs.csv --maximize tps --current 'commit=off memory=16MB'
	contains "$output" 'No setting is shown to be better than those.'
	lacks "$output" 'To adopt'
	run -2 causalperf rank runs.csv --maximize tps --current commit=of
	contains "$output" '--current: No usable window has commit=of.'
	run -2 causalperf rank runs.csv --maximize tps --current commit=on --baseline commit=off
	contains "$output" 'Keep one.'
}

@test "a study's current settings give a command line that can be run as it is" {
	record_study --current 'a=3 b=9'
	run -0 causalperf rank study --minimize y
	contains "$output" 'To adopt: a=1 b=1, for 39 -> 11 y.'
	equals "$(sed -n 's/^Command: //p' <<<"$output" | sh)" 'causalperf: metric y=11'
	equals "$(causalperf rank study/runs.csv --minimize y)" "$output"
	contains "$(causalperf rank study --minimize y --current a=3 --forbid b=1)" 'Put your own value in place of: {b}.'
	json_holds "$(rank_json study --minimize y --current '')" '.objectives[0] | .baseline == null and .adopt == null'
	json_holds "$(rank_json study --minimize y --estimator ipw)" \
		'any(.warnings[]; .code == "current-unused") and .objectives[0].baseline_mean == null'
}

@test "a page names the command, host and date of its recording" {
	record_study
	page=$(causalperf rank study --minimize y --format html)
	[[ $page =~ "Recorded on $(uname -n), "2[0-9]{3}-[01][0-9]-[0-3][0-9]"<br>Command: <code>env b={b} sh -c " ]]
	cp "$CP_SRCDIR/tests/data/origin-v1.conf" study/origin.conf
	contains "$(causalperf graph study --format html)" 'Recorded on &lt;db1&gt;, 2024-03-01<br>'
	cp study/runs.csv other.csv
	lacks "$(causalperf rank study other.csv --minimize y --format html)" 'Recorded'
	[[ $(causalperf explain "$CP_SRCDIR/traces/shop/trace" --format html) =~ Recorded\ on\ [^,]+,\ 20[0-9-]{8}\< ]]
}

@test "a page sorts amounts, shows two values once, and draws the dominated points first" {
	slots() { grep -o "title='[^']*'" | cut -d "'" -f 2 | paste -sd ' '; }
	write_database
	page=$(causalperf rank runs.csv --maximize tps --minimize bytes --format html)
	contains "$(slots <<<"$page")" '512kB 1MB 16MB'
	contains "$page" 'commit=off'
	lacks "$(sed -n '/>tps, higher/,/Pareto set/p' <<<"$page")" 'commit=on'
	front=$(sed -n '/Pareto set/,$p' <<<"$page" | grep -oE "cloud reference|h\.001|mark accent" | uniq -c | xargs)
	equals "$front" '1 cloud reference 3 h.001 3 mark accent'
	for values in 'off 500ms 30s 5m 1h' '-Xmx64k -Xmx512m -Xmx2g'; do
		write_table option.x,metric.ms 30 "count = split(\"$values\", values, \" \"); at = row % count
			print values[at + 1], (10 + at * 3 % 5 * 4) * noise()"
		equals "$(causalperf rank runs.csv --minimize ms --format html | slots)" "$values"
	done
}

@test "a quantity is advised at a round value, with its range, its band and its true windows" {
	write_heaps
	result=$(rank_json runs.csv --minimize cost)
	json_holds "$result" '.objectives[0] | (.ranges[0] | .low <= 700 and 700 <= .high and .low > 350 and .high < 1400 and
		(.value | tonumber % 100 == 0) and (.response | length > 12 and all(.low < .mean and .mean < .high))) and
		[.settings[] | select(.rank) | .value] == [.ranges[0].value]'
	while read -r value windows; do
		equals "$windows" "$(grep -c "^$value," runs.csv || true)"
	done < <(jq -r '.objectives[0].settings[] | "\(.value) \(.windows)"' <<<"$result")
	[[ $(causalperf rank runs.csv --minimize cost) =~ heap\ looks\ best\ near\ [0-9]+00\.\ Any\ value\ from ]]
	contains "$(causalperf rank runs.csv --minimize cost --format html)" "class='curve accent band'"
	run -0 causalperf rank runs.csv --minimize cost --current heap=690
	contains "$output" 'heap needs no change.'
	lacks "$output" 'To adopt'
	contains "$(causalperf rank runs.csv --minimize cost,bytes)" 'heap=64 is a trade-off: cost +'
}

@test "a quantity's failures are not pinned on one value, and its long labels are thinned" {
	write_table status,option.size,metric.ms 90 'size = int(6000 * draw()); print (size > 5200), size "0000000", (10 + size / 100) * noise()'
	[[ $(causalperf rank runs.csv --minimize ms) =~ size\ around\ [0-9]+\ failed\ in ]]
	equals "$(causalperf rank runs.csv --minimize ms --format html | grep -o ">[0-9]*,000,000,000<" | xargs)" \
		'>10,000,000,000< >40,000,000,000<'
}

@test "a few numbers have a range too" {
	write_table option.threads,metric.ms 48 'threads = row % 8 + 1; print threads, 120 / (threads < 4 ? threads : threads < 7 ? 4 : 3) * noise()'
	json_holds "$(rank_json runs.csv --minimize ms --min-change 3)" '.objectives[0].ranges[0] | [.low, .high, .windows] == [4, 6, 18]'
}

@test "an option that was recorded as a range is not doubted" {
	causalperf record --no-trace --output study --warm-up-runs 0 --runs 30 --range n=10..1000 \
		-- echo 'causalperf: metric y={n}' 2>/dev/null
	json_holds "$(rank_json study --minimize y)" 'all(.warnings[]; .code != "many-values") and .objectives[0].ranges[0].option == "n"'
}

@test "the value that a range advises is one that is shown to help" {
	# Real runs of tune. The largest table ran once, and might be the best or no good at all.
	run -0 --separate-stderr causalperf rank "$CP_SRCDIR/tests/data/tuned-runs.csv" --minimize cpu_ms \
		--current 'buckets=256 output=line' --format json
	json_holds "$output" '.objectives[0] | (.ranges[0].value | tostring) as $advised
		| any(.settings[]; .option == "buckets" and .value == $advised and .verdict == "better")'
}
