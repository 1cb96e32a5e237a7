#!/usr/bin/env bats
# `causalperf graph`. tests/unit/graph.c and ancestral.c hold the learners against known graphs.

load common

data=$CP_SRCDIR/tests/data/graph

# with_awkward_names: the mediator table, with names that mean something to DOT or a spreadsheet.
with_awkward_names() {
	echo '"a ""b"" \N",=cmd(),<p>&amp;,t,m,y'
	tail -n +2 "$data/mediator.csv"
}

@test "FCI gives causal-learn's graph" {
	run -0 causalperf graph "$data/y-structure.csv" --method fci --raw --format csv
	[ "${lines[0]}" = from,edge,to,weight ]
	[ "$(cut -d, -f1-3 <<<"$output" | xargs)" = \
		'from,edge,to A,o->,C B,o->,C C,-->,D D,-->,E E,<->,F G,o->,F' ]
}

@test "the default learner finds the mediator model, and its weights" {
	run -0 causalperf graph "$data/mediator.csv" --option t --fixed z,w,p --minimize y --raw --format json
	json_holds "$output" '[.edges[] | .from + .edge + .to] | sort ==
		["m-->y", "p-->y", "t-->m", "t-->y", "w-->t", "z-->m", "z-->t", "z-->y"]'
	json_holds "$output" '.edges[] | select(.from == "m") | .weight + 1.5 | fabs < 0.1'
	json_holds "$output" '.format == "causalperf.graph" and .nodes[3] == {name: "t", role: "option", also: []}'
}

@test "the sink and the command agree on a trace, and no edge enters an option from an event" {
	causalperf graph "$CP_SRCDIR/traces/sqlite" --format json >command.json
	babeltrace2 "$CP_SRCDIR/traces/sqlite" -c sink.causalperf.graph -p format=json >sink.json
	same_files command.json sink.json
	# shellcheck disable=SC2016 # jq's variable
	json_holds "$(<sink.json)" '(.nodes | map({(.name): .role}) | add) as $role | (.edges | length > 5)
		and all(.edges[] | select($role[.to] == "option"); $role[.from] | IN("option", "fixed"))'
}

@test "--bootstrap adds the stability of each edge" {
	run -0 causalperf graph "$data/y-structure.csv" --bootstrap 10 --format csv
	[ "${lines[0]}" = from,edge,to,weight,stability,direction_stability ]
	[[ ${lines[1]} == 'A,-->,C,0.'*,1,* ]]
}

@test "names stay text in CSV and SVG" {
	needs dot
	with_awkward_names >table.csv
	run -0 causalperf graph table.csv --format csv
	contains "$output" "'=cmd()"
	run -0 causalperf graph table.csv --format svg
	contains "$output" '>a &quot;b&quot; \N</text>'
	contains "$output" '>&lt;p&gt;&amp;amp;</text>'
}

@test "CSV and JSON read back as graphs" {
	with_awkward_names >table.csv
	for format in csv json; do
		causalperf graph table.csv --option t --fixed '=cmd(),a "b" \N' --minimize y \
			--format "$format" --output "graph.$format"
		run -0 causalperf identify --graph-file "graph.$format" --do t --outcome y --format json
		json_holds "$output" '.adjustment | sort == ["=cmd()", "a \"b\" \\N"]'
	done
}

@test "without Graphviz, SVG is an error that names the package" {
	run -1 env PATH="$PWD" "$(type -P causalperf)" graph "$data/mediator.csv" --format svg
	contains "$output" 'Debian: graphviz'
}

@test "constraints that make no sense are refused" {
	run -2 causalperf graph "$data/mediator.csv" --option t --require-edge 'm->t'
	contains "$output" 'Cannot require m->t'
	run -2 causalperf graph "$data/mediator.csv" --require-edge 'm->y y->p p->m'
	contains "$output" cycle
	run -2 causalperf graph "$data/mediator.csv" --require-edge 'm->y' --forbid-edge '*->y'
	contains "$output" 'also forbidden'
	run -2 causalperf graph "$data/mediator.csv" --forbid-edge 'm'
	contains "$output" 'takes arrows'
	run ! causalperf graph "$data/mediator.csv" --forbid-edge 'mm->y'
	contains "$output" '"m"'
}

@test "a few windows give no edges, and say so" {
	head -n 4 "$data/mediator.csv" >short.csv
	run -0 --separate-stderr causalperf graph short.csv --format json
	json_holds "$output" '.edges == [] and .warnings[0].code == "graph-too-few-windows"'
}
