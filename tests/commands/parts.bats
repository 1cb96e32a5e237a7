# `table --parts` and `--print-tasks`: the split of --slurm, with no scheduler or with another.
# shellcheck disable=SC2154

load common
load cluster

# same_as_local ARGUMENT...: tasks and their merge give a local run's table and warnings.
same_as_local() {
	causalperf table "$@" >local.csv 2>local.log
	causalperf table --print-tasks --tasks 3 "$@" >tasks
	while read -r task; do
		(cd / && sh -c "$task")
	done <tasks
	[ -z "$(causalperf table --print-tasks "$@")" ]
	causalperf table --parts causalperf-parts "$@" >merged.csv 2>merged.log
	same_files local.csv merged.csv
	grep -v 'parts already' merged.log | cmp - local.log
}

@test "merged parts are a local run's bytes, whatever the flags" {
	write_runs 5
	same_as_local traces/*
	[ "$(wc -l <tasks)" = 3 ]
	[ "$(wc -l <merged.csv)" = 31 ]
	contains "$(<merged.log)" lost
	same_as_local --sum 'app:read*.bytes' --rate second --warm-up 1 traces/*
	same_as_local --slice 2us traces/*
	same_as_local --per-trace traces/*
	same_as_local traces/1
}

@test "traces that ran together stay one input, and tables keep their place" {
	write_runs 3
	echo '201150 other:tick' | write-ctf beside-2
	causalperf table traces/3 >saved.csv
	same_as_local traces/1 saved.csv beside-2 traces/2
	[ "$(count_parts)" = 2 ]
	contains "$(<merged.csv)" count.other:tick
}

@test "every way into windows, and every kind of input, survives the split" {
	"$CP_SRCDIR/traces/examples/write.sh" .
	"$CP_BUILDDIR/tests/tools/write-perf" --requests=20 >perf.data
	for calls in 1 2; do
		write-ctf "calls-$calls" <<-END
			${calls}0 lttng_ust_cyg_profile:func_entry ctx.vtid=1 addr=0x${calls}0
			${calls}5 lttng_ust_cyg_profile:func_exit ctx.vtid=1 addr=0x${calls}0
		END
	done
	same_as_local marked kernel
	# Babeltrace 2.0's CTF source never frees the event in which a stream breaks off.
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 same_as_local --partial damaged
	same_as_local --begin-event web:request --end-event web:reply --match-by id --capture method server
	same_as_local --per-trace runs perf.data
	same_as_local --per-trace --functions calls-1 calls-2
	contains "$(<merged.csv)" ,calls.
}

@test "a folder of traces is one task, and the user is told" {
	write_runs 3
	run -0 --separate-stderr causalperf table --print-tasks traces
	[ "${#lines[@]}" = 1 ]
	contains "$(one_line "$stderr")" "The 3 traces count as one recording"
}

@test "names that a shell would act on stay text" {
	mkdir "it's \$(touch oops) *"
	cd "it's \$(touch oops) *"
	write_run 'a b;c' 1
	write_run $'-\xff\nd' 2
	same_as_local -- 'a b;c' $'-\xff\nd'
	[ -z "$(find "$BATS_TEST_TMPDIR" -name oops)" ]
}

@test "a part is made again only if it is damaged, or its input or label has changed" {
	write_runs 5
	causalperf table --per-trace --parts causalperf-parts traces/* >before.csv
	truncate --size=-1 "$(part_of traces/1)"
	rm -r traces/2
	write_run traces/2 7
	echo 'threads=4' >traces/3/.causalperf.config
	write_run traces/6 6

	run -0 bash -c 'causalperf table --per-trace --print-tasks traces/* | xargs -d "\n" -n1 sh -c'
	contains "$output" "has 2 of the 6 parts already"
	[ "$(grep '^Reading' <<<"$output" | sort | xargs)" = \
		"Reading traces/1 Reading traces/2 Reading traces/3 Reading traces/6" ]
	same_as_local --per-trace traces/*
}

@test "a file of windows that has changed makes every part again" {
	write_runs 1
	printf 'begin_ns,end_ns,option.a\n101000,102500,1\n' >windows.csv
	same_as_local --windows windows.csv traces/1
	printf 'begin_ns,end_ns,option.a\n101000,104500,2\n' >windows.csv
	same_as_local --windows windows.csv traces/1
	[ "$(count_parts)" = 2 ]
}

@test "a bad input fails its task and the merge, and costs no other part" {
	write_runs 3
	echo rubbish >traces/2/metadata
	run -1 sh -c "$(causalperf table --print-tasks --tasks 1 traces/*)"
	contains "$output" "Cannot read traces/2"
	[ "$(count_parts)" = 2 ]
	run -1 causalperf table --parts causalperf-parts --output all.csv traces/*
	contains "$output" "Cannot read traces/2"
	[ ! -e all.csv ]
}

@test "the recipes for GNU parallel work as documented" {
	needs parallel
	write_runs 4
	mkdir .parallel
	touch .parallel/will-cite
	causalperf table --print-tasks traces/* | parallel
	run -0 causalperf table --parts causalperf-parts --output all.csv traces/*
	contains "$output" "has 4 of the 4 parts already"
	causalperf table traces/* | same_files all.csv -

	printf 'vary = a=1,2\nruns = 6\nno-trace = yes\ncommand = true {a}\n' >study.conf
	parallel causalperf record --study study.conf --output study --shard '{}/2' ::: 1 2
	[ "$(causalperf table study | wc -l)" = 7 ]
}

@test "flags that would do nothing are refused, and so is a task that is not one" {
	write_runs 1
	run -2 causalperf table --tasks 2 traces/1
	run -2 causalperf table --sbatch=--time=1 traces/1
	run -2 causalperf table --slurm --print-tasks traces/1
	run -2 causalperf table --slurm --sbatch short traces/1
	run -2 causalperf table --task x.task traces/1
	run -2 causalperf record --output study --tasks 2 --vary a=1,2 -- true '{a}'
	run -2 causalperf record --output study --slurm --shard 1/2 --vary a=1,2 -- true '{a}'
	run -2 causalperf record --slurm --vary a=1,2 -- true '{a}'
	echo rubbish >x.task
	run -1 causalperf table --task x.task
	contains "$(one_line "$output")" "is not a task of this release"
	run -1 babeltrace2 traces/1 --component=sink.causalperf.table --params=slurm=yes
}

@test "without Slurm, --slurm says what it needs" {
	write_runs 1
	run -1 env PATH="$CP_BUILDDIR" causalperf table --slurm traces/1
	contains "$(one_line "$output")" "needs a machine with Slurm's commands"
}
