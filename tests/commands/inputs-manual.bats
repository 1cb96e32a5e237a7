#!/usr/bin/env bats
# The worked examples of docs/inputs.md print what the page says.

load common

@test "each example in the manual of inputs gives the output shown" {
	"$CP_SRCDIR/traces/examples/write.sh" .
	awk '/^```/ { inside = $0 == "```console"; next } inside' "$CP_SRCDIR/docs/inputs.md" >expected
	(($(grep -c '^\$ ' expected) >= 14))
	sed -n 's/^\$ //p' expected | while read -r command; do
		echo "\$ $command"
		# Babeltrace 2.0's CTF source never frees the event in which a stream breaks off.
		[[ $command != *--partial* ]] || export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
		eval "{ $command; }" 2>warnings </dev/null || true
		cat warnings
	done >actual
	same_files expected actual
}
