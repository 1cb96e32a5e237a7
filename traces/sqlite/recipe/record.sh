#!/bin/bash
# record.sh FOLDER: records the demo trace into a new folder. Needs libsqlite3-dev and a daemon.
set -euo pipefail
top=$(dirname "$0")/../../..

# shellcheck disable=SC2046
cc -O2 -I"$top" "$top/traces/sqlite/recipe/workload.c" -o workload \
	$(pkg-config --cflags --libs sqlite3 lttng-ust)

pick() {
	shuf --head-count=1 --echo "$@"
}

lttng create demo --output="$1"
lttng enable-event --userspace 'causalperf:*,sqlite_vfs:*'
lttng start
causalperf mark describe minimize=cpu_ms
for ((id = 1; id <= 160; id++)); do
	rows=$(pick 1000 1500 2000) batch=$(pick 100 500 2000)
	pragmas=("page_size=$(pick 4096 16384)" "synchronous=$(pick off normal full)"
		"journal_mode=$(pick delete wal memory)" "cache_size=$(pick 10 2000)"
		"busy_timeout=$(pick 5 60)")
	causalperf mark begin "id=$id" "${pragmas[@]}" "batch=$batch" "@rows=$rows"
	metric=$(./workload "$rows" "$batch" "$(printf 'PRAGMA %s;' "${pragmas[@]}")")
	causalperf mark metric "id=$id" "${metric##* }"
	causalperf mark end "id=$id"
done
lttng destroy demo
