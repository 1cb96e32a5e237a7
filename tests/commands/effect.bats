#!/usr/bin/env bats
# `causalperf effect`. tests/unit/effect.c holds the estimators against simulations.
# shellcheck disable=SC2016

load common

# textbook FLAG...: the effect of t on y in the mediator table, with linear models.
textbook() {
	causalperf effect "$CP_SRCDIR/tests/data/graph/mediator.csv" --option t --minimize y \
		--set t=1 --versus t=0 --model linear \
		--graph 'z->t w->t t->m z->m t->y m->y z->y p->y' "$@"
}

# agrees ESTIMATOR EFFECT STANDARD_ERROR
agrees() {
	json_holds "$(textbook --estimator "$1" --format json)" \
		"(.effect - ($2) | fabs < 1e-5) and ((.high - .low) / 3.92 / $3 - 1 | fabs < 0.15)"
}

write_grid() {
	printf '%s\n' option.speed,option.load,metric.energy \
		slow,low,10 slow,mid,14 slow,high,21 fast,low,13 fast,mid,20 fast,high,24 >grid.csv
}

# write_runs [AWK]: 90 runs with options drawn at random. The awk text may change a row.
write_runs() {
	awk 'function draw() { seed = (seed * 16807) % 2147483647; return seed / 2147483647 }
	BEGIN {
		seed = 7
		print "window,option.cache,option.threads,option.mode,metric.ms"
		for (row = 0; row < 90; row++) {
			cache = draw() < 0.5 ? "on" : "off"
			threads = 1 + int(3 * draw())
			mode = draw() < 0.5 ? "a" : "b"
			ms = (cache == "on" ? 20 : 30) * (1 + 1 / threads) * (1 + draw() / 10)
			'"${1:-}"'
			print row "," cache "," threads "," mode "," ms
		}
	}' >runs.csv
}

# answers_as_rank OPTION VALUE VERDICT [FLAG...]
answers_as_rank() {
	local answer='{verdict, change_pct, low_pct, high_pct}' ranked asked

	ranked=$(causalperf rank runs.csv --minimize ms --format json "${@:4}" | jq --arg option "$1" \
		--arg value "$2" ".objectives[0].settings[] | select(.option == \$option and .value == \$value) | $answer")
	asked=$(causalperf effect runs.csv --minimize ms --format json --set "$1=$2" "${@:4}" | jq "$answer")
	equals "$asked" "$ranked"
	json_holds "$asked" ".verdict == \"$3\""
}

@test "each estimator gives rank's figures, interval and verdict" {
	write_runs
	for estimator in auto ipw aipw; do
		answers_as_rank cache on better --estimator $estimator
	done
	echo 'cache=on threads=3 versus cache=off threads=1' >query.txt
	equals "$(causalperf rank runs.csv --minimize ms --queries query.txt --format json |
		jq '.objectives[0].queries[0] | [.verdict, .change, .low, .high]')" \
		"$(causalperf effect runs.csv --minimize ms --set 'cache=on threads=3' \
			--versus 'cache=off threads=1' --format json | jq '[.verdict, .effect, .low, .high]')"
}

@test "it agrees with rank on a tiny effect, a gap, blocks under drift and a quantity" {
	write_runs 'ms = (mode == "a" ? 100 : 100.8) + draw() / 10'
	answers_as_rank mode a unclear
	answers_as_rank mode a better --min-change 0.1
	write_runs 'if (cache == "on" && threads == 3) cache = "off"'
	answers_as_rank cache on unsupported
	write_runs 'mode = int(row / 23) % 2 ? "a" : "b"; ms *= 1 + row / 150'
	answers_as_rank mode a unsupported
	write_runs 'threads = row * 7 % 90; ms += threads'
	answers_as_rank threads 9 better
}

@test "linear models give statsmodels' estimates and standard errors" {
	agrees ipw -4.0080755808 0.2651
	agrees gformula -3.97604840406 0.251
	agrees aipw -3.97731999111 0.263
	agrees eff-aipw -4.05714661065 0.122
}

@test "the text gives the verdict, the split and the assumptions" {
	run -0 textbook --through m
	[ "${lines[0]}" = 't=1 is better than t=0: mean y 96 against 100.' ]
	contains "$output" 'through m'
	contains "$output" 'Assumed: The graph is right'
}

@test "a full grid of single runs gives the paired t interval" {
	write_grid
	run -0 causalperf effect grid.csv --minimize energy --set speed=fast --versus speed=slow --format json
	# The differences are 3, 6 and 3: mean 4, standard error 1, and t is 4.3027 for two degrees.
	json_holds "$output" '.effect == 4 and (.high - 8.3027 | fabs < 1e-3) and .verdict == "unclear"'
}

@test "two single runs give no interval" {
	write_grid
	run -0 causalperf effect grid.csv --minimize energy --set speed=fast --versus 'speed=slow load=mid' \
		--format json
	json_holds "$output" '.effect == 6 and .low == null and .high == null and .verdict == "unclear"'
}

@test "what the data cannot say is a result" {
	write_grid
	run -0 causalperf effect grid.csv --minimize energy --set speed=turbo --format json
	json_holds "$output" '.verdict == "unsupported" and .effect == null and (.reason | test("fast and slow"))'
	run -0 causalperf effect grid.csv --minimize energy --set speed=fast \
		--graph 'speed->energy speed<->energy load'
	contains "$output" 'Hidden common causes tie speed to energy'
}

@test "an event is adjusted for its causes, and the assumptions are stated" {
	run -0 causalperf effect "$CP_SRCDIR/tests/data/graph/mediator.csv" --option t --fixed z,w,p \
		--minimize y --set m=2 --versus m=0 --model linear --format json
	json_holds "$output" '.low < -3 and .high > -3 and .high - .low < 0.4 and .estimator == "dose"
		and any(.assumptions[]; test("m is a cause and not a symptom"))'
}

@test "the sink and the command agree on a trace" {
	causalperf effect "$CP_SRCDIR/traces/sqlite" --set synchronous=off --estimator ipw --model linear >command.txt
	babeltrace2 "$CP_SRCDIR/traces/sqlite" -c sink.causalperf.effect \
		-p 'set="synchronous=off",estimator=ipw,model=linear' >sink.txt
	same_files command.txt sink.txt
	contains "$(<sink.txt)" 'what was recorded: mean cpu_ms'
}

@test "queries that make no sense are refused" {
	write_grid
	run -2 causalperf effect grid.csv --minimize energy
	contains "$output" --set
	run -2 causalperf effect grid.csv --minimize energy --set energy=3
	contains "$output" 'is the objective'
	run -2 causalperf effect grid.csv --minimize energy --set 'speed=fast load=low' --versus speed=slow
	contains "$output" 'Give "load" a value'
	run ! causalperf effect grid.csv --minimize energy --set speed=fast --graph 'heat->speed->energy'
	contains "$output" 'write a hidden cause as a<->b'
}
