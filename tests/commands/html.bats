#!/usr/bin/env bats
# `--format html`, as headless Chromium lays it out.
# shellcheck disable=SC2016,SC2154

load common
load kernel
load calls
load results

# The browser is given no network, and it has no sandbox to make in a container or as root.
browse() {
	HOME=$BATS_FILE_TMPDIR timeout 300 chromium --headless --no-sandbox --disable-gpu \
		--user-data-dir="$BATS_FILE_TMPDIR/profile" --allow-file-access-from-files \
		--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "$@" 2>/dev/null
}

write_page() {
	causalperf "$1" --format html --output "$1.html" "${@:2}" 2>/dev/null || [[ $? == 3 ]]
}

write_text() {
	causalperf "$1" --output "$1.txt" "${@:2}" 2>"$1.warnings" || [[ $? == 3 ]]
}

# A ranking that has nothing to show, of a name that would turn its sentence around.
write_empty() {
	printf 'option.x,metric.a\342\200\256b\n' >empty.csv
	printf '%s\n' 1,5 1,6 1,5 1,7 1,6 1,5 1,6 2,4 >>empty.csv
	causalperf rank empty.csv --minimize $'a\342\200\256b' --format html >empty.html 2>/dev/null
}

# Its --output is a study. Once that is whole, each format only reads it.
write_tuned() {
	local format
	for format in text html; do
		# shellcheck disable=SC2016
		causalperf tune --no-trace --output tuned --budget 8 --minimize y --format "$format" \
			--vary "mode=safe,$MARKUP" -- sh -c 'echo causalperf: metric y=$((99 - ${#0}))' '{mode}' \
			>"tune.${format/text/txt}" 2>tune.warnings
	done
}

