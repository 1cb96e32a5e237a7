#!/usr/bin/env bats

load common
load lttng
load calls

teardown() {
	stop_daemon
}

# windows FOLDER FUNCTION ARGUMENT...: eight windows. The function gets a size that varies, first.
windows() {
	local size
	for size in 10 14 11 17 12 15 13 16; do
		echo "[ $("$2" $size "${@:3}") ]"
	done | write_calls "$1"
}

relate_json() {
	json=$(causalperf relate --good good --bad bad --format json "$@" 2>/dev/null)
}

# load_file SIZE ALLOCATIONS [ROW_NS]: 0xa calls 0xb, which calls 0xc for each row.
load_file() {
	echo "+a +b $(repeat "$1" "+c .${3:-0} $(repeat "$2" '+d alloc,size=8 -d') -c") -b -a"
}

@test "the caller whose calls changed is blamed, not those above or below it" {
	windows good load_file 3
	windows bad load_file 41
	relate_json --symptom alloc
	json_holds "$json" '.causes | length == 1'
	json_holds "$json" '.causes[0] | [.from, .to, .good, .bad, .share] == ["0xc", "0xd", 3, 41, 1]'
	json_holds "$json" '.causes[0].callers == ["0xb", "0xa"]'
	json_holds "$json" '.profile_difference[0].function == "0xd"'
	run -0 causalperf relate --good good --bad bad --symptom 0xd
	contains "$output" "\`0xc\` now calls \`0xd\` 41 times per call, up from 3; that is 100% of the extra calls"
}

@test "time is the default symptom, and a function's own time is a relation" {
	windows good load_file 1 100
	windows bad load_file 1 900
	relate_json
	json_holds "$json" '[.causes[] | [.kind, .function, .good, .bad]] == [["own", "0xc", 120, 920]]'
}

# busy_caller SIZE OWN_NS CALLS: an event costs 200 ns, and 0xb computes for OWN_NS beside its calls.
busy_caller() {
	echo "+a .190 $(repeat "$1" "+b .190 .$2 $(repeat "$3" '+c .190 -c .190') -b .190") -a"
}

@test "the tracer's cost does not dilute a function's own time" {
	windows good busy_caller 100 10
	windows bad busy_caller 500 10
	relate_json
	json_holds "$json" '[.causes[] | [.function, .good, .bad, .tracer.bad]] == [["0xb", 2300, 2700, 2200]]'
	run -0 causalperf relate --good good --bad bad
	contains "$(xargs -0 <<<"$output" | tr -s ' \n' ' ')" \
		"\`0xb\` itself or its untraced callees now take 500 ns per call, up from 100 ns"
	contains "$output" "To see inside \`0xb\`"
}

@test "the tracer's cost of more calls is not their caller's own time" {
	windows good busy_caller 100 2
	windows bad busy_caller 100 10
	relate_json
	json_holds "$json" '[.causes[] | [.kind, .to]] == [["calls", "0xc"]]'
}

@test "when nothing passes, the best candidates are shown as such" {
	windows good busy_caller 1000 2
	windows bad busy_caller 1200 2
	relate_json
	json_holds "$json" '.causes == [] and [.candidates[].function] == ["0xb"]'
	run -0 causalperf relate --good good --bad bad
	contains "$output" "may be noise"
}

@test "good against good reports nothing" {
	windows good load_file 3
	cp -r good bad
	relate_json
	json_holds "$json" '.causes == [] and .stopped == [] and .candidates == []'
}

@test "a larger input is not blamed where its size is declared" {
	sized() {
		local size
		for size in "${@:2}"; do
			echo "[@rows=$size $(load_file "$size" 2) ]"
		done | write_calls "$1"
	}
	sized good 10 14 11 17 12 15 13 16
	sized bad 30 34 31 37 32 35 33 36
	relate_json
	json_holds "$json" '.causes == []'
	relate_json --ignore rows
	json_holds "$json" '.causes[0] | .from == "0xb" and .to == "0xc"'
}

@test "a smaller batch is charged only what it adds" {
	batches() {
		echo "+a $(repeat $(($1 * 8 / $2)) "+b .500 $(repeat "$2" '+c -c') -b") -a"
	}
	for size in 10 10 10 10 10 10; do echo "[ $(batches $size 8) ]"; done | write_calls good
	for size in 10 10 10 10 10 10; do echo "[ $(batches $size 1) ]"; done | write_calls bad
	relate_json
	json_holds "$json" '.causes[0] | .to == "0xb" and .good == 10 and .bad == 80'
	json_holds "$json" '.causes[0].impact == 70 * 510'
}

