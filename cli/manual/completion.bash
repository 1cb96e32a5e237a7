# Completion of causalperf, for bash-completion. The build puts two tables before this: the operands
# of each subcommand, and the placeholder of each "SUBCOMMAND --FLAG" (empty if it takes no value).
# shellcheck disable=SC2154

# _causalperf_offer WORD...
_causalperf_offer() {
	local word
	for word; do
		if [[ $word == "$cur"* ]]; then
			COMPREPLY+=("$word")
		fi
	done
}

# _causalperf_offer_value PLACEHOLDER: in "second|COLUMN", only what is in lower case is literal.
_causalperf_offer_value() {
	local choices choice
	IFS='|' read -ra choices <<<"$1"
	for choice in "${choices[@]}"; do
		case $choice in
		DIR*) _filedir -d ;;
		*FILE* | *PATH* | *INPUT*) _filedir ;;
		[[:lower:]]*) _causalperf_offer "${choice%% *}" ;;
		esac
	done
}

# _causalperf_offer_flags SUBCOMMAND
_causalperf_offer_flags() {
	local key
	for key in "${!_causalperf_flags[@]}" "$1 --help"; do
		if [[ $key == "$1 "* ]]; then
			_causalperf_offer "${key#* }"
		fi
	done
}

_causalperf() {
	# shellcheck disable=SC2034
	local cur prev words cword split
	_init_completion -s || return

	local subcommand=${words[1]} index
	if ((cword == 1)); then
		_causalperf_offer "${!_causalperf_operands[@]}" help --help --version
		return
	elif [[ $subcommand == help ]]; then
		_causalperf_offer "${!_causalperf_operands[@]}"
		return
	fi

	local operands=${_causalperf_operands[${subcommand:-none}]-}
	for ((index = 2; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} == -- && $operands == *"-- CMD"* ]]; then
			_command_offset $((index + 1))
			return
		fi
	done

	local placeholder=${_causalperf_flags[$subcommand ${prev/#-o/--output}]-}
	if [[ -n $placeholder ]]; then
		_causalperf_offer_value "$placeholder"
	elif [[ $cur == -* || -z $operands || $operands == "-- CMD" ]]; then
		_causalperf_offer_flags "$subcommand"
	elif [[ $operands != [[:lower:]]* ]] || ((cword == 2)); then
		_causalperf_offer_value "$operands"
	fi
}

complete -F _causalperf causalperf
