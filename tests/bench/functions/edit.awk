# Usage: awk -f edit.awk EDITS SOURCE
# Each line of EDITS is `function|old|new|...`. The first `old` in the definition of that function
# becomes `new`, in which @ is the number of the edit. An empty `old` is the opening brace.

BEGIN { FS = "|" }

NR == FNR {
	if ($0 !~ /^#/) {
		count++
		gsub(/@/, count, $3)
		edit_of[$1] = count
		old[count] = $2 == "" ? "{" : $2
		new[count] = $2 == "" ? "{ " $3 : $3
	}
	next
}

/^[A-Za-z_]/ && !/;[ \t\r]*$/ && match($0, /[A-Za-z_0-9]+\(/) {
	name = substr($0, RSTART, RLENGTH - 1)
	current = name in edit_of ? edit_of[name] : 0
}

current && !done[current] && (at = index($0, old[current])) {
	$0 = substr($0, 1, at - 1) new[current] substr($0, at + length(old[current]))
	done[current] = 1
}

{ print }

END {
	for (name in edit_of) {
		if (!done[edit_of[name]]) {
			print FILENAME ": the edit of " name " does not fit" >"/dev/stderr"
			exit 1
		}
	}
}
