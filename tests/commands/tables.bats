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

# 72 runs in which ref=1 and no_cabac=1 are fast; `reads` follows ref, and two columns are idle.
one_hot_table() {
	echo "window,no_cabac,ref_1,ref_5,ref_9,reads,same,constant,seconds"
	awk 'BEGIN {
		for (run = 1; run <= 72; run++) {
			ref = run % 3
			off = int(run / 3) % 2
			reads = 1000 * (ref + 1) + run * 37 % 101
			printf "%d,%d,%d,%d,%d,%d,%d,7,%.3f\n", run, off, ref == 0, ref == 1, ref == 2,
				reads, reads, reads / 100 - 2 * off + run * 13 % 17 / 50
		}
	}'
}

# The settings of a ranking, as "ref=1 better -52".
ranking_of() {
	causalperf rank "$1" --option no_cabac,ref_1,ref_5,ref_9 --minimize seconds --format json |
		jq -r '.objectives[0].settings[] | "\(.option)=\(.value) \(.verdict) \(.change_pct | round)"'
}

@test "a one-hot group is ranked as one option" {
	one_hot_table >runs.csv
	run -0 --separate-stderr ranking_of runs.csv
	[[ ${lines[0]} == "ref=1 better -5"? && $output != *ref_* ]]
}

@test "a spreadsheet's copy, sorted otherwise and in other units, ranks as the clean table" {
	one_hot_table >clean.csv
	{
		printf '\xef\xbb\xbfEncoding times\r\n\r\n'
		{
			sed -n 1p clean.csv
			sed 1d clean.csv | sort -t, -k6,6n | awk -F, -v OFS=, '{ $9 = sprintf("%.5f", $9 / 100) } 1'
		} | awk -F, '{ for (cell = NF; cell > 0; cell--) printf "%s%s", $cell, (cell > 1 ? ";" : "\r\n") }' |
			tr . ,
	} >saved.csv
	ranking_of clean.csv >expected
	[ "$(wc -l <expected)" = 5 ]
	ranking_of saved.csv | diff expected -
}
