#!/usr/bin/env bats
# Samples as input: perf.data and folded stacks, their columns, and the reasons that they give.

load common
load runs

# record_stacks FILE FLAG... -- COMMAND...
record_stacks() {
	needs perf
	perf record --quiet --no-buildid-cache -e cpu-clock:u -F 999 -o "$@" ||
		skip "perf may not sample here"
}

# has_share COLUMN LEAST: of all the sampled time in table.csv.
has_share() {
	awk -v part="$(cells "$1" table.csv)" -v whole="$(cells total.main table.csv)" -v least="$2" \
		'BEGIN { exit !(whole > 0 && part >= least * whole) }'
}

@test "a perf.data is unwound by frame pointers or DWARF, into inlined C++ with short names" {
	needs g++
	for method in fp dwarf; do
		g++ -O1 -g "-f$([[ $method == dwarf ]] || echo no-)omit-frame-pointer" -o shop \
			"$CP_SRCDIR/tests/programs/inlined.cc"
		record_stacks perf.data --call-graph "$method" -- ./shop
		causalperf table perf.data >table.csv 2>warnings
		has_share 'self.shop::total::{lambda}::operator()' 0.5
		has_share total.shop::repeat 0.9
		equals "$(grep -c unwound warnings)" 0
	done
}

@test "missing frame pointers get a warning, and a rebuilt program is not misread" {
	needs gcc
	gcc -O2 -g -fomit-frame-pointer -pthread -o burn "$CP_SRCDIR/tests/programs/burn.c" -ldl
	record_stacks perf.data -g -- ./burn 60 main
	run -0 causalperf table perf.data
	contains "$output" self.spin
	contains "$output" "could not be unwound"
	mv burn kept
	gcc -O0 -pthread -o burn "$CP_SRCDIR/tests/programs/burn.c" -ldl
	run -0 causalperf table perf.data
	contains "$output" "has been rebuilt"
	lacks "$output" self.spin
	run -0 causalperf table perf.data --symbols kept
	contains "$output" self.spin
}

@test "a stripped program is named by its debug file, or else by its dynamic symbols" {
	needs g++
	needs objcopy
	g++ -O1 -g -rdynamic -Wl,--build-id=none -o whole "$CP_SRCDIR/tests/programs/inlined.cc"
	objcopy --only-keep-debug whole kept
	objcopy --strip-all --add-gnu-debuglink=kept whole shop
	record_stacks perf.data --call-graph dwarf -- ./shop
	mkdir .debug
	for place in .debug/kept kept; do
		mv "$(find . -name kept)" "$place"
		run -0 causalperf table perf.data
		contains "$output" 'self.shop::total::{lambda}::operator()'
	done
	rm kept
	run -0 causalperf table perf.data
	contains "$output" total.main
	lacks "$output" lambda
}

@test "folded stacks give own and total times, in which clones and recursion count once" {
	printf '%s\n' 'main;walk;walk.part.0;hash 3' 'main;walk;visit;walk 2' 'main;hash.isra.0 1' >a.folded
	causalperf table a.folded --sample-rate 1000 >table.csv
	tr '\n' '\r' <a.folded >returns.folded
	causalperf table returns.folded --sample-rate 1000 | cmp - table.csv
	equals "$(for name in {self,total}.{walk,hash}; do cells "$name" table.csv; done | xargs)" \
		"2000000 4000000 5000000 4000000"
	run -0 causalperf table a.folded
	contains "$output" "do not say how often"
}

@test "version 1 of our folded files is read with its flaws, and a damaged one is refused" {
	local sample=$CP_SRCDIR/tests/data/samples-v1.folded
	causalperf table "$sample" >table.csv 2>warnings
	equals "$(cells total.parse table.csv) $(cells self.ksys_read table.csv)" "40040040 10010010"
	contains "$(<warnings)" "throttled the sampling 2 times"
	contains "$(<warnings)" "lost 1 sample"
	head -n -1 "$sample" >cut.folded
	run -1 causalperf table cut.folded
	contains "$output" "cut.folded is cut short"
	printf 'main;a 1\nmain;b\n' >wrong.folded
	run -1 causalperf table wrong.folded
	contains "$output" "Line 2 of wrong.folded"
}

