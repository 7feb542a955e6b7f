# shellcheck shell=bash
# Bash completion for tierbench. It asks the program for the words, so that they are never stale.

_tierbench_listed() {
	"$1" list "$2" --markdown 2>/dev/null | sed -n '3,$s/^| \([^ |]*\) |.*/\1/p'
}

_tierbench() {
	local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words=''

	if [ "$COMP_CWORD" = 1 ]; then
		words="$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
	elif [[ $word == -* ]]; then
		words="$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p') --help"
	else
		case $previous in
		--format) words=$("$program" "$command" --help | tr -s ' \n' ' ' | sed -n 's/.* --format NAME [^:]*: \([^.]*\).*/\1/p' | sed 's/,\| or\b//g') ;;
		--gate) words=$(_tierbench_listed "$program" metrics) ;;
		--set)
			words=$(_tierbench_listed "$program" options | grep -v '[A-Z]' | sed 's/$/=/')
			compopt -o nospace 2>/dev/null
			;;
		run | capacity)
			mapfile -t COMPREPLY < <(compgen -W "$(_tierbench_listed "$program" profiles)" -- "$word"; compgen -f -- "$word")
			compopt -o filenames 2>/dev/null
			return
			;;
		list) words='profiles policies workloads metrics options collectors' ;;
		trace) words='stats export' ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _tierbench tierbench
