#!/bin/bash
# run.sh TARGET SECONDS: builds a fuzz target with clang, ASan and UBSan under ./fuzz, and runs it.
# An input that fails is left in ./fuzz; once it is fixed, keep it in tests/fuzz/corpus/TARGET.
set -euo pipefail

target=$1
seconds=$2
top=$(cd "$(dirname "$0")/../.." && pwd)
sources=("$top"/base/{advice,config,error,quantity,text,warnings}.c)
packages=(glib-2.0)
max_length=4096
# For files that also call the rest of the engine, though not while they parse.
in_part=(-no-pie "-Wl,--unresolved-symbols=ignore-in-object-files")

case $target in
table)
	sources+=("$top"/table/*.c "$top"/table/import/*.c "$top"/base/json.c -lcsv "${in_part[@]}")
	packages+=(gsl jansson)
	;;
typed)
	sources+=("$top"/table/{cells,decode,foreign,grid,kind,layout,numerals,records,summaries,table,typed}.c -lcsv)
	sources+=("$top"/analysis/rank/{queries,results}.c "$top"/cli/study-file.c "$top"/base/json.c)
	sources+=("$top"/jobs/parameters/{ranges,settings}.c "$top"/sink/{label,window-set}.c)
	sources+=("$top"/analysis/causal/{estimate,exceptions}.c)
	sources+=("$top"/lttng-sessions/template.c "${in_part[@]}")
	packages+=(gsl jansson)
	;;
chrome)
	sources+=("$top"/source/{bytes,event-class,fields,file,record}.c "$top"/base/{heap,progress}.c "$top"/source/chrome/*.c)
	packages+=(libtraceevent yajl)
	;;
marker) sources+=("$top"/base/marker.c) ;;
graph) sources+=("$top"/analysis/causal/graph/{graph,parse}.c) ;;
experiment)
	sources+=("$top"/base/{numerics,range,space,space-solver}.c "$top"/lttng-sessions/template.c)
	packages+=(gsl openblas)
	;;
perf)
	sources+=("$top"/source/{bytes,event-class,fields,file,formats,record}.c "$top"/base/heap.c "$top"/source/perf/*.c)
	packages+=(libtraceevent libzstd)
	max_length=16384
	;;
stacks)
	sources+=("$top"/source/{bytes,event-class,fields,file,formats,record,folded/folded}.c "$top"/base/{heap,write}.c)
	sources+=("$top"/source/perf/*.c "$top"/sink/calls/{binaries,binary}.c)
	sources+=("$top"/sink/samples/{inlines,names,places,resolver,symbol-list,unwind}.c)
	packages+=(libtraceevent libzstd libdw libelf)
	max_length=16384
	;;
folded)
	sources+=("$top"/source/{bytes.c,folded/folded.c} "$top"/sink/calls/{binary,tree}.c)
	sources+=("$top"/sink/samples/{names,store}.c)
	packages+=(libdw libelf)
	;;
tsdl | ctf2 | ctf)
	sources+=("$top"/source/{bytes,environment,event-class,record}.c "$top"/source/ctf/*.c)
	packages+=(jansson)
	max_length=16384
	;;
ftrace)
	sources+=("$top"/source/{bytes,formats}.c "$top"/source/ftrace/header.c)
	max_length=32768
	;;
*)
	echo "There is no fuzz target \"$target\"." >&2
	exit 2
	;;
esac

read -ra flags < <(pkg-config --cflags --libs "${packages[@]}")
mkdir -p "fuzz/$target-corpus"
"${CLANG:-clang}" -std=gnu11 -D_GNU_SOURCE -I"$top" -g -O1 -fno-sanitize-recover=all \
	-fsanitize=fuzzer,address,undefined -o "fuzz/$target" \
	"$top/tests/fuzz/$target.c" "${sources[@]}" "${flags[@]}" -lm

G_SLICE=always-malloc G_DEBUG=fatal-criticals "fuzz/$target" -max_total_time="$seconds" \
	-max_len="$max_length" -timeout=20 -use_value_profile=1 -artifact_prefix="fuzz/$target-" \
	"fuzz/$target-corpus" "$top/tests/fuzz/corpus/$target"