@test "a dispatcher that a callback passes through again is not blamed" {
	dispatch() {
		echo "+a +b +c $(repeat $(($1 * $2)) '+a +b +d .100 -d -b -a') -c -b -a"
	}
	windows good dispatch 1
	windows bad dispatch 3
	relate_json
	json_holds "$json" '.causes[0].to == "0xa" and all(.causes[]; .function == "0xc")'
}

@test "a renamed function is no cause" {
	under() {
		echo "+a $(repeat "$1" "+$2 .100 -$2") -a"
	}
	windows good under b
	windows bad under c
	relate_json
	json_holds "$json" '.causes == []'
}

@test "a free that stops is found through the pointer, and traced up to the call that stopped" {
	cycle() {
		local pointer
		echo +a
		for ((pointer = 1; pointer <= $1; pointer++)); do
			echo "+b take,ptr=$pointer -b +c"
			[[ $2 == leaks ]] || echo "+d +e give,ptr=$pointer -e -d"
			echo -c
		done
		echo -a
	}
	windows good cycle frees
	windows bad cycle leaks
	relate_json --symptom take --key ptr
	json_holds "$json" '.causes[0] | [.direction, .from, .to, .bad, .share] == ["backward", "0xc", "0xd", 0, 1]'
	json_holds "$json" '.causes[0].broken | [.function, .to, .good] == ["0xb", "app:give", 1]'
	relate_json
	json_holds "$json" '.causes == [] and .stopped[0].to == "0xd"'
}

@test "a key carries the blame to the thread that made the requests" {
	serve() {
		local request
		for ((request = 0; request < $1; request++)); do
			echo "/1 +a $(for ((copy = 0; copy < $2; copy++)); do echo "send,id=$request$copy"; done) -a /2"
			for ((copy = 0; copy < $2; copy++)); do
				echo "+b receive,request=$request$copy -b +c write -c"
			done
		done | sed 's/=0/=9/g'
	}
	windows good serve 1
	windows bad serve 3
	relate_json --symptom write --key id,request
	json_holds "$json" '[.causes[] | [.from, .to, .good, .bad]] == [["0xa", "app:send", 1, 3]]'
	relate_json --symptom write
	json_holds "$json" '.causes[0].from == null'
}

@test "--weight adds up a field" {
	allocate() {
		echo "+a $(repeat "$1" "alloc,size=$2") -a"
	}
	windows good allocate 64
	windows bad allocate 4096
	relate_json --symptom alloc --weight size
	json_holds "$json" '.causes[0] | .good == 64 and .bad == 4096'
}

@test "one unmarked run a side shows gross changes, with a warning" {
	load_file 20 3 | write_calls good
	load_file 20 9 | write_calls bad
	relate_json
	json_holds "$json" '.causes[0].from == "0xc" and any(.warnings[]; .code == "uncalibrated")'
}

@test "the sink gives what the command gives" {
	needs babeltrace2
	windows good load_file 3
	windows bad load_file 5
	relate_json
	run -0 --separate-stderr babeltrace2 bad -c sink.causalperf.relate -p 'good="good",format=json'
	equals "$output" "$json"
}

@test "mistakes get a message" {
	windows good load_file 3
	run -1 causalperf relate --good good --bad good --symptom app:aloc
	contains "$output" 'Did you mean "app:alloc"'
	run -2 causalperf relate good
	contains "$output" "Say which windows are good"
	run -2 causalperf relate --good good --bad good --weight size
	causalperf table good --output good.csv
	run -1 causalperf relate --good good.csv --bad good
	contains "$output" "not a table"
}

@test "two real builds match by name, and the site that changed is named" {
	start_daemon
	build_rows old -finstrument-functions -O0
	build_rows new -finstrument-functions
	record_rows good old 6 3
	record_rows bad new 6 41
	relate_json --symptom copy_cell
	line=$(grep -n "site that changes" "$CP_SRCDIR/tests/programs/rows.c" | cut -d: -f1)
	json_holds "$json" '.causes[0] | [.from, .to, .good, .bad] == ["parse_row", "copy_cell", 3, 41]'
	json_holds "$json" ".causes[0] | (.file | endswith(\"rows.c\")) and .line == $line"
}

@test "time in a callee that is not traced is not called the caller's own, and that callee is named" {
	start_daemon
	build_rows rows -finstrument-functions -finstrument-functions-exclude-function-list=copy_cell
	record_rows good rows 6 1
	record_rows bad rows 6 200000
	relate_json
	json_holds "$json" '.causes[0] | .function == "parse_row" and .untraced_callees == ["copy_cell"]'
	run -0 causalperf relate --good good --bad bad
	contains "$output" "\`parse_row\` itself or its untraced callees"
	contains "$output" "trace copy_cell next"
}
