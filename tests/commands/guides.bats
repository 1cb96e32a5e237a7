#!/usr/bin/env bats
# The commands of the README and the guides run as they are written, and the manual's links hold.

load common

pages=("$CP_SRCDIR/README.md" "$CP_SRCDIR"/docs/guide-*.md)

setup() {
	enter_scratch_folder
	ln -s "$CP_SRCDIR/examples" "$CP_SRCDIR/traces" .
}

# blocks LANGUAGE PAGE...
blocks() {
	awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside' "${@:2}"
}

commands() {
	blocks console "$@" | sed -n 's/^\$ //p'
}

# follow GUIDE: runs its commands, and prints what they say and how each one fails.
follow() {
	commands "$CP_SRCDIR/docs/guide-$1.md" | while read -r command; do
		eval "$command" </dev/null || echo "exit status $?"
	done
}

@test "each example on a bundled trace prints the lines that are shown" {
	commands "${pages[@]}" | grep traces/ | sort -u >bundled
	(($(wc -l <bundled) >= 3))
	while read -r command; do
		eval "$command" </dev/null >actual
		blocks console "${pages[@]}" |
			awk -v wanted="\$ $command" '/^\$ / { is_it = $0 == wanted; next } is_it' >shown
		[[ -s shown ]]
		equals "missing: $(grep -vxFf actual shown)" "missing: "
	done <bundled
	# The guides' tests below then cover the README.
	equals "only in the README: $(commands "${pages[0]}" | grep -v traces/ | grep -vxFf <(commands "${pages[@]:1}"))" \
		"only in the README: "
}

@test "the guide to settings finds that the output should be buffered" {
	needs cc
	said=$(follow settings)
	lacks "$said" "exit status"
	contains "$said" "output line -> block"
	grep -E "better +output=block" <<<"$said"
}

@test "the guide to regressions names the function, and its gate fails the build" {
	needs cc
	said=$(follow regressions)
	contains "$said" "Regression: cpu_ms"
	contains "$said" "\`checksum\`"
	contains "$said" "exit status 3"
	GITHUB_STEP_SUMMARY=summary.md run -3 bash -ec "$(blocks sh "$CP_SRCDIR/docs/guide-regressions.md")"
	contains "$(<summary.md)" checksum
}

@test "the guide to tuning finds a gain, and draws it" {
	needs cc
	said=$(follow tuning)
	lacks "$said" "exit status"
	contains "$said" "output=line -> block"
	contains "$(<tuned.html)" "<svg"
}

@test "each link of the manual leads to a page and a heading, and each subcommand has its mention" {
	cd "$CP_SRCDIR"
	subcommands=$(causalperf --help | awk '/^  [a-z]/ { print $1 }')
	contains "$subcommands" rank
	for name in $subcommands; do
		grep -qE "causalperf $name|\`$name\`" README.md docs/*.md
	done
	for page in README.md docs/*.md; do
		grep -oE '\]\([^):]+\)' "$page" | tr -d '()]' | while IFS='#' read -r file heading; do
			target=$(dirname "$page")/${file:-${page##*/}}
			[[ -e $target ]] || echo "$page: $file"
			[[ -z $heading ]] || sed -n 's/^#* //p' "$target" | tr -cd '[:alnum:] \n_-' |
				tr '[:upper:] ' '[:lower:]-' | grep -xF -- "$heading" >/dev/null || echo "$page: $file#$heading"
		done
	done >"$BATS_TEST_TMPDIR/broken"
	equals "broken: $(<"$BATS_TEST_TMPDIR/broken")" "broken: "
}