# write_windows COUNT CODE: a table of windows sampled every millisecond. The awk CODE sets each
# one's milliseconds in parse, sort and pack, and asleep; it may set `kind` and `level`.
write_windows() {
	awk -v count="$1" '
		function draw() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
		function sampled(ms,  n, sum) {
			for (sum = -log(draw()); sum < 0.2 * ms; sum -= log(draw())) n++
			return 1e6 * (n + int(0.8 * ms + draw()))
		}
		BEGIN {
			seed = 20250 + count
			print "option.level,kind,metric.duration_ns,metric.ops_per_s,metric.peak_bytes,self.parse,self.sort,self.pack"
			for (run = 0; run < count; run++) {
				asleep = pack = level = 0; kind = "any"
				'"$2"'
				ms = (parse + sort + pack + asleep) * (0.98 + 0.04 * draw())
				printf "%d,%s,%d,%f,%d,%d,%d,%d\n", level, kind, 1e6 * ms, 1e5 / ms, 1e3 * ms,
					sampled(parse), sampled(sort), sampled(pack)
			}
		}'
}

@test "regress says in which function, but not of a machine that is slower all over" {
	write_windows 12 'parse = 100; sort = 60; pack = 40' >good.csv
	write_windows 13 'parse = 100; sort = 100; pack = 40' >bad.csv
	run -3 causalperf regress --good good.csv --bad bad.csv --minimize duration_ns
	contains "$output" "duration_ns is worse because it spends more in sort ("
	run -0 --separate-stderr causalperf regress --good bad.csv --bad good.csv --maximize ops_per_s --format json
	json_holds "$output" '.objectives[0].via[0] | .event == "self.sort" and .evidence == "shown" and .change < 0'
	run -3 causalperf regress --good good.csv --bad bad.csv --minimize peak_bytes
	lacks "$output" spends
	write_windows 13 'parse = 130; sort = 78; pack = 52' >slower.csv
	run -3 causalperf regress --good good.csv --bad slower.csv --minimize duration_ns
	contains "$output" "is worse with more time in parse"
}

@test "rank and debug say in which function, of a time and of a rate" {
	write_windows 30 'level = run % 2; parse = 100; sort = 60 + 60 * level; pack = 40' >study.csv
	run -0 causalperf rank study.csv --maximize ops_per_s
	contains "$output" "spends less in sort ("
	run -0 causalperf debug study.csv --minimize duration_ns
	contains "$output" "With level=1, duration_ns is worse because it spends more in sort."
}

explain_windows() {
	write_windows "$@" | cut -d, -f2,3,6- >windows.csv
	run -0 --separate-stderr causalperf explain windows.csv --format json
}

@test "explain names the functions of two kinds of slow window, and the place of a field's cost" {
	explain_windows 300 'parse = 3 + 9 * (run % 10 == 1); sort = 2; pack = 6 * (run % 10 == 5)'
	json_holds "$output" '(.causes | map(.subject)) == ["parse", "pack"] and
		(.causes[0].text | test("^windows spend (8|9).* ms more in parse$")) and .causes[0].windows <= 32'
	explain_windows 300 'parse = 3; sort = 2; if (run % 10 == 1) { kind = "export"; pack = 6 }'
	json_holds "$output" '.causes | length == 1 and (.[0].text | test("kind=export .* in pack$"))'
}

@test "explain pools windows that are shorter than a sample, and blames no function for a sleep" {
	explain_windows 2000 'parse = 0.2; sort = 0.1; pack = 0.5 * (run % 10 == 5)'
	# Without it the mean would be 0.3 ms and not 0.35.
	json_holds "$output" '.causes | length == 1 and .[0].subject == "pack" and
		.[0].mean.change_pct > -16 and .[0].mean.change_pct < -11'
	explain_windows 2000 'parse = 0.2; sort = 0.1; pack = 0.05; asleep = 0.5 * (run % 10 == 5)'
	json_holds "$output" '.causes == [] and .windows.used == 2000'
}
