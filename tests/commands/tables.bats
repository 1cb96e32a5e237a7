#!/usr/bin/env bats
# Tables as inputs. tests/unit/tables.c has the many spellings of one table.

load common

@test "a table of version 1 reads back byte for byte" {
	causalperf table "$CP_SRCDIR/tests/data/table-version-1.csv" >again.csv
	cmp again.csv "$CP_SRCDIR/tests/data/table-version-1.csv"
}

@test "tables merge by column name, in any locale" {
	printf 'option.threads,metric.ms,count.read\n1,2.5,7\n' >monday.csv
	printf 'ms;threads\r\n1,25;2\r\n' >tuesday.csv
	LC_ALL=de_DE.UTF-8 run -0 --separate-stderr causalperf table monday.csv tuesday.csv
	[ "$output" = $'table_version,option.threads,metric.ms,count.read\n1,1,2.5,7\n1,2,1.25,0' ]
}

@test "a table of 2,500 columns is read whole" {
	{
		seq --separator=, --format='event%g' 2500
		seq --separator=, 2500
	} >wide.csv
	run -0 causalperf table wide.csv
	[[ ${lines[0]} == *,event2499,event2500 && ${lines[1]} == *,2499,2500 ]]
}

@test "a file past the size limit is refused unread" {
	printf 'a,b\n1,2\n' >huge.csv
	truncate --size=2G huge.csv
	run -1 causalperf table huge.csv
	contains "$output" "huge.csv is over 1 GiB"
}

@test "the output of perf stat becomes a row per run" {
	needs perf
	perf stat -e page-faults true 2>/dev/null || skip "perf may not count here"
	for size in 1 64; do
		echo "# size=$size" >>counts.csv
		perf stat -x, --append -o counts.csv -e duration_time,page-faults \
			dd if=/dev/zero of=/dev/null bs="${size}M" count=1 status=none
	done
	run -0 causalperf table counts.csv
	contains "${lines[0]}" "table_version,option.size,metric.duration_ns,count.page-faults"
	[[ ${#lines[@]} == 3 && ${lines[2]} =~ ^1,64,[0-9]+,[0-9]+$ ]]
}
