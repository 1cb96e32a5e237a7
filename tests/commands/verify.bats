#!/usr/bin/env bats

load common

@test "verify calls a change too small to matter where rank does" {
	local ranked verdicts='[.objectives[0].settings[:2][] | [.set.cost // .value, .verdict]]'
	{
		echo option.cost,metric.time
		for _ in 1 2 3 4 5 6; do printf '%s\n' 1000,1000 996,996 800,800; done
	} >study.csv
	ranked=$(causalperf rank study.csv --minimize time --baseline cost=1000 --format json)
	json_holds "$ranked" "$verdicts"' == [["800", "better"], ["996", "unclear"]]'
	run -0 --separate-stderr causalperf verify study.csv --minimize time --baseline cost=1000 --no-trace --rounds 2 \
		--format json -- echo causalperf: metric 'time={cost}'
	json_holds "$output" "$verdicts"' == [["800", "better"], ["996", "unclear"]]'
	json_holds "$output" '[.objectives[0].settings[].measured.change_pct] == [-20, -0.4]'
}
