#!/bin/bash
# record.sh FOLDER: records the demo, working in the current folder, which should be on a disk.
# Needs libsqlite3-dev, and for the kernel's tracepoints root or CAP_PERFMON. The bundled trace is
# the files of FOLDER/trace-1/ust/uid/*/64-bit.
set -euo pipefail
top=$(dirname "$0")/../../..

# shellcheck disable=SC2046
cc -O2 -I"$top" "$top/traces/sqlite/recipe/workload.c" -o workload \
	$(pkg-config --cflags --libs sqlite3 lttng-ust)

# With one connection, busy_timeout cannot matter: it is the placebo.
causalperf record --output "$1" --runs 216 --minimize cpu_ms \
	--vary page_size=4096,16384 --vary synchronous=off,normal,full \
	--vary journal_mode=delete,wal,memory --vary cache_size=10,2000 \
	--vary batch=100,500,2000 --vary busy_timeout=5,60 --vary @rows=1000,1500,2000 \
	--kernel-events sched_switch,block_bio_queue,kmem_mm_page_alloc --syscalls fdatasync \
	-- ./workload '{rows}' '{batch}' 'PRAGMA page_size={page_size}; PRAGMA synchronous={synchronous};
		PRAGMA journal_mode={journal_mode}; PRAGMA cache_size={cache_size};
		PRAGMA busy_timeout={busy_timeout}'
