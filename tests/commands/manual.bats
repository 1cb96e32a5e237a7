# The man pages and the completion, against what the program and the plugin say of themselves.
# shellcheck disable=SC2154

load common
load runs

bash_completion=/usr/share/bash-completion/bash_completion

subcommands() {
	causalperf --help | awk '/^  [a-z]/ { print $1 }'
}

# shown PAGE: as a reader sees it, without bold.
shown() {
	mandoc -T utf8 -O width=1000 "$CP_BUILDDIR/manual/$1" | sed 's/.\x08//g'
}

# has_all_words HELP PAGE: every word of the help, but for its headings, is in the page.
has_all_words() {
	local missing
	missing=$(LC_ALL=C comm -23 <(sed '1d; /^Flags:$/d; /^Parameters:$/d' <<<"$1" | words) <(shown "$2" | words))
	equals "$2 lacks: $missing" "$2 lacks: "
}

words() {
	tr -d '`' | tr -s ' ' '\n' | grep . | LC_ALL=C sort -u
}

# completions LINE: what Tab offers at the end of that line, sorted.
completions() {
	bash --norc -c '
		source "$1" && source "$CP_BUILDDIR/manual/completions/causalperf"
		compopt() { :; }
		COMP_LINE=$2 COMP_POINT=${#2}
		read -ra COMP_WORDS <<<"${2//=/ = }"
		[[ $2 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_causalperf
		printf "%s\n" "${COMPREPLY[@]}"' bash "$bash_completion" "$1" | sort -u | paste -sd' '
}

@test "every page is valid, and refers only to pages of ours that exist" {
	needs mandoc
	cd "$CP_BUILDDIR/manual"
	mandoc -T lint -W warning man[17]/* man3/causalperf-mark.3
	for page in man[17]/* man3/causalperf-mark.3; do shown "$page"; done |
		grep -oE '[a-z0-9.-]*causalperf[a-z.-]*\([137]\)' | sort -u >"$BATS_TEST_TMPDIR/named"
	equals "$(sed -E 's/(.*)\((.)\)/man\2\/\1.\2/' "$BATS_TEST_TMPDIR/named" | sort | xargs)" \
		"$(printf '%s\n' man[17]/* man3/causalperf-mark.3 | sort | xargs)"
}

@test "each subcommand's page says all that its help does" {
	needs mandoc
	for name in $(subcommands); do
		has_all_words "$(causalperf "$name" --help)" "man1/causalperf-$name.1"
	done
	contains "$(shown man1/causalperf-record.1)" "gzip -c '-{level}' FILE"
}

@test "each component class has a page, with its parameters and no flag of the command's" {
	needs mandoc
	classes=$(babeltrace2 list-plugins | grep -oE '(sink|source)\.causalperf\.[a-z]+')
	[ "$(wc -l <<<"$classes")" -ge 4 ]
	for class in $classes; do
		has_all_words "$(babeltrace2 help "$class" | sed -n '/^Parameters:/,$p')" \
			"man7/babeltrace2-$class.7"
	done
	lacks "$(shown man7/babeltrace2-sink.causalperf.table.7)" slurm=
}

@test "each function that the marker library exports has its page" {
	needs mandoc nm
	functions=$(nm --dynamic --defined-only "$CP_BUILDDIR/.libs/libcausalperf-mark.so" |
		grep -oE 'T causalperf_[a-z_]+' | cut -c3-)
	contains "$functions" causalperf_begin
	for name in $functions; do
		equals "$(<"$CP_BUILDDIR/manual/man3/$name.3")" ".so man3/causalperf-mark.3"
		shown man3/causalperf-mark.3 | grep -E "^ +[a-z0-9_]+ $name\("
	done
}

@test "Tab completes subcommands, flags, choices, files and the command to record" {
	[[ -e $bash_completion ]] || skip "bash-completion is not installed"
	mkdir trace
	touch table.csv
	equals "$(completions 'causalperf ran')" rank
	equals "$(completions 'causalperf help ')" "$(subcommands | sort | xargs)"
	equals "$(completions 'causalperf rank --m')" \
		"$(causalperf rank --help | grep -oE '^  --m[a-z-]+' | sort | xargs)"
	equals "$(completions 'causalperf graph --method ')" "fci notears order"
	equals "$(completions 'causalperf rank --format=j')" json
	equals "$(completions 'causalperf table --rate ')" second
	[[ -z $(completions 'causalperf table --jobs ') ]]
	equals "$(completions 'causalperf table --per-trace t')" "table.csv trace"
	equals "$(completions 'causalperf table -o t')" "table.csv trace"
	equals "$(completions 'causalperf record --output t')" trace
	equals "$(completions 'causalperf record --runs 9 -- causalperf ran')" rank
	equals "$(completions 'causalperf mark ')" "begin counter describe end metric"
	equals "$(completions 'causalperf nonsense ')" --help
}
