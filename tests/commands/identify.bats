#!/usr/bin/env bats
# `causalperf identify`. tests/unit/identify.c evaluates its formulas.

load common

data=$CP_SRCDIR/tests/data/graph

@test "it agrees with ananke, causaleffect, dagitty and DoWhy" {
	jq -r '[.graph, .do, .outcome] | @tsv' "$data/identification.jsonl" |
		while IFS=$'\t' read -r graph treatments outcomes; do
			causalperf identify --graph "$graph" --do "$treatments" --outcome "$outcomes" --format json
		done >answers.json
	json_holds "$(jq -s . "$data/identification.jsonl" answers.json)" '
		length == 80 and ([.[:40], .[40:]] | transpose | all(
			.[0].identifiable == .[1].identifiable
			and (.[0].adjustable == null or .[0].adjustable == (.[1].adjustment != null))
			and (.[0].optimal == null or .[0].optimal == (.[1].optimal_adjustment | sort))))'
}

@test "the front door has its formula" {
	run -0 causalperf identify --graph 'x->m->y x<->y' --do x --outcome y
	contains "$output" 'passes through m'
	contains "$output" "P(y | do(x)) = sum_{m} [P(m | x) sum_{x'} [P(x') P(y | x', m)]]"
}

@test "the napkin is a ratio, for any value of one node" {
	run -0 causalperf identify --graph 'w->r->x->y w<->x w<->y' --do x --outcome y --format json
	json_holds "$output" '.arbitrary == ["r"] and .formula ==
		"sum_{w} [P(w) P(x | w, r) P(y | w, r, x)] / sum_{w} [P(w) P(x | w, r)]"'
}

@test "where there is no formula, it gives the reason" {
	run -0 causalperf identify --graph 'x->m->y x<->m' --do x --outcome y --format json
	json_holds "$output" '.formula == null and .hedge == ["x", "m"] and (.reason | test("tie x to m"))'
}

@test "version 1 of the graph's JSON is read" {
	run -0 causalperf identify --graph-file "$data/graph-version-1.json" --do D --outcome E --format json
	json_holds "$output" '.adjustment == ["C"] and (.graph.edges | length == 6)'
}

@test "a graph file may come from Windows or a spreadsheet" {
	printf '\xef\xbb\xbf# from z to y\r\nz -> x\r\nz -> y\r\nx -> y\r\n' >graph.txt
	printf 'My graph\r\nFrom;To\r\nz;x\r\nz;y\r\nx;y\r\n' >graph.csv
	for file in graph.txt graph.csv; do
		run -0 causalperf identify --graph-file "$file" --do x --outcome y
		contains "$output" 'Adjust for z.'
	done
}

@test "no edge of a graph file is taken for a row of units or of totals" {
	printf 'from,to,weight\nz,x,strong\nz,y,0.5\nx,y,2\ntotal,y,1\n' >graph.csv
	run -0 causalperf identify --graph-file graph.csv --do x --outcome y --format json
	json_holds "$output" '.adjustment == ["z"] and (.graph.edges | length == 4) and .warnings == []'
}

@test "mistakes are named" {
	run -2 causalperf identify --graph 'a->b->c->a' --do a --outcome c
	contains "$output" cycle
	run -2 causalperf identify --graph 'a --- b b->c' --do a --outcome c
	contains "$output" 'direction of a --- b'
	run -2 causalperf identify --graph 'reads->time' --do read --outcome time
	contains "$output" 'Did you mean "reads"'
	run -0 causalperf identify --graph 'size->a Size->b a->b' --do a --outcome b
	contains "$output" 'both "size" and "Size"'
	printf 'a->b\nb=>c\n' >graph.txt
	run -1 causalperf identify --graph-file graph.txt --do a --outcome b
	contains "$output" 'graph.txt: Expected a name on line 2'
}

@test "the longest chain is answered, and a longer one is refused" {
	seq --separator='->' 2000 >chain.txt
	run -0 --separate-stderr causalperf identify --graph-file chain.txt --do 1 --outcome 2000 --format json
	json_holds "$output" '.identifiable and .adjustment == [] and .warnings[0].code == "formula-too-long"'
	seq --separator='->' 2001 >chain.txt
	run -1 causalperf identify --graph-file chain.txt --do 1 --outcome 2000
	contains "$output" 'at most 2000 nodes'
}