setup_file() {
	type -P jq >/dev/null || return 0
	cd "$BATS_FILE_TMPDIR" || return
	make_inputs
	each_analysis write_page
	each_analysis write_text
	write_empty
	write_tuned
	draw-html >busy.html
	crowded_table >crowded.csv
	for format in text html; do
		causalperf rank crowded.csv --minimize "time_ns,memory$MARKUP" --format "$format" \
			>"crowded.${format/text/txt}" 2>crowded.warnings
	done
	causalperf graph crowded.csv --format html >tangle.html 2>/dev/null
	if type -P chromium >/dev/null; then
		names=$(basename --suffix=.html ./*.html | paste -sd,)
		cp "$BATS_TEST_DIRNAME/inspect.html" inspect.htm
		browse --dump-dom "file://$PWD/inspect.htm?$names" |
			sed -n 's|.*<pre id="findings">\(.*\)</pre>.*|\1|p' >findings.json
	fi
}

setup() {
	needs jq
	cd "$BATS_FILE_TMPDIR" || return
}

# all_views CONDITION [SHOWN]: it holds of every page in every view.
all_views() {
	needs chromium
	json_holds "$(jq -c "[length, [.[] | select($1 | not) | {name, view, seen: (${2:-null})}]]" findings.json)" \
		'.[0] >= 48 and .[1] == []'
}

# page_holds NAME CONDITION: in each view, with $markup for the markup in names.
page_holds() {
	needs chromium
	json_holds "$(jq -c "map(select(.name == \"$1\"))" findings.json)" \
		"\"$MARKUP\" as \$markup | length == 3 and all($2)"
}

@test "a page needs nothing else, has no figure that is not a number, and is always the same" {
	[[ $(grep -l 'Made by causalperf' ./*.html | wc -l) == 17 ]]
	run -1 grep -Eil '<(script|link|img|iframe)|url\(|@import|https?:' ./*.html
	run -1 grep -Ewl -- '-?(nan|inf)|\(null\)' ./*.html
	causalperf rank good.csv --format html --jobs 1 2>/dev/null | cmp - rank.html
}

# words_of: a line for each paragraph or row of a page, as text without its plots.
words_of() {
	tr -d '\n' <"$1" | sed -E 's#</(p|h[123]|tr)>#\n#g; s#</t[dh]>#& #g; s/<[^>]*>//g' |
		sed "s/&lt;/</g; s/&gt;/>/g; s/&quot;/\"/g; s/&apos;/'/g; s/&#39;/'/g; s/&amp;/\\&/g" | squeeze
}

squeeze() {
	tr -d '`' | sed -E 's/ +/ /g; s/^ //; s/ $//; /^$/d'
}

@test "every sentence, row and warning of the text is in the page, with the same figures" {
	local text line words compared=0 missing=0
	for text in ./*.txt; do
		words=$(words_of "${text%.txt}.html")
		[[ -s $text ]]
		while IFS= read -r line; do
			[[ $words == *"$line"* ]] || { echo "$text: $line"; missing=$((missing + 1)); }
		done < <({ cat "$text"; grep '^Warning: ' "${text%.txt}.warnings"; } | squeeze)
		compared=$((compared + 1))
	done
	[[ $compared == 14 && $missing == 0 ]]
}

@test "only a format can mark code, whatever a name holds" {
	contains "$(<busy.html)" 'Only <code>this</code> is code, and not {that}, `that` or ?that? �.'
}

@test "a sink draws the same page as the command" {
	babeltrace2 server --component=sink.causalperf.waits --params='format=html' 2>/dev/null |
		sed 's/format=&quot;json&quot;/--format json/' | cmp - waits.html
}

@test "names that hold markup stay text" {
	all_views '(.links == 0 and (.tags | any(IN("img", "script", "style")) | not))' .tags
	for name in explain rank debug verify tune prune regress crowded; do
		page_holds "$name" '.text | contains($markup)'
	done
	page_holds graph 'any(.boxes[]; . == "sync" + $markup)'
	page_holds waits '.text | contains("<b>&amp;") and contains("mode=<i>")'
	page_holds model '.text | contains("<b>&amp;")'
	page_holds identify '.text | contains("The effect of <img> on c can")'
	page_holds empty '.text | contains("The data cannot say what would improve a?b.")'
}

@test "each analysis has its picture" {
	all_views '(.marks > 0 or .name == "empty")'
	page_holds explain '.headings == ["The causes", "The durations", "A slow window beside a typical one", "Where to look", "The windows"]'
	page_holds effect '.text | test("mode=safe is worse than what was recorded")'
	page_holds debug '.text | test("Set mode=fast")'
	page_holds verify '.headings == ["Predicted and measured"]'
	page_holds regress '.text | test("Regression: duration_ns [+]4")'
	page_holds relate '.text | test("0xb itself or its untraced callees now take 50 ns per call, up from 10 ns")'
	page_holds waits '.text | test("The slowest: window 2, 14.4 ms")'
	page_holds model '.headings == ["Against load", "The model"]'
}

@test "a ranking of 300 events has its answer, its warnings and all its pictures" {
	page_holds crowded '.text | test("Set threads=8. From 1 -> 8: 1[45][.]\\d ms -> [78][.]\\d+ ms time_ns, -4\\d%") and test("But it is worse for memory")
		and test("Warning: The tracer lost events") and test("the mean, with its drift") and test("The data cannot say for codec=rare")'
	page_holds crowded '(.headings[0] | startswith("time_ns, lower is better")) and (.headings[-1] | startswith("Pareto set"))
		and .headings[1:5] == ["What each setting changes", "Why", "Each option'"'"'s response", "The windows over time"]'
	[[ $(grep -o "class='moment loss'" crowded.html | wc -l) == 6 ]]
}

@test "a mark lies where its figure says" {
	# The scale runs from 0 to 104.
	contains "$(<busy.html)" "x1='9.62%' x2='96.15%' y1='50%' y2='50%'/><circle cx='24.04%'"
}

@test "slow windows have the colour of their cause, and so has the time that it took" {
	# The slow ones take 5 ms, at the right end of a scale that starts at 1 ms.
	bars=$(sed -n "/aria-label='all windows'/,/<\/figure>/p" explain.html | grep -oE "<rect class='[a-z0-9]+' x='[0-9]+")
	[[ $(grep -c "cause1' x='9[0-9]$" <<<"$bars") -gt 0 && $(grep -cE "usual' x='[0-9]$" <<<"$bars") -gt 0 ]]
	run -1 grep -vE "cause1' x='9[0-9]$|usual' x='[0-9]$" <<<"$bars"
	contains "$(sed -n '/>Delayed: /,/>Typical: /p' explain.html)" "<rect class='cause1'"
	lacks "$(sed -n '/>Typical: /,/Where to look/p' explain.html)" "<rect class='cause1'"
}

@test "choosing a setting highlights its paths alone" {
	page_holds crowded '.highlights | .["threads=8"] == ["threads", "time_ns", "読み込み"] and (.all | length >= 7) and
		.["codec=fast"] == ["a_provider_with_a_long_name:event_number_2", "codec", "time_ns"]'
	page_holds graph '.highlights.mode | any(. == "duration_ns") and all(. != "size")'
}

@test "nothing overflows, collides or is too small, even on a narrow screen" {
	all_views '.overflow == 0' .overflow
	all_views '.collisions + .spills == []' '.collisions + .spills'
	all_views '.smallestText >= 9.5' .smallestText
}

@test "text has enough contrast in light and in dark" {
	all_views '.isDark == (.view == "dark")'
	all_views '.contrast >= 4.5' .contrast
}

@test "a page stays small, however much there is to draw" {
	page_holds tangle '.height < 2000 and (.text | test("Only \\d+ of the \\d{3} edges are drawn"))'
	page_holds busy '.text | contains("others")'
	[[ $(wc -c <busy.html) -lt 700000 ]]
}

@test "in print a page is whole, and what was behind a click is written out" {
	needs chromium pdftotext
	browse --print-to-pdf="$BATS_TEST_TMPDIR/page.pdf" --no-pdf-header-footer "file://$PWD/crowded.html"
	run -0 pdftotext "$BATS_TEST_TMPDIR/page.pdf" -
	contains "$output" "codec=fast: better, because of fewer"
	contains "$output" "Made by causalperf"
	[[ $(tr -cd '\f' <<<"$output" | wc -c) -le 10 ]]
}
