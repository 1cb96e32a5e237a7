#!/usr/bin/env bats
# The commands of docs/postgresql.md, with fewer and shorter runs, as an ordinary user.

load common
load lttng
load runs

teardown() {
	[[ ! -e data/postmaster.pid ]] || kill -QUIT "$(head -1 data/postmaster.pid)"
}

@test "the PostgreSQL tutorial runs as written, and measures the server" {
	[[ -x $(pg_config --bindir 2>/dev/null)/postgres ]] || skip "postgresql is not installed"
	allow_tracing
	contains "$(causalperf record --help)" --server
	# Any of these could lead the client to another server.
	unset "${!PG@}"
	awk '/^```/ { inside = $0 == "```sh"; next } inside' "$CP_SRCDIR/docs/postgresql.md" |
		sed -E 's/--runs [0-9]+/--runs 8 --warm-up-runs 0/; s/--transactions [0-9]+/--transactions 40/
			s/--budget [0-9]+/--budget 6/; s/^initdb/& --no-sync/' >tutorial
	run -0 unprivileged env LC_ALL=C bash -e tutorial 3>&-
	contains "$output" "Changes are from buffers=128MB commit=on work_mem=4MB"
	equals "$(cells status | tally) $(cells status tuned/runs.csv | sort --unique)" "0:8 0"
	equals "$(cells metric.tps | awk '{ print ($1 > 0) }' | tally)" 1:8
	[[ ! -e data/postmaster.pid ]]
	[[ -r /proc/self/io ]] || return 0
	# A synchronous commit is a write by a backend, which has ended by the time that it is counted.
	equals "$(paste <(cells option.commit) <(cells counter.server.write-calls) |
		awk '$1 == "on" { print ($2 >= 40) }' | sort --unique)" 1
}
